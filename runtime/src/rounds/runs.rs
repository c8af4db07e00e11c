//! Runs of particular processes, and how to get one from counts.

use itertools::Itertools;
use quorate_dsl::ir::Value;

use super::formulas::Implication;
use super::protocol::{Case, terms};
use super::{Goal, Lockstep};
use crate::solver::{Query, Stopped};

/// The most processes of a run.
const MAX_PROCESSES: i128 = 100_000;

/// A claimed run. The audit decides what it shows.
#[derive(Clone, Default)]
pub struct Run {
    /// For the parameters.
    pub arguments: Vec<i128>,
    /// What each process does in `init`, and then in each round. The last may have only one turn, which panics.
    pub turns: Vec<Vec<Turn>>,
}

#[derive(Clone, PartialEq)]
pub struct Turn {
    pub process: usize,
    /// Those whose messages arrive intact.
    pub heard_of: std::sync::Arc<[usize]>,
    /// For each message: how many more arrive.
    pub forged: Vec<i128>,
    pub choices: Vec<Value>,
    /// Which of the stage's conditions that meets.
    pub condition: usize,
}

impl Lockstep<'_> {
    /// The stage of the round with this number. `init` has the number 0.
    pub fn stage_at(&self, time: usize) -> usize {
        time.checked_sub(1).map_or(0, |rounds| rounds % self.period() + 1)
    }

    fn turn(
        &self,
        round: &Implication,
        case: &Case,
        states: &[usize],
        query: &mut Query,
    ) -> Result<Turn, Stopped> {
        let (stage, mail) = (&self.stages[round.stage], &round.mails[case.condition]);
        let mut read = |counts| {
            query.values(&terms(counts).iter().map(|count| count.rename(mail)).collect_vec())
        };
        let (intact, forged) = (read(&stage.intact)?, read(&stage.forged)?);
        let senders = |(message, count): (usize, i128)| {
            states.iter().positions(move |&state| stage.sent[state] == message).take(count as usize)
        };
        let heard_of = intact.into_iter().enumerate().flat_map(senders).sorted().collect();
        Ok(Turn {
            process: 0,
            heard_of,
            forged,
            choices: case.choices.clone(),
            condition: case.condition,
        })
    }

    /// The run in the query's model: these rounds in full, and then perhaps a process that meets a hazard in one more.
    pub(super) fn run<'r>(
        &self,
        rounds: impl IntoIterator<Item = &'r Implication>,
        last: Option<(&Implication, &Goal)>,
        query: &mut Query,
    ) -> Result<Run, Stopped> {
        let size = query.value(&self.correct)?;
        if size > MAX_PROCESSES {
            return Err(Stopped::Declined(format!(
                "a run with {size} processes may break it, which is too many to replay"
            )));
        }
        let (mut states, mut turns) = (vec![0; size as usize], Vec::new());
        for round in rounds {
            let (stage, mut next) = (&self.stages[round.stage], vec![None; states.len()]);
            for ((&[from, _, to], &case), count) in stage
                .moves
                .iter()
                .zip(query.values(&round.flow.counts)?)
                .filter(|(_, count)| *count > 0)
            {
                let turn = self.turn(round, &stage.cases[case], &states, query)?;
                let waiting = next
                    .iter_mut()
                    .enumerate()
                    .filter(|(process, next)| next.is_none() && states[*process] == from);
                waiting.take(count as usize).for_each(|(process, next)| {
                    *next = Some((to, Turn { process, ..turn.clone() }))
                });
            }
            let own;
            (states, own) = next.into_iter().flatten().unzip();
            turns.push(own);
        }
        if let Some((round, goal)) = last {
            let (fired, stage) = (query.values(&round.flow.fired)?, &self.stages[round.stage]);
            let cases = goal.hazards[round.stage]
                .iter()
                .map(|&case| &stage.cases[case])
                .filter(|case| case.to.is_none() && fired[case.condition] == 1);
            if let Some((process, case)) = cases
                .filter_map(|case| {
                    Some((states.iter().position(|&state| state == case.from)?, case))
                })
                .next()
            {
                turns.push(vec![Turn { process, ..self.turn(round, case, &states, query)? }]);
            }
        }
        Ok(Run { arguments: query.values(&terms(&self.parameters))?, turns })
    }
}
