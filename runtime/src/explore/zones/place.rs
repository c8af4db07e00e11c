//! What a discrete state means for its zones. Many states share one such place.

use itertools::Itertools;

use super::super::Halt;
use super::dbm::{Bound, Constraint, Dbm, INFINITY, UNREAD, ZERO};
use super::draft::Renaming;
use super::horizons::Horizon;

/// A clock takes the reading of another, or of clock 0, plus an offset.
#[derive(Clone, Copy)]
pub struct Update {
    pub clock: u16,
    pub source: u16,
    pub offset: i32,
}

impl Update {
    #[inline(always)]
    pub fn of(clock: u16, updates: &[Self]) -> Self {
        let made = updates.iter().find(|update| update.clock == clock);
        made.copied().unwrap_or(Self { clock, source: clock, offset: 0 })
    }
}

/// Its zones have a row for each live clock alone. Its constraints name clocks, and not rows.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Place {
    /// The clock of each row.
    pub live: Vec<u16>,
    /// The horizons of each row.
    lower: Vec<i32>,
    upper: Vec<i32>,
    /// The row of each clock, or zero.
    rows: Vec<u16>,
    pub invariant: Vec<Constraint>,
    /// Whether the invariant is false, whatever the clocks read.
    pub is_closed: bool,
    pub is_urgent: bool,
    /// A goal is broken wherever these hold.
    pub breaches: Vec<(usize, Vec<Constraint>)>,
    /// The renamings that keep the discrete state, and move some live clocks.
    pub swaps: Vec<u16>,
}

/// Buffers for the way from one zone to the next.
#[derive(Default)]
pub struct Passage {
    pub before: Dbm,
    pub after: Dbm,
    sources: Vec<(usize, i32)>,
}

/// A goal is broken on arrival where these hold, or else after a delay.
pub struct Finding {
    pub goal: usize,
    pub constraints: Vec<Constraint>,
    pub waits: bool,
}

impl Place {
    /// The place before any initial state.
    pub fn origin() -> Self {
        let mut place = Self::default();
        place.reset(std::iter::empty());
        place
    }

    /// Keeps the buffers, and forgets the rest.
    #[inline(always)]
    pub fn reset(&mut self, horizons: impl Iterator<Item = Horizon>) {
        let Self { live, lower, upper, rows, invariant, breaches, swaps, .. } = self;
        [&mut *live, rows, swaps].into_iter().for_each(Vec::clear);
        [&mut *lower, upper].into_iter().for_each(Vec::clear);
        invariant.clear();
        breaches.clear();
        for (horizon, clock) in [[0; 2]].into_iter().chain(horizons).zip(0..) {
            if horizon == [UNREAD; 2] {
                rows.push(0);
            } else {
                rows.push(live.len() as u16);
                live.push(clock);
                lower.push(horizon[0]);
                upper.push(horizon[1]);
            }
        }
    }

    pub fn is_shuffled_by(&self, sources: &[u16]) -> bool {
        let mut moved = self
            .live
            .iter()
            .map(|&clock| sources[usize::from(clock)])
            .zip(&self.live)
            .filter(|(a, b)| a != *b)
            .peekable();
        moved.peek().is_some() && moved.all(|(source, _)| self.rows[usize::from(source)] != 0)
    }

    #[inline(always)]
    fn row(&self, clock: u16) -> u16 {
        let row = self.rows[usize::from(clock)];
        assert!(row != 0 || clock == 0, "a clock that is read is live");
        row
    }

    #[inline(always)]
    pub fn local(&self, constraint: &Constraint) -> Constraint {
        Constraint {
            left: self.row(constraint.left),
            right: self.row(constraint.right),
            ..*constraint
        }
    }

    pub fn global(&self, constraint: Constraint) -> Constraint {
        let [left, right] =
            [constraint.left, constraint.right].map(|row| self.live[usize::from(row)]);
        Constraint { left, right, ..constraint }
    }

    #[inline(always)]
    fn all(&self, constraints: &[Constraint]) -> impl Iterator<Item = Constraint> + Clone {
        constraints.iter().map(|constraint| self.local(constraint))
    }

    /// Takes an edge from `passage.before` to `passage.after`, if it is enabled.
    #[inline(always)]
    pub fn leave(
        &self,
        guard: &[Constraint],
        updates: &[Update],
        target: &Self,
        passage: &mut Passage,
    ) -> bool {
        if !self.all(guard).all(|constraint| passage.before.constrain(constraint)) {
            return false;
        }
        let updates = target.live.iter().map(|&clock| Update::of(clock, updates));
        passage.sources.clear();
        passage
            .sources
            .extend(updates.map(|update| (usize::from(self.row(update.source)), update.offset)));
        passage.after.gather(&passage.before, &passage.sources);
        true
    }

    /// Lets time pass in a zone that has just arrived, if any of it may stay. Where invariants are
    /// not enforced, as in Rust, a state that breaks one is reached all the same.
    #[inline(always)]
    pub fn enter(&self, zone: &mut Dbm, is_enforced: bool) -> Result<bool, Finding> {
        if !is_enforced {
            self.judge(zone, false)?;
        }
        if self.is_closed || !self.all(&self.invariant).all(|constraint| zone.constrain(constraint))
        {
            return Ok(false);
        } else if !self.is_urgent {
            zone.delay(self.all(&self.invariant));
        }
        self.judge(zone, !self.is_urgent).map(|()| true)
    }

    #[inline(always)]
    fn judge(&self, zone: &Dbm, waits: bool) -> Result<(), Finding> {
        let mut breaches = self.breaches.iter();
        let found = breaches.find(|(_, constraints)| zone.within(self.all(constraints)).is_some());
        found
            .cloned()
            .map_or(Ok(()), |(goal, constraints)| Err(Finding { goal, constraints, waits }))
    }

    #[inline(always)]
    pub fn extrapolate(&self, zone: &mut Dbm) {
        zone.extrapolate(&self.lower, &self.upper);
    }

    /// Sorts the clocks of processes that are otherwise alike. `note` gets each swap that is made.
    pub fn sort(&self, zone: &mut Dbm, renamings: &[Renaming], mut note: impl FnMut(u16)) {
        let key = |row: usize| {
            let count = |test: &dyn Fn(Bound) -> bool| {
                (0..zone.size).filter(|&other| test(zone.get(row, other))).count()
            };
            (
                count(&|bound| bound <= ZERO),
                count(&|bound| bound < INFINITY),
                zone.get(0, row),
                zone.get(row, 0),
            )
        };
        let (keys, mut order) =
            ((0..zone.size).map(key).collect_vec(), (0..zone.size).collect_vec());
        for &swap in &self.swaps {
            let sources = &renamings[usize::from(swap)].sources;
            let swapped = self
                .live
                .iter()
                .map(|&clock| order[usize::from(self.row(sources[usize::from(clock)]))]);
            if swapped.clone().map(|row| keys[row]).gt(order.iter().map(|&row| keys[row])) {
                order = swapped.collect();
                note(swap);
            }
        }
        zone.gather(&zone.clone(), &order.into_iter().map(|row| (row, 0)).collect_vec());
    }

    /// The constraints under which an edge from here is enabled, and leads to a state that meets its invariant.
    pub fn enabling(
        guard: &[Constraint],
        updates: &[Update],
        target: &Self,
    ) -> Option<Vec<Constraint>> {
        let pulled = target.invariant.iter().map(|constraint| {
            let [left, right] =
                [constraint.left, constraint.right].map(|clock| Update::of(clock, updates));
            Constraint {
                left: left.source,
                right: right.source,
                bound: constraint.bound - 2 * (left.offset - right.offset),
            }
        });
        (!target.is_closed).then(|| guard.iter().copied().chain(pulled).collect())
    }

    /// A part of the zone in which a run halts, given when each edge is enabled.
    pub fn halting(&self, zone: &Dbm, edges: &[Vec<Constraint>], halt: Halt) -> Option<Dbm> {
        let zone = zone.within(self.all(&self.invariant))?;
        let ceilings =
            self.all(&self.invariant).filter(|ceiling| ceiling.right == 0 && !ceiling.is_strict());
        let mut parts = match halt == Halt::Deadlock || self.is_urgent {
            true => vec![zone.clone()],
            false => ceilings
                .filter_map(|ceiling| {
                    zone.within([Constraint { bound: ceiling.bound - 1, ..ceiling }.opposite()])
                })
                .collect(),
        };
        for mut enabled in edges.iter().filter_map(|edge| zone.within(self.all(edge))) {
            if halt == Halt::Deadlock && !self.is_urgent {
                enabled.rewind();
            }
            parts = parts.into_iter().flat_map(|part| part.without(&enabled)).collect();
        }
        parts.pop()
    }
}
