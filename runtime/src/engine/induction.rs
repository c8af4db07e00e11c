//! Whether facts are inductive, and which of them are, and are needed.

use itertools::Itertools;
use quorate_dsl::ir::{Instance, Value};

use super::{Evidence, Search};
use crate::clause::Lemma;
use crate::logic::Term;
use crate::lower::Form;
use crate::solver::{Answer, Stopped};
use crate::trace::Call;

/// A counterexample to induction: a state that meets every fact, and a call that breaks a goal.
pub struct Cti {
    pub instance: Instance,
    pub state: Value,
    pub call: Call,
}

impl Search<'_> {
    pub(super) fn induction(&mut self) -> Result<Evidence, Stopped> {
        if let Some(violation) = self.violation_at_start()? {
            return Ok(violation);
        }
        for goal in 0..self.goals.len() {
            self.progress.0 = goal;
            if let Some(cti) = self.cti(goal, &[])? {
                return Ok(Evidence::NotInductive(goal, Box::new(cti)));
            }
        }
        Ok(Evidence::Invariant(Vec::new()))
    }

    pub(super) fn hypotheses<'l>(&self, lemmas: impl IntoIterator<Item = &'l Lemma>) -> Vec<Term> {
        lemmas.into_iter().map(|lemma| &lemma.term).chain(&self.assumed).cloned().collect()
    }

    /// A smallest counterexample to induction for the goal.
    pub fn cti(&mut self, goal: usize, lemmas: &[Lemma]) -> Result<Option<Cti>, Stopped> {
        let (system, hypotheses) = (self.system, self.hypotheses(lemmas));
        let mut found = Vec::new();
        for (requirement, (index, action)) in self.goals[goal]
            .requirements
            .iter()
            .cartesian_product(system.actions.iter().enumerate())
        {
            let broken = !requirement.formula.clone();
            let breach = match requirement.form {
                Form::State => vec![action.relation(), broken.rename(&action.changes)],
                Form::Step => vec![action.relation(), broken.rename(&action.keeps)],
                Form::Call(called) if called == index => vec![broken],
                Form::Call(_) | Form::Start => continue,
            };
            let query = [hypotheses.clone(), breach].concat();
            match self.step.decide(&query) {
                Ok(Answer::Sat) => {
                    let symbols =
                        system.state.symbols().cloned().chain(action.params()).collect_vec();
                    found.push((index, self.step.smallest(&query, &symbols)?));
                }
                Err(why) if found.is_empty() => return Err(why),
                _ => {}
            }
        }
        let smallest =
            found.into_iter().min_by_key(|(_, structure)| structure.sizes.iter().sum::<u32>());
        Ok(smallest.map(|(action, structure)| {
            let read = |layout: &crate::lower::Layout| layout.read(&system.signature, &structure);
            let call = Call {
                action,
                arguments: system.actions[action].arguments.iter().map(read).collect(),
            };
            Cti {
                instance: system.signature.instance(&structure),
                state: read(&system.state),
                call,
            }
        }))
    }

    /// A goal that some step can break from a state that meets these hypotheses, with the query.
    pub(super) fn breach(
        &mut self,
        hypotheses: &[Term],
    ) -> Result<Option<(usize, Vec<Term>)>, Stopped> {
        let breaches = |(index, goal)| {
            self.transitions
                .breaches(goal)
                .into_iter()
                .map(move |way| (index, [hypotheses, &way].concat()))
        };
        let queries = self.goals.iter().enumerate().flat_map(breaches).collect_vec();
        for certain in [false, true].into_iter().skip(usize::from(!self.step.guesses())) {
            for (goal, query) in &queries {
                self.progress.0 = *goal;
                if (if certain { self.step.decide(query) } else { self.step.guess(query) })?
                    == Answer::Sat
                {
                    return Ok(Some((*goal, query.clone())));
                }
            }
        }
        Ok(None)
    }

    pub(super) fn broken_goal(&mut self, lemmas: &[Lemma]) -> Result<Option<usize>, Stopped> {
        Ok(self.breach(&self.hypotheses(lemmas))?.map(|(goal, _)| goal))
    }

    /// The query for a step that breaks `fact`.
    pub(super) fn escape(&self, hypotheses: &[Term], fact: &Term) -> Vec<Term> {
        [hypotheses, &[self.transitions.relation.clone(), !self.transitions.after(fact)]].concat()
    }

    /// The greatest part of the candidates that is inductive as long as the goals hold.
    pub(super) fn survivors(&mut self, candidates: Vec<Lemma>) -> Result<Vec<Lemma>, Stopped> {
        let holds = |answer: Result<Answer, Stopped>| match answer {
            Err(Stopped::Solver(_)) => Ok(false),
            answer => Ok(answer? != Answer::Sat),
        };
        let mut alive = Vec::new();
        for lemma in candidates {
            if holds(self.start.decide(&[self.transitions.initial.clone(), !lemma.term.clone()]))? {
                alive.push(lemma);
            }
        }
        loop {
            let (hypotheses, count) = (self.hypotheses(&alive), alive.len());
            for lemma in std::mem::take(&mut alive) {
                if holds(self.step.decide(&self.escape(&hypotheses, &lemma.term)))? {
                    alive.push(lemma);
                }
            }
            if alive.len() == count {
                return Ok(alive);
            }
        }
    }

    /// An inductive part of an inductive invariant, so that a person can read it.
    pub(super) fn minimise(&mut self, lemmas: Vec<Lemma>) -> Vec<Lemma> {
        self.budget.observer.set_activity(format!("minimising {} clauses", lemmas.len()));
        let mut kept = lemmas.into_iter().sorted_by_key(|lemma| lemma.term.size).collect_vec();
        let mut needed = 0;
        // The largest go first. Dropping one may take others with it, which only it supported.
        while needed < kept.len() {
            let mut rest = kept.clone();
            rest.remove(kept.len() - 1 - needed);
            match self.inductive_part(rest) {
                Ok(Some(smaller)) => (kept, needed) = (smaller, 0),
                Ok(None) | Err(Stopped::Solver(_)) => needed += 1,
                Err(_) => break,
            }
        }
        kept
    }

    /// What is left of the lemmas that is inductive with the goals and that they depend on.
    fn inductive_part(&mut self, mut lemmas: Vec<Lemma>) -> Result<Option<Vec<Lemma>>, Stopped> {
        let breaches =
            self.goals.iter().flat_map(|goal| self.transitions.breaches(goal)).collect_vec();
        'shrink: loop {
            let hypotheses = self.hypotheses(&lemmas);
            let mut used: Vec<usize> = Vec::new();
            for position in 0usize.. {
                let lemma = position.checked_sub(breaches.len()).map(|i| used.get(i).copied());
                let query = match lemma {
                    None => [&hypotheses[..], &breaches[position]].concat(),
                    Some(Some(lemma)) => self.escape(&hypotheses, &lemmas[lemma].term),
                    Some(None) => break,
                };
                match (self.step.guess(&query)?, lemma.flatten()) {
                    (Answer::Sat, None) => return Ok(None),
                    (Answer::Sat, Some(lemma)) => {
                        lemmas.remove(lemma);
                        continue 'shrink;
                    }
                    (Answer::Unsat(core), _) => {
                        let new = core
                            .into_iter()
                            .filter(|i| *i < lemmas.len() && !used.contains(i))
                            .collect_vec();
                        used.extend(new);
                    }
                }
            }
            let part = used.into_iter().sorted().map(|index| lemmas[index].clone()).collect_vec();
            return Ok(self.is_inductive(&part)?.then_some(part));
        }
    }

    fn is_inductive(&mut self, lemmas: &[Lemma]) -> Result<bool, Stopped> {
        let hypotheses = self.hypotheses(lemmas);
        for lemma in lemmas {
            if self.step.decide(&self.escape(&hypotheses, &lemma.term))? == Answer::Sat {
                return Ok(false);
            }
        }
        Ok(self.breach(&hypotheses)?.is_none())
    }
}
