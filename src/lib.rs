//! A reverse proxy for the Anthropic Messages API that checks programmatic tool calling (PTC),
//! tracks its containers and measures what it saves.
//!
//! The `ptc-gateway` binary serves it. A Rust service can mount the same stack in its own:
//!
//! ```
//! use ptc_gateway::{Body, ExchangeRecord, Gateway, Sources, Upstream};
//! use tower::{Layer, ServiceExt};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), tower::BoxError> {
//! let settings = Sources::default().set("upstream.url", "http://127.0.0.1:9").load()?;
//! let gateway = Gateway::new(settings).await?;
//! gateway.add_consumer(|record: &ExchangeRecord| println!("{}: {}", record.app(), record.outcome()));
//! let service = gateway.layer(Upstream::new(&gateway)?);
//!
//! let broken = r#"{"tools": [{"name": "query", "allowed_callers": ["python"]}]}"#;
//! let request = http::Request::post("/v1/messages").body(Body::new(broken.to_owned()))?;
//! let response = service.oneshot(request).await?;
//!
//! assert_eq!(response.status(), 400);
//! assert_eq!(response.headers()["ptc-gateway-findings"], "allowed-callers=deny");
//!
//! // The exchange ends with the response's body, and its record goes to the consumers.
//! drop(response);
//! assert!(gateway.metrics().contains(r#"{app="default",outcome="refused",route="messages"} 1"#));
//! gateway.flush().await;
//! # Ok(())
//! # }
//! ```

#![forbid(unsafe_code)]

// A module imports only those below it.
mod cli;

mod server;

mod admin;

mod proxy;

mod upstream;

mod body;

mod telemetry;

mod history;

mod ledger;

mod certificates;

mod config;

mod trial;

mod plan;

mod accounting;

mod rules;

mod wire;

pub use accounting::{BatchBill, ExchangeRecord, MissedDeadline, RecordConsumer};
pub use body::Body;
pub use config::{Settings, SettingsError, Sources, StartError};
pub use proxy::Gateway;
pub use upstream::Upstream;

/// The layers of [`Gateway`]'s stack, for putting your own between them.
///
/// Mount them as `Record`, `Rescue`, `Inspect`, `Enforce`, `Observe`, outermost first. A layer between them
/// must keep the request's extensions. A wrong order is logged as an error when a request passes.
pub mod layers {
    pub use crate::proxy::{Enforce, InspectLayer as Inspect, Observe, Record, Rescue, Staged};
}

/// For this crate's binary, benches, fuzz targets and tests. It may change in any release.
#[doc(hidden)]
pub mod internals {
    pub use crate::{
        accounting::{Arm, RecordDetail, Trial},
        cli::run,
        history::{History, StoredRecord},
        rules::{Levels, PriorState, RuleContext, Verdict, evaluate, splice},
        trial::{Change, Decision, Offer, ResponseHider, Situation, decide, unpacked_size, unpacked_size_in},
        wire::{
            Call, PendingCalls, Request, ResponseBlock, ResponseParser, ResponseSummary, Route, Step, json,
            prompt::Prompt,
        },
    };
}
