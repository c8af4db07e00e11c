use std::collections::BTreeMap;
use std::fmt;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use super::{Data, Finite, Nat, step};
use crate::ir::{IntTy, Ty, Value};

pub(crate) const NOBODY_TO_SHIFT: &str = "there is a process to `shift`";

/// How many processes or messages there are of each kind, read and written as `counts[kind]`.
///
/// ```
/// # use quorate::prelude::*;
/// let mut awake = Counts::from([(false, 3)]);
/// awake.shift(false, true);
/// assert_eq!((awake[true], awake.total()), (1, 3));
/// ```
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Counts<T>(BTreeMap<T, Nat>);

impl<T: Finite> Counts<T> {
    /// None of any kind.
    pub fn new() -> Self {
        Self(T::all().map(|kind| (kind, 0)).collect())
    }

    /// How many there are in all.
    pub fn total(&self) -> Nat {
        self.0.values().sum()
    }

    /// How many there are of the kinds that pass the test. It is put to every kind, present or not.
    pub fn count(&self, test: impl Fn(T) -> bool) -> Nat {
        self.0.iter().filter(|(kind, _)| test((*kind).clone())).map(|(_, count)| count).sum()
    }

    /// Moves one from a kind to another. As by `require!`, the step exists only if there is one.
    #[track_caller]
    pub fn shift(&mut self, from: T, to: T) {
        if self[&from] == 0 {
            step::refuse(NOBODY_TO_SHIFT, None);
        }
        self[from] -= 1;
        self[to] += 1;
    }
}

impl<T: Finite> Default for Counts<T> {
    fn default() -> Self {
        Self::new()
    }
}

/// The numbers of a kind that is listed twice add up.
impl<T: Finite, const N: usize> From<[(T, Nat); N]> for Counts<T> {
    fn from(entries: [(T, Nat); N]) -> Self {
        let mut counts = Self::new();
        entries.into_iter().for_each(|(kind, count)| counts[kind] += count);
        counts
    }
}

impl<T: Finite> FromIterator<T> for Counts<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut counts = Self::new();
        items.into_iter().for_each(|kind| counts[kind] += 1);
        counts
    }
}

impl<T: Finite> Index<&T> for Counts<T> {
    type Output = Nat;

    fn index(&self, kind: &T) -> &Nat {
        &self.0[kind]
    }
}

impl<T: Finite> Index<T> for Counts<T> {
    type Output = Nat;

    fn index(&self, kind: T) -> &Nat {
        &self[&kind]
    }
}

impl<T: Finite> IndexMut<T> for Counts<T> {
    fn index_mut(&mut self, kind: T) -> &mut Nat {
        self.0.entry(kind).or_default()
    }
}

impl<T: fmt::Debug> fmt::Debug for Counts<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.0.iter().filter(|(_, count)| **count > 0)).finish()
    }
}

impl<T: Finite> Data for Counts<T> {
    fn ty() -> Ty {
        Ty::Map(Arc::new(T::ty()), Arc::new(Ty::Int(IntTy::COUNT)))
    }
    fn to_value(&self) -> Value {
        Value::map(self.0.iter().map(|(kind, count)| (kind.to_value(), count.to_value())))
    }
    fn from_value(value: &Value) -> Self {
        Self(value.as_map().iter().map(|(k, n)| (T::from_value(k), Nat::from_value(n))).collect())
    }
}
