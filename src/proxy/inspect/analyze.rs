//! Analyzes a request within its limits: on the runtime, or on another thread if it is large.

use std::sync::Arc;

use jiff::Timestamp;

use super::{
    Inspection, InspectionLimits,
    assign::Assignment,
    credential::Credential,
    job::{AnalysisError, Analyzer, Job, Step, rewrite},
};
use crate::{
    ledger::{CacheAccess, CachedPrefix, Lookup},
    proxy::{buffer::Buffer, exchange::Exchange, memory::Expected, policy::Enforcement},
    rules::Arm,
    wire::{
        Request, Route,
        json::{self, Document, Kind, Node},
    },
};

/// A request within both of these is analyzed on the runtime, in about a millisecond at most.
const ORDINARY_BYTES: usize = 2 << 20;
const ORDINARY_VALUES: usize = 50_000;
/// Far more than the API takes. A request's tools stay in memory until its response ends.
const MAX_TOOLS: usize = 50_000;
/// About as many programmatic calls and results as the limit on JSON values allows. More would fit only
/// as junk, and each costs memory.
const MAX_BLOCKS: usize = 110_000;
/// The most that the analysis takes for each byte of a request, and in all.
const INDEX_PER_BYTE: usize = 32;
const LARGEST_INDEX: usize = 48 << 20;

type Analysis = Result<Box<Inspection>, AnalysisError>;

impl Analyzer {
    pub async fn analyze(
        self: &Arc<Self>,
        exchange: &Exchange,
        text: &Arc<Buffer>,
        route: Route,
        credential: Credential,
        mut enforcement: Arc<Enforcement>,
        assignment: Option<Arc<Assignment>>,
    ) -> Analysis {
        // A client that was written for direct calls cannot do without the repairs.
        if rewrite(&assignment).is_some_and(|rewrite| rewrite.to == Arm::Programmatic) {
            let levels = enforcement.levels.clone().always_repairing();
            enforcement = Arc::new(Enforcement { mode: enforcement.mode, levels, trial: None });
        }
        let mut job = Job {
            analyzer: self.clone(),
            exchange: exchange.clone(),
            text: text.clone(),
            route,
            credential,
            enforcement,
            // A changed arm judges calls by other tools than the request's own.
            prefix_cache: if rewrite(&assignment).is_some() {
                CacheAccess::None
            } else {
                CacheAccess::ReadAndWrite
            },
            assignment,
        };
        let (mut max_values, mut fetched) = (ORDINARY_VALUES, None);
        while text.bytes.len() <= ORDINARY_BYTES && max_values == ORDINARY_VALUES {
            let step = match job.parse(max_values) {
                Ok((document, cached)) => job.judge_on_runtime(&document, &cached, fetched.take()).await,
                Err(error) => Err(error),
            };
            match step {
                Ok(Step::Done(inspection)) => return Ok(inspection),
                Ok(Step::ReadWhole(lookup)) => (job.prefix_cache, fetched) = (CacheAccess::WriteOnly, lookup),
                Ok(Step::Fetch(_)) => unreachable!("on the runtime it waits for the look-up"),
                Err(AnalysisError::TooManyValues) => max_values = json::MAX_VALUES,
                Err(error) => return Err(error),
            }
        }
        Box::pin(job.run_off_runtime(max_values, fetched)).await
    }

    /// Answers a question about a request as it came, within the same limits.
    pub async fn read<T: Send + 'static>(
        &self,
        text: &Arc<Buffer>,
        ask: impl Fn(&Request) -> T + Clone + Send + 'static,
    ) -> Result<T, AnalysisError> {
        let (limits, copy) = (self.limits.clone(), text.clone());
        let answer = move |max_values| {
            let _expected = expect_index(&limits, &copy, max_values)?;
            let document = Document::parse_within(&copy.bytes, max_values)?;
            Ok(ask(&Request::read(within_limits(object(&document)?)?)))
        };
        let ordinary = answer.clone();
        let answered = match text.bytes.len() <= ORDINARY_BYTES {
            true => ordinary(ORDINARY_VALUES),
            false => self.limits.pool.run(move || ordinary(ORDINARY_VALUES)).await,
        };
        match answered {
            Err(AnalysisError::TooManyValues) => {
                self.limits.many_values.run(move || answer(json::MAX_VALUES)).await
            }
            answered => answered,
        }
    }
}

fn object<'a>(document: &'a Document) -> Result<Node<'a>, AnalysisError> {
    Some(document.root()).filter(|root| root.kind() == Kind::Object).ok_or(AnalysisError::Malformed)
}

/// Holds the memory for the index of a request that may be large.
fn expect_index(
    limits: &InspectionLimits,
    text: &Buffer,
    max_values: usize,
) -> Result<Expected, AnalysisError> {
    let index = if max_values > ORDINARY_VALUES { text.bytes.len() * INDEX_PER_BYTE } else { 0 };
    limits.memory.expect(index.min(LARGEST_INDEX)).ok_or(AnalysisError::NoRoom)
}

impl Job {
    async fn judge_on_runtime(
        &self,
        document: &Document<'_>,
        cached: &CachedPrefix<'_>,
        fetched: Option<Box<Lookup>>,
    ) -> Result<Step, AnalysisError> {
        let Some(request) = self.read(object(document)?, cached) else { return Ok(Step::ReadWhole(fetched)) };
        let lookup = match fetched {
            Some(lookup) => *lookup,
            None => self.analyzer.ledger.look_up(&self.lookup_keys(&request), Timestamp::now()).await,
        };
        self.judge(request, cached, lookup)
    }

    /// If it must wait for the shared store, it lets go of its index and its thread meanwhile, and parses
    /// the request again afterwards.
    async fn run_off_runtime(mut self, mut max_values: usize, mut fetched: Option<Box<Lookup>>) -> Analysis {
        loop {
            let limits = &self.analyzer.limits;
            let pool = if max_values == ORDINARY_VALUES { &limits.pool } else { &limits.many_values };
            let (job, lookup) = (self.clone(), fetched.take());
            match pool.run(move || job.judge_unless_waiting(max_values, lookup)).await {
                Ok(Step::Done(inspection)) => return Ok(inspection),
                Ok(Step::Fetch(keys)) => {
                    fetched = Some(Box::new(self.analyzer.ledger.look_up(&keys, Timestamp::now()).await))
                }
                Ok(Step::ReadWhole(lookup)) => {
                    (self.prefix_cache, fetched) = (CacheAccess::WriteOnly, lookup)
                }
                Err(AnalysisError::TooManyValues) if max_values == ORDINARY_VALUES => {
                    max_values = json::MAX_VALUES
                }
                Err(error) => return Err(error),
            }
        }
    }

    fn judge_unless_waiting(
        &self,
        max_values: usize,
        fetched: Option<Box<Lookup>>,
    ) -> Result<Step, AnalysisError> {
        let _expected = expect_index(&self.analyzer.limits, &self.text, max_values)?;
        let (document, cached) = self.parse(max_values)?;
        let Some(request) = self.read(within_limits(object(&document)?)?, &cached) else {
            return Ok(Step::ReadWhole(fetched));
        };
        if request.history.tool_changes.len() > MAX_TOOLS || request.markers().nth(MAX_TOOLS).is_some() {
            return Err(AnalysisError::TooManyValues);
        }
        if let Some(lookup) = fetched {
            return self.judge(request, &cached, *lookup);
        }
        let keys = self.lookup_keys(&request);
        match self.analyzer.ledger.look_up_at_once(&keys, Timestamp::now()) {
            Some(lookup) => self.judge(request, &cached, lookup),
            None => Ok(Step::Fetch(keys)),
        }
    }
}

fn within_limits(root: Node) -> Result<Node, AnalysisError> {
    let [mut tools, messages] =
        root.fields(["tools", "messages"]).map(|list| list.into_iter().flat_map(Node::items));
    let blocks =
        messages.filter_map(|message| message.get("content")).map(|content| content.items().count().max(1));
    let is_too_complex = tools.nth(MAX_TOOLS).is_some() || blocks.sum::<usize>() > MAX_BLOCKS;
    if is_too_complex { Err(AnalysisError::TooManyValues) } else { Ok(root) }
}
