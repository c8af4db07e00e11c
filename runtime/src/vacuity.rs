//! A model must not pass by being empty.

use quorate_dsl::options::Options;

use crate::budget::Budget;
use crate::decide::{Decision, Outcome};
use crate::engine::{self, Evidence, Search, Walks};
use crate::logic::Term;
use crate::lower::{Form, Goal, NO_PANIC, Requirement, System};
use crate::observer::Observer;
use crate::{Error, solver};

/// The budget for finding out whether one action can fire.
const FUEL: u32 = 20_000;

/// Random runs, which show that there is an initial state and that the IR is the compiled Rust.
pub fn walks(system: &System, options: &Options, observer: &Observer) -> Result<Walks, Error> {
    let mut walks = Walks::new(system, None);
    if walks.states.is_empty() && walks.violations.is_empty() {
        let options = Options { effort: options.effort, ..Options::default() };
        let start =
            solver::isolated(|| engine::some_start(system, &Budget::new(&options, observer)));
        match start.map_err(|why| Error::InitialStateUnknown(why.to_string()))? {
            Some(start) => walks = Walks::new(system, Some(&start)),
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
            Evidence::Proof(_) => problems.push(dead),
            _ => caveats.push(unseen),
        }
    }
    problems
}
