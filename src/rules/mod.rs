//! The rules of programmatic tool calling. Pure: a rule sees a request and what the ledger knows of it.
//!
//! To add a rule, write its file and name it in the list below.

mod catalogue;
mod context;
mod example;
mod marker_moves;
mod repair;
mod rule;
mod verdict;

pub use catalogue::{explain, list, manual};
pub use context::{PriorState, RuleContext, Signature};
pub use repair::{Edit, Piece, pieces, splice, write_with_items};
pub use rule::{Level, Rule};
pub use verdict::{
    Action, Finding, Levels, RuleResult, Verdict, evaluate, evaluate_batches, evaluate_signature,
};

macro_rules! rules {
    ($($file:ident,)*) => {
        $(mod $file;)*
        /// Every rule, in the order in which findings are reported.
        pub static RULES: &[&Rule] = &[$(&$file::RULE),*];

        /// In the same order. Unlike a loop, it lets the compiler join the checks into one stretch of code.
        #[inline(always)]
        fn for_each_rule(mut visit: impl FnMut(&'static Rule)) {
            $(visit(&$file::RULE);)*
        }
    };
}

rules! {
    allowed_callers,
    forced_tool,
    strict_tool,
    parallel_disabled,
    recursive_ref,
    results_only,
    result_not_text,
    result_missing,
    container_missing,
    caller_null,
    hidden_cache_control,
    code_tool_conflict,
    toolset_caller,
    already_signed,
    model_unsupported,
    code_tool_missing,
    code_tool_outdated,
    duplicate_tool_name,
    deferred_cache_control,
    schema_root_combinator,
    schema_root_type,
    strict_tool_limit,
    tool_reference_unknown,
    cache_ttl_order,
    cache_marker_limit,
    tool_choice_unsupported,
    skills_without_code,
    thread_fields,
    result_running,
    pending_tool_dropped,
    thinking_unbound,
    caller_mixed,
    caller_stripped,
    server_block_lost,
    server_block_omitted,
    result_without_call,
    call_unanswered,
    pair_split,
    call_order,
    result_for_server_call,
    server_id_on_tool_use,
    result_wrong_type,
    block_wrong_role,
    block_repeated,
    call_id_invalid,
    error_result_empty,
    container_mismatch,
    container_unused,
    container_expired,
    result_late,
    two_environments,
    results_url,
}

/// Whether the rule of this name finds blocks that a client has lost, moved or changed.
pub fn finds_damaged_history(name: &str) -> bool {
    let rules = [
        &server_block_lost::RULE,
        &server_block_omitted::RULE,
        &caller_stripped::RULE,
        &result_missing::RULE,
        &result_without_call::RULE,
        &call_unanswered::RULE,
        &pair_split::RULE,
        &call_order::RULE,
        &result_for_server_call::RULE,
        &server_id_on_tool_use::RULE,
        &result_wrong_type::RULE,
        &block_wrong_role::RULE,
        &block_repeated::RULE,
    ];
    rules.iter().any(|rule| rule.name == name)
}

pub fn finds_late_result(name: &str) -> bool {
    name == result_late::RULE.name
}

pub fn named(name: &str) -> Option<&'static Rule> {
    RULES.iter().copied().find(|rule| rule.name == name)
}
