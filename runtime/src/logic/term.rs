use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use quorate_dsl::ir::{Arith, Quantifier, Rational, Span};
use rustc_hash::{FxBuildHasher, FxHashMap};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    Int,
    Real,
    /// A non-empty set, by its position in the signature.
    Carrier(usize),
    /// The variants of an enum, by its position in the signature.
    Tag {
        index: usize,
        variants: usize,
    },
}

impl Type {
    pub fn is_number(self) -> bool {
        matches!(self, Self::Int | Self::Real)
    }
}

/// Identities depend on what other threads do, so nothing may be ordered by them.
fn fresh_identity() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

macro_rules! by_identity {
    ($handle:ident($info:ident)) => {
        #[derive(Clone)]
        pub struct $handle(Arc<$info>);

        impl std::ops::Deref for $handle {
            type Target = $info;
            fn deref(&self) -> &$info {
                &self.0
            }
        }
        impl PartialEq for $handle {
            fn eq(&self, other: &Self) -> bool {
                Arc::ptr_eq(&self.0, &other.0)
            }
        }
        impl Eq for $handle {}
        impl Hash for $handle {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.0.identity.hash(state);
            }
        }
        impl std::fmt::Debug for $handle {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&self.name)
            }
        }
    };
}
by_identity!(Var(VarInfo));
by_identity!(Symbol(SymbolInfo));

pub struct VarInfo {
    identity: u64,
    /// A suggestion for printing, which need not be unique.
    pub name: String,
    pub ty: Type,
    pub span: Option<Span>,
}

/// A constant, a function or a relation.
pub struct SymbolInfo {
    identity: u64,
    pub name: String,
    pub params: Vec<Type>,
    pub result: Type,
    /// For a spec: its value at given arguments, if the evaluator finds one.
    pub meaning: Option<Meaning>,
}

pub type Meaning = Box<dyn Fn(&[i128]) -> Option<i128> + Send + Sync>;

impl Var {
    pub fn new(name: impl Into<String>, ty: Type, span: Option<Span>) -> Self {
        Self(Arc::new(VarInfo { identity: fresh_identity(), name: name.into(), ty, span }))
    }

    pub fn fresh_copy(&self) -> Self {
        Self::new(&self.name, self.ty, self.span)
    }

    pub fn term(&self) -> Term {
        Term::raw(Op::Var(self.clone()), vec![])
    }
}

impl Symbol {
    pub fn new(name: impl Into<String>, params: Vec<Type>, result: Type) -> Self {
        Self(Arc::new(SymbolInfo {
            identity: fresh_identity(),
            name: name.into(),
            params,
            result,
            meaning: None,
        }))
    }

    pub fn computed(name: impl Into<String>, arity: usize, result: Type, meaning: Meaning) -> Self {
        Self(Arc::new(SymbolInfo {
            identity: fresh_identity(),
            name: name.into(),
            params: vec![Type::Int; arity],
            result,
            meaning: Some(meaning),
        }))
    }

    pub fn fresh_copy(&self) -> Self {
        Self::new(&self.name, self.params.clone(), self.result)
    }

    pub fn apply(&self, args: impl IntoIterator<Item = Term>) -> Term {
        Term::build(Op::Apply(self.clone()), args.into_iter().collect())
    }

    /// The symbol at fresh variables.
    pub fn generic(&self) -> (Vec<Var>, Term) {
        let vars: Vec<_> = self.params.iter().map(|&ty| Var::new("", ty, None)).collect();
        let term = self.apply(vars.iter().map(Var::term));
        (vars, term)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Bool(bool),
    Int(i128),
    Real(Rational),
    Tag(Type, usize),
    Var(Var),
    Apply(Symbol),
    Not,
    And,
    Or,
    Implies,
    Iff,
    /// Never inside an atom: [`Term::build`] lifts it out.
    Ite,
    Eq,
    /// On numbers of one type.
    Le,
    Lt,
    /// On integers, `Div` and `Rem` are Euclidean, as in SMT-LIB and Lean.
    Arith(Arith),
    ToReal,
    Quantifier(Quantifier, Vec<Var>),
}

impl Op {
    /// The truth of `Eq`, `Le` or `Lt` on two numbers.
    pub fn compares<N: Ord>(&self, a: N, b: N) -> bool {
        match self {
            Self::Le => a <= b,
            Self::Lt => a < b,
            _ => a == b,
        }
    }
}

/// A term or a formula. Clones are cheap and share structure.
#[derive(Clone)]
pub struct Term(Arc<Node>);

pub struct Node {
    pub op: Op,
    pub args: Vec<Term>,
    pub ty: Type,
    /// In order of first occurrence.
    pub free: Vec<Var>,
    /// The number of nodes when written out as a tree.
    pub size: u32,
    hash: u64,
}

impl std::ops::Deref for Term {
    type Target = Node;
    fn deref(&self) -> &Node {
        &self.0
    }
}

impl PartialEq for Term {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || (self.0.hash == other.0.hash && self.op == other.op && self.args == other.args)
    }
}

impl Eq for Term {}

impl Hash for Term {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash.hash(state);
    }
}

impl std::fmt::Debug for Term {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?}", self.op)?;
        if self.args.is_empty() { Ok(()) } else { self.args.fmt(f) }
    }
}

impl Term {
    /// Exactly this node, with no simplification.
    pub fn raw(op: Op, args: Vec<Term>) -> Self {
        let ty = match &op {
            Op::Int(_) => Type::Int,
            Op::Real(_) | Op::ToReal => Type::Real,
            Op::Arith(_) => args[0].ty,
            Op::Tag(ty, _) => *ty,
            Op::Var(var) => var.ty,
            Op::Apply(symbol) => symbol.result,
            Op::Ite => args[1].ty,
            _ => Type::Bool,
        };
        let mut free = if let Op::Var(var) = &op { vec![var.clone()] } else { Vec::new() };
        for var in args.iter().flat_map(|arg| &arg.free) {
            let is_bound = matches!(&op, Op::Quantifier(_, bound) if bound.contains(var));
            if !is_bound && !free.contains(var) {
                free.push(var.clone());
            }
        }
        let size = args.iter().fold(1u32, |sum, arg| sum.saturating_add(arg.size));
        let hash = FxBuildHasher.hash_one((&op, &args));
        Self(Arc::new(Node { op, args, ty, free, size, hash }))
    }

    /// Whether it is built by a propositional connective, as opposed to being an atom.
    pub fn is_connective(&self) -> bool {
        matches!(
            self.op,
            Op::Bool(_) | Op::Not | Op::And | Op::Or | Op::Implies | Op::Iff | Op::Ite
        )
    }

    /// Replaces free variables, and simplifies.
    pub fn substitute(&self, values: &[(Var, Term)]) -> Term {
        self.substitute_with(values, Term::build)
    }

    /// Replaces free variables and changes nothing else, as applying a hypothesis in Lean does.
    pub fn instantiate(&self, values: &[(Var, Term)]) -> Term {
        self.substitute_with(values, Term::raw)
    }

    fn substitute_with(&self, values: &[(Var, Term)], build: fn(Op, Vec<Term>) -> Term) -> Term {
        let value_of =
            |var: &Var| values.iter().find(|(v, _)| v == var).map(|(_, value)| value.clone());
        self.rewrite(&mut FxHashMap::default(), &build, &|term| match &term.op {
            Op::Var(var) if let Some(value) = value_of(var) => Some(value),
            Op::Quantifier(_, bound) if values.iter().any(|(var, _)| bound.contains(var)) => {
                let outer: Vec<_> =
                    values.iter().filter(|(var, _)| !bound.contains(var)).cloned().collect();
                Some(term.substitute_with(&outer, build))
            }
            _ => term
                .free
                .iter()
                .all(|var| values.iter().all(|(v, _)| v != var))
                .then(|| term.clone()),
        })
    }

    /// Replaces the subterms that `replacement` has something for, and simplifies.
    pub fn replace(&self, replacement: &impl Fn(&Term) -> Option<Term>) -> Term {
        self.rewrite(&mut FxHashMap::default(), &Term::build, replacement)
    }

    /// Replaces subterms and changes nothing else.
    pub fn overwrite(&self, parts: &indexmap::IndexMap<Term, Term>) -> Term {
        self.rewrite(&mut FxHashMap::default(), &Term::raw, &|part| parts.get(part).cloned())
    }

    /// The symbols that it applies.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol> + use<> {
        self.subterms().into_iter().filter_map(|part| {
            if let Op::Apply(symbol) = &part.op { Some(symbol.clone()) } else { None }
        })
    }

    /// Replaces symbols and changes nothing else.
    pub fn rename(&self, symbols: &FxHashMap<Symbol, Symbol>) -> Term {
        let build = |op, args| match &op {
            Op::Apply(symbol) if let Some(new) = symbols.get(symbol) => {
                Term::raw(Op::Apply(new.clone()), args)
            }
            _ => Term::raw(op, args),
        };
        self.rewrite(&mut FxHashMap::default(), &build, &|_| None)
    }

    fn rewrite(
        &self,
        done: &mut FxHashMap<Term, Term>,
        build: &impl Fn(Op, Vec<Term>) -> Term,
        shortcut: &impl Fn(&Term) -> Option<Term>,
    ) -> Term {
        if let Some(result) = shortcut(self).or_else(|| done.get(self).cloned()) {
            return result;
        }
        let args = self.args.iter().map(|arg| arg.rewrite(done, build, shortcut)).collect();
        let result = build(self.op.clone(), args);
        done.insert(self.clone(), result.clone());
        result
    }

    /// Each distinct subterm once, parts before wholes.
    pub fn subterms(&self) -> indexmap::IndexSet<Term, FxBuildHasher> {
        fn visit(term: &Term, seen: &mut indexmap::IndexSet<Term, FxBuildHasher>) {
            if !seen.contains(term) {
                term.args.iter().for_each(|arg| visit(arg, seen));
                seen.insert(term.clone());
            }
        }
        let mut seen = Default::default();
        visit(self, &mut seen);
        seen
    }

    pub fn mentions(&self, test: impl Fn(&Term) -> bool) -> bool {
        self.subterms().iter().any(test)
    }

    /// The spec that it applies.
    pub fn spec(&self) -> Option<&Symbol> {
        if let Op::Apply(symbol) = &self.op
            && symbol.meaning.is_some()
        {
            Some(symbol)
        } else {
            None
        }
    }

    /// The applications of specs in it, inner ones first.
    pub fn calls(&self) -> impl Iterator<Item = Term> + use<> {
        self.subterms().into_iter().filter(|part| part.spec().is_some())
    }

    pub fn is_nonlinear(&self) -> bool {
        let is_variable = |term: &Term| !matches!(term.op, Op::Int(_) | Op::Real(_));
        match self.op {
            Op::Arith(Arith::Mul) => self.args.iter().all(is_variable),
            Op::Arith(Arith::Div | Arith::Rem) => is_variable(&self.args[1]),
            _ => false,
        }
    }

    pub fn quantifies_numbers(&self) -> bool {
        self.mentions(
            |t| matches!(&t.op, Op::Quantifier(_, vars) if vars.iter().any(|v| v.ty.is_number())),
        )
    }
}
