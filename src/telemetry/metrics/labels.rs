//! Keeps label values that come from traffic few, short and harmless.

use std::sync::{Arc, PoisonError, RwLock};

use foldhash::{HashMap, HashSet};

use crate::wire::Name;

const OTHER: &str = "other";
const MAX_CHARACTERS: usize = 64;

/// A name from traffic, fit for a label, a log line or a terminal.
pub fn clean(name: &str) -> Name {
    if name.is_empty() {
        return Name::const_new("unknown");
    }
    if name.len() <= MAX_CHARACTERS && name.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return Name::new(name);
    }
    // Debug output escapes all that is not printable, such as the marks that reverse text.
    let printable =
        |character: char| matches!(character, '"' | '\'' | '\\') || character.escape_debug().len() == 1;
    (name.chars().take(MAX_CHARACTERS))
        .map(|character| if printable(character) { character } else { '\u{fffd}' })
        .collect()
}

/// One label's values: the first few that were seen, and `other`.
pub(super) struct Label {
    values: RwLock<HashSet<Name>>,
    limit: usize,
}

impl Label {
    pub fn new(limit: usize) -> Self {
        Self { values: RwLock::default(), limit }
    }

    pub fn admit(&self, name: &str) -> Name {
        let value = clean(name);
        if self.values.read().unwrap_or_else(PoisonError::into_inner).contains(&value) {
            return value;
        }
        let mut values = self.values.write().unwrap_or_else(PoisonError::into_inner);
        if values.len() < self.limit {
            values.insert(value.clone());
        }
        if values.contains(&value) { value } else { Name::const_new(OTHER) }
    }
}

/// The series of each model or tool in each app, found with one look-up.
///
/// The pairs have a limit of their own, or 200 names in 200 apps would make 40,000 of them.
pub(super) struct ByApp<S> {
    names: Label,
    apps: Arc<Label>,
    series: RwLock<HashMap<(Name, Name), Arc<S>>>,
    limit: usize,
}

impl<S> ByApp<S> {
    pub fn new(apps: Arc<Label>, label_values: usize) -> Self {
        Self { names: Label::new(label_values), apps, series: RwLock::default(), limit: label_values * 3 }
    }

    pub fn get(&self, name: &str, app: &str, create: impl FnOnce(Name, Name) -> S) -> Arc<S> {
        let known =
            |key: &(Name, Name)| self.series.read().unwrap_or_else(PoisonError::into_inner).get(key).cloned();
        if let Some(series) = known(&(Name::new(name), Name::new(app))) {
            return series;
        }
        let mut key = (self.names.admit(name), self.apps.admit(app));
        let mut all = self.series.write().unwrap_or_else(PoisonError::into_inner);
        if all.len() >= self.limit && !all.contains_key(&key) {
            key = (Name::const_new(OTHER), Name::const_new(OTHER));
        }
        all.entry(key).or_insert_with_key(|(name, app)| Arc::new(create(name.clone(), app.clone()))).clone()
    }

    pub fn all(&self) -> Vec<Arc<S>> {
        self.series.read().unwrap_or_else(PoisonError::into_inner).values().cloned().collect()
    }
}
