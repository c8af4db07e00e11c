//! Steps that may not exist.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe, Location};

/// Why a step does not exist: the `require!` that refused it.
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
/// fn main() {
///     let mut lamp = lamp::Lamp::new();
///     lamp.light();
///     assert_eq!(lamp.try_light().unwrap_err().condition, "!self.is_on");
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`require!({condition})` at {location} refuses this step{}", reason.map(|why| format!(": {why}")).unwrap_or_default())]
pub struct Disabled {
    /// The condition, as written.
    pub condition: &'static str,
    /// The message that was given with it.
    pub reason: Option<&'static str>,
    /// Where it stands.
    pub location: &'static Location<'static>,
}

thread_local!(static ATTEMPTING: Cell<bool> = const { Cell::new(false) });

#[track_caller]
pub fn refuse(condition: &'static str, reason: Option<&'static str>) -> ! {
    let disabled = Disabled { condition, reason, location: Location::caller() };
    if ATTEMPTING.get() {
        // Unlike `panic!`, this prints nothing.
        panic::resume_unwind(Box::new(disabled));
    }
    panic!("{disabled}");
}

/// Runs `step`, and turns a refusal at any depth into an error.
pub fn attempt<R>(step: impl FnOnce() -> R) -> Result<R, Disabled> {
    let outer = ATTEMPTING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(step));
    ATTEMPTING.set(outer);
    outcome.map_err(|payload| match payload.downcast() {
        Ok(disabled) => *disabled,
        Err(other) => panic::resume_unwind(other),
    })
}

/// Runs `step` on a copy, which replaces the state only if the step exists.
pub fn transact<S: Clone, R>(state: &mut S, step: impl FnOnce(&mut S) -> R) -> Result<R, Disabled> {
    let mut copy = state.clone();
    let result = attempt(|| step(&mut copy))?;
    *state = copy;
    Ok(result)
}

/// The step exists only if the condition holds here.
///
/// The forms are `require!(condition)`, `require!(condition, "why")` and
/// `require!(let pattern = value)`. `#[protocol]` gives it its meaning.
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
#[macro_export]
macro_rules! require {
    ($($condition:tt)*) => {
        ::core::compile_error!("`require!` belongs in a function of a `#[protocol]` module")
    };
}
