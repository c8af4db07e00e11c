//! Clocks, and amounts of time.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, Div, Mul, Neg, Sub};

use super::arith::{self, Number};
use super::{Data, Disabled, Ordered, step};
use crate::ir::{Arith, Rational, Ty, Value};
use crate::options::Options;
use crate::reflect::Comparable;
use crate::{elaborate, syntax};

/// An amount of time: an exact fraction when a model runs, and any real number in a proof.
///
/// ```
/// # use quorate::prelude::*;
/// assert_eq!(Time::ratio(1, 2) + Time::ratio(3, 2), Time::units(2));
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(Rational);

/// The time since it was last reset. It compares with integers, times and other clocks.
///
/// ```
/// # use quorate::prelude::*;
/// let mut timer = Clock::at(Time::units(3));
/// timer.reset();
/// assert!(timer < 1);
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Clock(Time);

impl Time {
    /// No time.
    pub const ZERO: Self = Self::units(0);

    /// A whole amount.
    pub const fn units(count: i64) -> Self {
        Self::ratio(count, 1)
    }

    /// A fraction. Panics unless the denominator is positive.
    pub const fn ratio(numerator: i64, denominator: i64) -> Self {
        assert!(denominator > 0, "the denominator of a time is positive");
        let (mut divisor, mut rest) = (denominator, numerator.abs());
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        Self(Rational::new_raw(numerator / divisor, denominator / divisor))
    }

    fn apply(self, op: Arith, other: Self) -> Option<Self> {
        op.apply_exactly(self.0, other.0).map(Self)
    }

    fn against(self, n: i128) -> Ordering {
        let floor = i128::from(self.0.numer().div_euclid(*self.0.denom()));
        floor.cmp(&n).then(if self.0.is_integer() { Ordering::Equal } else { Ordering::Greater })
    }
}

impl Clock {
    /// A clock that has just been reset.
    pub const ZERO: Self = Self(Time::ZERO);

    /// A clock with this reading. Panics if it is negative.
    pub const fn at(reading: Time) -> Self {
        assert!(*reading.0.numer() >= 0, "a clock is never negative");
        Self(reading)
    }

    /// Sets it to zero.
    pub fn reset(&mut self) {
        *self = Self::ZERO;
    }

    /// Its reading.
    pub fn elapsed(self) -> Time {
        self.0
    }
}

impl Number for Time {
    fn add(self, other: Self) -> Option<Self> {
        self.apply(Arith::Add, other)
    }
    fn sub(self, other: Self) -> Option<Self> {
        self.apply(Arith::Sub, other)
    }
    fn mul(self, other: Self) -> Option<Self> {
        self.apply(Arith::Mul, other)
    }
    fn div(self, other: Self) -> Option<Self> {
        self.apply(Arith::Div, other)
    }
    fn rem(self, _: Self) -> Option<Self> {
        None
    }
    fn neg(self) -> Option<Self> {
        Self::ZERO.apply(Arith::Sub, self)
    }
}

impl Neg for Time {
    type Output = Self;

    fn neg(self) -> Self {
        arith::neg(self)
    }
}

impl From<Clock> for Time {
    fn from(clock: Clock) -> Self {
        clock.0
    }
}

impl<T: Copy + Into<Time>> From<&T> for Time {
    fn from(amount: &T) -> Self {
        (*amount).into()
    }
}

macro_rules! reals {
    ($($real:ident $wrap:expr;)*) => {$(
        impl Data for $real {
            fn ty() -> Ty {
                Ty::$real
            }
            fn to_value(&self) -> Value {
                Value::Real(Time::from(*self).0)
            }
            fn from_value(value: &Value) -> Self {
                $wrap(Time(value.as_real()))
            }
        }
        impl Ordered for $real {}
        impl fmt::Debug for $real {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&Time::from(*self).0, f)
            }
        }
        reals!($real: Add add Sub sub Mul mul Div div);
    )*};
    ($real:ident: $($operator:ident $method:ident)*) => {$(
        impl<B: Into<Time> + Copy> $operator<B> for $real {
            type Output = Time;

            fn $method(self, other: B) -> Time {
                arith::$method(self, other)
            }
        }
    )*};
}
reals! {
    Time std::convert::identity;
    Clock Clock;
}

macro_rules! comparisons {
    ($real:ty, $other:ty, $order:expr) => {
        comparisons!(@ $real, $other, $order);
        comparisons!(@ $other, $real, |a, b| Ordering::reverse($order(b, a)));
    };
    (@ $left:ty, $right:ty, $order:expr) => {
        #[diagnostic::do_not_recommend]
        impl Comparable<$right> for $left {}
        impl PartialEq<$right> for $left {
            fn eq(&self, other: &$right) -> bool {
                $order(*self, *other).is_eq()
            }
        }
        impl PartialOrd<$right> for $left {
            fn partial_cmp(&self, other: &$right) -> Option<Ordering> {
                Some($order(*self, *other))
            }
        }
    };
}
comparisons!(Clock, Time, |clock: Clock, time| clock.0.cmp(&time));

macro_rules! integers {
    ($($int:ty)*) => {$(
        impl From<$int> for Time {
            #[track_caller]
            fn from(count: $int) -> Self {
                Self::units(i64::try_from(i128::try_from(count).unwrap_or(i128::MAX)).expect("a time is below 2^63"))
            }
        }
        comparisons!(Time, $int, |time: Time, n| time.against(i128::try_from(n).unwrap_or(i128::MAX)));
        comparisons!(Clock, $int, |clock: Clock, n| clock.0.against(i128::try_from(n).unwrap_or(i128::MAX)));
    )*};
}
integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

/// What the clocks of one drifting field gain in a delay: a `Clock` or a `Time`, or a `Map` of them.
pub trait Gain {
    #[doc(hidden)]
    fn gain(&self) -> Value;
}

impl<T: Data> Gain for T {
    fn gain(&self) -> Value {
        self.to_value()
    }
}

/// Lets time pass in the state of a protocol, under textbook dense time.
///
/// ```
/// # use quorate::prelude::*;
/// # #[protocol]
/// # mod lamp {
/// #     use super::*;
/// #     #[state]
/// #     pub struct Lamp { is_on: bool, timer: Clock }
/// #     impl Lamp {
/// #         #[init]
/// #         pub fn new() -> Self { Self { is_on: false, timer: Clock::ZERO } }
/// #[invariant]
/// pub fn is_fresh(&self) -> bool { self.timer < 2 }
/// #     }
/// # }
/// fn main() {
///     let mut lamp = lamp::Lamp::new();
///     lamp.pass_time(Time::units(2));
///     assert!(!lamp.is_fresh());
/// }
/// ```
pub trait Timed: Data {
    #[doc(hidden)]
    fn syntax() -> syntax::Module;

    /// Adds the delay to every clock. Panics if time may not pass for that long, or if clocks drift.
    fn pass_time(&mut self, delay: impl Into<Time>) {
        self.pass_time_drifting(delay, &[]);
    }

    /// Like `pass_time`, but if time may not pass, says so and changes nothing.
    fn try_pass_time(&mut self, delay: impl Into<Time>) -> Result<(), Disabled> {
        step::transact(self, |state| state.pass_time(delay))
    }

    /// Like `pass_time`, with what each drifting field gains, in the order of their declaration.
    fn pass_time_drifting(&mut self, delay: impl Into<Time>, gains: &[&dyn Gain]) {
        let model = elaborate::build(&Self::syntax(), None)
            .and_then(|model| model.with_time(&Options::default()));
        let Some(wait) = model.unwrap_or_else(|error| panic!("{error}")).timing.wait else {
            return;
        };
        let delay = delay.into();
        let wanted = wait.params.len() - 1;
        assert!(delay >= 0, "a delay is never negative");
        assert!(
            gains.len() == wanted,
            "{wanted} fields drift: give `pass_time_drifting` a gain for each"
        );
        let inputs = [self.to_value(), delay.to_value()]
            .into_iter()
            .chain(gains.iter().map(|gain| gain.gain()));
        let compiled = wait.native.expect("the protocol is Rust");
        *self = Self::from_value(&compiled.call(&Vec::from_iter(inputs)));
    }
}
