//! Works dollars out again from tokens, in a record and in rows of totals.
//!
//! A bill follows exactly. An estimate is not kept by class of token unless its model had no price, so it changes
//! in proportion to the bill.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Amount, ChargeDetail, ModelPrices, Prices, Rates, RecordDetail, Row, SeparateBilling, Sums,
    detail::{SavingParts, round},
    terms,
};
use crate::wire::{Name, Tokens};

/// By more than rounding explains, in a stored time or in a long sum.
fn differ(usd: f64, other: f64) -> bool {
    (usd - other).abs() > 1e-7_f64.max(usd * 1e-9)
}

pub struct Repricing<'a> {
    prices: &'a Prices,
    label: Name,
    only_model: Option<&'a str>,
    /// Those that these prices lack. Their usage stays as it is.
    pub unpriced_models: BTreeSet<Name>,
    /// In totals that do not say on which terms, or in which tier, they were billed. They stay as they are too.
    pub undecided_tokens: f64,
}

impl<'a> Repricing<'a> {
    pub fn new(prices: &'a Prices, only_model: Option<&'a str>) -> Self {
        Self {
            prices,
            label: prices.label(),
            only_model,
            unpriced_models: BTreeSet::new(),
            undecided_tokens: 0.0,
        }
    }

    fn includes(&self, model: &str) -> bool {
        self.only_model.is_none_or(|only| only == model)
    }

    fn prices_of(&self, model: &str) -> Option<ModelPrices> {
        // Prices of 0 are most likely placeholders, and no estimate would come back from them.
        self.prices.of_recorded_model(model).filter(|prices| self.includes(model) && !prices.is_free())
    }

    fn note_if_unpriced(&mut self, model: &Name) {
        const MAX_NAMED: usize = 200;
        if self.includes(model) && self.prices_of(model).is_none() && self.unpriced_models.len() < MAX_NAMED {
            self.unpriced_models.insert(model.clone());
        }
    }

    fn container(&self, model: &str, seconds: f64, usd: &mut f64) {
        let now = self.prices.container_cost(seconds);
        if self.includes(model) && differ(now, *usd) {
            *usd = now;
        }
    }

    pub fn record(&mut self, record: &mut RecordDetail) {
        record.charges.iter().for_each(|charge| self.note_if_unpriced(record.model_of(charge)));
        self.container(&record.model, record.container_seconds, &mut record.container_usd);
        // A sum of a batch's results tells their tier no better than totals do.
        let is_decided = |prices: &ModelPrices, charge: &ChargeDetail| {
            charge.largest_prompt.is_none()
                || prices.tariff(charge.terms).is_flat(terms::prompts_like(charge.prompt()))
        };
        let prices_of =
            |model: &str, charge: &_| self.prices_of(model).filter(|prices| is_decided(prices, charge));
        record.reprice(prices_of);

        let (earlier, mut undecided) = (record.prices.clone(), 0);
        let label = |charge: &ChargeDetail| match prices_of(record.model_of(charge), charge) {
            Some(_) => self.label.clone(),
            None => {
                undecided += self.prices_of(record.model_of(charge)).map_or(0, |_| charge.tokens.total());
                charge.prices.clone().unwrap_or_else(|| earlier.clone())
            }
        };
        let labels = Vec::from_iter(record.charges.iter().map(label));
        if self.prices_of(&record.model).is_some() && !(earlier.is_empty() && labels.is_empty()) {
            record.prices = self.label.clone();
        }
        for (charge, label) in record.charges.iter_mut().zip(labels) {
            charge.prices = (label != record.prices).then_some(label);
        }
        self.undecided_tokens += undecided as f64;
    }

    /// For all rows of one hour or day.
    pub fn totals(&mut self, rows: &mut [Row]) {
        // By app, model and label: the bill before and after.
        let mut bills = BTreeMap::<_, [f64; 2]>::new();
        let group = |(key, _): &Row| [&key.app, &key.model, &key.prices].map(Name::clone);
        let afters = Vec::from_iter(rows.iter().map(|row| self.bill(row)));
        for (row, after) in rows.iter().zip(&afters).filter_map(|(row, after)| Some((row, (*after)?))) {
            let bill = bills.entry(group(row)).or_default();
            *bill = [bill[0] + row.1.usd(), bill[1] + after];
        }
        for (row, after) in rows.iter_mut().zip(afters) {
            let (bill, (key, sums)) = (bills.get(&group(row)), row);
            self.container(&key.model, sums.estimated_container_seconds, &mut sums.estimated_container_usd);
            let is_undecided =
                after.is_none() && (sums.has_charges() || terms::from_text(&key.terms).is_none());
            let Some(&[all_before, all_after]) = bill.filter(|_| !is_undecided) else { continue };
            if let Some(after) =
                after.filter(|after| differ(*after, sums.usd()) || sums.unpriced_tokens > 0.0)
            {
                *match terms::from_text(&key.terms).and_then(|(terms, _)| SeparateBilling::of(terms)) {
                    None => &mut sums.billed_usd,
                    Some(SeparateBilling::Customer) => &mut sums.customer_usd,
                    Some(SeparateBilling::PriorityTier) => &mut sums.priority_tier_usd,
                } = after;
                sums.unpriced_tokens = 0.0;
            }
            if all_before > 0.0 && differ(all_before, all_after) {
                sums.scale_estimates(all_after / all_before);
            } else if all_before == 0.0 {
                sums.mark_estimates_unpriced();
            }
            key.prices = self.label.clone();
        }
    }

    fn bill(&mut self, (key, sums): &Row) -> Option<f64> {
        sums.has_charges().then(|| self.note_if_unpriced(&key.model))?;
        let prices = self.prices_of(&key.model)?;
        let decided =
            terms::from_text(&key.terms).filter(|&(terms, prompts)| prices.tariff(terms).is_flat(prompts));
        let Some((terms, [prompt, _])) = decided else {
            self.undecided_tokens += sums.billed_tokens();
            return None;
        };
        Some(prices.cost(terms, prompt, &sums.tokens(), sums.web_searches as u64))
    }
}

impl RecordDetail {
    /// A charge for which `prices_of` gives none stays as it is.
    pub fn reprice(&mut self, prices_of: impl Fn(&str, &ChargeDetail) -> Option<ModelPrices>) {
        let own = self.own_charge().cloned().unwrap_or_default();
        if let Some(prices) = prices_of(&self.model, &own).filter(|_| self.unpriced || own.usd.is_some()) {
            let usd = round(own.cost(&prices), 12);
            if own.usd != Some(usd) {
                self.reprice_estimates(
                    &own,
                    &prices,
                    own.usd.filter(|&before| before > 0.0).map(|before| usd / before),
                );
            }
        }
        let costs =
            self.charges.iter().map(|charge| Some(charge.cost(&prices_of(self.model_of(charge), charge)?)));
        for (cost, charge) in Vec::from_iter(costs).into_iter().zip(&mut self.charges) {
            charge.usd = cost.or(charge.usd);
        }
        self.round();
    }

    fn reprice_estimates(&mut self, own: &ChargeDetail, prices: &ModelPrices, ratio: Option<f64>) {
        let tariff = prices.tariff(own.terms);
        let rates = tariff.at(own.prompt() as f64);
        self.cache_miss = self.cache_miss.take().map(|miss| Box::new(miss.priced(own.tokens, Some(rates))));
        // The factors hold only within the first tier.
        let is_flat = tariff.is_flat([0, self.largest_prompt]);
        let can_scale = ratio.is_some() && !self.unpriced;
        self.unpriced = !self
            .tools
            .iter()
            .all(|tool| if tool.factors.is_some() { is_flat } else { can_scale || !tool.has_estimate() });
        let unless_unpriced = |rates| if self.unpriced { Rates::default() } else { rates };
        for amount in [&mut self.unreported.low, &mut self.unreported.central, &mut self.unreported.high] {
            *amount = Amount::priced(amount.tokens, unless_unpriced(rates).output);
        }
        for tool in &mut self.tools {
            let SavingParts { avoided, overhead, net_low, net_high } = &mut tool.estimate;
            let mut parts = [avoided, overhead, net_low, net_high].map(|amount| &mut amount.usd);
            let factor = if tool.factors.is_some() { 0.0 } else { ratio.unwrap_or(0.0) };
            parts.iter_mut().for_each(|usd| **usd *= factor);
            let by_class = tool.factors.iter().flat_map(|factors| factors.values());
            for (factors, rate) in by_class.zip(unless_unpriced(tariff.at(0.0)).values()) {
                let factors = [factors.avoided, factors.overhead, factors.net_low, factors.net_high];
                parts.iter_mut().zip(factors).for_each(|(usd, factor)| **usd += factor * rate);
            }
        }
    }
}

impl Sums {
    fn has_charges(&self) -> bool {
        self.billed_tokens() + self.web_searches > 0.0
    }

    fn tokens(&self) -> Tokens {
        let Self { uncached_input_tokens: input, cache_read_tokens: read, output_tokens: output, .. } = *self;
        [input, read, self.cache_write_5m_tokens, self.cache_write_1h_tokens, output]
            .map(|count| count as u64)
            .into()
    }

    fn mark_estimates_unpriced(&mut self) {
        self.estimated_unpriced_responses = self.estimated_responses;
        self.tool_estimated_unpriced_responses = self.tool_estimated_responses;
        self.estimated_unreported_unpriced_tokens = self.estimated_unreported_tokens;
        self.unpriced_cache_misses = self.cache_misses;
    }

    fn scale_estimates(&mut self, factor: f64) {
        let dollars = [
            &mut self.estimated_avoided_usd,
            &mut self.estimated_overhead_usd,
            &mut self.estimated_net_usd_low,
            &mut self.estimated_net_usd_high,
            &mut self.estimated_unreported_usd,
            &mut self.estimated_unreported_usd_low,
            &mut self.estimated_unreported_usd_high,
            &mut self.estimated_cache_miss_usd,
        ];
        dollars.into_iter().for_each(|usd| *usd *= factor);
    }
}
