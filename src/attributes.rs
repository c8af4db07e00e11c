//! The attributes. Their examples need the whole crate, so they are documented here.

/// Marks a method as one atomic step, for any arguments that it accepts.
///
/// ```
/// # use quorate::prelude::*;
/// # #[protocol]
/// # mod lamp {
/// #     use super::*;
/// #     #[state]
/// #     pub struct Lamp { is_on: bool }
/// #     impl Lamp {
/// #         #[init]
/// #         pub fn new() -> Self { Self { is_on: false } }
/// #[action]
/// pub fn light(&mut self) {
///     require!(!self.is_on);
///     self.is_on = true;
/// }
/// #     }
/// # }
/// # fn main() {}
/// ```
pub use quorate_macros::action;
/// Marks a method that is true of every value of its type that is an argument of `init` or of an action.
///
/// ```
/// # use quorate::prelude::*;
/// # #[theory]
/// # mod group {
/// #     use super::*;
/// #     #[data]
/// #     pub struct Group { n: Nat, f: Nat }
/// #     impl Group {
/// #[axiom]
/// pub fn is_resilient(&self) -> bool { self.n > 3 * self.f }
/// #     }
/// # }
/// # fn main() {}
/// ```
pub use quorate_macros::axiom;
/// One more test of a protocol under other options: `#[check(name, options…)]`.
///
/// ```
/// # use quorate::prelude::*;
/// #[protocol]
/// #[check(shallow, engine = bmc, depth = 3, expect = bounded)]
/// # mod lamp {
/// #     use super::*;
/// #     #[state]
/// #     pub struct Lamp { is_on: bool }
/// #     impl Lamp {
/// #         #[init]
/// #         pub fn new() -> Self { Self { is_on: false } }
/// #     }
/// # }
/// # fn main() {}
/// ```
pub use quorate_macros::check;
/// Makes a struct or an enum usable in protocols, and adds the standard derives.
///
/// ```
/// # use quorate::prelude::*;
/// #[data]
/// enum Reply { No, Yes { term: Nat } }
/// ```
pub use quorate_macros::data;
/// Marks a test of what each process hears in a round that a liveness property counts on.
///
/// ```
/// # use quorate::prelude::*;
/// # #[protocol]
/// # mod flood {
/// #     use super::*;
/// # #[params]
/// # pub struct Group { #[processes] n: Nat }
/// #
/// # #[process]
/// # pub struct Peer { knows: bool }
/// #
/// # impl Peer {
/// #     #[init]
/// #     pub fn new(knows: bool) -> Self { Self { knows } }
/// #     #[send]
/// #     pub fn send(&self) -> bool { self.knows }
/// #     #[round]
/// #     pub fn hear(&mut self, heard: &Counts<bool>) { self.knows |= heard[true] > 0; }
/// # }
/// #[good_round(uniform)]
/// pub fn is_whole(heard: &Counts<bool>, group: &Group) -> bool { heard.total() == group.n }
/// # }
/// # fn main() {}
/// ```
pub use quorate_macros::good_round;
/// Marks the function that builds an initial state, for any arguments that it accepts.
///
/// ```
/// # use quorate::prelude::*;
/// # #[protocol]
/// # mod lamp {
/// #     use super::*;
/// #     #[state]
/// #     pub struct Lamp { is_on: bool }
/// #     impl Lamp {
/// #[init]
/// pub fn new() -> Self { Self { is_on: false } }
/// #     }
/// # }
/// # fn main() {}
/// ```
pub use quorate_macros::init;
/// Marks a method that must be true in every reachable state, or with `step`, of every step.
///
/// ```
/// # use quorate::prelude::*;
/// # #[protocol]
/// # mod lamp {
/// #     use super::*;
/// #     #[state]
/// #     pub struct Lamp { is_on: bool }
/// #     impl Lamp {
/// #         #[init]
/// #         pub fn new() -> Self { Self { is_on: false } }
/// #[invariant(step)]
/// pub fn stays_on(&self, next: &Self) -> bool { implies!(self.is_on, next.is_on) }
/// #     }
/// # }
/// # fn main() {}
/// ```
pub use quorate_macros::invariant;
/// Claims that a function is true for all arguments, and gives it a test that proves it.
///
/// Its proof may rest on other lemmas, as in `#[lemma(uses(first, second))]`.
///
/// ```
/// # use quorate::prelude::*;
/// #[lemma]
/// fn majorities_meet(n: Nat, a: Nat, b: Nat) -> bool {
///     implies!(2 * a > n && 2 * b > n, a + b > n)
/// }
/// # fn main() {}
/// ```
pub use quorate_macros::lemma;
/// Marks a function that ends in `eventually(…)` or `leads_to(…)`, which must hold of every fair run.
///
/// ```
/// # use quorate::prelude::*;
/// # #[protocol]
/// # mod lamp {
/// #     use super::*;
/// #     #[state]
/// #     pub struct Lamp { is_on: bool }
/// #     impl Lamp {
/// #         #[init]
/// #         pub fn new() -> Self { Self { is_on: false } }
/// #[liveness]
/// pub fn comes_on(&self) -> Temporal { eventually(self.is_on) }
/// #     }
/// # }
/// # fn main() {}
/// ```
pub use quorate_macros::liveness;
/// Marks the struct that holds the constants of a round-based protocol.
///
/// ```
/// # use quorate::prelude::*;
/// # #[protocol]
/// # mod flood {
/// #     use super::*;
/// #[params]
/// pub struct Group { #[processes] n: Nat }
/// #
/// # #[process]
/// # pub struct Peer { knows: bool }
/// #
/// # impl Peer {
/// #     #[init]
/// #     pub fn new(knows: bool) -> Self { Self { knows } }
/// #     #[send]
/// #     pub fn send(&self) -> bool { self.knows }
/// #     #[round]
/// #     pub fn hear(&mut self, heard: &Counts<bool>) { self.knows |= heard[true] > 0; }
/// # }
/// # }
/// # fn main() {}
/// ```
pub use quorate_macros::params;
/// Marks the struct that is the state of one of many processes, which run in lock-step rounds.
///
/// ```
/// # use quorate::prelude::*;
/// # #[protocol]
/// # mod flood {
/// #     use super::*;
/// #[params]
/// pub struct Group { #[processes] n: Nat }
///
/// #[process]
/// pub struct Peer { knows: bool }
///
/// impl Peer {
///     #[init]
///     pub fn new(knows: bool) -> Self { Self { knows } }
///     #[send]
///     pub fn send(&self) -> bool { self.knows }
///     #[round]
///     pub fn hear(&mut self, heard: &Counts<bool>) { self.knows |= heard[true] > 0; }
/// }
/// # }
/// # fn main() {}
/// ```
pub use quorate_macros::process;
/// Marks a module as one model, and gives it a test that verifies it.
///
/// Options go in parentheses, as in `#[protocol(engine = updr, sizes(Node = 4))]`.
///
/// ```
/// # use quorate::prelude::*;
/// #[protocol]
/// mod lamp {
///     use super::*;
///     #[state]
///     pub struct Lamp { is_on: bool }
///     impl Lamp {
///         #[init]
///         pub fn new() -> Self { Self { is_on: false } }
///         #[action]
///         pub fn light(&mut self) {
///             require!(!self.is_on);
///             self.is_on = true;
///         }
///     }
/// }
/// # fn main() {}
/// ```
pub use quorate_macros::protocol;
/// Marks a method that must be true in some reachable state.
///
/// ```
/// # use quorate::prelude::*;
/// # #[protocol]
/// # mod lamp {
/// #     use super::*;
/// #     #[state]
/// #     pub struct Lamp { is_on: bool }
/// #     impl Lamp {
/// #         #[init]
/// #         pub fn new() -> Self { Self { is_on: false } }
/// #[reachable]
/// pub fn shines(&self) -> bool { self.is_on }
/// #     }
/// # }
/// # fn main() {}
/// ```
pub use quorate_macros::reachable;
/// Marks the method that takes what a process has heard. `#[round(2, send = f)]` orders several.
///
/// ```
/// # use quorate::prelude::*;
/// # #[protocol]
/// # mod flood {
/// #     use super::*;
/// # #[params]
/// # pub struct Group { #[processes] n: Nat }
/// #
/// # #[process]
/// # pub struct Peer { knows: bool }
/// #
/// # impl Peer {
/// #     #[init]
/// #     pub fn new(knows: bool) -> Self { Self { knows } }
/// #     #[send]
/// #     pub fn send(&self) -> bool { self.knows }
///     #[round]
///     pub fn hear(&mut self, heard: &Counts<bool>) { self.knows |= heard[true] > 0; }
/// # }
/// # }
/// # fn main() {}
/// ```
pub use quorate_macros::round;
/// Marks the method that gives what a process sends to all.
///
/// ```
/// # use quorate::prelude::*;
/// # #[protocol]
/// # mod flood {
/// #     use super::*;
/// # #[params]
/// # pub struct Group { #[processes] n: Nat }
/// #
/// # #[process]
/// # pub struct Peer { knows: bool }
/// #
/// # impl Peer {
/// #     #[init]
/// #     pub fn new(knows: bool) -> Self { Self { knows } }
///     #[send]
///     pub fn send(&self) -> bool { self.knows }
/// #     #[round]
/// #     pub fn hear(&mut self, heard: &Counts<bool>) { self.knows |= heard[true] > 0; }
/// # }
/// # }
/// # fn main() {}
/// ```
pub use quorate_macros::send;
/// Makes a unit struct a non-empty set of any size. `#[sort(ordered)]` adds a total order.
///
/// ```
/// # use quorate::prelude::*;
/// #[sort(ordered)]
/// struct Ballot;
/// ```
pub use quorate_macros::sort;
/// Makes a pure function usable in protocols, lemmas and other specs, and gives it a test.
///
/// A recursive one needs a measure that each call lowers, as in `#[spec(decreases = n)]`.
///
/// ```
/// # use quorate::prelude::*;
/// #[spec(decreases = n)]
/// fn triangle(n: Nat) -> Nat {
///     if n == 0 { 0 } else { n + triangle(n - 1) }
/// }
/// # fn main() {}
/// ```
pub use quorate_macros::spec;
/// Marks the struct that is the protocol's state.
///
/// ```
/// # use quorate::prelude::*;
/// # #[protocol]
/// # mod lamp {
/// #     use super::*;
/// #[state]
/// pub struct Lamp { is_on: bool }
/// #     impl Lamp {
/// #         #[init]
/// #         pub fn new() -> Self { Self { is_on: false } }
/// #     }
/// # }
/// # fn main() {}
/// ```
pub use quorate_macros::state;
/// Marks a module of types, functions and axioms that protocols of any crate can use. They may be generic.
///
/// ```
/// # use quorate::prelude::*;
/// #[theory]
/// mod latch {
///     use super::*;
///     #[data]
///     pub struct Latch { pub is_set: bool }
///     impl Latch {
///         pub fn set(&mut self) { self.is_set = true; }
///     }
/// }
/// # fn main() {}
/// ```
pub use quorate_macros::theory;
/// Marks a method that must be true at every instant. Time stops before it would become false.
///
/// ```
/// # use quorate::prelude::*;
/// # #[protocol]
/// # mod lamp {
/// #     use super::*;
/// #     #[state]
/// #     pub struct Lamp { is_on: bool, timer: Clock }
/// #     impl Lamp {
/// #         #[init]
/// #         pub fn new() -> Self { Self { is_on: false, timer: Clock::ZERO } }
/// #[time_passes_while]
/// pub fn is_timely(&self) -> bool { implies!(self.is_on, self.timer <= 5) }
/// #     }
/// # }
/// # fn main() {}
/// ```
pub use quorate_macros::time_passes_while;
/// Marks a method that is true in states where no time passes.
///
/// ```
/// # use quorate::prelude::*;
/// # #[protocol]
/// # mod lamp {
/// #     use super::*;
/// #     #[state]
/// #     pub struct Lamp { is_on: bool, timer: Clock }
/// #     impl Lamp {
/// #         #[init]
/// #         pub fn new() -> Self { Self { is_on: false, timer: Clock::ZERO } }
/// #[urgent]
/// pub fn is_dark(&self) -> bool { !self.is_on }
/// #     }
/// # }
/// # fn main() {}
/// ```
pub use quorate_macros::urgent;
