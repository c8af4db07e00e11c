use super::{Instance, Local, Ty, Value};

/// A run with all its values, for those who print or export it.
#[derive(Clone, Debug)]
pub struct Run {
    pub instance: Instance,
    /// The type of its states.
    pub state: Ty,
    /// If it goes on for ever: the step whose state the last one equals. With the last, it stands still.
    pub cycle: Option<usize>,
    /// `init`, and then each action.
    pub steps: Vec<RunStep>,
}

#[derive(Clone, Debug)]
pub struct RunStep {
    pub name: &'static str,
    pub arguments: Vec<(Local, Value)>,
    /// The state after it, unless it panics.
    pub state: Option<Value>,
}
