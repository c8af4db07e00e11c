use super::{Instance, Local, Value};

/// A run with all its values, for those who print or export it.
#[derive(Clone, Debug)]
pub struct Run {
    pub instance: Instance,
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
