//! Formulas and the tables of their symbols, in all lanes at once.

use indexmap::IndexSet;
use itertools::Itertools;
use quorate_dsl::ir::{Arith, Quantifier};
use smallvec::{SmallVec, smallvec};

use super::Lanes;
use crate::logic::{Op, Structure, Symbol, Term, Type, Var, Window, compute};

/// A formula, ready to be evaluated in all lanes.
pub enum Code {
    Const(bool),
    Not(Box<Code>),
    /// All of the parts have this value.
    All(bool, Vec<Code>),
    Iff(Box<[Code; 2]>),
    Ite(Box<[Code; 3]>),
    /// The body holds at every element.
    Every(Type, Box<Code>),
    Relation(Access),
    Equal(Element, Element, Type),
    Compare(Op, Element, Element),
}

pub enum Element {
    /// A variable, by its position among those in scope.
    Slot(usize),
    Variant(u32),
    Function(Access),
    Integer(i128),
    Arith(Arith, Box<[Element; 2]>),
    Call(Symbol, Vec<Element>),
}

pub struct Access {
    symbol: usize,
    args: Vec<(Element, Type)>,
}

impl Code {
    pub fn new(formula: &Term, symbols: &IndexSet<Symbol>, scope: &[Var]) -> Self {
        let part = |position: usize| Self::new(&formula.args[position], symbols, scope);
        let parts = || (0..formula.args.len()).map(part).collect();
        let element = |position: usize| Element::new(&formula.args[position], symbols, scope);
        match &formula.op {
            Op::Bool(truth) => Self::Const(*truth),
            Op::Not => Self::Not(part(0).into()),
            Op::And => Self::All(true, parts()),
            Op::Or => Self::Not(Self::All(false, parts()).into()),
            Op::Implies => {
                Self::Not(Self::All(true, vec![part(0), Self::Not(part(1).into())]).into())
            }
            Op::Iff => Self::Iff([0, 1].map(part).into()),
            Op::Ite => Self::Ite([0, 1, 2].map(part).into()),
            Op::Eq | Op::Le | Op::Lt if formula.args[0].ty == Type::Int => {
                Self::Compare(formula.op.clone(), element(0), element(1))
            }
            Op::Eq => Self::Equal(element(0), element(1), formula.args[0].ty),
            Op::Apply(_) if formula.spec().is_some() => {
                Self::Compare(Op::Eq, Element::new(formula, symbols, scope), Element::Integer(1))
            }
            Op::Apply(symbol) => Self::Relation(Access::new(symbol, formula, symbols, scope)),
            Op::Quantifier(quantifier, vars) => {
                let body = Self::new(&formula.args[0], symbols, &[scope, vars].concat());
                let universal = *quantifier == Quantifier::Forall;
                let body = if universal { body } else { Self::Not(body.into()) };
                let every =
                    vars.iter().rev().fold(body, |body, var| Self::Every(var.ty, body.into()));
                if universal { every } else { Self::Not(every.into()) }
            }
            _ => unreachable!("it is a formula"),
        }
    }
}

impl Element {
    pub fn new(term: &Term, symbols: &IndexSet<Symbol>, scope: &[Var]) -> Self {
        match &term.op {
            Op::Var(var) => {
                Self::Slot(scope.iter().rposition(|bound| bound == var).expect("it is in scope"))
            }
            Op::Tag(_, variant) => Self::Variant(*variant as u32),
            Op::Apply(symbol) if symbol.meaning.is_some() => Self::Call(
                symbol.clone(),
                term.args.iter().map(|arg| Self::new(arg, symbols, scope)).collect(),
            ),
            Op::Apply(symbol) => Self::Function(Access::new(symbol, term, symbols, scope)),
            Op::Int(n) => Self::Integer(*n),
            Op::Arith(op) => {
                Self::Arith(*op, [0, 1].map(|i| Self::new(&term.args[i], symbols, scope)).into())
            }
            _ => unreachable!("a formula is no element"),
        }
    }
}

impl Access {
    fn new(symbol: &Symbol, term: &Term, symbols: &IndexSet<Symbol>, scope: &[Var]) -> Self {
        let args =
            term.args.iter().map(|arg| (Element::new(arg, symbols, scope), arg.ty)).collect();
        Self { symbol: symbols.get_index_of(symbol).expect("the symbol has a table"), args }
    }
}

/// The tables of some symbols in every lane. A function has a word for each of its values.
#[derive(Clone)]
pub struct Tables {
    pub sizes: Vec<u32>,
    pub window: Window,
    offsets: Vec<usize>,
    pub words: Vec<Lanes>,
    /// For a constant that has one value in all lanes: that value, in place of its table.
    pub uniform: Vec<Option<u32>>,
}

impl Tables {
    pub fn new(symbols: &IndexSet<Symbol>, sizes: Vec<u32>, window: Window) -> Self {
        let mut tables = Self {
            sizes,
            window,
            offsets: vec![0],
            words: Vec::new(),
            uniform: vec![None; symbols.len()],
        };
        for symbol in symbols {
            let cells: u32 =
                symbol.params.iter().chain([&symbol.result]).map(|&ty| tables.size(ty)).product();
            tables.offsets.push(tables.offsets[tables.offsets.len() - 1] + cells as usize);
        }
        tables.words = vec![Lanes::NONE; tables.offsets[symbols.len()]];
        tables
    }

    /// The words that one entry of this type takes.
    #[inline(always)]
    pub fn size(&self, ty: Type) -> u32 {
        match ty {
            Type::Carrier(carrier) => self.sizes[carrier],
            Type::Tag { variants, .. } => variants as u32,
            Type::Int => self.window.size(),
            Type::Bool => 1,
            Type::Real => unreachable!("a model with reals is not sampled"),
        }
    }

    /// The positions of the values that a state or an argument may have.
    pub fn held(&self, ty: Type) -> std::ops::Range<u32> {
        let (low, high) = self.window.held().into_inner();
        if ty == Type::Int {
            self.window.position(low)..self.window.position(high + 1)
        } else {
            0..self.size(ty)
        }
    }

    fn value(&self, ty: Type, position: u32) -> i128 {
        match ty {
            Type::Bool => 1,
            Type::Int => self.window.integer(position),
            _ => position.into(),
        }
    }

    /// An empty structure of the same sizes.
    pub fn structure(&self) -> Structure {
        Structure::new(self.sizes.clone(), self.window.all().collect())
    }

    pub fn range(&self, symbol: usize) -> std::ops::Range<usize> {
        self.offsets[symbol]..self.offsets[symbol + 1]
    }

    /// A copy of the first tables.
    pub fn first(&self, symbols: usize) -> Self {
        let (offsets, words) =
            (self.offsets[..=symbols].to_vec(), self.words[..self.offsets[symbols]].to_vec());
        Self {
            sizes: self.sizes.clone(),
            window: self.window,
            offsets,
            words,
            uniform: vec![None; symbols],
        }
    }

    /// Gives some lanes of a table the values that a structure has.
    pub fn load(&mut self, index: usize, symbol: &Symbol, structure: &Structure, lanes: Lanes) {
        let values = (0..self.size(symbol.result))
            .map(|position| self.value(symbol.result, position))
            .collect_vec();
        let (range, tuples) = (self.range(index), self.structure().tuples(&symbol.params));
        for (entry, tuple) in self.words[range].chunks_mut(values.len()).zip(tuples) {
            let value = structure.get(symbol, &tuple);
            entry
                .iter_mut()
                .zip(&values)
                .for_each(|(word, &own)| *word = lanes.select(Lanes::splat(own == value), *word));
        }
    }

    /// Gives a structure the values that one lane of a table has.
    pub fn store(&self, index: usize, symbol: &Symbol, lane: usize, structure: &mut Structure) {
        let entries = self.words[self.range(index)].chunks(self.size(symbol.result) as usize);
        for (entry, tuple) in entries.zip(structure.tuples(&symbol.params)) {
            let value = self.uniform[index].or(entry
                .iter()
                .positions(|word| word.get(lane))
                .next()
                .map(|v| v as u32));
            structure.set(
                symbol,
                tuple,
                value.map_or(0, |position| self.value(symbol.result, position)),
            );
        }
    }

    /// Whether the formula holds, with these elements for the variables in scope.
    pub fn eval(&self, code: &Code, scope: &mut Vec<u32>) -> Lanes {
        eval(self, code, scope)
    }

    #[inline(always)]
    fn known(&self, element: &Element, scope: &[u32]) -> Option<u32> {
        match element {
            Element::Slot(slot) => Some(scope[*slot]),
            Element::Variant(variant) => Some(*variant),
            Element::Function(access) => self.uniform[access.symbol],
            Element::Integer(_) | Element::Arith(..) | Element::Call(..) => None,
        }
    }

    /// The values of an integer, which need not be in the window, each with its lanes.
    pub fn number(&self, element: &Element, scope: &[u32]) -> SmallVec<[(i128, Lanes); 6]> {
        match (self.known(element, scope), element) {
            (Some(position), _) => smallvec![(self.window.integer(position), Lanes::ALL)],
            (_, Element::Integer(n)) => smallvec![(*n, Lanes::ALL)],
            (_, Element::Call(symbol, args)) => {
                let choices = args
                    .iter()
                    .map(|arg| self.number(arg, scope).into_vec())
                    .multi_cartesian_product();
                let result = |choice: Vec<(i128, Lanes)>| {
                    let lanes = choice.iter().fold(Lanes::ALL, |all, (_, lanes)| all & *lanes);
                    let meaning = symbol.meaning.as_ref().filter(|_| !lanes.is_empty())?;
                    Some((meaning(&choice.iter().map(|(n, _)| *n).collect_vec())?, lanes))
                };
                choices.filter_map(result).collect()
            }
            (_, Element::Arith(op, sides)) => {
                let (left, right) = (self.number(&sides[0], scope), self.number(&sides[1], scope));
                let results = left
                    .iter()
                    .cartesian_product(&right)
                    .map(|(a, b)| (compute(*op, a.0, b.0).unwrap_or(0), a.1 & b.1));
                results.filter(|(_, lanes)| !lanes.is_empty()).collect()
            }
            (_, Element::Function(access)) => {
                let (places, width) = (self.places(access, scope), self.size(Type::Int));
                let cases = self.held(Type::Int).map(|position| {
                    (self.window.integer(position), self.gather(access, &places, (width, position)))
                });
                cases.filter(|(_, lanes)| !lanes.is_empty()).collect()
            }
            (_, Element::Slot(_) | Element::Variant(_)) => unreachable!("it is known"),
        }
    }

    #[inline(never)]
    fn compare(&self, op: &Op, a: &Element, b: &Element, scope: &[u32]) -> Lanes {
        let (left, right) = (self.number(a, scope), self.number(b, scope));
        let ways = left.iter().cartesian_product(&right).filter(|(a, b)| op.compares(a.0, b.0));
        ways.fold(Lanes::NONE, |any, (a, b)| any | (a.1 & b.1))
    }

    #[inline(always)]
    fn is(&self, element: &Element, ty: Type, value: u32, scope: &[u32]) -> Lanes {
        match (self.known(element, scope), element) {
            (None, Element::Function(access)) => self.entry(access, (self.size(ty), value), scope),
            (None, _) => {
                self.compare(&Op::Eq, element, &Element::Integer(self.window.integer(value)), scope)
            }
            (known, _) => Lanes::splat(known == Some(value)),
        }
    }

    /// One word of an entry, which is `word.0` words wide.
    #[inline(always)]
    fn entry(&self, access: &Access, word: (u32, u32), scope: &[u32]) -> Lanes {
        let mut index = 0;
        for (arg, ty) in &access.args {
            let Some(value) = self.known(arg, scope) else {
                return self.gather(access, &self.places(access, scope), word);
            };
            index = index * self.size(*ty) + value;
        }
        self.words[self.offsets[access.symbol] + (index * word.0 + word.1) as usize]
    }

    /// The entries that an access reads, each with its lanes. It evaluates each argument once, or nesting would
    /// take exponential time.
    #[inline(never)]
    fn places(&self, access: &Access, scope: &[u32]) -> Places {
        access.args.iter().fold(smallvec![(0, Lanes::ALL)], |places: Places, (arg, ty)| {
            let size = self.size(*ty);
            let values: Places = match self.known(arg, scope) {
                Some(value) => smallvec![(value, Lanes::ALL)],
                None if *ty == Type::Int => {
                    let inside = self
                        .number(arg, scope)
                        .into_iter()
                        .filter(|(n, _)| self.window.all().contains(n));
                    inside.map(|(n, lanes)| (self.window.position(n), lanes)).collect()
                }
                None => (0..size).map(|value| (value, self.is(arg, *ty, value, scope))).collect(),
            };
            let longer = places.iter().cartesian_product(&values);
            longer
                .map(|(a, b)| (a.0 * size + b.0, a.1 & b.1))
                .filter(|(_, lanes)| !lanes.is_empty())
                .collect()
        })
    }

    #[inline(always)]
    fn gather(&self, access: &Access, places: &Places, word: (u32, u32)) -> Lanes {
        places.iter().fold(Lanes::NONE, |result, &(index, lanes)| {
            result
                | (lanes
                    & self.words[self.offsets[access.symbol] + (index * word.0 + word.1) as usize])
        })
    }
}

type Places = SmallVec<[(u32, Lanes); 6]>;

#[allow(unsafe_code, reason = "the macro calls the version that the processor supports")]
#[multiversion::multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn eval(tables: &Tables, code: &Code, scope: &mut Vec<u32>) -> Lanes {
    match code {
        Code::Const(truth) => Lanes::splat(*truth),
        Code::Not(inner) => !eval(tables, inner, scope),
        Code::All(truth, parts) => {
            let mut result = Lanes::ALL;
            for part in parts {
                result = result & (eval(tables, part, scope) ^ Lanes::splat(!truth));
                if result.is_empty() {
                    break;
                }
            }
            result
        }
        Code::Every(ty, body) => {
            let mut result = Lanes::ALL;
            for value in 0..tables.size(*ty) {
                scope.push(value);
                result = result & eval(tables, body, scope);
                scope.pop();
                if result.is_empty() {
                    break;
                }
            }
            result
        }
        Code::Iff(sides) => !(eval(tables, &sides[0], scope) ^ eval(tables, &sides[1], scope)),
        Code::Ite(parts) => eval(tables, &parts[0], scope)
            .select(eval(tables, &parts[1], scope), eval(tables, &parts[2], scope)),
        Code::Relation(access) => tables.entry(access, (1, 0), scope),
        Code::Compare(op, a, b) => tables.compare(op, a, b, scope),
        Code::Equal(a, b, ty) => match (tables.known(a, scope), tables.known(b, scope)) {
            (Some(value), _) => tables.is(b, *ty, value, scope),
            (_, Some(value)) => tables.is(a, *ty, value, scope),
            _ => (0..tables.size(*ty)).fold(Lanes::NONE, |same, v| {
                same | (tables.is(a, *ty, v, scope) & tables.is(b, *ty, v, scope))
            }),
        },
    }
}
