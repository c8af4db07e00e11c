#![doc = include_str!("../README.md")]

mod attributes;

pub use attributes::*;
#[cfg(feature = "conformance")]
#[doc(inline)]
pub use quorate_conformance as conformance;
pub use quorate_dsl::lang::{
    Clock, Counts, Data, Disabled, Element, Finite, Gain, Int, Iter, Map, Modelled, Nat, Ordered,
    Predicate, Quorum, Ring, Seq, Set, Size, Sort, Temporal, Time, Timed, eventually, exists,
    forall, leads_to, with_sizes,
};
pub use quorate_dsl::options::{
    Certify, Consistency, Delays, Delivery, Engine, Generalizer, Interpolator, Pairing, Solver,
    TimeDomain, Verdict,
};
pub use quorate_dsl::registry::{Protocol, protocols};
pub use quorate_dsl::{implies, require};
#[doc(inline)]
pub use quorate_parts as parts;
#[cfg(feature = "runtime")]
pub use quorate_runtime::{
    Certificate, Check, Closer, Error, Finding, Inconsistency, ProofGoal, Report, Tlc, check_all,
};

/// Everything that a model needs.
pub mod prelude {
    pub use crate::{
        Clock, Counts, Disabled, Finite as _, Int, Map, Nat, Quorum, Ring, Seq, Set, Sort as _,
        Temporal, Time, Timed as _, action, axiom, check, data, eventually, exists, forall,
        good_round, implies, init, invariant, leads_to, lemma, liveness, params, process, protocol,
        reachable, require, round, send, sort, spec, state, theory, time_passes_while, urgent,
        with_sizes,
    };
}

/// What generated code refers to. It is no part of the interface.
#[doc(hidden)]
pub use quorate_dsl::generated as __private;

#[cfg(feature = "runtime")]
#[doc(hidden)]
pub use quorate_runtime::__verify;

#[cfg(not(feature = "runtime"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __verify {
    ($protocol:expr) => {
        ::core::panic!(
            "`{}` cannot be verified, as Quorate's runtime is not linked: add `quorate` with its \
             default features to `[dev-dependencies]`",
            $protocol.name()
        )
    };
}
