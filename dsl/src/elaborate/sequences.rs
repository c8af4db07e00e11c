//! `Seq`, as a length and a map whose entries from there on mean nothing.

use super::options::or_none;
use super::{Context, Operand, Result};
use crate::ir::{
    Arith, Binder, Compare, Domain, Expr, IntTy, Kind, Place, Projection, Quantifier, Ty, Value,
};
use crate::lang::PAST_THE_END;
use crate::syntax::Node;

const NAT: Ty = Ty::Int(IntTy::NAT);

fn has_sequences(ty: &Ty) -> bool {
    ty.any(|part| part.sequenced().is_some())
}

impl Context<'_> {
    pub(super) fn seq_of(&mut self, items: &[Node], ty: &Ty) -> Result<Expr> {
        let seq = self.variable("_", Expr::new(Kind::Const(Value::seq([])), ty.clone()));
        items.iter().try_for_each(|item| self.push(&seq, item))?;
        Ok(seq.read())
    }

    pub(super) fn item(&mut self, seq: &Operand, index: Expr) -> Operand {
        self.panic_if(index.clone().compare(Compare::Ge, seq.read().length()), PAST_THE_END);
        self.part(&self.part(seq, Projection::ITEMS), Projection::Key(index))
    }

    pub(super) fn seq_method(
        &mut self,
        receiver: Operand,
        name: &str,
        arguments: &[Node],
    ) -> Result<Option<Expr>> {
        let (seq, zero) = (receiver.read(), Expr::int(0, &NAT));
        let (length, is_filled) =
            (seq.clone().length(), zero.clone().compare(Compare::Lt, seq.clone().length()));
        let end = length.clone().arith(Arith::Sub, Expr::int(1, &NAT));
        let last = || or_none(is_filled.clone(), seq.clone().item(end.clone()).some());
        let (kept, result) = match (name, arguments) {
            ("len", []) => return Ok(Some(length)),
            ("is_empty", []) => return Ok(Some(is_filled.negate())),
            ("first", []) => return Ok(Some(or_none(is_filled, seq.item(zero).some()))),
            ("last", []) => return Ok(Some(last())),
            ("get", [index]) => {
                let index = self.frozen(index)?;
                let is_inside = index.clone().compare(Compare::Lt, length);
                return Ok(Some(or_none(is_inside, seq.item(index).some())));
            }
            ("contains", [item]) => {
                let item = self.frozen(item)?;
                let is_it = |index| seq.clone().item(index).compare(Compare::Eq, item);
                return Ok(Some(self.over_indices(Quantifier::Exists, &seq, is_it)));
            }
            ("starts_with", [prefix]) => {
                let prefix = self.frozen(prefix)?;
                return Ok(Some(self.agree(Compare::Le, &prefix, &seq)));
            }
            ("push", [item]) => {
                let place = self.place(receiver);
                return self.push(&place, item).map(|()| Some(Expr::unit()));
            }
            ("clear", []) => (zero, Expr::unit()),
            ("pop", []) => (is_filled.clone().branch(end.clone(), zero), self.freeze(last())),
            ("prefix" | "truncate", [most]) => {
                let most = self.frozen(most)?;
                (
                    most.clone().compare(Compare::Le, length.clone()).branch(most, length),
                    Expr::unit(),
                )
            }
            _ => return Ok(None),
        };
        let prefix = Expr::new(Kind::Prefix(seq.clone(), kept), seq.ty);
        if name == "prefix" {
            return Ok(Some(prefix));
        }
        let place = self.place(receiver);
        self.emit(Kind::Assign(place, prefix));
        Ok(Some(result))
    }

    fn push(&mut self, seq: &Place, item: &Node) -> Result<()> {
        let (item, length) = (self.frozen(item)?, self.freeze(seq.read().length()));
        self.emit(Kind::Assign(
            seq.then(Projection::ITEMS).then(Projection::Key(length.clone())),
            item,
        ));
        self.emit(Kind::Assign(
            seq.then(Projection::LENGTH),
            length.arith(Arith::Add, Expr::int(1, &NAT)),
        ));
        Ok(())
    }

    fn over_indices(
        &mut self,
        quantifier: Quantifier,
        seq: &Expr,
        test: impl FnOnce(Expr) -> Expr,
    ) -> Expr {
        let (local, domain) = (self.fresh("i", &NAT), seq.clone().indices());
        let body = test(Expr::local(&local));
        Expr::test(Kind::Quantify(quantifier, Binder { local, domain }, body))
    }

    /// That the lengths compare so, and that `b` has each item of `a` in its place.
    fn agree(&mut self, lengths: Compare, a: &Expr, b: &Expr) -> Expr {
        let is_same =
            |index: Expr| a.clone().item(index.clone()).compare(Compare::Eq, b.clone().item(index));
        let items = self.over_indices(Quantifier::Forall, a, is_same);
        a.clone().length().compare(lengths, b.clone().length()).and(items)
    }

    /// Equality that does not look past the end of any sequence.
    pub(super) fn equal(&mut self, a: Expr, b: Expr) -> Expr {
        if !has_sequences(&a.ty) || !has_sequences(&b.ty) {
            return a.compare(Compare::Eq, b);
        }
        let (a, b) = (self.freeze(a), self.freeze(b));
        let parts = |this: &mut Self, step: Projection| {
            this.equal(a.clone().project(&step), b.clone().project(&step))
        };
        match &a.ty {
            ty if ty.sequenced().is_some() => self.agree(Compare::Eq, &a, &b),
            Ty::Map(key, _) => {
                let local = self.fresh("_", key);
                let body = parts(self, Projection::Key(Expr::local(&local)));
                Expr::test(Kind::Quantify(
                    Quantifier::Forall,
                    Binder { local, domain: Domain::All },
                    body,
                ))
            }
            Ty::Data(data) => {
                let cases = data.variants.iter().enumerate().map(|(index, variant)| {
                    let fields = (0..variant.fields.len())
                        .map(|at| parts(self, Projection::Field(index, at)));
                    fields.fold(a.clone().is(index).and(b.clone().is(index)), Expr::and)
                });
                cases.reduce(Expr::or).expect("data has a variant")
            }
            _ => unreachable!("a set holds no sequence"),
        }
    }
}
