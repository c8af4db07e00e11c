//! The solvers, behind one interface. Nothing outside this folder names them.

mod finite;
mod oracle;
mod query;
mod sat;
mod smtlib;
mod values;
mod z3;

pub use finite::Finite;
pub use oracle::{Oracle, Rigour};
pub use query::Query;
pub use sat::{Lit, Sat};
pub use smtlib::{Interpolants, Smt, eliminate, is_available};
pub use z3::{Z3, check_version, isolated};

use crate::logic::{Structure, Symbol, Term};

/// Why a search stopped without an answer.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Stopped {
    #[error("the solver gave up on a query ({0})")]
    Solver(String),
    #[error("it used up its fuel of {0}")]
    Fuel(u32),
    #[error("it reached its limit of {0} frames")]
    Frames(u32),
    #[error("it ran for {0} seconds")]
    Clock(u64),
    #[error("no lemma that it can state rules out a counterexample to induction")]
    Language,
    #[error("{0}")]
    Declined(String),
    #[error("it was cancelled")]
    Cancelled,
}

#[derive(Debug, PartialEq)]
pub enum Answer {
    Sat,
    /// With the positions of assumptions that suffice.
    Unsat(Vec<usize>),
}

/// Restrictions on the models that a query looks for.
#[derive(Clone, Debug, Default)]
pub struct Limits {
    /// The most elements of each carrier. Empty means no limit.
    pub sizes: Vec<u32>,
    /// The greatest absolute value of an integer in the model.
    pub magnitude: Option<i128>,
}

/// An incremental solver that knows the axioms of a signature. Free variables act as constants.
pub trait Session {
    fn check(&mut self, assumptions: &[Term], limits: &Limits) -> Result<Answer, Stopped>;

    /// The work done since this was last asked, in steps of a few nanoseconds.
    fn take_work(&mut self) -> u64;

    /// The model of the last query, which was satisfiable.
    fn structure(&mut self, symbols: &[Symbol]) -> Result<Structure, Stopped>;
}
