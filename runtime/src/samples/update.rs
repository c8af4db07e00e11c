//! The new value of a table, in all lanes at once.

use indexmap::IndexSet;
use itertools::Itertools;

use super::Lanes;
use super::tables::{Code, Element, Tables};
use crate::logic::{Op, Symbol, Term, Type, Var};
use crate::lower::Definition;

pub struct Update {
    symbol: usize,
    /// For each argument: its type, and the step's arguments outside of which nothing changes.
    dimensions: Vec<(Type, Option<Vec<usize>>)>,
    rule: Rule,
}

enum Rule {
    /// For each word.
    Test(Code),
    /// For all the words of an entry.
    Number(Number),
}

/// An integer, by cases.
enum Number {
    Plain(Element),
    Ite(Code, Box<[Number; 2]>),
}

impl Number {
    fn new(term: &Term, symbols: &IndexSet<Symbol>, scope: &[Var]) -> Self {
        match term.op {
            Op::Ite => Self::Ite(
                Code::new(&term.args[0], symbols, scope),
                [1, 2].map(|branch| Self::new(&term.args[branch], symbols, scope)).into(),
            ),
            _ => Self::Plain(Element::new(term, symbols, scope)),
        }
    }

    /// Adds each of these lanes to the word of an entry that stands for its value.
    fn sort_into(&self, entry: &mut [Lanes], tables: &Tables, lanes: Lanes, scope: &mut Vec<u32>) {
        match self {
            _ if lanes.is_empty() => {}
            Self::Ite(test, branches) => {
                let holds = tables.eval(test, scope);
                branches[0].sort_into(entry, tables, lanes & holds, scope);
                branches[1].sort_into(entry, tables, lanes & !holds, scope);
            }
            Self::Plain(element) => {
                let values = tables.number(element, scope).into_iter();
                for (n, own) in values.filter(|(n, _)| tables.window.all().contains(n)) {
                    let word = &mut entry[tables.window.position(n) as usize];
                    *word = *word | (own & lanes);
                }
            }
        }
    }
}

impl Update {
    pub fn new(
        symbol: &Symbol,
        Definition { vars, value, .. }: &Definition,
        inputs: &[Symbol],
        symbols: &IndexSet<Symbol>,
    ) -> Self {
        let unchanged = symbol.apply(vars.iter().map(Var::term));
        let dimension = |var: &Var| {
            let compared = |term: &Term| {
                let is_side = |input: &&Symbol| {
                    term.args
                        .iter()
                        .any(|side| side.op == Op::Apply((*input).clone()) && side.args.is_empty())
                };
                inputs
                    .iter()
                    .find(is_side)
                    .filter(|_| term.op == Op::Eq && term.args.contains(&var.term()))
            };
            let elsewhere = value.replace(&|term| compared(term).map(|_| Term::bool(false)));
            let pins = value
                .subterms()
                .iter()
                .filter_map(|term| symbols.get_index_of(compared(term)?))
                .collect();
            (var.ty, (elsewhere == unchanged).then_some(pins))
        };
        let mut dimensions = vars.iter().map(dimension).collect_vec();
        let rule = match symbol.result {
            Type::Bool => Rule::Test(Code::new(value, symbols, vars)),
            Type::Int => Rule::Number(Number::new(value, symbols, vars)),
            ty => {
                let result = Var::new("", ty, None);
                dimensions.push((ty, None));
                Rule::Test(Code::new(
                    &value.equals(&result.term()),
                    symbols,
                    &[vars, &[result][..]].concat(),
                ))
            }
        };
        Self { symbol: symbols.get_index_of(symbol).expect("it has a table"), dimensions, rule }
    }

    /// The words that may change, with their new values.
    pub fn changes(&self, tables: &Tables) -> Vec<(usize, Lanes)> {
        let mut changes = Vec::new();
        self.visit(tables, 0, &mut Vec::new(), &mut changes);
        changes
    }

    fn visit(
        &self,
        tables: &Tables,
        index: u32,
        scope: &mut Vec<u32>,
        changes: &mut Vec<(usize, Lanes)>,
    ) {
        let Some((ty, pins)) = self.dimensions.get(scope.len()) else {
            let (start, index) = (tables.range(self.symbol).start, index as usize);
            return match &self.rule {
                Rule::Test(code) => changes.push((start + index, tables.eval(code, scope))),
                Rule::Number(number) => {
                    let mut entry = vec![Lanes::NONE; tables.size(Type::Int) as usize];
                    number.sort_into(&mut entry, tables, Lanes::ALL, scope);
                    changes.extend((start + index * entry.len()..).zip(entry));
                }
            };
        };
        let may_change = |value: &u32| {
            pins.as_ref()
                .is_none_or(|pins| pins.iter().any(|&pin| tables.uniform[pin] == Some(*value)))
        };
        for value in (0..tables.size(*ty)).filter(may_change) {
            scope.push(value);
            self.visit(tables, index * tables.size(*ty) + value, scope, changes);
            scope.pop();
        }
    }

    pub fn apply(&self, tables: &mut Tables) {
        self.changes(tables).into_iter().for_each(|(word, new)| tables.words[word] = new);
    }
}
