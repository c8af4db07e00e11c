//! What a few processes can break in rounds, by calling the compiled Rust and nothing else.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexSet;
use itertools::Itertools;
use quorate_dsl::ir::{Instance, Model, NO_PANIC, PropertyKind, Rounds, Routine, Ty, Value};
use quorate_runtime::trials::{Ending, run_compiled};

const MAX_PROCESSES: i128 = 4;
/// For each choice of the parameters.
const MAX_CONFIGURATIONS: usize = 100;
const MAX_GROUPS: usize = 200;

struct Caller<'a> {
    model: &'a Model,
    answers: HashMap<(&'static str, Vec<Value>), Option<Value>>,
    broken: BTreeSet<&'static str>,
}

fn values(ty: &Ty) -> Vec<Value> {
    Instance::default().values(ty)
}

/// These items as a value of this type of `Counts`.
fn counts(ty: &Ty, items: &[Value]) -> Value {
    let count = |kind: Value| {
        let count = items.iter().filter(|item| **item == kind).count();
        (kind, Value::Int(count as i128))
    };
    Value::map(values(ty).into_iter().map(count))
}

/// The goals that some run breaks, or reaches if they are sought.
pub fn broken(model: &Model, is_reliable: bool) -> BTreeSet<&'static str> {
    let rounds = model.rounds.as_ref().expect("it is round-based");
    let mut caller = Caller { model, answers: HashMap::new(), broken: BTreeSet::new() };
    let count = rounds.init.as_ref().map_or(rounds.group.fields().len(), |init| init.params.len());
    let numbers = (0..count).map(|_| (0..=MAX_PROCESSES).map(Value::Int)).multi_cartesian_product();
    let group = |numbers| match &rounds.init {
        Some(init) => caller.call(init, numbers),
        None => Some(Value::data(0, numbers)),
    };
    let groups = numbers.filter_map(group).collect_vec();
    for group in groups.iter().step_by(groups.len() / MAX_GROUPS + 1) {
        caller.explore(rounds, group, is_reliable);
    }
    caller.broken
}

impl Caller<'_> {
    fn call(&mut self, routine: &Routine, inputs: Vec<Value>) -> Option<Value> {
        let run = |(_, inputs): &(_, Vec<Value>)| match run_compiled(
            routine,
            &Instance::default(),
            inputs,
        )? {
            Ending::Returned(value) => Some(value),
            ending => {
                self.broken.extend((ending == Ending::Panicked).then_some(NO_PANIC));
                None
            }
        };
        self.answers.entry((routine.name, inputs)).or_insert_with_key(run).clone()
    }

    /// Calls it with these inputs first, and then with the parameters and each free choice.
    fn results(
        &mut self,
        routine: &Routine,
        first: &[Value],
        (ty, group): (&Ty, &Value),
    ) -> Vec<Value> {
        let rest = routine.params.iter().skip(first.len().saturating_sub(1));
        let rest =
            rest.map(|param| if param.ty == *ty { vec![group.clone()] } else { values(&param.ty) });
        rest.multi_cartesian_product()
            .filter_map(|rest| self.call(routine, [first, &rest].concat()))
            .collect()
    }

    fn judge(&mut self, kind: PropertyKind, states: &[Value], group: &Value) {
        for property in self.model.properties.iter().filter(|own| own.kind == kind) {
            let inputs = states
                .iter()
                .chain(property.routine.params.iter().map(|_| group))
                .cloned()
                .collect();
            let holds = self
                .call(&property.routine, inputs)
                .map_or(property.is_sought, |own| own.as_bool());
            self.broken.extend((!holds).then_some(property.routine.name));
        }
    }

    fn explore(&mut self, rounds: &Rounds, group: &Value, is_reliable: bool) {
        let (model, census, given) = (self.model, rounds.census, (&rounds.group, group));
        let [processes, liars, crashed, corrupted] =
            [Some(census.processes), census.byzantine, census.crashed, census.corrupted]
                .map(|mark| mark.map_or(0, |field| group.as_data().1[field].as_int() as usize));
        let Some(correct @ 1..) = processes.checked_sub(liars) else { return };
        let is_lossy = !is_reliable && census.crashed.is_none();
        let may_hear = |sent: &[Value], heard: &[Value]| {
            let (sent, arrived) = (sent.iter().counts(), heard.iter().counts());
            let intact: usize =
                arrived.iter().map(|(own, count)| *count.min(sent.get(own).unwrap_or(&0))).sum();
            let (added, missing) = (heard.len() - intact, correct - intact);
            let garbled = corrupted.min(added).min(missing);
            added <= liars + garbled && (is_lossy || missing <= crashed + garbled)
        };

        let starts = self.results(&model.init, &[], given).into_iter().sorted().dedup();
        let mut reached: IndexSet<_> =
            starts.combinations_with_replacement(correct).map(|states| (0, states)).collect();
        for at in 0..MAX_CONFIGURATIONS {
            let Some((round, states)) = reached.get_index(at).cloned() else { break };
            self.judge(PropertyKind::Group, &[counts(&model.state, &states)], group);
            states.iter().for_each(|state| {
                self.judge(PropertyKind::State, std::slice::from_ref(state), group)
            });
            let (update, send) = (&model.actions[round].routine, &rounds.sends[round]);
            let sent: Option<Vec<_>> =
                states.iter().map(|state| self.call(send, vec![state.clone()])).collect();
            let (Some(sent), Ty::Map(message, _)) = (sent, &update.params[0].ty) else { continue };
            let mails = (0..=processes)
                .flat_map(|count| values(message).into_iter().combinations_with_replacement(count));
            let mails = mails
                .filter(|heard| may_hear(&sent, heard))
                .map(|heard| counts(message, &heard))
                .collect_vec();
            let mut successors = HashMap::new();
            for state in states.iter().dedup() {
                let next = mails
                    .iter()
                    .flat_map(|mail| self.results(update, &[state.clone(), mail.clone()], given));
                successors.insert(state, next.collect::<BTreeSet<_>>());
            }
            if successors.values().any(BTreeSet::is_empty) {
                continue;
            }
            for (&state, all) in &successors {
                all.iter().for_each(|next| {
                    self.judge(PropertyKind::Step, &[state.clone(), next.clone()], group)
                });
            }
            let next = states.iter().map(|state| &successors[state]).multi_cartesian_product();
            reached.extend(next.map(|own| {
                ((round + 1) % model.actions.len(), own.into_iter().cloned().sorted().collect())
            }));
        }
    }
}
