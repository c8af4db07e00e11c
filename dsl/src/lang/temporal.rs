//! What a `#[liveness]` function gives.

/// What a liveness property says of one state. [`eventually`] and [`leads_to`] make it.
///
/// ```
/// # use quorate::prelude::*;
/// let here: Temporal = leads_to(true, false);
/// assert!(here.premise && !here.goal);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[non_exhaustive]
pub struct Temporal {
    /// Whether the goal is due from here on. For `eventually` that counts only at the start.
    pub premise: bool,
    /// Whether the goal is met here.
    pub goal: bool,
}

/// In every fair run, `goal` is true in some state.
///
/// ```
/// # use quorate::prelude::*;
/// assert!(eventually(true).goal);
/// ```
pub fn eventually(goal: bool) -> Temporal {
    Temporal { premise: true, goal }
}

/// In every fair run, whenever `premise` is true, `goal` is true then or later.
///
/// ```
/// # use quorate::prelude::*;
/// let (waits, is_served) = (true, false);
/// assert!(leads_to(waits, is_served).premise);
/// ```
pub fn leads_to(premise: bool, goal: bool) -> Temporal {
    Temporal { premise, goal }
}
