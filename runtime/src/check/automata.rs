//! Checking the temporal properties of a file.

use itertools::Itertools;
use quorate_dsl::ir::{Chain, Model, Property};
use quorate_dsl::options::{Engine, Options, Verdict};

use super::{Check, publish};
use crate::budget::Budget;
use crate::certify::{Certification, Certifier};
use crate::lean::{AutomatonStatement, plain};
use crate::logic::Term;
use crate::lower::System;
use crate::observer::Observer;
use crate::report::{Account, story};
use crate::solver::Query;
use crate::threshold::{Answer, Automaton, Judge};
use crate::{Error, Report, solver, threads};

/// For a search that only leads to a remark.
const SIDE_FUEL: u32 = 2000;

impl Check {
    pub(super) fn automaton(
        &self,
        model: &Model,
        certifier: &mut Certifier,
        observer: &Observer,
        report: &mut Report,
    ) -> Result<(), Error> {
        let system = System::new(Model { properties: Vec::new(), ..model.clone() }, &self.options)?;
        let automaton = match self.options.engine.unwrap_or_default() {
            Engine::Auto => Automaton::new(&system),
            _ => Err("only the default engine decides liveness".into()),
        };
        let module = certifier.module.clone();
        for (position, property) in model.properties.iter().enumerate() {
            let (name, temporal) =
                (property.routine.name, property.temporal.as_ref().expect("all are temporal"));
            certifier.module = format!("{module}'{}", plain(name));
            observer.set_activity(format!("searching for a run that breaks `{name}`"));
            let chains = temporal.breaches();
            let outcome = match (&automaton, &chains) {
                (_, Err(why)) => Err(format!("it is outside the decidable fragment, as {why}")),
                (Err(why), _) => {
                    Err(format!("it is beyond the method for threshold automata, as {why}"))
                }
                (Ok(automaton), Ok(chains)) => {
                    self.judge(automaton, (property, chains), certifier, observer, report)?
                }
            };
            match (outcome, chains) {
                (Ok(account), _) => {
                    publish(certifier, [&account.certification].into_iter(), report)?;
                    report.add_account(model, account, &self.options, true);
                }
                (Err(why), Ok(chains)) if chains.iter().all(Chain::is_finite) => {
                    report.notes.extend(
                        (self.options.engine.unwrap_or_default() == Engine::Auto)
                            .then(|| format!("`{name}` went to the general engines: {why}")),
                    );
                    self.protocol(
                        &model.monitored(position, &chains),
                        &Options { deadlock: None, ..self.options.clone() },
                        certifier,
                        observer,
                        report,
                    )?;
                }
                (Err(why), _) => {
                    let account = Account::unknown(name, &why, certifier.nothing());
                    report.add_account(model, account, &self.options, true);
                }
            }
        }
        if self.options.deadlock == Some(true) {
            self.standstill(&system, &self.options, (certifier, observer), report)?;
        }
        if let (Ok(automaton), 2..) = (&automaton, model.properties.len()) {
            let budget = Budget::new(&self.options, observer);
            let unused = budget.grant(SIDE_FUEL, || automaton.unused(&budget)).unwrap_or_default();
            report.notes.extend(
                (!unused.is_empty())
                    .then(|| format!("these stay at zero in every run: {}", unused.join(", "))),
            );
        }
        Ok(())
    }

    /// The inner error says why there is no verdict.
    fn judge(
        &self,
        automaton: &Automaton,
        (property, chains): (&Property, &[Chain]),
        certifier: &Certifier,
        observer: &Observer,
        report: &mut Report,
    ) -> Result<Result<Account, String>, Error> {
        let (system, name, temporal) = (
            automaton.system,
            property.routine.name,
            property.temporal.as_ref().expect("it is temporal"),
        );
        let ((answer, stuck, is_vacuous, has_start), time) = threads::timed(|| {
            solver::isolated(|| {
                let budget = Budget::new(&self.options, observer);
                let judge = Judge::new(automaton, temporal, chains.to_vec(), &budget);
                let answer = judge.decide();
                let holds = matches!(answer, Answer::Holds(_));
                let is_vacuous = holds && judge.is_vacuous();
                let has_start = !is_vacuous
                    || Query::new(&system.signature, &automaton.start().0, &budget).allows(&[])
                        != Ok(false);
                (answer, holds.then(|| judge.stuck_run()).flatten(), is_vacuous, has_start)
            })
        });
        report.search_time += time;
        if !has_start {
            return Err(Error::EmptyFile(system.model.init.span));
        }
        report.caveats.extend(is_vacuous.then(|| format!("no run meets the premise of `{name}`")));
        if let Some(trace) = stuck {
            report.caveats.push(format!("`{name}` says nothing of runs that get stuck"));
            report.notes.push(format!(
                "no rule can fire after this run, so it does not count. If it could stand still, it would break `{name}`:\n\n{}",
                story(&system.model, &trace)
            ));
        }
        let certify = |write: &(
                            dyn Fn(&AutomatonStatement, &Budget) -> Result<_, &'static str> + Sync
                        )|
         -> Result<Certification, Error> {
            if !chains.iter().all(Chain::is_finite) {
                return Ok(certifier.impossible("liveness of a file has no certificate"));
            }
            certifier.check(|| {
                solver::isolated(|| {
                    let budget = Budget::new(&self.options, observer);
                    let judge = Judge::new(automaton, temporal, Vec::new(), &budget);
                    let moments = chains
                        .iter()
                        .map(|chain| judge.moments(chain, &Term::bool(true), 0))
                        .collect();
                    write(&AutomatonStatement::new(automaton, name, moments), &budget)
                })
            })
        };
        Ok(Ok(match answer {
            Answer::Unknown(why) => return Ok(Err(why)),
            Answer::Holds(proofs) => Account {
                scope: vec!["all parameters".into()],
                ..Account::new(
                    name,
                    Verdict::Proved,
                    certify(&|statement, budget| statement.proof(&proofs, budget))?,
                )
            },
            Answer::Fails(lasso, is_least) => {
                let start = system.structure(&lasso.trace().instance, &lasso.states()[..1]);
                let parameters = automaton.parameters().map(|(_, own)| {
                    format!("{} = {}", own.symbol.name, start.get(&own.symbol, &[]))
                });
                let account = Account::new(
                    name,
                    Verdict::Violated,
                    certify(&|statement, _| statement.violation(&lasso))?,
                );
                account.of_lasso(&system.model, &lasso, parameters.collect_vec(), is_least)
            }
        }))
    }
}
