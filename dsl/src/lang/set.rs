use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use super::{Data, Element, Finite, Iter, Quorum, Sort};
use crate::ir::{Ty, Value};

/// A set. A protocol cannot observe the order of its members.
///
/// ```
/// # use quorate::prelude::*;
/// let mut seen = Set::from([1, 2]);
/// seen.insert(3u8);
/// assert!(seen.iter().all(|n| n > 0));
/// ```
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Set<T>(BTreeSet<T>);

impl<T: Element> Set<T> {
    /// The empty set.
    pub const fn new() -> Self {
        Self(BTreeSet::new())
    }

    /// Whether `value` is a member.
    pub fn contains(&self, value: &T) -> bool {
        self.0.contains(value)
    }

    /// Adds `value`, and says whether it is new.
    pub fn insert(&mut self, value: T) -> bool {
        self.0.insert(value)
    }

    /// Takes `value` out, and says whether it was there.
    pub fn remove(&mut self, value: &T) -> bool {
        self.0.remove(value)
    }

    /// Takes every member out.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Keeps only the members that pass.
    pub fn retain(&mut self, test: impl Fn(&T) -> bool) {
        self.0.retain(test);
    }

    /// Takes out the members that pass.
    pub fn remove_where(&mut self, test: impl Fn(T) -> bool) {
        self.0.retain(|member| !test(member.clone()));
    }

    /// Adds all these values.
    pub fn extend(&mut self, values: impl IntoIterator<Item = T>) {
        self.0.extend(values);
    }

    /// Whether it has no member.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The number of members. A protocol cannot call this.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The members, by value.
    pub fn iter(&self) -> Iter<T> {
        Iter::new(self.0.iter().cloned())
    }

    /// Whether `other` has all its members.
    pub fn is_subset(&self, other: &Self) -> bool {
        self.0.is_subset(&other.0)
    }

    /// Whether it has all the members of `other`.
    pub fn is_superset(&self, other: &Self) -> bool {
        self.0.is_superset(&other.0)
    }

    /// Whether the two share no member.
    pub fn is_disjoint(&self, other: &Self) -> bool {
        self.0.is_disjoint(&other.0)
    }

    /// The members of either.
    pub fn union(&self, other: &Self) -> Iter<T> {
        Iter::new(self.0.union(&other.0).cloned())
    }

    /// The members of both.
    pub fn intersection(&self, other: &Self) -> Iter<T> {
        Iter::new(self.0.intersection(&other.0).cloned())
    }

    /// The members that `other` lacks.
    pub fn difference(&self, other: &Self) -> Iter<T> {
        Iter::new(self.0.difference(&other.0).cloned())
    }
}

impl<T: Finite> Set<T> {
    /// The set of every value of the type.
    pub fn full() -> Self {
        T::all().collect()
    }

    /// The set of the values that pass.
    pub fn from_fn(test: impl Fn(T) -> bool) -> Self {
        T::all().filter(|value| test(value.clone())).collect()
    }

    /// Adds every value that passes.
    pub fn insert_where(&mut self, test: impl Fn(T) -> bool) {
        self.extend(Self::from_fn(test));
    }
}

impl<T: Sort> Set<T> {
    /// Whether it includes a [`Quorum`].
    pub fn is_quorum(&self) -> bool {
        Quorum::<T>::all().any(|quorum| quorum.iter().all(|member| self.contains(&member)))
    }
}

impl<T: Element> Default for Set<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Element, const N: usize> From<[T; N]> for Set<T> {
    fn from(members: [T; N]) -> Self {
        Self(members.into())
    }
}

impl<T: Element> FromIterator<T> for Set<T> {
    fn from_iter<I: IntoIterator<Item = T>>(members: I) -> Self {
        Self(members.into_iter().collect())
    }
}

impl<T: Element> IntoIterator for Set<T> {
    type Item = T;
    type IntoIter = Iter<T>;

    fn into_iter(self) -> Iter<T> {
        Iter::new(self.0)
    }
}

impl<T: Element> IntoIterator for &Set<T> {
    type Item = T;
    type IntoIter = Iter<T>;

    fn into_iter(self) -> Iter<T> {
        self.iter()
    }
}

impl<T: fmt::Debug> fmt::Debug for Set<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T: Element> Data for Set<T> {
    fn ty() -> Ty {
        Ty::Set(Arc::new(T::ty()))
    }
    fn to_value(&self) -> Value {
        Value::set(self.0.iter().map(T::to_value))
    }
    fn from_value(value: &Value) -> Self {
        value.members().iter().map(T::from_value).collect()
    }
}
