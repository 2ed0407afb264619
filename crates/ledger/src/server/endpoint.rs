//! The servers that a connection's `host`, `hostaddr` and `port` name.

use std::fmt;
use std::net::IpAddr;
use std::path::Path;

use super::parameters::{FORM, Parameters, invalid};
use crate::Error;

const DEFAULT_PORT: u16 = 5432;

/// Where Linux distributions have a local server's socket. PostgreSQL's own default is `/tmp`.
const SOCKET_FOLDER: &str = "/var/run/postgresql";

#[derive(Clone)]
pub struct Endpoint {
    /// A name, an address, or the folder of a socket.
    pub host: String,
    /// Where to connect, in place of looking the host up.
    pub address: Option<IpAddr>,
    pub port: u16,
}

impl Endpoint {
    /// Returns at least one.
    pub fn read_all(parameters: &mut Parameters) -> Result<Vec<Self>, Error> {
        let [hosts, addresses, ports] = ["host", "hostaddr", "port"].map(|it| parameters.list(it));
        let count = hosts.len().max(addresses.len()).max(1);
        let fits = |list: &[String]| list.is_empty() || list.len() == count;
        if !fits(&hosts) || !fits(&addresses) || !(fits(&ports) || ports.len() == 1) {
            let fix = "give as many of each, or one port for all";
            return Err(invalid("its lists of hosts, addresses and ports differ in length", fix));
        }
        let endpoint = |index: usize| {
            let entry = |list: &[String]| {
                list.get(index).or(list.first()).filter(|it| !it.is_empty()).cloned()
            };
            let address = entry(&addresses).map(|address| address.parse()).transpose();
            let address =
                address.map_err(|_| invalid("its hostaddr is no IP address", "use `host`"))?;
            let port = entry(&ports).map_or(Some(DEFAULT_PORT), |port| port.trim().parse().ok());
            let port = port.filter(|port| *port != 0);
            let port =
                port.ok_or_else(|| invalid("its port is no number from 1 to 65535", FORM))?;
            let host = entry(&hosts).or(entry(&addresses)).unwrap_or_else(default_folder);
            if host.starts_with('@') {
                let fix = "name the folder of the server's other socket, or a host";
                return Err(invalid("Baton can't connect to an abstract socket", fix));
            }
            Ok(Self { host, address, port })
        };
        (0..count).map(endpoint).collect()
    }

    pub fn is_socket(&self) -> bool {
        self.address.is_none() && self.host.starts_with('/')
    }

    pub fn is_local(&self) -> bool {
        match self.address.or(self.host.parse().ok()) {
            Some(address) => address.is_loopback(),
            None => self.host == "localhost" || self.is_socket(),
        }
    }

    /// The host, as a line of a password file has it.
    pub fn passfile_host(&self) -> &str {
        if self.host == default_folder() { "localhost" } else { &self.host }
    }
}

fn default_folder() -> String {
    if Path::new(SOCKET_FOLDER).is_dir() { SOCKET_FOLDER } else { "/tmp" }.into()
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port, .. } = self;
        match host.contains(':') && !self.is_socket() {
            true => write!(f, "[{host}]:{port}"),
            false => write!(f, "{host}:{port}"),
        }
    }
}
