//! How generated code asks rustc what the user's names and expressions are.
//!
//! Each function of a protocol gets a twin in a closure that is never called. There, expressions
//! pass through the functions below, which either capture their types or refuse them.

use std::any::type_name;
use std::cell::RefCell;
use std::marker::PhantomData;
use std::sync::Arc;

use crate::ir::{DataTy, Home, Rational, Ty, Value};
use crate::lang::{Data, Finite, FixedWidth, Iter, Map, Ordered, Seq, Set, Sort, Time};
use crate::options::Options;
use crate::registry::Protocol;
use crate::syntax::{Constructor, Module, Syntax};

/// Stands for the type of one expression.
pub struct Slot<T>(PhantomData<fn(T) -> T>);

impl<T> Clone for Slot<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Slot<T> {}

pub fn slot<T>() -> Slot<T> {
    Slot(PhantomData)
}

/// A value for a parameter of the twin.
pub fn any<T>() -> T {
    unreachable!("the twin is never called")
}

pub fn tie<T>(_: Slot<T>, value: T) -> T {
    value
}

pub fn type_of<T: Data>(_: Slot<T>) -> Ty {
    T::ty()
}

pub fn item_of<T: Data>(_: Slot<Iter<T>>) -> Ty {
    T::ty()
}

pub fn identity_of<F>(_: Slot<F>) -> &'static str {
    type_name::<F>()
}

pub fn constant<T: Data>(_: Slot<T>, value: T) -> Syntax {
    Syntax::Const(T::ty(), value.to_value())
}

/// Compiles only if both name one function.
pub fn same_function<F>(written: F, _ours: F) -> F {
    written
}

/// Of one type, so that only the derived comparison can apply, or a time and a number.
#[diagnostic::on_unimplemented(
    message = "a protocol cannot compare `{Self}` with `{Other}`",
    note = "compare values of one type, or a time with a number"
)]
pub trait Comparable<Other> {}

impl<T> Comparable<T> for T {}

pub fn equal<A: Comparable<B> + PartialEq<B>, B>(a: &A, b: &B) -> bool {
    a == b
}

pub fn compare<A: Comparable<B> + Ordered + PartialOrd<B>, B>(a: &A, b: &B) -> bool {
    a < b
}

/// The ends of `#[clock(rate = …)]`.
pub fn rate(least: Time, greatest: Time) -> [Rational; 2] {
    [least, greatest].map(|end| end.to_value().as_real())
}

pub fn ordered<T: Ordered>(value: T) -> T {
    value
}

/// For the arguments of a liveness property, each of whose values is tried.
pub fn finite<T: Finite>() {}

pub fn fixed_width<T: FixedWidth>(value: T) -> T {
    value
}

#[diagnostic::on_unimplemented(
    message = "in a protocol, `!`, `&`, `|` and `^` work on `bool` only, not on `{Self}`",
    note = "use arithmetic, a `Set` of flags, or a method"
)]
pub trait Logical {}
impl Logical for bool {}
impl Logical for &bool {}

pub fn logical<T: Logical>(value: T) -> T {
    value
}

pub fn logical_assign(_: impl Logical, _: &mut impl Logical) {}

/// A set or a map, as a function.
#[diagnostic::on_unimplemented(message = "only a `Set` or a `Map` has `from_fn` in a protocol")]
pub trait Table {
    type Key;
    type Entry;
}

impl<T> Table for Set<T> {
    type Key = T;
    type Entry = bool;
}

impl<K, V> Table for Map<K, V> {
    type Key = K;
    type Entry = V;
}

/// The identity of `from_fn`, whose own type would borrow from the closure that it is given.
pub fn tabulator<T: Table, F: Fn(fn(T::Key) -> T::Entry) -> T>(_: Slot<T>, _: F) -> &'static str {
    type_name::<F>()
}

/// Whether two identities name one function, whatever its type arguments.
pub(crate) fn names(identity: &str, function: &str) -> bool {
    fn outside_brackets(name: &str) -> impl Iterator<Item = char> {
        let mut depth = 0;
        let mut previous = ' ';
        name.chars().filter(move |&c| {
            let closes = c == '>' && previous != '-';
            depth += i32::from(c == '<') - i32::from(closes);
            previous = c;
            depth == 0 && !closes
        })
    }
    outside_brackets(identity).eq(outside_brackets(function))
}

/// A type with variants. The one implementation for `Option` lets rustc infer what `Some` holds.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be built or matched in a protocol",
    note = "mark a struct or an enum of your own with `#[data]`"
)]
pub trait Constructed: Data {}
impl Constructed for Option<()> {}

/// The variant that a path names, found by matching it against one value of each.
pub fn constructor<T: Constructed>(matches: impl Fn(T) -> bool) -> Constructor {
    let ty = T::ty();
    let count = ty.as_data().map_or(0, |data| data.variants.len());
    let variant = (0..count).find(|&v| matches(T::from_value(&Value::placeholder(&ty, v))));
    Constructor { variant: variant.expect("a pattern matches its own variant"), ty }
}

/// The type of a `#[data]` item.
pub fn data_type<T>(describe: fn() -> DataTy) -> Ty {
    thread_local!(static OPEN: RefCell<Vec<&'static str>> = const { RefCell::new(Vec::new()) });
    let path = type_name::<T>();
    if OPEN.with_borrow(|open| open.contains(&path)) {
        OPEN.take();
        panic!("`{path}` contains itself, which the data of a protocol may not");
    }
    OPEN.with_borrow_mut(|open| open.push(path));
    let data = describe();
    OPEN.with_borrow_mut(Vec::pop);
    Ty::Data(Arc::new(data))
}

/// Data that a protocol or a theory declares.
pub trait Housed {
    const HOME: Home;
}

/// A number for the name of a method, as a type cannot take a string. It is FNV-1a.
pub const fn method(name: &str) -> u32 {
    let (mut hash, mut rest) = (0x811c_9dc5_u32, name.as_bytes());
    while let [first, others @ ..] = rest {
        (hash, rest) = ((hash ^ *first as u32).wrapping_mul(0x0100_0193), others);
    }
    hash
}

#[diagnostic::on_unimplemented(
    message = "a model cannot call this function of `{Self}`",
    label = "it is not built in, and no protocol or theory defines it",
    note = "define it inside the protocol. Of another protocol or a theory, a model calls methods and constructors"
)]
pub trait HasMethod<const NAME: u32> {}

#[diagnostic::do_not_recommend]
impl<T: HasMethod<NAME>, const NAME: u32> HasMethod<NAME> for &T {}
#[diagnostic::do_not_recommend]
impl<T: HasMethod<NAME>, const NAME: u32> HasMethod<NAME> for &mut T {}
#[diagnostic::do_not_recommend]
impl<T: Sort> HasMethod<{ method("is_quorum") }> for Set<T> {}

macro_rules! methods_of_sequences {
    ($($name:literal)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T> HasMethod<{ method($name) }> for Seq<T> {}
    )*};
}
methods_of_sequences!("len" "get" "first" "last" "prefix" "starts_with" "push" "pop" "truncate");

#[diagnostic::on_unimplemented(
    message = "a protocol cannot take the `len` of `{Self}`, as a sort may have any size",
    note = "for a majority write `is_quorum()`; otherwise use `is_empty`, `Counts`, or a counter of your own"
)]
pub trait Measured {}

#[diagnostic::do_not_recommend]
impl<T: HasMethod<{ method("len") }>> Measured for T {}

/// These two never return, so that the receiver can be evaluated again.
pub fn receiver<const NAME: u32, T: HasMethod<NAME>>(_: &T) -> ! {
    any()
}

pub fn measured<T: Measured>(_: &T) -> ! {
    any()
}

pub fn second<T>((): (), value: T) -> T {
    value
}

pub fn constructed<const NAME: u32, T: HasMethod<NAME>>(value: T) -> T {
    value
}

/// What a sort's element is made of. No protocol can read it, as it is not data.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ElementIndex(pub u32);

/// A spec or a lemma has a module of its own name, in which `__Item` has this.
pub trait Described {
    fn options() -> Options;
    fn syntax() -> Module;
}

#[diagnostic::on_unimplemented(
    message = "this function is no `#[spec]`, and is not defined in the protocol",
    label = "a model can call only those",
    note = "mark it `#[spec]`, or move it inside the protocol"
)]
pub trait IsSpec {
    fn item() -> &'static Protocol;
}

#[diagnostic::on_unimplemented(
    message = "`uses` takes functions that are marked `#[lemma]`",
    label = "this is not"
)]
pub trait IsLemma {
    fn item() -> &'static Protocol;
}
