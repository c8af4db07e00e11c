//! The proof that an invariant of counts holds of the processes of a round-based protocol.

use std::fmt::Write;

use itertools::Itertools;

use super::rounds::{Part, parts};
use super::{Contradiction, Cut, NO_PROOF, RoundsStatement, weighted};
use crate::audit::Inductive;
use crate::budget::Budget;
use crate::lean::statement::put;
use crate::lean::{Plan, refutation};
use crate::logic::{Op, Symbol, Term};
use crate::rounds::{Cutoff, Implication, Invariant, Why};

/// A formula, with its proof.
pub(super) type Given = (Term, String);

impl RoundsStatement<'_> {
    /// With a cutoff, each round's part rests on the kernel's check of the configurations.
    pub fn proof(
        &self,
        proof: &Inductive,
        cutoff: Option<&Cutoff>,
        budget: &Budget,
    ) -> Result<Plan, &'static str> {
        let (protocol, (goals, invariant, _)) = (self.protocol, proof.argument());
        let (mut printer, mut text) = (self.printer.clone(), String::new());
        put!(
            text,
            "\nomit [World] in\ninstance : Quorate.Listed Process := ⟨[{}], fun p => by cases p <;> decide⟩\n",
            self.states.join(", ")
        );
        self.at(&mut printer, "s", Symbol::clone);
        for (position, clauses) in invariant.iter().enumerate() {
            put!(text, "\nstructure Invariant{position} [World] (s : State) : Prop where\n");
            text.extend(
                clauses
                    .iter()
                    .enumerate()
                    .map(|(at, clause)| printer.wrapped(&format!("  κ{at} :"), &clause.term)),
            );
        }
        let mut cases = String::new();
        for (stage, name) in self.stages.iter().enumerate() {
            let (round, (before, after)) =
                (protocol.round(stage, &Default::default()), protocol.positions(stage));
            let mut premises = self.premises(invariant, stage);
            if let Some(cutoff) =
                cutoff.filter(|cutoff| stage > 0 && !cutoff.enumerations.is_empty())
            {
                premises = vec![self.enumerate(cutoff, stage, invariant, &mut text, budget)?];
            }
            let binders =
                format!("{} (t : State) (σ : {})", binders(before), self.round(stage, ["s", "t"]));
            for (at, clause) in invariant[after].iter().enumerate() {
                let (conclusion, mut printer) =
                    (clause.term.rename(&round.sides[1]), self.printer.clone());
                self.at(&mut printer, "t", |count| round.sides[1][count].clone());
                let tactics = self.refute(
                    &round,
                    true,
                    &premises,
                    Term::raw(Op::Not, vec![conclusion.clone()]),
                    budget,
                )?;
                put!(
                    text,
                    "\ntheorem δ{stage}_{at}{binders} :\n    {} := Classical.byContradiction fun μ => by\n  replace μ := PLift.up μ\n{tactics}",
                    printer.line(&conclusion)
                );
            }
            let (pattern, arguments) =
                if stage == 0 { ("σ", "_ σ") } else { ("_ σ ι", "_ ι _ σ") };
            put!(
                cases,
                "  | {name} {pattern} => exact ⟨{}⟩\n",
                (0..invariant[after].len())
                    .map(|at| format!("δ{stage}_{at} {arguments}"))
                    .format(", ")
            );
        }
        let arms = (0..invariant.len())
            .map(|position| format!("  | {position}, s => Invariant{position} s\n"));
        put!(
            text,
            "\ndef Invariant : Nat → State → Prop\n{}  | _ + {}, _ => False\n",
            arms.format(""),
            invariant.len()
        );
        put!(
            text,
            "\ntheorem Invariant.of_reachable {{k : Nat}} {{s : State}} (ρ : Reachable k s) : Invariant k s := by\n  induction ρ with\n{cases}"
        );
        let mut theorems = String::new();
        for &goal in goals {
            let (own, name) = (&protocol.goals[goal], &self.claims[goal]);
            let proofs: Vec<_> = parts(own)
                .into_iter()
                .map(|part| self.part(goal, part, invariant, &mut text, budget))
                .try_collect()?;
            let whole = if proofs.is_empty() {
                "trivial".into()
            } else {
                format!("⟨{},\n  trivial⟩", proofs.join(",\n  "))
            };
            match protocol.model.seeks(own.name) {
                true => put!(
                    theorems,
                    "\ntheorem Theorem.{name} : ¬ Claim.{name} := fun κ => κ\n  {whole}\n"
                ),
                false => put!(theorems, "\ntheorem Theorem.{name} : Claim.{name} :=\n  {whole}\n"),
            }
        }
        Ok(self.plan(
            "",
            if cutoff.is_some() { super::TACTICS } else { "" },
            [text, theorems],
            goals,
        ))
    }

    pub(super) fn premises(&self, invariant: &Invariant, stage: usize) -> Vec<Given> {
        self.protocol
            .premise(invariant, stage)
            .iter()
            .enumerate()
            .map(|(at, clause)| (clause.term.clone(), format!("ι.κ{at}")))
            .collect()
    }

    fn part(
        &self,
        index: usize,
        part: Part,
        invariant: &Invariant,
        text: &mut String,
        budget: &Budget,
    ) -> Result<String, &'static str> {
        let (protocol, goal) = (self.protocol, &self.protocol.goals[index]);
        Ok(match part {
            Part::Fact => {
                let arm = |(position, clauses): (usize, &Vec<crate::rounds::Clause>)| {
                    Some(format!(
                        " | {position}, ι => ι.κ{}",
                        clauses.iter().position(|clause| clause.term == goal.fact)?
                    ))
                };
                let arms: String =
                    invariant.iter().enumerate().map(arm).collect::<Option<_>>().ok_or(NO_PROOF)?;
                format!(
                    "(@fun _ k _ ρ => match (generalizing := false) k, Invariant.of_reachable ρ with{arms} | _ + {}, ι => False.elim ι)",
                    invariant.len()
                )
            }
            Part::Hazards(stage) => {
                let (round, (enabled, states), before) = (
                    protocol.round(stage, &Default::default()),
                    self.setting(stage, "s"),
                    protocol.positions(stage).0,
                );
                let tactics = self.refute(
                    &round,
                    false,
                    &self.premises(invariant, stage),
                    protocol.peril(goal, &round),
                    budget,
                )?;
                let claim = format!(
                    "Quorate.Avoids {enabled} Hazards.{}.{} {states}",
                    self.claims[index], self.stages[stage]
                );
                put!(
                    text,
                    "\ntheorem η{index}_{stage}{} :\n    {claim} := Quorate.Avoids.of fun μ => by\n  replace μ := PLift.up μ\n{tactics}",
                    binders(before)
                );
                before.map_or(format!("(@fun _ => η{index}_0)"), |_| {
                    format!("(@fun _ s ρ => η{index}_{stage} s (Invariant.of_reachable ρ))")
                })
            }
            Part::Setting => {
                let mut printer = self.printer.clone();
                printer.explicit = true;
                let (claim, effort) = (self.any_setting(goal), budget.effort);
                let tactics =
                    refutation::tactics(&protocol.signature, printer.clone(), &[], &claim, effort)
                        .ok_or(NO_PROOF)?;
                put!(
                    text,
                    "\nomit [World] in\ntheorem η{index} : {} := by\n{tactics}",
                    printer.line(&claim)
                );
                format!("η{index}")
            }
        })
    }

    pub(super) fn census(&self, state: &str) -> String {
        format!(
            "Quorate.census {state} World.law0' {} (by decide +kernel)",
            weighted(self.states.iter().map(|state| (state, 1)))
        )
    }

    /// The tactics that refute `μ.down` in a round, which is `σ` if it is whole.
    fn refute(
        &self,
        round: &Implication,
        is_whole: bool,
        premises: &[Given],
        denial: Term,
        budget: &Budget,
    ) -> Result<String, &'static str> {
        let (protocol, stage, mut printer) = (self.protocol, round.stage, self.printer.clone());
        let (enabled, before) = self.setting(stage, "s");
        printer.explicit = true;
        self.at(&mut printer, "s", Symbol::clone);
        self.at(&mut printer, "t", |count| round.sides[1][count].clone());
        for (class, (fired, mail)) in round.flow.fired.iter().zip(&round.mails).enumerate() {
            self.posting(&mut printer, stage, &format!("π{class}"), |count| mail[count].clone());
            fired.symbols().for_each(|fired| {
                printer.name(&fired, format!("(Quorate.Fired {enabled} {class})"))
            });
        }
        round
            .flow
            .end(0, 0)
            .symbols()
            .filter(|_| stage == 0)
            .for_each(|all| printer.name(&all, format!("holders {before} ()")));

        let is_known = |why: &Why| {
            is_whole || !matches!(why, Why::Natural { side: 1, .. } | Why::Census { side: 1 })
        };
        let (own, reasons): (Vec<_>, Vec<_>) =
            round.facts.iter().filter(|(_, why)| is_known(why)).cloned().unzip();
        let laws = self
            .laws
            .iter()
            .enumerate()
            .skip(protocol.laws.len())
            .map(|(at, law)| (law.clone(), format!("World.law{at}'")));
        let given =
            laws.chain([(denial, "μ.down".into())]).chain(premises.iter().cloned()).collect_vec();
        let (mut classes, sides) = (Vec::new(), [&*before, "t"]);
        let of_fact = |at: usize| match at.checked_sub(given.len()).map(|at| reasons[at]) {
            None => given[at].1.clone(),
            Some(Why::Law(at)) => format!("World.law{at}'"),
            Some(Why::Natural { side, state }) => {
                format!("Quorate.holders_natural {} {}", sides[side], self.states[state])
            }
            Some(Why::Census { side: 0 }) if stage == 0 => {
                format!("Quorate.census {before} World.law0' [((), 1)] (by decide +kernel)")
            }
            Some(Why::Census { side }) => self.census(sides[side]),
            Some(Why::Bounds { class, message }) => {
                classes.push(class);
                let senders = weighted(
                    protocol.stages[stage]
                        .senders(message)
                        .into_iter()
                        .map(|state| (&self.states[state], 1)),
                );
                format!(
                    "Quorate.intact_bounds Send.{} s π{class} {} {senders} (by decide +kernel)",
                    self.stages[stage], self.messages[stage][message]
                )
            }
            Some(why @ (Why::Allowed { class } | Why::Met { class })) => {
                classes.push(class);
                format!(
                    "fun φ => of_decide_eq_true (Quorate.{} (χ{class}.down φ))",
                    if matches!(why, Why::Met { .. }) { "right" } else { "left" }
                )
            }
        };
        let of_cut = |cut: &Cut| {
            let sources = round.flow.ends.len() - self.states.len();
            let before = weighted(
                cut.weights[0].iter().map(|&(at, weight)| (self.source(stage, at), weight)),
            );
            let after = weighted(
                cut.weights[1].iter().map(|&(at, weight)| (&self.states[at - sources], weight)),
            );
            format!("σ.flows {before} {after} {:?} (by decide +kernel)", cut.classes)
        };
        let facts = given.iter().map(|(fact, _)| fact.clone()).chain(own).collect();
        let flows = Vec::from_iter(is_whole.then_some(&round.flow));
        let tactics = Contradiction { signature: &protocol.signature, facts, flows, budget }
            .tactics(printer, of_fact, of_cut)?;
        let witness = |class| {
            format!(
                "  obtain ⟨π{class}, χ{class}⟩ := Quorate.Fired.witness {enabled} {class}\n  replace χ{class} := PLift.up χ{class}\n"
            )
        };
        Ok(classes.into_iter().unique().map(witness).chain([tactics]).collect())
    }
}

pub(super) fn binders(position: Option<usize>) -> String {
    position.map(|position| format!(" (s : State) (ι : Invariant{position} s)")).unwrap_or_default()
}
