//! The explorer, which visits every state of a finite instance.
//!
//! The IR becomes a circuit over the bits of a state. A field has room for the integers that it has
//! been seen to hold, and when it needs more, the world is compiled and searched again.

mod arguments;
mod bundle;
mod circuit;
mod compile;
mod crosscheck;
mod cycles;
mod fair;
mod levels;
mod machine;
mod packing;
mod readings;
mod store;
mod symmetry;
mod universe;
mod world;
mod zones;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use quorate_dsl::ir::{Field, Instance, IntTy, Liveness, Sort, Ty, Value};
use quorate_dsl::options::Options;
use serde_json::json;

use self::cycles::Cycles;
use self::levels::Levels;
use self::machine::Machine;
use self::packing::{Packing, Stray};
pub use self::universe::Universe;
use self::world::World;
#[cfg(feature = "trials")]
pub use self::world::families;
pub use self::zones::Zone;
use crate::budget::Budget;
use crate::lower::{Goal, NO_PANIC, Step, System};
use crate::solver::Stopped;
use crate::threads;
use crate::trace::{Cycle, Trace};

const MEMORY_MEBIBYTES: u32 = 2048;
/// The most integers that one field has room for.
const MAX_INTEGERS: usize = 4096;

/// The same for a field without a range in a timed model, which the solvers then take over.
const MAX_TIMED_INTEGERS: usize = 256;
/// A field of a range that is this short has room for all of it from the start.
const SHORT_RANGE: i128 = 32;
const SCATTERED: usize = 24;

/// Why an exploration stopped early.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Limit {
    #[error("it reached its limit of {0} MiB")]
    Memory(usize),
    #[error("{0} has too many cases at these sizes")]
    TooLarge(String),
    #[error("`{0}` takes over {MAX_INTEGERS} different integers")]
    Integers(String),
    #[error("zones do not apply, as {0}")]
    BeyondZones(String),
    #[error("a spec makes more calls than the evaluator follows")]
    Spec,
    #[error("its code for `{0}` differs from the model, which is a bug in Quorate")]
    Mismatch(&'static str),
    #[error("{0}")]
    Stopped(Stopped),
}

/// A kind of state from which a run cannot go on.
#[derive(Clone, Copy, PartialEq)]
pub enum Halt {
    /// No action is enabled, now or after any delay.
    Deadlock,
    /// No action is enabled, and no time can pass.
    Timelock,
}

/// How the search of one world ends.
enum End {
    Exhausted,
    /// These need room.
    Outgrown(Vec<Stray>),
    Violation(usize, Trace),
    Cycle(Cycle),
}

/// States of which none breaks a goal.
#[derive(Clone)]
pub struct Exploration {
    /// Not counting the clocks.
    pub states: u64,
    /// If the model is timed.
    pub zones: Option<u64>,
    /// For each action: whether it fires in one of them.
    pub fired: Vec<bool>,
    /// What was left out on purpose.
    pub gaps: Vec<String>,
    pub limit: Option<Limit>,
    /// If it stopped early: the fields that vary most, with how many values each had in a sample.
    pub growth: Vec<(String, usize)>,
}

impl Exploration {
    /// Whether they are all the reachable states, up to renaming.
    pub fn is_complete(&self) -> bool {
        self.states > 0 && self.gaps.is_empty() && self.limit.is_none()
    }
}

struct Explorer<'a> {
    system: &'a System,
    goals: &'a [Goal],
    options: &'a Options,
    budget: &'a Budget<'a>,
    halt: Option<Halt>,
    /// If fair cycles are sought: the property, whether its premise has been met, and one that breaks it.
    liveness: Option<&'a Liveness>,
    has_premise: bool,
    cycle: Option<Cycle>,
    /// Sizes for sorts that the options leave open.
    open: BTreeMap<Sort, u32>,
    zones: u64,
    /// If they are wanted: the zones, and how many is too many.
    listing: Option<(Vec<Zone>, usize)>,
    cores: usize,
    memory: usize,
    machines: usize,
    states: u64,
    fired: Vec<bool>,
    gaps: Vec<String>,
    variety: Vec<usize>,
    shortest: Option<(usize, Trace)>,
}

/// The error is a goal with a run that breaks it, or the number after the last goal with a run that
/// halts. In an untimed model, that run is a shortest unless a limit was reached.
pub fn explore(
    system: &System,
    (goals, halt): (&[Goal], Option<Halt>),
    options: &Options,
    budget: &Budget,
) -> Result<Exploration, (usize, Trace)> {
    let mut explorer = Explorer { halt, ..Explorer::new(system, goals, options, budget) };
    let limit = explorer.every_world().err();
    let Explorer { states, zones, fired, gaps, variety, shortest, .. } = explorer;
    let (zones, gaps) =
        (system.model.is_timed().then_some(zones), gaps.into_iter().unique().collect());
    let fields = system.model.state.fields().iter().map(|field| field.name.clone());
    let growth = fields
        .zip(variety)
        .filter(|(_, count)| *count > 1)
        .sorted_by_key(|(_, count)| Reverse(*count))
        .take(3)
        .collect();
    budget.observer.event("exploration", || json!({ "states": states, "zones": zones }));
    shortest.map_or(Ok(Exploration { states, zones, fired, gaps, limit, growth }), Err)
}

/// The states, with whether the premise is true in any. The error is a fair run that breaks the property.
/// Sorts without a size get each small one.
pub fn cycles(
    system: &System,
    liveness: &Liveness,
    options: &Options,
    budget: &Budget,
) -> Result<(Exploration, bool), Box<Cycle>> {
    let mut explorer = Explorer::new(system, &[], options, budget);
    explorer.liveness = Some(liveness);
    let mut open = system.model.sorts();
    open.retain(|sort| options.sizes.iter().all(|(name, _)| name != sort.name));
    explorer.gaps.extend(open.iter().map(|sort| format!("{} up to {}", sort.name, world::SIZE)));
    let all = open.iter().map(|_| 1..=world::SIZE).multi_cartesian_product();
    let mut limit = None;
    for sizes in all.sorted_by_key(|sizes| sizes.iter().sum::<u32>()) {
        explorer.open = open.iter().copied().zip(sizes).collect();
        limit = limit.or(explorer.every_world().err());
        explorer.cycle.take().map_or(Ok(()), |cycle| Err(Box::new(cycle)))?;
    }
    let Explorer { states, fired, gaps, has_premise, .. } = explorer;
    let gaps = gaps.into_iter().unique().collect();
    Ok((Exploration { states, zones: None, fired, gaps, limit, growth: Vec::new() }, has_premise))
}

/// All the arguments that an action can accept in one of these states, unless there are too many.
pub fn choices(
    system: &System,
    action: usize,
    (instance, states): (&Instance, &[Value]),
    budget: &Budget,
) -> Option<Vec<Vec<Value>>> {
    let held = states.iter().flat_map(universe::integers).chain([0]).collect();
    let integers = arguments::integers(system, budget, &system.actions[action], &held)?;
    let params = &system.model.actions[action].routine.params;
    Universe { instance, integers: &integers }.lists(params.iter().map(|param| &param.ty))
}

/// Zones that hold every reachable state and break no goal, if there are no more than `most`.
pub fn zones(
    system: &System,
    goals: &[Goal],
    options: &Options,
    budget: &Budget,
    most: usize,
) -> Option<Vec<Zone>> {
    let options = Options { symmetry: Some(false), ..options.clone() };
    let mut explorer = Explorer::new(system, goals, &options, budget);
    explorer.listing = Some((Vec::new(), most));
    explorer.every_world().ok().filter(|()| explorer.shortest.is_none())?;
    explorer.listing.map(|(zones, _)| zones)
}

impl<'a> Explorer<'a> {
    fn new(
        system: &'a System,
        goals: &'a [Goal],
        options: &'a Options,
        budget: &'a Budget,
    ) -> Self {
        Self {
            system,
            goals,
            options,
            budget,
            halt: None,
            liveness: None,
            has_premise: false,
            cycle: None,
            open: BTreeMap::new(),
            zones: 0,
            listing: None,
            cores: options.threads.map_or_else(threads::cores, |count| count as usize),
            memory: options.memory.unwrap_or(MEMORY_MEBIBYTES) as usize,
            machines: 0,
            states: 0,
            fired: vec![false; system.actions.len()],
            gaps: Vec::new(),
            variety: Vec::new(),
            shortest: None,
        }
    }

    fn every_world(&mut self) -> Result<(), Limit> {
        let (system, model, pins) = (self.system, &self.system.model, &self.options.pins);
        if let Some(seq) = model.types().iter().find(|ty| ty.sequenced().is_some()) {
            return Err(Limit::TooLarge(format!("`{seq}`")));
        } else if model.is_timed() {
            zones::refuse_unfit(system, self.goals)
                .map_err(|cause| Limit::BeyondZones(cause.into()))?;
        }
        let is_pinned = |param: &quorate_dsl::ir::Local| {
            !param.ty.has_integers() || pins.arguments.contains_key(&*param.name)
        };
        let integers = match model.is_relational() || model.init.params.iter().all(is_pinned) {
            true => BTreeSet::new(),
            false => self.arguments(&system.init, &[0].into())?,
        };
        let minds_refusals = self.halt.is_some() || self.liveness.is_some();
        for instance in
            world::instances(system, (pins, &self.open), minds_refusals, &mut self.gaps)?
        {
            let lists = |types: Vec<&Ty>| match model.is_relational() {
                true => arguments::starts(system, self.budget),
                false => Universe { instance: &instance, integers: &integers }.lists(types),
            };
            let (worlds, panic) =
                world::worlds(model, &instance, pins, lists, self.options.symmetry != Some(false))?;
            if let Some(violation) =
                self.goals.iter().position(|goal| goal.name == NO_PANIC).zip(panic)
            {
                self.shortest = Some(violation);
                return Ok(());
            }
            worlds.iter().try_for_each(|world| self.search(world))?;
        }
        Ok(())
    }

    /// The integers to try in the arguments of a step.
    fn arguments(&mut self, step: &Step, held: &BTreeSet<i128>) -> Result<BTreeSet<i128>, Limit> {
        if let Some(all) = arguments::integers(self.system, self.budget, step, held) {
            return Ok(all);
        } else if self.system.model.is_timed() {
            return Err(Limit::BeyondZones(format!(
                "`{}` takes integers without a limit",
                step.name
            )));
        }
        self.gaps.push(format!("only some integers as arguments of {}", step.name));
        Ok(match self.options.bound.map(i128::from) {
            Some(bound) => {
                (-bound..=bound).take(2 * MAX_INTEGERS).chain(held.iter().copied()).collect()
            }
            None => self.system.signature.integers.clone(),
        })
    }

    fn search(&mut self, world: &World) -> Result<(), Limit> {
        let (system, fields) = (self.system, self.system.model.state.fields());
        let initial = |field: usize| match fields[field].ty {
            Ty::Int(IntTy { min: Some(min), max: Some(max), .. }) if max - min < SHORT_RANGE => {
                (min..=max).collect()
            }
            _ => {
                let starts = world.starts.keys();
                starts
                    .flat_map(|state| universe::integers(&state.as_data().1[field]))
                    .chain([0])
                    .collect()
            }
        };
        let mut room: Vec<BTreeSet<i128>> = (0..fields.len()).map(initial).collect();
        let (before, gaps) = ((self.states, self.zones), self.gaps.len());
        while self.cycle.is_none() && (self.shortest.is_none() || !system.model.is_timed()) {
            let held = room.iter().flatten().copied().collect();
            self.gaps.truncate(gaps);
            let arguments: Vec<_> =
                system.actions.iter().map(|action| self.arguments(action, &held)).try_collect()?;
            let packing = Packing::new(&system.model.state, world, &room)?;
            (self.states, self.zones) = before;
            self.machines += 1;
            let length = self.shortest.as_ref().map_or(usize::MAX, |(_, trace)| trace.calls.len());
            let end = match system.model.is_timed() {
                true => zones::search(self, world, packing, &arguments),
                false => self.by_levels(world, packing, &arguments, length),
            };
            let strays = match end? {
                End::Exhausted => break,
                End::Cycle(cycle) => {
                    self.cycle = Some(cycle);
                    break;
                }
                End::Violation(goal, trace) => {
                    self.shortest = (trace.calls.len() < length)
                        .then_some((goal, trace))
                        .or(self.shortest.take());
                    break;
                }
                End::Outgrown(strays) => strays,
            };
            for Stray { field, value, .. } in strays {
                let Field { name, ty, .. } = &fields[field];
                let is_endless = ty.any(|ty| matches!(ty, Ty::Int(int) if int.max.is_none()));
                if room[field].len() >= MAX_INTEGERS {
                    return Err(Limit::Integers(name.clone()));
                } else if system.model.is_timed()
                    && is_endless
                    && room[field].len() >= MAX_TIMED_INTEGERS
                {
                    return Err(Limit::BeyondZones(format!("`{name}` seems to have no limit")));
                }
                universe::integers(&value)
                    .into_iter()
                    .for_each(|n| self.widen(&mut room[field], n));
            }
        }
        Ok(())
    }

    fn by_levels(
        &mut self,
        world: &World,
        packing: Packing,
        arguments: &[BTreeSet<i128>],
        length: usize,
    ) -> Result<End, Limit> {
        let machine = Machine::new(self, world, packing, arguments)?;
        self.budget.charge(20_000 + 30 * (machine.cost + machine.size()) as u64);
        if self.machines.is_power_of_two() {
            crosscheck::crosscheck(self.system, self.goals, world, &machine)
                .map_err(Limit::Mismatch)?;
        }
        if self.liveness.is_some() {
            return Cycles::new(self, &machine, world).search(self);
        }
        let mut levels = Levels::new(&machine, world);
        let end = levels.search(self, length);
        self.states += levels.count;
        end.inspect_err(|_| self.variety = levels.variety())
    }

    fn is_within_bound(&self, n: i128) -> bool {
        self.options.bound.is_none_or(|bound| n.unsigned_abs() <= u128::from(bound))
    }

    /// Whether a step that stores this is to be taken.
    fn admits(&mut self, stray: &Stray) -> bool {
        let admits = universe::integers(&stray.value).into_iter().all(|n| self.is_within_bound(n));
        let gap = || {
            format!(
                "{} within {}",
                self.system.model.state.fields()[stray.field].name,
                self.options.bound.unwrap_or(0)
            )
        };
        if !admits && !self.gaps.contains(&gap()) {
            self.gaps.push(gap());
        }
        admits
    }

    /// Makes room for `n`, and for more at the same pace, so that a counter takes few restarts.
    fn widen(&self, room: &mut BTreeSet<i128>, n: i128) {
        let (low, high) =
            room.iter().chain([&n]).copied().minmax().into_option().expect("it has zero");
        if room.contains(&n) {
            return;
        }
        // Values that come at no steady pace would take a restart each.
        if room.len() >= SCATTERED && high.abs_diff(low) < MAX_INTEGERS as u128 / 4 {
            let spare = |end: i128| if end == n { (high - low) / 2 } else { 0 };
            let all = low.saturating_sub(spare(low))..=high.saturating_add(spare(high));
            return room.extend(all.filter(|&n| self.is_within_bound(n)));
        }
        let nearest =
            room.iter().copied().min_by_key(|known| known.abs_diff(n)).expect("it has zero");
        let pace = n.saturating_sub(nearest);
        let behind = std::iter::successors(Some(nearest), |known| known.checked_sub(pace));
        let count =
            if pace == 0 { 0 } else { behind.take_while(|known| room.contains(known)).count() };
        room.extend(
            std::iter::successors(Some(n), |n| n.checked_add(pace))
                .take(count)
                .filter(|&n| self.is_within_bound(n)),
        );
    }
}
