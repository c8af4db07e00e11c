//! The laws of products and quotients that a goal needs and that `grind` does not know.
//!
//! Too many of them make it hang. So a solver picks a few that suffice, with each monomial unknown.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use quorate_dsl::ir::Arith;

use super::printer::Printer;
use crate::logic::{Op, Signature, Symbol, Term, Type};
use crate::solver::{self, Answer, Limits, Z3};

const MAX_BOUNDS: usize = 24;
const EFFORT: u32 = 500_000;

struct Law {
    formula: Term,
    /// A theorem of Lean, and its two arguments.
    theorem: &'static str,
    arguments: [Term; 2],
}

/// Tactics that state the laws, each with its semicolon. There are none unless they give the goal.
pub fn laws(signature: &Arc<Signature>, printer: &mut Printer, goal: &Term) -> String {
    let parts = goal
        .subterms()
        .into_iter()
        .filter(|part| part.free.iter().all(|var| goal.free.contains(var)))
        .collect_vec();
    if !parts.iter().any(Term::is_nonlinear) || parts.iter().any(|part| part.ty == Type::Real) {
        return String::new();
    }
    let (laws, linear) =
        (quotients(&parts).chain(products(&parts)).collect_vec(), Linear::default());
    let (denial, formulas) =
        ([!linear.of(goal)], laws.iter().map(|law| linear.of(&law.formula)).collect_vec());
    let needed = solver::isolated(|| {
        let mut solver = Z3::new(&Arc::new(signature.without_theories()), EFFORT);
        let mut core = |chosen: &[usize]| match solver.check_given(
            &denial,
            &chosen.iter().map(|&law| formulas[law].clone()).collect_vec(),
            &Limits::default(),
        ) {
            Ok(Answer::Unsat(core)) => {
                Some(core.into_iter().map(|position| chosen[position]).collect_vec())
            }
            _ => None,
        };
        let first = core(&(0..laws.len()).collect_vec())?;
        Some(first.iter().rev().fold(first.clone(), |needed, law| {
            core(&needed.iter().copied().filter(|other| other != law).collect_vec())
                .unwrap_or(needed)
        }))
    });
    let explicit = std::mem::replace(&mut printer.explicit, true);
    let state = |law: &Law| {
        format!(
            "have := @Int.{} {}; ",
            law.theorem,
            law.arguments.iter().map(|term| printer.argument(term)).join(" ")
        )
    };
    let tactics = needed.into_iter().flatten().map(|law| &laws[law]).map(state).collect();
    printer.explicit = explicit;
    tactics
}

fn quotients(parts: &[Term]) -> impl Iterator<Item = Law> {
    let divisions =
        parts.iter().filter(|part| part.is_nonlinear() && part.op != Op::Arith(Arith::Mul));
    divisions.map(|division| [0, 1].map(|side| division.args[side].clone())).unique().flat_map(
        |[a, b]| {
            let (zero, quotient, rest) =
                (Term::int(0), a.arith(Arith::Div, &b), a.arith(Arith::Rem, &b));
            [
                (
                    "mul_ediv_add_emod",
                    b.arith(Arith::Mul, &quotient).arith(Arith::Add, &rest).equals(&a),
                ),
                ("emod_nonneg", (!b.equals(&zero)).implies(&zero.at_most(&rest))),
                ("emod_lt_of_pos", zero.below(&b).implies(&rest.below(&b))),
                (
                    "emod_lt_of_neg",
                    b.below(&zero).implies(&rest.below(&zero.arith(Arith::Sub, &b))),
                ),
                (
                    "ediv_nonneg",
                    zero.at_most(&a).and(&zero.at_most(&b)).implies(&zero.at_most(&quotient)),
                ),
                ("ediv_le_self", zero.at_most(&a).implies(&quotient.at_most(&a))),
                ("emod_eq_of_lt", zero.at_most(&a).and(&a.below(&b)).implies(&rest.equals(&a))),
            ]
            .map(|(theorem, formula)| Law {
                formula,
                theorem,
                arguments: [a.clone(), b.clone()],
            })
        },
    )
}

/// A product gets its bounds from those of its factors: two things that are not negative multiply.
fn products(parts: &[Term]) -> Vec<Law> {
    let factors_of = |part: &Term| match part.op {
        Op::Arith(Arith::Mul) => part.args.clone(),
        _ => vec![part.args[1].clone(), part.args[0].arith(Arith::Div, &part.args[1])],
    };
    let factors =
        parts.iter().filter(|part| part.is_nonlinear()).flat_map(factors_of).unique().collect_vec();
    let (zero, one, minus) =
        (Term::int(0), Term::int(1), |a: &Term, b: &Term| a.arith(Arith::Sub, b));
    let is_simple = |side: &Term| factors.contains(side) || !side.mentions(Term::is_nonlinear);
    let comparisons = parts
        .iter()
        .filter(|part| matches!(part.op, Op::Le | Op::Lt | Op::Eq) && part.args[0].ty == Type::Int);
    let comparisons = comparisons.filter(|part| {
        part.args.iter().all(is_simple) && part.mentions(|inner| factors.contains(inner))
    });
    // Whether a comparison holds or not, one of these is its slack.
    let slacks = comparisons.flat_map(|comparison| {
        let (low, high) = (&comparison.args[0], &comparison.args[1]);
        let (gap, excess) = (minus(high, low), minus(low, high));
        match comparison.op {
            Op::Le => [gap, minus(&excess, &one)],
            Op::Lt => [minus(&gap, &one), excess],
            _ => [gap, excess],
        }
    });
    let signs = factors
        .iter()
        .flat_map(|factor| [factor.clone(), minus(&zero, factor), minus(factor, &one)]);
    let gaps = factors.iter().array_combinations().flat_map(|[a, b]| {
        [minus(a, b), minus(b, a), minus(&minus(a, b), &one), minus(&minus(b, a), &one)]
    });
    let bounds = signs.chain(slacks).chain(gaps).unique().take(MAX_BOUNDS).collect_vec();
    let law = |pair: Vec<&Term>| Law {
        formula: zero
            .at_most(pair[0])
            .and(&zero.at_most(pair[1]))
            .implies(&zero.at_most(&pair[0].arith(Arith::Mul, pair[1]))),
        theorem: "mul_nonneg",
        arguments: [pair[0].clone(), pair[1].clone()],
    };
    bounds.iter().combinations_with_replacement(2).map(law).collect()
}

/// For each list of atoms, by their numbers: its coefficient.
type Polynomial = BTreeMap<Vec<usize>, i128>;

/// Multiplies out, and puts a constant for each monomial and each quotient that is not linear.
#[derive(Default)]
struct Linear {
    atoms: RefCell<IndexSet<Term>>,
    unknowns: RefCell<IndexMap<Vec<usize>, Term>>,
}

impl Linear {
    fn of(&self, formula: &Term) -> Term {
        formula.replace(&|term| {
            let summand = |(monomial, coefficient): (Vec<usize>, i128)| {
                Term::int(coefficient).arith(Arith::Mul, &self.monomial(monomial))
            };
            term.is_nonlinear().then(|| {
                self.polynomial(term)
                    .into_iter()
                    .map(summand)
                    .fold(Term::int(0), |sum, part| sum.arith(Arith::Add, &part))
            })
        })
    }

    fn monomial(&self, atoms: Vec<usize>) -> Term {
        match atoms.iter().map(|&atom| self.atoms.borrow()[atom].clone()).collect_vec().as_slice() {
            [] => Term::int(1),
            [atom] if !atom.is_nonlinear() => self.of(atom),
            _ => self
                .unknowns
                .borrow_mut()
                .entry(atoms)
                .or_insert_with(|| Symbol::new("", vec![], Type::Int).apply([]))
                .clone(),
        }
    }

    /// It only guides a choice, so a coefficient may saturate.
    fn polynomial(&self, term: &Term) -> Polynomial {
        let side = |position: usize| self.polynomial(&term.args[position]);
        let summands = match term.op {
            Op::Int(n) => vec![(vec![], n)],
            Op::Arith(Arith::Add) => side(0).into_iter().chain(side(1)).collect(),
            Op::Arith(Arith::Sub) => side(0)
                .into_iter()
                .chain(side(1).into_iter().map(|(monomial, n)| (monomial, n.saturating_neg())))
                .collect(),
            Op::Arith(Arith::Mul) => {
                let (left, right) = (side(0), side(1));
                let pairs = left.iter().cartesian_product(&right);
                pairs
                    .map(|((a, m), (b, n))| {
                        (a.iter().merge(b).copied().collect(), m.saturating_mul(*n))
                    })
                    .collect()
            }
            _ => vec![(vec![self.atoms.borrow_mut().insert_full(term.clone()).0], 1)],
        };
        summands
            .into_iter()
            .into_grouping_map()
            .fold(0i128, |sum, _, n| sum.saturating_add(n))
            .into_iter()
            .collect()
    }
}
