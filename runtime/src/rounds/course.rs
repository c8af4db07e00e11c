//! The course of a run that misses a liveness property, as formulas.
//!
//! It goes through laps. Before the first nothing is due, and each good round begins another. A place is
//! a lap with a position in the phase.

use itertools::Itertools;
use quorate_dsl::ModelError;
use quorate_dsl::ir::Liveness;

use super::formulas::Renaming;
use super::{Implication, Lockstep};
use crate::logic::{Term, Type};
use crate::lower::Input;

pub struct Course<'a> {
    pub protocol: &'a Lockstep<'a>,
    pub liveness: &'a Liveness,
    /// Of the counts.
    pub premise: Term,
    pub goal: Term,
    /// For each good round: its test of the stage's mail, and that this does not panic.
    pub tests: Vec<Term>,
    pub safe: Vec<Term>,
}

/// A way from one place to another, or from the start.
pub struct Passage {
    pub from: Option<usize>,
    pub to: usize,
    pub facts: Vec<Term>,
    /// Renames the counts to those after it.
    pub after: Renaming,
}

impl<'a> Course<'a> {
    pub fn new(protocol: &'a Lockstep, liveness: &'a Liveness) -> Result<Self, ModelError> {
        let [premise, goal] = protocol.of_counts(&liveness.routine)?.sides();
        let tests = liveness.after.iter().map(|good| {
            let heard = protocol.stages[good.round + 1].heard();
            let run = protocol.test(&good.routine, &[], Input::Numbers(&heard))?;
            // A panic must not narrow what is assumed.
            Ok((run.safe.implies(&run.truth()), run.safe))
        });
        let (tests, safe) = tests.collect::<Result<_, ModelError>>()?;
        Ok(Self { protocol, liveness, premise, goal, tests, safe })
    }

    pub fn places(&self) -> usize {
        self.place(self.tests.len() + 2, 0)
    }

    fn place(&self, lap: usize, position: usize) -> usize {
        lap * self.protocol.period() + position
    }

    /// That the round is the good one with this number.
    pub fn is_good(&self, number: usize, round: &Implication) -> Term {
        let (good, heard) =
            (&self.liveness.after[number], self.protocol.stages[round.stage].heard());
        let alike = heard
            .iter()
            .filter(|_| good.is_uniform)
            .map(|own| own.equals(&Term::unknown(Type::Int)));
        let test = Term::all(alike.chain([self.tests[number].clone()]));
        let classes = round.flow.fired.iter().zip(&round.mails);
        let all = Term::all(classes.map(|(fired, mail)| fired.implies(&test.rename(mail))));
        if round.stage == good.round + 1 { all } else { Term::bool(false) }
    }

    /// All of them, but that none leads on from the last lap.
    pub fn passages(&self) -> Vec<Passage> {
        let (protocol, is_once) = (self.protocol, self.liveness.is_once);
        let by_round = |stage: usize, laps: [usize; 2], good: Option<usize>| {
            let (round, (before, after)) =
                (protocol.round(stage, &Renaming::default()), protocol.positions(stage));
            let is_missed = (laps[1] > 0).then(|| !self.goal.rename(&round.sides[1]));
            let was_missed = before.filter(|_| laps[0] > 0).map(|_| !self.goal.clone());
            let is_good = good.map(|number| self.is_good(number, &round));
            Passage {
                from: before.map(|position| self.place(laps[0], position)),
                to: self.place(laps[1], after),
                facts: round
                    .whole()
                    .into_iter()
                    .chain(is_missed)
                    .chain(was_missed)
                    .chain(is_good)
                    .collect(),
                after: round.sides[1].clone(),
            }
        };
        let phase =
            |lap: usize| (1..=protocol.period()).map(move |stage| by_round(stage, [lap; 2], None));
        let mut all = vec![by_round(0, [is_once.into(); 2], None)];
        if !is_once {
            all.extend(phase(0));
            all.extend((0..protocol.period()).map(|position| {
                Passage {
                    from: Some(self.place(0, position)),
                    to: self.place(1, position),
                    facts: [
                        protocol.configuration(),
                        vec![self.premise.clone(), !self.goal.clone()],
                    ]
                    .concat(),
                    after: Renaming::default(),
                }
            }));
        }
        for (number, good) in self.liveness.after.iter().enumerate() {
            all.extend(phase(number + 1).filter(|_| !good.is_adjacent));
            all.push(by_round(good.round + 1, [number + 1, number + 2], Some(number)));
        }
        all
    }

    /// For each place of the last lap: that the goal is missed there, and for so many more rounds.
    pub fn delays(&self, known: &[Term], rounds: usize) -> Vec<Vec<Term>> {
        let protocol = self.protocol;
        let delay = |position: usize| {
            let start =
                vec![known[self.place(self.tests.len() + 1, position)].clone(), !self.goal.clone()];
            let (mut facts, mut counts) =
                ([protocol.configuration(), start].concat(), Renaming::default());
            for time in 1..=rounds {
                let round = protocol.round(protocol.stage_at(position + time), &counts);
                counts = round.sides[1].clone();
                facts.extend(round.whole().into_iter().chain([!self.goal.rename(&counts)]));
            }
            facts
        };
        (0..protocol.period()).map(delay).collect_vec()
    }
}
