//! What each of the IR's types contributes: keys, constants, order and well-formedness.

use itertools::Itertools;
use quorate_dsl::ir::{DataTy, Span, Ty, Value};

use super::symbolic::{Key, Symbolic, variant_tag};
use crate::logic::{Signature, Term, Type, Var};

/// The most shapes that the members of one set, or the keys of one map, may have.
pub const MAX_SHAPES: usize = 1024;

pub fn shape_count(ty: &Ty) -> usize {
    match ty {
        Ty::Bool => 2,
        Ty::Data(data) => (data.variants.iter())
            .map(|v| {
                v.fields.iter().map(|field| shape_count(&field.ty)).fold(1, usize::saturating_mul)
            })
            .fold(0, usize::saturating_add),
        _ => 1,
    }
}

/// The types of the keys and the entries of a table.
pub fn columns(ty: &Ty) -> Option<(Ty, Ty)> {
    match ty {
        Ty::Set(element) => Some(((**element).clone(), Ty::Bool)),
        Ty::Map(key, value) => Some(((**key).clone(), (**value).clone())),
        Ty::Ring(sort) => Some((Ty::tuple(vec![Ty::Sort(*sort); 3]), Ty::Bool)),
        _ => None,
    }
}

impl Signature {
    pub fn scalar(&self, ty: &Ty) -> Type {
        match ty {
            Ty::Bool | Ty::Never => Type::Bool,
            Ty::Int(_) => Type::Int,
            Ty::Time => Type::Real,
            Ty::Clock => self.clock,
            _ => Type::Carrier(self.carrier(ty)),
        }
    }

    pub(super) fn construct(
        &self,
        data: &std::sync::Arc<DataTy>,
        variant: usize,
        fields: Vec<Symbolic>,
    ) -> Symbolic {
        let mut all =
            data.variants.iter().map(|v| vec![Symbolic::Junk; v.fields.len()]).collect_vec();
        all[variant] = fields;
        Symbolic::Data(self.tag(data).map(|ty| variant_tag(ty, variant)), all.into())
    }

    /// Generic values that cover a type without collections. `name` is a name or a tuple of them.
    pub(super) fn keys(&self, ty: &Ty, name: &str, span: Option<Span>) -> Vec<Key> {
        match ty {
            Ty::Bool => [false, true]
                .map(|b| Key { shape: Symbolic::Scalar(Term::bool(b)), vars: vec![] })
                .into(),
            Ty::Data(data) => (data.variants.iter().enumerate())
                .flat_map(|(index, variant)| {
                    let names = name.strip_prefix('(').and_then(|inner| inner.strip_suffix(')'));
                    let names = names.map_or(vec![], |names| names.split(", ").collect());
                    let choices =
                        variant.fields.iter().enumerate().map(move |(position, field)| {
                            let given =
                                names.get(position).filter(|_| names.len() == variant.fields.len());
                            self.keys(&field.ty, given.unwrap_or(&field.name.as_str()), span)
                        });
                    choices.multi_cartesian_product().map(move |parts| Key {
                        vars: parts.iter().flat_map(|part| part.vars.clone()).collect(),
                        shape: self.construct(
                            data,
                            index,
                            parts.into_iter().map(|part| part.shape).collect(),
                        ),
                    })
                })
                .collect(),
            _ => {
                let var = Var::new(
                    if name.starts_with(char::is_alphabetic) { name } else { "" },
                    self.scalar(ty),
                    span,
                );
                vec![Key { shape: Symbolic::Scalar(var.term()), vars: vec![var] }]
            }
        }
    }

    pub(super) fn constant(&self, ty: &Ty, value: &Value) -> Symbolic {
        match (ty, value) {
            (_, Value::Bool(truth)) => Symbolic::Scalar(Term::bool(*truth)),
            (_, Value::Int(n)) => Symbolic::Scalar(Term::int(*n)),
            (_, Value::Real(x)) => Symbolic::Scalar(Term::number(*x)),
            (Ty::Data(data), Value::Data(variant, values)) => {
                let fields = data.variants[*variant].fields.iter().zip(&**values);
                self.construct(
                    data,
                    *variant,
                    fields.map(|(f, value)| self.constant(&f.ty, value)).collect(),
                )
            }
            (Ty::Set(element), _) if value.is_literal() => {
                Symbolic::table(self.keys(element, "", None), |_| {
                    Symbolic::Scalar(Term::bool(false))
                })
            }
            // The items of an empty sequence.
            (Ty::Map(key, _), _) if value.as_map().is_empty() => {
                Symbolic::table(self.keys(key, "", None), |_| Symbolic::Junk)
            }
            (Ty::Never, _) => Symbolic::Junk,
            _ => unreachable!("a constant names no element"),
        }
    }

    pub(super) fn contains(&self, ty: &Ty, set: &Symbolic, member: &Symbolic) -> Term {
        match (set, member) {
            (Symbolic::Scalar(quorum), Symbolic::Scalar(element)) => {
                let has = self.carriers[self.carrier(ty)].member.as_ref().expect("it is a quorum");
                has.apply([element.clone(), quorum.clone()])
            }
            _ => set.lookup(member).truth(),
        }
    }

    /// `a < b`, or `a <= b`, in the order that Rust derives.
    pub(super) fn precedes(&self, ty: &Ty, a: &Symbolic, b: &Symbolic, strictly: bool) -> Term {
        match (ty, a, b) {
            (Ty::Data(data), ..) => {
                Term::any(data.variants.iter().enumerate().map(|(v, variant)| {
                    let fields = variant.fields.iter().enumerate().rev();
                    let within = fields.fold(Term::bool(!strictly), |rest, (i, field)| {
                        let (a, b) = (a.field(v, i), b.field(v, i));
                        match i + 1 == variant.fields.len() {
                            true => self.precedes(&field.ty, &a, &b, strictly),
                            false => {
                                self.precedes(&field.ty, &a, &b, true).or(&a.equals(&b).and(&rest))
                            }
                        }
                    });
                    let later = (v + 1..data.variants.len()).map(|w| b.is(w));
                    a.is(v).and(&Term::any([b.is(v).and(&within)].into_iter().chain(later)))
                }))
            }
            (_, Symbolic::Scalar(_), Symbolic::Scalar(_)) if !strictly => {
                !self.precedes(ty, b, a, true)
            }
            (_, Symbolic::Scalar(a), Symbolic::Scalar(b)) => match a.ty {
                Type::Carrier(index) => {
                    let order = self.carriers[index].order.as_ref().expect("the sort is ordered");
                    order.apply([a.clone(), b.clone()])
                }
                Type::Int | Type::Real => a.below(b),
                _ => (!a.clone()).and(b),
            },
            _ => Term::bool(false),
        }
    }

    /// What the type guarantees and logic does not: the ranges of numbers, and the laws of rings.
    pub(super) fn well_formed(&self, ty: &Ty, value: &Symbolic) -> Vec<Term> {
        self.of_leaves(ty, value, &|ty, leaf| match (ty, leaf) {
            (Ty::Int(int), Symbolic::Scalar(n)) => {
                let low = int.min.map(|min| Term::int(min).at_most(n));
                low.into_iter().chain(int.max.map(|max| n.at_most(&Term::int(max)))).collect()
            }
            (Ty::Clock, Symbolic::Scalar(x)) => vec![Term::int(0).at_most(x)],
            (Ty::Ring(sort), _) => ring_laws(self.scalar(&Ty::Sort(*sort)), leaf),
            _ => Vec::new(),
        })
    }

    /// That the facts hold of each part of the value that is no data, set or map.
    pub(super) fn of_leaves(
        &self,
        ty: &Ty,
        value: &Symbolic,
        facts: &dyn Fn(&Ty, &Symbolic) -> Vec<Term>,
    ) -> Vec<Term> {
        let under = |vars: &[Var], condition: Term, facts: Vec<Term>| {
            facts.iter().map(|fact| Term::forall(vars, &condition.implies(fact))).collect_vec()
        };
        match (ty, value) {
            _ if let Some(item) = ty.sequenced() => {
                let (length, items) = (value.field(0, 0), value.field(0, 1));
                let of_items = items.keys().into_iter().flat_map(|key| {
                    under(
                        &key.vars,
                        value.has_index(&key.shape),
                        self.of_leaves(item, &items.lookup(&key.shape), facts),
                    )
                });
                facts(&ty.fields()[0].ty, &length).into_iter().chain(of_items).collect()
            }
            (Ty::Data(data), _) => (data.variants.iter().enumerate())
                .flat_map(|(v, variant)| {
                    variant.fields.iter().enumerate().map(move |(i, f)| (v, i, f))
                })
                .flat_map(|(v, i, field)| {
                    under(&[], value.is(v), self.of_leaves(&field.ty, &value.field(v, i), facts))
                })
                .collect(),
            (Ty::Set(element), _) => (value.keys().iter())
                .flat_map(|key| {
                    under(
                        &key.vars,
                        value.lookup(&key.shape).truth(),
                        self.of_leaves(element, &key.shape, facts),
                    )
                })
                .collect(),
            (Ty::Map(_, entry), _) => (value.keys().iter())
                .flat_map(|key| {
                    under(
                        &key.vars,
                        Term::bool(true),
                        self.of_leaves(entry, &value.lookup(&key.shape), facts),
                    )
                })
                .collect(),
            _ => facts(ty, value),
        }
    }
}

/// Cyclic, asymmetric, transitive and total.
fn ring_laws(element: Type, ring: &Symbolic) -> Vec<Term> {
    let vars = ["a", "b", "c", "d"].map(|name| Var::new(name, element, None));
    let between = |order: [usize; 3]| {
        ring.lookup(&Symbolic::tuple(order.map(|i| Symbolic::Scalar(vars[i].term())).into()))
            .truth()
    };
    let differ = |(i, j): (usize, usize)| !vars[i].term().equals(&vars[j].term());
    let laws = [
        between([0, 1, 2]).implies(&between([1, 2, 0])),
        between([0, 1, 2]).implies(&!between([0, 2, 1])),
        between([0, 1, 2]).and(&between([0, 2, 3])).implies(&between([0, 1, 3])),
        Term::all((0..3).tuple_combinations().map(differ))
            .implies(&between([0, 1, 2]).or(&between([0, 2, 1]))),
    ];
    laws.iter().map(|law| Term::forall(&vars, law)).collect()
}
