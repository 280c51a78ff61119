//! The plans of all apps as one list, for `report` and `/status.json`.

use serde::{Deserialize, Serialize};

use super::{AppPlan, Lever, SlowTool, Step, per_month};
use crate::wire::Name;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Advice {
    /// `near-deadline`, or that of a step.
    pub kind: String,
    pub app: Name,
    /// The first that it is about. The message names them all.
    pub tool: Option<Name>,
    pub samples: u64,
    /// The central gain over the plan's traffic, after the app's earlier advice.
    pub estimated_tokens: f64,
    pub estimated_usd: f64,
    /// The rules that stand in the way.
    pub obstacles: Vec<String>,
    pub message: String,
}

/// In the plans' own order, so that each app's steps stay in theirs.
pub fn advise(plans: &[AppPlan]) -> Vec<Advice> {
    let of_plan = |plan: &AppPlan| {
        let steps = plan.steps.iter().map(|step| Advice::of_step(plan, step));
        steps.chain(plan.slow_tools.iter().map(|tool| Advice::of_slow_tool(plan, tool))).collect::<Vec<_>>()
    };
    plans.iter().flat_map(of_plan).collect()
}

impl Advice {
    fn of_step(plan: &AppPlan, step: &Step) -> Self {
        let (grounds, months) = (&step.grounds, per_month(plan.days).recip());
        let (kind, tool) = match (step.lever, &grounds.tools[..]) {
            (Lever::FixCache, _) => ("fix-cache", None),
            (Lever::Cache, _) => ("cache", None),
            (Lever::Cache1h, _) => ("cache-1h", None),
            (Lever::DeferTools, _) => ("defer-tools", None),
            (Lever::Programmatic, tools) => ("give-code-caller", tools.first()),
            (Lever::Direct, [tool]) => ("tool-loses", Some(tool)),
            (Lever::Direct, _) => ("app-loses", None),
        };
        Self {
            kind: kind.to_owned(),
            app: plan.app.clone(),
            tool: tool.cloned(),
            samples: grounds.samples,
            estimated_tokens: step.estimated_monthly_gain_tokens.central * months,
            estimated_usd: step.estimated_monthly_gain_usd.map_or(0.0, |gain| gain.central * months),
            obstacles: grounds.obstacles.clone(),
            message: format!("{} {}", grounds.evidence, grounds.change),
        }
    }

    fn of_slow_tool(plan: &AppPlan, slow: &SlowTool) -> Self {
        Self {
            kind: "near-deadline".to_owned(),
            app: plan.app.clone(),
            tool: Some(slow.tool.clone()),
            samples: slow.results,
            message: format!("{} {}", slow.problem, slow.remedy),
            ..Self::default()
        }
    }
}
