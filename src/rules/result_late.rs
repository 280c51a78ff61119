use std::time::Duration;

use super::{
    Case, Level, Rule,
    example::{CONTINUATION, Example, Given},
    rule::{Api, Evidence, Report},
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

fn check<'a>(case: &Case<'a>, report: &mut Report<'a>) {
    if case.uses_containers()
        && let Some(late_by) = case.recall.late_by
        && let Some(result) = case.answers.pending().find_map(|call| call.result)
        && case.own_pause().is_some()
    {
        let seconds = late_by.as_secs_f64().ceil();
        report.add_unsure_if(
            case.answers.doubtful,
            result,
            format_args!("The results come {seconds} s after their deadline"),
        );
    }
}
