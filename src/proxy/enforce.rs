use std::fmt::Write;

use bytes::Bytes;
use http::{HeaderValue, Request, Response, header};

use super::{
    Body,
    error::ProxyError,
    facts::{FINDINGS_HEADER, Judged, REQUEST_ID_HEADER},
    stage::{Next, Stage, StageResult, layer},
};
use crate::rules::{Action, Finding, Level, RuleResult, splice};

layer! {
    /// Acts on the verdict of [`Inspect`](super::Inspect): refuses or repairs the request, and names
    /// the findings in the response's `ptc-gateway-findings` header.
    Enforce
}

impl Stage for Enforce {
    async fn handle(self, mut request: Request<Body>, next: impl Next) -> StageResult {
        let Some(Judged { mut verdict, text }) = request.extensions_mut().remove() else {
            return next.run(request).await;
        };
        let denies = verdict.denies();
        if denies {
            verdict.forgo_repairs();
        }
        for result in &verdict.by_rule {
            self.gateway.state.metrics.rules.findings(result.rule, result.action).inc();
        }

        if !verdict.edits.is_empty() {
            let repaired = splice(&text, verdict.edits);
            request.headers_mut().remove(header::CONTENT_ENCODING);
            request
                .headers_mut()
                .insert(header::CONTENT_LENGTH, repaired.iter().map(Bytes::len).sum::<usize>().into());
            *request.body_mut() = Body::of_pieces(repaired);
        }
        // The request's bytes must not outlive their sending.
        drop(text);

        let answer = match denies {
            true => Err(ProxyError::refused(refusal(&verdict.findings), verdict.findings)),
            false => next.run(request).await.map_err(ProxyError::from_any),
        };
        self.report(&verdict.by_rule, answer.as_ref().ok());
        let header = findings_header(&verdict.by_rule);
        match answer {
            Ok(mut response) => {
                response.headers_mut().append(FINDINGS_HEADER, header);
                Ok(response)
            }
            Err(error) => Err(ProxyError { findings_header: Some(header), ..error }.into()),
        }
    }
}

impl Enforce {
    fn report(&self, results: &[RuleResult], from_api: Option<&Response<Body>>) {
        let state = &self.gateway.state;
        let accepted = from_api.is_some_and(|response| response.status().is_success());
        let request_id =
            from_api.and_then(|response| response.headers().get(REQUEST_ID_HEADER)?.to_str().ok());
        for &RuleResult { rule, action, sure, .. } in results {
            let disagrees = accepted && sure && action == Action::Warn && rule.default >= Level::Deny;
            if disagrees {
                state.metrics.rules.disagreements(rule).inc();
            }
            if let Some(left_out) = state.warnings.admit(rule.name) {
                let (action, api_disagrees) = (action.as_str(), disagrees.then_some(true));
                tracing::warn!(
                    rule = rule.name,
                    action,
                    request_id,
                    api_disagrees,
                    left_out,
                    "{}",
                    rule.finds
                );
            }
        }
    }
}

fn findings_header(results: &[RuleResult]) -> HeaderValue {
    let entries: Vec<_> =
        results.iter().map(|result| format!("{}={}", result.rule.name, result.action.as_str())).collect();
    entries.join(", ").try_into().expect("rule names are ASCII")
}

/// Opens with the API's own words, because clients recover by matching them.
fn refusal(findings: &[Finding]) -> String {
    let denials = || findings.iter().filter(|finding| finding.action == Action::Deny);
    let mut message = match denials().find_map(|finding| finding.api_says.as_deref()) {
        Some(words) => format!("{}. ", words.trim_end_matches('.')),
        None => String::new(),
    };
    message += "ptc-gateway refused this request and did not send it to the API.";
    for finding in denials() {
        let place = if finding.pointer.is_empty() { "the top level" } else { &finding.pointer };
        _ = write!(message, " [{}] At {place}: {}", finding.rule.name, finding.message());
    }
    message
}
