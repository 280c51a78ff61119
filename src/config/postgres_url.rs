//! A `postgres://` URL, read as libpq reads it, apart from the defaults.

use std::{error::Error, fmt, net::IpAddr, path::PathBuf, str::FromStr};

use percent_encoding::percent_decode_str;
use tokio_postgres::{
    Config,
    config::{Host, SslMode},
};

/// The URL's own parameters come later, and so replace these. The keepalives hold a NAT's mapping open, and end a
/// connection whose mapping has gone.
const DEFAULT_PARAMETERS: [&str; 4] =
    ["application_name=ptc-gateway", "keepalives_idle=15", "keepalives_interval=5", "keepalives_retries=3"];
const DEFAULT_PORT: u16 = 5432;

#[derive(Clone, PartialEq)]
pub struct PostgresUrl {
    /// At least one.
    pub hosts: Vec<PostgresHost>,
    /// `sslrootcert`. Without one, the system's authorities are trusted.
    pub ca_file: Option<PathBuf>,
    pub has_sslmode: bool,
}

#[derive(Clone, PartialEq)]
pub struct PostgresHost {
    /// With this host alone.
    pub config: Config,
    pub verification: Verification,
}

/// What is checked of the server's certificate.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Verification {
    Nothing,
    Authority,
    AuthorityAndName,
}

impl FromStr for PostgresUrl {
    type Err = String;

    /// The driver knows neither `sslrootcert` nor the verifying modes, so they are read here.
    fn from_str(url: &str) -> Result<Self, String> {
        // The rest of a password with an @ in it would be shown as the host, the database or an option.
        if url.matches('@').count() > 1 {
            return Err(
                "expected a postgres:// URL with one @, and any other percent-encoded as %40".to_owned()
            );
        }
        // A password may have a ? in it.
        let after_password = url.find('@').unwrap_or(0);
        let query = url[after_password..].split_once('?').map(|(_, query)| query);
        let (base, query) = query.map_or((url, ""), |query| (&url[..url.len() - query.len() - 1], query));
        let (mut mode, mut authorities, mut others) = (None, None, DEFAULT_PARAMETERS.to_vec());
        for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
            match parameter.split_once('=') {
                Some(("sslmode", value)) => mode = Some(value),
                Some(("sslrootcert", value)) => {
                    authorities = Some(percent_decode_str(value).decode_utf8_lossy())
                }
                _ => others.push(parameter),
            }
        }
        let config = Config::from_str(&format!("{base}?{}", others.join("&"))).map_err(|error| {
            let cause = error.source().map(ToString::to_string).unwrap_or_default();
            format!("expected a postgres:// URL, with any password percent-encoded: {cause}")
        })?;

        let uses_system = authorities.as_deref() == Some("system");
        let host = |mut config: Config| {
            let default = if is_local(&config) && !uses_system { "prefer" } else { "verify-full" };
            let (mode, verification) = tls_mode(mode.unwrap_or(default), authorities.is_some())?;
            // Anyone can get a certificate from a public authority, for a name of their own.
            if verification == Verification::Authority && (uses_system || authorities.is_none()) {
                return Err("expected sslmode=verify-full, or sslrootcert to name a file");
            }
            config.ssl_mode(mode);
            Ok(PostgresHost { config, verification })
        };
        Ok(Self {
            hosts: split_hosts(&config)?.into_iter().map(host).collect::<Result<_, _>>()?,
            ca_file: authorities.filter(|_| !uses_system).map(|path| PathBuf::from(&*path)),
            has_sslmode: mode.is_some(),
        })
    }
}

fn tls_mode(sslmode: &str, has_authorities: bool) -> Result<(SslMode, Verification), &'static str> {
    let if_given = if has_authorities { Verification::Authority } else { Verification::Nothing };
    Ok(match sslmode {
        "disable" => (SslMode::Disable, Verification::Nothing),
        "prefer" => (SslMode::Prefer, if_given),
        "require" => (SslMode::Require, if_given),
        "verify-ca" => (SslMode::Require, Verification::Authority),
        "verify-full" => (SslMode::Require, Verification::AuthorityAndName),
        _ => return Err("expected sslmode to be disable, prefer, require, verify-ca or verify-full"),
    })
}

/// Whether a connection to its one host stays on this machine.
fn is_local(config: &Config) -> bool {
    let is_loopback = |address: IpAddr| address.to_canonical().is_loopback();
    match (config.get_hostaddrs(), &config.get_hosts()[0]) {
        ([address], _) => is_loopback(*address),
        (_, Host::Tcp(name)) => name.eq_ignore_ascii_case("localhost") || name.parse().is_ok_and(is_loopback),
        (_, Host::Unix(_)) => true,
    }
}

/// The driver tries hosts one after the other, with no limit on how long each takes to answer.
fn split_hosts(all: &Config) -> Result<Vec<Config>, &'static str> {
    let (hosts, addresses, ports) = (all.get_hosts(), all.get_hostaddrs(), all.get_ports());
    if hosts.is_empty() || hosts.contains(&Host::Tcp(String::new())) {
        return Err("expected a postgres:// URL with a host");
    }
    // The driver adds those of `port=` to the hosts' own, which they replace.
    let ports = if ports.len() > hosts.len() { &ports[hosts.len()..] } else { ports };
    if ![0, hosts.len()].contains(&addresses.len()) || ![0, 1, hosts.len()].contains(&ports.len()) {
        return Err("expected one port and at most one hostaddr for each host");
    }
    let one = |(index, host): (usize, &Host)| {
        let mut config = without_hosts(all);
        match host {
            Host::Tcp(name) => config.host(name),
            Host::Unix(directory) => config.host_path(directory),
        };
        addresses.get(index).map(|&address| config.hostaddr(address));
        config.port(*ports.get(index).or(ports.first()).unwrap_or(&DEFAULT_PORT));
        config
    };
    Ok(hosts.iter().enumerate().map(one).collect())
}

/// A `Config` cannot have a host taken out.
fn without_hosts(from: &Config) -> Config {
    let mut config = Config::new();
    from.get_user().map(|user| config.user(user));
    from.get_password().map(|password| config.password(password));
    from.get_dbname().map(|name| config.dbname(name));
    from.get_options().map(|options| config.options(options));
    from.get_application_name().map(|name| config.application_name(name));
    from.get_connect_timeout().map(|&timeout| config.connect_timeout(timeout));
    from.get_tcp_user_timeout().map(|&timeout| config.tcp_user_timeout(timeout));
    from.get_keepalives_interval().map(|interval| config.keepalives_interval(interval));
    from.get_keepalives_retries().map(|retries| config.keepalives_retries(retries));
    config
        .keepalives(from.get_keepalives())
        .keepalives_idle(from.get_keepalives_idle())
        .ssl_negotiation(from.get_ssl_negotiation())
        .channel_binding(from.get_channel_binding())
        .target_session_attrs(from.get_target_session_attrs())
        .load_balance_hosts(from.get_load_balance_hosts());
    config
}

/// Without the user and the password.
impl fmt::Display for PostgresUrl {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let hosts: Vec<_> = self.hosts.iter().map(ToString::to_string).collect();
        write!(f, "postgres://{}/{}", hosts.join(","), self.hosts[0].config.get_dbname().unwrap_or_default())
    }
}

impl fmt::Display for PostgresHost {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let port = self.config.get_ports()[0];
        match &self.config.get_hosts()[0] {
            Host::Tcp(name) => write!(f, "{name}:{port}"),
            Host::Unix(directory) => write!(f, "{}:{port}", directory.display()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_local_host_goes_unverified_by_default() {
        let (verified, local) =
            ((SslMode::Require, Verification::AuthorityAndName), (SslMode::Prefer, Verification::Nothing));
        for (rest, expected) in [
            ("db.internal/history", &[verified][..]),
            ("192.0.2.1/history?sslrootcert=ca.pem", &[verified]),
            ("localhost/history?hostaddr=192.0.2.1", &[verified]),
            ("localhost.example/history", &[verified]),
            ("localhost/history?sslrootcert=system", &[verified]),
            ("LOCALHOST,127.0.0.2,[::1],db.internal/history", &[local, local, local, verified]),
            ("%2Frun%2Fpostgresql/history", &[local]),
            ("db.internal/history?hostaddr=127.0.0.1", &[local]),
            ("db.internal/history?sslmode=prefer", &[local]),
        ] {
            let url: PostgresUrl = format!("postgres://gateway@{rest}").parse().unwrap();
            let modes = url.hosts.iter().map(|host| (host.config.get_ssl_mode(), host.verification));
            assert_eq!(modes.collect::<Vec<_>>(), expected, "{rest}");
        }
    }

    #[test]
    fn each_host_keeps_all_of_the_urls_parameters() {
        let rest = "/history?options=-cx%3D1&application_name=mine&connect_timeout=3&tcp_user_timeout=4\
            &keepalives=0&keepalives_idle=5&keepalives_interval=6&keepalives_retries=7&sslnegotiation=direct\
            &channel_binding=require&target_session_attrs=read-write&load_balance_hosts=random&sslmode=require";
        let url: PostgresUrl = format!("postgres://user:secret@one:1,two:2{rest}").parse().unwrap();
        let alone = |host| format!("postgres://user:secret@{host}{rest}").parse::<Config>().unwrap();
        assert_eq!(
            url.hosts.into_iter().map(|host| host.config).collect::<Vec<_>>(),
            ["one:1", "two:2"].map(alone)
        );
    }

    #[test]
    fn a_question_mark_stays_in_the_password_and_a_port_may_be_a_parameter() {
        for (url, port) in
            [("postgres://user:a?b@host/db", 5432), ("postgres://user:a?b@host/db?port=6432", 6432)]
        {
            let config = &url.parse::<PostgresUrl>().unwrap().hosts[0].config;
            assert_eq!((config.get_password(), config.get_ports()), (Some(&b"a?b"[..]), &[port][..]));
        }
    }
}
