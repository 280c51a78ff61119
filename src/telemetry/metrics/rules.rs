//! What the rules found, and where they and the API disagree.

use prometheus::{IntCounter, IntCounterVec};

use super::register::Register;
use crate::rules::{Action, Level, RULES, Rule};

pub struct Rules {
    findings: IntCounterVec,
    disagreements: IntCounterVec,
    pub unforeseen: IntCounter,
}

impl Rules {
    pub(super) fn new(register: Register) -> Self {
        let rules = Self {
            findings: register.counts(
                "ptc_findings_total",
                "Requests in which a rule found something, by what was done.",
                &["rule", "action"],
            ),
            disagreements: register.counts(
                "ptc_rule_disagreements_total",
                "Requests that the API accepted, though a rule by default would not have sent them as they were.",
                &["rule"],
            ),
            unforeseen: register.count(
                "ptc_unforeseen_refusals_total",
                "The API's 400s about PTC for requests in which no rule saw a cause.",
            ),
        };
        for rule in RULES {
            rules.findings(rule, Action::Warn);
            rules.findings(rule, Action::Deny);
            if rule.can_repair() {
                rules.findings(rule, Action::Repair);
            }
            if rule.default >= Level::Deny {
                rules.disagreements(rule);
            }
        }
        rules
    }

    pub fn findings(&self, rule: &Rule, action: Action) -> IntCounter {
        self.findings.with_label_values(&[rule.name, action.as_str()])
    }

    pub fn disagreements(&self, rule: &Rule) -> IntCounter {
        self.disagreements.with_label_values(&[rule.name])
    }
}
