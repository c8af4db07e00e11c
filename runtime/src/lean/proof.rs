//! A proof by an inductive invariant: a lemma for each obligation, and the induction that joins them.

use std::fmt::Write;

use itertools::Itertools;

use super::printer::Printer;
use super::refutation::{self, Hypothesis};
use super::statement::put;
use super::{Source, Statement};
use crate::audit::{Argument, Obligation, Subject};
use crate::logic::Term;
use crate::lower::{Form, Step};
use crate::threads;

impl Statement<'_> {
    pub fn proof(&self, argument: &Argument, effort: u32) -> Source {
        let mut printer = self.printer.clone();
        let mut text = String::from(
            "\nsection\nvariable [World]\n\nstructure Invariant (s : State) : Prop where\n",
        );
        for (number, conjunct) in argument.invariant.iter().enumerate() {
            text.push_str(&printer.wrapped(&format!("  κ{number} :"), conjunct));
        }
        let numbered = argument.obligations.iter().enumerate().collect_vec();
        text.extend(threads::map(&numbered, |(number, obligation)| {
            self.lemma(argument, *number, obligation, effort)
        }));
        self.induction(argument, &mut text);
        text.push_str("\nend\n");
        for (index, goal) in argument.goals.iter().enumerate() {
            let parts = (0..goal.requirements.len())
                .map(|r| self.fulfilment(argument, index, r))
                .collect_vec();
            let proof = match &parts[..] {
                [] => "trivial".into(),
                [only] => only.clone(),
                all => format!("⟨{}⟩", all.join(",\n  ")),
            };
            let name = self.function(goal.name);
            if self.system.model.seeks(goal.name) {
                put!(
                    text,
                    "\ntheorem Theorem.{name} : ¬ Claim.{name} :=\n  fun ⟨ω, s, ρ, η⟩ => ({proof} : ∀ (_ : World) (s : State), Reachable s → ¬ Property.{name} s) ω s ρ η\n"
                );
            } else {
                put!(text, "\ntheorem Theorem.{name} : Claim.{name} :=\n  {proof}\n");
            }
        }
        self.source("", &text, &argument.goals.iter().map(|goal| goal.name).collect_vec())
    }

    fn step(&self, action: Option<usize>) -> &Step {
        action.map_or(&self.system.init, |index| &self.system.actions[index])
    }

    /// The step's own symbols, as ` π0 π1 …`.
    fn params(&self, action: Option<usize>) -> String {
        (0..self.step(action).params().len()).map(|number| format!(" π{number}")).collect()
    }

    fn lemma(
        &self,
        argument: &Argument,
        number: usize,
        obligation: &Obligation,
        effort: u32,
    ) -> String {
        if is_immediate(obligation) {
            return String::new();
        }
        let (step, params) = (self.step(obligation.action), self.params(obligation.action));
        let mut printer = self.printer.clone();
        printer.explicit = true;
        let named = step.params().into_iter().enumerate().map(|(number, symbol)| {
            printer.name(&symbol, format!("π{number}"));
            (format!("π{number}"), printer.signature(&symbol))
        });
        let mut binders = Printer::binders(named.collect_vec());
        let axioms = self.system.axioms().zip(&self.axioms);
        let mut hypotheses = axioms
            .map(|(axiom, name)| Hypothesis::new(axiom, format!("World.{name}")))
            .collect_vec();
        if obligation.action.is_some() {
            binders.push_str(" (s : State) (ι : Invariant s)");
            hypotheses.extend(
                obligation
                    .support
                    .iter()
                    .map(|fact| Hypothesis::new(fact, conjunct(argument, fact))),
            );
        }
        if obligation.takes_step {
            let relation = obligation
                .action
                .map_or("Init".into(), |index| format!("Action.{} s", self.actions[index]));
            put!(binders, " (t : State) (η : {relation} t{params})");
            hypotheses.extend(
                step.facts()
                    .iter()
                    .zip(1..)
                    .map(|(fact, field)| Hypothesis::new(fact, format!("η.{field}"))),
            );
        }
        let head = format!("δ{number}{binders}");
        refutation::theorem(
            &self.system.signature,
            printer,
            &head,
            hypotheses,
            &obligation.conclusion,
            effort,
        )
    }

    /// The proof of an obligation, where the names that its lemma binds are in scope.
    fn use_of(&self, argument: &Argument, action: Option<usize>, subject: &Subject) -> String {
        let is_it = |obligation: &&Obligation| {
            obligation.action == action && obligation.subject == *subject
        };
        let (number, obligation) =
            argument.obligations.iter().find_position(is_it).expect("the argument is complete");
        if is_immediate(obligation) {
            return conjunct(argument, &obligation.conclusion);
        }
        let before = if action.is_some() { " s ι" } else { "" };
        format!(
            "δ{number}{}{before}{}",
            self.params(action),
            if obligation.takes_step { " t η" } else { "" }
        )
    }

    /// A proof of `claim t` for each action, from one of `claim` for the state that the action builds.
    fn by_action(&self, claim: &str, proof: impl Fn(usize) -> String) -> String {
        let mut cases = String::from("by\n    cases σ with");
        for (index, (action, name)) in self.system.actions.iter().zip(&self.actions).enumerate() {
            let proof = match self.frame(action) {
                Some(frame) => {
                    let rest = action.facts().len() + 1;
                    format!(
                        "@Eq.subst State ({claim}) {frame} t (Eq.symm η.{rest}) ({})",
                        proof(index)
                    )
                }
                None => proof(index),
            };
            put!(cases, "\n    | {name}{} η => exact {proof}", self.params(Some(index)));
        }
        if self.actions.is_empty() { "nomatch σ".into() } else { cases }
    }

    fn induction(&self, argument: &Argument, text: &mut String) {
        let whole = |action| {
            let parts = argument
                .invariant
                .iter()
                .map(|fact| self.use_of(argument, action, &Subject::Conjunct(fact.clone())));
            format!("⟨{}⟩", parts.format(", "))
        };
        put!(
            text,
            "\ntheorem Invariant.of_step {{s t : State}} (ι : Invariant s) (σ : Step s t) : Invariant t :=\n  "
        );
        text.push_str(&self.by_action("Invariant", |action| whole(Some(action))));
        put!(
            text,
            "\n\ntheorem Invariant.of_reachable {{s : State}} (ρ : Reachable s) : Invariant s := by\n  induction ρ with\n"
        );
        put!(
            text,
            "  | @init t{} η => exact {}\n  | step _ σ ι => exact Invariant.of_step ι σ\n",
            self.params(None),
            whole(None)
        );
    }

    fn fulfilment(&self, argument: &Argument, goal: usize, position: usize) -> String {
        let requirement = &argument.goals[goal].requirements[position];
        let proof = |action| self.use_of(argument, action, &Subject::Requirement(goal, position));
        let (binders, proof) = match requirement.form {
            Form::Start => return format!("@fun _{} => {}", self.params(None), proof(None)),
            Form::State => ("s ρ".into(), conjunct(argument, &requirement.formula)),
            Form::Call(action) => {
                (format!("s{} ρ", self.params(Some(action))), proof(Some(action)))
            }
            Form::Step => {
                let claim = format!("{} s", self.definition(&argument.goals[goal], requirement));
                ("s t ρ σ".into(), self.by_action(&claim, |action| proof(Some(action))))
            }
        };
        format!("(@fun _ {binders} => have ι := Invariant.of_reachable ρ; {proof})")
    }
}

/// Whether the conclusion is one of the hypotheses, as when an action leaves a conjunct alone.
fn is_immediate(obligation: &Obligation) -> bool {
    obligation.support.contains(&obligation.conclusion)
}

fn conjunct(argument: &Argument, fact: &Term) -> String {
    format!(
        "ι.κ{}",
        argument.invariant.iter().position(|own| own == fact).expect("it is in the invariant")
    )
}
