//! One connection's handshake, and the reason why it failed.

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt, Join},
    net::tcp::OwnedReadHalf,
    time::{Instant, timeout_at},
};
use tokio_rustls::{TlsAcceptor, server::TlsStream};

use super::{Tls, x509};
use crate::{accounting::HandshakeFailure, proxy::ClientCertificate};

const MAX_HANDSHAKE_TIME: Duration = Duration::from_secs(10);
/// The first byte of a TLS connection.
const HANDSHAKE_RECORD: u8 = 0x16;
const USE_HTTPS: &str = r#"{"type":"error","error":{"type":"invalid_request_error","message":"ptc-gateway expects TLS on this port, and did not send this request to the API. Change the base URL to https://."}}"#;

type Accepted<W> = (TlsStream<Join<OwnedReadHalf, W>>, Option<Arc<ClientCertificate>>);

impl Tls {
    /// `None` if it failed, or if the client sent nothing, as a TCP probe does.
    pub async fn accept<W: AsyncWrite + Unpin>(
        &self,
        mut reader: OwnedReadHalf,
        mut writer: W,
        peer: SocketAddr,
        client_timeout: Duration,
    ) -> Option<Accepted<W>> {
        let mut first = [0];
        // A pool may connect ahead of need, so the handshake's own limit starts with its first byte.
        let peeked = tokio::time::timeout(client_timeout, reader.peek(&mut first)).await;
        peeked.ok()?.ok().filter(|&length| length > 0)?;
        let deadline = Instant::now() + client_timeout.min(MAX_HANDSHAKE_TIME);
        if first != [HANDSHAKE_RECORD] {
            self.failed(HandshakeFailure::PlainHttp, peer, "the client does not speak TLS");
            let answer = format!(
                "HTTP/1.1 400 Bad Request\r\ncontent-type: application/json\r\ncontent-length: {}\r\n\
                 connection: close\r\n\r\n{USE_HTTPS}",
                USE_HTTPS.len()
            );
            _ = timeout_at(deadline, writer.write_all(answer.as_bytes())).await;
            _ = timeout_at(deadline, close(tokio::io::join(reader, writer))).await;
            return None;
        }

        let handshake = TlsAcceptor::from(self.config.load_full()).accept(tokio::io::join(reader, writer));
        match timeout_at(deadline, handshake.into_fallible()).await {
            Ok(Ok(stream)) => {
                let leaf = stream.get_ref().1.peer_certificates().and_then(<[_]>::first);
                let certificate = leaf.map(|leaf| Arc::new(x509::names(leaf).unwrap_or_default()));
                return Some((stream, certificate));
            }
            Ok(Err((error, socket))) => {
                self.failed(reason(&error), peer, &error.to_string());
                _ = timeout_at(deadline, close(socket)).await;
            }
            Err(_) => self.failed(HandshakeFailure::Timeout, peer, "the client took too long"),
        }
        None
    }

    fn failed(&self, reason: HandshakeFailure, peer: SocketAddr, error: &str) {
        self.metrics.count_failure(reason);
        if let Some(left_out) = self.warnings.admit(reason.as_str()) {
            tracing::warn!(reason = reason.as_str(), %peer, error, left_out, "a TLS handshake failed");
        }
    }
}

/// Reads what the client has sent meanwhile. Unread bytes would make the close a reset, which can overtake
/// the alert or the answer that tells the client what was wrong.
async fn close(mut socket: impl AsyncRead + AsyncWrite + Unpin) -> io::Result<u64> {
    socket.shutdown().await?;
    tokio::io::copy(&mut socket, &mut tokio::io::sink()).await
}

fn reason(error: &io::Error) -> HandshakeFailure {
    match error.get_ref().and_then(|cause| cause.downcast_ref()) {
        Some(rustls::Error::NoCertificatesPresented) => HandshakeFailure::NoCertificate,
        Some(rustls::Error::InvalidCertificate(_)) => HandshakeFailure::BadCertificate,
        Some(rustls::Error::AlertReceived(_)) => HandshakeFailure::Alert,
        _ => HandshakeFailure::Other,
    }
}
