mod analyze;
mod body_reader;

use std::{pin::pin, time::Instant};

use http::Request;

use self::{
    analyze::{AnalysisError, analyze},
    body_reader::{BodyReader, Whole},
};
use super::{
    Body,
    error::ProxyError,
    facts::{APP_HEADER, Content, Facts, Judged, inspected_route, scope_of},
    stage::{Next, Stage, StageResult, layer},
};
use crate::{
    config::Mode,
    telemetry::metrics::{Uninspected, clean},
    wire::schema::MAX_LEVELS,
};

layer! {
    /// Reads a Messages request once and judges it, for [`Enforce`](super::Enforce) and
    /// [`Observe`](super::Observe). Its bytes go on as they came. Other routes stream through.
    Inspect
}

impl Stage for Inspect {
    async fn handle(self, mut request: Request<Body>, next: impl Next) -> StageResult {
        let app = request.headers_mut().remove(APP_HEADER).filter(|app| !app.is_empty());
        let Some(route) = inspected_route(&request) else {
            return next.run(request).await;
        };
        let (mut head, body) = request.into_parts();
        let mut facts = Facts {
            route,
            scope: scope_of(&head.headers),
            app: match app {
                Some(app) => clean(&String::from_utf8_lossy(app.as_bytes())),
                None => clean(&self.gateway.state.settings.server.app),
            },
            content: Content::default(),
        };

        let mode = self.gateway.state.policy.load().mode;
        let body = match BodyReader::new(&self.gateway, mode, &head.headers).read(body).await? {
            Ok(whole) => {
                if let Some(judged) = self.evaluate(&whole, &mut facts, mode).await? {
                    head.extensions.insert(judged);
                }
                whole.original.into()
            }
            Err(passing) => {
                self.gateway.pass_unread(passing.reason);
                passing.body
            }
        };
        head.extensions.insert(facts);
        next.run(Request::from_parts(head, body)).await
    }
}

impl Inspect {
    async fn evaluate(
        &self,
        whole: &Whole,
        facts: &mut Facts,
        mode: Mode,
    ) -> Result<Option<Judged>, ProxyError> {
        let started = Instant::now();
        let analyzed = self
            .gateway
            .catch_panic_async(pin!(analyze(&self.gateway, &whole.text, facts.route, facts.scope)))
            .await;
        self.gateway.state.metrics.traffic.own_time(started.elapsed());
        let reason = match analyzed {
            None => return Ok(None),
            Some(Ok((verdict, content))) => {
                facts.content = content;
                return Ok(
                    (!verdict.by_rule.is_empty()).then(|| Judged { verdict, text: whole.text.clone() })
                );
            }
            Some(Err(AnalysisError::SchemaTooDeep(pointer))) if mode == Mode::Enforce => {
                return Err(ProxyError::invalid(&format!(
                    "the schema at {pointer} nests deeper than {MAX_LEVELS} levels, the most that it judges \
                     in a programmatic tool. Flatten the schema, or let only the model call this tool."
                )));
            }
            Some(Err(AnalysisError::SchemaTooDeep(_) | AnalysisError::TooManyValues)) => {
                Uninspected::RequestTooComplex
            }
            Some(Err(AnalysisError::Malformed)) => Uninspected::RequestMalformed,
        };
        self.gateway.pass_unread(reason);
        Ok(None)
    }
}
