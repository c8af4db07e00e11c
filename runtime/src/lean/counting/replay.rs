//! A run of a round-based protocol as a theorem: the kernel evaluates the mail and the move of each process.

use std::fmt::Write;

use heck::ToUpperCamelCase;
use itertools::Itertools;

use super::RoundsStatement;
use super::rounds::{Part, parts};
use crate::audit::Replay;
use crate::lean::Plan;
use crate::lean::statement::put;
use crate::rounds::Turn;

/// The most pairs of a sender and a receiver, over all rounds and kinds of message.
const MAX_WORK: usize = 400_000;

/// A function of a process `i`, from the stretches of processes that have one value.
fn table(values: impl Iterator<Item = String>) -> String {
    let (mut text, mut end, mut last) = (String::new(), 0, None::<String>);
    for (length, value) in values.dedup_with_count() {
        text.extend(
            last.replace(value)
                .map(|earlier| format!("bif Nat.blt i.val {end} then {earlier} else ")),
        );
        end += length;
    }
    format!("(fun i => {text}{})", last.unwrap_or_default())
}

impl RoundsStatement<'_> {
    fn mail(&self, stage: usize, turn: &Turn, size: usize) -> String {
        let heard_of =
            table((0..size).map(|sender| turn.heard_of.binary_search(&sender).is_ok().to_string()));
        if stage == 0 {
            "()".into()
        } else {
            format!("⟨{heard_of}, fun m => ({:?} : List Int).getD m.ctorIdx 0⟩", turn.forged)
        }
    }

    /// The mail of each process in a round, and the condition that it meets.
    pub(super) fn moves(&self, replay: &Replay, time: usize) -> [String; 2] {
        let (turns, stage) = (&replay.run.turns[time], self.protocol.stage_at(time));
        [
            table(turns.iter().map(|turn| self.mail(stage, turn, turns.len()))),
            table(turns.iter().map(|turn| turn.condition.to_string())),
        ]
    }

    /// Declares each state as `σ…`, the round to it as `η…`, and that it is reachable as `ρ…`.
    pub(super) fn run(&self, replay: &Replay) -> Result<String, &'static str> {
        let (protocol, Replay { run, states, .. }) = (self.protocol, replay);
        let (size, kinds) = (
            states.first().map_or(0, Vec::len),
            self.messages.iter().map(Vec::len).max().unwrap_or(0),
        );
        if size * size * kinds * states.len() > MAX_WORK {
            return Err("the run is too large for the kernel to evaluate");
        }
        let mut text = String::new();
        if replay.group.is_some() {
            let arguments = run.arguments.iter().map(|value| format!("({value})"));
            let fields = arguments.chain(self.laws.iter().map(|_| "by decide +kernel".into()));
            put!(text, "\nlocal instance ω : World := ⟨{}⟩\n", fields.format(", "));
        }
        for (time, states) in states.iter().enumerate() {
            let (stage, [mails, conditions]) = (protocol.stage_at(time), self.moves(replay, time));
            let names = states.iter().map(|state| self.states[protocol.index(state)].clone());
            put!(text, "\ndef σ{time} : State := {}\n", table(names));
            let earlier = time.checked_sub(1);
            let round =
                self.round(stage, [&format!("σ{}", earlier.unwrap_or(0)), &format!("σ{time}")]);
            put!(
                text,
                "theorem η{time} : {round} :=\n  .of {mails}\n    {conditions} (by decide +kernel)\n"
            );
            let earlier = earlier.map(|earlier| format!(" ρ{earlier}"));
            let position = protocol.positions(stage).1;
            put!(
                text,
                "theorem ρ{time} : Reachable {position} σ{time} := .{}{} η{time}\n",
                self.stages[stage],
                earlier.unwrap_or_default()
            );
        }
        Ok(text)
    }

    pub fn violation(&self, number: usize, replay: &Replay) -> Result<Plan, &'static str> {
        let (protocol, Replay { run, states, .. }) = (self.protocol, replay);
        let (goal, name, mut text) =
            (&protocol.goals[number], &self.claims[number], self.run(replay)?);
        let (size, last) = (states.first().map_or(0, Vec::len), run.turns.len().saturating_sub(1));
        let arguments = run.arguments.iter().map(|value| format!("({value})")).collect_vec();
        let stage = protocol.stage_at(last);
        let is_hazard = |turn: &&Turn| {
            let from = last
                .checked_sub(1)
                .map_or(0, |before| protocol.index(&states[before][turn.process]));
            goal.hazards[stage]
                .iter()
                .map(|&case| &protocol.stages[stage].cases[case])
                .any(|case| (case.from, case.condition) == (from, turn.condition))
        };
        let (part, proof) = match run.turns.last().map(|turns| turns.iter().find(is_hazard)) {
            None => {
                (Part::Setting, format!("absurd (κ {}) (by decide +kernel)", arguments.join(" ")))
            }
            Some(None) => (
                Part::Fact,
                format!("absurd (@κ ω _ _ ρ{last}) (by unfold Property.{name}; decide +kernel)"),
            ),
            Some(Some(turn)) => {
                let reached =
                    last.checked_sub(1).map(|before| format!(" _ ρ{before}")).unwrap_or_default();
                let process = format!(
                    "⟨{}, by decide +kernel⟩ {} {}",
                    turn.process,
                    self.mail(stage, turn, size),
                    turn.condition
                );
                (
                    Part::Hazards(stage),
                    format!("@κ ω{reached} {process} (by decide +kernel) (by decide +kernel)"),
                )
            }
        };
        let position = parts(goal)
            .iter()
            .position(|own| *own == part)
            .ok_or("the statement does not have the panic that the run meets")?;
        let is_sought = protocol.model.seeks(goal.name);
        put!(
            text,
            "\ntheorem Theorem.{name} : {}Claim.{name} := fun κ =>\n  have κ := @κ{}.1\n  {proof}\n",
            if is_sought { "" } else { "¬ " },
            ".2".repeat(position)
        );
        let suffix = format!(
            "{}{}",
            if is_sought { "Reaches" } else { "Violates" },
            goal.name.to_upper_camel_case()
        );
        Ok(self.plan(&suffix, "", [String::new(), text], &[number]))
    }
}
