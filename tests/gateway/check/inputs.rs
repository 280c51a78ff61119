//! The files that people have: MCP's and OpenAI's tools, HAR files, directories and YAML.

use std::{fs, os::unix::fs::symlink};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{broken, check, check_with, strict_tools};
use crate::{
    rig::{assert_has, binary, run},
    support::{
        app::{code_tool, direct_tool, with},
        messages::*,
    },
};

const ASSUME: &[&str] = &["--assume-programmatic"];

fn recursive() -> Value {
    json!({"type": "object", "items": {"$ref": "#"}})
}

fn mcp_tool(name: &str, schema: Value) -> Value {
    json!({"name": name, "description": "Reads.", "inputSchema": schema, "annotations": {"readOnlyHint": true}})
}

#[test]
fn a_tool_is_judged_in_every_form_and_wrapping() {
    let function = json!({"name": "tree", "parameters": recursive()});
    let forms = [
        (json!({"name": "tree", "input_schema": recursive()}), "/input_schema"),
        (mcp_tool("tree", recursive()), "/inputSchema"),
        (json!({"type": "function", "function": function}), "/function/parameters"),
        (with(function.clone(), json!({"type": "function"})), "/parameters"),
        (function, "/parameters"),
        (mcp_tool("tree", json!({"jsonSchema": recursive()})), "/inputSchema/jsonSchema"),
        (json!({"name": "tree", "input_schema": {"json": recursive()}}), "/input_schema/json"),
        (json!({"type": "tool", "name": "tree", "input_schema": recursive()}), "/input_schema"),
    ];
    for (tool, schema) in forms {
        let wrappings = |tool: &Value| {
            let list = json!([mcp_tool("flat", json!({"type": "object"})), tool]);
            let rpc = json!({"jsonrpc": "2.0", "id": 2, "result": {"tools": list}});
            let session =
                json!([{"jsonrpc": "2.0", "id": 1, "result": {"capabilities": {"tools": {}}}}, rpc]);
            [
                (tool.to_string(), 1, ""),
                (list.to_string(), 1, "/1"),
                (json!({"tools": list}).to_string(), 1, "/tools/1"),
                (json!({"functions": list}).to_string(), 1, "/functions/1"),
                (json!({"result": {"tools": list}}).to_string(), 1, "/result/tools/1"),
                (rpc.to_string(), 1, "/result/tools/1"),
                (session.to_string(), 1, "/1/result/tools/1"),
                (
                    format!("event: endpoint\ndata: /messages\n\nevent: message\r\ndata: {rpc}\r\n\r\n"),
                    5,
                    "/result/tools/1",
                ),
            ]
        };
        let with_caller = with(tool.clone(), json!({"allowed_callers": ["code_execution_20260120"]}));
        for ((plain, line, at), (programmatic, ..)) in
            wrappings(&tool).into_iter().zip(wrappings(&with_caller))
        {
            let cycle = format!("{line} recursive-ref {at}{schema}/items/$ref");
            assert_eq!(check(&plain), (0, vec![]), "{plain}");
            assert_eq!(check_with(ASSUME, &plain), (1, vec![cycle.clone()]), "{plain}");
            let (code, remarks) = check(&programmatic);
            assert!(code == 1 && remarks.contains(&cycle), "{programmatic}: {remarks:?}");
        }
    }
}

#[test]
fn assume_programmatic_finds_what_would_break_and_respects_a_tool_that_is_kept_direct() {
    let strict = json!({"type": "function", "function": {"name": "lookup", "strict": true, "parameters": {"type": "object"}}});
    let kept = with(direct_tool("tree"), json!({"input_schema": recursive(), "allowed_callers": ["direct"]}));
    let choice = json!({"type": "tool", "name": "plain", "disable_parallel_tool_use": true});
    let tools = json!([strict, kept, direct_tool("plain")]);
    let request =
        request(json!({"model": "claude-opus-5", "tools": tools, "tool_choice": choice})).to_string();
    assert_eq!(check(&request), (0, vec![]));
    let expected = [
        "1 strict-tool /tools/0/function/strict",
        "1 forced-tool /tool_choice/name",
        "1 parallel-disabled /tool_choice/disable_parallel_tool_use",
    ];
    assert_eq!(check_with(ASSUME, &request), (1, expected.map(str::to_owned).into()));
    assert_has(
        run(binary().arg("check").args(ASSUME), request).stdout,
        "Assumed a code caller for 2 of 3 tools.",
    );
}

#[test]
fn values_on_one_line_and_on_many_can_share_a_file_with_broken_lines() {
    let (code, remarks) = check(format!("{}\n{:#}\n", request(json!({})), strict_tools()));
    assert_eq!((code, remarks), (1, vec!["21 strict-tool /1/strict".to_owned()]));
    let (code, remarks) = check(format!("{{\"a\nb\n{}\n", broken()));
    assert_eq!((code, remarks[0].as_str()), (2, "3 strict-tool /tools/1/strict"));
}

#[test]
fn a_long_list_of_good_mcp_tools_gets_one_line() {
    let tools = Value::from_iter((0..117).map(|n| mcp_tool(&format!("tool_{n}"), json!({"type": "object"}))));
    let ran = run(binary().arg("check"), format!("{tools:#}"));
    assert_eq!((ran.code, ran.stdout.as_str()), (0, "Checked 1 request: nothing found.\n"));
}

#[test]
fn one_unreadable_item_hides_no_finding_in_the_others() {
    let strict = &strict_tools()[1];
    let deep = (0..200).fold(json!({}), |schema, _| json!({"type": "object", "items": schema}));
    let too_deep = with(strict.clone(), json!({"name": "deep", "strict": false, "input_schema": deep}));
    for (input, code) in [
        (json!([code_tool(), 7, strict]).to_string(), 2),
        (json!({"tools": [code_tool(), null, strict]}).to_string(), 2),
        (json!({"tools": [code_tool(), with(strict.clone(), json!({"input_schema": "{}"}))]}).to_string(), 2),
        (json!({"messages": "Hi", "tools": strict_tools()}).to_string(), 2),
        (json!({"requests": [{"custom_id": "a"}, {"params": broken()}]}).to_string(), 2),
        (json!([code_tool(), too_deep, strict]).to_string(), 1),
        (format!("note: saved by hand\n{}\n", broken()), 2),
    ] {
        let (found_code, remarks) = check(&input);
        assert_eq!((found_code, remarks.len()), (code, 2), "{input}: {remarks:?}");
        assert_has(&remarks[0], "strict-tool");
    }
}

pub fn har(entries: &[(&str, &str, Option<String>)]) -> Value {
    let entry = |(method, path, body): &(&str, &str, Option<String>)| {
        let request = json!({"method": method, "url": format!("http://127.0.0.1:8787{path}")});
        let body =
            body.iter().map(|text| json!({"postData": {"mimeType": "application/json", "text": text}}));
        json!({"request": body.fold(request, with), "response": {"status": 200}})
    };
    json!({"log": {"version": "1.2", "entries": Value::from_iter(entries.iter().map(entry))}})
}

#[test]
fn a_har_file_gives_its_messages_requests_each_at_its_place_in_the_file() {
    let escapes = with(json!({"system": "é😀 \"quoted\"\n"}), broken());
    let no_container = without(resuming(json!([result("toolu_1", "[]")])), "container");
    let har = har(&[
        ("GET", "/v1/models", None),
        ("OPTIONS", "/v1/messages", None),
        ("POST", "/v1/chat/completions", Some(broken().to_string())),
        ("POST", "/anthropic/v1/messages?beta=true", Some(format!("{escapes:#}"))),
        ("POST", "/v1/messages/count_tokens", Some(no_container.to_string())),
        ("POST", "/v1/messages", None),
        ("POST", "/v1/messages", Some("H4sIAAAA".into())),
        ("POST", "/v1/messages/batches", Some(json!({"requests": [{"params": broken()}]}).to_string())),
    ]);
    let plain = format!("{har:#}");
    for text in [plain.replace('é', r"\u00e9").replace('😀', r"\ud83d\ude00"), plain] {
        let ran = run(binary().args(["check", "--format", "json"]), &text);
        let report: Value = serde_json::from_str(&ran.stdout).unwrap();
        let findings = report["findings"].as_array().unwrap();
        let places: Vec<_> =
            findings.iter().map(|finding| json!([finding["har_entry"], finding["pointer"]])).collect();
        assert_eq!(places, [json!([3, "/tools/1/strict"]), json!([7, "/requests/0/params/tools/1/strict"])]);
        for finding in findings {
            let [line, column] = ["line", "column"].map(|key| finding[key].as_u64().unwrap() as usize - 1);
            let marked: String = text.lines().nth(line).unwrap().chars().skip(column).take(10).collect();
            assert_eq!(marked, r#"\"strict\""#);
        }
        assert_eq!((ran.code, &report["summary"]["requests"]), (2, &json!(3)));
        assert_has(report["errors"][0].to_string(), "without its body");
        assert_has(report["errors"][1].to_string(), "not plain JSON");
    }
}

#[test]
fn a_directory_is_walked_in_order_and_says_what_it_skipped() {
    let directory = TempDir::new().unwrap();
    for (name, text) in [
        ("b/tools.JSON", strict_tools().to_string()),
        ("a.jsonl", broken().to_string()),
        ("c.yml", "tools:\n".into()),
        ("README.md", "Hi".into()),
        (".git/x.json", "{".into()),
        ("node_modules/x.json", "{".into()),
        ("empty/notes.txt", "Hi".into()),
    ] {
        let path = directory.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    symlink("nowhere", directory.path().join("link.txt")).unwrap();
    let check = |path| run(binary().current_dir(&directory).args(["check", path]), "");
    let ran = check(".");
    let files: Vec<_> =
        ran.stdout.lines().filter_map(|line| line.split_once("--> ")?.1.split(':').next()).collect();
    assert_eq!((ran.code, files), (2, vec!["./a.jsonl", "./b/tools.JSON", "./c.yml"]));
    assert_has(ran.stdout, "Skipped 3 files of another type.\nChecked 2 requests: 2 to deny, 1 unreadable.");
    assert_eq!(check("empty").code, 2);
}

#[test]
fn yaml_is_called_yaml_once() {
    for text in [
        "- name: query\n- name: other\n",
        "---\n{}\n",
        "# Tools\n\ntools:\n  - name: query\n",
        "\"name\": query",
    ] {
        let (code, remarks) = check(text);
        assert_eq!((code, remarks.len()), (2, 1), "{text}");
        assert_has(&remarks[0], "looks like YAML");
    }
    assert_has(&check("{name: query}").1[0], "broken JSON");
}

#[test]
fn the_advice_for_a_yaml_cassette_leads_to_input_that_is_read() {
    let (code, remarks) = check(format!("interactions:\n- request:\n    body: '{}'\n", broken()));
    assert_eq!(code, 2);
    assert_has(
        &remarks[0],
        "It reads no cassette, even as JSON; save a cassette's request bodies, one on each line",
    );

    let converted = json!({"interactions": [{"request": {"body": broken().to_string()}}]});
    assert_eq!(check(converted.to_string()).0, 2);
    let bodies = format!("{}\n{}\n", request(json!({})), broken());
    assert_eq!(check(bodies), (1, vec!["2 strict-tool /tools/1/strict".to_owned()]));
}

#[test]
fn an_mcp_servers_tools_get_the_warnings_about_schemas() {
    let tools = json!([
        mcp_tool("either", json!({"type": "object", "anyOf": [{"required": ["id"]}]})),
        mcp_tool("nothing", json!({})),
        mcp_tool("nested", json!({"type": "object", "properties": {"id": {"anyOf": []}}})),
    ]);
    let listed = json!({"jsonrpc": "2.0", "id": 1, "result": {"tools": tools}}).to_string();
    let expected = [
        "1 schema-root-combinator /result/tools/0/inputSchema/anyOf",
        "1 schema-root-type /result/tools/1/inputSchema",
    ];
    assert_eq!(check(&listed), (0, expected.map(str::to_owned).into()));
    assert_eq!(check_with(&["--deny-warnings"], &listed).0, 1);
}
