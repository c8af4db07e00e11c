//! Constructors that simplify, so that formulas stay close to what the user wrote.

use std::ops::Not;

use indexmap::IndexMap;
use itertools::Itertools;
use quorate_dsl::ir::{Arith, Quantifier, Rational};

use super::{Op, Symbol, Term, Type, Var};

impl Not for Term {
    type Output = Term;

    fn not(self) -> Term {
        match (&self.op, &self.args[..]) {
            (Op::Bool(truth), _) => Term::bool(!truth),
            (Op::Not, [inner]) => inner.clone(),
            (Op::Le, [a, b]) => Term::raw(Op::Lt, vec![b.clone(), a.clone()]),
            (Op::Lt, [a, b]) => Term::raw(Op::Le, vec![b.clone(), a.clone()]),
            _ => Term::raw(Op::Not, vec![self]),
        }
    }
}

impl Term {
    pub fn bool(truth: bool) -> Self {
        Self::raw(Op::Bool(truth), vec![])
    }

    pub fn int(n: i128) -> Self {
        Self::raw(Op::Int(n), vec![])
    }

    pub fn real(x: Rational) -> Self {
        Self::raw(Op::Real(x), vec![])
    }

    /// An integer where it can be one, which becomes a real when it meets one.
    pub fn number(x: Rational) -> Self {
        if x.is_integer() { Self::int(x.to_integer().into()) } else { Self::real(x) }
    }

    /// An integer as a real, if `ty` is that.
    pub fn widened(&self, ty: Type) -> Self {
        match self.op {
            _ if (self.ty, ty) != (Type::Int, Type::Real) => self.clone(),
            Op::Int(n)
                if let Ok(n) = i64::try_from(n)
                    && n != i64::MIN =>
            {
                Self::real(n.into())
            }
            Op::Ite => self.args[0].ite(&self.args[1].widened(ty), &self.args[2].widened(ty)),
            _ => Self::raw(Op::ToReal, vec![self.clone()]),
        }
    }

    pub fn as_rational(&self) -> Option<Rational> {
        if let Op::Real(x) = self.widened(Type::Real).op { Some(x) } else { None }
    }

    pub fn is(&self, truth: bool) -> bool {
        self.op == Op::Bool(truth)
    }

    pub fn build(op: Op, args: Vec<Term>) -> Self {
        match (&op, &args[..]) {
            (Op::Not, [a]) => !a.clone(),
            (Op::And | Op::Or, _) => Self::junction(op, args),
            (Op::Implies, [a, b]) => a.implies(b),
            (Op::Ite, [c, a, b]) => c.ite(a, b),
            (Op::Quantifier(quantifier, vars), [body]) => Self::quantify(*quantifier, vars, body),
            (Op::Iff | Op::Eq, [a, b]) if a == b => Self::bool(true),
            (Op::Iff | Op::Eq, [a, b]) if a.ty == Type::Bool => match (&a.op, &b.op) {
                (_, Op::Bool(_)) => a.with_sign(b.is(true)),
                (Op::Bool(_), _) => b.with_sign(a.is(true)),
                _ => Self::raw(Op::Iff, args),
            },
            (Op::ToReal, [n]) => n.widened(Type::Real),
            (Op::Eq | Op::Le | Op::Lt | Op::Arith(_), [a, b]) if a.ty != b.ty => {
                Self::application(op, vec![a.widened(b.ty), b.widened(a.ty)])
            }
            _ => Self::application(op, args),
        }
    }

    fn application(op: Op, args: Vec<Term>) -> Self {
        if let Some(position) = args.iter().position(|arg| arg.op == Op::Ite) {
            let [then, otherwise] = [1, 2].map(|branch| {
                let mut chosen = args.clone();
                chosen[position] = args[position].args[branch].clone();
                Self::build(op.clone(), chosen)
            });
            return args[position].args[0].ite(&then, &otherwise);
        }
        let [a, b] = &args[..] else { return Self::raw(op, args) };
        let is =
            |term: &Term, n: i64| term.op == Op::Int(n.into()) || term.op == Op::Real(n.into());
        match (&op, &a.op, &b.op) {
            (Op::Eq, Op::Tag(..), Op::Tag(..)) => Self::bool(a == b),
            (Op::Eq | Op::Le | Op::Lt, Op::Int(a), Op::Int(b)) => Self::bool(op.compares(a, b)),
            (Op::Eq | Op::Le | Op::Lt, Op::Real(a), Op::Real(b)) => Self::bool(op.compares(a, b)),
            (Op::Arith(arith), Op::Int(a), Op::Int(b)) if let Some(n) = compute(*arith, *a, *b) => {
                Self::int(n)
            }
            (Op::Arith(arith), Op::Real(a), Op::Real(b))
                if let Some(x) = arith.apply_exactly(*a, *b) =>
            {
                Self::real(x)
            }
            (Op::Arith(Arith::Div), _, Op::Real(b))
                if let Some(x) = Arith::Div.apply_exactly(1.into(), *b) =>
            {
                Self::real(x).arith(Arith::Mul, a)
            }
            (Op::Arith(Arith::Add), ..) if is(b, 0) => a.clone(),
            (Op::Arith(Arith::Add), ..) if is(a, 0) => b.clone(),
            (Op::Arith(Arith::Mul), ..) if is(a, 0) => a.clone(),
            (Op::Arith(Arith::Mul), ..) if is(a, 1) => b.clone(),
            _ => Self::raw(op, args),
        }
    }

    pub fn with_sign(&self, positive: bool) -> Self {
        if positive { self.clone() } else { !self.clone() }
    }

    /// The parts that `And` or `Or` joins here, which for any other term is that term alone.
    pub fn operands(&self, op: &Op) -> &[Term] {
        match &self.op {
            own if own == op => &self.args,
            Op::Bool(truth) if *truth == (*op == Op::And) => &[],
            _ => std::slice::from_ref(self),
        }
    }

    fn junction(op: Op, parts: Vec<Term>) -> Self {
        let decisive = op == Op::Or;
        let mut parts =
            parts.iter().flat_map(|part| part.operands(&op)).unique().cloned().collect_vec();
        if parts
            .iter()
            .any(|part| part.is(decisive) || (part.op == Op::Not && parts.contains(&part.args[0])))
        {
            return Self::bool(decisive);
        }
        match parts.len() {
            0 => Self::bool(!decisive),
            1 => parts.remove(0),
            _ => Self::raw(op, parts),
        }
    }

    pub fn all(parts: impl IntoIterator<Item = Term>) -> Self {
        Self::junction(Op::And, parts.into_iter().collect())
    }

    pub fn any(parts: impl IntoIterator<Item = Term>) -> Self {
        Self::junction(Op::Or, parts.into_iter().collect())
    }

    pub fn and(&self, other: &Term) -> Self {
        Self::all([self.clone(), other.clone()])
    }

    pub fn or(&self, other: &Term) -> Self {
        Self::any([self.clone(), other.clone()])
    }

    pub fn implies(&self, other: &Term) -> Self {
        match (&self.op, &other.op) {
            (Op::Bool(_), _) | (_, Op::Bool(_)) => (!self.clone()).or(other),
            _ if self == other => Self::bool(true),
            _ => Self::raw(Op::Implies, vec![self.clone(), other.clone()]),
        }
    }

    /// Equality, which between formulas is equivalence.
    pub fn equals(&self, other: &Term) -> Self {
        Self::build(Op::Eq, vec![self.clone(), other.clone()])
    }

    pub fn at_most(&self, other: &Term) -> Self {
        Self::build(Op::Le, vec![self.clone(), other.clone()])
    }

    pub fn below(&self, other: &Term) -> Self {
        Self::build(Op::Lt, vec![self.clone(), other.clone()])
    }

    pub fn arith(&self, op: Arith, other: &Term) -> Self {
        Self::build(Op::Arith(op), vec![self.clone(), other.clone()])
    }

    pub fn ite(&self, then: &Term, otherwise: &Term) -> Self {
        match (&self.op, &then.op, &otherwise.op) {
            _ if self.is(true) || then == otherwise => then.clone(),
            (Op::Bool(_), ..) => otherwise.clone(),
            _ if then.ty != otherwise.ty => {
                self.ite(&then.widened(otherwise.ty), &otherwise.widened(then.ty))
            }
            (_, Op::Bool(true), _) => otherwise.or(self),
            (_, Op::Bool(false), _) => otherwise.and(&!self.clone()),
            (_, _, Op::Bool(true)) => self.implies(then),
            (_, _, Op::Bool(false)) => self.and(then),
            (_, Op::Ite, _) if then.args[0] == *self => self.ite(&then.args[1], otherwise),
            (_, _, Op::Ite) if otherwise.args[0] == *self => self.ite(then, &otherwise.args[2]),
            _ => Self::raw(Op::Ite, vec![self.clone(), then.clone(), otherwise.clone()]),
        }
    }

    pub fn forall(vars: &[Var], body: &Term) -> Self {
        Self::quantify(Quantifier::Forall, vars, body)
    }

    pub fn exists(vars: &[Var], body: &Term) -> Self {
        Self::quantify(Quantifier::Exists, vars, body)
    }

    /// No type is empty, so a variable that the body lacks is dropped.
    pub fn quantify(quantifier: Quantifier, vars: &[Var], body: &Term) -> Self {
        let mut vars = vars.iter().filter(|var| body.free.contains(var)).cloned().collect_vec();
        match &body.op {
            _ if vars.is_empty() => body.clone(),
            Op::Quantifier(inner, more) if *inner == quantifier => {
                vars.extend(more.iter().cloned());
                Self::raw(Op::Quantifier(quantifier, vars), body.args.clone())
            }
            _ => Self::raw(Op::Quantifier(quantifier, vars), vec![body.clone()]),
        }
    }

    /// That the formula holds for some values of the constants that `is_hidden` picks.
    pub fn hiding(&self, is_hidden: impl Fn(&Symbol) -> bool) -> Self {
        let hidden = self.symbols().filter(|symbol| symbol.params.is_empty() && is_hidden(symbol));
        let vars: IndexMap<_, _> =
            hidden.map(|symbol| (symbol.apply([]), Var::new("", symbol.result, None))).collect();
        let body = self.replace(&|part| vars.get(part).map(Var::term));
        Self::exists(&vars.into_values().collect_vec(), &body)
    }

    /// `∃ vars, body`, without the variables that an equation fixes.
    pub fn exists_solved(vars: &[Var], body: &Term) -> Self {
        if body.op == Op::Or {
            return Self::any(body.args.iter().map(|part| Self::exists_solved(vars, part)));
        }
        let equations = body.operands(&Op::And).iter().filter(|part| part.op == Op::Eq);
        let mut sides =
            equations.flat_map(|eq| [(&eq.args[0], &eq.args[1]), (&eq.args[1], &eq.args[0])]);
        let solution = sides.find_map(|(side, value)| match &side.op {
            Op::Var(var) if vars.contains(var) && !value.free.contains(var) => {
                Some((var.clone(), value.clone()))
            }
            _ => None,
        });
        match solution {
            Some(solution) => Self::exists_solved(vars, &body.substitute(&[solution])),
            None => Self::exists(vars, body),
        }
    }
}

/// `None` on overflow or division by zero.
pub(crate) fn compute(op: Arith, a: i128, b: i128) -> Option<i128> {
    match op {
        Arith::Add => a.checked_add(b),
        Arith::Sub => a.checked_sub(b),
        Arith::Mul => a.checked_mul(b),
        Arith::Div => a.checked_div_euclid(b),
        Arith::Rem => a.checked_rem_euclid(b),
    }
}
