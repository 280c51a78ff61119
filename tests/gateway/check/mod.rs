//! `ptc-gateway check`.

mod fix;
mod inputs;

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    rig::{assert_has, binary, run},
    support::{
        app::{code_tool, programmatic_tool, with},
        messages::*,
    },
};

fn strict_tools() -> Value {
    json!([code_tool(), with(programmatic_tool("query"), json!({"strict": true}))])
}

fn broken() -> Value {
    request(json!({"tools": strict_tools()}))
}

/// The exit code, then each finding and error as `line rule pointer`.
fn check(input: impl AsRef<[u8]>) -> (i32, Vec<String>) {
    check_with(&[], input)
}

fn check_with(flags: &[&str], input: impl AsRef<[u8]>) -> (i32, Vec<String>) {
    let ran = run(binary().args(["check", "--format", "json"]).args(flags), input);
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    let remarks = ["findings", "errors"].into_iter().flat_map(|list| report[list].as_array().unwrap());
    let line = |remark: &Value| match remark["rule"].as_str() {
        Some(rule) => format!("{} {rule} {}", remark["line"], remark["pointer"].as_str().unwrap()),
        None => format!("{}:{} {}", remark["line"], remark["column"], remark["message"].as_str().unwrap()),
    };
    (ran.code, remarks.map(line).collect())
}

#[test]
fn it_reads_a_request_a_tools_array_a_batch_and_json_lines() {
    let (clean, broken) = (request(json!({})), broken());
    let batch =
        json!({"requests": [{"custom_id": "a", "params": clean}, {"custom_id": "b", "params": broken}]});
    for (input, expected) in [
        (broken.to_string(), "1 strict-tool /tools/1/strict"),
        (strict_tools().to_string(), "1 strict-tool /1/strict"),
        (batch.to_string(), "1 strict-tool /requests/1/params/tools/1/strict"),
        (
            format!("{{\"messages\": [\n{}\n], \"tools\": {}}}", user(json!("Hi")), strict_tools()),
            "3 strict-tool /tools/1/strict",
        ),
        (format!("{clean}\n\n{broken}\n{clean}"), "3 strict-tool /tools/1/strict"),
    ] {
        assert_eq!(check(input), (1, vec![expected.to_owned()]));
    }
}

#[test]
fn it_exits_0_on_warnings_1_on_a_repair_and_2_on_what_it_cannot_read() {
    let null_caller = answering(json!([with(direct_call("toolu_1"), json!({"caller": null}))]), json!([]));
    for (input, code) in [
        (request(json!({})).to_string(), 0),
        (request(json!({"model": "claude-haiku-4-5"})).to_string(), 0),
        (null_caller.to_string(), 1),
        (String::new(), 2),
        ("{\"name\": \"package.json\"}".to_owned(), 2),
    ] {
        assert_eq!(check(&input).0, code, "{input}");
    }
    let missing = run(binary().args(["check", "no-such-file.json"]), "");
    assert_eq!(missing.code, 2);
    assert_has(missing.stdout, "no-such-file.json");
}

#[test]
fn what_no_rule_can_judge_never_passes_as_clean() {
    for (input, code) in [
        (json!([with(broken(), json!({"name": "case 1", "type": "test"}))]), 1),
        (json!([{"name": "case 1", "request": broken()}]), 2),
        (json!([{"type": "text", "text": "Hi"}]), 2),
        (json!({"type": "object", "properties": {}}), 2),
        (json!({"tools": [{"name": "query", "schema": {"$ref": "#"}}]}), 2),
        (json!({"tools": [{"name": "query", "args_schema": "{}"}]}), 2),
        (json!({"tools": [{"name": "query", "inputSchema": "{}"}]}), 2),
        (json!({"tools": [{"toolSpec": {"name": "query"}}]}), 2),
        (json!({"tools": [{"type": "namespace", "name": "crm", "tools": strict_tools()}]}), 2),
        (json!({"tools": ["query"]}), 2),
        (json!({"messages": [{"type": "human", "content": "Hi"}]}), 2),
        (json!({"messages": [{"role": "tool", "tool_call_id": "call_1", "content": "[]"}]}), 2),
        (json!({"tools": [], "parallel_tool_calls": false}), 2),
        (json!({"jsonrpc": "2.0", "id": 1, "error": {"code": -32601}}), 2),
        (json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}), 2),
        (json!({"tools": [], "tool_choice": "required"}), 2),
        (json!({"messages": [], "toolConfig": {"tools": strict_tools()}}), 2),
        (json!({"tools": null, "request": broken()}), 2),
        (json!({"requests": [], "tools": strict_tools()}), 1),
        (
            json!([{"jsonrpc": "2.0", "result": {"tools": []}}, {"jsonrpc": "2.0", "result": strict_tools()}]),
            2,
        ),
        (json!({"log": {"entries": []}}), 2),
        (json!({"tools": {"query": strict_tools()[1]}}), 2),
        (json!({"tools": strict_tools().to_string()}), 2),
        (json!({"messages": "Hi"}), 2),
    ] {
        assert_eq!(check(input.to_string()).0, code, "{input}");
    }
}

#[test]
fn broken_json_gets_its_line_and_column_and_later_lines_are_still_checked() {
    assert_eq!(check("{\n  \"é\": [1,]\n}"), (2, vec!["2:11 broken JSON: expected a value".to_owned()]));
    let (code, remarks) = check(format!("{{\"tools\": \n{}\n", broken()));
    assert_eq!((code, remarks.len(), remarks[0].as_str()), (2, 2, "2 strict-tool /tools/1/strict"));
    let (code, remarks) = check(format!("[]\n[{{\n{}\n", strict_tools()));
    assert_eq!((code, remarks.len(), remarks[0].as_str()), (2, 2, "3 strict-tool /1/strict"));
}

#[test]
fn a_file_as_users_save_it_gives_the_same_result() {
    let clean = format!("{:#}\n", broken());
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [format!("\u{feff}{clean}").into_bytes(), clean.replace('\n', "\r\n").into_bytes(), utf16] {
        assert_eq!(check(saved), check(&clean));
    }
}

#[test]
fn text_output_marks_the_span_and_gives_the_remedy() {
    insta::assert_snapshot!(run(binary().arg("check"), format!("{:#}", strict_tools())).stdout);
}

#[test]
fn it_takes_several_files_and_the_levels_from_the_settings() {
    let directory = TempDir::new().unwrap();
    for (name, text) in [
        ("a.json", broken().to_string()),
        ("b.json", broken().to_string()),
        ("s.toml", "rules.strict-tool = 'warn'".into()),
    ] {
        fs::write(directory.path().join(name), text).unwrap();
    }
    let ran =
        run(binary().current_dir(&directory).args(["check", "--config", "s.toml", "a.json", "b.json"]), "");
    assert_eq!(ran.code, 0);
    assert_has(ran.stdout, "Checked 2 requests: 2 to warn of.");
}

#[test]
fn deny_warnings_fails_on_a_warning_and_passes_what_is_clean() {
    for (request, code) in [(request(json!({"model": "claude-haiku-4-5"})), 1), (request(json!({})), 0)] {
        assert_eq!(run(binary().args(["check", "--deny-warnings"]), request.to_string()).code, code);
    }
}

#[test]
fn github_annotations_name_the_place_and_a_files_text_cannot_begin_a_command() {
    let directory = TempDir::new().unwrap();
    let schema = json!({"properties": {"a\n::error::50%": {"$ref": "#"}}, "type": "object"});
    let tools = json!([with(programmatic_tool("query"), json!({"input_schema": schema}))]);
    fs::write(directory.path().join("a,b:c.json"), format!("{tools:#}")).unwrap();
    let flags = ["check", "--format", "github", "./a,b:c.json", "absent.json"];
    let ran = run(binary().current_dir(&directory).args(flags), "");
    insta::assert_snapshot!(ran.stdout);
}

#[test]
fn an_error_that_repeats_is_shown_once() {
    let ran = run(binary().arg("check"), "7\n".repeat(117));
    assert_eq!((ran.code, ran.stdout.matches("error").count()), (2, 1));
    assert_has(&ran.stdout, "(and 116 more in this file)");
    assert_has(&ran.stdout, "117 unreadable");
}
