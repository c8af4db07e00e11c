//! Seeded random runs on the evaluator.
//!
//! They supply reachable states, show which actions fire, find shallow bugs, and compare the IR
//! with the compiled Rust and with its formulas on the way.

mod deep;

use std::collections::BTreeMap;

use fastrand::Rng;
use indexmap::IndexSet;
use itertools::Itertools;
use quorate_dsl::ir::{Domain, Instance, PropertyKind, Rational, Routine, Stop, Ty, Value};
use rustc_hash::FxHashMap;

pub use self::deep::deep_violation;
use crate::logic::Type;
use crate::lower::{NO_PANIC, System};
use crate::trace::{Call, Ending, Trace, run_compiled};

const WALKS: usize = 24;
const CALLS_PER_WALK: usize = 200;
const CALLS_PER_SAMPLING_WALK: usize = 400;
/// Long enough for a counter of one byte to overflow.
const CALLS_PER_LONG_WALK: usize = 4000;
const STARTS_PER_WALK: usize = 30;
/// How many results of each routine are compared with the compiled Rust, which may be slow.
const COMPARISONS: usize = 40;

#[derive(Default)]
pub struct Walks {
    pub states: IndexSet<(Instance, Value)>,
    /// The shortest run that was seen to break each goal.
    pub violations: BTreeMap<&'static str, Trace>,
    pub fired: Vec<bool>,
    /// A routine whose compiled Rust or formulas did not do what its IR does.
    pub mismatch: Option<&'static str>,
}

struct Walker<'a> {
    system: &'a System,
    rng: Rng,
    integers: Vec<i128>,
    /// By routine, and by whether it returned.
    compared: BTreeMap<(&'static str, bool), usize>,
    /// If it compares with the compiled Rust: whether with the formulas too.
    compares: Option<bool>,
    /// By the position of the state. In a small model, most calls have been tried before.
    tried: FxHashMap<(usize, Call), Effect>,
    walks: Walks,
}

#[derive(Clone, Default)]
struct Effect {
    /// The position of the next state.
    to: Option<usize>,
    /// The goals that the step itself breaks.
    broken: Vec<&'static str>,
}

impl Walks {
    /// Walks that also compare. `start` is for when random arguments do not satisfy `init`.
    pub fn new(system: &System, start: Option<&Trace>) -> Self {
        let mut walker = Walker::new(system, 1);
        walker.compares = Some(system.is_finitely_evaluable());
        let can_overflow =
            system.model.state.any(|ty| matches!(ty, Ty::Int(int) if int.max.is_some()));
        // Without actions, all there is to try is the arguments of `init`.
        for number in 0..if system.actions.is_empty() { 20 * WALKS } else { WALKS } {
            if let Some(trace) = walker.begin().or(start.cloned()) {
                walker.walk(
                    trace,
                    None,
                    if can_overflow && number < 4 { CALLS_PER_LONG_WALK } else { CALLS_PER_WALK },
                );
            }
        }
        walker.compare_anywhere();
        walker.walks
    }

    /// Walks from random initial states, or from the state given. A run from that cannot be replayed.
    pub fn sample(
        system: &System,
        seed: u64,
        count: usize,
        from: Option<&(Instance, Value)>,
    ) -> Self {
        let mut walker = Walker::new(system, seed);
        for _ in 0..count {
            let pretence = |(instance, _): &(Instance, _)| Trace {
                instance: instance.clone(),
                start: vec![],
                calls: vec![],
            };
            if let Some(trace) = from.map(pretence).or_else(|| walker.begin()) {
                walker.walk(trace, from.map(|(_, state)| state.clone()), CALLS_PER_SAMPLING_WALK);
            }
        }
        walker.walks
    }
}

impl<'a> Walker<'a> {
    fn new(system: &'a System, seed: u64) -> Self {
        // A function has no steps by which to reach larger numbers.
        let larger = [-100, -10, -4, 4, 7, 10, 16, 25, 100, 200]
            .into_iter()
            .filter(|_| system.actions.is_empty());
        let integers = system.model.integers().into_iter().chain(1..3).chain(larger).collect();
        let walks = Walks { fired: vec![false; system.actions.len()], ..Walks::default() };
        Self {
            system,
            rng: Rng::with_seed(seed),
            integers,
            compared: BTreeMap::new(),
            compares: None,
            tried: FxHashMap::default(),
            walks,
        }
    }

    fn begin(&mut self) -> Option<Trace> {
        let (model, instance) = (&self.system.model, self.instance());
        (0..STARTS_PER_WALK).find_map(|_| {
            let start = self.arguments(&model.init, &instance, None);
            let result = model.start(&instance, &start);
            self.compare(&model.init, &instance, || start.clone(), &result);
            matches!(result, Ok(_) | Err(Stop::Panicked { .. })).then(|| Trace {
                instance: instance.clone(),
                start,
                calls: vec![],
            })
        })
    }

    fn walk(&mut self, mut trace: Trace, from: Option<Value>, attempts: usize) {
        let (model, instance) = (&self.system.model, trace.instance.clone());
        let mut at = match from.map_or_else(|| model.start(&instance, &trace.start), Ok) {
            Ok(state) => self.visit(&trace, &state),
            Err(Stop::Panicked { .. }) => return self.record(NO_PANIC, &trace),
            Err(_) => return,
        };
        // Uneven weights let some walks go deep with actions that others would cut short.
        let choices = (0..model.actions.len())
            .flat_map(|action| vec![action; 1 << self.rng.u32(0..4)])
            .collect_vec();
        for _ in 0..attempts {
            let Some(&action) = self.rng.choice(&choices) else { return };
            let state = self.walks.states[at].1.clone();
            let arguments = self.arguments(&model.actions[action].routine, &instance, Some(&state));
            let key = (at, trace.calls.push_mut(Call { action, arguments }).clone());
            let Effect { to, broken } = self.tried.get(&key).cloned().unwrap_or_else(|| {
                let effect = self.attempt(&trace, &state, &key.1);
                self.tried.insert(key, effect.clone());
                effect
            });
            broken.into_iter().for_each(|goal| self.record(goal, &trace));
            match to.filter(|&to| to != at) {
                Some(to) => at = to,
                None => drop(trace.calls.pop()),
            }
        }
    }

    /// Makes the last call of a run.
    fn attempt(&mut self, trace: &Trace, state: &Value, call: &Call) -> Effect {
        let action = &self.system.model.actions[call.action];
        let result = action.step(&trace.instance, state, &call.arguments);
        let inputs = || [std::slice::from_ref(state), &call.arguments].concat();
        self.compare(&action.routine, &trace.instance, inputs, &result);
        match result {
            Ok(next) => {
                self.walks.fired[call.action] = true;
                let broken = self.judge(PropertyKind::Step, &trace.instance, &[state, &next]);
                Effect { to: Some(self.visit(trace, &next)), broken }
            }
            Err(Stop::Panicked { .. }) => Effect { to: None, broken: vec![NO_PANIC] },
            Err(_) => Effect::default(),
        }
    }

    /// Gives the position of the state, and judges it if it is new.
    fn visit(&mut self, trace: &Trace, state: &Value) -> usize {
        let (at, is_new) = self.walks.states.insert_full((trace.instance.clone(), state.clone()));
        if is_new {
            for goal in self.judge(PropertyKind::State, &trace.instance, &[state]) {
                self.record(goal, trace);
            }
        }
        at
    }

    /// The goals that the properties of this kind break.
    fn judge(
        &mut self,
        kind: PropertyKind,
        instance: &Instance,
        states: &[&Value],
    ) -> Vec<&'static str> {
        let mut broken = Vec::new();
        for property in self.system.model.properties.iter().filter(|own| own.kind == kind) {
            let result = property.holds(instance, states).map(Value::Bool);
            let inputs = || states.iter().copied().cloned().collect();
            self.compare(&property.routine, instance, inputs, &result);
            broken.extend(property.broken_goals(&result));
        }
        broken
    }

    /// Compares on arbitrary states too, as no short walk gets past a guard that takes long to meet.
    fn compare_anywhere(&mut self) {
        let (model, mut has_ranges) = (&self.system.model, false);
        for routine in model.routines() {
            routine.body.walk(&mut |expr| {
                has_ranges |=
                    expr.kind.binder().is_some_and(|b| matches!(b.domain, Domain::Range(..)))
            });
        }
        self.integers.retain(|n| !has_ranges || n.unsigned_abs() < 30);
        self.compared.clear();
        for _ in 0..COMPARISONS {
            let instance = self.instance();
            let states = [(); 2].map(|()| self.value(&model.state, &instance, None));
            for action in &model.actions {
                let arguments = self.arguments(&action.routine, &instance, Some(&states[0]));
                let result = action.step(&instance, &states[0], &arguments);
                self.compare(
                    &action.routine,
                    &instance,
                    || [&states[..1], &arguments].concat(),
                    &result,
                );
            }
            for (property, last) in
                model.properties.iter().filter_map(|p| Some((p, p.tail(&states)?)))
            {
                let result = property.holds(&instance, &last.iter().collect_vec()).map(Value::Bool);
                self.compare(&property.routine, &instance, || last.to_vec(), &result);
            }
        }
    }

    fn record(&mut self, goal: &'static str, trace: &Trace) {
        if self.walks.violations.get(goal).is_none_or(|known| trace.calls.len() < known.calls.len())
        {
            self.walks.violations.insert(goal, trace.clone());
        }
    }

    fn compare(
        &mut self,
        routine: &Routine,
        instance: &Instance,
        inputs: impl FnOnce() -> Vec<Value>,
        result: &Result<Value, Stop>,
    ) {
        let Some(with_formulas) = self.compares else { return };
        let count = self.compared.entry((routine.name, result.is_ok())).or_default();
        *count += 1;
        // Later calls start from deeper states, so a few of those are compared too.
        let is_due = *count <= COMPARISONS || count.is_multiple_of(COMPARISONS);
        let Some(ending) = Ending::predicted(result).filter(|_| is_due) else { return };
        let inputs = inputs();
        if run_compiled(routine, instance, &inputs).is_some_and(|compiled| compiled != ending)
            || (with_formulas && !self.system.agrees(routine, instance, &inputs, &ending))
        {
            self.walks.mismatch.get_or_insert(routine.name);
        }
    }

    fn instance(&mut self) -> Instance {
        let mut instance = Instance::default();
        for carrier in &self.system.signature.carriers {
            match carrier.ty {
                Ty::Sort(sort) => {
                    let size = carrier
                        .fixed_size()
                        .unwrap_or([1, 2, 2, 2, 3, 3, 3, 4][self.rng.usize(0..8)]);
                    instance.sizes.insert(sort, size);
                }
                Ty::Quorum(sort) => {
                    let mut family: Vec<u64> = Vec::new();
                    let size = instance.size(&sort).min(Instance::MAX_QUORUM_SORT);
                    while family.is_empty() || (family.len() < 3 && self.rng.u8(0..8) > 0) {
                        let quorum = self.rng.u64(1..=u64::MAX >> (64 - size));
                        if family.iter().all(|&other| other != quorum && other & quorum != 0) {
                            family.push(quorum);
                        }
                    }
                    instance.quorums.insert(sort, family);
                }
                _ => unreachable!("a carrier is a sort or its quorums"),
            }
        }
        instance
    }

    fn arguments(
        &mut self,
        routine: &Routine,
        instance: &Instance,
        state: Option<&Value>,
    ) -> Vec<Value> {
        let mut arguments =
            routine.params.iter().map(|param| self.value(&param.ty, instance, state)).collect_vec();
        // A random gain is seldom within its rate, and the delay itself mostly is.
        let wait = self.system.model.timing.wait.iter().flat_map(|wait| &wait.params);
        for (position, gain) in wait.enumerate().skip(1) {
            if routine.params.get(position) == Some(gain) && self.rng.u8(0..4) > 0 {
                arguments[position] = uniform(&arguments[position], &arguments[0]);
            }
        }
        arguments
    }

    fn value(&mut self, ty: &Ty, instance: &Instance, state: Option<&Value>) -> Value {
        // A message or a number is most likely to be accepted if it is already somewhere in the state.
        if let (Ty::Data(_) | Ty::Int(_), Some(state), true) = (ty, state, self.rng.bool()) {
            let mut present = Vec::new();
            state.walk(&self.system.model.state, &mut |own, value| {
                present.extend((own == ty).then(|| value.clone()))
            });
            if let Some(value) = self.rng.choice(present) {
                return value;
            }
        }
        match ty {
            Ty::Never | Ty::Bool => Value::Bool(self.rng.bool()),
            Ty::Int(int) => {
                let near = self.integers[self.rng.usize(..self.integers.len())]
                    .saturating_add(self.rng.i128(-1..=1));
                let least = 0.clamp(int.min.unwrap_or(i128::MIN), int.max.unwrap_or(i128::MAX));
                Value::Int(if int.contains(near) { near } else { least })
            }
            Ty::Time | Ty::Clock => {
                let near =
                    self.integers[self.rng.usize(..self.integers.len())].clamp(0, 1 << 40) as i64;
                let is_whole = *ty == Ty::Clock && self.system.signature.clock == Type::Int;
                let parts = if is_whole { 1 } else { [1, 1, 2, 4][self.rng.usize(0..4)] };
                let near = if self.rng.bool() { near * parts } else { 0 };
                Value::Real(Rational::new((near + self.rng.i64(-1..=parts)).max(0), parts))
            }
            Ty::Map(key, _) if key.has_integers() => Value::map([]),
            Ty::Sort(sort) => Value::Element(self.rng.u32(..instance.size(sort))),
            Ty::Quorum(sort) => Value::Quorum(
                self.rng.choice(instance.family(sort)).expect("a family is not empty"),
            ),
            Ty::Ring(sort) => {
                let mut order = (0..instance.size(sort)).collect_vec();
                self.rng.shuffle(&mut order);
                Value::ring(order)
            }
            _ if let Some(item) = ty.sequenced() => {
                Value::seq((0..self.rng.u8(0..4)).map(|_| self.value(item, instance, state)))
            }
            Ty::Data(data) => {
                let variant = self.rng.usize(..data.variants.len());
                Value::data(
                    variant,
                    data.variants[variant]
                        .fields
                        .iter()
                        .map(|f| self.value(&f.ty, instance, state)),
                )
            }
            Ty::Set(element) => {
                let draws = [0, 1, 2, 3, 5, 12][self.rng.usize(0..6)];
                Value::set((0..draws).map(|_| self.value(element, instance, state)))
            }
            Ty::Map(key, entry) => Value::map(
                instance
                    .values(key)
                    .into_iter()
                    .map(|key| (key, self.value(entry, instance, state))),
            ),
        }
    }
}

/// A number, or maps of them, with `entry` for each.
fn uniform(shape: &Value, entry: &Value) -> Value {
    let Value::Map(entries) = shape else { return entry.clone() };
    Value::map(entries.iter().map(|(key, inner)| (key.clone(), uniform(inner, entry))))
}
