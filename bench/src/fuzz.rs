//! Seeded damage to sample files. A reader may refuse the result, but not panic, hang or overflow its stack.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use cpu_time::ProcessTime;
use fastrand::Rng;
use itertools::Itertools;
use quorate::conformance::Log;
use quorate::prelude::*;
use quorate_protocols::{blocking_commit, paxos};
use quorate_runtime::trials::Translations;

use crate::peers;

const CHECKOUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
/// In one process. The readers keep the names that they meet, so a process has to end.
const CASES: u64 = 500;
/// In CPU time, so that a busy machine does not look like a hang.
const PATIENCE: Duration = Duration::from_secs(20);
/// A reader with less than one part in so many of a processor is blocked.
const IDLE: u32 = 50;
const MAX_SAMPLE: usize = 8000;
/// As `quorate` has.
const STACK_BYTES: usize = 256 << 20;
const ODDITIES: &str = "0 -1 255 65536 2147483648 9223372036854775807 -9223372036854775808 \
    170141183460469231731687303715884105727 999999999999999999999999999999999999999999 1e999 0.5 1/0 \
    é \u{feff} \u{0} \u{1f980} \" | \\ /* -- ; # null [] {} ()";

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Reader {
    Vmt,
    Smv,
    Tck,
    Ta,
    /// Logs with an event to a line.
    Jsonl,
    Itf,
    /// Stored results.
    Json,
}

#[derive(clap::Args)]
pub struct Fuzz {
    /// Only these readers.
    readers: Vec<Reader>,
    /// CPU seconds for each.
    #[arg(long, default_value_t = 600.0)]
    seconds: f64,
    /// A folder with more samples, at any depth.
    #[arg(long)]
    samples: Option<PathBuf>,
    /// The first batch of cases.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Runs that batch alone, and leaves each case in this file before it is read.
    #[arg(long)]
    case: Option<PathBuf>,
}

impl Reader {
    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Says whether it takes the file.
    fn read(self, bytes: &[u8], file: &Path, models: &[Translations]) -> bool {
        let log = || Log::new(&blocking_commit::CRASHING, [blocking_commit::Node::sized(3)]);
        match self {
            Self::Jsonl => log().check_lines(bytes).is_ok(),
            Self::Itf => log().check_itf(bytes).is_ok(),
            Self::Json => models.iter().any(|model| model.hints(file) > 0),
            _ => quorate_formats::parse(
                &file.with_extension(self.name()),
                &String::from_utf8_lossy(bytes),
            )
            .is_ok(),
        }
    }
}

/// Words, and single other characters.
fn tokens(text: &str) -> Vec<&[u8]> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    text.as_bytes().chunk_by(|a, b| is_word(a) && is_word(b)).collect()
}

fn damaged(samples: &[Vec<&[u8]>], random: &mut Rng) -> Vec<u8> {
    let mut text = samples[random.usize(..samples.len())].clone();
    for _ in 0..1 << random.u32(..3) {
        let (other, at) = (&samples[random.usize(..samples.len())], random.usize(..=text.len()));
        let reach = 1 << random.u32(..6);
        let (end, from) =
            (text.len().min(at + random.usize(..=reach)), random.usize(..other.len()));
        let is_like = |own: &&[u8]| {
            text.get(at).is_some_and(|old| {
                old.first().map(u8::is_ascii_digit) == own.first().map(u8::is_ascii_digit)
                    && (old.len() > 1) == (own.len() > 1)
            })
        };
        let (range, new) = match random.u32(..40) {
            0..6 => (at..end, Vec::new()),
            6..12 => (at..end, other[from..other.len().min(from + reach)].to_vec()),
            12..16 => (at..at, text[at..end].to_vec()),
            16 if text.len() < 10_000 => (at..at, text[at..end].repeat(1 << random.u32(..12))),
            17 => (at..text.len(), Vec::new()),
            18..26 => {
                let number = (at..text.len())
                    .find(|&own| text[own][0].is_ascii_digit())
                    .filter(|_| random.bool());
                let oddity = random.choice(ODDITIES.split(' ').collect_vec()).map(str::as_bytes);
                (number.map_or(at..at, |own| own..own + 1), Vec::from_iter(oddity))
            }
            _ => (
                at..text.len().min(at + 1),
                Vec::from_iter(random.choice(text.iter().copied().filter(is_like).collect_vec())),
            ),
        };
        text.splice(range, new);
    }
    text.concat()
}

impl Fuzz {
    pub fn run(self) -> Result<()> {
        if let (Some(file), &[reader]) = (self.case.clone(), &self.readers[..]) {
            return self.batch(reader, file);
        }
        let readers = Reader::value_variants().iter();
        for reader in readers.filter(|own| self.readers.is_empty() || self.readers.contains(own)) {
            let (mut seconds, mut taken, mut seed) = (0.0, 0, self.seed);
            let case =
                tempfile::Builder::new().suffix(&format!(".{}", reader.name())).tempfile()?;
            while seconds <= self.seconds {
                let mut command = Command::new(std::env::current_exe()?);
                command
                    .args(["fuzz", &reader.name(), "--seed", &seed.to_string(), "--case"])
                    .arg(case.path());
                let run = peers::measure(command.args(
                    self.samples.iter().flat_map(|own| ["--samples".as_ref(), own.as_os_str()]),
                ))?;
                let Some(count) = run.text.trim().parse::<u64>().ok().filter(|_| run.code == 0)
                else {
                    bail!("batch {seed} fails on {}:\n{}", case.keep()?.1.display(), run.text);
                };
                (seconds, taken, seed) = (seconds + run.seconds, taken + count, seed + 1);
            }
            let cases = (seed - self.seed) * CASES;
            ensure!(
                taken > 0,
                "{} has taken no case, so its samples are out of date",
                reader.name()
            );
            println!(
                "{}: no fault in {cases} cases and {seconds:.0} CPU s. It took {taken}.",
                reader.name()
            );
        }
        Ok(())
    }

    fn samples(&self, reader: Reader) -> Result<Vec<String>> {
        let own =
            ["cli/tests/corners", "bench/samples"].map(|folder| Path::new(CHECKOUT).join(folder));
        let mut texts = Vec::new();
        for folder in own.iter().chain(&self.samples) {
            for file in glob::glob(&format!(
                "{}/**/*.{}",
                glob::Pattern::escape(&folder.to_string_lossy()),
                reader.name()
            ))? {
                texts.push(String::from_utf8_lossy(&fs_err::read(file?)?).into_owned());
            }
        }
        for name in
            ["paxos", "blocking_commit@crashing"].into_iter().filter(|_| reader == Reader::Json)
        {
            texts.push(fs_err::read_to_string(format!(
                "{CHECKOUT}/protocols/snapshots/quorate_protocols__{name}.json"
            ))?);
        }
        texts.retain(|text| (1..=MAX_SAMPLE).contains(&text.len()));
        Ok(texts)
    }

    fn batch(self, reader: Reader, file: PathBuf) -> Result<()> {
        let (progress, watch) = mpsc::channel();
        let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            let (texts, mut random) = (self.samples(reader)?, Rng::with_seed(self.seed));
            let samples = texts.iter().map(|text| tokens(text)).collect_vec();
            let models = [
                Translations::new(paxos::PROTOCOL.model()?)?,
                Translations::new(blocking_commit::CRASHING.model()?)?,
            ];
            let mut taken = 0;
            for _ in 0..CASES {
                let bytes = damaged(&samples, &mut random);
                fs_err::write(&file, &bytes)?;
                taken += u64::from(reader.read(&bytes, &file, &models));
                progress.send(())?;
            }
            anyhow::Ok(taken)
        })?;
        let mut start = ProcessTime::now();
        loop {
            let last_look = ProcessTime::now();
            match watch.recv_timeout(PATIENCE) {
                Ok(()) => start = ProcessTime::now(),
                Err(RecvTimeoutError::Timeout) => ensure!(
                    start.elapsed() < PATIENCE && last_look.elapsed() > PATIENCE / IDLE,
                    "it hangs"
                ),
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        let Ok(taken) = worker.join() else { bail!("it panics") };
        println!("{}", taken?);
        Ok(())
    }
}
