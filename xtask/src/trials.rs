//! Long runs of the crate `trials`, which is compiled anew for each batch of protocols.

use std::collections::BTreeMap;
use std::sync::Mutex;

use anyhow::{Result, ensure};

use crate::{cargo, set_up};

const BATCH: usize = 100;

#[derive(clap::Args)]
pub struct Trials {
    #[arg(value_parser = ["random", "mutants"])]
    kind: String,
    /// The first seed, or the first mutant.
    #[arg(default_value_t = 0)]
    first: usize,
    /// By default, 10,000 seeds or 1,000 mutants.
    end: Option<usize>,
}

impl Trials {
    pub fn run(&self) -> Result<()> {
        let (setup, end) = (
            set_up(&["--test=trials"])?,
            self.end.unwrap_or(if self.kind == "random" { 10_000 } else { 1000 }),
        );
        let (batches, totals) =
            (Mutex::new((self.first..end).step_by(BATCH)), Mutex::new(BTreeMap::new()));
        let next = || batches.lock().ok()?.next();
        let work = || {
            while let Some(first) = next() {
                let batch = format!("{} {first} {}", self.kind, end.min(first + BATCH));
                let mut command = cargo(&["test", "--quiet", "--workspace", "--test=trials"]);
                setup.apply(&mut command).args(["--", "--nocapture", "agree_with_brute_force"]);
                let output = command.env("QUORATE_TRIAL", &batch).output()?;
                let [text, errors] = [output.stdout, output.stderr]
                    .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
                let tally = text.lines().find_map(|line| line.strip_prefix(&format!("{batch}: ")));
                ensure!(
                    output.status.success() && tally.is_some(),
                    "QUORATE_TRIAL='{batch}' fails:\n{text}{errors}"
                );
                let mut totals = totals.lock().expect("no thread panics");
                for (name, count) in
                    serde_json::from_str::<BTreeMap<String, u64>>(tally.unwrap_or_default())?
                {
                    *totals.entry(name).or_insert(0) += count;
                }
                println!("{batch} agree. So far: {}", serde_json::json!(*totals));
            }
            Ok(())
        };
        // While one batch is compiled, another is checked.
        std::thread::scope(|scope| {
            [scope.spawn(work), scope.spawn(work)]
                .into_iter()
                .try_for_each(|own| own.join().expect("it does not panic"))
        })
    }
}
