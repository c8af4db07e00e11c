use std::collections::BTreeMap;
use std::fmt;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use super::{Data, Finite, Iter};
use crate::ir::{Ty, Value};

const OUTSIDE: &str = "the key is outside the sizes that this map was built with";

/// A total function: every key has an entry, read and written as `map[key]`.
///
/// ```
/// # use quorate::prelude::*;
/// let mut votes = Map::from_fn(|_: bool| 0u8);
/// votes[true] += 1;
/// assert_eq!(votes[true], 1);
/// ```
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Map<K, V>(BTreeMap<K, V>);

impl<K: Finite, V: Data> Map<K, V> {
    /// The map with `entry(key)` at each key.
    pub fn from_fn(entry: impl Fn(K) -> V) -> Self {
        Self(K::all().map(|key| (key.clone(), entry(key))).collect())
    }

    /// Each key with its entry, by value.
    pub fn iter(&self) -> Iter<(K, V)> {
        Iter::new(self.0.clone())
    }

    /// Every key.
    pub fn keys(&self) -> Iter<K> {
        Iter::new(self.0.keys().cloned())
    }

    /// Each entry, by value.
    pub fn values(&self) -> Iter<V> {
        Iter::new(self.0.values().cloned())
    }

    /// Each entry, for a `for` loop that changes them.
    pub fn values_mut(&mut self) -> Iter<&mut V> {
        Iter::new(self.0.values_mut())
    }
}

/// Panics unless every key is given.
impl<K: Finite, V: Data, const N: usize> From<[(K, V); N]> for Map<K, V> {
    fn from(entries: [(K, V); N]) -> Self {
        let entries = BTreeMap::from(entries);
        Self::from_fn(|key| entries.get(&key).expect("a map needs an entry for every key").clone())
    }
}

impl<K: Finite, V> Index<&K> for Map<K, V> {
    type Output = V;

    fn index(&self, key: &K) -> &V {
        self.0.get(key).expect(OUTSIDE)
    }
}

impl<K: Finite, V> IndexMut<&K> for Map<K, V> {
    fn index_mut(&mut self, key: &K) -> &mut V {
        self.0.get_mut(key).expect(OUTSIDE)
    }
}

impl<K: Finite, V> Index<K> for Map<K, V> {
    type Output = V;

    fn index(&self, key: K) -> &V {
        &self[&key]
    }
}

impl<K: Finite, V> IndexMut<K> for Map<K, V> {
    fn index_mut(&mut self, key: K) -> &mut V {
        &mut self[&key]
    }
}

impl<K: Finite, V: Data> IntoIterator for &Map<K, V> {
    type Item = (K, V);
    type IntoIter = Iter<(K, V)>;

    fn into_iter(self) -> Iter<(K, V)> {
        self.iter()
    }
}

impl<K: fmt::Debug, V: fmt::Debug> fmt::Debug for Map<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<K: Finite, V: Data> Data for Map<K, V> {
    fn ty() -> Ty {
        Ty::Map(Arc::new(K::ty()), Arc::new(V::ty()))
    }
    fn to_value(&self) -> Value {
        Value::map(self.0.iter().map(|(key, value)| (key.to_value(), value.to_value())))
    }
    fn from_value(value: &Value) -> Self {
        Self(value.as_map().iter().map(|(k, v)| (K::from_value(k), V::from_value(v))).collect())
    }
}
