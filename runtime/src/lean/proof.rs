//! A proof by an inductive invariant: a lemma for each obligation, and the induction that joins them.

use std::fmt::Write;

use itertools::Itertools;

use super::claims::{Goal, lemma_arguments};
use super::refutation::Hypothesis;
use super::statement::put;
use super::{Plan, Statement, Task};
use crate::audit::{self, Argument, Obligation, Subject};
use crate::logic::{Op, Term, Theory};
use crate::lower::{Form, NO_PANIC, Step};
use crate::threads;

/// Above this many obligations, Lean's cost for each theorem outweighs that of the proofs.
const MAX_THEOREMS: usize = 500;
const BATCH: usize = 24;

/// Each obligation, with a term that proves it.
type Proofs<'a> = &'a [(&'a Obligation, String)];

impl Statement<'_> {
    /// `assumed` names the lemmas that rest on a proof by the user.
    pub fn proof(&self, argument: &Argument, assumed: &[&str], effort: u32) -> Plan {
        let mut printer = self.printer.clone();
        let mut invariant =
            String::from("\nstructure Invariant [World] (s : State) : Prop where\n");
        for conjunct in &argument.invariant {
            invariant.push_str(
                &printer.wrapped(&format!("  {} :", field(argument, conjunct)), conjunct),
            );
        }
        let mut plan =
            self.plan("", &invariant, &argument.goals.iter().map(|goal| goal.name).collect_vec());
        self.prove_lemmas(&mut plan, assumed, effort);
        let batches = batches(argument);
        let tasks =
            threads::map(&batches, |batch| self.lemma(argument, &joined(argument, batch), effort));
        let mut theorems = vec![String::new(); argument.obligations.len()];
        for (batch, task) in batches.iter().zip(tasks) {
            let obligation = &argument.obligations[batch[0]];
            let subject = match &obligation.subject {
                Subject::Conjunct(conjunct) => property(argument, conjunct).unwrap_or("invariant"),
                Subject::Requirement(goal, _) => argument.goals[*goal].name,
            };
            let name =
                plan.fresh_name(&format!("{subject}_in_{}", self.step(obligation.action).name));
            plan.tasks.push(Task { name, theorem: format!("δ{}", batch[0]), ..task });
            let call = self.call(batch[0], obligation);
            for (position, &number) in batch.iter().enumerate() {
                theorems[number] = if batch.len() == 1 {
                    call.clone()
                } else {
                    format!("({call}){}.1", ".2".repeat(position))
                };
            }
        }
        let obligations = argument.obligations.iter().zip(theorems);
        let proofs: Proofs = &obligations
            .map(|(own, theorem)| {
                (own, if is_immediate(own) { conjunct(argument, &own.conclusion) } else { theorem })
            })
            .collect_vec();
        self.induction(argument, proofs, &mut plan.closing[0]);
        let text = &mut plan.closing[1];
        for (index, goal) in argument.goals.iter().enumerate() {
            let parts = (0..goal.requirements.len())
                .map(|r| self.fulfilment(argument, proofs, index, r))
                .collect_vec();
            let proof = match &parts[..] {
                [] => "trivial".into(),
                [only] => only.clone(),
                all => format!("⟨{}⟩", all.join(",\n  ")),
            };
            let name = self.function(goal.name);
            if self.system.model.seeks(goal.name) {
                put!(
                    text,
                    "\ntheorem Theorem.{name} : ¬ Claim.{name} :=\n  fun ⟨ω, s, ρ, η⟩ => ({proof} : ∀ (_ : World) (s : State), Reachable s → ¬ Property.{name} s) ω s ρ η\n"
                );
            } else {
                put!(text, "\ntheorem Theorem.{name} : Claim.{name} :=\n  {proof}\n");
            }
        }
        plan
    }

    fn step(&self, action: Option<usize>) -> &Step {
        action.map_or(&self.system.init, |index| &self.system.actions[index])
    }

    /// The step's own symbols, as ` π0 π1 …`.
    fn params(&self, action: Option<usize>) -> String {
        (0..self.step(action).params().len()).map(|number| format!(" π{number}")).collect()
    }

    fn lemma(&self, argument: &Argument, obligation: &Obligation, effort: u32) -> Task {
        let step = self.step(obligation.action);
        let (mut printer, mut binders, params) = self.within(step);
        printer.explicit = true;
        let mut hypotheses = Vec::new();
        if obligation.action.is_some() {
            binders.push_str(" (s : State) (ι : Invariant s)");
            hypotheses.extend(
                obligation
                    .support
                    .iter()
                    .map(|fact| Hypothesis::new(fact, conjunct(argument, fact))),
            );
        }
        if obligation.takes_step {
            let relation = obligation
                .action
                .map_or("Init".into(), |index| format!("Action.{} s", self.actions[index]));
            put!(binders, " (t : State) (η : {relation} t{params})");
            hypotheses.extend(Hypothesis::of_step(step, |field| format!("η.{field}")));
        }
        let (signature, conclusion) = (&self.system.signature, obligation.conclusion.clone());
        let unfoldings = (!obligation.is_open).then_some(Theory::UNFOLDINGS);
        self.task(
            Goal {
                signature,
                printer,
                binders,
                hypotheses,
                conclusion,
                induction: None,
                unfoldings,
            },
            effort,
        )
    }

    /// The lemma with this number, where the names that it binds are in scope.
    fn call(&self, number: usize, obligation: &Obligation) -> String {
        let action = obligation.action;
        let before = if action.is_some() { " s ι" } else { "" };
        format!(
            "δ{number}{}{}{before}{}",
            lemma_arguments(&self.system.signature),
            self.params(action),
            if obligation.takes_step { " t η" } else { "" }
        )
    }

    /// A proof of `claim t` for each action, from one of `claim` for the state that the action builds.
    fn by_action(&self, claim: &str, proof: impl Fn(usize) -> String) -> String {
        let mut cases = String::from("by\n    cases σ with");
        for (index, (action, name)) in self.system.actions.iter().zip(&self.actions).enumerate() {
            let proof = match self.frame(action) {
                Some(frame) => {
                    let rest = action.facts().len() + 1;
                    format!(
                        "@Eq.subst State ({claim}) {frame} t (Eq.symm η.{rest}) ({})",
                        proof(index)
                    )
                }
                None => proof(index),
            };
            put!(cases, "\n    | {name}{} η => exact {proof}", self.params(Some(index)));
        }
        if self.actions.is_empty() { "nomatch σ".into() } else { cases }
    }

    fn induction(&self, argument: &Argument, proofs: Proofs, text: &mut String) {
        let whole = |action| {
            let parts = argument
                .invariant
                .iter()
                .map(|fact| use_of(proofs, action, &Subject::Conjunct(fact.clone())));
            format!("⟨{}⟩", parts.format(", "))
        };
        put!(
            text,
            "\ntheorem Invariant.of_step {{s t : State}} (ι : Invariant s) (σ : Step s t) : Invariant t :=\n  "
        );
        text.push_str(&self.by_action("Invariant", |action| whole(Some(action))));
        put!(
            text,
            "\n\ntheorem Invariant.of_reachable {{s : State}} (ρ : Reachable s) : Invariant s := by\n  induction ρ with\n"
        );
        put!(
            text,
            "  | @init t{} η => exact {}\n  | step _ σ ι => exact Invariant.of_step ι σ\n",
            self.params(None),
            whole(None)
        );
    }

    fn fulfilment(
        &self,
        argument: &Argument,
        proofs: Proofs,
        goal: usize,
        position: usize,
    ) -> String {
        let requirement = &argument.goals[goal].requirements[position];
        let proof = |action| use_of(proofs, action, &Subject::Requirement(goal, position));
        let (binders, proof) = match requirement.form {
            Form::Start => return format!("@fun _{} => {}", self.params(None), proof(None)),
            Form::State => match audit::conjuncts(&requirement.formula) {
                [whole] => ("s ρ".into(), conjunct(argument, whole)),
                parts => (
                    "s ρ".into(),
                    format!("⟨{}⟩", parts.iter().map(|part| conjunct(argument, part)).format(", ")),
                ),
            },
            Form::Call(action) => {
                (format!("s{} ρ", self.params(Some(action))), proof(Some(action)))
            }
            Form::Step => {
                let claim = format!("{} s", self.definition(&argument.goals[goal], requirement));
                ("s t ρ σ".into(), self.by_action(&claim, |action| proof(Some(action))))
            }
        };
        format!("(@fun _ {binders} => have ι := Invariant.of_reachable ρ; {proof})")
    }
}

fn use_of(proofs: Proofs, action: Option<usize>, subject: &Subject) -> String {
    let found = proofs.iter().find(|(own, _)| own.action == action && own.subject == *subject);
    found.expect("the argument is complete").1.clone()
}

/// The obligations that need a proof, by their positions, in the groups that share a theorem.
fn batches(argument: &Argument) -> Vec<Vec<usize>> {
    let all = &argument.obligations;
    let needed = all.iter().positions(|obligation| !is_immediate(obligation)).collect_vec();
    let may_share = |own: &Obligation| {
        needed.len() > MAX_THEOREMS && !own.is_open && matches!(own.subject, Subject::Conjunct(_))
    };
    let alike = needed.chunk_by(|&a, &b| {
        may_share(&all[a]) && may_share(&all[b]) && all[a].action == all[b].action
    });
    alike.flat_map(|alike| alike.chunks(BATCH)).map(<[usize]>::to_vec).collect()
}

fn joined(argument: &Argument, batch: &[usize]) -> Obligation {
    let (all, first) = (
        batch.iter().map(|&number| &argument.obligations[number]),
        argument.obligations[batch[0]].clone(),
    );
    let conclusions = all.clone().map(|own| own.conclusion.clone()).chain([Term::bool(true)]);
    let support = all.flat_map(|own| &own.support).unique().cloned().collect();
    if batch.len() == 1 {
        first
    } else {
        Obligation { conclusion: Term::raw(Op::And, conclusions.collect()), support, ..first }
    }
}

/// Whether the conclusion is one of the hypotheses, as when an action leaves a conjunct alone.
fn is_immediate(obligation: &Obligation) -> bool {
    obligation.support.contains(&obligation.conclusion)
}

/// The property that a conjunct is.
fn property(argument: &Argument, fact: &Term) -> Option<&'static str> {
    argument
        .goals
        .iter()
        .find(|goal| goal.name != NO_PANIC && goal.state_facts().contains(fact))
        .map(|goal| goal.name)
}

/// No name of the model ends like this, so the field hides none.
fn field(argument: &Argument, fact: &Term) -> String {
    let position =
        argument.invariant.iter().position(|own| own == fact).expect("it is in the invariant");
    property(argument, fact)
        .filter(|name| name.is_ascii())
        .map_or(format!("κ{position}"), |name| format!("{name}!"))
}

fn conjunct(argument: &Argument, fact: &Term) -> String {
    format!("ι.{}", field(argument, fact))
}
