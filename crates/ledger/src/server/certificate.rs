//! Checks for the server certificates that libpq accepts and rustls does not.
//!
//! Only plain chains pass. Whatever limits an authority in a way that is not checked here, such as a
//! name constraint, fails the chain.

use std::net::IpAddr;

use baton_core::text::gist;
use rustls::pki_types::{
    CertificateDer, SignatureVerificationAlgorithm, SubjectPublicKeyInfoDer, UnixTime,
};
use rustls::{CertificateError, Error};
use x509_cert::der::asn1::AnyRef;
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::oid::db::rfc5280::ID_KP_SERVER_AUTH;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{
    BasicConstraints, ExtendedKeyUsage, KeyUsage, NameConstraints, SubjectAltName,
};
use x509_cert::spki::AlgorithmIdentifierOwned;
use x509_cert::{TbsCertificate, Version};

/// The most authorities between a server's certificate and a trusted one.
const CHAIN_LIMIT: u8 = 6;

type Algorithm = &'static dyn SignatureVerificationAlgorithm;

pub struct Certificate(x509_cert::Certificate);

impl Certificate {
    pub fn parse(der: &CertificateDer<'_>) -> Result<Self, Error> {
        x509_cert::Certificate::from_der(der).map(Self).map_err(malformed)
    }

    fn fields(&self) -> &TbsCertificate {
        &self.0.tbs_certificate
    }

    fn extension<'a, T: Decode<'a> + AssociatedOid>(&'a self) -> Result<Option<T>, Error> {
        Ok(self.fields().get::<T>().map_err(malformed)?.map(|(_, value)| value))
    }

    pub fn is_version_1(&self) -> bool {
        self.fields().version == Version::V1
    }

    pub fn is_authority(&self) -> bool {
        matches!(self.extension(), Ok(Some(BasicConstraints { ca: true, .. })))
    }

    pub fn public_key(&self) -> Result<SubjectPublicKeyInfoDer<'static>, Error> {
        self.fields().subject_public_key_info.to_der().map(Into::into).map_err(malformed)
    }

    /// Whether its key made `signature` with one of `algorithms`.
    pub fn has_signed(
        &self,
        message: &[u8],
        signature: &[u8],
        algorithms: impl Iterator<Item = Algorithm>,
    ) -> bool {
        let info = &self.fields().subject_public_key_info;
        let Some(key) = info.subject_public_key.as_bytes() else { return false };
        algorithms
            .filter(|it| is_algorithm(&info.algorithm, &it.public_key_alg_id()))
            .any(|it| it.verify_signature(key, message, signature).is_ok())
    }

    fn has_issued(&self, other: &Self, algorithms: &[Algorithm]) -> bool {
        let fields = other.fields();
        if fields.issuer != self.fields().subject || fields.signature != other.0.signature_algorithm
        {
            return false;
        }
        let is_used = |it: &Algorithm| is_algorithm(&fields.signature, &it.signature_alg_id());
        let signed = fields.to_der().ok().zip(other.0.signature.as_bytes());
        signed.is_some_and(|(message, signature)| {
            self.has_signed(&message, signature, algorithms.iter().copied().filter(is_used))
        })
    }

    pub fn check_chain(
        &self,
        intermediates: &[CertificateDer<'_>],
        trusted: &[CertificateDer<'_>],
        now: UnixTime,
        algorithms: &[Algorithm],
    ) -> Result<(), Error> {
        let parse_all = |all: &[CertificateDer<'_>]| -> Vec<Self> {
            all.iter().filter_map(|der| Self::parse(der).ok()).collect()
        };
        let (intermediates, trusted) = (parse_all(intermediates), parse_all(trusted));
        self.check_usable(now)?;
        if self.extension::<KeyUsage>()?.is_some_and(|usage| !usage.digital_signature()) {
            return Err(CertificateError::InvalidPurpose.into());
        }
        let mut last = self;
        for below in 0..=CHAIN_LIMIT {
            let has_issued = |issuer: &&Self| issuer.has_issued(last, algorithms);
            // A renewed authority may stand beside its expired self, with the same key.
            let roots = trusted.iter().filter(has_issued);
            let results = roots.map(|root| root.check_authority(below, true, now));
            if let Some(result) = results.reduce(Result::or) {
                return result;
            }
            let is_self_issued = last.fields().issuer == last.fields().subject;
            let Some(issuer) = intermediates.iter().find(has_issued).filter(|_| !is_self_issued)
            else {
                break;
            };
            issuer.check_authority(below, false, now)?;
            last = issuer;
        }
        Err(CertificateError::UnknownIssuer.into())
    }

    /// `below` counts the authorities between this one and the server's certificate.
    fn check_authority(&self, below: u8, is_trusted: bool, now: UnixTime) -> Result<(), Error> {
        self.check_usable(now)?;
        let may_issue = match self.extension::<BasicConstraints>()? {
            Some(limits) => {
                limits.ca && limits.path_len_constraint.is_none_or(|most| below <= most)
            }
            // A v1 certificate can't say what it is, so only a root that the person chose counts.
            None => {
                is_trusted && self.is_version_1() && self.fields().issuer == self.fields().subject
            }
        };
        if !may_issue || self.extension::<KeyUsage>()?.is_some_and(|usage| !usage.key_cert_sign()) {
            return Err(refusal("was signed by a certificate that may not sign it"));
        }
        Ok(())
    }

    fn check_usable(&self, now: UnixTime) -> Result<(), Error> {
        let TbsCertificate { validity, extensions, .. } = self.fields();
        if now.as_secs() < validity.not_before.to_unix_duration().as_secs() {
            return Err(CertificateError::NotValidYet.into());
        }
        if now.as_secs() > validity.not_after.to_unix_duration().as_secs() {
            return Err(CertificateError::Expired.into());
        }
        let checked =
            [BasicConstraints::OID, KeyUsage::OID, ExtendedKeyUsage::OID, SubjectAltName::OID];
        for extension in extensions.iter().flatten() {
            if extension.extn_id == NameConstraints::OID {
                return Err(refusal(
                    "is under an authority with name constraints, so it must be X.509 v3, no \
                     authority itself, and have the host as a subjectAltName, not only as its common name",
                ));
            }
            if extension.critical && !checked.contains(&extension.extn_id) {
                return Err(CertificateError::UnhandledCriticalExtension.into());
            }
        }
        match self.extension::<ExtendedKeyUsage>()? {
            Some(uses) if !uses.0.contains(&ID_KP_SERVER_AUTH) => {
                Err(CertificateError::InvalidPurpose.into())
            }
            _ => Ok(()),
        }
    }

    /// As in libpq, the common name counts unless an alternative name is of the host's kind.
    pub fn check_name(&self, host: &str) -> Result<(), Error> {
        let (mut names, mut addresses) = (Vec::new(), Vec::new());
        for name in self.extension::<SubjectAltName>()?.into_iter().flat_map(|all| all.0) {
            match name {
                GeneralName::DnsName(name) => names.push(name.to_string()),
                GeneralName::IpAddress(address) => addresses.push(ip_address(address.as_bytes())?),
                _ => {}
            }
        }
        let has_alternatives = !names.is_empty() || !addresses.is_empty();
        let address = host.parse::<IpAddr>().ok();
        if address.map_or(names.is_empty(), |_| addresses.is_empty()) {
            names.extend(self.common_name());
        }
        if address.is_some_and(|address| addresses.contains(&address))
            || names.iter().any(|name| is_match(name, host))
        {
            return Ok(());
        }
        names.extend(addresses.iter().map(IpAddr::to_string));
        let what = if has_alternatives { "it is for" } else { "it has only the common name" };
        let names = gist(&names.join(", "), 200);
        Err(refusal(&format!("is not valid for name \"{host}\": {what} \"{names}\"")))
    }

    fn common_name(&self) -> Option<String> {
        let mut parts = self.fields().subject.0.iter().flat_map(|part| part.0.iter());
        let name = parts.find(|part| part.oid == COMMON_NAME)?;
        String::from_utf8(name.value.value().to_vec()).ok()
    }
}

/// A leading `*.` stands for one label of a host's name.
fn is_match(name: &str, host: &str) -> bool {
    match name.strip_prefix("*.").zip(host.split_once('.')) {
        Some((domain, (_, hosts_domain))) => {
            domain.eq_ignore_ascii_case(hosts_domain) && host.parse::<IpAddr>().is_err()
        }
        None => name.eq_ignore_ascii_case(host),
    }
}

fn ip_address(bytes: &[u8]) -> Result<IpAddr, Error> {
    let version_4 = <[u8; 4]>::try_from(bytes).map(IpAddr::from);
    version_4.or_else(|_| <[u8; 16]>::try_from(bytes).map(IpAddr::from)).map_err(malformed)
}

/// rustls gives an algorithm's identifier without the SEQUENCE around it.
fn is_algorithm(identifier: &AlgorithmIdentifierOwned, contents: &[u8]) -> bool {
    let der = identifier.to_der().unwrap_or_default();
    AnyRef::from_der(&der).is_ok_and(|sequence| sequence.value() == contents)
}

fn malformed<E>(_: E) -> Error {
    CertificateError::BadEncoding.into()
}

fn refusal(problem: &str) -> Error {
    Error::General(format!("its certificate {problem}"))
}

#[cfg(test)]
mod tests {
    use super::is_match;

    #[test]
    fn a_wildcard_stands_for_one_label_of_a_name() {
        assert!(is_match("*.Example.com", "db.example.com") && is_match("DB", "db"));
        for host in ["example.com", "a.db.example.com", "db.example.com.evil"] {
            assert!(!is_match("*.example.com", host), "{host}");
        }
        assert!(!is_match("*.0.0.1", "127.0.0.1") && !is_match("*", "db"));
    }
}
