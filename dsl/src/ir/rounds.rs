//! What a round-based protocol has besides the model of one process.

use super::{Routine, Ty};

/// The state of the model is that of one process, and its actions are the rounds of a phase in their order.
/// The first argument of each is what the process hears. Any argument of the type `group` gets the parameters.
#[derive(Clone, Debug)]
pub struct Rounds {
    pub group: Ty,
    /// Without it, the parameters have any values.
    pub init: Option<Routine>,
    /// For each round.
    pub sends: Vec<Routine>,
    pub census: Census,
}

/// The positions of the marked fields of the parameters.
#[derive(Clone, Copy, Debug)]
pub struct Census {
    pub processes: usize,
    pub byzantine: Option<usize>,
    pub crashed: Option<usize>,
    pub corrupted: Option<usize>,
}
