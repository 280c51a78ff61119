//! Remembers what the start of a history added up to, so that a request which repeats it is not indexed again.
//!
//! An entry holds digests, counts and names. It stays in this replica's memory, and only saves time: a request
//! in which anything is found, or which does not fit the entry, is read whole.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use ring::rand::{SecureRandom, SystemRandom};
use twox_hash::xxhash3_128::{DEFAULT_SECRET_LENGTH, Hasher};

use super::{
    Scope,
    key::Key,
    table::{Table, TableEntry},
};
use crate::{
    accounting::ConversationTotals,
    wire::{
        Request, Settled,
        json::{self, Document, Node},
    },
};

const PREFIX_BYTES: usize = 3 << 20;
/// A heavier one would push out too many others.
const MAX_WEIGHT: usize = PREFIX_BYTES / 8;
const SEEN_BYTES: usize = 1 << 20;
const RETENTION: SignedDuration = SignedDuration::from_hours(1);

pub struct PrefixCache {
    table: Table<Arc<Prefix>>,
    /// By the digest of a history's first chunk. One that comes only once is not worth hashing or keeping.
    seen: Table<Seen>,
    /// Random, so that no client can work out two texts with one digest.
    secret: [u8; DEFAULT_SECRET_LENGTH],
    chunk_bytes: usize,
}

/// It is kept under the digest of its whole chunks. Lengths count from the start of the messages.
struct Prefix {
    at: Timestamp,
    /// The bytes of the settled messages.
    skipped: usize,
    /// Those that `digest` covers: the message after them too.
    length: usize,
    digest: Key,
    /// The digest of `tools`, by which its calls were judged.
    tools: Key,
    settled: Settled,
    totals: ConversationTotals,
}

impl TableEntry for Arc<Prefix> {
    fn kept_until(&self) -> Timestamp {
        self.at + RETENTION
    }

    fn heap_bytes(&self) -> usize {
        size_of::<Prefix>() + self.settled.weight() + self.totals.weight()
    }
}

#[derive(Clone)]
struct Seen(Timestamp);

impl TableEntry for Seen {
    fn kept_until(&self) -> Timestamp {
        self.0 + RETENTION
    }

    fn heap_bytes(&self) -> usize {
        0
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum CacheAccess {
    ReadAndWrite,
    /// For a request that must be read whole.
    WriteOnly,
    None,
}

/// One request's use of the cache.
pub struct CachedPrefix<'a> {
    cache: &'a PrefixCache,
    text: &'a [u8],
    /// Where the messages begin.
    start: usize,
    /// The digests of the credential and the first 0, 1, 2… chunks from there. Empty for a short or new history.
    chain: Vec<Key>,
    /// The prefix that was skipped.
    hit: Option<Arc<Prefix>>,
}

impl PrefixCache {
    /// A history is remembered anew each time that it has grown by `chunk_bytes`.
    pub fn new(chunk_bytes: usize) -> Self {
        let mut secret = [0; DEFAULT_SECRET_LENGTH];
        SystemRandom::new().fill(&mut secret).expect("the system has random numbers");
        Self { table: Table::new(PREFIX_BYTES), seen: Table::new(SEEN_BYTES), secret, chunk_bytes }
    }

    /// Indexes a request. If it may read the cache, the document lacks the messages that this credential has sent before.
    pub fn parse<'a>(
        &'a self,
        text: &'a [u8],
        max_values: usize,
        scope: Scope,
        access: CacheAccess,
        now: Timestamp,
    ) -> Result<(Document<'a>, CachedPrefix<'a>), json::Error> {
        let mut cached = CachedPrefix { cache: self, text, start: 0, chain: Vec::new(), hit: None };
        let document = Document::parse_skipping(text, max_values, &mut |key, start| {
            if access == CacheAccess::None
                || key != b"messages"
                || cached.start > 0
                || text.len() - start < 2 * self.chunk_bytes
            {
                return 0;
            }
            (cached.start, cached.chain) = (start, self.chain_if_seen(scope, &text[start..], now));
            cached.hit = (access == CacheAccess::ReadAndWrite).then(|| cached.find(now)).flatten();
            cached.skipped_bytes()
        })?;
        Ok((document, cached))
    }

    pub(super) fn drop_expired(&self, now: Timestamp) {
        self.table.drop_expired(now);
        self.seen.drop_expired(now);
    }

    fn chain_if_seen(&self, scope: Scope, text: &[u8], now: Timestamp) -> Vec<Key> {
        let first = self.link(scope.into(), &text[..self.chunk_bytes]);
        if self
            .seen
            .update(first, None, now, |_| Some(Seen(now)))
            .is_none_or(|change| change.before.is_none())
        {
            return Vec::new();
        }
        let mut chain = Vec::with_capacity(1 + text.len() / self.chunk_bytes);
        chain.extend([scope.into(), first]);
        for (number, chunk) in text.chunks_exact(self.chunk_bytes).enumerate().skip(1) {
            chain.push(self.link(chain[number], chunk));
        }
        chain
    }

    fn link(&self, before: Key, text: &[u8]) -> Key {
        self.digest([before.0, self.digest(text).0].as_flattened())
    }

    fn digest(&self, text: &[u8]) -> Key {
        Key(Hasher::oneshot_with_secret(&self.secret, text).expect("the secret is long enough").to_le_bytes())
    }
}

impl CachedPrefix<'_> {
    /// Adds to `request` what it needs of the skipped messages. If false, it must be read whole.
    pub fn resume(&self, request: &mut Request) -> bool {
        let fits = self.hit.as_ref().is_none_or(|prefix| {
            self.covers(request)
                && prefix.tools == self.tools_digest(request)
                && request.resume(&prefix.settled)
        });
        if !fits {
            self.forget();
        }
        fits
    }

    pub fn skipped_bytes(&self) -> usize {
        self.hit.as_ref().map_or(0, |prefix| prefix.skipped)
    }

    /// For a request that had to be read whole after all, as the conversation's next one probably would.
    pub fn forget(&self) {
        self.hit.iter().for_each(|prefix| self.cache.table.remove(self.key(prefix.length)));
    }

    /// The totals of a history that does not continue a thread. If `is_clean`, its settled part is remembered.
    pub fn totals(&self, request: &Request, is_clean: bool, now: Timestamp) -> ConversationTotals {
        let (history, hit) = (&request.history, self.hit.as_deref());
        let mut totals = hit.map(|prefix| prefix.totals.clone()).unwrap_or_default();
        let chunks = |length| length / self.cache.chunk_bytes;
        let cut = (is_clean && self.covers(request)).then(|| request.cut()).flatten();
        let Some(cut) =
            cut.filter(|cut| chunks(cut.message.end - self.start) > chunks(hit.map_or(0, |hit| hit.length)))
        else {
            totals.extend(history.steps());
            return totals;
        };

        totals.extend(history.steps_before(&cut));
        let length = cut.message.end - self.start;
        let prefix = Arc::new(Prefix {
            at: now,
            skipped: cut.message.start - self.start,
            length,
            digest: self.digest(length).expect("the cut is within the text"),
            tools: self.tools_digest(request),
            settled: request.settle(&cut, hit.map(|prefix| &prefix.settled)),
            totals: totals.clone(),
        });
        if prefix.heap_bytes() <= MAX_WEIGHT {
            self.forget();
            self.cache.table.update(self.key(length), None, now, |_| Some(prefix));
        }
        totals.extend(history.steps_after(&cut));
        totals
    }

    /// The longest prefix that is known.
    fn find(&self, now: Timestamp) -> Option<Arc<Prefix>> {
        let mut candidates =
            self.chain.iter().skip(1).rev().filter_map(|&key| self.cache.table.get(key, now));
        candidates.find(|prefix| self.digest(prefix.length) == Some(prefix.digest))
    }

    /// Whether the chain is of the messages that count. A request may have that key twice.
    fn covers(&self, request: &Request) -> bool {
        !self.chain.is_empty()
            && request.history.messages.is_some_and(|list| list.span().start + 1 == self.start)
    }

    fn key(&self, length: usize) -> Key {
        self.chain[length / self.cache.chunk_bytes]
    }

    fn digest(&self, length: usize) -> Option<Key> {
        let rest = self.text[self.start..].get(length - length % self.cache.chunk_bytes..length)?;
        Some(self.cache.link(self.key(length), rest))
    }

    fn tools_digest(&self, request: &Request) -> Key {
        self.cache.digest(request.root.get("tools").map_or(&[], Node::raw))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn history(opening: &str, tool: &str) -> String {
        let round = |n: u32| {
            let call = json!({"type": "tool_use", "id": n.to_string(), "name": tool});
            let result = json!({"type": "tool_result", "tool_use_id": n.to_string()});
            [json!({"role": "assistant", "content": [call]}), json!({"role": "user", "content": [result]})]
        };
        let messages =
            [json!({"role": "user", "content": opening})].into_iter().chain((0..4).flat_map(round));
        json!({"messages": Vec::from_iter(messages)}).to_string()
    }

    /// Whether the last of three such requests skips anything.
    fn skips(cache: &PrefixCache, text: &str, access: [CacheAccess; 3], times: [Timestamp; 3]) -> bool {
        let send = |(access, now)| {
            let scope = Scope::new([].into_iter());
            let (document, cached) =
                cache.parse(text.as_bytes(), json::MAX_VALUES, scope, access, now).unwrap();
            let mut request = Request::read(document.root());
            assert!(cached.resume(&mut request));
            cached.totals(&request, true, now);
            cached.skipped_bytes() > 0
        };
        Vec::from_iter(access.into_iter().zip(times).map(send))[2]
    }

    const ALWAYS: [CacheAccess; 3] = [CacheAccess::ReadAndWrite; 3];
    const AT_ONCE: [Timestamp; 3] = [Timestamp::UNIX_EPOCH; 3];

    #[test]
    fn it_stays_within_its_size_however_long_the_names_of_tools_are() {
        let (cache, tool) = (PrefixCache::new(64), "x".repeat(100_000));
        for second in 0..50 {
            // Of entries that were written at one instant, any may be evicted first.
            let times = AT_ONCE.map(|start| start + SignedDuration::from_secs(second));
            assert!(skips(&cache, &history(&second.to_string(), &tool), ALWAYS, times));
        }
        let mut kept = 0;
        cache.table.for_each(|_, _| kept += tool.len());
        assert!(kept <= PREFIX_BYTES, "{kept}");
        assert!(!skips(&PrefixCache::new(64), &history("Hello", &"x".repeat(MAX_WEIGHT)), ALWAYS, AT_ONCE));
    }

    #[test]
    fn a_prefix_serves_for_an_hour_and_only_requests_that_may_use_it() {
        use CacheAccess::{None, ReadAndWrite, WriteOnly};
        let skips = |access, minutes| {
            let [start, ..] = AT_ONCE;
            let times = [start, start, start + SignedDuration::from_mins(minutes)];
            skips(&PrefixCache::new(64), &history("Hello", "notify"), access, times)
        };
        assert_eq!([skips(ALWAYS, 59), skips(ALWAYS, 61)], [true, false]);
        assert!(skips([WriteOnly, WriteOnly, ReadAndWrite], 0));
        assert!(!skips([ReadAndWrite, ReadAndWrite, WriteOnly], 0));
        assert!(!skips([None, None, ReadAndWrite], 0));
    }
}
