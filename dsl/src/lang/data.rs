//! Which Rust types a protocol may use, and for what.

use std::fmt::Debug;

use super::{Iter, Size, sizes};
use crate::ir::{self, IntTy, Ty, Value};

/// An integer that has no bounds in proofs.
///
/// ```
/// # use quorate::prelude::*;
/// let balance: Int = -7;
/// assert_eq!(balance / 2, -3);
/// ```
pub type Int = i128;

/// A natural number that has no upper bound in proofs. Going below zero is a panic.
///
/// ```
/// # use quorate::prelude::*;
/// let term: Nat = 0;
/// assert_eq!(term.checked_sub(1), None);
/// ```
pub type Nat = u128;

/// A type that a protocol can hold. `#[sort]`, `#[data]` and `#[state]` implement it.
///
/// ```
/// # use quorate::prelude::*;
/// fn takes(_: impl quorate::Data) {}
/// takes((Some(1u8), Set::from([true])));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of a protocol",
    note = "use `bool`, an integer, `Clock`, `Time`, a `#[sort]`, a `#[data]` type, a tuple, `Option`, `Set`, `Map`, `Seq`, `Counts`, `Quorum` or `Ring`"
)]
pub trait Data: Clone + Ord + Debug + 'static {
    #[doc(hidden)]
    fn ty() -> Ty;
    #[doc(hidden)]
    fn to_value(&self) -> Value;
    #[doc(hidden)]
    fn from_value(value: &Value) -> Self;
}

/// Data that can be a member of a set, because it holds no collection.
///
/// ```
/// # use quorate::prelude::*;
/// fn singleton<T: quorate::Element>(member: T) -> Set<T> {
///     Set::from([member])
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be in a set of a protocol",
    note = "members are plain data without collections, clocks or times: for a set per member, use a set of pairs"
)]
pub trait Element: Data {}

/// Data that can be quantified over or key a map, because it holds no integer or collection.
///
/// ```
/// # use quorate::prelude::*;
/// assert!(Option::<bool>::all().any(|choice| choice.is_none()));
/// ```
#[diagnostic::on_unimplemented(
    message = "a protocol cannot range over every `{Self}`",
    note = "for integers write a range, as in `(0..n).all(…)`; otherwise iterate over a set"
)]
pub trait Finite: Element {
    /// Every value of the type.
    fn all() -> Iter<Self> {
        Iter::new(sizes::current().values(&Self::ty()).iter().map(Self::from_value))
    }
}

/// Data whose order a protocol may observe.
///
/// ```
/// # use quorate::prelude::*;
/// fn takes(_: impl quorate::Ordered) {}
/// takes((1u8, Some(true)));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no order in a protocol",
    note = "declare a sort with `#[sort(ordered)]`; sets, maps and quorums have no order"
)]
pub trait Ordered {}

#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no limits in a proof",
    note = "`Int` and `Nat` are unbounded: use plain arithmetic, or a type such as `u64`"
)]
pub trait FixedWidth {}

/// A type declared with `#[sort]`.
///
/// ```
/// # use quorate::prelude::*;
/// #[sort]
/// struct Node;
///
/// assert_eq!(with_sizes([Node::sized(2)], || Node::nth(1).index()), 1);
/// ```
pub trait Sort: Finite + Copy {
    #[doc(hidden)]
    const SORT: ir::Sort;

    /// The element with this number. An ordered sort is ordered by these numbers.
    fn nth(index: u32) -> Self;

    /// The number of this element.
    fn index(self) -> u32;

    /// Gives the sort this many elements, for [`with_sizes`](super::with_sizes).
    fn sized(size: u32) -> Size {
        Size::elements(Self::SORT, size)
    }
}

/// The `#[state]` of a protocol that is not round-based.
///
/// ```
/// # use quorate::prelude::*;
/// fn name<S: quorate::Modelled>() -> String {
///     S::protocol().name()
/// }
/// ```
pub trait Modelled: Data {
    /// An enum with a variant for each action, named after the state: `LockAction` for `Lock`.
    type Action: Clone + Debug;

    /// The protocol.
    fn protocol() -> &'static crate::registry::Protocol;

    #[doc(hidden)]
    fn action(name: &str, arguments: &[Value]) -> Option<Self::Action>;
}

impl<T: Ordered + ?Sized> Ordered for &T {}
impl<T: FixedWidth> FixedWidth for &T {}

impl Data for bool {
    fn ty() -> Ty {
        Ty::Bool
    }
    fn to_value(&self) -> Value {
        Value::Bool(*self)
    }
    fn from_value(value: &Value) -> Self {
        value.as_bool()
    }
}
impl Element for bool {}
impl Finite for bool {}
impl Ordered for bool {}

macro_rules! integer {
    ($int:ty, $ty:expr) => {
        impl Data for $int {
            fn ty() -> Ty {
                Ty::Int($ty)
            }
            fn to_value(&self) -> Value {
                // The evaluator gives up before a number grows this large.
                Value::Int(i128::try_from(*self).unwrap_or(i128::MAX))
            }
            fn from_value(value: &Value) -> Self {
                Self::try_from(value.as_int()).expect("the number is in its type's range")
            }
        }
        impl Element for $int {}
        impl Ordered for $int {}
    };
    ($($int:ident)*) => {$(
        integer!($int, IntTy {
            name: stringify!($int),
            min: Some($int::MIN as i128),
            max: Some($int::MAX as i128),
        });
        impl FixedWidth for $int {}
    )*};
}
integer!(i128, IntTy::INT);
integer!(u128, IntTy::NAT);
integer!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

impl<T: Data> Data for Option<T> {
    fn ty() -> Ty {
        Ty::option(T::ty())
    }
    fn to_value(&self) -> Value {
        Value::option(self.as_ref().map(T::to_value))
    }
    fn from_value(value: &Value) -> Self {
        value.as_data().1.first().map(T::from_value)
    }
}
impl<T: Element> Element for Option<T> {}
impl<T: Finite> Finite for Option<T> {}
impl<T: Ordered> Ordered for Option<T> {}

macro_rules! tuples {
    ($(($($part:ident $index:tt)*))*) => {$(
        #[allow(clippy::unused_unit)]
        impl<$($part: Data),*> Data for ($($part,)*) {
            fn ty() -> Ty {
                Ty::tuple([$($part::ty()),*])
            }
            fn to_value(&self) -> Value {
                Value::data(0, [$(self.$index.to_value()),*])
            }
            fn from_value(_value: &Value) -> Self {
                ($($part::from_value(&_value.as_data().1[$index]),)*)
            }
        }
        impl<$($part: Element),*> Element for ($($part,)*) {}
        impl<$($part: Finite),*> Finite for ($($part,)*) {}
        impl<$($part: Ordered),*> Ordered for ($($part,)*) {}
    )*};
}
tuples! {
    () (A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4)
    (A 0 B 1 C 2 D 3 E 4 F 5)
}

/// What a spec with a measure can take.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "a spec with `decreases` takes integers and yields an integer or a `bool`, not `{Self}`",
    note = "a spec without `decreases` can have any types, and can call this one"
)]
pub trait Scalar<const IS_RESULT: bool> {}

impl<T: super::arith::Integer, const IS_RESULT: bool> Scalar<IS_RESULT> for T {}
impl Scalar<true> for bool {}
