//! The searches. Each returns evidence, which only the audit can turn into a verdict.

mod bmc;
mod induction;
mod transitions;
mod updr;
mod walks;

use quorate_dsl::options::{Engine, Options};

pub use bmc::some_start;
pub use induction::Cti;
use transitions::Transitions;
pub use walks::Walks;

use crate::budget::Budget;
use crate::clause::Lemma;
use crate::logic::{Structure, Term};
use crate::lower::{Goal, System};
use crate::solver::{Oracle, Stopped};
use crate::trace::Trace;

/// How deep `engine = bmc` looks, and the others once they know that they cannot find a proof.
const DEPTH: u32 = 12;

/// The number of a goal is its position among those that the search was given.
pub enum Evidence {
    /// With these, all the goals are inductive.
    Invariant(Vec<Lemma>),
    Violation(usize, Trace),
    /// Each state is inside a successor of the one before, and the first is inside a reachable one.
    AbstractRun(usize, Vec<Structure>),
    NotInductive(usize, Box<Cti>),
    /// No goal is violated within this many steps.
    Bounded(u32),
    Stopped {
        goal: usize,
        why: Stopped,
        learnt: Vec<Lemma>,
    },
}

pub struct Search<'a> {
    system: &'a System,
    options: &'a Options,
    budget: &'a Budget<'a>,
    goals: &'a [Goal],
    walks: &'a Walks,
    transitions: Transitions,
    /// For queries about initial states.
    start: Oracle<'a>,
    /// For queries about steps.
    step: Oracle<'a>,
    /// What may be assumed of the state before a step: the goals, and the types' guarantees.
    assumed: Vec<Term>,
    /// The goal that is being worked on, and the best guess at what is true so far.
    progress: (usize, Vec<Lemma>),
    /// Whether it took more than checking what was given.
    pub searched: bool,
}

impl<'a> Search<'a> {
    pub fn new(
        system: &'a System,
        goals: &'a [Goal],
        walks: &'a Walks,
        options: &'a Options,
        budget: &'a Budget,
    ) -> Self {
        let assumed =
            goals.iter().flat_map(Goal::state_facts).chain(&system.well_formed).cloned().collect();
        Self {
            system,
            options,
            budget,
            goals,
            walks,
            transitions: Transitions::new(system),
            start: Oracle::new(system, budget),
            step: Oracle::new(system, budget),
            assumed,
            progress: (0, Vec::new()),
            searched: false,
        }
    }

    /// `hints` are lemmas that once held. Those that still do are the starting point.
    pub fn run(&mut self, hints: &[Lemma]) -> Evidence {
        let evidence = match self.options.engine.unwrap_or_default() {
            Engine::Induction => self.induction(),
            Engine::Bmc => self.bmc(self.depth()),
            Engine::Updr | Engine::Auto => self.infer(hints),
        };
        evidence.unwrap_or_else(|why| {
            let (goal, learnt) = std::mem::take(&mut self.progress);
            Evidence::Stopped { goal, why, learnt }
        })
    }

    fn depth(&self) -> u32 {
        self.options.depth.unwrap_or(DEPTH)
    }

    fn infer(&mut self, hints: &[Lemma]) -> Result<Evidence, Stopped> {
        let seen = self
            .goals
            .iter()
            .enumerate()
            .find_map(|(g, goal)| Some((g, self.walks.violations.get(goal.name)?)));
        if let Some((goal, trace)) = seen {
            self.searched = true;
            return Ok(Evidence::Violation(goal, self.shorten(goal, trace)));
        }
        if let Some(violation) = self.violation_at_start()? {
            return Ok(violation);
        }
        let known = self.survivors(hints.to_vec())?;
        if self.broken_goal(&known)?.is_none() {
            return Ok(Evidence::Invariant(known));
        }
        self.searched = true;
        let evidence = self.updr(known);
        if let Ok(Evidence::Invariant(lemmas)) = evidence {
            return Ok(Evidence::Invariant(self.minimise(lemmas)));
        }
        // A short run may explain why there is no proof, and is worth a budget of its own.
        let budget = Budget::new(self.options, self.budget.observer);
        match evidence {
            Ok(Evidence::Violation(..)) | Err(Stopped::Cancelled) => evidence,
            _ if self.options.engine == Some(Engine::Updr) => evidence,
            _ => self.small_violation(&budget, self.depth()).map_or(evidence, Ok),
        }
    }
}
