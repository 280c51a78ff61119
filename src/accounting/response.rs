//! Computes the part of a record that comes from the API's response.

use std::ops::Add;

use serde::Serialize;

use super::{
    Amount, AmountRange, Bill, CacheFigures, Calibration, Calling, Prices, RequestSummary, Saving,
    ToolActivity, Wait,
    bill::is_free_refusal,
    estimate::{EstimateParams, ToolShare, estimate},
    token_estimator::TokenEstimator,
    tools::ToolActivities,
};
use crate::wire::{
    ErrorSubject, Name, ResponseSummary, ScriptEnding, TextKind, Tokens, ToolKind, UNKNOWN, Usage,
    abbreviate, sanitize,
};

/// A request, the API's response to it, and what the ledger knows of both.
pub struct Observation<'a> {
    pub request: &'a RequestSummary,
    pub status: u16,
    pub response: &'a ResponseSummary,
    /// No part of the response was skipped as malformed or too large.
    pub is_fully_read: bool,
    /// The request delivers results to paused code.
    pub resumes_code: bool,
    /// The API has accepted those results before.
    pub repeats_results: bool,
    /// An earlier response to those results has been estimated.
    pub repeats_estimate: bool,
    pub wait: Option<Wait>,
    /// The container time that the exchange adds to the bill.
    pub container_seconds: f64,
    pub cache: Option<&'a CacheFigures>,
}

/// What turns tokens and bytes into dollars.
pub struct Pricing<'a> {
    pub prices: &'a Prices,
    pub label: &'a Name,
    pub calibration: &'a Calibration,
    /// What PTC adds to the prompt.
    pub prompt_tokens: u64,
}

impl Pricing<'_> {
    fn estimators(&self, model: &str) -> [TokenEstimator; 3] {
        TokenEstimator::for_each_bound(self.calibration, self.prices.resolve(model))
    }
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct ResponseFigures {
    pub response_id: Option<Name>,
    /// The model that answered.
    pub model: Option<Name>,
    pub stop_reason: Option<Name>,
    /// The top-level `usage`, without declined attempts, compactions and advisors.
    pub tokens: Option<Tokens>,
    /// The message ended early, so its usage is known only in part.
    pub partial: bool,
    /// Some or all of its usage was not reported, or could not be read.
    #[serde(skip)]
    pub lacks_usage: bool,
    /// A relay spliced several messages into the stream. The bill has them all, and the rest is the last one's.
    pub spliced: bool,
    /// Code resumed and paused again without the model, so nothing was billed.
    pub unsampled: bool,
    /// The API answered 400 about tools, and no rule had found a reason.
    pub unforeseen_refusal: bool,
    /// The model refused before any output, in a category that is not billed.
    pub free_refusal: bool,
    pub bill: Option<Bill>,
    /// The label of the prices that its dollars are at.
    #[serde(skip)]
    pub prices: Name,
    /// The model has prices. Otherwise the estimates' dollars are unknown, and stand at zero.
    #[serde(skip)]
    pub is_priced: bool,
    #[serde(rename = "estimated")]
    pub saving: Option<Saving>,
    /// The output that a stream carried, but broke off before reporting. It is not in the bill.
    #[serde(rename = "estimated_unreported_output")]
    pub unreported_output: Option<AmountRange>,
    #[serde(flatten)]
    pub cache: CacheFigures,
    pub tools: Vec<ToolActivity>,
    pub code_runs: u64,
    /// The `error_code` of each run that failed.
    pub code_errors: Vec<Name>,
    /// Those that ended in an exception or with an error code. One that timed out on a call counts with its tool.
    pub failed_scripts: u64,
    pub container: Option<ContainerUse>,
    pub wait: Option<Wait>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ContainerUse {
    /// Abbreviated. `None` where attached files started a container that no response names.
    pub id: Option<Name>,
    #[serde(rename = "estimated_seconds")]
    pub seconds: f64,
    #[serde(rename = "estimated_usd")]
    pub usd: f64,
    /// Container time is free beside a web tool that filters in code.
    pub free: bool,
}

impl ResponseFigures {
    pub fn new(observed: &Observation, pricing: &Pricing) -> Self {
        let Observation { request, response, .. } = *observed;
        if !(200..300).contains(&observed.status) || response.is_only_an_error() {
            let is_about_tools =
                response.error.as_ref().is_some_and(|error| error.subject == ErrorSubject::Tools);
            let unforeseen_refusal = observed.status == 400 && is_about_tools && request.looks_valid;
            return Self { unforeseen_refusal, ..Self::default() };
        }

        let usage = response.usage.as_ref();
        let free_refusal = is_free_refusal(response, pricing.prices);
        let shares = usage
            .filter(|_| !free_refusal)
            .and_then(|usage| observed.estimate(usage, pricing))
            .unwrap_or_default();
        Self {
            response_id: response.id.as_deref().map(sanitize),
            model: response.model.as_deref().map(sanitize),
            stop_reason: response.stop_reason.as_deref().map(sanitize),
            tokens: usage.map(|usage| usage.tokens),
            partial: usage.is_some() && !response.complete,
            lacks_usage: !observed.is_fully_read || response.messages().any(ResponseSummary::lacks_usage),
            spliced: !response.superseded.is_empty(),
            unsampled: usage.is_some_and(Usage::billed_nothing)
                && response.complete
                && observed.has_programmatic_calls(),
            unforeseen_refusal: false,
            free_refusal,
            bill: Bill::new(
                response,
                request.model.as_deref().unwrap_or_default(),
                observed.calling(),
                pricing.prices,
            ),
            prices: pricing.label.clone(),
            is_priced: pricing.prices.is_priced(observed.model().unwrap_or_default()),
            saving: (shares.iter().map(|share| share.saving).reduce(Saving::add))
                .filter(|saving| saving.avoided.tokens + saving.overhead.tokens > 0.0),
            unreported_output: (response.messages())
                .filter_map(|message| observed.unreported_output(message, pricing))
                .reduce(AmountRange::add),
            cache: observed.cache.filter(|_| !free_refusal).cloned().unwrap_or_default(),
            tools: observed.tools(&shares),
            code_runs: response.runs().count() as u64,
            code_errors: response.runs().filter_map(|run| run.error_code.as_deref()).map(sanitize).collect(),
            failed_scripts: response
                .runs()
                .filter(|run| run.is_script && run.ending == ScriptEnding::Failed)
                .count() as u64,
            container: observed.container(pricing.prices),
            wait: observed.wait,
        }
    }

    /// A library user's layer may send a request again. The last response describes the exchange, and what
    /// earlier ones cost or counted is added to it.
    pub fn replace(&mut self, latest: Self) {
        let earlier = std::mem::replace(self, latest);
        self.bill = merge(self.bill.take(), earlier.bill, |mut bill, earlier| {
            bill.charges.extend(earlier.charges);
            bill
        });
        self.container = merge(self.container.take(), earlier.container, |latest, earlier| ContainerUse {
            seconds: latest.seconds + earlier.seconds,
            usd: latest.usd + earlier.usd,
            ..latest
        });
        self.saving = merge(self.saving, earlier.saving, Saving::add);
        self.unreported_output = merge(self.unreported_output, earlier.unreported_output, AmountRange::add);
        self.wait = self.wait.or(earlier.wait);
        self.cache.miss = self.cache.miss.take().or(earlier.cache.miss);
        self.tools.extend(earlier.tools);
    }
}

fn merge<T>(one: Option<T>, other: Option<T>, combine: impl FnOnce(T, T) -> T) -> Option<T> {
    match (one, other) {
        (Some(one), Some(other)) => Some(combine(one, other)),
        (one, other) => one.or(other),
    }
}

impl Observation<'_> {
    fn model(&self) -> Option<&str> {
        self.response.model.as_deref().or(self.request.model.as_deref())
    }

    fn has_programmatic_calls(&self) -> bool {
        self.resumes_code || self.response.calls().any(|call| call.programmatic)
    }

    fn calling(&self) -> Calling {
        match &self.request.toolbox {
            Some(toolbox) if toolbox.has_programmatic() => Calling::Programmatic,
            _ if self.has_programmatic_calls() => Calling::Programmatic,
            Some(toolbox) if !toolbox.tools.is_empty() => Calling::Direct,
            Some(_) => Calling::None,
            None => Calling::Unknown,
        }
    }

    fn estimate(&self, usage: &Usage, pricing: &Pricing) -> Option<Vec<ToolShare>> {
        if !self.response.complete || !self.is_fully_read || self.repeats_estimate {
            return None;
        }
        let (totals, toolbox) = (self.request.totals.as_ref()?, self.request.toolbox.as_ref()?);
        // Removing or replacing a tool leaves the cached prefix as it is, so PTC's prompt may stay. Where earlier
        // results are still counted as saved, so is that cost.
        let pays_prompt =
            toolbox.has_own_programmatic() || toolbox.changed && totals.has_programmatic_calls();
        if !pays_prompt && !totals.has_tool_traffic() && !self.has_programmatic_calls() {
            return None;
        }
        let model = self.model().unwrap_or_default();
        let params = EstimateParams {
            estimators: pricing.estimators(model),
            tariff: pricing.prices.tariff(model, usage.terms),
            context_window: pricing.prices.context_window(model),
            trims_context_at: self.request.trims_context_at,
            prompt_tokens: if pays_prompt { pricing.prompt_tokens } else { 0 },
        };
        Some(estimate(totals.clone(), self.response, &params))
    }

    fn unreported_output(&self, message: &ResponseSummary, pricing: &Pricing) -> Option<AmountRange> {
        let output = message.unreported_output;
        let usage = message.usage.as_ref().filter(|_| output.prose + output.code > 0)?;
        let model = message.unreported_fallback().or(message.model.as_ref()).map(Name::as_str);
        let model = model.or(self.model()).unwrap_or_default();
        let rate = pricing.prices.rates(model, usage).unwrap_or_default().output;
        let [low, central, high] = pricing.estimators(model).map(|estimator| {
            let tokens =
                estimator.text(output.prose, TextKind::Prose) + estimator.text(output.code, TextKind::Code);
            Amount::priced(tokens, rate)
        });
        Some(AmountRange { low, central, high })
    }

    fn tools(&self, shares: &[ToolShare]) -> Vec<ToolActivity> {
        let mut tools = ToolActivities::default();
        if !self.repeats_results {
            tools.add_results(self.request);
        }
        self.response.calls().for_each(|call| tools.add_call(call, self.request));
        for (tool, &count) in self.response.runs().flat_map(|run| &run.timeouts) {
            tools.add_timeouts(if self.request.mentions_tool(tool) { tool } else { UNKNOWN }, count);
        }
        shares.iter().for_each(|share| tools.add_share(share));
        if let Some(head) = self.cache.and_then(|cache| cache.head_with_many_tools.as_ref()) {
            tools.0.iter_mut().for_each(|tool| tool.definition_bytes = head.bytes_of_tool(&tool.tool));
        }
        tools.0
    }

    fn container(&self, prices: &Prices) -> Option<ContainerUse> {
        let named = self.response.container.as_ref().map(|container| &container.id);
        let id = named.or(self.request.container.as_ref());
        let free = self.request.toolbox.as_ref().is_some_and(|toolbox| toolbox.has(ToolKind::FilteringWeb));
        (id.is_some() || self.container_seconds > 0.0).then(|| ContainerUse {
            id: id.map(|id| abbreviate(id)),
            seconds: self.container_seconds,
            usd: if free { 0.0 } else { prices.container_cost(self.container_seconds) },
            free,
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{
        accounting::{
            CallCounts, ConversationTotals, ToolResult,
            fixtures::{MODEL, assert_close, response},
        },
        wire::{Request, json::Document},
    };

    /// Delivers one result of 22,000 bytes of data, which is 10,000 tokens, to the script `srvtoolu_1`.
    fn resumption() -> RequestSummary {
        let caller = json!({"type": "code_execution_20260120", "tool_id": "srvtoolu_1"});
        let text = json!({
            "tools": [{"name": "query", "allowed_callers": ["code_execution_20260120"]}],
            "messages": [
                {"role": "assistant", "content": [
                    {"type": "server_tool_use", "id": "srvtoolu_1", "name": "code_execution", "input": {"code": "x".repeat(553)}},
                    {"type": "tool_use", "id": "toolu_1", "name": "query", "input": {"region": "Scandinavia"}, "caller": caller},
                ]},
                {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "toolu_1", "content": "1".repeat(22_000)}]},
            ],
        });
        let text = text.to_string();
        let document = Document::parse(text.as_bytes()).unwrap();
        let request = Request::read(document.root());
        let mut totals = ConversationTotals::default();
        totals.extend(request.messages.steps());
        RequestSummary {
            looks_valid: true,
            toolbox: Some(request.toolbox.clone()),
            totals: Some(totals),
            results: vec![ToolResult {
                tool: "query".into(),
                programmatic: true,
                bytes: 22_000,
                is_all_text: true,
            }],
            ..RequestSummary::default()
        }
    }

    fn finished(model: &str, stderr: &str) -> Value {
        let output = json!({"stdout": "1".repeat(88), "stderr": stderr});
        json!({
            "model": model,
            "content": [{"type": "code_execution_tool_result", "tool_use_id": "srvtoolu_1", "content": output}, {"type": "text"}],
            "usage": {"input_tokens": 3000, "output_tokens": 100},
        })
    }

    fn figures(response: &ResponseSummary, edit: impl FnOnce(&mut Observation)) -> ResponseFigures {
        let mut observed = Observation {
            request: &resumption(),
            status: 200,
            response,
            is_fully_read: true,
            resumes_code: true,
            repeats_results: false,
            repeats_estimate: false,
            wait: None,
            container_seconds: 0.0,
            cache: None,
        };
        edit(&mut observed);
        let pricing = Pricing {
            prices: &Prices::default(),
            label: &Name::default(),
            calibration: &Calibration::default(),
            prompt_tokens: 2500,
        };
        ResponseFigures::new(&observed, &pricing)
    }

    #[test]
    fn a_finished_run_has_its_bill_its_estimate_and_its_tools_share() {
        let figures = figures(&response(finished(MODEL, "")), |_| {});
        assert_close(figures.bill.unwrap().usd().unwrap(), 0.012 + 0.002);
        // The second response of the worked example in docs/design/estimate.md.
        let saving = figures.saving.unwrap();
        assert_eq!((saving.avoided.tokens.round(), saving.overhead.tokens.round()), (10_108.0, 2780.0));
        assert_close(saving.net().central.usd, 0.0412 - 0.01112);
        let [tool] = &figures.tools[..] else { panic!("{:?}", figures.tools) };
        assert_eq!(
            (tool.saving, tool.programmatic),
            (saving, CallCounts { calls: 0, results: 1, result_bytes: 22_000 })
        );
    }

    #[test]
    fn a_repeat_is_billed_again_but_adds_no_result_and_no_saving() {
        let figures = figures(&response(finished(MODEL, "")), |observed| {
            (observed.repeats_results, observed.repeats_estimate) = (true, true);
        });
        assert!(figures.bill.is_some());
        assert_eq!((figures.saving, figures.tools), (None, Vec::new()));
    }

    #[test]
    fn a_second_try_adds_its_bill_and_keeps_what_only_the_first_counted() {
        let response = response(finished(MODEL, ""));
        let first = figures(&response, |observed| observed.container_seconds = 300.0);
        let mut both = first.clone();
        both.replace(figures(&response, |observed| {
            (observed.repeats_results, observed.repeats_estimate, observed.container_seconds) =
                (true, true, 5.0);
        }));
        assert_close(both.bill.unwrap().usd().unwrap(), 0.028);
        assert_eq!(
            (both.saving, both.tools, both.container.unwrap().seconds),
            (first.saving, first.tools, 305.0)
        );
    }

    #[test]
    fn a_response_that_is_cut_or_read_in_part_is_billed_but_not_estimated() {
        let whole = response(finished(MODEL, ""));
        let mut cut = whole.clone();
        cut.complete = false;
        let (cut, skipped) =
            (figures(&cut, |_| {}), figures(&whole, |observed| observed.is_fully_read = false));
        assert_eq!((cut.partial, skipped.partial), (true, false));
        for figures in [cut, skipped] {
            assert!(figures.bill.is_some() && figures.saving.is_none());
        }
    }

    #[test]
    fn a_model_without_prices_has_tokens_and_no_dollar_figure() {
        let figures = json!(figures(&response(finished("claude-next-9", "")), |_| {}));
        assert_eq!(figures["bill"]["charges"][0]["usd"], Value::Null);
        assert_eq!(figures["estimated"]["overhead"], json!({"tokens": 2780.0}));
    }

    #[test]
    fn a_resumption_that_pauses_again_is_unsampled_and_earns_nothing() {
        let figures = figures(&response(json!({"model": MODEL, "usage": {"input_tokens": 0}})), |_| {});
        assert!(figures.unsampled && figures.bill.is_none() && figures.saving.is_none());
    }

    #[test]
    fn only_a_400_about_tools_is_unforeseen_and_an_error_counts_no_result() {
        for (status, message, expected) in
            [(400, "bad caller", true), (400, "too long", false), (500, "bad caller", false)]
        {
            let error = response(json!({"error": {"message": message}}));
            let figures = figures(&error, |observed| observed.status = status);
            assert_eq!(
                (figures.unforeseen_refusal, figures.tools),
                (expected, Vec::new()),
                "{status} {message}"
            );
        }
    }
}
