//! Most tests of an index against a length repeat one that encloses them. They would only clutter the formulas.

use quorate_dsl::ir::{Expr, Kind, Rational};

use crate::logic::{Linear, Op, Term, Type};

pub fn is_length(expr: &Expr) -> bool {
    matches!(&*expr.kind, Kind::Field(whole, 0, 0) if whole.ty.sequenced().is_some())
}

/// The comparison of integers as `gap <= 0`.
fn gap(comparison: &Term) -> Option<Linear> {
    matches!(comparison.op, Op::Le | Op::Lt if comparison.args[0].ty == Type::Int).then_some(())?;
    let gap = Linear::gap(comparison).filter(|gap| gap.constant < i64::MAX.into())?;
    Some(Linear { constant: gap.constant + i64::from(comparison.op == Op::Lt), ..gap })
}

/// The comparison, or its truth if one of the known facts settles it.
pub fn settled(comparison: Term, known: &[Term]) -> Term {
    let follows = |truth: &bool| {
        gap(&comparison.with_sign(*truth)).is_some_and(|wanted| {
            let implies =
                |fact: Linear| fact.summands == wanted.summands && fact.constant >= wanted.constant;
            implies(Linear { constant: Rational::ZERO, ..Linear::default() })
                || known.iter().filter_map(gap).any(implies)
        })
    };
    [false, true].into_iter().find(follows).map_or(comparison, Term::bool)
}

/// The length, without a branch that is known to be taken.
pub fn narrowed(length: &Term, known: &[Term]) -> Term {
    match (&length.op, &length.args[..]) {
        (Op::Ite, [test, then, _])
            if test.operands(&Op::And).iter().all(|part| known.contains(part)) =>
        {
            narrowed(then, known)
        }
        _ => length.clone(),
    }
}
