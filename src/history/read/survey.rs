//! Sums records into each app's traffic, from which its plan is made.

use std::{collections::BTreeMap, hash::BuildHasher, time::Duration};

use foldhash::{HashMap, HashSet, quality::RandomState};

use super::records;
use crate::{
    accounting::{ANY_TOOL, Amount, CallCounts, RecordDetail, ToolDetail, Wait},
    config::Settings,
    history::{record::StoredRecord, unpriced::LatePrices},
    plan::{AppTraffic, BlockerKind, SCRIPT_TOKENS},
    wire::{Name, lacks_ptc},
};

pub(super) struct Survey<'a> {
    prices: LatePrices<'a>,
    prompt_tokens: f64,
    call_timeout: Duration,
    pub apps: BTreeMap<Name, AppTraffic>,
    /// How many more apps, tools and blockers may be kept apart.
    pub room: usize,
    hasher: RandomState,
    /// Hashes of a conversation with each thing that it has been counted for.
    counted: HashSet<u64>,
    /// By a conversation's hash: when its last response with direct calls ended.
    called_at: HashMap<u64, i64>,
}

/// The entry of `key`, unless it is new and there is no room.
fn entry<'m, K: Ord, V: Default>(map: &'m mut BTreeMap<K, V>, key: K, room: &mut usize) -> Option<&'m mut V> {
    if !map.contains_key(&key) {
        *room = room.checked_sub(1)?;
    }
    Some(map.entry(key).or_default())
}

impl<'a> Survey<'a> {
    pub fn new(prices: LatePrices<'a>, settings: &Settings, room: usize) -> Self {
        Self {
            prices,
            prompt_tokens: settings.savings.prompt_tokens.into(),
            call_timeout: settings.containers.call_timeout,
            apps: BTreeMap::new(),
            room,
            hasher: RandomState::default(),
            counted: HashSet::default(),
            called_at: HashMap::default(),
        }
    }

    pub fn add(&mut self, record: &StoredRecord) {
        let Self { room, hasher, counted, .. } = self;
        let detail = &record.detail;
        let Some(app) = entry(&mut self.apps, detail.app.clone(), room) else { return };
        if detail.changed {
            app.trial = Some(detail.trial.clone());
            return;
        }
        let sums = records::priced_sums(detail, &self.prices);
        let tokens = sums.billed_tokens();
        // A price that came late applies to the bill, but not to the input of direct results.
        let billed = Amount { tokens, usd: if detail.unpriced { 0.0 } else { sums.billed_usd } };
        app.billed += billed;
        app.unpriced_tokens += if detail.unpriced { tokens } else { 0.0 };
        if detail.tools.is_empty() && !detail.unused_tools {
            return;
        }

        let alone = record.conversation.is_empty().then_some(record.id);
        let conversation = hasher.hash_one((&detail.app, &record.conversation, alone));
        let mut is_new = |kind: Option<BlockerKind>, name: &str| {
            u64::from(counted.insert(hasher.hash_one((conversation, kind, name))))
        };
        app.conversations += is_new(None, "");
        app.has_first_request |= !detail.follows_up
            && detail.tools.iter().all(|tool| tool.direct.results + tool.programmatic.results == 0);
        let has_called = detail.tools.iter().any(|tool| tool.direct.calls > 0);
        let called_at = match has_called {
            true => self.called_at.insert(conversation, record.end()),
            false => self.called_at.remove(&conversation),
        };
        let taken = Duration::from_micros(called_at.map_or(0, |at| (record.time - at).max(0).unsigned_abs()));
        for (kind, subject) in blockers(detail, Wait { taken, allowed: self.call_timeout }) {
            let is_new = is_new(Some(kind), &subject);
            entry(&mut app.blockers, (kind, subject), room).into_iter().for_each(|count| *count += is_new);
        }

        app.saving += sums.net();
        let (prompt_rate, output_rate) = rates(detail, &self.prices).unwrap_or_default();
        let pays_prompt = sums.estimated_overhead_tokens > 0.0 || tokens == 0.0;
        let prompt = Amount::priced(if pays_prompt { 0.0 } else { self.prompt_tokens }, prompt_rate);
        app.prompts += prompt;

        let results = sums.direct_input();
        let mut skippable = has_called.then(|| (billed - results).max(Amount::default()) + prompt);
        for tool in &detail.tools {
            let Some(traffic) = entry(&mut app.tools, tool.name.clone(), room) else {
                continue;
            };
            let CallCounts { calls, results, .. } = tool.direct;
            traffic.direct_results += results;
            traffic.programmatic_results += tool.programmatic.results;
            traffic.direct_input += tool.direct_input;
            if calls > 0 {
                traffic.scripts += Amount::priced(SCRIPT_TOKENS, output_rate);
            }
            if results > 0 {
                traffic.conversations += is_new(None, &tool.name);
                traffic.skippable += skippable.take().unwrap_or_default();
            }
        }
    }
}

/// The dollars for a token of PTC's prompt in this response, and for one of output. That prompt comes first, so
/// it is cached if anything is.
fn rates(detail: &RecordDetail, prices: &LatePrices) -> Option<(f64, f64)> {
    let charge = detail.own_charge().filter(|_| !detail.unpriced)?;
    let tokens = charge.tokens;
    let tariff = prices.of(&detail.model)?.tariff(charge.terms);
    let rates = tariff.at(tokens.all_input() as f64);
    let cached = [
        (tokens.cache_read, rates.cache_read),
        (tokens.cache_write_1h, rates.cache_write_1h),
        (tokens.cache_write_5m, rates.cache_write_5m),
    ];
    Some((
        cached.into_iter().find(|(tokens, _)| *tokens > 0).map_or(rates.input, |(_, rate)| rate),
        rates.output,
    ))
}

/// Each with its tool or its model. `wait` is that for the request's direct results.
fn blockers(detail: &RecordDetail, wait: Wait) -> impl Iterator<Item = (BlockerKind, Name)> {
    let forces_any = detail.forced_tool == ANY_TOOL;
    let of_request = [
        (lacks_ptc(detail.model.as_bytes()), BlockerKind::Model, detail.model.clone()),
        (detail.parallel_disabled, BlockerKind::ParallelDisabled, Name::default()),
        (detail.code_tool_conflict, BlockerKind::CodeToolConflict, Name::default()),
        (forces_any, BlockerKind::ForcedCall, Name::default()),
        (!forces_any && !detail.forced_tool.is_empty(), BlockerKind::ForcedTool, detail.forced_tool.clone()),
    ];
    let of_tool = move |tool: &ToolDetail| {
        let found = [
            (tool.obstacles.strict, BlockerKind::Strict),
            (tool.obstacles.recursive_schema, BlockerKind::RecursiveSchema),
            (tool.obstacles.non_text_results, BlockerKind::ResultNotText),
            (detail.text_after_results, BlockerKind::TextAfterResults),
            (wait.is_near_deadline(), BlockerKind::Slow),
        ];
        found.map(|(applies, kind)| (applies, kind, tool.name.clone()))
    };
    let of_tools = detail.tools.iter().filter(|tool| tool.direct.results > 0).flat_map(of_tool);
    of_request
        .into_iter()
        .chain(of_tools)
        .filter_map(|(applies, kind, subject)| applies.then_some((kind, subject)))
}
