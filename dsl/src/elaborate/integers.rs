//! Rust's operations on numbers, as exact arithmetic and explicit checks.

use super::{Context, Result};
use crate::ir::{Arith, Compare, Expr, IntTy, Kind, Ty};
use crate::syntax::Node;

/// The conditions under which `exact` is below and above its type, where it can be.
fn overflows(op: Arith, exact: &Expr, int: IntTy) -> [Option<(Expr, Expr)>; 2] {
    let beyond = |compare, limit: i128| {
        let limit = Expr::int(limit, &exact.ty);
        (exact.clone().compare(compare, limit.clone()), limit)
    };
    let below = int.min.filter(|_| int.is_signed() || op == Arith::Sub);
    let above = int.max.filter(|_| int.is_signed() || op != Arith::Sub);
    [below.map(|min| beyond(Compare::Lt, min)), above.map(|max| beyond(Compare::Gt, max))]
}

impl Context<'_> {
    /// `a op b` on stable operands, with Rust's panics.
    pub(super) fn checked(&mut self, op: Arith, a: Expr, b: Expr) -> Result<Expr> {
        if a.ty.is_real() || b.ty.is_real() {
            return self.of_reals(op, a, b);
        }
        let Ty::Int(int) = a.ty else { return self.error("arithmetic needs integers") };
        let is =
            |operand: &Expr, n| operand.clone().compare(Compare::Eq, Expr::int(n, &operand.ty));
        if matches!(op, Arith::Div | Arith::Rem) {
            self.panic_if(is(&b, 0), "division by zero");
            if let Some(min) = int.min.filter(|_| int.is_signed()) {
                self.panic_if(is(&a, min).and(is(&b, -1)), "overflow");
            }
            return Ok(a.arith(op, b));
        }
        let exact = self.freeze(a.arith(op, b));
        for (outside, _) in overflows(op, &exact, int).into_iter().flatten() {
            self.panic_if(
                outside,
                if int.max.is_none() { "a `Nat` goes below zero" } else { "overflow" },
            );
        }
        Ok(exact)
    }

    fn of_reals(&mut self, op: Arith, a: Expr, b: Expr) -> Result<Expr> {
        let is_factor = |x: &Expr| !x.ty.is_real() || matches!(*x.kind, Kind::Const(_));
        match op {
            Arith::Rem => return self.error("times have no remainder"),
            Arith::Mul if is_factor(&a) || is_factor(&b) => {}
            Arith::Div if is_factor(&b) => {
                let is_zero = b.clone().compare(Compare::Eq, Expr::real(0.into()));
                self.panic_if(is_zero, "division by zero");
            }
            Arith::Mul | Arith::Div => {
                return self.error("multiply or divide a time only by an integer or a constant");
            }
            Arith::Add | Arith::Sub => {}
        }
        Ok(a.arith(op, b))
    }

    pub(super) fn integer_method(
        &mut self,
        receiver: Expr,
        name: &str,
        arguments: &[Node],
    ) -> Result<Option<Expr>> {
        let a = self.freeze(receiver);
        let Ty::Int(int) = a.ty else { return Ok(None) };
        let b = match arguments {
            [] if name == "unsigned_abs" => Expr::int(0, &a.ty),
            [b] => self.frozen(b)?,
            _ => return Ok(None),
        };
        if matches!(name, "abs_diff" | "unsigned_abs") {
            let distance = (a.clone().compare(Compare::Ge, b.clone()))
                .branch(a.clone().arith(Arith::Sub, b.clone()), b.arith(Arith::Sub, a));
            return Ok(Some(Expr { ty: Ty::Int(unsigned(int)), ..distance }));
        }
        let (manner, op) = match name.split_once('_') {
            Some((manner, "add")) => (manner, Arith::Add),
            Some((manner, "sub")) => (manner, Arith::Sub),
            _ => return Ok(None),
        };
        if int.min.is_none() {
            return self.error(format!(
                "`Int` has no limits in a proof, so `{name}` has none to meet: write `-`"
            ));
        }
        let exact = self.freeze(a.arith(op, b));
        let cases = overflows(op, &exact, int).into_iter().zip([Arith::Add, Arith::Sub]);
        let cases = cases.filter_map(|(case, back)| Some((case?, back)));
        Ok(Some(match (manner, int.min.zip(int.max)) {
            ("checked", _) => cases.fold(exact.clone().some(), |rest, ((outside, _), _)| {
                outside.branch(Expr::none(exact.ty.clone()), rest)
            }),
            ("saturating", _) => {
                cases.fold(exact.clone(), |rest, ((outside, limit), _)| outside.branch(limit, rest))
            }
            ("wrapping", Some((min, max))) => {
                cases.fold(exact.clone(), |rest, ((outside, _), back)| {
                    outside.branch(
                        exact.clone().arith(back, Expr::int(max - min + 1, &exact.ty)),
                        rest,
                    )
                })
            }
            _ => return Ok(None),
        }))
    }
}

fn unsigned(int: IntTy) -> IntTy {
    let name = match int.name {
        "Int" => return IntTy::NAT,
        "i8" => "u8",
        "i16" => "u16",
        "i32" => "u32",
        "i64" => "u64",
        "isize" => "usize",
        _ => return int,
    };
    IntTy { name, min: Some(0), max: int.max.map(|max| 2 * max + 1) }
}
