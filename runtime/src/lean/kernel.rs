//! Running Lean on a certificate, and judging what it says.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use etcetera::BaseStrategy;
use itertools::Itertools;
use process_control::{ChildExt, Control};
use serde::Deserialize;

use super::toolchain::{Toolchain, user_folders};
use super::{ATTEMPT, Source};
use crate::Error;
use crate::files::write_atomically;

const AXIOMS: [&str; 3] = ["propext", "Classical.choice", "Quot.sound"];
const TIME_LIMIT: Duration = Duration::from_secs(900);

#[derive(Debug, PartialEq)]
pub enum Judgement {
    Accepted,
    /// A tactic failed, or Lean did not finish. Nothing is wrong with what we built.
    Incomplete(String),
    Rejected(String),
}

pub struct Kernel {
    toolchain: Toolchain,
    cache: PathBuf,
}

#[derive(Deserialize)]
struct Message {
    severity: String,
    pos: Position,
    data: String,
}

#[derive(Deserialize)]
struct Position {
    line: usize,
}

impl Kernel {
    /// `None` if Lean is not installed.
    pub fn find(cache: Option<PathBuf>) -> Result<Option<Self>, Error> {
        let cache = match cache.or(std::env::var_os("QUORATE_CACHE").map(PathBuf::from)) {
            Some(named) => std::path::absolute(named)?,
            None => user_folders()?.cache_dir().join("quorate"),
        };
        Ok(Toolchain::find().map(|toolchain| Self { toolchain, cache }))
    }

    /// Writes the file, and has Lean check it unless it has accepted that very text before.
    pub fn check(&self, source: &Source) -> Result<(PathBuf, Judgement), Error> {
        let key = blake3::Hasher::new()
            .update(self.toolchain.identity.as_bytes())
            .update(source.text.as_bytes())
            .finalize();
        let folder = self.cache.join("certificates").join(&key.to_hex()[..32]);
        let (file, record) =
            (folder.join(&source.name).with_added_extension("lean"), folder.join("accepted"));
        write_atomically(&file, &source.text)?;
        if fs_err::read_to_string(&record).is_ok_and(|recorded| recorded == key.to_hex().as_str()) {
            return Ok((file, Judgement::Accepted));
        }
        let judgement = self.run(&file, source)?;
        if judgement == Judgement::Accepted {
            write_atomically(&record, &key.to_hex())?;
        }
        Ok((file, judgement))
    }

    fn run(&self, file: &Path, source: &Source) -> Result<Judgement, Error> {
        let mut command = Command::new(&self.toolchain.program);
        command
            .args(["--json", "--tstack=262144"])
            .arg(file)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let finished = command
            .spawn()?
            .controlled_with_output()
            .time_limit(TIME_LIMIT)
            .terminate_for_timeout()
            .wait()?;
        Ok(match finished {
            Some(output) => {
                judge(source, &String::from_utf8_lossy(&output.stdout), output.status.success())
            }
            None => Judgement::Incomplete(format!(
                "Lean did not finish in {} seconds",
                TIME_LIMIT.as_secs()
            )),
        })
    }
}

/// Acceptance takes a clean exit, no error, and for each theorem a list of only the standard axioms.
fn judge(source: &Source, output: &str, exited_cleanly: bool) -> Judgement {
    let messages =
        output.lines().filter_map(|line| serde_json::from_str::<Message>(line).ok()).collect_vec();
    let lines = source.text.lines().collect_vec();
    let line_of = |message: &Message| {
        lines.get(message.pos.line.wrapping_sub(1)).copied().unwrap_or_default()
    };
    let describe = |message: &Message| {
        format!("line {}: {}", message.pos.line, message.data.lines().next().unwrap_or_default())
    };
    let errors = messages.iter().filter(|message| message.severity == "error").collect_vec();
    if let Some(error) = errors.iter().find(|error| !line_of(error).ends_with(ATTEMPT)) {
        return Judgement::Rejected(describe(error));
    } else if let Some(error) = errors.first() {
        return Judgement::Incomplete(format!("a tactic failed at {}", describe(error)));
    }
    for theorem in &source.theorems {
        let answer =
            messages.iter().find(|message| line_of(message) == format!("#print axioms {theorem}"));
        let Some(answer) = answer.filter(|_| exited_cleanly) else {
            return Judgement::Incomplete(format!(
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

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(answer: Option<&str>, exited_cleanly: bool) -> Judgement {
        let source = Source {
            name: "T".into(),
            text: "#print axioms t\n".into(),
            theorems: vec!["t".into()],
        };
        let line = |data| {
            serde_json::json!({ "severity": "information", "pos": { "line": 1 }, "data": data })
                .to_string()
        };
        judge(&source, &answer.map(line).unwrap_or_default(), exited_cleanly)
    }

    #[test]
    fn only_the_standard_axioms_are_accepted() {
        assert_eq!(verdict(Some("'t' does not depend on any axioms"), true), Judgement::Accepted);
        assert_eq!(
            verdict(Some("'t' depends on axioms: [propext,\n Quot.sound]"), true),
            Judgement::Accepted
        );
        for axioms in ["propext, sorryAx", "t", "t.native_decide.ax_1_1"] {
            let judgement = verdict(Some(&format!("'t' depends on axioms: [{axioms}]")), true);
            assert!(matches!(judgement, Judgement::Rejected(_)), "{axioms}");
        }
    }

    #[test]
    fn silence_is_not_success() {
        assert!(matches!(verdict(None, true), Judgement::Incomplete(_)));
        assert!(matches!(
            verdict(Some("'t' does not depend on any axioms"), false),
            Judgement::Incomplete(_)
        ));
    }
}
