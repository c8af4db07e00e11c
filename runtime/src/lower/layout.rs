//! An unknown value as a bundle of symbols, and the way between values and structures.

use std::collections::BTreeSet;

use itertools::Itertools;
use quorate_dsl::ir::{DataKind, Instance, Ty, Value};
use rustc_hash::FxHashMap;

use super::symbolic::Symbolic;
use super::types::columns;
use crate::logic::{Op, Signature, Structure, Symbol, Term, Type, Var, pack, unpack};

#[derive(Clone)]
pub struct Layout {
    pub ty: Ty,
    /// Each with the doc comment of the field that it belongs to.
    pub leaves: Vec<(Symbol, &'static str)>,
    pub(super) value: Symbolic,
}

/// A longer sequence is read as if it ended here, so a run with it does not replay.
const MAX_LENGTH: i128 = 1 << 12;

impl Layout {
    pub fn new(signature: &Signature, ty: &Ty, name: &str) -> Self {
        let mut builder = Builder { signature, leaves: Vec::new() };
        let value = builder.value(ty, name, "", &[]);
        Self { ty: ty.clone(), leaves: builder.leaves, value }
    }

    pub fn symbols(&self) -> impl Iterator<Item = &Symbol> {
        self.leaves.iter().map(|(symbol, _)| symbol)
    }

    pub fn rename(&self, symbols: &FxHashMap<Symbol, Symbol>) -> Self {
        let renamed =
            |(symbol, doc): &(Symbol, _)| (symbols.get(symbol).unwrap_or(symbol).clone(), *doc);
        let value = self.value.map_terms(&mut |term| term.rename(symbols));
        Self { ty: self.ty.clone(), leaves: self.leaves.iter().map(renamed).collect(), value }
    }

    /// That a renaming of it holds the same value. What is of another variant or past an end may differ.
    pub fn equals(&self, renamed: &Self) -> Term {
        let entry = |((mine, is_present), (theirs, _)): ((Term, Term), (Term, Term))| {
            Term::forall(&mine.free, &is_present.implies(&mine.equals(&theirs)))
        };
        Term::all(self.entries().into_iter().zip(renamed.entries()).map(entry))
    }

    /// That this holds of each integer in the value.
    pub fn of_integers(&self, signature: &Signature, fact: &dyn Fn(&Term) -> Term) -> Vec<Term> {
        signature.of_leaves(&self.ty, &self.value, &|ty, leaf| match (ty, leaf) {
            (Ty::Int(_), Symbolic::Scalar(n)) => vec![fact(n)],
            _ => Vec::new(),
        })
    }

    /// For each symbol: it at any keys, and when that is part of the value, and not of another variant or past an end.
    pub fn entries(&self) -> Vec<(Term, Term)> {
        let mut found = Vec::new();
        visit(&self.ty, &self.value, &Term::bool(true), &mut |_, part, is_present| {
            if let Symbolic::Scalar(entry) | Symbolic::Data(Some(entry), _) = part {
                found.push((entry.clone(), is_present.clone()));
            }
        });
        found
    }

    /// The symbols that are the lengths of sequences.
    pub fn lengths(&self) -> Vec<Symbol> {
        let mut found = Vec::new();
        visit(&self.ty, &self.value, &Term::bool(true), &mut |ty, part, _| {
            if let Some(Symbolic::Scalar(length)) = ty.sequenced().map(|_| part.field(0, 0)) {
                found.extend(length.symbols());
            }
        });
        found
    }

    pub fn read(&self, signature: &Signature, structure: &Structure) -> Value {
        Reader { signature, structure, env: Vec::new() }.value(&self.ty, &self.value)
    }

    /// Sets the symbols, which must be zero so far, to stand for `value`.
    pub fn write(&self, instance: &Instance, value: &Value, structure: &mut Structure) {
        Writer { instance, structure, env: Vec::new() }.value(&self.ty, &self.value, value);
    }
}

/// Visits each part of a value, with when it is there.
fn visit(
    ty: &Ty,
    value: &Symbolic,
    is_present: &Term,
    found: &mut dyn FnMut(&Ty, &Symbolic, &Term),
) {
    found(ty, value, is_present);
    match (ty, value) {
        (_, Symbolic::Data(_, parts))
            if let (Some(item), [length, Symbolic::Table(rows)]) =
                (ty.sequenced(), &parts[0][..]) =>
        {
            found(&ty.fields()[0].ty, length, is_present);
            rows.iter().for_each(|row| {
                visit(item, &row.value, &is_present.and(&value.has_index(&row.key.shape)), found)
            });
        }
        (Ty::Data(data), Symbolic::Data(_, variants)) => {
            for (variant, fields) in variants.iter().enumerate() {
                for (field, part) in data.variants[variant].fields.iter().zip(fields) {
                    visit(&field.ty, part, &is_present.and(&value.is(variant)), found);
                }
            }
        }
        (_, Symbolic::Table(rows)) if let Some((_, entry)) = columns(ty) => {
            rows.iter().for_each(|row| visit(&entry, &row.value, is_present, found));
        }
        _ => {}
    }
}

impl Signature {
    pub fn instance(&self, structure: &Structure) -> Instance {
        let mut instance = Instance::default();
        for (index, carrier) in self.carriers.iter().enumerate() {
            let size = structure.sizes[index];
            match carrier.ty {
                Ty::Sort(sort) => drop(instance.sizes.insert(sort, size)),
                Ty::Quorum(sort) => {
                    let family =
                        (0..size.into()).map(|quorum| self.members(structure, index, quorum));
                    instance.quorums.insert(sort, family.unique().collect());
                }
                _ => unreachable!("a carrier is a sort or its quorums"),
            }
        }
        instance
    }

    /// The theories of an instance, with room for these integers.
    pub fn structure(&self, instance: &Instance, integers: BTreeSet<i128>) -> Structure {
        let sizes = self.carriers.iter().map(|carrier| instance.values(&carrier.ty).len() as u32);
        let mut structure = Structure::new(sizes.collect(), integers.into_iter().collect());
        self.number_elements(&mut structure);
        for carrier in &self.carriers {
            let (Ty::Quorum(sort), Some(has)) = (&carrier.ty, &carrier.member) else { continue };
            let family = instance.family(sort);
            for args in structure.tuples(&has.params) {
                let holds = family[args[1] as usize] >> args[0] & 1;
                structure.set(has, args, holds.into());
            }
        }
        structure
    }

    /// Makes orders and fixed elements follow the numbers of the elements.
    pub fn number_elements(&self, structure: &mut Structure) {
        for carrier in &self.carriers {
            for (index, element) in carrier.elements.iter().flatten().enumerate() {
                structure.set(element, Default::default(), index as i128);
            }
            for order in carrier.order.iter() {
                for args in
                    structure.tuples(&order.params).into_iter().filter(|args| args[0] < args[1])
                {
                    structure.set(order, args, 1);
                }
            }
        }
    }

    fn members(&self, structure: &Structure, carrier: usize, quorum: i128) -> u64 {
        let has = self.carriers[carrier].member.as_ref().expect("it is a quorum");
        let members = structure
            .values(has.params[0])
            .into_iter()
            .filter(|&e| structure.get(has, &[e, quorum]) != 0);
        members.fold(0, |bits, element| bits | 1u64.checked_shl(element as u32).unwrap_or(0))
    }
}

struct Builder<'a> {
    signature: &'a Signature,
    leaves: Vec<(Symbol, &'static str)>,
}

fn join(outer: &str, inner: &str) -> String {
    [outer, inner].into_iter().filter(|part| !part.is_empty()).join("_")
}

/// The variants and flags that a key's shape fixes.
fn label(ty: &Ty, shape: &Symbolic) -> String {
    let Ty::Data(data) = ty else {
        return if *ty == Ty::Bool { shape.truth().is(true).to_string() } else { String::new() };
    };
    let index =
        (0..data.variants.len()).find(|&v| shape.is(v).is(true)).expect("a shape has a variant");
    let variant = &data.variants[index];
    let head = if data.variants.len() > 1 { variant.name } else { "" };
    (variant.fields.iter().enumerate())
        .fold(head.to_owned(), |text, (i, f)| join(&text, &label(&f.ty, &shape.field(index, i))))
}

impl Builder<'_> {
    fn value(&mut self, ty: &Ty, name: &str, doc: &'static str, vars: &[Var]) -> Symbolic {
        if let Some((key_ty, entry)) = columns(ty) {
            return Symbolic::table(self.signature.keys(&key_ty, "", None), |key| {
                self.value(
                    &entry,
                    &join(name, &label(&key_ty, &key.shape)),
                    doc,
                    &[vars, &key.vars].concat(),
                )
            });
        }
        let Ty::Data(data) = ty else {
            return Symbolic::Scalar(self.leaf(name, doc, vars, self.signature.scalar(ty)));
        };
        let is_option = data.kind == DataKind::Option;
        let tag = self.signature.tag(data);
        let tag = tag.map(|ty| {
            self.leaf(&join(name, if is_option { "is_some" } else { "" }), doc, vars, ty)
        });
        let mut payloads = Vec::new();
        for variant in &data.variants {
            let prefix = join(
                name,
                if is_option {
                    "value"
                } else if tag.is_some() {
                    variant.name
                } else {
                    ""
                },
            );
            let fields = variant.fields.iter().map(|field| {
                let is_sole = variant.fields.len() == 1 && field.name == "0" && !prefix.is_empty();
                let doc = if field.doc.is_empty() && tag.is_none() { doc } else { field.doc };
                self.value(
                    &field.ty,
                    &join(&prefix, if is_sole { "" } else { &field.name }),
                    doc,
                    vars,
                )
            });
            payloads.push(fields.collect());
        }
        Symbolic::Data(tag, payloads.into())
    }

    fn leaf(&mut self, name: &str, doc: &'static str, vars: &[Var], ty: Type) -> Term {
        let symbol = Symbol::new(name, vars.iter().map(|var| var.ty).collect(), ty);
        let doc = if self.leaves.iter().any(|(_, earlier)| *earlier == doc) { "" } else { doc };
        self.leaves.push((symbol.clone(), doc));
        symbol.apply(vars.iter().map(Var::term))
    }
}

struct Reader<'a> {
    signature: &'a Signature,
    structure: &'a Structure,
    env: Vec<(Var, i128)>,
}

impl Reader<'_> {
    fn value(&mut self, ty: &Ty, symbolic: &Symbolic) -> Value {
        match (ty, symbolic) {
            (_, Symbolic::Scalar(term)) => match (ty, self.structure.eval(term, &mut self.env)) {
                (Ty::Int(_), n) => Value::Int(n),
                (_, packed) if term.ty == Type::Real => Value::Real(unpack(packed)),
                (Ty::Clock, n) => Value::Real((n as i64).into()),
                (Ty::Sort(_), n) => Value::Element(n as u32),
                (Ty::Quorum(_), n) => Value::Quorum(self.signature.members(
                    self.structure,
                    self.signature.carrier(ty),
                    n,
                )),
                (_, n) => Value::Bool(n != 0),
            },
            _ if let Some(item) = ty.sequenced() => {
                let length =
                    self.value(&ty.fields()[0].ty, &symbolic.field(0, 0)).as_int().min(MAX_LENGTH);
                let at = |index| symbolic.field(0, 1).lookup(&Symbolic::Scalar(Term::int(index)));
                Value::seq((0..length).map(|index| self.value(item, &at(index))))
            }
            (Ty::Data(data), Symbolic::Data(tag, fields)) => {
                let variant =
                    tag.as_ref().map_or(0, |tag| self.structure.eval(tag, &mut self.env) as usize);
                let declared = data.variants[variant].fields.iter().zip(&fields[variant]);
                Value::data(variant, declared.map(|(field, part)| self.value(&field.ty, part)))
            }
            (_, Symbolic::Table(rows)) => {
                let (key_ty, entry_ty) = columns(ty).expect("a table has columns");
                let (depth, mut entries) = (self.env.len(), Vec::new());
                for row in &**rows {
                    for tuple in
                        self.structure.tuples(&row.key.vars.iter().map(|var| var.ty).collect_vec())
                    {
                        self.env.extend(row.key.vars.iter().cloned().zip(tuple));
                        entries.push((
                            self.value(&key_ty, &row.key.shape),
                            self.value(&entry_ty, &row.value),
                        ));
                        self.env.truncate(depth);
                    }
                }
                if matches!(ty, Ty::Map(..)) {
                    return Value::map(entries);
                }
                let members =
                    entries.into_iter().filter(|(_, holds)| holds.as_bool()).map(|(key, _)| key);
                let Ty::Ring(sort) = ty else { return Value::set(members) };
                // Seen from element 0, an element's place is the number of those before it.
                let triples = members
                    .map(|key| key.as_data().1.iter().map(Value::as_element).collect_vec())
                    .collect_vec();
                let place =
                    |e: &u32| (*e != 0, triples.iter().filter(|t| t[0] == 0 && t[2] == *e).count());
                Value::ring(
                    (0..self.structure.sizes[self.signature.carrier(&Ty::Sort(*sort))])
                        .sorted_by_key(place),
                )
            }
            _ => unreachable!("a layout has its type's shape"),
        }
    }
}

struct Writer<'a> {
    instance: &'a Instance,
    structure: &'a mut Structure,
    env: Vec<(Var, i128)>,
}

impl Writer<'_> {
    fn value(&mut self, ty: &Ty, symbolic: &Symbolic, value: &Value) {
        match (ty, symbolic) {
            (Ty::Clock, Symbolic::Scalar(leaf)) if leaf.ty == Type::Int => {
                self.leaf(leaf, value.as_real().to_integer().into());
            }
            (_, Symbolic::Scalar(leaf)) => self.leaf(leaf, self.number(ty, value)),
            (Ty::Data(data), Symbolic::Data(tag, fields)) => {
                let (variant, values) = value.as_data();
                tag.iter().for_each(|tag| self.leaf(tag, variant as i128));
                for ((field, part), value) in
                    data.variants[variant].fields.iter().zip(&fields[variant]).zip(values)
                {
                    self.value(&field.ty, part, value);
                }
            }
            (_, Symbolic::Table(rows)) => {
                let (key_ty, entry_ty) = columns(ty).expect("a table has columns");
                let keys = match ty {
                    Ty::Map(..) => value.as_map().keys().cloned().collect(),
                    Ty::Set(_) => value.members(),
                    _ => (value.as_ring().iter().copied().permutations(3))
                        .filter(|t| value.between([t[0], t[1], t[2]]))
                        .map(|t| Value::data(0, t.into_iter().map(Value::Element)))
                        .collect(),
                };
                let depth = self.env.len();
                for (key, row) in keys.iter().cartesian_product(&**rows) {
                    if self.bind(&key_ty, &row.key.shape, key) {
                        let entry = if let Value::Map(entries) = value {
                            &entries[key]
                        } else {
                            &Value::Bool(true)
                        };
                        self.value(&entry_ty, &row.value, entry);
                    }
                    self.env.truncate(depth);
                }
            }
            _ => unreachable!("a layout has its type's shape"),
        }
    }

    /// Binds the variables of a shape, if the key has that shape.
    fn bind(&mut self, ty: &Ty, shape: &Symbolic, key: &Value) -> bool {
        match (ty, shape) {
            (Ty::Data(data), Symbolic::Data(tag, fields)) => {
                let (variant, values) = key.as_data();
                let mut parts =
                    data.variants[variant].fields.iter().zip(&fields[variant]).zip(values);
                tag.as_ref()
                    .is_none_or(|tag| self.structure.eval(tag, &mut self.env) == variant as i128)
                    && parts.all(|((field, part), value)| self.bind(&field.ty, part, value))
            }
            (_, Symbolic::Scalar(term)) if let Op::Var(var) = &term.op => {
                self.env.push((var.clone(), self.number(ty, key)));
                true
            }
            _ => shape.truth().is(key.as_bool()),
        }
    }

    fn number(&self, ty: &Ty, value: &Value) -> i128 {
        match (ty, value) {
            (Ty::Quorum(sort), Value::Quorum(bits)) => {
                self.instance
                    .family(sort)
                    .iter()
                    .position(|q| q == bits)
                    .expect("it is in the family") as i128
            }
            (_, Value::Bool(truth)) => (*truth).into(),
            (_, Value::Element(index)) => (*index).into(),
            (_, Value::Real(x)) => pack(*x),
            _ => value.as_int(),
        }
    }

    fn leaf(&mut self, leaf: &Term, value: i128) {
        let Op::Apply(symbol) = &leaf.op else { unreachable!("a layout's leaves are symbols") };
        let args = leaf.args.iter().map(|arg| self.structure.eval(arg, &mut self.env)).collect();
        self.structure.set(symbol, args, value);
    }
}
