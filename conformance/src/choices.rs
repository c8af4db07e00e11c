//! The values that are tried for an argument that nobody has given.

use std::collections::BTreeSet;

use itertools::Itertools;
use quorate_dsl::ir::{Expr, Kind, Local, Rational, Stop, Ty, Value};
use quorate_formats::itf::Partial;

use crate::machine::Machine;

/// The most values for one argument, and the most lists of them for one call.
pub const MAX_VALUES: usize = 1 << 14;

pub struct Choices<'a> {
    machine: &'a Machine,
    state: Option<&'a Value>,
    /// What is logged of the next state.
    next: &'a Partial,
    /// Whether every value that could matter has been listed so far.
    pub is_complete: bool,
    /// The `require!` that has left an argument without a value.
    pub refusal: Option<Stop>,
}

fn is_part_of_state(expr: &Expr) -> bool {
    match &*expr.kind {
        Kind::Field(whole, ..) => is_part_of_state(whole),
        kind => matches!(kind, Kind::Local(Local::STATE)),
    }
}

/// The `require!`s that every call meets before it has changed anything. It says whether more may follow.
fn opening<'e>(expr: &'e Expr, found: &mut Vec<&'e Expr>) -> bool {
    match &*expr.kind {
        Kind::Block(parts) => return parts.iter().all(|part| opening(part, found)),
        Kind::Require(..) => found.push(expr),
        _ => {}
    }
    let mut is_pure = true;
    expr.walk(&mut |part| {
        is_pure &= !matches!(
            *part.kind,
            Kind::Assign(..) | Kind::Insert(..) | Kind::Remove(..) | Kind::Exit(..)
        )
    });
    is_pure
}

/// The set in the state of which the test says that the argument is a member, before it does anything else.
fn home<'e>(test: &'e Expr, param: &Local) -> Option<&'e Expr> {
    match &*test.kind {
        Kind::And(first, _) => home(first, param),
        Kind::Contains(set, member) if matches!(*member.kind, Kind::Local(id) if id == param.id) => {
            Some(set).filter(|set| is_part_of_state(set))
        }
        _ => None,
    }
}

impl<'a> Choices<'a> {
    pub fn new(machine: &'a Machine, state: Option<&'a Value>, next: &'a Partial) -> Self {
        Self { machine, state, next, is_complete: true, refusal: None }
    }

    /// For each argument of the action or of `init`: the values that match what is given.
    pub fn of(&mut self, action: Option<usize>, given: &[Partial]) -> Vec<Vec<Value>> {
        let (routine, mut requires) = (self.machine.routine(action), Vec::new());
        opening(&routine.body, &mut requires);
        let choices = |(position, param): (usize, &Local)| {
            let given = given.get(position).unwrap_or(&Partial::Any);
            let member = requires.iter().find_map(|require| match &*require.kind {
                Kind::Require(test, condition) => {
                    Some((home(test, param)?, Stop::Refused { condition, span: require.span }))
                }
                _ => None,
            });
            let (Some((set, refusal)), Some(state), None) = (member, self.state, given.exact())
            else {
                return self.values(&param.ty, given);
            };
            let set = routine
                .machine(&self.machine.instance, &[state], &[])
                .eval(set)
                .expect("a field has a value");
            let members =
                set.members().into_iter().filter(|member| given.matches(member)).collect_vec();
            self.refusal = self.refusal.take().or(members.is_empty().then_some(refusal));
            members
        };
        routine.params.iter().enumerate().map(choices).collect()
    }

    pub fn product(&mut self, choices: Vec<Vec<Value>>) -> Vec<Vec<Value>> {
        self.few(choices.into_iter().multi_cartesian_product())
    }

    fn few<T>(&mut self, values: impl Iterator<Item = T>) -> Vec<T> {
        let values = values.take(MAX_VALUES).collect_vec();
        self.is_complete &= values.len() < MAX_VALUES;
        values
    }

    fn values(&mut self, ty: &Ty, given: &Partial) -> Vec<Value> {
        if let Some(value) = given.exact() {
            return vec![value.clone()];
        }
        let was_complete = std::mem::replace(&mut self.is_complete, true);
        let mut values = self.listed(ty, given);
        if !self.is_complete {
            values = self.seen(|own| own == ty).into_iter().chain(values).unique().collect();
        }
        self.is_complete &= was_complete;
        values.retain(|value| given.matches(value) && self.machine.instance.admits(ty, value));
        values
    }

    /// The parts of the two states that have such a type.
    fn seen(&self, is_wanted: impl Fn(&Ty) -> bool) -> BTreeSet<Value> {
        let (ty, mut seen) = (&self.machine.model.state, BTreeSet::new());
        let mut note = |own: &Ty, value: &Value| seen.extend(is_wanted(own).then(|| value.clone()));
        self.state.iter().for_each(|state| state.walk(ty, &mut note));
        self.next.walk(ty, &mut note);
        seen
    }

    fn listed(&mut self, ty: &Ty, given: &Partial) -> Vec<Value> {
        let instance = &self.machine.instance;
        match ty {
            _ if let Some(item) = ty.sequenced() => {
                self.is_complete &= matches!(given, Partial::Seq(_));
                let shapes = if let Partial::Seq(items) = given {
                    vec![items.clone()]
                } else {
                    (0..3).map(|length| vec![Partial::Any; length]).collect()
                };
                shapes
                    .iter()
                    .flat_map(|items| self.lists(items.iter().map(|part| (item, part))))
                    .map(Value::seq)
                    .collect()
            }
            Ty::Never | Ty::Bool | Ty::Sort(_) | Ty::Quorum(_) => instance.values(ty),
            Ty::Int(int)
                if let Some((min, max)) =
                    int.min.zip(int.max).filter(|(min, max)| max - min < 256) =>
            {
                (min..=max).map(Value::Int).collect()
            }
            Ty::Int(_) => {
                self.is_complete = false;
                let seen = self.seen(|own| matches!(own, Ty::Int(_)));
                let known = seen.iter().map(Value::as_int).chain(self.machine.model.integers());
                known
                    .flat_map(|n| n.saturating_sub(1)..=n.saturating_add(1))
                    .unique()
                    .map(Value::Int)
                    .collect()
            }
            Ty::Time | Ty::Clock => {
                self.is_complete = false;
                let known = self
                    .machine
                    .model
                    .integers()
                    .into_iter()
                    .filter_map(|n| i32::try_from(n).ok())
                    .map(i64::from);
                known
                    .flat_map(|n| 2 * n - 1..=2 * n + 2)
                    .unique()
                    .map(|halves| Value::Real(Rational::new(halves, 2)))
                    .collect()
            }
            Ty::Ring(sort) => {
                let size = instance.size(sort);
                self.few(
                    (1..size)
                        .permutations(size as usize - 1)
                        .map(|rest| Value::ring([0].into_iter().chain(rest))),
                )
            }
            Ty::Set(member) => {
                let members = self.values(member, &Partial::Any);
                self.few(members.into_iter().powerset().map(Value::set))
            }
            Ty::Map(key, entry) => {
                let (keys, entries) = (
                    instance.values(key),
                    if let Partial::Map(entries) = given { &entries[..] } else { &[] },
                );
                let part = |key: &Value| {
                    entries
                        .iter()
                        .find(|(own, _)| own == key)
                        .map_or(&Partial::Any, |(_, part)| part)
                };
                let lists = self.lists(keys.iter().map(|key| (&**entry, part(key))));
                lists
                    .into_iter()
                    .map(|values| Value::map(keys.iter().cloned().zip(values)))
                    .collect()
            }
            Ty::Data(data) => {
                let mut values = Vec::new();
                for (index, variant) in data.variants.iter().enumerate() {
                    let parts = match given {
                        Partial::Data(own, _) if *own != index => continue,
                        Partial::Data(_, parts) => parts.clone(),
                        _ => vec![Partial::Any; variant.fields.len()],
                    };
                    let lists =
                        self.lists(variant.fields.iter().map(|field| &field.ty).zip(&parts));
                    values.extend(lists.into_iter().map(|fields| Value::data(index, fields)));
                }
                values
            }
        }
    }

    fn lists<'t>(&mut self, parts: impl Iterator<Item = (&'t Ty, &'t Partial)>) -> Vec<Vec<Value>> {
        let choices = parts.map(|(ty, given)| self.values(ty, given)).collect();
        self.product(choices)
    }
}
