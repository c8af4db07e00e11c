//! Limits on a search. They count work, so that a result does not depend on the machine.

use std::cell::Cell;
use std::time::{Duration, Instant};

use quorate_dsl::options::Options;

use crate::observer::Observer;
use crate::solver::Stopped;

const FUEL: u32 = 200_000;
const EFFORT: u32 = 5_000_000;

/// A backstop for a search with the default fuel. It grows with the fuel.
const CLOCK: Duration = Duration::from_secs(600);

pub struct Budget<'a> {
    pub observer: &'a Observer,
    /// Z3's resource units for one query.
    pub effort: u32,
    fuel: u32,
    spent: Cell<u32>,
    started: Instant,
}

pub fn effort(options: &Options) -> u32 {
    options.effort.unwrap_or(EFFORT)
}

impl<'a> Budget<'a> {
    /// What a query over all sizes costs. One over small sizes costs 1.
    pub const UNBOUNDED_QUERY: u32 = 20;

    pub fn new(options: &Options, observer: &'a Observer) -> Self {
        let fuel = options.fuel.unwrap_or(FUEL);
        Self {
            observer,
            effort: effort(options),
            fuel,
            spent: Cell::new(0),
            started: Instant::now(),
        }
    }

    /// The SAT solver's budget for one query.
    pub fn conflicts(&self) -> u64 {
        u64::from(self.effort / 25).max(1)
    }

    pub fn spend(&self, cost: u32) -> Result<(), Stopped> {
        let clock = CLOCK * (self.fuel / FUEL).max(1);
        if self.observer.is_cancelled() {
            return Err(Stopped::Cancelled);
        } else if self.started.elapsed() > clock {
            return Err(Stopped::Clock(clock.as_secs()));
        } else if self.spent.get() >= self.fuel {
            return Err(Stopped::Fuel(self.fuel));
        }
        self.spent.set(self.spent.get().saturating_add(cost));
        self.observer.count_query();
        Ok(())
    }
}
