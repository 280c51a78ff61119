//! What a tool's definition says about who may call it.

use serde::{Deserialize, Serialize};

use super::{
    Definition, Name,
    json::{Kind, Node},
    schema,
};

/// The code execution version that PTC is documented for, and that the 2026 web tools default to.
pub const CURRENT_CODE_VERSION: u32 = 20260120;
const FIRST_FILTERING_WEB_VERSION: u32 = 20260209;

/// The date in `code_execution_` plus eight digits.
pub fn code_version(name: &[u8]) -> Option<u32> {
    date(name.strip_prefix(b"code_execution_")?)
}

fn date(digits: &[u8]) -> Option<u32> {
    let digits: &[u8; 8] = digits.try_into().ok()?;
    digits.iter().try_fold(0, |date, &digit| Some(date * 10 + char::from(digit).to_digit(10)?))
}

/// Whether it ends in `_` and eight digits, as the API's tool types and code callers do.
pub fn is_dated(name: &[u8]) -> bool {
    dated(name).is_some()
}

/// Splits `web_search_20260209` into its family and its date.
fn dated(name: &[u8]) -> Option<(&[u8], u32)> {
    let (family, digits) = name.split_at(name.len().checked_sub(8)?);
    Some((family.strip_suffix(b"_")?, date(digits)?))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolKind {
    Custom,
    Bash,
    /// Defined by Anthropic and run by the client: the text editor, memory, the computer.
    OtherClient,
    CodeExecution(u32),
    /// Web search or fetch from the version on that filters its results in code.
    FilteringWeb,
    /// The computer or browser toolset.
    ScreenToolset,
    McpToolset,
    /// Any other type, known or not.
    OtherServer,
}

impl ToolKind {
    fn of(kind: &[u8]) -> Self {
        match dated(kind) {
            Some((b"code_execution", version)) => Self::CodeExecution(version),
            Some((b"web_search" | b"web_fetch", FIRST_FILTERING_WEB_VERSION..)) => Self::FilteringWeb,
            Some((b"computer_toolset" | b"browser_toolset", _)) => Self::ScreenToolset,
            Some((b"bash", _)) => Self::Bash,
            Some((b"text_editor" | b"memory" | b"computer", _)) => Self::OtherClient,
            _ if kind == b"custom" => Self::Custom,
            _ if kind == b"mcp_toolset" => Self::McpToolset,
            _ => Self::OtherServer,
        }
    }

    pub fn runs_on_client(self) -> bool {
        matches!(self, Self::Custom | Self::Bash | Self::OtherClient)
    }
}

/// A tool's effective callers, its default included.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Callers {
    pub direct: bool,
    /// The version of the oldest code caller.
    pub code: Option<u32>,
    /// `allowed_callers` is null or empty, or has a value that the gateway does not know.
    pub doubtful: bool,
}

impl Callers {
    fn read(listed: Option<Node>, kind: ToolKind) -> Self {
        let mut callers = Self::default();
        for value in listed.into_iter().flat_map(Node::items) {
            let value = value.bytes().unwrap_or_default();
            if let Some(version) = code_version(&value) {
                callers.code = Some(callers.code.map_or(version, |oldest| oldest.min(version)));
            } else if *value == *b"direct" {
                callers.direct = true;
            } else {
                callers.doubtful = true;
            }
        }
        if callers != Self::default() {
            return callers;
        }
        let defaults_to_code = kind == ToolKind::FilteringWeb;
        Self {
            direct: !defaults_to_code,
            code: defaults_to_code.then_some(CURRENT_CODE_VERSION),
            doubtful: listed.is_some(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tool {
    /// A toolset has no name, and goes by its type.
    pub name: Name,
    pub kind: ToolKind,
    pub callers: Callers,
    pub strict: bool,
    /// Its schema has a `$ref` cycle, or may have one.
    pub recursive: bool,
}

impl Tool {
    pub fn read(definition: Definition) -> Self {
        let [name, kind, callers, strict, input_schema] =
            definition.fields(["name", "type", "allowed_callers", "strict", "input_schema"]);
        let name = name.or(kind).and_then(Node::name).unwrap_or_default();
        let kind = match kind.filter(|kind| kind.kind() != Kind::Null) {
            Some(kind) => ToolKind::of(&kind.bytes().unwrap_or_default()),
            None => ToolKind::Custom,
        };
        Self {
            name,
            kind,
            callers: Callers::read(callers, kind),
            strict: strict.is_some_and(Node::is_true),
            recursive: input_schema.and_then(schema::find_cycle).is_some(),
        }
    }

    pub fn is_programmatic(&self) -> bool {
        self.callers.code.is_some()
    }

    /// Whether it stands where PTC's code execution tool would, and cannot serve as it.
    pub fn conflicts_with_code_tool(&self) -> bool {
        match self.kind {
            ToolKind::CodeExecution(version) => version < CURRENT_CODE_VERSION,
            _ => self.name == "code_execution",
        }
    }

    pub fn is_code_only(&self) -> bool {
        self.is_programmatic() && !self.callers.direct
    }
}

/// A request's tools, small enough to keep for a thread whose later requests carry none.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Toolbox {
    /// Those that the model is offered, after all additions and removals.
    pub tools: Vec<Tool>,
    /// Tools were added or removed in mid-conversation. How the API judges those is not documented.
    pub changed: bool,
    /// A later addition may refer to one of these by its name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub removed: Vec<Tool>,
}

impl Toolbox {
    /// The tools that are offered, then those that were removed.
    pub fn known(&self) -> impl Iterator<Item = &Tool> {
        self.tools.iter().chain(&self.removed)
    }

    pub fn has_programmatic(&self) -> bool {
        self.tools.iter().any(Tool::is_programmatic)
    }

    /// Whether code may call one of the client's own tools.
    pub fn has_own_programmatic(&self) -> bool {
        (self.tools.iter()).any(|tool| tool.is_programmatic() && tool.kind.runs_on_client())
    }

    /// Whether code execution is declared, or added by the API for a programmatic tool.
    pub fn runs_code(&self) -> bool {
        self.has_programmatic() || self.code_versions().next().is_some()
    }

    pub fn has(&self, kind: ToolKind) -> bool {
        self.tools.iter().any(|tool| tool.kind == kind)
    }

    /// The versions of the code execution tools that are declared.
    pub fn code_versions(&self) -> impl Iterator<Item = u32> {
        self.tools.iter().filter_map(|tool| match tool.kind {
            ToolKind::CodeExecution(version) => Some(version),
            _ => None,
        })
    }

    pub fn named(&self, name: &str) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.name == name)
    }
}
