//! Models that between them use the whole language.
//!
//! Each run compares the compiled Rust, the IR and its formulas on random steps, so the false
//! properties here matter as much as the true ones: they take the same code through Lean as a run.

mod collections;
mod control;
mod data;
mod explored;
mod fragments;
mod goals;
mod integers;
mod names;
mod native;
mod specs;
