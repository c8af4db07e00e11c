//! Why a state has no step that keeps the properties.

use std::fmt;

use itertools::Itertools;
use quorate_dsl::options::Solver;

use crate::audit::Inconsistent;
use crate::engine::arithmetic::declined;
use crate::logic::{Op, Term};
use crate::lower::{Grounding, Step, System};
use crate::solver::{Answer, Smt, Stopped};
use crate::trace::Call;

/// The most calls that are shown for one action.
const MAX_CALLS: usize = 4;

/// What is wrong with a state from which no step keeps the properties.
///
/// ```
/// # use quorate::*;
/// # use quorate_protocols::lock_server;
/// fn stops_time(finding: &Finding) -> bool {
///     finding.inconsistency == Some(Inconsistency::Timelock)
/// }
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inconsistency {
    /// There are steps, and each breaks a property.
    ForcedViolation,
    /// There is no step, though time may pass for ever.
    Deadlock,
    /// There is no step, and time has to stop.
    Timelock,
}

impl fmt::Display for Inconsistency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ForcedViolation => "forced violation",
            Self::Deadlock => "deadlock",
            Self::Timelock => "timelock",
        })
    }
}

pub struct Diagnosis {
    pub kind: Inconsistency,
    /// Properties that no step keeps together, and of which none can be left out.
    pub conflict: Vec<usize>,
    /// For each action and each set of those that it can break: a call, and that set.
    pub remaining: Vec<(Call, Vec<usize>)>,
}

impl Diagnosis {
    pub fn new(
        system: &System,
        properties: &[usize],
        found: &Inconsistent,
        effort: u32,
    ) -> Result<Self, Stopped> {
        let last = found.states().last().expect("a run has a state");
        let (grounding, state) =
            system.at_state(&found.trace().instance, last).map_err(declined)?;
        let mut smt = Smt::new(Solver::Z3, effort);
        smt.assert(&state);
        let mut conflict = properties.to_vec();
        for property in properties {
            let rest = conflict.iter().copied().filter(|other| other != property).collect_vec();
            let ways_out =
                Term::any(system.actions.iter().map(|action| grounding.good_step(action, &rest)));
            if smt.check(&[ways_out])? != Answer::Sat {
                conflict = rest;
            }
        }
        let mut remaining = Vec::new();
        for (index, action) in system.actions.iter().enumerate() {
            let kept =
                conflict.iter().map(|&property| grounding.keeps(action, property)).collect_vec();
            let mut query = vec![grounding.good_step(action, &[])];
            while query.len() <= MAX_CALLS && smt.check(&query)? == Answer::Sat {
                let truths = smt.values(&kept)?;
                let symbols = action
                    .params()
                    .into_iter()
                    .chain(system.signature.carriers.iter().flat_map(|c| c.member.clone()))
                    .collect_vec();
                let constants = grounding
                    .constants(&symbols)
                    .iter()
                    .map(|constant| constant.apply([]))
                    .collect_vec();
                let structure = grounding.structure(&symbols, &smt.values(&constants)?, &[]);
                let arguments = action
                    .arguments
                    .iter()
                    .map(|layout| layout.read(&system.signature, &structure))
                    .collect();
                let broken = conflict
                    .iter()
                    .zip(&truths)
                    .filter(|(_, truth)| **truth == 0)
                    .map(|(property, _)| *property);
                remaining.push((Call { action: index, arguments }, broken.collect()));
                query.push(!Term::all(
                    kept.iter().zip(truths).map(|(fact, truth)| fact.with_sign(truth != 0)),
                ));
            }
        }
        let kind = match &system.wait {
            _ if !remaining.is_empty() => Inconsistency::ForcedViolation,
            Some(wait) if smt.check(&[is_limited(&grounding, wait)])? == Answer::Sat => {
                Inconsistency::Timelock
            }
            _ => Inconsistency::Deadlock,
        };
        Ok(Self { kind, conflict, remaining })
    }
}

/// That some delay is impossible.
fn is_limited(grounding: &Grounding, wait: &Step) -> Term {
    let delay = &wait.params()[0];
    let limit = delay.fresh_copy().apply([]);
    let guards = Term::all(wait.guards.clone())
        .replace(&|part| (part.op == Op::Apply(delay.clone())).then(|| limit.clone()));
    grounding
        .ground(&Term::int(0).at_most(&limit))
        .and(&!grounding.possible(wait, &grounding.ground(&guards)))
}
