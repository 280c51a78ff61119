//! The status page on a large history: how long each view takes, and what open tabs do to the writer.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use tokio::time::sleep;

use crate::{
    RUNS,
    support::{
        app::App,
        gateway::{Gateway, serve},
        stand_in::StandIn,
    },
    traffic::RARE_APP,
};

const TABS: usize = 10;
const REQUESTS: usize = 100;

/// Each is a title, and what the page asks the history for, all at once.
fn views(conversation: &str) -> Vec<(&'static str, Vec<String>)> {
    let view = |title, routes: &[&str], query: &str| {
        let advice = |route| if route == "status" { "&advice=none" } else { "" };
        (
            title,
            routes.iter().map(|&route| format!("/history/{route}.json?{query}{}", advice(route))).collect(),
        )
    };
    let (overview, problems) = (&["failures", "status"], &["failures", "findings", "status"]);
    vec![
        view("Overview, 30 days", overview, "since=30d"),
        view("Overview, 24 hours", overview, "since=24h"),
        view("Costs, 30 days", &["status"], "since=30d"),
        view("Costs of one app and model", &["status"], "since=30d&app=application-3&model=claude-haiku-5-5"),
        view("Save more", &["trials", "plan"], "since=30d"),
        view("Problems, 30 days", problems, "since=30d"),
        view(
            "Problems of an app with one failure, a month ago",
            problems,
            &format!("since=31d&app={RARE_APP}"),
        ),
        view("Conversations, 30 days", &["conversations"], "since=30d"),
        view(
            "Conversations of one team and model",
            &["conversations"],
            "since=7d&team=team-1&model=claude-haiku-5-5",
        ),
        view("Conversations, the latest first", &["conversations"], "since=30d&sort=started"),
        view("One conversation", &["explain"], &format!("id={conversation}")),
    ]
}

/// It adds some records of its own.
pub async fn measure(url: &str, conversation: &str) {
    let api = StandIn::start();
    let settings = [("history.url", url), ("history.max_size", "1TiB")];
    let gateway = Gateway::spawn(serve(crate::binary(), &api.url, &settings));
    let views = views(conversation);
    for (title, paths) in &views {
        let mut seconds = Vec::new();
        for _ in 0..RUNS {
            let began = Instant::now();
            open(&gateway, paths).await;
            seconds.push(began.elapsed().as_secs_f64());
        }
        let [median, worst] = median_and_worst(seconds);
        println!("{title}: {median:.3} s, at worst {worst:.3} s");
    }
    let found = gateway.admin(&format!("/history/findings.json?app={RARE_APP}")).await.json();
    assert_eq!(found["findings"].as_array().unwrap().len(), 1);

    let alone = delays(&gateway).await;
    // A real tab pauses for ten times as long as an answer took. These never do.
    let tabs = join_all(views.iter().cycle().take(TABS).map(async |(_, paths)| {
        loop {
            open(&gateway, paths).await;
        }
    }));
    let beside_tabs = tokio::select! {
        delays = delays(&gateway) => delays,
        _ = tabs => unreachable!("they never end"),
    };
    for (title, [median, worst]) in [("with no tab", alone), ("with ten tabs", beside_tabs)] {
        println!(
            "From a response until its record is written, {title}: {median:.3} s, at worst {worst:.3} s"
        );
    }
    println!("The median with tabs over that without: {:.2}", beside_tabs[0] / alone[0]);
}

async fn open(gateway: &Gateway, paths: &[String]) {
    for reply in join_all(paths.iter().map(|path| gateway.admin(path))).await {
        assert_eq!(reply.status, 200, "{}", reply.text());
    }
}

async fn delays(gateway: &Gateway) -> [f64; 2] {
    let written = async || gateway.total("ptc_history_written_records_total").await;
    let mut seconds = Vec::new();
    for _ in 0..REQUESTS {
        let before = written().await;
        App::new(&gateway.url, "rounds=0").step().await;
        let answered = Instant::now();
        while written().await == before {
            sleep(Duration::from_millis(2)).await;
        }
        seconds.push(answered.elapsed().as_secs_f64());
    }
    median_and_worst(seconds)
}

pub fn median_and_worst(mut seconds: Vec<f64>) -> [f64; 2] {
    seconds.sort_by(f64::total_cmp);
    [seconds[seconds.len() / 2], seconds[seconds.len() - 1]]
}
