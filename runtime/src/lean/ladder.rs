//! Tries tactics in turn on the goals that have no proof from a solver.

use std::process::Stdio;
use std::time::Duration;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::kernel::{Kernel, TIME_LIMIT};
use super::plan::{Plan, Task};
use crate::process::{self, Deadline};
use crate::{Error, threads};

const POLL: Duration = Duration::from_millis(20);

/// For each rung that ran to its end: whether it closed the goal, and its milliseconds.
pub type Climb = Vec<(bool, u64)>;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    Started,
    Tried(bool, u64),
    Finished,
}

#[derive(Clone, Copy, Serialize)]
pub struct Ladder {
    /// For one goal. Heartbeats do not bound the kernel.
    pub seconds: u32,
    /// Whether it goes on past a rung that works, in order to compare them.
    pub tries_all: bool,
}

#[derive(Serialize)]
pub struct Job {
    pub name: String,
    pub attempts: Vec<String>,
}

impl Ladder {
    pub fn climb(self, kernel: &Kernel, plan: &Plan, tasks: &[&Task]) -> Result<Vec<Climb>, Error> {
        self.run(
            kernel,
            &plan.setting(false),
            &tasks.iter().map(|task| plan.job(task)).collect_vec(),
        )
    }

    pub fn run(self, kernel: &Kernel, setting: &str, jobs: &[Job]) -> Result<Vec<Climb>, Error> {
        let text = format!(
            "import Lean\n{}\n{setting}\nrun_cmd Quorate.climb {}\n",
            include_str!("Ladder.lean"),
            self.tries_all
        );
        let entry = |job: &Job| kernel.entry("ladder", (self, &text, job));
        let mut climbs = jobs.iter().map(|job| entry(job).recall::<Climb>()).collect_vec();
        let missing = climbs.iter().positions(Option::is_none).collect_vec();
        let shares = missing.chunks(missing.len().div_ceil(threads::cores()).max(2)).collect_vec();
        let work = |share: &&[usize]| -> Result<_, Error> {
            let mut done: Vec<(usize, Climb)> = Vec::new();
            while done.len() < share.len() {
                let rest = &share[done.len()..];
                let results = self.one_process(
                    kernel,
                    &text,
                    &rest.iter().map(|&index| &jobs[index]).collect_vec(),
                )?;
                if results.is_empty() {
                    break;
                }
                for (&index, (climb, is_final)) in rest.iter().zip(results) {
                    is_final.then(|| entry(&jobs[index]).record(&climb)).transpose()?;
                    done.push((index, climb));
                }
            }
            Ok(done)
        };
        for done in threads::map(&shares, work) {
            done?.into_iter().for_each(|(index, climb)| climbs[index] = Some(climb));
        }
        Ok(climbs.into_iter().map(Option::unwrap_or_default).collect())
    }

    /// A result for each job that it started. That of one during which Lean died is not final.
    fn one_process(
        self,
        kernel: &Kernel,
        text: &str,
        jobs: &[&Job],
    ) -> Result<Vec<(Climb, bool)>, Error> {
        let folder = kernel.scratch()?;
        let report = folder.path().join("report.jsonl");
        fs_err::write(folder.path().join("Ladder.lean"), text)?;
        fs_err::write(folder.path().join("jobs.json"), json!(jobs).to_string())?;
        fs_err::write(&report, "")?;
        let mut lean = process::spawn(
            kernel
                .lean()
                .arg("Ladder.lean")
                .current_dir(&folder)
                .stdout(Stdio::null())
                .stderr(Stdio::null()),
        )?;
        let (mut started, mut deadline) = (0, Deadline::new(&lean.0, TIME_LIMIT));
        loop {
            let (has_ended, mut results) =
                (lean.0.try_wait()?.is_some(), Vec::<(Climb, bool)>::new());
            for line in fs_err::read_to_string(&report)?
                .lines()
                .map_while(|line| serde_json::from_str(line).ok())
            {
                match (line, results.last_mut()) {
                    (Line::Tried(closed, time), Some((climb, _))) => climb.push((closed, time)),
                    (Line::Finished, _) => return Ok(results),
                    _ => results.push((Vec::new(), true)),
                }
            }
            if std::mem::replace(&mut started, results.len()) < results.len() {
                deadline = Deadline::new(&lean.0, Duration::from_secs(self.seconds.into()));
            }
            if has_ended || deadline.has_passed(&lean.0) {
                results.last_mut().into_iter().for_each(|(_, is_final)| *is_final = !has_ended);
                return Ok(results);
            }
            std::thread::sleep(POLL);
        }
    }
}
