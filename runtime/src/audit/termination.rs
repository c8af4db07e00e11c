//! Liveness and deadlock of round-based protocols.

use itertools::Itertools;
use quorate_dsl::ir::Value;

use super::{Refusal, Replay, call, inductive};
use crate::budget::Budget;
use crate::logic::{Structure, Term};
use crate::rounds::{Course, Invariant, Lockstep, Run};
use crate::solver::Query;

/// Every run that has the good rounds meets the goal.
pub struct Terminates(());

/// Checks in fresh solvers that each passage keeps what is known of its places, and that from the last
/// places the goal cannot be missed for so many more rounds.
pub fn terminates(
    course: &Course,
    known: &[Term],
    rounds: usize,
    budget: &Budget,
) -> Result<Terminates, Refusal> {
    let passages = course.passages().into_iter().map(|passage| {
        let before = passage.from.map(|from| known[from].clone());
        let escape = !known[passage.to].rename(&passage.after);
        passage.facts.into_iter().chain(before).chain([escape]).collect_vec()
    });
    for facts in passages.chain(course.delays(known, rounds)) {
        let mut query = Query::new(&course.protocol.signature, &facts, budget);
        if query.allows(&[]).map_err(|why| Refusal::Undecided(why, None))? {
            return Err(Refusal::Insufficient);
        }
    }
    Ok(Terminates(()))
}

/// A run that has the good rounds and never meets the goal, on the evaluator and on the compiled Rust alike.
pub struct Unfinished(Endless);

/// Its times count rounds.
pub struct Endless {
    pub replay: Replay,
    /// When the goal becomes due.
    pub since: usize,
    /// When each good round begins.
    pub good: Vec<usize>,
    /// When it was last as it is at its end.
    pub cycle: usize,
}

impl Unfinished {
    pub fn endless(&self) -> &Endless {
        &self.0
    }
}

pub fn endless(course: &Course, run: Run, good: Vec<usize>) -> Result<Unfinished, Refusal> {
    let (protocol, liveness) = (course.protocol, course.liveness);
    let replay = Replay::new(protocol, run)?;
    let (Some(group), None, Some((last, earlier))) =
        (&replay.group, &replay.panic, replay.states.split_last())
    else {
        return Err(Refusal::NoViolation);
    };
    let test = |routine, first: Value, count: usize| {
        let inputs = [vec![first], vec![group.clone(); count]].concat();
        call(routine, &inputs, false)?.map_err(|_| Refusal::Panics)
    };
    let mut sides = Vec::new();
    for states in &replay.states {
        let pair = test(&liveness.routine, protocol.tally(states), liveness.routine.params.len())?;
        sides.push([0, 1].map(|side| pair.as_data().1[side].as_bool()));
    }
    let is_again =
        |&time: &usize| (earlier.len() - time) % protocol.period() == 0 && earlier[time] == *last;
    let cycle = (0..earlier.len()).rfind(is_again).ok_or(Refusal::NoViolation)?;
    let since = liveness.unanswered(&sides, cycle).ok_or(Refusal::NoViolation)?;
    let mut earliest = since;
    for (own, &time) in liveness.after.iter().zip_eq(&good) {
        let is_due = time == earliest || (time > earliest && !own.is_adjacent);
        let mails =
            replay.heard.get(time + 1).filter(|_| is_due && time % protocol.period() == own.round);
        let mails = mails.filter(|all| !own.is_uniform || all.iter().all_equal());
        for heard in mails.ok_or(Refusal::NoViolation)?.iter().unique() {
            let heard = protocol.stages[own.round + 1].mail(heard);
            if !test(&own.routine, heard, own.routine.params.len() - 1)?.as_bool() {
                return Err(Refusal::NoViolation);
            }
        }
        earliest = time + 1;
    }
    Ok(Unfinished(Endless { replay, since, good, cycle }))
}

/// In every run, each process can get through each round.
pub struct Unstuck(());

/// Checks that the invariant is one, and rules out the blockage at each position in the phase.
pub fn unstuck(
    protocol: &Lockstep,
    invariant: Invariant,
    blockages: &[Term],
    budget: &Budget,
) -> Result<Unstuck, Refusal> {
    let proof = inductive(protocol, Vec::new(), invariant, &Term::bool(true), budget)?;
    for (clauses, blockage) in proof.argument().1.iter().zip_eq(blockages) {
        let facts = clauses.iter().map(|own| own.term.clone()).chain(protocol.configuration());
        let mut query =
            Query::new(&protocol.signature, &facts.chain([blockage.clone()]).collect_vec(), budget);
        if query.allows(&[]).map_err(|why| Refusal::Undecided(why, None))? {
            return Err(Refusal::Insufficient);
        }
    }
    Ok(Unstuck(()))
}

/// A run after which some process cannot get through the next round.
pub struct Stuck(Replay);

impl Stuck {
    pub fn replay(&self) -> &Replay {
        &self.0
    }
}

pub fn stuck(protocol: &Lockstep, run: Run, blockages: &[Term]) -> Result<Stuck, Refusal> {
    let (replay, mut end) = (Replay::new(protocol, run)?, Structure::default());
    let (last, earlier) = replay
        .states
        .split_last()
        .filter(|_| replay.panic.is_none())
        .ok_or(Refusal::NoViolation)?;
    let counts =
        protocol.states.iter().map(|state| last.iter().filter(|own| *own == state).count() as i128);
    let given = protocol.parameters.iter().zip(replay.run.arguments.iter().copied());
    protocol
        .holders
        .iter()
        .zip(counts)
        .chain(given)
        .for_each(|(own, value)| end.set(own, Default::default(), value));
    end.holds(&blockages[earlier.len() % protocol.period()])
        .then_some(Stuck(replay))
        .ok_or(Refusal::NoViolation)
}
