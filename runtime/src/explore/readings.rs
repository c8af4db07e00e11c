//! Reals in a circuit. A clock has no bits: it is a name, and a bound on it is a wire that no state decides.

use itertools::Itertools;
use quorate_dsl::ir::{Arith, Compare, Rational, Value};

use super::bundle::Cases;
use super::circuit::{Circuit, Wire};

/// A clock plus a constant. Clocks count from 1, and clock 0 is always zero.
#[derive(Clone, Copy)]
pub struct Reading {
    pub clock: usize,
    pub offset: Rational,
}

/// That a clock is below a constant, or at most that.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ceiling {
    pub clock: usize,
    pub limit: Rational,
    pub is_strict: bool,
}

impl Reading {
    pub fn of(case: &Value) -> Self {
        match case {
            Value::Data(clock, offset) => Self { clock: *clock, offset: offset[0].as_real() },
            constant => Self { clock: 0, offset: constant.as_real() },
        }
    }

    /// What stands for it among the cases of a bundle.
    pub fn case(self) -> Value {
        let offset = Value::Real(self.offset);
        if self.clock == 0 { offset } else { Value::data(self.clock, [offset]) }
    }

    /// `None` if the result is no reading.
    pub fn apply(self, op: Arith, other: Self) -> Option<Self> {
        let fits = match op {
            Arith::Add => self.clock == 0 || other.clock == 0,
            Arith::Sub => other.clock == 0,
            _ => self.clock == 0 && other.clock == 0,
        };
        let offset = op.apply_exactly(self.offset, other.offset).filter(|_| fits)?;
        Some(Self { clock: self.clock + other.clock, offset })
    }
}

impl Circuit {
    /// `None` if it could compare two clocks.
    pub fn compare_readings(&mut self, op: Compare, a: &Cases, b: &Cases) -> Option<Wire> {
        let mut holds = Wire::FALSE;
        for ((a, &when_a), (b, &when_b)) in a.iter().cartesian_product(b) {
            let (a, b, when) = (Reading::of(a), Reading::of(b), self.and(when_a, when_b));
            if when == Wire::FALSE {
                continue;
            }
            let outcome = match (op, a, b) {
                (Compare::Lt, a, b) | (Compare::Gt, b, a) => self.precedes(a, b, true)?,
                (Compare::Le, a, b) | (Compare::Ge, b, a) => self.precedes(a, b, false)?,
                (Compare::Eq, ..) => {
                    let (up, down) = (self.precedes(a, b, false)?, self.precedes(b, a, false)?);
                    self.and(up, down)
                }
            };
            let here = self.and(when, outcome);
            holds = self.or(holds, here);
        }
        Some(holds)
    }

    fn precedes(&mut self, a: Reading, b: Reading, is_strict: bool) -> Option<Wire> {
        let limit = Arith::Sub.apply_exactly(b.offset, a.offset)?;
        let admits_zero = if is_strict { limit > Rational::ZERO } else { limit >= Rational::ZERO };
        match (a.clock, b.clock) {
            _ if a.clock == b.clock => Some(Wire::constant(admits_zero)),
            (_, 0) if !admits_zero => Some(Wire::FALSE),
            (clock, 0) => Some(self.ceiling(Ceiling { clock, limit, is_strict })),
            (0, _) => self.precedes(b, a, !is_strict).map(|wire| !wire),
            _ => None,
        }
    }
}
