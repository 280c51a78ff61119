//! Exports one OTLP span for each exchange, with the GenAI attributes and no content.

use std::{collections::HashMap, env, time::SystemTime};

use opentelemetry::{
    Array, Context, KeyValue, Value,
    propagation::TextMapPropagator,
    trace::{Span, SpanKind, Status, Tracer, TracerProvider},
};
use opentelemetry_http::HttpClient;
use opentelemetry_otlp::WithHttpConfig;
use opentelemetry_sdk::{
    Resource,
    propagation::TraceContextPropagator,
    trace::{SdkTracer, SdkTracerProvider},
};

use crate::{
    accounting::{ExchangeRecord, Outcome, RecordConsumer, RouteKind, RuleFinding, TraceContext},
    config::{StartError, UpstreamUrl},
};

pub const ENDPOINT_VARIABLE: &str = "OTEL_EXPORTER_OTLP_ENDPOINT";

pub struct SpanExporter {
    provider: SdkTracerProvider,
    tracer: SdkTracer,
    upstream: UpstreamUrl,
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// The collector that the standard variables name, if they ask for spans that the gateway can send.
pub fn endpoint() -> Option<String> {
    let is_off = variable("OTEL_SDK_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true"))
        || variable("OTEL_TRACES_EXPORTER").is_some_and(|exporters| !exporters.contains("otlp"));
    let endpoint = variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT").or_else(|| variable(ENDPOINT_VARIABLE));
    let endpoint = endpoint.filter(|_| !is_off)?;
    let protocol =
        variable("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL").or_else(|| variable("OTEL_EXPORTER_OTLP_PROTOCOL"));
    // An operator may set these for every container in a pod, which must not stop the traffic.
    if protocol.is_some_and(|protocol| protocol != "http/protobuf") {
        tracing::warn!("no spans are exported: the only OTLP protocol here is http/protobuf");
        return None;
    }
    Some(endpoint)
}

impl SpanExporter {
    pub fn new(upstream: UpstreamUrl, client: impl HttpClient + 'static) -> Result<Self, StartError> {
        let exporter =
            opentelemetry_otlp::SpanExporter::builder().with_http().with_http_client(client).build();
        let exporter = exporter.map_err(|error| StartError::new(ENDPOINT_VARIABLE, error))?;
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
        Ok(Self { tracer: provider.tracer("ptc-gateway"), provider, upstream })
    }

    fn attributes(&self, record: &ExchangeRecord) -> Vec<KeyValue> {
        let response = &record.response;
        let findings = RuleFinding::list(&record.findings);
        let error = record
            .error_type
            .as_deref()
            .filter(|_| matches!(record.outcome, Outcome::ApiError | Outcome::StreamError));
        let texts = [
            ("gen_ai.provider.name", Some("anthropic")),
            ("gen_ai.operation.name", (record.route == RouteKind::Messages).then_some("chat")),
            ("gen_ai.request.model", record.requested_model.as_deref()),
            ("gen_ai.response.id", response.response_id.as_deref()),
            ("gen_ai.response.model", response.model.as_deref()),
            ("gen_ai.conversation.id", record.conversation.as_deref()),
            ("server.address", Some(self.upstream.authority.host())),
            ("anthropic.request.id", Some(record.request_id.as_str())),
            ("ptc.app", Some(record.app.as_str())),
            ("ptc.route", Some(record.route.as_str())),
            ("ptc.outcome", Some(record.outcome.as_str())),
            ("ptc.findings", findings.as_deref()),
            ("error.type", error.or((record.outcome != Outcome::Ok).then_some(record.outcome.as_str()))),
        ];
        let tokens = response.tokens;
        let numbers = [
            ("server.port", Some(self.upstream.port().into())),
            ("http.response.status_code", record.status.map(u64::from)),
            // Unlike the API's `input_tokens`, this attribute includes the cached ones.
            ("gen_ai.usage.input_tokens", tokens.map(|tokens| tokens.all_input())),
            ("gen_ai.usage.output_tokens", tokens.map(|tokens| tokens.output)),
            ("gen_ai.usage.cache_read.input_tokens", tokens.map(|tokens| tokens.cache_read)),
            ("gen_ai.usage.cache_write.input_tokens", tokens.map(|tokens| tokens.cache_write())),
        ];
        let finish_reasons = response.stop_reason.as_ref().map(|reason| {
            let reasons = Value::Array(Array::String(vec![reason.to_string().into()]));
            KeyValue::new("gen_ai.response.finish_reasons", reasons)
        });
        (texts.into_iter().filter_map(|(key, text)| Some(KeyValue::new(key, text?.to_owned()))))
            .chain(numbers.into_iter().filter_map(|(key, number)| Some(KeyValue::new(key, number? as i64))))
            .chain(finish_reasons)
            .collect()
    }
}

impl RecordConsumer for SpanExporter {
    fn exchange(&self, record: &ExchangeRecord) {
        let name = match (record.route, &record.requested_model) {
            (RouteKind::Messages, Some(model)) => format!("chat {model}"),
            (RouteKind::Messages, None) => "chat".to_owned(),
            (route, _) => route.as_str().to_owned(),
        };
        let Ok(started) = SystemTime::try_from(record.started_at) else { return };
        let mut span = (self.tracer.span_builder(name))
            .with_kind(SpanKind::Client)
            .with_start_time(started)
            .with_attributes(self.attributes(record))
            .start_with_context(&self.tracer, &record.trace.as_ref().map_or_else(Context::new, parent));
        if record.outcome != Outcome::Ok {
            span.set_status(Status::error(record.outcome.as_str()));
        }
        span.end_with_timestamp(started + record.duration);
    }

    fn flush(&self) {
        // The collector's client has logged any failure.
        _ = self.provider.force_flush();
    }
}

fn parent(trace: &TraceContext) -> Context {
    let headers = [("traceparent", Some(&trace.traceparent)), ("tracestate", trace.tracestate.as_ref())];
    let headers: HashMap<_, _> =
        headers.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?.to_string()))).collect();
    TraceContextPropagator::new().extract_with_context(&Context::new(), &headers)
}
