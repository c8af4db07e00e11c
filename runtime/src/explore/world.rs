//! What no step changes: the sizes, the quorums and the constant fields. Each world is explored apart.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;
use quorate_dsl::ir::{Domain, Instance, Local, Model, Projection, Sort, Stop, Ty, Value, Waiting};
use quorate_dsl::options::Pins;

use super::Limit;
use super::symmetry::Swap;
use crate::lower::System;
use crate::trace::Trace;

/// The size of a sort that `sizes` leaves out.
pub const SIZE: u32 = 3;
/// The most elements for which all the greatest families are listed, and all families.
const MAX_FOR_GREATEST: u32 = 6;
const MAX_FOR_ALL: u32 = 4;
/// The most elements for which the majorities are listed.
const MAX_FOR_MAJORITIES: u32 = 16;

pub struct World {
    pub instance: Instance,
    /// For each field of the state: its value, if no action writes it.
    pub constants: Vec<Option<Value>>,
    /// Each initial state, with arguments of `init` that give it.
    pub starts: IndexMap<Value, Vec<Value>>,
    /// The swaps that leave all this, and the pins, as they are.
    pub symmetries: Vec<Swap>,
}

/// The sizes with each choice of quorums. What they leave out is added to `gaps`. `open` may have
/// sizes for the sorts that have none. Where it matters what is not enabled, a smaller family can do harm too.
pub fn instances(
    system: &System,
    (pins, open): (&Pins, &BTreeMap<Sort, u32>),
    minds_refusals: bool,
    gaps: &mut Vec<String>,
) -> Result<Vec<Instance>, Limit> {
    let mut instances = vec![Instance::default()];
    for carrier in &system.signature.carriers {
        match carrier.ty {
            Ty::Sort(sort) => {
                let size = carrier.fixed_size().or(open.get(&sort).copied());
                gaps.extend(size.is_none().then(|| format!("only {} = {SIZE}", sort.name)));
                instances[0].sizes.insert(sort, size.unwrap_or(SIZE));
            }
            Ty::Quorum(sort) => {
                let size = instances[0].size(&sort);
                let only_greatest = !minds_refusals && !ranges_over_quorums(&system.model, sort);
                let choices = match pins.families.get(&sort) {
                    Some(family) => vec![family.clone()],
                    None if size <= if only_greatest { MAX_FOR_GREATEST } else { MAX_FOR_ALL } => {
                        families(size, only_greatest)
                    }
                    None if size <= MAX_FOR_MAJORITIES => {
                        gaps.push(format!("only the majorities of {} as quorums", sort.name));
                        vec![instances[0].family(&sort)]
                    }
                    None => return Err(Limit::TooLarge(format!("`{}`", carrier.ty))),
                };
                let extend = |(instance, family): (&Instance, Vec<u64>)| {
                    let mut instance = instance.clone();
                    instance.quorums.insert(sort, family.into_iter().sorted().collect());
                    instance
                };
                instances = instances.iter().cartesian_product(choices).map(extend).collect();
            }
            _ => unreachable!("a carrier is a sort or its quorums"),
        }
    }
    Ok(instances)
}

/// Unless it does, quorums come only from arguments, and a run is also one of any greater family.
fn ranges_over_quorums(model: &Model, sort: Sort) -> bool {
    let has_quorums = |ty: &Ty| ty.any(|part| *part == Ty::Quorum(sort));
    let mut ranges =
        model.types().iter().any(|ty| matches!(ty, Ty::Map(key, _) if has_quorums(key)));
    for routine in model.routines() {
        routine.body.walk(&mut |expr| {
            ranges |= expr.kind.binder().is_some_and(|binder| {
                matches!(binder.domain, Domain::All) && has_quorums(&binder.local.ty)
            });
        });
    }
    ranges
}

/// The families in which every two meet. A greatest one has each set or its complement.
pub fn families(size: u32, only_greatest: bool) -> Vec<Vec<u64>> {
    let everyone = (1 << size) - 1;
    let mut families = vec![Vec::new()];
    for set in
        (0..=everyone >> 1).sorted_by_key(|set: &u64| set.count_ones().min(size - set.count_ones()))
    {
        let extend = |family: Vec<u64>| {
            let fitting = [everyone ^ set, set]
                .into_iter()
                .filter(|&new| new != 0 && family.iter().all(|old| old & new != 0));
            let greater = fitting.map(|new| [&family[..], &[new]].concat()).collect_vec();
            greater.into_iter().chain((!only_greatest).then_some(family))
        };
        families = families.into_iter().flat_map(extend).collect();
    }
    families.retain(|family| !family.is_empty());
    families
}

fn is_written(model: &Model, field: usize) -> bool {
    let mut is_written = model.state.fields()[field].ty.has_clocks();
    for action in model.actions.iter().filter(|action| action.waiting != Waiting::Only) {
        action.routine.body.walk(&mut |expr| {
            if let Some(place) = expr.kind.written() {
                is_written |= place.root.id == Local::STATE
                    && !matches!(place.path.first(), Some(Projection::Field(_, other)) if *other != field);
            }
        });
    }
    is_written
}

/// The worlds of an instance, and a call of `init` that panics if there is one.
///
/// `lists` gives the values of the arguments that are not pinned. With `symmetry`, a world is left out if a swap makes it a lesser one, which stands for it.
pub fn worlds(
    model: &Model,
    instance: &Instance,
    pins: &Pins,
    lists: impl Fn(Vec<&Ty>) -> Option<Vec<Vec<Value>>>,
    symmetry: bool,
) -> Result<(Vec<World>, Option<Trace>), Limit> {
    let (params, fields) = (&model.init.params, model.state.fields());
    let is_free = |param: &&Local| !pins.arguments.contains_key(&*param.name);
    let rename_family = |swap: Swap, sort: &Sort| {
        instance.quorums[sort]
            .iter()
            .map(|&quorum| swap.quorum(sort, quorum))
            .sorted()
            .collect_vec()
    };
    let keeps_pins = |swap: &Swap| {
        pins.arguments.values().all(|(ty, value)| swap.value(ty, value) == *value)
            && pins.families.keys().all(|sort| rename_family(*swap, sort) == instance.quorums[sort])
    };
    let swaps = Swap::all(instance).into_iter().filter(|swap| symmetry && keeps_pins(swap));
    let swaps = swaps
        .map(|swap| {
            (
                swap,
                instance
                    .quorums
                    .keys()
                    .map(|sort| rename_family(swap, sort))
                    .cmp(instance.quorums.values().cloned()),
            )
        })
        .collect_vec();
    if swaps.iter().any(|(_, order)| order.is_lt()) {
        return Ok((Vec::new(), None));
    }

    let too_large = || Limit::TooLarge(format!("`{}`", model.init.name));
    let lists = lists(params.iter().filter(is_free).map(|param| &param.ty).collect())
        .ok_or_else(too_large)?;
    let is_constant = (0..fields.len()).map(|field| !is_written(model, field)).collect_vec();
    let (mut groups, mut panic) = (BTreeMap::<Vec<_>, IndexMap<_, _>>::new(), None);
    for list in lists {
        let mut free = list.into_iter();
        let argument = |param: &Local| {
            pins.arguments.get(&*param.name).map(|(_, value)| value.clone()).or_else(|| free.next())
        };
        let start = params.iter().filter_map(argument).collect_vec();
        match model.start(instance, &start) {
            Ok(state) => {
                let constants = state
                    .as_data()
                    .1
                    .iter()
                    .zip(&is_constant)
                    .map(|(value, is)| is.then(|| value.clone()));
                groups.entry(constants.collect()).or_default().entry(state).or_insert(start);
            }
            Err(Stop::Panicked { .. }) => {
                panic = panic.or(Some(Trace { instance: instance.clone(), start, calls: vec![] }))
            }
            Err(Stop::Refused { .. }) => {}
            Err(Stop::TooLarge | Stop::Exit(..)) => return Err(too_large()),
        }
    }

    let world = |(constants, starts): (Vec<Option<Value>>, _)| {
        let mut symmetries = Vec::new();
        for &(swap, _) in swaps.iter().filter(|(_, order)| order.is_eq()) {
            let renamed = constants
                .iter()
                .zip(fields)
                .map(|(value, field)| Some(swap.value(&field.ty, value.as_ref()?)))
                .collect_vec();
            if renamed < constants {
                return None;
            }
            symmetries.extend((renamed == constants).then_some(swap));
        }
        Some(World { instance: instance.clone(), constants, starts, symmetries })
    };
    Ok((groups.into_iter().filter_map(world).collect(), panic))
}
