//! A few integers that stand for all of them, where a search needs a finite structure.

use std::ops::RangeInclusive;

use quorate_dsl::ir::{Model, Ty};

use super::{Term, Type, Var};

/// A constant that is further from zero is left outside.
const MAX_CONSTANT: i128 = 12;

/// What is true in a window is a guess, which never reaches a verdict unchecked.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Window {
    greatest: i128,
    margin: i128,
    is_signed: bool,
}

impl Window {
    pub fn new(model: &Model) -> Self {
        let constants = model.integers().into_iter().filter_map(i128::checked_abs);
        let margin = constants.filter(|&n| n <= MAX_CONSTANT).max().unwrap_or(0).max(1);
        let is_signed =
            model.types().iter().any(|ty| matches!(ty, Ty::Int(int) if int.is_signed()));
        Self { greatest: margin + 2, margin, is_signed }
    }

    pub fn wider(self) -> Self {
        Self { greatest: self.greatest + 1, ..self }
    }

    fn up_to(self, greatest: i128) -> RangeInclusive<i128> {
        (if self.is_signed { -greatest } else { 0 })..=greatest
    }

    /// The integers that a state or an argument may hold.
    pub fn held(self) -> RangeInclusive<i128> {
        self.up_to(self.greatest)
    }

    /// What a quantifier ranges over. It is more, so that a step that leaves the window is noticed.
    pub fn all(self) -> RangeInclusive<i128> {
        self.up_to(self.greatest + self.margin)
    }

    pub fn size(self) -> u32 {
        (self.all().end() - self.all().start() + 1) as u32
    }

    /// The position of one of `all`.
    pub fn position(self, n: i128) -> u32 {
        (n - self.all().start()) as u32
    }

    pub fn integer(self, position: u32) -> i128 {
        self.all().start() + i128::from(position)
    }

    /// That the table with these entries holds only integers that may be held.
    pub fn fits(self, vars: &[Var], entry: &Term) -> Term {
        let is_held = |n: &Term| {
            Term::int(*self.held().start()).at_most(n).and(&n.at_most(&Term::int(self.greatest)))
        };
        let keys = vars.iter().filter(|var| var.ty == Type::Int).map(|var| is_held(&var.term()));
        Term::forall(
            vars,
            &match entry.ty {
                Type::Int => is_held(entry),
                Type::Bool => entry.implies(&Term::all(keys)),
                _ => Term::bool(true),
            },
        )
    }
}
