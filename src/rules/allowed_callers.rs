use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Quoted, Report},
};
use crate::wire::{
    Callers, code_version,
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

fn check<'a>(context: &RuleContext<'a>, report: &mut Report<'a>) {
    for definition in &context.request.definitions {
        let Some(listed) = definition.get("allowed_callers") else { continue };
        match listed.kind() {
            Kind::Array if listed.items().next().is_some() => {
                listed.items().for_each(|caller| check_caller(caller, report));
            }
            Kind::Array => _ = report.add_unsure_if(true, listed, "allowed_callers is empty"),
            Kind::Null => _ = report.add_unsure_if(true, listed, "allowed_callers is null"),
            _ => report.add(listed, "allowed_callers is not a list"),
        }
    }
}

fn check_caller<'a>(caller: Node<'a>, report: &mut Report<'a>) {
    let Some(name) = caller.text() else {
        return report.add(caller, "A caller is not a string");
    };
    if name != "direct" && code_version(name.as_bytes()).is_none() {
        let unsure = Callers::could_be_new(name.as_bytes());
        report.add_unsure_if(unsure, caller, format_args!("{} is not a known caller", Quoted(&name)));
    }
}
