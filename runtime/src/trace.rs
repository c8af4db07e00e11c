//! Runs of a model: as evidence, on the evaluator, and on the compiled Rust.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use itertools::Itertools;
use quorate_dsl::ir::{Instance, Model, NO_PANIC, Routine, Run, RunStep, Stop, Value};
use quorate_dsl::lang::{step, with_instance};

/// A claimed run. The audit decides what it shows.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    pub instance: Instance,
    /// The arguments of `init`.
    pub start: Vec<Value>,
    pub calls: Vec<Call>,
}

/// A claimed run that goes on for ever, and that breaks a liveness property for these arguments.
#[derive(Clone, Debug)]
pub struct Cycle {
    pub trace: Trace,
    /// The calls from this one on repeat. If there are none, the run stands still.
    pub from: usize,
    pub arguments: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub action: usize,
    pub arguments: Vec<Value>,
}

/// How the compiled Rust of a routine ended.
#[derive(Debug, PartialEq)]
pub enum Ending {
    Returned(Value),
    Refused,
    Panicked,
}

impl Ending {
    /// What the evaluator's result predicts, if anything.
    pub fn predicted(result: &Result<Value, Stop>) -> Option<Self> {
        match result {
            Ok(value) => Some(Self::Returned(value.clone())),
            Err(Stop::Refused { .. }) => Some(Self::Refused),
            Err(Stop::Panicked { .. }) => Some(Self::Panicked),
            Err(Stop::TooLarge | Stop::Exit(..)) => None,
        }
    }
}

thread_local!(static QUIET: Cell<bool> = const { Cell::new(false) });

/// Calls the compiled Rust, if there is any, with the states and then the arguments.
pub fn run_compiled(routine: &Routine, instance: &Instance, inputs: &[Value]) -> Option<Ending> {
    let compiled = routine.native.as_ref()?;
    // A panic of the model is a finding, and its message is not to be printed as a failure.
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !QUIET.get() {
                report(info)
            }
        }));
    });
    QUIET.set(true);
    let run = || with_instance(instance.clone(), || step::attempt(|| compiled.call(inputs)));
    let result = panic::catch_unwind(AssertUnwindSafe(run));
    QUIET.set(false);
    Some(match result {
        Ok(Ok(value)) => Ending::Returned(value),
        Ok(Err(_)) => Ending::Refused,
        Err(_) => Ending::Panicked,
    })
}

impl Trace {
    /// Whether its end breaks the goal, on the evaluator.
    pub fn breaks(&self, model: &Model, goal: &str) -> bool {
        match self.states(model) {
            (states, Some(stop)) => {
                goal == NO_PANIC
                    && matches!(stop, Stop::Panicked { .. })
                    && states.len() == self.calls.len()
            }
            (states, None) => model.properties.iter().any(|property| {
                property.tail(&states).is_some_and(|last| {
                    let result =
                        property.holds(&self.instance, &last.iter().collect_vec()).map(Value::Bool);
                    property.broken_goals(&result).contains(&goal)
                })
            }),
        }
    }

    /// Drops the calls that it does not need in order to break the goal.
    pub fn pruned(mut self, model: &Model, goal: &str) -> Self {
        let mut span = self.calls.len().next_power_of_two();
        while span > 0 {
            for start in (0..self.calls.len()).step_by(span).rev() {
                let mut shorter = self.clone();
                shorter.calls.drain(start..self.calls.len().min(start + span));
                if shorter.breaks(model, goal) {
                    self = shorter;
                }
            }
            span /= 2;
        }
        self
    }

    /// With the states that it goes through.
    pub fn run(&self, model: &Model) -> Run {
        let mut states = self.states(model).0.into_iter();
        let calls =
            self.calls.iter().map(|call| (&model.actions[call.action].routine, &call.arguments));
        let step = |(routine, arguments): (&Routine, &Vec<Value>)| RunStep {
            name: routine.name,
            arguments: routine.params.iter().cloned().zip(arguments.clone()).collect(),
            state: states.next(),
        };
        Run {
            instance: self.instance.clone(),
            state: model.state.clone(),
            cycle: None,
            steps: [(&model.init, &self.start)].into_iter().chain(calls).map(step).collect(),
        }
    }

    /// The states on the evaluator, and why the run stopped early if it did.
    pub fn states(&self, model: &Model) -> (Vec<Value>, Option<Stop>) {
        let mut states = Vec::new();
        let mut result = model.start(&self.instance, &self.start);
        let mut calls = self.calls.iter();
        loop {
            let state = match result {
                Ok(state) => state,
                Err(stop) => return (states, Some(stop)),
            };
            states.push(state.clone());
            let Some(call) = calls.next() else { return (states, None) };
            result = model.actions[call.action].step(&self.instance, &state, &call.arguments);
        }
    }
}
