//! Views of a request, a response and a stream. Pure: no runtime, no HTTP and no clock.

mod answers;
mod block;
mod definition;
mod history;
mod identifiers;
pub mod json;
mod marks;
mod name;
mod pairing;
mod pending_calls;
mod request;
mod response_block;
mod response_parser;
pub mod schema;
mod script_tracker;
mod server_blocks;
mod sse;
mod step;
mod stream;
mod streamed_output;
mod summary;
mod tokens;
mod tool;
mod tool_changes;
mod usage;

pub use answers::{Answers, OpenCall};
pub use block::{Block, BlockKind, CallState, Caller, InScript};
pub use definition::Definition;
pub use history::History;
pub use identifiers::{Identifiers, InputBits};
pub use marks::{ContentDigests, Mark, RequestMarks};
pub use name::{Name, OTHER, UNKNOWN, abbreviate, conversation_id, printable, sanitize};
pub use pairing::{Fault, Interruption, InterruptionKind, result_type};
pub use pending_calls::{Call, PendingCalls};
pub use request::{Request, Route, Thread};
pub use response_block::ResponseBlock;
pub use response_parser::{ResponseParser, Unreadable};
pub use server_blocks::ServerBlocks;
pub use step::{ScriptEnding, Step, TextKind, TextSize};
#[cfg(test)]
pub use summary::Container;
pub use summary::{ApiError, ErrorSubject, ResponseSummary};
pub use tokens::{ByClass, CLASS_NAMES, Tokens};
pub use tool::{CURRENT_CODE_VERSION, Callers, Tool, ToolKind, Toolbox, code_version, is_dated, lacks_ptc};
pub use usage::{IterationKind, Terms, Usage};
