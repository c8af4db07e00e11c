//! UPDR: property-directed inference of universal invariants, or of their absence.
//!
//! Frame `i` is the goals and the clauses of level `i` or more. It holds in every state that is
//! reachable in `i` steps. A state of the last frame from which a goal can be broken is excluded by
//! a clause that denies part of its diagram, once each of its predecessors has been.

mod diagram;

use itertools::Itertools;
use quorate_dsl::options::Generalizer;
use serde_json::json;

use self::diagram::{Diagrams, Literal};
use super::{Evidence, Search};
use crate::clause::Lemma;
use crate::logic::{Structure, Symbol, Term};
use crate::solver::{Answer, Rigour, Stopped};

const FRAMES: u32 = 40;

struct Updr<'s, 'a> {
    search: &'s mut Search<'a>,
    diagrams: Diagrams<'a>,
    symbols: Vec<Symbol>,
    /// Each clause with the last frame that it is in.
    clauses: Vec<(Lemma, u32)>,
    last: u32,
}

/// What stands between a cube and a clause that denies it.
enum Obstacle {
    Reachable,
    /// This query found a predecessor.
    Predecessor(Vec<Term>),
}

impl Search<'_> {
    /// `known` is inductive as long as the goals hold, and they hold initially.
    ///
    /// The clauses of its last frame are left in `progress`.
    pub(super) fn updr(&mut self, known: Vec<Lemma>) -> Result<Evidence, Stopped> {
        let mut updr = Updr {
            diagrams: Diagrams::new(self.system, self.transitions.next.clone(), &mut self.samples),
            symbols: self.system.state.symbols().cloned().collect(),
            clauses: known.into_iter().map(|lemma| (lemma, u32::MAX)).collect(),
            last: 0,
            search: self,
        };
        let evidence = updr.run();
        let learnt = updr.lemmas(updr.last.max(1)).cloned().collect();
        self.progress.1 = learnt;
        evidence
    }
}

impl Updr<'_, '_> {
    fn run(&mut self) -> Result<Evidence, Stopped> {
        let limit = self.search.options.frames.unwrap_or(FRAMES);
        loop {
            while let Some((goal, query)) = self.search.breach(&self.frame(self.last))? {
                let state = self.search.step.smallest(&query, &self.symbols)?;
                if let Some(chain) = self.block(state)? {
                    let violation = self.search.small_violation(self.last + 1);
                    return Ok(violation.unwrap_or(Evidence::AbstractRun(goal, chain)));
                }
            }
            let sizes = (1..=self.last).map(|level| self.lemmas(level).count()).collect_vec();
            self.search
                .budget
                .observer
                .event("frame", || json!({ "frame": self.last, "clauses": sizes }));
            if let Some(level) = self.propagate()? {
                let lemmas = self.lemmas(level).cloned().collect_vec();
                // Small sizes may have made a clause look redundant.
                let fewer = self.search.minimise(lemmas.clone())?;
                return Ok(self
                    .search
                    .audit(&fewer)
                    .or_else(|_| self.search.audit(&lemmas))
                    .unwrap_or_else(Evidence::Refused));
            }
            if self.last == limit {
                return Err(Stopped::Frames(limit));
            }
            self.last += 1;
        }
    }

    fn lemmas(&self, level: u32) -> impl Iterator<Item = &Lemma> {
        self.clauses.iter().filter(move |(_, own)| *own >= level).map(|(lemma, _)| lemma)
    }

    fn frame(&self, level: u32) -> Vec<Term> {
        if level == 0 {
            vec![self.search.transitions.initial.clone()]
        } else {
            self.search.hypotheses(self.lemmas(level))
        }
    }

    /// Moves clauses to later frames. Gives a frame that has become equal to the next.
    fn propagate(&mut self) -> Result<Option<u32>, Stopped> {
        for level in 1..=self.last {
            for index in 0..self.clauses.len() {
                if self.clauses[index].1 == level {
                    self.push(index)?;
                }
            }
            if self.clauses.iter().all(|(_, own)| *own != level) {
                return Ok(Some(level));
            }
        }
        Ok(None)
    }

    fn push(&mut self, index: usize) -> Result<bool, Stopped> {
        let (lemma, level) = &self.clauses[index];
        let holds =
            match self.search.step.decide(&self.search.escape(&self.frame(*level), &lemma.term)) {
                Err(Stopped::Solver(_)) => false,
                answer => answer? != Answer::Sat,
            };
        self.clauses[index].1 += u32::from(holds);
        Ok(holds)
    }

    /// Excludes a state from the last frame, or gives the abstract run that leads to it.
    fn block(&mut self, state: Structure) -> Result<Option<Vec<Structure>>, Stopped> {
        let mut chain = vec![state];
        while let Some(state) = chain.last() {
            let level = self.last + 1 - chain.len() as u32;
            self.search.budget.observer.set_activity(format!(
                "frame {}, {} clauses",
                self.last,
                self.clauses.len()
            ));
            let obstacle =
                if level == 0 { Some(Obstacle::Reachable) } else { self.exclude(state, level)? };
            match obstacle {
                None => drop(chain.pop()),
                Some(Obstacle::Predecessor(query)) => {
                    chain.push(self.search.step.smallest(&query, &self.symbols)?)
                }
                Some(Obstacle::Reachable) => return Ok(Some(chain.into_iter().rev().collect())),
            }
        }
        Ok(None)
    }

    fn exclude(&mut self, state: &Structure, level: u32) -> Result<Option<Obstacle>, Stopped> {
        // A clause of the frame before may do, if it has become true of this one.
        for index in 0..self.clauses.len() {
            let (lemma, own) = &self.clauses[index];
            if *own == level - 1 && !state.holds(&lemma.term) && self.push(index)? {
                return Ok(None);
            }
        }
        let linear = self.search.options.generalizer.unwrap_or_default() == Generalizer::Linear;
        let diagram = self.diagrams.of(state, linear, &mut self.search.samples);
        if self.is_reached(&diagram) {
            return Ok(Some(Obstacle::Reachable));
        }
        let guesses = self.search.step.guesses();
        for rigour in [Rigour::Guess, Rigour::Decide].into_iter().skip(usize::from(!guesses)) {
            let core = match self.try_excluding(&diagram, level, rigour)? {
                Ok(core) => core,
                Err(obstacle) => return Ok(Some(obstacle)),
            };
            let cube = self.generalise(diagram.clone(), core, level, rigour)?;
            let admitted = rigour == Rigour::Decide
                || self.try_excluding(&cube, level, Rigour::Decide)?.is_ok();
            let lemma = self.search.samples.lemma(&self.diagrams.denial(&cube));
            let observer = self.search.budget.observer;
            observer.event(
                "clause",
                || json!({ "frame": level, "clause": lemma.rust, "admitted": admitted }),
            );
            if admitted {
                self.clauses.retain(|(other, own)| *own > level || other.formula != lemma.formula);
                self.clauses.push((lemma, level));
                while self.clauses[self.clauses.len() - 1].1 < self.last
                    && self.push(self.clauses.len() - 1)?
                {}
                break;
            }
        }
        Ok(None)
    }

    /// Whether some elements of a state that is known to be reachable satisfy the cube.
    fn is_reached(&mut self, cube: &[Literal]) -> bool {
        self.search.samples.refute(&self.diagrams.denial(cube)).is_some()
    }

    /// The literals that keep the cube out of the initial states and out of the frame's successors.
    fn try_excluding(
        &mut self,
        cube: &[Literal],
        level: u32,
        rigour: Rigour,
    ) -> Result<Result<Vec<Literal>, Obstacle>, Stopped> {
        let (before, after): (Vec<_>, Vec<_>) =
            cube.iter().map(|literal| self.diagrams.terms(literal)).unzip();
        let initially = [before, vec![self.search.transitions.initial.clone()]].concat();
        let Answer::Unsat(first) = rigour.ask(&mut self.search.start, &initially)? else {
            return Ok(Err(Obstacle::Reachable));
        };
        let query =
            [after, vec![self.search.transitions.relation.clone()], self.frame(level - 1)].concat();
        let Answer::Unsat(second) = rigour.ask(&mut self.search.step, &query)? else {
            return Ok(Err(Obstacle::Predecessor(query)));
        };
        Ok(Ok(first
            .into_iter()
            .chain(second)
            .filter_map(|position| cube.get(position))
            .cloned()
            .collect()))
    }

    /// Drops what it can from a cube that can be excluded, of which `core` is known to suffice.
    fn generalise(
        &mut self,
        mut cube: Vec<Literal>,
        mut core: Vec<Literal>,
        level: u32,
        rigour: Rigour,
    ) -> Result<Vec<Literal>, Stopped> {
        let use_cores = self.search.options.cores.unwrap_or(true);
        for group in self.diagrams.groups(&cube, if use_cores { &core } else { &[] }) {
            let candidate =
                cube.iter().filter(|literal| !group.contains(literal)).cloned().collect_vec();
            if candidate.len() == cube.len() {
                continue;
            }
            let verdict = if self.is_reached(&candidate) {
                "reachable"
            } else if use_cores && core.iter().all(|literal| !group.contains(literal)) {
                "excluded"
            } else {
                match self.try_excluding(&candidate, level, rigour) {
                    Ok(Ok(smaller)) => {
                        core = smaller;
                        "excluded"
                    }
                    Ok(Err(_)) => "refuted",
                    Err(Stopped::Solver(_)) => "undecided",
                    Err(why) => return Err(why),
                }
            };
            self.search.budget.observer.event(
                "candidate",
                || json!({ "frame": level, "literals": candidate.len(), "outcome": verdict }),
            );
            if verdict == "excluded" {
                cube = candidate;
            }
        }
        Ok(cube)
    }
}
