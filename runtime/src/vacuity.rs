//! A model must not pass by being empty.

use quorate_dsl::options::{Options, Pairing};

use crate::budget::{self, Budget};
use crate::decide::{Decision, Outcome};
use crate::engine::arithmetic::{self, End, Found, Problem, Prover, Way};
use crate::engine::{self, Evidence, Search, Transitions, Walks};
use crate::explore::{self, Halt};
use crate::logic::Term;
use crate::lower::{Form, Goal, Grounding, NO_PANIC, Requirement, System};
use crate::observer::Observer;
use crate::trace::Trace;
use crate::{Error, audit, solver};

/// The budget for finding out whether one action can fire.
const FUEL: u32 = 20_000;
/// The same for a state in which time stands still, at each size.
const TIMELOCK_FUEL: u32 = 1000;

/// Random runs, which show that there is an initial state and that the IR is the compiled Rust.
pub fn walks(system: &System, options: &Options, observer: &Observer) -> Result<Walks, Error> {
    let mut walks = Walks::new(system, None);
    if walks.states.is_empty() && walks.violations.is_empty() {
        let options = Options { effort: options.effort, ..Options::default() };
        let start =
            solver::isolated(|| engine::some_start(system, &Budget::new(&options, observer)));
        match start.map_err(|why| Error::InitialStateUnknown(why.to_string()))? {
            Some(start) => walks = Walks::new(system, Some(&start)),
            None if system.model.is_imported() && system.init.safe.is(true) => {
                return Err(Error::EmptyFile(system.model.init.span));
            }
            None if system.init.safe.is(true) => {
                return Err(Error::NoInitialState(system.init.name));
            }
            None => {}
        }
    }
    if let Some(routine) = walks.mismatch {
        return Err(Error::Mismatch(routine));
    } else if walks.states.is_empty() && walks.violations.is_empty() {
        return Err(Error::InitialStateUnknown(format!(
            "`{}` accepted none of the arguments tried",
            system.init.name
        )));
    }
    Ok(walks)
}

/// A problem for each action that is proved never to fire, and a caveat for each that may not.
pub fn dead_actions(decision: &Decision, caveats: &mut Vec<String>) -> Vec<String> {
    let (system, walks) = (decision.system, &decision.walks);
    let mut problems = Vec::new();
    caveats.extend(system.actions.is_empty().then(|| "there are no actions".into()));
    if decision
        .outcomes()
        .any(|(goal, outcome)| goal.name == NO_PANIC && matches!(outcome, Outcome::Violated(_)))
    {
        return problems;
    }
    let options =
        Options { fuel: Some(FUEL), effort: decision.options.effort, ..Options::default() };
    for (index, (action, step)) in system.model.actions.iter().zip(&system.actions).enumerate() {
        let (name, span) = (step.name, action.routine.span);
        let dead = format!(
            "{span}: `{name}` can never fire. Mend its `require!`s, or mark it `#[action(may_never_fire)]`"
        );
        let unseen = format!("no run was found in which `{name}` fires");
        match &decision.exploration {
            _ if action.may_never_fire => continue,
            Some(exploration) if exploration.fired[index] => continue,
            // A pin is meant to narrow the model, and may well disable an action.
            Some(exploration) if exploration.is_complete() && decision.options.pins.is_empty() => {
                problems.push(dead);
                continue;
            }
            Some(_) => {
                caveats.push(unseen);
                continue;
            }
            None if walks.fired[index] => continue,
            None => {}
        }
        let disabled = Requirement {
            name: step.name,
            form: Form::Call(index),
            formula: !Term::all(step.guards.clone()),
        };
        let mut goals =
            decision.proof.as_ref().map_or(Vec::new(), |proof| proof.argument().goals.clone());
        goals.push(Goal { name: step.name, requirements: vec![disabled] });
        let evidence = solver::isolated(|| {
            let budget = Budget::new(&options, decision.observer);
            Search::new(system, &goals, walks, &options, &budget).run(decision.lemmas())
        });
        match evidence {
            Evidence::Violation(..) => {}
            Evidence::Proof(_) | Evidence::Excluded(_) => problems.push(dead),
            _ => caveats.push(unseen),
        }
    }
    problems
}

/// A run to a state in which neither time nor any action can go on, if a short search meets one.
pub fn timelock(decision: &Decision) -> Option<Trace> {
    let system = decision.system;
    let is_broken = |(goal, outcome): (&Goal, &Outcome)| {
        matches!(outcome, Outcome::Violated(_))
            && system.model.property(goal.name).is_none_or(|property| property.is_deadline)
    };
    let timing = &system.model.timing;
    if (timing.conditions.is_empty() && timing.urgent.is_empty())
        || timing.mode.pairing != Pairing::None
        || (system.model.is_imported() && !system.model.is_relational())
        || decision.outcomes().any(is_broken)
    {
        return None;
    }
    let options = Options {
        fuel: Some(TIMELOCK_FUEL),
        effort: decision.options.effort,
        ..Options::default()
    };
    if system.is_sized() && !system.model.is_imported() {
        let goals = system.deadlines();
        match explore::explore(
            system,
            (&goals, Some(Halt::Timelock)),
            &options,
            &Budget::new(&options, decision.observer),
        ) {
            Err((_, trace)) => {
                return audit::stands_still(system, &trace, budget::effort(&options))
                    .then_some(trace);
            }
            Ok(exploration) if exploration.states > 0 => return None,
            Ok(_) => {}
        }
    }
    let transitions = Transitions::new(system);
    let search = |sizes| {
        let (budget, grounding) =
            (Budget::new(&options, decision.observer), Grounding::new(system, sizes).ok()?);
        let stuck = grounding
            .standstill()
            .iter()
            .map(|part| solver::eliminate(part, budget.effort).ok())
            .collect::<Option<Vec<_>>>()?;
        let mut problem = Problem::new(&grounding, &transitions, Default::default(), &budget);
        let proved = decision.proof.iter().flat_map(|proof| proof.argument().invariant.clone());
        problem.always = problem.always.and(&problem.ground(&Term::all(proved)));
        problem.ways.push(Way { goal: 0, formula: Term::all(stuck), end: End::InState });
        let Found::Run(_, trace) =
            Prover::new(system, &options, &budget).decide(problem, Vec::new()).ok()?
        else {
            return None;
        };
        audit::stands_still(system, &trace, budget.effort).then_some(trace)
    };
    arithmetic::instances(system)
        .into_iter()
        .filter(|sizes| arithmetic::is_in_scope(system, sizes))
        .take(2)
        .find_map(search)
}
