//! The parts that real models need, written as any user would write a theory. Use them through `quorate::parts`.

// Generated code names the `quorate` crate, which depends on this one.
extern crate self as quorate;

mod host;
mod network;
mod quorums;

use quorate_dsl::generated as __private;
use quorate_dsl::lang::*;
use quorate_macros::theory;

pub use host::theory::Host;
pub use network::theory::Network;
pub use quorums::theory::{Byzantine, ByzantineQuorum, Flexible, ReadQuorum, WriteQuorum};
