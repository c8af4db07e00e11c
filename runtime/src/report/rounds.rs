//! A run of a round-based protocol as text: who heard what, and what came of it.

use itertools::Itertools;
use quorate_dsl::ir::{Instance, Run, RunStep, Sort, Ty, Value};

use super::values::{Style, changes, show};
use super::{Account, Exhibit, Origin, explain};
use crate::audit::{Endless, Replay};
use crate::rounds::{Course, Invariant, Lockstep, Stage, Turn};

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

/// What a process hears in its turn, and what it chooses.
fn said(protocol: &Lockstep, stage: &Stage, turn: &Turn, heard: &[i128]) -> String {
    let params = stage.routine.params.iter().skip(stage.send.iter().len());
    let choices = params.filter(|param| param.ty != protocol.rounds.group).zip(&turn.choices);
    let choices = choices
        .map(|(param, value)| format!("{} = {}", param.name, show(&param.ty, value, Style::Plain)));
    let forged = turn
        .forged
        .iter()
        .any(|&count| count > 0)
        .then(|| format!(" and the forged {}", counts(stage, &turn.forged)));
    let mail = stage.send.map(|_| {
        format!(
            "heard {} from {}{}",
            counts(stage, heard),
            names(&turn.heard_of),
            forged.unwrap_or_default()
        )
    });
    mail.into_iter().chain(choices).join(", ")
}

/// The run with a map from processes for its state, and what is said of each process in each round.
fn exhibit(
    protocol: &Lockstep,
    Replay { run, states, heard, .. }: &Replay,
    cycle: Option<usize>,
) -> Exhibit {
    let process = Sort { name: "Process", path: "", doc: "", ordered: false };
    let stages = (0..run.turns.len()).map(|time| &protocol.stages[protocol.stage_at(time)]);
    let step = |(time, stage): (usize, &Stage)| RunStep {
        name: stage.routine.name,
        arguments: Vec::new(),
        state: states
            .get(time)
            .map(|all| Value::map((0..).map(Value::Element).zip(all.iter().cloned()))),
    };
    let turns = stages.clone().zip(&run.turns).zip(heard).map(|((stage, turns), heard)| {
        turns
            .iter()
            .zip(heard)
            .map(|(turn, heard)| (turn.process, said(protocol, stage, turn, heard)))
            .collect()
    });
    let size = states.first().map_or(1, Vec::len) as u32;
    let run = Run {
        instance: Instance { sizes: [(process, size)].into(), ..Instance::default() },
        state: Ty::Map(Ty::Sort(process).into(), protocol.model.state.clone().into()),
        cycle,
        steps: stages.clone().enumerate().map(step).collect(),
    };
    Exhibit { rounds: Some(run), turns: turns.collect(), ..Exhibit::default() }
}

fn story(protocol: &Lockstep, Replay { run, states, heard, .. }: &Replay) -> String {
    let mut text = String::new();
    for (time, turns) in run.turns.iter().enumerate() {
        let stage = &protocol.stages[protocol.stage_at(time)];
        text += &format!("  {time:>3}  {}\n", stage.routine.name);
        let mut alike = indexmap::IndexMap::<_, Vec<usize>>::new();
        for (turn, heard) in turns.iter().zip(heard.get(time).into_iter().flatten()) {
            let [before, after] = [time.checked_sub(1), Some(time)]
                .map(|time| states.get(time?).map(|states| &states[turn.process]));
            let changed = after
                .map(|after| changes(&protocol.model.state, before, after))
                .unwrap_or_default();
            alike
                .entry((said(protocol, stage, turn, heard), changed))
                .or_default()
                .push(turn.process);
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
            _ => Default::default(),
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
        let exhibit = Exhibit { cause, ..exhibit(protocol, replay, None) };
        Self { is_shown: true, scope, details, steps: Some(rounds), exhibit, ..self }
    }

    pub fn of_stuck(self, protocol: &Lockstep, replay: &Replay) -> Self {
        let (scope, rounds) = (parameters(protocol, replay), replay.states.len() - 1);
        let details = format!(
            "`{}` is violated {}, with {}.\n\n{}\nFrom there, some process can get no mail that `{}` accepts.",
            self.property,
            super::values::when(rounds).replace("step", "round"),
            scope.join(", "),
            story(protocol, replay),
            protocol.stages[protocol.stage_at(rounds + 1)].routine.name,
        );
        Self {
            is_shown: true,
            scope,
            details,
            steps: Some(rounds),
            exhibit: exhibit(protocol, replay, None),
            ..self
        }
    }

    pub fn of_endless(
        self,
        origin: &Origin,
        course: &Course,
        Endless { replay, since, good, cycle }: &Endless,
    ) -> Self {
        let (protocol, routine, last) =
            (course.protocol, &course.liveness.routine, replay.states.len() - 1);
        let groups = routine.params.iter().filter_map(|_| replay.group.clone()).collect_vec();
        let end = [protocol.tally(&replay.states[last])];
        let cause =
            explain::falsehood_at(routine, &Instance::default(), &end, &groups, origin.package_dir);
        let good = course
            .liveness
            .after
            .iter()
            .zip(good)
            .map(|(own, time)| format!(" Round {} is `{}`.", time + 1, own.routine.name));
        let scope = parameters(protocol, replay);
        let details = format!(
            "`{}` is violated by a run that repeats its rounds from {} on for ever, with {}.{}\n\n{}\n{cause}",
            self.property,
            cycle + 1,
            scope.join(", "),
            good.format(""),
            story(protocol, replay),
        );
        let exhibit =
            Exhibit { cause, due: Some(*since), ..exhibit(protocol, replay, Some(*cycle)) };
        Self { is_shown: true, scope, details, steps: Some(last), exhibit, ..self }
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
