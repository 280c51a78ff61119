//! Checks the certificates that libpq accepts and rustls does not, which PostgreSQL's own manual has people make:
//! X.509 version 1, a self-signed authority as the server's own, and a name that is only in the subject.
//!
//! It applies only to the authorities in `sslrootcert`, and refuses any constraint that it does not implement.

use rustls::{
    CertificateError,
    pki_types::{ServerName, SignatureVerificationAlgorithm, UnixTime},
};
use x509_cert::{
    Certificate, Version,
    der::{
        Encode,
        oid::{
            AssociatedOid,
            db::{rfc4519::COMMON_NAME, rfc5280::ID_KP_SERVER_AUTH},
        },
    },
    ext::pkix::{
        BasicConstraints, ExtendedKeyUsage, KeyUsage, NameConstraints, SubjectAltName, name::GeneralName,
    },
    spki::AlgorithmIdentifierOwned,
};

pub type Algorithms<'a> = &'a [&'a dyn SignatureVerificationAlgorithm];
type Checked = Result<(), CertificateError>;

/// Also ends a chain that leads in a circle.
const MAX_INTERMEDIATES: u8 = 6;

/// Whether rustls would refuse it as a server's, whoever had signed it.
pub fn is_nonstandard(certificate: &Certificate) -> bool {
    certificate.tbs_certificate.version != Version::V3
        || constraints(certificate).is_some_and(|constraints| constraints.ca)
}

/// Whether it has any of the kind that `name` is. If not, libpq goes by the common name.
pub fn has_alternative_name(certificate: &Certificate, name: &ServerName) -> bool {
    // Names that cannot be read here are left to rustls.
    let Some(names) = alternative_names(certificate) else { return true };
    names.iter().any(|alternative| match name {
        ServerName::IpAddress(_) => matches!(alternative, GeneralName::IpAddress(_)),
        _ => matches!(alternative, GeneralName::DnsName(_)),
    })
}

/// For a certificate with no alternative name of the kind that `name` is. An address may be written as a DNS name.
pub fn verify_common_name(certificate: &Certificate, name: &ServerName) -> Checked {
    let mut attributes = certificate.tbs_certificate.subject.0.iter().flat_map(|set| set.0.iter());
    let common_name =
        attributes.find(|attribute| attribute.oid == COMMON_NAME).map(|name| name.value.value());
    let (host, alternatives) = (name.to_str(), alternative_names(certificate).unwrap_or_default());
    let dns_names = alternatives.iter().filter_map(|alternative| match alternative {
        GeneralName::DnsName(text) => Some(text.as_bytes()),
        _ => None,
    });
    let is_match = |found: &[u8]| match (found, name) {
        ([b'*', b'.', domain @ ..], ServerName::DnsName(_)) => {
            host.split_once('.').is_some_and(|(_, rest)| domain.eq_ignore_ascii_case(rest.as_bytes()))
        }
        _ => found.eq_ignore_ascii_case(host.as_bytes()),
    };
    dns_names.chain(common_name).any(is_match).then_some(()).ok_or(CertificateError::NotValidForName)
}

/// `None` if they cannot be read.
fn alternative_names(certificate: &Certificate) -> Option<Vec<GeneralName>> {
    Some(certificate.tbs_certificate.get().ok()?.map(|(_, SubjectAltName(names))| names).unwrap_or_default())
}

/// Follows `certificate` through its issuers to one of `trusted`, which it may be itself.
pub fn verify_chain<'a>(
    mut certificate: &'a Certificate,
    intermediates: &'a [Certificate],
    trusted: &'a [Certificate],
    now: UnixTime,
    algorithms: Algorithms,
) -> Checked {
    verify_use(certificate, now)?;
    if !key_may(certificate, |usage| {
        usage.digital_signature() || usage.key_encipherment() || usage.key_agreement()
    }) {
        return Err(CertificateError::InvalidPurpose);
    }
    for below in 0..=MAX_INTERMEDIATES {
        if trusted.contains(certificate) {
            return Ok(());
        }
        let (mut issuer, mut error) = (None, CertificateError::UnknownIssuer);
        // An authority that was renewed is there twice.
        for candidate in trusted.iter().chain(intermediates) {
            // Version 1 cannot say that it is an authority, so only the owner's file can.
            let is_old_root = candidate.tbs_certificate.version == Version::V1 && trusted.contains(candidate);
            if (is_old_root || may_issue(candidate, below))
                && is_signed_by(certificate, candidate, algorithms)
            {
                match verify_use(candidate, now) {
                    Ok(()) => issuer = issuer.or(Some(candidate)),
                    Err(cause) => error = cause,
                }
            }
        }
        certificate = issuer.ok_or(error)?;
    }
    Err(CertificateError::UnknownIssuer)
}

fn verify_use(Certificate { tbs_certificate: certificate, .. }: &Certificate, now: UnixTime) -> Checked {
    let understood = [BasicConstraints::OID, ExtendedKeyUsage::OID, KeyUsage::OID, SubjectAltName::OID];
    let has_other_constraint = certificate.extensions.iter().flatten().any(|extension| {
        extension.extn_id == NameConstraints::OID
            || extension.critical && !understood.contains(&extension.extn_id)
    });
    let is_for_servers = certificate.get().is_ok_and(|usage| {
        usage.is_none_or(|(_, ExtendedKeyUsage(purposes))| purposes.contains(&ID_KP_SERVER_AUTH))
    });
    if now.as_secs() < certificate.validity.not_before.to_unix_duration().as_secs() {
        Err(CertificateError::NotValidYet)
    } else if now.as_secs() > certificate.validity.not_after.to_unix_duration().as_secs() {
        Err(CertificateError::Expired)
    } else if has_other_constraint {
        Err(CertificateError::UnhandledCriticalExtension)
    } else {
        is_for_servers.then_some(()).ok_or(CertificateError::InvalidPurpose)
    }
}

fn constraints(certificate: &Certificate) -> Option<BasicConstraints> {
    Some(certificate.tbs_certificate.get().ok()??.1)
}

/// `below` is the number of authorities between it and the server's certificate.
fn may_issue(certificate: &Certificate, below: u8) -> bool {
    constraints(certificate)
        .is_some_and(|it| it.ca && it.path_len_constraint.is_none_or(|most| below <= most))
        && key_may(certificate, KeyUsage::key_cert_sign)
}

/// A key with no stated usage may do anything.
fn key_may(certificate: &Certificate, allows: fn(&KeyUsage) -> bool) -> bool {
    certificate.tbs_certificate.get().is_ok_and(|usage| usage.is_none_or(|(_, usage)| allows(&usage)))
}

fn is_signed_by(certificate: &Certificate, issuer: &Certificate, algorithms: Algorithms) -> bool {
    let Certificate { tbs_certificate: signed, signature_algorithm, signature } = certificate;
    let named = algorithms.iter().filter(|it| is_algorithm(signature_algorithm, &it.signature_alg_id()));
    let named: Vec<_> = named.copied().collect();
    signed.issuer == issuer.tbs_certificate.subject
        && signed.to_der().is_ok_and(|signed| has_signed(issuer, &signed, signature.raw_bytes(), &named))
}

/// Whether the signature was made with this certificate's key, by one of these algorithms.
pub fn has_signed(
    certificate: &Certificate,
    message: &[u8],
    signature: &[u8],
    algorithms: Algorithms,
) -> bool {
    let key = &certificate.tbs_certificate.subject_public_key_info;
    algorithms.iter().any(|algorithm| {
        is_algorithm(&key.algorithm, &algorithm.public_key_alg_id())
            && algorithm.verify_signature(key.subject_public_key.raw_bytes(), message, signature).is_ok()
    })
}

/// rustls has an identifier without its two bytes of tag and length.
fn is_algorithm(identifier: &AlgorithmIdentifierOwned, content: &[u8]) -> bool {
    identifier.to_der().is_ok_and(|der| der[2..] == *content)
}
