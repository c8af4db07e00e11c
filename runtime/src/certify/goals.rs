//! The goals that have no proof from a solver: tactics get them first, and the user what is left.

use std::sync::Arc;

use itertools::Itertools;

use super::{Certificate, Certification, Certifier};
use crate::Error;
use crate::lean::replay::{self, Ruling};
use crate::lean::{Judgement, Kernel, Ladder, Plan, Project, Proof, REVISION, Task, fingerprint};

/// One of the implications that make up a certificate.
///
/// ```no_run
/// # use quorate::*;
/// # use quorate_protocols::lock_server;
/// let report = Check::new(&lock_server::PROTOCOL).run()?;
/// for goal in &report.goals {
///     println!("{}: {:?}", goal.name, goal.closer);
/// }
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProofGoal {
    /// Its name in Lean, and that of its file under `proofs/` if it has one.
    pub name: String,
    /// Whether Z3 has proved it, whatever has become of that proof in Lean.
    pub is_solved: bool,
    /// What proves it.
    pub closer: Closer,
    /// With [`Check::survey`](crate::Check::survey): each rung, whether it works, and its milliseconds.
    pub rungs: Vec<(&'static str, bool, u64)>,
    pub(crate) has_file: bool,
}

/// What proves a [`ProofGoal`].
///
/// ```no_run
/// # use quorate::*;
/// # use quorate_protocols::lock_server;
/// let report = Check::new(&lock_server::PROTOCOL).run()?;
/// assert!(report.goals.iter().all(|goal| goal.closer == Closer::Solver));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Closer {
    /// A proof that was built from the solver's.
    Solver,
    /// This rung of the ladder of tactics.
    Tactic(&'static str),
    /// The user's own proof.
    User,
    /// Nothing yet. If the user has written a proof, why it does not count.
    Open(Option<String>),
}

fn identity(plan: &Plan, task: &Task) -> String {
    fingerprint(&(plan.statement.clone() + &plan.goal(task)))
}

impl Certifier<'_> {
    /// What a stub says of the attempt that left its goal open.
    fn attempt(&self) -> String {
        if self.automation {
            format!("tactics-{REVISION}-{}s", self.seconds)
        } else {
            "untried".into()
        }
    }

    pub(super) fn finish(&self, kernel: &Kernel, mut plan: Plan) -> Result<Certification, Error> {
        let ladder = Ladder { seconds: self.seconds, tries_all: false };
        let mut untried =
            plan.tasks.iter().positions(|task| task.proof == Proof::Open).collect_vec();
        let mut may_hang = plan.tasks.iter().positions(Task::may_hang).collect_vec();
        let (file, judgement) = loop {
            let mut due = Vec::new();
            for index in untried.drain(..).filter(|_| self.automation) {
                let (task, file) = (
                    &plan.tasks[index],
                    self.project.file(&plan.proof_module(&plan.tasks[index].name))?,
                );
                due.extend(
                    file.is_none_or(|file| {
                        !file.is_edited && file.labels != [identity(&plan, task), self.attempt()]
                    })
                    .then_some(index),
                );
            }
            self.observer.set_activity(format!("trying tactics on {} goals", due.len()));
            let climbs = ladder.climb(
                kernel,
                &plan,
                &due.iter().map(|&index| &plan.tasks[index]).collect_vec(),
            )?;
            for (index, climb) in due.into_iter().zip(climbs) {
                plan.tasks[index].proof =
                    climb.iter().position(|(closed, _)| *closed).map_or(Proof::Open, Proof::Rung);
            }

            self.observer.set_activity("Lean is checking the certificate".into());
            let (source, spans) = plan.source();
            let is_limited = !may_hang.is_empty();
            let seconds = (is_limited || plan.closing[1].contains("quorate_evaluate"))
                .then(|| self.seconds.saturating_add(plan.tasks.len() as u32));
            let (file, judgement) = kernel.check(&source, seconds)?;
            let failed = match &judgement {
                Judgement::Unfinished(lines) => spans
                    .iter()
                    .positions(|span| lines.iter().any(|line| span.contains(line)))
                    .collect_vec(),
                // Find the goals at fault, with a limit on each.
                Judgement::TooSlow if is_limited => {
                    let jobs = may_hang
                        .iter()
                        .map(|&index| plan.retrial(&plan.tasks[index]))
                        .collect_vec();
                    let climbs =
                        may_hang.drain(..).zip(ladder.run(kernel, &plan.setting(true), &jobs)?);
                    climbs
                        .filter(|(_, climb)| !climb.iter().any(|(closed, _)| *closed))
                        .map(|(index, _)| index)
                        .collect()
                }
                _ => Vec::new(),
            };
            if failed.is_empty() && !(is_limited && judgement == Judgement::TooSlow) {
                break (file, judgement);
            }
            for index in failed {
                let former = std::mem::replace(&mut plan.tasks[index].proof, Proof::Open);
                untried.extend(matches!(former, Proof::Solver(_)).then_some(index));
            }
        };

        let goals = self.close(kernel, &mut plan)?;
        let left = goals.iter().filter_map(|goal| {
            let Closer::Open(refusal) = &goal.closer else { return None };
            let refusal = refusal.iter().map(|why| format!(": {why}")).join("");
            Some(format!(
                "{}{refusal}",
                self.project.path(&plan.proof_module(&goal.name)).display()
            ))
        });
        let left = left.collect_vec();
        let (reason, is_failure) = match judgement {
            Judgement::Accepted if left.is_empty() => (String::new(), false),
            Judgement::Accepted => (
                format!("these goals are left to prove in Lean:\n    {}", left.join("\n    ")),
                self.required,
            ),
            Judgement::Unfinished(lines) => {
                (format!("a tactic failed at line {}", lines[0]), self.required)
            }
            Judgement::TooSlow => (
                format!("Lean takes over {} seconds: raise `goal_seconds`", self.seconds),
                self.required,
            ),
            Judgement::Stopped(why) => (why, self.required),
            Judgement::Rejected(why) => {
                (format!("Lean rejects the proof, which is a bug in Quorate ({why})"), true)
            }
        };
        let status = if reason.is_empty() { Certificate::Checked } else { Certificate::Incomplete };
        Ok(Certification {
            file: Some(file),
            is_failure,
            goals,
            plan: Some(Arc::new(plan)),
            ..self.without(status, &reason)
        })
    }

    /// Replays the user's proofs of the open goals.
    fn close(&self, kernel: &Kernel, plan: &mut Plan) -> Result<Vec<ProofGoal>, Error> {
        let (mut goals, mut edited) = (Vec::new(), Vec::new());
        for (index, task) in plan.tasks.iter().enumerate() {
            let file = task
                .is_for_user()
                .then(|| self.project.file(&plan.proof_module(&task.name)))
                .transpose()?
                .flatten();
            let is_current = file
                .as_ref()
                .is_some_and(|file| file.labels.first() == Some(&identity(plan, task)));
            edited.extend(
                file.filter(|file| file.is_edited)
                    .map(|file| (index, !is_current && file.labels.len() == 2)),
            );
            let closer = match task.proof {
                Proof::Solver(_) => Closer::Solver,
                Proof::Rung(rung) => Closer::Tactic(task.rungs[rung].0),
                Proof::User | Proof::Open => Closer::Open(None),
            };
            goals.push(ProofGoal {
                name: task.name.clone(),
                is_solved: task.is_solved,
                closer,
                rungs: Vec::new(),
                has_file: is_current,
            });
        }
        self.observer.set_activity(format!("replaying {} proofs", edited.len()));
        let names = edited.iter().map(|(index, _)| &*plan.tasks[*index].name).collect_vec();
        let rulings =
            replay::judge(kernel, &self.project, plan, &plan.with_goals(), &names, self.seconds)?;
        for ((index, is_stale), ruling) in edited.into_iter().zip(rulings) {
            if ruling == Ruling::Proved {
                (plan.tasks[index].proof, goals[index].closer) = (Proof::User, Closer::User);
            } else {
                let stale =
                    if is_stale { "it is stale, as its goal has changed, and " } else { "" };
                goals[index].closer = Closer::Open(Some(format!("{stale}{ruling}")));
            }
        }
        if self.surveys {
            let climbs = Ladder { seconds: self.seconds, tries_all: true }.climb(
                kernel,
                plan,
                &plan.tasks.iter().collect_vec(),
            )?;
            for ((goal, task), climb) in goals.iter_mut().zip(&plan.tasks).zip(climbs) {
                goal.rungs = task
                    .rungs
                    .iter()
                    .zip(climb)
                    .map(|((name, _), (closed, time))| (*name, closed, time))
                    .collect();
            }
        }
        Ok(goals)
    }

    pub fn has_files(&self) -> Result<bool, Error> {
        Ok(!self.project.goals(&self.module)?.is_empty())
    }

    /// Brings the project in line with the goals that are the user's. Gives a remark on each file
    /// that is out of date and that is not ours to replace.
    pub fn update_project(&self, plan: Option<&Plan>) -> Result<Vec<String>, Error> {
        let (project, mut remarks) = (&self.project, Vec::new());
        if !self.has_lean() {
            return Ok(remarks);
        }
        let tasks = plan
            .iter()
            .flat_map(|plan| {
                plan.tasks.iter().filter(|task| task.is_for_user()).map(move |task| (*plan, task))
            })
            .collect_vec();
        for (plan, task) in &tasks {
            project.put(
                &plan.proof_module(&task.name),
                &format!("{} {}", identity(plan, task), self.attempt()),
                Some(&plan.stub(task)),
            )?;
        }
        for goal in project
            .goals(&self.module)?
            .into_iter()
            .filter(|goal| tasks.iter().all(|(_, task)| task.name != *goal))
        {
            let module = format!("Proofs.{}.{goal}", self.module);
            let is_imported = |(_, task): &(_, &Task)| {
                project
                    .sources(&self.module, &task.name)
                    .is_ok_and(|all| all.iter().any(|own| own.name == module))
            };
            if !project.put(&module, "", None)? && !tasks.iter().any(is_imported) {
                remarks.push(format!(
                    "{} is stale, as no such goal is open",
                    project.path(&module).display()
                ));
            }
        }
        // A stale proof keeps the statement that it was written for.
        let (module, statement) = (
            format!("Statements.{}", self.module),
            tasks.first().map(|(plan, _)| plan.with_goals()),
        );
        if (statement.is_some() || remarks.is_empty())
            && !project.put(&module, "generated", statement.as_deref())?
        {
            remarks.push(format!(
                "{} is stale, and is not used: delete it to get a fresh one",
                project.path(&module).display()
            ));
        }
        Ok(remarks)
    }

    /// Writes a whole certificate into the Lake project that `export` names.
    pub fn export(&self, plan: &Plan) -> Result<(), Error> {
        let Some(folder) = self.export.clone() else { return Ok(()) };
        let project = Project { folder, may_write: true };
        let name = crate::lean::plain(&plan.name);
        let has_proofs = plan.tasks.iter().any(|task| task.proof == Proof::User);
        let certificate = format!("Proofs.Certificates.{}.{name}", plan.module);
        let mut modules =
            vec![(certificate, if has_proofs { plan.linked() } else { plan.source().0.text })];
        modules.extend(has_proofs.then(|| (plan.statement_module(), plan.with_goals())));
        for task in plan.tasks.iter().filter(|task| task.proof == Proof::User) {
            modules.extend(
                self.project
                    .sources(&plan.module, &task.name)?
                    .into_iter()
                    .map(|module| (module.name, module.text)),
            );
        }
        for (module, text) in modules {
            if !project.put(&module, "exported", Some(&text))? {
                return Err(Error::Edited(project.path(&module)));
            }
        }
        Ok(())
    }
}
