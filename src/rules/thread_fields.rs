use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Reporter},
};

pub static RULE: Rule = Rule {
    name: "thread-fields",
    default: Level::Warn,
    finds: "`tools` or `system` on a thread's continuation",
    remedy: "Send tools and system only with the request that creates the thread; change them later in a \
        system message.",
    explanation: "A thread keeps the tools and the system prompt that it was created with. Unsure: an empty \
        list.",
    evidence: Evidence::Documented("The API answers 400."),
    api: Api::MayRefuse,
    failing: Example::new(
        r#"{"thread": {"type": "continue", "previous_message_id": "msg_1"}, "tools": [{"name": "notify"}]}"#,
    ),
    passing: Example::new(r#"{"thread": {"type": "create"}, "tools": [{"name": "notify"}]}"#),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    if !context.request.continues_thread() {
        return;
    }
    for key in ["tools", "system"] {
        if let Some(field) = context.request.root.given(key) {
            let is_empty = field.values() == 1 && field.text_len().is_none();
            report.add_unsure_if(is_empty, field, format_args!("A thread's continuation has {key}"));
        }
    }
}
