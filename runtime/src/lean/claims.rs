//! The statements and the proofs of lemmas, and of what is claimed of a spec.

use std::fmt::Write;
use std::sync::Arc;

use itertools::Itertools;
use quorate_dsl::ir::Subject;

use super::names::doc_comment;
use super::plan::{Plan, Proof, Task};
use super::printer::Printer;
use super::refutation::{self, Hypothesis};
use super::statement::put;
use super::{ATTEMPT, Statement, rungs};
use crate::engine;
use crate::logic::{Claim, Induction, Op, Rule, Signature, Symbol, Term, descends};

/// What a task is to prove, and from what.
pub struct Goal<'a> {
    pub signature: &'a Arc<Signature>,
    pub printer: Printer,
    pub binders: String,
    pub hypotheses: Vec<Hypothesis>,
    pub conclusion: Term,
    /// Its hypothesis of induction, with the arguments that it is to prove the rule at.
    pub induction: Option<(&'a Rule, &'a [Term])>,
    /// How deep the solver has unfolded specs, if it has proved it.
    pub unfoldings: Option<usize>,
}

impl Statement<'_> {
    pub(super) fn function_claims(&mut self) {
        let system = self.system;
        if system.model.subject == Subject::Spec && system.own_function().is_none() {
            let (mut printer, binders, _) = self.within(&system.init);
            self.text.push_str("\nnoncomputable section\nopen Classical\n");
            for (number, update) in system.init.updates.iter().enumerate() {
                let (leaf, doc) = (
                    &update.symbol,
                    doc_comment(if number == 0 { system.init.doc } else { "" }, ""),
                );
                let name = printer
                    .names
                    .fresh([system.init.name, &leaf.name].join("_").trim_end_matches('_'));
                let name =
                    if leaf.name.is_empty() { self.function(system.init.name) } else { &name };
                let text = printer.binding(&update.vars, |printer, keys| {
                    printer.program(
                        &format!(
                            "def Inlined.{name}{binders}{keys} : {} :=",
                            printer.ty(leaf.result)
                        ),
                        &update.value,
                        &|_| false,
                    )
                });
                put!(self.text, "\n{doc}{text}");
            }
            self.text.push_str("\nend\n");
        }
        if self.has_world() {
            self.text.push_str("\nend\n");
        }
        if let Some(claim) = &system.claim {
            let (mut printer, binders, _) = self.naming("", &claim.symbols);
            let binders = format!("{}{binders}", self.world_binder());
            let head = format!(
                "def Claim.{} : Prop :={}",
                self.function(claim.name),
                if binders.is_empty() { binders } else { format!(" ∀{binders},") }
            );
            let cases = claim.cases.iter().map(Rule::formula).collect_vec();
            let whole =
                if let [only] = &cases[..] { only.clone() } else { Term::raw(Op::And, cases) };
            put!(self.text, "\n{}{}", doc_comment(claim.doc, ""), printer.wrapped(&head, &whole));
        }
    }

    /// A plan that has only the statement.
    pub fn definitions_plan(&self) -> Plan {
        self.plan("", "", &[])
    }

    pub fn claim_plan(
        &self,
        claim: &Claim,
        inductions: &[Option<Induction>],
        assumed: &[&str],
        effort: u32,
    ) -> Plan {
        let mut plan = self.plan("", "", &[claim.name]);
        let first = self.prove_lemmas(&mut plan, assumed, effort);
        self.prove_claim(&mut plan, &self.system.signature, claim, inductions, first, effort);
        let (_, _, arguments) = self.naming("", &claim.symbols);
        let parts = (first..first + claim.cases.len())
            .map(|case| format!("θ{case}{arguments}"))
            .collect_vec();
        let whole = if let [only] = &parts[..] {
            only.clone()
        } else {
            format!("⟨{}⟩", parts.join(", "))
        };
        let binders = format!("{}{arguments}", if self.has_world() { " _" } else { "" });
        let proof = if binders.is_empty() { whole } else { format!("@fun{binders} => {whole}") };
        put!(
            plan.closing[1],
            "\ntheorem Theorem.{0} : Claim.{0} :=\n  {proof}\n",
            self.function(claim.name)
        );
        plan
    }

    /// Proves `θ…` for each case of each lemma that is used, and gives their number.
    ///
    /// Those in `assumed` rest on a proof by the user, which their own check has replayed.
    pub(super) fn prove_lemmas(&self, plan: &mut Plan, assumed: &[&str], effort: u32) -> usize {
        let mut first = 0;
        for (position, lemma) in self.system.signature.theory.lemmas.iter().enumerate() {
            if assumed.contains(&lemma.name) {
                for (case, rule) in (first..).zip(&lemma.cases) {
                    let fact = self.explicit().line(&rule.formula());
                    let (prefix, instance) =
                        if self.has_world() { ("∀ [World], ", " _") } else { ("", "") };
                    plan.assumed.push(format!("θ{case} : {prefix}{fact}"));
                    put!(
                        plan.closing[0],
                        "\ntheorem θ{case} : {fact} := @Assumed.θ{case} _{instance}\n"
                    );
                }
            } else {
                let mut earlier = (*self.system.signature).clone();
                earlier.theory.lemmas.truncate(position);
                let earlier = Arc::new(earlier);
                self.prove_claim(
                    plan,
                    &earlier,
                    lemma,
                    &engine::inductions(&earlier, lemma, effort),
                    first,
                    effort,
                );
            }
            first += lemma.cases.len();
        }
        first
    }

    fn explicit(&self) -> Printer {
        let mut printer = self.printer.clone();
        printer.explicit = true;
        printer
    }

    fn prove_claim(
        &self,
        plan: &mut Plan,
        signature: &Arc<Signature>,
        claim: &Claim,
        inductions: &[Option<Induction>],
        first: usize,
        effort: u32,
    ) {
        for ((rule, induction), case) in claim.cases.iter().zip(inductions).zip(first..) {
            let constants =
                rule.vars.iter().map(|var| Symbol::new(&var.name, vec![], var.ty)).collect_vec();
            let (mut printer, binders, arguments) =
                self.naming("", &[&claim.symbols[..], &constants].concat());
            printer.explicit = true;
            let here = constants.iter().map(|constant| constant.apply([])).collect_vec();
            let (conclusion, hypothesis) = (
                rule.at(&here),
                induction.as_ref().and_then(|induction| induction.hypothesis(rule, &here)),
            );
            let assumption = hypothesis
                .iter()
                .map(|hypothesis| format!(" (ι : {})", printer.line(&hypothesis.formula())))
                .join("");
            let mut task = self.task(
                Goal {
                    signature,
                    printer: printer.clone(),
                    binders: format!("{binders}{assumption}"),
                    hypotheses: Vec::new(),
                    conclusion: conclusion.clone(),
                    induction: hypothesis.as_ref().map(|hypothesis| (hypothesis, &here[..])),
                    unfoldings: induction.as_ref().map(|induction| induction.unfoldings),
                },
                effort,
            );
            (task.name, task.theorem) = (plan.fresh_name(claim.name), format!("κ{case}"));
            put!(
                plan.closing[0],
                "\ntheorem θ{case}{binders} : {} :=\n  κ{case}{}{arguments}",
                printer.line(&conclusion),
                lemma_arguments(signature)
            );
            if let Some(induction) = induction.as_ref().filter(|_| hypothesis.is_some()) {
                let measure = induction
                    .measure
                    .iter()
                    .map(|part| Rule { body: part.clone(), ..rule.clone() }.at(&here))
                    .collect_vec();
                let lower =
                    Rule { vars: rule.vars.clone(), body: descends(&induction.measure, &measure) };
                let name = format!("θ{case}{}", self.naming("", &claim.symbols).2);
                put!(
                    plan.closing[0],
                    " {}\n{}decreasing_by quorate_decrease {ATTEMPT}",
                    printer.recursion(&name, &lower),
                    printer.termination(&measure)
                );
            }
            plan.closing[0].push('\n');
            plan.tasks.push(task);
        }
    }

    /// A task that still needs its names. It takes the lemmas first, and then its own binders.
    pub(super) fn task(&self, goal: Goal, effort: u32) -> Task {
        let Goal { signature, mut printer, binders, hypotheses, conclusion, induction, unfoldings } =
            goal;
        let theory = &signature.theory;
        let axioms = self
            .system
            .axioms()
            .zip(&self.axioms)
            .map(|(axiom, name)| Hypothesis::new(axiom, format!("World.{name}")));
        let mut hypotheses = axioms.chain(hypotheses).collect_vec();
        let formulas =
            hypotheses.iter().map(Hypothesis::formula).chain([&conclusion]).cloned().collect_vec();
        let ranges = self.ranges().map(|range| format!("  have := {range}\n"));
        let setup = hypotheses
            .iter()
            .map(|hypothesis| hypothesis.mention(&mut printer))
            .chain(ranges)
            .collect();
        let proof = unfoldings.and_then(|unfoldings| {
            let instances = theory.instances(&formulas, induction, unfoldings);
            hypotheses.extend(
                instances.iter().filter_map(|instance| self.hypothesis(&mut printer, instance)),
            );
            // Most steps hold at any size, and then take no case for each element.
            let elements = signature.carriers.iter().flat_map(|c| c.elements.iter().flatten());
            let is_general = |hypothesis: &&Hypothesis| {
                !hypothesis.formula().symbols().any(|used| elements.clone().contains(&used))
            };
            let general = hypotheses.iter().filter(is_general).cloned().collect_vec();
            let attempts = [&general, &hypotheses].into_iter().dedup_by(|a, b| a.len() == b.len());
            attempts.into_iter().find_map(|given| {
                refutation::tactics(signature, printer.clone(), given, &conclusion, effort)
            })
        });
        let lemmas: String = theory
            .rules()
            .enumerate()
            .map(|(index, rule)| format!(" (μ{index} : {})", printer.line(&rule.formula())))
            .collect();
        Task {
            name: String::new(),
            theorem: String::new(),
            binders: lemmas + &binders,
            conclusion: printer.line(&conclusion),
            is_solved: unfoldings.is_some(),
            proof: proof.map_or(Proof::Open, Proof::Solver),
            setup,
            rungs: rungs::rungs(signature, &mut printer, &formulas, &self.defined()),
        }
    }
}

/// The proofs of the lemmas that each task takes.
pub fn lemma_arguments(signature: &Signature) -> String {
    (0..signature.theory.rules().count()).map(|case| format!(" θ{case}")).collect()
}
