//! `--format github`: workflow commands, which GitHub Actions shows as annotations.

use super::{DiagnosticKind, ListedFinding, STDIN, full_message, is_warning};

pub(super) fn command(ListedFinding { file, start, kind }: &ListedFinding) -> String {
    let title = match kind {
        DiagnosticKind::Finding { finding, .. } => format!("ptc-gateway ({})", finding.rule.name),
        _ => "ptc-gateway".to_owned(),
    };
    let mut properties = Vec::new();
    if file != STDIN {
        properties.push(format!("file={}", escape_property(file.strip_prefix("./").unwrap_or(file))));
        properties.extend(start.map(|at| format!("line={},col={}", at.line, at.column)));
    }
    properties.push(format!("title={title}"));
    let level = if is_warning(kind) { "warning" } else { "error" };
    format!("::{level} {}::{}\n", properties.join(","), escape(&full_message(kind)))
}

/// A line break in a file's name or a key would otherwise begin a command of its own.
fn escape(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape(text).replace(':', "%3A").replace(',', "%2C")
}
