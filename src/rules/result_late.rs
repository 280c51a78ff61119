use std::time::Duration;

use super::{
    Level, Rule, RuleContext,
    example::{CONTINUATION, Example, Given},
    rule::{Api, Evidence, Reporter},
};

pub static RULE: Rule = Rule {
    name: "result-late",
    default: Level::Warn,
    finds: "Results arrive after the pending calls' deadline",
    remedy: "Give the tool a timeout below the deadline, or split its work into shorter calls.",
    explanation: "A pending call raises `TimeoutError` in the code after about four minutes, \
        and the model usually runs the code again. The deadline is the earlier of the \
        container's `expires_at` and the pause plus `containers.call_timeout`.",
    evidence: Evidence::Documented("The timeout shows in the run's `stderr`, with return code 0."),
    api: Api::Accepts,
    failing: Example::given(Given::OverduePause(Duration::from_secs(45)), CONTINUATION),
    passing: Example::given(Given::Pause, CONTINUATION),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    if context.uses_containers()
        && let Some(late_by) = context.prior.late_by
        && let Some(result) = context.answers.pending().find_map(|call| call.result)
        && context.matching_pause().is_some()
    {
        let seconds = late_by.as_secs_f64().ceil();
        report.add_unsure_if(
            context.answers.doubtful,
            result,
            format_args!("The results come {seconds} s after their deadline"),
        );
    }
}
