//! What libpq's parameters mean for Baton. Nothing here prints them, since one is a password.
//!
//! Each parameter is honoured, has nothing to act on, or is refused.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use tokio_postgres::Config;
use tokio_postgres::config::{ChannelBinding, LoadBalanceHosts, SslMode};

use super::endpoint::Endpoint;
use super::parameters::{Parameters, invalid};
use super::tls::TlsOptions;
use super::user_files;
use crate::Error;

/// The default time to connect. It is short enough for a hook to say what happened within its own
/// limit.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// Baton's text is UTF-8 whatever a terminal's is. It does not compress or log keys, and the rest
/// only tune ways to log in, or versions of the protocol, that it never uses.
const WITHOUT_EFFECT: [&str; 11] = [
    "client_encoding",
    "sslcompression",
    "sslkeylogfile",
    "krbsrvname",
    "gsslib",
    "gssdelegation",
    "oauth_issuer",
    "oauth_client_id",
    "oauth_client_secret",
    "oauth_scope",
    "max_protocol_version",
];

/// The values of `target_session_attrs`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Any,
    ReadWrite,
    ReadOnly,
    Primary,
    Standby,
    PreferStandby,
}

const TARGETS: [(&str, Target); 6] = [
    ("any", Target::Any),
    ("read-write", Target::ReadWrite),
    ("read-only", Target::ReadOnly),
    ("primary", Target::Primary),
    ("standby", Target::Standby),
    ("prefer-standby", Target::PreferStandby),
];

/// A server's connection settings, displayed as `host:port/database`.
#[derive(Clone)]
pub struct Url {
    pub(super) endpoints: Vec<Endpoint>,
    /// What holds for every endpoint. It names none.
    config: Config,
    passfile: PathBuf,
    pub(super) tls: TlsOptions,
    pub(super) target: Target,
}

impl Url {
    /// Parses a `postgres://` URL or `keyword=value` pairs. `locate` finds a file that they name, or
    /// one of libpq's under `~/`.
    pub fn parse(text: &str, locate: impl Fn(&str) -> PathBuf) -> Result<Self, Error> {
        let mut parameters = Parameters::parse(text)?;
        if let Some(name) = parameters.text("service") {
            parameters.fill(user_files::service(&locate("~/.pg_service.conf"), &name)?);
        }
        let mut config = read_login(&mut parameters)?;
        read_socket_options(&mut parameters, &mut config)?;
        let url = Self {
            endpoints: Endpoint::read_all(&mut parameters)?,
            config,
            passfile: locate(parameters.text("passfile").as_deref().unwrap_or("~/.pgpass")),
            tls: TlsOptions::read(&mut parameters, &locate)?,
            target: parameters.choice("target_session_attrs", &TARGETS)?.unwrap_or(Target::Any),
        };
        url.refuse_unsupported(&mut parameters)?;
        WITHOUT_EFFECT.iter().for_each(|name| drop(parameters.bytes(name)));
        parameters.finish()?;
        Ok(url)
    }

    fn refuse_unsupported(&self, parameters: &mut Parameters) -> Result<(), Error> {
        let refuse = |what: &str, fix: &str| Err(invalid(format!("Baton can't {what}"), fix));
        let gss_modes = [("disable", false), ("prefer", false), ("require", true)];
        if parameters.choice("gssencmode", &gss_modes)? == Some(true) {
            let fix = "use TLS in its place: gssencmode=disable&sslmode=verify-full";
            return refuse("encrypt with GSSAPI, as gssencmode=require asks", fix);
        }
        // libpq, too, checks it only on a socket.
        if parameters.text("requirepeer").is_some()
            && self.endpoints.iter().any(Endpoint::is_socket)
        {
            let fix = "remove it, and use a socket folder that only the server can write";
            return refuse("check whose socket it is, as requirepeer asks", fix);
        }
        if !self.can_only_use(&parameters.list("require_auth")) {
            let fix = "add channel_binding=require, which allows only scram-sha-256, over TLS";
            return refuse("limit the ways to log in as require_auth asks", fix);
        }
        if ["scram_client_key", "scram_server_key"].iter().any(|it| parameters.bytes(it).is_some())
        {
            return refuse("log in with scram_client_key or scram_server_key", "give a password");
        }
        if parameters.text("min_protocol_version").is_some_and(|version| version != "3.0") {
            return refuse("meet min_protocol_version: it speaks 3.0", "remove it");
        }
        let is_off = |word: String| ["0", "false", "off", "no"].contains(&&*word.to_lowercase());
        if !parameters.text("replication").is_none_or(is_off) {
            return refuse("work on a replication connection", "remove `replication`");
        }
        Ok(())
    }

    /// Whether the driver can log in only in ways that this `require_auth` allows.
    fn can_only_use(&self, methods: &[String]) -> bool {
        let possible: &[&str] = match self.config.get_channel_binding() {
            ChannelBinding::Require => &["scram-sha-256"],
            _ => &["scram-sha-256", "md5", "password", "none"],
        };
        let is_unused = |name: &str| {
            ["gss", "sspi", "oauth", "md5", "password", "none"].contains(&name)
                && !possible.contains(&name)
        };
        methods.iter().all(|method| method.strip_prefix('!').is_some_and(is_unused))
            || (possible.iter().all(|way| methods.iter().any(|method| method == way))
                && !methods.iter().any(|method| method.starts_with('!')))
    }

    /// The driver's settings for one endpoint. As in libpq, a socket never has TLS.
    pub(super) fn config_for(&self, endpoint: &Endpoint) -> Config {
        let mut config = self.config.clone();
        config.host(&endpoint.host).port(endpoint.port);
        if let Some(address) = endpoint.address {
            config.hostaddr(address);
        }
        config.ssl_mode(if endpoint.is_socket() { SslMode::Disable } else { self.tls.mode });
        config.ssl_negotiation(self.tls.negotiation);
        if config.get_password().is_none() {
            let user = config.get_user().map(Into::into).or_else(|| whoami::username().ok());
            let (user, port) = (user.unwrap_or_default(), endpoint.port.to_string());
            let login =
                [endpoint.passfile_host(), &port, config.get_dbname().unwrap_or(&user), &user];
            if let Some(password) = user_files::password(&self.passfile, login) {
                config.password(password);
            }
        }
        config
    }

    /// The time allowed for all of connecting to one endpoint.
    pub(super) fn connect_timeout(&self) -> Duration {
        self.config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT)
    }

    pub(super) fn is_load_balanced(&self) -> bool {
        self.config.get_load_balance_hosts() == LoadBalanceHosts::Random
    }

    /// Whether a machine in between could pose as the server.
    pub fn is_unverified(&self) -> bool {
        !self.tls.verifies() && !self.endpoints.iter().all(Endpoint::is_local)
    }
}

fn read_login(parameters: &mut Parameters) -> Result<Config, Error> {
    let mut config = Config::new();
    parameters.text("user").map(|user| config.user(user));
    parameters.bytes("password").map(|password| config.password(password));
    parameters.text("dbname").map(|database| config.dbname(database));
    parameters.text("options").map(|options| config.options(options));
    let fallback = parameters.text("fallback_application_name");
    let name = parameters.text("application_name").or(fallback);
    config.application_name(name.as_deref().unwrap_or("baton"));
    let bindings = [
        ("disable", ChannelBinding::Disable),
        ("prefer", ChannelBinding::Prefer),
        ("require", ChannelBinding::Require),
    ];
    parameters.choice("channel_binding", &bindings)?.map(|it| config.channel_binding(it));
    Ok(config)
}

fn read_socket_options(parameters: &mut Parameters, config: &mut Config) -> Result<(), Error> {
    parameters.number("keepalives")?.map(|on| config.keepalives(on != 0));
    let orders = [("disable", LoadBalanceHosts::Disable), ("random", LoadBalanceHosts::Random)];
    parameters.choice("load_balance_hosts", &orders)?.map(|it| config.load_balance_hosts(it));
    // Zero or less leaves the default.
    let mut positive = |name| {
        let number = parameters.number(name)?;
        Ok::<_, Error>(number.filter(|number| *number > 0).map(i32::unsigned_abs))
    };
    let seconds = |count: u32| Duration::from_secs(count.into());
    config.connect_timeout(positive("connect_timeout")?.map_or(CONNECT_TIMEOUT, seconds));
    positive("keepalives_idle")?.map(|idle| config.keepalives_idle(seconds(idle)));
    positive("keepalives_interval")?.map(|gap| config.keepalives_interval(seconds(gap)));
    positive("keepalives_count")?.map(|count| config.keepalives_retries(count));
    let milliseconds = |count: u32| Duration::from_millis(count.into());
    positive("tcp_user_timeout")?.map(|limit| config.tcp_user_timeout(milliseconds(limit)));
    Ok(())
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let endpoints: Vec<_> = self.endpoints.iter().map(ToString::to_string).collect();
        f.write_str(&endpoints.join(","))?;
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
            ("postgres://db:5432/x?password=a@hunter2", "a@hunter2"),
            (r"host = db dbname=x password='it\'s hunter2'", "it's hunter2"),
        ] {
            let url = parse(url).unwrap();
            assert_eq!(url.config.get_password(), Some(password.as_bytes()));
            assert_eq!(format!("{url} {url:?}"), "db:5432/x db:5432/x");
        }
        for url in [
            "u:hunter2@db/x",
            "u:hunter2@db/x?sslmode=require",
            "mysql://u:hunter2@db/x",
            "postgres://u:a@hunter2@db/x",
            "postgres://u:a@b?hunter2=c@db/x",
            "postgres://u:hunter2/x",
            "postgres://db/x?password=a&hunter2=b",
            "postgres://u:hunter2@db/x?sslmode=hunter2",
            "postgres://u:hunter2@db/x?sslmode=",
            "postgres://u:hunter2@db/x?sslmode=verify-ca",
            "postgres://u:hunter2@db/x?sslmode=require&sslrootcert=system",
            "postgres://u:hunter2@db/x?colour=hunter2",
            "host=db password=my hunter2",
            "host=db password='hunter2",
        ] {
            let error = parse(url).unwrap_err();
            assert!(!format!("{error} {error:?}").contains("hunter2"), "{error}");
        }
    }

    #[test]
    fn hosts_and_ports_pair_up_as_in_libpq() {
        for (url, shown) in [
            ("postgres://a:1,[::1],c:3/x", "a:1,[::1]:5432,c:3/x"),
            ("postgres://a:1/x?host=b,c&port=2&dbname=y", "b:2,c:2/y"),
            ("postgres://%2Frun%2Fdb/x", "/run/db:5432/x"),
            ("hostaddr=192.0.2.1", "192.0.2.1:5432"),
        ] {
            assert_eq!(parse(url).unwrap().to_string(), shown);
        }
        assert!(parse("postgres:///x").unwrap().endpoints[0].is_socket());
        assert!(parse("host=a,b,c port=1,2").is_err());
    }

    #[test]
    fn a_protection_that_baton_lacks_is_refused_by_name() {
        for parameter in [
            "gssencmode=require",
            "sslcrl=revoked.pem sslmode=verify-full",
            "sslcrldir=revoked sslmode=verify-full",
            "sslcertmode=require",
            "requirepeer=postgres host=/run/db",
            "require_auth=scram-sha-256",
            "require_auth=!password",
            "require_auth=gss channel_binding=require",
            "min_protocol_version=3.2",
            "ssl_max_protocol_version=TLSv1.1",
            "sslnegotiation=direct",
        ] {
            let error = parse(&format!("host=db {parameter}")).unwrap_err().to_string();
            let name = parameter.split('=').next().unwrap();
            assert!(error.contains(name) && !error.contains("unknown"), "{error}");
        }
        for parameter in [
            "require_auth=scram-sha-256 channel_binding=require",
            "require_auth=!gss,!sspi",
            "sslnegotiation=direct sslmode=require",
            "load_balance_hosts=random keepalives_retries=3",
        ] {
            parse(&format!("host=db {parameter}")).unwrap();
        }
    }

    #[test]
    fn only_a_verified_or_local_server_is_not_exposed() {
        let exposed = |rest: &str| parse(&format!("postgres://u@{rest}")).unwrap().is_unverified();
        assert!(exposed("db") && exposed("db?sslmode=require") && exposed("db?sslrootcert=ca"));
        assert!(exposed("localhost?hostaddr=192.0.2.1"));
        assert!(!exposed("db?sslmode=verify-full") && !exposed("localhost") && !exposed("[::1]"));
    }
}
