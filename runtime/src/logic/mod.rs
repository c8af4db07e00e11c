//! Many-sorted first-order logic with integers and reals: what solvers and Lean are given.

mod build;
mod flow;
mod instants;
mod linear;
mod signature;
mod structure;
mod term;
mod theory;
mod window;

pub(crate) use build::compute;
pub use flow::{Flow, Transfer};
pub use instants::throughout;
pub use linear::Linear;
pub use signature::{Carrier, Signature};
pub use structure::{Structure, Tuple, calculate, compare, pack, unpack};
pub use term::{Op, Symbol, Term, Type, Var};
pub use theory::{Claim, Function, Induction, Instance, Origin, Rule, Theory, descends, has_value};
pub use window::Window;
