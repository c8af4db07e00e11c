//! The integers that the arguments of a step can hold, when it is not refused.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::universe;
use crate::budget::Budget;
use crate::logic::Term;
use crate::lower::{Step, System};
use crate::solver::{Answer, Oracle};

/// An argument that can be this far from every known integer is taken to have no limit.
const REACH: i128 = 256;

/// `None` if there are too many. `held` has the integers that the state can hold.
pub fn integers(
    system: &System,
    budget: &Budget,
    step: &Step,
    held: &BTreeSet<i128>,
) -> Option<BTreeSet<i128>> {
    let mut found = held.clone();
    if !step.arguments.iter().any(|argument| argument.ty.has_integers()) {
        return Some(found);
    }
    let is_near = |integers: &BTreeSet<i128>, reach: i128, n: &Term| {
        let spans = integers.iter().map(|n| (n.saturating_sub(reach), n.saturating_add(reach)));
        let spans =
            spans.coalesce(
                |a, b| if a.1.saturating_add(1) >= b.0 { Ok((a.0, b.1)) } else { Err((a, b)) },
            );
        Term::any(
            spans.map(|(low, high)| Term::int(low).at_most(n).and(&n.at_most(&Term::int(high)))),
        )
    };
    let signature = &system.signature;
    let mut given = system.state.of_integers(signature, &|n| is_near(held, 0, n));
    given.extend(system.well_formed.iter().cloned());
    given.push(Term::all(step.guards.clone()).or(&!step.safe.clone()));
    let beyond = |integers: &BTreeSet<i128>, reach| {
        let within = step
            .arguments
            .iter()
            .flat_map(|argument| argument.of_integers(signature, &|n| is_near(integers, reach, n)));
        [given.clone(), vec![!Term::all(within)]].concat()
    };

    let mut oracle = Oracle::new(system, budget);
    if oracle.decide(&beyond(&(held | &signature.integers), REACH)).ok()? == Answer::Sat {
        return None;
    }
    while oracle.decide(&beyond(&found, 0)).ok()? == Answer::Sat {
        let (example, before) = (oracle.model(&step.params()).ok()?, found.len());
        found.extend(
            step.arguments
                .iter()
                .flat_map(|argument| universe::integers(&argument.read(signature, &example))),
        );
        if found.len() == before {
            return None;
        }
    }
    Some(found)
}
