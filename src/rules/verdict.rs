//! Runs the rules, and turns what they find into what is to be done.

use std::{collections::BTreeMap, ops::Range};

use serde::{Deserialize, Serialize};

use super::{
    Level, PriorState, RULES, Rule, RuleContext, Signature, for_each_rule,
    repair::Edit,
    rule::{Api, Found, Reporter},
};
use crate::wire::{
    Request, Route,
    json::{Document, Node},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Levels {
    /// In the order of `RULES`.
    by_rule: Vec<Level>,
    only_warns: bool,
    repairs_regardless: bool,
}

impl Levels {
    pub fn new(overrides: &BTreeMap<String, Level>) -> Self {
        let level = |rule: &&Rule| overrides.get(rule.name).copied().unwrap_or(rule.default);
        Self { by_rule: RULES.iter().map(level).collect(), only_warns: false, repairs_regardless: false }
    }

    /// Whether a lost container id would be restored.
    pub fn restores_containers(&self) -> bool {
        let position = RULES.iter().position(|&rule| std::ptr::eq(rule, &super::container_missing::RULE));
        self.repairs_regardless
            || !self.only_warns && position.is_some_and(|position| self.by_rule[position] == Level::Repair)
    }

    /// With the rule of this name turned off.
    pub fn without(mut self, name: &str) -> Self {
        let levels = RULES.iter().zip(&mut self.by_rule);
        levels.filter(|(rule, _)| rule.name == name).for_each(|(_, level)| *level = Level::Off);
        self
    }

    /// For a history that the gateway has rebuilt. Every repair is made, whatever the mode and the rule's level, and
    /// the blocks that it has left out are no finding. No more is denied than before.
    pub fn for_rebuilt_history(self) -> Self {
        Self { repairs_regardless: true, ..self.without(super::server_block_omitted::RULE.name) }
    }

    fn must_repair(&self, rule: &Rule) -> bool {
        self.repairs_regardless && rule.can_repair()
    }

    pub fn only_warning(self) -> Self {
        Self { only_warns: true, ..self }
    }
}

impl Default for Levels {
    fn default() -> Self {
        Self::new(&BTreeMap::new())
    }
}

/// What is done about a finding, most severe first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Deny,
    Repair,
    Warn,
}

impl Action {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Deny => "deny",
            Self::Repair => "repair",
            Self::Warn => "warn",
        }
    }
}

#[derive(Debug, Clone)]
pub struct Finding {
    pub rule: &'static Rule,
    pub action: Action,
    pub unsure: bool,
    pub pointer: String,
    pub span: Range<usize>,
    pub problem: String,
    pub api_says: Option<String>,
}

impl Finding {
    /// The problem and its remedy.
    pub fn message(&self) -> String {
        format!("{}. {}", self.problem, self.rule.remedy)
    }
}

/// The outcome of one rule that found something.
#[derive(Clone)]
pub struct RuleResult {
    pub rule: &'static Rule,
    pub action: Action,
    /// What would have been done, had the levels not been set to only warn.
    pub would: Option<Action>,
    pub sure: bool,
    pub count: usize,
    /// Of its first finding.
    pub pointer: String,
}

impl RuleResult {
    /// Whether the request goes on unchanged although the rule expects the API to refuse it.
    pub fn expects_refusal(&self) -> bool {
        self.sure
            && self.action == Action::Warn
            && self.rule.default >= Level::Deny
            && self.rule.foresees_refusal()
    }
}

#[derive(Clone, Default)]
pub struct Verdict {
    pub by_rule: Vec<RuleResult>,
    /// The most severe first, and no more than the limit given to [`evaluate`].
    pub findings: Vec<Finding>,
    pub edits: Vec<Edit>,
}

impl Verdict {
    pub fn denies(&self) -> bool {
        self.by_rule.iter().any(|result| result.action == Action::Deny)
    }

    /// Cancels the repairs, since a request that is refused is not repaired.
    pub fn forgo_repairs(&mut self) {
        self.edits.clear();
        let results = self.by_rule.iter_mut().map(|result| &mut result.action);
        let findings = self.findings.iter_mut().map(|finding| &mut finding.action);
        for action in results.chain(findings).filter(|action| **action == Action::Repair) {
            *action = Action::Warn;
        }
    }
}

/// Runs every rule. All findings are counted and repaired, but only `limit` of them get a message.
pub fn evaluate(context: &RuleContext, levels: &Levels, limit: usize) -> Verdict {
    let mut verdict = Verdict::default();
    let mut found: Vec<(Action, usize, bool, &'static Rule, Found)> = Vec::new();
    for (rule, level, report) in reports(context, levels, limit) {
        let must_repair = levels.must_repair(rule);
        let sure = !report.sure.is_empty();
        let is_repaired =
            (must_repair || level == Level::Repair) && !report.edits.is_empty() && !report.beyond_repair;
        let enforced = match level {
            _ if is_repaired => Action::Repair,
            Level::Repair | Level::Deny if sure => Action::Deny,
            _ => Action::Warn,
        };
        let action = if levels.only_warns && !(must_repair && is_repaired) { Action::Warn } else { enforced };
        let would = Some(enforced).filter(|&enforced| enforced != action);
        if action == Action::Repair {
            verdict.edits.extend(report.edits);
        }
        let first = report.sure.first().or(report.unsure.first());
        let pointer = first.map(|found| found.at.pointer()).unwrap_or_default();
        verdict.by_rule.push(RuleResult { rule, action, would, sure, count: report.count, pointer });
        let sure = report.sure.into_iter().map(|one| (action, false, one));
        let unsure = report
            .unsure
            .into_iter()
            .map(|one| (if one.has_repair { action } else { Action::Warn }, true, one));
        let ranked = sure.chain(unsure).enumerate();
        found.extend(ranked.map(|(rank, (action, unsure, one))| (action, rank, unsure, rule, one)));
    }

    // A request that is refused is not repaired.
    if verdict.by_rule.iter().any(|result| result.would == Some(Action::Deny)) {
        verdict
            .by_rule
            .iter_mut()
            .for_each(|result| _ = result.would.take_if(|would| *would == Action::Repair));
    }

    // Ranking first keeps one rule with many findings from crowding out the others.
    found.sort_by_key(|&(action, rank, ..)| (action, rank));
    found.truncate(limit);
    let findings = found.into_iter().map(|(action, _, unsure, rule, one)| Finding {
        rule,
        action,
        unsure,
        pointer: one.at.pointer(),
        span: one.at.member_span(),
        problem: one.problem,
        api_says: match rule.api {
            Api::Says(words) => Some(words.to_owned()),
            _ => one.api_says,
        },
    });
    verdict.findings = findings.collect();
    verdict
}

/// Those of the rules that find something.
fn reports<'a>(
    context: &RuleContext<'a>,
    levels: &Levels,
    limit: usize,
) -> Vec<(&'static Rule, Level, Reporter<'a>)> {
    let (mut reports, mut report, mut by_rule) = (Vec::new(), Reporter::new(limit), levels.by_rule.iter());
    for_each_rule(
        #[inline(always)]
        |rule| {
            let level = by_rule.next().copied().unwrap_or(rule.default);
            if level != Level::Off || levels.must_repair(rule) {
                (rule.check)(context, &mut report);
            }
            if report.count > 0 {
                std::hint::cold_path();
                reports.push((rule, level, std::mem::replace(&mut report, Reporter::new(limit))));
            }
        },
    );
    reports
}

/// Judges a request of which only the signature is known.
pub fn evaluate_signature(signature: Signature, levels: &Levels) -> Verdict {
    let empty = Document::parse(b"{}").expect("it is JSON");
    let request = Request::read(empty.root());
    let context = RuleContext::new(&request, Route::Messages, PriorState::default());
    evaluate(&RuleContext { signature: Some(signature), ..context }, levels, 1)
}

/// Judges a response with a Message Batch, or with their list.
pub fn evaluate_batches(response: Node, results_base: &str, levels: &Levels) -> Verdict {
    let request = Request::read(response);
    let context = RuleContext::new(&request, Route::Messages, PriorState::default());
    let others = RULES.iter().filter(|rule| !std::ptr::eq(**rule, &super::results_url::RULE));
    let levels = others.fold(levels.clone(), |levels, rule| levels.without(rule.name));
    evaluate(&RuleContext { results_base: Some(results_base), ..context }, &levels, 1)
}
