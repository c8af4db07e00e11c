//! The verdicts on a lemma or on a spec.

use itertools::Itertools;
use quorate_dsl::ir::{Subject, Value};
use quorate_dsl::options::{Engine, Options};

use crate::budget::{self, Budget};
use crate::certify::{Certificate, Certification, Certifier};
use crate::decide::{Doubt, Outcome};
use crate::engine::{self, Evidence, Search, Walks};
use crate::lean::Statement;
use crate::logic::{Claim, Function, Induction};
use crate::lower::System;
use crate::observer::Observer;
use crate::trace::Trace;
use crate::{Error, audit, solver};

pub const TERMINATES: &str = "terminates";
/// The budget for the solver's search for a counterexample.
const FUEL: u32 = 1000;

pub struct Ruling {
    pub property: &'static str,
    pub outcome: Outcome,
    pub certification: Certification,
}

pub struct Judge<'a> {
    pub system: &'a System,
    pub options: &'a Options,
    pub statement: &'a Statement<'a>,
    pub certifier: &'a Certifier<'a>,
    pub observer: &'a Observer,
}

impl Judge<'_> {
    pub fn decide(&self) -> Result<Vec<Ruling>, Error> {
        let walks = Walks::new(self.system, None);
        if let Some(routine) = walks.mismatch {
            return Err(Error::Mismatch(routine));
        }
        let termination = (self.system.model.subject == Subject::Spec).then(|| self.termination());
        termination
            .into_iter()
            .chain(self.system.claim.iter().map(|claim| self.claim(claim, &walks)))
            .collect()
    }

    fn termination(&self) -> Result<Ruling, Error> {
        let (signature, certifier) = (&self.system.signature, self.certifier);
        let functions = &signature.theory.functions;
        let is_at_fault = |function: &&Function| {
            !audit::is_valid(
                signature,
                &function.rule(&function.descends),
                budget::effort(self.options),
            )
        };
        let (outcome, certification) = match functions
            .iter()
            .filter(|function| !function.terminates)
            .find_or_first(is_at_fault)
        {
            Some(function) => {
                let why = format!(
                    "each recursive call of `{}` has to lower its measure, from a value that is not negative, and that was not shown",
                    function.symbol.name
                );
                (Outcome::Unknown(Doubt::Open(why)), certifier.nothing())
            }
            None if functions.iter().all(|function| self.statement.is_defined(function)) => {
                (Outcome::Proved, certifier.check(|| Ok(self.statement.definitions_plan()))?)
            }
            None => (
                Outcome::Proved,
                certifier.without(Certificate::Incomplete, "Lean does not accept the definition"),
            ),
        };
        Ok(Ruling { property: TERMINATES, outcome, certification })
    }

    fn claim(&self, claim: &Claim, walks: &Walks) -> Result<Ruling, Error> {
        let (system, certifier, effort) =
            (self.system, self.certifier, budget::effort(self.options));
        let result =
            |outcome, certification| Ok(Ruling { property: claim.name, outcome, certification });
        let seen = walks.violations.iter().next().map(|(goal, trace)| (*goal, trace.clone()));
        let inductions = match system.own_function() {
            _ if seen.is_some() => vec![None],
            // Its own equation would presume that it does not panic.
            Some(function) => vec![function.returns.is_none().then(Induction::none)],
            None => engine::inductions(&system.signature, claim, effort),
        };
        let is_proved = inductions.iter().all(Option::is_some);
        if let Some((goal, trace)) =
            seen.or_else(|| (!is_proved).then(|| self.counterexample(walks))?)
        {
            match audit::violation(system, goal, &shrink(system, goal, trace)) {
                Ok(violated) => {
                    let certification = certifier.violation(self.statement, violated.breach())?;
                    return result(Outcome::Violated(violated), certification);
                }
                Err(audit::Refusal::Mismatch(routine)) => return Err(Error::Mismatch(routine)),
                Err(_) => {}
            }
        }
        if !is_proved
            && (system.model.subject == Subject::Spec || inductions.len() < claim.cases.len())
        {
            return result(
                Outcome::Unknown(Doubt::Open("the solver neither proves nor refutes it".into())),
                certifier.nothing(),
            );
        }
        let certification = certifier.check(|| {
            Ok(self.statement.claim_plan(claim, &inductions, &certifier.assumed, effort))
        })?;
        if is_proved || certification.status == Certificate::Checked {
            return result(Outcome::Proved, certification);
        }
        let why = format!("the solver neither proves nor refutes it, and {}", certification.reason);
        result(
            Outcome::Unknown(Doubt::Open(why)),
            Certification { is_failure: false, ..certification },
        )
    }

    fn counterexample(&self, walks: &Walks) -> Option<(&'static str, Trace)> {
        let options = Options {
            engine: Some(Engine::Bmc),
            depth: Some(0),
            fuel: Some(FUEL),
            ..self.options.clone()
        };
        let evidence = solver::isolated(|| {
            let budget = Budget::new(&options, self.observer);
            Search::new(self.system, &self.system.goals, walks, &options, &budget).run(&[])
        });
        if let Evidence::Violation(goal, trace) = evidence {
            Some((self.system.goals[goal].name, trace))
        } else {
            None
        }
    }
}

/// Moves integer arguments towards zero for as long as they break the goal.
fn shrink(system: &System, goal: &str, mut trace: Trace) -> Trace {
    let smaller = |trace: &Trace| {
        let integers = trace.start.iter().enumerate().filter_map(|(position, value)| {
            if let Value::Int(n) = value { Some((position, *n)) } else { None }
        });
        let choices = integers.filter(|(_, n)| *n != 0).flat_map(|(position, n)| {
            (0..i128::BITS - 1)
                .map(move |bits| (position, n - n / (1 << bits)))
                .filter(move |(_, new)| *new != n)
        });
        let with = |(position, n): (usize, i128)| {
            let mut smaller = trace.clone();
            smaller.start[position] = Value::Int(n);
            smaller
        };
        choices.map(with).find(|smaller| smaller.breaks(&system.model, goal))
    };
    for _ in 0..1000 {
        let Some(next) = smaller(&trace) else { break };
        trace = next;
    }
    trace
}
