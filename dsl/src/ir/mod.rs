//! What a model means: typed expressions over places, with every call inlined but those of specs.

mod eval;
mod expr;
mod instance;
mod instants;
mod liveness;
mod model;
mod monitor;
mod rounds;
mod run;
mod spec;
mod temporal;
mod ty;
mod value;

pub use eval::{Machine, Stop};
pub use expr::{
    Arith, Binder, Compare, Domain, Effect, EffectMode, Expr, Kind, Label, Local, Place,
    Projection, Quantifier, Region, Span,
};
pub use instance::Instance;
pub use liveness::{Fairness, GoodRound, Liveness};
pub use model::{
    Action, CONDITION, Compiled, Model, NO_PANIC, Native, PASS_TIME, Property, PropertyKind,
    Routine, Subject, Timing, Waiting,
};
pub use rounds::{Census, Rounds};
pub use run::{Run, RunStep};
pub use spec::Spec;
pub use temporal::{Chain, Formula, Moment, Outcome, Temporal};
pub use ty::{DataKind, DataTy, Field, Home, IntTy, Sort, Style, Ty, Variant};
pub use value::{Rational, Value};
