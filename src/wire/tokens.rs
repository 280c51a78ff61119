//! The classes of token that the API prices separately.

use std::{iter::Sum, ops::Add};

use serde::{Deserialize, Serialize};

/// One value for each class: a count, a price or a counter. The classes do not overlap.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ByClass<T> {
    /// Input that was neither read from the cache nor written to it.
    pub input: T,
    pub cache_read: T,
    pub cache_write_5m: T,
    pub cache_write_1h: T,
    pub output: T,
}

pub type Tokens = ByClass<u64>;

pub const CLASS_NAMES: ByClass<&str> = ByClass {
    input: "input",
    cache_read: "cache_read",
    cache_write_5m: "cache_write_5m",
    cache_write_1h: "cache_write_1h",
    output: "output",
};

impl<T> ByClass<T> {
    /// Combines the two values of each class.
    pub fn zip_with<U, V>(&self, other: &ByClass<U>, mut combine: impl FnMut(&T, &U) -> V) -> ByClass<V> {
        ByClass {
            input: combine(&self.input, &other.input),
            cache_read: combine(&self.cache_read, &other.cache_read),
            cache_write_5m: combine(&self.cache_write_5m, &other.cache_write_5m),
            cache_write_1h: combine(&self.cache_write_1h, &other.cache_write_1h),
            output: combine(&self.output, &other.output),
        }
    }

    pub fn map<U>(&self, mut convert: impl FnMut(&T) -> U) -> ByClass<U> {
        self.zip_with(self, |value, _| convert(value))
    }

    pub fn values(self) -> impl Iterator<Item = T> {
        <[T; 5]>::from(self).into_iter()
    }
}

impl<T> From<[T; 5]> for ByClass<T> {
    /// In the order of [`ByClass::values`].
    fn from([input, cache_read, cache_write_5m, cache_write_1h, output]: [T; 5]) -> Self {
        Self { input, cache_read, cache_write_5m, cache_write_1h, output }
    }
}

impl<T> From<ByClass<T>> for [T; 5] {
    fn from(all: ByClass<T>) -> Self {
        [all.input, all.cache_read, all.cache_write_5m, all.cache_write_1h, all.output]
    }
}

impl Tokens {
    pub fn cache_write(&self) -> u64 {
        self.cache_write_5m + self.cache_write_1h
    }

    pub fn all_input(&self) -> u64 {
        self.input + self.cached()
    }

    pub fn cached(&self) -> u64 {
        self.cache_read + self.cache_write()
    }

    pub fn total(&self) -> u64 {
        self.all_input() + self.output
    }
}

impl Add for Tokens {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip_with(&other, |one, other| one.saturating_add(*other))
    }
}

impl Sum for Tokens {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), Add::add)
    }
}
