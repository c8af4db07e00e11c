use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Rational, Sort, Ty, Value};

/// A size for each sort, and a family for each kind of quorum.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Instance {
    pub sizes: BTreeMap<Sort, u32>,
    /// One bit per member. A sort that is missing here has its smallest majorities.
    pub quorums: BTreeMap<Sort, Vec<u64>>,
}

impl Instance {
    /// The most elements that a sort with quorums may have in one run.
    pub const MAX_QUORUM_SORT: u32 = 64;

    pub fn size(&self, sort: &Sort) -> u32 {
        let name = sort.name;
        let missing =
            || panic!("`{name}` has no size: run this in `with_sizes([{name}::sized(…)], …)`");
        self.sizes.get(sort).copied().unwrap_or_else(missing)
    }

    pub fn family(&self, sort: &Sort) -> Vec<u64> {
        self.quorums.get(sort).cloned().unwrap_or_else(|| {
            let size = self.size(sort);
            assert!(size <= 20, "give the quorums of more than 20 elements with `Quorum::family`");
            (0..1 << size).filter(|bits: &u64| bits.count_ones() == size / 2 + 1).collect()
        })
    }

    /// Whether no sort is empty and every two quorums meet.
    pub fn is_legal(&self) -> bool {
        let legal_family = |(sort, family): (&Sort, &Vec<u64>)| {
            let Some(&size) = self.sizes.get(sort) else { return false };
            size <= Self::MAX_QUORUM_SORT
                && !family.is_empty()
                && family.iter().all_unique()
                && family.iter().all(|&p| u128::from(p) >> size == 0)
                && family.iter().all(|p| family.iter().all(|q| p & q != 0))
        };
        self.sizes.values().all(|&size| size > 0) && self.quorums.iter().all(legal_family)
    }

    /// Every value of a type that holds neither integers nor collections, in order.
    pub fn values(&self, ty: &Ty) -> Vec<Value> {
        match ty {
            Ty::Bool => vec![Value::Bool(false), Value::Bool(true)],
            Ty::Sort(sort) => (0..self.size(sort)).map(Value::Element).collect(),
            Ty::Quorum(sort) => self.family(sort).into_iter().sorted().map(Value::Quorum).collect(),
            Ty::Data(data) => (data.variants.iter().enumerate())
                .flat_map(|(index, variant)| {
                    let choices = variant.fields.iter().map(|field| self.values(&field.ty));
                    choices.multi_cartesian_product().map(move |fields| Value::data(index, fields))
                })
                .collect(),
            _ => panic!("`{ty}` cannot be enumerated"),
        }
    }

    /// Whether `value` is a value of `ty` here. This is the gate for values from outside.
    pub fn admits(&self, ty: &Ty, value: &Value) -> bool {
        match (ty, value) {
            (Ty::Bool, Value::Bool(_)) => true,
            (Ty::Int(int), Value::Int(n)) => int.contains(*n),
            (Ty::Time, Value::Real(_)) => true,
            (Ty::Clock, Value::Real(x)) => *x >= Rational::ZERO,
            (Ty::Sort(sort), Value::Element(index)) => *index < self.size(sort),
            (Ty::Quorum(sort), Value::Quorum(bits)) => self.family(sort).contains(bits),
            (Ty::Ring(sort), Value::Ring(order)) => {
                order.first() == Some(&0) && order.iter().copied().sorted().eq(0..self.size(sort))
            }
            (_, Value::Data(0, parts)) if let Some(item) = ty.sequenced() => {
                matches!(**parts, [_, Value::Map(_)])
                    && *value == Value::seq(value.items().cloned())
                    && value.items().all(|own| self.admits(item, own))
            }
            (Ty::Data(data), Value::Data(variant, values)) => {
                data.variants.get(*variant).is_some_and(|variant| {
                    variant.fields.len() == values.len()
                        && variant.fields.iter().zip(&**values).all(|(f, v)| self.admits(&f.ty, v))
                })
            }
            (Ty::Set(element), Value::Set(members)) => {
                members.iter().all(|member| self.admits(element, member))
            }
            (Ty::Map(key, ty), Value::Map(entries)) => {
                let has_its_keys = match key.has_integers() {
                    true => entries.keys().all(|k| self.admits(key, k)),
                    false => entries.keys().eq(&self.values(key)),
                };
                has_its_keys && entries.values().all(|v| self.admits(ty, v))
            }
            _ => false,
        }
    }
}
