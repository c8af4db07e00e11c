//! A value that depends on the state, as the wires that decide it.

use std::collections::BTreeMap;
use std::rc::Rc;

use itertools::{EitherOrBoth, Itertools};
use quorate_dsl::ir::Value;

use super::circuit::{Circuit, Wire};

/// Values in order, each with a wire that is not plainly false.
pub type Cases = BTreeMap<Value, Wire>;

/// The variants that it may be, each with when it is and with its fields.
type Variants = BTreeMap<usize, (Wire, Vec<Bundle>)>;

#[derive(Clone)]
pub enum Bundle {
    /// What no run can observe: the payload of another variant, or the value of a panic.
    Junk,
    Flag(Wire),
    /// An integer, an element, a quorum or a ring.
    OneOf(Rc<Cases>),
    Data(Rc<Variants>),
    Set(Rc<Cases>),
    Map(Rc<BTreeMap<Value, Bundle>>),
}

impl Bundle {
    pub fn constant(value: &Value) -> Self {
        match value {
            Value::Bool(truth) => Self::Flag(Wire::constant(*truth)),
            Value::Data(variant, fields) => {
                Self::data(*variant, fields.iter().map(Self::constant).collect())
            }
            Value::Set(members) => Self::Set(Rc::new(
                members.iter().map(|member| (member.clone(), Wire::TRUE)).collect(),
            )),
            Value::Map(entries) => Self::Map(Rc::new(
                entries.iter().map(|(key, entry)| (key.clone(), Self::constant(entry))).collect(),
            )),
            _ => Self::OneOf(Rc::new([(value.clone(), Wire::TRUE)].into())),
        }
    }

    pub fn data(variant: usize, fields: Vec<Self>) -> Self {
        Self::Data(Rc::new([(variant, (Wire::TRUE, fields))].into()))
    }

    pub fn truth(&self) -> Wire {
        if let Self::Flag(wire) = self { *wire } else { Wire::FALSE }
    }

    fn variant(&self, variant: usize) -> Option<&(Wire, Vec<Self>)> {
        if let Self::Data(variants) = self { variants.get(&variant) } else { None }
    }

    pub fn is(&self, variant: usize) -> Wire {
        self.variant(variant).map_or(Wire::FALSE, |(wire, _)| *wire)
    }

    pub fn field(&self, variant: usize, index: usize) -> Self {
        self.variant(variant).map_or(Self::Junk, |(_, fields)| fields[index].clone())
    }

    pub fn entry(&self, key: &Value) -> Self {
        if let Self::Map(entries) = self { entries[key].clone() } else { Self::Junk }
    }
}

fn aligned<'a, K: Ord, V>(
    these: &'a BTreeMap<K, V>,
    those: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (&'a K, EitherOrBoth<&'a V>)> {
    these
        .iter()
        .merge_join_by(those, |a, b| a.0.cmp(b.0))
        .map(|pair| (pair.clone().into_left().0, pair.map_any(|(_, this)| this, |(_, that)| that)))
}

impl Circuit {
    /// Joins the wires of equal values.
    pub fn gather(&mut self, cases: impl IntoIterator<Item = (Value, Wire)>) -> Cases {
        let mut gathered = Cases::new();
        for (value, wire) in cases.into_iter().filter(|(_, wire)| *wire != Wire::FALSE) {
            let known = gathered.entry(value).or_insert(Wire::FALSE);
            *known = self.or(*known, wire);
        }
        gathered
    }

    /// The values of something without collections.
    pub fn cases(&mut self, bundle: &Bundle) -> Rc<Cases> {
        Rc::new(match bundle {
            Bundle::OneOf(cases) => return cases.clone(),
            Bundle::Flag(wire) => {
                self.gather([false, true].map(|truth| (Value::Bool(truth), wire.with_sign(truth))))
            }
            Bundle::Data(variants) => {
                let mut all = Cases::new();
                for (&variant, (wire, fields)) in &**variants {
                    let mut partial = vec![(Vec::new(), *wire)];
                    for field in fields {
                        let cases = self.cases(field);
                        partial = (partial.iter().cartesian_product(&*cases))
                            .map(|((values, a), (value, b))| {
                                ([values, std::slice::from_ref(value)].concat(), self.and(*a, *b))
                            })
                            .filter(|(_, wire)| *wire != Wire::FALSE)
                            .collect();
                    }
                    all.extend(
                        partial
                            .into_iter()
                            .map(|(values, wire)| (Value::data(variant, values), wire)),
                    );
                }
                all
            }
            Bundle::Junk | Bundle::Set(_) | Bundle::Map(_) => Cases::new(),
        })
    }

    /// The members of a set or of a quorum.
    pub fn members(&mut self, bundle: &Bundle) -> Rc<Cases> {
        if let Bundle::Set(members) = bundle {
            return members.clone();
        }
        let quorums = self.cases(bundle);
        Rc::new(self.gather(quorums.iter().flat_map(|(quorum, &wire)| {
            quorum.members().into_iter().map(move |member| (member, wire))
        })))
    }

    /// Whether some value has its wire on in both.
    pub fn meet(&mut self, these: &Cases, those: &Cases) -> Wire {
        these.iter().fold(Wire::FALSE, |any, (value, &this)| {
            let both = self.and(this, those.get(value).copied().unwrap_or(Wire::FALSE));
            self.or(any, both)
        })
    }

    /// `if condition { then } else { otherwise }`
    pub fn merge(&mut self, condition: Wire, then: &Bundle, otherwise: &Bundle) -> Bundle {
        match (then, otherwise) {
            _ if condition == Wire::TRUE => then.clone(),
            _ if condition == Wire::FALSE => otherwise.clone(),
            (Bundle::Flag(a), Bundle::Flag(b)) => Bundle::Flag(self.select(condition, *a, *b)),
            (Bundle::OneOf(a), Bundle::OneOf(b)) => {
                Bundle::OneOf(self.merge_cases(condition, a, b))
            }
            (Bundle::Set(a), Bundle::Set(b)) => Bundle::Set(self.merge_cases(condition, a, b)),
            (Bundle::Map(a), Bundle::Map(b)) => Bundle::Map(Rc::new(
                a.iter()
                    .zip(b.values())
                    .map(|((key, a), b)| (key.clone(), self.merge(condition, a, b)))
                    .collect(),
            )),
            (Bundle::Data(a), Bundle::Data(b)) => {
                let merge = |(&variant, pair): (&usize, EitherOrBoth<&(Wire, Vec<Bundle>)>)| {
                    let fields = match pair {
                        EitherOrBoth::Both(a, b) => {
                            a.1.iter().zip(&b.1).map(|(a, b)| self.merge(condition, a, b)).collect()
                        }
                        EitherOrBoth::Left(only) | EitherOrBoth::Right(only) => only.1.clone(),
                    };
                    (
                        variant,
                        (self.select(condition, then.is(variant), otherwise.is(variant)), fields),
                    )
                };
                Bundle::Data(Rc::new(aligned(a, b).map(merge).collect()))
            }
            (Bundle::Junk, other) | (other, _) => other.clone(),
        }
    }

    fn merge_cases(&mut self, condition: Wire, then: &Cases, otherwise: &Cases) -> Rc<Cases> {
        let merged = aligned(then, otherwise).map(|(value, wires)| {
            let (&a, &b) = wires.or(&Wire::FALSE, &Wire::FALSE);
            (value.clone(), self.select(condition, a, b))
        });
        Rc::new(merged.filter(|(_, wire)| *wire != Wire::FALSE).collect())
    }

    pub fn equal(&mut self, a: &Bundle, b: &Bundle) -> Wire {
        match (a, b) {
            (Bundle::Flag(a), Bundle::Flag(b)) => !self.differ(*a, *b),
            (Bundle::OneOf(a), Bundle::OneOf(b)) => self.meet(a, b),
            (Bundle::Set(a), Bundle::Set(b)) => {
                aligned(a, b).fold(Wire::TRUE, |same, (_, wires)| {
                    let (&a, &b) = wires.or(&Wire::FALSE, &Wire::FALSE);
                    let differs = self.differ(a, b);
                    self.and(same, !differs)
                })
            }
            (Bundle::Map(a), Bundle::Map(b)) => {
                self.all_equal(Wire::TRUE, a.values().zip(b.values()))
            }
            (Bundle::Data(a), Bundle::Data(b)) => aligned(a, b)
                .filter_map(|(_, pair)| pair.both())
                .fold(Wire::FALSE, |any, (a, b)| {
                    let both = self.and(a.0, b.0);
                    let same = self.all_equal(both, a.1.iter().zip(&b.1));
                    self.or(any, same)
                }),
            _ => Wire::FALSE,
        }
    }

    fn all_equal<'a>(
        &mut self,
        given: Wire,
        pairs: impl Iterator<Item = (&'a Bundle, &'a Bundle)>,
    ) -> Wire {
        pairs.fold(given, |all, (a, b)| {
            let same = self.equal(a, b);
            self.and(all, same)
        })
    }

    /// `a < b`, in the order that Rust derives.
    pub fn below(&mut self, a: &Bundle, b: &Bundle) -> Wire {
        let (a, b) = (self.cases(a), self.cases(b));
        let (mut passed, mut below) = (Wire::FALSE, Wire::FALSE);
        for (_, wires) in aligned(&a, &b) {
            let (&a, &b) = wires.or(&Wire::FALSE, &Wire::FALSE);
            let here = self.and(passed, b);
            (below, passed) = (self.or(below, here), self.or(passed, a));
        }
        below
    }
}
