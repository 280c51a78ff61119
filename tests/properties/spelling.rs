//! Writes a JSON value in one of its many spellings: any spacing, key order and escapes.

use fastrand::Rng;
use serde_json::Value;

pub fn spell(value: &Value, seed: u64) -> String {
    write(value, &mut Rng::with_seed(seed))
}

fn write(value: &Value, rng: &mut Rng) -> String {
    let text = match value {
        Value::String(text) => string(text, rng),
        Value::Array(items) => {
            format!("[{}{}]", Vec::from_iter(items.iter().map(|item| write(item, rng))).join(","), space(rng))
        }
        Value::Object(members) => {
            let mut members: Vec<_> = members
                .iter()
                .map(|(key, member)| format!("{}:{}", write(&key.as_str().into(), rng), write(member, rng)))
                .collect();
            rng.shuffle(&mut members);
            format!("{{{}{}}}", members.join(","), space(rng))
        }
        other => other.to_string(),
    };
    format!("{}{text}{}", space(rng), space(rng))
}

fn space(rng: &mut Rng) -> &'static str {
    rng.choice(["", "", "", " ", "\n    ", "\r\n\t"]).unwrap()
}

fn string(text: &str, rng: &mut Rng) -> String {
    let escapes_some = rng.u8(..4) == 0;
    let mut spelt = String::new();
    for character in text.chars() {
        if escapes_some && rng.bool() {
            spelt.extend(character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            let quoted = Value::from(character.to_string()).to_string();
            spelt += &quoted[1..quoted.len() - 1];
        }
    }
    format!("\"{spelt}\"")
}
