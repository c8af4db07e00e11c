//! Counts that change by whole numbers of transfers.

use std::sync::Arc;

use itertools::Itertools;
use quorate_dsl::ir::Arith;

use super::{Op, Symbol, Term, Type};

pub struct Transfer {
    /// The condition that it has. Transfers may share one.
    pub class: usize,
    /// What it adds in each dimension.
    pub change: Vec<(usize, i128)>,
}

pub struct Flow {
    /// For each dimension: the count before and after, where that is not zero by nature.
    pub ends: Vec<[Option<Term>; 2]>,
    pub transfers: Arc<[Transfer]>,
    /// For each class: a truth without which none of its transfers is made.
    pub fired: Vec<Term>,
    /// For each transfer: how often it is made.
    pub counts: Vec<Term>,
}

impl Term {
    /// A new constant.
    pub fn unknown(ty: Type) -> Self {
        Symbol::new("", vec![], ty).apply([])
    }

    pub fn sum(parts: impl IntoIterator<Item = Term>) -> Self {
        parts.into_iter().tree_reduce(|a, b| a.arith(Arith::Add, &b)).unwrap_or(Self::int(0))
    }

    /// A weighted sum, exactly as `Quorate.dot` unfolds in Lean.
    pub fn dot(weights: impl DoubleEndedIterator<Item = (Term, i128)>) -> Self {
        weights.rev().fold(Self::int(0), |rest, (count, weight)| {
            let product = Self::raw(Op::Arith(Arith::Mul), vec![Self::int(weight), count]);
            Self::raw(Op::Arith(Arith::Add), vec![product, rest])
        })
    }

    pub fn times(&self, factor: i128) -> Self {
        Self::int(factor).arith(Arith::Mul, self)
    }
}

impl Flow {
    pub fn new(ends: Vec<[Option<Term>; 2]>, transfers: Arc<[Transfer]>, classes: usize) -> Self {
        let unknowns = |count, ty| (0..count).map(|_| Term::unknown(ty)).collect();
        Self {
            ends,
            fired: unknowns(classes, Type::Bool),
            counts: unknowns(transfers.len(), Type::Int),
            transfers,
        }
    }

    pub fn end(&self, dimension: usize, side: usize) -> Term {
        self.ends[dimension][side].clone().unwrap_or(Term::int(0))
    }

    pub fn equations(&self) -> Vec<Term> {
        let (mut sums, mut facts) = (vec![Vec::new(); self.ends.len()], Vec::new());
        for (Transfer { class, change }, count) in self.transfers.iter().zip(&self.counts) {
            change
                .iter()
                .for_each(|&(dimension, amount)| sums[dimension].push(count.times(amount)));
            facts.push(Term::int(0).at_most(count));
            facts.push(self.fired[*class].or(&count.at_most(&Term::int(0))));
        }
        let balance = |(dimension, parts): (usize, Vec<Term>)| {
            self.end(dimension, 1)
                .equals(&self.end(dimension, 0).arith(Arith::Add, &Term::sum(parts)))
        };
        sums.into_iter().enumerate().map(balance).chain(facts).collect()
    }
}
