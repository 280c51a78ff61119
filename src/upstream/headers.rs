//! The headers that belong to one connection, and so stop at the gateway.

use http::{HeaderMap, HeaderName, HeaderValue, header};

fn is_hop_by_hop(name: &HeaderName) -> bool {
    matches!(
        name.as_str(),
        "connection"
            | "keep-alive"
            | "proxy-connection"
            | "proxy-authenticate"
            | "proxy-authorization"
            | "te"
            | "transfer-encoding"
            | "upgrade"
    )
}

fn listed(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = &[u8]> {
    let lines = headers.get_all(name).into_iter();
    lines.flat_map(|line| line.as_bytes().split(|&byte| byte == b',')).map(<[u8]>::trim_ascii)
}

pub(super) fn strip_hop_by_hop(headers: &mut HeaderMap) {
    let mut stripped: Vec<_> = headers.keys().filter(|name| is_hop_by_hop(name)).cloned().collect();
    if stripped.is_empty() {
        return;
    }
    let named = listed(headers, header::CONNECTION).filter(|name| !name.eq_ignore_ascii_case(b"keep-alive"));
    stripped.extend(named.filter_map(|name| HeaderName::from_bytes(name).ok()));
    // `transfer-encoding` overrides `content-length`, so the length may be wrong and must go too.
    if headers.contains_key(header::TRANSFER_ENCODING) {
        stripped.push(header::CONTENT_LENGTH);
    }
    for name in stripped {
        headers.remove(name);
    }
}

pub(super) fn has_passed(headers: &HeaderMap, via: &HeaderValue) -> bool {
    listed(headers, header::VIA).any(|hop| hop == via.as_bytes())
}
