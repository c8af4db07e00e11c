//! A Rust model that is a threshold automaton.

use itertools::Itertools;

use super::{Evidence, Search};
use crate::clause::Lemma;
use crate::logic::{Rule, Term};
use crate::lower::Form;
use crate::threshold::{Automaton, Found, Moment};

impl Search<'_> {
    /// `None` if the model has no `Counts`, is no automaton, or is left undecided.
    pub(super) fn as_automaton(&mut self, hints: &[Lemma]) -> Option<Evidence> {
        let (system, budget) = (self.system, self.budget);
        system.model.state.any(|ty| ty.counted().is_some()).then_some(())?;
        let decline = |why: String| {
            budget.observer.remark(format!(
                "the general engines have taken over from the one for threshold automata, as {why}"
            ))
        };
        let automaton = Automaton::new(system).map_err(decline).ok()?;
        if let Some(proof) =
            self.check(&[]).or_else(|| hints.first().and_then(|_| self.check(hints)))
        {
            return Some(proof);
        }
        self.searched = true;
        if let Some(violation) = self.violation_at_start().ok()? {
            return Some(violation);
        }
        let mut proofs = Vec::new();
        for (position, goal) in self.goals.iter().enumerate() {
            for requirement in
                goal.requirements.iter().filter(|requirement| requirement.form != Form::Start)
            {
                for (broken, call) in automaton.breaches(requirement)? {
                    let moments = [Term::bool(true), broken].map(Moment::new);
                    match budget
                        .grant(budget.left() / 2, || automaton.search(&moments, budget))
                        .ok()?
                    {
                        Found::Nothing(proof) => proofs.push(proof),
                        Found::Run(mut trace, _) => {
                            trace.calls.extend(call);
                            return Some(Evidence::Violation(position, trace));
                        }
                    }
                }
            }
        }
        let starts = self
            .goals
            .iter()
            .flat_map(|goal| &goal.requirements)
            .filter(|requirement| requirement.form == Form::Start);
        let mut starts =
            starts.map(|requirement| requirement.formula.clone()).collect_vec().into_iter();
        starts
            .all(|fact| {
                crate::audit::is_valid(
                    &system.signature,
                    &Rule { vars: Vec::new(), body: fact },
                    budget.effort,
                )
            })
            .then_some(())?;
        let invariant = self
            .wants_invariant
            .then(|| budget.grant(budget.fuel / 8, || self.arithmetic(hints.to_vec())).ok());
        Some(
            invariant
                .flatten()
                .filter(|found| matches!(found, Evidence::Proof(_)))
                .unwrap_or(Evidence::Excluded(proofs)),
        )
    }
}
