//! The API's `usage`, folded so that a stream's later figures replace its earlier ones.

use super::{Name, Tokens, json::Node};

/// Far above any real count, and low enough that no sum of counts overflows.
const MAX_COUNT: u64 = 1 << 40;
const MAX_ITERATIONS: usize = 256;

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

/// Sampling that the top-level counts leave out: a compaction, or an advisor's message.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Iteration {
    /// Absent when it is the response's own model.
    pub model: Option<Name>,
    pub tokens: Tokens,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Usage {
    pub tokens: Tokens,
    reported: Reported,
    pub iterations: Vec<Iteration>,
    pub web_searches: u64,
    pub fast: bool,
    pub us_only: bool,
    pub batch: bool,
}

impl Usage {
    pub(super) fn overwrite(&mut self, usage: Node) {
        self.reported.overwrite(usage);
        self.tokens = self.reported.tokens();
        let [iterations, server_tools, speed, geo, tier] = usage
            .fields(["iterations", "server_tool_use", "speed", "inference_geo", "service_tier"])
            .map(|field| field.filter(|value| !value.is_null()));
        if let Some(iterations) = iterations {
            let extra = iterations.items().filter_map(read_iteration);
            self.iterations = extra.take(MAX_ITERATIONS).collect();
        }
        overwrite(&mut self.web_searches, server_tools.and_then(|tools| tools.get("web_search_requests")));
        self.fast = speed.map_or(self.fast, |speed| speed.is("fast"));
        self.us_only = geo.map_or(self.us_only, |geo| geo.is("us"));
        self.batch = tier.map_or(self.batch, |tier| tier.is("batch"));
    }

    /// One of its iterations, as if alone. Fast mode is the response's own model's, not an advisor's.
    pub fn of_iteration(&self, iteration: &Iteration) -> Self {
        let fast = self.fast && iteration.model.is_none();
        Self { tokens: iteration.tokens, fast, us_only: self.us_only, batch: self.batch, ..Self::default() }
    }

    pub fn billed_nothing(&self) -> bool {
        self.tokens.total() == 0 && self.iterations.iter().all(|extra| extra.tokens.total() == 0)
    }
}

fn read_iteration(iteration: Node) -> Option<Iteration> {
    let kind = iteration.get("type")?;
    (kind.is("compaction") || kind.is("advisor_message")).then(|| {
        let mut reported = Reported::default();
        reported.overwrite(iteration);
        Iteration { model: iteration.get("model").and_then(Node::name), tokens: reported.tokens() }
    })
}
