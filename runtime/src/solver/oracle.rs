//! Small structures first, and Z3 only when they have no model.

use std::sync::Arc;

use super::{Answer, Finite, Limits, Session, Stopped, Z3};
use crate::budget::Budget;
use crate::logic::{Signature, Structure, Symbol, Term};
use crate::lower::System;

const FIRST_BOUND: u32 = 3;
const LAST_BOUND: u32 = 7;

/// The limits on integers that are tried in turn, to get a model that is easy to read.
const MAGNITUDES: [i128; 3] = [2, 6, 20];

pub struct Oracle<'a> {
    budget: &'a Budget<'a>,
    signature: Arc<Signature>,
    bounds: Vec<u32>,
    /// Absent if there are integers, or the sizes are fixed and large.
    small: Option<Finite>,
    large: Z3,
    has_integers: bool,
    /// Whether Z3 gave the last answer.
    asked_large: bool,
    confined: Vec<(Term, usize)>,
}

impl<'a> Oracle<'a> {
    pub fn new(system: &System, budget: &'a Budget) -> Self {
        let signature = system.signature.clone();
        let bounds: Vec<_> =
            signature.carriers.iter().map(|c| c.fixed_size().unwrap_or(FIRST_BOUND)).collect();
        let has_integers = system.has_integers();
        let fits = !has_integers && bounds.iter().all(|&bound| bound <= LAST_BOUND);
        let small = fits.then(|| Finite::new(&signature, &bounds, budget.conflicts()));
        let large = Z3::new(&signature, budget.effort);
        Self {
            budget,
            signature,
            bounds,
            small,
            large,
            has_integers,
            asked_large: false,
            confined: Vec::new(),
        }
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
            self.small = Some(Finite::new(&self.signature, &bounds, self.budget.conflicts()));
            self.bounds = bounds;
            self.confine(self.confined.clone());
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

    /// `Sat` is certain. `Unsat` may hold only at small sizes.
    pub fn guess(&mut self, assumptions: &[Term]) -> Result<Answer, Stopped> {
        self.asked_large = !self.guesses();
        self.ask(assumptions, &Limits::default())
    }

    /// An answer for all sizes.
    pub fn decide(&mut self, assumptions: &[Term]) -> Result<Answer, Stopped> {
        if self.guesses() && self.guess(assumptions) == Ok(Answer::Sat) {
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
        for magnitude in MAGNITUDES.into_iter().filter(|_| self.has_integers).collect::<Vec<_>>() {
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
        let answer = self.session().check(assumptions, limits);
        self.budget.charge(self.session().take_work());
        answer
    }

    fn session(&mut self) -> &mut dyn Session {
        match &mut self.small {
            Some(small) if !self.asked_large => small,
            _ => &mut self.large,
        }
    }
}
