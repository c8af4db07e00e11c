use std::fmt;
use std::ops::{Index, IndexMut};

use super::{Data, Element, Iter, Nat};
use crate::ir::{Ty, Value};

pub(crate) const PAST_THE_END: &str = "the index is past the end of the sequence";

/// A sequence of any length, such as a log, indexed by `Nat` from zero.
///
/// ```
/// # use quorate::prelude::*;
/// let mut log = Seq::from([true]);
/// log.push(false);
/// assert_eq!(log.last(), Some(&false));
/// ```
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Seq<T>(Vec<T>);

fn position(index: Nat) -> usize {
    usize::try_from(index).unwrap_or(usize::MAX)
}

impl<T: Element> Seq<T> {
    /// The empty sequence.
    pub fn new() -> Self {
        Self(Vec::new())
    }

    /// The number of items.
    pub fn len(&self) -> Nat {
        self.0.len() as Nat
    }

    /// Whether it has no item.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The item at this index, unless that is past the end.
    pub fn get(&self, index: Nat) -> Option<&T> {
        self.0.get(position(index))
    }

    /// The first item, if there is one.
    pub fn first(&self) -> Option<&T> {
        self.0.first()
    }

    /// The last item, if there is one.
    pub fn last(&self) -> Option<&T> {
        self.0.last()
    }

    /// Whether some item equals this.
    pub fn contains(&self, item: &T) -> bool {
        self.0.contains(item)
    }

    /// The items, by value. As with a set, a protocol cannot observe the order of the turns.
    pub fn iter(&self) -> Iter<T> {
        Iter::new(self.0.clone())
    }

    /// The first `len` items, or all if there are fewer.
    pub fn prefix(&self, len: Nat) -> Self {
        self.0.iter().take(position(len)).cloned().collect()
    }

    /// Whether `prefix` is a prefix of it.
    pub fn starts_with(&self, prefix: &Self) -> bool {
        self.0.starts_with(&prefix.0)
    }

    /// Adds an item at the end.
    pub fn push(&mut self, item: T) {
        self.0.push(item);
    }

    /// Takes the last item out, if there is one.
    pub fn pop(&mut self) -> Option<T> {
        self.0.pop()
    }

    /// Keeps only the first `len` items.
    pub fn truncate(&mut self, len: Nat) {
        self.0.truncate(position(len));
    }

    /// Takes every item out.
    pub fn clear(&mut self) {
        self.0.clear();
    }
}

impl<T: Element> Default for Seq<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Element, const N: usize> From<[T; N]> for Seq<T> {
    fn from(items: [T; N]) -> Self {
        Self(items.into())
    }
}

impl<T: Element> FromIterator<T> for Seq<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(items.into_iter().collect())
    }
}

impl<T: Element> IntoIterator for &Seq<T> {
    type Item = T;
    type IntoIter = Iter<T>;

    fn into_iter(self) -> Iter<T> {
        self.iter()
    }
}

impl<T> Index<Nat> for Seq<T> {
    type Output = T;

    #[track_caller]
    fn index(&self, index: Nat) -> &T {
        self.0.get(position(index)).expect(PAST_THE_END)
    }
}

impl<T> IndexMut<Nat> for Seq<T> {
    #[track_caller]
    fn index_mut(&mut self, index: Nat) -> &mut T {
        self.0.get_mut(position(index)).expect(PAST_THE_END)
    }
}

impl<T: fmt::Debug> fmt::Debug for Seq<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T: Element> Data for Seq<T> {
    fn ty() -> Ty {
        Ty::seq(T::ty())
    }
    fn to_value(&self) -> Value {
        Value::seq(self.0.iter().map(T::to_value))
    }
    fn from_value(value: &Value) -> Self {
        value.items().map(T::from_value).collect()
    }
}
