//! Follows the responses that cost money besides those of the Messages route.

use std::sync::Arc;

use bytes::Bytes;
use http::{Response, header};

use super::{observer::ObserverContext, reader::ResponseReader};
use crate::{
    accounting::{Observation, Pricing, RequestSummary, ResponseFigures, Uninspected},
    body::Body,
    proxy::{
        exchange::Exchange,
        headers::{self, MeteredRoute},
        observed_body::{BodyObserver, Ending, Release, observe},
        panic::catch_panic,
    },
};

/// `response` has a success status.
pub(super) fn follow(
    context: Arc<ObserverContext>,
    exchange: Exchange,
    route: MeteredRoute,
    response: Response<Body>,
) -> Response<Body> {
    let (is_stream, encoding) =
        (headers::is_stream(response.headers()), response.headers().get(header::CONTENT_ENCODING));
    let reader = ResponseReader::new(is_stream, encoding, false, false).map(|mut reader| match route {
        MeteredRoute::ChatCompletions => {
            reader.expect_chat();
            Reader::Chat(reader)
        }
    });
    if reader.is_none() {
        exchange.passed_unread(Uninspected::ResponseEncoding);
    }
    response.map(|body| observe(body, Observer { context, exchange, reader }))
}

struct Observer {
    context: Arc<ObserverContext>,
    exchange: Exchange,
    /// `None` if nothing can be read, as after a panic.
    reader: Option<Reader>,
}

enum Reader {
    Chat(ResponseReader),
}

impl Observer {
    fn step(&mut self, step: impl FnOnce(Reader, &Self) -> Option<Reader>) -> Release {
        if let Some(reader) = self.reader.take() {
            self.reader = catch_panic(|| step(reader, self)).unwrap_or_else(|| {
                self.exchange.passed_unread(Uninspected::Panic);
                None
            });
        }
        Release::Now
    }

    fn finish_chat(&self, reader: &ResponseReader) {
        let (policy, response) = (self.context.recorder.policy.load(), reader.summary());
        reader.unreadable().into_iter().for_each(|reason| self.exchange.passed_unread(reason));
        let observed = Observation {
            request: &RequestSummary::default(),
            status: 200,
            response,
            is_fully_read: true,
            resumes_code: false,
            repeats_results: false,
            repeats_estimate: false,
            wait: None,
            container_seconds: 0.0,
            cache: None,
        };
        let calibration = &self.context.calibrator.calibration();
        let pricing =
            Pricing { prices: &policy.prices, label: &policy.price_label, calibration, prompt_tokens: 0 };
        self.exchange.read(response, reader.lacks_ending(), ResponseFigures::new(&observed, &pricing));
    }
}

impl BodyObserver for Observer {
    fn frame(&mut self, data: &Bytes) -> Release {
        self.step(|mut reader, this| {
            match &mut reader {
                Reader::Chat(reader) => reader.push(data, &this.context.budget),
            }
            Some(reader)
        })
    }

    fn end(mut self, ending: Ending) -> Release {
        self.step(|reader, this| {
            match reader {
                Reader::Chat(mut reader) => {
                    if ending == Ending::Clean {
                        reader.finish();
                    }
                    this.finish_chat(&reader);
                }
            }
            None
        })
    }
}
