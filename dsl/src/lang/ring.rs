use std::marker::PhantomData;

use super::{Data, Sort, sizes};
use crate::ir::{Ty, Value};

/// A cyclic order on all the elements of `T`. A proof covers every such order.
///
/// ```
/// # use quorate::prelude::*;
/// #[sort]
/// struct Node;
///
/// with_sizes([Node::sized(3)], || {
///     let [a, b, c] = [0, 1, 2].map(Node::nth);
///     assert!(Ring::from([a, c, b]).is_next(a, c));
/// });
/// ```
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ring<T> {
    order: Value,
    sort: PhantomData<T>,
}

impl<T: Sort> Ring<T> {
    /// Whether the three are distinct, and going round from `a` one meets `b` before `c`.
    pub fn between(&self, a: T, b: T, c: T) -> bool {
        self.order.between([a, b, c].map(T::index))
    }

    /// Whether `b` directly follows `a`. An element follows itself only when it is alone.
    pub fn is_next(&self, a: T, b: T) -> bool {
        let order = self.order.as_ring();
        (0..order.len()).any(|i| order[i] == a.index() && order[(i + 1) % order.len()] == b.index())
    }
}

/// Panics unless each element is given once.
impl<T: Sort, const N: usize> From<[T; N]> for Ring<T> {
    fn from(order: [T; N]) -> Self {
        let order = Value::ring(order.map(T::index));
        assert!(sizes::current().admits(&Self::ty(), &order), "a ring holds each element once");
        Self::from_value(&order)
    }
}

impl<T: Sort> std::fmt::Debug for Ring<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.order.as_ring().iter().copied().map(T::nth)).finish()
    }
}

impl<T: Sort> Data for Ring<T> {
    fn ty() -> Ty {
        Ty::Ring(T::SORT)
    }
    fn to_value(&self) -> Value {
        self.order.clone()
    }
    fn from_value(value: &Value) -> Self {
        Self { order: value.clone(), sort: PhantomData }
    }
}
