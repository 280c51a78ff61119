//! The stored form of a detail's small structs: an array of their fields, without the names. No order may change.

use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned};

use super::{OfferedTools, SavingParts};
use crate::{
    accounting::{Amount, AmountRange, CallCounts, Obstacles, PromptReuse, Repeat, Wait},
    wire::{ByClass, Name, Terms},
};

pub trait Encoding {
    type Stored: Serialize + DeserializeOwned;
    fn encode(&self) -> Self::Stored;
    fn decode(stored: Self::Stored) -> Self;
}

pub fn serialize<S: Serializer>(value: &impl Encoding, serializer: S) -> Result<S::Ok, S::Error> {
    value.encode().serialize(serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>, T: Encoding>(deserializer: D) -> Result<T, D::Error> {
    T::Stored::deserialize(deserializer).map(T::decode)
}

/// Implements [`Encoding`], given the stored type and the conversion each way.
macro_rules! encoding {
    ($type:ty $(where $generic:ident)? => $stored:ty, $encode:expr, $decode:expr) => {
        impl$(<$generic: Encoding>)? Encoding for $type {
            type Stored = $stored;

            fn encode(&self) -> $stored {
                ($encode as fn(&Self) -> $stored)(self)
            }

            fn decode(stored: $stored) -> Self {
                ($decode as fn($stored) -> Self)(stored)
            }
        }
    };
}

/// The same for a struct whose fields have one type.
macro_rules! array_encoding {
    ($type:ty $(where $generic:ident)? => [$($field:ident),*] of $item:ty) => {
        encoding!(
            $type $(where $generic)? => [<$item as Encoding>::Stored; [$(stringify!($field)),*].len()],
            |value| [$(value.$field.encode()),*],
            |[$($field),*]| Self { $($field: Encoding::decode($field)),* }
        );
    };
}

array_encoding!(Amount => [tokens, usd] of f64);
array_encoding!(AmountRange => [low, central, high] of Amount);
array_encoding!(ByClass<T> where T => [input, cache_read, cache_write_5m, cache_write_1h, output] of T);
array_encoding!(CallCounts => [calls, results, result_bytes] of u64);
array_encoding!(Obstacles => [strict, recursive_schema, non_text_results] of bool);
array_encoding!(OfferedTools => [count, bytes, head_bytes] of u64);
array_encoding!(SavingParts<T> where T => [avoided, overhead, net_low, net_high] of T);

// The total is left out where no try failed.
encoding!(
    Wait => Vec<u64>,
    |wait| {
        let times = [wait.taken, wait.allowed].into_iter().chain((wait.total != wait.taken).then_some(wait.total));
        times.map(|time| time.as_millis() as u64).collect()
    },
    |stored| {
        let time = |position| stored.get(position).or(stored.first()).copied().map(Duration::from_millis);
        let [taken, allowed, total] = [0, 1, 2].map(|position| time(position).unwrap_or_default());
        Self { taken, allowed, total }
    }
);
encoding!(
    Terms => u8,
    |it| [it.customer, it.priority_tier, it.batch, it.us_only, it.fast].into_iter().fold(0, |bits, bit| bits << 1 | u8::from(bit)),
    |bits| {
        let [fast, us_only, batch, priority_tier, customer] = std::array::from_fn(|bit| bits >> bit & 1 != 0);
        Self { fast, us_only, batch, priority_tier, customer }
    }
);

encoding!(
    Repeat => [u64; 4],
    |repeat| [repeat.tokens, repeat.marked_tokens, repeat.gap_seconds, repeat.is_changed.into()],
    |[tokens, marked_tokens, gap_seconds, changed]| Self { tokens, marked_tokens, gap_seconds, is_changed: changed != 0 }
);
encoding!(
    PromptReuse => (u64, [u64; 4], [u64; 4], u64, Option<(Name, Name)>),
    |it| (it.head_tokens, it.of_app.encode(), it.of_conversation.encode(), it.lifetime, it.change.clone()),
    |(head_tokens, of_app, of_conversation, lifetime, change)| {
        let [of_app, of_conversation] = [of_app, of_conversation].map(Repeat::decode);
        Self { head_tokens, of_app, of_conversation, lifetime, change }
    }
);

encoding!(bool => bool, Clone::clone, |value| value);
encoding!(f64 => f64, Clone::clone, |value| value);
encoding!(u64 => u64, Clone::clone, |value| value);
encoding!(Box<T> where T => T::Stored, |value| T::encode(value), |stored| Box::new(T::decode(stored)));
encoding!(
    Option<T> where T => Option<T::Stored>,
    |value| value.as_ref().map(T::encode),
    |stored| stored.map(T::decode)
);
