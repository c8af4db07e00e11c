//! The only source of `proved` and `violated`. It trusts no engine and no stored result.

mod consistency;
mod focus;
mod liveness;
mod rounds;
mod runs;
mod termination;
mod threshold;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;
use quorate_dsl::options::{Options, Solver};

pub use self::consistency::{Consistent, Inconsistent, consistent, inconsistent, stands_still};
use self::focus::Focus;
pub use self::liveness::{Starvation, Starved, starved};
pub use self::rounds::{
    Broken, Inductive, Replay, broken, call, inductive, judgements, parameters, turn,
};
pub use self::runs::{Breach, Violated, replay, violation};
pub use self::termination::{
    Endless, Stuck, Terminates, Unfinished, Unstuck, endless, stuck, terminates, unstuck,
};
pub use self::threshold::{Attempt, Excluded, Lasso, covers, exclusion, lasso};
use crate::certify::{Certificate, Certification};
use crate::clause::Lemma;
use crate::explore::Exploration;
use crate::logic::{Induction, Op, Rule, Signature, Symbol, Term, Theory};
use crate::lower::{Form, Goal, Requirement, System};
use crate::observer::Observer;
use crate::solver::{self, Answer, Limits, Smt, Stopped, Z3};
use crate::{budget, threads};

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    /// With the conjunct that fails, unless it is another part of a goal.
    #[error("the invariant does not survive `{0}`")]
    NotInductive(&'static str, Option<Term>),
    #[error("{0}")]
    Undecided(Stopped, Option<Term>),
    #[error("the invariant does not imply the claim")]
    Insufficient,
    #[error("the run uses values that its sizes do not have")]
    IllFormed,
    #[error("the run does not break the property")]
    NoViolation,
    #[error("the run is not fair to `{0}`")]
    Unfair(&'static str),
    #[error("`{0}` is fair for too many arguments to try")]
    Unbounded(&'static str),
    #[error("the property panics in the run")]
    Panics,
    #[error("the run has numbers or a recursion that the evaluator cannot follow")]
    TooLarge,
    #[error("the compiled Rust of `{0}` differs from its model")]
    Mismatch(&'static str),
    #[error("Z3 and cvc5 disagree, so one of them has a bug")]
    Disputed,
}

/// Goals that hold in every run, by an inductive invariant.
pub struct Proved {
    argument: Argument,
}

/// An invariant, and each implication that makes it a proof.
#[derive(Clone)]
pub struct Argument {
    pub goals: Vec<Goal>,
    pub lemmas: Vec<Lemma>,
    /// The goals' own facts about states, the lemmas, and what they need of the types' guarantees.
    pub invariant: Vec<Term>,
    pub obligations: Vec<Obligation>,
}

#[derive(Clone)]
pub struct Obligation {
    /// An action, or else `init`.
    pub action: Option<usize>,
    pub subject: Subject,
    /// Whether the step's guards and updates are among the hypotheses.
    pub takes_step: bool,
    pub conclusion: Term,
    /// The conjuncts of the invariant that suffice as hypotheses.
    pub support: Vec<Term>,
    /// Whether the solver has left it undecided.
    pub is_open: bool,
}

#[derive(Clone, PartialEq)]
pub enum Subject {
    Conjunct(Term),
    /// A requirement that is not about one state, by the positions of its goal and of itself.
    Requirement(usize, usize),
}

impl Proved {
    pub fn argument(&self) -> &Argument {
        &self.argument
    }
}

impl Argument {
    /// What would have to be shown, with the whole invariant as the support of each obligation.
    pub fn unchecked(system: &System, goals: &[Goal], lemmas: &[Lemma]) -> Self {
        let facts = goals.iter().flat_map(Goal::state_facts).flat_map(conjuncts);
        let invariant =
            facts.chain(lemmas.iter().map(|lemma| &lemma.term)).unique().cloned().collect_vec();
        let mut obligations =
            invariant.iter().flat_map(|conjunct| preservation(system, conjunct)).collect_vec();
        for (g, goal) in goals.iter().enumerate() {
            for (r, requirement) in goal.requirements.iter().enumerate() {
                obligations.extend(fulfilment(system, requirement, Subject::Requirement(g, r)));
            }
        }
        for obligation in obligations.iter_mut().filter(|obligation| obligation.action.is_some()) {
            obligation.support = invariant.clone();
        }
        Self { goals: goals.to_vec(), lemmas: lemmas.to_vec(), invariant, obligations }
    }
}

/// The parts of a fact that are proved apart. Solvers stall on many quantifiers over integers at once.
pub fn conjuncts(fact: &Term) -> &[Term] {
    if fact.quantifies_numbers() { fact.operands(&Op::And) } else { std::slice::from_ref(fact) }
}

fn preservation(system: &System, conjunct: &Term) -> Vec<Obligation> {
    let actions = [None].into_iter().chain((0..system.actions.len()).map(Some));
    let obligation = |(action, step): (Option<usize>, &crate::lower::Step)| Obligation {
        action,
        subject: Subject::Conjunct(conjunct.clone()),
        takes_step: true,
        conclusion: conjunct.rename(&step.changes),
        support: Vec::new(),
        is_open: false,
    };
    actions.zip(system.steps()).map(obligation).collect()
}

fn fulfilment(system: &System, requirement: &Requirement, subject: Subject) -> Vec<Obligation> {
    let formula = &requirement.formula;
    let obligation = |action, takes_step, conclusion| Obligation {
        action,
        subject: subject.clone(),
        takes_step,
        conclusion,
        support: Vec::new(),
        is_open: false,
    };
    match requirement.form {
        Form::State => vec![],
        Form::Start => vec![obligation(None, false, formula.clone())],
        Form::Call(action) => vec![obligation(Some(action), false, formula.clone())],
        Form::Step => (system.actions.iter().enumerate())
            .map(|(action, step)| obligation(Some(action), true, formula.rename(&step.keeps)))
            .collect(),
    }
}

/// Checks for all sizes, in fresh solvers, that the goals and the lemmas are inductive together.
pub fn invariant(
    system: &System,
    goals: &[Goal],
    lemmas: &[Lemma],
    effort: u32,
) -> Result<Proved, Refusal> {
    argue(system, goals, lemmas, effort, false).map(|argument| Proved { argument })
}

/// If it is asked for, puts each obligation to cvc5 too.
pub fn second_opinion(
    system: &System,
    proof: Proved,
    options: &Options,
    observer: &Observer,
) -> Result<Proved, Refusal> {
    let theory = &system.signature.theory;
    for obligation in
        proof.argument.obligations.iter().filter(|_| options.second_opinion == Some(true))
    {
        let step = obligation.action.map_or(&system.init, |action| &system.actions[action]);
        let taken = obligation.takes_step.then(|| step.relation());
        let query = obligation
            .support
            .iter()
            .cloned()
            .chain(taken)
            .chain([!obligation.conclusion.clone()])
            .collect_vec();
        let instances = theory
            .instances(&query, None, Theory::UNFOLDINGS)
            .into_iter()
            .map(|instance| instance.formula);
        confirm(
            &system.axioms().cloned().chain(instances).chain(query).collect_vec(),
            options,
            observer,
        )?;
    }
    Ok(proof)
}

/// Z3 has found the formulas contradictory.
fn confirm(formulas: &[Term], options: &Options, observer: &Observer) -> Result<(), Refusal> {
    match Smt::new(Solver::Cvc5, budget::effort(options)).check(formulas) {
        Ok(Answer::Sat) => return Err(Refusal::Disputed),
        Ok(Answer::Unsat(_)) => {}
        Err(_) => observer
            .remark("cvc5 could not settle every obligation, so some rest on Z3 alone".into()),
    }
    Ok(())
}

/// The goals as an invariant of their own, with what the solver cannot settle left open.
pub fn sketch(system: &System, goals: &[Goal], effort: u32) -> Result<Argument, Refusal> {
    argue(system, goals, &[], effort, true)
}

/// Lean's kernel has checked all of it, the open obligations too.
pub fn completed(argument: Argument, certification: &Certification) -> Option<Proved> {
    (certification.status == Certificate::Checked).then_some(Proved { argument })
}

/// Whether the rule holds, by this induction.
pub fn rule(signature: &Arc<Signature>, rule: &Rule, induction: &Induction, effort: u32) -> bool {
    let constants =
        rule.vars.iter().map(|var| Symbol::new("", vec![], var.ty).apply([])).collect_vec();
    let (denial, hypothesis) = ([!rule.at(&constants)], induction.hypothesis(rule, &constants));
    let instances = signature.theory.instances(
        &denial,
        hypothesis.as_ref().map(|rule| (rule, &constants[..])),
        induction.unfoldings,
    );
    let facts = instances.into_iter().map(|instance| instance.formula).collect_vec();
    solver::isolated(|| {
        matches!(
            Z3::new(signature, effort).check_given(&facts, &denial, &Limits::default()),
            Ok(Answer::Unsat(_))
        )
    })
}

pub fn is_valid(signature: &Arc<Signature>, fact: &Rule, effort: u32) -> bool {
    fact.body.is(true) || rule(signature, fact, &Induction::none(), effort)
}

fn argue(
    system: &System,
    goals: &[Goal],
    lemmas: &[Lemma],
    effort: u32,
    may_leave_open: bool,
) -> Result<Argument, Refusal> {
    let mut argument = Argument::unchecked(system, goals, lemmas);
    let available =
        argument.invariant.iter().chain(&system.well_formed).unique().cloned().collect_vec();
    let mut pending = std::mem::take(&mut argument.obligations);
    while !pending.is_empty() {
        let by_step = pending.into_iter().into_group_map_by(|obligation| obligation.action);
        let by_step = by_step
            .into_iter()
            .sorted_by_key(|(action, _)| *action)
            .map(|(_, group)| group)
            .enumerate()
            .collect_vec();
        // Only the first refusal is reported, so the steps after it need not be finished.
        let first_refused = AtomicUsize::new(usize::MAX);
        let discharge_all =
            |(number, group): &(usize, Vec<Obligation>)| -> Result<Vec<_>, Refusal> {
                solver::isolated(|| {
                    let mut solver = Focus::new(system, effort);
                    let wanted = group
                        .iter()
                        .take_while(|_| first_refused.load(Ordering::Relaxed) > *number);
                    let done: Result<_, _> = wanted
                        .map(|obligation| {
                            discharge(system, &mut solver, obligation, &available, may_leave_open)
                        })
                        .collect();
                    done.inspect_err(|_| _ = first_refused.fetch_min(*number, Ordering::Relaxed))
                })
            };
        let done: Vec<_> =
            threads::map(&by_step, discharge_all).into_iter().flatten_ok().try_collect()?;

        // A guarantee of the types that a proof has leant on joins the invariant, and is proved too.
        let used = done.iter().flat_map(|obligation| &obligation.support);
        let new =
            used.filter(|fact| !argument.invariant.contains(fact)).unique().cloned().collect_vec();
        pending = new.iter().flat_map(|conjunct| preservation(system, conjunct)).collect();
        argument.invariant.extend(new);
        argument.obligations.extend(done);
    }
    Ok(argument)
}

fn discharge(
    system: &System,
    solver: &mut Focus,
    obligation: &Obligation,
    invariant: &[Term],
    may_leave_open: bool,
) -> Result<Obligation, Refusal> {
    let step = obligation.action.map_or(&system.init, |action| &system.actions[action]);
    let assumed = if obligation.action.is_some() { invariant } else { &[] };
    if assumed.contains(&obligation.conclusion) {
        return Ok(Obligation {
            support: vec![obligation.conclusion.clone()],
            ..obligation.clone()
        });
    }
    let conjunct = || {
        if let Subject::Conjunct(conjunct) = &obligation.subject {
            Some(conjunct.clone())
        } else {
            None
        }
    };
    let support = match solver.check(
        assumed,
        obligation.takes_step.then_some(step),
        &!obligation.conclusion.clone(),
    ) {
        Err(_) if may_leave_open => {
            return Ok(Obligation {
                support: assumed.to_vec(),
                is_open: true,
                ..obligation.clone()
            });
        }
        Err(why) => return Err(Refusal::Undecided(why, conjunct())),
        Ok(Answer::Sat) => return Err(Refusal::NotInductive(step.name, conjunct())),
        // A conjunct outside the core may have suggested an instance that the proof needs.
        Ok(Answer::Unsat(_)) if !system.signature.theory.is_empty() => assumed.to_vec(),
        Ok(Answer::Unsat(core)) => {
            core.into_iter().filter_map(|position| assumed.get(position)).cloned().collect()
        }
    };
    Ok(Obligation { support, ..obligation.clone() })
}

/// Goals that hold in every state of a finite scope. No evidence is smaller than all those states,
/// so the explorer alone vouches for it.
pub struct Exhausted(());

pub fn exploration(exploration: &Exploration) -> Option<Exhausted> {
    exploration.is_complete().then_some(Exhausted(()))
}
