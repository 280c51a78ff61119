use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Quoted, Reporter},
};
use crate::wire::{CURRENT_CODE_VERSION, ToolKind};

pub static RULE: Rule = Rule {
    name: "code-tool-outdated",
    default: Level::Warn,
    finds: "An old or mismatched version of code execution, or one under another name",
    remedy: "Use code_execution_20260120 or later, named code_execution, both as the tool and \
        in allowed_callers.",
    explanation: "Finds a caller older than `20260120`, a caller that no declared version \
        serves, the Python-only tool of `20250522`, and a code execution tool whose `name` is \
        not `code_execution`. `20260120` and `20260521` serve each other.",
    evidence: Evidence::Documented(
        "The documentation demands `20260120` or later for PTC. `20250825` worked in December \
        2025.",
    ),
    api: Api::Accepts,
    failing: Example::new(
        r#"{"tools": [
  {"type": "code_execution_20250825", "name": "code_execution"},
  {"name": "query", "allowed_callers": ["code_execution_20250825"]}
]}"#,
    ),
    passing: Example::new(
        r#"{"tools": [
  {"type": "code_execution_20260521", "name": "code_execution"},
  {"name": "query", "allowed_callers": ["code_execution_20260120"]}
]}"#,
    ),
    check,
};

const PYTHON_ONLY_VERSION: u32 = 20250522;

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    let newest_declared = context.toolbox().and_then(|toolbox| toolbox.code_versions().max());
    for declared in context.tools() {
        let name = Quoted(&declared.tool.name);
        if let ToolKind::CodeExecution(version) = declared.tool.kind {
            if version == PYTHON_ONLY_VERSION {
                report.add(
                    declared.at("type"),
                    "code_execution_20250522 runs only Python, and cannot call tools",
                );
            }
            if declared.tool.name != "code_execution" {
                report.add(declared.at("name"), format_args!("The code execution tool is named {name}"));
            }
        }

        let Some(oldest) = declared.tool.callers.code else { continue };
        if oldest < CURRENT_CODE_VERSION {
            report.add(
                declared.at("allowed_callers"),
                format_args!("The tool {name} has the old caller code_execution_{oldest}"),
            );
        } else if let Some(version @ ..CURRENT_CODE_VERSION) = newest_declared
            // For a web tool this is `code-tool-conflict`.
            && declared.tool.kind != ToolKind::FilteringWeb
        {
            report.add_unsure_if(
                context.tools_changed(),
                declared.at("allowed_callers"),
                format_args!(
                    "The tool {name} needs code_execution_{oldest}, and code_execution_{version} is declared"
                ),
            );
        }
    }
}
