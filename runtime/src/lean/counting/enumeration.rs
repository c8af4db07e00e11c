//! A round's part of a proof by the cutoff method: a Boolean test of each configuration, and what it shows.

use std::fmt::Write;

use itertools::Itertools;
use quorate_dsl::ir::Rational;

use super::induction::{Given, binders};
use super::{Contradiction, NO_PROOF, RoundsStatement};
use crate::budget::Budget;
use crate::lean::ATTEMPT;
use crate::lean::printer::{Printer, as_cases};
use crate::lean::statement::put;
use crate::logic::{Linear, Op, Symbol, Term};
use crate::rounds::{Cutoff, Invariant};

fn numbered(letter: char, count: usize, separator: &str) -> String {
    (0..count).map(|at| format!("{letter}{at}")).join(separator)
}

/// Without `↔`, `if` or equations.
fn plain(formula: &Term) -> Term {
    match (&formula.op, &formula.args[..]) {
        (Op::Ite, _) => plain(&as_cases(formula)),
        (Op::Iff, [a, b]) => plain(&a.implies(b).and(&b.implies(a))),
        (Op::Eq, [a, b]) => a.at_most(b).and(&b.at_most(a)),
        (op, parts) if formula.is_connective() => {
            Term::raw(op.clone(), parts.iter().map(plain).collect())
        }
        _ => formula.clone(),
    }
}

impl RoundsStatement<'_> {
    /// The formula as a test on the numbers `κ0`, `κ1` and so on, with a proof that it decides it.
    fn test(&self, formula: &Term) -> Option<[String; 2]> {
        let branch = |test: &str, no: &str, yes: &str| {
            format!("(@Bool.rec (fun _ => Bool) {no} {yes} {test})")
        };
        match (&formula.op, &formula.args[..]) {
            (Op::Bool(truth), _) => Some([truth.to_string(), "(by decide)".into()]),
            (Op::Not, [inner]) => self.test(inner).map(|[test, proof]| {
                [branch(&test, "true", "false"), format!("(Quorate.tests_not {proof})")]
            }),
            (Op::And | Op::Or | Op::Implies, [first, rest @ ..]) => {
                let rest = if let [only] = rest {
                    only.clone()
                } else {
                    Term::raw(formula.op.clone(), rest.to_vec())
                };
                let ([a, of_a], [b, of_b]) = (self.test(first)?, self.test(&rest)?);
                let (test, lemma) = match formula.op {
                    Op::And => (branch(&a, "false", &b), "and"),
                    Op::Or => (branch(&a, &b, "true"), "or"),
                    _ => (branch(&a, "true", &b), "imp"),
                };
                Some([test, format!("(Quorate.tests_{lemma} {of_a} {of_b})")])
            }
            _ => {
                let (gap, holders) = (Linear::gap(formula)?, &self.protocol.holders);
                let total = (0..holders.len())
                    .map(|at| format!("κ{at}"))
                    .reduce(|sum, count| format!("(Nat.add {sum} {count})"))?;
                let name = |count: &Term| {
                    holders
                        .iter()
                        .position(|own| own.apply([]) == *count)
                        .map_or(total.clone(), |at| format!("κ{at}"))
                };
                let constant = gap.constant + i64::from(formula.op == Op::Lt);
                let [low, high] = [1, -1].map(|sign| {
                    let own = gap
                        .summands
                        .iter()
                        .map(|(count, factor)| (name(count), factor * sign))
                        .filter(|(_, factor)| *factor > Rational::ZERO);
                    let parts = own.map(|(count, factor)| {
                        if factor == 1.into() {
                            count
                        } else {
                            format!("(Nat.mul (nat_lit {factor}) {count})")
                        }
                    });
                    let parts = parts.chain(
                        (constant * sign > Rational::ZERO)
                            .then(|| format!("(nat_lit {})", constant * sign)),
                    );
                    parts
                        .reduce(|sum, part| format!("(Nat.add {sum} {part})"))
                        .unwrap_or("(nat_lit 0)".into())
                });
                Some([
                    format!("(Nat.ble {low} {high})"),
                    format!(
                        "(@Quorate.tests_le _ {low} {high} (by (try simp only [Nat.add_eq, Nat.mul_eq]) <;> omega))"
                    ),
                ])
            }
        }
    }

    /// Names the counts as the numbers with this letter, and the number of processes as their sum.
    fn listing(&self, printer: &mut Printer, letter: char, symbol: impl Fn(&Symbol) -> Symbol) {
        let counts =
            (0..self.states.len()).map(|at| format!("(Nat.cast {letter}{at} : Int)")).collect_vec();
        let sum =
            counts.iter().rev().fold("0".into(), |rest, count| format!("(1 * {count} + {rest})"));
        self.protocol
            .holders
            .iter()
            .zip(counts)
            .for_each(|(own, count)| printer.name(&symbol(own), count));
        printer.name(&symbol(&self.protocol.parameters[0]), sum);
    }

    /// Adds the theorems, and gives what they show of the successor of the counts in `s`.
    pub(super) fn enumerate(
        &self,
        cutoff: &Cutoff,
        stage: usize,
        invariant: &Invariant,
        text: &mut String,
        budget: &Budget,
    ) -> Result<Given, &'static str> {
        let (protocol, own, states) =
            (self.protocol, &cutoff.enumerations[stage - 1], self.states.len());
        let is_some = Term::raw(Op::Le, vec![Term::int(1), protocol.processes().clone()]);
        let (premise, conclusion) = (plain(&is_some.and(&own.premise)), plain(&own.conclusion()));
        let whole = Term::raw(Op::Implies, vec![premise.clone(), conclusion.clone()]);
        let (mut printer, [test, decides]) =
            (self.printer.clone(), self.test(&whole).ok_or(NO_PROOF)?);
        printer.explicit = true;
        let mut named = printer.clone();
        self.listing(&mut printer, 'κ', Symbol::clone);
        let (list, bound, free) =
            (numbered('κ', states, ", "), cutoff.bound, "\nomit [World] in\n");
        put!(
            text,
            "{free}def Ψ{stage} : List Nat → Prop\n  | [{list}] => {}\n  | _ => True\n",
            printer.line(&whole)
        );
        put!(
            text,
            "{free}noncomputable def test{stage} : List Nat → Bool\n  | [{list}] => {test}\n  | _ => true\n"
        );
        put!(
            text,
            "{free}theorem tested{stage} : ∀ c : List Nat, c.length = {states} → c.sum ≤ {bound} → test{stage} c = true := by\n  mc_verify\n"
        );
        put!(
            text,
            "{free}theorem decides{stage} ({} : Nat) : {test} = true ↔ ({}) :=\n  {decides} {ATTEMPT}\n",
            numbered('κ', states, " "),
            printer.line(&whole)
        );
        put!(
            text,
            "{free}theorem small{stage} : ∀ c : List Nat, c.length = {states} → 0 < c.sum → c.sum ≤ {bound} → Ψ{stage} c\n"
        );
        put!(
            text,
            "  | [{list}], length, _, few => (decides{stage} {}).mp (tested{stage} [{list}] length few)\n",
            numbered('κ', states, " ")
        );
        let summing = "(by simp only [List.sum_cons, List.sum_nil]; omega)";
        let of_list = if cutoff.failure.is_some() {
            format!("small{stage} [{list}] rfl {summing} {summing}")
        } else {
            self.determined(cutoff, stage, &whole, text, budget)?;
            let (a, d) = (cutoff.share.numer(), cutoff.share.denom());
            format!(
                "Quorate.cutoff {a} {d} {states} (by decide) (by decide) Ψ{stage} determined{stage} small{stage} [{list}] rfl {summing}"
            )
        };

        self.at(&mut named, "s", Symbol::clone);
        let laws = self
            .laws
            .iter()
            .enumerate()
            .map(|(at, law)| (law.clone(), format!("World.law{at}'")))
            .collect_vec();
        let (facts, proofs): (Vec<_>, Vec<_>) = laws
            .iter()
            .cloned()
            .chain(self.premises(invariant, stage))
            .chain([(Term::raw(Op::Not, vec![premise.clone()]), "μ.down".into())])
            .unzip();
        let tactics =
            Contradiction { signature: &protocol.signature, facts, flows: vec![], budget }
                .tactics(named.clone(), |at| proofs[at].clone(), |_| String::new())?;
        let binders = binders(Some(stage - 1));
        put!(
            text,
            "\ntheorem met{stage}{binders} : {} := Classical.byContradiction fun μ => by\n  replace μ := PLift.up μ\n{tactics}",
            named.line(&premise)
        );
        put!(text, "\ntheorem next{stage}{binders} : {} := by\n", named.line(&conclusion));
        for (at, state) in self.states.iter().enumerate() {
            put!(
                text,
                "  obtain ⟨κ{at}, ε{at}⟩ := Int.eq_ofNat_of_zero_le (Quorate.holders_natural s {state})\n"
            );
        }
        text.extend((0..laws.len()).map(|at| format!("  have := World.law{at}'\n")));
        put!(
            text,
            "  have whole : {} = {} := {}\n",
            named.line(&protocol.total()),
            named.line(protocol.processes()),
            self.census("s")
        );
        put!(text, "  have π : {} := {of_list}\n", printer.line(&whole));
        put!(
            text,
            "  rw [{}, whole] at π\n  exact π (met{stage} s ι)\n",
            (0..states).map(|at| format!("← ε{at}")).format(", ")
        );
        Ok((conclusion, format!("next{stage} s ι")))
    }

    /// The hypothesis of the cutoff theorem: two configurations with one view agree on the formula.
    fn determined(
        &self,
        cutoff: &Cutoff,
        stage: usize,
        formula: &Term,
        text: &mut String,
        budget: &Budget,
    ) -> Result<(), &'static str> {
        let (protocol, states, mut printer) =
            (self.protocol, self.states.len(), self.printer.clone());
        let other = protocol
            .holders
            .iter()
            .chain(&protocol.parameters)
            .map(|own| (own.clone(), own.fresh_copy()))
            .collect();
        printer.explicit = true;
        self.listing(&mut printer, 'κ', Symbol::clone);
        self.listing(&mut printer, 'ξ', |own| {
            rustc_hash::FxHashMap::get(&other, own).unwrap_or(own).clone()
        });
        let (a, d) = (cutoff.share.numer(), cutoff.share.denom());
        let sum = |letter: char| {
            (0..states).rev().fold("0".into(), |rest, at| format!("({letter}{at} + {rest})"))
        };
        let alike = protocol.view(cutoff.share).into_iter().enumerate().map(|(at, bit)| {
            let [mine, theirs] =
                ['κ', 'ξ'].map(|letter| format!("{a} * {} < {d} * {letter}{at}", sum(letter)));
            (
                Term::raw(Op::Iff, vec![bit.clone(), bit.rename(&other)]),
                format!("by have : {mine} ↔ {theirs} := view {at}; omega"),
            )
        });
        let alike = alike.collect_vec();
        let counts = [("κ", Default::default(), "these"), ("ξ", other.clone(), "others")]
            .into_iter()
            .flat_map(|(letter, names, some)| {
                let summed = sum(letter.chars().next().unwrap_or_default());
                protocol.census().into_iter().map(move |fact| {
                    (fact.rename(&names), format!("by have : 0 < {summed} := {some}.down; omega"))
                })
            });
        let ends = [
            (formula.clone(), "μ.down".into()),
            (Term::raw(Op::Not, vec![formula.rename(&other)]), "ο.down".into()),
        ];
        let (facts, proofs): (Vec<_>, Vec<_>) = ends.into_iter().chain(alike).chain(counts).unzip();
        let tactics =
            Contradiction { signature: &protocol.signature, facts, flows: vec![], budget }
                .tactics(printer, |at| proofs[at].clone(), |_| String::new())?;
        put!(
            text,
            "\nomit [World] in\ntheorem determined{stage} : ∀ c c' : List Nat, c.length = {states} → c'.length = {states} → 0 < c.sum → 0 < c'.sum →\n    Quorate.SameView {a} {d} c c' → Ψ{stage} c → Ψ{stage} c'\n"
        );
        put!(
            text,
            "  | [{}], [{}], _, _, these, others, view, μ => Classical.byContradiction fun ο => by\n",
            numbered('κ', states, ", "),
            numbered('ξ', states, ", ")
        );
        let lifted = ["these", "others", "μ", "ο"]
            .map(|name| format!("  replace {name} := PLift.up {name}\n"))
            .concat();
        text.extend(lifted.lines().chain(tactics.lines()).map(|line| format!("  {line}\n")));
        Ok(())
    }
}
