//! Long runs of the crate `trials`, which is compiled anew for each batch of protocols.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, mpsc};

use anyhow::{Context, Result, ensure};

use crate::{cargo, cvc5, set_up};

const BATCH: usize = 200;
/// Each context of Z3 would otherwise get its pages from the kernel anew, which is slow.
const KEEP_PAGES: &str = "glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=1073741824:glibc.malloc.arena_max=1";

type Tally = BTreeMap<String, u64>;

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
    /// It goes on past a batch that fails.
    pub fn run(&self) -> Result<()> {
        let (setup, cores) = (set_up(&[])?, std::thread::available_parallelism()?.get());
        let end = self.end.unwrap_or(if self.kind == "random" { 10_000 } else { 1000 });
        let batches = (self.first..end).step_by(BATCH).map(|first| first..end.min(first + BATCH));
        let (batches, (sender, results)) = (Mutex::new(batches), mpsc::channel());
        let next = || batches.lock().ok()?.next();
        let (mut totals, mut failures) = (Tally::new(), 0);
        std::thread::scope(|scope| {
            for sender in vec![sender; cores] {
                let mut results =
                    std::iter::from_fn(&next).map(|own| (own.clone(), self.batch(own, &setup)));
                scope.spawn(move || results.try_for_each(|result| sender.send(result)));
            }
            for (batch, result) in results {
                match result {
                    Ok(tally) => {
                        tally
                            .into_iter()
                            .for_each(|(name, count)| *totals.entry(name).or_default() += count);
                        println!("{batch:?} agree. So far: {}", serde_json::json!(totals));
                    }
                    Err(error) => {
                        failures += 1;
                        eprintln!("{error}");
                    }
                }
            }
        });
        ensure!(failures == 0, "{failures} of the batches failed");
        Ok(())
    }

    fn batch(&self, Range { start, end }: Range<usize>, setup: &cvc5::Setup) -> Result<Tally> {
        let batch = format!("{} {start} {end}", self.kind);
        let mut command = cargo(&["test", "--quiet", "--workspace", "--test=trials"]);
        setup.apply(&mut command).args(["--", "--nocapture", "agree_with_brute_force"]);
        let output =
            command.env("QUORATE_TRIAL", &batch).env("GLIBC_TUNABLES", KEEP_PAGES).output()?;
        let [text, errors] =
            [&output.stdout, &output.stderr].map(|own| String::from_utf8_lossy(own));
        let tally = text.lines().find_map(|line| line.strip_prefix(&format!("{batch}: ")));
        let tally = tally.filter(|_| output.status.success());
        Ok(serde_json::from_str(
            tally.with_context(|| format!("QUORATE_TRIAL='{batch}' fails:\n{text}{errors}"))?,
        )?)
    }
}
