//! A server's URL. Nothing here prints it, since it may hold a password.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};

use super::tls::{Roots, Verify};
use crate::error::{Error, postgres_reason};

/// The default time to connect. It is short enough for a hook to say what happened within its own
/// limit.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

const FORM: &str = "write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE";

/// A server's connection settings, displayed as `host:port/database`.
#[derive(Clone)]
pub struct Url {
    pub(super) config: Config,
    pub(super) verify: Verify,
}

impl Url {
    /// Parses a `postgres://` URL. `locate` finds the file that `sslrootcert` names.
    pub fn parse(url: &str, locate: impl Fn(&str) -> PathBuf) -> Result<Self, Error> {
        let rest = ["postgres://", "postgresql://"].iter().find_map(|s| url.strip_prefix(s));
        let rest = rest.ok_or_else(|| invalid("it does not start with postgres://", FORM))?;
        let (login, place) = rest.split_at(rest.find('@').map_or(0, |at| at + 1));
        // Either would make part of a password pass for a host, which messages name.
        if place.contains('@') || login.split_once('?').is_some_and(|(_, end)| end.contains('=')) {
            let fix = "in a password or an option, write @ as %40 and ? as %3F";
            return Err(invalid("it is unclear which @ comes before the host", fix));
        }
        let (place, query) = place.split_once('?').unwrap_or((place, ""));

        // The driver knows neither `sslrootcert` nor the modes that verify.
        let (mut mode, mut roots, mut others) = (None, None, Vec::new());
        for option in query.split('&').filter(|option| !option.is_empty()) {
            match option.split_once('=') {
                Some(("sslmode", value)) => mode = Some(value.to_lowercase()),
                Some(("sslrootcert", "system")) => roots = Some(Roots::System),
                Some(("sslrootcert", file)) => {
                    roots =
                        Some(Roots::File(locate(&percent_decode_str(file).decode_utf8_lossy())));
                }
                _ => others.push(option),
            }
        }
        let (mode, verify) = security(mode.as_deref(), roots)?;

        let plain = format!("postgres://{login}{place}?{}", others.join("&"));
        let mut config: Config =
            plain.parse().map_err(|error| invalid(postgres_reason(&error), FORM))?;
        if config.get_hosts().is_empty() {
            return Err(invalid("it names no host", FORM));
        }
        config.ssl_mode(mode);
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(CONNECT_TIMEOUT);
        }
        if config.get_application_name().is_none() {
            config.application_name("baton");
        }
        Ok(Self { config, verify })
    }

    /// The time allowed for all of connecting. The driver limits only the first step for each host.
    pub(super) fn connect_timeout(&self) -> Duration {
        let each = self.config.get_connect_timeout().unwrap_or(&CONNECT_TIMEOUT);
        each.saturating_mul(self.config.get_hosts().len() as u32)
    }

    /// Whether a machine in between could pose as the server.
    pub fn is_unverified(&self) -> bool {
        let is_here = |host: &Host| match host {
            Host::Tcp(name) => {
                name == "localhost"
                    || name.parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback())
            }
            Host::Unix(_) => true,
        };
        let verified = self.config.get_ssl_mode() == SslMode::Require
            && !matches!(self.verify, Verify::Nothing);
        !verified && !self.config.get_hosts().iter().all(is_here)
    }
}

/// Reads the TLS options as libpq does, so that a URL is as safe here as it is in `psql`.
fn security(mode: Option<&str>, roots: Option<Roots>) -> Result<(SslMode, Verify), Error> {
    let chain = |roots: Option<Roots>| roots.map_or(Verify::Nothing, Verify::Chain);
    Ok(match (mode, roots) {
        (Some("verify-full"), roots) | (None, roots @ Some(Roots::System)) => {
            (SslMode::Require, Verify::ChainAndName(roots.unwrap_or(Roots::System)))
        }
        (_, Some(Roots::System)) | (Some("verify-ca"), None) => {
            return Err(invalid(
                "anybody can get a certificate that the system's authorities signed",
                "use sslmode=verify-full, or name your own authority with sslrootcert=FILE",
            ));
        }
        (Some("disable"), _) => (SslMode::Disable, Verify::Nothing),
        (None | Some("allow" | "prefer"), roots) => (SslMode::Prefer, chain(roots)),
        (Some("require" | "verify-ca"), roots) => (SslMode::Require, chain(roots)),
        (Some(_), _) => {
            let fix = "use disable, allow, prefer, require, verify-ca or verify-full";
            return Err(invalid("its sslmode is unknown", fix));
        }
    })
}

fn invalid(problem: impl Into<String>, fix: &'static str) -> Error {
    Error::Url { problem: problem.into(), fix }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, host) in self.config.get_hosts().iter().enumerate() {
            let comma = if index == 0 { "" } else { "," };
            let ports = self.config.get_ports();
            let port = ports.get(index).or(ports.first()).unwrap_or(&5432);
            match host {
                Host::Tcp(name) if name.contains(':') => write!(f, "{comma}[{name}]:{port}"),
                Host::Tcp(name) => write!(f, "{comma}{name}:{port}"),
                Host::Unix(folder) => write!(f, "{comma}{}:{port}", folder.display()),
            }?;
        }
        self.config.get_dbname().iter().try_for_each(|database| write!(f, "/{database}"))
    }
}

impl fmt::Debug for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(url: &str) -> Result<Url, Error> {
        Url::parse(url, |file| file.into())
    }

    #[test]
    fn a_password_reaches_the_driver_and_no_message() {
        for (url, password) in [
            ("postgres://u:hunter2@db/x", "hunter2"),
            ("postgresql://u:hunter2/?#%40@db:5432/x?sslmode=Require", "hunter2/?#@"),
            ("postgres://db/x?user=u&password=hunter2&sslrootcert=system", "hunter2"),
        ] {
            let url = parse(url).unwrap();
            assert_eq!(url.config.get_password(), Some(password.as_bytes()));
            assert_eq!(format!("{url} {url:?}"), "db:5432/x db:5432/x");
        }
        for url in [
            "u:hunter2@db/x",
            "mysql://u:hunter2@db/x",
            "postgres://u:a@hunter2@db/x",
            "postgres://u:hunter2/x",
            "postgres://u:hunter2@/x",
            "postgres://db:5432/x?password=a@hunter2",
            "postgres://u:hunter2@db/x?sslmode=hunter2",
            "postgres://u:hunter2@db/x?sslmode=verify-ca",
            "postgres://u:hunter2@db/x?sslmode=require&sslrootcert=system",
            "postgres://u:hunter2@db/x?colour=hunter2",
        ] {
            let error = parse(url).unwrap_err();
            assert!(!format!("{error} {error:?}").contains("hunter2"), "{error}");
        }
    }

    #[test]
    fn only_a_verified_or_local_server_is_not_exposed() {
        let exposed = |rest: &str| parse(&format!("postgres://u@{rest}")).unwrap().is_unverified();
        assert!(exposed("db") && exposed("db?sslmode=require") && exposed("db?sslrootcert=ca"));
        assert!(!exposed("db?sslmode=verify-full") && !exposed("localhost") && !exposed("[::1]"));
    }
}
