//! Analyzes a request within its limits: on the runtime, or on another thread if it is large.

use std::sync::Arc;

use jiff::Timestamp;

use super::{
    Inspection, InspectionLimits,
    credential::Credential,
    job::{AnalysisError, Analyzer, Job, Step, rewrite},
};
use crate::{
    ledger::Lookup,
    proxy::{
        assign::Assignment, body_bytes::BodyBytes, exchange::Exchange, memory::Expected, policy::Enforcement,
    },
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
        text: &Arc<BodyBytes>,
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
        let job = Job {
            analyzer: self.clone(),
            exchange: exchange.clone(),
            text: text.clone(),
            route,
            credential,
            enforcement,
            assignment,
        };
        let mut max_values = ORDINARY_VALUES;
        if text.bytes.len() <= ORDINARY_BYTES {
            match Document::parse_within(&text.bytes, max_values) {
                Err(json::Error::TooManyValues) => max_values = json::MAX_VALUES,
                document => return job.judge_on_runtime(&document?).await,
            }
        }
        Box::pin(job.run_off_runtime(max_values)).await
    }

    /// Answers a question about a request as it came, within the same limits.
    pub async fn read<T: Send + 'static>(
        &self,
        text: &Arc<BodyBytes>,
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
    text: &BodyBytes,
    max_values: usize,
) -> Result<Expected, AnalysisError> {
    let index = if max_values > ORDINARY_VALUES { text.bytes.len() * INDEX_PER_BYTE } else { 0 };
    limits.memory.expect(index.min(LARGEST_INDEX)).ok_or(AnalysisError::NoRoom)
}

impl Job {
    async fn judge_on_runtime(&self, document: &Document<'_>) -> Analysis {
        let request = self.read(object(document)?);
        let lookup = self.analyzer.ledger.look_up(&self.lookup_keys(&request), Timestamp::now()).await;
        self.judge(request, lookup)
    }

    /// If it must wait for the shared store, it lets go of its index and its thread meanwhile, and parses
    /// the request again afterwards.
    async fn run_off_runtime(self, mut max_values: usize) -> Analysis {
        let mut fetched = None;
        loop {
            let limits = &self.analyzer.limits;
            let pool = if max_values == ORDINARY_VALUES { &limits.pool } else { &limits.many_values };
            let (job, lookup) = (self.clone(), fetched.take());
            match pool.run(move || job.judge_unless_waiting(max_values, lookup)).await {
                Ok(Step::Done(inspection)) => return Ok(inspection),
                Ok(Step::Fetch(keys)) => {
                    fetched = Some(Box::new(self.analyzer.ledger.look_up(&keys, Timestamp::now()).await))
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
        let document = Document::parse_within(&self.text.bytes, max_values)?;
        let request = self.read(within_limits(object(&document)?)?);
        if request.history.tool_changes.len() > MAX_TOOLS || request.markers().nth(MAX_TOOLS).is_some() {
            return Err(AnalysisError::TooManyValues);
        }
        if let Some(lookup) = fetched {
            return self.judge(request, *lookup).map(Step::Done);
        }
        let keys = self.lookup_keys(&request);
        match self.analyzer.ledger.look_up_at_once(&keys, Timestamp::now()) {
            Some(lookup) => self.judge(request, lookup).map(Step::Done),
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
