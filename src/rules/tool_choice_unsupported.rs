use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Quoted, Reporter},
};

pub static RULE: Rule = Rule {
    name: "tool-choice-unsupported",
    default: Level::Warn,
    finds: "`tool_choice` of `tool` or `any` on a model that takes neither",
    remedy: "Set tool_choice to auto, and ask for the tool in the prompt.",
    explanation: "Opus and Sonnet from 5.5 on, and Fable from 5.1 on, cannot be forced to call a tool. \
        The gateway goes by the model's name, so it misses an alias. Where `forced-tool` applies, only \
        that is reported.",
    evidence: Evidence::Documented("The API answers 400."),
    api: Api::Says("type \"tool\" and \"any\" are not supported for this model"),
    failing: Example::new(r#"{"model": "claude-opus-5-5", "tool_choice": {"type": "any"}}"#),
    passing: Example::new(r#"{"model": "claude-opus-5", "tool_choice": {"type": "any"}}"#),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    if let Some(kind) = context.request.tool_choice.and_then(|choice| choice.get("type"))
        && (kind.is("tool") || kind.is("any"))
        && let Some(model) = context.request.model.and_then(|model| model.text())
        && refuses_forcing(&model) == Some(true)
        && !context.forced_tool().is_some_and(|(tool, _)| tool.is_code_only())
    {
        report.add(kind, format_args!("The model {} cannot be forced to call a tool", Quoted(&model)));
    }
}

fn refuses_forcing(model: &str) -> Option<bool> {
    let mut parts =
        model.strip_prefix("claude-")?.split(|character: char| !character.is_ascii_alphanumeric());
    let first = match parts.next()? {
        "opus" | "sonnet" => (5, 5),
        "fable" => (5, 1),
        _ => return None,
    };
    // A date, as in `claude-opus-5-20260724`, does not fit, and so is no minor version.
    let mut number = || parts.next()?.parse::<u8>().ok();
    Some((number()?, number().unwrap_or(0)) >= first)
}
