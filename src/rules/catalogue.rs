//! Describes the rules for people: `ptc-gateway rules`, and `docs/reference/rules.md`.

use super::{
    RULES, Rule,
    example::{Example, Given},
    rule::{Api, Evidence},
};

const INTRODUCTION: &str = "\
# Rules

<!-- Generated from src/rules by `ptc-gateway rules --markdown > docs/reference/rules.md`. -->

A rule denies only what the API is documented or reported to refuse. Set any rule's level under
`[rules]` in the [settings](settings.md): `off`, `warn`, `deny`, or `repair` where that is its default.
A finding is *unsure* where the API may accept the request. It is then never denied, and only
`container-missing` and `hidden-cache-control` repair it. In `observe` mode no finding goes past `warn`.

| Term | Meaning |
|---|---|
| code caller | `code_execution_` and eight digits |
| programmatic tool | One whose `allowed_callers`, or their default, hold a code caller. Web search and fetch from `20260209` on default to a code caller alone, all other tools to `direct` |
| turn | Consecutive messages of one role. `system` messages are skipped |
| server tool | One that the API runs itself: code execution, web search and fetch, tool search, the advisor, and the MCP connector's tools |
| tools | The entries of `tools`, after each `tool_addition` and `tool_removal` in the history. On a thread, the gateway keeps them from request to request |
| pending call | A `tool_use` with a code caller in the last assistant turn, when only the user's turn follows. On a thread's `continue`, what the gateway saw in `previous_message_id` |

These make unsure the findings that depend on them: a `fallback` block in the last turn, a `system`
message after it, tools added or removed in mid-conversation, and `allowed_callers` that are `null`
or `[]`. On a thread that the gateway has not seen, rules that need its tools or calls stay quiet.
`count_tokens` gets no rule about containers. Calls and results before a compaction are not checked
for their pairing, since the API ignores them. Past 10,000 misplaced blocks in one request, no more are counted.

A repair changes only the bytes that it must, and the same ones on every turn, so the prompt cache
holds. A repaired request that came gzipped goes on unzipped. A request that another rule denies is
not repaired, and what could have been repaired is reported as `warn`.

The examples show only the parts of a request that matter.
";

/// One line a rule, for a terminal.
pub fn list() -> String {
    let line = |rule: &&Rule| format!("{:<25}{:<8}{}\n", rule.name, rule.default.as_str(), rule.finds);
    RULES.iter().map(line).collect()
}

/// All that is known of one rule, in Markdown.
pub fn explain(rule: &Rule) -> String {
    let (kind, evidence) = match rule.evidence {
        Evidence::Documented(note) => ("documented", note),
        Evidence::Reported(note) => ("reported", note),
        Evidence::Inferred(note) => ("inferred", note),
    };
    let words = match rule.api {
        Api::Says(words) => format!(" The API says: `{words}`"),
        _ => String::new(),
    };
    format!(
        "## {}\n\n{}. Default: `{}`.\n\n{}\n\n**Remedy.** {}\n\n**Evidence: {kind}.** {evidence}{words}\n\n{}\n{}",
        rule.name,
        rule.finds,
        rule.default.as_str(),
        rule.explanation,
        rule.remedy,
        show("Fails", &rule.failing),
        show("Passes", &rule.passing),
    )
}

/// The whole of `docs/reference/rules.md`.
pub fn manual() -> String {
    let row = |rule: &&Rule| {
        format!("| [`{0}`](#{0}) | {1} | {2} |\n", rule.name, rule.default.as_str(), rule.finds)
    };
    let table: String = RULES.iter().map(row).collect();
    let sections: Vec<_> = RULES.iter().copied().map(explain).collect();
    format!("{INTRODUCTION}\n| Rule | Default | Finds |\n|---|---|---|\n{table}\n{}", sections.join("\n"))
}

fn show(outcome: &str, example: &Example) -> String {
    const PAUSE: &str = "the gateway saw code in `container_1` pause on `toolu_1`";
    let given = match example.given {
        Given::Nothing => String::new(),
        Given::Pause => format!(", after {PAUSE}"),
        Given::OverduePause(by) => format!(", after {PAUSE}, {} s past its deadline", by.as_secs()),
        Given::ServerPair => ", after a response with the call `srvtoolu_1` and its result".to_owned(),
        Given::OtherTools => ", after a request of this conversation that lacked `notify`".to_owned(),
        Given::Signed => ", with `Authorization: AWS4-HMAC-SHA256 …` and AWS as the upstream".to_owned(),
        Given::BatchResponse => ", as the API's response".to_owned(),
        Given::Container(age) => {
            format!(", for a container first seen {} days ago", age.as_secs() / 86_400)
        }
    };
    format!("{outcome}{given}:\n\n```json\n{}\n```\n", example.request)
}
