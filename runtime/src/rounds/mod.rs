//! Protocols in lock-step rounds, by counting the processes in each local state.
//!
//! All processes that make one move can be given the same mail, so a round is a formula of linear
//! arithmetic whose models are exactly its runs.

mod course;
mod cutoff;
mod deadlock;
mod formulas;
mod inference;
mod protocol;
mod runs;
mod search;
mod templates;
mod termination;
mod walks;

pub use course::Course;
pub use cutoff::Cutoff;
pub use deadlock::Blockage;
pub use formulas::{Implication, Why};
pub use inference::{Clause, Invariant};
pub use protocol::{Goal, Lockstep, Stage};
pub use runs::{Run, Turn};
pub use search::{Outcome, Search};
pub use termination::Fate;
