//! Many states of the same sizes at once: a word for each ground atom, and a bit in it for each.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use fastrand::Rng;

/// One bit for each state.
#[derive(Clone, Copy, PartialEq)]
#[repr(align(64))]
pub struct Lanes([u64; 8]);

macro_rules! bitwise {
    ($($name:ident $method:ident)*) => {$(
        impl $name for Lanes {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(std::array::from_fn(|i| self.0[i].$method(other.0[i])))
            }
        }
    )*};
}
bitwise!(BitAnd bitand BitOr bitor BitXor bitxor);

impl Not for Lanes {
    type Output = Self;
    #[inline(always)]
    fn not(self) -> Self {
        self ^ Self::ALL
    }
}

impl Lanes {
    pub const COUNT: usize = 512;
    pub const NONE: Self = Self([0; 8]);
    pub const ALL: Self = Self([u64::MAX; 8]);

    #[inline(always)]
    pub fn splat(truth: bool) -> Self {
        Self([u64::from(truth).wrapping_neg(); 8])
    }

    pub fn of(bits: impl Iterator<Item = bool>) -> Self {
        let mut lanes = Self::NONE;
        bits.enumerate()
            .for_each(|(lane, bit)| lanes.0[lane / 64] |= u64::from(bit) << (lane % 64));
        lanes
    }

    pub fn first(count: usize) -> Self {
        Self(std::array::from_fn(|i| !u64::MAX.unbounded_shl(count.saturating_sub(64 * i) as u32)))
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize) {
        self.0[lane / 64] |= 1 << (lane % 64);
    }

    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(usize)) {
        for (i, mut word) in self.0.into_iter().enumerate() {
            while word != 0 {
                visit(64 * i + word.trailing_zeros() as usize);
                word &= word - 1;
            }
        }
    }

    pub fn random(rng: &mut Rng) -> Self {
        Self(std::array::from_fn(|_| rng.u64(..)))
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> bool {
        self.0[lane / 64] >> (lane % 64) & 1 == 1
    }

    pub fn count(self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    pub fn iter(self) -> impl Iterator<Item = usize> {
        (0..8).flat_map(move |i| ones(self.0[i].into()).map(move |bit| 64 * i + bit))
    }

    /// `then` in these lanes, and `otherwise` in the rest.
    #[inline(always)]
    pub fn select(self, then: Self, otherwise: Self) -> Self {
        (self & then) | (!self & otherwise)
    }
}

/// The positions of the bits that are set.
pub fn ones(mut bits: u128) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        position
    })
}
