//! The atoms that lemmas are made of: the vocabulary, with quantifiers around it and maps inside.

use itertools::Itertools;
use quorate_dsl::ir::{Quantifier, Ty};

use super::Formula;
use super::draft::stem;
use super::vocabulary::{Atom, AtomKind, Former, Vocabulary};
use crate::logic::{Op, Term};
use crate::lower::{SortGraph, System};

/// The most constants of a model that integers are compared with.
const MAX_CONSTANTS: usize = 4;
/// The most parameters of a composed atom.
const MAX_PARAMS: usize = 5;

#[derive(Clone)]
pub struct Word {
    pub atom: Atom,
    pub cost: u32,
    /// Whether it may stand in a clause with each sign, the negative first.
    pub signs: [bool; 2],
    /// Whether it has no quantifier, so that it may stand in a cube.
    pub is_plain: bool,
    /// The parameters that a positive occurrence bounds, as a member of a set.
    pub members: Vec<usize>,
}

pub struct Language {
    pub words: Vec<Word>,
    /// Whether each kind gets variables.
    pub has_variables: Vec<bool>,
    /// `None` if any alternation of quantifiers is allowed.
    graph: Option<SortGraph>,
}

fn variables(count: usize) -> Vec<Formula> {
    (0..count).map(|position| Formula::Var(position.to_string())).collect()
}

impl Language {
    /// The narrow language leaves out what nothing reads, and what would leave the decidable fragment.
    pub fn new(system: &System, is_wide: bool) -> Self {
        let Vocabulary { atoms, formers } = Vocabulary::new(system);
        let (read, indices) = (system.read_symbols(), system.index_carriers());
        let is_read = |term: &Term| is_wide || term.symbols().all(|symbol| read.contains(&symbol));
        // An equation of a plain map with a variable comes back below, as a composed equality.
        let atoms =
            atoms.into_iter().filter(|atom| is_read(&atom.term) && atom.kind != AtomKind::Value);
        let mut words = atoms.map(|atom| Word::plain(system, atom, 1)).collect_vec();
        let has_variables = (0..system.kinds.len()).map(|kind| match system.kinds[kind] {
            Ty::Int(_) => words.iter().any(|word| word.atom.kinds.contains(&kind)),
            _ => is_wide || !indices.contains(&kind),
        });
        let mut language = Self {
            words: Vec::new(),
            has_variables: has_variables.collect(),
            graph: (!is_wide).then(|| system.sort_graph()),
        };
        let quantified =
            [language.for_groups(system, &words, is_wide), language.projections(system, &words)]
                .concat();
        words.extend(quantified.into_iter().chain(comparisons(system)));
        let formers =
            formers.into_iter().filter(|former| is_read(&former.probe(system).1)).collect_vec();
        language.words =
            words.iter().flat_map(|word| word.compositions(system, &formers)).collect();
        language
            .words
            .retain(|word| word.atom.kinds.iter().all(|&kind| language.has_variables[kind]));
        language.words.sort_by_key(|word| word.cost);
        language
    }

    /// Whether a lemma may have `∃` over the second kind inside `∀` over the first.
    pub fn allows(&self, outer: usize, inner: usize) -> bool {
        self.graph.as_ref().is_none_or(|graph| graph.allows(outer, inner))
    }

    /// `∃ y, relation(x, y)`, over one or two of the parameters.
    fn projections(&self, system: &System, words: &[Word]) -> Vec<Word> {
        let relations = words
            .iter()
            .filter(|word| matches!(word.atom.kind, AtomKind::Relation | AtomKind::Payload));
        let choices = relations.flat_map(|word| {
            (1..=2)
                .flat_map(|n| (0..word.atom.kinds.len()).combinations(n))
                .map(move |hidden| (word, hidden))
        });
        let project = |(word, hidden): (&Word, Vec<usize>)| {
            let kinds = &word.atom.kinds;
            let free = (0..kinds.len()).filter(|position| !hidden.contains(position)).collect_vec();
            let fits = |&h: &usize| {
                self.has_variables[kinds[h]]
                    && free.iter().all(|&f| self.allows(kinds[f], kinds[h]))
            };
            let name = |position: usize| {
                format!(
                    "{}_{}",
                    ["some", "other"][usize::from(position != hidden[0])],
                    stem(system, kinds[position])
                )
            };
            let argument = |position| {
                Formula::Var(
                    free.iter()
                        .position(|&f| f == position)
                        .map_or_else(|| name(position), |rank| rank.to_string()),
                )
            };
            let body = word.atom.formula(&(0..kinds.len()).map(argument).collect_vec());
            let formula = Formula::Exists(
                hidden.iter().map(|&h| (name(h), system.kinds[kinds[h]].to_string())).collect(),
                body.into(),
            );
            let atom = Atom::checked(
                system,
                formula,
                free.iter().map(|&f| kinds[f]).collect(),
                AtomKind::Relation,
            );
            Some(Word::quantified(
                atom.filter(|_| hidden.iter().all(fits))?,
                1 + hidden.len() as u32,
            ))
        };
        choices.filter_map(project).collect()
    }

    /// `∃ q, ∀ x, member(x, q) → fact(x, z)`: a quorum, or any group, of which all have done something.
    ///
    /// The narrow language has those that a guard suggests, and lets them settle the order of the sorts.
    fn for_groups(&mut self, system: &System, words: &[Word], is_wide: bool) -> Vec<Word> {
        let is_universal = |term: &Term| matches!(term.op, Op::Quantifier(Quantifier::Forall, _));
        let guards = system
            .actions
            .iter()
            .flat_map(|action| &action.guards)
            .flat_map(Term::subterms)
            .filter(is_universal);
        let guards = guards.filter(|guard| guard.args[0].op == Op::Implies).collect_vec();
        let is_fact =
            |word: &&Word| matches!(word.atom.kind, AtomKind::Relation | AtomKind::Payload);
        let mut found = Vec::new();
        for (group, fact) in words
            .iter()
            .filter(is_fact)
            .filter(|word| word.atom.kinds.len() == 2)
            .cartesian_product(words.iter().filter(is_fact))
        {
            let is_in = |word: &Word, side: &Term| {
                word.atom.term.symbols().all(|symbol| side.symbols().contains(&symbol))
            };
            let is_constant = group
                .atom
                .term
                .symbols()
                .all(|s| system.actions.iter().all(|action| !action.changes.contains_key(&s)));
            let is_suggested = guards.iter().any(|guard| {
                is_in(group, &guard.args[0].args[0]) && is_in(fact, &guard.args[0].args[1])
            });
            let kinds = &fact.atom.kinds;
            for (member, position) in (0..2).cartesian_product(0..kinds.len()) {
                let (x, q) = (group.atom.kinds[member], group.atom.kinds[1 - member]);
                let is_natural = is_constant && x != q && !kinds.contains(&q);
                if x != kinds[position]
                    || std::ptr::eq(group, fact)
                    || !(is_natural && is_suggested || is_wide)
                {
                    continue;
                }
                let [some, each] = [("some", q), ("each", x)].map(|(word, kind)| {
                    (format!("{word}_{}", stem(system, kind)), system.kinds[kind].to_string())
                });
                let mut pair = [Formula::Var(each.0.clone()), Formula::Var(some.0.clone())];
                pair.rotate_left(member);
                let mut arguments = variables(kinds.len() - 1);
                arguments.insert(position, Formula::Var(each.0.clone()));
                let body = Formula::Implies(
                    group.atom.formula(&pair).into(),
                    fact.atom.formula(&arguments).into(),
                );
                let formula =
                    Formula::Exists(vec![some], Formula::Forall(vec![each], body.into()).into());
                let free = kinds
                    .iter()
                    .enumerate()
                    .filter(|(i, _)| *i != position)
                    .map(|(_, &kind)| kind)
                    .collect_vec();
                if let Some(graph) = &mut self.graph {
                    graph.orient(free.iter().map(|&kind| (kind, q)).chain([(q, x)]).collect());
                }
                found.extend(
                    Atom::checked(system, formula, free, AtomKind::Relation)
                        .map(|atom| Word::quantified(atom, 4)),
                );
            }
        }
        if is_wide {
            found.extend(
                words.iter().filter(is_fact).flat_map(|word| for_one_and_all(system, word)),
            );
        }
        found
    }
}

/// `∃ y, ∀ x, fact(x, y, z)` with either sign, and `∃ y, fact(y) ∧ ∀ x, fact(x) → x ≤ y`.
fn for_one_and_all(system: &System, Word { atom, .. }: &Word) -> Vec<Word> {
    let kinds = &atom.kinds;
    let mut found = Vec::new();
    for (y, x) in (0..kinds.len()).cartesian_product(0..kinds.len()) {
        let free = (0..kinds.len()).filter(|&p| p != x && p != y).collect_vec();
        let [some, each] = [("some", y), ("each", x)].map(|(word, p)| {
            (format!("{word}_{}", stem(system, kinds[p])), system.kinds[kinds[p]].to_string())
        });
        let [one, all] = [&some, &each].map(|(name, _)| Formula::Var(name.clone()));
        let fact = |at_x: &Formula| {
            let argument = |p: usize| {
                free.iter()
                    .position(|&f| f == p)
                    .map_or(if p == x { at_x.clone() } else { one.clone() }, |rank| {
                        Formula::Var(rank.to_string())
                    })
            };
            atom.formula(&(0..kinds.len()).map(argument).collect_vec())
        };
        let every = |body: Formula| Formula::Forall(vec![each.clone()], body.into());
        let bodies = if x != y {
            vec![every(fact(&all)), every(!fact(&all))]
        } else {
            let extreme = |beyond: Formula| {
                Formula::And(vec![
                    fact(&one),
                    every(Formula::Implies(fact(&all).into(), (!beyond).into())),
                ])
            };
            vec![extreme(one.clone().below(all.clone())), extreme(all.clone().below(one.clone()))]
        };
        for body in bodies {
            let atom = Atom::checked(
                system,
                Formula::Exists(vec![some.clone()], body.into()),
                free.iter().map(|&p| kinds[p]).collect(),
                AtomKind::Relation,
            );
            found.extend(atom.map(|atom| Word::quantified(atom, 3)));
        }
    }
    found
}

/// Order and difference of two integers, and bounds on one.
fn comparisons(system: &System) -> Vec<Word> {
    let constants = system
        .model
        .integers()
        .into_iter()
        .filter_map(|n| i32::try_from(n).ok())
        .sorted_by_key(|n| n.unsigned_abs());
    let constants = constants.take(MAX_CONSTANTS).map(|n| Formula::Int(n.into())).collect_vec();
    let [a, b] = [0, 1].map(|position| move || Formula::Var(position.to_string()));
    let mut words = Vec::new();
    for kind in system.kinds.iter().positions(|ty| matches!(ty, Ty::Int(_))) {
        let mut add = |formula, arity, atom_kind, cost| {
            words.push(Word::plain(
                system,
                Atom::new(system, formula, vec![kind; arity], atom_kind),
                cost,
            ))
        };
        add(a().equals(b()), 2, AtomKind::Equality, 1);
        add(a().below(b()), 2, AtomKind::Order, 1);
        add(a().plus(Formula::Int(1)).below(b()), 2, AtomKind::Order, 3);
        for constant in &constants {
            add(
                constant.clone().below(a()),
                1,
                AtomKind::Order,
                if *constant == Formula::Int(0) { 1 } else { 2 },
            );
            if *constant != Formula::Int(0)
                || system.kinds[kind] != Ty::Int(quorate_dsl::ir::IntTy::NAT)
            {
                add(a().below(constant.clone()), 1, AtomKind::Order, 2);
            }
        }
    }
    words
}

impl Word {
    fn plain(system: &System, atom: Atom, cost: u32) -> Self {
        // `x != t` for a variable `x` only says to put `t` in its place.
        let signs = [atom.kind != AtomKind::Equality, true];
        let is_membership =
            !atom.formula(&variables(atom.kinds.len())).memberships(false).is_empty();
        let members = atom
            .kinds
            .iter()
            .positions(|&kind| is_membership && matches!(system.kinds[kind], Ty::Int(_)))
            .collect();
        Self { atom, cost, signs, is_plain: true, members }
    }

    fn quantified(atom: Atom, cost: u32) -> Self {
        Self { atom, cost, signs: [false, true], is_plain: false, members: Vec::new() }
    }

    /// The word itself, and with parts of the state for one or two of its parameters.
    fn compositions(&self, system: &System, formers: &[Former]) -> Vec<Word> {
        let is_equality = self.atom.kind == AtomKind::Equality;
        let fitting = |position: usize| {
            formers
                .iter()
                .enumerate()
                .filter(move |(_, former)| former.kind == self.atom.kinds[position])
        };
        let mut words = vec![self.clone()];
        for positions in (1..=2).flat_map(|count| (0..self.atom.kinds.len()).combinations(count)) {
            for chosen in
                positions.iter().map(|&position| fitting(position)).multi_cartesian_product()
            {
                let is_mirrored = is_equality
                    && (positions[0] == 1 || !chosen.iter().map(|(index, _)| index).is_sorted());
                let params: usize = chosen.iter().map(|(_, former)| former.arity()).sum();
                if is_mirrored || self.atom.kinds.len() + params - chosen.len() > MAX_PARAMS {
                    continue;
                }
                let parts = positions
                    .iter()
                    .zip(&chosen)
                    .map(|(&position, (_, former))| (position, *former))
                    .collect_vec();
                let (atom, moved) = self.atom.compose(system, &parts);
                let is_guarded = parts.iter().any(|(_, former)| former.is_guarded());
                words.extend(atom.filter(|atom| !matches!(atom.term.op, Op::Bool(_))).map(
                    |atom| {
                        Word {
                            atom,
                            cost: self.cost
                                + parts.iter().filter(|(_, former)| former.arity() > 0).count()
                                    as u32,
                            signs: [
                                self.signs[0] || (is_equality && (parts.len() == 2 || is_guarded)),
                                true,
                            ],
                            is_plain: self.is_plain,
                            members: self
                                .members
                                .iter()
                                .filter(|_| !is_guarded)
                                .filter_map(|&position| moved[position])
                                .collect(),
                        }
                    },
                ));
            }
        }
        words
    }
}
