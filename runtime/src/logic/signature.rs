//! The sorts of a model, and their theories.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use quorate_dsl::ir::{DataKind, DataTy, Model, Sort, Ty};
use quorate_dsl::options::TimeDomain;

use super::{Symbol, Term, Theory, Type, Var};

/// The elements of a sort, or the quorums of one.
#[derive(Clone)]
pub struct Carrier {
    pub ty: Ty,
    pub name: String,
    /// The strict order of an ordered sort.
    pub order: Option<Symbol>,
    /// For quorums: which element is in which.
    pub member: Option<Symbol>,
    /// All the elements, if the size is fixed.
    pub elements: Option<Vec<Symbol>>,
}

#[derive(Clone)]
pub struct Signature {
    pub carriers: Vec<Carrier>,
    pub enums: Vec<Arc<DataTy>>,
    /// With a name for each.
    pub axioms: Vec<(String, Term)>,
    /// The integers that the model mentions, and their neighbours.
    pub integers: BTreeSet<i128>,
    pub theory: Theory,
    /// The type of clocks and delays.
    pub clock: Type,
}

impl Carrier {
    pub fn symbols(&self) -> impl Iterator<Item = &Symbol> {
        self.order.iter().chain(&self.member).chain(self.elements.iter().flatten())
    }

    pub fn fixed_size(&self) -> Option<u32> {
        self.elements.as_ref().map(|elements| elements.len() as u32)
    }
}

impl Signature {
    pub fn new(model: &Model, sizes: &[(String, u32)]) -> Self {
        let types = model.types();
        let is_enum = |data: &&Arc<DataTy>| data.kind == DataKind::Enum && data.variants.len() > 1;
        let enums = types.iter().filter_map(Ty::as_data).filter(is_enum).cloned().collect();
        let integers = model.integers().into_iter().flat_map(|n| n - 1..=n + 1).collect();
        let mut signature = Self {
            carriers: Vec::new(),
            enums,
            axioms: Vec::new(),
            integers,
            theory: Theory::default(),
            clock: if model.timing.mode.domain == TimeDomain::Integer {
                Type::Int
            } else {
                Type::Real
            },
        };
        for sort in model.sorts() {
            let size = sizes.iter().find(|(name, _)| name == sort.name).map(|(_, size)| *size);
            signature.add_sort(sort, size);
        }
        for ty in &types {
            if let Ty::Quorum(sort) = ty {
                signature.add_quorums(*sort, tells_quorums_apart(model, ty));
            }
        }
        signature
    }

    /// The same sorts, of which nothing is known.
    pub fn without_theories(&self) -> Self {
        Self { axioms: Vec::new(), theory: Theory::default(), ..self.clone() }
    }

    pub fn symbols(&self) -> impl Iterator<Item = &Symbol> {
        self.carriers.iter().flat_map(Carrier::symbols)
    }

    /// The position of a sort, or of its quorums.
    pub fn carrier(&self, ty: &Ty) -> usize {
        self.carriers
            .iter()
            .position(|carrier| carrier.ty == *ty)
            .expect("the model mentions the type")
    }

    /// The type of what says which variant a value is, unless there is only one.
    pub fn tag(&self, data: &Arc<DataTy>) -> Option<Type> {
        match (data.kind, data.variants.len()) {
            (_, 1) => None,
            (DataKind::Option, _) => Some(Type::Bool),
            (_, variants) => {
                let index = self.enums.iter().position(|known| known == data);
                Some(Type::Tag { index: index.expect("the model mentions the enum"), variants })
            }
        }
    }

    fn add_sort(&mut self, sort: Sort, size: Option<u32>) {
        let (name, ty) = (sort.name, Type::Carrier(self.carriers.len()));
        let [a, b, c] = ["a", "b", "c"].map(|name| Var::new(name, ty, None));
        let mut axiom = |suffix: &str, vars: &[&Var], body: Term| {
            let vars = vars.iter().copied().cloned().collect_vec();
            self.axioms.push((format!("{name}_{suffix}"), Term::forall(&vars, &body)));
        };
        let order =
            sort.ordered.then(|| Symbol::new(format!("{name}_lt"), vec![ty, ty], Type::Bool));
        if let Some(order) = &order {
            let lt = |x: &Var, y: &Var| order.apply([x.term(), y.term()]);
            axiom("irreflexive", &[&a], !lt(&a, &a));
            axiom("transitive", &[&a, &b, &c], lt(&a, &b).and(&lt(&b, &c)).implies(&lt(&a, &c)));
            axiom(
                "total",
                &[&a, &b],
                Term::any([lt(&a, &b), a.term().equals(&b.term()), lt(&b, &a)]),
            );
        }
        let elements = size
            .map(|n| (0..n).map(|i| Symbol::new(format!("{name}_{i}"), vec![], ty)).collect_vec());
        if let Some(elements) = &elements {
            let terms = elements.iter().map(|element| element.apply([])).collect_vec();
            let differ = |(x, y): (&Term, &Term)| !x.equals(y);
            axiom("distinct", &[], Term::all(terms.iter().tuple_combinations().map(differ)));
            axiom(
                "complete",
                &[&a],
                Term::any(terms.iter().map(|element| a.term().equals(element))),
            );
        }
        self.carriers.push(Carrier {
            ty: Ty::Sort(sort),
            name: name.into(),
            order,
            member: None,
            elements,
        });
    }

    fn add_quorums(&mut self, sort: Sort, extensional: bool) {
        let name = format!("{}Quorum", sort.name);
        let (element, ty) =
            (Type::Carrier(self.carrier(&Ty::Sort(sort))), Type::Carrier(self.carriers.len()));
        let member = Symbol::new(format!("{name}_has"), vec![element, ty], Type::Bool);
        let (x, quorums) =
            ([Var::new("x", element, None)], ["p", "q"].map(|name| Var::new(name, ty, None)));
        let [in_p, in_q] =
            quorums.each_ref().map(|quorum| member.apply([x[0].term(), quorum.term()]));
        self.axioms.push((
            format!("{name}_meet"),
            Term::forall(&quorums, &Term::exists(&x, &in_p.and(&in_q))),
        ));
        if extensional {
            let same = Term::forall(&x, &in_p.equals(&in_q))
                .implies(&quorums[0].term().equals(&quorums[1].term()));
            self.axioms.push((format!("{name}_extensional"), Term::forall(&quorums, &same)));
        }
        self.carriers.push(Carrier {
            ty: Ty::Quorum(sort),
            name,
            order: None,
            member: Some(member),
            elements: None,
        });
    }
}

/// Whether the model could notice two quorums that have the same members.
fn tells_quorums_apart(model: &Model, quorum: &Ty) -> bool {
    let holds_quorum = |ty: &Ty| ty.any(|part| part == quorum);
    let mut compared = false;
    for routine in model.routines() {
        routine.body.walk(&mut |expr| {
            compared |= matches!(&*expr.kind, quorate_dsl::ir::Kind::Compare(_, a, _) if holds_quorum(&a.ty));
        });
    }
    compared
        || model
            .types()
            .iter()
            .any(|ty| matches!(ty, Ty::Set(key) | Ty::Map(key, _) if holds_quorum(key)))
}
