//! `Counts`, as a map to numbers whose sums are written out.

use itertools::Itertools;

use super::{Context, Operand, Result};
use crate::ir::{Arith, Compare, Expr, Instance, IntTy, Kind, Place, Projection, Ty};
use crate::lang::NOBODY_TO_SHIFT;
use crate::syntax::Node;

/// The most kinds that are counted.
const MAX_KINDS: usize = 1024;

fn nat(n: i128) -> Expr {
    Expr::int(n, &Ty::Int(IntTy::NAT))
}

impl Context<'_> {
    pub(super) fn counts_of(&mut self, entries: &[Node], ty: &Ty) -> Result<Expr> {
        let kind = self.fresh("_", ty.counted().expect("it is a `Counts`"));
        let counts = self.variable("_", Expr::new(Kind::Tabulate(kind, nat(0)), ty.clone()));
        for entry in entries {
            let entry = Operand::Value(self.frozen(entry)?);
            let [kind, count] = [0, 1].map(|at| self.part(&entry, Projection::Field(0, at)).read());
            self.change(&counts, kind, Arith::Add, count);
        }
        Ok(counts.read())
    }

    pub(super) fn counts_method(
        &mut self,
        receiver: Operand,
        name: &str,
        arguments: &[Node],
    ) -> Result<Option<Expr>> {
        Ok(Some(match (name, arguments) {
            ("total", []) => self.sum(receiver.read(), None)?,
            ("count", [test]) => self.sum(receiver.read(), Some(test))?,
            ("shift", _) if self.is_property || self.repeated => {
                return self.error(
                    "`shift` has a `require!`, so it cannot be reached from a property, a closure or a loop",
                );
            }
            ("shift", [from, to]) => {
                let (counts, from, to) =
                    (self.place(receiver), self.frozen(from)?, self.frozen(to)?);
                let present = counts.then(Projection::Key(from.clone())).read();
                self.emit(Kind::Require(present.compare(Compare::Ge, nat(1)), NOBODY_TO_SHIFT));
                self.change(&counts, from, Arith::Sub, nat(1));
                self.change(&counts, to, Arith::Add, nat(1));
                Expr::unit()
            }
            _ => return Ok(None),
        }))
    }

    fn change(&mut self, counts: &Place, kind: Expr, op: Arith, amount: Expr) {
        let count = counts.then(Projection::Key(kind));
        self.emit(Kind::Assign(count.clone(), count.read().arith(op, amount)));
    }

    fn sum(&mut self, counts: Expr, test: Option<&Node>) -> Result<Expr> {
        let counts = self.freeze(counts);
        let ty = counts.ty.counted().expect("it is a `Counts`");
        if ty.cardinality().is_none_or(|kinds| kinds > MAX_KINDS) {
            return self.error(format!(
                "a protocol adds up the counts of {MAX_KINDS} kinds at most, and of no sort: `{ty}` is too large"
            ));
        }
        let mut parts = Vec::new();
        for kind in Instance::default().values(ty) {
            let kind = Expr::new(Kind::Const(kind), ty.clone());
            let count = counts.clone().project(&Projection::Key(kind.clone()));
            parts.push(match test {
                Some(test) => {
                    self.repeatedly(|this| this.apply(test, &[kind]))?.branch(count, nat(0))
                }
                None => count,
            });
        }
        Ok(parts.into_iter().tree_reduce(|a, b| a.arith(Arith::Add, b)).unwrap_or(nat(0)))
    }
}
