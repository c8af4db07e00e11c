//! Findings that come from no `Decision`: about threshold automata, rounds and liveness.

use itertools::Itertools;
use quorate_dsl::ir::{Model, Run};
use quorate_dsl::options::{Options, Verdict};

use super::{Exhibit, Finding, Report, expectation, replayed, values};
use crate::audit::Lasso;
use crate::certify::{Certificate, Certification};
use crate::trace::Trace;

/// What has been found of one property.
pub struct Account {
    pub property: &'static str,
    pub verdict: Verdict,
    /// Whether a run is the evidence.
    pub is_shown: bool,
    /// Whether an exploration is.
    pub is_explored: bool,
    pub exhibit: Exhibit,
    pub scope: Vec<String>,
    pub certification: Certification,
    pub details: String,
    pub steps: Option<usize>,
    pub run: Option<Run>,
}

impl Account {
    pub fn new(property: &'static str, verdict: Verdict, certification: Certification) -> Self {
        Self {
            property,
            verdict,
            is_shown: false,
            is_explored: false,
            exhibit: Exhibit::default(),
            scope: Vec::new(),
            certification,
            details: String::new(),
            steps: None,
            run: None,
        }
    }

    pub fn unknown(property: &'static str, why: &str, certification: Certification) -> Self {
        let details = format!("`{property}` is unknown: {why}");
        Self { details, ..Self::new(property, Verdict::Unknown, certification) }
    }

    /// `parameters` are those of the run, as `N = 4`.
    pub fn of_lasso(
        self,
        model: &Model,
        lasso: &Lasso,
        parameters: Vec<String>,
        is_least: bool,
    ) -> Self {
        let (trace, steps) = (lasso.trace(), lasso.trace().calls.len());
        let manner = match lasso.cycle() {
            Some(cycle) if cycle + 1 == steps => {
                "by a run that repeats its last step for ever".into()
            }
            Some(cycle) => {
                format!("by a run that repeats its steps from {} on for ever", cycle + 1)
            }
            None => values::when(steps),
        };
        let setting = match is_least {
            _ if parameters.is_empty() => String::new(),
            true => {
                format!(", with the smallest parameters that allow it: {}", parameters.join(", "))
            }
            false => format!(", with {}, which may not be the smallest", parameters.join(", ")),
        };
        let details =
            format!("`{}` is violated {manner}{setting}\n\n{}", self.property, story(model, trace));
        Self {
            is_shown: true,
            scope: parameters,
            details,
            steps: Some(steps),
            run: Some(Run { cycle: lasso.cycle(), ..trace.run(model) }),
            ..self
        }
    }
}

/// A run of an automaton, without the counters that start at zero.
pub fn story(model: &Model, trace: &Trace) -> String {
    let text = values::run(&trace.run(model), &model.state);
    let (start, rest) = text.split_at(text.find("\n    1  ").unwrap_or(text.len()));
    start.lines().filter(|line| !line.ends_with(" = 0")).join("\n") + rest
}

impl Report {
    pub(crate) fn add_account(
        &mut self,
        model: &Model,
        account: Account,
        options: &Options,
        is_notable: bool,
    ) {
        let Account { property, verdict, scope, certification, .. } = account;
        self.take_note(&certification);
        let voucher = match verdict {
            _ if certification.status == Certificate::Checked && verdict == Verdict::Bounded => {
                "checked by Lean's kernel that far, and not a proof".into()
            }
            _ if certification.status == Certificate::Checked => "checked by Lean's kernel".into(),
            Verdict::Unknown => String::new(),
            Verdict::Bounded => "not a proof".into(),
            _ if account.is_shown => {
                format!("{}, but not in Lean: {}", replayed(model), certification.reason)
            }
            _ if account.is_explored => "only the engine vouches for it".into(),
            _ => format!("only the solver vouches for it: {}", certification.reason),
        };
        self.findings.push(Finding {
            property,
            verdict,
            expected: expectation(model, property, options, verdict),
            scope: scope
                .into_iter()
                .chain(self.origin.overrides.iter().map(ToString::to_string))
                .join(", "),
            certificate: certification.status,
            lean_file: certification.file,
            steps: account.steps,
            run: account.run,
            exhibit: account.exhibit,
            inconsistency: None,
            details: account.details,
            voucher,
            notable: is_notable,
        });
        self.searched = true;
    }
}
