//! Whether a test holds at every instant of a delay, from finitely many of them.
//!
//! Each comparison of reals is linear in the instant. Between two neighbouring instants at which one
//! changes its outcome, the test takes the same path and so has the same result.

use itertools::Itertools;

use super::{Arith, Expr, Local, Machine, Rational, Stop, Ty, Value};

/// The most stretches that one delay is cut into.
const MAX_STRETCHES: usize = 10_000;

type Comparisons = Vec<[Rational; 2]>;

fn exactly(a: Rational, op: Arith, b: Rational) -> Result<Rational, Stop> {
    op.apply_exactly(a, b).ok_or(Stop::TooLarge)
}

fn midpoint(a: Rational, b: Rational) -> Result<Rational, Stop> {
    exactly(exactly(a, Arith::Add, b)?, Arith::Div, 2.into())
}

/// The instant at which two sides meet, given their values at two instants.
fn crossing(readings: [(Rational, [Rational; 2]); 2]) -> Result<Option<Rational>, Stop> {
    let [(early, [a, b]), (late, [c, d])] = readings;
    let (first, second) = (exactly(a, Arith::Sub, b)?, exactly(c, Arith::Sub, d)?);
    if first == second {
        return Ok(None);
    }
    let share = exactly(first, Arith::Div, exactly(first, Arith::Sub, second)?)?;
    exactly(early, Arith::Add, exactly(share, Arith::Mul, exactly(late, Arith::Sub, early)?)?)
        .map(Some)
}

impl Machine<'_> {
    pub(super) fn note_comparison(&mut self, ty: &Ty, a: &Value, b: &Value) {
        let Some(comparisons) = &mut self.comparisons else { return };
        let reals = |value: &Value| {
            let mut reals = Vec::new();
            value.walk(ty, &mut |ty, part| reals.extend(ty.is_real().then(|| part.as_real())));
            reals
        };
        // Data with clocks in it is compared part by part, and a variant that is before them decides.
        comparisons.extend(reals(a).into_iter().zip(reals(b)).map(<[_; 2]>::from));
    }

    pub(super) fn throughout(
        &mut self,
        instant: &Local,
        until: Rational,
        is_discrete: bool,
        body: &Expr,
    ) -> Result<bool, Stop> {
        let mut at = |when: Rational| -> Result<(bool, Comparisons), Stop> {
            self.set(instant.id, Value::Real(when));
            self.comparisons = Some(Vec::new());
            Ok((self.test(body)?, self.comparisons.take().unwrap_or_default()))
        };
        if !at(Rational::ZERO)?.0 || !at(until)?.0 {
            return Ok(false);
        }
        let mut stretches =
            Vec::from_iter((until > Rational::ZERO).then_some((Rational::ZERO, until)));
        for _ in 0..MAX_STRETCHES {
            let Some((start, end)) = stretches.pop() else { return Ok(true) };
            let early = midpoint(start, end)?;
            let late = midpoint(early, end)?;
            let ((holds, first), (_, second)) = (at(early)?, at(late)?);
            let crossings =
                first.into_iter().zip(second).map(|(a, b)| crossing([(early, a), (late, b)]));
            match crossings
                .flatten_ok()
                .filter_ok(|cut| start < *cut && *cut < end)
                .next()
                .transpose()?
            {
                Some(cut) if (cut.is_integer() || !is_discrete) && !at(cut)?.0 => return Ok(false),
                Some(cut) => stretches.extend([(start, cut), (cut, end)]),
                None if !holds && (!is_discrete || start.floor() + 1 < end) => return Ok(false),
                None => {}
            }
        }
        Err(Stop::TooLarge)
    }
}
