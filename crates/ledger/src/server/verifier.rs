//! Checks a server's certificate with rustls, and leaves three kinds to [`super::certificate`]:
//! X.509 v1, one that is marked as an authority, and one that names the host only as libpq reads it.

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use super::certificate::Certificate;

/// How much of a server's certificate is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verify {
    Nothing,
    Chain,
    ChainAndName,
}

#[derive(Debug)]
pub struct Verifier {
    verify: Verify,
    trusted: Vec<CertificateDer<'static>>,
    anchors: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    pub fn new(
        verify: Verify,
        trusted: Vec<CertificateDer<'static>>,
        algorithms: WebPkiSupportedAlgorithms,
    ) -> Self {
        let mut anchors = RootCertStore::empty();
        anchors.add_parsable_certificates(trusted.iter().cloned());
        Self { verify, trusted, anchors, algorithms }
    }

    fn check(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        now: UnixTime,
    ) -> Result<(), Error> {
        // A self-signed server is its own authority, which rustls takes for no chain at all.
        let is_trusted = self.trusted.iter().any(|trusted| trusted == own);
        let checks_name = self.verify == Verify::ChainAndName;
        let all = self.algorithms.all;
        let chained = ParsedCertificate::try_from(own).and_then(|parsed| {
            if !is_trusted {
                let anchors = &self.anchors;
                verify_server_cert_signed_by_trust_anchor(
                    &parsed,
                    anchors,
                    intermediates,
                    now,
                    all,
                )?;
            }
            Ok(parsed)
        });
        let (error, is_about_name) = match chained {
            Ok(parsed) => match checks_name.then(|| verify_server_name(&parsed, name)) {
                Some(Err(error)) => (error, true),
                _ => return Ok(()),
            },
            Err(error) => (error, false),
        };
        let certificate = Certificate::parse(own).ok();
        let Some(certificate) =
            certificate.filter(|it| is_about_name || it.is_version_1() || it.is_authority())
        else {
            return Err(error);
        };
        if checks_name {
            certificate.check_name(&name.to_str())?;
        }
        // Also where rustls took the chain: it applies no name constraint to a common name.
        match is_trusted {
            true => Ok(()),
            false => certificate.check_chain(intermediates, &self.trusted, now, all),
        }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.verify != Verify::Nothing {
            self.check(own, intermediates, name, now)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        if ParsedCertificate::try_from(certificate).is_ok() {
            return crypto::verify_tls12_signature(message, certificate, signed, &self.algorithms);
        }
        let offered = self.algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
        let algorithms = offered.flat_map(|(_, algorithms)| algorithms.iter().copied());
        match Certificate::parse(certificate)?.has_signed(message, signed.signature(), algorithms) {
            true => Ok(HandshakeSignatureValid::assertion()),
            false => Err(CertificateError::BadSignature.into()),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        if ParsedCertificate::try_from(certificate).is_ok() {
            return crypto::verify_tls13_signature(message, certificate, signed, &self.algorithms);
        }
        let key = Certificate::parse(certificate)?.public_key()?;
        crypto::verify_tls13_signature_with_raw_key(message, &key, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
