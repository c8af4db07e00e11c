//! The strongest invariant made of the goals and of clauses with two comparisons, cut down to what the goals need.

use itertools::Itertools;

use super::formulas::{Implication, Renaming};
use super::templates::{Atom, Language};
use super::{Lockstep, Search};
use crate::logic::{Structure, Term};
use crate::solver::{Query, Stopped};

#[derive(Clone)]
pub struct Clause {
    pub term: Term,
    /// It is empty for a goal.
    pub rust: String,
}

/// For each place in the phase: what holds there.
pub type Invariant = Vec<Vec<Clause>>;

/// What may still hold at one place in the phase. A literal is twice the number of its atom, plus its truth.
#[derive(Clone)]
pub(super) struct Candidates {
    goals: Vec<Term>,
    /// A clause with one literal has it twice.
    clauses: Vec<[usize; 2]>,
}

impl Candidates {
    pub fn new(protocol: &Lockstep, atoms: &[Atom], language: Language) -> Self {
        let pairs = (0..2 * atoms.len()).flat_map(|a| (a..2 * atoms.len()).map(move |b| [a, b]));
        // That two kinds of process are both absent, or one is and another is plentiful, is what protocols keep.
        let is_useful = |&[a, b]: &[usize; 2]| {
            a == b || (a / 2 != b / 2 && (a % 2 == 0 || language == Language::Pairs))
        };
        let facts =
            protocol.goals.iter().map(|goal| goal.fact.clone()).filter(|fact| !fact.is(true));
        Self { goals: facts.unique().collect(), clauses: pairs.filter(is_useful).collect() }
    }

    pub fn formula(&self, atoms: &[Atom]) -> Term {
        Term::all(self.strongest(atoms).into_iter().map(|clause| clause.term))
    }

    pub fn observe(&mut self, atoms: &[Atom], counts: &Structure) {
        let truths = atoms.iter().map(|atom| usize::from(counts.holds(&atom.term))).collect_vec();
        self.clauses
            .retain(|clause| clause.iter().any(|literal| truths[literal / 2] == literal % 2));
        self.goals.retain(|goal| counts.holds(goal));
    }

    /// Without those that a shorter one implies. The goals come first, and then the simplest.
    fn strongest(&self, atoms: &[Atom]) -> Vec<Clause> {
        let mut is_unit = vec![false; 2 * atoms.len()];
        self.clauses.iter().filter(|[a, b]| a == b).for_each(|&[unit, _]| is_unit[unit] = true);
        let kept = self.clauses.iter().filter(|&&[a, b]| a == b || !(is_unit[a] || is_unit[b]));
        let clause = |clause: &[usize; 2]| Clause {
            term: Term::any(
                clause.map(|literal| atoms[literal / 2].term.with_sign(literal % 2 == 1)),
            ),
            rust: clause
                .iter()
                .dedup()
                .map(|literal| &atoms[literal / 2].rust[literal % 2])
                .join(" || "),
        };
        let goals =
            self.goals.iter().map(|goal| Clause { term: goal.clone(), rust: String::new() });
        goals.chain(kept.map(clause).sorted_by_key(|clause| clause.term.size)).collect()
    }
}

impl Lockstep<'_> {
    /// The parameters in the query's model, and the counts that have these names there.
    pub(super) fn counts(&self, query: &mut Query, names: &Renaming) -> Result<Structure, Stopped> {
        let mut counts = query.structure(&super::protocol::terms(&self.parameters))?;
        for count in &self.holders {
            counts.set(count, Default::default(), query.value(&count.apply([]).rename(names))?);
        }
        Ok(counts)
    }

    /// What the invariant says before a stage.
    pub fn premise<'i>(&self, invariant: &'i Invariant, stage: usize) -> &'i [Clause] {
        self.positions(stage).0.map_or(&[], |position| &invariant[position])
    }
}

/// An invariant, with each stage and a query that holds the whole of it.
pub(super) struct Strongest<'a> {
    pub invariant: Invariant,
    rounds: Vec<Implication>,
    queries: Vec<Query<'a>>,
}

impl<'a> Search<'a> {
    fn ask(&self, facts: Vec<Term>, within: &Term) -> Query<'a> {
        Query::new(&self.protocol.signature, &[facts, vec![within.clone()]].concat(), self.budget)
    }

    /// All that the language can say of the runs whose parameters are `within` something.
    pub(super) fn strongest(
        &self,
        language: Language,
        within: &Term,
    ) -> Result<Strongest<'a>, Stopped> {
        let (protocol, atoms) = (self.protocol, self.protocol.atoms(language));
        let mut candidates = vec![Candidates::new(protocol, &atoms, language); protocol.period()];
        for (position, counts) in self.samples.iter().filter(|(_, counts)| counts.holds(within)) {
            candidates[*position].observe(&atoms, counts);
        }
        let rounds = (0..protocol.stages.len())
            .map(|stage| protocol.round(stage, &Renaming::default()))
            .collect_vec();
        let mut queries = rounds.iter().map(|round| self.ask(round.whole(), within)).collect_vec();
        let (mut stage, mut quiet) = (0, 0);
        while quiet < protocol.period() {
            let (before, after) = protocol.positions(stage);
            let premise =
                before.map_or(Term::bool(true), |before| candidates[before].formula(&atoms));
            let (conclusion, query) = (
                candidates[after].formula(&atoms).rename(&rounds[stage].sides[1]),
                &mut queries[stage],
            );
            if query.allows(&[premise, !conclusion])? {
                candidates[after]
                    .observe(&atoms, &protocol.counts(query, &rounds[stage].sides[1])?);
                quiet = 0;
            } else {
                (stage, quiet) = (stage % protocol.period() + 1, quiet + usize::from(stage > 0));
            }
        }
        let invariant = candidates.iter().map(|own| own.strongest(&atoms)).collect();
        Ok(Strongest { invariant, rounds, queries })
    }

    /// Those of these goals that it proves where the parameters are `within` something, and how.
    pub(super) fn infer(
        &self,
        goals: &[usize],
        language: Language,
        within: &Term,
    ) -> Result<(Vec<usize>, Invariant), Stopped> {
        let (protocol, Strongest { invariant: strongest, rounds, mut queries }) =
            (self.protocol, self.strongest(language, within)?);
        let (mut proved, mut needed) =
            (Vec::new(), Needed { protocol, strongest: &strongest, chosen: Vec::new() });
        let mut partial =
            rounds.iter().map(|round| self.ask(round.partial(), within)).collect_vec();
        for &goal in goals {
            let before = needed.chosen.len();
            if needed.take(goal, &rounds, &mut partial)? {
                proved.push(goal);
            } else {
                needed.chosen.truncate(before);
            }
        }
        let mut next = 0;
        while let Some(&(position, clause)) = needed.chosen.get(next) {
            let stage = if position == 0 { protocol.period() } else { position };
            let denial = !strongest[position][clause].term.rename(&rounds[stage].sides[1]);
            needed.support(stage, denial, &mut queries[stage])?;
            next += 1;
        }
        let at = |position: usize| {
            needed
                .chosen
                .iter()
                .filter(|own| own.0 == position)
                .sorted()
                .map(|own| strongest[position][own.1].clone())
                .collect()
        };
        Ok((proved, (0..protocol.period()).map(at).collect()))
    }
}

struct Needed<'a> {
    protocol: &'a Lockstep<'a>,
    strongest: &'a Invariant,
    /// Each as its place in the phase, and its position there.
    chosen: Vec<(usize, usize)>,
}

impl Needed<'_> {
    /// Chooses what the goal needs directly, if the invariant implies it.
    fn take(
        &mut self,
        goal: usize,
        rounds: &[Implication],
        queries: &mut [Query],
    ) -> Result<bool, Stopped> {
        let goal = &self.protocol.goals[goal];
        for (position, clauses) in self.strongest.iter().enumerate().filter(|_| !goal.fact.is(true))
        {
            let Some(own) = clauses.iter().position(|clause| clause.term == goal.fact) else {
                return Ok(false);
            };
            self.choose(position, [own]);
        }
        for (round, query) in
            rounds.iter().zip(queries).filter(|(round, _)| !goal.hazards[round.stage].is_empty())
        {
            if !self.support(round.stage, self.protocol.peril(goal, round), query)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn choose(&mut self, position: usize, clauses: impl IntoIterator<Item = usize>) {
        for clause in clauses {
            if !self.chosen.contains(&(position, clause)) {
                self.chosen.push((position, clause));
            }
        }
    }

    /// Chooses a few more clauses that contradict this before a stage, if any do.
    fn support(&mut self, stage: usize, denial: Term, query: &mut Query) -> Result<bool, Stopped> {
        let (clauses, position) =
            (self.protocol.premise(self.strongest, stage), stage.saturating_sub(1));
        let known =
            self.chosen.iter().filter(|own| own.0 == position).filter_map(|own| clauses.get(own.1));
        let given = Term::all(known.map(|clause| clause.term.clone()).chain([denial]));
        // Each counterexample brings in the simplest clause that it breaks.
        let mut added = Vec::new();
        let with = |added: &[usize]| {
            added
                .iter()
                .map(|&at| given.and(&clauses[at].term))
                .chain([given.clone()])
                .collect_vec()
        };
        let unknowns = super::protocol::terms(
            &[&self.protocol.parameters[..], &self.protocol.holders].concat(),
        );
        while query.allows(&with(&added))? {
            let counts = query.structure(&unknowns)?;
            let Some(broken) = clauses.iter().position(|clause| !counts.holds(&clause.term)) else {
                return Ok(false);
            };
            added.push(broken);
        }
        for spare in added.clone() {
            let rest = added.iter().copied().filter(|&other| other != spare).collect_vec();
            if !query.allows(&with(&rest))? {
                added = rest;
            }
        }
        self.choose(position, added);
        Ok(true)
    }
}
