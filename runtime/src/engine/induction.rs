//! Whether facts are inductive, and which of them are, and are needed.

use itertools::Itertools;
use quorate_dsl::ir::{Instance, Value};

use super::{Evidence, Search};
use crate::clause::Lemma;
use crate::logic::Term;
use crate::lower::Form;
use crate::solver::{Answer, Rigour, Stopped};
use crate::trace::Call;

/// The budget for finding out whether one lemma is needed.
const MINIMISING_FUEL: u32 = 2000;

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
        Ok(self.audit(&[]).unwrap_or_else(Evidence::Refused))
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
        for rigour in
            [Rigour::Guess, Rigour::Decide].into_iter().skip(usize::from(!self.step.guesses()))
        {
            for (goal, query) in &queries {
                self.progress.0 = *goal;
                if rigour.ask(&mut self.step, query)? == Answer::Sat {
                    return Ok(Some((*goal, query.clone())));
                }
            }
        }
        Ok(None)
    }

    /// Whether no step breaks a goal at small sizes, given these lemmas.
    pub(super) fn seem_to_suffice(&mut self, lemmas: &[Lemma]) -> Result<bool, Stopped> {
        let hypotheses = self.hypotheses(lemmas);
        for breach in self.goals.iter().flat_map(|goal| self.transitions.breaches(goal)) {
            if self.step.guess(&[&hypotheses[..], &breach].concat())? == Answer::Sat {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The query for a step that breaks `fact`.
    pub(super) fn escape(&self, hypotheses: &[Term], fact: &Term) -> Vec<Term> {
        [hypotheses, &[self.transitions.relation.clone(), self.transitions.broken_after(fact)]]
            .concat()
    }

    /// Makes guesses cover a size at which a conjunct, or else a goal, fails. Says whether they grew.
    pub(super) fn grow(
        &mut self,
        lemmas: &[Lemma],
        conjunct: Option<&Term>,
    ) -> Result<bool, Stopped> {
        self.budget.observer.set_activity("growing the sizes".into());
        let (hypotheses, before) = (self.hypotheses(lemmas), self.step.bounds().to_vec());
        let queries = match conjunct {
            Some(fact) => vec![
                vec![self.transitions.initial.clone(), !fact.clone()],
                self.escape(&hypotheses, fact),
            ],
            None => self
                .goals
                .iter()
                .flat_map(|g| self.transitions.breaches(g))
                .map(|b| [&hypotheses[..], &b].concat())
                .collect(),
        };
        let mut has_grown = self.step.stretch(&queries)?;
        for query in queries.iter().take_while(|_| !has_grown).collect_vec() {
            if self.step.decide(query) == Ok(Answer::Sat) {
                self.step.smallest(query, &[])?;
            }
        }
        has_grown |= self.step.bounds() != before;
        if !has_grown && self.step.approximates() {
            self.step.approximate(false);
            has_grown = true;
        }
        self.start.follow(&self.step);
        Ok(has_grown)
    }

    /// The greatest part of the candidates that is inductive as long as the goals hold.
    pub(super) fn survivors(
        &mut self,
        candidates: Vec<Lemma>,
        rigour: Rigour,
    ) -> Result<Vec<Lemma>, Stopped> {
        self.budget.observer.set_activity("sifting clauses".into());
        let holds = |answer: Result<Answer, Stopped>| match answer {
            Err(Stopped::Solver(_)) => Ok(false),
            answer => Ok(answer? != Answer::Sat),
        };
        let mut alive = Vec::new();
        for lemma in candidates {
            if holds(
                rigour
                    .ask(&mut self.start, &[self.transitions.initial.clone(), !lemma.term.clone()]),
            )? {
                alive.push(lemma);
            }
        }
        loop {
            let (hypotheses, count) = (self.hypotheses(&alive), alive.len());
            for lemma in std::mem::take(&mut alive) {
                let query = self.escape(&hypotheses, &lemma.term);
                if holds(rigour.ask(&mut self.step, &query))? {
                    alive.push(lemma);
                }
            }
            if alive.len() == count {
                return Ok(alive);
            }
        }
    }

    /// A part of an invariant that is still inductive at small sizes, so that a person can read it.
    pub(super) fn minimise(&mut self, lemmas: Vec<Lemma>) -> Result<Vec<Lemma>, Stopped> {
        self.budget.observer.set_activity(format!("minimising {} clauses", lemmas.len()));
        let mut kept = lemmas.into_iter().sorted_by_key(|lemma| lemma.term.size).collect_vec();
        // The largest go first. Dropping one may take others with it, which only it supported.
        for candidate in kept.clone().iter().rev() {
            let rest = kept
                .iter()
                .filter(|lemma| lemma.formula != candidate.formula)
                .cloned()
                .collect_vec();
            match (rest.len() < kept.len())
                .then(|| self.budget.grant(MINIMISING_FUEL, || self.inductive_part(rest)))
            {
                Some(Ok(Some(smaller))) => kept = smaller,
                Some(Err(why @ (Stopped::Cancelled | Stopped::Clock(_)))) => return Err(why),
                _ => {}
            }
        }
        Ok(kept)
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
            return Ok(Some(
                used.into_iter().sorted().map(|index| lemmas[index].clone()).collect(),
            ));
        }
    }
}
