//! The API's `usage`, folded so that a stream's later figures replace its earlier ones.

use super::{Name, Tokens, json::Node};

/// Far above any real count, and low enough that no sum of counts overflows.
const MAX_COUNT: u64 = 1 << 40;
pub(super) const MAX_ITERATIONS: usize = 256;

/// The counts as the API reports them, with cache writes as a total and its one-hour part.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
struct Reported {
    input: u64,
    output: u64,
    cache_read: u64,
    cache_write: u64,
    cache_write_1h: u64,
}

impl Reported {
    fn overwrite(&mut self, usage: Node) {
        let [input, output, cache_read, cache_write, split] = usage.fields([
            "input_tokens",
            "output_tokens",
            "cache_read_input_tokens",
            "cache_creation_input_tokens",
            "cache_creation",
        ]);
        overwrite(&mut self.input, input);
        overwrite(&mut self.output, output);
        overwrite(&mut self.cache_read, cache_read);
        overwrite(&mut self.cache_write, cache_write);
        overwrite(&mut self.cache_write_1h, split.and_then(|split| split.get("ephemeral_1h_input_tokens")));
    }

    /// A stream splits its cache writes by lifetime only in its first event. Writes that it reports
    /// later count as five-minute ones, which is the API's default and the lower price.
    fn tokens(&self) -> Tokens {
        let Self { input, output, cache_read, cache_write, .. } = *self;
        let cache_write_1h = self.cache_write_1h.min(cache_write);
        Tokens { input, cache_read, cache_write_5m: cache_write - cache_write_1h, cache_write_1h, output }
    }
}

fn overwrite(count: &mut u64, latest: Option<Node>) {
    if let Some(latest) = latest.and_then(Node::as_u64) {
        *count = latest.min(MAX_COUNT);
    }
}

/// One run of a model within a response. The API lists them only under some betas.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Iteration {
    pub kind: IterationKind,
    /// Absent when it is the requested model.
    pub model: Option<Name>,
    pub tokens: Tokens,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IterationKind {
    /// It wrote part of the returned message. The top-level counts are the sum of these alone.
    Serving,
    /// Its model declined, and a fallback model took over.
    Declined,
    /// A compaction, or an advisor's message.
    Auxiliary,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Usage {
    pub tokens: Tokens,
    reported: Reported,
    pub iterations: Vec<Iteration>,
    /// The model that served in place of the requested one.
    pub fallback_model: Option<Name>,
    pub web_searches: u64,
    pub terms: Terms,
}

/// The options of a response that multiply its price, or keep it off the caller's bill.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Terms {
    pub fast: bool,
    pub us_only: bool,
    pub batch: bool,
    pub priority_tier: bool,
    /// The request's `billing_policy` bills a customer of the caller.
    pub customer: bool,
}

impl Usage {
    pub(super) fn overwrite(&mut self, usage: Node) {
        self.reported.overwrite(usage);
        self.tokens = self.reported.tokens();
        let [iterations, server_tools, speed, geo, tier] = usage
            .fields(["iterations", "server_tool_use", "speed", "inference_geo", "service_tier"])
            .map(|field| field.filter(|value| !value.is_null()));
        if let Some(iterations) = iterations {
            self.read_iterations(iterations);
        }
        // A stream's first event has the counts of the attempt that declined, and its last may not replace all.
        if self.fallback_model.is_some() {
            self.tokens = self.of_kind(IterationKind::Serving).map(|serving| serving.tokens).sum();
        }
        overwrite(&mut self.web_searches, server_tools.and_then(|tools| tools.get("web_search_requests")));
        self.terms.fast = speed.map_or(self.terms.fast, |speed| speed.is("fast"));
        self.terms.us_only = geo.map_or(self.terms.us_only, |geo| geo.is("us"));
        self.terms.batch = tier.map_or(self.terms.batch, |tier| tier.is("batch"));
        self.terms.priority_tier = tier.map_or(self.terms.priority_tier, |tier| tier.is("priority"));
    }

    /// That of `/v1/chat/completions`, which has no cache.
    pub(super) fn of_chat(usage: Node) -> Option<Self> {
        let [input, output] = usage
            .fields(["prompt_tokens", "completion_tokens"])
            .map(|count| Some(count?.as_u64()?.min(MAX_COUNT)));
        Some(Self {
            tokens: Tokens { input: input?, output: output?, ..Tokens::default() },
            ..Self::default()
        })
    }

    fn read_iterations(&mut self, iterations: Node) {
        let entries = || iterations.items().take(MAX_ITERATIONS);
        let is_fallback = |entry: &Node| entry.get("type").is_some_and(|kind| kind.is("fallback_message"));
        self.fallback_model =
            entries().filter(is_fallback).last().and_then(|entry| entry.get("model")?.name());
        let read = |entry: Node| {
            let model = entry.get("model").and_then(Node::name);
            // The serving model's earlier iterations have the type `message` too.
            let serves = self.fallback_model.is_none() || model == self.fallback_model;
            let kind = match &*entry.get("type")?.bytes()? {
                b"message" | b"fallback_message" if serves => IterationKind::Serving,
                b"message" | b"fallback_message" => IterationKind::Declined,
                b"compaction" | b"advisor_message" => IterationKind::Auxiliary,
                _ => return None,
            };
            let mut reported = Reported::default();
            reported.overwrite(entry);
            Some(Iteration { kind, model, tokens: reported.tokens() })
        };
        self.iterations = entries().filter_map(read).collect();
    }

    pub fn of_kind(&self, kind: IterationKind) -> impl Iterator<Item = &Iteration> {
        self.iterations.iter().filter(move |iteration| iteration.kind == kind)
    }

    /// One of its iterations, as if alone. Fast mode does not apply to an advisor's model.
    pub fn of_iteration(&self, iteration: &Iteration) -> Self {
        let fast =
            self.terms.fast && (iteration.kind != IterationKind::Auxiliary || iteration.model.is_none());
        Self { tokens: iteration.tokens, terms: Terms { fast, ..self.terms }, ..Self::default() }
    }

    pub fn billed_nothing(&self) -> bool {
        self.tokens.total() == 0 && self.iterations.iter().all(|extra| extra.tokens.total() == 0)
    }
}
