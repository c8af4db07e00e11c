//! Holding real code to a model, in both directions. Use it through `quorate::conformance`.
//!
//! [`Conformance`] drives an implementation with runs of the model. [`Log`] checks what an implementation
//! has recorded. Both are tests of finitely many runs, and prove nothing.

mod choices;
mod coverage;
mod drive;
mod error;
mod events;
mod log;
mod machine;

pub use coverage::Coverage;
pub use drive::{Conformance, Driver};
pub use error::{Divergence, Error};
pub use log::{Accepted, Log};
