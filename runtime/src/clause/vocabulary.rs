//! The atomic facts that can be stated of a state, read off its type.

use itertools::Itertools;
use quorate_dsl::ir::{DataKind, Ty};

use super::Formula;
use crate::logic::{Op, Term, Var};
use crate::lower::System;

/// A formula over parameters that are named by their positions: `0`, `1` and so on.
#[derive(Clone)]
pub struct Atom {
    formula: Formula,
    /// The kind of each parameter.
    pub kinds: Vec<usize>,
    pub params: Vec<Var>,
    pub term: Term,
    pub kind: AtomKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum AtomKind {
    Relation,
    Ring,
    /// Says which element a part of the state is.
    Value,
    /// The same for a part that only some variants have.
    Payload,
    Equality,
    Order,
}

/// A variant that something must have, for a part of it to exist.
#[derive(Clone)]
struct Within {
    value: Formula,
    variant: String,
    fields: Vec<Option<String>>,
}

/// A part of the state, for any values of some parameters.
#[derive(Clone)]
struct Part {
    value: Formula,
    kinds: Vec<usize>,
    within: Vec<Within>,
}

/// A part that can stand for a variable: a number, or an element that is always there.
pub struct Former {
    part: Part,
    pub kind: usize,
}

pub struct Vocabulary {
    pub atoms: Vec<Atom>,
    pub formers: Vec<Former>,
}

impl Atom {
    pub fn new(system: &System, formula: Formula, kinds: Vec<usize>, kind: AtomKind) -> Self {
        Self::checked(system, formula, kinds, kind).expect("the vocabulary follows the types")
    }

    /// `None` if Rust could not say it.
    pub fn checked(
        system: &System,
        formula: Formula,
        kinds: Vec<usize>,
        kind: AtomKind,
    ) -> Option<Self> {
        let (params, term, _) = formula.resolve(system, &kinds)?;
        Some(Self { formula, kinds, params, term, kind })
    }

    /// An atom that relates these parts. Its parameters are theirs, one after another.
    pub fn relating(
        system: &System,
        formers: &[&Former],
        relation: impl FnOnce(&[Formula]) -> Formula,
    ) -> Self {
        Self::try_relating(system, formers, |values| Some(relation(values)))
            .expect("the vocabulary follows the types")
    }

    pub fn try_relating(
        system: &System,
        formers: &[&Former],
        relation: impl FnOnce(&[Formula]) -> Option<Formula>,
    ) -> Option<Self> {
        let mut whole = Part::state();
        let values = formers.iter().map(|former| whole.absorb(&former.part)).collect_vec();
        Self::checked(system, whole.enclose(relation(&values)?), whole.kinds, AtomKind::Relation)
    }

    /// The atom with parts of the state for some parameters, and where each other one has gone.
    pub fn compose(
        &self,
        system: &System,
        parts: &[(usize, &Former)],
    ) -> (Option<Self>, Vec<Option<usize>>) {
        let mut whole = Part::state();
        let argument = |(position, &kind): (usize, &usize)| match parts
            .iter()
            .find(|(own, _)| *own == position)
        {
            Some((_, former)) => (whole.absorb(&former.part), None),
            None => (whole.parameter(kind), Some(whole.kinds.len() - 1)),
        };
        let (arguments, moved): (Vec<_>, _) = self.kinds.iter().enumerate().map(argument).unzip();
        (
            Self::checked(system, whole.enclose(self.formula(&arguments)), whole.kinds, self.kind),
            moved,
        )
    }

    /// The formula with these arguments for its parameters.
    pub fn formula(&self, arguments: &[Formula]) -> Formula {
        let mut formula = self.formula.clone();
        formula.substitute(arguments);
        formula
    }

    /// The atom in which each parameter has become the one at this position.
    pub fn merged(&self, system: &System, positions: &[usize]) -> Option<Self> {
        let kinds =
            positions.iter().zip(&self.kinds).unique().sorted().map(|(_, &kind)| kind).collect();
        let arguments =
            positions.iter().map(|position| Formula::Var(position.to_string())).collect_vec();
        Self::checked(system, self.formula(&arguments), kinds, self.kind)
    }

    pub fn key(&self) -> (Formula, Vec<usize>) {
        (self.formula.clone(), self.kinds.clone())
    }
}

impl Former {
    pub fn arity(&self) -> usize {
        self.part.kinds.len()
    }

    /// Its value, with parameters that are named by their positions.
    pub fn formula(&self) -> Formula {
        self.part.value.clone()
    }

    pub fn is_guarded(&self) -> bool {
        !self.part.within.is_empty()
    }

    /// Its parameters, its value, and the condition for it to exist.
    pub fn probe(&self, system: &System) -> (Vec<Var>, Term, Term) {
        let mut part = self.part.clone();
        let other = part.parameter(self.kind);
        let Atom { params, term, .. } =
            part.atom(system, part.value.clone().equals(other), AtomKind::Value);
        let (equation, conditions) =
            term.operands(&Op::And).split_last().expect("it is an equation");
        (params[..self.arity()].to_vec(), equation.args[0].clone(), Term::all(conditions.to_vec()))
    }
}

impl Part {
    fn state() -> Self {
        Self { value: Formula::State, kinds: Vec::new(), within: Vec::new() }
    }

    fn parameter(&mut self, kind: usize) -> Formula {
        self.kinds.push(kind);
        Formula::Var((self.kinds.len() - 1).to_string())
    }

    /// Takes on the parameters and conditions of another part, and gives its value.
    fn absorb(&mut self, other: &Self) -> Formula {
        let (offset, depth) = (self.kinds.len(), self.within.len());
        let apart = |name: &str| {
            name.parse().map_or(format!("{name}_{depth}"), |i: usize| (offset + i).to_string())
        };
        let mut other = other.clone();
        other.value.rename(&apart);
        for within in &mut other.within {
            within.value.rename(&apart);
            within.fields.iter_mut().flatten().for_each(|name| *name = apart(name));
        }
        self.kinds.extend(other.kinds);
        self.within.extend(other.within);
        other.value
    }

    fn enclose(&self, fact: Formula) -> Formula {
        self.within.iter().cloned().rev().fold(fact, |guard, Within { value, variant, fields }| {
            Formula::Matches { value: value.into(), variant, fields, guard: guard.into() }
        })
    }

    fn atom(&self, system: &System, fact: Formula, kind: AtomKind) -> Atom {
        Atom::new(system, self.enclose(fact), self.kinds.clone(), kind)
    }

    fn with(&self, value: Formula) -> Self {
        Self { value, ..self.clone() }
    }

    /// A generic value of each shape that a type without collections has.
    fn generic(&self, system: &System, ty: &Ty) -> Vec<Self> {
        match ty {
            Ty::Bool => vec![self.with(Formula::Bool(false)), self.with(Formula::Bool(true))],
            Ty::Data(data) => (data.variants.iter())
                .flat_map(|variant| {
                    let fields =
                        self.generic_list(system, variant.fields.iter().map(|field| &field.ty));
                    fields
                        .into_iter()
                        .map(|(part, fields)| part.with(Formula::Make(variant.name.into(), fields)))
                })
                .collect(),
            _ => {
                let mut part = self.clone();
                part.value = part.parameter(system.kind(ty));
                vec![part]
            }
        }
    }

    fn generic_list<'t>(
        &self,
        system: &System,
        types: impl IntoIterator<Item = &'t Ty>,
    ) -> Vec<(Self, Vec<Formula>)> {
        types.into_iter().fold(vec![(self.clone(), Vec::new())], |lists, ty| {
            let extend = |(part, values): (Self, Vec<Formula>)| {
                part.generic(system, ty)
                    .into_iter()
                    .map(move |next| (next.clone(), [values.clone(), vec![next.value]].concat()))
            };
            lists.into_iter().flat_map(extend).collect()
        })
    }
}

impl Vocabulary {
    pub fn new(system: &System) -> Self {
        let mut vocabulary = Self { atoms: Vec::new(), formers: Vec::new() };
        let [a, b] = ["0", "1"].map(|name| Formula::Var(name.into()));
        for (index, carrier) in system.signature.carriers.iter().enumerate() {
            let mut add = |formula, kinds, kind| {
                vocabulary.atoms.push(Atom::new(system, formula, kinds, kind))
            };
            add(a.clone().equals(b.clone()), vec![index; 2], AtomKind::Equality);
            if carrier.order.is_some() {
                add(a.clone().below(b.clone()), vec![index; 2], AtomKind::Order);
            }
            if let Some(element) = carrier.ty.element() {
                let member = Formula::Contains(a.clone().into(), b.clone().into());
                add(member, vec![index, system.kind(&element)], AtomKind::Relation);
            }
        }
        vocabulary.describe(system, &system.model.state, &Part::state());
        vocabulary
    }

    fn describe(&mut self, system: &System, ty: &Ty, part: &Part) {
        let this = || Box::new(part.value.clone());
        match ty {
            Ty::Never => {}
            Ty::Bool => self.atoms.push(part.atom(system, *this(), AtomKind::Relation)),
            Ty::Int(_) | Ty::Time | Ty::Clock => {
                self.formers.push(Former { part: part.clone(), kind: system.kind(ty) })
            }
            Ty::Sort(_) | Ty::Quorum(_) => {
                let (other, is_plain) =
                    (part.generic(system, ty).remove(0), part.within.is_empty());
                let kind = if is_plain { AtomKind::Value } else { AtomKind::Payload };
                self.atoms.push(other.atom(system, this().equals(other.value.clone()), kind));
                self.formers
                    .extend(is_plain.then(|| Former { part: part.clone(), kind: system.kind(ty) }));
            }
            Ty::Set(element) => {
                self.atoms.extend(part.generic(system, element).iter().map(|member| {
                    member.atom(
                        system,
                        Formula::Contains(this(), member.value.clone().into()),
                        AtomKind::Relation,
                    )
                }))
            }
            Ty::Ring(sort) => {
                for (part, elements) in part.generic_list(system, &vec![Ty::Sort(*sort); 3]) {
                    let between =
                        Formula::Between(this(), elements.try_into().expect("there are three"));
                    self.atoms.push(part.atom(system, between, AtomKind::Ring));
                }
            }
            Ty::Map(key, entry) => {
                for key in part.generic(system, key) {
                    self.describe(
                        system,
                        entry,
                        &key.with(Formula::Index(this(), key.value.clone().into())),
                    );
                }
            }
            _ if let Some(item) = ty.sequenced() => {
                let nat = &ty.fields()[0].ty;
                self.describe(system, nat, &part.with(Formula::Field(this(), "len".into())));
                let (index, binder) =
                    (part.generic(system, nat).remove(0), format!("part{}", part.within.len()));
                let mut inner = index.with(Formula::Var(binder.clone()));
                let value = Formula::Get(this(), index.value.into());
                inner.within.push(Within {
                    value,
                    variant: "Some".into(),
                    fields: vec![Some(binder)],
                });
                self.describe(system, item, &inner);
            }
            Ty::Data(data) if matches!(data.kind, DataKind::Struct | DataKind::Tuple) => {
                for field in &data.variants[0].fields {
                    self.describe(
                        system,
                        &field.ty,
                        &part.with(Formula::Field(this(), field.name.clone())),
                    );
                }
            }
            Ty::Data(data) => {
                for (index, variant) in data.variants.iter().enumerate() {
                    let (name, count) = (variant.name.to_owned(), variant.fields.len());
                    let is_it = match count {
                        0 => this().equals(Formula::Make(name.clone(), vec![])),
                        _ => Formula::Matches {
                            value: this(),
                            variant: name.clone(),
                            fields: vec![None; count],
                            guard: Formula::Bool(true).into(),
                        },
                    };
                    // Of two variants, either decides the other, provided that the value is there.
                    if data.variants.len() > 2 || index == 0 || !part.within.is_empty() {
                        self.atoms.push(part.atom(system, is_it, AtomKind::Relation));
                    }
                    if let [field] = &variant.fields[..]
                        && matches!(field.ty, Ty::Sort(_) | Ty::Quorum(_))
                    {
                        let element = part.generic(system, &field.ty).remove(0);
                        let fact = this().equals(Formula::Make(name, vec![element.value.clone()]));
                        self.atoms.push(element.atom(system, fact, AtomKind::Payload));
                        continue;
                    }
                    for (position, field) in variant.fields.iter().enumerate() {
                        let binder = format!("part{}", part.within.len());
                        let fields =
                            (0..count).map(|i| (i == position).then(|| binder.clone())).collect();
                        let mut inner = part.with(Formula::Var(binder));
                        inner.within.push(Within { value: *this(), variant: name.clone(), fields });
                        self.describe(system, &field.ty, &inner);
                    }
                }
            }
        }
    }
}
