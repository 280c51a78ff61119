//! What the gateway reads in a certificate. rustls does all the verifying.

use std::ops::Range;

use jiff::Timestamp;
use rustls::pki_types::CertificateDer;
use x509_cert::{
    Certificate,
    der::{Decode, Encode, oid::db::rfc4519::COMMON_NAME},
    ext::pkix::{
        SubjectAltName,
        name::{DirectoryString, GeneralName},
    },
    time::Time,
};

use crate::proxy::ClientCertificate;

/// When the chain's first certificate is valid, up to the expiry of its issuer if the chain has that. Those
/// further up do not count: one may be an expired cross-signature that clients go around.
pub(super) fn validity(chain: &[CertificateDer]) -> Option<Range<Timestamp>> {
    let parse = |der: &CertificateDer| Some(Certificate::from_der(der).ok()?.tbs_certificate);
    // "No expiry" is written as the last second of the year 9999, which is past what a `Timestamp` holds.
    let timestamp = |time: Time| Timestamp::try_from(time.to_system_time()).unwrap_or(Timestamp::MAX);
    let leaf = parse(chain.first()?)?;
    let issuers = chain[1..].iter().filter_map(parse).filter(|other| other.subject == leaf.issuer);
    let issuer_end =
        issuers.map(|issuer| timestamp(issuer.validity.not_after)).max().unwrap_or(Timestamp::MAX);
    Some(timestamp(leaf.validity.not_before)..timestamp(leaf.validity.not_after).min(issuer_end))
}

pub(super) fn names(der: &[u8]) -> Option<ClientCertificate> {
    let certificate = Certificate::from_der(der).ok()?.tbs_certificate;
    let mut attributes = certificate.subject.0.iter().flat_map(|set| set.0.iter());
    let common_name = attributes.find(|attribute| attribute.oid == COMMON_NAME).and_then(|attribute| {
        Some(match DirectoryString::from_der(&attribute.value.to_der().ok()?).ok()? {
            DirectoryString::PrintableString(text) => text.to_string(),
            DirectoryString::TeletexString(text) => text.to_string(),
            DirectoryString::Utf8String(text) => text,
        })
    });
    let alternatives = certificate.get::<SubjectAltName>().ok().flatten();
    let alternative_names = (alternatives.into_iter().flat_map(|(_, names)| names.0))
        .filter_map(|name| match name {
            GeneralName::DnsName(text) | GeneralName::UniformResourceIdentifier(text) => {
                Some(text.to_string())
            }
            _ => None,
        })
        .collect();
    Some(ClientCertificate { common_name, alternative_names })
}
