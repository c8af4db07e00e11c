//! Guards as thresholds that are reached, or are not yet.

use itertools::Itertools;
use quorate_dsl::ir::Rational;

use crate::logic::{Linear, Op, Symbol, Term, Type};

/// How a number of the state changes in a run.
#[derive(Clone, Copy, PartialEq)]
pub enum Trend {
    Constant,
    Growing,
    Shrinking,
    Erratic,
}

pub struct Counter {
    pub symbol: Symbol,
    pub trend: Trend,
    pub is_natural: bool,
}

impl Counter {
    pub fn grows(&self) -> bool {
        self.trend == Trend::Growing
    }
}

pub type Counters = indexmap::IndexMap<Term, Counter>;

/// The formula in `And` and `Or` of thresholds, each of which stays true once it is, and of their
/// denials by `Not`. `None` if it has no such form.
pub fn monotone(formula: &Term, holds: bool, counters: &Counters) -> Option<Term> {
    let part = |part: &Term, truth: bool| monotone(part, truth == holds, counters);
    let join = |is_conjunction: bool, parts: Vec<Option<Term>>| {
        let parts: Vec<_> = parts.into_iter().collect::<Option<_>>()?;
        Some(if is_conjunction == holds { Term::all(parts) } else { Term::any(parts) })
    };
    match (&formula.op, &formula.args[..]) {
        (Op::Bool(truth), _) => Some(Term::bool(*truth == holds)),
        (Op::Not, [inner]) => part(inner, false),
        (Op::And | Op::Or, parts) => {
            join(formula.op == Op::And, parts.iter().map(|p| part(p, true)).collect())
        }
        (Op::Implies, [a, b]) => join(false, vec![part(a, false), part(b, true)]),
        (Op::Ite, [c, a, b]) => part(&c.and(a).or(&(!c.clone()).and(b)), true),
        (Op::Iff, [a, b]) => part(&a.implies(b).and(&b.implies(a)), true),
        (Op::Eq, [a, b]) if a.ty == Type::Int => part(&a.at_most(b).and(&b.at_most(a)), true),
        (Op::Lt, [a, b]) => part(&b.at_most(a), false),
        (Op::Le, _) => threshold(formula, holds, counters),
        _ => None,
    }
}

fn threshold(comparison: &Term, holds: bool, counters: &Counters) -> Option<Term> {
    let mut slack = Linear::gap(comparison)?.scaled((-1).into())?;
    slack.summands.sort_by_cached_key(|unknown, _| counters.get_index_of(unknown));
    let mut directions = Vec::new();
    for (unknown, factor) in &slack.summands {
        let varies =
            |part: &Term| counters.get(part).is_some_and(|own| own.trend != Trend::Constant);
        match counters.get(unknown).map(|counter| counter.trend) {
            Some(Trend::Erratic) => return None,
            None if unknown.mentions(varies) => return None,
            None | Some(Trend::Constant) => {}
            Some(trend) => directions.push((trend == Trend::Growing) == (*factor > Rational::ZERO)),
        }
    }
    let is_ample = |(unknown, factor): (&Term, &Rational)| {
        *factor > Rational::ZERO && counters.get(unknown).is_some_and(|counter| counter.is_natural)
    };
    if holds && slack.constant >= Rational::ZERO && slack.summands.iter().all(is_ample) {
        return Some(Term::bool(true));
    }
    let first = slack.summands.values().next().map(|factor| *factor > Rational::ZERO);
    let rises = directions
        .iter()
        .all_equal()
        .then(|| directions.first().copied().or(first))?
        .unwrap_or(true);
    if !rises {
        slack = slack.scaled((-1).into())?;
        slack.constant -= 1;
    }
    let is_reached = Term::int(0).at_most(&slack.term());
    Some(match is_reached.op {
        _ if holds == rises => is_reached,
        Op::Bool(_) => !is_reached,
        _ => Term::raw(Op::Not, vec![is_reached]),
    })
}

/// A monotone formula, with something in place of each threshold, given whether that is to be reached.
pub fn read(guard: &Term, threshold: &mut impl FnMut(&Term, bool) -> Term) -> Term {
    match guard.op {
        Op::Bool(_) => guard.clone(),
        Op::And | Op::Or => Term::build(
            guard.op.clone(),
            guard.args.iter().map(|part| read(part, threshold)).collect(),
        ),
        Op::Not => !threshold(&guard.args[0], false),
        _ => threshold(guard, true),
    }
}
