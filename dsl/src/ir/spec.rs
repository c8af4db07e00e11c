//! A function with a measure. It is the only kind that is called, and not inlined.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock};

use super::{Expr, Instance, Routine, Stop, Ty, Value};

/// The most calls that one evaluation makes, so that it ends whether or not the function does.
const MAX_CALLS: u32 = 20_000;

#[derive(Debug)]
pub struct Spec {
    pub path: &'static str,
    pub result: Ty,
    /// With the measure: an integer, or a tuple of them. It is set once the calls in it can be.
    pub(crate) definition: OnceLock<(Routine, Expr)>,
    results: Mutex<HashMap<Vec<Value>, Result<Value, Stop>>>,
}

impl Spec {
    pub(crate) fn new(path: &'static str, result: Ty) -> Self {
        Self { path, result, definition: OnceLock::new(), results: Mutex::default() }
    }

    pub fn routine(&self) -> &Routine {
        &self.definition.get().expect("the model is complete").0
    }

    pub fn measure(&self) -> &Expr {
        &self.definition.get().expect("the model is complete").1
    }

    pub fn call(&self, arguments: &[Value]) -> Result<Value, Stop> {
        let mut results = self.results.lock().expect("no thread panics with the lock");
        let evaluate = || self.call_within(arguments, &mut { MAX_CALLS });
        results.entry(arguments.to_vec()).or_insert_with(evaluate).clone()
    }

    pub(super) fn call_within(&self, arguments: &[Value], calls: &mut u32) -> Result<Value, Stop> {
        let instance = Instance::default();
        let mut machine = self.routine().machine(&instance, &[], arguments);
        machine.calls_left = Some(calls.checked_sub(1).ok_or(Stop::TooLarge)?);
        let result = machine.eval(&self.routine().body);
        *calls = machine.calls_left.unwrap_or(0);
        result
    }
}
