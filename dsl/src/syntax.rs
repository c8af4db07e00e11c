//! A protocol as the macros report it: Rust's structure, with the names and types that rustc found.

use crate::ir::{Arith, Census, Compare, Fairness, Native, PropertyKind, Span, Ty, Value};
use crate::options::Options;
use crate::registry::Protocol;

pub struct Module {
    pub name: &'static str,
    pub doc: &'static str,
    pub state: Ty,
    /// The parameters, if it is round-based.
    pub group: Option<(Ty, Census)>,
    pub functions: Vec<Function>,
}

pub struct Function {
    pub name: &'static str,
    /// rustc's name for the item, by which calls find it.
    pub identity: &'static str,
    pub doc: &'static str,
    pub span: Span,
    pub role: Role,
    /// Whether the first parameter is `self`.
    pub is_method: bool,
    pub params: Vec<Param>,
    pub result: Ty,
    pub body: Node,
}

pub enum Role {
    Definition,
    Init(Native),
    Action {
        native: Native,
        may_never_fire: bool,
        fairness: Fairness,
    },
    Liveness {
        native: Native,
        kind: PropertyKind,
        is_once: bool,
        /// Each good round by name, with whether it comes straight after the one before.
        after: &'static [(&'static str, bool)],
        options: Box<Options>,
    },
    GoodRound {
        native: Native,
        number: u32,
        is_uniform: bool,
    },
    Invariant {
        native: Native,
        kind: PropertyKind,
        helper: bool,
        is_sought: bool,
        options: Box<Options>,
    },
    /// The `#[init]` of the parameters.
    Params(Native),
    Send(Native),
    Round {
        native: Native,
        number: u32,
        send: &'static str,
    },
    Axiom(Native),
    /// `#[time_passes_while]`
    Deadline(Native),
    Urgent(Native),
    /// With its measure, unless it is to be inlined.
    Spec(Native, Option<Node>),
    Lemma(Native),
}

pub struct Param {
    pub pattern: Pattern,
    pub ty: Ty,
    pub passing: Passing,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    Value,
    Shared,
    Mutable,
}

pub struct Node {
    pub span: Span,
    pub kind: Box<Syntax>,
}

impl Node {
    pub fn new(span: Span, kind: Syntax) -> Self {
        Self { span, kind: Box::new(kind) }
    }
}

pub enum Syntax {
    /// A literal, a constant or a unit variant.
    Const(Ty, Value),
    Var(&'static str),
    Tuple(Vec<Node>),
    /// `Some(_)`, or a struct or variant with its fields as written and its `..base`.
    Construct(Constructor, Vec<(&'static str, Node)>, Option<Node>),
    Field(Node, &'static str),
    Index(Node, Node),
    Borrow(Node),
    BorrowMut(Node),
    Deref(Node),
    Not(Node),
    Neg(Node),
    Binary(Binary, Node, Node),
    Assign(Option<Binary>, Node, Node),
    Cast(Node, Ty),
    If(Node, Node, Option<Node>),
    /// `let pattern = value` as a condition.
    Test(Pattern, Node),
    Match(Node, Vec<Arm>),
    Block(Vec<Node>, Option<Node>),
    /// `let pattern = value else { … };`
    Let(Pattern, Node, Option<Node>),
    /// A call by rustc's name for the function. The type is given where it may be ours.
    Call(&'static str, Vec<Node>, Option<Ty>),
    /// A call of a spec, with rustc's name for the function that the call resolves to.
    Spec(&'static Protocol, &'static str, Vec<Node>),
    /// `from([…])` of a set, a sequence or counts.
    SetOf(Vec<Node>, Ty),
    /// `T::all()`
    All(Ty),
    Quantify {
        universal: bool,
        types: Vec<Ty>,
        predicate: Node,
    },
    /// The type is that of the result of `collect`.
    Method(Node, &'static str, Vec<Node>, Option<Ty>),
    Closure(Vec<Pattern>, Node),
    Range {
        low: Node,
        high: Node,
        inclusive: bool,
    },
    For(Pattern, Node, Node),
    Continue,
    Return(Option<Node>),
    Try(Node),
    Require(Node, &'static str),
    Panic(&'static str),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Binary {
    And,
    Or,
    Implies,
    /// `&` on `bool`, which does not short-circuit.
    StrictAnd,
    StrictOr,
    /// `!=`, and `^` on `bool`.
    Differs,
    Compare(Compare),
    Arith(Arith),
}

pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Node>,
    pub body: Node,
}

/// A variant and its type. For `Some` the type is `Option<()>`, whatever it holds.
#[derive(Clone)]
pub struct Constructor {
    pub ty: Ty,
    pub variant: usize,
}

#[derive(Clone)]
pub enum Pattern {
    Wild,
    /// `..` among positional fields.
    Rest,
    Bind {
        name: &'static str,
        mode: Binding,
        inner: Box<Pattern>,
    },
    Const(Value),
    /// Both bounds are inclusive.
    Range(Option<i128>, Option<i128>),
    /// A tuple, or with a constructor a tuple struct or variant.
    Positional(Option<Constructor>, Vec<Pattern>),
    Named(Constructor, Vec<(&'static str, Pattern)>),
    Deref(Box<Pattern>),
    Or(Vec<Pattern>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Binding {
    Plain,
    Mut,
    RefMut,
}
