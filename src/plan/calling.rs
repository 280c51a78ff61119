//! Whether an app's tools should go to PTC, or back to direct calls.

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

use super::{
    AppTraffic, ENOUGH_SAMPLES, Lever,
    blocker::Blocker,
    caching::Caching,
    settings_table,
    step::{Candidate, Grounds, Setup},
    tool_move::{Move, PRINTED},
    traffic::ToolTraffic,
    trial::{Trial, TrialOutcome},
};
use crate::{accounting::Arm, wire::Name};

/// A tool is left out if it has a blocker in this share of its conversations. Those would fail midway.
const TOOL_BLOCKED: f64 = 0.01;
/// An app stays if more than this share of its conversations could not join a trial.
const APP_BLOCKED: f64 = 0.5;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Move,
    Stay,
    TooLittleData,
}

pub struct Calling<'a> {
    pub verdict: Decision,
    pub reason: String,
    pub weighed: Option<Move>,
    pub is_worth_a_trial: bool,
    /// It would be a move, but for its blockers.
    is_blocked: bool,
    /// The trial that has measured the move.
    trial: Option<&'a TrialOutcome>,
}

impl<'a> Calling<'a> {
    pub fn weigh(traffic: &'a AppTraffic, caching: Caching) -> Self {
        let mut calling = Self::estimate(traffic, caching, &[]);
        let own = calling.weighed.as_ref().map(|own| &own.tools[..]);
        if let Some(trial) = traffic.trials.iter().find(|trial| own.is_none_or(|tools| trial.is_about(tools)))
        {
            calling = calling.corrected_by(trial, traffic);
        }
        if calling.verdict != Decision::Move && !traffic.trials.is_empty() {
            // A trial says nothing of the tools that it left alone.
            let tried: Vec<_> = traffic.trials.iter().flat_map(|trial| &trial.outcome.tools).collect();
            let untried = Self::estimate(traffic, caching, &tried);
            if untried.verdict == Decision::Move
                && untried.weighed.as_ref().is_some_and(|it| it.to == Arm::Programmatic)
            {
                calling = untried;
            }
        }
        if let Some(trial) = traffic.changed_by.as_ref().filter(|_| calling.trial.is_none()) {
            calling.reason +=
                &format!(" The figures leave out the conversations that the trial {trial} changed.");
        }
        calling.is_worth_a_trial &= traffic.changed_by.is_none();
        calling
    }

    fn new(verdict: Decision, reason: &str, weighed: Option<Move>, is_worth_a_trial: bool) -> Self {
        Self { verdict, reason: reason.to_owned(), weighed, is_worth_a_trial, is_blocked: false, trial: None }
    }

    /// The tools in `kept` stay direct.
    fn estimate(traffic: &AppTraffic, caching: Caching, kept: &[&Name]) -> Self {
        let gain = |weighed: &Move, end: usize| traffic.value(weighed.gain(traffic, caching)[end]);
        let is_sure = |weighed: &Move| gain(weighed, 0) > 0.0;
        let has_enough = |tool: &ToolTraffic| tool.direct_results >= ENOUGH_SAMPLES;
        let pays = |tool: &ToolTraffic| {
            has_enough(tool)
                && traffic.value(tool.direct_input.at(caching) * (1.0 - PRINTED[0]) - tool.scripts) > 0.0
        };

        let kept_out = traffic.share_kept_out();
        let clear = Move::to_code(traffic, |name, tool| {
            pays(tool) && !kept.contains(&name) && !traffic.is_blocked(name, tool)
        });
        if let Some(clear) = clear.filter(|clear| is_sure(clear) && kept_out <= APP_BLOCKED) {
            let reason = "It gains from PTC even if the model needs half of each result.";
            return Self::new(Decision::Move, reason, Some(Move { share: 1.0 - kept_out, ..clear }), true);
        }
        if let Some(blocked) = Move::to_code(traffic, |_, tool| pays(tool)).filter(is_sure) {
            let reason = "It would gain from PTC, but its blockers must be fixed first.";
            return Self { is_blocked: true, ..Self::new(Decision::Stay, reason, Some(blocked), false) };
        }
        if let Some(back) = Move::to_direct(traffic) {
            let (verdict, reason) = match is_sure(&back) {
                true => (Decision::Move, "PTC costs it more than direct calls would."),
                false => (Decision::Stay, "It uses PTC already. A hold-out measures what that saves."),
            };
            let has_tools = !back.tools.is_empty();
            return Self::new(verdict, reason, Some(back), has_tools);
        }
        match Move::to_code(traffic, |_, tool| has_enough(tool)) {
            Some(unsure) if gain(&unsure, 1) > 0.0 => {
                let reason = "It gains from PTC only if the model needs little of each result.";
                Self::new(Decision::Stay, reason, Some(unsure), traffic.blockers.is_empty())
            }
            Some(loss) => {
                let reason = "Its results are too small to pay for PTC's prompt and scripts.";
                Self::new(Decision::Stay, reason, Some(loss), false)
            }
            None => Self::new(Decision::TooLittleData, "None of its tools has 20 results.", None, false),
        }
    }

    /// A measurement outranks an estimate, and so does trouble in a trial.
    fn corrected_by(self, trial: &'a Trial, traffic: &AppTraffic) -> Self {
        let TrialOutcome { name, cheaper, trouble, tools, .. } = &trial.outcome;
        // Where all traffic has that caller already, as at a share of 1, the move to weigh is the way back.
        let to = self.weighed.as_ref().map_or(trial.outcome.to, |own| own.to);
        let to = if trial.has_traffic_in(to.other()) || !trial.has_traffic_in(to) { to } else { to.other() };
        if let Some(trouble) = trouble.as_ref().filter(|_| to == trial.outcome.to) {
            return Self::new(
                Decision::Stay,
                &format!("In the trial {name}, {trouble}."),
                self.weighed,
                false,
            );
        }
        let Some(cheaper) = *cheaper else { return self };
        let what = if cheaper == Arm::Programmatic { "saves" } else { "costs more" };
        let share = if to == Arm::Programmatic { 1.0 - traffic.share_kept_out() } else { 1.0 };
        let weighed = Move { measured: Some(trial.gain(to)), share, ..Move::new(to, tools.clone()) };
        let verdict = if cheaper == to { Decision::Move } else { Decision::Stay };
        let reason = format!("The trial {name} has measured that PTC {what}.");
        Self { trial: Some(&trial.outcome), ..Self::new(verdict, &reason, Some(weighed), false) }
    }

    /// For a move that did not become a step.
    pub fn too_small(self) -> Self {
        let reason = format!("{} But that is under 1% of its bill.", self.reason);
        Self::new(Decision::Stay, &reason, self.weighed, false)
    }

    pub fn candidate(&self, app: &str, traffic: &AppTraffic, setup: &Setup) -> Option<Candidate> {
        let weighed = self.weighed.as_ref().filter(|_| self.verdict == Decision::Move || self.is_blocked)?;
        let tools = || weighed.tools.iter().filter_map(|name| traffic.tools.get(name));
        let (lever, names) = (weighed.lever(), weighed.tools.join(", "));
        let (samples, evidence) = match self.trial {
            Some(trial) => {
                let finished = trial.finished_conversations;
                (finished, format!("{} It had {finished} finished conversations.", self.reason))
            }
            _ if lever == Lever::Programmatic => {
                let (results, bytes) = tools().fold((0, 0), |(results, bytes), tool| {
                    (results + tool.direct_results, bytes + tool.direct_result_bytes)
                });
                let size = ByteSize(bytes / results).display().si();
                (results, format!("The model read {results} results of {size} on average."))
            }
            _ => {
                let (responses, results) =
                    (traffic.estimated_responses, tools().map(|tool| tool.programmatic_results).sum::<u64>());
                let evidence = format!(
                    "In {responses} responses, PTC's prompt and scripts cost more than they saved on {results} results."
                );
                (if results > 0 { results } else { responses }, evidence)
            }
        };
        let mut change = match lever {
            Lever::Programmatic => {
                format!("Let code call {names}, which takes the app outside zero data retention.")
            }
            _ if names.is_empty() => "Remove the code callers and the code execution tool.".to_owned(),
            _ => format!("Let the model call {names} directly."),
        };
        let in_the_way = traffic.blockers.iter().filter(|((kind, subject), _)| {
            self.is_blocked && (kind.is_for_all_tools() || weighed.tools.contains(subject))
        });
        let mut obstacles: Vec<_> =
            in_the_way.map(|((kind, subject), &count)| Blocker::new(*kind, subject, count).rule).collect();
        obstacles.dedup();
        if self.is_blocked {
            change += &format!(" First fix {}.", obstacles.join(", "));
        } else if self.is_worth_a_trial {
            change += " A trial measures that with no change to your code.";
        } else if let Some(trial) = self.trial {
            let (share, table) = (u8::from(trial.to == weighed.to), settings_table(app));
            change +=
                &format!(" While that trial is in the settings, set share = {share} in [{table}.trial].");
        }
        Some(Candidate {
            lever,
            after: Setup { moved: Some(weighed.clone()), ..setup.clone() },
            gain: weighed.gain(traffic, setup.caching),
            grounds: Grounds { samples, evidence, change, tools: weighed.tools.clone(), obstacles },
        })
    }
}

impl AppTraffic {
    fn is_blocked(&self, name: &Name, tool: &ToolTraffic) -> bool {
        self.blockers.iter().any(|((kind, subject), &count)| {
            !kind.is_for_all_tools()
                && subject == name
                && count as f64 >= TOOL_BLOCKED * tool.conversations as f64
        })
    }

    /// The most of its conversations that could not join a trial.
    fn share_kept_out(&self) -> f64 {
        let counts = self.blockers.iter().filter(|((kind, _), _)| kind.is_for_all_tools());
        (counts.map(|(_, count)| count).sum::<u64>() as f64 / self.conversations.max(1) as f64).min(1.0)
    }
}
