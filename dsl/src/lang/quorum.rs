use std::fmt;
use std::marker::PhantomData;

use itertools::Itertools;

use super::{Data, Element, Finite, Iter, Size, Sort};
use crate::ir::{Instance, Ty, Value};

/// One of a family of subsets of `T`, of which every two meet.
///
/// A proof covers every such family. In ordinary Rust the family is the smallest majorities,
/// unless [`Quorum::family`] gives another.
///
/// ```
/// # use quorate::prelude::*;
/// #[sort]
/// struct Node;
///
/// with_sizes([Node::sized(3)], || {
///     assert!(forall(|p: Quorum<Node>, q: Quorum<Node>| p.iter().any(|n| q.contains(&n))));
/// });
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Quorum<T> {
    members: u64,
    sort: PhantomData<T>,
}

impl<T: Sort> Quorum<T> {
    /// Whether `element` is a member.
    pub fn contains(&self, element: &T) -> bool {
        self.to_value().contains(&element.to_value())
    }

    /// The members.
    pub fn iter(&self) -> Iter<T> {
        Iter::new(self.to_value().members().iter().map(T::from_value))
    }

    /// Names the quorums of `T`, for [`with_sizes`](super::with_sizes).
    pub fn family(quorums: impl IntoIterator<Item = Self>) -> Size {
        Size::quorums(T::SORT, quorums.into_iter().map(|quorum| quorum.members).unique().collect())
    }
}

impl<T: Sort, const N: usize> From<[T; N]> for Quorum<T> {
    fn from(members: [T; N]) -> Self {
        let bit = |member: T| {
            let limit = Instance::MAX_QUORUM_SORT;
            assert!(member.index() < limit, "a sort with quorums has at most {limit} elements");
            1 << member.index()
        };
        Self { members: members.into_iter().fold(0, |bits, m| bits | bit(m)), sort: PhantomData }
    }
}

impl<T: Sort> IntoIterator for Quorum<T> {
    type Item = T;
    type IntoIter = Iter<T>;

    fn into_iter(self) -> Iter<T> {
        self.iter()
    }
}

impl<T: Sort> fmt::Debug for Quorum<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

impl<T: Sort> Data for Quorum<T> {
    fn ty() -> Ty {
        Ty::Quorum(T::SORT)
    }
    fn to_value(&self) -> Value {
        Value::Quorum(self.members)
    }
    fn from_value(value: &Value) -> Self {
        let &Value::Quorum(members) = value else { panic!("{value:?} is not a quorum") };
        Self { members, sort: PhantomData }
    }
}

impl<T: Sort> Element for Quorum<T> {}
impl<T: Sort> Finite for Quorum<T> {}
