use std::fmt;
use std::sync::{Arc, Weak};

use num_traits::{CheckedAdd, CheckedDiv, CheckedMul, CheckedSub};

use super::{IntTy, Rational, Routine, Spec, Ty, Value};

/// A stretch of source text. Lines count from 1, and columns count characters from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub file: &'static str,
    pub start: (u32, u32),
    pub end: (u32, u32),
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.start.0, self.start.1 + 1)
    }
}

/// A variable. Its number is unique in its routine, so the IR needs no scopes.
#[derive(Clone, Debug, PartialEq)]
pub struct Local {
    pub id: usize,
    pub name: Arc<str>,
    pub ty: Ty,
}

impl Local {
    /// The number of the local that holds the state.
    pub const STATE: usize = 0;
    /// The number of the local that holds the next state, in a step invariant.
    pub const NEXT: usize = 1;
    /// The first number that is free for other locals.
    pub const FIRST: usize = 2;

    /// For an argument by which a step of an imported model chooses the next value of a variable:
    /// the name of that variable. No name of Rust ends like such an argument's.
    pub fn chosen_variable(&self) -> Option<&str> {
        self.name.strip_suffix('\'')
    }
}

pub type Label = usize;

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: Arc<Kind>,
    pub ty: Ty,
    pub span: Span,
    /// Whether evaluating it might end in anything but a value.
    pub may_stop: bool,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Const(Value),
    Local(usize),
    Construct(usize, Vec<Expr>),
    /// A field of a variant. Some enclosing test has established the variant.
    Field(Expr, usize, usize),
    Is(Expr, usize),
    Not(Expr),
    /// `And`, `Or` and `Implies` short-circuit.
    And(Expr, Expr),
    Or(Expr, Expr),
    Implies(Expr, Expr),
    Compare(Compare, Expr, Expr),
    /// Exact arithmetic, with a divisor that is not zero. Range checks are separate expressions.
    Arith(Arith, Expr, Expr),
    /// An integer or the reading of a clock, as a `Time`.
    ToReal(Expr),
    If(Expr, Expr, Expr),
    Lookup(Expr, Expr),
    /// Membership in a set or a quorum.
    Contains(Expr, Expr),
    Between(Expr, [Expr; 3]),
    Union(Expr, Expr),
    /// So many first items of a sequence that has at least as many.
    Prefix(Expr, Expr),
    /// Panics if the body does for any element.
    Quantify(Quantifier, Binder, Expr),
    /// That the body, which does not stop, holds at every instant from zero up to `until`.
    Throughout {
        instant: Local,
        until: Expr,
        /// Whether only whole instants count.
        is_discrete: bool,
        body: Expr,
    },
    /// The result of a test of the state, on this state. A panic in it gives `on_panic`, if that is set.
    Judge {
        test: Arc<Routine>,
        state: Expr,
        on_panic: Option<bool>,
    },
    /// The set of the values `Some(_)` that the body takes.
    Collect(Binder, Expr),
    /// The map from each value of the local's type to the body.
    Tabulate(Local, Expr),
    /// The greatest or least member of a set, as an `Option`, which is also left in the local.
    Extreme {
        greatest: bool,
        set: Expr,
        result: Local,
    },
    /// The model keeps the spec alive.
    Call(Weak<Spec>, Vec<Expr>),
    /// Has the value of its last expression.
    Block(Vec<Expr>),
    Let(Local, Expr),
    Assign(Place, Expr),
    Insert(Place, Expr),
    Remove(Place, Expr),
    /// A loop whose effects are the same in any order.
    For(Binder, Expr, Vec<Effect>),
    /// The target of `Exit`: an inlined function, a closure, or one turn of a loop.
    Scope(Label, Expr),
    Exit(Label, Expr),
    Require(Expr, &'static str),
    Panic(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quantifier {
    Forall,
    Exists,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compare {
    Eq,
    Lt,
    Le,
    Gt,
    Ge,
}

/// `Div` and `Rem` truncate, as in Rust.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arith {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
}

#[derive(Clone, Debug)]
pub struct Binder {
    pub local: Local,
    pub domain: Domain,
}

#[derive(Clone, Debug)]
pub enum Domain {
    /// Every value of the local's type.
    All,
    Members(Expr),
    /// From the first up to, but without, the second.
    Range(Expr, Expr),
}

/// A local or a part of one. Its keys have no effects and do not change while it is in use.
#[derive(Clone, Debug)]
pub struct Place {
    pub root: Local,
    pub path: Vec<Projection>,
}

#[derive(Clone, Debug)]
pub enum Projection {
    Field(usize, usize),
    Key(Expr),
}

/// A step towards the part of a local that a loop writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    Field(usize, usize),
    AnyKey,
}

/// What a loop does to something that is declared outside it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Effect {
    pub root: usize,
    pub path: Vec<Region>,
    pub mode: EffectMode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EffectMode {
    /// Each turn touches it only with its own element as the key at this position of the path.
    Keyed(usize),
    /// A set that only gains members, or a flag that is only raised, and that no turn reads.
    Grows,
    /// The same, losing members or being lowered.
    Shrinks,
}

impl Arith {
    /// `None` on overflow or division by zero.
    pub fn apply(self, a: i128, b: i128) -> Option<i128> {
        match self {
            Self::Add => a.checked_add(b),
            Self::Sub => a.checked_sub(b),
            Self::Mul => a.checked_mul(b),
            Self::Div => a.checked_div(b),
            Self::Rem => a.checked_rem(b),
        }
    }

    /// The same for reals, which have no remainder.
    pub fn apply_exactly(self, a: Rational, b: Rational) -> Option<Rational> {
        let result = match self {
            Self::Add => a.checked_add(&b),
            Self::Sub => a.checked_sub(&b),
            Self::Mul => a.checked_mul(&b),
            Self::Div => a.checked_div(&b),
            Self::Rem => None,
        };
        // Every result can be negated.
        result.filter(|x| *x.numer() != i64::MIN)
    }
}

impl Domain {
    fn operands(&self) -> Vec<&Expr> {
        match self {
            Self::All => vec![],
            Self::Members(set) => vec![set],
            Self::Range(low, high) => vec![low, high],
        }
    }
}

impl Kind {
    /// The place that it changes, apart from what its parts do.
    pub fn written(&self) -> Option<&Place> {
        match self {
            Self::Assign(place, _) | Self::Insert(place, _) | Self::Remove(place, _) => Some(place),
            _ => None,
        }
    }

    pub fn binder(&self) -> Option<&Binder> {
        match self {
            Self::Quantify(_, binder, _) | Self::Collect(binder, _) | Self::For(binder, ..) => {
                Some(binder)
            }
            _ => None,
        }
    }

    pub fn children(&self) -> Vec<&Expr> {
        match self {
            Self::Const(_) | Self::Local(_) | Self::Panic(_) => vec![],
            Self::Construct(_, parts) | Self::Block(parts) | Self::Call(_, parts) => {
                parts.iter().collect()
            }
            Self::Field(a, ..)
            | Self::Is(a, _)
            | Self::Not(a)
            | Self::ToReal(a)
            | Self::Tabulate(_, a)
            | Self::Extreme { set: a, .. }
            | Self::Let(_, a)
            | Self::Scope(_, a)
            | Self::Exit(_, a)
            | Self::Require(a, _) => vec![a],
            Self::And(a, b)
            | Self::Or(a, b)
            | Self::Implies(a, b)
            | Self::Compare(_, a, b)
            | Self::Arith(_, a, b)
            | Self::Lookup(a, b)
            | Self::Contains(a, b)
            | Self::Prefix(a, b)
            | Self::Union(a, b) => vec![a, b],
            Self::Throughout { until, body, .. } => vec![until, body],
            Self::Judge { test, state, .. } => vec![state, &test.body],
            Self::If(a, b, c) => vec![a, b, c],
            Self::Between(ring, [a, b, c]) => vec![ring, a, b, c],
            Self::Quantify(_, binder, body)
            | Self::Collect(binder, body)
            | Self::For(binder, body, _) => {
                binder.domain.operands().into_iter().chain([body]).collect()
            }
            Self::Assign(place, value)
            | Self::Insert(place, value)
            | Self::Remove(place, value) => place.keys().chain([value]).collect(),
        }
    }
}

impl Projection {
    /// The two parts of a sequence.
    pub const LENGTH: Self = Self::Field(0, 0);
    pub const ITEMS: Self = Self::Field(0, 1);
}

impl Place {
    pub fn keys(&self) -> impl Iterator<Item = &Expr> {
        self.path.iter().filter_map(|step| match step {
            Projection::Key(key) => Some(key),
            Projection::Field(..) => None,
        })
    }

    pub fn then(&self, step: Projection) -> Self {
        Self { root: self.root.clone(), path: self.path.iter().cloned().chain([step]).collect() }
    }

    pub fn read(&self) -> Expr {
        self.path.iter().fold(Expr::local(&self.root), Expr::project)
    }
}

impl Expr {
    pub fn new(kind: Kind, ty: Ty) -> Self {
        let may_stop =
            matches!(kind, Kind::Panic(_) | Kind::Require(..) | Kind::Exit(..) | Kind::Call(..))
                || kind.children().iter().any(|child| child.may_stop);
        Self { kind: Arc::new(kind), ty, span: Span::default(), may_stop }
    }

    /// It tells this expression from the others of its model.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.kind).addr()
    }

    pub fn at(self, span: Span) -> Self {
        Self { span, ..self }
    }

    pub fn test(kind: Kind) -> Self {
        Self::new(kind, Ty::Bool)
    }

    pub fn statement(kind: Kind) -> Self {
        Self::new(kind, Ty::unit())
    }

    pub fn unit() -> Self {
        Self::statement(Kind::Const(Value::unit()))
    }

    pub fn bool(truth: bool) -> Self {
        Self::test(Kind::Const(Value::Bool(truth)))
    }

    pub fn int(n: i128, ty: &Ty) -> Self {
        Self::new(Kind::Const(Value::Int(n)), ty.clone())
    }

    pub fn real(x: Rational) -> Self {
        Self::new(Kind::Const(Value::Real(x)), Ty::Time)
    }

    /// A number as a `Time`.
    pub fn to_real(self) -> Self {
        if self.ty == Ty::Time { self } else { Self::new(Kind::ToReal(self), Ty::Time) }
    }

    /// Two operands, as reals if either is one.
    pub fn aligned(self, other: Self) -> (Self, Self) {
        let is_mixed = [&self, &other].iter().all(|operand| operand.ty.is_number())
            && (self.ty.is_real() || other.ty.is_real());
        if is_mixed { (self.to_real(), other.to_real()) } else { (self, other) }
    }

    pub fn block(parts: Vec<Expr>) -> Self {
        let ty = parts.last().map_or(Ty::unit(), |last| last.ty.clone());
        Self::new(Kind::Block(parts), ty)
    }

    pub fn local(local: &Local) -> Self {
        Self::new(Kind::Local(local.id), local.ty.clone())
    }

    pub fn none(inner: Ty) -> Self {
        Self::new(Kind::Construct(0, vec![]), Ty::option(inner))
    }

    pub fn some(self) -> Self {
        let ty = Ty::option(self.ty.clone());
        Self::new(Kind::Construct(1, vec![self]), ty)
    }

    pub fn tuple(parts: Vec<Expr>) -> Self {
        let ty = Ty::tuple(parts.iter().map(|part| part.ty.clone()));
        Self::new(Kind::Construct(0, parts), ty)
    }

    pub fn is(self, variant: usize) -> Self {
        Self::test(Kind::Is(self, variant))
    }

    pub fn negate(self) -> Self {
        Self::test(Kind::Not(self))
    }

    pub fn and(self, other: Self) -> Self {
        match (&*self.kind, &*other.kind) {
            (Kind::Const(Value::Bool(true)), _) => other,
            (_, Kind::Const(Value::Bool(true))) => self,
            _ => Self::test(Kind::And(self, other)),
        }
    }

    pub fn or(self, other: Self) -> Self {
        Self::test(Kind::Or(self, other))
    }

    pub fn implies(self, other: Self) -> Self {
        Self::test(Kind::Implies(self, other))
    }

    pub fn compare(self, op: Compare, other: Self) -> Self {
        let (a, b) = self.aligned(other);
        Self::test(Kind::Compare(op, a, b))
    }

    pub fn contains(self, member: Self) -> Self {
        Self::test(Kind::Contains(self, member))
    }

    pub fn arith(self, op: Arith, other: Self) -> Self {
        let (a, b) = self.aligned(other);
        let ty = a.ty.clone();
        Self::new(Kind::Arith(op, a, b), ty)
    }

    pub fn branch(self, then: Self, otherwise: Self) -> Self {
        let ty = if then.ty == Ty::Never { otherwise.ty.clone() } else { then.ty.clone() };
        Self::new(Kind::If(self, then, otherwise), ty)
    }

    /// Of a sequence, as are the next two.
    pub fn length(self) -> Self {
        self.project(&Projection::LENGTH)
    }

    pub fn indices(self) -> Domain {
        Domain::Range(Self::int(0, &Ty::Int(IntTy::NAT)), self.length())
    }

    /// Some enclosing test has established that the index is inside.
    pub fn item(self, index: Self) -> Self {
        self.project(&Projection::ITEMS).project(&Projection::Key(index))
    }

    /// A field of data or an entry of a map. The type must have such a part.
    pub fn project(self, step: &Projection) -> Self {
        match (step, self.ty.clone()) {
            (&Projection::Field(variant, index), Ty::Data(data)) => {
                let ty = data.variants[variant].fields[index].ty.clone();
                Self::new(Kind::Field(self, variant, index), ty)
            }
            (Projection::Key(key), Ty::Map(_, value)) => {
                let ty = if self.ty.counted().is_some() {
                    Ty::Int(IntTy::NAT)
                } else {
                    (*value).clone()
                };
                Self::new(Kind::Lookup(self, key.clone()), ty)
            }
            (_, ty) => panic!("`{ty}` has no part {step:?}"),
        }
    }

    /// Calls `visit` on this expression and on everything inside it.
    pub fn walk(&self, visit: &mut impl FnMut(&Expr)) {
        visit(self);
        self.kind.children().into_iter().for_each(|child| child.walk(visit));
    }
}
