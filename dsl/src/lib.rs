//! The types that Quorate models use, the IR that they stand for, and its evaluator.
//!
//! This crate knows no solver and does no I/O. Use it through the `quorate` crate.

mod elaborate;
pub mod ir;
pub mod lang;
pub mod options;
pub mod reflect;
pub mod registry;
pub mod syntax;
mod timing;

pub use elaborate::ModelError;
pub use inventory;

/// What generated code refers to.
#[doc(hidden)]
pub mod generated {
    pub use crate::lang::*;
    pub use crate::reflect::*;
    pub use crate::registry::Entry;
    pub use crate::{inventory, ir, options, syntax};
}
