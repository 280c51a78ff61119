//! The status page's files, which are built into the binary.

use http::Response;

use super::reply;
use crate::body::Body;

macro_rules! assets {
    ($($name:literal,)*) => { &[$((concat!("/assets/", $name), include_str!(concat!("page/", $name)))),*] };
}

const ASSETS: &[(&str, &str)] = assets! {
    "address.js",
    "amounts.js",
    "bill.js",
    "chart.js",
    "containers.js",
    "dom.js",
    "findings.js",
    "format.js",
    "header.js",
    "lists.js",
    "main.js",
    "poll.js",
    "saving.js",
    "settings.js",
    "style.css",
    "tables.js",
    "time.js",
    "trials.js",
    "views/conversation.js",
    "views/conversations.js",
    "views/costs.js",
    "views/overview.js",
    "views/plan.js",
    "views/problems.js",
};

pub(super) fn find(path: &str) -> Option<Response<Body>> {
    if path == "/" {
        return Some(reply::ok("text/html; charset=utf-8", include_str!("page/index.html")));
    }
    let preact = ("/assets/preact.js", include_str!("vendor/preact/preact.mjs"));
    let &(_, text) = ASSETS.iter().chain([&preact]).find(|(known, _)| *known == path)?;
    let kind =
        if path.ends_with(".css") { "text/css; charset=utf-8" } else { "text/javascript; charset=utf-8" };
    Some(reply::ok(kind, text))
}
