//! A violation as a theorem: the run is written out as tables, and the kernel evaluates each step.

use std::fmt::Write;

use heck::ToUpperCamelCase;
use itertools::Itertools;

use super::statement::put;
use super::tables::{MAX_WORK, Tables};
use super::{Plan, Statement};
use crate::audit::Breach;
use crate::logic::{Claim, Op, Rule, Term, Type};
use crate::lower::{Form, Layout};

impl Statement<'_> {
    /// The error says why the run cannot be put to Lean.
    pub fn violation(&self, breach: &Breach, effort: u32) -> Result<Plan, &'static str> {
        let mut run = Tables::new(self, (&breach.trace, &breach.states), effort)?;
        let goal = self.system.claim.as_ref().map_or(breach.goal, |claim| claim.name);
        match &self.system.claim {
            Some(claim) => run.counterexample(claim)?,
            None => run.theorem(breach)?,
        }
        let suffix = format!(
            "{}{}",
            if self.system.model.seeks(goal) { "Reaches" } else { "Violates" },
            goal.to_upper_camel_case()
        );
        Ok(Plan { closing: [String::new(), run.text], ..self.plan(&suffix, "", &[goal]) })
    }
}

impl Tables<'_> {
    /// The claim at the run's arguments is false.
    fn counterexample(&mut self, claim: &Claim) -> Result<(), &'static str> {
        let (system, trace) = (self.statement.system, self.trace);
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

    fn theorem(&mut self, breach: &Breach) -> Result<(), &'static str> {
        let statement = self.statement;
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
        let mut arguments = self.call(None);
        if requirement.form != Form::Start {
            let proof = self.complete(&system.init, 0, &mut tables)?;
            put!(self.text, "theorem ρ0 : Reachable σ0 := .init{arguments} {proof}\n\n");
        }
        for ((call, before), number) in trace.calls.iter().zip(&breach.states).zip(1..) {
            self.advance(&tables);
            arguments = self.call(Some((call, before)));
            if number < breach.states.len() {
                self.step((call.action, &arguments), number, &mut tables)?;
                put!(
                    self.text,
                    "theorem ρ{number} : Reachable σ{number} := .step ρ{} η{number}\n\n",
                    number - 1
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
