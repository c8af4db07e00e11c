//! An invariant, with which of its clauses each action needs.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::audit::{self, Argument, Subject};
use crate::lower::System;

#[derive(Debug)]
pub struct Support {
    pub actions: Vec<&'static str>,
    pub clauses: Vec<Clause>,
}

#[derive(Debug)]
pub struct Clause {
    pub rust: String,
    /// For each action: the clauses by number, and the properties by name, that it keeps with the help of this.
    pub keeps: Vec<Vec<String>>,
}

impl Support {
    pub fn new(system: &System, argument: &Argument) -> Self {
        let goals = argument.goals.iter().filter(|goal| goal.state_facts().next().is_some());
        let goals = goals.map(|goal| {
            let call = if system.model.seeks(goal.name) { "!self." } else { "self." };
            let rust = system
                .model
                .property(goal.name)
                .map_or(goal.name.into(), |_| format!("{call}{}()", goal.name));
            (rust, goal.state_facts().flat_map(audit::conjuncts).collect_vec())
        });
        let all = goals
            .chain(argument.lemmas.iter().map(|own| (own.rust.clone(), vec![&own.term])))
            .collect_vec();
        let rows: FxHashMap<_, _> = all
            .iter()
            .enumerate()
            .rev()
            .flat_map(|(row, (_, facts))| facts.iter().map(move |&own| (own, row)))
            .collect();
        let clause = |(rust, _): &(String, _)| Clause {
            rust: rust.clone(),
            keeps: vec![Vec::new(); system.actions.len()],
        };
        let mut clauses = all.iter().map(clause).collect_vec();
        for obligation in
            argument.obligations.iter().filter(|own| !own.support.contains(&own.conclusion))
        {
            let (kept, name) = match &obligation.subject {
                Subject::Conjunct(fact) => (
                    rows.get(fact),
                    rows.get(fact).map_or("a range".into(), |row| (row + 1).to_string()),
                ),
                Subject::Requirement(goal, _) => (None, argument.goals[*goal].name.to_owned()),
            };
            let needed = obligation
                .support
                .iter()
                .filter_map(|fact| rows.get(fact))
                .filter(|&row| Some(row) != kept);
            for (&row, action) in needed.cartesian_product(obligation.action) {
                let keeps = &mut clauses[row].keeps[action];
                keeps.extend((!keeps.contains(&name)).then(|| name.clone()));
            }
        }
        Self { actions: system.actions.iter().map(|action| action.name).collect(), clauses }
    }

    /// Clauses of which no more is known.
    pub fn plain(clauses: &[String]) -> Self {
        let clause = |rust: &String| Clause { rust: rust.clone(), keeps: Vec::new() };
        Self { actions: Vec::new(), clauses: clauses.iter().map(clause).collect() }
    }
}
