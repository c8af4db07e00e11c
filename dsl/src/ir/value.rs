use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Ty;

pub type Rational = num_rational::Ratio<i64>;

/// A value of some [`Ty`]. On ordered types, its order is Rust's.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    Bool(bool),
    Int(i128),
    Real(Rational),
    Element(u32),
    /// One bit per member.
    Quorum(u64),
    /// The elements in their cyclic order, from element 0.
    Ring(Arc<[u32]>),
    Data(usize, Arc<[Value]>),
    Set(Arc<BTreeSet<Value>>),
    /// One with integers for keys is zero wherever it has no entry.
    Map(Arc<BTreeMap<Value, Value>>),
}

/// The accessors panic on a value of another type, which a well-typed model never produces.
impl Value {
    pub fn unit() -> Self {
        Self::Data(0, Arc::default())
    }

    pub fn data(variant: usize, fields: impl IntoIterator<Item = Value>) -> Self {
        Self::Data(variant, fields.into_iter().collect())
    }

    pub fn option(inner: Option<Value>) -> Self {
        Self::data(usize::from(inner.is_some()), inner)
    }

    pub fn set(members: impl IntoIterator<Item = Value>) -> Self {
        Self::Set(Arc::new(members.into_iter().collect()))
    }

    pub fn map(entries: impl IntoIterator<Item = (Value, Value)>) -> Self {
        Self::Map(Arc::new(entries.into_iter().collect()))
    }

    pub fn seq(items: impl IntoIterator<Item = Value>) -> Self {
        let items = Self::map((0..).map(Self::Int).zip(items));
        Self::data(0, [Self::Int(items.as_map().len() as i128), items])
    }

    pub fn ring(order: impl IntoIterator<Item = u32>) -> Self {
        let mut order: Vec<u32> = order.into_iter().collect();
        let first = order.iter().position(|&element| element == 0).unwrap_or(0);
        order.rotate_left(first);
        Self::Ring(order.into())
    }

    /// A stand-in of the right shape, which need not belong to any instance.
    pub(crate) fn placeholder(ty: &Ty, variant: usize) -> Self {
        match ty {
            Ty::Never | Ty::Bool => Self::Bool(false),
            Ty::Int(_) => Self::Int(0),
            Ty::Time | Ty::Clock => Self::Real(Rational::ZERO),
            Ty::Sort(_) => Self::Element(0),
            Ty::Quorum(_) => Self::Quorum(0),
            Ty::Ring(_) => Self::ring([]),
            Ty::Set(_) => Self::set([]),
            Ty::Map(..) => Self::map([]),
            Ty::Data(data) => {
                let fields = &data.variants[variant].fields;
                Self::data(variant, fields.iter().map(|field| Self::placeholder(&field.ty, 0)))
            }
        }
    }

    /// Whether it means the same in every instance.
    pub fn is_literal(&self) -> bool {
        match self {
            Self::Bool(_) | Self::Int(_) | Self::Real(_) => true,
            Self::Data(_, fields) => fields.iter().all(Self::is_literal),
            Self::Set(members) => members.is_empty(),
            _ => false,
        }
    }

    /// Calls `visit` on this value and on every value inside it, each with its type.
    pub fn walk(&self, ty: &Ty, visit: &mut impl FnMut(&Ty, &Value)) {
        visit(ty, self);
        match (ty, self) {
            (Ty::Data(data), Self::Data(variant, values)) => {
                data.variants[*variant]
                    .fields
                    .iter()
                    .zip(&**values)
                    .for_each(|(f, v)| v.walk(&f.ty, visit));
            }
            (Ty::Set(element), Self::Set(members)) => {
                members.iter().for_each(|m| m.walk(element, visit))
            }
            (Ty::Map(_, entry), Self::Map(entries)) => {
                entries.values().for_each(|v| v.walk(entry, visit))
            }
            _ => {}
        }
    }

    pub fn as_bool(&self) -> bool {
        let Self::Bool(truth) = self else { self.is_not("a bool") };
        *truth
    }

    pub fn as_int(&self) -> i128 {
        let Self::Int(n) = self else { self.is_not("an integer") };
        *n
    }

    pub fn as_real(&self) -> Rational {
        let Self::Real(x) = self else { self.is_not("a real") };
        *x
    }

    pub fn as_element(&self) -> u32 {
        let Self::Element(index) = self else { self.is_not("an element") };
        *index
    }

    pub fn as_ring(&self) -> &[u32] {
        let Self::Ring(order) = self else { self.is_not("a ring") };
        order
    }

    pub fn as_data(&self) -> (usize, &[Value]) {
        let Self::Data(variant, fields) = self else { self.is_not("data") };
        (*variant, fields)
    }

    pub fn as_map(&self) -> &BTreeMap<Value, Value> {
        let Self::Map(entries) = self else { self.is_not("a map") };
        entries
    }

    /// The items of a sequence, in order.
    pub fn items(&self) -> impl Iterator<Item = &Value> {
        self.as_data().1[1].as_map().values()
    }

    /// The members of a set or a quorum.
    pub fn members(&self) -> Vec<Value> {
        match self {
            Self::Set(members) => members.iter().cloned().collect(),
            Self::Quorum(bits) => {
                (0..64).filter(|i| bits >> i & 1 == 1).map(Self::Element).collect()
            }
            _ => self.is_not("a set"),
        }
    }

    /// Membership in a set or a quorum.
    pub fn contains(&self, member: &Value) -> bool {
        match self {
            Self::Set(members) => members.contains(member),
            Self::Quorum(bits) => bits.checked_shr(member.as_element()).unwrap_or(0) & 1 == 1,
            _ => self.is_not("a set"),
        }
    }

    /// Whether three distinct elements come in this order on the ring.
    pub fn between(&self, elements: [u32; 3]) -> bool {
        let order = self.as_ring();
        let [a, b, c] = elements.map(|wanted| order.iter().position(|&e| e == wanted));
        [[a, b, c], [b, c, a], [c, a, b]].iter().any(|[x, y, z]| x < y && y < z)
    }

    pub(super) fn is_not(&self, wanted: &str) -> ! {
        panic!("{self:?} is not {wanted}")
    }
}
