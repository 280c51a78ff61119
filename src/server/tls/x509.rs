//! What the gateway reads in a certificate. rustls does all the verifying.

use std::ops::Range;

use jiff::Timestamp;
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

pub(super) fn validity(der: &[u8]) -> Option<Range<Timestamp>> {
    let validity = Certificate::from_der(der).ok()?.tbs_certificate.validity;
    // "No expiry" is written as the last second of the year 9999, which is past what a `Timestamp` holds.
    let timestamp = |time: Time| Timestamp::try_from(time.to_system_time()).unwrap_or(Timestamp::MAX);
    Some(timestamp(validity.not_before)..timestamp(validity.not_after))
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
