//! Proofs of first-order implications that need no search in Lean.
//!
//! Each quantified formula is an atom. Instances, witnesses and facts of equality and arithmetic
//! are added until the facts contradict each other propositionally. Lean is then given those facts,
//! a term that proves each, and a tree of cases for a verified checker to evaluate.

mod congruence;
mod ground;
mod instances;
mod render;
mod tree;

use std::sync::Arc;

use super::ATTEMPT;
use super::printer::Printer;
use crate::logic::{Op, Signature, Symbol, Term};
use crate::solver;

pub struct Hypothesis {
    formula: Term,
    proof: String,
}

impl Hypothesis {
    pub fn new(formula: &Term, proof: String) -> Self {
        Self { formula: formula.clone(), proof }
    }
}

#[derive(Clone)]
struct Fact {
    formula: Term,
    reason: Reason,
}

#[derive(Clone)]
enum Reason {
    Given(String),
    /// An instance of an earlier fact.
    Applied(usize, Vec<Term>),
    /// `(∀ x, φ x) → φ t`
    Instance(Vec<Term>),
    /// `φ t → ∃ x, φ x`
    Example(Vec<Term>),
    /// `(∃ x, φ x) → φ c`, or `φ c → ∀ x, φ x`, by the position of the witness.
    Witness(usize),
    /// These equations give the conclusion, or carry one atom to another.
    Equality(Vec<Term>, congruence::Derivation),
    /// A tag is one of its enum's.
    Cases(Term),
    Decidable,
    /// Left to this tactic.
    Arithmetic(&'static str),
}

/// New constants for the variables of a quantified formula, or one for a carrier that has none.
struct Witness {
    constants: Vec<Symbol>,
    formula: Option<Term>,
}

/// `theorem head : conclusion := …`. If no refutation is found, `grind` gets to try.
pub fn theorem(
    signature: &Arc<Signature>,
    mut printer: Printer,
    head: &str,
    hypotheses: Vec<Hypothesis>,
    conclusion: &Term,
    effort: u32,
) -> String {
    let given = hypotheses
        .iter()
        .map(|h| Fact { formula: h.formula.clone(), reason: Reason::Given(h.proof.clone()) });
    let denial = Fact {
        formula: Term::raw(Op::Not, vec![conclusion.clone()]),
        reason: Reason::Given("ν".into()),
    };
    let facts: Vec<_> = given.chain([denial]).collect();
    let statement = format!("\ntheorem {head} :\n    {} := by", printer.line(conclusion));
    let has_integers =
        facts.iter().any(|fact| fact.formula.mentions(|term| term.ty == crate::logic::Type::Int));
    let search = || ground::Ground::new(signature, facts, effort).refute();
    let refutation = if has_integers { solver::isolated(search) } else { search() };
    match refutation.and_then(|refutation| refutation.render(&mut printer)) {
        Some(proof) => {
            format!("{statement}\n  refine Classical.byContradiction fun ν => ?_\n{proof}")
        }
        None => {
            let known: String =
                hypotheses.iter().map(|h| format!("  have := {}\n", h.proof)).collect();
            format!("{statement}\n{known}  grind {ATTEMPT}\n")
        }
    }
}
