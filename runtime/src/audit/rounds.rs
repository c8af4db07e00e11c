//! Invariants and runs of round-based protocols.

use std::collections::BTreeMap;

use itertools::Itertools;
use quorate_dsl::ir::{
    Instance, Local, NO_PANIC, Property, PropertyKind, Routine, Stop, Ty, Value,
};

use super::Refusal;
use super::runs::confirm;
use crate::budget::Budget;
use crate::logic::Term;
use crate::rounds::{Invariant, Lockstep, Run, Stage, Turn};
use crate::solver::Query;

/// Goals that hold in every run whose parameters are `within` something.
pub struct Inductive {
    goals: Vec<usize>,
    invariant: Invariant,
    within: Term,
}

impl Inductive {
    pub fn argument(&self) -> (&[usize], &Invariant, &Term) {
        (&self.goals, &self.invariant, &self.within)
    }
}

/// Checks in fresh solvers that every round keeps the invariant, and that this implies the goals.
pub fn inductive(
    protocol: &Lockstep,
    goals: Vec<usize>,
    invariant: Invariant,
    within: &Term,
    budget: &Budget,
) -> Result<Inductive, Refusal> {
    let refute = |facts: Vec<Vec<Term>>, refusal| match Query::new(
        &protocol.signature,
        &facts.concat(),
        budget,
    )
    .allows(&[])
    {
        Ok(is_possible) => (!is_possible).then_some(()).ok_or(refusal),
        Err(why) => Err(Refusal::Undecided(why, None)),
    };
    let own = goals.iter().map(|&goal| &protocol.goals[goal]).collect_vec();
    let all = |clauses: &[crate::rounds::Clause]| {
        Term::all(clauses.iter().map(|clause| clause.term.clone()))
    };
    for (number, stage) in protocol.stages.iter().enumerate() {
        let (round, after) =
            (protocol.round(number, &Default::default()), &invariant[protocol.positions(number).1]);
        let premise = vec![all(protocol.premise(&invariant, number)), within.clone()];
        let conclusion = Term::all(own.iter().map(|goal| goal.fact.clone()).chain([all(after)]))
            .rename(&round.sides[1]);
        refute(
            vec![round.whole(), premise.clone(), vec![!conclusion]],
            Refusal::NotInductive(stage.routine.name, None),
        )?;
        let peril = Term::any(own.iter().map(|goal| protocol.peril(goal, &round)));
        refute(vec![round.partial(), premise, vec![peril]], Refusal::Insufficient)?;
    }
    refute(
        vec![vec![!Term::all(own.iter().map(|goal| goal.setting.clone()))]],
        Refusal::Insufficient,
    )?;
    Ok(Inductive { goals, invariant, within: within.clone() })
}

/// A run that breaks a goal, on the evaluator and on the compiled Rust alike.
pub struct Broken(Replay);

pub struct Replay {
    pub run: Run,
    pub group: Option<Value>,
    /// Those of the processes, after `init` and after each whole round.
    pub states: Vec<Vec<Value>>,
    /// For each turn: how many of each message it hears.
    pub heard: Vec<Vec<Vec<i128>>>,
    /// The property that is false or panics at the end, with its inputs. Otherwise something else panics.
    pub property: Option<(usize, Vec<Value>)>,
    pub panic: Option<Stop>,
}

impl Broken {
    pub fn replay(&self) -> &Replay {
        &self.0
    }
}

type Outcome = Result<Value, Stop>;

/// What the evaluator and the compiled Rust both make of these states and arguments.
pub fn call(routine: &Routine, inputs: &[Value], changes: bool) -> Result<Outcome, Refusal> {
    let (instance, (states, arguments)) =
        (Instance::default(), inputs.split_at(inputs.len() - routine.params.len()));
    let mut machine = routine.machine(&instance, &states.iter().collect_vec(), arguments);
    let result = machine
        .eval(&routine.body)
        .map(|result| machine.get(Local::STATE).filter(|_| changes).cloned().unwrap_or(result));
    confirm(routine, &instance, inputs, &result).map(|()| result)
}

pub fn parameters(protocol: &Lockstep, arguments: &[i128]) -> Result<Outcome, Refusal> {
    let (rounds, arguments) =
        (protocol.rounds, arguments.iter().copied().map(Value::Int).collect_vec());
    let types = rounds.init.as_ref().map_or(rounds.group.clone(), |init| {
        Ty::tuple(init.params.iter().map(|param| param.ty.clone()))
    });
    let whole = Value::data(0, arguments.clone());
    if !Instance::default().admits(&types, &whole) {
        return Err(Refusal::IllFormed);
    }
    rounds.init.as_ref().map_or(Ok(Ok(whole)), |init| call(init, &arguments, false))
}

/// One process in one stage, given its state and how many of each message it hears.
pub fn turn(
    protocol: &Lockstep,
    stage: &Stage,
    (state, heard): (Option<&Value>, &[i128]),
    group: &Value,
    choices: &[Value],
) -> Result<Outcome, Refusal> {
    let own = state.map_or(Vec::new(), |state| vec![state.clone(), stage.mail(heard)]);
    call(
        stage.routine,
        &stage.inputs(&own, (&protocol.rounds.group, group.clone()), choices.iter().cloned()),
        state.is_some(),
    )
}

/// Each call of a property at the end of a run, with its inputs.
pub fn judgements(
    protocol: &Lockstep,
    property: &Property,
    group: &Value,
    states: &[&Vec<Value>],
) -> Result<Vec<(Vec<Value>, Outcome)>, Refusal> {
    let own = match (property.kind, states) {
        (PropertyKind::Step, [.., before, after]) => {
            before.iter().zip(*after).map(|(a, b)| vec![a.clone(), b.clone()]).collect()
        }
        (PropertyKind::State, [.., last]) => last.iter().map(|state| vec![state.clone()]).collect(),
        (PropertyKind::Group, [.., last]) => vec![vec![protocol.tally(last)]],
        _ => Vec::new(),
    };
    let judge = |mut inputs: Vec<Value>| {
        inputs.extend(property.routine.params.iter().map(|_| group.clone()));
        call(&property.routine, &inputs, false).map(|result| (inputs, result))
    };
    own.into_iter().unique().map(judge).collect()
}

/// How many of each message a turn hears, if delivery and the faults allow its mail.
fn mail(
    protocol: &Lockstep,
    stage: &Stage,
    group: &Value,
    sent: &[Value],
    Turn { heard_of, forged, .. }: &Turn,
) -> Option<Vec<i128>> {
    let census = protocol.rounds.census;
    let [liars, crashed, corrupted] = [census.byzantine, census.crashed, census.corrupted]
        .map(|mark| mark.map_or(0, |field| group.as_data().1[field].as_int()));
    let (added, missing) =
        (forged.iter().sum::<i128>(), sent.len() as i128 - heard_of.len() as i128);
    let garbled = corrupted.min(added).min(missing);
    let is_lossy = !protocol.is_reliable && census.crashed.is_none();
    let is_allowed = heard_of.is_sorted_by(|a, b| a < b)
        && forged.iter().all(|&count| count >= 0)
        && added <= liars + garbled
        && (is_lossy || missing <= crashed + garbled);
    let arrived = heard_of
        .iter()
        .map(|&sender| sent.get(sender))
        .collect::<Option<Vec<_>>>()?
        .into_iter()
        .counts();
    let count = |(at, message)| {
        arrived.get(message).map_or(0, |&n| n as i128) + forged.get(at).unwrap_or(&0)
    };
    is_allowed.then(|| stage.messages.iter().enumerate().map(count).collect())
}

impl Replay {
    /// With the panic that ends the run, if one does.
    pub(super) fn new(protocol: &Lockstep, run: Run) -> Result<Self, Refusal> {
        let (states, heard) = (Vec::new(), Vec::new());
        let mut replay = Self { run, group: None, states, heard, property: None, panic: None };
        replay.panic = replay.follow(protocol)?;
        Ok(replay)
    }

    fn follow(&mut self, protocol: &Lockstep) -> Result<Option<Stop>, Refusal> {
        let group = match parameters(protocol, &self.run.arguments)? {
            Ok(group) => self.group.insert(group),
            Err(stop) => return Ok(Some(stop)),
        };
        let (census, field) =
            (protocol.rounds.census, |field: usize| group.as_data().1[field].as_int());
        let size = field(census.processes) - census.byzantine.map_or(0, field);
        for (time, turns) in self.run.turns.iter().enumerate() {
            let (stage, before) = (&protocol.stages[protocol.stage_at(time)], self.states.last());
            let mut messages = BTreeMap::new();
            for (send, state) in
                stage.send.into_iter().cartesian_product(before.into_iter().flatten().unique())
            {
                match call(send, std::slice::from_ref(state), false)? {
                    Ok(message) => messages.insert(state, message),
                    Err(stop) => return Ok(Some(stop)),
                };
            }
            let sent =
                before.into_iter().flatten().map(|state| messages[state].clone()).collect_vec();
            let (choices, heard, mut after) = (
                stage.choices(&protocol.rounds.group),
                self.heard.push_mut(Vec::new()),
                Vec::new(),
            );
            for own in turns {
                let is_legal = (own.process as i128) < size && choices.contains(&own.choices);
                let mail = heard.push_mut(
                    mail(protocol, stage, group, &sent, own)
                        .filter(|_| is_legal)
                        .ok_or(Refusal::IllFormed)?,
                );
                match turn(
                    protocol,
                    stage,
                    (before.map(|states| &states[own.process]), mail),
                    group,
                    &own.choices,
                )? {
                    Ok(state) => after.push(state),
                    Err(stop) => return Ok(Some(stop)),
                }
            }
            if size < 1 || !turns.iter().map(|turn| turn.process as i128).eq(0..size) {
                return Err(Refusal::IllFormed);
            }
            self.states.push(after);
        }
        Ok(None)
    }
}

/// Checks that the end of the run breaks the goal.
pub fn broken(protocol: &Lockstep, goal: usize, run: Run) -> Result<Broken, Refusal> {
    let (replay, name) = (Replay::new(protocol, run)?, protocol.goals[goal].name);
    let group = match (&replay.panic, &replay.group) {
        (Some(Stop::Panicked { .. }), _) if name == NO_PANIC => return Ok(Broken(replay)),
        (None, Some(group)) => group,
        _ => return Err(Refusal::NoViolation),
    };
    for (index, property) in protocol.model.properties.iter().enumerate() {
        let all = judgements(protocol, property, group, &replay.states.iter().collect_vec())?;
        if let Some((inputs, result)) =
            all.into_iter().find(|(_, result)| property.broken_goals(result).contains(&name))
        {
            return Ok(Broken(Replay {
                property: Some((index, inputs)),
                panic: result.err(),
                ..replay
            }));
        }
    }
    Err(Refusal::NoViolation)
}
