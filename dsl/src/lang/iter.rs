use std::vec;

/// The values of a set, a map, a quorum, a type or a range.
///
/// Its own methods visit every value, so that neither a result nor a panic depends on the order.
/// Outside a protocol it is also an ordinary [`Iterator`].
///
/// ```
/// # use quorate::prelude::*;
/// assert!(Set::from([1u8, 2]).iter().map(|n| 2 * n).any(|n| n == 4));
/// ```
#[derive(Clone, Debug)]
pub struct Iter<T>(vec::IntoIter<T>);

impl<T> Iter<T> {
    pub(super) fn new(values: impl IntoIterator<Item = T>) -> Self {
        Self(Vec::from_iter(values).into_iter())
    }

    /// Whether every value passes.
    pub fn all(self, test: impl Fn(T) -> bool) -> bool {
        self.0.map(test).filter(|passed| !passed).count() == 0
    }

    /// Whether some value passes.
    pub fn any(self, test: impl Fn(T) -> bool) -> bool {
        !self.all(|value| !test(value))
    }

    /// The values that pass.
    pub fn filter(self, test: impl Fn(&T) -> bool) -> Self {
        Self::new(self.0.filter(test))
    }

    /// The image of each value.
    pub fn map<U>(self, image: impl Fn(T) -> U) -> Iter<U> {
        Iter::new(self.0.map(image))
    }

    /// The images that are `Some`.
    pub fn filter_map<U>(self, image: impl Fn(T) -> Option<U>) -> Iter<U> {
        Iter::new(self.0.filter_map(image))
    }

    /// The same values, which are already copies.
    pub fn copied(self) -> Self {
        self
    }

    /// The same values, which are already clones.
    pub fn cloned(self) -> Self {
        self
    }
}

impl<T> Iterator for Iter<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.0.next()
    }
}

/// What a range becomes when a protocol iterates over it.
#[doc(hidden)]
pub fn range<T: super::arith::Integer>(range: impl Iterator<Item = T>) -> Iter<T> {
    Iter::new(range)
}
