//! Configurations and rounds as formulas.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::protocol::terms;
use super::{Goal, Lockstep};
use crate::logic::{Flow, Op, Symbol, Term, Type};

pub type Renaming = FxHashMap<Symbol, Symbol>;

/// Where a fact comes from. `side` is 0 before a round, and 1 after it.
#[derive(Clone, Copy)]
pub enum Why {
    Law(usize),
    Natural { side: usize, state: usize },
    Census { side: usize },
    Bounds { class: usize, message: usize },
    Allowed { class: usize },
    Met { class: usize },
}

/// One round from some counts to others, or a part of it.
pub struct Implication {
    pub stage: usize,
    /// Each renames the counts of the states.
    pub sides: [Renaming; 2],
    pub flow: Flow,
    /// For each condition: the mail of those that move by it.
    pub mails: Vec<Renaming>,
    /// Besides the equations of the flow.
    pub facts: Vec<(Term, Why)>,
}

pub fn copies<'s>(symbols: impl IntoIterator<Item = &'s Symbol>) -> Renaming {
    symbols.into_iter().map(|symbol| (symbol.clone(), symbol.fresh_copy())).collect()
}

impl Implication {
    /// What holds if all processes move.
    pub fn whole(&self) -> Vec<Term> {
        self.partial().into_iter().chain(self.flow.equations()).collect()
    }

    /// What holds whether or not they can.
    pub fn partial(&self) -> Vec<Term> {
        self.facts.iter().map(|(fact, _)| fact.clone()).collect()
    }
}

impl Lockstep<'_> {
    /// The place in the phase before a stage, unless that is `init`, and after it.
    pub fn positions(&self, stage: usize) -> (Option<usize>, usize) {
        (stage.checked_sub(1), stage % self.period())
    }

    pub fn count(&self, states: &[usize]) -> Term {
        Term::dot(states.iter().map(|&state| (self.holders[state].apply([]), 1)))
    }

    pub fn total(&self) -> Term {
        self.count(&(0..self.states.len()).collect_vec())
    }

    /// What holds of the parameters and of any counts.
    pub fn configuration(&self) -> Vec<Term> {
        let naturals = terms(&self.holders).into_iter().map(|count| Term::int(0).at_most(&count));
        self.laws
            .iter()
            .cloned()
            .chain(naturals)
            .chain([self.total().equals(&self.correct)])
            .collect()
    }

    /// A stage from the counts with these names to new ones.
    pub fn round(&self, stage: usize, before: &Renaming) -> Implication {
        let (own, sides) = (&self.stages[stage], [before.clone(), copies(&self.holders)]);
        let mut facts = self
            .laws
            .iter()
            .cloned()
            .enumerate()
            .map(|(at, law)| (law, Why::Law(at)))
            .collect_vec();
        let mut ends = Vec::new();
        for (side, names) in sides.iter().enumerate().skip((stage == 0).into()) {
            for (state, count) in
                terms(&self.holders).iter().map(|count| count.rename(names)).enumerate()
            {
                facts.push((Term::int(0).at_most(&count), Why::Natural { side, state }));
                ends.push(if side == 0 { [Some(count), None] } else { [None, Some(count)] });
            }
            let census = vec![self.total().rename(names), self.correct.clone()];
            facts.push((Term::raw(Op::Eq, census), Why::Census { side }));
        }
        if stage == 0 {
            let all = Term::unknown(Type::Int);
            facts.push((
                Term::raw(
                    Op::Eq,
                    vec![Term::dot([(all.clone(), 1)].into_iter()), self.correct.clone()],
                ),
                Why::Census { side: 0 },
            ));
            ends.insert(0, [Some(all), None]);
        }
        let flow = Flow::new(ends, own.transfers.clone(), own.conditions.len());
        let mails = own
            .conditions
            .iter()
            .map(|_| copies(own.intact.iter().chain(&own.forged)))
            .collect_vec();
        for (class, (condition, mail)) in own.conditions.iter().zip(&mails).enumerate() {
            for (message, intact) in own.intact.iter().enumerate() {
                let (intact, sent) =
                    (mail[intact].apply([]), self.count(&own.senders(message)).rename(before));
                let bounds = [[Term::int(0), intact.clone()], [intact, sent]]
                    .map(|sides| Term::raw(Op::Le, sides.into()));
                facts.push((Term::raw(Op::And, bounds.into()), Why::Bounds { class, message }));
            }
            for (fact, why) in
                [(&own.allows, Why::Allowed { class }), (condition, Why::Met { class })]
            {
                facts.extend((!fact.is(true)).then(|| {
                    (
                        Term::raw(Op::Implies, vec![flow.fired[class].clone(), fact.rename(mail)]),
                        why,
                    )
                }));
            }
        }
        Implication { stage, sides, flow, mails, facts }
    }

    /// That a process can meet one of the goal's hazards, as `Quorate.Met` unfolds in Lean.
    pub fn peril(&self, goal: &Goal, round: &Implication) -> Term {
        let cases =
            goal.hazards[round.stage].iter().map(|&case| &self.stages[round.stage].cases[case]);
        cases.rev().fold(Term::bool(false), |rest, case| {
            let is_held = Term::raw(Op::Le, vec![Term::int(1), round.flow.end(case.from, 0)]);
            Term::raw(
                Op::Or,
                vec![
                    Term::raw(Op::And, vec![is_held, round.flow.fired[case.condition].clone()]),
                    rest,
                ],
            )
        })
    }
}
