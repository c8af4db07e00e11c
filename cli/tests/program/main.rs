//! The `quorate` program, as a user runs it.

mod automata;
mod bad_input;
mod faults;
mod networks;
mod pono;
mod scenarios;

use std::path::{Path, PathBuf};
use std::process::Command;

struct Outcome {
    code: i32,
    text: String,
}

impl Outcome {
    fn of(output: std::process::Output) -> Self {
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        Self { code: output.status.code().expect(&text), text }
    }

    #[track_caller]
    fn expect(&self, code: i32, phrases: &[&str]) -> &Self {
        assert_eq!(self.code, code, "{}", self.text);
        for phrase in phrases {
            assert!(self.text.contains(phrase), "`{phrase}` is not in:\n{}", self.text);
        }
        self
    }
}

fn corner(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/corners").join(name)
}

fn run(words: &str, file: &Path) -> Outcome {
    let stand_ins = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/interpolators");
    let usual = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths([stand_ins].into_iter().chain(std::env::split_paths(&usual)));
    let mut command = Command::new(env!("CARGO_BIN_EXE_quorate"));
    command.env("PATH", path.unwrap()).env_remove("QUORATE_CERTIFY");
    Outcome::of(command.args(words.split_whitespace()).arg(file).output().unwrap())
}

/// Runs it on a file of this name and content.
fn run_on(words: &str, name: &str, content: impl AsRef<[u8]>) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), content).unwrap();
    run(words, &folder.path().join(name))
}

fn check(name: &str, content: impl AsRef<[u8]>) -> Outcome {
    run_on("check --certify off", name, content)
}

/// A VMT file with these variables, of which those named `x` and `y` are clocks.
fn vmt(variables: &[(&str, &str)], annotated: &[(&str, &str)]) -> String {
    let declare = |&(name, sort): &(&str, &str)| {
        let key = if matches!(name, "x" | "y") { "nextclock" } else { "next" };
        format!(
            "(declare-const {name} {sort})(define-fun .{name} () {sort} (! {name} :{key} {name}.next))\n"
        )
    };
    let define = |(number, &(key, formula)): (usize, &(&str, &str))| {
        let value = if key == "invar-property" { "0" } else { "true" };
        format!("(define-fun d{number} () Bool (! {formula} :{key} {value}))\n")
    };
    variables.iter().map(declare).chain(annotated.iter().enumerate().map(define)).collect()
}
