use itertools::Itertools;
use quorate_dsl::ir::{Arith, Quantifier, Rational};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Op, Symbol, Term, Type, Var, compute};

/// Arguments of a symbol. Every value is a number: a truth, an element, a variant, an integer,
/// or a packed fraction.
pub type Tuple = SmallVec<[i128; 4]>;

/// Equal fractions get equal numbers, and zero gets zero.
pub fn pack(x: Rational) -> i128 {
    i128::from(*x.numer()) << 64 | i128::from(x.denom() - 1)
}

pub fn unpack(packed: i128) -> Rational {
    Rational::new_raw((packed >> 64) as i64, packed as i64 + 1)
}

/// The value of an arithmetic term, given those of its arguments.
pub fn calculate(term: &Term, op: Arith, a: i128, b: i128) -> Option<i128> {
    if term.ty == Type::Real {
        op.apply_exactly(unpack(a), unpack(b)).map(pack)
    } else {
        compute(op, a, b)
    }
}

/// The same for `Le` and `Lt`.
pub fn compare(term: &Term, a: i128, b: i128) -> bool {
    if term.args[0].ty == Type::Real {
        term.op.compares(unpack(a), unpack(b))
    } else {
        term.op.compares(a, b)
    }
}

impl Term {
    /// The constant that a number stands for, in any type but a carrier.
    pub fn scalar(ty: Type, value: i128) -> Self {
        match ty {
            Type::Bool => Self::bool(value != 0),
            Type::Real => Self::real(unpack(value)),
            Type::Tag { .. } => Self::raw(Op::Tag(ty, value as usize), vec![]),
            _ => Self::int(value),
        }
    }

    /// The number that stands for a constant.
    pub fn as_value(&self) -> Option<i128> {
        match self.op {
            Op::Bool(truth) => Some(truth.into()),
            Op::Int(n) => Some(n),
            Op::Real(x) => Some(pack(x)),
            _ => None,
        }
    }
}

/// A finite interpretation. The elements of an ordered sort are numbered in their order.
#[derive(Clone, Debug, Default)]
pub struct Structure {
    pub sizes: Vec<u32>,
    /// The integers that quantifiers range over, which makes their values a guess. Nothing that
    /// depends on them reaches a verdict unchecked.
    pub integers: Vec<i128>,
    /// An entry that is missing is zero.
    tables: FxHashMap<Symbol, FxHashMap<Tuple, i128>>,
}

impl Structure {
    pub fn new(sizes: Vec<u32>, integers: Vec<i128>) -> Self {
        Self { sizes, integers, tables: FxHashMap::default() }
    }

    pub fn get(&self, symbol: &Symbol, args: &[i128]) -> i128 {
        let entry = || self.tables.get(symbol)?.get(args).copied();
        symbol.meaning.as_ref().map_or_else(entry, |meaning| meaning(args)).unwrap_or(0)
    }

    pub fn set(&mut self, symbol: &Symbol, args: Tuple, value: i128) {
        if value != 0 {
            self.tables.entry(symbol.clone()).or_default().insert(args, value);
        } else if let Some(table) = self.tables.get_mut(symbol) {
            table.remove(&args);
        }
    }

    /// The entries that are not zero, in order.
    pub fn entries(&self, symbol: &Symbol) -> Vec<(Tuple, i128)> {
        self.tables
            .get(symbol)
            .into_iter()
            .flatten()
            .map(|(args, value)| (args.clone(), *value))
            .sorted()
            .collect()
    }

    /// Gives `symbol` the table that `other` has for `source`.
    pub fn adopt(&mut self, symbol: &Symbol, other: &Structure, source: &Symbol) {
        self.tables.insert(symbol.clone(), other.tables.get(source).cloned().unwrap_or_default());
    }

    /// Gives `to` the table of `from`.
    pub fn copy(&mut self, from: &Symbol, to: &Symbol) {
        self.tables.insert(to.clone(), self.tables.get(from).cloned().unwrap_or_default());
    }

    /// Interprets `symbol` as a term over `vars`.
    pub fn define(&mut self, symbol: &Symbol, vars: &[Var], value: &Term) {
        for args in self.tuples(&symbol.params) {
            let result = self.eval(value, &mut vars.iter().cloned().zip(args.clone()).collect());
            self.set(symbol, args, result);
        }
    }

    pub fn values(&self, ty: Type) -> Vec<i128> {
        match ty {
            Type::Bool => vec![0, 1],
            Type::Int => self.integers.clone(),
            Type::Real => vec![0],
            Type::Carrier(index) => (0..self.sizes[index].into()).collect(),
            Type::Tag { variants, .. } => (0..variants as i128).collect(),
        }
    }

    pub fn tuples(&self, types: &[Type]) -> Vec<Tuple> {
        types
            .iter()
            .map(|&ty| self.values(ty))
            .multi_cartesian_product()
            .map(Tuple::from_vec)
            .collect()
    }

    pub fn holds(&self, formula: &Term) -> bool {
        self.eval(formula, &mut Vec::new()) != 0
    }

    pub fn eval(&self, term: &Term, env: &mut Vec<(Var, i128)>) -> i128 {
        if let Op::Quantifier(quantifier, vars) = &term.op {
            let wanted = *quantifier == Quantifier::Exists;
            return (self.finds(vars, &term.args[0], wanted, env) == wanted).into();
        }
        let mut arg = |i: usize| self.eval(&term.args[i], env);
        let mut positions = 0..term.args.len();
        match &term.op {
            Op::Bool(truth) => (*truth).into(),
            Op::Int(n) => *n,
            Op::Real(x) => pack(*x),
            Op::ToReal => Term::int(arg(0)).as_rational().map_or(0, pack),
            Op::Tag(_, variant) => *variant as i128,
            Op::Var(var) => {
                env.iter().rfind(|(bound, _)| bound == var).expect("the variable is bound").1
            }
            Op::Apply(symbol) => self.get(symbol, &positions.map(arg).collect::<Tuple>()),
            Op::Not => 1 - arg(0),
            Op::And => positions.all(|i| arg(i) != 0).into(),
            Op::Or => positions.any(|i| arg(i) != 0).into(),
            Op::Implies => (arg(0) == 0 || arg(1) != 0).into(),
            Op::Ite => {
                if arg(0) != 0 {
                    arg(1)
                } else {
                    arg(2)
                }
            }
            Op::Iff | Op::Eq => (arg(0) == arg(1)).into(),
            Op::Le | Op::Lt => compare(term, arg(0), arg(1)).into(),
            Op::Arith(op) => calculate(term, *op, arg(0), arg(1)).unwrap_or(0),
            Op::Quantifier(..) => unreachable!("handled above"),
        }
    }

    fn finds(&self, vars: &[Var], body: &Term, wanted: bool, env: &mut Vec<(Var, i128)>) -> bool {
        let [var, rest @ ..] = vars else { return (self.eval(body, env) != 0) == wanted };
        self.values(var.ty).into_iter().any(|value| {
            env.push((var.clone(), value));
            let found = self.finds(rest, body, wanted, env);
            env.pop();
            found
        })
    }
}
