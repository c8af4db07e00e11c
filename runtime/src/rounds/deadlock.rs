//! Whether a process can come to a round that accepts none of the mail that it may get.

use itertools::Itertools;

use super::formulas::Renaming;
use super::protocol::terms;
use super::search::Unrolling;
use super::templates::Language;
use super::{Implication, Lockstep, Search};
use crate::audit::{self, Stuck, Unstuck};
use crate::logic::Term;
use crate::solver::{self, Query, Stopped};

pub enum Blockage {
    Never(Unstuck),
    Found(Box<Stuck>),
    Bounded(usize),
}

impl Lockstep<'_> {
    /// For each position in the phase: that some process cannot get through the round there.
    pub fn blockages(&self, effort: u32) -> Result<Vec<Term>, Stopped> {
        let of_stage = |stage: &super::Stage| {
            let bounds = terms(&stage.intact).into_iter().enumerate().map(|(message, intact)| {
                Term::int(0)
                    .at_most(&intact)
                    .and(&intact.at_most(&self.count(&stage.senders(message))))
            });
            let is_mail = Term::all(bounds).and(&stage.allows);
            let of_state = |state: usize| {
                let cases = stage.cases.iter().filter(|case| case.from == state);
                let moves = is_mail
                    .and(&Term::any(cases.map(|case| stage.conditions[case.condition].clone())));
                let can_move =
                    moves.hiding(|own| stage.intact.contains(own) || stage.forged.contains(own));
                Ok(Term::int(0)
                    .below(&self.holders[state].apply([]))
                    .and(&!solver::eliminate(&can_move, effort)?))
            };
            (0..self.states.len()).map(of_state).process_results(|all| Term::any(all))
        };
        self.stages[1..].iter().map(of_stage).collect()
    }
}

impl Search<'_> {
    pub fn deadlock(&self) -> Result<Blockage, Stopped> {
        let (protocol, blockages) = (self.protocol, self.protocol.blockages(self.budget.effort)?);
        let prove = |language| {
            let found = self
                .budget
                .grant(self.budget.left() / 3, || self.strongest(language, &Term::bool(true)));
            audit::unstuck(protocol, found.ok()?.invariant, &blockages, self.budget)
                .ok()
                .map(Blockage::Never)
        };
        if let Some(proof) = self.infers.then(|| prove(Language::Fields)).flatten() {
            return Ok(proof);
        }
        let mut unrolling = Unrolling::new(protocol);
        for time in 0..=self.depth {
            let counts: Renaming = unrolling.extend().sides[1].clone();
            let facts = unrolling.rounds.iter().flat_map(Implication::whole);
            let facts =
                facts.chain([blockages[time % protocol.period()].rename(&counts)]).collect_vec();
            let mut query = Query::new(&protocol.signature, &facts, self.budget);
            if query.allows(&[])? {
                query.minimise(&protocol.objectives(), &[])?;
                let stuck = audit::stuck(
                    protocol,
                    protocol.run(&unrolling.rounds, None, &mut query)?,
                    &blockages,
                );
                let doubt =
                    |why| Stopped::Declined(format!("the audit did not confirm the run: {why}"));
                return stuck.map(|own| Blockage::Found(own.into())).map_err(doubt);
            }
        }
        Ok(self
            .infers
            .then(|| prove(Language::Pairs))
            .flatten()
            .unwrap_or(Blockage::Bounded(self.depth)))
    }
}
