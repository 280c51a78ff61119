//! Sums records into each app's traffic, from which its plan is made.

use std::{collections::BTreeMap, hash::BuildHasher, time::Duration};

use foldhash::{HashMap, HashSet, quality::RandomState};

use super::{
    AppPlan, AppTraffic, TrialOutcome,
    blocker::{BlockerKind, blockers},
    caching::{Input, Inputs},
    trial::Trial,
};
use crate::{
    accounting::{Amount, OfferedTools, Rates, RecordDetail, Sums, Wait},
    wire::{Name, Tokens},
};

/// The output tokens of a script.
const SCRIPT_TOKENS: f64 = 300.0;

pub struct Survey {
    /// What PTC adds to a prompt.
    prompt_tokens: f64,
    call_timeout: Duration,
    apps: BTreeMap<Name, AppTraffic>,
    trials: BTreeMap<Name, Vec<TrialOutcome>>,
    /// How many more apps, tools and blockers may be kept apart.
    room: usize,
    last_time: i64,
    hasher: RandomState,
    /// Hashes of a conversation with each thing that it has been counted for.
    counted: HashSet<u64>,
    /// By a conversation's hash: when its last response with direct calls ended.
    called_at: HashMap<u64, i64>,
}

/// A Messages request, with the prices that have become known since.
pub struct SurveyedRecord<'a> {
    /// When it began, in microseconds.
    pub time: i64,
    /// Empty for none.
    pub conversation: &'a str,
    pub detail: &'a RecordDetail,
    pub sums: Sums,
    /// Those of its own charge. Zero without a price.
    pub rates: Rates,
    /// The tokens of the shortest prompt that its model caches.
    pub cache_minimum: u64,
}

/// The entry of `key`, unless it is new and there is no room.
fn entry<'m, K: Ord, V: Default>(map: &'m mut BTreeMap<K, V>, key: K, room: &mut usize) -> Option<&'m mut V> {
    if !map.contains_key(&key) {
        *room = room.checked_sub(1)?;
    }
    Some(map.entry(key).or_default())
}

impl Survey {
    /// `trials` has each app's, the latest first.
    pub fn new(
        prompt_tokens: u64,
        call_timeout: Duration,
        trials: BTreeMap<Name, Vec<TrialOutcome>>,
        room: usize,
    ) -> Self {
        let (apps, last_time, hasher, counted, called_at) = Default::default();
        Self {
            prompt_tokens: prompt_tokens as f64,
            call_timeout,
            apps,
            trials,
            room,
            last_time,
            hasher,
            counted,
            called_at,
        }
    }

    /// Some apps or tools have been left out.
    pub fn is_cut(&self) -> bool {
        self.room == 0
    }

    /// The most to gain first.
    pub fn plans(self) -> Vec<AppPlan> {
        let plan = |(app, mut traffic): (Name, AppTraffic)| {
            if traffic.conversations > 0 && !traffic.has_first_request {
                traffic
                    .blockers
                    .insert((BlockerKind::NoFirstRequest, Name::default()), traffic.conversations);
            }
            AppPlan::new(app, &traffic, self.last_time)
        };
        let mut plans: Vec<_> = self.apps.into_iter().map(plan).collect();
        plans.sort_by(|one, other| {
            other.gain_usd().total_cmp(&one.gain_usd()).then(one.verdict.cmp(&other.verdict))
        });
        plans
    }

    /// Records must come in the order of their times.
    pub fn add(&mut self, record: &SurveyedRecord) {
        let (SurveyedRecord { detail, sums, .. }, room) = (record, &mut self.room);
        self.last_time = record.time;
        let Some(app) = entry(&mut self.apps, detail.app.clone(), room) else { return };
        let billed = record.own_tokens();
        let inputs = Inputs::new(billed, detail.reuse.as_deref(), record.rates, record.cache_minimum);
        let besides_input = sums.usd() - inputs.as_is().cost();
        app.activity.add(record.time);
        let bill = inputs.price(sums.billed_tokens(), |input| besides_input + input.cost());
        app.billed += bill;
        app.trials.extend(self.trials.remove(&detail.app).into_iter().flatten().map(Trial::new));
        app.trials.iter_mut().for_each(|trial| trial.add(detail, bill));
        app.unpriced_tokens += sums.unpriced_tokens;

        if let Some(reuse) = &detail.reuse {
            app.cache.add(record.time, reuse, billed);
            let value = record.rates.cache_write_5m - record.rates.cache_read;
            app.cache.value_of_reads += inputs.price(0.0, |input| input.read_tokens() * value);
            let OfferedTools { count, bytes, head_bytes } = detail.offered;
            if let Some(toolset) = (bytes > 0).then(|| entry(&mut app.toolsets, count, room)).flatten() {
                let tokens = reuse.head_tokens as f64 * bytes as f64 / head_bytes as f64;
                (toolset.responses, toolset.bytes) = (toolset.responses + 1, toolset.bytes + bytes);
                toolset.definitions += inputs.price(tokens, |input| input.cost_of_first(tokens));
                toolset.one_token += inputs.price(1.0, |input| input.first_rate());
            }
        }
        for tool in &detail.tools {
            let Some(traffic) = entry(&mut app.tools, tool.name.clone(), room) else { continue };
            traffic.definition_bytes = traffic.definition_bytes.max(tool.definition_bytes);
            traffic.awaited_results += tool.programmatic.results;
            if detail.wait.is_some_and(Wait::is_near_deadline) {
                traffic.results_near_deadline += tool.programmatic.results;
            }
        }

        if detail.changed {
            app.changed_by = Some(detail.trial.clone());
        } else if !detail.tools.is_empty() || detail.unused_tools {
            let conversation = self.add_conversation(record);
            self.add_calls(record, conversation, &inputs, besides_input);
        }
    }

    /// Counts it and its blockers once for each conversation, and returns that conversation's hash.
    fn add_conversation(
        &mut self,
        &SurveyedRecord { time, conversation, detail, .. }: &SurveyedRecord,
    ) -> u64 {
        let Self { room, hasher, counted, .. } = self;
        let app = self.apps.get_mut(&detail.app).expect("it has been added");
        let conversation =
            hasher.hash_one((&detail.app, conversation, conversation.is_empty().then_some(time)));
        let mut is_new = |kind: Option<BlockerKind>, name: &str| {
            u64::from(counted.insert(hasher.hash_one((conversation, kind, name))))
        };
        app.conversations += is_new(None, "");
        app.has_first_request |= !detail.follows_up
            && detail.tools.iter().all(|tool| tool.direct.results + tool.programmatic.results == 0);

        let called_at = match detail.tools.iter().any(|tool| tool.direct.calls > 0) {
            true => self.called_at.insert(conversation, time + detail.ms as i64 * 1000),
            false => self.called_at.remove(&conversation),
        };
        let taken = Duration::from_micros(called_at.map_or(0, |at| (time - at).max(0).unsigned_abs()));
        for (kind, subject) in blockers(detail, Wait::new(taken, self.call_timeout)) {
            let is_new = is_new(Some(kind), &subject);
            entry(&mut app.blockers, (kind, subject), room).into_iter().for_each(|count| *count += is_new);
        }
        // A definition can be fixed, so the latest one counts.
        for tool in detail.tools.iter().filter(|tool| tool.direct.results > 0) {
            let found = [
                (BlockerKind::Strict, tool.obstacles.strict),
                (BlockerKind::RecursiveSchema, tool.obstacles.recursive_schema),
            ];
            for (kind, _) in found.into_iter().filter(|(_, is_found)| !is_found) {
                app.blockers.remove(&(kind, tool.name.clone()));
            }
        }
        conversation
    }

    /// `besides_input` is the rest of the record's bill.
    fn add_calls(&mut self, record: &SurveyedRecord, conversation: u64, inputs: &Inputs, besides_input: f64) {
        let SurveyedRecord { detail, sums, .. } = record;
        let app = self.apps.get_mut(&detail.app).expect("it has been added");
        app.saving += sums.net();
        app.estimated_responses += sums.estimated_responses as u64;
        let pays_prompt = sums.estimated_overhead_tokens > 0.0 || sums.billed_tokens() == 0.0;
        let prompt = if pays_prompt { 0.0 } else { self.prompt_tokens };
        app.prompts += inputs.price(prompt, |input| prompt * input.first_rate());

        // The results' tokens are estimated from their bytes, but cannot be more than the messages had.
        let (all, estimated) = (record.own_tokens().all_input() as f64, sums.estimated_direct_input_tokens);
        let head =
            detail.reuse.as_ref().map_or(all - estimated, |reuse| reuse.head_tokens as f64).clamp(0.0, all);
        let (messages, results) = (all - head, estimated.min(all - head));
        let cost_in_messages = |tokens: f64, input: Input| {
            (input.cost() - input.cost_of_first(head)) * tokens / messages.max(1.0)
        };
        let mut skippable = detail.tools.iter().any(|tool| tool.direct.calls > 0).then(|| {
            inputs.price(sums.billed_tokens() - results + prompt, |input| {
                besides_input + input.cost() - cost_in_messages(results, input) + prompt * input.first_rate()
            })
        });

        for tool in &detail.tools {
            let Some(traffic) = app.tools.get_mut(&tool.name) else { continue };
            let (direct, from_code) = (tool.direct, tool.programmatic);
            traffic.direct_results += direct.results;
            traffic.direct_result_bytes += direct.result_bytes;
            traffic.programmatic_results += from_code.results;
            let tokens = tool.direct_input.tokens * results / estimated.max(1.0);
            traffic.direct_input += inputs.price(tokens, |input| cost_in_messages(tokens, input));
            if direct.calls > 0 {
                traffic.scripts += Amount::priced(SCRIPT_TOKENS, record.rates.output);
            }
            if direct.results > 0 {
                traffic.skippable += skippable.take().unwrap_or_default();
                traffic.conversations +=
                    u64::from(self.counted.insert(self.hasher.hash_one((conversation, &tool.name))));
            }
        }
    }
}

impl SurveyedRecord<'_> {
    fn own_tokens(&self) -> Tokens {
        self.detail.own_charge().map(|charge| charge.tokens).unwrap_or_default()
    }
}
