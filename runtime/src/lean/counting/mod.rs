//! Statements and certificates about counts of processes.
//!
//! The rules or moves are data in Lean, so the step from them to sums is proved once for all models.

mod automaton;
mod cuts;
mod enumeration;
mod induction;
mod replay;
mod rounds;
mod termination;

use std::fmt::Write;
use std::sync::Arc;

use heck::ToUpperCamelCase;
use itertools::Itertools;

pub use self::automaton::AutomatonStatement;
use self::cuts::Cut;
pub use self::rounds::RoundsStatement;
use super::Plan;
use super::names::Names;
use super::printer::Printer;
use super::refutation::{self, Hypothesis};
use super::statement::put;
use crate::budget::Budget;
use crate::logic::{Flow, Signature, Term};

/// The Lean source of the tactic `mc_verify`, and of the cutoff theorem.
pub const TACTICS: &str =
    concat!(include_str!("Enumerate.lean"), "\n", include_str!("Cutoff.lean"));
const SUMS: &str = include_str!("Sums.lean");
const NO_PROOF: &str = "no proof was found that is short enough for Lean";

fn namespace(model: &str) -> String {
    format!("Protocol.{}", Names::default().fresh(&model.to_upper_camel_case()))
}

fn plan(
    name: String,
    namespace: &str,
    statement: String,
    closing: [String; 2],
    claims: &[&str],
) -> Plan {
    Plan {
        name,
        module: String::new(),
        namespace: namespace.into(),
        world: " [World]",
        statement,
        tasks: Vec::new(),
        assumed: Vec::new(),
        closing,
        theorems: claims.iter().map(|claim| format!("{namespace}.Theorem.{claim}")).collect(),
    }
}

/// `[(.a, 1), (.b, -1)]`
fn weighted(weights: impl IntoIterator<Item = (impl std::fmt::Display, i128)>) -> String {
    format!(
        "[{}]",
        weights.into_iter().map(|(name, weight)| format!("({name}, {weight})")).format(", ")
    )
}

/// A list with an entry to a line.
fn column(entries: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", entries.into_iter().map(|entry| format!("\n  {entry}")).format(","))
}

/// The conditions as a list of `Bool`s.
fn conditions<'t>(printer: &mut Printer, all: impl Iterator<Item = &'t Term>) -> String {
    column(all.enumerate().map(|(position, condition)| {
        format!("/- {position} -/ decide ({})", printer.line(condition))
    }))
}

/// The class of the parameters, with these laws. They are then known to the printer.
fn world(printer: &mut Printer, parameters: &[crate::logic::Symbol], laws: &[Term]) -> String {
    let (mut text, mut names) = (
        String::from("\n/-- Any parameters that the model allows. -/\nclass World where\n"),
        Vec::new(),
    );
    for parameter in parameters {
        let name = names.push_mut(printer.names.fresh(&parameter.name));
        put!(text, "  {name} : Int\n");
        printer.name(parameter, name.clone());
    }
    for (position, law) in laws.iter().enumerate() {
        text += &printer.wrapped(&format!("  law{position}' :"), law);
    }
    if !names.is_empty() {
        put!(text, "\nexport World ({})\n", names.join(" "));
    }
    text
}

/// Facts and flows that contradict each other.
struct Contradiction<'a> {
    signature: &'a Arc<Signature>,
    facts: Vec<Term>,
    flows: Vec<&'a Flow>,
    budget: &'a Budget<'a>,
}

impl Contradiction<'_> {
    /// The tactics that prove `False`, given a proof for each fact and each cut that they use.
    fn tactics(
        &self,
        mut printer: Printer,
        mut of_fact: impl FnMut(usize) -> String,
        of_cut: impl Fn(&Cut) -> String,
    ) -> Result<String, &'static str> {
        let (facts, cuts) = cuts::refuting(self.signature, &self.facts, &self.flows, self.budget)
            .map_err(|_| NO_PROOF)?;
        let given = facts.into_iter().map(|at| (&self.facts[at], of_fact(at)));
        let hypotheses = given
            .chain(cuts.iter().map(|cut| (&cut.formula, of_cut(cut))))
            .map(|(formula, proof)| {
                Hypothesis::new(formula, format!("(show {} from {proof})", printer.line(formula)))
            })
            .collect_vec();
        refutation::tactics(
            self.signature,
            printer,
            &hypotheses,
            &Term::bool(false),
            self.budget.effort,
        )
        .ok_or(NO_PROOF)
    }
}
