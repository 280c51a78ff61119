//! `ptc-gateway plan`: which apps would gain from a move, and the settings to try it.

use tower::BoxError;

use super::{
    Format,
    figures::{counted, dollars, in_tokens, span},
    source::HistorySource,
};
use crate::{
    history::{Period, Plan},
    plan::{AppPlan, Decision},
};

pub(super) fn run(source: &HistorySource, period: Period, format: Format) -> Result<String, BoxError> {
    let plan = source.plan(period)?;
    Ok(match format {
        Format::Text => text(&plan),
        Format::Json => serde_json::to_string_pretty(&plan)? + "\n",
    })
}

fn text(plan: &Plan) -> String {
    let heading = match plan.since.zip(plan.until) {
        Some((since, until)) => format!("Plan from the requests of {since:.0} to {until:.0}, at list prices"),
        None => "No Messages request in this period, so there is nothing to plan.".to_owned(),
    };
    let mut sections = vec![[&[heading][..], &plan.notes].concat().join("\n")];
    sections.extend(plan.apps.iter().map(|app| lines(app).join("\n  ")));
    let mut settings = plan.apps.iter().filter_map(|app| app.settings.as_deref()).peekable();
    if settings.peek().is_some() {
        sections.push(
            "# To measure it, add this to the end of the settings file. Read docs/guide/save-more.md first."
                .to_owned(),
        );
        sections.extend(settings.map(|table| table.trim_end().to_owned()));
    }
    sections.join("\n\n") + "\n"
}

fn lines(plan: &AppPlan) -> Vec<String> {
    let verdict = match plan.verdict {
        Decision::Move => "move",
        Decision::Stay => "stay",
        Decision::TooLittleData => "too little data",
    };
    let mut lines = vec![format!("{}: {verdict}", plan.app), plan.reason.clone()];
    let (gain, bill, text): (_, _, fn(f64) -> String) = match plan.monthly_billed_usd {
        Some(usd) => (plan.estimated_monthly_gain_usd, usd, dollars),
        None => (plan.estimated_monthly_gain_tokens, plan.monthly_billed_tokens, in_tokens),
    };
    if let Some((to, gain)) = plan.to.zip(gain) {
        lines.push(format!("Tools: {}, with {} calls", plan.tools.join(", "), to.as_str()));
        lines.push(format!(
            "Estimated monthly gain: {} ({}), on a bill of {}{}",
            text(gain.central),
            span(gain, text),
            text(bill),
            if gain.low <= -bill { ". A loss is shown only up to the bill" } else { "" }
        ));
    }
    lines.extend(plan.blockers.iter().map(|blocker| {
        let all = counted(plan.conversations, "conversation");
        format!(
            "Blocker {}, in {} of {all}: {} {}",
            blocker.rule, blocker.conversations, blocker.problem, blocker.remedy
        )
    }));
    lines
}
