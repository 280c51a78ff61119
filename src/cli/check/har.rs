//! The Messages requests in a HAR file, as a browser or a debugging proxy saves its traffic.

use super::{
    judge::Judge,
    offsets::json_string_units,
    report::{CheckReport, DiagnosticKind},
    shapes,
};
use crate::wire::{Route, json::Node};

pub(super) fn entries(root: Node<'_>) -> Option<Node<'_>> {
    root.get("log")?.get("entries")
}

pub(super) fn check(entries: Node, judge: &Judge, report: &mut CheckReport) {
    for (number, entry) in entries.items().enumerate() {
        let Some((request, url)) =
            entry.get("request").and_then(|request| Some((request, request.get("url")?.text()?)))
        else {
            report.cannot_read(entry, "expected a HAR entry with a request and its url");
            continue;
        };
        let is_post = request
            .get("method")
            .and_then(Node::text)
            .is_none_or(|method| method.eq_ignore_ascii_case("POST"));
        let Some(route) = route(&url).filter(|_| is_post) else { continue };
        let body = request.get("postData");
        let Some((text, bytes)) =
            body.and_then(|body| body.get("text")).and_then(|text| Some((text, text.bytes()?)))
        else {
            report.cannot_read(
                request,
                "this request was saved without its body; export the HAR file with content",
            );
            continue;
        };
        if !bytes.trim_ascii_start().starts_with(b"{") {
            report.cannot_read(
                text,
                "this request's body is not plain JSON; it may be empty, compressed or in base64",
            );
            continue;
        }

        let mut inner = shapes::check_document(&bytes, judge, route);
        for diagnostic in &mut inner.diagnostics {
            if let DiagnosticKind::Finding { har_entry, .. } = &mut diagnostic.kind {
                *har_entry = Some(number);
            }
        }
        for edit in &mut inner.edits {
            let quoted = serde_json::Value::from(edit.text.as_str()).to_string();
            edit.text = quoted[1..quoted.len() - 1].to_owned();
        }
        let quoted = text.raw();
        inner.translate(json_string_units(&quoted[1..quoted.len() - 1]));
        report.append(inner, text.span().start + 1);
    }
}

fn route(url: &str) -> Option<Route> {
    let path = url.split(['?', '#']).next()?;
    match path.rsplit_once("/v1/messages")?.1.trim_end_matches('/') {
        "" | "/batches" => Some(Route::Messages),
        "/count_tokens" => Some(Route::CountTokens),
        _ => None,
    }
}
