//! One HTTP exchange, through the proxy and with the authorities that the environment names.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use baton_core::launch::Environment;
use ureq::http::{Request, Response, Uri};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, AsSendBody, Body, Proxy, ProxyProtocol};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// For one request with its whole reply.
const TIMEOUT: Duration = Duration::from_secs(60);

pub(super) struct Transport {
    agent: Agent,
    https_proxy: Option<String>,
    http_proxy: Option<String>,
    no_proxy: String,
}

impl Transport {
    pub fn new(env: &Environment) -> Self {
        #[expect(deprecated, reason = "rustls prefers aws-lc, a much larger C build, to ring")]
        let provider = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(provider))
            .root_certs(authorities(env));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("baton/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            // The client follows them, since it decides where the token may go.
            .max_redirects(0)
            // A write on a connection that the server has meanwhile closed could not be sent again.
            .max_idle_connections(0)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_global(Some(TIMEOUT));
        let first = |names: &[&str]| {
            let mut values = names.iter().filter_map(|name| env.get(name)).map(str::trim);
            values.find(|value| !value.is_empty()).map(str::to_owned)
        };
        // The variables that git reads, in its order.
        Self {
            agent: config.build().new_agent(),
            https_proxy: first(&["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"]),
            http_proxy: first(&["http_proxy", "all_proxy", "ALL_PROXY"]),
            no_proxy: first(&["no_proxy", "NO_PROXY"]).unwrap_or_default(),
        }
    }

    pub fn run(&self, request: Request<impl AsSendBody>) -> Result<Response<Body>, ureq::Error> {
        let proxy = self.proxy_for(request.uri()).map(Proxy::new).transpose()?;
        // ureq would panic, since it is built without SOCKS.
        let is_http =
            |proxy: &Proxy| matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https);
        if !proxy.as_ref().is_none_or(is_http) {
            return Err(ureq::Error::ConnectProxyFailed("SOCKS is not supported".into()));
        }
        self.agent.run(self.agent.configure_request(request).proxy(proxy).build())
    }

    fn proxy_for(&self, uri: &Uri) -> Option<&str> {
        let host = uri.host()?.to_ascii_lowercase();
        let is_exempt = self.no_proxy.split([',', ' ']).any(|entry| {
            let domain = entry.trim_start_matches(['*', '.']).to_ascii_lowercase();
            entry == "*"
                || (!domain.is_empty() && format!(".{host}").ends_with(&format!(".{domain}")))
        });
        let is_https = uri.scheme_str() == Some("https");
        if is_https { &self.https_proxy } else { &self.http_proxy }
            .as_deref()
            .filter(|_| !is_exempt)
    }
}

fn authorities(env: &Environment) -> RootCerts {
    let [file, folder] = ["SSL_CERT_FILE", "SSL_CERT_DIR"].map(|name| env.get(name).map(Path::new));
    let found = match file.or(folder) {
        Some(_) => rustls_native_certs::load_certs_from_paths(file, folder),
        None => rustls_native_certs::load_native_certs(),
    };
    found.certs.iter().map(|der| Certificate::from_der(der).to_owned()).into()
}
