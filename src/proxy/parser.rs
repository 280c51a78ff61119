//! Parses a request within its limits: on the runtime, or on another thread if it is large.

use std::sync::{Arc, OnceLock};

use super::{blocking::BlockingPool, body_bytes::BodyBytes, memory::MemoryLimit};
use crate::{
    accounting::Uninspected,
    wire::json::{self, Document, Index, Kind, Node},
};

/// A request within both of these is parsed and judged in about a millisecond at most, which no stream notices.
const ORDINARY_BYTES: usize = 2 << 20;
const ORDINARY_VALUES: usize = 50_000;
/// Far more than the API takes. A request's tools stay in memory until its response ends.
pub(super) const MAX_TOOLS: usize = 50_000;
/// About as many programmatic calls and results as the limit on JSON values allows. More would fit only
/// as junk, and each costs memory.
const MAX_BLOCKS: usize = 110_000;
/// The most that the index and the views of it take for each byte of a request, and in all.
const INDEX_PER_BYTE: usize = 32;
const LARGEST_INDEX: usize = 48 << 20;

/// The JSON of a request. The stages that read it on the runtime share one index.
pub(super) struct RequestText {
    pub body: Arc<BodyBytes>,
    index: OnceLock<Result<Option<Index>, Uninspected>>,
}

impl RequestText {
    pub fn new(body: Arc<BodyBytes>) -> Self {
        Self { body, index: OnceLock::new() }
    }

    /// `None` if it is too large to be parsed on the runtime.
    pub fn document(&self) -> Result<Option<Document<'_>>, Uninspected> {
        let parse = || match self.body.bytes.len() > ORDINARY_BYTES {
            true => Ok(None),
            false => Ok(parse_within(&self.body, ORDINARY_VALUES)?.map(Document::into_index)),
        };
        let index = self.index.get_or_init(parse).as_ref().map_err(|reason| *reason)?;
        Ok(index.as_ref().map(|index| index.over(&self.body.bytes)))
    }

    /// For before a wait, since an index is outside the body budget.
    pub fn drop_index(&mut self) {
        if matches!(self.index.get(), Some(Ok(Some(_)))) {
            self.index.take();
        }
    }
}

pub(super) struct RequestParser {
    memory: Arc<MemoryLimit>,
    /// One request at a time, since an index takes memory for each JSON value, outside the body budget.
    pool: BlockingPool,
}

impl RequestParser {
    pub fn new(memory: Arc<MemoryLimit>) -> Self {
        Self { memory, pool: BlockingPool::new(1) }
    }

    /// Answers a question about a request, on whichever thread suits its size and the `growth` that the answer has
    /// to work through besides.
    pub async fn read<T: Send + 'static>(
        &self,
        text: &mut RequestText,
        growth: usize,
        ask: impl FnOnce(Node) -> T + Send + 'static,
    ) -> Result<T, Uninspected> {
        if growth <= ORDINARY_BYTES
            && let Some(document) = text.document()?
        {
            return Ok(ask(document.root()));
        }
        text.drop_index();
        self.read_off_runtime(text.body.clone(), ask).await
    }

    pub async fn read_off_runtime<T: Send + 'static>(
        &self,
        text: Arc<BodyBytes>,
        ask: impl FnOnce(Node) -> T + Send + 'static,
    ) -> Result<T, Uninspected> {
        let memory = self.memory.clone();
        let read = move || {
            // A shorter one comes here for its many values, or for the work that it needs.
            if text.bytes.len() > ORDINARY_BYTES
                && let Some(document) = parse_within(&text, ORDINARY_VALUES)?
            {
                return Ok(ask(document.root()));
            }
            let index = (text.bytes.len() * INDEX_PER_BYTE).min(LARGEST_INDEX);
            let _expected = memory.expect(index).ok_or(Uninspected::RequestNoRoom)?;
            let document = parse_within(&text, json::MAX_VALUES)?.filter(is_within_limits);
            Ok(ask(document.ok_or(Uninspected::RequestTooComplex)?.root()))
        };
        self.pool.run(read).await
    }
}

/// `None` if it has more values.
fn parse_within(text: &BodyBytes, max_values: usize) -> Result<Option<Document<'_>>, Uninspected> {
    match Document::parse_within(&text.bytes, max_values) {
        Ok(document) if document.root().kind() == Kind::Object => Ok(Some(document)),
        Err(json::Error::TooManyValues) => Ok(None),
        _ => Err(Uninspected::RequestMalformed),
    }
}

fn is_within_limits(document: &Document) -> bool {
    let [mut tools, messages] =
        document.root().fields(["tools", "messages"]).map(|list| list.into_iter().flat_map(Node::items));
    let blocks =
        messages.filter_map(|message| message.get("content")).map(|content| content.items().count().max(1));
    tools.nth(MAX_TOOLS).is_none() && blocks.sum::<usize>() <= MAX_BLOCKS
}
