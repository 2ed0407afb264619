//! The parameters of TLS, read as libpq does, so that a URL is as safe here as it is in `psql`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::version::{TLS12, TLS13};
use rustls::{ClientConfig, SupportedProtocolVersion};
use tokio_postgres::config::{SslMode, SslNegotiation};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::parameters::{Parameters, invalid};
use super::verifier::{Verifier, Verify};
use crate::Error;

/// The values of `sslmode`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Disable,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

const MODES: [(&str, Mode); 6] = [
    ("disable", Mode::Disable),
    ("allow", Mode::Prefer),
    ("prefer", Mode::Prefer),
    ("require", Mode::Require),
    ("verify-ca", Mode::VerifyCa),
    ("verify-full", Mode::VerifyFull),
];

#[derive(Clone)]
pub struct TlsOptions {
    pub mode: SslMode,
    pub negotiation: SslNegotiation,
    pub verify: Verify,
    roots_file: Option<PathBuf>,
    trusts_system: bool,
    identity: Option<Identity>,
    versions: Vec<&'static SupportedProtocolVersion>,
    sends_name: bool,
}

/// A client certificate's files.
#[derive(Clone)]
struct Identity {
    certificate: PathBuf,
    key: PathBuf,
    /// The URL names it. One that was only found in the home may be for another server.
    is_named: bool,
}

impl TlsOptions {
    pub fn read(
        parameters: &mut Parameters,
        locate: &impl Fn(&str) -> PathBuf,
    ) -> Result<Self, Error> {
        let named_roots = parameters.text("sslrootcert");
        let names_system = named_roots.as_deref() == Some("system");
        let default = if names_system { Mode::VerifyFull } else { Mode::Prefer };
        let mode = parameters.choice("sslmode", &MODES)?.unwrap_or(default);
        let in_home = |file| Some(locate(file)).filter(|file| file.exists());
        let mut revocations = ["sslcrl", "sslcrldir"].map(|it| parameters.text(it).and(Some(it)));
        let roots_file = match &named_roots {
            Some(file) => (!names_system).then(|| locate(file)),
            None if matches!(mode, Mode::VerifyCa | Mode::VerifyFull) => {
                let file = in_home("~/.postgresql/root.crt");
                let list = "~/.postgresql/root.crl";
                revocations[0] =
                    revocations[0].or(file.as_ref().and(in_home(list)).and(Some(list)));
                file
            }
            None => None,
        };
        if mode != Mode::VerifyFull
            && roots_file.is_none()
            && (names_system || mode == Mode::VerifyCa)
        {
            return Err(invalid(
                "anybody can get a certificate that the system's authorities signed",
                "use sslmode=verify-full, or name your own authority with sslrootcert=FILE",
            ));
        }
        if let Some(list) = revocations.into_iter().flatten().find(|_| mode != Mode::Disable) {
            return Err(invalid(
                format!("Baton can't check for revoked certificates, as {list} asks"),
                "leave the list out, and put the server's own certificate in `sslrootcert`",
            ));
        }
        let (driver_mode, verify) = match mode {
            Mode::Disable => (SslMode::Disable, Verify::Nothing),
            Mode::VerifyFull => (SslMode::Require, Verify::ChainAndName),
            _ => (
                if mode == Mode::Prefer { SslMode::Prefer } else { SslMode::Require },
                if roots_file.is_some() { Verify::Chain } else { Verify::Nothing },
            ),
        };
        Ok(Self {
            mode: driver_mode,
            negotiation: read_negotiation(parameters, driver_mode)?,
            verify,
            roots_file,
            trusts_system: mode == Mode::VerifyFull && (names_system || named_roots.is_none()),
            identity: Identity::read(parameters, locate)?.filter(|_| mode != Mode::Disable),
            versions: read_versions(parameters)?,
            sends_name: parameters.text("sslsni").is_none_or(|on| on.starts_with('1')),
        })
    }

    pub fn verifies(&self) -> bool {
        self.mode == SslMode::Require && self.verify != Verify::Nothing
    }

    pub fn connector(&self) -> Result<MakeRustlsConnect, Error> {
        let mut trusted = Vec::new();
        if let Some(file) = self.roots_file.as_ref().filter(|_| self.verify != Verify::Nothing) {
            trusted = certificates("sslrootcert", file)?;
        }
        if self.trusts_system {
            trusted.extend(rustls_native_certs::load_native_certs().certs);
        }
        #[expect(deprecated, reason = "rustls prefers aws-lc, a much larger C build, to ring")]
        let builder = ClientConfig::builder_with_protocol_versions(&self.versions);
        let provider = builder.crypto_provider().clone();
        let verifier =
            Verifier::new(self.verify, trusted, provider.signature_verification_algorithms);
        let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match self.identity.as_ref().map(|it| (it.load(&provider), it.is_named)) {
            Some((Ok(key), _)) => {
                builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(key)))
            }
            Some((Err(error), true)) => return Err(error),
            Some((Err(_), false)) | None => builder.with_no_client_auth(),
        };
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        config.enable_sni = self.sends_name;
        Ok(MakeRustlsConnect::new(config))
    }
}

fn read_negotiation(parameters: &mut Parameters, mode: SslMode) -> Result<SslNegotiation, Error> {
    let ways = [("postgres", SslNegotiation::Postgres), ("direct", SslNegotiation::Direct)];
    match parameters.choice("sslnegotiation", &ways)? {
        Some(SslNegotiation::Direct) if mode != SslMode::Require => {
            Err(invalid("sslnegotiation=direct needs TLS", "use sslmode=require or stricter"))
        }
        way => Ok(way.unwrap_or(SslNegotiation::Postgres)),
    }
}

fn read_versions(
    parameters: &mut Parameters,
) -> Result<Vec<&'static SupportedProtocolVersion>, Error> {
    let minors = [("TLSv1", 0), ("TLSv1.1", 1), ("TLSv1.2", 2), ("TLSv1.3", 3)];
    let lowest = parameters.choice("ssl_min_protocol_version", &minors)?.unwrap_or(2);
    let highest = parameters.choice("ssl_max_protocol_version", &minors)?.unwrap_or(3);
    let known = [(2, &TLS12), (3, &TLS13)].into_iter();
    let versions: Vec<_> =
        known.filter(|(minor, _)| (lowest..=highest).contains(minor)).map(|it| it.1).collect();
    if versions.is_empty() {
        let problem = "its ssl_max_protocol_version leaves neither TLS 1.2 nor 1.3";
        return Err(invalid(problem, "raise or remove it"));
    }
    Ok(versions)
}

impl Identity {
    /// As in libpq, a certificate that does not exist is none.
    fn read(
        parameters: &mut Parameters,
        locate: &impl Fn(&str) -> PathBuf,
    ) -> Result<Option<Self>, Error> {
        let (certificate, key) = (parameters.text("sslcert"), parameters.text("sslkey"));
        // A key that needs it is refused when it is loaded.
        parameters.bytes("sslpassword");
        let modes = [("disable", Some(false)), ("allow", Some(true)), ("require", None)];
        let Some(is_allowed) = parameters.choice("sslcertmode", &modes)?.unwrap_or(Some(true))
        else {
            let problem = "Baton can't make the server ask for a certificate, as sslcertmode asks";
            return Err(invalid(problem, "use sslcertmode=allow"));
        };
        let identity = Self {
            is_named: certificate.is_some() || key.is_some(),
            certificate: locate(certificate.as_deref().unwrap_or("~/.postgresql/postgresql.crt")),
            key: locate(key.as_deref().unwrap_or("~/.postgresql/postgresql.key")),
        };
        Ok(Some(identity).filter(|identity| is_allowed && identity.certificate.exists()))
    }

    fn load(&self, provider: &CryptoProvider) -> Result<CertifiedKey, Error> {
        let chain = certificates("sslcert", &self.certificate)?;
        let unusable = |reason: String| unusable("sslkey", &self.key, reason);
        let bytes = std::fs::read(&self.key).map_err(|error| unusable(error.to_string()))?;
        if String::from_utf8_lossy(&bytes).contains("ENCRYPTED") {
            let reason = "Baton can't decrypt a key with sslpassword; `openssl pkey` can";
            return Err(unusable(reason.into()));
        }
        let key = PrivateKeyDer::from_pem_slice(&bytes).ok().or(bytes.try_into().ok());
        let key = key.ok_or_else(|| unusable("it holds no private key".into()))?;
        let key = provider.key_provider.load_private_key(key);
        // Whether the two belong together is left to the server, since rustls can't read X.509 v1.
        Ok(CertifiedKey::new(chain, key.map_err(|error| unusable(error.to_string()))?))
    }
}

fn certificates(
    parameter: &'static str,
    file: &Path,
) -> Result<Vec<CertificateDer<'static>>, Error> {
    let unusable = |reason: String| unusable(parameter, file, reason);
    let bytes = std::fs::read(file).map_err(|error| unusable(error.to_string()))?;
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(text).collect();
    let found = found.map_err(|error| unusable(error.to_string()))?;
    if found.is_empty() { Err(unusable("it holds no certificate".into())) } else { Ok(found) }
}

fn unusable(parameter: &'static str, file: &Path, reason: String) -> Error {
    Error::TlsFile { parameter, file: file.to_owned(), reason }
}
