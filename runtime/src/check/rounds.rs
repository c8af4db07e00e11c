//! Checking a round-based protocol.

use itertools::Itertools;
use quorate_dsl::ir::Model;
use quorate_dsl::options::{Engine, Verdict};

use super::liveness::NO_CERTIFICATE;
use super::{Check, publish};
use crate::budget::Budget;
use crate::certify::{Certificate, Certification, Certifier};
use crate::consistency::NO_DEADLOCK;
use crate::lean::RoundsStatement;
use crate::logic::Term;
use crate::observer::Observer;
use crate::report::{Account, clauses};
use crate::rounds::{Blockage, Course, Cutoff, Fate, Lockstep, Outcome, Search};
use crate::{Error, Report, solver, threads};

impl Check {
    pub(super) fn rounds(
        &self,
        model: &Model,
        certifier: &Certifier,
        observer: &Observer,
        report: &mut Report,
    ) -> Result<(), Error> {
        let protocol = Lockstep::new(model, &self.options)?;
        let courses: Vec<_> =
            model.liveness.iter().map(|own| Course::new(&protocol, own)).try_collect()?;
        let (found, time) = threads::timed(|| {
            solver::isolated(|| {
                let budget = Budget::new(&self.options, observer);
                let search = Search::new(&protocol, &self.options, &budget)?;
                let (outcomes, proof, cutoff) = match self.options.engine {
                    Some(Engine::Cutoff) => search
                        .cutoff()
                        .map(|(outcomes, proof, cutoff)| (outcomes, proof, Some(cutoff)))?,
                    _ => search
                        .decide(&Term::bool(true))
                        .map(|(outcomes, proof)| (outcomes, proof, None))?,
                };
                Ok::<_, Error>((
                    outcomes,
                    proof,
                    cutoff,
                    budget.grant(budget.fuel / 10, || search.dead_stage()),
                ))
            })
        });
        let (outcomes, proof, cutoff, dead) = found?;
        let does_not_panic = !matches!(outcomes.last(), Some(Outcome::Fails(..)));
        match dead.filter(|_| does_not_panic).map(|stage| (stage, protocol.stages[stage].routine)) {
            Some((0, init)) => return Err(Error::NoInitialState(init.name)),
            Some((_, round)) => report.problems.push(format!(
                "{}: no run gets through `{}`. Mend its `require!`s",
                round.span, round.name
            )),
            None => {}
        }
        let statement = RoundsStatement::new(&protocol, &courses, &Term::bool(true));
        let mut certified = match proof.as_ref().filter(|proof| !proof.argument().0.is_empty()) {
            Some(proof) => certifier.check(|| {
                let is_bounded = cutoff.as_ref().is_some_and(|cutoff| cutoff.failure.is_some());
                let bounded =
                    is_bounded.then(|| RoundsStatement::new(&protocol, &[], proof.argument().2));
                solver::isolated(|| {
                    bounded.as_ref().unwrap_or(&statement).proof(
                        proof,
                        cutoff.as_ref(),
                        &Budget::new(&self.options, observer),
                    )
                })
            })?,
            None => certifier.nothing(),
        };
        publish(certifier, [&certified].into_iter(), report)?;
        for ((goal, outcome), position) in protocol.goals.iter().zip(outcomes).zip(0..) {
            let verdict = |holds: bool| {
                if holds == model.seeks(goal.name) { Verdict::Violated } else { Verdict::Proved }
            };
            let general = ["all n".into()].into_iter().chain(assumptions(&protocol)).collect_vec();
            let account = match outcome {
                Outcome::Holds => {
                    let certification = Certification {
                        time: std::mem::take(&mut certified.time),
                        ..certified.clone()
                    };
                    let details = if model.seeks(goal.name) {
                        format!("no run reaches `{}`", goal.name)
                    } else {
                        String::new()
                    };
                    let account = Account {
                        scope: general,
                        details,
                        ..Account::new(goal.name, verdict(true), certification)
                    };
                    cutoff
                        .iter()
                        .filter(|_| !goal.is_trivial())
                        .fold(account, |account, cutoff| limited(account, &protocol, cutoff))
                }
                Outcome::Fails(broken, cleared) => {
                    let certification =
                        certifier.check(|| statement.violation(position, broken.replay()))?;
                    publish(certifier, [&certification].into_iter(), report)?;
                    Account::new(goal.name, verdict(false), certification).of_rounds(
                        &self.source.origin(),
                        &protocol,
                        broken.replay(),
                        cleared,
                    )
                }
                Outcome::Bounded(depth) => Account {
                    scope: general
                        .into_iter()
                        .chain([format!("runs of up to {depth} rounds")])
                        .collect(),
                    details: format!(
                        "no run of up to {depth} rounds settles `{}`, which is not a proof",
                        goal.name
                    ),
                    ..Account::new(goal.name, Verdict::Bounded, certifier.nothing())
                },
                Outcome::Unknown(why) => Account::unknown(goal.name, &why, certifier.nothing()),
            };
            let is_notable = model
                .properties
                .get(position)
                .map_or(!goal.is_trivial(), |property| !property.helper);
            report.add_account(model, account, &self.options, is_notable);
        }
        report.invariant =
            proof.iter().flat_map(|proof| clauses(&protocol, proof.argument().1)).collect();
        for (position, course) in courses.iter().enumerate() {
            self.termination((position, course), &statement, (certifier, observer), report)?;
        }
        if self.options.deadlock == Some(true) {
            report.add_account(
                model,
                self.blockage(&protocol, certifier, observer)?,
                &self.options,
                true,
            );
        }
        (report.statement, report.searched) = (statement.text, true);
        report.search_time += time;
        Ok(())
    }

    fn blockage(
        &self,
        protocol: &Lockstep,
        certifier: &Certifier,
        observer: &Observer,
    ) -> Result<Account, Error> {
        let found = solver::isolated(|| {
            Search::new(protocol, &self.options, &Budget::new(&self.options, observer))
                .map(|search| search.deadlock())
        });
        let (scope, uncertified) = (
            ["all n".into()].into_iter().chain(assumptions(protocol)),
            certifier.impossible(super::protocol::UNCERTIFIED_DEADLOCK),
        );
        Ok(match found? {
            Ok(Blockage::Never(_)) => Account {
                scope: scope.collect(),
                ..Account::new(NO_DEADLOCK, Verdict::Proved, uncertified)
            },
            Ok(Blockage::Found(stuck)) => Account::new(NO_DEADLOCK, Verdict::Violated, uncertified)
                .of_stuck(protocol, stuck.replay()),
            Ok(Blockage::Bounded(depth)) => Account {
                scope: scope.chain([format!("runs of up to {depth} rounds")]).collect(),
                details: format!("no run of up to {depth} rounds gets stuck, which is not a proof"),
                ..Account::new(NO_DEADLOCK, Verdict::Bounded, certifier.nothing())
            },
            Err(why) => Account::unknown(
                NO_DEADLOCK,
                &format!("the search stopped because {why}"),
                certifier.nothing(),
            ),
        })
    }

    fn termination(
        &self,
        (position, course): (usize, &Course),
        statement: &RoundsStatement,
        (certifier, observer): (&Certifier, &Observer),
        report: &mut Report,
    ) -> Result<(), Error> {
        let (protocol, liveness, name) =
            (course.protocol, course.liveness, course.liveness.routine.name);
        let (found, time) = threads::timed(|| {
            solver::isolated(|| {
                let budget = Budget::new(&self.options, observer);
                let search = Search::new(protocol, &self.options, &budget)?;
                let fate = search.fate(course)?;
                let may_stop = matches!(fate, Fate::Holds(..))
                    && !matches!(
                        budget.grant(budget.fuel / 10, || search.deadlock()),
                        Ok(Blockage::Never(_))
                    );
                Ok::<_, Error>((
                    budget.grant(budget.fuel / 10, || search.flaws(course)),
                    fate,
                    may_stop,
                ))
            })
        });
        let ((flaws, fate, may_stop), waived) = (found?, certifier.waived(&liveness.options));
        report.problems.extend(flaws);
        report.caveats.extend(
            may_stop.then(|| format!("`{name}` says nothing of runs that stop at a `require!`")),
        );
        let good = liveness.after.iter().enumerate().map(|(at, good)| {
            let link = if good.is_adjacent {
                " then at once "
            } else if at > 0 {
                " and later "
            } else {
                ""
            };
            format!("{link}`{}`", good.routine.name)
        });
        let good = good.collect::<String>();
        let scope = ["all n".into()].into_iter().chain(assumptions(protocol));
        let scope = scope.chain((!good.is_empty()).then(|| format!("after {good}")));
        let account = match fate {
            Fate::Holds(_, has_run) => {
                report.caveats.extend(
                    (!has_run).then(|| format!("no run was found that has what `{name}` assumes")),
                );
                let certification = waived.unwrap_or_else(|| certifier.impossible(NO_CERTIFICATE));
                Account {
                    scope: scope.collect(),
                    ..Account::new(name, Verdict::Proved, certification)
                }
            }
            Fate::Fails(unfinished) => {
                let run = unfinished.endless();
                let certification = certifier.check(|| statement.starvation(position, run))?;
                publish(certifier, [&certification].into_iter(), report)?;
                Account::new(name, Verdict::Violated, certification).of_endless(
                    &self.source.origin(),
                    course,
                    run,
                )
            }
            Fate::Bounded(rounds) => Account {
                scope: scope.chain([format!("loops within {rounds} rounds")]).collect(),
                details: format!(
                    "no loop within {rounds} rounds breaks `{name}`, which is not a proof"
                ),
                ..Account::new(name, Verdict::Bounded, certifier.nothing())
            },
            Fate::Unknown(why) => Account::unknown(name, &why, certifier.nothing()),
        };
        report.add_account(protocol.model, account, &self.options, true);
        report.search_time += time;
        Ok(())
    }
}

/// What a proof takes for granted of the messages.
fn assumptions(protocol: &Lockstep) -> impl Iterator<Item = String> {
    let (census, name) =
        (protocol.rounds.census, |field: usize| &protocol.rounds.group.fields()[field].name);
    let loss = match census.crashed {
        Some(field) => format!("up to {} senders unheard", name(field)),
        None => if protocol.is_reliable {
            "reliable delivery"
        } else {
            "any loss that the rounds accept"
        }
        .into(),
    };
    let liars = census.byzantine.map(|field| format!("{} Byzantine", name(field)));
    let corrupted =
        census.corrupted.map(|field| format!("up to {} messages corrupted", name(field)));
    [loss].into_iter().chain(liars).chain(corrupted)
}

/// The solver has looked only at small numbers of processes. Lean alone can vouch for the others.
fn limited(mut account: Account, protocol: &Lockstep, cutoff: &Cutoff) -> Account {
    let is_checked = account.certification.status == Certificate::Checked;
    let count = Cutoff::configurations(protocol.states.len(), cutoff.bound);
    account.scope.extend(
        (is_checked && !cutoff.enumerations.is_empty())
            .then(|| format!("{count} configurations up to K = {}", cutoff.bound)),
    );
    let why = match &cutoff.failure {
        None if is_checked => return account,
        None => format!(
            "Lean has not checked the cutoff theorem for it: {}",
            account.certification.reason
        ),
        Some(failure) => format!("a hypothesis of the cutoff theorem fails: {failure}"),
    };
    account.scope[0] = format!("n up to {}", cutoff.bound);
    let details = format!(
        "`{}` is settled only for n up to {}, as {why}\nhelp: the default engine decides it for all n",
        account.property, cutoff.bound
    );
    Account { verdict: Verdict::Bounded, details, ..account }
}
