//! What a rule is, and how it reports what it finds.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{context::RuleContext, example::Example, repair::Edit};
use crate::wire::{Block, json::Node};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Warn,
    Deny,
    Repair,
}

impl Level {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Warn => "warn",
            Self::Deny => "deny",
            Self::Repair => "repair",
        }
    }
}

/// How it is known that the API behaves as a rule says.
pub(super) enum Evidence {
    Documented(&'static str),
    Reported(&'static str),
    Inferred(&'static str),
}

/// What the API does with a request in which the rule finds something.
#[derive(PartialEq, Eq)]
pub(super) enum Api {
    /// It refuses in these words, which clients may match on.
    Says(&'static str),
    /// It refuses, or may, in words that vary or are not known.
    MayRefuse,
    /// It refuses the credential, whatever the body holds.
    Forbids,
    Accepts,
}

pub struct Rule {
    pub name: &'static str,
    /// A rule that can repair does so by default.
    pub default: Level,
    /// One line, in Markdown.
    pub finds: &'static str,
    pub remedy: &'static str,
    pub(super) explanation: &'static str,
    pub(super) evidence: Evidence,
    pub(super) api: Api,
    pub(super) failing: Example,
    pub(super) passing: Example,
    pub(super) check: for<'a> fn(&RuleContext<'a>, &mut Reporter<'a>),
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl Rule {
    pub fn can_repair(&self) -> bool {
        self.default == Level::Repair
    }

    /// Whether a finding of this rule would explain a 400 from the API.
    pub fn foresees_refusal(&self) -> bool {
        matches!(self.api, Api::Says(_) | Api::MayRefuse)
    }
}

pub(super) struct Found<'a> {
    pub at: Node<'a>,
    pub problem: String,
    pub has_repair: bool,
    /// The API's own words for this finding, if they depend on names in the request.
    pub api_says: Option<String>,
}

/// What one rule finds in one request. Only the first few get a message.
pub(super) struct Reporter<'a> {
    limit: usize,
    pub sure: Vec<Found<'a>>,
    pub unsure: Vec<Found<'a>>,
    pub count: usize,
    pub edits: Vec<Edit>,
    /// A sure finding came without a repair.
    pub beyond_repair: bool,
}

impl<'a> Reporter<'a> {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            sure: Vec::new(),
            unsure: Vec::new(),
            count: 0,
            edits: Vec::new(),
            beyond_repair: false,
        }
    }

    pub fn add(&mut self, at: Node<'a>, problem: impl fmt::Display) {
        self.add_unsure_if(false, at, problem);
    }

    /// An unsure finding is never denied.
    pub fn add_unsure_if(
        &mut self,
        unsure: bool,
        at: Node<'a>,
        problem: impl fmt::Display,
    ) -> FindingHandle<'_, 'a> {
        self.beyond_repair |= !unsure;
        self.note(unsure, false, at, problem)
    }

    /// An unsure finding is repaired too, so its repair must be harmless if the API did not need it.
    pub fn add_with_repair(
        &mut self,
        unsure: bool,
        at: Node<'a>,
        problem: impl fmt::Display,
        edits: impl IntoIterator<Item = Edit>,
    ) -> FindingHandle<'_, 'a> {
        self.edits.extend(edits);
        self.note(unsure, true, at, problem)
    }

    #[cold]
    fn note(
        &mut self,
        unsure: bool,
        has_repair: bool,
        at: Node<'a>,
        problem: impl fmt::Display,
    ) -> FindingHandle<'_, 'a> {
        self.count += 1;
        let list = if unsure { &mut self.unsure } else { &mut self.sure };
        if list.len() == self.limit {
            return FindingHandle(None);
        }
        list.push(Found { at, problem: problem.to_string(), has_repair, api_says: None });
        FindingHandle(list.last_mut())
    }
}

/// The finding just added, unless it was only counted.
pub(super) struct FindingHandle<'r, 'a>(Option<&'r mut Found<'a>>);

impl FindingHandle<'_, '_> {
    pub fn api_says(self, words: impl fmt::Display) {
        if let Some(found) = self.0 {
            found.api_says = Some(words.to_string());
        }
    }
}

/// The id of a call, or of the call that a result answers, as [`Quoted`] shows it. It is read only if shown.
pub(super) struct CallId<'b, 'a>(pub &'b Block<'a>);

impl fmt::Display for CallId<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Quoted(self.0.call_id().unwrap_or_default()).fmt(f)
    }
}

/// Text from a request, made safe to show: in quotes, cut short, and with control characters escaped.
pub(super) struct Quoted<T>(pub T);

impl<T: AsRef<str>> fmt::Display for Quoted<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = self.0.as_ref();
        let shown = &text[..text.floor_char_boundary(80)];
        let ellipsis = if shown.len() < text.len() { "..." } else { "" };
        write!(f, "'{}{ellipsis}'", shown.escape_debug())
    }
}
