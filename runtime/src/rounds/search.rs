//! An invariant for as many goals as have one, and for each other a run with the fewest processes.

use itertools::Itertools;
use quorate_dsl::options::{Engine, Options};

use super::formulas::{Implication, Renaming};
use super::protocol::terms;
use super::templates::Language;
use super::walks::Sample;
use super::{Goal, Lockstep, Run};
use crate::Error;
use crate::audit::{self, Broken, Inductive, Refusal};
use crate::budget::Budget;
use crate::logic::Term;
use crate::solver::{Query, Stopped};

/// The most rounds of a run, unless that is less than three phases.
const DEPTH: u32 = 8;

pub enum Outcome {
    /// By the search's invariant.
    Holds,
    /// With the number of rounds within which no fewer processes break it, unless none ever do.
    Fails(Box<Broken>, Option<usize>),
    /// No run of this many rounds breaks it.
    Bounded(usize),
    Unknown(String),
}

pub struct Search<'a> {
    pub(super) protocol: &'a Lockstep<'a>,
    pub(super) budget: &'a Budget<'a>,
    pub(super) samples: Vec<Sample>,
    pub(super) depth: usize,
    pub(super) infers: bool,
}

/// The rounds of a run so far.
pub(super) struct Unrolling<'a> {
    protocol: &'a Lockstep<'a>,
    pub rounds: Vec<Implication>,
}

impl<'a> Search<'a> {
    pub fn new(
        protocol: &'a Lockstep,
        options: &Options,
        budget: &'a Budget,
    ) -> Result<Self, Error> {
        let depth = options.depth.unwrap_or(DEPTH.max(3 * protocol.period() as u32)) as usize;
        Ok(Self {
            protocol,
            budget,
            samples: protocol.walks(budget)?,
            depth,
            infers: options.engine != Some(Engine::Bmc),
        })
    }

    /// The first stage that no run gets through.
    pub fn dead_stage(&self) -> Option<usize> {
        let (protocol, mut unrolling) = (self.protocol, Unrolling::new(self.protocol));
        let mut query = Query::new(&protocol.signature, &[], self.budget);
        (0..protocol.stages.len()).find(|_| {
            query.add(&unrolling.extend().whole());
            query.allows(&[]) == Ok(false)
        })
    }

    /// The audit's word on an invariant for those of these goals that have one in some of the languages.
    pub(super) fn prove(
        &self,
        goals: &[usize],
        languages: &[Language],
        within: &Term,
    ) -> Result<Inductive, Refusal> {
        let protocol = self.protocol;
        let is_set_up = |goal: &usize| {
            Query::new(&protocol.signature, &[!protocol.goals[*goal].setting.clone()], self.budget)
                .allows(&[])
                == Ok(false)
        };
        let goals = goals.iter().copied().filter(is_set_up).collect_vec();
        let trivial = goals.iter().copied().filter(|&goal| protocol.goals[goal].is_trivial());
        let mut best = (trivial.collect_vec(), vec![Vec::new(); protocol.period()]);
        for &language in languages.iter().filter(|_| self.infers) {
            if best.0.len() < goals.len() {
                self.budget.observer.set_activity("inferring an invariant of counts".into());
                let found = self
                    .budget
                    .grant(self.budget.left() / 3, || self.infer(&goals, language, within));
                best = found.ok().filter(|found| found.0.len() > best.0.len()).unwrap_or(best);
            }
        }
        audit::inductive(protocol, best.0, best.1, within, self.budget)
    }

    /// An outcome for each goal where the parameters are `within` something, and the proof of those that hold.
    pub fn decide(&self, within: &Term) -> Result<(Vec<Outcome>, Option<Inductive>), Error> {
        let all = (0..self.protocol.goals.len()).collect_vec();
        let mut proof = self.prove(&all, &[Language::Fields], within);
        let proves = |proof: &Result<Inductive, _>, goal| {
            proof.as_ref().is_ok_and(|proof| proof.argument().0.contains(&goal))
        };
        let mut outcomes = Vec::new();
        for &goal in &all {
            let share = self.budget.left() / 3;
            outcomes.push(if proves(&proof, goal) {
                Outcome::Holds
            } else {
                self.budget.grant(share, || self.refute(goal, within))?
            });
        }
        let unrefuted = all
            .iter()
            .copied()
            .filter(|&goal| !matches!(outcomes[goal], Outcome::Fails(..)))
            .collect_vec();
        if unrefuted.iter().any(|&goal| !proves(&proof, goal))
            && let Ok(finer) = self.prove(&unrefuted, &[Language::Fields, Language::Pairs], within)
        {
            proof = Ok(finer);
        }
        for goal in unrefuted {
            outcomes[goal] = match std::mem::replace(&mut outcomes[goal], Outcome::Holds) {
                _ if proves(&proof, goal) => Outcome::Holds,
                Outcome::Holds => Outcome::Unknown("the search ran out of fuel".into()),
                Outcome::Bounded(depth) if self.infers => Outcome::Unknown(format!(
                    "no run of up to {depth} rounds breaks it, and no invariant that the search can state implies it\n\
                     help: state what else is true of the counts as an `#[invariant(helper)]`, or raise `depth`"
                )),
                other => other,
            };
        }
        Ok((outcomes, proof.ok()))
    }

    fn refute(&self, goal: usize, within: &Term) -> Result<Outcome, Error> {
        let (mut best, mut cleared) = (None, None);
        let stopped = self.shortest(goal, within, &mut best, &mut cleared).err();
        Ok(match (best.map(|run| audit::broken(self.protocol, goal, run)), stopped) {
            (Some(Ok(broken)), _) => Outcome::Fails(broken.into(), cleared),
            (Some(Err(Refusal::Mismatch(routine))), _) => return Err(Error::Mismatch(routine)),
            (Some(Err(refusal)), _) => Outcome::Unknown(format!(
                "the audit did not confirm the evidence, because {refusal}"
            )),
            (None, Some(why)) => Outcome::Unknown(format!("the search stopped because {why}")),
            (None, None) => Outcome::Bounded(self.depth),
        })
    }

    /// Leaves in `best` the run with the fewest processes so far. No fewer break the goal within the rounds
    /// that are `cleared`, or else ever.
    fn shortest(
        &self,
        index: usize,
        within: &Term,
        best: &mut Option<Run>,
        cleared: &mut Option<usize>,
    ) -> Result<(), Stopped> {
        let (protocol, goal) = (self.protocol, &self.protocol.goals[index]);
        let parameters = terms(&protocol.parameters);
        let objectives = protocol.objectives();
        let mut query = Query::new(&protocol.signature, &[!goal.setting.clone()], self.budget);
        if query.allows(&[])? {
            query.minimise(&objectives[1..], &[])?;
            *best = Some(Run { arguments: query.values(&parameters)?, turns: Vec::new() });
            return Ok(());
        }
        let (mut unrolling, mut fewer) = (Unrolling::new(protocol), within.clone());
        for time in 0..=self.depth {
            self.budget.observer.set_activity(format!("runs of {time} rounds"));
            let past = unrolling.rounds.iter().flat_map(Implication::whole).collect_vec();
            let last = unrolling.extend();
            for (facts, is_whole) in [(last.partial(), false), (last.whole(), true)] {
                let (earlier, last) = unrolling.rounds.split_at(time);
                let breach = protocol.breach(goal, &last[0], is_whole);
                let mut query = Query::new(
                    &protocol.signature,
                    &[&past[..], &facts, &[breach.clone(), fewer.clone()]].concat(),
                    self.budget,
                );
                if breach.is(false) || !query.allows(&[])? {
                    continue;
                }
                let least = query.minimise(&objectives, &[])?[0];
                *best = Some(match is_whole {
                    true => protocol.run(&unrolling.rounds, None, &mut query)?,
                    false => protocol.run(earlier, Some((&last[0], goal)), &mut query)?,
                });
                (fewer, *cleared) =
                    (within.and(&protocol.processes().below(&Term::int(least))), Some(time));
                if self
                    .prove(&[index], &[Language::Fields], &fewer)
                    .is_ok_and(|proof| !proof.argument().0.is_empty())
                {
                    *cleared = None;
                    return Ok(());
                }
            }
            *cleared = Some(time);
        }
        Ok(())
    }
}

impl<'a> Unrolling<'a> {
    pub fn new(protocol: &'a Lockstep) -> Self {
        Self { protocol, rounds: Vec::new() }
    }

    pub fn extend(&mut self) -> &Implication {
        let before = self.rounds.last().map_or(Renaming::default(), |last| last.sides[1].clone());
        let round = self.protocol.round(self.protocol.stage_at(self.rounds.len()), &before);
        self.rounds.push_mut(round)
    }
}

impl Lockstep<'_> {
    /// What a run is to have least of: processes, and then each parameter that is natural.
    pub(super) fn objectives(&self) -> Vec<Term> {
        let is_natural = |parameter: &Term| self.laws.contains(&Term::int(0).at_most(parameter));
        let natural = terms(&self.parameters).into_iter().filter(is_natural);
        [self.processes().clone()].into_iter().chain(natural).collect()
    }

    /// That the round breaks the goal: by a panic in it, or else once it is whole.
    fn breach(&self, goal: &Goal, round: &Implication, is_whole: bool) -> Term {
        let stage = &self.stages[round.stage];
        let hazards = goal.hazards[round.stage].iter().map(|&case| &stage.cases[case]);
        let met = hazards.filter(|case| case.to.is_some() == is_whole).map(|case| {
            match case.to.as_ref().and_then(|to| self.states.get_index_of(to)) {
                Some(to) => Term::int(0).below(
                    &round.flow.counts[stage
                        .moves
                        .get_index_of(&[case.from, case.condition, to])
                        .expect("it is a move")],
                ),
                None => Term::int(0)
                    .below(&round.flow.end(case.from, 0))
                    .and(&round.flow.fired[case.condition]),
            }
        });
        Term::any(met.chain(is_whole.then(|| !goal.fact.rename(&round.sides[1]))))
    }
}
