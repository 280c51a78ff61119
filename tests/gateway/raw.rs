//! Both ends of HTTP as plain bytes, for what no well-behaved client or server would send.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::support::server;

pub async fn connect(url: &str, first_bytes: impl AsRef<[u8]>) -> TcpStream {
    let mut stream = TcpStream::connect(url.split_once("://").unwrap().1).await.unwrap();
    stream.write_all(first_bytes.as_ref()).await.unwrap();
    stream
}

/// All that comes until the peer closes or resets.
pub async fn rest(stream: &mut TcpStream) -> String {
    let mut bytes = Vec::new();
    _ = stream.read_to_end(&mut bytes).await;
    String::from_utf8_lossy(&bytes).into_owned()
}

pub async fn exchange(url: &str, request: impl AsRef<[u8]>) -> String {
    rest(&mut connect(url, request).await).await
}

/// The head of a Messages request, after which the connection closes.
pub fn post(headers: &str) -> String {
    format!(
        "POST /v1/messages HTTP/1.1\r\nhost: gateway\r\nx-api-key: key-one\r\nconnection: close\r\n{headers}\r\n\r\n"
    )
}

pub async fn read_head(stream: &mut TcpStream) -> Option<String> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        head.push(stream.read_u8().await.ok()?);
    }
    String::from_utf8(head).ok()
}

/// An upstream that answers a connection's requests with `answers` in turn, and then closes it.
/// Returns its URL, and how many requests it has read.
pub fn upstream(answers: &[&str]) -> (String, Arc<AtomicUsize>) {
    let (listener, count) = (server::listen(), Arc::new(AtomicUsize::new(0)));
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (answers, counting): (Vec<String>, _) =
        (answers.iter().map(|&answer| answer.into()).collect(), count.clone());
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            let (answers, counting) = (answers.clone(), counting.clone());
            tokio::spawn(async move {
                for answer in answers {
                    let head = read_head(&mut stream).await?;
                    let length =
                        head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
                    stream.read_exact(&mut vec![0; length.unwrap_or(0)]).await.ok()?;
                    counting.fetch_add(1, SeqCst);
                    stream.write_all(answer.as_bytes()).await.ok()?;
                }
                Some(())
            });
        }
    });
    (url, count)
}
