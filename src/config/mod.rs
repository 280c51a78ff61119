//! The settings: their keys and defaults. `config/ptc-gateway.toml` says what each one does.

mod apps;
mod conflicts;
mod history_url;
mod postgres_url;
mod sources;
mod start_error;
mod trial;
mod values;

use std::{
    collections::BTreeMap,
    net::SocketAddr,
    path::{Path, PathBuf},
    time::Duration,
};

pub(crate) use apps::AppSettings;
use bytesize::ByteSize;
pub use history_url::{HistoryLocation, HistoryUrl};
use jiff::tz::TimeZone;
pub use postgres_url::{PostgresHost, PostgresUrl, Verification};
use serde::{Deserialize, Serialize};
pub use sources::{SettingsError, Sources};
pub use start_error::{StartError, read_named_file};
pub use values::{LogFormat, LogLevel, Mode, UpstreamUrl};
use values::{MemorySetting, Share, StoreUrl, address, disk_size, period, retention, size, time_zone};

use crate::{
    accounting::Prices,
    rules::{Level, Levels, RULES},
};

/// All settings, checked. Build them with [`Sources`], or take the defaults.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub(crate) server: ServerSettings,
    pub(crate) upstream: UpstreamSettings,
    pub(crate) rules: BTreeMap<String, Level>,
    pub(crate) containers: ContainerSettings,
    pub(crate) history: HistorySettings,
    pub(crate) limits: LimitSettings,
    pub(crate) metrics: MetricSettings,
    pub(crate) savings: SavingSettings,
    pub(crate) log: LogSettings,
    pub(crate) prices: Prices,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) apps: BTreeMap<String, AppSettings>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ServerSettings {
    #[serde(deserialize_with = "address")]
    pub listen: SocketAddr,
    #[serde(deserialize_with = "address")]
    pub admin_listen: SocketAddr,
    /// Each is empty for none.
    pub tls_cert_file: PathBuf,
    pub tls_key_file: PathBuf,
    pub tls_client_ca_file: PathBuf,
    pub mode: Mode,
    pub app: String,
    pub public_status: bool,
    pub threads: u8,
    #[serde(with = "humantime_serde")]
    pub shutdown_delay: Duration,
    #[serde(deserialize_with = "period", serialize_with = "humantime_serde::serialize")]
    pub drain_timeout: Duration,
    #[serde(with = "humantime_serde")]
    pub final_scrape_wait: Duration,
}

impl ServerSettings {
    pub fn has_tls(&self) -> bool {
        self.tls_cert_file != Path::new("")
    }

    pub fn demands_certificates(&self) -> bool {
        self.tls_client_ca_file != Path::new("")
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct UpstreamSettings {
    pub url: UpstreamUrl,
    /// Empty for none.
    pub ca_file: PathBuf,
    /// Empty if the gateway signs nothing.
    pub sigv4_region: String,
    #[serde(deserialize_with = "period", serialize_with = "humantime_serde::serialize")]
    pub connect_timeout: Duration,
    #[serde(deserialize_with = "period", serialize_with = "humantime_serde::serialize")]
    pub silence_timeout: Duration,
}

impl UpstreamSettings {
    pub fn signs(&self) -> bool {
        !self.sigv4_region.is_empty()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ContainerSettings {
    #[serde(deserialize_with = "period", serialize_with = "humantime_serde::serialize")]
    pub call_timeout: Duration,
    #[serde(deserialize_with = "size")]
    pub memory: usize,
    pub store: StoreUrl,
    /// Empty for none.
    pub store_ca_file: PathBuf,
    #[serde(deserialize_with = "period", serialize_with = "humantime_serde::serialize")]
    pub store_timeout: Duration,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct HistorySettings {
    pub url: HistoryUrl,
    #[serde(deserialize_with = "retention", serialize_with = "humantime_serde::serialize")]
    pub keep: Duration,
    #[serde(deserialize_with = "disk_size")]
    pub max_size: u64,
    #[serde(deserialize_with = "size")]
    pub queue: usize,
    #[serde(deserialize_with = "period", serialize_with = "humantime_serde::serialize")]
    pub flush_timeout: Duration,
    #[serde(deserialize_with = "time_zone", serialize_with = "jiff::fmt::serde::tz::required::serialize")]
    pub time_zone: TimeZone,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LimitSettings {
    #[serde(deserialize_with = "size")]
    pub body: usize,
    #[serde(deserialize_with = "size")]
    pub body_budget: usize,
    #[serde(deserialize_with = "period", serialize_with = "humantime_serde::serialize")]
    pub budget_wait: Duration,
    #[serde(deserialize_with = "size")]
    pub response_budget: usize,
    pub memory: MemorySetting,
    #[serde(deserialize_with = "period", serialize_with = "humantime_serde::serialize")]
    pub client_timeout: Duration,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct MetricSettings {
    pub label_values: u16,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SavingSettings {
    pub prompt_tokens: u32,
    pub calibration_share: Share,
    pub calibrations_per_minute: u16,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LogSettings {
    pub format: LogFormat,
    pub level: LogLevel,
    pub requests: bool,
}

impl Default for Settings {
    fn default() -> Self {
        let mib = |count| ByteSize::mib(count).as_u64() as usize;
        Self {
            server: ServerSettings {
                listen: ([127, 0, 0, 1], 8787).into(),
                admin_listen: ([127, 0, 0, 1], 9787).into(),
                tls_cert_file: PathBuf::new(),
                tls_key_file: PathBuf::new(),
                tls_client_ca_file: PathBuf::new(),
                mode: Mode::Enforce,
                app: "default".to_owned(),
                public_status: false,
                threads: 0,
                shutdown_delay: Duration::ZERO,
                drain_timeout: Duration::from_hours(1),
                final_scrape_wait: Duration::ZERO,
            },
            upstream: UpstreamSettings {
                url: UpstreamUrl::default(),
                ca_file: PathBuf::new(),
                sigv4_region: String::new(),
                connect_timeout: Duration::from_secs(10),
                silence_timeout: Duration::from_mins(65),
            },
            rules: RULES.iter().map(|rule| (rule.name.to_owned(), rule.default)).collect(),
            containers: ContainerSettings {
                call_timeout: Duration::from_secs(240),
                memory: mib(20),
                store: StoreUrl::default(),
                store_ca_file: PathBuf::new(),
                store_timeout: Duration::from_millis(50),
            },
            history: HistorySettings {
                url: HistoryUrl::default(),
                keep: Duration::from_hours(90 * 24),
                max_size: ByteSize::gib(2).as_u64(),
                queue: mib(32),
                flush_timeout: Duration::from_secs(5),
                time_zone: TimeZone::UTC,
            },
            limits: LimitSettings {
                body: mib(32),
                body_budget: mib(64),
                budget_wait: Duration::from_secs(10),
                response_budget: mib(16),
                memory: MemorySetting::Default,
                client_timeout: Duration::from_secs(75),
            },
            metrics: MetricSettings { label_values: 200 },
            savings: SavingSettings {
                prompt_tokens: 2500,
                calibration_share: Share::default(),
                calibrations_per_minute: 6,
            },
            log: LogSettings { format: LogFormat::Text, level: LogLevel::Info, requests: false },
            prices: Prices::default(),
            apps: BTreeMap::new(),
        }
    }
}

impl Settings {
    /// The mode of an app, and the levels that apply to it in that mode.
    pub(crate) fn enforcement(&self, app: &AppSettings, default_mode: Mode) -> (Mode, Levels) {
        let mut rules = self.rules.clone();
        rules.extend(app.rules.clone());
        match app.mode.unwrap_or(default_mode) {
            Mode::Enforce => (Mode::Enforce, Levels::new(&rules)),
            Mode::Observe => (Mode::Observe, Levels::new(&rules).only_warning()),
        }
    }

    /// Whether these differ from `running` in a way that only a restart applies.
    pub(crate) fn need_restart(&self, running: &Self) -> bool {
        let mut reloaded = running.clone();
        reloaded.server.mode = self.server.mode;
        reloaded.rules.clone_from(&self.rules);
        reloaded.prices.clone_from(&self.prices);
        reloaded.apps.clone_from(&self.apps);
        reloaded != *self
    }
}
