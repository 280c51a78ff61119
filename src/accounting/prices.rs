//! The price table, and what a response costs by it.

use std::collections::BTreeMap;

use compact_str::format_compact;
use serde::{Deserialize, Serialize};

use super::SeparateBilling;
use crate::wire::{ByClass, Name, Terms, Tokens, Usage, sanitize};

const BUILT_IN: &str = include_str!("../../config/prices.toml");
/// Far above any real price or multiplier, and low enough that no sum of their products overflows.
const MAX_PRICE: f64 = 1e6;
const DEFAULT_CONTEXT_WINDOW: u64 = 200_000;
const DEFAULT_CACHE_MINIMUM: u64 = 1024;
/// The words in a label.
const OWN: &str = "own";
const OFF: &str = " off ";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prices {
    pub as_of: String,
    discount: Discount,
    web_search_per_1000: Price,
    container_hour: Price,
    fast: Price,
    us_inference: Price,
    batch: Price,
    billed_refusals: Vec<String>,
    models: BTreeMap<String, PriceRow>,
}

/// Counters only rise, so a price cannot be negative.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
struct Price(f64);

impl TryFrom<f64> for Price {
    type Error = &'static str;
    fn try_from(price: f64) -> Result<Self, Self::Error> {
        (0.0..=MAX_PRICE).contains(&price).then_some(Self(price)).ok_or("expected a number from 0 to 1000000")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
struct Discount(f64);

impl TryFrom<f64> for Discount {
    type Error = &'static str;
    fn try_from(share: f64) -> Result<Self, Self::Error> {
        (0.0..1.0)
            .contains(&share)
            .then_some(Self(share))
            .ok_or("expected a share from 0 to under 1, such as 0.15 for 15%")
    }
}

/// Every key is optional, so that the settings can override one alone.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct PriceRow {
    /// The model that this name stands for. Such a row has no other key.
    alias_of: Option<String>,
    input: Option<Price>,
    output: Option<Price>,
    cache_read: Option<Price>,
    cache_write_5m: Option<Price>,
    cache_write_1h: Option<Price>,
    context_window: Option<u64>,
    cache_minimum: Option<u64>,
    long_input: Option<Box<PriceRow>>,
    /// In `long_input`: where it starts.
    above: Option<u64>,
}

/// Dollars per token.
pub type Rates = ByClass<f64>;

/// The usual ratios of a model's prices.
pub const USUAL_RATES: Rates =
    ByClass { input: 1.0, cache_read: 0.1, cache_write_5m: 1.25, cache_write_1h: 2.0, output: 5.0 };

impl Rates {
    pub fn cost(&self, tokens: &Tokens) -> f64 {
        self.zip_with(tokens, |rate, &count| rate * count as f64).values().sum()
    }
}

/// A model's rates for one response, by the size of a prompt.
#[derive(Debug, Clone, Copy)]
pub struct Tariff {
    standard: Rates,
    /// The input above which the higher tier applies, and its rates.
    long_input: Option<(u64, Rates)>,
}

impl Tariff {
    pub(super) fn flat(standard: Rates) -> Self {
        Self { standard, long_input: None }
    }

    pub fn at(&self, input_tokens: f64) -> Rates {
        self.long_input
            .filter(|&(above, _)| input_tokens > above as f64)
            .map_or(self.standard, |(_, rates)| rates)
    }

    /// Whether all prompts from the first size to the second have the same rates.
    pub fn is_flat(&self, [least, most]: [u64; 2]) -> bool {
        self.at(least as f64) == self.at(most as f64)
    }
}

/// All that prices one model's usage. Histories of versions 1 and 2 hold this form.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
pub struct ModelPrices {
    /// Dollars for a million tokens.
    standard: ByClass<f64>,
    long_input: Option<(u64, ByClass<f64>)>,
    fast: f64,
    us_inference: f64,
    batch: f64,
    /// Dollars for one.
    web_search: f64,
    #[serde(skip)]
    discount: f64,
}

impl ModelPrices {
    pub fn tariff(&self, terms: Terms) -> Tariff {
        let multipliers =
            [(terms.fast, self.fast), (terms.us_only, self.us_inference), (terms.batch, self.batch)];
        let multiplier: f64 = multipliers.iter().filter(|(applies, _)| *applies).map(|(_, by)| by).product();
        let rates =
            |prices: ByClass<f64>| prices.map(|price| price * multiplier * self.share_paid(terms) / 1e6);
        Tariff {
            standard: rates(self.standard),
            long_input: self.long_input.map(|(above, prices)| (above, rates(prices))),
        }
    }

    pub(super) fn is_free(&self) -> bool {
        self.standard == ByClass::default()
    }

    fn share_paid(&self, terms: Terms) -> f64 {
        if SeparateBilling::of(terms).is_some() { 1.0 } else { 1.0 - self.discount }
    }

    /// `prompt` is the input that decides the tier.
    pub fn cost(&self, terms: Terms, prompt: u64, tokens: &Tokens, web_searches: u64) -> f64 {
        self.tariff(terms).at(prompt as f64).cost(tokens)
            + web_searches as f64 * self.web_search * self.share_paid(terms)
    }
}

impl PriceRow {
    fn prices(&self) -> ByClass<Option<Price>> {
        let Self { input, cache_read, cache_write_5m, cache_write_1h, output, .. } = *self;
        ByClass { input, cache_read, cache_write_5m, cache_write_1h, output }
    }

    /// `None` unless every class has a price.
    fn per_million(&self) -> Option<ByClass<f64>> {
        let prices = self.prices();
        prices
            .values()
            .all(|price| price.is_some())
            .then(|| prices.map(|price| price.map_or(0.0, |price| price.0)))
    }
}

impl Default for Prices {
    fn default() -> Self {
        toml::from_str(BUILT_IN).expect("the built-in prices are valid")
    }
}

impl Prices {
    /// The model that a name stands for: itself, unless it is an alias.
    pub fn resolve<'a>(&'a self, name: &'a str) -> &'a str {
        self.own_row(name).and_then(|row| row.alias_of.as_deref()).unwrap_or(name)
    }

    fn row(&self, name: &str) -> Option<&PriceRow> {
        let row = self.own_row(name)?;
        row.alias_of.as_deref().map_or(Some(row), |model| self.own_row(model))
    }

    fn own_row(&self, model: &str) -> Option<&PriceRow> {
        self.models.get(model).or_else(|| {
            let (undated, date) = model.rsplit_once('-')?;
            let is_date = date.len() == 8 && date.bytes().all(|byte| byte.is_ascii_digit());
            self.models.get(undated).filter(|_| is_date)
        })
    }

    /// `None` for a model without prices.
    pub fn tariff(&self, model: &str, terms: Terms) -> Option<Tariff> {
        Some(self.of_model(model)?.tariff(terms))
    }

    pub fn of_model(&self, model: &str) -> Option<ModelPrices> {
        self.of_row(self.row(model)?)
    }

    /// The prices of a model by its name in a record, which may have been cut short.
    pub fn of_recorded_model(&self, model: &str) -> Option<ModelPrices> {
        let by_whole_name = || self.row(self.models.keys().find(|name| sanitize(name) == model)?);
        self.of_row(self.row(model).or_else(by_whole_name)?)
    }

    fn of_row(&self, row: &PriceRow) -> Option<ModelPrices> {
        Some(ModelPrices {
            standard: row.per_million()?,
            long_input: row.long_input.as_ref().and_then(|long| long.above.zip(long.per_million())),
            fast: self.fast.0,
            us_inference: self.us_inference.0,
            batch: self.batch.0,
            web_search: self.web_search_per_1000.0 / 1000.0,
            discount: self.discount.0,
        })
    }

    pub fn is_priced(&self, model: &str) -> bool {
        self.row(model).is_some_and(|row| row.input.is_some())
    }

    /// The models with prices of their own, and so without the aliases.
    pub(super) fn priced_models(&self) -> impl Iterator<Item = &str> {
        self.models.iter().filter(|(_, row)| row.input.is_some()).map(|(model, _)| model.as_str())
    }

    /// The rates at which this usage is billed.
    pub fn rates(&self, model: &str, usage: &Usage) -> Option<Rates> {
        Some(self.tariff(model, usage.terms)?.at(usage.tokens.all_input() as f64))
    }

    pub fn context_window(&self, model: &str) -> u64 {
        self.row(model).and_then(|row| row.context_window).unwrap_or(DEFAULT_CONTEXT_WINDOW)
    }

    /// The tokens of the shortest prompt that the model caches.
    pub fn cache_minimum(&self, model: &str) -> u64 {
        self.row(model).and_then(|row| row.cache_minimum).unwrap_or(DEFAULT_CACHE_MINIMUM)
    }

    /// Whether a refusal that came after `output` tokens costs nothing.
    pub fn is_free_refusal(&self, category: Option<&str>, output: u64) -> bool {
        output == 0 && !self.billed_refusals.iter().any(|billed| Some(billed.as_str()) == category)
    }

    pub fn container_cost(&self, seconds: f64) -> f64 {
        seconds * self.container_hour.0 * (1.0 - self.discount.0) / 3600.0
    }

    /// Says which prices these are, in a record and in the totals. [`describe_prices`] puts it in words.
    pub fn label(&self) -> Name {
        let list = Self::default();
        let general =
            |it: &Self| [it.web_search_per_1000, it.container_hour, it.fast, it.us_inference, it.batch];
        let amounts = |row: &PriceRow| (row.prices(), row.long_input.clone());
        let is_listed = |model| self.own_row(model).map(amounts) == list.own_row(model).map(amounts);
        let is_list = general(self) == general(&list) && self.priced_models().all(is_listed);
        let base = if is_list { sanitize(&self.as_of) } else { Name::const_new(OWN) };
        match (self.discount.0 * 1e6).round() / 1e4 {
            0.0 => base,
            percent => format_compact!("{percent}%{OFF}{base}"),
        }
    }

    /// The models whose rows cannot be used, each with what was expected.
    pub fn invalid_rows(&self) -> impl Iterator<Item = (&str, &'static str)> {
        const ALL: &str = "expected all of input, output, cache_read, cache_write_5m and cache_write_1h";
        self.models.iter().filter_map(|(model, row)| {
            let given = |row: &PriceRow| row.prices().values().flatten().count();
            let lack = match row.long_input.as_deref() {
                _ if let Some(target) = &row.alias_of => self.alias_mistake(row, target)?,
                _ if !matches!(given(row), 0 | 5) => ALL,
                _ if row.above.is_some() => "expected `above` only inside long_input",
                Some(long) if given(long) < 5 || long.above.is_none() => {
                    "expected long_input to have `above` and all five prices"
                }
                _ => return None,
            };
            Some((model.as_str(), lack))
        })
    }

    fn alias_mistake(&self, row: &PriceRow, target: &str) -> Option<&'static str> {
        if (PriceRow { alias_of: None, ..row.clone() }) != PriceRow::default() {
            return Some("expected either alias_of or a model's own figures, not both");
        }
        let is_priced = self.own_row(target).is_some_and(|target| target.per_million().is_some());
        (!is_priced).then_some("expected alias_of to name a model with prices, such as claude-opus-5-5")
    }
}

/// Such as `15% off list prices of 2026-12`. Records from before schema version 3 have no label.
pub fn describe_prices<'a>(labels: impl IntoIterator<Item = &'a Name>) -> String {
    let base = |base: &str| match base {
        "" => "the prices of the time".to_owned(),
        OWN => "the settings' own prices".to_owned(),
        month => format!("list prices of {month}"),
    };
    let describe = |label: &Name| match label.split_once(OFF) {
        Some((share, label)) => format!("{share}{OFF}{}", base(label)),
        None => base(label),
    };
    Vec::from_iter(labels.into_iter().map(describe)).join(" and ")
}
