//! A real Valkey as a child process.

use std::process::{Child, Command, Stdio};

use redis::{Client, FromRedisValue};
use rustix::process::{Pid, Signal, kill_process};
use tokio::net::TcpStream;

use super::{eventually, server::reserved_port};

pub struct Valkey {
    pub port: u16,
    process: Child,
}

impl Valkey {
    pub async fn start() -> Self {
        Self::start_on(reserved_port(), &[]).await
    }

    pub async fn start_on(port: u16, options: &[&str]) -> Self {
        let mut command = Command::new("valkey-server");
        command.args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--save", ""]).args(options);
        let this =
            Self { port, process: command.stdout(Stdio::null()).spawn().expect("valkey-server is on PATH") };
        eventually("Valkey listening", async || TcpStream::connect(("127.0.0.1", port)).await.is_ok()).await;
        this
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    pub fn query<T: FromRedisValue>(&self, words: &[&str]) -> T {
        let mut connection = Client::open(self.url()).unwrap().get_connection().unwrap();
        redis::cmd(words[0]).arg(&words[1..]).query(&mut connection).unwrap()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
    }
}

impl Drop for Valkey {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
