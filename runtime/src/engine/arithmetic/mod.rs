//! The engines over arithmetic: bounded model checking, k-induction and IC3 with predicate abstraction.
//!
//! They work on one instance at a time. IC3's clauses speak of any elements, so those of a small
//! instance are often an invariant for every size, which the audit finds out.

mod ic3;
mod lemmas;
mod predicates;
mod problem;
mod summary;
mod unrolling;

use itertools::Itertools;
use quorate_dsl::options::{Engine, Options};
use serde_json::json;

use self::ic3::Ic3;
use self::lemmas::Sieve;
use self::predicates::Predicates;
pub use self::problem::{End, Problem, Way};
pub use self::summary::MAX_ZONES;
use self::unrolling::{Bmc, Induction};
use super::{DEPTH, Evidence, Search};
use crate::audit::Refusal;
use crate::budget::Budget;
use crate::clause::Lemma;
use crate::logic::Term;
use crate::lower::{Goal, Grounding, System};
use crate::solver::{Interpolants, Stopped};
use crate::trace::Trace;

/// The fuel of IC3's first turn. Each later turn has twice that of the one before.
const FIRST_TURN: u32 = 200;
const MINIMISING_FUEL: u32 = 3000;
/// The most elements that are tried for a sort of any size.
const LAST_SIZE: u32 = 6;

pub enum Found {
    Run(usize, Trace),
    Invariant(Vec<Lemma>),
    /// No run of up to this many steps ends badly.
    Bounded(u32),
}

pub struct Prover<'a> {
    options: &'a Options,
    predicates: Predicates<'a>,
    interpolants: Interpolants<'a>,
}

/// The sizes to try, from the smallest. The last are the model's own, if it fixes them all.
pub fn instances(system: &System) -> Vec<Vec<u32>> {
    let carriers = &system.signature.carriers;
    let up_to = |limit| {
        carriers
            .iter()
            .map(|carrier| carrier.fixed_size().map_or(limit, |fixed| fixed.min(limit)))
            .collect_vec()
    };
    let whole =
        |limit| carriers.iter().map(|carrier| carrier.fixed_size().unwrap_or(limit)).collect_vec();
    (1..=3).map(up_to).chain((1..=LAST_SIZE).map(whole)).unique().collect()
}

/// Whether a run at these sizes is one of the model.
pub fn is_in_scope(system: &System, sizes: &[u32]) -> bool {
    system
        .signature
        .carriers
        .iter()
        .zip(sizes)
        .all(|(carrier, &size)| carrier.fixed_size().is_none_or(|fixed| fixed == size))
}

impl<'a> Prover<'a> {
    pub fn new(system: &'a System, options: &'a Options, budget: &'a Budget) -> Self {
        Self {
            options,
            predicates: Predicates::new(system),
            interpolants: Interpolants::new(options, budget),
        }
    }

    /// It starts from those of the `guesses` that hold here.
    pub fn decide(&mut self, mut problem: Problem, guesses: Vec<Lemma>) -> Result<Found, Stopped> {
        let known =
            if guesses.is_empty() { guesses } else { Sieve::new(&problem, guesses).survivors()? };
        let typing = problem.always.clone();
        problem.always = Term::all(
            [typing.clone()]
                .into_iter()
                .chain(known.iter().map(|lemma| problem.ground(&lemma.term))),
        );
        let found = match self.options.engine.unwrap_or_default() {
            engine @ (Engine::Bmc | Engine::KInduction) => {
                self.unroll(&problem, engine == Engine::KInduction)?
            }
            Engine::Ic3ia => {
                self.ic3(&problem).run(&problem, &mut self.predicates, &mut self.interpolants)?
            }
            _ => self.take_turns(&problem)?,
        };
        let Found::Invariant(lemmas) = found else { return Ok(found) };
        problem.always = typing;
        let sieve = Sieve::new(&problem, [known, lemmas].concat());
        Ok(Found::Invariant(problem.budget.grant(MINIMISING_FUEL, || sieve.minimise())))
    }

    fn ic3(&mut self, problem: &Problem) -> Ic3 {
        let written = [&problem.step, &problem.init]
            .into_iter()
            .chain(problem.ways.iter().map(|way| &way.formula));
        written.for_each(|formula| self.predicates.learn(problem.grounding, formula));
        self.predicates.pair_clocks(problem.grounding);
        Ic3::new(problem)
    }

    /// A proof by k-induction is handed to IC3 with all the predicates that it takes, to get a plain invariant.
    fn unroll(&mut self, problem: &Problem, with_induction: bool) -> Result<Found, Stopped> {
        let (mut bmc, mut induction) =
            (Bmc::new(problem), with_induction.then(|| Induction::new(problem)));
        let extra = u32::from(problem.ways.iter().any(|way| way.end != End::InState));
        for steps in extra..=self.options.depth.unwrap_or(DEPTH) {
            let closes =
                induction.as_mut().map_or(Ok(false), |induction| induction.deepen(problem));
            if let (Ok(true), Some(induction)) = (&closes, &induction) {
                let mut ic3 = self.ic3(problem);
                induction
                    .preimages(problem)
                    .for_each(|states| self.predicates.learn(problem.grounding, &states));
                return ic3.run(problem, &mut self.predicates, &mut self.interpolants);
            }
            match closes.and_then(|_| bmc.deepen(problem)) {
                Ok(Some((goal, trace))) => return Ok(Found::Run(goal, trace)),
                Ok(None) => {}
                Err(why) => return steps.checked_sub(1).map(Found::Bounded).ok_or(why),
            }
        }
        Ok(Found::Bounded(self.options.depth.unwrap_or(DEPTH)))
    }

    fn take_turns(&mut self, problem: &Problem) -> Result<Found, Stopped> {
        let (budget, depth) = (problem.budget, self.options.depth.unwrap_or(DEPTH) as usize);
        let (mut ic3, mut unrollings, mut obstacle) = (self.ic3(problem), None, None);
        let mut induction_may_help = true;
        for round in 0.. {
            budget.check()?;
            let turn = FIRST_TURN.saturating_mul(1 << round.min(20)).min(budget.left());
            if obstacle.is_none() {
                match budget
                    .grant(turn, || ic3.run(problem, &mut self.predicates, &mut self.interpolants))
                {
                    Err(Stopped::Fuel(_)) => {}
                    Err(why) => obstacle = Some(why),
                    found => return found,
                }
            }
            let (bmc, induction) =
                unrollings.get_or_insert_with(|| (Bmc::new(problem), Induction::new(problem)));
            let deepen = |_| bmc.deepen(problem).transpose();
            match (budget.grant(turn / 2, || (0..).find_map(deepen)), &obstacle) {
                (Some(Ok((goal, trace))), _) => return Ok(Found::Run(goal, trace)),
                (Some(Err(Stopped::Solver(_))), Some(why)) => return Err(why.clone()),
                _ => {}
            }
            let lengths = induction.length..depth;
            let deepen =
                |_| induction.deepen(problem).map(|closes| closes.then_some(())).transpose();
            if induction_may_help
                && budget.grant(turn / 4, || lengths.into_iter().find_map(deepen)) == Some(Ok(()))
            {
                induction
                    .preimages(problem)
                    .for_each(|states| self.predicates.learn(problem.grounding, &states));
                (induction_may_help, obstacle) = (false, None);
            }
        }
        unreachable!("the fuel runs out")
    }
}

impl Search<'_> {
    /// The goals hold initially.
    pub(super) fn arithmetic(&mut self, mut guesses: Vec<Lemma>) -> Result<Evidence, Stopped> {
        let (system, budget) = (self.system, self.budget);
        let (mut prover, mut last) =
            (Prover::new(system, self.options, budget), Err(Stopped::Language));
        let is_bounded = self.options.engine == Some(Engine::Bmc);
        for sizes in
            instances(system).into_iter().filter(|sizes| !is_bounded || is_in_scope(system, sizes))
        {
            budget.observer.event("instance", || json!({ "sizes": sizes }));
            let is_in_scope = is_in_scope(system, &sizes);
            let grounding = Grounding::new(system, sizes).map_err(declined)?;
            let mut problem = Problem::new(
                &grounding,
                &self.transitions,
                self.options.solver.unwrap_or_default(),
                budget,
            );
            problem.add_goals(&self.transitions, self.goals);
            let share = if is_in_scope { budget.left() } else { budget.left() / 8 };
            match budget.grant(share, || prover.decide(problem, guesses.clone())) {
                Ok(Found::Invariant(lemmas)) => {
                    self.progress.1 = lemmas.clone();
                    last = match self.audit(&lemmas) {
                        Ok(proof) => return Ok(proof),
                        Err(Refusal::NotInductive(..)) if !system.is_sized() => {
                            Err(Stopped::Language)
                        }
                        Err(refusal) => Ok(Evidence::Refused(refusal)),
                    };
                    guesses.extend(lemmas);
                }
                _ if !is_in_scope => {}
                Ok(Found::Run(goal, trace)) => return Ok(Evidence::Violation(goal, trace)),
                Ok(Found::Bounded(depth)) if system.is_sized() => {
                    return Ok(Evidence::Bounded(depth));
                }
                Ok(Found::Bounded(depth)) => return self.bmc(depth),
                Err(why) => return Err(why),
            }
        }
        last
    }

    /// Whether the engines over arithmetic can take the model.
    pub(super) fn is_groundable(&self) -> bool {
        Grounding::new(self.system, instances(self.system).remove(0)).is_ok()
    }

    /// The default for a model with clocks or reals, or from a file.
    pub(super) fn infer_over_arithmetic(&mut self, hints: &[Lemma]) -> Result<Evidence, Stopped> {
        let seen = |(index, goal): (usize, &Goal)| {
            Some((index, self.walks.violations.get(goal.name)?, goal.name))
        };
        let seen = self
            .goals
            .iter()
            .enumerate()
            .find_map(seen)
            .filter(|_| self.options.engine.unwrap_or_default() == Engine::Auto);
        if seen.is_none()
            && self.options.engine != Some(Engine::Bmc)
            && let Some(proof) =
                self.check(&[]).or_else(|| hints.first().and_then(|_| self.check(hints)))
        {
            return Ok(proof);
        }
        self.searched = true;
        if let Some(violation) = self.violation_at_start()? {
            return Ok(violation);
        } else if self.options.engine == Some(Engine::Bmc) && self.depth() == 0 {
            return Ok(Evidence::Bounded(0));
        }
        let Some((goal, trace, name)) = seen else { return self.arithmetic(hints.to_vec()) };
        // A run is known, so all that is left to gain is a shorter one.
        Ok(match self.budget.grant(super::bmc::SHORTENING_FUEL, || self.arithmetic(Vec::new())) {
            Ok(violation @ Evidence::Violation(..)) => violation,
            _ => Evidence::Violation(goal, trace.clone().pruned(&self.system.model, name)),
        })
    }
}

pub fn declined(why: String) -> Stopped {
    Stopped::Declined(format!("the engines over arithmetic cannot take the model, as {why}"))
}
