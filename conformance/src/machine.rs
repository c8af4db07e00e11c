//! A model at fixed sizes, one step at a time.

use quorate_dsl::ir::{Instance, Local, Model, Routine, Run, RunStep, Sort, Stop, Ty, Value};
use quorate_dsl::lang::Size;
use quorate_dsl::registry::Protocol;
use quorate_formats::itf::Reader;

use crate::Error;

/// The most elements for which the majorities are listed.
const MAX_FOR_MAJORITIES: u32 = 20;

pub struct Machine {
    pub model: Model,
    pub instance: Instance,
}

/// `init` has no number.
#[derive(Clone)]
pub struct Call {
    pub action: Option<usize>,
    pub arguments: Vec<Value>,
}

pub fn instance(sizes: impl IntoIterator<Item = Size>) -> Instance {
    let mut instance = Instance::default();
    for part in sizes.into_iter().map(Size::into_instance) {
        instance.sizes.extend(part.sizes);
        instance.quorums.extend(part.quorums);
    }
    instance
}

pub fn model(protocol: &Protocol) -> Result<Model, Error> {
    let model = protocol.model()?;
    if model.rounds.is_some() {
        return Err(Error::Setup(
            "conformance takes a protocol with actions, and not one with rounds".into(),
        ));
    }
    Ok(model.with_time(&(protocol.options)())?)
}

impl Machine {
    pub fn new(model: Model, mut instance: Instance) -> Result<Self, Error> {
        // A check with other constants has its own copy of each sort of its protocol.
        let sorts = model.sorts();
        let own = |given: Sort| {
            sorts.iter().find(|sort| sort.name == given.name).copied().unwrap_or(given)
        };
        instance.sizes = instance.sizes.into_iter().map(|(sort, size)| (own(sort), size)).collect();
        instance.quorums =
            instance.quorums.into_iter().map(|(sort, family)| (own(sort), family)).collect();
        if let Some(sort) = model.sorts().iter().find(|sort| !instance.sizes.contains_key(sort)) {
            return Err(Error::Setup(format!(
                "`{0}` needs a size, as in `[{0}::sized(3)]`",
                sort.name
            )));
        } else if !instance.is_legal() {
            return Err(Error::Setup(
                "each sort needs an element, and every two quorums have to meet".into(),
            ));
        }
        for ty in model.types() {
            let Ty::Quorum(sort) = ty else { continue };
            if instance.size(&sort) > MAX_FOR_MAJORITIES && !instance.quorums.contains_key(&sort) {
                return Err(Error::Setup(format!(
                    "`{}` has too many majorities: give a `Quorum::family`",
                    sort.name
                )));
            }
            instance.quorums.insert(sort, instance.family(&sort));
        }
        Ok(Self { model, instance })
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader { instance: &self.instance, ignored: Default::default() }
    }

    pub fn routine(&self, action: Option<usize>) -> &Routine {
        action.map_or(&self.model.init, |index| &self.model.actions[index].routine)
    }

    /// The state after the call. The one before is changed in place, unless it is shared.
    pub fn step(
        &self,
        state: Option<Value>,
        call: &Call,
        branches: &mut Option<Vec<(usize, bool)>>,
    ) -> Result<Value, Stop> {
        let routine = self.routine(call.action);
        let mut machine = routine.machine(&self.instance, &[], &call.arguments);
        state.into_iter().for_each(|state| machine.set(Local::STATE, state));
        machine.branches = branches.take();
        let result = machine.eval(&routine.body);
        *branches = machine.branches.take();
        result.map(|start| call.action.and(machine.get(Local::STATE).cloned()).unwrap_or(start))
    }

    /// The calls of a run that the model takes.
    pub fn run(&self, calls: &[Call]) -> Run {
        let mut state = None;
        let step = |call: &Call| {
            let routine = self.routine(call.action);
            state = self.step(state.take(), call, &mut None).ok();
            let arguments = routine.params.iter().cloned().zip(call.arguments.clone()).collect();
            RunStep { name: routine.name, arguments, state: state.clone() }
        };
        Run {
            instance: self.instance.clone(),
            state: self.model.state.clone(),
            steps: calls.iter().map(step).collect(),
            cycle: None,
        }
    }
}

/// Why there is no step, as a clause of a sentence.
pub fn explain(stop: &Stop) -> String {
    match stop {
        Stop::Refused { condition, span } => format!("`require!({condition})` at {span} is false"),
        Stop::Panicked { message, span } => format!("the model panics at {span}: {message}"),
        Stop::TooLarge | Stop::Exit(..) => "a number or a range is beyond the evaluator".into(),
    }
}
