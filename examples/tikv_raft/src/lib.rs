//! Holds TiKV's `raft` crate to the bundled model of Raft, in both directions.

pub mod cluster;
pub mod driver;
pub mod recording;
