//! `check --fix`.

use std::{
    fs::{self, File, Permissions},
    io::Read,
    os::unix::fs::{PermissionsExt, symlink},
    path::Path,
};

use serde_json::json;
use tempfile::{NamedTempFile, TempDir};

use super::{broken, inputs::har};
use crate::{
    rig::{Ran, assert_has, binary, run},
    support::{app::with, messages::*},
};

const NULL_CALLER: &str = r#", "caller" : null"#;
const MARKER: &str = r#""cache_control":{"type":"ephemeral"},"#;

/// A request with odd spacing and spelling, which needs two repairs unless `is_fixed`.
fn request_text(is_fixed: bool) -> String {
    let [null_caller, marker, moved] = if is_fixed { ["", "", MARKER] } else { [NULL_CALLER, MARKER, ""] };
    let (script, call) = (script().to_string(), hidden_call("toolu_1"));
    let (tools, script) = (&request(json!({}))["tools"], &script[1..script.len() - 1]);
    format!(
        "{{\"container\": \"container_1\",\t\"system\": \"é😀 \\u00e9 ?\", \"top_p\": 1.0e0, \"tools\": {tools},\r\n \
         \"messages\": [{{\"role\": \"assistant\", \"content\": [{{{moved}{script}{null_caller} }}, {call}]}},\r\n  \
         {{\"role\": \"user\", \"content\": [{{{marker}\"type\":\"tool_result\",\"tool_use_id\":\"toolu_1\"}}]}}]}}\r\n\r\n"
    )
}

fn fix(path: impl AsRef<Path>) -> Ran {
    run(binary().args(["check", "--fix"]).arg(path.as_ref()), "")
}

#[test]
fn only_the_repaired_keys_change_however_the_file_was_saved() {
    fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect()
    }
    let saves: [fn(String) -> Vec<u8>; 6] = [
        String::into_bytes,
        |text| format!("\u{feff}{text}").into_bytes(),
        |text| utf16(&text, u16::to_le_bytes),
        |text| utf16(&text, u16::to_be_bytes),
        // A Latin-1 byte, which is not UTF-8.
        |text| text.bytes().map(|byte| if byte == b'?' { 0xe9 } else { byte }).collect(),
        |text| format!("{:#}", har(&[("POST", "/v1/messages", Some(text))])).into_bytes(),
    ];
    for (number, save) in saves.into_iter().enumerate() {
        let file = NamedTempFile::new().unwrap();
        fs::write(&file, save(request_text(false))).unwrap();
        let ran = fix(&file);
        assert_eq!(
            (ran.code, &*ran.stdout),
            (0, "Made 2 repairs.\nChecked 1 request: nothing found.\n"),
            "{number}"
        );
        assert_eq!(fs::read(&file).unwrap(), save(request_text(true)), "{number}");
    }
}

#[test]
fn what_it_cannot_repair_is_still_reported_and_still_fails() {
    let lacking = without(resuming(json!([result("toolu_1", "")])), "container");
    let dumped = answering(
        json!([with(direct_call("toolu_2"), json!({"caller": null}))]),
        json!([result("toolu_2", "")]),
    );
    let dumped = with(dumped, json!({"tools": broken()["tools"]}));
    let lines = format!("{lacking}\n{{broken\n{dumped}\n");
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, &lines).unwrap();
    let ran = fix(&file);
    assert_eq!(ran.code, 2);
    assert_has(ran.stdout, "Made 1 repair.\nChecked 2 requests: 2 to deny, 1 unreadable.");
    assert_eq!(fs::read_to_string(&file).unwrap(), lines.replace(r#","caller":null"#, ""));
}

#[test]
fn the_file_is_replaced_whole_through_its_link_and_keeps_its_mode() {
    let directory = TempDir::new().unwrap();
    let [file, link] = ["request.json", "link"].map(|name| directory.path().join(name));
    fs::write(&file, request_text(false)).unwrap();
    fs::set_permissions(&file, Permissions::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    let mut reader = File::open(&file).unwrap();

    assert_eq!(fix(&link).code, 0);
    let mut seen_by_reader = String::new();
    reader.read_to_string(&mut seen_by_reader).unwrap();
    assert_eq!([seen_by_reader, fs::read_to_string(&file).unwrap()], [false, true].map(request_text));
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
    assert!(link.is_symlink());
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 2);
}

#[test]
fn a_read_only_file_and_standard_input_are_refused_with_the_reason() {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, request_text(false)).unwrap();
    fs::set_permissions(&file, Permissions::from_mode(0o444)).unwrap();
    let ran = fix(&file);
    assert_eq!((ran.code, fs::read_to_string(&file).unwrap()), (2, request_text(false)));
    assert_has(&ran.stdout, "could not fix this file: it is read-only");
    assert_has(&ran.stdout, "2 to repair");

    let ran = run(binary().args(["check", "--fix"]), request_text(false));
    assert_eq!(ran.code, 2);
    assert_has(ran.stderr, "--fix needs a file");
}
