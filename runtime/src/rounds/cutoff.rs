//! The cutoff method: every small configuration, and whether that settles the large ones.
//!
//! A view says which state, if any, holds more than some share of the processes. What the view alone
//! determines is true for all n if it is for n up to a bound.

use itertools::Itertools;
use quorate_dsl::ir::Rational;

use super::formulas::copies;
use super::protocol::terms;
use super::templates::Language;
use super::{Invariant, Lockstep, Outcome, Search};
use crate::Error;
use crate::audit::Inductive;
use crate::logic::{Linear, Op, Term, Type};
use crate::solver::{Query, Stopped};

/// The most that the kernel is given for one round.
const MAX_CONFIGURATIONS: u64 = 30_000;
const MAX_VIEWS: usize = 256;

pub struct Cutoff {
    pub share: Rational,
    /// The greatest number of processes that is checked.
    pub bound: u64,
    /// For each round, if each configuration has one successor at most.
    pub enumerations: Vec<Enumeration>,
    /// The hypothesis of the cutoff theorem that fails.
    pub failure: Option<String>,
}

/// What is checked of each configuration before one round.
pub struct Enumeration {
    pub premise: Term,
    /// For each way in which the round's tests can come out: that, and the invariant of the successor.
    pub successors: Vec<[Term; 2]>,
}

impl Cutoff {
    /// The number of configurations with up to `bound` processes.
    pub fn configurations(states: usize, bound: u64) -> u64 {
        (1..=states as u64)
            .try_fold(1u64, |all, k| Some(all.checked_mul(bound + k)? / k))
            .unwrap_or(u64::MAX)
    }
}

impl Enumeration {
    pub fn conclusion(&self) -> Term {
        self.successors.iter().rev().fold(Term::bool(true), |rest, sides| {
            Term::raw(Op::And, vec![Term::raw(Op::Implies, sides.to_vec()), rest])
        })
    }
}

fn comparisons(formula: &Term) -> Vec<Term> {
    formula
        .subterms()
        .into_iter()
        .filter(|part| part.ty == Type::Bool && !part.is_connective())
        .collect()
}

impl Lockstep<'_> {
    /// The shares of the processes that the rounds and the goals test.
    fn shares(&self) -> Vec<Rational> {
        let share = |threshold: super::templates::Threshold| {
            let bound = Linear::gap(&Term::raw(Op::Eq, vec![threshold.bound, Term::int(0)]))?;
            Some(bound.summands.get(self.processes())? / i64::try_from(threshold.factor).ok()?)
        };
        self.thresholds()
            .into_iter()
            .filter_map(share)
            .filter(|share| *share > Rational::ZERO)
            .unique()
            .collect()
    }

    /// Why a configuration can have several successors, or depends on more than its counts.
    fn obstacle(&self) -> Option<&'static str> {
        let census = self.rounds.census;
        let formulas = self
            .stages
            .iter()
            .flat_map(|stage| &stage.conditions)
            .chain(self.goals.iter().map(|goal| &goal.fact))
            .chain(&self.laws);
        if !self.is_reliable || census.byzantine.or(census.crashed).or(census.corrupted).is_some() {
            Some("messages can be lost or forged, so processes need not share one view")
        } else if terms(&self.parameters) != [self.processes().clone()] {
            Some("there is a parameter besides the number of processes")
        } else if self.stages[1..].iter().any(|stage| stage.choices(&self.rounds.group).len() > 1) {
            Some("a round has free choices, so the view does not determine the next one")
        } else if formulas.into_iter().any(|formula| {
            formula.mentions(|part| {
                part.is_nonlinear()
                    || matches!(
                        part.op,
                        Op::Arith(quorate_dsl::ir::Arith::Div | quorate_dsl::ir::Arith::Rem)
                    )
            })
        }) {
            Some(
                "a test divides, or multiplies two counts: write `2 * count > n`, not `count > n / 2`",
            )
        } else {
            None
        }
    }

    /// That a state holds more than this share, for each state.
    pub fn view(&self, share: Rational) -> Vec<Term> {
        self.atoms(Language::Views(share)).into_iter().map(|atom| atom.term).collect()
    }

    /// What holds of any counts of some processes.
    pub fn census(&self) -> Vec<Term> {
        let natural = terms(&self.holders).into_iter().map(|count| Term::int(0).at_most(&count));
        natural
            .chain([self.total().equals(self.processes()), Term::int(1).at_most(self.processes())])
            .collect()
    }
}

impl Search<'_> {
    pub fn cutoff(&self) -> Result<(Vec<Outcome>, Option<Inductive>, Cutoff), Error> {
        let (protocol, shares, half) = (self.protocol, self.protocol.shares(), Rational::new(1, 2));
        let (states, is_fit) =
            (protocol.states.len(), |share: &Rational| (half..1.into()).contains(share));
        let share = shares.iter().copied().filter(is_fit).max().unwrap_or(half);
        let full =
            (Rational::from(states as i64) / (Rational::from(1) - share)).to_integer() as u64 + 1;
        let obstacle = protocol.obstacle();
        let bound = (1..=full)
            .take_while(|&bound| {
                obstacle.is_some() || Cutoff::configurations(states, bound) <= MAX_CONFIGURATIONS
            })
            .last()
            .unwrap_or(1);
        let failure = obstacle.map(String::from).or_else(|| match &shares[..] {
            [_, _, ..] => Some(format!(
                "it tests several shares of the processes ({}), and a view has one",
                shares.iter().join(", ")
            )),
            [only] if !is_fit(only) => Some(format!("its share {only} is not from 1/2 to below 1")),
            _ => (bound < full).then(|| {
                format!("the configurations of up to {full} processes are too many for the kernel")
            }),
        });
        let (within, goals) = (
            protocol.processes().at_most(&Term::int(bound.into())),
            (0..protocol.goals.len()).collect_vec(),
        );
        let by_views = failure
            .is_none()
            .then(|| self.prove(&goals, &[Language::Views(share)], &within).ok())
            .flatten();
        let (outcomes, proof) = match by_views.filter(|proof| proof.argument().0 == goals) {
            Some(proof) => (goals.iter().map(|_| Outcome::Holds).collect(), Some(proof)),
            None => self.decide(&within)?,
        };
        let mut cutoff = Cutoff { share, bound, enumerations: Vec::new(), failure };
        if let (None, Some(proof)) = (obstacle, &proof) {
            let invariant = proof.argument().1;
            let found = (1..protocol.stages.len())
                .map(|stage| self.enumeration(stage, invariant))
                .try_collect();
            let verdict = found.and_then(|all: Vec<_>| {
                cutoff.enumerations = all;
                self.undetermined(&cutoff)
            });
            cutoff.failure = cutoff.failure.take().or(verdict
                .unwrap_or_else(|why| Some(format!("it could not be checked, because {why}"))));
        }
        Ok((outcomes, proof, cutoff))
    }

    fn enumeration(&self, number: usize, invariant: &Invariant) -> Result<Enumeration, Stopped> {
        let (protocol, stage) = (self.protocol, &self.protocol.stages[number]);
        let (holders, intact) = (terms(&protocol.holders), terms(&stage.intact));
        let sum =
            |states: Vec<usize>| Term::sum(states.into_iter().map(|state| holders[state].clone()));
        let sent = |part: &Term| {
            intact.iter().position(|count| count == part).map(|message| sum(stage.senders(message)))
        };
        let conditions =
            stage.conditions.iter().map(|condition| condition.replace(&sent)).collect_vec();
        let tests = conditions
            .iter()
            .flat_map(comparisons)
            .unique_by(|test| {
                [test.clone(), !test.clone()].into_iter().find(|side| side.op != Op::Lt)
            })
            .collect_vec();
        let all =
            |clauses: &[super::Clause]| Term::all(clauses.iter().map(|clause| clause.term.clone()));
        let (mut query, mut successors) =
            (Query::new(&protocol.signature, &protocol.census(), self.budget), Vec::new());
        let mut any_counts = Query::new(&protocol.signature, &protocol.census(), self.budget);
        while query.allows(&[])? {
            let model = query.structure(holders.iter().chain([protocol.processes()]))?;
            let mut signs =
                tests.iter().map(|test| test.with_sign(model.holds(test))).collect_vec();
            // The kernel need not evaluate a test that the others settle.
            for position in (0..signs.len()).rev() {
                let sign = signs.remove(position);
                if any_counts.allows(&[Term::all(signs.clone()), !sign.clone()])? {
                    signs.insert(position, sign);
                }
            }
            let view = Term::all(signs);
            let moves = stage
                .moves
                .keys()
                .filter(|[_, condition, _]| model.holds(&conditions[*condition]))
                .collect_vec();
            let arrivals = |state: usize| {
                sum(moves.iter().filter(|[.., to]| *to == state).map(|[from, ..]| *from).collect())
            };
            let next = all(&invariant[protocol.positions(number).1])
                .replace(&|part| holders.iter().position(|count| count == part).map(arrivals));
            // There is no round if a process cannot move.
            let stuck = sum((0..holders.len())
                .filter(|state| moves.iter().all(|[from, ..]| from != state))
                .collect());
            query.add(&[!view.clone()]);
            successors.push([view.and(&stuck.at_most(&Term::int(0))), next]);
            if successors.len() > MAX_VIEWS {
                return Err(Stopped::Declined(format!(
                    "the tests of `{}` can come out in too many ways",
                    stage.routine.name
                )));
            }
        }
        Ok(Enumeration {
            premise: all(protocol.premise(invariant, number))
                .and(&Term::all(protocol.laws[1..].to_vec())),
            successors,
        })
    }

    /// What differs between two configurations that have one view, if anything does.
    fn undetermined(&self, cutoff: &Cutoff) -> Result<Option<String>, Stopped> {
        let protocol = self.protocol;
        let other = copies(protocol.holders.iter().chain(&protocol.parameters));
        let agree = |formula: &Term| formula.equals(&formula.rename(&other));
        let both = |formula: &Term| formula.and(&formula.rename(&other));
        let facts = protocol
            .view(cutoff.share)
            .iter()
            .map(agree)
            .chain(protocol.census().iter().map(both))
            .collect_vec();
        let mut query = Query::new(&protocol.signature, &facts, self.budget);
        let mut varies = |given: &Term, formula: &Term| {
            query.allows(&[both(given), !Term::all(comparisons(formula).iter().map(agree))])
        };
        let always = Term::bool(true);
        for goal in &protocol.goals {
            if varies(&always, &goal.fact)?
                || goal.hazards.iter().any(|hazards| !hazards.is_empty())
            {
                return Ok(Some(format!("the view does not determine `{}`", goal.name)));
            }
        }
        for (Enumeration { premise, successors }, stage) in
            cutoff.enumerations.iter().zip(&protocol.stages[1..])
        {
            if varies(&always, premise)? {
                return Ok(Some("the view does not determine the invariant, or what is required of the parameters".into()));
            }
            for [view, next] in successors {
                if varies(&always, view)? || varies(view, next)? {
                    return Ok(Some(format!(
                        "the view does not determine what `{}` leads to",
                        stage.routine.name
                    )));
                }
            }
        }
        Ok(None)
    }
}
