//! Quorate's solvers, engines, audit and certificates. Use them through the `quorate` crate.

mod audit;
mod budget;
mod certify;
mod check;
mod clause;
mod consistency;
mod decide;
mod engine;
mod environment;
mod error;
mod explore;
mod files;
mod function;
#[doc(hidden)]
pub mod harness;
mod lean;
mod logic;
mod lower;
mod observer;
mod page;
mod pins;
mod process;
mod report;
mod rounds;
mod samples;
mod solver;
mod stored;
mod threads;
mod threshold;
mod tla;
mod trace;
#[cfg(feature = "trials")]
#[doc(hidden)]
pub mod trials;
mod vacuity;

pub use certify::{Certificate, Closer, ProofGoal};
pub use check::{Check, check_all};
pub use consistency::Inconsistency;
pub use error::Error;
pub use lean::{TACTICS, cache_folder, install_lean};
pub use report::{Finding, Report};
#[doc(hidden)]
pub use solver::is_available as has_solver;
pub use tla::Tlc;
