//! What went wrong in a record, other than what a rule found.

use crate::{
    accounting::{DROPPED, MISSED_DEADLINE, Outcome, RecordDetail, WaitCause},
    rules::Action,
};

pub struct Problem {
    pub name: &'static str,
    pub description: &'static str,
    pub remedy: &'static str,
}

/// The `severity` column, by which recent findings are looked up.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Severity {
    None = 0,
    /// A warning or a repair.
    Warning = 1,
    /// Something failed or was refused, or would have been refused in enforce mode.
    Failure = 2,
}

pub fn severity(record: &RecordDetail) -> Severity {
    let denies =
        record.findings.iter().any(|finding| [finding.action, finding.would].contains(&Some(Action::Deny)));
    match record.findings.is_empty() {
        _ if denies || problem(record).is_some() => Severity::Failure,
        false => Severity::Warning,
        true => Severity::None,
    }
}

pub fn problem(record: &RecordDetail) -> Option<Problem> {
    let (name, description, remedy) = match (Outcome::named(&record.outcome), record.status) {
        (None, _) if record.outcome == MISSED_DEADLINE => (
            "missed-deadline",
            "Paused code did not get this tool's results by its deadline.",
            deadline_remedy(&record.cause),
        ),
        (None, _) if record.outcome == DROPPED => (
            "records-dropped",
            "The database did not keep up with some records, or rejected them. Reports lack their cost.",
            "See the gateway's log for the database's error. A larger history.queue bridges a longer outage.",
        ),
        (Some(Outcome::Rejected), 413) => (
            "request-too-large",
            "The gateway refused a request that was larger than limits.body.",
            "Shorten the history or the tool results, or send files through the Files API.",
        ),
        (Some(Outcome::ApiError), 413) => (
            "request-too-large",
            "The API, or a proxy before it, refused the request as too large.",
            "Shorten the history or the tool results, or send files through the Files API.",
        ),
        (Some(Outcome::Rejected), 503) => (
            "gateway-overloaded",
            "The gateway was close to its memory limit, or lacked what a repair or a trial needs.",
            "Retry the request. If it recurs, the error says whether to add memory, or to check the store.",
        ),
        (Some(Outcome::Rejected), 404) => (
            "thread-replayed",
            "A thread that the gateway had changed could not go on, so it asked for the whole conversation.",
            "Nothing, if the client then sent it, as the official SDKs do.",
        ),
        (Some(Outcome::Rejected), _) => (
            "request-unreadable",
            "The gateway could not read the request.",
            "Check the client and its connection.",
        ),
        (Some(Outcome::ApiError), 400) if record.unforeseen => (
            "unforeseen-refusal",
            "The API answered 400 about tools, and no rule had found a cause.",
            "Read the API's message in the client's error, and report it: the gateway may lack a rule.",
        ),
        (Some(Outcome::ApiError), 400) => (
            "api-refusal",
            "The API answered 400. Its message may quote the request, so it is not kept.",
            "Read the API's message in the client's error, which has the same request id.",
        ),
        (Some(Outcome::UpstreamFailed), _) => (
            "upstream-failed",
            "The API could not be reached, or did not answer.",
            "Retry the request. If it recurs, check upstream.url and the network.",
        ),
        (Some(Outcome::InternalError), _) => (
            "gateway-error",
            "The gateway itself failed.",
            "Search the gateway's log for the request id, and report it.",
        ),
        _ => return None,
    };
    Some(Problem { name, description, remedy })
}

fn deadline_remedy(cause: &str) -> &'static str {
    match WaitCause::ALL.into_iter().find(|known| known.as_str() == cause) {
        Some(WaitCause::Refused) => "A rule refused the request with the results. Fix that finding.",
        Some(WaitCause::NotAccepted) => {
            "The API did not accept the request with the results. Send it again sooner."
        }
        _ => {
            "No results came. Make the tool faster or split its work, and check that the client has not stopped."
        }
    }
}
