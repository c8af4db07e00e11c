//! The arithmetic of imported files, in the IR's: words that wrap, and divisions that can fail.

use quorate_dsl::ir::{Arith, Compare, Expr, IntTy, Kind, Rational, Span, Ty, Value};

pub const INT: Ty = Ty::Int(IntTy::INT);
pub const MAX_WIDTH: u32 = 64;

pub fn int(n: i128) -> Expr {
    Expr::int(n, &INT)
}

pub fn word(width: u32, is_signed: bool) -> Ty {
    let min = if is_signed { -(1 << (width - 1)) } else { 0 };
    Ty::Int(IntTy { name: "word", min: Some(min), max: Some(min + (1 << width) - 1) })
}

/// The least value of a word, and the number of its values.
pub fn word_range(ty: &Ty) -> Option<(i128, i128)> {
    let Ty::Int(IntTy { name: "word", min: Some(min), max: Some(max) }) = *ty else { return None };
    Some((min, max - min + 1))
}

pub fn is_plain_number(ty: &Ty) -> bool {
    ty.is_number() && word_range(ty).is_none()
}

/// The type in a file's terms.
pub fn describe(ty: &Ty) -> String {
    match (ty, word_range(ty)) {
        (_, Some((min, count))) => format!(
            "{} word of {} bits",
            if min < 0 { "a signed" } else { "an unsigned" },
            count.ilog2()
        ),
        (Ty::Bool, _) => "a Boolean".into(),
        (Ty::Int(_), _) => "an integer".into(),
        (Ty::Time, _) => "a real".into(),
        (Ty::Clock, _) => "a clock".into(),
        (Ty::Map(..), _) => "a function".into(),
        _ => "a symbolic constant".into(),
    }
}

pub fn retyped(number: Expr, ty: &Ty) -> Expr {
    Expr { ty: ty.clone(), ..number }
}

pub fn constant(number: &Expr) -> Option<Rational> {
    match &*number.kind {
        Kind::Const(Value::Int(n)) => Some(i64::try_from(*n).ok()?.into()),
        Kind::Const(Value::Real(x)) => Some(*x),
        Kind::ToReal(inner) => constant(inner),
        _ => None,
    }
}

/// `a op b`, computed now if both are constants. A divisor is not zero.
pub fn exact(op: Arith, a: Expr, b: Expr) -> Expr {
    let folded = match (&*a.kind, &*b.kind) {
        (Kind::Const(Value::Int(m)), Kind::Const(Value::Int(n))) => {
            op.apply(*m, *n).map(|n| Expr::int(n, &a.ty))
        }
        _ if a.ty.is_real() || b.ty.is_real() => {
            constant(&a).zip(constant(&b)).and_then(|(x, y)| op.apply_exactly(x, y)).map(Expr::real)
        }
        _ => None,
    };
    folded.unwrap_or_else(|| a.arith(op, b))
}

/// `Div` or `Rem` with a remainder that is never negative. The operands are repeated.
pub fn euclidean(op: Arith, a: Expr, b: Expr) -> Expr {
    let negative = |n: Expr| n.compare(Compare::Lt, int(0));
    let (truncated, rest) = (exact(op, a.clone(), b.clone()), exact(Arith::Rem, a, b.clone()));
    let (step, [up, down]) = match op {
        Arith::Div => (int(1), [Arith::Sub, Arith::Add]),
        _ => (b.clone(), [Arith::Add, Arith::Sub]),
    };
    let moved = |direction| exact(direction, truncated.clone(), step.clone());
    let corrected = match constant(&b) {
        Some(divisor) => moved(if divisor < Rational::ZERO { down } else { up }),
        None => negative(b).branch(moved(down), moved(up)),
    };
    match constant(&rest) {
        Some(rest) if rest < Rational::ZERO => corrected,
        Some(_) => truncated,
        None => negative(rest).branch(corrected, truncated),
    }
}

/// `a op b` on two words of one type. The operands are repeated.
pub fn wrapping(op: Arith, a: Expr, b: Expr) -> Expr {
    let (ty, natural) = (a.ty.clone(), Ty::Int(IntTy::NAT));
    let (min, count) = word_range(&ty).expect("it is a word");
    let result = match (min, op) {
        (0, Arith::Div | Arith::Rem) => exact(op, a, b),
        (0, _) => {
            let a = exact(
                Arith::Add,
                retyped(a, &natural),
                int(if op == Arith::Sub { count } else { 0 }),
            );
            exact(Arith::Rem, exact(op, a, b), int(count))
        }
        _ => {
            let shifted = exact(Arith::Sub, exact(op, retyped(a, &INT), b), int(min));
            exact(Arith::Add, euclidean(Arith::Rem, shifted, int(count)), int(min))
        }
    };
    retyped(result, &ty)
}

/// `value`, after a panic if `fault` holds.
pub fn unless(fault: Expr, message: &'static str, span: Span, value: Expr) -> Expr {
    fault.branch(Expr::new(Kind::Panic(message), Ty::Never).at(span), value)
}
