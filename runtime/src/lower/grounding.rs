//! A system at given sizes, over Booleans and numbers alone.
//!
//! Each entry of each table becomes a constant. One of `k` elements or variants takes `k - 1` flags, and
//! is the first that is set, so that every assignment stands for a value.

use std::cell::RefCell;

use indexmap::IndexMap;
use itertools::Itertools;
use quorate_dsl::ir::Quantifier;
use rustc_hash::FxHashMap;

use super::System;
use crate::logic::{Op, Structure, Symbol, Term, Tuple, Type, Var};

/// The most entries of one table.
const MAX_ENTRIES: usize = 1024;

pub struct Grounding<'a> {
    pub system: &'a System,
    /// Has the sizes, the orders and the fixed elements.
    frame: Structure,
    /// The argument of `init` that each function over integers is a copy of.
    originals: FxHashMap<Symbol, Symbol>,
    cells: RefCell<IndexMap<(Symbol, Tuple), Vec<Term>>>,
    done: RefCell<FxHashMap<(Term, Tuple), Vec<Term>>>,
}

type Env = Vec<(Var, i128)>;

fn is_finite(ty: Type) -> bool {
    matches!(ty, Type::Carrier(_) | Type::Tag { .. })
}

fn is_function(symbol: &Symbol) -> bool {
    symbol.params.contains(&Type::Int)
}

impl<'a> Grounding<'a> {
    /// The error says what stands in the way.
    pub fn new(system: &'a System, sizes: Vec<u32>) -> Result<Self, String> {
        let mut frame = Structure::new(sizes, Vec::new());
        system.signature.number_elements(&mut frame);
        let mut originals = FxHashMap::default();
        for (old, new) in
            system.state.symbols().zip(system.next.symbols()).filter(|(old, _)| is_function(old))
        {
            let source = system.init.updates.iter().find(|update| update.symbol == *new);
            if let Some(Op::Apply(argument)) = source.map(|update| &update.value.op)
                && system.model.is_imported()
            {
                originals.insert(argument.clone(), old.clone());
            }
        }
        let entries = |symbol: &Symbol| {
            symbol.params.iter().map(|&ty| frame.values(ty).len()).fold(1, usize::saturating_mul)
        };
        if !system.signature.theory.is_empty() {
            return Err("it calls a recursive spec, or uses a lemma".into());
        } else if let Some(set) =
            system.symbols().find(is_function).filter(|_| !system.model.is_imported())
        {
            return Err(format!("`{}` is a sequence, or a set with integers in it", set.name));
        } else if let Some(table) = system.symbols().find(|symbol| entries(symbol) > MAX_ENTRIES) {
            return Err(format!("`{}` has over {MAX_ENTRIES} entries", table.name));
        }
        Ok(Self { system, frame, originals, cells: RefCell::default(), done: RefCell::default() })
    }

    pub fn sizes(&self) -> &[u32] {
        &self.frame.sizes
    }

    pub fn tuples(&self, types: &[Type]) -> Vec<Tuple> {
        self.frame.tuples(types)
    }

    /// A formula or a number without free variables.
    pub fn ground(&self, term: &Term) -> Term {
        self.at(term, &[], &[])
    }

    /// The same, with values for its variables.
    pub fn at(&self, term: &Term, vars: &[Var], values: &[i128]) -> Term {
        self.visit(term, &mut vars.iter().cloned().zip(values.iter().copied()).collect()).remove(0)
    }

    /// The constants that stand for these symbols, in a fixed order. A function over integers has none.
    pub fn constants<'s>(&self, symbols: impl IntoIterator<Item = &'s Symbol>) -> Vec<Symbol> {
        let tables = symbols.into_iter().filter(|symbol| !is_function(symbol));
        let cells = tables.flat_map(|symbol| {
            self.tuples(&symbol.params).into_iter().flat_map(|at| self.cell(symbol, at))
        });
        cells.flat_map(|constant| constant.symbols()).collect()
    }

    /// That these symbols have the tables that they have in the structure.
    pub fn equal_to<'s>(
        &self,
        symbols: impl IntoIterator<Item = &'s Symbol>,
        structure: &Structure,
    ) -> Term {
        let mut facts = Vec::new();
        for symbol in symbols {
            let tuples = match is_function(symbol) {
                true => structure.entries(symbol).into_iter().map(|(at, _)| at).collect(),
                false => self.tuples(&symbol.params),
            };
            for at in tuples {
                let value = structure.get(symbol, &at);
                let entry = match is_function(symbol) {
                    true => vec![symbol.apply(at.into_iter().map(Term::int))],
                    false => self.entry(symbol, at),
                };
                facts.push(match symbol.result {
                    Type::Bool => entry[0].with_sign(value != 0),
                    Type::Int => entry[0].equals(&Term::int(value)),
                    Type::Real => entry[0].equals(&Term::real(crate::logic::unpack(value))),
                    _ => entry[value as usize].clone(),
                });
            }
        }
        Term::all(facts)
    }

    /// The tables of these symbols, given the values of their [`Self::constants`], and of functions at
    /// some points.
    pub fn structure(
        &self,
        symbols: &[Symbol],
        values: &[i128],
        points: &[(Symbol, Tuple, i128)],
    ) -> Structure {
        let (mut structure, mut values) = (self.frame.clone(), values.iter().copied());
        for symbol in symbols.iter().filter(|symbol| !is_function(symbol)) {
            for at in self.tuples(&symbol.params) {
                let cell = values.by_ref().take(self.cell(symbol, at.clone()).len()).collect_vec();
                let first_set = || cell.iter().take_while(|flag| **flag == 0).count() as i128;
                structure.set(
                    symbol,
                    at,
                    if is_finite(symbol.result) { first_set() } else { cell[0] },
                );
            }
        }
        structure.integers =
            points.iter().flat_map(|(_, at, _)| at.clone()).sorted().dedup().collect();
        for (function, at, value) in points {
            let arguments = self
                .originals
                .iter()
                .filter(|(_, copy)| *copy == function)
                .map(|(argument, _)| argument);
            arguments
                .chain([function])
                .for_each(|symbol| structure.set(symbol, at.clone(), *value));
        }
        structure
    }

    fn cell(&self, symbol: &Symbol, at: Tuple) -> Vec<Term> {
        let (count, ty) = match is_finite(symbol.result) {
            true => (self.frame.values(symbol.result).len() - 1, Type::Bool),
            false => (1, symbol.result),
        };
        let fresh =
            || (0..count).map(|_| Symbol::new(&symbol.name, vec![], ty).apply([])).collect();
        self.cells.borrow_mut().entry((symbol.clone(), at)).or_insert_with(fresh).clone()
    }

    /// Like [`Self::visit`], for one entry of a table.
    fn entry(&self, symbol: &Symbol, at: Tuple) -> Vec<Term> {
        let is_fixed = |carrier: &crate::logic::Carrier| {
            carrier.order.iter().chain(carrier.elements.iter().flatten()).contains(symbol)
        };
        if self.system.signature.carriers.iter().any(is_fixed) {
            return self.known(symbol.result, self.frame.get(symbol, &at));
        }
        let cell = self.cell(symbol, at);
        if !is_finite(symbol.result) {
            return cell;
        }
        let is_first = |value: usize| {
            Term::all(
                cell[..value].iter().map(|flag| !flag.clone()).chain(cell.get(value).cloned()),
            )
        };
        (0..=cell.len()).map(is_first).collect()
    }

    fn known(&self, ty: Type, value: i128) -> Vec<Term> {
        match ty {
            Type::Bool => vec![Term::bool(value != 0)],
            _ => {
                self.frame.values(ty).into_iter().map(|other| Term::bool(other == value)).collect()
            }
        }
    }

    /// For an element or a variant, the condition for each value. For anything else, one term.
    fn visit(&self, term: &Term, env: &mut Env) -> Vec<Term> {
        let value_of =
            |var: &Var| env.iter().rfind(|(bound, _)| bound == var).map(|(_, value)| *value);
        let key = (term.clone(), term.free.iter().filter_map(value_of).collect::<Tuple>());
        if let Some(known) = self.done.borrow().get(&key) {
            return known.clone();
        }
        let result = match &term.op {
            Op::Var(_) if let [value] = key.1[..] => self.known(term.ty, value),
            Op::Tag(ty, variant) => self.known(*ty, *variant as i128),
            Op::Quantifier(quantifier, vars) => {
                vec![self.expand(*quantifier, vars, &term.args[0], env)]
            }
            op => {
                let args = term.args.iter().map(|arg| self.visit(arg, env)).collect_vec();
                match op {
                    Op::Apply(symbol) if is_function(symbol) => {
                        vec![self.originals.get(symbol).unwrap_or(symbol).apply(args.concat())]
                    }
                    Op::Apply(symbol) => self.lookup(symbol, &args),
                    Op::Eq if is_finite(term.args[0].ty) => {
                        vec![Term::any(args[0].iter().zip(&args[1]).map(|(a, b)| a.and(b)))]
                    }
                    Op::Ite => {
                        args[1].iter().zip(&args[2]).map(|(a, b)| args[0][0].ite(a, b)).collect()
                    }
                    _ => vec![Term::build(op.clone(), args.concat())],
                }
            }
        };
        self.done.borrow_mut().insert(key, result.clone());
        result
    }

    fn lookup(&self, symbol: &Symbol, args: &[Vec<Term>]) -> Vec<Term> {
        let possible =
            args.iter().map(|arg| arg.iter().zip(0..).filter(|(when, _)| !when.is(false)));
        let cases = possible.multi_cartesian_product().map(|case| {
            let (conditions, at): (Vec<_>, Tuple) =
                case.into_iter().map(|(when, value)| (when.clone(), value)).unzip();
            (Term::all(conditions), self.entry(symbol, at))
        });
        let choose = |(_, rest): (Term, Vec<Term>), (when, entry): (Term, Vec<Term>)| {
            (when.clone(), entry.iter().zip(&rest).map(|(a, b)| when.ite(a, b)).collect())
        };
        cases.reduce(choose).expect("an argument has some value").1
    }

    fn expand(&self, quantifier: Quantifier, vars: &[Var], body: &Term, env: &mut Env) -> Term {
        let (numbers, finite): (Vec<_>, Vec<_>) =
            vars.iter().cloned().partition(|var| var.ty.is_number());
        let depth = env.len();
        let cases =
            self.tuples(&finite.iter().map(|var| var.ty).collect_vec()).into_iter().map(|values| {
                env.extend(finite.iter().cloned().zip(values));
                let case = self.visit(body, env).remove(0);
                env.truncate(depth);
                Term::quantify(quantifier, &numbers, &case)
            });
        if quantifier == Quantifier::Forall { Term::all(cases) } else { Term::any(cases) }
    }
}
