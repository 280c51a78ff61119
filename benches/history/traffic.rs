//! Many records, as copies of those that a gateway made of the stand-in's conversations.

use std::{ops::Range, process::Command};

use jiff::Timestamp;
use ptc_gateway::internals::{RecordDetail, StoredRecord};
use rustix::process::Signal;
use serde_json::json;

use crate::support::{
    app::{App, code_tool, direct_tool, programmatic_tool, rows},
    database::Database,
    gateway::{Gateway, serve},
    model::id,
    stand_in::StandIn,
};

const APPS: usize = 20;
const MODELS: [&str; 3] = ["claude-opus-5-5", "claude-sonnet-5-5", "claude-haiku-5-5"];
const KEYS_PER_APP: usize = 2;
const TOOLS_PER_APP: usize = 5;
/// One conversation in so many ends in an error from the API.
const FAILING: usize = 20;
/// It has a single request, which fails, on the first day.
pub const RARE_APP: &str = "rare";

pub struct Traffic {
    /// Each is the records of one conversation.
    templates: Vec<Vec<StoredRecord>>,
    /// What is left of the present conversation, the last first.
    turns: Vec<StoredRecord>,
    period: Range<i64>,
    count: u64,
    made: u64,
    pub billed_usd: f64,
    /// A request's and its conversation's.
    pub ids_halfway: (String, String),
}

impl Traffic {
    pub async fn new(gateway: Command, period: Range<Timestamp>, count: u64) -> Self {
        let (api, database) = (StandIn::start(), Database::sqlite().await);
        let mut gateway = Gateway::spawn(serve(gateway, &api.url, &[("history.url", &database.url())]));
        let by_code = || {
            App::new(&gateway.url, "rounds=3 calls=4")
                .with(json!({"tools": [code_tool(), programmatic_tool("query")]}))
        };
        by_code().returning(rows(8000)).finish().await;
        by_code().with(json!({"stream": true})).finish().await;
        App { drops_container: true, ..by_code() }.finish().await;
        by_code().with(json!({"tools": [direct_tool("query")]})).finish().await;
        gateway.signal(Signal::TERM);
        gateway.exit_status().await;

        let stored = database.rows("SELECT conversation, detail FROM ptc_records ORDER BY time_us").await;
        let record = |row: &Vec<String>| StoredRecord {
            is_app_configured: true,
            detail: serde_json::from_str(&row[1]).unwrap(),
            ..StoredRecord::default()
        };
        Self {
            templates: stored
                .chunk_by(|one, other| one[0] == other[0])
                .map(|rows| rows.iter().map(record).collect())
                .collect(),
            turns: Vec::new(),
            period: period.start.as_microsecond()..period.end.as_microsecond(),
            count,
            made: 0,
            billed_usd: 0.0,
            ids_halfway: Default::default(),
        }
    }

    fn begin_conversation(&mut self) {
        let (app, model) = (fastrand::usize(..APPS), MODELS[fastrand::usize(..MODELS.len())]);
        let (key, tool) =
            (app * KEYS_PER_APP + fastrand::usize(..KEYS_PER_APP), fastrand::usize(..TOOLS_PER_APP));
        let conversation = id("toolu");
        self.turns = self.templates[fastrand::usize(..self.templates.len())].iter().rev().cloned().collect();
        for record in &mut self.turns {
            record.conversation = conversation.as_str().into();
            let detail = &mut record.detail;
            (detail.app, detail.team) =
                (format!("application-{app}").into(), format!("team-{}", app / 4).into());
            (detail.key, detail.model) = (format!("{key:016x}").into(), model.into());
            detail.tools.iter_mut().for_each(|used| used.name = format!("query_database_{tool}").into());
        }
        let is_rare = self.made == 0;
        if is_rare || fastrand::usize(..FAILING) == 0 {
            let RecordDetail { app, team, key, route, model, .. } = self.turns[0].detail.clone();
            let (outcome, status) = ("api_error".into(), [429, 500, 529][fastrand::usize(..3)]);
            let app = if is_rare { RARE_APP.into() } else { app };
            self.turns[0].detail =
                RecordDetail { app, team, key, route, model, outcome, status, ..Default::default() };
        }
    }
}

impl Iterator for Traffic {
    type Item = StoredRecord;

    fn next(&mut self) -> Option<StoredRecord> {
        if self.made == self.count {
            return None;
        }
        if self.turns.is_empty() {
            self.begin_conversation();
        }
        let share = self.made as f64 / self.count as f64;
        let time = self.period.start + ((self.period.end - self.period.start) as f64 * share) as i64;
        // The API's request ids begin with their time.
        let request_id = format!("req_{time:014x}{:010x}", fastrand::u64(..1 << 40)).into();
        let record = StoredRecord { time, id: fastrand::i64(..), request_id, ..self.turns.pop()? };
        self.billed_usd += record.detail.charges.iter().filter_map(|charge| charge.usd).sum::<f64>();
        if self.made == self.count / 2 {
            self.ids_halfway = (record.request_id.to_string(), record.conversation.to_string());
        }
        self.made += 1;
        Some(record)
    }
}
