//! Checking the liveness properties of a protocol of actions.

use quorate_dsl::ir::{Liveness, Value};
use quorate_dsl::options::{Engine, Verdict};

use super::{Check, publish};
use crate::audit::{self, Excluded, Exhausted, Refusal, Starved};
use crate::budget::Budget;
use crate::certify::Certifier;
use crate::decide::Decision;
use crate::explore::{self, Exploration};
use crate::lean::Statement;
use crate::lower::Promise;
use crate::report::Account;
use crate::stored::Stored;
use crate::threshold::Automaton;
use crate::trace::{Cycle, Ending, run_compiled};
use crate::{Error, Report, solver, threads};

/// The states of random runs on which a property is compared with its compiled Rust.
const COMPARED: usize = 100;
/// Where no exploration can give a proof, it gets only this part of the fuel.
const SHARE: u32 = 20;
pub(super) const NO_CERTIFICATE: &str = "a proof of liveness has no certificate";

#[expect(dead_code, reason = "only the audit can make the evidence")]
enum Fate {
    Starved(Starved),
    /// Each of these says whether the premise may be met.
    Excluded(Vec<Excluded>, bool),
    Explored(Exploration, Option<Exhausted>, bool),
    Unknown(String),
}

impl Check {
    pub(super) fn liveness(
        &self,
        decision: &Decision,
        (statement, stored): (&Statement, &Stored),
        certifier: &Certifier,
        report: &mut Report,
    ) -> Result<(), Error> {
        let (system, model) = (decision.system, &decision.system.model);
        for (position, own) in model.liveness.iter().zip(&system.promises).enumerate() {
            let (liveness, name) = (own.0, own.0.routine.name);
            compare(decision, own)?;
            let known = stored
                .cycle(system, &liveness.routine)
                .filter(|_| decision.options.pins.is_empty());
            let is_checked =
                !system.is_continuous() && model.types().iter().all(|ty| ty.sequenced().is_none());
            let recall = |cycle| confirm(decision, liveness, cycle).ok();
            let mut searched = report.searched;
            let (fate, time) = threads::timed(|| {
                solver::isolated(|| {
                    if !is_checked {
                        Ok(Fate::Unknown(
                            "liveness is not checked of a model with clocks, times or a `Seq`"
                                .into(),
                        ))
                    } else if let Some(starved) = known.and_then(recall) {
                        Ok(Fate::Starved(starved))
                    } else {
                        searched = true;
                        search(decision, own)
                    }
                })
            });
            let (fate, waived) = (fate?, certifier.waived(&liveness.options));
            let unproved =
                || waived.clone().unwrap_or_else(|| certifier.impossible(NO_CERTIFICATE));
            let is_vacuous = matches!(fate, Fate::Excluded(_, false) | Fate::Explored(_, _, false));
            report.caveats.extend(
                is_vacuous.then(|| format!("no run was found that meets the premise of `{name}`")),
            );
            let account = match fate {
                Fate::Starved(starved) => {
                    let run = starved.starvation();
                    let certification = certifier.starvation(statement, position, run)?;
                    publish(certifier, [&certification].into_iter(), report)?;
                    report.stored.add_cycle(system, &liveness.routine, &run.cycle);
                    Account::new(name, Verdict::Violated, certification).of_starvation(
                        &self.source.origin(),
                        (model, liveness),
                        run,
                    )
                }
                Fate::Excluded(..) => Account {
                    scope: vec!["all sizes".into()],
                    ..Account::new(name, Verdict::Proved, unproved())
                },
                Fate::Explored(exploration, proof, _) => match proof {
                    Some(_) => Account::new(name, Verdict::Proved, unproved()),
                    None if exploration.states == 0 => {
                        Account::new(name, Verdict::Unknown, certifier.nothing())
                    }
                    None => Account::new(name, Verdict::Bounded, certifier.nothing()),
                }
                .of_cycles(decision.options, &exploration),
                Fate::Unknown(why) => Account::unknown(name, &why, certifier.nothing()),
            };
            report.add_account(model, account, &self.options, true);
            (report.searched, report.search_time) = (searched, report.search_time + time);
        }
        Ok(())
    }
}

/// Holds the property's IR and its formulas to the compiled Rust.
fn compare(decision: &Decision, (liveness, promise): (&Liveness, &Promise)) -> Result<(), Error> {
    let (system, states) = (decision.system, &decision.walks.states);
    let sides = [&promise.premise, &promise.goal];
    let is_evaluable =
        system.is_finitely_evaluable() && !sides.iter().any(|side| side.quantifies_numbers());
    for (instance, state) in states.iter().step_by(states.len() / COMPARED + 1) {
        let (choices, state) = (liveness.choices(instance), std::slice::from_ref(state));
        for arguments in choices.iter().step_by(choices.len() / 8 + 1) {
            let result = liveness.sides(instance, &state[0], arguments);
            let Some(ending) =
                Ending::predicted(&result.clone().map(|own| Value::data(0, own.map(Value::Bool))))
            else {
                continue;
            };
            let mut structure = system.structure(instance, state);
            promise.bind(instance, arguments, &mut structure);
            if run_compiled(&liveness.routine, instance, &[state, arguments].concat())
                != Some(ending)
                || (is_evaluable
                    && sides.map(|side| structure.holds(side)) != result.unwrap_or([true, false]))
            {
                return Err(Error::Mismatch(liveness.routine.name));
            }
        }
    }
    Ok(())
}

fn confirm(decision: &Decision, liveness: &Liveness, cycle: Cycle) -> Result<Starved, Refusal> {
    audit::starved(
        decision.system,
        liveness,
        cycle,
        &Budget::new(decision.options, decision.observer),
    )
}

fn search(
    decision @ &Decision { system, options, observer, .. }: &Decision,
    own @ (liveness, _): (&Liveness, &Promise),
) -> Result<Fate, Error> {
    let violated = |cycle| match confirm(decision, liveness, cycle) {
        Ok(starved) => Ok(Fate::Starved(starved)),
        Err(Refusal::Mismatch(routine)) => Err(Error::Mismatch(routine)),
        Err(why) => {
            Ok(Fate::Unknown(format!("the audit did not confirm the evidence, because {why}")))
        }
    };
    let (mut budget, has_counts) =
        (Budget::new(options, observer), system.model.state.any(|ty| ty.counted().is_some()));
    observer.set_activity(format!("searching for a run that breaks `{}`", liveness.routine.name));
    if has_counts && options.engine != Some(Engine::Explore) {
        let answer = Automaton::new(system).and_then(|automaton| {
            let answer = budget.grant(budget.fuel / 2, || automaton.keeps(own, &budget));
            let may_meet =
                || budget.grant(budget.fuel / SHARE, || automaton.may_meet(own, &budget));
            Ok(answer
                .map_err(|why| why.to_string())?
                .map(|proofs| Fate::Excluded(proofs, may_meet())))
        });
        match answer {
            Ok(Ok(fate)) => return Ok(fate),
            Ok(Err(cycle)) => return violated(cycle),
            Err(why) => observer.remark(format!(
                "the explorer has taken `{}` over from the engine for threshold automata, as {why}",
                liveness.routine.name
            )),
        }
    }
    if options.fuel.is_none() && options.sizes.len() < system.model.sorts().len() {
        budget.divide(SHARE);
    }
    match explore::cycles(system, liveness, options, &budget) {
        Ok((exploration, has_premise)) => {
            let (proof, is_empty) = (audit::exploration(&exploration), exploration.states == 0);
            Ok(Fate::Explored(exploration, proof, has_premise || is_empty))
        }
        Err(cycle) => violated(*cycle),
    }
}
