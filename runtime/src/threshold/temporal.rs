//! Temporal properties of an automaton.
//!
//! A run fires rules for ever. If it can do so only by rules that change nothing, it has a last state,
//! in which all holds that lasts or recurs.

use itertools::Itertools;
use quorate_dsl::ir::{Chain, Outcome, Temporal};

use super::{Automaton, Found, Method, Moment, Outline};
use crate::audit::{self, Excluded, Lasso};
use crate::budget::Budget;
use crate::logic::Term;
use crate::solver::{Query, Stopped};
use crate::trace::Trace;

/// For a search that only leads to a remark.
const SIDE_FUEL: u32 = 1000;

pub enum Answer {
    /// One for each kind of run that would break it.
    Holds(Vec<Excluded>),
    /// With whether no smaller parameters have such a run.
    Fails(Lasso, bool),
    Unknown(String),
}

pub struct Judge<'a> {
    automaton: &'a Automaton<'a>,
    property: &'a Temporal,
    pub chains: Vec<Chain>,
    tests: Vec<Term>,
    budget: &'a Budget<'a>,
}

impl<'a> Judge<'a> {
    pub fn new(
        automaton: &'a Automaton,
        property: &'a Temporal,
        chains: Vec<Chain>,
        budget: &'a Budget,
    ) -> Self {
        let tests =
            property.tests.iter().map(|test| automaton.system.term(&test.body, &[])).collect();
        Self { automaton, property, chains, tests, budget }
    }

    fn all(&self, outcomes: &[Outcome]) -> Term {
        Term::all(outcomes.iter().map(|&(test, truth)| self.tests[test].with_sign(truth)))
    }

    /// If the chain is not finite, they end with one at which `end` and its first `recurring` tests hold.
    pub fn moments(&self, chain: &Chain, end: &Term, recurring: usize) -> Vec<Moment> {
        let moments = chain.moments.iter().map(|moment| Moment {
            now: self.all(&moment.now),
            henceforth: self.all(&moment.henceforth),
        });
        let recurring = &chain.recurring[..recurring.min(chain.recurring.len())];
        let last =
            Moment::new(Term::all([self.all(&chain.lasting), self.all(recurring), end.clone()]));
        moments.chain((!chain.is_finite()).then_some(last)).collect()
    }

    fn may_idle(&self) -> Term {
        Term::any(self.automaton.idlers.iter().map(|rule| rule.enabled.clone()))
    }

    pub fn decide(&self) -> Answer {
        let (mut proofs, mut doubt, mut runs) = (Vec::new(), None, Vec::new());
        for chain in &self.chains {
            match self.search(chain) {
                Ok(Found::Nothing(proof)) => proofs.push(proof),
                Ok(Found::Run(trace, is_least)) => runs.push((chain, trace, is_least)),
                Err(why) => doubt = Some(format!("the search stopped because {why}")),
            }
        }
        // Smaller parameters may have a run round a longer cycle, which is not sought.
        let is_sought =
            self.automaton.restless().is_empty() || self.chains.iter().all(Chain::is_finite);
        let is_least = is_sought && doubt.is_none() && runs.iter().all(|(.., is_least)| *is_least);
        let system = self.automaton.system;
        let last = |trace: &Trace| {
            trace
                .states(&system.model)
                .0
                .pop()
                .map(|state| system.structure(&trace.instance, &[state]))
        };
        let parameters = |trace: &Trace| {
            last(trace).map(|state| {
                self.automaton
                    .parameters()
                    .map(|(_, own)| state.get(&own.symbol, &[]))
                    .collect_vec()
            })
        };
        let Some((chain, mut trace, _)) =
            runs.into_iter().min_by_key(|(_, trace, _)| parameters(trace))
        else {
            return doubt.map_or(Answer::Holds(proofs), Answer::Unknown);
        };
        let cycle = (!chain.is_finite()).then_some(trace.calls.len());
        let idler = cycle
            .and(last(&trace))
            .and_then(|state| self.automaton.idlers.iter().find(|rule| state.holds(&rule.enabled)));
        trace.calls.extend(idler.map(|rule| rule.call.clone()));
        match audit::lasso(system, self.property, &trace, cycle) {
            Ok(lasso) => Answer::Fails(lasso, is_least),
            Err(refusal) => Answer::Unknown(format!(
                "the audit did not confirm the evidence, because {refusal}"
            )),
        }
    }

    fn search(&self, chain: &Chain) -> Result<Found, Stopped> {
        let (automaton, may_idle) = (self.automaton, self.may_idle());
        let found = automaton.search(&self.moments(chain, &may_idle, usize::MAX), self.budget)?;
        let restless = automaton.restless();
        if chain.is_finite() || restless.is_empty() || matches!(found, Found::Run(..)) {
            return Ok(found);
        }
        // On a longer cycle, what recurs need not hold at one time.
        let may_go_on = Term::any(
            restless
                .into_iter()
                .map(|rule| automaton.rules[rule].enabled.clone())
                .chain([may_idle]),
        );
        match automaton.search(&self.moments(chain, &may_go_on, 1), self.budget)? {
            Found::Run(..) => Err(Stopped::Declined(
                "a run may go round a cycle of rules that change the state".into(),
            )),
            proof => Ok(proof),
        }
    }

    /// A run that would break the property if it counted, but at whose end no rule can fire.
    pub fn stuck_run(&self) -> Option<Trace> {
        let is_stuck = self.automaton.is_stuck();
        self.chains.iter().filter(|chain| !chain.is_finite()).find_map(|chain| {
            let moments = self.moments(chain, &is_stuck, usize::MAX);
            self.budget.grant(SIDE_FUEL, || self.automaton.glimpse(&moments, self.budget)).ok()?
        })
    }

    /// Whether no run meets what the property assumes of the start and of fairness.
    pub fn is_vacuous(&self) -> bool {
        self.chains.iter().all(|chain| {
            let start = quorate_dsl::ir::Moment { henceforth: vec![], ..chain.moments[0].clone() };
            let mut moments = self.moments(
                &Chain { moments: vec![start], ..chain.clone() },
                &Term::bool(true),
                1,
            );
            // Without a later moment, the property itself is among these.
            if chain.moments.len() == 1 && chain.moments[0].henceforth.is_empty() {
                moments.truncate(1);
                moments[0].now = moments[0].now.or(&Term::bool(chain.is_finite()));
            }
            let outline = Outline::new(
                self.automaton,
                &moments,
                &Method::Flow { dead: vec![], has_witnesses: false },
            );
            let mut query =
                Query::new(&self.automaton.system.signature, &outline.formulas(), self.budget);
            self.budget.grant(SIDE_FUEL, || query.allows(&[])) == Ok(false)
        })
    }
}

impl Automaton<'_> {
    /// The counters that stay at zero in every run, as far as flows show.
    pub fn unused(&self, budget: &Budget) -> Result<Vec<&str>, Stopped> {
        let moments = [(); 2].map(|()| Moment::new(Term::bool(true)));
        let outline =
            Outline::new(self, &moments, &Method::Flow { dead: vec![], has_witnesses: false });
        let mut query = Query::new(&self.system.signature, &outline.formulas(), budget);
        let flow = &outline.stretches[0].flow;
        let mut unseen = (0..self.width)
            .map(|counter| (counter, Term::int(0).below(&outline.throughput(flow, counter))))
            .collect_vec();
        // Most are seen at once if all can be.
        let mut join: fn(Vec<Term>) -> Term = Term::all;
        for is_greedy in [true].into_iter().chain(std::iter::repeat(false)) {
            let uses = unseen.iter().map(|(_, is_used)| is_used.clone()).collect_vec();
            if !unseen.is_empty() && query.allows(&[join(uses.clone())])? {
                let mut values = query.values(&uses)?.into_iter();
                unseen.retain(|_| values.next() == Some(0));
            } else if !is_greedy {
                break;
            }
            join = Term::any;
        }
        Ok(unseen.into_iter().map(|(counter, _)| &*self.counters[counter].symbol.name).collect())
    }
}
