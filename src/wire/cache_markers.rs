//! A request's `cache_control` markers, in the order of its prompt.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Request, json::Node};

/// The most that the API takes in one request, a top-level one included.
pub const MAX_MARKERS: usize = 4;

/// How long the cache keeps an entry after its last use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Lifetime {
    #[serde(rename = "5m")]
    FiveMinutes,
    #[serde(rename = "1h")]
    OneHour,
    #[serde(skip)]
    Unknown,
}

impl Lifetime {
    /// One that is not known is taken for the longest.
    pub const fn duration(self) -> Duration {
        Duration::from_mins(if matches!(self, Self::FiveMinutes) { 5 } else { 60 })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MarkerPlace {
    /// On an entry of `tools`, or a block of `system`.
    Head,
    /// On a message's block.
    Block,
    /// On a part of such a block, as on the text in a result.
    Part,
    /// On the request itself. The API puts it on the last block that can take one.
    TopLevel,
}

#[derive(Clone, Copy)]
pub struct Marker<'a> {
    /// The object that has it.
    pub holder: Node<'a>,
    pub place: MarkerPlace,
    pub lifetime: Lifetime,
    /// Its block's index in [`Messages::blocks`](super::Messages::blocks). `None` in a `system` message too.
    pub block: Option<u32>,
}

impl<'a> Marker<'a> {
    /// `value` is the holder's `cache_control`.
    pub(super) fn new(
        holder: Node<'a>,
        value: Option<Node>,
        place: MarkerPlace,
        block: Option<u32>,
    ) -> Option<Self> {
        let lifetime = match value.filter(|value| !value.is_null())?.given("ttl") {
            None => Lifetime::FiveMinutes,
            Some(ttl) if ttl.is("5m") => Lifetime::FiveMinutes,
            Some(ttl) if ttl.is("1h") => Lifetime::OneHour,
            Some(_) => Lifetime::Unknown,
        };
        Some(Self { holder, place, lifetime, block })
    }

    pub fn value(self) -> Node<'a> {
        self.holder.get("cache_control").unwrap_or(self.holder)
    }
}

impl<'a> Request<'a> {
    /// Those outside the messages.
    pub(super) fn read_outer_markers(
        &self,
        system: Option<Node<'a>>,
        top_level: Option<Node<'a>>,
    ) -> Vec<Marker<'a>> {
        let head = self.listed.iter().map(|tool| tool.node).chain(system.into_iter().flat_map(Node::items));
        head.filter_map(|holder| Marker::new(holder, holder.get("cache_control"), MarkerPlace::Head, None))
            .chain(Marker::new(self.root, top_level, MarkerPlace::TopLevel, None))
            .collect()
    }

    /// All of them, also those before a compaction.
    pub fn markers(&self) -> impl Iterator<Item = Marker<'a>> {
        let outer = |place| self.outer_markers.iter().filter(move |marker| marker.place == place);
        outer(MarkerPlace::Head).chain(&self.messages.markers).chain(outer(MarkerPlace::TopLevel)).copied()
    }

    /// Those that the API still reads.
    pub fn live_markers(&self) -> impl Iterator<Item = Marker<'a>> {
        self.markers().filter(|marker| {
            matches!(marker.place, MarkerPlace::Head | MarkerPlace::TopLevel)
                || !self.messages.is_compacted(marker.holder)
        })
    }
}
