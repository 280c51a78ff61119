use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Quoted, Reporter},
};
use crate::wire::{
    code_version, is_dated,
    json::{Kind, Node},
};

pub static RULE: Rule = Rule {
    name: "allowed-callers",
    default: Level::Deny,
    finds: "`allowed_callers` is not a list of `direct` and code callers",
    remedy: "Make allowed_callers a list of \"direct\", \"code_execution_20260120\", or both.",
    explanation: "The API takes only `direct` and the versions of code execution as callers. \
        Unsure: `null`, `[]`, and an unknown value that ends in `_` and eight digits, which may \
        be newer than the gateway.",
    evidence: Evidence::Documented("The API's documentation and the SDKs' types list the values."),
    api: Api::MayRefuse,
    failing: Example::new(r#"{"tools": [{"name": "query", "allowed_callers": ["code_execution"]}]}"#),
    passing: Example::new(
        r#"{"tools": [{"name": "query", "allowed_callers": ["code_execution_20260120"]}]}"#,
    ),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    for (definition, is_added) in context.request.written_tools() {
        let Some(callers) = definition.get("allowed_callers") else { continue };
        match callers.kind() {
            Kind::Array if callers.items().next().is_some() => {
                callers.items().for_each(|caller| check_caller(caller, is_added, report));
            }
            Kind::Array => _ = report.add_unsure_if(true, callers, "allowed_callers is empty"),
            Kind::Null => _ = report.add_unsure_if(true, callers, "allowed_callers is null"),
            _ => _ = report.add_unsure_if(is_added, callers, "allowed_callers is not a list"),
        }
    }
}

fn check_caller<'a>(caller: Node<'a>, is_added: bool, report: &mut Reporter<'a>) {
    let Some(name) = caller.text() else {
        report.add_unsure_if(is_added, caller, "A caller is not a string");
        return;
    };
    if name != "direct" && code_version(name.as_bytes()).is_none() {
        let unsure = is_added || is_dated(name.as_bytes());
        report.add_unsure_if(unsure, caller, format_args!("{} is not a known caller", Quoted(&name)));
    }
}
