//! Terms as TLA+. An element is a number, a quorum is a set of them, and a variant is a string.

use std::collections::BTreeSet;

use itertools::Itertools;
use quorate_dsl::ir::Quantifier;
use rustc_hash::FxHashMap;

use crate::lean::plain;
use crate::logic::{Op, Symbol, Term, Type, Var};

/// What the modules define or import, besides the words in capitals, which are all avoided.
const RESERVED: &str = "Bound Init Next Spec vars Near Far Filler Nat Int Print PrintT Assert JavaTime TLCGet TLCSet Permutations \
    SortSeq RandomElement Any ToString TLCEval Integers Naturals Sequences FiniteSets Bags Reals Seq Len Cardinality";

#[derive(Clone, Default)]
pub struct Printer {
    /// TLA+ lets no name hide another.
    taken: BTreeSet<String>,
    pub symbols: FxHashMap<Symbol, String>,
    /// The symbols that are operators, and not functions.
    pub operators: Vec<Symbol>,
    pub memberships: Vec<Symbol>,
    pub orders: Vec<Symbol>,
    pub carriers: Vec<String>,
    pub variants: Vec<Vec<String>>,
    bound: FxHashMap<Var, String>,
}

impl Printer {
    pub fn fresh(&mut self, wanted: &str) -> String {
        let mut name = plain(wanted).replace('\'', "_");
        if name.starts_with("WF_") || name.starts_with("SF_") {
            name.insert(0, 'x');
        }
        let is_reserved = (name.len() > 1 && !name.contains(char::is_lowercase))
            || RESERVED.split_whitespace().contains(&&*name);
        let mut candidates = (1 + usize::from(is_reserved)..)
            .map(|number| if number == 1 { name.clone() } else { format!("{name}_{number}") });
        candidates.find(|name| self.taken.insert(name.clone())).expect("numbers do not run out")
    }

    pub fn name(&mut self, symbol: &Symbol) -> String {
        let name = self.fresh(&symbol.name);
        self.symbols.insert(symbol.clone(), name.clone());
        name
    }

    /// The integers are those that a function can have an entry for.
    pub fn set(&self, ty: Type) -> String {
        match ty {
            Type::Bool => "BOOLEAN".into(),
            Type::Int | Type::Real => "Near".into(),
            Type::Carrier(carrier) => self.carriers[carrier].clone(),
            Type::Tag { index, .. } => format!("{{{}}}", self.variants[index].join(", ")),
        }
    }

    /// What stands where no run can look.
    pub fn filler(&self, ty: Type) -> String {
        match ty {
            Type::Bool => "FALSE".into(),
            Type::Int | Type::Real => "0".into(),
            Type::Carrier(_) => format!("(CHOOSE Filler \\in {} : TRUE)", self.set(ty)),
            Type::Tag { index, .. } => self.variants[index][0].clone(),
        }
    }

    /// Gives the variables names while `print` runs, and gives that `a \in A, b \in B`.
    pub fn binding(
        &mut self,
        vars: &[Var],
        integers: &str,
        print: impl FnOnce(&mut Self, String) -> String,
    ) -> String {
        let names = vars
            .iter()
            .map(|var| self.fresh(if var.name.is_empty() { "x" } else { &var.name }))
            .collect_vec();
        let binders = vars
            .iter()
            .zip(&names)
            .map(|(var, name)| {
                format!(
                    "{name} \\in {}",
                    if var.ty == Type::Int { integers.into() } else { self.set(var.ty) }
                )
            })
            .join(", ");
        self.bound.extend(vars.iter().cloned().zip(names.clone()));
        let text = print(self, binders);
        self.taken.retain(|name| !names.contains(name));
        text
    }

    /// The function of these variables, or just the value if there are none.
    pub fn function(&mut self, vars: &[Var], value: impl FnOnce(&mut Self) -> String) -> String {
        self.binding(vars, "Near", |this, binders| {
            if vars.is_empty() { value(this) } else { format!("[{binders} |-> {}]", value(this)) }
        })
    }

    /// It needs no parentheses as an operand.
    pub fn operand(&mut self, term: &Term) -> String {
        let text = self.term(term);
        if term.args.is_empty() && !text.starts_with('-') || self.is_lookup(term) {
            text
        } else {
            format!("({text})")
        }
    }

    fn is_lookup(&self, term: &Term) -> bool {
        matches!(&term.op, Op::Apply(symbol) if self.symbols.contains_key(symbol) && (self.operators.contains(symbol) || !symbol.params.contains(&Type::Int)))
    }

    pub fn term(&mut self, term: &Term) -> String {
        let sign = match &term.op {
            Op::Bool(truth) => return truth.to_string().to_uppercase(),
            Op::Int(n) => return n.to_string(),
            Op::Tag(Type::Tag { index, .. }, variant) => {
                return self.variants[*index][*variant].clone();
            }
            Op::Var(var) => return self.bound[var].clone(),
            Op::Not => return format!("~{}", self.operand(&term.args[0])),
            Op::Ite => {
                return ["IF", "THEN", "ELSE"]
                    .iter()
                    .zip(&term.args)
                    .map(|(word, part)| format!("{word} {}", self.operand(part)))
                    .join(" ");
            }
            Op::Quantifier(quantifier, vars) => {
                let sign = if *quantifier == Quantifier::Forall { "\\A" } else { "\\E" };
                return self.binding(vars, "Far", |this, binders| {
                    format!("{sign} {binders} : {}", this.term(&term.args[0]))
                });
            }
            Op::Apply(symbol) if self.memberships.contains(symbol) => "\\in",
            Op::Apply(symbol) if self.orders.contains(symbol) => "<",
            Op::Apply(symbol) => return self.application(symbol, &term.args),
            Op::And => "/\\",
            Op::Or => "\\/",
            Op::Implies => "=>",
            Op::Iff => "<=>",
            Op::Eq => "=",
            Op::Le => "<=",
            Op::Lt => "<",
            Op::Arith(op) => ["+", "-", "*", "\\div", "%"][*op as usize],
            Op::Real(_) | Op::ToReal | Op::Tag(..) => {
                unreachable!("a model with reals is not exported")
            }
        };
        term.args.iter().map(|operand| self.operand(operand)).join(&format!(" {sign} "))
    }

    fn application(&mut self, symbol: &Symbol, args: &[Term]) -> String {
        let (name, keys) =
            (self.symbols[symbol].clone(), args.iter().map(|arg| self.operand(arg)).collect_vec());
        let is_near = keys
            .iter()
            .zip(args)
            .filter(|(_, arg)| arg.ty == Type::Int)
            .map(|(key, _)| format!("{key} \\in Near"))
            .join(" /\\ ");
        match keys.join(", ") {
            keys if keys.is_empty() => name,
            keys if self.operators.contains(symbol) => format!("{name}({keys})"),
            keys if is_near.is_empty() => format!("{name}[{keys}]"),
            keys => format!("IF {is_near} THEN {name}[{keys}] ELSE {}", self.filler(symbol.result)),
        }
    }
}
