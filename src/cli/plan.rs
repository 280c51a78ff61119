//! `ptc-gateway plan`: the steps that would lower each app's bill, and the settings to try PTC.

use tower::BoxError;

use super::{
    Format,
    figures::{counted, dollars, in_tokens, span},
    source::HistorySource,
};
use crate::{
    accounting::{Arm, Interval},
    history::{PeriodQuery, Plan},
    plan::{AppPlan, Decision},
};

pub(super) fn run(source: &HistorySource, period: PeriodQuery, format: Format) -> Result<String, BoxError> {
    let plan = source.plan(period)?;
    Ok(match format {
        Format::Text => text(&plan),
        Format::Json => serde_json::to_string_pretty(&plan)? + "\n",
    })
}

fn text(plan: &Plan) -> String {
    let heading = match plan.since.zip(plan.until) {
        Some((since, until)) => format!(
            "Plan from the requests of {since:.0} to {until:.0}, at the prices that they were billed at"
        ),
        None => "No Messages request in this period, so there is nothing to plan.".to_owned(),
    };
    let mut sections = vec![[&[heading][..], &plan.notes].concat().join("\n")];
    sections.extend(plan.apps.iter().map(|app| lines(app).join("\n  ")));
    let mut settings = plan.apps.iter().filter_map(|app| app.settings.as_deref()).peekable();
    if settings.peek().is_some() {
        sections.push(
            "# To measure PTC, add this to the end of the settings file. Read docs/guide/save-more.md first."
                .to_owned(),
        );
        sections.extend(settings.map(|table| table.trim_end().to_owned()));
    }
    sections.join("\n\n") + "\n"
}

fn lines(plan: &AppPlan) -> Vec<String> {
    let (bill, text): (_, fn(f64) -> String) = match plan.monthly_billed_usd {
        Some(usd) => (usd, dollars),
        None => (plan.monthly_billed_tokens, in_tokens),
    };
    let (period, basis) = match plan.days {
        Some(days) => (" a month", format!("going by {days:.1} days")),
        None => ("", "in less than a day".to_owned()),
    };
    let gain = |gain: Interval| format!("{}{period} ({})", text(gain.central), span(gain, text));
    let mut lines = vec![format!("{}: billed {}{period}, {basis}", plan.app, text(bill))];
    for (step, number) in plan.steps.iter().zip(1..) {
        let saving = step.estimated_monthly_gain_usd.unwrap_or(step.estimated_monthly_gain_tokens);
        let more = if number > 1 { "a further" } else { "an estimated" };
        lines.push(format!("{number}. {}: saves {more} {}", step.title, gain(saving)));
        lines.extend([&step.grounds.evidence, &step.grounds.change].map(|line| format!("   {line}")));
    }
    lines.extend(plan.steps.is_empty().then(|| "No step would clearly lower it.".to_owned()));
    lines.extend((plan.monthly_unpriced_tokens > 0.0).then(|| {
        format!(
            "No dollar figure includes {}. Steps for the cache need a price.",
            in_tokens(plan.monthly_unpriced_tokens)
        )
    }));

    let is_step = plan.steps.iter().any(|step| step.lever.changes_caller());
    let verdict = match (plan.verdict, plan.to) {
        (Decision::Stay, _) if is_step => "not yet",
        (Decision::TooLittleData, _) | (_, None) => "too little data",
        (Decision::Move, Some(Arm::Programmatic)) => "switch to it",
        (Decision::Move, Some(Arm::Direct)) => "go back to direct calls",
        (Decision::Stay, Some(Arm::Programmatic)) => "keep direct calls",
        (Decision::Stay, Some(Arm::Direct)) => "keep it",
    };
    lines.push(format!("PTC: {verdict}. {}", plan.reason));
    let weighed = plan.to.zip(plan.estimated_monthly_gain_usd.or(plan.estimated_monthly_gain_tokens));
    if let Some((to, weighed)) = weighed.filter(|_| !is_step) {
        lines.push(format!(
            "   Estimated gain with {} calls to {}: {}",
            to.as_str(),
            plan.tools.join(", "),
            gain(weighed)
        ));
    }
    lines.extend(plan.blockers.iter().map(|blocker| {
        let all = counted(plan.conversations, "conversation");
        format!(
            "   Blocker {}, in {} of {all}: {} {}",
            blocker.rule, blocker.conversations, blocker.problem, blocker.remedy
        )
    }));
    lines.extend(plan.slow_tools.iter().map(|slow| format!("   {} {}", slow.problem, slow.remedy)));
    lines
}
