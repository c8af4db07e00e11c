//! Numbers as sums of multiples.

use indexmap::IndexMap;
use quorate_dsl::ir::{Arith, Rational};

use super::{Op, Term};

/// Whatever is not linear counts as one unknown. Conversions to reals are dropped.
#[derive(Clone, Default)]
pub struct Linear {
    /// No coefficient is zero.
    pub summands: IndexMap<Term, Rational>,
    pub constant: Rational,
}

impl Linear {
    /// The left side of a comparison less its right side. `None` if a coefficient overflows.
    pub fn gap(comparison: &Term) -> Option<Self> {
        let mut sum = Self::default();
        sum.add(&comparison.args[0], 1.into())?;
        sum.add(&comparison.args[1], (-1).into())?;
        sum.summands.retain(|_, coefficient| *coefficient != Rational::ZERO);
        Some(sum)
    }

    fn add(&mut self, term: &Term, factor: Rational) -> Option<()> {
        let scaled = |x| Arith::Mul.apply_exactly(factor, x);
        match (&term.op, &term.args[..]) {
            (Op::Int(_) | Op::Real(_), _) => {
                self.constant =
                    Arith::Add.apply_exactly(self.constant, scaled(term.as_rational()?)?)?;
            }
            (Op::ToReal, [n]) => self.add(n, factor)?,
            (Op::Arith(op @ (Arith::Add | Arith::Sub)), [a, b]) => {
                self.add(a, factor)?;
                self.add(b, if *op == Arith::Add { factor } else { -factor })?;
            }
            (Op::Arith(Arith::Mul), [a, b]) if let Some(x) = a.as_rational() => {
                self.add(b, scaled(x)?)?
            }
            (Op::Arith(Arith::Mul), [a, b]) if let Some(x) = b.as_rational() => {
                self.add(a, scaled(x)?)?
            }
            _ => {
                let coefficient = self.summands.entry(term.clone()).or_default();
                *coefficient = Arith::Add.apply_exactly(*coefficient, factor)?;
            }
        }
        Some(())
    }

    pub fn scaled(mut self, factor: Rational) -> Option<Self> {
        for x in self.summands.values_mut().chain([&mut self.constant]) {
            *x = Arith::Mul.apply_exactly(*x, factor)?;
        }
        Some(self)
    }

    /// The least positive multiple that has no fractions.
    pub fn whole(self) -> Option<Self> {
        let Some(first) = self.summands.values().next().copied() else { return Some(self) };
        let mut sum = self.scaled(if first < Rational::ZERO { -first } else { first }.recip())?;
        let denominator = |sum: &Self| {
            sum.summands.values().chain([&sum.constant]).map(|x| *x.denom()).find(|&n| n > 1)
        };
        while let Some(factor) = denominator(&sum) {
            sum = sum.scaled(factor.into())?;
        }
        Some(sum)
    }

    pub fn term(&self) -> Term {
        let multiple = |(term, x): (&Term, &Rational)| Term::number(*x).arith(Arith::Mul, term);
        let sum = self.summands.iter().map(multiple).reduce(|a, b| a.arith(Arith::Add, &b));
        let constant = Term::number(self.constant);
        sum.map_or(constant.clone(), |sum| sum.arith(Arith::Add, &constant))
    }
}
