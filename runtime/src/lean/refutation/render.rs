//! A refutation as Lean tactics.

use std::fmt::Write;
use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools;
use quorate_dsl::ir::{Arith, Quantifier};

use super::congruence::Derivation;
use super::ground::body_at;
use super::tree::{Cases, Fm};
use super::{Fact, Reason, Witness};
use crate::lean::ATTEMPT;
use crate::lean::nonlinear;
use crate::lean::printer::Printer;
use crate::lean::statement::put;
use crate::logic::{Op, Signature, Term, Type, Var};

pub struct Refutation {
    pub signature: Arc<Signature>,
    pub facts: Vec<Fact>,
    /// The facts that contradict each other.
    pub needed: Vec<usize>,
    pub witnesses: Vec<Witness>,
}

struct Tactics {
    lines: String,
    /// The hypotheses so far, which would only distract a tactic.
    locals: String,
}

impl Tactics {
    fn have(&mut self, index: usize, claim: &str, proof: &str) -> String {
        put!(self.lines, "  have γ{index} : {claim} := {proof}\n");
        put!(self.locals, " γ{index}");
        format!("γ{index}")
    }
}

impl Refutation {
    /// `None` if the tree of cases would be too large.
    pub fn render(&self, printer: &mut Printer) -> Option<String> {
        let mut atoms = IndexSet::new();
        let forms = self
            .needed
            .iter()
            .map(|&fact| Fm::new(&self.facts[fact].formula, &mut atoms))
            .collect_vec();
        let cases = Cases::refuting(&forms, atoms.len())?;
        let mut text = Tactics { lines: String::new(), locals: "ν".into() };
        for index in self.used_witnesses() {
            self.obtain(index, printer, &mut text);
        }
        let proofs = self.needed.iter().map(|&fact| self.proof(fact, printer, &mut text)).join(" ");
        let atoms = by_bits(atoms.iter().map(|atom| printer.argument(atom)).collect());
        // A long list literal would not elaborate.
        let forms: String = forms.iter().map(|form| format!("{form} :: ")).collect();
        put!(
            text.lines,
            "  exact Quorate.refute {atoms}\n    ({forms}[])\n    {cases}\n    (by decide +kernel) {proofs}\n"
        );
        Some(text.lines)
    }

    /// The witnesses that the needed facts, their proofs, and other such witnesses mention.
    fn used_witnesses(&self) -> Vec<usize> {
        let (mut mentioned, mut used) = (IndexSet::new(), Vec::new());
        let mut pending = self.needed.clone();
        while let Some(fact) = pending.pop() {
            mentioned.extend(self.facts[fact].formula.subterms());
            if let Reason::Applied(parent, _) = self.facts[fact].reason {
                pending.push(parent);
            }
        }
        for (index, witness) in self.witnesses.iter().enumerate().rev() {
            if witness.constants.iter().any(|constant| mentioned.contains(&constant.apply([]))) {
                mentioned.extend(witness.formula.iter().flat_map(Term::subterms));
                used.insert(0, index);
            }
        }
        used
    }

    /// Names each constant `ω…`, and what is known of it `χ…`.
    fn obtain(&self, index: usize, printer: &mut Printer, text: &mut Tactics) {
        let Witness { constants, formula } = &self.witnesses[index];
        for (position, constant) in constants.iter().enumerate() {
            let suffix = format!("{index}_{position}");
            let earlier =
                constants[..position].iter().map(|constant| constant.apply([])).collect_vec();
            match &formula.as_ref().map(|formula| body_at(formula, &earlier)) {
                Some(rest) if let Op::Quantifier(quantifier, vars) = &rest.op => {
                    let lemma =
                        if *quantifier == Quantifier::Forall { "critic" } else { "witness" };
                    let inner = Term::raw(
                        Op::Quantifier(*quantifier, vars[1..].to_vec()),
                        rest.args.clone(),
                    );
                    let predicate = printer
                        .function(&vars[..1], if vars.len() > 1 { &inner } else { &rest.args[0] });
                    put!(
                        text.lines,
                        "  obtain ⟨ω{suffix}, χ{suffix}⟩ := Quorate.{lemma} {predicate}\n"
                    );
                    put!(text.locals, " χ{suffix}");
                }
                _ => {
                    put!(
                        text.lines,
                        "  obtain ⟨ω{suffix}⟩ : Nonempty ({}) := inferInstance\n",
                        printer.ty(constant.result)
                    );
                }
            }
            printer.name(constant, format!("ω{suffix}"));
        }
    }

    /// A term that proves the fact. What needs a tactic goes on a line of its own in `text`.
    fn proof(&self, index: usize, printer: &mut Printer, text: &mut Tactics) -> String {
        let Fact { formula, reason } = &self.facts[index];
        let mut list = |terms: &[Term], separator: &str| {
            terms.iter().map(|term| printer.argument(term)).join(separator)
        };
        match reason {
            Reason::Given(proof) => proof.clone(),
            Reason::Applied(parent, terms) => {
                let arguments = list(terms, " ");
                format!("({} {arguments})", self.proof(*parent, printer, text))
            }
            Reason::Instance(terms) => format!("(fun φ => φ {})", list(terms, " ")),
            Reason::Example(terms) => format!("(fun φ => ⟨{}, φ⟩)", list(terms, ", ")),
            Reason::Witness(witness) => {
                let Witness { constants, formula: quantified } = &self.witnesses[*witness];
                let mut order = (0..constants.len()).collect_vec();
                if quantified.as_ref() == Some(&formula.args[1]) {
                    order.reverse();
                }
                let chain = order.into_iter().fold("φ".into(), |inner, position| {
                    format!("χ{witness}_{position} ({inner})")
                });
                format!("(fun φ => {chain})")
            }
            Reason::Equality(equations, derivation) => {
                let binders: String = equations
                    .iter()
                    .enumerate()
                    .map(|(i, e)| format!(" (ε{i} : {})", printer.line(e)))
                    .collect();
                let conclusion = equations.iter().fold(formula, |rest, _| &rest.args[1]);
                let carry = match conclusion.op {
                    Op::Implies => format!(
                        "@Eq.mp {} ",
                        conclusion.args.iter().map(|atom| printer.argument(atom)).join(" ")
                    ),
                    _ => String::new(),
                };
                let proof = format!("{carry}{}", derive(derivation, printer));
                if binders.is_empty() {
                    format!("({proof})")
                } else {
                    format!("(fun{binders} => {proof})")
                }
            }
            Reason::Cases(tag) => {
                let Type::Tag { variants, .. } = tag.ty else {
                    unreachable!("only a tag has cases")
                };
                let choices = (0..variants)
                    .map(|v| {
                        format!("φ = {}", printer.line(&Term::raw(Op::Tag(tag.ty, v), vec![])))
                    })
                    .join(" ∨ ");
                let claim = format!("∀ φ : {}, {choices}", printer.ty(tag.ty));
                let fact = text.have(index, &claim, "fun φ => by cases φ <;> decide");
                format!("({fact} {})", printer.argument(tag))
            }
            Reason::Decidable => text.have(index, &printer.line(formula), "by decide"),
            Reason::Arithmetic(tactic) => {
                let laws = if *tactic == "grind" {
                    nonlinear::laws(&self.signature, printer, formula) + &casts(printer, formula)
                } else {
                    String::new()
                };
                let proof = format!("by clear {}; intros; {laws}{tactic} {ATTEMPT}", text.locals);
                text.have(index, &printer.line(formula), &proof)
            }
        }
    }
}

/// The propositions as a `Quorate.Atoms`.
fn by_bits(atoms: Vec<String>) -> String {
    if atoms.len() < 2 {
        return format!("(.one {})", atoms.first().map_or("True", String::as_str));
    }
    let [even, odd] =
        [0, 1].map(|bit| by_bits(atoms.iter().skip(bit).step_by(2).cloned().collect()));
    format!("(.two {even} {odd})")
}

/// `grind` does not carry the order of integers over to the field, so this states it for each comparison.
fn casts(printer: &mut Printer, formula: &Term) -> String {
    if !formula.mentions(|part| part.op == Op::ToReal) {
        return String::new();
    }
    let mut pairs = Vec::new();
    for part in formula.subterms() {
        if let (Op::Eq | Op::Le | Op::Lt, [a, b]) = (&part.op, &part.args[..])
            && a.ty == Type::Int
        {
            for (low, high) in [(a, b), (b, a)] {
                pairs.extend(
                    [low.clone(), low.arith(Arith::Add, &Term::int(1))]
                        .map(|low| [high.clone(), low]),
                );
            }
        }
    }
    let state = |pair: &[Term; 2]| {
        let [a, b] = pair.each_ref().map(|side| printer.argument(side));
        format!(
            "have := Lean.Grind.OrderedRing.lt_of_intCast_lt_intCast (R := {}) {a} {b}; ",
            printer.real
        )
    };
    pairs.iter().unique().map(state).collect()
}

fn derive(derivation: &Derivation, printer: &mut Printer) -> String {
    match derivation {
        Derivation::Reflexive(term) => format!("(Eq.refl {})", printer.argument(term)),
        Derivation::Assumed(position) => format!("ε{position}"),
        Derivation::Symmetric(inner) => format!("(Eq.symm {})", derive(inner, printer)),
        Derivation::Transitive(a, b) => {
            format!("(Eq.trans {} {})", derive(a, printer), derive(b, printer))
        }
        Derivation::Congruent(from, to, arguments) => {
            // One argument at a time, and every term explicit, so that nothing has to be unified.
            let changed =
                arguments.iter().enumerate().filter(|(i, _)| from.args[*i] != to.args[*i]);
            let steps = changed.map(|(position, argument)| {
                let hole = [Var::new("", from.args[position].ty, None)];
                let args =
                    [&to.args[..position], &[hole[0].term()], &from.args[position + 1..]].concat();
                let context = printer.function(&hole, &Term::raw(from.op.clone(), args));
                let [a, b] = [from, to].map(|side| printer.argument(&side.args[position]));
                format!("(@congrArg _ _ {a} {b} ({context}) {})", derive(argument, printer))
            });
            steps.reduce(|a, b| format!("(Eq.trans {a} {b})")).unwrap_or("rfl".into())
        }
    }
}
