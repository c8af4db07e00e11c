//! Values of the IR's types, with terms at their leaves.

use std::sync::Arc;

use itertools::Itertools;

use crate::logic::{Op, Term, Type, Var};

#[derive(Clone)]
pub enum Symbolic {
    /// What no run can observe: the payload of another variant, or the value of a panic.
    Junk,
    Scalar(Term),
    /// The tag, unless there is one variant, and the fields of each variant.
    Data(Option<Term>, Arc<[Vec<Symbolic>]>),
    /// A map, or a set or ring as a map to `bool`.
    Table(Arc<[Row]>),
}

/// The keys of one shape: every tag in them is constant, and every other leaf is a variable.
#[derive(Clone)]
pub struct Key {
    pub shape: Symbolic,
    pub vars: Vec<Var>,
}

#[derive(Clone)]
pub struct Row {
    pub key: Key,
    pub value: Symbolic,
}

impl Key {
    /// The same shape over new variables, which no term in use can mention or capture.
    pub fn refresh(&self) -> Self {
        let vars = self.vars.iter().map(Var::fresh_copy).collect_vec();
        let renaming = self.vars.iter().cloned().zip(vars.iter().map(Var::term)).collect_vec();
        Self { shape: self.shape.substitute(&renaming), vars }
    }
}

pub fn variant_tag(ty: Type, variant: usize) -> Term {
    if ty == Type::Bool {
        Term::bool(variant == 1)
    } else {
        Term::raw(Op::Tag(ty, variant), vec![])
    }
}

impl Symbolic {
    pub fn unit() -> Self {
        Self::tuple(vec![])
    }

    pub fn tuple(parts: Vec<Self>) -> Self {
        Self::Data(None, [parts].into())
    }

    pub fn table(keys: Vec<Key>, mut value: impl FnMut(&Key) -> Self) -> Self {
        Self::Table(keys.into_iter().map(|key| Row { value: value(&key), key }).collect())
    }

    /// Junk counts as false, which no run can notice.
    pub fn truth(&self) -> Term {
        if let Self::Scalar(term) = self { term.clone() } else { Term::bool(false) }
    }

    pub fn is(&self, variant: usize) -> Term {
        match self {
            Self::Data(Some(tag), _) => tag.equals(&variant_tag(tag.ty, variant)),
            other => Term::bool(matches!(other, Self::Data(..))),
        }
    }

    /// For a sequence.
    pub fn has_index(&self, index: &Self) -> Term {
        match (self.field(0, 0), index) {
            (Self::Scalar(length), Self::Scalar(index)) => {
                Term::int(0).at_most(index).and(&index.below(&length))
            }
            _ => Term::bool(false),
        }
    }

    pub fn field(&self, variant: usize, index: usize) -> Self {
        let Self::Data(_, fields) = self else { return Self::Junk };
        fields[variant][index].clone()
    }

    pub fn with_field(&self, variant: usize, index: usize, value: Self) -> Self {
        let Self::Data(tag, fields) = self else { return Self::Junk };
        let mut fields = fields.to_vec();
        fields[variant][index] = value;
        Self::Data(tag.clone(), fields.into())
    }

    /// Generic keys that cover a table.
    pub fn keys(&self) -> Vec<Key> {
        let Self::Table(rows) = self else { return Vec::new() };
        rows.iter().map(|row| row.key.refresh()).collect()
    }

    /// A table of the same keys, given each with its present value.
    pub fn map_rows(&self, mut value: impl FnMut(&Self, Self) -> Self) -> Self {
        if matches!(self, Self::Junk) {
            return Self::Junk;
        }
        Self::table(self.keys(), |key| value(&key.shape, self.lookup(&key.shape)))
    }

    pub fn lookup(&self, key: &Self) -> Self {
        let Self::Table(rows) = self else { return Self::Junk };
        rows.iter().rev().fold(Self::Junk, |later, row| {
            let mut bindings = Vec::new();
            let fits = row.key.shape.fit(key, &mut bindings);
            if fits.is(false) {
                later
            } else {
                Self::merge(&fits, &row.value.substitute(&bindings), &later)
            }
        })
    }

    /// When `key` has this shape, and what the shape's variables are then.
    pub fn fit(&self, key: &Self, bindings: &mut Vec<(Var, Term)>) -> Term {
        match (self, key) {
            (Self::Scalar(shape), Self::Scalar(term)) => match &shape.op {
                Op::Var(var) => {
                    bindings.push((var.clone(), term.clone()));
                    Term::bool(true)
                }
                _ => term.equals(shape),
            },
            (Self::Data(_, shapes), Self::Data(_, fields)) => {
                let variant = (0..shapes.len())
                    .find(|&v| self.is(v).is(true))
                    .expect("a shape has a variant");
                let parts =
                    shapes[variant].iter().zip(&fields[variant]).map(|(s, f)| s.fit(f, bindings));
                Term::all([key.is(variant)].into_iter().chain(parts))
            }
            _ => Term::bool(false),
        }
    }

    /// `if condition { then } else { otherwise }`
    pub fn merge(condition: &Term, then: &Self, otherwise: &Self) -> Self {
        match (then, otherwise) {
            _ if condition.is(true) => then.clone(),
            _ if condition.is(false) => otherwise.clone(),
            (Self::Junk, other) | (other, Self::Junk) => other.clone(),
            (Self::Scalar(a), Self::Scalar(b)) => Self::Scalar(condition.ite(a, b)),
            (Self::Data(a, these), Self::Data(b, those)) => {
                let tag = a.as_ref().zip(b.as_ref()).map(|(a, b)| condition.ite(a, b));
                let merge_fields = |(these, those): (&Vec<Self>, &Vec<Self>)| {
                    these.iter().zip(those).map(|(a, b)| Self::merge(condition, a, b)).collect()
                };
                Self::Data(tag, these.iter().zip(&**those).map(merge_fields).collect())
            }
            _ => otherwise.map_rows(|key, value| Self::merge(condition, &then.lookup(key), &value)),
        }
    }

    pub fn equals(&self, other: &Self) -> Term {
        match (self, other) {
            (Self::Scalar(a), Self::Scalar(b)) => a.equals(b),
            (Self::Data(a, these), Self::Data(b, those)) => {
                let tags = a.as_ref().zip(b.as_ref()).map(|(a, b)| a.equals(b));
                let payloads =
                    these.iter().zip(&**those).enumerate().map(|(variant, (these, those))| {
                        let (mine, theirs) = (self.is(variant), other.is(variant));
                        let applies = if matches!(theirs.op, Op::Bool(_)) { theirs } else { mine };
                        applies
                            .implies(&Term::all(these.iter().zip(those).map(|(a, b)| a.equals(b))))
                    });
                Term::all(tags.into_iter().chain(payloads))
            }
            (Self::Table(_), Self::Table(_)) => Term::all(self.keys().iter().map(|key| {
                Term::forall(&key.vars, &self.lookup(&key.shape).equals(&other.lookup(&key.shape)))
            })),
            _ => Term::bool(false),
        }
    }

    pub fn substitute(&self, values: &[(Var, Term)]) -> Self {
        if values.is_empty() {
            self.clone()
        } else {
            self.map_terms(&mut |term| term.substitute(values))
        }
    }

    pub fn map_terms(&self, change: &mut dyn FnMut(&Term) -> Term) -> Self {
        match self {
            Self::Junk => Self::Junk,
            Self::Scalar(term) => Self::Scalar(change(term)),
            Self::Data(tag, fields) => Self::Data(
                tag.as_ref().map(&mut *change),
                fields
                    .iter()
                    .map(|fields| fields.iter().map(|f| f.map_terms(change)).collect())
                    .collect(),
            ),
            Self::Table(rows) => Self::Table(
                rows.iter()
                    .map(|row| Row { key: row.key.clone(), value: row.value.map_terms(change) })
                    .collect(),
            ),
        }
    }

    /// Visits each leaf with the leaf of `other` that is in the same place, unless that is junk.
    pub fn zip_leaves(&self, other: &Self, visit: &mut dyn FnMut(&Term, &Term)) {
        match (self, other) {
            (Self::Scalar(a), Self::Scalar(b)) => visit(a, b),
            (Self::Data(a, these), Self::Data(b, those)) => {
                a.iter().zip(b).for_each(|(a, b)| visit(a, b));
                these
                    .iter()
                    .flatten()
                    .zip(those.iter().flatten())
                    .for_each(|(a, b)| a.zip_leaves(b, visit));
            }
            (Self::Table(rows), Self::Table(_)) => {
                rows.iter()
                    .for_each(|row| row.value.zip_leaves(&other.lookup(&row.key.shape), visit));
            }
            _ => {}
        }
    }
}
