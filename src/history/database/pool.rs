//! Connections for the transactions that a request waits for. Each is opened when it is first needed.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{
    sync::Semaphore,
    task::spawn_blocking,
    time::{Instant, timeout_at},
};

use super::{Access, Connection, Database};
use crate::{
    config::HistoryLocation,
    history::error::{HistoryError, Result},
};

const TIMEOUT: Duration = Duration::from_secs(2);
const POSTGRES_CONNECTIONS: usize = 4;

pub struct Pool {
    location: HistoryLocation,
    access: Access,
    idle: Mutex<Vec<Database>>,
    places: Arc<Semaphore>,
}

impl Pool {
    pub fn new(location: HistoryLocation, access: Access) -> Arc<Self> {
        let size = if matches!(location, HistoryLocation::Postgres(_)) { POSTGRES_CONNECTIONS } else { 1 };
        Arc::new(Self { location, access, idle: Mutex::default(), places: Arc::new(Semaphore::new(size)) })
    }

    pub async fn transaction<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&mut dyn Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let late = || HistoryError::Database(format!("it did not answer within {TIMEOUT:?}"));
        let (pool, deadline) = (self.clone(), Instant::now() + TIMEOUT);
        let place = timeout_at(deadline, self.places.clone().acquire_owned()).await.map_err(|_| late())?;
        let task = spawn_blocking(move || {
            let idle = pool.idle.lock().pop();
            let database = idle.unwrap_or_else(|| Database::new(pool.location.clone(), Access::Write));
            // What its caller has given up on is rolled back.
            let result = database.transaction(pool.access, |connection| {
                work(connection)
                    .and_then(|value| (Instant::now() < deadline).then_some(value).ok_or_else(late))
            });
            pool.idle.lock().push(database);
            drop(place);
            result
        });
        let joined = timeout_at(deadline, task).await.map_err(|_| late())?;
        joined.map_err(|error| HistoryError::Database(error.to_string()))?
    }

    /// Closes the connections that are not in use. It blocks.
    pub fn close(&self) {
        self.idle.lock().clear();
    }
}
