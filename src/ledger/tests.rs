//! What takes more time or more entries than a test over sockets can spend.

use std::{sync::Arc, time::Duration};

use jiff::{SignedDuration, Timestamp};

use super::{Container, Ledger, LookupKeys, ObservedResponse, Pause, Scope, Turn};
use crate::wire::{self, Call, Name, ResponseBlock, ResponseSummary};

const MEMORY: usize = 16 << 20;

fn ledger() -> Arc<Ledger> {
    Arc::new(Ledger::new(MEMORY, Duration::from_secs(240), None))
}

fn scope() -> Scope {
    Scope::new([("x-api-key", &b"key"[..])].into_iter())
}

fn observed(summary: &ResponseSummary) -> ObservedResponse<'_> {
    ObservedResponse {
        scope: scope(),
        app: Name::default(),
        conversation: None,
        summary,
        requested_container: None,
        scripts: &[],
        turn: 1,
        thread: None,
        busy: Duration::ZERO,
    }
}

/// A response in the container `id`. If it pauses, its call has the same id.
fn see(ledger: &Ledger, id: &str, pauses: bool, now: Timestamp) {
    let call = Call { id: id.into(), tool: "query".into(), programmatic: true };
    let mut summary = ResponseSummary::default();
    summary.container = Some(wire::ResponseContainer { id: id.into(), expires_at: None });
    summary.blocks.extend(pauses.then(|| ResponseBlock::Call {
        call,
        script: Name::default(),
        bytes: 0,
        identifiers: Default::default(),
    }));
    ledger.add_response(observed(&summary), now);
}

/// Whether the pause and the container are known.
async fn knows(ledger: &Arc<Ledger>, id: &str, now: Timestamp) -> [bool; 2] {
    let query = LookupKeys {
        scope: scope(),
        previous: None,
        call_ids: vec![id.into()],
        split_off: None,
        earlier_call_ids: vec![],
        container: Some(id.into()),
        decides_repair: false,
    };
    let lookup = ledger.look_up(&query, now).await;
    [lookup.prior_state(now).pending_calls.is_some(), lookup.prior_state(now).container_age.is_some()]
}

#[tokio::test]
#[ignore = "a long burst"]
async fn a_million_containers_leave_it_bounded_and_a_live_pause_in_place() {
    let (ledger, start) = (ledger(), Timestamp::now());
    see(&ledger, "live", true, start);
    for n in 0..1_000_000 {
        see(&ledger, &n.to_string(), false, start + SignedDuration::from_micros(n));
    }
    let now = start + SignedDuration::from_secs(1);
    let stats = ledger.stats(now);
    assert!(stats.bytes <= MEMORY && stats.paused == 1, "{stats:?}");
    assert_eq!(stats.idle as u64 + stats.evicted, 1_000_000);
    assert_eq!(knows(&ledger, "live", now).await, [true, true]);
    assert_eq!([knows(&ledger, "0", now).await[1], knows(&ledger, "999999", now).await[1]], [false, true]);
}

#[tokio::test]
async fn a_full_ledger_drops_old_pauses_before_a_live_thread() {
    let (ledger, start) = (ledger(), Timestamp::now());
    for n in 0..20_000 {
        see(&ledger, &format!("old{n}"), true, start);
    }
    // Past their deadline, they would still be kept longer than the thread.
    let now = start + SignedDuration::from_mins(5);
    let mut summary = ResponseSummary::default();
    summary.id = Some("msg_1".into());
    ledger.add_response(ObservedResponse { thread: Some(None), ..observed(&summary) }, now);
    let evicted = ledger.stats(now).evicted;
    for n in 0..4000 {
        see(&ledger, &format!("new{n}"), true, now);
    }
    assert!(evicted > 0 && ledger.stats(now).evicted > evicted);
    let query = LookupKeys {
        scope: scope(),
        previous: Some("msg_1".into()),
        call_ids: vec![],
        split_off: None,
        earlier_call_ids: vec![],
        container: None,
        decides_repair: false,
    };
    assert!(ledger.look_up(&query, now).await.prior_state(now).pending_calls.is_some());
}

#[tokio::test]
async fn a_pause_is_kept_an_hour_past_its_deadline_and_a_container_sixty_days() {
    let (ledger, start) = (ledger(), Timestamp::now());
    see(&ledger, "one", true, start);
    for (minutes, known) in [
        (63, [true, true]),
        (65, [false, true]),
        (31 * 24 * 60, [false, true]),
        (61 * 24 * 60, [false, false]),
    ] {
        let now = start + SignedDuration::from_mins(minutes);
        ledger.drop_expired(now);
        assert_eq!(knows(&ledger, "one", now).await, known, "{minutes}");
    }
    assert_eq!(ledger.stats(start).bytes, 0);
}

/// A store outlives an upgrade, so these lines may never change.
#[test]
fn entries_of_format_1_open_whole() {
    fn assert_whole<R: serde::Serialize + serde::de::DeserializeOwned>(stored: &str) {
        assert_eq!(serde_json::to_string(&serde_json::from_str::<R>(stored).unwrap()).unwrap(), stored);
    }
    let lines: Vec<_> = include_str!("format-1.jsonl").lines().collect();
    assert_whole::<Turn>(lines[0]);
    assert_whole::<Pause>(lines[1]);
    assert_whole::<Container>(lines[2]);
    assert_eq!(
        super::key::Key::scoped(scope(), "toolu_1").in_store("turn"),
        "ptc-gateway:turn:2bf04d1d45ef655b9df43a4a173ab822"
    );
}

/// A response in which the script of this name makes the call `id`.
fn calling(script: &str, id: &str) -> ResponseSummary {
    let call = Call { id: id.into(), tool: script.into(), programmatic: true };
    let mut summary = ResponseSummary::default();
    summary.blocks.push(ResponseBlock::Call {
        call,
        script: script.into(),
        bytes: 0,
        identifiers: Default::default(),
    });
    summary
}

#[tokio::test]
async fn an_unread_request_holds_the_count_back_until_its_response_shows_what_it_resumed() {
    let (ledger, start) = (ledger(), Timestamp::now());
    let at = |second| start + SignedDuration::from_secs(second);
    let overdue = async |second| {
        let mut tools =
            Vec::from_iter(ledger.check_deadlines(at(second)).await.into_iter().map(|missed| missed.tool));
        tools.sort();
        tools
    };
    for script in ["answered", "late", "abandoned"] {
        ledger.add_response(observed(&calling(script, &format!("{script}_1"))), start);
    }
    let [in_time, late] = [239, 241].map(|second| ledger.begin_unread(scope(), at(second)));
    assert!(overdue(250).await.is_empty());

    let _open = late.follow(&calling("late", "late_2"), at(260));
    let next = calling("answered", "answered_2");
    drop(in_time.follow(&next, at(260)));
    ledger.add_response(observed(&next), at(260));
    assert_eq!(overdue(261).await, ["abandoned", "late"]);
    // The pause that its response began is still to be answered.
    assert_eq!(overdue(500).await, ["answered"]);
}
