//! Zones as matrices of bounds on the differences of clocks. Each is kept closed under sums.

#![allow(unsafe_code, reason = "`multiversion` calls the version that the processor supports")]

use multiversion::multiversion;

/// `2c` for `< c`, and `2c + 1` for `≤ c`, so that a tighter bound is a smaller number.
pub type Bound = i32;

pub const INFINITY: Bound = Bound::MAX / 2;
/// `≤ 0`
pub const ZERO: Bound = 1;
/// In place of a clock's greatest constant, if it meets none.
pub const UNREAD: i32 = -1;

/// A bound on `left - right`, where clock 0 is always zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Constraint {
    pub left: u16,
    pub right: u16,
    pub bound: Bound,
}

impl Constraint {
    pub fn opposite(self) -> Self {
        Self { left: self.right, right: self.left, bound: 1 - self.bound }
    }

    pub fn is_strict(self) -> bool {
        self.bound & 1 == 0
    }

    pub fn constant(self) -> i32 {
        self.bound >> 1
    }
}

/// `a` is finite.
#[inline(always)]
pub fn sum(a: Bound, b: Bound) -> Bound {
    if b >= INFINITY { INFINITY } else { a.wrapping_add(b).wrapping_sub((a | b) & 1) }
}

#[inline(always)]
fn relax(row: &mut [Bound], detour: Bound, onward: &[Bound]) {
    row.iter_mut().zip(onward).for_each(|(own, &rest)| *own = sum(detour, rest).min(*own));
}

/// A bound as it is stored. One that does not fit is loosened.
pub trait Narrow: Copy + Ord + Send + Sync {
    fn narrow(bound: Bound) -> Self;
    fn widen(self) -> Bound;
}

impl Narrow for i16 {
    #[inline(always)]
    fn narrow(bound: Bound) -> Self {
        bound.clamp(Self::MIN.into(), Self::MAX.into()) as Self
    }

    #[inline(always)]
    fn widen(self) -> Bound {
        if self == Self::MAX { INFINITY } else { self.into() }
    }
}

impl Narrow for i32 {
    #[inline(always)]
    fn narrow(bound: Bound) -> Self {
        bound
    }

    #[inline(always)]
    fn widen(self) -> Bound {
        self
    }
}

#[inline(always)]
pub fn is_within<T: Narrow>(inner: &[T], outer: &[T]) -> bool {
    inner.iter().zip(outer).fold(true, |all, (a, b)| all & (a <= b))
}

#[derive(Clone, Default)]
pub struct Dbm {
    pub size: usize,
    /// Row by row.
    pub bounds: Vec<Bound>,
}

impl Dbm {
    /// The zone of no clocks.
    pub fn point() -> Self {
        Self { size: 1, bounds: vec![ZERO] }
    }

    #[inline(always)]
    pub fn load<T: Narrow>(&mut self, size: usize, stored: &[T]) {
        self.size = size;
        self.bounds.clear();
        self.bounds.extend(stored.iter().map(|bound| bound.widen()));
    }

    #[inline(always)]
    pub fn get(&self, left: usize, right: usize) -> Bound {
        self.bounds[left * self.size + right]
    }

    #[inline(always)]
    fn relax(&mut self, row: usize, detour: Bound, via: usize) {
        let span = |row: usize| row * self.size..(row + 1) * self.size;
        if let Ok([row, onward]) = self.bounds.get_disjoint_mut([span(row), span(via)]) {
            relax(row, detour, onward);
        }
    }

    /// Whether anything is left. If not, the matrix means nothing.
    #[inline(always)]
    pub fn constrain(&mut self, Constraint { left, right, bound }: Constraint) -> bool {
        let (left, right) = (left.into(), right.into());
        if bound >= self.get(left, right) {
            return true;
        } else if sum(bound, self.get(right, left)) < ZERO {
            return false;
        }
        for row in 0..self.size {
            let detour = sum(bound, self.get(row, left));
            if detour < self.get(row, right) {
                self.relax(row, detour, right);
            }
        }
        true
    }

    /// The same for a copy.
    pub fn within(&self, constraints: impl IntoIterator<Item = Constraint>) -> Option<Self> {
        let mut part = self.clone();
        constraints.into_iter().all(|constraint| part.constrain(constraint)).then_some(part)
    }

    /// Makes each clock a copy of one of `old`, plus an offset.
    #[inline(always)]
    pub fn gather(&mut self, old: &Self, sources: &[(usize, i32)]) {
        self.size = sources.len();
        self.bounds.clear();
        for &(left, gain) in sources {
            let row = &old.bounds[left * old.size..][..old.size];
            self.bounds.extend(
                sources
                    .iter()
                    .map(|&(right, loss)| sum((gain.wrapping_sub(loss) << 1) | 1, row[right])),
            );
        }
    }

    /// Lets time pass for as long as these constraints allow, which the zone meets.
    #[inline(always)]
    pub fn delay(&mut self, invariant: impl Iterator<Item = Constraint> + Clone) {
        for row in self.bounds.chunks_exact_mut(self.size).skip(1) {
            let ceilings = invariant.clone().filter(|constraint| constraint.right == 0);
            let limits = ceilings.map(|ceiling| sum(ceiling.bound, row[usize::from(ceiling.left)]));
            row[0] = limits.min().unwrap_or(INFINITY);
        }
    }

    /// Adds every point from which a delay leads into it.
    pub fn rewind(&mut self) {
        for clock in 1..self.size {
            self.bounds[clock] =
                (1..self.size).map(|other| self.get(other, clock)).fold(ZERO, Bound::min);
        }
    }

    /// Extra⁺ of Behrmann, Bouyer, Larsen and Pelánek (2006), given the greatest constant that each
    /// clock meets as a lower bound, and as an upper one.
    #[inline(always)]
    pub fn extrapolate(&mut self, lower: &[i32], upper: &[i32]) {
        let (floors, rows) = self.bounds.split_at_mut(self.size);
        let is_past = |floor: Bound, limit: i32| (floor >> 1).wrapping_neg() > limit;
        let mut has_changed = false;
        for (left, row) in (1..).zip(rows.chunks_exact_mut(self.size)) {
            let most = if is_past(floors[left], lower[left]) {
                Bound::MIN
            } else {
                (lower[left] << 1) | 1
            };
            row[left] = INFINITY;
            for ((bound, &floor), &limit) in row.iter_mut().zip(&*floors).zip(upper) {
                let loosened =
                    if (*bound > most) | is_past(floor, limit) { INFINITY } else { *bound };
                has_changed |= std::mem::replace(bound, loosened) != loosened;
            }
            row[left] = ZERO;
        }
        for (floor, &limit) in floors.iter_mut().zip(upper) {
            if is_past(*floor, limit) {
                (*floor, has_changed) = ((-limit << 1).min(ZERO), true);
            }
        }
        if has_changed {
            close(self);
        }
    }

    /// A set of bits, which has all those of any zone that holds this one.
    #[inline(always)]
    pub fn signature(&self) -> u64 {
        let word = |bounds: &[Bound]| {
            bounds
                .iter()
                .zip(0u32..)
                .fold(0, |bits, (&bound, bit)| bits | u64::from(bound <= ZERO).wrapping_shl(bit))
        };
        self.bounds.chunks(64).map(word).fold(0, |all, bits| all | bits)
    }

    /// Its finite bounds.
    pub fn constraints(&self) -> impl Iterator<Item = Constraint> {
        let all = self.bounds.iter().enumerate().map(|(position, &bound)| Constraint {
            left: (position / self.size) as u16,
            right: (position % self.size) as u16,
            bound,
        });
        all.filter(|constraint| constraint.left != constraint.right && constraint.bound < INFINITY)
    }

    /// Zones that hold its points outside the other.
    pub fn without(mut self, other: &Self) -> Vec<Self> {
        if self.within(other.constraints()).is_none() {
            return vec![self];
        }
        let cut = |constraint: Constraint| {
            let outside = self.within([constraint.opposite()]);
            self.constrain(constraint);
            outside
        };
        other.constraints().filter_map(cut).collect()
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn close(zone: &mut Dbm) {
    for via in 0..zone.size {
        let onward = &zone.bounds[via * zone.size..][..zone.size];
        if onward.iter().filter(|&&bound| bound < INFINITY).count() > 1 {
            for row in 0..zone.size {
                let detour = zone.get(row, via);
                if detour < INFINITY {
                    zone.relax(row, detour, via);
                }
            }
        }
    }
}
