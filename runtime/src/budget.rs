//! Limits on a search. They count work, so that a result does not depend on the machine.

use std::cell::Cell;
use std::time::{Duration, Instant};

use quorate_dsl::options::Options;

use crate::observer::Observer;
use crate::solver::Stopped;

const FUEL: u32 = 200_000;
const EFFORT: u32 = 5_000_000;

/// The elementary steps in one unit of fuel, which is about a millisecond.
const WORK_PER_FUEL: u64 = 200_000;

/// The same in one of Z3's resource units.
pub const WORK_PER_RESOURCE: u64 = 100;
/// A backstop for a search with the default fuel. It grows with the fuel.
const CLOCK: Duration = Duration::from_secs(600);

pub struct Budget<'a> {
    pub observer: &'a Observer,
    /// Z3's resource units for one query.
    pub effort: u32,
    pub fuel: u32,
    work: Cell<u64>,
    /// The fuel at which the present part of the search stops.
    limit: Cell<u32>,
    started: Instant,
}

pub fn effort(options: &Options) -> u32 {
    options.effort.unwrap_or(EFFORT)
}

impl<'a> Budget<'a> {
    pub fn new(options: &Options, observer: &'a Observer) -> Self {
        let fuel = options.fuel.unwrap_or(FUEL);
        Self {
            observer,
            effort: effort(options),
            fuel,
            work: Cell::new(0),
            limit: Cell::new(fuel),
            started: Instant::now(),
        }
    }

    pub fn divide(&mut self, divisor: u32) {
        self.fuel /= divisor;
        self.limit.set(self.fuel);
    }

    /// The SAT solver's budget for one query.
    pub fn conflicts(&self) -> u64 {
        u64::from(self.effort / 100).max(1)
    }

    /// The same for Z3, which must not go far past the end of the fuel.
    pub fn effort_left(&self) -> u32 {
        self.effort_within(1)
    }

    /// The same for a query that is worth several.
    pub fn effort_within(&self, queries: u32) -> u32 {
        let left = u64::from(self.left()) * WORK_PER_FUEL;
        u64::from(self.effort.saturating_mul(queries)).min(left / WORK_PER_RESOURCE / 4 + 1) as u32
    }

    pub fn spent(&self) -> u32 {
        u32::try_from(self.work.get() / WORK_PER_FUEL).unwrap_or(u32::MAX)
    }

    /// The fuel that the present part of the search has left.
    pub fn left(&self) -> u32 {
        self.limit.get().saturating_sub(self.spent())
    }

    pub fn charge(&self, work: u64) {
        self.work.set(self.work.get().saturating_add(work));
    }

    pub fn check(&self) -> Result<(), Stopped> {
        let clock = CLOCK * (self.fuel / FUEL).max(1);
        if self.observer.is_cancelled() {
            Err(Stopped::Cancelled)
        } else if self.started.elapsed() > clock {
            Err(Stopped::Clock(clock.as_secs()))
        } else if self.spent() >= self.limit.get() {
            Err(Stopped::Fuel(self.fuel))
        } else {
            Ok(())
        }
    }

    /// Runs a part of the search on this much fuel, whether more or less is left.
    pub fn grant<T>(&self, fuel: u32, part: impl FnOnce() -> T) -> T {
        let outer = self.limit.replace(self.spent().saturating_add(fuel));
        let result = part();
        self.limit.set(outer);
        result
    }
}
