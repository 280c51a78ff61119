//! Finds the requests in a file.

use super::{Diagnostic, DiagnosticKind};
use crate::wire::{
    Definition, Request,
    json::{Document, Error, Kind, Node},
};

/// A request, with the offset at which its document starts, or why there is none.
pub(super) type Found<'r, 'a> = Result<(&'r Request<'a>, usize), Diagnostic>;

/// A file is any number of JSON values, each on one line or on many.
pub(super) fn each_request(text: &str, visit: &mut dyn FnMut(Found)) {
    let start_from = |offset: usize| {
        Some(text.len() - text[offset..].trim_ascii_start().len()).filter(|&at| at < text.len())
    };
    let line_end = |offset: usize| text[offset..].find('\n').map_or(text.len(), |length| offset + length);
    let mut next = start_from(0);
    if next.is_none() {
        return visit(Err(unreadable(None, "the input is empty")));
    }
    // In JSON Lines, unlike in indented JSON, a broken line need not end the reading.
    let is_whole = |line: &str| line.starts_with(['{', '[']) && Document::parse(line.as_bytes()).is_ok();
    let mut lines = text.lines().filter(|line| !line.trim_ascii().is_empty());
    let is_lines = lines.next().is_some_and(|first| {
        let is_broken = || !first.starts_with('[') && Document::parse_first(text.as_bytes()).is_err();
        is_whole(first) || (lines.next().is_some_and(is_whole) && is_broken())
    });

    while let Some(start) = next {
        let end = if is_lines { line_end(start) } else { text.len() };
        let resume = match Document::parse_first(&text.as_bytes()[start..end]) {
            Ok(document) => {
                unpack(document.root(), start, visit);
                start + document.root().span().end
            }
            Err(error) => {
                let (at, problem) = match error {
                    Error::Syntax { offset, .. } => (start + offset, format!("broken JSON: {error}")),
                    Error::TooManyValues => {
                        (start, format!("{error} in one document; save a large batch as JSON Lines"))
                    }
                };
                visit(Err(unreadable(Some(at), &problem)));
                end
            }
        };
        next = start_from(resume);
    }
}

fn unpack(root: Node, offset: usize, visit: &mut dyn FnMut(Found)) {
    let is_request = |node: Node| node.fields(["messages", "tools", "thread"]).iter().any(Option::is_some);
    let request_in = |node| Some(Node::get(node, "params").unwrap_or(node)).filter(|&node| is_request(node));
    let list = root.get("requests").unwrap_or(root);

    if root.kind() == Kind::Array && root.items().all(|item| is_tool(item) && request_in(item).is_none()) {
        return visit(Ok((&Request::with_tools(root, root.items().map(Definition::new).collect()), offset)));
    }
    let single = (list.kind() != Kind::Array).then_some(root);
    for item in list.items().chain(single) {
        let unfit = |node: Node, problem: &str| unreadable(Some(offset + node.span().start), problem);
        let Some(request) = request_in(item) else {
            visit(Err(unfit(
                item,
                "expected a request, with messages or tools, or a tools array, or a batch with requests",
            )));
            continue;
        };
        // The rules pass over what they cannot read, which here would look like a clean result.
        let mut lists = ["messages", "tools"].into_iter().filter_map(|key| Some((key, request.given(key)?)));
        match lists.find(|(_, list)| list.kind() != Kind::Array) {
            Some((key, list)) => visit(Err(unfit(list, &format!("expected {key} to be a list")))),
            None => visit(Ok((&Request::read(request), offset))),
        }
    }
}

/// A name alone may be a test case's, and `function` is the type of OpenAI's tools.
fn is_tool(node: Node) -> bool {
    match node.fields(["type", "input_schema", "allowed_callers"]) {
        [Some(kind), ..] => !kind.is("function"),
        [None, schema, callers] => schema.or(callers).is_some(),
    }
}

fn unreadable(at: Option<usize>, problem: &str) -> Diagnostic {
    Diagnostic { span: at.map(|at| at..at + 1), kind: DiagnosticKind::Unreadable(problem.to_owned()) }
}
