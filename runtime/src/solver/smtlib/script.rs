//! Terms as SMT-LIB, and back. Every name is made up here, so none of the user's reaches a solver.

use std::fmt::Write;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use quorate_dsl::ir::{Arith, Quantifier};
use quorate_formats::sexpr::{self, Sexpr};

use crate::logic::{Op, Symbol, Term, Type, Var};

/// A term that is larger gets a definition, so that shared parts are written once.
const INLINE_SIZE: u32 = 12;

#[derive(Default)]
pub struct Script {
    /// The commands that have yet to be sent.
    pub text: String,
    sorts: IndexSet<Type>,
    symbols: IndexSet<Symbol>,
    vars: IndexSet<Var>,
    defined: IndexMap<Term, String>,
}

impl Script {
    pub fn command(&mut self, command: &str) {
        let _ = writeln!(self.text, "{command}");
    }

    fn sort(&mut self, ty: Type) -> String {
        if matches!(ty, Type::Bool | Type::Int | Type::Real) {
            return format!("{ty:?}");
        }
        let (number, is_new) = self.sorts.insert_full(ty);
        match ty {
            Type::Tag { variants, .. } if is_new => {
                let constructors =
                    (0..variants).map(|variant| format!("(s{number}_{variant})")).join(" ");
                self.command(&format!("(declare-datatypes ((s{number} 0)) (({constructors})))"));
            }
            _ if is_new => self.command(&format!("(declare-sort s{number} 0)")),
            _ => {}
        }
        format!("s{number}")
    }

    fn var(&mut self, var: &Var) -> String {
        format!("x{}", self.vars.insert_full(var.clone()).0)
    }

    fn binders(&mut self, vars: &[Var]) -> String {
        format!(
            "({})",
            vars.iter().map(|var| format!("({} {})", self.var(var), self.sort(var.ty))).join(" ")
        )
    }

    /// The text of a term, once `text` has been sent.
    pub fn term(&mut self, term: &Term) -> String {
        self.write(term, INLINE_SIZE)
    }

    /// The same without new definitions.
    pub fn written_out(&mut self, term: &Term) -> String {
        self.write(term, u32::MAX)
    }

    /// The same with nothing to be sent, as that would end a model. A symbol that is new is zero.
    pub fn probe(&mut self, term: &Term) -> String {
        let known = term.replace(&|part| match &part.op {
            Op::Apply(symbol) if self.symbols.contains(symbol) => None,
            Op::Apply(_) if part.ty == Type::Bool => Some(Term::bool(false)),
            Op::Apply(_) => Some(Term::int(0).widened(part.ty)),
            _ => self.defined.contains_key(part).then(|| part.clone()),
        });
        self.write(&known, u32::MAX)
    }

    fn write(&mut self, term: &Term, inline_size: u32) -> String {
        if let Some(known) = self.defined.get(term) {
            return known.clone();
        }
        let args = term.args.iter().map(|arg| self.write(arg, inline_size)).collect_vec();
        let signed =
            |is_negative, text: String| if is_negative { format!("(- {text})") } else { text };
        let head = match &term.op {
            Op::Bool(truth) => truth.to_string(),
            Op::Int(n) => signed(*n < 0, n.unsigned_abs().to_string()),
            Op::Real(x) if x.is_integer() => {
                signed(*x.numer() < 0, format!("{}.0", x.numer().unsigned_abs()))
            }
            Op::Real(x) => signed(
                *x.numer() < 0,
                format!("(/ {}.0 {}.0)", x.numer().unsigned_abs(), x.denom()),
            ),
            Op::Tag(ty, variant) => format!("{}_{variant}", self.sort(*ty)),
            Op::Var(var) => self.var(var),
            Op::Apply(symbol) => {
                let (number, is_new) = self.symbols.insert_full(symbol.clone());
                if is_new {
                    let params = symbol.params.iter().map(|&ty| self.sort(ty)).join(" ");
                    let result = self.sort(symbol.result);
                    self.command(&format!("(declare-fun v{number} ({params}) {result})"));
                }
                format!("v{number}")
            }
            Op::Quantifier(Quantifier::Forall, vars) => format!("forall {}", self.binders(vars)),
            Op::Quantifier(Quantifier::Exists, vars) => format!("exists {}", self.binders(vars)),
            op => operator(op, term.ty).into(),
        };
        let text = applied(head, &args);
        if term.size <= inline_size {
            return text;
        }
        let (name, binders, sort) =
            (format!("t{}", self.defined.len()), self.binders(&term.free), self.sort(term.ty));
        self.command(&format!("(define-fun {name} {binders} {sort} {text})"));
        let call = applied(name, &term.free.iter().map(|var| self.var(var)).collect_vec());
        self.defined.insert(term.clone(), call.clone());
        call
    }

    /// A solver's term over the symbols that it has been sent. `None` if it is malformed or has a quantifier.
    pub fn read(&self, expr: &Sexpr) -> Option<Term> {
        self.read_in(expr, &mut Vec::new())
    }

    fn read_in<'t>(&self, expr: &Sexpr<'t>, bound: &mut Vec<(&'t str, Term)>) -> Option<Term> {
        let (head, rest) = expr.application()?;
        match (head, rest) {
            ("let", [bindings, body]) => {
                let bind = |binding: &Sexpr<'t>| match binding.application()? {
                    (name, [value]) => Some((name, self.read_in(value, bound)?)),
                    _ => None,
                };
                let bindings: Vec<_> = bindings.list()?.iter().map(bind).collect::<Option<_>>()?;
                let depth = bound.len();
                bound.extend(bindings);
                let body = self.read_in(body, bound);
                bound.truncate(depth);
                return body;
            }
            ("!", [annotated, ..]) => return self.read_in(annotated, bound),
            ("true" | "false", []) => return Some(Term::bool(head == "true")),
            (_, []) if let Some((_, value)) = bound.iter().rfind(|(name, _)| *name == head) => {
                return Some(value.clone());
            }
            (_, []) if let Some(Ok(number)) = head.strip_prefix('t').map(str::parse) => {
                return Some(self.defined.get_index(number)?.0.clone());
            }
            (_, []) if let Ok(n) = head.parse() => return Some(Term::int(n)),
            (_, []) if let Some(x) = sexpr::decimal(head) => return Some(Term::real(x)),
            _ => {}
        }
        let args: Vec<_> =
            rest.iter().map(|arg| self.read_in(arg, bound)).collect::<Option<_>>()?;
        if let Some(number) = head.strip_prefix('v').and_then(|number| number.parse().ok()) {
            let symbol = self.symbols.get_index(number)?;
            return args
                .iter()
                .map(|arg| arg.ty)
                .eq(symbol.params.iter().copied())
                .then(|| symbol.apply(args));
        }
        built_in(head, args)
    }
}

fn applied(head: String, args: &[String]) -> String {
    if args.is_empty() { head } else { format!("({head} {})", args.join(" ")) }
}

fn operator(op: &Op, ty: Type) -> &'static str {
    match op {
        Op::Not => "not",
        Op::And => "and",
        Op::Or => "or",
        Op::Implies => "=>",
        Op::Ite => "ite",
        Op::Le => "<=",
        Op::Lt => "<",
        Op::ToReal => "to_real",
        Op::Arith(Arith::Add) => "+",
        Op::Arith(Arith::Sub) => "-",
        Op::Arith(Arith::Mul) => "*",
        Op::Arith(Arith::Div) if ty == Type::Real => "/",
        Op::Arith(Arith::Div) => "div",
        Op::Arith(Arith::Rem) => "mod",
        _ => "=",
    }
}

fn built_in(head: &str, args: Vec<Term>) -> Option<Term> {
    let all = |test: fn(Type) -> bool| args.iter().all(|arg| test(arg.ty));
    let (are_formulas, are_numbers) = (all(|ty| ty == Type::Bool), all(Type::is_number));
    let fold = |op| args.iter().cloned().reduce(|a, b| a.arith(op, &b));
    Some(match (head, &args[..]) {
        ("not", [a]) if are_formulas => !a.clone(),
        ("and", _) if are_formulas => Term::all(args),
        ("or", _) if are_formulas => Term::any(args),
        ("=>", [a, b]) if are_formulas => a.implies(b),
        ("=", [a, b]) if are_formulas || are_numbers => a.equals(b),
        ("xor" | "distinct", [a, b]) if are_formulas || are_numbers => !a.equals(b),
        ("ite", [c, a, b]) if c.ty == Type::Bool && a.ty.is_number() == b.ty.is_number() => {
            c.ite(a, b)
        }
        _ if !are_numbers => return None,
        ("<=", [a, b]) | (">=", [b, a]) => a.at_most(b),
        ("<", [a, b]) | (">", [b, a]) => a.below(b),
        ("-", [a]) => Term::int(0).arith(Arith::Sub, a),
        ("+", _) => fold(Arith::Add)?,
        ("-", _) => fold(Arith::Sub)?,
        ("*", _) => fold(Arith::Mul)?,
        ("/", [a, b]) => a.widened(Type::Real).arith(Arith::Div, b),
        ("div", [_, _]) if all(|ty| ty == Type::Int) => fold(Arith::Div)?,
        ("mod", [_, _]) if all(|ty| ty == Type::Int) => fold(Arith::Rem)?,
        ("to_real", [a]) => a.widened(Type::Real),
        _ => return None,
    })
}
