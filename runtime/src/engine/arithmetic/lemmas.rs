//! Which lemmas are inductive in one instance, and which of those are needed.

use itertools::Itertools;

use super::problem::Problem;
use crate::clause::Lemma;
use crate::logic::Term;
use crate::solver::{Answer, Smt, Stopped};

pub struct Sieve<'p> {
    problem: &'p Problem<'p>,
    smt: Smt,
    lemmas: Vec<Lemma>,
    facts: Vec<Term>,
}

impl<'p> Sieve<'p> {
    pub fn new(problem: &'p Problem<'p>, lemmas: Vec<Lemma>) -> Self {
        let lemmas = lemmas
            .into_iter()
            .unique_by(|lemma| lemma.formula.clone())
            .sorted_by_key(|lemma| lemma.term.size)
            .collect_vec();
        let facts = lemmas.iter().map(|lemma| problem.ground(&lemma.term)).collect();
        Self { problem, smt: problem.session(), lemmas, facts }
    }

    /// Those of the lemmas that suffice to contradict the formulas, if they do.
    fn refutes(
        &mut self,
        lemmas: &[usize],
        formulas: &[Term],
    ) -> Result<Option<Vec<usize>>, Stopped> {
        let query =
            lemmas.iter().map(|&lemma| &self.facts[lemma]).chain(formulas).cloned().collect_vec();
        Ok(match self.problem.ask(&mut self.smt, &query)? {
            Answer::Sat => None,
            Answer::Unsat(core) => Some(
                core.into_iter().filter_map(|position| lemmas.get(position)).copied().collect(),
            ),
        })
    }

    fn support(&mut self, lemmas: &[usize], lemma: usize) -> Result<Option<Vec<usize>>, Stopped> {
        self.refutes(lemmas, &[self.problem.step.clone(), !self.problem.next(&self.facts[lemma])])
    }

    fn inductive_part(&mut self, mut alive: Vec<usize>) -> Result<Vec<usize>, Stopped> {
        loop {
            let count = alive.len();
            for lemma in alive.clone() {
                if self.support(&alive, lemma)?.is_none() {
                    alive.retain(|&other| other != lemma);
                }
            }
            if alive.len() == count {
                return Ok(alive);
            }
        }
    }

    fn chosen(&self, positions: Vec<usize>) -> Vec<Lemma> {
        positions.into_iter().sorted().map(|position| self.lemmas[position].clone()).collect()
    }

    /// The greatest part that is inductive.
    pub fn survivors(mut self) -> Result<Vec<Lemma>, Stopped> {
        let mut initial = Vec::new();
        for lemma in 0..self.facts.len() {
            initial.extend(
                self.refutes(&[], &[self.problem.init.clone(), !self.facts[lemma].clone()])?
                    .map(|_| lemma),
            );
        }
        self.inductive_part(initial).map(|alive| self.chosen(alive))
    }

    /// What is inductive among these and rules out every bad end, as far as it is used for that.
    fn needed(&mut self, mut lemmas: Vec<usize>) -> Result<Option<Vec<usize>>, Stopped> {
        'shrink: loop {
            let mut used = Vec::new();
            for way in &self.problem.ways {
                let Some(core) = self.refutes(&lemmas, std::slice::from_ref(&way.formula))? else {
                    return Ok(None);
                };
                used.extend(core);
            }
            for done in 0.. {
                used = used.into_iter().unique().collect();
                let Some(&lemma) = used.get(done) else { break };
                let Some(core) = self.support(&lemmas, lemma)? else {
                    lemmas.retain(|&other| other != lemma);
                    continue 'shrink;
                };
                used.extend(core);
            }
            return Ok(Some(used));
        }
    }

    /// A part of an invariant from which no lemma can be dropped, as far as the fuel goes.
    pub fn minimise(mut self) -> Vec<Lemma> {
        self.problem
            .budget
            .observer
            .set_activity(format!("minimising {} clauses", self.lemmas.len()));
        let all = (0..self.lemmas.len()).collect_vec();
        let mut kept = self.needed(all.clone()).ok().flatten().unwrap_or(all.clone());
        for lemma in all.into_iter().rev() {
            let rest = kept.iter().copied().filter(|&other| other != lemma).collect_vec();
            if rest.len() < kept.len()
                && let Ok(Some(smaller)) = self.needed(rest)
            {
                kept = smaller;
            }
        }
        self.chosen(kept)
    }
}
