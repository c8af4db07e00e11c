//! Asynchronous threshold automata: counters whose guards turn true or false only once.
//!
//! The complete formula follows Balasubramanian, Esparza and Lazic (ATVA 2020).

mod automaton;
mod guards;
mod liveness;
mod outline;
mod schedule;
mod search;
mod temporal;

pub use automaton::Automaton;
pub use outline::{Method, Moment, Outline, Passage, Why};
pub use search::Found;
pub use temporal::{Answer, Judge};
