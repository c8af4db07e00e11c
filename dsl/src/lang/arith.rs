//! Arithmetic that is checked in every build profile. The macros send each operator here.

use super::{Clock, Time};

#[diagnostic::on_unimplemented(
    message = "in a protocol, arithmetic works on integers and times only, not on `{Self}`",
    note = "write a method in the protocol in place of an operator"
)]
pub trait Number: Copy {
    fn add(self, other: Self) -> Option<Self>;
    fn sub(self, other: Self) -> Option<Self>;
    fn mul(self, other: Self) -> Option<Self>;
    fn div(self, other: Self) -> Option<Self>;
    fn rem(self, other: Self) -> Option<Self>;
    fn neg(self) -> Option<Self>;
}

pub trait Integer: Number {}

/// Two operands, or references to them, of an operator that yields a `T`.
#[diagnostic::on_unimplemented(
    message = "in a protocol, arithmetic works on two integers of one type, or on a time and a number, not on `{Self}`",
    note = "convert with `as`, or write a method in the protocol in place of an operator"
)]
pub trait Operands<T> {
    fn get(self) -> (T, T);
}

macro_rules! integers {
    ($($int:ty)*) => {$(
        impl Integer for $int {}
        impl Number for $int {
            fn add(self, other: Self) -> Option<Self> { self.checked_add(other) }
            fn sub(self, other: Self) -> Option<Self> { self.checked_sub(other) }
            fn mul(self, other: Self) -> Option<Self> { self.checked_mul(other) }
            fn div(self, other: Self) -> Option<Self> { self.checked_div(other) }
            fn rem(self, other: Self) -> Option<Self> { self.checked_rem(other) }
            fn neg(self) -> Option<Self> { self.checked_neg() }
        }
    )*};
}
integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

macro_rules! operands {
    ($([$($generics:tt)*] $result:ty: ($left:ty, $right:ty) $(.$convert:ident())?;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Operands<$result> for ($left, $right) {
            #[allow(clippy::clone_on_copy)]
            fn get(self) -> ($result, $result) {
                (self.0.clone()$(.$convert())?, self.1.clone()$(.$convert())?)
            }
        }
    )*};
}
operands! {
    [T: Integer] T: (T, T);
    [T: Integer] T: (T, &T);
    [T: Integer] T: (&T, T);
    [T: Integer] T: (&T, &T);
    [B: Into<Time> + Copy] Time: (Time, B).into();
    [B: Into<Time> + Copy] Time: (&Time, B).into();
    [B: Into<Time> + Copy] Time: (Clock, B).into();
    [B: Into<Time> + Copy] Time: (&Clock, B).into();
    [A: Integer + Into<Time>] Time: (A, Time).into();
    [A: Integer + Into<Time>] Time: (A, Clock).into();
}

macro_rules! operators {
    ($($op:ident $assign:ident $failure:literal)*) => {$(
        #[track_caller]
        pub fn $op<T: Number, A, B>(a: A, b: B) -> T
        where
            (A, B): Operands<T>,
        {
            let (a, b) = (a, b).get();
            a.$op(b).expect($failure)
        }

        /// The right side comes first, as Rust evaluates it first.
        #[track_caller]
        pub fn $assign<T: Number, B>(b: B, a: &mut T)
        where
            (T, B): Operands<T>,
        {
            *a = $op(*a, b);
        }
    )*};
}
operators! {
    add add_assign "attempt to add with overflow"
    sub sub_assign "attempt to subtract with overflow"
    mul mul_assign "attempt to multiply with overflow"
    div div_assign "attempt to divide by zero, or with overflow"
    rem rem_assign "attempt to take a remainder by zero, or with overflow"
}

#[track_caller]
pub fn neg<T: Number + std::ops::Neg, A: Copy>(a: A) -> T
where
    (A, A): Operands<T>,
{
    Number::neg((a, a).get().0).expect("attempt to negate with overflow")
}

/// A cast that keeps every value.
#[diagnostic::on_unimplemented(
    message = "casting `{Self}` to `{To}` could change the value",
    note = "a protocol casts only to a wider integer: use one type throughout, or `unsigned_abs`"
)]
pub trait Widen<To> {
    fn widen(self) -> To;
}

macro_rules! widen {
    ($($from:ty => $($to:ty)*;)*) => {$($(
        impl Widen<$to> for $from {
            #[track_caller]
            fn widen(self) -> $to {
                <$to>::try_from(self).expect("a protocol's numbers are below 2^127")
            }
        }
    )*)*};
}
widen! {
    bool => u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize;
    u8 => u8 u16 u32 u64 u128 usize i16 i32 i64 i128 isize;
    u16 => u16 u32 u64 u128 usize i32 i64 i128;
    u32 => u32 u64 u128 i64 i128;
    u64 => u64 u128 i128;
    usize => usize u64 u128 i128;
    u128 => u128 i128;
    i8 => i8 i16 i32 i64 i128 isize;
    i16 => i16 i32 i64 i128 isize;
    i32 => i32 i64 i128;
    i64 => i64 i128;
    isize => isize i64 i128;
    i128 => i128;
}
