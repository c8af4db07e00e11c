//! Proofs of first-order implications that need no search in Lean.
//!
//! Each quantified formula is an atom. Instances, witnesses and facts of equality and arithmetic
//! are added until the facts contradict each other propositionally. Lean is then given those facts,
//! a term that proves each, and a tree of cases for a verified checker to evaluate.

mod congruence;
mod ground;
mod instances;
mod order;
mod render;
mod tree;

use std::sync::Arc;

use super::ATTEMPT;
use super::printer::Printer;
use crate::logic::{Op, Signature, Symbol, Term, Type};
use crate::lower::{Definition, Step};
use crate::solver;

#[derive(Clone)]
pub struct Hypothesis(Fact, Option<Definition>);

impl Hypothesis {
    pub fn new(formula: &Term, proof: String) -> Self {
        Self(Fact { formula: formula.clone(), reason: Reason::Given(proof) }, None)
    }

    /// The guards and updates of a step, with a proof for the field of each number.
    pub fn of_step(step: &Step, proof: impl Fn(usize) -> String) -> impl Iterator<Item = Self> {
        let definitions =
            step.guards.iter().map(|_| None).chain(step.updates.iter().cloned().map(Some));
        let facts = step.facts().into_iter().zip(definitions).zip(1..);
        facts.map(move |((fact, definition), field)| {
            Self(Self::new(&fact, proof(field)).0, definition)
        })
    }

    pub fn by_tactic(formula: &Term, tactic: &'static str) -> Self {
        Self(Fact { formula: formula.clone(), reason: Reason::Arithmetic(tactic) }, None)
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

/// Some of the hypotheses, and formulas without quantifiers that have a model if those do, and that are found to have none.
/// They are instances and witnesses, with a new flag for each quantified part.
pub fn instances(
    signature: &Arc<Signature>,
    hypotheses: Vec<Hypothesis>,
    effort: u32,
) -> Option<(Vec<Term>, Vec<Term>)> {
    // Here there may well be a model, and then the instances never end.
    let size = hypotheses.iter().map(|own| own.0.formula.size as usize).sum::<usize>();
    let refutation =
        solver::isolated(|| ground::Ground::new(signature, hypotheses, effort).refute(size))?;
    let needed = refutation.needed.iter().map(|&position| &refutation.facts[position]);
    let origin = |fact| {
        let source = |fact: &&Fact| {
            if let Reason::Applied(source, _) = fact.reason {
                refutation.facts.get(source)
            } else {
                None
            }
        };
        std::iter::successors(Some(fact), source)
            .find(|fact| matches!(fact.reason, Reason::Given(_)))
    };
    let used = needed.clone().filter_map(origin).map(|fact| fact.formula.clone()).collect();
    let is_of_theory = |fact: &&Fact| {
        matches!(
            fact.reason,
            Reason::Equality(..) | Reason::Cases(_) | Reason::Decidable | Reason::Arithmetic(_)
        )
    };
    let kept: Vec<_> =
        needed.filter(|fact| !is_of_theory(fact)).map(|fact| &fact.formula).collect();
    let quantified = kept
        .iter()
        .flat_map(|formula| formula.subterms())
        .filter(|part| matches!(part.op, Op::Quantifier(..)));
    let flags = quantified.map(|part| (part, Term::unknown(Type::Bool))).collect();
    Some((used, kept.iter().map(|formula| formula.overwrite(&flags)).collect()))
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
    let facts = [hypotheses, &[Hypothesis(denial, None)]].concat();
    let has_numbers = facts.iter().any(|fact| fact.formula().mentions(|term| term.ty.is_number()));
    let search = || ground::Ground::new(signature, facts, effort).refute(usize::MAX);
    let refutation = if has_numbers { solver::isolated(search) } else { search() }?;
    Some(format!(
        "  refine Classical.byContradiction fun ν => ?_\n{}",
        refutation.render(&mut printer)?
    ))
}
