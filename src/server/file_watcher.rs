//! Applies files that change while the gateway runs.
//!
//! It compares their content, since a ConfigMap or a Secret changes by swapping a symlink above them.

use std::time::Duration;

use tokio::{
    signal::unix::Signal,
    task::spawn_blocking,
    time::{sleep, timeout},
};

const POLL: Duration = Duration::from_secs(1);
/// A poll that takes longer is logged.
const SLOW_POLL: Duration = Duration::from_secs(5);

/// Both methods run off the runtime: a network volume can hang, and a large file takes time to check.
pub(super) trait Watched: Send + 'static {
    /// For the log.
    const NAME: &str;
    /// With any error, which is also a state of the files.
    type Content: PartialEq + Send;

    /// Without a file there is nothing to poll, and only SIGHUP is answered.
    fn has_file(&self) -> bool {
        true
    }

    fn read(&self) -> Self::Content;

    /// Called at every poll that finds the same as the one before it, and on SIGHUP, with `is_asked`.
    fn apply(&mut self, content: &Self::Content, is_asked: bool);
}

/// Each caller's files have a task of their own, so a volume that hangs holds up no others.
pub(super) fn watch<W: Watched>(mut files: W, mut hangups: Signal) {
    let mut previous = None;
    tokio::spawn(async move {
        loop {
            let is_asked = tokio::select! {
                _ = hangups.recv() => true,
                () = sleep(POLL), if files.has_file() => false,
            };
            let mut poll = spawn_blocking(move || {
                let current = files.read();
                // A file caught half-written can be valid, and a key is written after its certificate.
                if is_asked || previous.as_ref() == Some(&current) {
                    files.apply(&current, is_asked);
                }
                (files, Some(current))
            });
            let polled = match timeout(SLOW_POLL, &mut poll).await {
                Ok(polled) => polled,
                Err(_) => {
                    tracing::warn!("still reading {}; what was read before stays in use", W::NAME);
                    poll.await
                }
            };
            let Ok(polled) = polled else { return };
            (files, previous) = polled;
        }
    });
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::Receiver;

    use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

    use super::*;
    use crate::server::signals::hangups;

    struct Scripted(Receiver<&'static str>, UnboundedSender<&'static str>);

    impl Watched for Scripted {
        const NAME: &str = "the script";
        type Content = &'static str;

        fn read(&self) -> &'static str {
            self.0.try_recv().unwrap_or("the end")
        }

        fn apply(&mut self, content: &&'static str, _is_asked: bool) {
            _ = self.1.send(content);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn content_applies_only_once_it_has_stopped_changing() {
        let ((write, reads), (apply, mut applied)) = (std::sync::mpsc::channel(), unbounded_channel());
        for content in ["old", "old", "n", "ne", "new", "new", "newer", "new"] {
            write.send(content).unwrap();
        }
        watch(Scripted(reads, apply), hangups().unwrap());
        for expected in ["old", "new", "the end"] {
            assert_eq!(applied.recv().await, Some(expected));
        }
    }
}
