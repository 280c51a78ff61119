//! Some of an app's tools given another caller, and what that gains.

use super::{
    AppTraffic, ENOUGH_SAMPLES, Lever,
    caching::{ByCaching, Caching},
    quoted, settings_table,
    traffic::ToolTraffic,
};
use crate::{
    accounting::{Amount, Arm},
    wire::Name,
};

/// The share of its results that a script prints for the model to read, at the low end and in the central figure.
pub const PRINTED: [f64; 2] = [0.5, 0.2];

#[derive(Clone)]
pub struct Move {
    pub to: Arm,
    pub tools: Vec<Name>,
    /// Of the conversations, the share that could make it.
    pub share: f64,
    /// The gain that a trial has measured.
    pub measured: Option<[ByCaching; 3]>,
}

impl Move {
    pub fn new(to: Arm, tools: Vec<Name>) -> Self {
        Self { to, tools, share: 1.0, measured: None }
    }

    pub fn to_code(traffic: &AppTraffic, is_moved: impl Fn(&Name, &ToolTraffic) -> bool) -> Option<Self> {
        let moved = traffic
            .tools
            .iter()
            .filter(|(name, tool)| tool.programmatic_results == 0 && is_moved(name, tool));
        let tools: Vec<_> = moved.map(|(name, _)| name.clone()).collect();
        (!tools.is_empty()).then(|| Self::new(Arm::Programmatic, tools))
    }

    /// It has no tools if the app pays for PTC's prompt, and no script ever calls one.
    pub fn to_direct(traffic: &AppTraffic) -> Option<Self> {
        let from_code = || traffic.tools.iter().filter(|(_, tool)| tool.programmatic_results > 0);
        let samples = from_code()
            .map(|(_, tool)| tool.programmatic_results)
            .fold(traffic.estimated_responses, u64::max);
        (samples >= ENOUGH_SAMPLES)
            .then(|| Self::new(Arm::Direct, from_code().map(|(name, _)| name.clone()).collect()))
    }

    pub fn lever(&self) -> Lever {
        if self.to == Arm::Programmatic { Lever::Programmatic } else { Lever::Direct }
    }

    pub fn gain(&self, traffic: &AppTraffic, caching: Caching) -> [Amount; 3] {
        if let Some(measured) = &self.measured {
            return measured.map(|gain| gain.at(caching) * self.share);
        }
        if self.to == Arm::Direct {
            let saving = traffic.saving;
            return [saving.high, saving.central, saving.low]
                .map(|saving| traffic.scaled(saving * -1.0, caching));
        }
        let mut gain = [traffic.prompts.at(caching) * -1.0; 3];
        for tool in self.tools.iter().filter_map(|name| traffic.tools.get(name)) {
            let input = tool.direct_input.at(caching);
            let [low, central] = PRINTED.map(|printed| input * (1.0 - printed) - tool.scripts);
            gain = [gain[0] + low, gain[1] + central, gain[2] + input + tool.skippable.at(caching)];
        }
        gain.map(|gain| gain * self.share)
    }

    pub fn settings(&self, app: &str) -> String {
        let (name, consent) = match self.to {
            Arm::Direct => ("hold-out-1", ""),
            Arm::Programmatic => (
                "ptc-1",
                "# PTC is outside zero data retention: the API may keep these conversations for 30 days.\n\
                 accept_data_retention = true\n",
            ),
        };
        format!(
            "[{}.trial]\nname = \"{name}\"\nto = \"{}\"\ntools = [{}]\nshare = 0.1\n{consent}",
            settings_table(app),
            self.to.as_str(),
            self.tools.iter().map(|tool| quoted(tool)).collect::<Vec<_>>().join(", "),
        )
    }
}
