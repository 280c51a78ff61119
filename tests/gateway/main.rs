//! The `ptc-gateway` binary over real sockets. Only the API is stood in for.

#[path = "../support/mod.rs"]
mod support;

mod certificates;
mod findings;
mod large_bodies;
mod public_runs;
mod raw;
mod report;
mod request_log;
mod rig;

mod admin;
mod advice;
mod apps;
mod billing;
mod both_ways;
mod broken_streams;
mod cache_misses;
mod calibration;
mod check;
mod client_faults;
mod connections;
mod conversations;
mod deadlines;
mod estimate;
mod history;
mod labels;
mod ledger;
mod library;
mod logs;
mod long_histories;
mod overload;
mod pairing;
mod privacy;
mod prompt_cache;
mod reconstructed_turns;
mod records;
mod refusal_billing;
mod repairs;
mod request_shapes;
mod rules;
mod saving;
mod settings;
mod shutdown;
mod signing;
mod split_pauses;
mod store;
mod threads;
mod tls;
mod tool_changes;
mod transparency;
mod unfinished_code;
mod unmetered;
mod uploads;
mod upstream_faults;
