//! From the IR to a first-order transition system, by symbolic execution.
//!
//! Data is flattened: a set of enums becomes a relation per variant, and a map to structs becomes
//! a function or a relation per field.

mod cases;
mod concrete;
mod exec;
mod fragment;
mod grounding;
mod layout;
mod lengths;
mod liveness;
mod loops;
mod specs;
mod successors;
mod symbolic;
mod system;
mod types;

pub use cases::{Execution, Input};
pub use fragment::SortGraph;
pub use grounding::Grounding;
pub use layout::Layout;
pub use liveness::Promise;
pub use quorate_dsl::ir::NO_PANIC;
pub use system::{Definition, Form, Goal, Requirement, Step, System};
