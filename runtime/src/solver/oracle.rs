//! Small structures first, and Z3 only when they have no model.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Answer, Finite, Limits, Session, Stopped, Z3};
use crate::budget::Budget;
use crate::logic::{Signature, Structure, Symbol, Term, Window};
use crate::lower::System;

const FIRST_BOUND: u32 = 3;
const LAST_BOUND: u32 = 7;
const LAST_WINDOW: u32 = 10;
const RECALLED_CORES: usize = 8;

/// The limits on integers that are tried in turn, to get a model that is easy to read.
const MAGNITUDES: [i128; 3] = [2, 6, 20];

/// Which sizes a query has to cover.
#[derive(Clone, Copy, PartialEq)]
pub enum Rigour {
    Guess,
    Decide,
}

impl Rigour {
    pub fn ask(self, oracle: &mut Oracle, query: &[Term]) -> Result<Answer, Stopped> {
        if self == Self::Guess { oracle.guess(query) } else { oracle.decide(query) }
    }
}

pub struct Oracle<'a> {
    budget: &'a Budget<'a>,
    signature: Arc<Signature>,
    bounds: Vec<u32>,
    window: Window,
    /// Absent if there are integers that must be exact, or if the sizes are fixed and large.
    small: Option<Finite>,
    large: Z3,
    has_integers: bool,
    /// Whether Z3 gave the last answer.
    asked_large: bool,
    confined: Vec<(Term, usize)>,
    /// The cores of earlier guesses, by the last assumption of each.
    cores: FxHashMap<Term, Vec<Vec<Term>>>,
}

impl<'a> Oracle<'a> {
    pub fn new(system: &System, budget: &'a Budget) -> Self {
        let signature = system.signature.clone();
        let bounds: Vec<_> =
            signature.carriers.iter().map(|c| c.fixed_size().unwrap_or(FIRST_BOUND)).collect();
        let (has_integers, window) = (system.has_numbers(), Window::new(&system.model));
        let fits = !has_integers && bounds.iter().all(|&bound| bound <= LAST_BOUND);
        let small = fits.then(|| Finite::new(&signature, &bounds, window, budget.conflicts()));
        let large = Z3::new(&signature, budget.effort);
        Self {
            budget,
            signature,
            bounds,
            window,
            small,
            large,
            has_integers,
            asked_large: false,
            confined: Vec::new(),
            cores: FxHashMap::default(),
        }
    }

    /// Whether guesses keep integers in a window. Their `Sat` is then a guess too.
    pub fn approximate(&mut self, approximate: bool) {
        if self.has_integers {
            let fits = approximate && self.bounds.iter().all(|&bound| bound <= LAST_BOUND);
            self.small = fits.then(|| self.finite(&self.bounds));
            self.cores.clear();
        }
    }

    pub fn approximates(&self) -> bool {
        self.has_integers && self.guesses()
    }

    /// Whether [`Self::guess`] can say `Unsat` wrongly.
    pub fn guesses(&self) -> bool {
        self.small.is_some()
    }

    /// The size that guesses cover, for each carrier.
    pub fn bounds(&self) -> &[u32] {
        &self.bounds
    }

    /// Makes guesses cover these sizes too, as far as is practical.
    pub fn cover(&mut self, sizes: &[u32]) {
        let bounds: Vec<_> = self
            .bounds
            .iter()
            .zip(sizes)
            .map(|(&old, &new)| old.max(new.min(LAST_BOUND)))
            .collect();
        if self.small.is_some() && bounds != self.bounds {
            self.bounds = bounds;
            self.restart();
        }
    }

    /// Keeps each constant among so many first elements in guesses. The caller knows that any model
    /// can be renumbered to fit.
    pub fn confine(&mut self, constants: Vec<(Term, usize)>) {
        if let Some(small) = &mut self.small {
            constants.iter().for_each(|(constant, count)| small.confine(constant, *count));
        }
        self.confined = constants;
    }

    /// `Sat` is certain, unless integers are approximated. `Unsat` may hold only at small sizes.
    pub fn guess(&mut self, assumptions: &[Term]) -> Result<Answer, Stopped> {
        self.asked_large = !self.guesses();
        let Some(last) = assumptions.last() else {
            return self.ask(assumptions, &Limits::default());
        };
        let positions = |core: &Vec<Term>| {
            core.iter().map(|part| assumptions.iter().position(|own| own == part)).collect()
        };
        if let Some(core) = self
            .cores
            .get(last)
            .and_then(|cores| cores.iter().rev().take(RECALLED_CORES).find_map(positions))
        {
            self.budget.charge(1000);
            return Ok(Answer::Unsat(core));
        }
        let answer = self.ask(assumptions, &Limits::default())?;
        if let Answer::Unsat(core) = &answer {
            self.cores
                .entry(last.clone())
                .or_default()
                .push(core.iter().map(|&position| assumptions[position].clone()).collect());
        }
        Ok(answer)
    }

    /// Covers one more element of some carrier, or more integers, if that gives one of the queries a model.
    pub fn stretch(&mut self, queries: &[Vec<Term>]) -> Result<bool, Stopped> {
        let carriers = self.signature.carriers.iter().enumerate().filter(|(index, carrier)| {
            carrier.elements.is_none() && self.bounds[*index] < LAST_BOUND
        });
        // An order tells elements apart, so arguments about it tend to need more of them.
        let carriers = carriers
            .sorted_by_key(|(_, carrier)| carrier.order.is_none())
            .map(|(index, _)| index)
            .collect_vec();
        let larger = |grown: &[usize]| {
            self.bounds
                .iter()
                .enumerate()
                .map(|(index, bound)| bound + u32::from(grown.contains(&index)))
                .collect_vec()
        };
        let bounds = carriers
            .iter()
            .map(std::slice::from_ref)
            .chain([&carriers[..]])
            .unique()
            .map(|grown| (larger(grown), self.window));
        let wider = (self.has_integers && self.window.size() < LAST_WINDOW)
            .then(|| (self.bounds.clone(), self.window.wider().wider()));
        let present = self.window;
        for (bounds, window) in
            wider.into_iter().chain(bounds).filter(|_| self.guesses()).collect_vec()
        {
            self.window = window;
            let mut larger = self.finite(&bounds);
            self.window = present;
            for query in queries {
                self.budget.check()?;
                let answer = larger.check(query, &Limits::default());
                self.budget.charge(larger.take_work());
                if answer == Ok(Answer::Sat) {
                    let needed = larger.structure(&[])?.sizes;
                    (self.bounds, self.window) = (
                        self.bounds.iter().zip(needed).map(|(&old, new)| old.max(new)).collect(),
                        window,
                    );
                    self.restart();
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Covers what another oracle does.
    pub fn follow(&mut self, other: &Self) {
        if (&self.bounds, self.window, self.guesses())
            != (&other.bounds, other.window, other.guesses())
        {
            (self.bounds, self.window) = (other.bounds.clone(), other.window);
            self.small = other.guesses().then(|| self.finite(&self.bounds));
            self.cores.clear();
        }
    }

    fn restart(&mut self) {
        self.small = Some(self.finite(&self.bounds));
        self.cores.clear();
    }

    fn finite(&self, bounds: &[u32]) -> Finite {
        let mut finite = Finite::new(&self.signature, bounds, self.window, self.budget.conflicts());
        self.confined.iter().for_each(|(constant, count)| finite.confine(constant, *count));
        finite
    }

    /// An answer for all sizes.
    pub fn decide(&mut self, assumptions: &[Term]) -> Result<Answer, Stopped> {
        if self.guesses() && !self.has_integers && self.guess(assumptions) == Ok(Answer::Sat) {
            return Ok(Answer::Sat);
        }
        self.asked_large = true;
        self.ask(assumptions, &Limits::default())
    }

    /// A model of the last query, which was `Sat`.
    pub fn model(&mut self, symbols: &[Symbol]) -> Result<Structure, Stopped> {
        self.session().structure(symbols)
    }

    /// A model of the last query, which was `Sat`, in which no carrier can be made smaller.
    pub fn smallest(
        &mut self,
        assumptions: &[Term],
        symbols: &[Symbol],
    ) -> Result<Structure, Stopped> {
        let mut best = self.session().structure(symbols)?;
        let mut limits = Limits { sizes: best.sizes.clone(), magnitude: None };
        for carrier in 0..self.bounds.len() {
            let least = self.signature.carriers[carrier].fixed_size().unwrap_or(1);
            for size in least..best.sizes[carrier] {
                limits.sizes[carrier] = size;
                if self.improves(assumptions, &limits)? {
                    best = self.session().structure(symbols)?;
                    break;
                }
            }
            limits.sizes = best.sizes.clone();
        }
        for magnitude in MAGNITUDES
            .into_iter()
            .filter(|_| self.has_integers && self.asked_large)
            .collect::<Vec<_>>()
        {
            limits.magnitude = Some(magnitude);
            if self.improves(assumptions, &limits)? {
                best = self.session().structure(symbols)?;
                break;
            }
        }
        self.cover(&best.sizes);
        Ok(best)
    }

    fn improves(&mut self, assumptions: &[Term], limits: &Limits) -> Result<bool, Stopped> {
        match self.ask(assumptions, limits) {
            Err(Stopped::Solver(_)) => Ok(false),
            answer => Ok(answer? == Answer::Sat),
        }
    }

    fn ask(&mut self, assumptions: &[Term], limits: &Limits) -> Result<Answer, Stopped> {
        self.budget.check()?;
        self.budget.observer.count_query();
        self.large.effort = self.budget.effort_left();
        let answer = self.session().check(assumptions, limits);
        self.budget.charge(self.session().take_work());
        answer.or_else(|why| self.budget.check().and(Err(why)))
    }

    fn session(&mut self) -> &mut dyn Session {
        match &mut self.small {
            Some(small) if !self.asked_large => small,
            _ => &mut self.large,
        }
    }
}
