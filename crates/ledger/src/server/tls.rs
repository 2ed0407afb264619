//! How much of a server's certificate is checked.

use std::path::PathBuf;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::Error;

#[derive(Clone, Debug)]
pub enum Verify {
    Nothing,
    Chain(Roots),
    ChainAndName(Roots),
}

#[derive(Clone, Debug)]
pub enum Roots {
    System,
    File(PathBuf),
}

impl Roots {
    fn load(&self) -> Result<Vec<CertificateDer<'static>>, Error> {
        let Self::File(file) = self else {
            return Ok(rustls_native_certs::load_native_certs().certs);
        };
        let unusable = |reason: String| Error::Roots { file: file.clone(), reason };
        let found: Vec<_> = CertificateDer::pem_file_iter(file)
            .and_then(Iterator::collect)
            .map_err(|error| unusable(error.to_string()))?;
        if found.is_empty() { Err(unusable("it holds no certificate".into())) } else { Ok(found) }
    }
}

pub fn connector(verify: &Verify) -> Result<MakeRustlsConnect, Error> {
    let trusted = match verify {
        Verify::Nothing => Vec::new(),
        Verify::Chain(roots) | Verify::ChainAndName(roots) => roots.load()?,
    };
    let mut anchors = RootCertStore::empty();
    anchors.add_parsable_certificates(trusted.iter().cloned());
    #[expect(deprecated, reason = "rustls prefers aws-lc, a much larger C build, to ring")]
    let builder = ClientConfig::builder();
    let algorithms = builder.crypto_provider().signature_verification_algorithms;
    let verifier = Verifier { verify: verify.clone(), trusted, anchors, algorithms };
    let mut config = builder
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(MakeRustlsConnect::new(config))
}

#[derive(Debug)]
struct Verifier {
    verify: Verify,
    trusted: Vec<CertificateDer<'static>>,
    anchors: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if matches!(self.verify, Verify::Nothing) {
            return Ok(ServerCertVerified::assertion());
        }
        let parsed = ParsedCertificate::try_from(own)?;
        // A self-signed server is its own authority, which rustls takes for no chain at all.
        if !self.trusted.iter().any(|trusted| trusted == own) {
            let (anchors, all) = (&self.anchors, self.algorithms.all);
            verify_server_cert_signed_by_trust_anchor(&parsed, anchors, intermediates, now, all)?;
        }
        if matches!(self.verify, Verify::ChainAndName(_)) {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
