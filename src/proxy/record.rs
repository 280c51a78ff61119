use std::sync::Arc;

use http::Request;

use super::{
    exchange::Exchange,
    gateway::Gateway,
    recorder::Recorder,
    stage::{Next, Position, Stage, StageResult, impl_layer},
};
use crate::body::Body;

/// Marks where an exchange begins and ends. However it ends, its [record](crate::ExchangeRecord) goes
/// to the metrics, the log and the other [consumers](crate::RecordConsumer).
///
/// In a stack without this layer, the outermost of the gateway's layers takes its place.
#[derive(Clone)]
pub struct Record(Arc<Recorder>);

impl_layer!(Record);

impl Record {
    /// The layer, for this gateway's consumers.
    pub fn new(gateway: &Gateway) -> Self {
        Self(gateway.recorder.clone())
    }
}

impl Stage for Record {
    const POSITION: Position = Position::Record;

    fn recorder(&self) -> &Arc<Recorder> {
        &self.0
    }

    fn handle(
        self,
        _: Exchange,
        request: Request<Body>,
        next: impl Next,
    ) -> impl Future<Output = StageResult> + Send {
        next.run(request)
    }
}
