//! What a Message Batch cost.
//!
//! Its results can be fetched again, in any order, and a fetch can break off. So each fetch is summed, and a batch is
//! billed the most that any fetch has shown of each sum. That is never too much, and is exact once one fetch is whole.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Bill, Calling, Charge, ChargeDetail, ModelPrices, Prices, RecordDetail, terms};
use crate::wire::{Name, OTHER, ResponseSummary};

/// Further models in one fetch are summed as `other`, without a price.
const MAX_GROUPS: usize = 200;

/// By model and terms.
type Group = (Name, Name);

/// What an exchange did with a batch.
#[derive(Debug, Clone, Serialize)]
pub struct BatchActivity {
    pub id: Name,
    /// `None` for the request that created it.
    #[serde(flatten)]
    pub fetch: Option<BatchFetch>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct BatchFetch {
    /// Those that had succeeded.
    pub results: u64,
    /// It had every result, and all could be read.
    #[serde(rename = "complete")]
    pub is_complete: bool,
    #[serde(skip)]
    sums: BTreeMap<Group, GroupSum>,
    /// The label of its prices.
    #[serde(skip)]
    pub prices: Name,
}

#[derive(Debug, Clone)]
struct GroupSum {
    charge: ChargeDetail,
    prices: Option<ModelPrices>,
}

/// What the results of a Message Batch have added to the bill. A repeated fetch adds nothing, which only the
/// history can tell, so this comes a moment after the fetch's own record.
#[derive(Debug, Clone, Serialize)]
pub struct BatchBill {
    pub(crate) batch: Name,
    pub(crate) app: Name,
    pub(crate) charges: Vec<Charge>,
    /// The app that created the batch, once the batch has been billed in full.
    #[serde(skip)]
    pub(crate) metered_for: Option<Name>,
    /// The fetch's record, with these charges.
    #[serde(skip)]
    pub(crate) detail: RecordDetail,
}

impl BatchFetch {
    pub fn add(&mut self, result: &ResponseSummary, prices: &Prices) {
        self.results += 1;
        let bill = Bill::new(result, "", Calling::Unknown, prices);
        for (position, charge) in bill.iter().flat_map(|bill| &bill.charges).enumerate() {
            let mut group = (charge.model.clone(), terms::to_text(charge.terms, charge.tokens.all_input()));
            if self.sums.len() >= MAX_GROUPS && !self.sums.contains_key(&group) {
                group.0 = Name::const_new(OTHER);
            }
            let GroupSum { charge: sum, .. } = self.sums.entry(group).or_insert_with_key(|(model, _)| {
                let prices = prices.of_recorded_model(model);
                let (model, usd) = (model.clone(), prices.map(|_| 0.0));
                GroupSum {
                    charge: ChargeDetail { model, usd, terms: charge.terms, ..ChargeDetail::default() },
                    prices,
                }
            });
            sum.tokens = sum.tokens + charge.tokens;
            sum.web_searches += charge.web_searches;
            sum.usd = sum.usd.zip(charge.usd).map(|(sum, usd)| sum + usd);
            sum.responses += u64::from(position == 0);
            sum.largest_prompt = sum.largest_prompt.max(Some(charge.tokens.all_input()));
        }
    }

    /// Raises what has been `billed` for its batch to what this fetch has shown, and gives the difference.
    pub fn bill_beyond(&self, billed: &mut Vec<ChargeDetail>) -> Vec<ChargeDetail> {
        let mut added = Vec::new();
        for ((model, terms), GroupSum { charge, prices }) in &self.sums {
            let is_same =
                |it: &&mut ChargeDetail| it.model == model && terms::to_text(it.terms, it.prompt()) == terms;
            let Some(before) = billed.iter_mut().find(is_same) else {
                billed.push(charge.clone());
                added.push(charge.clone());
                continue;
            };
            let mut more = ChargeDetail {
                tokens: charge.tokens.zip_with(&before.tokens, |now, before| now.saturating_sub(*before)),
                web_searches: charge.web_searches.saturating_sub(before.web_searches),
                responses: charge.responses.saturating_sub(before.responses),
                ..charge.clone()
            };
            more.usd = prices.map(|prices| more.cost(&prices));
            before.tokens = before.tokens + more.tokens;
            before.web_searches += more.web_searches;
            before.responses += more.responses;
            added.extend((more.tokens.total() + more.web_searches + more.responses > 0).then_some(more));
        }
        added
    }

    /// About the memory that it takes.
    pub fn size(&self) -> usize {
        self.sums.len() * size_of::<(Group, GroupSum)>()
    }
}

impl BatchBill {
    pub(crate) fn new(batch: Name, detail: RecordDetail, metered_for: Option<Name>) -> Self {
        let charge = |charge: &ChargeDetail| Charge {
            model: detail.model_of(charge).clone(),
            tokens: charge.tokens,
            web_searches: charge.web_searches,
            usd: charge.usd,
            billed_separately: None,
            terms: charge.terms,
        };
        Self {
            batch,
            app: detail.app.clone(),
            charges: detail.charges.iter().map(charge).collect(),
            metered_for,
            detail,
        }
    }

    /// The batch's id.
    pub fn batch(&self) -> &str {
        &self.batch
    }

    /// The app that fetched the results.
    pub fn app(&self) -> &str {
        &self.app
    }

    /// `None` if a model in it has no price.
    pub fn billed_usd(&self) -> Option<f64> {
        self.charges.iter().map(|charge| charge.usd).sum()
    }
}
