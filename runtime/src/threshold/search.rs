//! Whether an automaton has a run of some kind, and with which least parameters.

use itertools::Itertools;

use super::{Automaton, Method, Moment, Outline};
use crate::audit::{self, Attempt, Excluded};
use crate::budget::Budget;
use crate::logic::Term;
use crate::solver::{Query, Stopped};
use crate::trace::Trace;

/// The most counts of rules that a formula with witnesses may have.
const MAX_WITNESSED: usize = 4000;
/// For showing that no smaller parameters will do.
const MINIMISING_FUEL: u32 = 2000;

pub enum Found {
    Nothing(Excluded),
    /// With whether no smaller parameters have one.
    Run(Trace, bool),
}

struct Search<'a> {
    automaton: &'a Automaton<'a>,
    moments: &'a [Moment],
    budget: &'a Budget<'a>,
    parameters: Vec<Term>,
    /// No run has smaller parameters.
    floor: Vec<i128>,
    best: Option<(Vec<i128>, Trace)>,
}

impl Automaton<'_> {
    pub fn search(&self, moments: &[Moment], budget: &Budget) -> Result<Found, Stopped> {
        let parameters =
            self.parameters().filter(|(_, own)| own.is_natural).map(|(count, _)| count.clone());
        let mut search = Search {
            automaton: self,
            moments,
            budget,
            parameters: parameters.collect(),
            floor: Vec::new(),
            best: None,
        };
        let flow =
            |dead: &[Term], has_witnesses| Method::Flow { dead: dead.to_vec(), has_witnesses };
        if let Some(found) = search.attempt(&flow(&[], false))? {
            return Ok(found);
        }
        let (dead, enough) = (self.dead(&moments[0].now, budget)?, self.enough_stretches(moments));
        let witnesses = (0..self.guards.len()).filter(|&guard| self.may_lapse(guard)).count();
        let methods = [
            (!dead.is_empty()).then(|| flow(&dead, false)),
            (3 < enough).then_some(Method::Steady(3)),
            (1..=MAX_WITNESSED)
                .contains(&(2 * witnesses * self.rules.len() * (moments.len() - 1)))
                .then(|| flow(&dead, true)),
            (6 < enough).then_some(Method::Steady(6)),
            Some(Method::Steady(enough)),
        ];
        for method in methods.iter().flatten() {
            let found = match search.best {
                None => search.attempt(method)?,
                Some(_) => match budget.grant(MINIMISING_FUEL, || search.attempt(method)) {
                    Ok(found) => found,
                    Err(_) => break,
                },
            };
            if let Some(found) = found {
                return Ok(found);
            }
        }
        let unordered = || {
            Stopped::Declined(
                "counts of the rules allow a violation, but no run of up to 100,000 steps was found that has them".into(),
            )
        };
        search.best.map(|(_, run)| Found::Run(run, false)).ok_or_else(unordered)
    }

    /// A run of this kind, if one is found at little cost.
    pub fn glimpse(&self, moments: &[Moment], budget: &Budget) -> Result<Option<Trace>, Stopped> {
        let size = Term::sum(
            self.counters.iter().filter(|(_, own)| own.is_natural).map(|(count, _)| count.clone()),
        );
        for method in [Method::Flow { dead: Vec::new(), has_witnesses: false }, Method::Steady(3)] {
            let outline = Outline::new(self, moments, &method);
            let mut query = Query::new(&self.system.signature, &outline.formulas(), budget);
            if !query.allows(&[])? {
                break;
            }
            query.minimise(std::slice::from_ref(&size), &[])?;
            if let Some(run) = self.schedule(&outline, moments, &mut query)? {
                return Ok(Some(run));
            }
        }
        Ok(None)
    }

    /// The thresholds that no run reaches from such a start, because only they could lead to each other.
    pub(super) fn dead(&self, start: &Term, budget: &Budget) -> Result<Vec<Term>, Stopped> {
        let mut dead = self.rising.iter().cloned().collect_vec();
        let outline = Outline::step(self, start);
        let mut query = Query::new(&self.system.signature, &outline.formulas(), budget);
        let mut at_start = Query::new(
            &self.system.signature,
            &[self.start().0, vec![start.clone()]].concat(),
            budget,
        );
        for (query, point) in [(&mut at_start, 0), (&mut query, 2)] {
            let unreached = |dead: &[Term], point| outline.at(point, &Outline::unreached(dead));
            while !dead.is_empty()
                && query.allows(&[
                    unreached(&dead, 1).or(&Term::bool(point == 0)),
                    !unreached(&dead, point),
                ])?
            {
                let mut reached = query
                    .values(
                        &dead.iter().map(|threshold| outline.at(point, threshold)).collect_vec(),
                    )?
                    .into_iter();
                dead.retain(|_| reached.next() == Some(0));
            }
        }
        Ok(dead)
    }
}

impl Search<'_> {
    fn attempt(&mut self, method: &Method) -> Result<Option<Found>, Stopped> {
        let (automaton, moments) = (self.automaton, self.moments);
        let (outline, is_general) =
            (Outline::new(automaton, moments, method), audit::covers(automaton, moments, method));
        let mut query = match &self.best {
            None if is_general => {
                match audit::exclusion(automaton, moments, (method, &outline), self.budget)? {
                    Attempt::Excluded(proof) => return Ok(Some(Found::Nothing(proof))),
                    Attempt::Possible(query) => *query,
                }
            }
            best => {
                let mut query =
                    Query::new(&automaton.system.signature, &outline.formulas(), self.budget);
                query.add(&Vec::from_iter(best.iter().map(|(least, _)| self.below(least))));
                query.add(&[!self.below(&self.floor)]);
                if !query.allows(&[])? {
                    return Ok(self
                        .best
                        .take_if(|_| is_general)
                        .map(|(_, run)| Found::Run(run, true)));
                }
                query
            }
        };
        let least = query.minimise(&self.parameters, &self.floor)?;
        if is_general {
            self.floor = least.clone();
        }
        if let Some(run) = automaton.schedule(&outline, moments, &mut query)? {
            self.best = Some((least, run));
        }
        Ok(self
            .best
            .take_if(|(least, _)| *least <= self.floor)
            .map(|(_, run)| Found::Run(run, true)))
    }

    /// That the parameters come before these values.
    fn below(&self, values: &[i128]) -> Term {
        self.parameters.iter().zip(values).rev().fold(
            Term::bool(false),
            |later, (parameter, &value)| {
                let value = Term::int(value);
                parameter.below(&value).or(&parameter.equals(&value).and(&later))
            },
        )
    }
}
