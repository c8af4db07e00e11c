//! "At every instant of a delay", without a quantifier.

use itertools::Itertools;
use quorate_dsl::ir::{Arith, Quantifier, Rational};

use super::{Linear, Op, Term, Type, Var};

/// That the formula holds for each value of `instant` from zero up to `until`, which is not negative.
///
/// `None` if a part is neither convex nor made of comparisons that move at a constant speed.
pub fn throughout(instant: &Var, until: &Term, formula: &Term) -> Option<Term> {
    let delay = Delay { instant, until };
    let parts = formula.operands(&Op::And).iter().map(|part| {
        let ends = delay.at(part, &Term::int(0)).and(&delay.at(part, until));
        if delay.is_convex(part, true) { Some(ends) } else { Some(ends.and(&delay.within(part)?)) }
    });
    parts.collect::<Option<Vec<_>>>().map(Term::all)
}

struct Delay<'a> {
    instant: &'a Var,
    until: &'a Term,
}

impl Delay<'_> {
    fn at(&self, formula: &Term, when: &Term) -> Term {
        formula.substitute(&[(self.instant.clone(), when.widened(self.instant.ty))])
    }

    fn moves(&self, term: &Term) -> bool {
        term.free.contains(self.instant)
    }

    fn is_comparison(&self, term: &Term) -> bool {
        matches!(term.op, Op::Eq | Op::Le | Op::Lt) && self.moves(term)
    }

    fn is_linear(&self, number: &Term) -> bool {
        let moving = number.args.iter().positions(|arg| self.moves(arg)).collect_vec();
        let is_kept = match number.op {
            Op::Var(_) | Op::ToReal | Op::Arith(Arith::Add | Arith::Sub) => true,
            Op::Arith(Arith::Mul) => moving.len() < 2,
            Op::Arith(Arith::Div) if number.ty == Type::Real => !moving.contains(&1),
            _ => moving.is_empty(),
        };
        is_kept && moving.iter().all(|&position| self.is_linear(&number.args[position]))
    }

    /// Whether the instants at which it has this truth evidently form an interval.
    fn is_convex(&self, formula: &Term, truth: bool) -> bool {
        let args = &formula.args;
        let is_alone = || args.iter().filter(|arg| self.moves(arg)).count() == 1;
        match &formula.op {
            _ if !self.moves(formula) => true,
            Op::Le | Op::Lt | Op::Eq => {
                (truth || formula.op != Op::Eq) && args.iter().all(|side| self.is_linear(side))
            }
            Op::Not => self.is_convex(&args[0], !truth),
            Op::And | Op::Or | Op::Implies => {
                let sign = |position| truth != (formula.op == Op::Implies && position == 0);
                ((formula.op == Op::And) == truth || is_alone())
                    && args
                        .iter()
                        .enumerate()
                        .all(|(position, arg)| self.is_convex(arg, sign(position)))
            }
            Op::Iff => {
                is_alone()
                    && args
                        .iter()
                        .all(|arg| self.is_convex(arg, true) && self.is_convex(arg, false))
            }
            Op::Ite => {
                !self.moves(&args[0]) && args[1..].iter().all(|arg| self.is_convex(arg, truth))
            }
            Op::Quantifier(quantifier, _) => {
                (*quantifier == Quantifier::Forall) == truth && self.is_convex(&args[0], truth)
            }
            _ => false,
        }
    }

    /// How fast the gap between the sides of a comparison grows, and the gap at instant zero.
    fn motion(&self, comparison: &Term) -> Option<(Rational, Linear)> {
        let mut gap = Linear::gap(comparison)?;
        let speed = gap.summands.shift_remove(&self.instant.term()).unwrap_or_default();
        gap.summands.keys().all(|rest| !self.moves(rest)).then_some((speed, gap))
    }

    /// The formula can change only where the sides of a comparison meet, so it is tested at and next to
    /// each such instant.
    fn within(&self, formula: &Term) -> Option<Term> {
        let parts = formula.subterms();
        if parts.iter().any(|part| matches!(part.op, Op::Apply(_)) && self.moves(part)) {
            return None;
        }
        let (zero, mut tests) = (Term::int(0), Vec::new());
        let motions: Vec<_> = parts
            .iter()
            .filter(|part| self.is_comparison(part))
            .map(|part| self.motion(part))
            .collect::<Option<_>>()?;
        let test = |when: &Term, end: fn(&Term, &Term) -> Term, formula: &Term| {
            zero.at_most(when).and(&end(when, self.until)).implies(&self.at(formula, when))
        };
        let soon = self.just_after(formula);
        tests.extend((self.instant.ty == Type::Real).then(|| test(&zero, Term::below, &soon)));
        for (speed, gap) in motions.into_iter().filter(|(speed, _)| *speed != Rational::ZERO) {
            let meeting = match self.instant.ty {
                Type::Real => gap.scaled(-speed.recip())?.term(),
                _ => gap.scaled((-1).into())?.term().arith(Arith::Div, &Term::number(speed)),
            };
            let bound = (meeting.free.iter())
                .filter(|var| !formula.free.contains(var))
                .map(|var| (var.clone(), var.fresh_copy()))
                .collect_vec();
            let meeting = meeting.substitute(
                &bound.iter().map(|(old, new)| (old.clone(), new.term())).collect_vec(),
            );
            let near = match (self.instant.ty, meeting.ty) {
                (Type::Real, _) => {
                    test(&meeting, Term::at_most, formula).and(&test(&meeting, Term::below, &soon))
                }
                (_, Type::Int) => Term::all((-1..=1).map(|step| {
                    test(&meeting.arith(Arith::Add, &Term::int(step)), Term::at_most, formula)
                })),
                _ => return None,
            };
            tests.push(Term::forall(&bound.into_iter().map(|(_, new)| new).collect_vec(), &near));
        }
        Some(Term::all(tests))
    }

    /// What the formula is for a short while after the instant.
    fn just_after(&self, formula: &Term) -> Term {
        formula.replace(&|part| {
            let (speed, _) = self.is_comparison(part).then(|| self.motion(part))??;
            Some(match (&part.op, &part.args[..]) {
                _ if speed == Rational::ZERO => part.clone(),
                (Op::Le | Op::Lt, [a, b]) if speed > Rational::ZERO => a.below(b),
                (Op::Le | Op::Lt, [a, b]) => a.at_most(b),
                _ => Term::bool(false),
            })
        })
    }
}
