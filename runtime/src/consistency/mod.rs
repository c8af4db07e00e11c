//! Real-time consistency: from each reachable state that meets the properties, some step keeps them.

mod diagnosis;

use itertools::Itertools;
use quorate_dsl::ir::PropertyKind;
use quorate_dsl::options::{Consistency, Options};

pub use self::diagnosis::{Diagnosis, Inconsistency};
use crate::Error;
use crate::audit::{self, Consistent, Inconsistent, Refusal};
use crate::budget::Budget;
use crate::clause::Lemma;
use crate::engine::Transitions;
use crate::engine::arithmetic::{self, End, Found, Problem, Prover, Way};
use crate::logic::Term;
use crate::lower::{Grounding, System};
use crate::observer::Observer;
use crate::solver::{self, Stopped};

/// The name of the finding about all properties at once.
pub const TOGETHER: &str = "together";

/// The most elements that are tried for a sort of any size.
const LAST_SIZE: u32 = 3;

pub enum Answer {
    Consistent(Consistent, Vec<Lemma>),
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
    }
    let judged = properties
        .iter()
        .positions(|property| !property.helper && !property.is_sought)
        .collect_vec();
    let single = judged.iter().map(|&index| (properties[index].routine.name, vec![index]));
    let questions = single.chain((judged.len() > 1).then(|| (TOGETHER, judged.clone())));
    let answer =
        |(name, properties): (_, Vec<usize>)| match ask(system, &properties, options, observer) {
            Ok(Err(Refusal::Mismatch(routine))) => Err(Error::Mismatch(routine)),
            Ok(Err(refusal)) => Ok((
                name,
                Answer::Unknown(format!(
                    "the audit did not confirm the evidence, because {refusal}"
                )),
            )),
            Err(why) => Ok((name, Answer::Unknown(format!("the search stopped because {why}")))),
            Ok(Ok(answer)) => Ok((name, answer)),
        };
    questions.map(answer).collect()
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
        if options.rt_consistency == Some(Consistency::Static) {
            observer.set_activity("eliminating quantifiers".into());
            doom = doom.iter().map(|part| solver::eliminate(part, budget.effort)).try_collect()?;
        }
        problem.ways.push(Way { goal: 0, formula: Term::all(doom), end: End::InState });
        match prover.decide(problem, Vec::new())? {
            Found::Run(_, trace) => {
                let found = match audit::inconsistent(system, properties, &trace, options, observer)
                {
                    Ok(found) => found,
                    Err(refusal) => return Ok(Err(refusal)),
                };
                let diagnosis = Diagnosis::new(system, properties, &found, budget.effort)?;
                return Ok(Ok(Answer::Inconsistent(found, diagnosis)));
            }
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
