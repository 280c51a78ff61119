//! Layers the settings: defaults, then a file, then the environment, then flags.
//!
//! Each value is tried alone, so that all mistakes are reported at once, with its key and its origin.

use std::{
    collections::{BTreeMap, HashMap},
    fmt, fs,
    path::{Path, PathBuf},
};

use toml::{Table, Value};

use super::{AppSettings, Settings, conflicts};
use crate::rules::{self, Level};

const ENV_PREFIX: &str = "PTC_GATEWAY__";
const NOT_A_SECTION: &str = "expected a section, not a single value";

/// Every mistake in the settings, one a line.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.join("\n"))]
pub struct SettingsError(Vec<String>);

/// Where [`Settings`] come from. Later layers win: the file, the environment, single values.
#[derive(Clone, Default)]
pub struct Sources {
    file: Option<PathBuf>,
    environment: Vec<GivenValue>,
    values: Vec<GivenValue>,
}

#[derive(Clone)]
struct GivenValue {
    path: Vec<String>,
    /// Ways to read the value, best first. Text from the environment may stand for any type.
    readings: Vec<Value>,
    origin: String,
}

impl Sources {
    /// Reads this TOML file.
    pub fn file(mut self, path: impl Into<PathBuf>) -> Self {
        self.file = Some(path.into());
        self
    }

    /// Reads the process's `PTC_GATEWAY__SECTION__KEY` variables. Those with one underscore, which
    /// Kubernetes sets for a Service named `ptc-gateway`, are none of these.
    pub fn environment(mut self) -> Self {
        let variables: BTreeMap<_, _> = std::env::vars_os().collect();
        for (name, value) in &variables {
            let name = name.to_string_lossy();
            let Some(key) = name.strip_prefix(ENV_PREFIX) else { continue };
            let mut path: Vec<_> = key.to_lowercase().split("__").map(str::to_owned).collect();
            // A shell cannot put a hyphen in a variable's name.
            if let ["rules", _] | ["prices", "models", _, ..] | ["apps", _, "rules", _] = words(&path)[..] {
                let name = if path[0] == "prices" { 2 } else { path.len() - 1 };
                path[name] = path[name].replace('_', "-");
            }
            self.environment.push(GivenValue::of_text(path, &value.to_string_lossy(), &name));
        }
        self
    }

    /// Sets one key, such as `upstream.url`, as a variable would.
    pub fn set(self, key: &str, value: &str) -> Self {
        self.flag("the program", key, value)
    }

    pub(crate) fn flag(mut self, origin: &str, key: &str, value: &str) -> Self {
        let path = key.split('.').map(str::to_owned).collect();
        self.values.push(GivenValue::of_text(path, value, origin));
        self
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// Reads the sources anew and checks every value.
    pub fn load(&self) -> Result<Settings, SettingsError> {
        let read = |path: &Path| fs::read(path).map_err(|error| format!("{}: {error}", path.display()));
        let file = self.path().map(read).transpose().map_err(|error| SettingsError(vec![error]))?;
        self.load_with(&file.unwrap_or_default())
    }

    /// As [`Self::load`], with the file's content given.
    pub(crate) fn load_with(&self, file: &[u8]) -> Result<Settings, SettingsError> {
        let from_file = self.path().map(|path| parse_file(path, file)).transpose();
        let from_file = from_file.map_err(|error| SettingsError(vec![error]))?.unwrap_or_default();
        let apps = apps_by_spelling(&from_file);
        let environment: Vec<_> =
            self.environment.iter().map(|variable| variable.with_app_from(&apps)).collect();

        let defaults = Table::try_from(Settings::default()).expect("the defaults are valid TOML");
        let (mut table, mut mistakes, mut origins) = (defaults.clone(), Vec::new(), HashMap::new());
        for assignment in from_file.iter().chain(&environment).chain(&self.values) {
            let placed =
                assignment.read(&defaults).and_then(|value| place(&mut table, &assignment.path, value));
            mistakes.extend(placed.err().map(|expected| format!("{assignment}: {expected}")));
            let path = words(&assignment.path);
            origins
                .extend((1..=path.len()).map(|length| (path[..length].to_vec(), assignment.origin.as_str())));
        }
        let settings: Settings = table.try_into().map_err(|error| SettingsError(vec![message(&error)]))?;
        for (key, expected) in conflicts::find(&settings) {
            // A key that is missing is the fault of whatever began its section.
            let origin = origins.get(&key).or_else(|| origins.get(&key[..key.len() - 1]));
            let origin = origin.unwrap_or(&"the defaults");
            mistakes.push(format!("{} (from {origin}): {expected}", key.join(".").escape_debug()));
        }
        if mistakes.is_empty() { Ok(settings) } else { Err(SettingsError(mistakes)) }
    }
}

/// A variable cannot spell `my-shop`, so its `MY_SHOP` means that app, unless the file has a `my_shop` too.
fn apps_by_spelling(file: &[GivenValue]) -> HashMap<String, &String> {
    let apps = || file.iter().rev().filter_map(GivenValue::app);
    let spelt = apps().map(|app| (app.to_lowercase().replace(['-', '.'], "_"), app));
    spelt.chain(apps().map(|app| (app.clone(), app))).collect()
}

/// Without the text that serde quotes, which may be a secret under the wrong key.
fn message(error: &toml::de::Error) -> String {
    let message = error.message().trim();
    let quotes = ["invalid type: string", "invalid value: string", "unknown variant"]
        .iter()
        .any(|start| message.starts_with(start));
    message.rfind(", expected ").filter(|_| quotes).map_or(message, |comma| &message[comma + 2..]).to_owned()
}

fn words(path: &[String]) -> Vec<&str> {
    path.iter().map(String::as_str).collect()
}

fn parse_file(path: &Path, bytes: &[u8]) -> Result<Vec<GivenValue>, String> {
    let origin = path.display().to_string();
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    // The parser's own message quotes the line, which may hold the store's password.
    let table: Table = text.parse().map_err(|error: toml::de::Error| {
        let before = &text[..error.span().map_or(0, |span| text.floor_char_boundary(span.start))];
        let column = before.chars().rev().take_while(|&character| character != '\n').count() + 1;
        format!("{origin}:{}:{column}: {}", before.split('\n').count(), error.message())
    })?;
    let mut assignments = Vec::new();
    flatten(Vec::new(), Value::Table(table), &origin, &mut assignments);
    Ok(assignments)
}

fn flatten(path: Vec<String>, value: Value, origin: &str, assignments: &mut Vec<GivenValue>) {
    match value {
        // An empty section stays, so that a misspelt one is noticed.
        Value::Table(table) if !table.is_empty() || path.is_empty() => {
            for (key, value) in table {
                flatten([&path[..], &[key]].concat(), value, origin, assignments);
            }
        }
        value => assignments.push(GivenValue { path, readings: vec![value], origin: origin.to_owned() }),
    }
}

impl GivenValue {
    fn of_text(path: Vec<String>, text: &str, origin: &str) -> Self {
        let typed = text
            .parse()
            .ok()
            .filter(|value: &Value| value.is_bool() || value.is_integer() || value.is_float());
        Self {
            path,
            readings: typed.into_iter().chain([Value::from(text)]).collect(),
            origin: origin.to_owned(),
        }
    }

    fn app(&self) -> Option<&String> {
        self.path.get(1).filter(|_| self.path[0] == "apps")
    }

    fn with_app_from(&self, apps: &HashMap<String, &String>) -> Self {
        let mut named = self.clone();
        if let Some(app) = self.app().and_then(|spelt| apps.get(spelt)) {
            named.path[1].clone_from(app);
        }
        named
    }

    /// The first reading that fits among the defaults, or what was expected in its place.
    fn read(&self, defaults: &Table) -> Result<Value, String> {
        // serde would fill a section's fields from a list, and quote text, which may be a key.
        if let ["apps"] | ["apps", _] | ["apps", _, "rules" | "trial"] = words(&self.path)[..]
            && !self.readings[0].is_table()
        {
            return Err(NOT_A_SECTION.to_owned());
        }
        if let Some(value) = self.readings.iter().find(|value| self.check_type(value, defaults).is_ok()) {
            return self.check_rule(value).map(|()| value.clone());
        }
        let value = &self.readings[0];
        // For `false` in place of a word, toml names no choices. For the text "false" it does.
        if self.takes_text(defaults) && !value.is_str() && !value.is_table() && !value.is_array() {
            self.check_type(&value.to_string().into(), defaults)?;
        }
        self.check_type(value, defaults).map(|()| value.clone())
    }

    fn check_type(&self, value: &Value, defaults: &Table) -> Result<(), String> {
        // An app has no defaults, and there may be thousands.
        let is_of_app = self.app().is_some();
        let mut table = if is_of_app { Table::new() } else { defaults.clone() };
        place(&mut table, &self.path[usize::from(is_of_app)..], value.clone())?;
        let parsed = match is_of_app {
            true => table.try_into::<BTreeMap<String, AppSettings>>().map(drop),
            false => table.try_into::<Settings>().map(drop),
        };
        parsed.map_err(|error| message(&error))
    }

    fn takes_text(&self, defaults: &Table) -> bool {
        match words(&self.path)[..] {
            ["rules", _] | ["apps", _, "mode"] | ["apps", _, "rules", _] | ["apps", _, "trial", "to"] => true,
            [section, key] => defaults.get(section).and_then(|keys| keys.get(key)).is_some_and(Value::is_str),
            _ => false,
        }
    }

    fn check_rule(&self, level: &Value) -> Result<(), String> {
        let (["rules", name] | ["apps", _, "rules", name]) = words(&self.path)[..] else { return Ok(()) };
        match rules::named(name) {
            None => Err("unknown rule; `ptc-gateway rules` lists them".to_owned()),
            Some(rule) if level.clone().try_into() == Ok(Level::Repair) && !rule.can_repair() => {
                Err("this rule has no repair; expected off, warn or deny".to_owned())
            }
            Some(_) => Ok(()),
        }
    }
}

fn place(table: &mut Table, path: &[String], value: Value) -> Result<(), String> {
    let [key, rest @ ..] = path else { return Ok(()) };
    match table.entry(key).or_insert_with(|| value_or_table(rest, &value)) {
        Value::Table(inner) if !rest.is_empty() => place(inner, rest, value),
        Value::Table(_) if value.is_table() => Ok(()),
        Value::Table(_) => Err(NOT_A_SECTION.to_owned()),
        _ if !rest.is_empty() => Err(format!("expected {key} to be a single value, not a section")),
        old => {
            *old = value;
            Ok(())
        }
    }
}

fn value_or_table(rest: &[String], value: &Value) -> Value {
    if rest.is_empty() { value.clone() } else { Table::new().into() }
}

impl fmt::Display for GivenValue {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} (from {})", self.path.join(".").escape_debug(), self.origin)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_example_has_every_key_at_its_default() {
        let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("config/ptc-gateway.toml");
        assert_eq!(Sources::default().file(&example).load().unwrap(), Settings::default());

        let keys = |assignments: Vec<GivenValue>| {
            let paths = assignments.into_iter().map(|assignment| assignment.path);
            paths.filter(|path| path[0] != "prices").collect::<std::collections::BTreeSet<_>>()
        };
        let mut defaults = Vec::new();
        flatten(Vec::new(), Value::try_from(Settings::default()).unwrap(), "", &mut defaults);
        assert_eq!(keys(parse_file(&example, &fs::read(&example).unwrap()).unwrap()), keys(defaults));
    }
}
