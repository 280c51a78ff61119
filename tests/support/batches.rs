//! The stand-in's Message Batches. A batch ends at once, and its results come in another order each time.
//!
//! A request whose `custom_id` is `errored` or `expired` ends so. The header `stand-in-copies` on the creation gives
//! each result so many times, and `stand-in-fault: cut` breaks a fetch off half-way.

use std::{collections::HashMap, io, sync::Arc, time::Duration};

use http::Response;
use serde_json::{Value, json};

use super::{
    model,
    prompt_cache::PromptCache,
    server::{self, Body},
    stand_in::error,
};

pub const PATH: &str = "/v1/messages/batches";

#[derive(Default)]
pub struct Batches {
    /// Each has its lines, and how often they come.
    by_id: HashMap<String, (Arc<[String]>, usize)>,
    /// At the list prices of [`MODEL`](super::app::MODEL).
    pub billed_usd: f64,
}

impl Batches {
    pub fn create(&mut self, body: &Value, copies: usize) -> Response<Body> {
        let line = |request: &Value| {
            let result = match request["custom_id"].as_str().unwrap() {
                ending @ ("errored" | "expired") => json!({"type": ending}),
                _ => {
                    let mut message = model::respond(&request["params"], |prompt| {
                        PromptCache::default().bill("", "", prompt)
                    });
                    message["usage"].as_object_mut().unwrap().remove("service_tier");
                    let tokens = |field| message["usage"][field].as_f64().unwrap() * copies as f64;
                    self.billed_usd += (2.0 * tokens("input_tokens") + 10.0 * tokens("output_tokens")) / 1e6;
                    json!({"type": "succeeded", "message": message})
                }
            };
            json!({"custom_id": request["custom_id"], "result": result}).to_string() + "\n"
        };
        let (id, lines) =
            (model::id("msgbatch"), body["requests"].as_array().unwrap().iter().map(line).collect());
        self.by_id.insert(id.clone(), (lines, copies));
        server::json(200, &batch(&id, None))
    }

    /// `path` is what follows [`PATH`].
    pub fn get(&self, origin: &str, path: &str, is_cut: bool) -> Response<Body> {
        let ended = |id: &String| batch(id, Some(format!("{origin}{PATH}/{id}/results")));
        let id =
            percent_encoding::percent_decode_str(path.trim_start_matches('/').trim_end_matches("/results"))
                .decode_utf8_lossy()
                .into_owned();
        match self.by_id.get(&id).cloned() {
            None if id.is_empty() => server::json(
                200,
                &json!({"data": Value::from_iter(self.by_id.keys().map(ended)), "has_more": false}),
            ),
            None => error(404, "not_found_error", "No such batch"),
            Some((lines, copies)) if path.ends_with("/results") => results(lines, copies, is_cut),
            Some(_) => server::json(200, &ended(&id)),
        }
    }
}

fn batch(id: &str, results_url: Option<String>) -> Value {
    json!({
        "id": id, "type": "message_batch", "created_at": "2026-01-01T00:00:00Z", "expires_at": "2026-01-02T00:00:00Z",
        "processing_status": if results_url.is_some() { "ended" } else { "in_progress" }, "results_url": results_url,
    })
}

fn results(lines: Arc<[String]>, copies: usize, is_cut: bool) -> Response<Body> {
    let (mut feed, mut response) = server::stream();
    response.headers_mut().insert("content-type", "application/binary".try_into().unwrap());
    let mut order = Vec::from_iter((0..lines.len()).cycle().take(lines.len() * copies));
    fastrand::shuffle(&mut order);
    order.truncate(if is_cut { order.len() / 2 } else { order.len() });
    tokio::spawn(async move {
        for some in order.chunks(50) {
            let mut text = String::from_iter(some.iter().map(|&line| lines[line].as_str())).into_bytes();
            let rest = text.split_off(fastrand::usize(..text.len()));
            feed.send_data(text.into()).await.ok()?;
            feed.send_data(rest.into()).await.ok()?;
        }
        if is_cut {
            feed.send_data(r#"{"custom_id": "#.into()).await.ok()?;
            // hyper discards what it has not flushed when a body fails.
            tokio::time::sleep(Duration::from_millis(100)).await;
            feed.abort(io::Error::other("cut"));
        }
        Some(())
    });
    response
}
