//! The kinds of server, and the ACLs that the manual gives for them.

use std::time::Duration;

use futures_util::future::join_all;
use tempfile::TempDir;

use super::{DistantStore, ROUND_TRIP, forgetful, hand_over, replica, total};
use crate::support::{
    delay_line::DelayLine, eventually, server::reserved_port, stand_in::StandIn, valkey::Valkey,
};

/// The ACL in the manual's row of this name.
fn documented_acl(row: &str) -> Vec<&'static str> {
    let manual = include_str!("../../../docs/guide/deploy.md");
    let line = manual.lines().find(|line| line.starts_with(&format!("| {row} |"))).unwrap();
    line.split('`').nth(1).unwrap().split(' ').collect()
}

fn add_user(server: &Valkey, acl: &[&str]) {
    let acl: Vec<_> = acl.iter().map(|rule| rule.replace("\\|", "|")).collect();
    let rules = acl.iter().map(String::as_str);
    server.query::<()>(
        &["ACL", "SETUSER", "gateway", "on", ">pw"].into_iter().chain(rules).collect::<Vec<_>>(),
    );
}

async fn assert_repairs_across_replicas(url: &str) {
    let api = StandIn::start();
    let [one, two] = [(); 2].map(|()| replica(&api, url, &[]));
    let apps = (0..5).flat_map(|_| forgetful(&one, "rounds=1 calls=5").in_each_style());
    join_all(apps.map(|(_, app)| hand_over(app, &two))).await;
    assert_eq!(total(&[&two], "ptc_hidden_result_bytes_total").await, api.tally("hidden_bytes") as f64);
    one.reaches("ptc_pending_calls", 0.0).await;
    assert_eq!(total(&[&one, &two], "ptc_store_errors_total").await, 0.0, "{}", two.log());
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn the_documented_acl_is_enough_also_with_a_database_and_so_is_the_first_releases() {
    let first_release = vec!["~ptc-gateway:*", "+set", "+mget", "+ping"];
    for (acl, database) in [(documented_acl("Access"), "/3"), (first_release, "")] {
        let store = DistantStore::start().await;
        add_user(&store.server, &acl);
        assert_repairs_across_replicas(&format!(
            "redis://gateway:pw@127.0.0.1:{}{database}",
            store.line.port
        ))
        .await;
    }
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn a_server_that_refuses_set_with_get_is_shared_all_the_same() {
    let store = DistantStore::start().await;
    // Redis 6.0 does not know the option. Here `SET` may not read.
    add_user(&store.server, &["%W~ptc-gateway:*", "+set", "+ping", "(+mget %R~ptc-gateway:*)"]);
    assert_repairs_across_replicas(&format!("redis://gateway:pw@127.0.0.1:{}", store.line.port)).await;
    assert!(store.server.query::<String>(&["INFO", "errorstats"]).contains("NOPERM"));
}

/// Three primaries. Each announces the port of its delay line to clients.
struct Cluster {
    nodes: Vec<(Valkey, DelayLine)>,
    _files: TempDir,
}

impl Cluster {
    async fn start(round_trip: Duration) -> Self {
        let (files, mut nodes) = (TempDir::new().unwrap(), Vec::<(Valkey, DelayLine)>::new());
        let mut first_bus = None;
        for (first_slot, last_slot) in [("0", "5000"), ("5001", "11000"), ("11001", "16383")] {
            let (port, bus) = (reserved_port(), reserved_port().to_string());
            let line = DelayLine::to(port, round_trip);
            let (file, announced) = (files.path().join(&bus).display().to_string(), line.port.to_string());
            let options = [
                ["--cluster-enabled", "yes"],
                ["--cluster-config-file", &file],
                ["--cluster-port", &bus],
                ["--cluster-announce-ip", "127.0.0.1"],
                ["--cluster-announce-port", &announced],
            ];
            let node = Valkey::start_on(port, options.as_flattened()).await;
            node.query::<()>(&["CLUSTER", "ADDSLOTSRANGE", first_slot, last_slot]);
            let (port, bus) = first_bus.get_or_insert((announced, bus));
            node.query::<()>(&["CLUSTER", "MEET", "127.0.0.1", port, bus]);
            nodes.push((node, line));
        }
        let is_ready =
            |(node, _): &(Valkey, _)| node.query::<String>(&["CLUSTER", "INFO"]).contains("state:ok");
        eventually("the cluster", async || nodes.iter().all(is_ready)).await;
        Self { nodes, _files: files }
    }
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn a_cluster_is_found_from_one_address_and_shares_pauses_of_several_calls() {
    let cluster = Cluster::start(ROUND_TRIP).await;
    let acl = [documented_acl("Access"), documented_acl("Access to a cluster"), vec!["+scan"]].concat();
    cluster.nodes.iter().for_each(|(node, _)| add_user(node, &acl));
    let url = format!("redis://gateway:pw@127.0.0.1:{}", cluster.nodes[1].1.port);
    assert_repairs_across_replicas(&url).await;
    assert!(cluster.nodes.iter().all(|(node, _)| node.query::<u64>(&["DBSIZE"]) > 0));

    let api = StandIn::start();
    let mut earlier = replica(&api, &url, &[]);
    join_all((0..12).map(async |_| forgetful(&earlier, "Go").step().await)).await;
    earlier.signal(rustix::process::Signal::TERM);
    earlier.exit_status().await;
    let later = replica(&api, &url, &[]);
    let waiting = async || later.admin("/status.json").await.json()["containers"]["deadlines"].take();
    eventually("every server's pauses", async || waiting().await.as_array().unwrap().len() == 12).await;
}
