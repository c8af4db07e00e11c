//! Compiles users' proofs, and has the kernel check them against a fresh statement.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::kernel::{Kernel, TIME_LIMIT};
use super::plan::Plan;
use super::project::{Module, Project};
use crate::files::write_atomically;
use crate::process;
use crate::{Error, threads};

/// Why a proof does or does not count.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    #[error("it is accepted")]
    Proved,
    #[error("it does not compile ({0})")]
    Broken(String),
    #[error("it does not declare the theorem")]
    Missing,
    #[error("its theorem states something other than the goal")]
    WrongStatement,
    #[error("the kernel rejects it")]
    KernelRejected,
    #[error("it depends on {}", .0.join(", "))]
    ExtraAxioms(Vec<String>),
    #[error("it takes over {0} seconds")]
    TooSlow(u32),
    /// This one is not kept.
    #[error("Lean stopped without judging it")]
    Unjudged,
}

struct Workshop<'a> {
    kernel: &'a Kernel,
    folder: &'a Path,
    plan: &'a Plan,
    seconds: u32,
}

/// A ruling on the file of each goal. `statement` is the module that states them.
pub fn judge(
    kernel: &Kernel,
    project: &Project,
    plan: &Plan,
    statement: &str,
    goals: &[&str],
    seconds: u32,
) -> Result<Vec<Ruling>, Error> {
    let sources: Vec<_> =
        goals.iter().map(|goal| project.sources(&plan.module, goal)).try_collect()?;
    let entry = |index: usize| {
        kernel.entry(
            "proofs",
            (include_str!("Replay.lean"), statement, goals[index], &sources[index], seconds),
        )
    };
    let mut rulings = (0..goals.len()).map(|index| entry(index).recall::<Ruling>()).collect_vec();
    let missing = rulings.iter().positions(Option::is_none).collect_vec();
    if !missing.is_empty() {
        let folder = kernel.scratch()?;
        let workshop = Workshop { kernel, folder: folder.path(), plan, seconds };
        let jobs = missing.iter().map(|&index| (goals[index], &sources[index][..])).collect_vec();
        for (&index, ruling) in missing.iter().zip(workshop.judge(statement, &jobs)?) {
            (ruling != Ruling::Unjudged).then(|| entry(index).record(&ruling)).transpose()?;
            rulings[index] = Some(ruling);
        }
    }
    Ok(rulings.into_iter().flatten().collect())
}

impl Workshop<'_> {
    fn file(&self, module: &str, extension: &str) -> PathBuf {
        self.folder.join(module.replace('.', "/")).with_added_extension(extension)
    }

    /// What is wrong with it, if anything.
    fn compile(&self, module: &str, text: &str, limit: Duration) -> Result<Option<Ruling>, Error> {
        write_atomically(&self.file(module, "lean"), text)?;
        let mut lean = self.kernel.lean();
        lean.current_dir(self.folder)
            .env("LEAN_PATH", self.folder)
            .arg("-o")
            .arg(self.file(module, "olean"))
            .arg(self.file(module, "lean"));
        Ok(match process::run(&mut lean, limit)? {
            None => Some(Ruling::TooSlow(self.seconds)),
            Some(output) if output.is_success => None,
            Some(output) => {
                let error = output.messages().find(|message| message.is_error());
                Some(error.map_or(Ruling::Unjudged, |error| {
                    Ruling::Broken(format!("{module}, {}", error.summary()))
                }))
            }
        })
    }

    /// The last module of a job is the goal's own, and each comes after those that it imports.
    fn judge(&self, statement: &str, jobs: &[(&str, &[Module])]) -> Result<Vec<Ruling>, Error> {
        if self.compile(&self.plan.statement_module(), statement, TIME_LIMIT)?.is_some() {
            return Ok(vec![Ruling::Unjudged; jobs.len()]);
        }
        let mut pending = jobs
            .iter()
            .flat_map(|(_, modules)| *modules)
            .unique_by(|module| &module.name)
            .collect_vec();
        let mut faults = BTreeMap::new();
        while !pending.is_empty() {
            let is_ready = |module: &&Module| {
                pending.iter().all(|other| !module.imports.contains(&other.name))
            };
            let (ready, later): (Vec<_>, Vec<_>) = pending.iter().copied().partition(is_ready);
            // Modules that import each other go to Lean as they are, and it says so.
            let (ready, later) = if ready.is_empty() { (later, ready) } else { (ready, later) };
            let compile = |module: &&Module| {
                self.compile(&module.name, &module.text, Duration::from_secs(self.seconds.into()))
            };
            for (module, fault) in ready.iter().zip(threads::map(&ready, compile)) {
                faults.extend(fault?.map(|fault| (&module.name, fault)));
            }
            pending = later;
        }

        let fault = |modules: &[Module]| {
            modules.iter().find_map(|module| faults.get(&module.name)).cloned()
        };
        let compiled =
            jobs.iter().copied().filter(|(_, modules)| fault(modules).is_none()).collect_vec();
        let mut rulings = self.replay(&compiled)?;
        // One proof can spoil the replay for the others.
        let doubtful = rulings
            .iter()
            .positions(|ruling| *ruling != Ruling::Proved && compiled.len() > 1)
            .collect_vec();
        for (&index, alone) in doubtful
            .iter()
            .zip(threads::map(&doubtful, |&index| self.replay(&compiled[index..=index])))
        {
            rulings[index] = alone?.remove(0);
        }
        let mut rulings = rulings.into_iter();
        Ok(jobs
            .iter()
            .filter_map(|(_, modules)| fault(modules).or_else(|| rulings.next()))
            .collect())
    }

    fn replay(&self, jobs: &[(&str, &[Module])]) -> Result<Vec<Ruling>, Error> {
        if jobs.is_empty() {
            return Ok(Vec::new());
        }
        let job = |(goal, modules): &(&str, &[Module])| {
            let is_standard = |name: &&String| {
                ["Init", "Std", "Lean"].contains(&name.split('.').next().unwrap_or_default())
            };
            json!({
                "goal": format!("{}.Goal.{goal}", self.plan.namespace),
                "proof": format!("{}.Proof.{goal}", self.plan.namespace),
                "files": modules.iter().map(|module| self.file(&module.name, "olean")).collect_vec(),
                "imports": modules.iter().flat_map(|module| &module.imports).filter(is_standard).collect_vec(),
            })
        };
        let script = self.folder.join("Replay.lean");
        write_atomically(&script, include_str!("Replay.lean"))?;
        let mut lean = self.kernel.lean();
        lean.env("LEAN_PATH", self.folder)
            .arg("--run")
            .arg(script)
            .arg(self.plan.statement_module())
            .arg(json!(jobs.iter().map(job).collect_vec()).to_string());
        let output = process::run(&mut lean, TIME_LIMIT)?.filter(|output| output.is_success);
        let rulings = output.and_then(|output| {
            serde_json::from_str::<Vec<Ruling>>(output.standard.lines().last()?).ok()
        });
        Ok(rulings
            .filter(|rulings| rulings.len() == jobs.len())
            .unwrap_or(vec![Ruling::Unjudged; jobs.len()]))
    }
}
