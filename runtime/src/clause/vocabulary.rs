//! The atomic facts that can be stated of a state, read off its type.

use itertools::Itertools;
use quorate_dsl::ir::{DataKind, Ty};

use super::Formula;
use crate::logic::{Term, Type, Var};
use crate::lower::System;

/// A formula over parameters that are named by their positions: `0`, `1` and so on.
#[derive(Clone)]
pub struct Atom {
    formula: Formula,
    pub params: Vec<Var>,
    pub term: Term,
    pub kind: AtomKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum AtomKind {
    Relation,
    /// Says what value something has, so that where it is true, its denials add nothing.
    Value,
    /// Of two elements.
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
    /// The carrier of each parameter.
    params: Vec<usize>,
    within: Vec<Within>,
}

/// A part that is an integer.
#[derive(Clone)]
pub struct Measure(Part);

pub struct Vocabulary {
    pub atoms: Vec<Atom>,
    pub measures: Vec<Measure>,
}

impl Atom {
    fn new(system: &System, formula: Formula, carriers: &[usize], kind: AtomKind) -> Self {
        let params = carriers
            .iter()
            .map(|&carrier| Var::new("", Type::Carrier(carrier), None))
            .collect_vec();
        let named = params
            .iter()
            .enumerate()
            .map(|(position, var)| (position.to_string(), var.clone()))
            .collect_vec();
        let (term, _) = formula.resolve(system, &named).expect("the vocabulary follows the types");
        Self { formula, params, term, kind }
    }

    /// An atom that relates integers. Its parameters are those of the measures, one after another.
    pub fn relating(
        system: &System,
        measures: &[&Measure],
        relation: impl FnOnce(&[Formula]) -> Formula,
    ) -> Self {
        let mut whole = Part { value: Formula::State, params: Vec::new(), within: Vec::new() };
        let mut values = Vec::new();
        for (Measure(part), prefix) in measures.iter().zip('a'..) {
            let offset = whole.params.len();
            let apart = |name: &str| {
                name.parse().map_or(format!("{prefix}_{name}"), |i: usize| (offset + i).to_string())
            };
            let mut part = part.clone();
            part.value.rename(&apart);
            for within in &mut part.within {
                within.value.rename(&apart);
                within.fields.iter_mut().flatten().for_each(|name| *name = apart(name));
            }
            whole.params.extend(part.params);
            whole.within.extend(part.within);
            values.push(part.value);
        }
        whole.atom(system, relation(&values), AtomKind::Relation)
    }

    /// The formula with these variables for its parameters.
    pub fn formula(&self, names: &[&str]) -> Formula {
        let mut formula = self.formula.clone();
        formula.rename(&|name| {
            name.parse().map_or(name, |position: usize| names[position]).to_owned()
        });
        formula
    }
}

impl Measure {
    /// Its value, and the condition for it to exist, over some parameters.
    pub fn probe(&self, system: &System) -> (Vec<Var>, Term, Term) {
        let atom = Atom::relating(system, &[self], |value| value[0].clone().below(Formula::Int(0)));
        let (comparison, conditions) =
            atom.term.operands(&crate::logic::Op::And).split_last().expect("it compares");
        (atom.params.clone(), comparison.args[0].clone(), Term::all(conditions.to_vec()))
    }
}

impl Part {
    fn atom(&self, system: &System, fact: Formula, kind: AtomKind) -> Atom {
        let enclose = |guard: Formula, Within { value, variant, fields }| Formula::Matches {
            value: Box::new(value),
            variant,
            fields,
            guard: guard.into(),
        };
        Atom::new(system, self.within.iter().cloned().rev().fold(fact, enclose), &self.params, kind)
    }

    fn with(&self, value: Formula) -> Self {
        Self { value, ..self.clone() }
    }

    /// A generic value of each shape that a type has. A shape that holds an integer is left out.
    fn generic(&self, system: &System, ty: &Ty) -> Vec<Self> {
        match ty {
            Ty::Bool => vec![self.with(Formula::Bool(false)), self.with(Formula::Bool(true))],
            Ty::Sort(_) | Ty::Quorum(_) => {
                let mut part = self.with(Formula::Var(self.params.len().to_string()));
                part.params.push(system.signature.carrier(ty));
                vec![part]
            }
            Ty::Data(data) => (data.variants.iter())
                .flat_map(|variant| {
                    let fields =
                        self.generic_list(system, variant.fields.iter().map(|field| &field.ty));
                    fields
                        .into_iter()
                        .map(|(part, fields)| part.with(Formula::Make(variant.name.into(), fields)))
                })
                .collect(),
            _ => Vec::new(),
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
        let mut vocabulary = Self { atoms: Vec::new(), measures: Vec::new() };
        let [a, b] = ["0", "1"].map(|name| Formula::Var(name.into()));
        for (index, carrier) in system.signature.carriers.iter().enumerate() {
            let mut add = |formula, carriers: [usize; 2], kind| {
                vocabulary.atoms.push(Atom::new(system, formula, &carriers, kind))
            };
            add(a.clone().equals(b.clone()), [index; 2], AtomKind::Equality);
            if carrier.order.is_some() {
                add(a.clone().below(b.clone()), [index; 2], AtomKind::Order);
            }
            if let Some(element) = carrier.ty.element() {
                let member = Formula::Contains(a.clone().into(), b.clone().into());
                add(member, [index, system.signature.carrier(&element)], AtomKind::Relation);
            }
        }
        let state = Part { value: Formula::State, params: Vec::new(), within: Vec::new() };
        vocabulary.describe(system, &system.model.state, &state);
        vocabulary
    }

    fn describe(&mut self, system: &System, ty: &Ty, part: &Part) {
        let this = || Box::new(part.value.clone());
        match ty {
            Ty::Never => {}
            Ty::Bool => self.atoms.push(part.atom(system, *this(), AtomKind::Relation)),
            Ty::Int(_) => self.measures.push(Measure(part.clone())),
            Ty::Sort(_) | Ty::Quorum(_) => self.equations(system, ty, part, AtomKind::Value),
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
                    self.atoms.push(part.atom(system, between, AtomKind::Relation));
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
                        0 => part.value.clone().equals(Formula::Make(name.clone(), vec![])),
                        _ => Formula::Matches {
                            value: this(),
                            variant: name.clone(),
                            fields: vec![None; count],
                            guard: Formula::Bool(true).into(),
                        },
                    };
                    // Of two variants, either one decides the other.
                    if data.variants.len() > 2 || index == 0 {
                        self.atoms.push(part.atom(system, is_it, AtomKind::Relation));
                    }
                    if let [field] = &variant.fields[..]
                        && matches!(field.ty, Ty::Sort(_) | Ty::Quorum(_))
                    {
                        let element = part.generic(system, &field.ty).remove(0);
                        let fact = part
                            .value
                            .clone()
                            .equals(Formula::Make(name, vec![element.value.clone()]));
                        self.atoms.push(element.atom(system, fact, AtomKind::Value));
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

    fn equations(&mut self, system: &System, ty: &Ty, part: &Part, kind: AtomKind) {
        let equation =
            |other: &Part| other.atom(system, part.value.clone().equals(other.value.clone()), kind);
        self.atoms.extend(part.generic(system, ty).iter().map(equation));
    }
}
