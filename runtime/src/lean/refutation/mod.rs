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

#[derive(Clone)]
pub struct Hypothesis(Fact);

impl Hypothesis {
    pub fn new(formula: &Term, proof: String) -> Self {
        Self(Fact { formula: formula.clone(), reason: Reason::Given(proof) })
    }

    pub fn by_tactic(formula: &Term, tactic: &'static str) -> Self {
        Self(Fact { formula: formula.clone(), reason: Reason::Arithmetic(tactic) })
    }

    pub fn formula(&self) -> &Term {
        &self.0.formula
    }

    /// A line that puts it in a tactic's view.
    pub fn mention(&self, printer: &mut Printer) -> String {
        match &self.0.reason {
            Reason::Given(proof) => format!("  have := {proof}\n"),
            Reason::Arithmetic(tactic) => {
                format!("  have : {} := by {tactic} {ATTEMPT}\n", printer.line(&self.0.formula))
            }
            _ => unreachable!("a hypothesis has no other reason"),
        }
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

/// The tactics that prove the conclusion, if a refutation is found.
pub fn tactics(
    signature: &Arc<Signature>,
    mut printer: Printer,
    hypotheses: &[Hypothesis],
    conclusion: &Term,
    effort: u32,
) -> Option<String> {
    let denial = Fact {
        formula: Term::raw(Op::Not, vec![conclusion.clone()]),
        reason: Reason::Given("ν".into()),
    };
    let facts: Vec<_> =
        hypotheses.iter().map(|hypothesis| hypothesis.0.clone()).chain([denial]).collect();
    let has_numbers = facts.iter().any(|fact| fact.formula.mentions(|term| term.ty.is_number()));
    let search = || ground::Ground::new(signature, facts, effort).refute();
    let refutation = if has_numbers { solver::isolated(search) } else { search() }?;
    Some(format!(
        "  refine Classical.byContradiction fun ν => ?_\n{}",
        refutation.render(&mut printer)?
    ))
}
