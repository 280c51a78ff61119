use std::time::Duration;

use super::{
    Level, Rule, RuleContext,
    example::{Example, Given},
    rule::{Api, Evidence, Reporter},
};

pub static RULE: Rule = Rule {
    name: "container-expired",
    default: Level::Warn,
    finds: "The container is over 30 days old, or the API no longer finds it",
    remedy: "Start a new container, and upload its files again.",
    explanation: "An idle container is checkpointed and can be restored until 30 days after it \
        was created, so a passed `expires_at` means nothing here. The gateway never drops the \
        id: the request would succeed, and the container's files would silently be gone.",
    evidence: Evidence::Documented(
        "For a dead container users report a 404, a bare 500, and a 200 whose tool result is \
        `unavailable`.",
    ),
    api: Api::MayRefuse,
    failing: Example::given(
        Given::Container(Duration::from_hours(31 * 24)),
        r#"{
  "container": "container_1",
  "tools": [{"type": "code_execution_20260120", "name": "code_execution"}]
}"#,
    ),
    passing: Example::given(
        Given::Container(Duration::from_hours(2 * 24)),
        r#"{
  "container": "container_1",
  "tools": [{"type": "code_execution_20260120", "name": "code_execution"}]
}"#,
    ),
    check,
};

const LIFETIME: Duration = Duration::from_hours(30 * 24);

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    let Some(named) = context.request.container_id().filter(|_| context.uses_containers()) else { return };
    if context.prior.container_gone {
        report.add(named, "The API has answered that it does not find this container");
    } else if let Some(age) = context.prior.container_age.filter(|age| *age > LIFETIME) {
        report.add(named, format_args!("This container was first seen {} days ago", age.as_secs() / 86_400));
    }
}
