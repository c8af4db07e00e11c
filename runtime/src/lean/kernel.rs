//! Running Lean on a certificate, and judging what it says.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use etcetera::BaseStrategy;
use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::messages::Message;
use super::toolchain::{Toolchain, user_folders};
use super::{ATTEMPT, Source};
use crate::Error;
use crate::files::write_atomically;
use crate::process::{self, Output};

const AXIOMS: [&str; 3] = ["propext", "Classical.choice", "Quot.sound"];
pub const TIME_LIMIT: Duration = Duration::from_secs(900);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Judgement {
    Accepted,
    /// The tactics on these lines failed. Nothing is wrong with what we built.
    Unfinished(Vec<usize>),
    /// Lean did not get to the end, and may another time.
    Stopped(String),
    /// It was given a limit, and did not finish within it.
    TooSlow,
    Rejected(String),
}

pub struct Kernel {
    toolchain: Toolchain,
    cache: PathBuf,
}

/// Where the work on one question to Lean is done, and its answer kept.
pub struct Entry {
    pub folder: PathBuf,
    key: String,
}

impl Entry {
    pub fn recall<T: DeserializeOwned>(&self) -> Option<T> {
        let (key, answer): (String, T) =
            serde_json::from_slice(&fs_err::read(self.folder.join("answer.json")).ok()?).ok()?;
        (key == self.key).then_some(answer)
    }

    pub fn record(&self, answer: &impl Serialize) -> Result<(), Error> {
        Ok(write_atomically(
            &self.folder.join("answer.json"),
            &serde_json::json!([self.key, answer]).to_string(),
        )?)
    }
}

/// The one that `QUORATE_CACHE` names, or else the user's.
pub fn cache_folder() -> Result<PathBuf, Error> {
    Ok(match crate::environment::path("QUORATE_CACHE") {
        Some(named) => std::path::absolute(named)?,
        None => user_folders()?.cache_dir().join("quorate"),
    })
}

impl Kernel {
    /// `None` if Lean is not installed.
    pub fn find(cache: Option<PathBuf>) -> Result<Option<Self>, Error> {
        let cache = cache.map_or_else(cache_folder, |named| Ok(std::path::absolute(named)?))?;
        Ok(Toolchain::find(Some(&cache)).map(|toolchain| Self { toolchain, cache }))
    }

    /// The question is made of these texts, and of the version of Lean.
    pub fn entry(&self, kind: &str, question: impl Serialize) -> Entry {
        let key = blake3::hash(
            serde_json::json!([self.toolchain.identity, question]).to_string().as_bytes(),
        )
        .to_hex()
        .to_string();
        Entry { folder: self.cache.join(kind).join(&key[..32]), key }
    }

    pub fn scratch(&self) -> Result<tempfile::TempDir, Error> {
        fs_err::create_dir_all(&self.cache)?;
        Ok(tempfile::tempdir_in(&self.cache)?)
    }

    pub fn lean(&self) -> Command {
        let mut command = Command::new(&self.toolchain.program);
        command.args(["--json", "--tstack=262144"]).env_remove("LEAN_PATH");
        command
    }

    /// Writes the file, and has Lean check it unless it has judged that very text before.
    pub fn check(
        &self,
        source: &Source,
        seconds: Option<u32>,
    ) -> Result<(PathBuf, Judgement), Error> {
        let entry = self.entry("certificates", (&source.text, &source.theorems, seconds));
        let file = entry.folder.join(&source.name).with_added_extension("lean");
        write_atomically(&file, &source.text)?;
        let judgement =
            entry.recall().map_or_else(|| self.run(&file, source, seconds, &entry), Ok)?;
        Ok((file, judgement))
    }

    fn run(
        &self,
        file: &Path,
        source: &Source,
        seconds: Option<u32>,
        entry: &Entry,
    ) -> Result<Judgement, Error> {
        let judgement = match process::run(
            self.lean().arg(file),
            seconds.map_or(TIME_LIMIT, |seconds| Duration::from_secs(seconds.into())),
        )? {
            None if seconds.is_some() => Judgement::TooSlow,
            Some(output) => judge(source, &output),
            None => Judgement::Stopped(format!(
                "Lean did not finish in {} seconds",
                TIME_LIMIT.as_secs()
            )),
        };
        // A rejection may come from a broken installation, which the key does not show.
        if !matches!(judgement, Judgement::Stopped(_) | Judgement::Rejected(_)) {
            entry.record(&judgement)?;
        }
        Ok(judgement)
    }
}

/// Acceptance takes a clean exit, no error, and for each theorem a list of only the standard axioms.
fn judge(source: &Source, output: &Output) -> Judgement {
    let (messages, lines) = (output.messages().collect_vec(), source.text.lines().collect_vec());
    let line_of = |message: &Message| {
        lines.get(message.pos.line.wrapping_sub(1)).copied().unwrap_or_default()
    };
    let errors = messages.iter().filter(|message| message.is_error()).collect_vec();
    if let Some(error) = errors.iter().find(|error| !line_of(error).ends_with(ATTEMPT)) {
        return Judgement::Rejected(error.summary());
    } else if !errors.is_empty() {
        return Judgement::Unfinished(errors.iter().map(|error| error.pos.line).collect());
    } else if !output.is_success {
        return Judgement::Stopped("Lean stopped without a reason".into());
    }
    for theorem in &source.theorems {
        let answer =
            messages.iter().find(|message| line_of(message) == format!("#print axioms {theorem}"));
        let Some(answer) = answer else {
            return Judgement::Stopped(format!(
                "Lean stopped before it had vouched for `{theorem}`"
            ));
        };
        let listed = answer
            .data
            .split_once("' depends on axioms: [")
            .and_then(|(_, list)| list.trim_end().strip_suffix(']'));
        let is_standard = listed
            .map_or(answer.data.trim_end().ends_with("' does not depend on any axioms"), |list| {
                list.split(',').all(|axiom| AXIOMS.contains(&axiom.trim()))
            });
        if !is_standard {
            return Judgement::Rejected(answer.data.clone());
        }
    }
    Judgement::Accepted
}
