//! What a check found, for programs and for people.

mod account;
mod consistency;
mod details;
mod explain;
mod liveness;
mod replay;
mod rounds;
mod scope;
mod support;
mod text;
mod time;

use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;
use quorate_dsl::ir::{Model, Run};
use quorate_dsl::options::{Options, Verdict};
use quorate_dsl::registry::Protocol;
use quorate_formats::text as values;
use serde_json::json;

pub use self::account::{Account, story};
pub use self::explain::Excerpt;
pub use self::rounds::clauses;
use self::scope::{provisos, replayed, sizes, voucher};
pub use self::support::Support;
pub use self::values::{Style, show};
use crate::certify::{Certificate, Certification, ProofGoal};
use crate::consistency::Inconsistency;
use crate::decide::{Decision, Outcome};
use crate::function::Ruling;
use crate::lean::Statement;
use crate::lower::{NO_PANIC, System};
use crate::observer::Observer;
use crate::stored::Stored;
use crate::tla::{Export, Tlc};
use crate::trace::Trace;

/// Where a model comes from.
#[derive(Clone, Debug)]
pub struct Origin {
    pub name: String,
    /// The constants that a `#[check]` overrides.
    pub overrides: &'static [&'static str],
    /// The folder that its source files are in or above.
    pub package_dir: &'static str,
}

impl Origin {
    pub fn of(protocol: &Protocol) -> Self {
        Self {
            name: protocol.name(),
            overrides: protocol.overrides,
            package_dir: protocol.package_dir,
        }
    }
}

/// The result of a [`Check`](crate::Check). It displays as the text that a test prints.
///
/// ```no_run
/// # use quorate::*;
/// # use quorate_protocols::lock_server;
/// let report = Check::new(&lock_server::PROTOCOL).run()?;
/// assert!(report.passed(), "{report}");
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Report {
    pub(crate) origin: Origin,
    /// One for each property in the order written, and then `no_panic`.
    pub findings: Vec<Finding>,
    /// The inferred clauses, as Rust expressions.
    pub invariant: Vec<String>,
    /// What fails the test besides a verdict: a dead action, or a missing certificate.
    pub problems: Vec<String>,
    /// Signs that the model does less than it seems to. They fail nothing, but are in the summary.
    pub caveats: Vec<String>,
    /// What else the user should know and that fails nothing.
    pub notes: Vec<String>,
    /// The model and its claims in Lean, without proofs.
    pub statement: String,
    /// The goals of the certificates, and what proves each.
    pub goals: Vec<ProofGoal>,
    /// The number of states that the explorer kept, if it gave a verdict without a violation.
    pub states: Option<u64>,
    /// What TLC has said of the exported model, if it was run.
    pub tlc: Option<Tlc>,
    /// The HTML page, if one was written.
    pub page: Option<PathBuf>,
    /// Whether it took a search, as opposed to checking what was written or stored.
    pub searched: bool,
    /// The CPU time of the search.
    pub search_time: Duration,
    /// The CPU time of checking the evidence.
    pub audit_time: Duration,
    /// The CPU time of writing the certificates, without Lean's.
    pub certificate_time: Duration,
    pub(crate) stored: Stored,
    pub(crate) supports: Vec<Support>,
    pub(crate) source: &'static str,
    /// Whether the inferred clauses are methods of the state.
    has_helpers: bool,
}

/// The verdict on one property.
///
/// ```no_run
/// # use quorate::*;
/// # use quorate_protocols::lock_server;
/// let report = Check::new(&lock_server::PROTOCOL).run()?;
/// assert_eq!(report.finding("mutex").verdict, Verdict::Proved);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The name of the property.
    pub property: &'static str,
    /// What was found.
    pub verdict: Verdict,
    /// The verdict that passes.
    pub expected: Verdict,
    /// The sizes, constants and depth that the verdict speaks of.
    pub scope: String,
    /// How far Lean vouches for it.
    pub certificate: Certificate,
    /// The theorem, as a file that `lean` checks on its own.
    pub lean_file: Option<PathBuf>,
    /// The number of actions in the run that violates it, or that reaches it.
    pub steps: Option<usize>,
    /// That run.
    #[doc(hidden)]
    pub run: Option<Run>,
    /// If real-time consistency is violated: how.
    pub inconsistency: Option<Inconsistency>,
    /// The run, the counterexample, or why the search stopped.
    pub details: String,
    pub(crate) voucher: String,
    /// Whether it is worth a mention when it is proved.
    pub(crate) notable: bool,
    pub(crate) exhibit: Exhibit,
}

/// What a page shows of a finding, besides its run.
#[derive(Debug, Default)]
pub struct Exhibit {
    pub cause: Excerpt,
    /// The step from which a goal is due that never comes.
    pub due: Option<usize>,
    /// A run in rounds, and in each of them what is said of each process.
    pub rounds: Option<Run>,
    pub turns: Vec<Vec<(usize, String)>>,
}

impl Finding {
    /// The run that violates or reaches it, in the Informal Trace Format. Rounds have none.
    pub fn itf(&self) -> Option<String> {
        self.run.as_ref().map(|run| quorate_formats::itf::write(run, self.property))
    }
}

impl Report {
    pub(crate) fn new(origin: Origin) -> Self {
        Self {
            origin,
            findings: Vec::new(),
            invariant: Vec::new(),
            problems: Vec::new(),
            caveats: Vec::new(),
            notes: Vec::new(),
            statement: String::new(),
            goals: Vec::new(),
            states: None,
            tlc: None,
            page: None,
            supports: Vec::new(),
            searched: false,
            search_time: Duration::ZERO,
            audit_time: Duration::ZERO,
            certificate_time: Duration::ZERO,
            stored: Stored::default(),
            source: "",
            has_helpers: false,
        }
    }

    /// Whether every verdict is the expected one, and there is no problem.
    pub fn passed(&self) -> bool {
        self.problems.is_empty()
            && self.findings.iter().all(|finding| finding.verdict == finding.expected)
    }

    /// The finding for a property. Panics if there is none of that name.
    pub fn finding(&self, property: &str) -> &Finding {
        self.findings
            .iter()
            .find(|finding| finding.property == property)
            .unwrap_or_else(|| panic!("no property `{property}`"))
    }

    /// The findings that are worth a mention.
    pub(crate) fn notable(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.notable || finding.verdict != Verdict::Proved)
    }

    pub(crate) fn add(
        &mut self,
        decision: &Decision,
        statement: &Statement,
        certifications: Vec<Certification>,
        options: &Options,
        is_reported: impl Fn(usize) -> bool,
    ) {
        for (index, ((goal, outcome), certification)) in
            decision.outcomes().zip(certifications).enumerate()
        {
            self.take_note(&certification);
            let (verdict, property) =
                (decision.verdict(goal, outcome), decision.system.model.properties.get(index));
            let breach =
                if let Outcome::Violated(own) = outcome { Some(own.breach()) } else { None };
            let (model, trace) = (&decision.system.model, breach.map(|breach| &breach.trace));
            let cause = breach.map(|breach| details::cause(&self.origin, model, breach));
            self.findings.extend(is_reported(index).then(|| Finding {
                property: goal.name,
                verdict,
                expected: expectation(model, goal.name, options, verdict),
                exhibit: Exhibit { cause: cause.unwrap_or_default(), ..Exhibit::default() },
                scope: self.scope(decision, outcome),
                voucher: voucher(model, verdict, outcome, &certification),
                certificate: certification.status,
                lean_file: certification.file,
                steps: trace.map(|trace| trace.calls.len()),
                run: trace.map(|trace| trace.run(model)),
                inconsistency: None,
                details: details::of(&self.origin, decision, goal, outcome),
                notable: !goal.requirements.is_empty()
                    && property.is_none_or(|property| !property.helper),
            }));
        }
        let supports =
            decision.proof.iter().map(|proof| Support::new(decision.system, proof.argument()));
        self.supports.extend(supports.filter(|support| !support.clauses.is_empty()));
        self.invariant.extend(decision.lemmas().iter().map(|lemma| lemma.rust.clone()));
        self.notes.extend(
            decision.system.fragment_note().into_iter().chain(details::spec_notes(decision.system)),
        );
        self.goals.extend(
            decision
                .sketch
                .iter()
                .filter(|sketch| sketch.status != Certificate::Checked)
                .flat_map(|sketch| sketch.goals.clone()),
        );
        self.statement += if self.statement.is_empty() { "" } else { "\n" };
        self.statement += &statement.text;
        self.states =
            decision.exploration.as_ref().map(|exploration| exploration.states).or(self.states);
        self.searched |= decision.searched;
        self.search_time += decision.search_time;
        self.audit_time += decision.audit_time;
        self.stored.add(decision);
    }

    /// In a file, a location may well be meant as the end.
    pub(crate) fn add_timelock(&mut self, model: &Model, trace: &Trace) {
        let account = format!(
            "time stands still after this run{}, and no action is enabled:\n\n{}",
            values::setting(&trace.instance),
            values::run(&trace.run(model), &model.state)
        );
        if model.is_imported() {
            self.caveats.push("a timelock is reachable".into());
            self.notes.push(account);
        } else {
            self.problems.push(format!(
                "{account}\nhelp: add an action for that state, or weaken what stops time there"
            ));
        }
    }

    /// TLC sees only a part of what a proof covers, so it can contradict only that.
    pub(crate) fn add_export(&mut self, Export { file, omitted, answer }: Export) {
        self.caveats.extend(
            (!omitted.is_empty()).then(|| format!("the TLA+ leaves out {}", omitted.join(", "))),
        );
        self.notes.push(format!("the model is in {}", file.display()));
        let is_proved = |name: &str| {
            self.findings.iter().any(|own| own.property == name && own.verdict == Verdict::Proved)
        };
        match &answer {
            Some(Tlc::Violated(name)) if is_proved(name) => {
                self.problems
                    .push(format!("TLC finds `{name}` violated, so it or Quorate has a bug"));
            }
            Some(failure @ Tlc::Failed(_)) => self.problems.push(failure.to_string()),
            answer => self.caveats.extend(answer.iter().map(Tlc::to_string)),
        }
        self.tlc = answer;
    }

    fn take_note(&mut self, certification: &Certification) {
        self.certificate_time += certification.time;
        self.goals.extend(certification.goals.iter().cloned());
        if certification.is_failure {
            let file =
                certification.file.iter().map(|file| format!("\nSee {}", file.display())).join("");
            self.problems.push(format!("a certificate is missing: {}{file}", certification.reason));
        }
    }

    pub(crate) fn add_function(
        &mut self,
        system: &System,
        statement: &Statement,
        rulings: Vec<Ruling>,
        options: &Options,
    ) {
        for Ruling { property, outcome, certification } in rulings {
            self.take_note(&certification);
            let (verdict, scope) = match &outcome {
                Outcome::Proved => (
                    Verdict::Proved,
                    ["all arguments".into()].into_iter().chain(provisos(system)).join(", "),
                ),
                Outcome::Violated(violated) => {
                    (Verdict::Violated, values::sizes(&violated.breach().trace.instance).join(", "))
                }
                _ => (Verdict::Unknown, String::new()),
            };
            let expected = options.expect.iter().rfind(|(_, named)| {
                named.as_deref().map_or(property != NO_PANIC, |named| named == property)
            });
            self.findings.push(Finding {
                property,
                verdict,
                scope,
                expected: expected.map_or(Verdict::Proved, |(verdict, _)| *verdict),
                voucher: voucher(&system.model, verdict, &outcome, &certification),
                certificate: certification.status,
                lean_file: certification.file.filter(|_| verdict != Verdict::Unknown),
                steps: None,
                run: None,
                exhibit: Exhibit::default(),
                inconsistency: None,
                details: details::of_function(&self.origin, system, property, &outcome),
                notable: true,
            });
        }
        self.notes.extend(details::spec_notes(system));
        self.statement = statement.text.clone();
    }

    pub(crate) fn finish(&mut self, model: &Model, observer: &Observer) {
        self.source = model.init.span.file;
        self.has_helpers = !model.is_imported() && model.rounds.is_none();
        self.notes.extend(observer.take_remarks());
        for list in [&mut self.invariant, &mut self.caveats, &mut self.notes, &mut self.problems] {
            *list = list.drain(..).unique().collect();
        }
        if self.supports.is_empty() && !self.invariant.is_empty() {
            self.supports.push(Support::plain(&self.invariant));
        }
        let position = |name| model.claims().position(|(own, ..)| own == name);
        // Each group of properties may have judged `no_panic`, and the worst verdict stands.
        let order = [
            Verdict::Violated,
            Verdict::Unknown,
            Verdict::NoUniversalInvariant,
            Verdict::Bounded,
            Verdict::Proved,
        ];
        let rank = |finding: &Finding| order.iter().position(|verdict| *verdict == finding.verdict);
        self.findings.sort_by_key(|finding| {
            (
                finding.property == NO_PANIC,
                position(finding.property).unwrap_or(usize::MAX),
                rank(finding),
                !finding.notable,
            )
        });
        self.findings.dedup_by_key(|finding| finding.property);
        self.findings.retain(|finding| {
            model.property(finding.property).is_none_or(|own| own.stands_for.is_none())
        });
    }

    pub(crate) fn announce(&self, observer: &Observer) {
        for finding in &self.findings {
            observer.event("verdict", || {
                let mut event = json!({
                    "property": finding.property,
                    "verdict": finding.verdict.to_string(),
                    "scope": finding.scope,
                    "certificate": finding.certificate.to_string(),
                    "lean_file": finding.lean_file,
                    "search_cpu_seconds": self.search_time.as_secs_f64(),
                });
                if let Some(page) = &self.page {
                    event["page"] = page.display().to_string().into();
                }
                if let Some(kind) = finding.inconsistency {
                    event["inconsistency"] = kind.to_string().into();
                }
                event
            });
        }
    }
}

/// An `expect` that names no property is about the properties that the user wrote, less the helpers.
/// The others may then share that verdict, unless it is `violated`.
fn expectation(model: &Model, name: &str, options: &Options, found: Verdict) -> Verdict {
    let claim = model.claims().find(|(own, ..)| *own == name);
    let own = claim.and_then(|(_, options, _)| options.expect.last());
    let named = options.expect.iter().rfind(|(_, named)| named.as_deref() == Some(name));
    let is_primary = claim.is_some_and(|(.., is_helper)| !is_helper) && !model.seeks(name);
    let general = options.expect.iter().rfind(|(_, named)| named.is_none());
    let general = general
        .filter(|(verdict, _)| is_primary || (*verdict == found && found != Verdict::Violated));
    named.or(own).or(general).map_or(Verdict::Proved, |(verdict, _)| *verdict)
}
