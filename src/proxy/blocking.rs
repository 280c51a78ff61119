//! Runs heavy work on threads of its own, so that it stalls no stream.

use std::{panic::resume_unwind, sync::Arc};

use tokio::{sync::Semaphore, task::spawn_blocking};

/// Lets a bounded number of jobs run at once.
pub(super) struct BlockingPool(Arc<Semaphore>);

impl BlockingPool {
    pub fn new(jobs: usize) -> Self {
        Self(Arc::new(Semaphore::new(jobs)))
    }

    /// A job that has begun runs to its end and keeps its place, even if this future is dropped.
    pub async fn run<T: Send + 'static>(&self, job: impl FnOnce() -> T + Send + 'static) -> T {
        let place = self.0.clone().acquire_owned().await;
        let result = spawn_blocking(move || {
            let _place = place;
            job()
        });
        match result.await.map_err(tokio::task::JoinError::try_into_panic) {
            Ok(value) => value,
            Err(Ok(panic)) => resume_unwind(panic),
            // The runtime is shutting down, and will drop this task too.
            Err(Err(_)) => std::future::pending().await,
        }
    }
}
