//! Books one exchange: its results when the API takes them, its record, then its usage and estimate.

use std::time::{Duration, Instant};

use http::StatusCode;
use jiff::Timestamp;

use crate::{
    accounting::{EstimateParams, Generation, estimate},
    ledger::{Delivery, MINIMUM_CONTAINER_SECONDS, ObservedResponse, PendingWrite, ThreadState},
    proxy::{
        Gateway,
        facts::{Digest, DigestSlot, Facts},
    },
    telemetry::metrics::{Calling, Uninspected, clean},
    wire::{ErrorSubject, Name, ResponseSummary, Tool, ToolKind, Unreadable, Usage},
};

pub(super) struct Account {
    gateway: Gateway,
    facts: Facts,
    status: StatusCode,
    request_id: Option<Name>,
    delivery: Option<Delivery>,
    started: Instant,
    /// How long the container was paused for this request's results.
    waited: Duration,
    pub digest: DigestSlot,
}

impl Account {
    pub fn new(
        gateway: Gateway,
        facts: Facts,
        status: StatusCode,
        request_id: Option<&str>,
        delivery: Option<Delivery>,
        started: Instant,
    ) -> Self {
        Self {
            gateway,
            facts,
            status,
            request_id: request_id.map(Name::new),
            delivery: delivery.filter(|_| status.is_success()),
            started,
            waited: Duration::ZERO,
            digest: DigestSlot::default(),
        }
    }

    fn tool(&self, name: &str) -> Option<&Tool> {
        self.facts.content.toolbox.as_ref()?.named(name)
    }

    fn model<'a>(&'a self, summary: &'a ResponseSummary) -> &'a str {
        summary.model.as_deref().or(self.facts.content.model.as_deref()).unwrap_or_default()
    }

    /// Counts the request's results, unless the API has taken them before. Says whether it did.
    pub fn results_taken(&mut self) -> bool {
        let wait = match self.delivery.as_ref().map(Delivery::accept) {
            Some(None) => return false,
            accepted => accepted.flatten().and_then(|acceptance| acceptance.wait),
        };
        self.waited = wait.map_or(Duration::ZERO, |wait| wait.taken.min(wait.allowed));
        let (tools, app) = (&self.gateway.state.metrics.tools, &self.facts.app);
        for result in &self.facts.content.results {
            if result.programmatic {
                tools.programmatic_result(&result.tool, app, result.bytes, wait);
            } else {
                let (strict, recursive) =
                    self.tool(&result.tool).map_or((false, false), |tool| (tool.strict, tool.recursive));
                tools.direct_result(
                    &result.tool,
                    app,
                    result.bytes,
                    [strict, recursive, !result.is_all_text],
                );
            }
        }
        true
    }

    /// Puts the response into the ledger. A stream that adds to itself after its stop reason is put again.
    pub fn record(&self, summary: &ResponseSummary, is_first: bool) -> Option<PendingWrite> {
        if !self.status.is_success() {
            return None;
        }
        let content = &self.facts.content;
        let thread_state = || {
            let mut conversation = content.conversation.clone()?;
            conversation.extend(summary.steps());
            Some(ThreadState { toolbox: content.toolbox.clone()?, totals: conversation })
        };
        let observed = ObservedResponse {
            scope: self.facts.scope,
            app: &self.facts.app,
            summary,
            requested_container: content.container.as_ref(),
            thread: content.on_thread.then(thread_state),
            busy: if is_first { self.waited + self.started.elapsed() } else { Duration::ZERO },
        };
        let (mut seconds, written) = self.gateway.state.ledger.add_response(observed, Timestamp::now());
        // Attached files start a container even where no code runs, and no response names it.
        if is_first && content.attaches_files && content.container.is_none() && summary.container.is_none() {
            seconds = MINIMUM_CONTAINER_SECONDS;
        }
        if seconds > 0.0 {
            let is_free = content.toolbox.as_ref().is_some_and(|toolbox| toolbox.has(ToolKind::FilteringWeb));
            let usd = (!is_free).then(|| self.gateway.state.policy.load().prices.container_cost(seconds));
            self.gateway.state.metrics.billing.container_time(
                self.model(summary),
                &self.facts.app,
                seconds,
                usd,
            );
        }
        written
    }

    pub fn close(mut self, summary: &ResponseSummary, unreadable: Option<Unreadable>) {
        _ = self.digest.set(Digest {
            app: self.facts.app.clone(),
            requested_model: self.facts.content.model.clone(),
            id: summary.id.clone(),
            model: summary.model.as_deref().map(clean),
            stop_reason: summary.stop_reason.as_deref().map(clean),
            tokens: summary.usage.as_ref().map(|usage| usage.tokens),
            error: summary.error.as_ref().map(|error| clean(&error.kind)),
            complete: summary.complete,
            is_partial: !summary.complete && summary.usage.is_some() && unreadable.is_none(),
        });
        match unreadable {
            Some(Unreadable::Malformed) => self.gateway.pass_unread(Uninspected::ResponseMalformed),
            Some(Unreadable::TooLarge) => self.gateway.pass_unread(Uninspected::ResponseTooLarge),
            None => {}
        }
        if !self.status.is_success() {
            return self.learn_from_error(summary);
        }
        self.count_blocks(summary);
        let Some(usage) = &summary.usage else { return };
        self.bill(summary, usage);
        if !summary.complete {
            self.gateway.state.metrics.traffic.partial_responses.inc();
        } else if self.delivery.as_ref().is_none_or(Delivery::settle) && unreadable.is_none() {
            self.estimate(summary, usage);
        }
    }

    fn learn_from_error(&self, summary: &ResponseSummary) {
        let (state, content) = (&self.gateway.state, &self.facts.content);
        match (self.status, summary.error.as_ref().map(|error| error.subject), &content.container) {
            (StatusCode::NOT_FOUND, Some(ErrorSubject::ContainerNotFound), Some(container)) => {
                state.ledger.mark_gone(self.facts.scope, container, Timestamp::now());
            }
            (StatusCode::BAD_REQUEST, Some(ErrorSubject::Ptc), _) if content.looks_sound => {
                state.metrics.rules.unforeseen.inc();
                if let Some(left_out) = state.warnings.admit("unforeseen") {
                    let request_id = self.request_id.as_deref();
                    tracing::warn!(
                        request_id,
                        left_out,
                        "the API refused a request over PTC, and no rule foresaw it"
                    );
                }
            }
            _ => {}
        }
    }

    fn count_blocks(&self, summary: &ResponseSummary) {
        let state = &self.gateway.state;
        let metrics = &state.metrics;
        if let Some(reason) = &summary.stop_reason {
            metrics.traffic.stop_reason(reason);
        }
        if let Some(error) = &summary.error {
            metrics.traffic.stream_error(&error.kind);
            if let Some(left_out) = state.warnings.admit("stream_error") {
                let (kind, request_id) = (clean(&error.kind), self.request_id.as_deref());
                tracing::warn!(
                    kind = kind.as_str(),
                    request_id,
                    left_out,
                    "the API sent an error within a 200"
                );
            }
        }
        for run in summary.runs() {
            metrics.traffic.code_runs.inc();
            metrics.ledger.timeouts.inc_by(run.timeouts);
            if let Some(code) = &run.error_code {
                metrics.traffic.code_error(code);
            }
        }
        for call in summary.calls() {
            let against_callers = !call.programmatic && self.tool(&call.tool).is_some_and(Tool::is_code_only);
            metrics.tools.call(call, &self.facts.app, against_callers);
        }
    }

    /// Whether the exchange shows code calling the client's tools.
    fn has_programmatic_calls(&self, summary: &ResponseSummary) -> bool {
        self.delivery.is_some() || summary.calls().any(|call| call.programmatic)
    }

    fn bill(&self, summary: &ResponseSummary, usage: &Usage) {
        let (billing, app, model) =
            (&self.gateway.state.metrics.billing, &self.facts.app, self.model(summary));
        if usage.billed_nothing() {
            if summary.complete && self.has_programmatic_calls(summary) {
                billing.unsampled(model, app);
            }
            if usage.web_searches == 0 {
                return;
            }
        }
        let calling = match &self.facts.content.toolbox {
            Some(toolbox) if toolbox.has_programmatic() => Calling::Programmatic,
            _ if self.has_programmatic_calls(summary) => Calling::Programmatic,
            Some(toolbox) if !toolbox.tools.is_empty() => Calling::Direct,
            Some(_) => Calling::None,
            None => Calling::Unknown,
        };
        let prices = &self.gateway.state.policy.load().prices;
        let rates = prices.rates(model, usage);
        let usd = rates.map(|rates| rates.cost(&usage.tokens) + prices.web_search_cost(usage.web_searches));
        billing.bill(model, app, calling, 1, &usage.tokens, usd);
        for iteration in &usage.iterations {
            let alone = usage.of_iteration(iteration);
            let model = iteration.model.as_deref().unwrap_or(model);
            let usd = prices.rates(model, &alone).map(|rates| rates.cost(&alone.tokens));
            billing.bill(model, app, calling, 0, &alone.tokens, usd);
        }
    }

    fn estimate(&mut self, summary: &ResponseSummary, usage: &Usage) {
        let conversation = self.facts.content.conversation.take();
        let (Some(mut conversation), Some(toolbox)) = (conversation, &self.facts.content.toolbox) else {
            return;
        };
        let pays_prompt = toolbox.has_own_programmatic();
        if !pays_prompt && !conversation.has_tool_traffic() && !self.has_programmatic_calls(summary) {
            return;
        }
        let (state, app, model) = (&self.gateway.state, &self.facts.app, self.model(summary));
        let prices = &state.policy.load().prices;
        let params = EstimateParams {
            bytes_per_token: state.calibrator.bytes_per_token(Generation::of(model)),
            rates: prices.rates(model, usage).unwrap_or_default(),
            context_window: prices.context_window(model),
            trims_context_at: self.facts.content.trims_context_at,
            prompt_tokens: if pays_prompt { state.settings.savings.prompt_tokens.into() } else { 0 },
        };
        let Some(estimate) = estimate(&mut conversation, summary, &params) else { return };
        if estimate.avoided.tokens + estimate.overhead.tokens > 0.0 {
            state.metrics.billing.estimate(model, app, &estimate);
        }
        estimate.tools.iter().for_each(|share| state.metrics.tools.share(share, app));
    }
}
