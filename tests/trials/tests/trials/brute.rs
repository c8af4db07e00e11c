//! The reachable states of an instance, by calling the compiled Rust and nothing else.

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexSet;
use itertools::Itertools;
use quorate_dsl::ir::{
    Fairness, Instance, Liveness, Model, NO_PANIC, PASS_TIME, PropertyKind, Rational, Routine, Ty,
    Value,
};
use quorate_runtime::trials::{self, Call, Ending, Part, Sample, run_compiled};

/// The most states whose cycles are examined.
const MAX_CYCLIC: usize = 150;
/// All families of quorums of two elements, with a bit for each member.
const FAMILIES: [&[u64]; 5] = [&[1], &[2], &[3], &[1, 3], &[2, 3]];

pub struct Graph<'a> {
    pub model: &'a Model,
    pub instance: Instance,
    pub states: IndexSet<Value>,
    /// Arguments of `init`, with the state that they give.
    pub starts: Vec<(Vec<Value>, usize)>,
    pub calls: Vec<Call>,
    /// For each state that has been expanded and each call: where it leads.
    pub successors: Vec<Vec<Option<usize>>>,
    /// The goals that some state or step breaks, or reaches if they are sought.
    pub broken: BTreeSet<&'static str>,
    /// Every call that was made.
    pub samples: Vec<Sample>,
}

/// With every family of quorums, if the sort that has them has two elements.
pub fn instances(model: &Model, size: impl Fn(&str) -> u32) -> Vec<Instance> {
    let instance = Instance {
        sizes: model.sorts().into_iter().map(|sort| (sort, size(sort.name))).collect(),
        ..Instance::default()
    };
    let with_quorums = model
        .types()
        .into_iter()
        .filter_map(|ty| if let Ty::Quorum(sort) = ty { Some(sort) } else { None });
    with_quorums.fold(vec![instance], |all, sort| {
        let families = if all[0].size(&sort) == 2 {
            FAMILIES.map(Vec::from).to_vec()
        } else {
            vec![all[0].family(&sort)]
        };
        let with = |(own, family): (Instance, Vec<u64>)| Instance {
            quorums: own.quorums.into_iter().chain([(sort, family)]).collect(),
            ..own
        };
        all.into_iter().cartesian_product(families).map(with).collect()
    })
}

/// A delay, or what each drifting clock gains in it.
fn elapsed(ty: &Ty, instance: &Instance, delay: Rational) -> Value {
    let Ty::Map(key, entry) = ty else { return Value::Real(delay) };
    Value::map(instance.values(key).into_iter().map(|key| (key, elapsed(entry, instance, delay))))
}

fn arguments(routine: &Routine, instance: &Instance) -> Vec<Vec<Value>> {
    if routine.name == PASS_TIME {
        let wait =
            |delay| routine.params.iter().map(|own| elapsed(&own.ty, instance, delay)).collect();
        return [Rational::new(1, 2), 1.into()].map(wait).into();
    }
    trials::arguments(routine, instance, &(-2..=4).collect()).unwrap_or_default()
}

impl<'a> Graph<'a> {
    /// It stops after about so many calls.
    pub fn new(model: &'a Model, instance: Instance, limit: usize) -> Self {
        let actions =
            model.actions.iter().enumerate().filter(|(_, own)| own.routine.native.is_some());
        let calls = actions.flat_map(|(action, own)| {
            arguments(&own.routine, &instance)
                .into_iter()
                .map(move |arguments| Call { action, arguments })
        });
        let (calls, (states, starts, successors, broken, samples)) =
            (calls.collect(), Default::default());
        let mut graph =
            Self { model, instance, states, starts, calls, successors, broken, samples };
        for given in arguments(&model.init, &graph.instance).into_iter().take(limit / 4) {
            if let Some(state) = graph.call(Part::Init, given.clone()) {
                graph.starts.push((given, graph.states.insert_full(state).0));
            }
        }
        let (mut judged, calls) = (HashSet::new(), graph.calls.clone());
        while graph.samples.len() < limit
            && let Some(state) = graph.states.get_index(graph.successors.len()).cloned()
        {
            graph.judge(PropertyKind::State, std::slice::from_ref(&state));
            let step = |Call { action, arguments }| {
                let next =
                    graph.call(Part::Action(action), [vec![state.clone()], arguments].concat())?;
                let to = graph.states.insert_full(next.clone()).0;
                if judged.insert((graph.successors.len(), to)) {
                    graph.judge(PropertyKind::Step, &[state.clone(), next]);
                }
                Some(to)
            };
            let successors = calls.iter().cloned().map(step).collect();
            graph.successors.push(successors);
        }
        graph
    }

    pub fn is_complete(&self) -> bool {
        self.successors.len() == self.states.len()
    }

    fn call(&mut self, part: Part, inputs: Vec<Value>) -> Option<Value> {
        let ending = run_compiled(part.of(self.model), &self.instance, &inputs)?;
        self.broken.extend((ending == Ending::Panicked).then_some(NO_PANIC));
        match &self.samples.push_mut(Sample { part, inputs, ending }).ending {
            Ending::Returned(value) => Some(value.clone()),
            _ => None,
        }
    }

    fn judge(&mut self, kind: PropertyKind, states: &[Value]) {
        for (index, property) in
            self.model.properties.iter().enumerate().filter(|(_, own)| own.kind == kind)
        {
            let holds = self
                .call(Part::Property(index), states.to_vec())
                .map_or(property.is_sought, |result| result.as_bool());
            self.broken.extend((!holds).then_some(property.routine.name));
        }
    }

    /// The calls that change a state, each with where it leads.
    fn moves(&self, state: usize) -> impl Iterator<Item = (usize, usize)> {
        self.successors[state]
            .iter()
            .enumerate()
            .filter_map(move |(call, to)| Some((call, to.filter(|&to| to != state)?)))
    }

    fn reach(
        &self,
        from: impl IntoIterator<Item = usize>,
        within: &BTreeSet<usize>,
    ) -> BTreeSet<usize> {
        let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(from));
        while let Some(state) = pending.pop() {
            if within.contains(&state) && reached.insert(state) {
                pending.extend(self.moves(state).map(|(_, to)| to).unique());
            }
        }
        reached
    }

    /// Whether some fair run stays in these states.
    fn has_fair_run(&self, mut states: BTreeSet<usize>) -> bool {
        loop {
            let reach =
                (0..self.states.len()).map(|state| self.reach([state], &states)).collect_vec();
            let is_unfair = |&state: &usize| {
                let home = reach[state]
                    .iter()
                    .copied()
                    .filter(|&own| reach[own].contains(&state))
                    .collect_vec();
                self.moves(state).any(|(call, _)| {
                    let targets = home
                        .iter()
                        .filter_map(|&own| self.successors[own][call].filter(|&to| to != own))
                        .collect_vec();
                    let is_due = match self.model.actions[self.calls[call].action].fairness {
                        Fairness::None => false,
                        Fairness::Weak => targets.len() == home.len(),
                        Fairness::Strong => true,
                    };
                    is_due && !targets.iter().any(|to| home.contains(to))
                })
            };
            if states.extract_if(.., |state| is_unfair(state)).count() == 0 {
                return !states.is_empty();
            }
        }
    }

    /// Whether it is violated. `None` if the graph is too large, or if the property panics.
    pub fn starves(&self, liveness: &Liveness) -> Option<bool> {
        (self.is_complete() && self.states.len() <= MAX_CYCLIC).then_some(())?;
        let starves = |arguments: Vec<Value>| {
            let sides = self.states.iter().map(|state| {
                let inputs = [std::slice::from_ref(state), &arguments].concat();
                let Some(Ending::Returned(pair)) =
                    run_compiled(&liveness.routine, &self.instance, &inputs)
                else {
                    return None;
                };
                Some([0, 1].map(|side| pair.as_data().1[side].as_bool()))
            });
            let sides: Vec<_> = sides.collect::<Option<_>>()?;
            let is_start = |state: usize| self.starts.iter().any(|(_, own)| *own == state);
            let due = (0..sides.len())
                .filter(|&state| sides[state][0] && (!liveness.is_once || is_start(state)));
            Some(self.has_fair_run(
                self.reach(due, &sides.iter().positions(|[_, goal]| !goal).collect()),
            ))
        };
        liveness
            .choices(&self.instance)
            .into_iter()
            .map(starves)
            .fold_options(false, |any, own| any || own)
    }
}
