//! Finds the requests and the tools in a JSON document. Whatever else it holds is reported, since the rules
//! pass over what they cannot read, and that would look like a clean result.

use super::{judge::Judge, report::CheckReport, tools};
use crate::wire::{
    Request, Route,
    json::{Document, Kind, Node},
};

pub(super) fn check_document(text: &[u8], judge: &Judge, route: Route) -> CheckReport {
    let mut report = CheckReport::default();
    match Document::parse(text) {
        Ok(document) => check(document.root(), judge, route, &mut report),
        Err(error) => report.add_json_error(error),
    }
    report
}

pub(super) fn check(root: Node, judge: &Judge, route: Route, report: &mut CheckReport) {
    let list = root.get("requests").filter(|_| request_in(root).is_none()).unwrap_or(root);
    let is_tool = |item: Node| request_in(item).is_none() && tools::is_tool(item);
    let single = (list.kind() != Kind::Array).then_some(root);
    let items = || list.items().chain(single);
    let has_tools = items().any(is_tool);

    let mut definitions = Vec::new();
    for item in items() {
        if let Some(request) = request_in(item) {
            check_request(request, judge, route, report);
        } else if item.get("jsonrpc").is_some() {
            // Other messages, such as `initialize` in the log of a session, hold nothing to judge.
            if let Some(error) = item.given("error") {
                report.cannot_read(error, "the MCP server answered with an error, and not with its tools");
            } else if let Some(list) = item.get("result").filter(|result| result.kind() == Kind::Array) {
                report.cannot_read(list, "expected the result's tools under the key tools");
            }
        } else if has_tools {
            definitions.extend(tools::read(item, report));
        } else {
            report.cannot_read(item, "expected a request, a tool, a list of either, a batch or a HAR file");
        }
    }
    if has_tools || items().next().is_none() {
        judge.judge(Request::of_tools(root, definitions), route, report);
    }
}

/// An item of a batch has its request under `params`. A JSON-RPC response has its tools under `result`.
fn request_in(item: Node<'_>) -> Option<Node<'_>> {
    let is_request = |node: &Node| {
        ["messages", "tools", "functions", "thread"].iter().any(|key| node.given(key).is_some())
    };
    let [params, result, rpc] = item.fields(["params", "result", "jsonrpc"]);
    let listed = result.filter(|result| result.given("tools").is_some());
    if rpc.is_some() { listed } else { [params, Some(item), listed].into_iter().flatten().find(is_request) }
}

fn check_request(root: Node, judge: &Judge, route: Route, report: &mut CheckReport) {
    let [messages, tools, functions] = ["messages", "tools", "functions"].map(|key| match root.given(key) {
        Some(list) if list.kind() != Kind::Array => {
            report.cannot_read(list, format!("expected {key} to be a list"));
            None
        }
        list => list,
    });
    for message in messages.into_iter().flat_map(Node::items) {
        if let Some(problem) = problem_with(message) {
            report.cannot_read(message, problem);
        }
    }
    let listed = tools.into_iter().chain(functions).flat_map(Node::items);
    let definitions = listed.filter_map(|tool| tools::read(tool, report)).collect();
    judge.judge(Request::with_tools(root, definitions), route, report);

    for member in root.members().filter(|&member| is_foreign_option(member)) {
        report.cannot_read(member, "this is in the form of another API, and is not judged");
    }
}

/// Whether it is another API's way of saying something that a rule is about.
fn is_foreign_option(member: Node) -> bool {
    let has_type = |node: Node, kind| node.get("type").is_some_and(|found| found.is(kind));
    match &*member.key() {
        b"tool_choice" => member.is("required") || has_type(member, "function"),
        b"function_call" | b"toolConfig" => member.kind() == Kind::Object,
        b"parallel_tool_calls" => member.kind() == Kind::False,
        b"input" => member.items().any(|item| has_type(item, "function_call")),
        _ => false,
    }
}

fn problem_with(message: Node) -> Option<&'static str> {
    let has_calls = message.given("tool_calls").or(message.given("function_call")).is_some();
    match message.get("role").and_then(Node::text).as_deref() {
        None => Some("expected a message with a role"),
        Some(role) if has_calls || role == "tool" || role == "function" => {
            Some("this call or result is in OpenAI's form, in which only tools are judged")
        }
        Some(_) => (message.given("content"))
            .filter(|content| !matches!(content.kind(), Kind::String | Kind::Array))
            .map(|_| "expected a message's content to be a string or a list"),
    }
}
