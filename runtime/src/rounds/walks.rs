//! Random runs of a few processes. They rule out false lemmas, and hold the tables to the compiled Rust.

use itertools::Itertools;
use quorate_dsl::ir::{PropertyKind, Stop, Value};

use super::protocol::terms;
use super::{Lockstep, Stage};
use crate::Error;
use crate::audit::{self, Refusal};
use crate::budget::Budget;
use crate::logic::{Structure, Symbol, Term};
use crate::solver::Query;

const WALKS: usize = 12;
const PHASES: usize = 3;
const TRIES: usize = 20;
const MAX_PROCESSES: i128 = 40;

/// Counts that are reachable at a place in the phase, with the parameters.
pub type Sample = (usize, Structure);

struct Walker<'a> {
    protocol: &'a Lockstep<'a>,
    random: fastrand::Rng,
    values: Structure,
    group: Value,
}

fn mismatch(refusal: Refusal) -> Option<Error> {
    if let Refusal::Mismatch(routine) = refusal { Some(Error::Mismatch(routine)) } else { None }
}

impl Lockstep<'_> {
    pub(super) fn walks(&self, budget: &Budget) -> Result<Vec<Sample>, Error> {
        let (mut query, mut samples) =
            (Query::new(&self.signature, &self.laws, budget), Vec::new());
        let unknown = |why: crate::solver::Stopped| Error::InitialStateUnknown(why.to_string());
        if !query.allows(&[]).map_err(unknown)?
            && self.goals.iter().all(|goal| goal.setting.is(true))
        {
            return Err(Error::NoInitialState(
                self.rounds.init.as_ref().unwrap_or(&self.model.init).name,
            ));
        }
        let parameters = terms(&self.parameters);
        let is_plentiful =
            Term::all(parameters.iter().map(|parameter| Term::int(1).at_most(parameter)));
        for (size, extra) in
            [1, 2, 3, 4, 5, 7, 11].into_iter().cartesian_product([Term::bool(true), is_plentiful])
        {
            let range = Term::int(size)
                .at_most(&self.correct)
                .and(&self.correct.at_most(&Term::int(MAX_PROCESSES.min(2 * size - 1))));
            if query.allows(&[range, extra]) != Ok(true) {
                continue;
            }
            let values = query.structure(&parameters).map_err(unknown)?;
            let group = Value::data(
                0,
                self.group.iter().map(|field| Value::Int(values.eval(field, &mut Vec::new()))),
            );
            let arguments =
                self.parameters.iter().map(|parameter| values.get(parameter, &[])).collect_vec();
            if let Some(init) = &self.rounds.init
                && audit::parameters(self, &arguments) != Ok(Ok(group.clone()))
            {
                return Err(Error::Mismatch(init.name));
            }
            let mut walker = Walker {
                protocol: self,
                random: fastrand::Rng::with_seed(samples.len() as u64),
                values,
                group,
            };
            (0..WALKS).try_for_each(|_| walker.walk(&mut samples))?;
        }
        Ok(samples)
    }
}

impl Walker<'_> {
    fn set(&mut self, symbol: &Symbol, value: usize) {
        self.values.set(symbol, Default::default(), value as i128);
    }

    fn walk(&mut self, samples: &mut Vec<Sample>) -> Result<(), Error> {
        let protocol = self.protocol;
        let mut states = vec![0; self.values.eval(&protocol.correct, &mut Vec::new()) as usize];
        for stage in (0..=PHASES * protocol.period()).map(|time| protocol.stage_at(time)) {
            let (own, mut next) = (&protocol.stages[stage], Vec::new());
            let (loss, choices) = (self.random.f64().powi(2), own.choices(&protocol.rounds.group));
            let (usual, whim) = (self.random.usize(..choices.len()), self.random.f64());
            for &state in &states {
                let attempt = |attempt: usize| {
                    let choice = if self.random.f64() < whim {
                        self.random.usize(..choices.len())
                    } else {
                        usual
                    };
                    self.deliver(own, &states, loss * (TRIES - 1 - attempt) as f64 / TRIES as f64)
                        .then(|| self.turn(own, state, &choices[choice]).transpose())?
                };
                let Some(state) = (0..TRIES).find_map(attempt) else { return Ok(()) };
                next.push(state?);
            }
            states = next;
            for (state, count) in protocol.holders.iter().enumerate() {
                self.set(count, states.iter().filter(|&&own| own == state).count());
            }
            self.judge(&states)?;
            samples.push((protocol.positions(stage).1, self.values.clone()));
        }
        Ok(())
    }

    /// Sets random mail, and says whether it is allowed.
    fn deliver(&mut self, stage: &Stage, states: &[usize], loss: f64) -> bool {
        for (message, intact) in stage.intact.iter().enumerate() {
            let arrived = states
                .iter()
                .filter(|&&state| stage.sent[state] == message && self.random.f64() >= loss)
                .count();
            self.set(intact, arrived);
        }
        for forged in &stage.forged {
            let is_forged = self.random.f64() < loss;
            self.set(forged, is_forged.into());
        }
        self.values.holds(&stage.allows)
    }

    fn turn(&self, stage: &Stage, from: usize, choices: &[Value]) -> Result<Option<usize>, Error> {
        let protocol = self.protocol;
        let heard = stage
            .heard()
            .iter()
            .map(|count| self.values.eval(count, &mut Vec::new()))
            .collect_vec();
        let state = stage.send.map(|_| &protocol.states[from]);
        let sent = stage
            .send
            .zip(state)
            .map(|(send, state)| audit::call(send, std::slice::from_ref(state), false));
        let result = match sent
            .filter(|sent| !matches!(sent, Ok(Ok(_))))
            .unwrap_or_else(|| audit::turn(protocol, stage, (state, &heard), &self.group, choices))
        {
            Ok(result) => result,
            Err(refusal) => return mismatch(refusal).map_or(Ok(None), Err),
        };
        let cases = stage.cases.iter().filter(|case| {
            case.from == from
                && case.choices == choices
                && self.values.holds(&stage.conditions[case.condition])
        });
        let predicted = match &result {
            Err(Stop::Refused { .. }) => vec![],
            result => vec![result.as_ref().ok()],
        };
        if !cases.map(|case| case.to.as_ref()).eq(predicted) {
            return Err(Error::Mismatch(stage.routine.name));
        }
        Ok(result.ok().and_then(|state| protocol.states.get_index_of(&state)))
    }

    fn judge(&self, states: &[usize]) -> Result<(), Error> {
        let protocol = self.protocol;
        let states = states.iter().map(|&state| protocol.states[state].clone()).collect_vec();
        for (property, goal) in protocol
            .model
            .properties
            .iter()
            .zip(&protocol.goals)
            .filter(|(property, _)| property.kind != PropertyKind::Step)
        {
            match audit::judgements(protocol, property, &self.group, &[&states]) {
                Ok(all)
                    if all
                        .iter()
                        .any(|(_, result)| property.broken_goals(result).contains(&goal.name))
                        == self.values.holds(&goal.fact) =>
                {
                    return Err(Error::Mismatch(goal.name));
                }
                outcome => outcome.err().and_then(mismatch).map_or(Ok(()), Err)?,
            }
        }
        Ok(())
    }
}
