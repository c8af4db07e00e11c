//! IC3 with implicit predicate abstraction, after Cimatti, Griggio, Mover and Tonetta (TACAS 2014).
//!
//! Frames are clauses over a flag for each predicate, and a step links the flags before and after it
//! through any concrete states that fit them. An abstract run that no concrete one follows yields
//! interpolants, whose atoms become predicates. A clause holds of all elements of a plain sort alike.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde_json::json;

use super::Found;
use super::predicates::{Instance, Predicates};
use super::problem::{Problem, Way};
use crate::clause::{AtomKind, Lemma};
use crate::logic::{Symbol, Term, Type};
use crate::solver::{self, Answer, Interpolants, Smt, Stopped};
use crate::trace::Trace;

/// A predicate by its position, and its truth.
type Literal = (usize, bool);
type Cube = Vec<Literal>;
/// A carrier, and a position in it.
type Element = (usize, i128);

struct Flag {
    instance: Instance,
    elements: Vec<Element>,
    meaning: Term,
    /// For the state, and for the next one.
    flags: [Term; 2],
    /// Whether it says which element something is, so that its falsehood adds nothing to a whole state.
    is_value: bool,
}

pub struct Ic3 {
    smt: Smt,
    flags: Vec<Flag>,
    positions: FxHashMap<Instance, usize>,
    atoms_seen: usize,
    /// Each switches on the clauses of its level. The first stands for the initial states.
    levels: Vec<Term>,
    /// Each cube that is excluded, with the last frame that it is excluded from.
    excluded: Vec<(Cube, usize)>,
}

fn fresh_flag() -> Term {
    Symbol::new("", vec![], Type::Bool).apply([])
}

/// A part of `more` that suffices with `given`, as all of it does, and from which nothing can be dropped.
/// Earlier literals are preferred. This is Junker's QuickXplain (AAAI 2004).
fn least(
    given: &[Literal],
    more: &[Literal],
    suffices: &mut impl FnMut(&[Literal]) -> Result<bool, Stopped>,
) -> Result<Cube, Stopped> {
    if more.len() <= 1 {
        return Ok(more.to_vec());
    }
    let (early, late) = more.split_at(more.len() / 2);
    let mut beside = |known: &[Literal], rest| {
        let given = [given, known].concat();
        if !known.is_empty() && suffices(&given)? {
            Ok(Vec::new())
        } else {
            least(&given, rest, suffices)
        }
    };
    let late = beside(early, late)?;
    Ok([beside(&late, early)?, late].concat())
}

impl Ic3 {
    pub fn new(problem: &Problem) -> Self {
        let (smt, levels) = (problem.session(), vec![problem.init.clone()]);
        Self {
            smt,
            flags: Vec::new(),
            positions: FxHashMap::default(),
            atoms_seen: 0,
            levels,
            excluded: Vec::new(),
        }
    }

    /// After a stop for lack of fuel, it can be called again.
    pub fn run(
        &mut self,
        problem: &Problem,
        predicates: &mut Predicates,
        interpolants: &mut Interpolants,
    ) -> Result<Found, Stopped> {
        self.track(problem, predicates);
        loop {
            for way in &problem.ways {
                while let Some(chain) = self.counterexample(problem, predicates, way)? {
                    match self.refine(problem, predicates, interpolants, &chain, way)? {
                        Some(trace) => return Ok(Found::Run(way.goal, trace)),
                        None if self.track(problem, predicates) => {}
                        None => return Err(Stopped::Language),
                    }
                }
            }
            if let Some(level) = self.propagate(problem)? {
                let lasting = self.excluded.iter().filter(|(_, own)| *own > level);
                return Ok(Found::Invariant(
                    lasting.map(|(cube, _)| self.lemma(problem, predicates, cube)).collect(),
                ));
            }
        }
    }

    /// An invariant that holds in these regions, whose union is one. Each is a discrete state with bounds
    /// on clocks, and the predicates can tell it. A state that is in the way lies outside them all, so it is
    /// excluded with as much around it as does too.
    pub fn cover(
        mut self,
        problem: &Problem,
        predicates: &Predicates,
        regions: &[[Term; 2]],
    ) -> Result<Vec<Lemma>, Stopped> {
        self.track(problem, predicates);
        let mut reachable = problem.session();
        let flags = self.flags.iter().map(|flag| flag.flags[0].equals(&flag.meaning));
        reachable.assert(
            &Term::all(flags)
                .and(&Term::any(regions.iter().map(|[state, clocks]| state.and(clocks)))),
        );
        let mut pending = problem.ways.iter().map(|way| vec![way.formula.clone()]).collect_vec();
        let mut lemmas = Vec::new();
        while let Some(query) = pending.last().cloned() {
            if problem.ask(&mut self.smt, &query)? != Answer::Sat {
                pending.pop();
                continue;
            }
            problem.budget.observer.set_activity(format!(
                "{} clauses from {} zones",
                lemmas.len(),
                regions.len()
            ));
            let state = self.state()?;
            let mut is_outside = |cube: &[Literal]| {
                Ok::<_, Stopped>(
                    problem.ask(&mut reachable, &self.literals(cube, 0))? != Answer::Sat,
                )
            };
            if !is_outside(&state)? {
                return Err(Stopped::Language);
            }
            let order = |&(flag, truth): &Literal| {
                (
                    self.flags[flag].meaning.mentions(|part| part.ty == Type::Real),
                    self.flags[flag].meaning.size,
                    !truth,
                )
            };
            let cube = least(
                &[],
                &state.into_iter().sorted_by_cached_key(order).collect_vec(),
                &mut is_outside,
            )?;
            for image in self.images(problem, &cube) {
                self.smt.assert(&!Term::all(self.literals(&image, 0)));
            }
            pending.insert(0, [self.literals(&cube, 1), vec![problem.step.clone()]].concat());
            lemmas.push(self.lemma(problem, predicates, &cube));
        }
        Ok(lemmas)
    }

    fn lemma(&self, problem: &Problem, predicates: &Predicates, cube: &[Literal]) -> Lemma {
        let literals = cube.iter().map(|&(flag, truth)| (&self.flags[flag].instance, truth));
        predicates.denial(problem.grounding.sizes(), &literals.collect_vec())
    }

    /// Gives each new predicate its flags, and says whether there were any.
    fn track(&mut self, problem: &Problem, predicates: &Predicates) -> bool {
        let count = self.flags.len();
        for (instance, meaning) in predicates.instances(problem.grounding, self.atoms_seen) {
            let known = self.flags.iter().position(|flag| flag.meaning == meaning);
            self.positions.insert(instance.clone(), known.unwrap_or(self.flags.len()));
            if known.is_none() {
                let (atom, flags) = (&predicates.atoms[instance.0], [fresh_flag(), fresh_flag()]);
                self.smt.assert(
                    &flags[0].equals(&meaning).and(&flags[1].equals(&problem.next(&meaning))),
                );
                let elements = atom.kinds.iter().copied().zip(instance.1.clone()).collect();
                let is_value = matches!(atom.kind, AtomKind::Value | AtomKind::Payload);
                self.flags.push(Flag { instance, elements, meaning, flags, is_value });
            }
        }
        self.atoms_seen = predicates.atoms.len();
        self.flags.len() > count
    }

    fn last(&self) -> usize {
        self.levels.len() - 1
    }

    fn frame(&self, level: usize) -> Vec<Term> {
        self.levels[level..=if level == 0 { 0 } else { self.last() }].to_vec()
    }

    fn literals(&self, cube: &[Literal], state: usize) -> Vec<Term> {
        cube.iter().map(|&(flag, truth)| self.flags[flag].flags[state].with_sign(truth)).collect()
    }

    /// The state in the model of the last query.
    fn state(&mut self) -> Result<Cube, Stopped> {
        let values =
            self.smt.values(&self.flags.iter().map(|flag| flag.flags[0].clone()).collect_vec())?;
        let literals = values.into_iter().map(|value| value != 0).enumerate();
        Ok(literals.filter(|&(flag, truth)| truth || !self.flags[flag].is_value).collect())
    }

    /// Excludes the states of the last frame that end badly, or gives an abstract run to one.
    fn counterexample(
        &mut self,
        problem: &Problem,
        predicates: &Predicates,
        way: &Way,
    ) -> Result<Option<Vec<Cube>>, Stopped> {
        let mut chain: Vec<Cube> = Vec::new();
        loop {
            let (last, observer) = (self.last(), problem.budget.observer);
            observer.set_activity(format!(
                "frame {last}, {} clauses, {} predicates",
                self.excluded.len(),
                self.flags.len()
            ));
            let Some(cube) = chain.last().cloned() else {
                let query = [self.frame(last), vec![way.formula.clone()]].concat();
                match problem.ask(&mut self.smt, &query)? {
                    Answer::Sat => chain.push(self.state()?),
                    Answer::Unsat(_) => return Ok(None),
                }
                continue;
            };
            let level = last + 1 - chain.len();
            if level == 0 || self.core(problem, &cube, 0)?.is_none() {
                return Ok(Some(chain.into_iter().rev().collect()));
            } else if self.core(problem, &cube, level)?.is_none() {
                chain.push(self.state()?);
                continue;
            }
            let (cube, mut level) = (self.generalise(problem, predicates, cube, level)?, level);
            while level < last && self.core(problem, &cube, level + 1)?.is_some() {
                level += 1;
            }
            self.exclude(problem, cube, level);
            chain.pop();
        }
    }

    /// Literals that keep the cube out of the initial states, or out of the successors of the frame before.
    fn core(
        &mut self,
        problem: &Problem,
        cube: &[Literal],
        level: usize,
    ) -> Result<Option<Cube>, Stopped> {
        let query = match level {
            0 => [self.literals(cube, 0), self.frame(0)].concat(),
            _ => {
                let outside = !Term::all(self.literals(cube, 0));
                [self.literals(cube, 1), self.frame(level - 1), vec![problem.step.clone(), outside]]
                    .concat()
            }
        };
        Ok(match problem.ask(&mut self.smt, &query)? {
            Answer::Sat => None,
            Answer::Unsat(core) => {
                Some(core.into_iter().filter_map(|position| cube.get(position)).copied().collect())
            }
        })
    }

    /// A part of the cube that can be excluded from the frame, if the cube can.
    fn shrink(
        &mut self,
        problem: &Problem,
        cube: &[Literal],
        level: usize,
    ) -> Result<Option<Cube>, Stopped> {
        let Some(first) = self.core(problem, cube, 0)? else { return Ok(None) };
        let Some(second) = self.core(problem, cube, level)? else { return Ok(None) };
        Ok(Some(
            cube.iter()
                .filter(|literal| first.contains(literal) || second.contains(literal))
                .copied()
                .collect(),
        ))
    }

    /// Whole elements go first, and then numbers, so that the clause is likely to hold at other sizes too.
    fn generalise(
        &mut self,
        problem: &Problem,
        predicates: &Predicates,
        mut cube: Cube,
        level: usize,
    ) -> Result<Cube, Stopped> {
        let elements = cube
            .iter()
            .flat_map(|(flag, _)| self.flags[*flag].elements.clone())
            .unique()
            .collect_vec();
        for element in elements {
            let rest = cube
                .iter()
                .filter(|(flag, _)| !self.flags[*flag].elements.contains(&element))
                .copied()
                .collect_vec();
            if self.shrink(problem, &rest, level)?.is_some() {
                cube = rest;
            }
        }
        let finite = cube
            .iter()
            .filter(|(flag, _)| !predicates.is_numeric(self.flags[*flag].instance.0))
            .copied()
            .collect_vec();
        for candidate in [finite, cube.clone()].into_iter().dedup() {
            if let Some(smaller) = self.shrink(problem, &candidate, level)? {
                cube = smaller;
                break;
            }
        }
        for literal in cube.clone().into_iter().rev() {
            let rest = cube.iter().filter(|&&other| other != literal).copied().collect_vec();
            if rest.len() < cube.len()
                && let Some(smaller) = self.shrink(problem, &rest, level)?
            {
                cube = smaller;
            }
        }
        Ok(cube)
    }

    /// The cube with its elements of plain sorts renamed in every way.
    fn images(&self, problem: &Problem, cube: &[Literal]) -> Vec<Cube> {
        let (carriers, sizes) =
            (&problem.grounding.system.signature.carriers, problem.grounding.sizes());
        let used = cube.iter().flat_map(|(flag, _)| self.flags[*flag].elements.clone());
        let used = used
            .filter(|(carrier, _)| carriers[*carrier].order.is_none())
            .sorted()
            .dedup()
            .collect_vec();
        let choices = used
            .chunk_by(|a, b| a.0 == b.0)
            .map(|group| (0..i128::from(sizes[group[0].0])).permutations(group.len()));
        let rename = |targets: Vec<Vec<i128>>| {
            let targets = targets.concat();
            let image = |&(flag, truth): &Literal| {
                let Flag { instance: (atom, _), elements, .. } = &self.flags[flag];
                let at = elements.iter().map(|element| {
                    used.binary_search(element).map_or(element.1, |position| targets[position])
                });
                Some((*self.positions.get(&(*atom, at.collect()))?, truth))
            };
            Some(cube.iter().map(image).collect::<Option<Vec<_>>>()?.into_iter().sorted().collect())
        };
        choices.multi_cartesian_product().filter_map(rename).unique().collect()
    }

    fn exclude(&mut self, problem: &Problem, cube: Cube, level: usize) {
        let images = self.images(problem, &cube);
        let clauses = images.iter().map(|image| !Term::all(self.literals(image, 0)));
        self.smt.assert(&self.levels[level].implies(&Term::all(clauses)));
        let is_covered = |other: &Cube| {
            images.iter().any(|image| image.iter().all(|literal| other.contains(literal)))
        };
        self.excluded.retain(|(other, own)| *own > level || !is_covered(other));
        self.excluded.push((cube, level));
    }

    /// Opens a frame, and moves clauses on. Gives a level that has none left.
    fn propagate(&mut self, problem: &Problem) -> Result<Option<usize>, Stopped> {
        let sizes = (1..=self.last())
            .map(|level| self.excluded.iter().filter(|(_, own)| *own >= level).count());
        problem
            .budget
            .observer
            .event("frame", || json!({ "frame": self.last(), "clauses": sizes.collect_vec() }));
        self.levels.push(fresh_flag());
        for level in 1..self.last() {
            for entry in self.excluded.clone().into_iter().filter(|(_, own)| *own == level) {
                if self.excluded.contains(&entry)
                    && self.core(problem, &entry.0, level + 1)?.is_some()
                {
                    self.exclude(problem, entry.0, level + 1);
                }
            }
            if self.excluded.iter().all(|(_, own)| *own != level) {
                return Ok(Some(level));
            }
        }
        Ok(None)
    }

    /// A concrete run along the abstract one. If there is none, it learns predicates that say why.
    fn refine(
        &mut self,
        problem: &Problem,
        predicates: &mut Predicates,
        interpolants: &mut Interpolants,
        chain: &[Cube],
        way: &Way,
    ) -> Result<Option<Trace>, Stopped> {
        let meaning = |cube: &Cube| {
            Term::all(cube.iter().map(|&(flag, truth)| self.flags[flag].meaning.with_sign(truth)))
        };
        let last = chain.len() - 1;
        let parts = chain.iter().enumerate().map(|(position, cube)| {
            problem.arrival(position).and(&problem.at(&meaning(cube), position))
        });
        let (mut parts, mut smt) = (parts.collect_vec(), problem.blank_session());
        if problem.ask(&mut smt, &[Term::all(parts.clone()), problem.at(&way.formula, last)])?
            == Answer::Sat
        {
            return problem.trace(&mut smt, last, way).map(Some);
        }
        // No interpolator takes a quantifier, so it is eliminated here, within the last abstract state alone.
        parts.push(problem.at(
            &solver::eliminate(&way.formula.and(&meaning(&chain[last])), problem.budget.effort)?,
            last,
        ));
        let mut reached = Term::bool(true);
        for position in 0..=last {
            reached = interpolants.between(
                &reached.and(&parts[position]),
                &Term::all(parts[position + 1..].to_vec()),
            )?;
            predicates.learn(problem.grounding, &problem.now(&reached, position));
            if reached.is(false) {
                break;
            }
        }
        Ok(None)
    }
}
