//! Interpolants from Z3's models, cores and linear programs. Its library has no command for them.
//!
//! Each case of the one formula is separated from each case of the other by a literal that they
//! share, or by the sum of inequalities that Farkas' lemma promises.

use indexmap::IndexMap;
use itertools::Itertools;
use quorate_dsl::ir::{Arith, Rational};
use rustc_hash::FxHashMap;

use super::{Smt, eliminate};
use crate::budget::Budget;
use crate::logic::{Linear, Op, Symbol, Term, Type, compare, unpack};
use crate::solver::{Answer, Stopped};

pub struct Farkas<'a> {
    pub smt: &'a mut Smt,
    pub budget: &'a Budget<'a>,
}

/// `gap op 0`
struct Row {
    gap: Linear,
    op: Op,
}

impl Farkas<'_> {
    /// The two contradict each other.
    pub fn between(&mut self, a: &Term, b: &Term) -> Result<Term, Stopped> {
        let mut covered = Term::bool(false);
        while let Some(ours) = self.case(a, !covered.clone())? {
            let mut fence = Term::bool(true);
            while let Some(theirs) = self.case(b, fence.clone())? {
                fence = fence.and(&self.separate(&ours, &theirs)?);
            }
            covered = covered.or(&fence);
        }
        Ok(covered)
    }

    fn ask(&mut self, formulas: &[Term]) -> Result<Answer, Stopped> {
        self.budget.check()?;
        let answer = self.smt.check(formulas);
        self.budget.charge(self.smt.take_work());
        answer
    }

    /// Literals that imply the formula, and that can hold together with the condition.
    fn case(&mut self, formula: &Term, condition: Term) -> Result<Option<Vec<Term>>, Stopped> {
        if self.ask(&[formula.clone(), condition])? != Answer::Sat {
            return Ok(None);
        }
        let parts = formula.subterms().into_iter().filter(|part| part.free.is_empty());
        let wanted = parts.flat_map(|part| match part.op {
            Op::Eq => [&part.args[..], std::slice::from_ref(&part)].concat(),
            _ => Vec::from_iter((part.ty == Type::Bool).then_some(part)),
        });
        let wanted = wanted.unique().collect_vec();
        let values = self.smt.values(&wanted)?;
        let (model, mut literals) = (wanted.into_iter().zip(values).collect(), Vec::new());
        justify(formula, &model, &mut literals);
        Ok(Some(literals))
    }

    fn separate(&mut self, ours: &[Term], theirs: &[Term]) -> Result<Term, Stopped> {
        if let Some(shared) = ours.iter().find(|&own| theirs.contains(&!own.clone())) {
            return Ok(shared.clone());
        }
        let all = [ours, theirs].concat();
        let Answer::Unsat(core) = self.ask(&all)? else {
            return Err(Stopped::Solver("the two formulas can hold together".into()));
        };
        let (left, right) = core.split_at(core.partition_point(|&position| position < ours.len()));
        let rows = |side: &[usize]| side.iter().filter_map(|&at| Row::of(&all[at])).collect_vec();
        if let Some(plane) = self.plane(&rows(left), &rows(right))? {
            return Ok(plane);
        }
        // The reason is one of divisibility, or of functions.
        let needed = Term::all(left.iter().map(|&position| all[position].clone()));
        let shared = theirs.iter().flat_map(Term::symbols).collect_vec();
        eliminate(&needed.hiding(|symbol| !shared.contains(symbol)), self.budget.effort)
    }

    /// Our part of a sum of all the rows that is false whatever the unknowns are.
    fn plane(&mut self, ours: &[Row], theirs: &[Row]) -> Result<Option<Term>, Stopped> {
        let rows = ours.iter().chain(theirs).collect_vec();
        let weights = rows.iter().map(|_| Symbol::new("", vec![], Type::Real).apply([]));
        let (weights, zero) = (weights.collect_vec(), Term::real(Rational::ZERO));
        let add = |sum: &mut Term, factor: Rational, weight: &Term| {
            *sum = sum.arith(Arith::Add, &Term::real(factor).arith(Arith::Mul, weight));
        };
        let (mut columns, mut facts) = (IndexMap::new(), Vec::new());
        let (mut constant, mut excess) = (zero.clone(), zero.clone());
        for (row, weight) in rows.iter().zip(&weights) {
            for (unknown, &factor) in &row.gap.summands {
                add(columns.entry(unknown).or_insert(zero.clone()), factor, weight);
            }
            add(&mut constant, row.gap.constant, weight);
            add(&mut excess, i64::from(row.op == Op::Lt).into(), weight);
            facts.extend((row.op != Op::Eq).then(|| zero.at_most(weight)));
        }
        facts.extend(columns.values().map(|column| column.equals(&zero)));
        let one = Term::real(1.into());
        facts.extend([zero.at_most(&constant), one.at_most(&constant.arith(Arith::Add, &excess))]);
        if self.ask(&[Term::all(facts)])? != Answer::Sat {
            return Ok(None);
        }
        let (mut sum, mut op) = (zero.clone(), Op::Le);
        for (row, weight) in ours.iter().zip(self.smt.values(&weights)?) {
            add(&mut sum, unpack(weight), &row.gap.term());
            op = if weight != 0 && row.op == Op::Lt { Op::Lt } else { op };
        }
        let gap = Linear::gap(&Term::raw(Op::Le, vec![sum, zero])).and_then(Linear::whole);
        Ok(gap.map(|gap| Term::build(op, vec![gap.term(), Term::int(0)])))
    }
}

impl Row {
    fn of(literal: &Term) -> Option<Self> {
        let op = Some(literal.op.clone()).filter(|op| matches!(op, Op::Eq | Op::Le | Op::Lt))?;
        let mut gap = Linear::gap(literal)?.whole()?;
        if op == Op::Lt && gap.summands.keys().all(|unknown| unknown.ty == Type::Int) {
            gap.constant = Arith::Add.apply_exactly(gap.constant, 1.into())?;
            return Some(Self { gap, op: Op::Le });
        }
        Some(Self { gap, op })
    }
}

/// Collects the literals that give the formula the value that it has.
fn justify(formula: &Term, model: &FxHashMap<Term, i128>, literals: &mut Vec<Term>) {
    let mut pending = vec![formula];
    let mut seen = rustc_hash::FxHashSet::default();
    while let Some(part) = pending.pop() {
        let (holds, args) = (|term: &Term| model[term] != 0, &part.args[..]);
        match (&part.op, args) {
            _ if !seen.insert(part) => {}
            (Op::And | Op::Or, _) if holds(part) == (part.op == Op::Or) => {
                pending.extend(args.iter().find(|arg| holds(arg) == holds(part)));
            }
            (Op::Implies, [a, b]) if holds(part) => pending.push(if holds(a) { b } else { a }),
            (Op::Ite, [c, a, b]) => pending.extend([c, if holds(c) { a } else { b }]),
            _ if part.is_connective() => pending.extend(args),
            (Op::Eq, [a, b]) if !holds(part) => {
                let less = a.below(b);
                let is_less = compare(&Term::raw(Op::Lt, args.into()), model[a], model[b]);
                literals.push(if is_less { less } else { b.below(a) });
            }
            _ => literals.push(part.with_sign(holds(part))),
        }
    }
}
