//! Exports one span for each exchange over OTLP/HTTP, with the GenAI attributes and no content.

use std::env;

use http::{HeaderMap, Request, StatusCode};
use opentelemetry::{
    Array, KeyValue, Value,
    propagation::TextMapPropagator,
    trace::{Span as _, SpanKind, Status, Tracer, TracerProvider},
};
use opentelemetry_http::HeaderExtractor;
use opentelemetry_otlp::{SpanExporter, WithHttpConfig};
use opentelemetry_sdk::{
    Resource,
    propagation::TraceContextPropagator,
    trace::{self, SdkTracer, SdkTracerProvider},
};

use crate::{body::Body, config::StartError, proxy::facts::Digest};
use crate::{
    config::Settings,
    telemetry::metrics::{Outcome, RouteLabel, clean},
};

const ENDPOINT: &str = "OTEL_EXPORTER_OTLP_ENDPOINT";

pub(crate) struct Exporter {
    provider: SdkTracerProvider,
    tracer: SdkTracer,
    server: String,
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

impl Exporter {
    /// `None` unless the standard variables name an endpoint.
    pub fn from_environment(settings: &Settings) -> Result<Option<Self>, StartError> {
        let is_off = variable("OTEL_SDK_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true"))
            || variable("OTEL_TRACES_EXPORTER").is_some_and(|exporters| !exporters.contains("otlp"));
        let endpoint = variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT").or_else(|| variable(ENDPOINT));
        let Some(endpoint) = endpoint.filter(|_| !is_off) else { return Ok(None) };
        let protocol = variable("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL")
            .or_else(|| variable("OTEL_EXPORTER_OTLP_PROTOCOL"));
        // An operator may set these for every container in a pod, which must not stop the traffic.
        if protocol.is_some_and(|protocol| protocol != "http/protobuf") {
            tracing::warn!("no spans are exported: the only OTLP protocol here is http/protobuf");
            return Ok(None);
        }

        let origin = endpoint.parse().map_err(|error| StartError::new(ENDPOINT, error))?;
        let sender = crate::upstream::CollectorClient::new(settings, &origin)?;
        let exporter = SpanExporter::builder().with_http().with_http_client(sender).build();
        let exporter = exporter.map_err(|error| StartError::new(ENDPOINT, error))?;
        let mut resource = Resource::builder();
        let is_named = variable("OTEL_SERVICE_NAME").is_some()
            || variable("OTEL_RESOURCE_ATTRIBUTES")
                .is_some_and(|attributes| attributes.contains("service.name="));
        if !is_named {
            resource = resource.with_service_name("ptc-gateway");
        }
        let provider = SdkTracerProvider::builder()
            .with_resource(resource.build())
            .with_batch_exporter(exporter)
            .build();
        Ok(Some(Self {
            tracer: provider.tracer("ptc-gateway"),
            provider,
            server: settings.upstream.url.authority.host().to_owned(),
        }))
    }

    /// The span is a child of the request's `traceparent`, which itself passes unchanged.
    pub fn start(&self, route: RouteLabel, request: &Request<Body>) -> Span {
        let headers: &HeaderMap = request.headers();
        let parent = TraceContextPropagator::new().extract(&HeaderExtractor(headers));
        let is_chat = route == RouteLabel::Messages;
        let mut attributes = vec![
            KeyValue::new("gen_ai.provider.name", "anthropic"),
            KeyValue::new("server.address", self.server.clone()),
            KeyValue::new("ptc.route", route.as_str()),
        ];
        attributes.extend(is_chat.then(|| KeyValue::new("gen_ai.operation.name", "chat")));
        let builder = self.tracer.span_builder(if is_chat { "chat" } else { route.as_str() });
        Span(
            builder
                .with_kind(SpanKind::Client)
                .with_attributes(attributes)
                .start_with_context(&self.tracer, &parent),
        )
    }

    pub async fn flush(&self) {
        let provider = self.provider.clone();
        _ = tokio::task::spawn_blocking(move || provider.shutdown()).await;
    }
}

pub(crate) struct Span(trace::Span);

impl Span {
    pub fn end(
        mut self,
        outcome: Outcome,
        status: Option<StatusCode>,
        digest: Option<&Digest>,
        request_id: Option<&str>,
        findings: Option<&str>,
    ) {
        self.text("ptc.outcome", Some(outcome.as_str()));
        self.text("ptc.findings", findings);
        self.text("anthropic.request.id", request_id);
        if let Some(status) = status {
            self.number("http.response.status_code", status.as_u16().into());
        }
        if let Some(digest) = digest {
            self.describe(digest);
        }
        if outcome != Outcome::Ok {
            self.text(
                "error.type",
                digest.and_then(|digest| digest.error.as_deref()).or(Some(outcome.as_str())),
            );
            self.0.set_status(Status::error(outcome.as_str()));
        }
        self.0.end();
    }

    fn describe(&mut self, digest: &Digest) {
        if let Some(model) = digest.requested_model.as_deref().map(clean) {
            self.0.update_name(format!("chat {model}"));
            self.text("gen_ai.request.model", Some(&model));
        }
        self.text("ptc.app", Some(&digest.app));
        self.text("gen_ai.response.id", digest.id.as_deref());
        self.text("gen_ai.response.model", digest.model.as_deref());
        if let Some(reason) = &digest.stop_reason {
            let reasons = Value::Array(Array::String(vec![reason.to_string().into()]));
            self.0.set_attribute(KeyValue::new("gen_ai.response.finish_reasons", reasons));
        }
        if let Some(tokens) = digest.tokens {
            // Unlike the API's `input_tokens`, this attribute includes the cached ones.
            self.number("gen_ai.usage.input_tokens", tokens.all_input());
            self.number("gen_ai.usage.output_tokens", tokens.output);
            self.number("gen_ai.usage.cache_read.input_tokens", tokens.cache_read);
            self.number(
                "gen_ai.usage.cache_creation.input_tokens",
                tokens.cache_write_5m + tokens.cache_write_1h,
            );
        }
    }

    fn text(&mut self, key: &'static str, value: Option<&str>) {
        if let Some(value) = value {
            self.0.set_attribute(KeyValue::new(key, value.to_owned()));
        }
    }

    fn number(&mut self, key: &'static str, value: u64) {
        self.0.set_attribute(KeyValue::new(key, value as i64));
    }
}
