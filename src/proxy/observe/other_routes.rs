//! Follows the responses that cost money besides those of the Messages route.

use std::sync::Arc;

use bytes::Bytes;
use http::{Response, StatusCode, header};

use super::{batch_results::BatchResultsReader, observer::ObserverContext, reader::ResponseReader};
use crate::{
    accounting::{
        BatchActivity, BatchFetch, Observation, Pricing, RequestSummary, ResponseFigures, Uninspected,
    },
    body::Body,
    proxy::{
        exchange::Exchange,
        headers::{self, MeteredRoute},
        observed_body::{BodyObserver, Ending, Release, observe},
        panic::catch_panic,
    },
    wire::{Name, conversation_id},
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
    let of_message = || ResponseReader::new(is_stream, encoding, false, false);
    let reader = match route {
        MeteredRoute::ChatCompletions => of_message().map(|mut reader| {
            reader.expect_chat();
            Reader::Chat(reader)
        }),
        MeteredRoute::BatchCreation => of_message().map(Reader::BatchCreation),
        MeteredRoute::BatchResults(id) => {
            // A range of the results is not all of them.
            let is_whole = response.status() == StatusCode::OK;
            let reader = BatchResultsReader::new(encoding, context.recorder.policy.load_full());
            reader.map(|reader| Reader::BatchResults { reader, id, is_whole })
        }
    };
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
    BatchCreation(ResponseReader),
    BatchResults { reader: BatchResultsReader, id: Name, is_whole: bool },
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

    fn finish_batch(&self, id: Name, fetch: Option<BatchFetch>) {
        self.exchange.name_conversation(|| Some(id.clone()));
        self.exchange.record(|record| record.batch = Some(Box::new(BatchActivity { id, fetch })));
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
                Reader::Chat(reader) | Reader::BatchCreation(reader) => {
                    reader.push(data, &this.context.budget)
                }
                Reader::BatchResults { reader, .. } => reader.push(data, &this.context.budget),
            }
            Some(reader)
        })
    }

    fn end(mut self, ending: Ending) -> Release {
        self.step(|mut reader, this| {
            if let (Reader::Chat(reader) | Reader::BatchCreation(reader), Ending::Clean) =
                (&mut reader, ending)
            {
                reader.finish();
            }
            match reader {
                Reader::Chat(reader) => this.finish_chat(&reader),
                Reader::BatchCreation(reader) => {
                    reader.summary().id.iter().for_each(|id| this.finish_batch(conversation_id(id), None));
                }
                Reader::BatchResults { reader, id, is_whole } => {
                    let (fetch, unread) = reader.finish(is_whole && ending == Ending::Clean);
                    unread.into_iter().for_each(|reason| this.exchange.passed_unread(reason));
                    this.finish_batch(id, Some(fetch));
                }
            }
            None
        })
    }
}
