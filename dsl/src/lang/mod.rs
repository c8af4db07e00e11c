//! The types that models are written with, as ordinary Rust.

pub mod arith;
mod counts;
mod data;
mod iter;
mod logic;
mod map;
mod quorum;
mod ring;
mod seq;
mod set;
mod sizes;
pub mod step;
mod temporal;
mod time;

pub use counts::Counts;
pub(crate) use counts::NOBODY_TO_SHIFT;
pub use data::{Data, Element, Finite, FixedWidth, Int, Modelled, Nat, Ordered, Scalar, Sort};
pub use iter::{Iter, range};
pub use logic::{Predicate, exists, forall};
pub use map::Map;
pub use quorum::Quorum;
pub use ring::Ring;
pub(crate) use seq::PAST_THE_END;
pub use seq::Seq;
pub use set::Set;
pub(crate) use sizes::current as current_instance;
pub use sizes::{Size, with_instance, with_sizes};
pub use step::Disabled;
pub use temporal::{Temporal, eventually, leads_to};
pub use time::{Clock, Gain, Time, Timed};
