//! Real-time consistency: from each reachable state that meets the properties, some step keeps them.
//!
//! With no properties, that is freedom from deadlock.

mod diagnosis;

use itertools::Itertools;
use quorate_dsl::ir::PropertyKind;
use quorate_dsl::options::{Consistency, Engine, Options};

pub use self::diagnosis::{Diagnosis, Inconsistency};
use crate::Error;
use crate::audit::{self, Consistent, Exhausted, Inconsistent, Refusal};
use crate::budget::{self, Budget};
use crate::clause::Lemma;
use crate::engine::Transitions;
use crate::engine::arithmetic::{self, End, Found, Problem, Prover, Way};
use crate::explore::{self, Halt};
use crate::logic::Term;
use crate::lower::{Grounding, System};
use crate::observer::Observer;
use crate::solver::{self, Stopped};
use crate::threshold::{self, Automaton, Moment};
use crate::trace::Trace;

/// The name of the finding about all properties at once.
pub const TOGETHER: &str = "together";

pub const NO_DEADLOCK: &str = "no_deadlock";

/// The most elements that are tried for a sort of any size.
const LAST_SIZE: u32 = 3;

pub enum Answer {
    Consistent(Consistent, Vec<Lemma>),
    /// No state of this exploration is a deadlock.
    Excluded(#[expect(dead_code, reason = "only the audit can make one")] audit::Excluded),
    Exhausted(Exhausted),
    Inconsistent(Inconsistent, Diagnosis),
    /// With the limit that the search kept to.
    Bounded(String),
    Unknown(String),
}

/// An answer for each invariant, and if there are several, one for all together.
pub fn decide(
    system: &System,
    options: &Options,
    observer: &Observer,
) -> Result<Vec<(&'static str, Answer)>, Error> {
    let properties = &system.model.properties;
    if let Some(other) = properties.iter().find(|property| property.kind == PropertyKind::Step) {
        return Err(Error::BadOptions(format!(
            "consistency is about properties of states, and `{}` is about steps",
            other.routine.name
        )));
    } else if let Some(other) = properties.iter().find(|property| property.is_of_inputs) {
        let name = other.routine.name;
        return Err(Error::BadOptions(format!(
            "consistency is about properties of states, and `{name}` reads an input"
        )));
    }
    let judged = properties
        .iter()
        .positions(|property| !property.helper && !property.is_sought)
        .collect_vec();
    let single = judged.iter().map(|&index| (properties[index].routine.name, vec![index]));
    let questions = single.chain((judged.len() > 1).then(|| (TOGETHER, judged.clone())));
    questions
        .map(|(name, properties)| Ok((name, answer(ask(system, &properties, options, observer))?)))
        .collect()
}

/// Whether some action is enabled in every reachable state, at once or after a delay.
pub fn deadlock(system: &System, options: &Options, observer: &Observer) -> Result<Answer, Error> {
    let counts = system.model.is_imported() || system.model.state.any(|ty| ty.counted().is_some());
    let by_counting = || {
        let (automaton, budget) = (Automaton::new(system).ok()?, Budget::new(options, observer));
        let moments = [Term::bool(true), automaton.is_stuck()].map(Moment::new);
        budget.grant(budget.fuel / 2, || automaton.search(&moments, &budget)).ok()
    };
    match (counts && options.engine.unwrap_or_default() == Engine::Auto)
        .then(|| solver::isolated(by_counting))
        .flatten()
    {
        Some(threshold::Found::Nothing(proof)) => return Ok(Answer::Excluded(proof)),
        Some(threshold::Found::Run(trace, _)) => {
            return answer(confirm(system, &[], &trace, options, observer));
        }
        None => {}
    }
    let goals = system.deadlines();
    let is_explorable = (system.model.is_timed() || !system.model.is_relational())
        && matches!(
            options.engine.unwrap_or_default(),
            Engine::Auto | Engine::Zones | Engine::Explore
        );
    let explore = || {
        let mut budget = Budget::new(options, observer);
        budget.divide(2);
        explore::explore(system, (&goals, Some(Halt::Deadlock)), options, &budget)
    };
    match is_explorable.then(|| solver::isolated(explore)) {
        Some(Ok(exploration)) if let Some(exhausted) = audit::exploration(&exploration) => {
            return Ok(Answer::Exhausted(exhausted));
        }
        Some(Err((goal, trace))) if goal == goals.len() => {
            if let Ok(Ok(found)) = confirm(system, &[], &trace, options, observer) {
                return Ok(found);
            }
        }
        _ => {}
    }
    answer(ask(system, &[], options, observer))
}

fn answer(result: Result<Result<Answer, Refusal>, Stopped>) -> Result<Answer, Error> {
    match result {
        Ok(Ok(answer)) => Ok(answer),
        Ok(Err(Refusal::Mismatch(routine))) => Err(Error::Mismatch(routine)),
        Ok(Err(refusal)) => Ok(Answer::Unknown(format!(
            "the audit did not confirm the evidence, because {refusal}"
        ))),
        Err(why) => Ok(Answer::Unknown(format!("the search stopped because {why}"))),
    }
}

fn confirm(
    system: &System,
    properties: &[usize],
    trace: &Trace,
    options: &Options,
    observer: &Observer,
) -> Result<Result<Answer, Refusal>, Stopped> {
    let found = match audit::inconsistent(system, properties, trace, options, observer) {
        Ok(found) => found,
        Err(refusal) => return Ok(Err(refusal)),
    };
    let diagnosis = Diagnosis::new(system, properties, &found, budget::effort(options))?;
    Ok(Ok(Answer::Inconsistent(found, diagnosis)))
}

fn ask(
    system: &System,
    properties: &[usize],
    options: &Options,
    observer: &Observer,
) -> Result<Result<Answer, Refusal>, Stopped> {
    let (budget, transitions) = (Budget::new(options, observer), Transitions::new(system));
    let (mut prover, mut limits) = (Prover::new(system, options, &budget), Vec::new());
    let instances = arithmetic::instances(system)
        .into_iter()
        .filter(|sizes| arithmetic::is_in_scope(system, sizes));
    for sizes in instances.take(LAST_SIZE as usize) {
        let grounding = Grounding::new(system, sizes).map_err(arithmetic::declined)?;
        let mut problem =
            Problem::new(&grounding, &transitions, options.solver.unwrap_or_default(), &budget);
        let mut doom = grounding.doom(properties);
        if options.rt_consistency != Some(Consistency::Dynamic) {
            observer.set_activity("eliminating quantifiers".into());
            doom = doom.iter().map(|part| solver::eliminate(part, budget.effort)).try_collect()?;
        }
        problem.ways.push(Way { goal: 0, formula: Term::all(doom), end: End::InState });
        match prover.decide(problem, Vec::new())? {
            Found::Run(_, trace) => return confirm(system, properties, &trace, options, observer),
            Found::Invariant(lemmas) if system.is_sized() => {
                let proof = audit::consistent(&grounding, properties, &lemmas, options, observer);
                return Ok(proof.map(|proof| Answer::Consistent(proof, lemmas)));
            }
            Found::Invariant(_) => {}
            Found::Bounded(depth) => limits.push(depth),
        }
    }
    let sizes =
        (!system.is_sized()).then(|| format!("open sorts of 1 to {LAST_SIZE} elements alike"));
    let depth = limits.iter().min().map(|depth| format!("runs of up to {depth} steps"));
    Ok(Ok(Answer::Bounded(sizes.into_iter().chain(depth).join(", "))))
}
