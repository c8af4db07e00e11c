use super::Finite;

/// A closure from one to eight typed arguments to `bool`.
///
/// ```
/// # use quorate::prelude::*;
/// fn never<A>(test: impl quorate::Predicate<A>) -> bool {
///     !exists(test)
/// }
/// assert!(never(|b: bool| b && !b));
/// ```
#[diagnostic::on_unimplemented(
    message = "a quantifier takes a closure from finite types to `bool`",
    note = "for integers write a range, as in `(0..n).all(…)`"
)]
pub trait Predicate<Arguments> {
    #[doc(hidden)]
    fn is_always(&self, truth: bool) -> bool;
}

macro_rules! predicates {
    (@nest $test:expr;) => { $test };
    (@nest $test:expr; $first:ident $value:ident $($rest:ident)*) => {
        $first::all().all(|$value| predicates!(@nest $test; $($rest)*))
    };
    () => {};
    ($first:ident $value:ident $($ty:ident $name:ident)*) => {
        impl<P, $first: Finite, $($ty: Finite),*> Predicate<($first, $($ty),*)> for P
        where
            P: Fn($first, $($ty),*) -> bool,
        {
            fn is_always(&self, truth: bool) -> bool {
                predicates!(@nest self($value.clone(), $($name.clone()),*) == truth;
                    $first $value $($ty $name)*)
            }
        }
        predicates!($($ty $name)*);
    };
}
predicates!(A a B b C c D d E e F f G g H h);

/// Whether the closure holds for all values of its arguments.
///
/// ```
/// # use quorate::prelude::*;
/// assert!(forall(|a: bool, b: bool| implies!(a && b, a)));
/// ```
pub fn forall<Arguments>(predicate: impl Predicate<Arguments>) -> bool {
    predicate.is_always(true)
}

/// Whether the closure holds for some values of its arguments.
///
/// ```
/// # use quorate::prelude::*;
/// assert!(exists(|choice: Option<bool>| choice == Some(false)));
/// ```
pub fn exists<Arguments>(predicate: impl Predicate<Arguments>) -> bool {
    !predicate.is_always(false)
}

/// `implies!(a, b)` is `!a || b`: it evaluates `b` only if `a` holds.
///
/// ```
/// # use quorate::prelude::*;
/// let leader: Option<u8> = None;
/// assert!(implies!(leader.is_some(), leader.unwrap() > 0));
/// ```
#[macro_export]
macro_rules! implies {
    ($premise:expr, $conclusion:expr $(,)?) => {
        if $premise { $conclusion } else { true }
    };
}
