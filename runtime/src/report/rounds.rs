//! A run of a round-based protocol as text: who heard what, and what came of it.

use itertools::Itertools;
use quorate_dsl::ir::{Instance, Value};

use super::values::{Style, changes, show};
use super::{Account, Origin, explain};
use crate::audit::Replay;
use crate::rounds::{Invariant, Lockstep, Stage};

/// `p0–p3, p7`
fn names(processes: &[usize]) -> String {
    let stretch = |stretch: &[usize]| match stretch {
        [first, _, .., last] => format!("p{first}–p{last}"),
        few => few.iter().map(|process| format!("p{process}")).join(", "),
    };
    if processes.is_empty() {
        "nobody".into()
    } else {
        processes.chunk_by(|a, b| a + 1 == *b).map(stretch).join(", ")
    }
}

fn counts(stage: &Stage, counts: &[i128]) -> String {
    let present = stage.messages.iter().zip(counts).filter(|(_, count)| **count > 0);
    let shown = stage.send.iter().cartesian_product(present).map(|(send, (message, count))| {
        format!("{count} × {}", show(&send.body.ty, message, Style::Plain))
    });
    format!("{{{}}}", shown.format(", "))
}

fn story(protocol: &Lockstep, Replay { run, states, heard, .. }: &Replay) -> String {
    let mut text = String::new();
    for (time, turns) in run.turns.iter().enumerate() {
        let stage = &protocol.stages[protocol.stage_at(time)];
        text += &format!("  {time:>3}  {}\n", stage.routine.name);
        let free = stage
            .routine
            .params
            .iter()
            .skip(stage.send.iter().len())
            .filter(|param| param.ty != protocol.rounds.group)
            .collect_vec();
        let mut alike = indexmap::IndexMap::<_, Vec<usize>>::new();
        for (turn, heard) in turns.iter().zip(heard.get(time).into_iter().flatten()) {
            let forged = turn
                .forged
                .iter()
                .any(|&count| count > 0)
                .then(|| format!(" and the forged {}", counts(stage, &turn.forged)));
            let mail = stage.send.map(|_| {
                format!(
                    "{} from {}{}",
                    counts(stage, heard),
                    names(&turn.heard_of),
                    forged.unwrap_or_default()
                )
            });
            let choices = free.iter().zip(&turn.choices).map(|(param, value)| {
                format!("{} = {}", param.name, show(&param.ty, value, Style::Plain))
            });
            let [before, after] = [time.checked_sub(1), Some(time)]
                .map(|time| states.get(time?).map(|states| &states[turn.process]));
            let changed = after
                .map(|after| changes(&protocol.model.state, before, after))
                .unwrap_or_default();
            let said =
                mail.map(|mail| format!("heard {mail}")).into_iter().chain(choices).join(", ");
            alike.entry((said, changed)).or_default().push(turn.process);
        }
        for ((said, changed), processes) in alike {
            text +=
                &format!("       {}: {said}\n{changed}", names(&processes)).replace(": \n", "\n");
        }
    }
    text
}

/// `n = 4` for each parameter of a run.
fn parameters(protocol: &Lockstep, replay: &Replay) -> Vec<String> {
    match &replay.group {
        Some(Value::Data(_, values)) => protocol
            .rounds
            .group
            .fields()
            .iter()
            .zip(&**values)
            .map(|(field, value)| format!("{} = {}", field.name, value.as_int()))
            .collect(),
        _ => protocol
            .parameters
            .iter()
            .zip(&replay.run.arguments)
            .map(|(own, value)| format!("{} = {value}", own.name))
            .collect(),
    }
}

impl Account {
    /// No fewer processes do it within the rounds that are `cleared`, or else ever.
    pub fn of_rounds(
        self,
        origin: &Origin,
        protocol: &Lockstep,
        replay: &Replay,
        cleared: Option<usize>,
    ) -> Self {
        let (scope, rounds, is_sought) = (
            parameters(protocol, replay),
            replay.run.turns.len().saturating_sub(1),
            protocol.model.seeks(self.property),
        );
        let cause = match (&replay.panic, &replay.property) {
            (Some(stop), _) => explain::panic(stop, origin.package_dir),
            (None, Some((index, inputs))) if !is_sought => {
                let routine = &protocol.model.properties[*index].routine;
                let (states, arguments) = inputs.split_at(inputs.len() - routine.params.len());
                explain::falsehood_at(
                    routine,
                    &Instance::default(),
                    states,
                    arguments,
                    origin.package_dir,
                )
            }
            _ => String::new(),
        };
        let details = format!(
            "`{}` is {} {}, with {}. No fewer processes can do that{}.\n\n{}\n{cause}",
            self.property,
            if is_sought { "reached" } else { "violated" },
            super::values::when(rounds).replace("step", "round"),
            scope.join(", "),
            cleared.map(|rounds| format!(" within {rounds} rounds")).unwrap_or_default(),
            story(protocol, replay),
        );
        Self { is_shown: true, scope, details, steps: Some(rounds), ..self }
    }
}

/// The inferred clauses in Rust, each with the round that it holds after unless it does after all.
pub fn clauses(protocol: &Lockstep, invariant: &Invariant) -> Vec<String> {
    let all = invariant
        .iter()
        .flatten()
        .map(|clause| &clause.rust)
        .filter(|rust| !rust.is_empty())
        .unique();
    let placed = |rust: &String| {
        let places = invariant
            .iter()
            .positions(|own| own.iter().any(|clause| clause.rust == *rust))
            .collect_vec();
        let mut rounds = places
            .iter()
            .map(|position| format!("`{}`", protocol.stages[position + 1].routine.name));
        if places.len() == invariant.len() {
            rust.clone()
        } else {
            format!("{rust} // before {}", rounds.join(" and "))
        }
    };
    all.map(placed).collect()
}
