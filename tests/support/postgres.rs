//! A real PostgreSQL, and PgBouncer before it, as child processes. They trust every client on loopback.

use std::{
    ffi::OsString,
    fs::{self, File, Permissions},
    os::unix::{
        fs::{PermissionsExt, chown},
        process::CommandExt,
    },
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use rustix::process::{Pid, Signal, geteuid, kill_process};
use tempfile::TempDir;
use tokio_postgres::{Client, NoTls};

use super::{eventually, server::reserved_port};

/// Neither program runs as root.
const NOBODY: u32 = 65534;

pub struct Postgres {
    pub port: u16,
    directory: TempDir,
    options: Vec<String>,
    /// Applies from the next start.
    pub environment: Vec<(&'static str, OsString)>,
    process: Option<Child>,
}

/// Debian keeps the server's programs off the `PATH`.
fn command(program: &str, directory: &Path) -> Command {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let found =
        versions.map(|version| version.path().join("bin").join(program)).filter(|path| path.exists()).max();
    let mut command = Command::new(found.unwrap_or_else(|| program.into()));
    if geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    let log = || File::options().create(true).append(true).open(directory.join("log")).unwrap();
    command.current_dir(directory).stdin(Stdio::null()).stdout(log()).stderr(log());
    command
}

fn hand_over(path: &Path) {
    if geteuid().is_root() {
        chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
    }
}

pub async fn connect(url: &str) -> Result<Client, tokio_postgres::Error> {
    let (client, connection) = tokio_postgres::connect(url, NoTls).await?;
    tokio::spawn(connection);
    Ok(client)
}

fn url_at(port: u16) -> String {
    format!("postgres://gateway@127.0.0.1:{port}/postgres")
}

impl Postgres {
    pub async fn start() -> Self {
        let mut this = Self::create();
        this.resume().await;
        this
    }

    /// It does not run until [`Self::resume`].
    pub fn create() -> Self {
        Self::made_by("initdb", &["-U", "gateway", "-A", "trust", "-E", "UTF8", "--no-locale"])
    }

    /// Another server, which follows this one.
    pub async fn standby(&self) -> Self {
        let mut standby = Self::made_by("pg_basebackup", &["-d", &self.url(), "-R", "-c", "fast"]);
        standby.resume().await;
        standby
    }

    fn made_by(program: &str, arguments: &[&str]) -> Self {
        let directory = TempDir::new().unwrap();
        hand_over(directory.path());
        let status =
            command(program, directory.path()).args(["-D", "data", "--no-sync"]).args(arguments).status();
        assert!(status.expect("PostgreSQL is installed").success());
        Self { port: reserved_port(), directory, options: Vec::new(), environment: Vec::new(), process: None }
    }

    /// Applies from the next start.
    pub fn set(&mut self, setting: &str, value: &str) {
        self.options.push(format!("--{setting}={value}"));
    }

    /// Writes a file that only the server can read.
    pub fn file(&self, name: &str, text: &str) -> PathBuf {
        let path = self.directory.path().join(name);
        fs::write(&path, text).unwrap();
        fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();
        hand_over(&path);
        path
    }

    pub fn url(&self) -> String {
        url_at(self.port)
    }

    pub async fn resume(&mut self) {
        let mut postgres = command("postgres", self.directory.path());
        postgres.args(["-D", "data", "-h", "127.0.0.1", "-k", "", "-p", &self.port.to_string()]);
        self.process = Some(postgres.args(&self.options).envs(self.environment.clone()).spawn().unwrap());
        eventually("PostgreSQL's start", async || connect(&self.url()).await.is_ok()).await;
    }

    /// Stops it as a crash would, with no checkpoint.
    pub fn crash(&mut self) {
        if let Some(mut process) = self.process.take() {
            _ = kill_process(Pid::from_child(&process), Signal::QUIT);
            _ = process.wait();
        }
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}

/// In transaction mode, with no named statement or other state kept between transactions.
pub struct PgBouncer {
    pub url: String,
    process: Child,
}

impl PgBouncer {
    pub async fn start(postgres: &Postgres) -> Self {
        let port = reserved_port();
        let settings = format!(
            "[databases]\npostgres = host=127.0.0.1 port={} user=gateway\n[pgbouncer]\nlisten_addr = 127.0.0.1\n\
             listen_port = {port}\nunix_socket_dir =\nauth_type = any\npool_mode = transaction\n\
             default_pool_size = 2\nserver_reset_query_always = 1\n",
            postgres.port
        );
        let mut pgbouncer = command("pgbouncer", postgres.directory.path());
        let process =
            pgbouncer.arg(postgres.file("pgbouncer.ini", &settings)).spawn().expect("pgbouncer is on PATH");
        let this = Self { url: url_at(port), process };
        eventually("PgBouncer's start", async || connect(&this.url).await.is_ok()).await;
        this
    }
}

impl Drop for PgBouncer {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
