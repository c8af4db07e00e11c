//! A violation as a theorem: the run is written out as tables, and the kernel evaluates each step.

use std::collections::BTreeSet;
use std::fmt::Write;

use heck::ToUpperCamelCase;
use itertools::Itertools;
use quorate_dsl::ir::{Quantifier, Routine, Ty, Value};

use super::printer::Printer;
use super::refutation::{self, Hypothesis};
use super::statement::put;
use super::{ATTEMPT, Plan, Statement};
use crate::audit::Breach;
use crate::logic::{Claim, Op, Rule, Structure, Symbol, Term, Type, Var, has_value};
use crate::lower::{Form, Layout, Step};

/// The most evaluations of a formula's parts that are asked of the kernel, which does some
/// thousands in a second.
const MAX_WORK: u64 = 2_000_000;

/// With sequences: the most entries at integers, over all states. Each is a hypothesis of a refutation.
const MAX_ENTRIES: usize = 4000;

/// Integers are tabulated without gaps if they are no further apart than this.
const MAX_SPREAD: i128 = 300;

struct Run<'a> {
    statement: &'a Statement<'a>,
    breach: &'a Breach,
    effort: u32,
    /// Knows the present table of each symbol by name.
    printer: Printer,
    structure: Structure,
    /// A constant for each element of each carrier.
    elements: Vec<Vec<Term>>,
    text: String,
    declarations: usize,
    work: u64,
}

impl Statement<'_> {
    /// The error says why the run cannot be put to Lean.
    pub fn violation(&self, breach: &Breach, effort: u32) -> Result<Plan, &'static str> {
        let structure =
            self.system.signature.structure(&breach.trace.instance, self.integers(breach));
        let tables =
            self.system.state.symbols().filter(|symbol| symbol.params.contains(&Type::Int));
        let size = |symbol: &Symbol| {
            symbol.params.iter().fold(breach.states.len(), |size, &ty| {
                size.saturating_mul(structure.values(ty).len())
            })
        };
        if !self.system.state.lengths().is_empty()
            && tables.map(size).fold(0, usize::saturating_add) > MAX_ENTRIES
        {
            return Err("the run is too large for the kernel to evaluate");
        }
        let mut printer = self.printer.clone();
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
        let mut run = Run {
            statement: self,
            breach,
            effort,
            printer,
            structure,
            elements,
            text: String::new(),
            declarations: 0,
            work: 0,
        };
        if self.has_world() {
            run.world()?;
        }
        let goal = self.system.claim.as_ref().map_or(breach.goal, |claim| claim.name);
        match &self.system.claim {
            Some(claim) => run.counterexample(claim)?,
            None => run.theorem()?,
        }
        let suffix = format!(
            "{}{}",
            if self.system.model.seeks(goal) { "Reaches" } else { "Violates" },
            goal.to_upper_camel_case()
        );
        Ok(Plan { closing: [String::new(), run.text], ..self.plan(&suffix, "", &[goal]) })
    }

    fn integers(&self, Breach { trace, states, .. }: &Breach) -> BTreeSet<i128> {
        let (model, mut integers) = (&self.system.model, BTreeSet::from([0]));
        let calls =
            trace.calls.iter().map(|call| (&model.actions[call.action].routine, &call.arguments));
        let arguments = [(&model.init, &trace.start)]
            .into_iter()
            .chain(calls)
            .flat_map(|(r, a)| r.params.iter().map(|p| &p.ty).zip(a));
        for (ty, value) in states.iter().map(|state| (&model.state, state)).chain(arguments) {
            value.walk(ty, &mut |ty, part| match (ty, part) {
                (_, Value::Int(n)) => integers.extend([*n]),
                (Ty::Map(key, _), Value::Map(entries))
                    if key.has_integers() && !key.is_number() =>
                {
                    integers
                        .extend(entries.keys().flat_map(|key| key.as_data().1).map(Value::as_int));
                }
                _ => {}
            });
        }
        let small = integers
            .iter()
            .copied()
            .chain(model.integers())
            .filter(|n| n.unsigned_abs() < MAX_SPREAD as u128);
        let (low, high) = small.minmax().into_option().expect("zero is among them");
        integers.extend(low - 1..=high + 1);
        integers
    }
}

impl Run<'_> {
    fn fresh(&mut self, prefix: char) -> String {
        self.declarations += 1;
        format!("{prefix}{}", self.declarations)
    }

    fn constant(&self, ty: Type, value: i128) -> Term {
        match ty {
            Type::Carrier(carrier) => self.elements[carrier][value as usize].clone(),
            _ => Term::scalar(ty, value),
        }
    }

    /// For each entry that is not zero: that the variables are its arguments, and its value.
    fn rows(&self, symbol: &Symbol, vars: &[Var]) -> Vec<(Term, Term)> {
        let ends = self.structure.integers.iter().copied().minmax().into_option();
        let ends = ends.filter(|_| !self.statement.system.state.lengths().is_empty());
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
    fn table(&mut self, symbol: &Symbol) -> String {
        let (name, (vars, _)) = (self.fresh('τ'), symbol.generic());
        let (rows, zero) = (self.rows(symbol, &vars), self.constant(symbol.result, 0));
        let (binders, body) = self.printer.binding(&vars, |printer, binders| {
            let body = match symbol.result {
                Type::Bool => printer.line(&Term::any(rows.into_iter().map(|(at, _)| at))),
                _ if vars.is_empty() => {
                    printer.line(rows.first().map_or(&zero, |(_, value)| value))
                }
                _ => {
                    let cases = rows.iter().map(|(at, value)| {
                        format!("if {} then {} else ", printer.line(at), printer.line(value))
                    });
                    cases.collect::<String>() + &printer.line(&zero)
                }
            };
            (binders, body)
        });
        put!(self.text, "abbrev {name}{binders} : {} := {body}\n", self.printer.ty(symbol.result));
        self.printer.name(symbol, name.clone());
        name
    }

    /// Declares that a formula holds of the present tables, and gives the theorem's name.
    fn fact(&mut self, formula: &Term) -> Result<String, &'static str> {
        if !self.structure.holds(formula) {
            return Err("the run's values could not be written as finite tables");
        }
        self.work = self.work.saturating_add(self.cost(formula));
        if self.work > MAX_WORK {
            return Err("the run is too large for the kernel to evaluate");
        }
        let name = self.fresh('δ');
        let statement = self.printer.line(formula);
        let theorem = if let Some(proof) = self.copied(formula) {
            format!("theorem {name} : {statement} := {proof}\n")
        } else if formula.quantifies_numbers() || formula.calls().next().is_some() {
            let (signature, hypotheses) = (
                &self.statement.system.signature,
                [self.descriptions(formula), self.values(formula)?].concat(),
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
            format!("theorem {name} : {statement} := by\n{tactics}")
        } else {
            format!("theorem {name} : {statement} := by decide +kernel\n")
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
    fn descriptions(&mut self, formula: &Term) -> Vec<Hypothesis> {
        let (mut decidable, mut hypotheses) = (Vec::new(), Vec::new());
        for (carrier, elements) in self.elements.iter().enumerate() {
            let any = [Var::new("", Type::Carrier(carrier), None)];
            decidable.push(Term::forall(
                &any,
                &Term::any(elements.iter().map(|e| any[0].term().equals(e))),
            ));
            decidable.extend(elements.iter().tuple_combinations().map(|(a, b)| !a.equals(b)));
        }
        for symbol in formula.symbols().unique().filter(|symbol| symbol.meaning.is_none()) {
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

    /// The claim at the run's arguments is false.
    fn counterexample(&mut self, claim: &Claim) -> Result<(), &'static str> {
        let (system, trace) = (self.statement.system, &self.breach.trace);
        system.init.bind(
            &system.model.init,
            &trace.instance,
            None,
            &trace.start,
            &mut self.structure,
        );
        let (bound, mut tables) = (self.structure.clone(), String::new());
        for (own, symbol) in system
            .init
            .arguments
            .iter()
            .filter(|layout| layout.ty.has_collections())
            .flat_map(Layout::symbols)
            .zip(&claim.symbols)
        {
            self.structure.adopt(symbol, &bound, own);
            put!(tables, " {}", self.table(symbol));
        }
        let scalars = system
            .init
            .arguments
            .iter()
            .filter(|layout| !layout.ty.has_collections())
            .flat_map(Layout::symbols);
        let mut narrow = self.structure.clone();
        narrow.integers = scalars
            .filter(|symbol| symbol.result == Type::Int)
            .map(|symbol| bound.get(symbol, &[]))
            .unique()
            .collect();
        let reals = system.init.params().into_iter().filter(|symbol| symbol.result == Type::Real);
        let reals = reals.map(|symbol| bound.get(&symbol, &[])).collect_vec();
        let falsify = |(position, rule): (usize, &Rule)| {
            let values = rule
                .vars
                .iter()
                .map(|var| if var.ty == Type::Real { reals.clone() } else { narrow.values(var.ty) })
                .multi_cartesian_product()
                .take(MAX_WORK as usize);
            let values = values.into_iter().find(|values| {
                self.structure
                    .eval(&rule.body, &mut rule.vars.iter().cloned().zip(values.clone()).collect())
                    == 0
            })?;
            Some((
                position,
                rule.vars
                    .iter()
                    .zip(values)
                    .map(|(var, value)| self.constant(var.ty, value))
                    .collect_vec(),
            ))
        };
        let (position, values) = claim
            .cases
            .iter()
            .enumerate()
            .find_map(falsify)
            .ok_or("the statement does not have the panic that the run meets")?;
        let broken = self.fact(&Term::raw(Op::Not, vec![claim.cases[position].at(&values)]))?;
        let part = ".2".repeat(position) + if position + 1 < claim.cases.len() { ".1" } else { "" };
        let values: String =
            values.iter().map(|value| format!(" {}", self.printer.argument(value))).collect();
        let (name, world) = (
            self.statement.function(claim.name),
            if self.statement.has_world() { " ω" } else { "" },
        );
        put!(
            self.text,
            "\ntheorem Theorem.{name} : ¬ Claim.{name} :=\n  fun κ => {broken} ((@κ{world}{tables}){part}{values})\n"
        );
        Ok(())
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

    /// Sets the step's own symbols for a call, and gives their names as arguments.
    fn call(
        &mut self,
        step: &Step,
        routine: &Routine,
        before: Option<&Value>,
        arguments: &[Value],
    ) -> String {
        step.bind(routine, &self.breach.trace.instance, before, arguments, &mut self.structure);
        step.params().iter().map(|symbol| format!(" {}", self.table(symbol))).collect()
    }

    /// Declares the state after a step as `σ{number}`, and gives a proof of the step's relation.
    fn complete(
        &mut self,
        step: &Step,
        number: usize,
        tables: &mut [String],
    ) -> Result<String, &'static str> {
        let system = self.statement.system;
        step.update(&mut self.structure);
        for ((old, new), table) in
            system.state.symbols().zip(system.next.symbols()).zip(&mut *tables)
        {
            if step.changes.contains_key(old) {
                *table = self.table(new);
            }
        }
        put!(self.text, "def σ{number} : State := ⟨{}⟩\n", tables.join(", "));
        let mut parts =
            step.facts().iter().map(|fact| self.fact(fact)).collect::<Result<Vec<_>, _>>()?;
        parts.extend(self.statement.frame(step).map(|_| "rfl".into()));
        Ok(format!("⟨{}⟩", parts.join(", ")))
    }

    /// Makes the next state the present one.
    fn advance(&mut self, tables: &[String]) {
        let (system, old) = (self.statement.system, self.structure.clone());
        for ((symbol, next), table) in system.state.symbols().zip(system.next.symbols()).zip(tables)
        {
            self.structure.adopt(symbol, &old, next);
            self.printer.name(symbol, table.clone());
        }
    }

    fn theorem(&mut self) -> Result<(), &'static str> {
        let (statement, breach) = (self.statement, self.breach);
        let (system, trace) = (statement.system, &breach.trace);
        let goal = system
            .goals
            .iter()
            .find(|goal| goal.name == breach.goal)
            .expect("the audit knows the goal");
        let position = goal.requirements.iter().position(|requirement| {
            match (breach.property, trace.calls.last()) {
                (Some(property), _) => {
                    requirement.name == system.model.properties[property].routine.name
                }
                (None, last) => {
                    requirement.form == last.map_or(Form::Start, |call| Form::Call(call.action))
                }
            }
        });
        let position =
            position.ok_or("the statement does not have the panic that the run meets")?;
        let (requirement, last) = (&goal.requirements[position], trace.calls.len());

        let mut tables = vec![String::new(); statement.fields.len()];
        let mut arguments = self.call(&system.init, &system.model.init, None, &trace.start);
        if requirement.form != Form::Start {
            let proof = self.complete(&system.init, 0, &mut tables)?;
            put!(self.text, "theorem ρ0 : Reachable σ0 := .init{arguments} {proof}\n\n");
        }
        for ((call, before), number) in trace.calls.iter().zip(&breach.states).zip(1..) {
            self.advance(&tables);
            let (step, previous) = (&system.actions[call.action], number - 1);
            arguments = self.call(
                step,
                &system.model.actions[call.action].routine,
                Some(before),
                &call.arguments,
            );
            if number < breach.states.len() {
                let (name, proof) =
                    (&statement.actions[call.action], self.complete(step, number, &mut tables)?);
                put!(
                    self.text,
                    "theorem η{number} : Step σ{previous} σ{number} := .{name}{arguments} {proof}\n"
                );
                put!(
                    self.text,
                    "theorem ρ{number} : Reachable σ{number} := .step ρ{previous} η{number}\n\n"
                );
            }
        }
        let previous = last.saturating_sub(1);
        let instance = match requirement.form {
            Form::Start => arguments,
            Form::Call(_) => format!(" σ{previous}{arguments} ρ{previous}"),
            Form::Step => format!(" σ{previous} σ{last} ρ{previous} η{last}"),
            Form::State => {
                self.advance(&tables);
                format!(" σ{last} ρ{last}")
            }
        };
        let name = statement.function(goal.name);
        if system.model.seeks(goal.name) {
            let met = self.fact(&requirement.formula.args[0])?;
            put!(
                self.text,
                "\ntheorem Theorem.{name} : Claim.{name} :=\n  ⟨ω, σ{last}, ρ{last}, {met}⟩\n"
            );
            return Ok(());
        }
        let broken = self.fact(&Term::raw(Op::Not, vec![requirement.formula.clone()]))?;
        let part =
            ".2".repeat(position) + if position + 1 < goal.requirements.len() { ".1" } else { "" };
        put!(
            self.text,
            "\ntheorem Theorem.{name} : ¬ Claim.{name} :=\n  fun κ => have κ := @κ{part}; {broken} (@κ ω{instance})\n"
        );
        Ok(())
    }
}
