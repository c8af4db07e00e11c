//! Many states of the same sizes at once: a word for each ground atom, and a bit in it for each.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use fastrand::Rng;
use indexmap::IndexSet;
use itertools::Itertools;
use quorate_dsl::ir::Quantifier;

use crate::logic::{Op, Structure, Symbol, Term, Type, Var};

/// One bit for each state.
#[derive(Clone, Copy, PartialEq)]
#[repr(align(64))]
pub struct Lanes([u64; 8]);

macro_rules! bitwise {
    ($($name:ident $method:ident)*) => {$(
        impl $name for Lanes {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(std::array::from_fn(|i| self.0[i].$method(other.0[i])))
            }
        }
    )*};
}
bitwise!(BitAnd bitand BitOr bitor BitXor bitxor);

impl Not for Lanes {
    type Output = Self;
    #[inline(always)]
    fn not(self) -> Self {
        self ^ Self::ALL
    }
}

impl Lanes {
    pub const COUNT: usize = 512;
    pub const NONE: Self = Self([0; 8]);
    pub const ALL: Self = Self([u64::MAX; 8]);

    #[inline(always)]
    pub fn splat(truth: bool) -> Self {
        Self([u64::from(truth).wrapping_neg(); 8])
    }

    pub fn of(bits: impl Iterator<Item = bool>) -> Self {
        let mut lanes = Self::NONE;
        bits.enumerate()
            .for_each(|(lane, bit)| lanes.0[lane / 64] |= u64::from(bit) << (lane % 64));
        lanes
    }

    pub fn first(count: usize) -> Self {
        Self(std::array::from_fn(|i| !u64::MAX.unbounded_shl(count.saturating_sub(64 * i) as u32)))
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize) {
        self.0[lane / 64] |= 1 << (lane % 64);
    }

    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(usize)) {
        for (i, mut word) in self.0.into_iter().enumerate() {
            while word != 0 {
                visit(64 * i + word.trailing_zeros() as usize);
                word &= word - 1;
            }
        }
    }

    pub fn random(rng: &mut Rng) -> Self {
        Self(std::array::from_fn(|_| rng.u64(..)))
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    #[inline(always)]
    pub fn get(self, lane: usize) -> bool {
        self.0[lane / 64] >> (lane % 64) & 1 == 1
    }

    pub fn count(self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    pub fn iter(self) -> impl Iterator<Item = usize> {
        (0..8).flat_map(move |i| ones(self.0[i].into()).map(move |bit| 64 * i + bit))
    }

    /// `then` in these lanes, and `otherwise` in the rest.
    #[inline(always)]
    pub fn select(self, then: Self, otherwise: Self) -> Self {
        (self & then) | (!self & otherwise)
    }
}

/// The positions of the bits that are set.
pub fn ones(mut bits: u128) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        position
    })
}

/// A formula without integers, ready to be evaluated in all lanes.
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
}

pub enum Element {
    /// A variable, by its position among those in scope.
    Slot(usize),
    Variant(u32),
    Function(Access),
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
            Op::Eq => Self::Equal(element(0), element(1), formula.args[0].ty),
            Op::Apply(symbol) => Self::Relation(Access::new(symbol, formula, symbols, scope)),
            Op::Quantifier(quantifier, vars) => {
                let body = Self::new(&formula.args[0], symbols, &[scope, vars].concat());
                let universal = *quantifier == Quantifier::Forall;
                let body = if universal { body } else { Self::Not(body.into()) };
                let every =
                    vars.iter().rev().fold(body, |body, var| Self::Every(var.ty, body.into()));
                if universal { every } else { Self::Not(every.into()) }
            }
            _ => unreachable!("the formula has no integers"),
        }
    }
}

impl Element {
    fn new(term: &Term, symbols: &IndexSet<Symbol>, scope: &[Var]) -> Self {
        match &term.op {
            Op::Var(var) => {
                Self::Slot(scope.iter().rposition(|bound| bound == var).expect("it is in scope"))
            }
            Op::Tag(_, variant) => Self::Variant(*variant as u32),
            Op::Apply(symbol) => Self::Function(Access::new(symbol, term, symbols, scope)),
            _ => unreachable!("an atom holds only variables, tags and applications"),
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
    offsets: Vec<usize>,
    pub words: Vec<Lanes>,
    /// For a constant that has one value in all lanes: that value, in place of its table.
    pub uniform: Vec<Option<u32>>,
}

impl Tables {
    pub fn new(symbols: &IndexSet<Symbol>, sizes: Vec<u32>) -> Self {
        let mut tables =
            Self { sizes, offsets: vec![0], words: Vec::new(), uniform: vec![None; symbols.len()] };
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
            Type::Bool | Type::Int => 1,
        }
    }

    pub fn range(&self, symbol: usize) -> std::ops::Range<usize> {
        self.offsets[symbol]..self.offsets[symbol + 1]
    }

    /// A copy of the first tables.
    pub fn first(&self, symbols: usize) -> Self {
        let (offsets, words) =
            (self.offsets[..=symbols].to_vec(), self.words[..self.offsets[symbols]].to_vec());
        Self { sizes: self.sizes.clone(), offsets, words, uniform: vec![None; symbols] }
    }

    /// Gives some lanes of a table the values that a structure has.
    pub fn load(&mut self, index: usize, symbol: &Symbol, structure: &Structure, lanes: Lanes) {
        let (range, width) = (self.range(index), self.size(symbol.result) as usize);
        for (entry, tuple) in
            self.words[range].chunks_mut(width).zip(structure.tuples(&symbol.params))
        {
            let value = structure.get(symbol, &tuple) - i128::from(symbol.result == Type::Bool);
            entry
                .iter_mut()
                .zip(0..)
                .for_each(|(word, own)| *word = lanes.select(Lanes::splat(own == value), *word));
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
                if symbol.result == Type::Bool {
                    value.is_some().into()
                } else {
                    value.unwrap_or(0).into()
                },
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
        }
    }

    #[inline(always)]
    fn is(&self, element: &Element, ty: Type, value: u32, scope: &[u32]) -> Lanes {
        match (self.known(element, scope), element) {
            (None, Element::Function(access)) => self.entry(access, (self.size(ty), value), scope),
            (known, _) => Lanes::splat(known == Some(value)),
        }
    }

    /// One word of an entry, which is `word.0` words wide.
    #[inline(always)]
    fn entry(&self, access: &Access, word: (u32, u32), scope: &[u32]) -> Lanes {
        let mut index = 0;
        for (position, (arg, ty)) in access.args.iter().enumerate() {
            let Some(value) = self.known(arg, scope) else {
                return self.gather(access, position, index, word, scope);
            };
            index = index * self.size(*ty) + value;
        }
        self.words[self.offsets[access.symbol] + (index * word.0 + word.1) as usize]
    }

    /// The same where an argument differs between the lanes.
    fn gather(
        &self,
        access: &Access,
        position: usize,
        index: u32,
        word: (u32, u32),
        scope: &[u32],
    ) -> Lanes {
        let Some((arg, ty)) = access.args.get(position) else {
            return self.words[self.offsets[access.symbol] + (index * word.0 + word.1) as usize];
        };
        (0..self.size(*ty)).fold(Lanes::NONE, |result, value| {
            match self.is(arg, *ty, value, scope) {
                lanes if lanes.is_empty() => result,
                lanes => {
                    result
                        | (lanes
                            & self.gather(
                                access,
                                position + 1,
                                index * self.size(*ty) + value,
                                word,
                                scope,
                            ))
                }
            }
        })
    }
}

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
        Code::Equal(a, b, ty) => match (tables.known(a, scope), tables.known(b, scope)) {
            (Some(value), _) => tables.is(b, *ty, value, scope),
            (_, Some(value)) => tables.is(a, *ty, value, scope),
            _ => (0..tables.size(*ty)).fold(Lanes::NONE, |same, v| {
                same | (tables.is(a, *ty, v, scope) & tables.is(b, *ty, v, scope))
            }),
        },
    }
}
