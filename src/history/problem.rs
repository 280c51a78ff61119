//! What went wrong in a record, other than what a rule found.

use compact_str::format_compact;

use crate::{
    accounting::{DROPPED, FindingDetail, MISSED_DEADLINE, Outcome, RecordDetail, WaitCause},
    rules::Action,
    wire::Name,
};

pub struct Problem {
    pub name: Name,
    /// Empty for none.
    pub tool: Name,
    /// Of the tool's calls, or of dropped records.
    pub count: u64,
}

/// The `severity` column, by which findings are looked up.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    #[default]
    None = 0,
    /// A warning or a repair.
    Warning = 1,
    /// Something failed or was refused, or would have been refused in enforce mode.
    Failure = 2,
}

impl Severity {
    pub fn of_record(record: &RecordDetail) -> Self {
        let of_problem = problems(record).next().map(|_| Self::Failure);
        record.findings.iter().map(Self::of_finding).chain(of_problem).max().unwrap_or_default()
    }

    pub fn of_finding(finding: &FindingDetail) -> Self {
        if [finding.action, finding.would].contains(&Some(Action::Deny)) {
            Self::Failure
        } else {
            Self::Warning
        }
    }
}

pub fn problems(record: &RecordDetail) -> impl Iterator<Item = Problem> {
    let problem =
        |name, tool: Option<&Name>, count| Problem { name, tool: tool.cloned().unwrap_or_default(), count };
    let of_outcome = name_of_outcome(record).map(|name| {
        let overdue = record.tools.iter().find(|tool| tool.overdue > 0);
        problem(
            name,
            overdue.map(|tool| &tool.name),
            overdue.map_or(record.dropped.max(1), |tool| tool.overdue),
        )
    });
    let timeouts = (record.tools.iter().filter(|tool| tool.timeouts > 0))
        .map(move |tool| problem("tool-timed-out".into(), Some(&tool.name), tool.timeouts));
    let failed_code = (record.failed_scripts > 0 || !record.code_errors.is_empty()).then(|| {
        // Of several tools, nothing shows which is to blame.
        let mut read = record.tools.iter().filter(|tool| tool.programmatic.results > 0);
        let tool = read.next().filter(|_| read.next().is_none());
        problem(
            "script-failed".into(),
            tool.map(|tool| &tool.name),
            tool.map_or(1, |tool| tool.programmatic.results),
        )
    });
    of_outcome.into_iter().chain(timeouts).chain(failed_code)
}

fn name_of_outcome(record: &RecordDetail) -> Option<Name> {
    Some(Name::const_new(match (Outcome::named(&record.outcome), record.status) {
        (None, _) if record.outcome == MISSED_DEADLINE => "missed-deadline",
        (None, _) if record.outcome == DROPPED => "records-dropped",
        (Some(Outcome::Rejected | Outcome::ApiError), 413) => "request-too-large",
        (Some(Outcome::Rejected), 503) => "gateway-overloaded",
        (Some(Outcome::Rejected), 404) => "thread-replayed",
        (Some(Outcome::Rejected), _) => "request-unreadable",
        (Some(Outcome::ApiError), 400) if record.unforeseen => "unforeseen-refusal",
        (Some(Outcome::ApiError), 400) => "api-refusal",
        (Some(Outcome::ApiError), status) => return Some(format_compact!("api-{status}")),
        (Some(Outcome::StreamError), _) => "stream-error",
        (Some(Outcome::Cut), _) => "response-cut",
        (Some(Outcome::UpstreamFailed), _) => "upstream-failed",
        (Some(Outcome::InternalError), _) => "gateway-error",
        (None | Some(Outcome::Ok | Outcome::Refused | Outcome::Cancelled), _) => return None,
    }))
}

/// What the problem of this name is, and its remedy. `cause` is the record's, or empty.
pub fn describe(name: &str, cause: &str) -> [&'static str; 2] {
    const READ_THE_ERROR: &str =
        "Read the API's message in the client's error, which has the same request id.";
    match name {
        "missed-deadline" => {
            ["Paused code did not get this tool's results by its deadline.", deadline_remedy(cause)]
        }
        "tool-timed-out" => [
            "A script gave up waiting for this tool's results.",
            "Make the tool faster, or split its work into shorter calls.",
        ],
        "script-failed" => [
            "A script ended in an exception, or its container reported an error.",
            "Its output is not kept, so read that in your client. If it could not read a tool's result, state the \
             result's format in the tool's description.",
        ],
        "records-dropped" => [
            "The database did not keep up with some records, or rejected them. Reports lack their cost.",
            "See the gateway's log for the database's error. A larger history.queue bridges a longer outage.",
        ],
        "request-too-large" => [
            "The request was too large for limits.body, for the API, or for a proxy before it.",
            "Shorten the history or the tool results, or send files through the Files API.",
        ],
        "gateway-overloaded" => [
            "The gateway was close to its memory limit, or lacked what a repair or a trial needs.",
            "Retry the request. If it recurs, the error says whether to add memory, or to check the store.",
        ],
        "thread-replayed" => [
            "A thread that the gateway had changed could not go on, so it asked for the whole conversation.",
            "Nothing, if the client then sent it, as the official SDKs do.",
        ],
        "request-unreadable" => {
            ["The gateway could not read the request.", "Check the client and its connection."]
        }
        "unforeseen-refusal" => [
            "The API answered 400 about tools, and no rule had found a cause.",
            "Read the API's message in the client's error, and report it: the gateway may lack a rule.",
        ],
        "api-refusal" => {
            ["The API answered 400. Its message may quote the request, so it is not kept.", READ_THE_ERROR]
        }
        "api-401" | "api-403" => {
            ["The API did not accept the key for this request.", "Check the app's key and its workspace."]
        }
        "api-429" => [
            "The API turned the request away for a rate limit.",
            "Send less at once, wait as long as retry-after says, or ask for a higher limit.",
        ],
        "api-529" => ["The API was overloaded.", "Retry after a growing pause, as the official SDKs do."],
        "stream-error" => [
            "The API sent an error in a response that had begun with 200.",
            "Retry the request. The official SDKs do not retry such an error by themselves.",
        ],
        "response-cut" => [
            "The response broke off.",
            "Retry the request. If it recurs, check upstream.silence_timeout and the network.",
        ],
        "upstream-failed" => [
            "The API could not be reached, or did not answer.",
            "Retry the request. If it recurs, check upstream.url and the network.",
        ],
        "gateway-error" => {
            ["The gateway itself failed.", "Search the gateway's log for the request id, and report it."]
        }
        _ => ["The API answered with this error status.", READ_THE_ERROR],
    }
}

fn deadline_remedy(cause: &str) -> &'static str {
    match WaitCause::ALL.into_iter().find(|known| known.as_str() == cause) {
        Some(WaitCause::Refused) => "A rule refused the request with the results. Fix that finding.",
        Some(WaitCause::NotAccepted) => {
            "The API did not accept the request with the results. Send it again sooner."
        }
        None => "Each finding says whether the results were late, refused, or not accepted by the API.",
        Some(WaitCause::NoResults) => {
            "No results came. Make the tool faster or split its work, and check that the client has not stopped."
        }
    }
}
