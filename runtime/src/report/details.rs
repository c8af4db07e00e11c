//! The account that goes with a verdict.

use itertools::Itertools;
use quorate_dsl::ir::{Model, Stop, Ty};

use super::explain::Excerpt;
use super::values::{call, changes, setting};
use super::{Origin, explain, replay, values};
use crate::audit::Breach;
use crate::decide::{Decision, Doubt, Outcome};
use crate::engine::{Cti, Impasse};
use crate::explore::{Exploration, Limit};
use crate::logic::Structure;
use crate::lower::{Goal, NO_PANIC, System};
use crate::solver::Stopped;
use crate::trace::Trace;

const ADD_A_HELPER: &str = "help: state what else is true of every reachable state as an `#[invariant(helper)]`, which may use `exists`";

pub fn of(origin: &Origin, decision: &Decision, goal: &Goal, outcome: &Outcome) -> String {
    let (system, name) = (decision.system, goal.name);
    let (is_sought, verb) =
        if system.model.seeks(name) { (true, "reaches") } else { (false, "violates") };
    let doubt = match outcome {
        Outcome::Proved | Outcome::Exhausted(_) | Outcome::Excluded(_) if is_sought => {
            return format!("no run reaches `{name}`");
        }
        Outcome::Proved | Outcome::Exhausted(_) | Outcome::Excluded(_) => return String::new(),
        Outcome::Explored => {
            return decision
                .exploration
                .iter()
                .map(|exploration| explored(exploration, verb, name))
                .collect();
        }
        Outcome::NoUniversalInvariant(_) if is_sought => &Doubt::BeyondClauses,
        Outcome::Violated(violated) => return violation(origin, system, violated.breach()),
        Outcome::NoUniversalInvariant(chain) => return abstract_run(system, name, chain),
        Outcome::Bounded(depth) => {
            return format!("no run of up to {depth} steps {verb} `{name}`, which is not a proof");
        }
        Outcome::Unknown(doubt) => doubt,
    };
    let account = match doubt {
        Doubt::NotInductive(cti) => {
            format!("it is not inductive{}{ADD_A_HELPER}", induction(origin, system, name, cti))
        }
        Doubt::BeyondClauses => format!(
            "no short run {verb} it, and the clauses that the search can state do not settle it\n{ADD_A_HELPER}"
        ),
        Doubt::Open(why) => format!("the solver cannot settle it, and {why}"),
        Doubt::Refused(refusal) => {
            format!("the audit did not confirm the evidence, because {refusal}")
        }
        Doubt::Stopped(impasse) => {
            let Impasse { why, proved, obstacle } = &**impasse;
            let clauses = proved.iter().map(|lemma| format!("    {}\n", lemma.rust)).join("");
            let clauses = if proved.is_empty() {
                clauses
            } else {
                format!("\nThese are proved of every reachable state:\n{clauses}")
            };
            let obstacle = obstacle
                .iter()
                .map(|cti| {
                    format!("\nThis step is in the way{}", induction(origin, system, name, cti))
                })
                .join("");
            let option = match why {
                Stopped::Solver(_) => "effort",
                Stopped::Frames(_) => "frames",
                Stopped::Fuel(_) | Stopped::Clock(_) | Stopped::Cancelled => "fuel",
                Stopped::Language | Stopped::Declined(_) => "",
            };
            let option =
                if option.is_empty() { String::new() } else { format!(", or raise `{option}`") };
            format!("the search stopped because {why}\n{clauses}{obstacle}{ADD_A_HELPER}{option}")
        }
    };
    let may_overflow = name == NO_PANIC
        && system.model.state.any(|ty| matches!(ty, Ty::Int(int) if int.max.is_some()));
    let advice = "\nhelp: a counter of fixed width overflows after a long enough run. If it stands for a number without bound, make it a `Nat`";
    if system.model.is_imported() {
        let account = account.replace(
            ADD_A_HELPER,
            "help: add what else is true of every reachable state as a further property",
        );
        return format!("`{name}` is unknown: {account}");
    }
    format!("`{name}` is unknown: {account}{}", if may_overflow { advice } else { "" })
}

pub fn of_function(origin: &Origin, system: &System, property: &str, outcome: &Outcome) -> String {
    match outcome {
        Outcome::Unknown(Doubt::Open(why)) => format!("`{property}` is unknown: {why}"),
        Outcome::Violated(violated) => {
            let (Trace { instance, start, .. }, routine) =
                (&violated.breach().trace, &system.model.init);
            let cause = explain::falsehood_at(routine, instance, &[], start, origin.package_dir);
            format!(
                "`{property}` is violated by {}{}\n\n{cause}",
                call(routine, start),
                setting(instance)
            )
        }
        _ => String::new(),
    }
}

/// Why a solver has been told nothing of a spec's value.
pub fn spec_notes(system: &System) -> impl Iterator<Item = String> {
    let doubtful =
        system.signature.theory.functions.iter().filter(|function| !function.is_established());
    doubtful.map(|function| {
        let cause =
            if function.terminates { "it may panic" } else { "its termination is not established" };
        format!("the solver gets no equations for `{}`, as {cause}", function.symbol.name)
    })
}

pub fn explored(exploration: &Exploration, verb: &str, goal: &str) -> String {
    let Exploration { states, gaps, limit, growth, .. } = exploration;
    let mut text = format!("none of {states} states {verb} `{goal}`, which is not a proof");
    text.extend(gaps.iter().map(|gap| format!("\nnote: the explorer took {gap}")));
    text.extend(limit.iter().map(|limit| format!("\nnote: it stopped because {limit}")));
    if !growth.is_empty() {
        let fields = growth.iter().map(|(field, count)| format!("`{field}` ({count} values)"));
        text +=
            &format!("\nnote: in a sample of the states, these vary most: {}", fields.format(", "));
    }
    text + match limit {
        None | Some(Limit::Mismatch(_) | Limit::Spec | Limit::BeyondZones(_)) => "",
        Some(Limit::Memory(_)) => {
            "\nhelp: use smaller `sizes`, set a `bound` on counters, or raise `memory`"
        }
        Some(Limit::Stopped(_)) => {
            "\nhelp: use smaller `sizes`, set a `bound` on counters, or raise `fuel`"
        }
        Some(Limit::TooLarge(_)) => {
            "\nhelp: use smaller `sizes`, set a `bound` on counters, or pin arguments of `init`"
        }
        Some(Limit::Integers(_)) => {
            "\nhelp: set a `bound`, or for an invariant use the default engine"
        }
    }
}

/// Clauses as helper invariants.
pub fn helpers(clauses: &[String]) -> String {
    let helper = |(number, clause)| {
        format!(
            "\n    #[invariant(helper)]\n    fn inferred_{number}(&self) -> bool {{\n        {clause}\n    }}\n"
        )
    };
    (1..).zip(clauses).map(helper).collect()
}

/// Where the run panics, or the false part of the property at its end.
pub fn cause(origin: &Origin, model: &Model, breach: &Breach) -> Excerpt {
    let property =
        breach.property.map(|index| &model.properties[index]).filter(|own| !own.is_sought);
    match (&breach.panic, property.and_then(|own| Some((own, own.tail(&breach.states)?)))) {
        (Some(stop), _) => explain::panic(stop, origin.package_dir),
        (None, Some((own, last))) => {
            explain::falsehood(own, &breach.trace.instance, last, origin.package_dir)
        }
        (None, None) => Excerpt::default(),
    }
}

fn violation(origin: &Origin, system: &System, breach: &Breach) -> String {
    let (model, Breach { goal, trace, .. }) = (&system.model, breach);
    let (run, cause) = (values::run(&trace.run(model), &model.state), cause(origin, model, breach));
    let when = values::when(trace.calls.len());
    if model.seeks(goal) {
        return format!("`{goal}` is reached {when}{}\n\n{run}", setting(&trace.instance));
    } else if model.is_imported() {
        return format!("`{goal}` is violated {when}\n\n{run}\n{cause}");
    }
    let constants = origin.overrides.iter().map(|setting| format!(", with {setting}")).join("");
    format!(
        "`{goal}` is violated {when}{}\n\n{run}\n{cause}\nTo replay it, paste this into the protocol's module{constants}:\n\n{}",
        setting(&trace.instance),
        replay::test(model, breach),
    )
}

fn induction(
    origin: &Origin,
    system: &System,
    goal: &str,
    Cti { instance, state, call: step }: &Cti,
) -> String {
    let (model, package) = (&system.model, origin.package_dir);
    let action = &model.actions[step.action];
    let consequence = match action.step(instance, state, &step.arguments) {
        Ok(next) => {
            let (changed, states) =
                (changes(&model.state, Some(state), &next), [state.clone(), next]);
            let fails = |property: &&quorate_dsl::ir::Property| match property
                .holds(instance, &property.tail(&states).into_iter().flatten().collect_vec())
            {
                Ok(holds) => !holds && property.routine.name == goal,
                Err(stop) => matches!(stop, Stop::Panicked { .. }),
            };
            let culprit = model
                .properties
                .iter()
                .find(fails)
                .and_then(|property| Some((property, property.tail(&states)?)));
            format!(
                "{changed}\n{}",
                culprit
                    .map(|(p, last)| explain::falsehood(p, instance, last, package))
                    .unwrap_or_default()
            )
        }
        Err(stop) => format!("\n{}", explain::panic(&stop, package)),
    };
    format!(
        "{}\n\n  This state meets every property, but it may be unreachable:\n{}  Then {}\n{consequence}",
        setting(instance),
        changes(&model.state, None, state),
        call(&action.routine, &step.arguments),
    )
}

fn abstract_run(system: &System, goal: &str, chain: &[Structure]) -> String {
    let state = |(number, structure): (usize, &Structure)| {
        let (instance, value) =
            (system.signature.instance(structure), system.state.read(&system.signature, structure));
        format!(
            "  {number:>3}  a state{}\n{}",
            setting(&instance),
            changes(&system.model.state, None, &value)
        )
    };
    format!(
        "no universal invariant implies `{goal}`, which may hold all the same\n\n\
         A universal invariant that holds of a state holds of any part of it. The first of these states\n\
         is part of a reachable one, each other is part of a successor of the one before, and a step\n\
         from the last breaks `{goal}`. Enums and maps count as part of the vocabulary.\n\n{}\n{ADD_A_HELPER}",
        chain.iter().enumerate().map(state).join(""),
    )
}
