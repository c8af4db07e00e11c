//! Zone search: the explorer's packed states and circuits, with a matrix for the clocks of each state.

mod automaton;
mod crosscheck;
mod dbm;
mod draft;
mod horizons;
mod place;
mod residue;
mod run;
mod search;
mod store;

use std::collections::BTreeSet;

use quorate_dsl::ir::{Instance, PropertyKind, Rational, Ty, Value};
use quorate_dsl::options::TimeMode;

use self::automaton::Automaton;
use self::dbm::Constraint;
use self::draft::Draft;
use self::search::Search;
use super::packing::Packing;
use super::world::World;
use super::{End, Explorer, Limit};
use crate::lower::{Goal, System};

/// States that differ in their clocks alone.
pub struct Zone {
    pub instance: Instance,
    /// One of them, but that each clock reads its own number, from 1.
    pub state: Value,
    /// The one clock less the other is below this, or at most this. Clock 0 is zero.
    pub bounds: Vec<([usize; 2], Rational, bool)>,
}

impl Zone {
    fn new(
        world: &World,
        state: Value,
        constraints: impl Iterator<Item = Constraint>,
        scale: i64,
    ) -> Self {
        let bounds = constraints.map(|bound| {
            (
                [bound.left.into(), bound.right.into()],
                Rational::new(bound.constant().into(), scale),
                bound.is_strict(),
            )
        });
        Self { instance: world.instance.clone(), state, bounds: bounds.collect() }
    }
}

/// What can be said against zones before anything is compiled.
pub(super) fn refuse_unfit(system: &System, goals: &[Goal]) -> Result<(), &'static str> {
    let model = &system.model;
    let is_dense = |ty: &Ty| match ty {
        Ty::Set(key) => key.any(Ty::is_real),
        Ty::Map(key, _) => key.any(Ty::is_number),
        _ => false,
    };
    let is_asked = |name| goals.iter().any(|goal| goal.name == name);
    let mut properties = model.properties.iter();
    match &model.timing.wait {
        _ if model.timing.mode != TimeMode::default() => {
            Err("time is in another mode than the default")
        }
        Some(wait) if wait.params.len() > 1 => Err("clocks drift"),
        _ if model.types().iter().any(is_dense) => Err("a collection has numbers for keys"),
        _ if model
            .specs
            .iter()
            .any(|spec| spec.routine().params.iter().any(|param| param.ty.any(Ty::is_real))) =>
        {
            Err("a spec takes a time")
        }
        _ if properties.clone().any(|property| property.kind == PropertyKind::Step) => {
            Err("a property is about steps")
        }
        _ if properties
            .any(|property| property.is_deadline && !is_asked(property.routine.name)) =>
        {
            Err("a condition on time is broken")
        }
        _ => Ok(()),
    }
}

pub(super) fn search(
    explorer: &mut Explorer,
    world: &World,
    packing: Packing,
    integers: &[BTreeSet<i128>],
) -> Result<End, Limit> {
    let draft = Draft::new(explorer, world, &packing, integers)?;
    let automaton = Automaton::new(explorer, world, packing, draft)?;
    explorer.budget.charge(20_000 + 100 * automaton.cost as u64);
    if explorer.machines.is_power_of_two() {
        crosscheck::crosscheck(explorer.system, world, &automaton)?;
    }
    match automaton.reach < i64::from(i16::MAX) {
        true => Search::<i16>::new(&automaton, world).run(explorer),
        false => Search::<i32>::new(&automaton, world).run(explorer),
    }
}
