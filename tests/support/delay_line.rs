//! A TCP relay on loopback that delays both directions, as a distant network does.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Duration,
};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{
        TcpListener, TcpStream,
        tcp::{OwnedReadHalf, OwnedWriteHalf},
    },
    sync::mpsc,
    time::{Instant, sleep, sleep_until},
};
use tokio_util::sync::{CancellationToken, DropGuard};

pub struct DelayLine {
    pub port: u16,
    state: Arc<State>,
    _stop: DropGuard,
}

#[derive(Default)]
struct State {
    is_held: AtomicBool,
    /// What has come while it was held.
    held: Mutex<Vec<u8>>,
}

impl DelayLine {
    /// It has a thread of its own, so that it relays while its user blocks or is busy.
    pub fn to(target: u16, round_trip: Duration) -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let (state, stop) = (Arc::<State>::default(), CancellationToken::new());
        let port = listener.local_addr().unwrap().port();
        let line = Self { port, state: state.clone(), _stop: stop.clone().drop_guard() };
        let serve = async move {
            let listener = TcpListener::from_std(listener).unwrap();
            while let Ok((near, _)) = listener.accept().await {
                let Ok(far) = TcpStream::connect(("127.0.0.1", target)).await else { continue };
                let [(from_near, to_near), (from_far, to_far)] = [near, far].map(|stream| {
                    stream.set_nodelay(true).unwrap();
                    stream.into_split()
                });
                tokio::spawn(relay(from_near, to_far, round_trip / 2, state.clone()));
                tokio::spawn(relay(from_far, to_near, round_trip / 2, state.clone()));
            }
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        std::thread::spawn(move || runtime.block_on(stop.run_until_cancelled(serve)));
        line
    }

    pub fn redis_url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    /// While it is held, nothing passes and nothing is lost.
    pub fn hold(&self, is_held: bool) {
        self.state.is_held.store(is_held, SeqCst);
    }

    /// How often this text is in what has been held.
    pub fn count_held(&self, text: &str) -> usize {
        String::from_utf8_lossy(&self.state.held.lock().unwrap()).matches(text).count()
    }
}

async fn relay(mut from: OwnedReadHalf, mut to: OwnedWriteHalf, delay: Duration, state: Arc<State>) {
    let (sender, mut on_the_way) = mpsc::unbounded_channel::<(Instant, Vec<u8>)>();
    let shared = state.clone();
    tokio::spawn(async move {
        while let Some((due, bytes)) = on_the_way.recv().await {
            sleep_until(due).await;
            while shared.is_held.load(SeqCst) {
                sleep(Duration::from_millis(5)).await;
            }
            to.write_all(&bytes).await.ok()?;
        }
        Some(())
    });
    let mut buffer = vec![0; 64 * 1024];
    while let Ok(length @ 1..) = from.read(&mut buffer).await {
        if state.is_held.load(SeqCst) {
            state.held.lock().unwrap().extend(&buffer[..length]);
        }
        _ = sender.send((Instant::now() + delay, buffer[..length].to_vec()));
    }
}
