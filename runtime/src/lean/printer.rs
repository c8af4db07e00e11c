//! Terms as Lean text. What it prints unfolds to exactly the term, which proofs rely on.

use itertools::Itertools;
use pretty::RcDoc;
use quorate_dsl::ir::{Arith, Quantifier};
use rustc_hash::FxHashMap;

use super::names::Names;
use crate::logic::{Op, Rule, Symbol, Term, Type, Var};

const WIDTH: usize = 100;
const ARGUMENT: u32 = 1024;

#[derive(Clone, PartialEq)]
pub enum Notation {
    Prefix(String),
    Less,
    Member,
}

#[derive(Clone, Default)]
pub struct Printer {
    pub names: Names,
    pub carriers: Vec<String>,
    /// The name of the ordered field, if there is one.
    pub real: String,
    /// Each enum with its variants.
    pub enums: Vec<(String, Vec<String>)>,
    pub symbols: FxHashMap<Symbol, Notation>,
    /// Whether each number gets its type, which only a reader can do without.
    pub explicit: bool,
    bound: Vec<(Var, String)>,
}

type Doc = RcDoc<'static>;

impl Printer {
    pub fn name(&mut self, symbol: &Symbol, name: String) {
        self.symbols.insert(symbol.clone(), Notation::Prefix(name));
    }

    pub fn symbol(&self, symbol: &Symbol) -> String {
        let Some(Notation::Prefix(name)) = self.symbols.get(symbol) else {
            unreachable!("it has a name")
        };
        name.clone()
    }

    pub fn ty(&self, ty: Type) -> String {
        match ty {
            Type::Bool => "Prop".into(),
            Type::Int => "Int".into(),
            Type::Real => self.real.clone(),
            Type::Carrier(index) => self.carriers[index].clone(),
            Type::Tag { index, .. } => self.enums[index].0.clone(),
        }
    }

    pub fn signature(&self, symbol: &Symbol) -> String {
        symbol.params.iter().chain([&symbol.result]).map(|&ty| self.ty(ty)).join(" → ")
    }

    /// ` (a b : A) (c : B)`
    pub fn binders(named: impl IntoIterator<Item = (String, String)>) -> String {
        let groups = named.into_iter().chunk_by(|(_, ty)| ty.clone());
        groups
            .into_iter()
            .map(|(ty, group)| format!(" ({} : {ty})", group.map(|(name, _)| name).join(" ")))
            .collect()
    }

    /// The same for symbols that have their names.
    pub fn declared(&self, symbols: &[Symbol]) -> String {
        Self::binders(symbols.iter().map(|own| (self.symbol(own), self.signature(own))))
    }

    /// `head` and then the term, on as many lines as it takes.
    pub fn wrapped(&mut self, head: &str, term: &Term) -> String {
        after(head, self.doc(term, 0))
    }

    /// The same for the body of a definition. What leads to a recursive call is a hypothesis there.
    pub fn program(&mut self, head: &str, term: &Term, recurses: &dyn Fn(&Term) -> bool) -> String {
        after(head, self.guarded(term, recurses))
    }

    fn guarded(&mut self, term: &Term, recurses: &dyn Fn(&Term) -> bool) -> Doc {
        let [condition, then, otherwise] = match (&term.op, &term.args[..]) {
            (Op::Ite, [condition, then, otherwise]) => {
                [condition, then, otherwise].map(Term::clone)
            }
            _ if !recurses(term) => return self.doc(term, 0),
            (Op::And | Op::Or, parts) => {
                let (calls, plain): (Vec<_>, Vec<_>) = parts.iter().cloned().partition(recurses);
                let (first, rest) =
                    if plain.is_empty() { calls.split_at(1) } else { (&plain[..], &calls[..]) };
                let [first, rest] =
                    [first, rest].map(|parts| Term::build(term.op.clone(), parts.to_vec()));
                if term.op == Op::And {
                    [first, rest, Term::bool(false)]
                } else {
                    [first, Term::bool(true), rest]
                }
            }
            (Op::Implies, [premise, conclusion]) => {
                [premise.clone(), conclusion.clone(), Term::bool(true)]
            }
            (Op::Not, [inner]) => {
                return Doc::text("¬ ").append(parenthesised(self.guarded(inner, recurses)));
            }
            (Op::Iff, sides) => {
                return Doc::intersperse(
                    sides
                        .iter()
                        .map(|side| parenthesised(self.guarded(side, recurses)))
                        .collect_vec(),
                    Doc::text(" ↔ "),
                );
            }
            (Op::Quantifier(quantifier, vars), [body]) => {
                return self.binding(vars, |this, binders| {
                    quantified(*quantifier, &binders, this.guarded(body, recurses))
                });
            }
            _ => return self.doc(term, 0),
        };
        let keyword = if recurses(&then) || recurses(&otherwise) { "if _h : " } else { "if " };
        let [condition, then, otherwise] =
            [condition, then, otherwise].map(|part| self.guarded(&part, recurses));
        let taken = Doc::text(keyword)
            .append(condition.nest(4))
            .append(" then")
            .append(Doc::line().append(then).nest(2))
            .group();
        taken.append(Doc::line()).append("else ").append(otherwise).group()
    }

    /// A part of a measure may fall to -1, from which there is no call.
    pub fn termination(&mut self, measure: &[Term]) -> String {
        let explicit = std::mem::replace(&mut self.explicit, true);
        let parts = measure.iter().map(|part| {
            self.guarded(&part.arith(Arith::Add, &Term::int(1)), &|_| false)
                .pretty(usize::MAX / 2)
                .to_string()
        });
        let parts = parts
            .map(|part| format!("({}).toNat", part.replace("+ (1 : Int)", "+ 1")))
            .collect_vec();
        self.explicit = explicit;
        format!(
            "termination_by {}\n",
            if let [only] = &parts[..] { only.clone() } else { format!("({})", parts.join(", ")) }
        )
    }

    /// `fun vars (_h : body) => name vars`, for a theorem that is being proved by recursion.
    pub fn recursion(&mut self, name: &str, rule: &Rule) -> String {
        self.binding(&rule.vars, |this, binders| {
            let arguments: String =
                rule.vars.iter().map(|var| format!(" {}", this.line(&var.term()))).collect();
            format!("(fun{binders} (_h : {}) => {name}{arguments})", this.line(&rule.body))
        })
    }

    pub fn line(&mut self, term: &Term) -> String {
        self.flat(term, 0)
    }

    pub fn argument(&mut self, term: &Term) -> String {
        self.flat(term, ARGUMENT)
    }

    /// `fun vars => body`
    pub fn function(&mut self, vars: &[Var], body: &Term) -> String {
        self.binding(vars, |this, binders| format!("fun{binders} => {}", this.line(body)))
    }

    fn flat(&mut self, term: &Term, context: u32) -> String {
        self.doc(term, context).pretty(usize::MAX / 2).to_string()
    }

    /// Gives the variables names while `print` runs, and gives that their binders.
    pub fn binding<T>(&mut self, vars: &[Var], print: impl FnOnce(&mut Self, String) -> T) -> T {
        let depth = self.bound.len();
        for var in vars {
            let initial = || {
                self.ty(var.ty)
                    .chars()
                    .find(char::is_ascii_alphabetic)
                    .unwrap_or('x')
                    .to_ascii_lowercase()
            };
            let wanted = if var.name.is_empty() { initial().to_string() } else { var.name.clone() };
            let name = self.names.fresh(if wanted == "s" || wanted == "t" { "x" } else { &wanted });
            self.bound.push((var.clone(), name));
        }
        let binders = Self::binders(
            self.bound[depth..].iter().map(|(var, name)| (name.clone(), self.ty(var.ty))),
        );
        let result = print(self, binders);
        self.bound.drain(depth..).for_each(|(_, name)| self.names.release(&name));
        result
    }

    fn doc(&mut self, term: &Term, context: u32) -> Doc {
        let (precedence, doc) = self.bare(term);
        if precedence < context { parenthesised(doc) } else { doc }
    }

    fn notation(&self, term: &Term) -> Option<&Notation> {
        if let Op::Apply(symbol) = &term.op { self.symbols.get(symbol) } else { None }
    }

    fn bare(&mut self, term: &Term) -> (u32, Doc) {
        let args = &term.args[..];
        let atom = |text: String| (ARGUMENT, Doc::text(text));
        match &term.op {
            Op::Bool(truth) => atom(if *truth { "True" } else { "False" }.into()),
            Op::Int(n) if self.explicit || *n < 0 => atom(format!("({n} : Int)")),
            Op::Int(n) => atom(n.to_string()),
            Op::Real(x) if self.explicit || *x.numer() < 0 || !x.is_integer() => {
                atom(format!("({x} : {})", self.real))
            }
            Op::Real(x) => atom(x.to_string()),
            Op::ToReal => atom(format!("(Int.cast {} : {})", self.argument(&args[0]), self.real)),
            Op::Tag(ty, variant) => {
                let Type::Tag { index, .. } = *ty else { unreachable!("a tag has a tag's type") };
                atom(format!("{}.{}", self.enums[index].0, self.enums[index].1[*variant]))
            }
            Op::Var(var) => atom(
                self.bound.iter().rfind(|(bound, _)| bound == var).expect("it is bound").1.clone(),
            ),
            Op::Apply(_) => match self.notation(term).expect("every symbol has a name").clone() {
                Notation::Less => self.infix(args, "<", 50),
                Notation::Member => self.infix(args, "∈", 50),
                Notation::Prefix(name) if args.is_empty() => atom(name),
                Notation::Prefix(name) => {
                    let args = args.iter().map(|arg| self.argument(arg)).join(" ");
                    (ARGUMENT - 1, Doc::text(format!("{name} {args}")))
                }
            },
            Op::Not => match (&args[0].op, self.notation(&args[0]), &args[0].args[..]) {
                (Op::Eq, _, sides) => self.infix(sides, "≠", 50),
                (_, Some(Notation::Less), [a, b]) => self.infix(&[b.clone(), a.clone()], "≤", 50),
                (_, Some(Notation::Member), sides) => self.infix(sides, "∉", 50),
                _ => (40, Doc::text("¬ ").append(self.doc(&args[0], ARGUMENT - 1))),
            },
            Op::And => self.infix(args, "∧", 35),
            Op::Or => self.infix(args, "∨", 30),
            Op::Implies => self.infix(args, "→", 25),
            Op::Iff => self.infix(args, "↔", 20),
            Op::Ite if term.ty != Type::Bool => (0, self.guarded(term, &|_| false)),
            Op::Ite => self.bare(&as_cases(term)),
            Op::Eq => self.infix(args, "=", 50),
            Op::Le => self.infix(args, "≤", 50),
            Op::Lt => self.infix(args, "<", 50),
            Op::Arith(op) => {
                // Between literals alone, Lean would choose `Nat`.
                let outer = self.explicit;
                self.explicit |= args.iter().all(|arg| matches!(arg.op, Op::Int(_) | Op::Real(_)));
                let result = match op {
                    Arith::Add => self.infix(args, "+", 65),
                    Arith::Sub => self.infix(args, "-", 65),
                    Arith::Mul => self.infix(args, "*", 70),
                    Arith::Div => self.infix(args, "/", 70),
                    Arith::Rem => self.infix(args, "%", 70),
                };
                self.explicit = outer;
                result
            }
            Op::Quantifier(quantifier, vars) => self.binding(vars, |this, binders| {
                (0, quantified(*quantifier, &binders, this.doc(&args[0], 0)))
            }),
        }
    }

    /// Every operand binds more tightly, which settles associativity either way.
    fn infix(&mut self, operands: &[Term], symbol: &str, precedence: u32) -> (u32, Doc) {
        let operands =
            operands.iter().map(|operand| self.doc(operand, precedence + 1)).collect_vec();
        (
            precedence,
            Doc::intersperse(operands, Doc::text(format!(" {symbol}")).append(Doc::line())).group(),
        )
    }
}

fn parenthesised(doc: Doc) -> Doc {
    Doc::text("(").append(doc.nest(1)).append(")")
}

fn quantified(quantifier: Quantifier, binders: &str, body: Doc) -> Doc {
    let sign = if quantifier == Quantifier::Forall { '∀' } else { '∃' };
    Doc::text(format!("{sign}{binders},")).append(Doc::line().append(body).nest(2).group())
}

fn after(head: &str, body: Doc) -> String {
    let indent = head.chars().take_while(|&c| c == ' ').count() as isize + 2;
    format!(
        "{}\n",
        Doc::text(head.to_owned())
            .append(Doc::line().append(body).nest(indent).group())
            .pretty(WIDTH)
    )
}

/// `if c then a else b` as `(c → a) ∧ (¬ c → b)`, which needs no instance of `Decidable`.
pub fn as_cases(ite: &Term) -> Term {
    let [condition, then, otherwise] = &ite.args[..] else { unreachable!("`Ite` has three parts") };
    let case =
        |condition: Term, result: &Term| Term::raw(Op::Implies, vec![condition, result.clone()]);
    let denied = if condition.op == Op::Not {
        condition.args[0].clone()
    } else {
        Term::raw(Op::Not, vec![condition.clone()])
    };
    Term::raw(Op::And, vec![case(condition.clone(), then), case(denied, otherwise)])
}

/// The head of a declaration, its binders and its end, on as many lines as they take.
pub fn fill(head: &str, binders: &str, end: &str) -> String {
    let parts = [head].into_iter().chain(binders.split_inclusive(')').map(str::trim)).chain([end]);
    let doc =
        Doc::intersperse(parts.map(|part| Doc::text(part.to_owned())), Doc::softline()).nest(4);
    format!("{}\n", doc.pretty(WIDTH))
}
