//! The status page's files, which are built into the binary.

use http::Response;

use super::reply;
use crate::body::Body;

macro_rules! assets {
    ($($name:literal,)*) => { &[$((concat!("/assets/", $name), include_str!(concat!("page/", $name)))),*] };
}

const ASSETS: &[(&str, &str)] = assets! {
    "amounts.js",
    "bill.js",
    "chart.js",
    "containers.js",
    "conversation.js",
    "dom.js",
    "findings.js",
    "format.js",
    "lists.js",
    "main.js",
    "navigation.js",
    "overview.js",
    "plan.js",
    "poll.js",
    "saving.js",
    "style.css",
    "tables.js",
    "trials.js",
};

pub(super) fn find(path: &str) -> Option<Response<Body>> {
    if path == "/" {
        return Some(reply::ok("text/html; charset=utf-8", include_str!("page/index.html")));
    }
    let (_, text) = ASSETS.iter().find(|(known, _)| *known == path)?;
    let kind =
        if path.ends_with(".css") { "text/css; charset=utf-8" } else { "text/javascript; charset=utf-8" };
    Some(reply::ok(kind, *text))
}
