//! All the values of a type, in one instance.

use std::collections::BTreeSet;

use itertools::Itertools;
use quorate_dsl::ir::{Instance, Ty, Value};

/// The most values of one type, or lists of arguments, that are enumerated.
const MAX_VALUES: usize = 1 << 18;

#[derive(Clone, Copy)]
pub struct Universe<'a> {
    pub instance: &'a Instance,
    /// These stand for all integers.
    pub integers: &'a BTreeSet<i128>,
}

fn few<T>(values: impl Iterator<Item = T>) -> Option<Vec<T>> {
    Some(values.take(MAX_VALUES + 1).collect_vec()).filter(|values| values.len() <= MAX_VALUES)
}

impl Universe<'_> {
    /// In order. `None` if there are too many.
    pub fn values(self, ty: &Ty) -> Option<Vec<Value>> {
        let mut values = match ty {
            Ty::Never => Vec::new(),
            Ty::Time | Ty::Clock => return None,
            Ty::Bool | Ty::Sort(_) | Ty::Quorum(_) => self.instance.values(ty),
            Ty::Int(int) => {
                self.integers.iter().copied().filter(|&n| int.contains(n)).map(Value::Int).collect()
            }
            Ty::Ring(sort) => {
                let size = self.instance.size(sort);
                few((1..size)
                    .permutations(size as usize - 1)
                    .map(|rest| Value::ring([0].into_iter().chain(rest))))?
            }
            Ty::Data(data) => {
                let variants: Vec<_> = data
                    .variants
                    .iter()
                    .map(|variant| self.lists(variant.fields.iter().map(|field| &field.ty)))
                    .collect::<Option<_>>()?;
                few(variants.into_iter().enumerate().flat_map(|(variant, lists)| {
                    lists.into_iter().map(move |fields| Value::data(variant, fields))
                }))?
            }
            Ty::Set(member) => {
                let members = self
                    .values(member)
                    .filter(|members| members.len() <= MAX_VALUES.ilog2() as usize)?;
                members.into_iter().powerset().map(Value::set).collect()
            }
            Ty::Map(key, entry) => {
                let keys = self.values(key)?;
                let lists = self.lists(keys.iter().map(|_| &**entry))?;
                lists
                    .into_iter()
                    .map(|entries| Value::map(keys.iter().cloned().zip(entries)))
                    .collect()
            }
        };
        values.sort();
        Some(values)
    }

    /// Every list with a value of each type.
    pub fn lists<'t>(self, types: impl IntoIterator<Item = &'t Ty>) -> Option<Vec<Vec<Value>>> {
        let choices: Vec<_> = types.into_iter().map(|ty| self.values(ty)).collect::<Option<_>>()?;
        choices
            .iter()
            .try_fold(1usize, |count, values| count.checked_mul(values.len()))
            .filter(|&count| count <= MAX_VALUES)?;
        Some(choices.into_iter().multi_cartesian_product().collect())
    }
}

/// The integers in a value.
pub fn integers(value: &Value) -> Vec<i128> {
    match value {
        Value::Int(n) => vec![*n],
        Value::Data(_, fields) => fields.iter().flat_map(integers).collect(),
        Value::Set(members) => members.iter().flat_map(integers).collect(),
        Value::Map(entries) => entries.values().flat_map(integers).collect(),
        _ => Vec::new(),
    }
}
