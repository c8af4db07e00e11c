//! Fair runs and the claims about them, as part of a statement.

use std::fmt::Write;

use quorate_dsl::ir::Fairness;

use super::Statement;
use super::names::{Names, doc_comment};
use super::statement::put;
use crate::logic::Symbol;
use crate::lower::Step;

/// `∃ binders, `, unless there are none.
fn bound(quantifier: char, binders: &str) -> String {
    if binders.is_empty() { String::new() } else { format!("{quantifier}{binders}, ") }
}

impl Step {
    /// Its own symbols besides the arguments.
    pub(super) fn inner(&self) -> Vec<Symbol> {
        self.params().split_off(self.given().len())
    }
}

impl Statement<'_> {
    pub(super) fn fair_runs(&mut self) {
        let (system, mut fields) = (self.system, Names::default());
        let same = self.printer.wrapped("def Run.Same (s t : State) : Prop :=", &system.sameness());
        put!(self.text, "\n/-- The two are one value in Rust. -/\n{same}");
        if system.fair_actions().next().is_some() {
            self.text += include_str!("Fairness.lean");
        }
        let (_, binders, arguments) = self.within(&system.init);
        put!(
            self.text,
            "\n/-- A fair run. It may stand still. -/\nstructure Run (ρ : Nat → State) : Prop where\n"
        );
        put!(self.text, "  init : {}Init (ρ 0){arguments}\n", bound('∃', &binders));
        self.text += "  step : ∀ i, Step (ρ i) (ρ (i + 1)) ∨ ρ (i + 1) = ρ i\n";
        for (index, fairness) in system.fair_actions() {
            let action = &system.actions[index];
            let (printer, _, arguments) = self.within(action);
            let [given, inner] =
                [action.given(), action.inner()].map(|symbols| printer.declared(&symbols));
            put!(
                self.text,
                "  {} : {}Run.{}Fair ρ\n    fun s t => {}Action.{} s t{arguments}\n",
                fields.fresh(&format!("fair_{}", action.name)),
                bound('∀', &given),
                if fairness == Fairness::Weak { "Weakly" } else { "Strongly" },
                bound('∃', &inner),
                self.actions[index],
            );
        }
        for (liveness, promise) in system.model.liveness.iter().zip(&system.promises) {
            let (mut printer, binders, _) = self.naming(liveness.routine.name, &promise.params());
            let premise = (!liveness.is_once).then_some(("Premise", &promise.premise));
            for (side, formula) in premise.into_iter().chain([("Property", &promise.goal)]) {
                let name = self.function(liveness.routine.name);
                let head = format!("def {side}.{name} (s : State){binders} : Prop :=");
                put!(self.text, "\n{}", printer.wrapped(&head, formula));
            }
        }
    }

    pub(super) fn liveness_claims(&mut self) {
        for (liveness, promise) in self.system.model.liveness.iter().zip(&self.system.promises) {
            let (mut printer, binders, arguments) =
                self.naming(liveness.routine.name, &promise.params());
            let (name, [i, j]) = (
                self.function(liveness.routine.name),
                ["i", "j"].map(|own| printer.names.fresh(own)),
            );
            let goal = format!("Property.{name} (ρ {j}){arguments}");
            let claim = match liveness.is_once {
                true => format!("∃ {j}, {goal}"),
                false => {
                    format!("∀ {i}, Premise.{name} (ρ {i}){arguments} → ∃ {j}, {i} ≤ {j} ∧ {goal}")
                }
            };
            let doc = doc_comment(liveness.routine.doc, "");
            self.text += &format!(
                "\n{doc}def Claim.{name} : Prop :=\n  ∀ [World] (ρ : Nat → State){binders}, Run ρ →\n    {claim}\n"
            );
        }
    }
}
