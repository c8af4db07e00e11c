//! Long runs on the evaluator, for bugs that take several changes of leader.
//!
//! Plain random runs spend their steps on time-outs and stale messages. These prefer the values that have appeared
//! last, seldom take a new element of an ordered sort, and let each action rest after it has fired.

use indexmap::IndexSet;
use itertools::Itertools;
use quorate_dsl::ir::{Instance, Ty, Value};

use super::Walker;
use crate::budget::Budget;
use crate::lower::{Goal, System};
use crate::trace::{Call, Trace};

const SIZE: u32 = 3;
const ORDERED_SIZE: u32 = 16;
const STEPS: usize = 120;
const DRAWS: usize = 4;
const WORK_PER_CALL: u64 = 500;
/// How much less likely an action becomes by firing, and how much of that is left after a step.
const FATIGUE: f64 = 8.0;
const FATIGUE_LEFT: f64 = 0.9;

/// For each type of an argument: its values, in the order in which they have appeared in the state.
struct Seen(Vec<(Ty, IndexSet<Value>)>);

impl Seen {
    fn of(&self, ty: &Ty) -> &IndexSet<Value> {
        &self.0.iter().find(|(own, _)| own == ty).expect("it is the type of an argument").1
    }

    fn note(&mut self, ty: &Ty, old: Option<&Value>, new: &Value) {
        if old == Some(new) {
            return;
        }
        if let Some((_, values)) = self.0.iter_mut().find(|(own, _)| own == ty) {
            values.insert(new.clone());
        }
        match (ty, new) {
            (Ty::Data(data), Value::Data(variant, values)) => {
                let old = old.map(Value::as_data).filter(|(own, _)| own == variant);
                for (at, field) in data.variants[*variant].fields.iter().enumerate() {
                    self.note(&field.ty, old.map(|(_, values)| &values[at]), &values[at]);
                }
            }
            (Ty::Set(ty), Value::Set(members)) => members
                .iter()
                .filter(|member| old.is_none_or(|old| !old.contains(member)))
                .for_each(|member| self.note(ty, None, member)),
            (Ty::Map(_, ty), Value::Map(entries)) => entries.iter().for_each(|(key, entry)| {
                self.note(ty, old.and_then(|old| old.as_map().get(key)), entry)
            }),
            _ => {}
        }
    }
}

/// A goal and a run that breaks it, if one is found with the fuel that is left.
pub fn deep_violation(system: &System, goals: &[Goal], budget: &Budget) -> Option<(usize, Trace)> {
    budget.observer.set_activity("long random runs".into());
    let mut instance = Instance::default();
    for carrier in &system.signature.carriers {
        match carrier.ty {
            Ty::Sort(sort) => {
                let size = if sort.ordered { ORDERED_SIZE } else { SIZE };
                instance.sizes.insert(sort, carrier.fixed_size().unwrap_or(size));
            }
            // There would be too many majorities to list.
            Ty::Quorum(sort) if instance.size(&sort) > ORDERED_SIZE => return None,
            Ty::Quorum(sort) => drop(instance.quorums.insert(sort, instance.family(&sort))),
            _ => unreachable!("a carrier is a sort or its quorums"),
        }
    }
    let mut walker = Walker::new(system, budget.spent().into());
    while budget.check().is_ok() {
        if let Some((goal, trace)) = walker.dive(&instance, goals, budget) {
            let name = goals[goal].name;
            return Some((goal, narrowed(system, trace.pruned(&system.model, name), name)));
        }
    }
    None
}

/// The run without the last elements of each sort, as far as it does not need them.
fn narrowed(system: &System, mut trace: Trace, goal: &str) -> Trace {
    let model = &system.model;
    for carrier in system.signature.carriers.iter().filter(|carrier| carrier.fixed_size().is_none())
    {
        let Ty::Sort(sort) = carrier.ty else { continue };
        while trace.instance.size(&sort) > 1 && !trace.instance.quorums.contains_key(&sort) {
            let mut smaller = trace.clone();
            smaller.instance.sizes.insert(sort, trace.instance.size(&sort) - 1);
            let calls = trace
                .calls
                .iter()
                .map(|call| (&model.actions[call.action].routine, &call.arguments));
            let fits = calls
                .chain([(&model.init, &trace.start)])
                .flat_map(|(routine, values)| routine.params.iter().zip(values))
                .all(|(param, value)| smaller.instance.admits(&param.ty, value));
            if !fits || !smaller.breaks(model, goal) {
                break;
            }
            trace = smaller;
        }
    }
    trace
}

impl Walker<'_> {
    fn dive(
        &mut self,
        instance: &Instance,
        goals: &[Goal],
        budget: &Budget,
    ) -> Option<(usize, Trace)> {
        let model = &self.system.model;
        budget.charge(WORK_PER_CALL);
        let start = self.arguments(&model.init, instance, None);
        let mut state = model.start(instance, &start).ok()?;
        let mut trace = Trace { instance: instance.clone(), start, calls: vec![] };
        let params = model.actions.iter().flat_map(|action| &action.routine.params);
        let mut seen = Seen(
            params
                .map(|param| &param.ty)
                .unique()
                .map(|ty| (ty.clone(), IndexSet::new()))
                .collect(),
        );
        seen.note(&model.state, None, &state);
        let weights = model.actions.iter().map(|_| f64::from(1 << self.rng.u8(0..3))).collect_vec();
        let (mut fatigue, patience) = (vec![1.0; weights.len()], self.rng.u8(1..=16));
        for _ in 0..STEPS {
            // Sorting by such keys is drawing by weight.
            let keys = weights
                .iter()
                .zip(&fatigue)
                .map(|(weight, tired)| -self.rng.f64().ln() * tired / weight)
                .collect_vec();
            let order = (0..keys.len()).sorted_by(|&a, &b| keys[a].total_cmp(&keys[b]));
            let attempts =
                [self.rng.u8(..patience) == 0, true].into_iter().cartesian_product(order);
            let (call, next) = attempts.flat_map(|attempt| [attempt; DRAWS]).find_map(
                |(may_be_new, action)| {
                    budget.charge(WORK_PER_CALL);
                    let params = model.actions[action].routine.params.iter();
                    let arguments = params
                        .map(|param| {
                            self.recent(&param.ty, instance, seen.of(&param.ty), may_be_new)
                        })
                        .collect_vec();
                    let next = model.actions[action]
                        .step(instance, &state, &arguments)
                        .ok()
                        .filter(|next| *next != state)?;
                    Some((Call { action, arguments }, next))
                },
            )?;
            fatigue.iter_mut().for_each(|tired| *tired = 1.0 + (*tired - 1.0) * FATIGUE_LEFT);
            fatigue[call.action] *= FATIGUE;
            seen.note(&model.state, Some(&state), &next);
            trace.calls.push(call);
            let states = [std::mem::replace(&mut state, next.clone()), next];
            for property in &model.properties {
                let Some(goal) = goals.iter().position(|goal| goal.name == property.routine.name)
                else {
                    continue;
                };
                budget.charge(4 * WORK_PER_CALL);
                if property.holds(instance, &property.tail(&states)?.iter().collect_vec())
                    == Ok(false)
                {
                    return Some((goal, trace));
                }
            }
        }
        None
    }

    fn recent(
        &mut self,
        ty: &Ty,
        instance: &Instance,
        seen: &IndexSet<Value>,
        may_be_new: bool,
    ) -> Value {
        match ty {
            Ty::Sort(sort) if sort.ordered && self.rng.u8(0..8) > 0 => {
                let greatest = seen.iter().map(Value::as_element).max().unwrap_or(0);
                let next = greatest + u32::from(may_be_new);
                Value::Element(next.min(instance.size(sort) - 1))
            }
            Ty::Sort(sort) if !sort.ordered => self.value(ty, instance, None),
            _ if seen.is_empty()
                || (may_be_new && !matches!(ty, Ty::Sort(_)) && self.rng.u8(0..4) == 0) =>
            {
                self.value(ty, instance, None)
            }
            Ty::Data(_) => {
                let age = std::iter::repeat_with(|| self.rng.u8(0..4))
                    .take_while(|&draw| draw > 0)
                    .count();
                seen[seen.len() - 1 - age % seen.len()].clone()
            }
            _ => seen[self.rng.usize(..seen.len())].clone(),
        }
    }
}
