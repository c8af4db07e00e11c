//! Endless runs of a round-based protocol in Lean: the claims about them, and a run that breaks one.

use std::fmt::Write;

use heck::ToUpperCamelCase;
use itertools::Itertools;

use super::RoundsStatement;
use crate::audit::Endless;
use crate::lean::Plan;
use crate::lean::lasso::{always, declaration};
use crate::lean::names::doc_comment;
use crate::lean::statement::put;
use crate::logic::Symbol;
use crate::rounds::Course;

impl RoundsStatement<'_> {
    pub(super) fn endless_runs(&mut self) {
        self.text += "\n/-- A round, from one position in the phase to the next. -/\n\
            inductive Step [World] : Nat × State → Nat × State → Prop where\n";
        for (stage, name) in self.stages.iter().enumerate().skip(1) {
            let (before, after) = (stage - 1, self.protocol.positions(stage).1);
            put!(
                self.text,
                "  | {name} {{s t : State}} :\n      {} → Step ({before}, s) ({after}, t)\n",
                self.round(stage, ["s", "t"])
            );
        }
        put!(
            self.text,
            "\nstructure Run [World] (ρ : Nat → Nat × State) : Prop where\n  init : ∃ t, ρ 0 = (0, t) ∧ {}\n  step : ∀ i, Step (ρ i) (ρ (i + 1))\n",
            self.round(0, ["s", "t"])
        );
    }

    pub(super) fn promise(&mut self, course: &Course, name: &str) {
        let (liveness, mut printer) = (course.liveness, self.printer.clone());
        self.at(&mut printer, "s", Symbol::clone);
        for (side, formula) in [("Premise", &course.premise), ("Property", &course.goal)]
            .iter()
            .skip(liveness.is_once.into())
        {
            put!(
                self.text,
                "\n{}",
                printer
                    .wrapped(&format!("def {side}.{name} [World] (s : State) : Prop :="), formula)
            );
        }
        let (mut hypotheses, mut earliest) =
            (String::new(), if liveness.is_once { "0" } else { "i'" }.to_owned());
        for ((good, test), number) in liveness.after.iter().zip(&course.tests).zip(1..) {
            let (stage, size) = (good.round + 1, self.size());
            let (own, heard) = (&self.stages[stage], self.protocol.stages[stage].heard());
            let [theirs, mine] = ["(mail j')", "(mail i')"].map(|mail| {
                self.posting(&mut printer, stage, mail, Symbol::clone);
                heard.iter().map(|count| printer.line(count)).join(", ")
            });
            let uniform = good.is_uniform.then(|| {
                format!(" &&\n      (List.finRange {size}).all fun j' => [{mine}] == [{theirs}]")
            });
            put!(
                self.text,
                "\n{}def Good.{name}.round{number} [World] (s t : State) : Prop :=\n  \
                 ∃ (mail : Fin {size} → Quorate.Mail {size} Message.{own}) (condition : Fin {size} → Nat),\n    \
                 (List.finRange {size}).all fun i' =>\n      \
                 Enabled.{own} s (mail i') (condition i') && Moves.{own}.contains (s i', condition i', t i') &&\n      \
                 decide ({}){}\n",
                doc_comment(good.routine.doc, ""),
                printer.line(test),
                uniform.unwrap_or_default(),
            );
            let (time, order) = (format!("i{number}'"), if good.is_adjacent { '=' } else { '≤' });
            put!(
                hypotheses,
                "    ∀ {time}, {earliest} {order} {time} → (ρ {time}).1 = {} ∧ Good.{name}.round{number} (ρ {time}).2 (ρ ({time} + 1)).2 →\n",
                good.round
            );
            earliest = format!("{time} + 1");
        }
        let (premise, order) = match liveness.is_once {
            true => (String::new(), ""),
            false => (format!(" ∀ i', Premise.{name} (ρ i').2 →"), "i' ≤ j' ∧ "),
        };
        put!(
            self.text,
            "\n{}def Claim.{name} : Prop :=\n  ∀ [World] (ρ : Nat → Nat × State), Run ρ →{premise}\n{hypotheses}    ∃ j', {order}Property.{name} (ρ j').2\n",
            doc_comment(liveness.routine.doc, "")
        );
    }

    /// `position` is that of the property.
    pub fn starvation(&self, position: usize, endless: &Endless) -> Result<Plan, &'static str> {
        let (protocol, Endless { replay, since, good, cycle }) = (self.protocol, endless);
        let (liveness, claim) =
            (&protocol.model.liveness[position], protocol.goals.len() + position);
        let (name, last, mut text) =
            (&self.claims[claim], replay.states.len() - 1, self.run(replay)?);
        let states = (0..last)
            .chain([*cycle])
            .map(|time| format!("({}, σ{time})", time % protocol.period()));
        text += &declaration("Nat × State", &states.collect_vec(), *cycle);
        let steps =
            (1..=last).map(|time| format!(".{} η{time}", self.stages[protocol.stage_at(time)]));
        let steps = always("Step s t", 0, &steps.collect_vec());
        put!(
            text,
            "theorem ρ : Run κ.run := ⟨⟨σ0, rfl, η0⟩, fun i => {steps} i (Nat.zero_le i)⟩\n"
        );
        let mut given = String::new();
        if !liveness.is_once {
            put!(
                given,
                " {since} (κ.early (fun s _ => Premise.{name} s.2) {since} (by decide) (by unfold Premise.{name}; decide +kernel))"
            );
        }
        for ((own, time), number) in liveness.after.iter().zip(good).zip(1..) {
            let (relation, moves) = (
                format!("s.1 = {} ∧ Good.{name}.round{number} s.2 t.2", own.round),
                self.moves(replay, time + 1),
            );
            put!(
                given,
                "\n    {time} (by decide) (κ.early (fun s t => {relation}) {time} (by decide) ⟨rfl, {}, by decide +kernel⟩)",
                moves.join(", ")
            );
        }
        let first = *since.min(cycle);
        let missed = vec![format!("by unfold Property.{name}; decide +kernel"); last - first];
        let missed = always(&format!("¬ Property.{name} s.2"), first, &missed);
        let end = if liveness.is_once {
            "(Nat.zero_le j) μ"
        } else {
            "(Nat.le_trans (by decide) μ.1) μ.2"
        };
        put!(
            text,
            "\ntheorem Theorem.{name} : ¬ Claim.{name} := fun ν =>\n  (@ν ω κ.run ρ{given}).elim fun j μ =>\n    {missed} j {end}\n"
        );
        let suffix = format!("Violates{}", liveness.routine.name.to_upper_camel_case());
        Ok(self.plan(&suffix, include_str!("../Lasso.lean"), [String::new(), text], &[claim]))
    }
}
