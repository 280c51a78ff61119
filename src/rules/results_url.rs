use super::{
    Edit, Level, Rule, RuleContext,
    example::{Example, Given},
    rule::{Api, Evidence, Reporter},
};
use crate::wire::json::Node;

pub static RULE: Rule = Rule {
    name: "results-url",
    default: Level::Repair,
    finds: "A Message Batch's `results_url` leads around the gateway",
    remedy: "Let the gateway point it back, or fetch /v1/messages/batches/ID/results from the base URL.",
    explanation: "The official SDKs fetch a batch's results from its `results_url`, whatever their base URL is, \
        and the gateway can bill only the results that pass through it. So this rule alone judges a response, \
        that to a `GET` of one batch or of their list. For an official SDK, the repair leaves only the URL's \
        path, which the SDK adds to its base URL. Another client gets a whole URL with the host that it asked \
        for. If that might be `http://` where the client used TLS, its response is not judged: the gateway \
        needs TLS of its own, a loopback host, or the header `x-forwarded-proto`.",
    evidence: Evidence::Inferred("The Python and the TypeScript SDK follow the URL, and resolve a path."),
    api: Api::Accepts,
    failing: Example::given(
        Given::BatchResponse,
        r#"{"id": "msgbatch_1", "results_url": "https://api.anthropic.com/v1/messages/batches/msgbatch_1/results"}"#,
    ),
    passing: Example::given(Given::BatchResponse, r#"{"id": "msgbatch_1", "results_url": null}"#),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    let (Some(base), root) = (context.results_base, context.request.root) else { return };
    let batches = [root].into_iter().chain(root.get("data").into_iter().flat_map(Node::items));
    for (batch, url) in batches.filter_map(|batch| Some((batch, batch.get("results_url")?))) {
        let Some((id, given)) = batch.get("id").and_then(Node::text).zip(url.text()) else { continue };
        let path = format!("/v1/messages/batches/{id}/results");
        let own = format!("{base}{path}");
        // Any other URL may be one that only its own host can answer.
        if given.ends_with(&path) && given != own {
            let edit = Edit { range: url.span(), text: serde_json::Value::from(own).to_string() };
            report.add_with_repair(
                false,
                url,
                "The results would be fetched around the gateway, and not be metered",
                [edit],
            );
        }
    }
}
