//! One instance in Lean: each symbol is a table, and each fact is checked on the tables.

use std::collections::BTreeSet;
use std::fmt::Write;

use itertools::Itertools;
use quorate_dsl::ir::{Quantifier, Ty, Value};
use rustc_hash::FxHashMap;

use super::printer::Printer;
use super::refutation::{self, Hypothesis};
use super::statement::put;
use super::{ATTEMPT, Statement};
use crate::logic::{Op, Structure, Symbol, Term, Type, Var, has_value};
use crate::lower::System;
use crate::trace::Trace;

/// The most evaluations of a formula's parts that are asked of the kernel, which does some
/// thousands in a second.
pub const MAX_WORK: u64 = 2_000_000;

/// With sequences: the most entries at integers, over all states. Each is a hypothesis of a refutation.
const MAX_ENTRIES: usize = 4000;

/// Integers are tabulated without gaps if they are no further apart than this.
const MAX_SPREAD: i128 = 300;
/// A sequence has an entry at each of them, so only constants up to this widen its tables.
const MAX_CONSTANT: u128 = 16;

pub struct Tables<'a> {
    pub statement: &'a Statement<'a>,
    pub trace: &'a Trace,
    effort: u32,
    /// Knows the present table of each symbol by name.
    pub printer: Printer,
    pub structure: Structure,
    /// A constant for each element of each carrier.
    elements: Vec<Vec<Term>>,
    /// The name of each table, by its text. Equal states are then written alike.
    names: FxHashMap<String, String>,
    pub text: String,
    declarations: usize,
    work: u64,
}

fn integers(system: &System, trace: &Trace, states: &[Value]) -> BTreeSet<i128> {
    let (model, mut integers) = (&system.model, BTreeSet::from([0]));
    let calls =
        trace.calls.iter().map(|call| (&model.actions[call.action].routine, &call.arguments));
    let arguments = [(&model.init, &trace.start)]
        .into_iter()
        .chain(calls)
        .flat_map(|(r, a)| r.params.iter().map(|p| &p.ty).zip(a));
    for (ty, value) in states.iter().map(|state| (&model.state, state)).chain(arguments) {
        value.walk(ty, &mut |ty, part| match (ty, part) {
            (_, Value::Int(n)) => integers.extend([*n]),
            (Ty::Map(key, _), Value::Map(entries)) if key.has_integers() && !key.is_number() => {
                integers.extend(entries.keys().flat_map(|key| key.as_data().1).map(Value::as_int));
            }
            _ => {}
        });
    }
    let is_needed = |n: &i128| !system.has_sequences() || n.unsigned_abs() <= MAX_CONSTANT;
    let small = integers
        .iter()
        .copied()
        .chain(model.integers().into_iter().filter(is_needed))
        .filter(|n| n.unsigned_abs() < MAX_SPREAD as u128);
    let (low, high) = small.minmax().into_option().expect("zero is among them");
    integers.extend(low - 1..=high + 1);
    integers
}

/// `grind` turns `1/2` into an inverse, and then overlooks that an entry equals it.
fn entry(printer: &mut Printer, value: &Term) -> String {
    match value.op {
        Op::Real(x) if x.numer().abs() == 1 && !x.is_integer() => {
            format!("({}0/{}0 : Rat)", x.numer(), x.denom())
        }
        _ => printer.line(value),
    }
}

impl<'a> Tables<'a> {
    /// For a run with these states. The error says why it cannot be put to Lean.
    pub fn new(
        statement: &'a Statement,
        (trace, states): (&'a Trace, &[Value]),
        effort: u32,
    ) -> Result<Self, &'static str> {
        let system = statement.system;
        let structure =
            system.signature.structure(&trace.instance, integers(system, trace, states));
        let tables = system.state.symbols().filter(|symbol| symbol.params.contains(&Type::Int));
        let size = |symbol: &Symbol| {
            symbol
                .params
                .iter()
                .fold(states.len(), |size, &ty| size.saturating_mul(structure.values(ty).len()))
        };
        if system.has_sequences() && tables.map(size).fold(0, usize::saturating_add) > MAX_ENTRIES {
            return Err("the run is too large for the kernel to evaluate");
        }
        let mut printer = statement.printer.clone();
        printer.explicit = true;
        printer.real = "Rat".into();
        printer.carriers = structure.sizes.iter().map(|size| format!("Fin {size}")).collect();
        let mut element = |carrier: usize, size: u32, index: u32| {
            let symbol = Symbol::new("", vec![], Type::Carrier(carrier));
            printer.name(&symbol, format!("({index} : Fin {size})"));
            symbol.apply([])
        };
        let sizes = structure.sizes.iter().enumerate();
        let elements = sizes
            .map(|(carrier, &size)| (0..size).map(|i| element(carrier, size, i)).collect())
            .collect();
        let (names, text) = Default::default();
        let mut tables = Self {
            statement,
            trace,
            effort,
            printer,
            structure,
            elements,
            names,
            text,
            declarations: 0,
            work: 0,
        };
        if statement.has_world() {
            tables.world()?;
        }
        Ok(tables)
    }

    fn world(&mut self) -> Result<(), &'static str> {
        let signature = &self.statement.system.signature;
        let mut fields =
            Vec::from_iter((!self.statement.printer.real.is_empty()).then(|| "Rat".into()));
        for (index, carrier) in signature.carriers.iter().enumerate() {
            fields.extend([
                self.printer.carriers[index].clone(),
                format!("⟨{}⟩", self.printer.line(&self.elements[index][0])),
            ]);
            fields.extend(carrier.symbols().map(|symbol| self.table(symbol)));
        }
        for (_, axiom) in &signature.axioms {
            fields.push(self.fact(axiom)?);
        }
        put!(self.text, "\nlocal instance ω : World := ⟨{}⟩\n\n", fields.join(", "));
        Ok(())
    }

    pub fn fresh(&mut self, prefix: char) -> String {
        self.declarations += 1;
        format!("{prefix}{}", self.declarations)
    }

    pub fn constant(&self, ty: Type, value: i128) -> Term {
        match ty {
            Type::Carrier(carrier) => self.elements[carrier][value as usize].clone(),
            _ => Term::scalar(ty, value),
        }
    }

    /// For each entry that is not zero: that the variables are its arguments, and its value.
    fn rows(&self, symbol: &Symbol, vars: &[Var]) -> Vec<(Term, Term)> {
        let ends = self.structure.integers.iter().copied().minmax().into_option();
        let ends = ends.filter(|_| self.statement.system.has_sequences());
        let row = |(args, value): (crate::logic::Tuple, i128)| {
            // Past its ends, a sequence that was written as a list repeats an item for ever.
            let is_endless = |at: usize, ends: [i128; 2]| {
                ends.into_iter().all(|end| {
                    let mut moved = args.clone();
                    moved[at] = end;
                    self.structure.get(symbol, &moved) == value
                })
            };
            let equations = vars.iter().zip(&args).enumerate().map(|(at, (var, &arg))| {
                let (own, constant) = (var.term(), self.constant(var.ty, arg));
                match ends.filter(|&(low, high)| var.ty == Type::Int && is_endless(at, [low, high]))
                {
                    Some((low, _)) if arg == low => own.at_most(&constant),
                    Some((_, high)) if arg == high => constant.at_most(&own),
                    _ => own.equals(&constant),
                }
            });
            (Term::all(equations), self.constant(symbol.result, value))
        };
        self.structure.entries(symbol).into_iter().map(row).collect()
    }

    /// Declares the symbol's present table, and gives its name.
    pub fn table(&mut self, symbol: &Symbol) -> String {
        let (vars, _) = symbol.generic();
        let (rows, zero) = (self.rows(symbol, &vars), self.constant(symbol.result, 0));
        let (binders, body) = self.printer.binding(&vars, |printer, binders| {
            let body = match symbol.result {
                Type::Bool => printer.line(&Term::any(rows.into_iter().map(|(at, _)| at))),
                _ if vars.is_empty() => {
                    printer.line(rows.first().map_or(&zero, |(_, value)| value))
                }
                _ => {
                    let cases = rows.iter().map(|(at, value)| {
                        format!("if {} then {} else ", printer.line(at), entry(printer, value))
                    });
                    cases.collect::<String>() + &printer.line(&zero)
                }
            };
            (binders, body)
        });
        let text = format!("{binders} : {} := {body}", self.printer.ty(symbol.result));
        if !self.names.contains_key(&text) {
            let name = self.fresh('τ');
            put!(self.text, "abbrev {name}{text}\n");
            self.names.insert(text.clone(), name);
        }
        let name = self.names[&text].clone();
        self.printer.name(symbol, name.clone());
        name
    }

    /// Declares that a formula holds of the present tables, and gives the theorem's name.
    pub fn fact(&mut self, formula: &Term) -> Result<String, &'static str> {
        self.fact_for(&[], formula)
    }

    /// The same for all values of these symbols, which the theorem takes.
    pub fn fact_for(&mut self, free: &[Symbol], formula: &Term) -> Result<String, &'static str> {
        let is_finite = |symbol: &Symbol| symbol.params.is_empty() && !symbol.result.is_number();
        let choices = self.structure.tuples(&free.iter().map(|symbol| symbol.result).collect_vec());
        self.work =
            self.work.saturating_add(self.cost(formula).saturating_mul(choices.len() as u64));
        if self.work > MAX_WORK {
            return Err("the run is too large for the kernel to evaluate");
        }
        for choice in choices {
            free.iter()
                .zip(choice)
                .for_each(|(own, value)| self.structure.set(own, Default::default(), value));
            if !self.structure.holds(formula) {
                return Err("the run's values could not be written as finite tables");
            }
        }
        let (binders, name) = (self.printer.declared(free), self.fresh('δ'));
        let statement = self.printer.line(formula);
        let theorem = if let Some(proof) = self.copied(formula).filter(|_| free.is_empty()) {
            format!("theorem {name} : {statement} := {proof}\n")
        } else if formula.quantifies_numbers()
            || formula.calls().next().is_some()
            || !free.iter().all(is_finite)
        {
            let (signature, hypotheses) = (
                &self.statement.system.signature,
                [self.descriptions(free, formula), self.values(formula)?].concat(),
            );
            let tactics = refutation::tactics(
                signature,
                self.printer.clone(),
                &hypotheses,
                formula,
                self.effort,
            )
            .unwrap_or_else(|| {
                format!(
                    "{}  grind {ATTEMPT}\n",
                    hypotheses
                        .iter()
                        .map(|hypothesis| hypothesis.mention(&mut self.printer))
                        .join("")
                )
            });
            format!("theorem {name}{binders} : {statement} := by\n{tactics}")
        } else {
            let split = |symbol: &Symbol| match (symbol.result, self.printer.symbol(symbol)) {
                (Type::Bool, name) => {
                    format!("rcases Classical.propComplete {name} with rfl | rfl <;> ")
                }
                (Type::Tag { .. }, name) => format!("cases {name} <;> "),
                (_, name) => format!("revert {name} <;> "),
            };
            format!(
                "theorem {name}{binders} : {statement} := by {}decide +kernel\n",
                free.iter().map(split).join("")
            )
        };
        self.text.push_str(&theorem);
        Ok(name)
    }

    /// A proof that two functions over integers are one, if they have the same table.
    fn copied(&self, formula: &Term) -> Option<String> {
        let (Op::Quantifier(Quantifier::Forall, vars), [equation]) =
            (&formula.op, &formula.args[..])
        else {
            return None;
        };
        let [Op::Apply(a), Op::Apply(b)] = [&equation.args.first()?.op, &equation.args.get(1)?.op]
        else {
            return None;
        };
        let is_copy = matches!(equation.op, Op::Eq | Op::Iff)
            && formula.quantifies_numbers()
            && equation.args[0].args == equation.args[1].args
            && self.structure.entries(a) == self.structure.entries(b);
        is_copy.then(|| {
            format!(
                "fun{} => {}.rfl",
                " _".repeat(vars.len()),
                if equation.op == Op::Iff { "Iff" } else { "_root_" }
            )
        })
    }

    fn cost(&self, formula: &Term) -> u64 {
        let parts = formula.args.iter().map(|arg| self.cost(arg)).fold(1, u64::saturating_add);
        let Op::Quantifier(_, vars) = &formula.op else { return parts };
        let finite = vars.iter().filter(|var| var.ty != Type::Int);
        finite
            .map(|var| self.structure.values(var.ty).len() as u64)
            .fold(parts, u64::saturating_mul)
    }

    /// Facts that fix the carriers and every table that the formula mentions.
    fn descriptions(&mut self, free: &[Symbol], formula: &Term) -> Vec<Hypothesis> {
        let (mut decidable, mut hypotheses) = (Vec::new(), Vec::new());
        for (carrier, elements) in self.elements.iter().enumerate() {
            let any = [Var::new("", Type::Carrier(carrier), None)];
            decidable.push(Term::forall(
                &any,
                &Term::any(elements.iter().map(|e| any[0].term().equals(e))),
            ));
            decidable.extend(elements.iter().tuple_combinations().map(|(a, b)| !a.equals(b)));
        }
        for symbol in
            formula.symbols().unique().filter(|own| own.meaning.is_none() && !free.contains(own))
        {
            let (vars, entry) = symbol.generic();
            if symbol.result != Type::Bool
                && symbol.params.contains(&Type::Int)
                && !self.statement.system.model.is_imported()
            {
                let definition = self.sparse(&symbol);
                let proof = format!(
                    "(show {} by intros; simp only [{}] <;> grind)",
                    self.printer.line(&definition),
                    self.printer.line(&symbol.apply([]))
                );
                hypotheses.push(Hypothesis::new(&definition, proof));
            }
            if symbol.result == Type::Bool {
                let table = Term::any(self.rows(&symbol, &vars).into_iter().map(|(at, _)| at));
                let definition = Term::forall(&vars, &Term::raw(Op::Iff, vec![entry, table]));
                let intros = if vars.is_empty() {
                    String::new()
                } else {
                    format!("fun{} => ", " _".repeat(vars.len()))
                };
                hypotheses.push(Hypothesis::new(
                    &definition,
                    format!("({intros}Iff.rfl : {})", self.printer.line(&definition)),
                ));
                continue;
            }
            for args in self.structure.tuples(&symbol.params) {
                let entry = symbol.apply(
                    symbol.params.iter().zip(&args).map(|(&ty, &arg)| self.constant(ty, arg)),
                );
                decidable.push(
                    entry.equals(&self.constant(symbol.result, self.structure.get(&symbol, &args))),
                );
            }
        }
        for fact in decidable {
            hypotheses.push(Hypothesis::new(
                &fact,
                format!("(of_decide_eq_true (by decide +kernel) : {})", self.printer.line(&fact)),
            ));
        }
        hypotheses
    }

    /// That a table is zero wherever it has no row.
    fn sparse(&self, symbol: &Symbol) -> Term {
        let (vars, entry) = symbol.generic();
        let rows = self.rows(symbol, &vars).into_iter().map(|(at, _)| at);
        Term::forall(
            &vars,
            &Term::any(rows.chain([entry.equals(&self.constant(symbol.result, 0))])),
        )
    }

    /// The value of each call of a spec that the formula can make.
    fn values(&self, formula: &Term) -> Result<Vec<Hypothesis>, &'static str> {
        let (theory, mut facts) = (&self.statement.system.signature.theory, Vec::new());
        for call in formula.calls() {
            if theory
                .position(&call)
                .is_none_or(|index| !self.statement.is_defined(&theory.functions[index]))
            {
                return Err("Lean has no definition of a spec that the run calls");
            }
            for tuple in self.structure.tuples(&call.free.iter().map(|var| var.ty).collect_vec()) {
                let env = &mut call.free.iter().cloned().zip(tuple).collect();
                let point =
                    call.args.iter().map(|arg| Term::int(self.structure.eval(arg, env))).collect();
                facts.push(has_value(
                    &Term::raw(call.op.clone(), point),
                    self.structure.eval(&call, env),
                ));
            }
        }
        Ok(facts
            .iter()
            .unique()
            .map(|fact| Hypothesis::by_tactic(fact, "quorate_evaluate"))
            .collect())
    }
}
