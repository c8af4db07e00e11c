//! Facts about numbers that stay, and questions that come and go.

use std::sync::Arc;

use itertools::Itertools;

use super::{Answer, Limits, Session, Stopped, Z3};
use crate::budget::Budget;
use crate::logic::{Signature, Structure, Term};

pub struct Query<'a> {
    solver: Z3,
    budget: &'a Budget<'a>,
}

impl<'a> Query<'a> {
    pub fn new(signature: &Arc<Signature>, facts: &[Term], budget: &'a Budget) -> Self {
        let mut query = Self { solver: Z3::new(signature, budget.effort), budget };
        query.add(facts);
        query
    }

    pub fn add(&mut self, facts: &[Term]) {
        self.solver.keep(facts);
    }

    pub fn check(&mut self, assumptions: &[Term]) -> Result<Answer, Stopped> {
        self.budget.check()?;
        self.budget.observer.count_query();
        // The fuel is what limits a large formula.
        self.solver.effort = self.budget.effort_within(20);
        let answer = self.solver.check_given(&[], assumptions, &Limits::default());
        self.budget.charge(self.solver.take_work());
        answer.map_err(|why| self.budget.check().err().unwrap_or(why))
    }

    pub fn allows(&mut self, assumptions: &[Term]) -> Result<bool, Stopped> {
        Ok(self.check(assumptions)? == Answer::Sat)
    }

    /// In the last model.
    pub fn value(&mut self, term: &Term) -> Result<i128, Stopped> {
        self.solver.value(term).ok_or_else(|| Stopped::Solver("its model cannot be read".into()))
    }

    pub fn values(&mut self, terms: &[Term]) -> Result<Vec<i128>, Stopped> {
        terms.iter().map(|term| self.value(term)).collect()
    }

    /// The last model, on the constants of these terms.
    pub fn structure<'t>(
        &mut self,
        terms: impl IntoIterator<Item = &'t Term>,
    ) -> Result<Structure, Stopped> {
        let mut structure = Structure::default();
        for symbol in terms.into_iter().flat_map(Term::symbols).unique() {
            structure.set(&symbol, Default::default(), self.value(&symbol.apply([]))?);
        }
        Ok(structure)
    }

    /// Goes from the last model to one in which the numbers are least, the first of them first.
    /// None is below zero, and together they are not below `floor`.
    pub fn minimise(&mut self, numbers: &[Term], floor: &[i128]) -> Result<Vec<i128>, Stopped> {
        let (mut least, mut is_current) = (self.values(numbers)?, true);
        for (position, number) in numbers.iter().enumerate() {
            let mut low = floor
                .get(position)
                .filter(|_| least[..position] == floor[..position])
                .copied()
                .unwrap_or(0);
            let mut is_first = true;
            while low < least[position] {
                // Solvers tend to give the least value, or one that is far from it.
                let high = if is_first && least[position] < 16 {
                    least[position] - 1
                } else {
                    low.midpoint(least[position] - 1).min(2 * low + 8)
                };
                (is_current, is_first) = (self.allows(&[number.at_most(&Term::int(high))])?, false);
                if is_current {
                    least = self.values(numbers)?;
                } else {
                    low = high + 1;
                }
            }
            self.add(&[number.equals(&Term::int(least[position]))]);
        }
        if is_current || self.allows(&[])? {
            Ok(least)
        } else {
            Err(Stopped::Solver("it lost a model".into()))
        }
    }

    /// Some of the assumptions that contradict the facts, of which none can be spared, if all of them do.
    /// The later ones are the first to go.
    pub fn core(&mut self, assumptions: &[Term]) -> Result<Option<Vec<usize>>, Stopped> {
        let Answer::Unsat(mut core) = self.check(assumptions)? else { return Ok(None) };
        for spare in core.clone().into_iter().rev() {
            let rest = core.iter().copied().filter(|&other| other != spare).collect_vec();
            if rest.len() < core.len()
                && let Answer::Unsat(smaller) =
                    self.check(&rest.iter().map(|&at| assumptions[at].clone()).collect_vec())?
            {
                core = smaller.into_iter().map(|at| rest[at]).collect();
            }
        }
        Ok(Some(core))
    }
}
