//! Conversations of every style, with faults, in which every byte is checked.

use std::{
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use http_body_util::BodyExt;
use serde_json::json;
use tokio::time::sleep;

use crate::support::{
    app::{App, direct_tool, rows},
    client::Reply,
    server::full,
    stand_in::digest,
};

#[derive(Default)]
pub struct Traffic {
    /// Where requests go, as a Service would have it.
    pub url: Mutex<String>,
    pub checked: AtomicU64,
    pub injected: AtomicU64,
    pub refused: AtomicU64,
}

impl Traffic {
    /// One stream that lasts about half a minute.
    pub async fn slow_stream(&self) {
        let mut app = App::new("", "Go").with(json!({"stream": true}));
        app.headers.push(("stand-in-pace", fastrand::u64(1000..2000).to_string()));
        self.step(&mut app).await;
    }

    pub async fn conversation(&self) {
        let bytes = if fastrand::u8(..100) == 0 { 1_000_000 } else { fastrand::usize(10..20_000) };
        let app = App { drops_container: fastrand::bool(), ..App::new("", "rounds=2 calls=2") }
            .returning(rows(bytes));
        let (_, mut app) = fastrand::choice(app.in_each_style()).unwrap();
        if fastrand::u8(..5) == 0 {
            app = app.with(json!({"tools": [direct_tool("query")], "cache_control": {"type": "ephemeral"}}));
        }
        while app.has_to_answer() {
            sleep(Duration::from_millis(fastrand::u64(..60))).await;
            match fastrand::u8(..100) {
                0 => self.fail(&app, "overloaded", 529).await,
                1 => self.fail(&app, "hang-up", 502).await,
                2 => return self.break_stream(app, "cut").await,
                3 => return self.break_stream(app, "error-event").await,
                4 => return self.leave(app).await,
                5 => self.break_a_rule().await,
                _ => self.step(&mut app).await,
            }
        }
    }

    fn routed(&self, app: &App, fault: &str) -> App {
        let mut app = App { url: self.url.lock().unwrap().clone(), ..app.clone() };
        app.headers.push(("stand-in-fault", fault.to_owned()));
        self.injected.fetch_add((!fault.is_empty()).into(), Relaxed);
        app
    }

    async fn step(&self, app: &mut App) {
        let request = app.next_request();
        let reply = self.routed(app, "").send(&request).await;
        if reply.status == 404 && app.thread.take().is_some() {
            return;
        }
        assert!(reply.status == 200 && !reply.is_cut, "{reply:?}");
        assert_eq!(reply.header("stand-in-sent"), digest(&reply.body).to_string());
        let mut sent = request.to_string();
        if reply.findings() == "container-missing=repair" {
            sent.insert_str(1, &format!("\"container\":{},", json!(app.container)));
        }
        assert_eq!(reply.header("stand-in-received"), digest(sent.as_bytes()).to_string());
        self.checked.fetch_add(1, Relaxed);
        app.take(&reply.json());
    }

    async fn fail(&self, app: &App, fault: &str, status: u16) {
        assert_eq!(self.routed(app, fault).send(&app.next_request()).await.status, status);
    }

    async fn open_broken(&self, app: App, fault: &str) -> http::Response<hyper::body::Incoming> {
        let app = self.routed(&App { uses_thread: false, ..app }.with(json!({"stream": true})), fault);
        let response = app.client.open(app.head(), full(app.next_request().to_string())).await.unwrap();
        assert_eq!(response.status(), 200);
        response
    }

    async fn break_stream(&self, app: App, fault: &str) {
        let reply = Reply::read(self.open_broken(app, fault).await).await;
        assert_eq!((reply.is_cut, reply.text().contains("event: error")), (fault == "cut", fault != "cut"));
    }

    async fn leave(&self, app: App) {
        let (mut response, mut seen) = (self.open_broken(app, "cut").await, Vec::new());
        while !seen.ends_with(b"\n\n") {
            seen.extend(response.frame().await.unwrap().unwrap().into_data().unwrap());
        }
    }

    async fn break_a_rule(&self) {
        let app = App::new("", "Go").with(json!({"tool_choice": {"type": "tool", "name": "query"}}));
        assert_eq!(self.routed(&app, "").step().await.findings(), "forced-tool=deny");
        self.refused.fetch_add(1, Relaxed);
    }
}
