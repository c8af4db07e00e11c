//! Building and changing sets and maps, and asking quorums and rings.

use std::any::type_name_of_val;

use super::options::or_none;
use super::{Context, Operand, Result};
use crate::ir::{Binder, Compare, Domain, Expr, Kind, Quantifier, Ty, Value};
use crate::lang::{Counts, Map, Seq, Set};
use crate::reflect::{names, slot, tabulator};
use crate::syntax::Node;

impl Context<'_> {
    /// A call of one of our constructors, if that is what `identity` names.
    pub(super) fn build_collection(
        &mut self,
        identity: &str,
        arguments: &[Node],
        ty: &Ty,
    ) -> Result<Option<Expr>> {
        let tabulates_set = names(identity, tabulator(slot::<Set<()>>(), Set::from_fn));
        let tabulates_map = names(identity, tabulator(slot::<Map<(), ()>>(), Map::from_fn));
        Ok(Some(match (ty, arguments) {
            (Ty::Set(_), []) if names(identity, type_name_of_val(&Set::<()>::new)) => empty(ty),
            (Ty::Set(element), []) if names(identity, type_name_of_val(&Set::<()>::full)) => {
                self.comprehend(Domain::All, element, "_", |_, _| Ok(Expr::bool(true)))?
            }
            (Ty::Map(..), []) if names(identity, type_name_of_val(&Counts::<()>::new)) => {
                self.counts_of(&[], ty)?
            }
            (Ty::Data(_), []) if names(identity, type_name_of_val(&Seq::<()>::new)) => {
                self.seq_of(&[], ty)?
            }
            (Ty::Set(element), [test]) if tabulates_set => {
                self.select(Domain::All, element, test, true)?
            }
            (Ty::Map(key, _), [entry]) if tabulates_map => {
                let key = self.fresh(&entry.parameter_name(0), key);
                let body = self.repeatedly(|this| this.apply(entry, &[Expr::local(&key)]))?;
                Expr::new(Kind::Tabulate(key, body), ty.clone())
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn set_of(&mut self, members: &[Node], ty: &Ty) -> Result<Expr> {
        if ty.counted().is_some() {
            return self.counts_of(members, ty);
        } else if ty.sequenced().is_some() {
            return self.seq_of(members, ty);
        } else if !matches!(ty, Ty::Set(_)) {
            return self.error(format!("a protocol cannot list the parts of a `{ty}`"));
        }
        let set = self.variable("_", empty(ty));
        for member in members {
            let member = self.frozen(member)?;
            self.emit(Kind::Insert(set.clone(), member));
        }
        Ok(set.read())
    }

    pub(super) fn collection_method(
        &mut self,
        receiver: Operand,
        name: &str,
        arguments: &[Node],
        used: bool,
    ) -> Result<Option<Expr>> {
        let ty = receiver.ty();
        if let Ty::Ring(sort) = ty {
            return self.ring_method(receiver.read(), &Ty::Sort(sort), name, arguments);
        }
        let Some(element) = ty.element() else { return Ok(None) };
        let set = receiver.read();
        let members = Domain::Members(set.clone());
        let replacement = match (name, arguments) {
            ("contains", [member]) => return Ok(Some(set.contains(self.read(member)?))),
            ("is_empty", []) => return self.every(set, |_| Expr::bool(false)).map(Some),
            ("is_quorum", []) if let Ty::Sort(sort) = element => {
                let local = self.fresh("q", &Ty::Quorum(sort));
                let body = self.every(Expr::local(&local), |member| set.contains(member))?;
                let binder = Binder { local, domain: Domain::All };
                return Ok(Some(Expr::test(Kind::Quantify(Quantifier::Exists, binder, body))));
            }
            ("is_subset" | "is_superset" | "is_disjoint", [other]) => {
                let other = self.frozen(other)?;
                let (set, other) = if name == "is_superset" { (other, set) } else { (set, other) };
                let test = |x| {
                    if name == "is_disjoint" {
                        other.contains(x).negate()
                    } else {
                        other.contains(x)
                    }
                };
                return self.every(set, test).map(Some);
            }
            ("insert" | "remove", [member]) => {
                let place = self.place(receiver);
                let member = self.frozen(member)?;
                let had = used.then(|| self.freeze(place.read().contains(member.clone())));
                let (change, result) = match name {
                    "insert" => (Kind::Insert(place, member), had.map(Expr::negate)),
                    _ => (Kind::Remove(place, member), had),
                };
                self.emit(change);
                return Ok(Some(result.unwrap_or_else(Expr::unit)));
            }
            ("clear", []) => empty(&ty),
            ("retain", [test]) => self.select(members, &element, test, true)?,
            ("remove_where", [test]) => self.select(members, &element, test, false)?,
            ("insert_where", [test]) => {
                Expr::new(Kind::Union(set, self.select(Domain::All, &element, test, true)?), ty)
            }
            ("extend", [values]) => {
                let values = self.collect(values)?;
                Expr::new(Kind::Union(set, values), ty)
            }
            _ => return Ok(None),
        };
        Ok(Some(Expr::statement(Kind::Assign(self.place(receiver), replacement))))
    }

    fn ring_method(
        &mut self,
        ring: Expr,
        element: &Ty,
        name: &str,
        arguments: &[Node],
    ) -> Result<Option<Expr>> {
        let between = |elements| Expr::test(Kind::Between(ring, elements));
        Ok(Some(match (name, arguments) {
            ("between", [a, b, c]) => between([self.read(a)?, self.read(b)?, self.read(c)?]),
            ("is_next", [a, b]) => {
                let (a, b) = (self.frozen(a)?, self.frozen(b)?);
                let local = self.fresh("other", element);
                let differs =
                    |from: &Expr| Expr::local(&local).compare(Compare::Eq, from.clone()).negate();
                let body =
                    differs(&a).and(differs(&b)).implies(between([a, b, Expr::local(&local)]));
                Expr::test(Kind::Quantify(
                    Quantifier::Forall,
                    Binder { local, domain: Domain::All },
                    body,
                ))
            }
            _ => return Ok(None),
        }))
    }

    fn every(&mut self, set: Expr, test: impl FnOnce(Expr) -> Expr) -> Result<Expr> {
        let Some(element) = set.ty.element() else { return self.error("a set is needed here") };
        let local = self.fresh("_", &element);
        let body = test(Expr::local(&local));
        Ok(Expr::test(Kind::Quantify(
            Quantifier::Forall,
            Binder { local, domain: Domain::Members(set) },
            body,
        )))
    }

    /// The values of the domain at which the closure is `wanted`.
    fn select(&mut self, domain: Domain, element: &Ty, test: &Node, wanted: bool) -> Result<Expr> {
        self.comprehend(domain, element, &test.parameter_name(0), |this, value| {
            let passes = this.apply(test, &[value])?;
            Ok(if wanted { passes } else { passes.negate() })
        })
    }

    fn comprehend(
        &mut self,
        domain: Domain,
        element: &Ty,
        name: &str,
        test: impl FnOnce(&mut Self, Expr) -> Result<Expr>,
    ) -> Result<Expr> {
        let local = self.fresh(name, element);
        let passes = self.repeatedly(|this| test(this, Expr::local(&local)))?;
        let body = or_none(passes, Expr::local(&local).some());
        Ok(Expr::new(
            Kind::Collect(Binder { local, domain }, body),
            Ty::Set(element.clone().into()),
        ))
    }
}

fn empty(ty: &Ty) -> Expr {
    Expr::new(Kind::Const(Value::set([])), ty.clone())
}
