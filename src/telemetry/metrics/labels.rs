//! Bounds the label values that come from traffic, and caches the series that have them.

use std::{
    hash::Hash,
    sync::{Arc, Once},
};

use foldhash::HashMap;
use parking_lot::{Mutex, RwLock};

use crate::{
    accounting::{NameLimit, PAIRS_PER_NAME},
    wire::Name,
};

/// One label's values: the first few that were seen, and `other`.
pub(super) struct CappedLabel {
    name: &'static str,
    values: Mutex<NameLimit>,
    /// Another label whose values this one admits besides its own.
    includes: Option<Arc<Self>>,
    limit: usize,
    warning: Once,
}

impl CappedLabel {
    pub fn new(name: &'static str, limit: usize) -> Self {
        Self { name, values: Mutex::new(NameLimit::new(limit)), includes: None, limit, warning: Once::new() }
    }

    pub fn reserve(&self, value: &Name) {
        self.values.lock().reserve(value);
    }

    pub fn including(self, other: Arc<Self>) -> Self {
        Self { includes: Some(other), ..self }
    }

    /// `value` if it has a place or there is one left, else `other`. A record's names are sanitized already.
    pub fn admit(&self, value: &Name) -> Name {
        let is_included = self.includes.as_ref().is_some_and(|other| other.values.lock().contains(value));
        if is_included || self.values.lock().admit(value) {
            return value.clone();
        }
        self.warning.call_once(|| {
            tracing::warn!(
                label = self.name,
                limit = self.limit,
                value = value.as_str(),
                "a label has reached metrics.label_values: new values count as \"other\""
            );
        });
        NameLimit::fold(value)
    }
}

/// Groups of series by their label values, so that one look-up serves all of a group's metrics.
pub(super) struct SeriesCache<K, S>(RwLock<HashMap<K, Arc<S>>>);

impl<K: Hash + Eq, S> SeriesCache<K, S> {
    pub fn new() -> Self {
        Self(RwLock::default())
    }

    pub fn get(&self, key: &K) -> Option<Arc<S>> {
        self.0.read().get(key).cloned()
    }

    pub fn get_or_create(&self, key: K, create: impl FnOnce(&K) -> S) -> Arc<S> {
        self.get(&key).unwrap_or_else(|| {
            let mut groups = self.0.write();
            groups.entry(key).or_insert_with_key(|key| Arc::new(create(key))).clone()
        })
    }
}

/// The series of each model, or of each tool, in each app.
///
/// The pairs have a limit of their own, or 200 names in 200 apps would make 40,000 of them. Past it the
/// name becomes `other` and the app stays, so that sums by app remain exact.
pub(super) struct ByApp<S> {
    names: CappedLabel,
    apps: Arc<CappedLabel>,
    series: SeriesCache<(Name, Name), S>,
    pairs: Mutex<NameLimit>,
    warning: Once,
}

impl<S> ByApp<S> {
    pub fn new(label: &'static str, apps: Arc<CappedLabel>, label_values: usize) -> Self {
        let names = CappedLabel::new(label, label_values);
        Self {
            names,
            apps,
            series: SeriesCache::new(),
            pairs: Mutex::new(NameLimit::new(PAIRS_PER_NAME * label_values)),
            warning: Once::new(),
        }
    }

    pub fn get(&self, name: &Name, app: &Name, create: impl FnOnce(Name, Name) -> S) -> Arc<S> {
        if let Some(series) = self.series.get(&(name.clone(), app.clone())) {
            return series;
        }
        let mut key = (self.names.admit(name), self.apps.admit(app));
        if !self.pairs.lock().admit(&key) {
            key.0 = NameLimit::fold(&key.0);
            self.warning.call_once(|| {
                tracing::warn!(
                    label = self.names.name,
                    limit = PAIRS_PER_NAME * self.names.limit,
                    "a label's pairs with app have reached three times metrics.label_values: new pairs keep \
                     their app, and count as \"other\" in this label"
                );
            });
        }
        self.series.get_or_create(key, |(name, app)| create(name.clone(), app.clone()))
    }
}
