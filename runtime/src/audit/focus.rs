//! Z3's answer on an obligation, with help where it needs it.
//!
//! With sequences, instances of needless hypotheses run away. So Z3 gets only the instances that matter, of
//! the hypotheses that small structures need. Only its own `Unsat` ever counts.

use itertools::Itertools;

use crate::lean::{Hypothesis, instances};
use crate::logic::{Op, Term, Type, Window};
use crate::lower::{Step, System};
use crate::solver::{Answer, Finite, Limits, Session, Stopped, Z3};

const CONFLICTS: u64 = 1_000_000;
/// The part of the effort for a query that is likely to have a model.
const SHARE: u32 = 50;
const SIZES: [u32; 2] = [2, 3];

/// The most conditional values in one atom. The search for instances splits it into all their combinations.
const MAX_CONDITIONALS: usize = 10;

fn is_tangled(term: &Term) -> bool {
    fn conditionals(term: &Term) -> usize {
        let parts = term.args.iter().filter(|part| part.ty != Type::Bool).map(conditionals);
        parts.sum::<usize>() + usize::from(term.op == Op::Ite)
    }
    conditionals(term) > MAX_CONDITIONALS
}

pub struct Focus<'a> {
    system: &'a System,
    effort: u32,
    solver: Z3,
    /// For each size, as far as they have been needed.
    small: Vec<Finite>,
}

impl<'a> Focus<'a> {
    pub fn new(system: &'a System, effort: u32) -> Self {
        Self { system, effort, solver: Z3::new(&system.signature, effort), small: Vec::new() }
    }

    /// Whether the facts allow the step and the denial. With sequences, `Sat` may be a guess.
    pub fn check(
        &mut self,
        facts: &[Term],
        step: Option<&Step>,
        denial: &Term,
    ) -> Result<Answer, Stopped> {
        let given = [step.map_or(Term::bool(true), Step::relation), denial.clone()];
        let query = [facts, &given].concat();
        // Small structures have no reals.
        let is_focused = self.system.has_sequences()
            && !self.system.is_continuous()
            && !given[0].mentions(is_tangled);
        for level in (0..SIZES.len()).filter(|_| is_focused) {
            let core = match self.core(facts, &given, level) {
                Ok(Some(core)) => core,
                Ok(None) => {
                    return Z3::new(&self.system.signature, self.effort / SHARE)
                        .check(&query, &Limits::default())
                        .or(Ok(Answer::Sat));
                }
                Err(_) => break,
            };
            // A model may only need larger numbers, and then the search for instances would be in vain.
            let glance = || {
                Z3::new(&self.system.signature, self.effort / SHARE / 4)
                    .check(&query, &Limits::default())
            };
            if level == 0 && glance() == Ok(Answer::Sat) {
                return Ok(Answer::Sat);
            }
            // Small structures have no negative numbers, and so never need to be told that.
            let ranges = facts.iter().filter(|fact| self.system.well_formed.contains(fact));
            if let Some(used) = self.refute(core.iter().chain(ranges).chain([denial]), step) {
                return Ok(Answer::Unsat(
                    facts.iter().positions(|fact| used.contains(fact)).collect(),
                ));
            }
        }
        self.solver.check(&query, &Limits::default())
    }

    /// A least part of the facts that has no small model with what is given, unless they all have one.
    fn core(
        &mut self,
        facts: &[Term],
        given: &[Term],
        level: usize,
    ) -> Result<Option<Vec<Term>>, Stopped> {
        let signature = &self.system.signature;
        if self.small.len() == level {
            let free = |is_ordered: bool| SIZES[level] + u32::from(is_ordered);
            let bounds = signature
                .carriers
                .iter()
                .map(|own| own.fixed_size().unwrap_or(free(own.order.is_some())));
            self.small.push(Finite::new(
                signature,
                &bounds.collect_vec(),
                Window::new(&self.system.model),
                CONFLICTS,
            ));
        }
        let mut ask = |kept: &[Term]| match self.small[level]
            .check(&[kept, given].concat(), &Limits::default())?
        {
            Answer::Sat => Ok(None),
            Answer::Unsat(core) => Ok(Some(
                core.into_iter().filter_map(|position| kept.get(position)).cloned().collect_vec(),
            )),
        };
        let Some(mut core) = ask(facts)? else { return Ok(None) };
        for spare in core.clone().iter().sorted_by_key(|fact| fact.size).rev() {
            let rest = core.iter().filter(|fact| *fact != spare).cloned().collect_vec();
            if rest.len() < core.len() {
                core = ask(&rest)?.unwrap_or(core);
            }
        }
        Ok(Some(core))
    }

    /// Those of the formulas that contradict the step.
    fn refute<'t>(
        &'t self,
        formulas: impl Iterator<Item = &'t Term>,
        step: Option<&Step>,
    ) -> Option<Vec<Term>> {
        let formulas = formulas
            .chain(self.system.axioms())
            .map(|formula| Hypothesis::new(formula, String::new()));
        let hypotheses = formulas
            .chain(step.into_iter().flat_map(|step| Hypothesis::of_step(step, |_| String::new())));
        let (used, ground) = instances(&self.system.signature, hypotheses.collect(), self.effort)?;
        let mut solver = Z3::new(&self.system.signature.without_theories().into(), self.effort);
        matches!(solver.check(&ground, &Limits::default()), Ok(Answer::Unsat(_))).then_some(used)
    }
}
