//! A clause as the searches handle it: numbered atoms at numbered variables.

use heck::ToSnakeCase;
use itertools::Itertools;
use quorate_dsl::ir::Ty;
use smallvec::SmallVec;

use super::{Atom, AtomKind, Formula, Lemma};
use crate::lower::System;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Literal {
    pub atom: usize,
    pub args: SmallVec<[usize; 4]>,
    pub sign: bool,
}

/// `∀ variables, literal ∨ … ∨ literal ∨ (∃ y, literal ∧ … ∧ literal)`
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Draft {
    /// The kind of each variable. `y` is the one after the last.
    pub kinds: Vec<usize>,
    pub literals: Vec<Literal>,
    /// The kind of `y`, and the conjunction.
    pub cube: Option<(usize, Vec<Literal>)>,
}

/// What a variable of this kind is called, before any number.
pub fn stem(system: &System, kind: usize) -> String {
    match &system.kinds[kind] {
        Ty::Quorum(_) => "quorum".into(),
        Ty::Int(_) => "number".into(),
        sort => sort.to_string().to_snake_case(),
    }
}

impl Draft {
    pub fn lemma<'a>(&self, system: &System, atom: impl Fn(usize) -> &'a Atom) -> Lemma {
        let is_theory = |literal: &&Literal| {
            matches!(atom(literal.atom).kind, AtomKind::Equality | AtomKind::Order)
        };
        let literals = self
            .literals
            .iter()
            .sorted_by_key(|literal| (is_theory(literal), literal.sign))
            .collect_vec();
        let all = literals.iter().copied().chain(self.cube.iter().flat_map(|(_, cube)| cube));
        let used = all
            .flat_map(|literal| literal.args.clone())
            .filter(|&var| var < self.kinds.len())
            .unique();
        let used = used.sorted_by_key(|&var| self.kinds[var]).collect_vec();
        let stem_of = |var: usize| stem(system, self.kinds[var]);
        let name = |var: usize| match (used.iter().position(|&own| own == var), &self.cube) {
            (None, Some((kind, _))) => format!("some_{}", stem(system, *kind)),
            (rank, _) => format!(
                "{}{}",
                stem_of(var),
                used[..=rank.unwrap_or(0)].iter().filter(|&&v| stem_of(v) == stem_of(var)).count()
            ),
        };
        let formula = |literal: &Literal| {
            let formula = atom(literal.atom)
                .formula(&literal.args.iter().map(|&var| Formula::Var(name(var))).collect_vec());
            if literal.sign { formula } else { !formula }
        };
        let cube = self.cube.iter().map(|(kind, cube)| {
            let body = Formula::And(cube.iter().map(formula).collect());
            Formula::Exists(
                vec![(name(self.kinds.len()), system.kinds[*kind].to_string())],
                body.into(),
            )
        });
        let vars = used
            .iter()
            .map(|&var| (name(var), system.kinds[self.kinds[var]].to_string()))
            .collect();
        let denied =
            literals.into_iter().map(formula).chain(cube).map(|disjunct| !disjunct).collect();
        Lemma::new(system, Formula::excluding(vars, denied))
            .expect("the vocabulary follows the types")
    }
}
