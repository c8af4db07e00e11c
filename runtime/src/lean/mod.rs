//! Statements and certificates in Lean, and the kernel's word on them.

mod claims;
mod counting;
mod kernel;
mod ladder;
mod lasso;
mod liveness;
mod messages;
mod names;
mod nonlinear;
mod plan;
mod printer;
mod project;
mod proof;
mod refutation;
pub mod replay;
mod run;
mod rungs;
mod specs;
mod statement;
mod tables;
mod toolchain;
mod violation;
#[cfg(feature = "trials")]
mod walk;

pub use counting::{AutomatonStatement, RoundsStatement, TACTICS};
pub use kernel::{Judgement, Kernel, cache_folder};
#[cfg(feature = "trials")]
pub use ladder::Job;
pub use ladder::Ladder;
pub use plan::{Plan, Proof, Task, plain};
pub use project::{Project, fingerprint};
pub use refutation::{Hypothesis, instances};
pub use rungs::REVISION;
pub use statement::Statement;
pub use toolchain::{VERSION, install_lean};

/// Ends a line whose proof is left to a tactic, so that a failure there is not our mistake.
const ATTEMPT: &str = "-- left to a tactic";

/// A Lean file that stands alone.
pub struct Source {
    /// The name of the file, without its extension.
    pub name: String,
    pub text: String,
    /// The full names of the theorems whose axioms it prints.
    pub theorems: Vec<String>,
}
