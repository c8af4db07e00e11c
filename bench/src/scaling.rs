//! How time and memory grow from a usual size to ten times that.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use itertools::Itertools;
use quorate_runtime::trials::Translations;

use crate::peers::{self, Run};

const CHECKOUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

#[derive(clap::Args)]
pub struct Load {
    file: PathBuf,
    /// Also writes the statement and the proof.
    #[arg(long)]
    certificate: bool,
}

impl Load {
    pub fn run(&self) -> Result<()> {
        let model = quorate_formats::read(&self.file)?.model;
        ensure!(
            !self.certificate || Translations::new(model)?.certificate().is_some(),
            "it is not inductive"
        );
        Ok(())
    }
}

fn each(size: usize, line: impl Fn(usize) -> String) -> String {
    (0..size).map(line).join("")
}

/// A model with so many variables, locations or rules.
fn file(extension: &str, size: usize) -> String {
    match extension {
        "vmt" => {
            each(size, |n| {
                format!(
                    "(declare-const v{n} Int)(declare-const w{n} Int)(define-fun d{n} () Int (! v{n} :next w{n}))\n\
             (define-fun i{n} () Bool (! (= v{n} 0) :init true))(define-fun t{n} () Bool (! (= w{n} (+ v{n} 1)) :trans true))\n"
                )
            }) + "(define-fun p () Bool (! (>= v0 0) :invar-property 0))"
        }
        "smv" => format!(
            "MODULE main\n{}INVARSPEC v0 >= 0",
            each(size, |n| format!(
                "VAR v{n} : integer;\nASSIGN init(v{n}) := 0; next(v{n}) := v{n} + 1;\n"
            ))
        ),
        "tck" => format!(
            "system:s\nevent:e\nint:1:0:9:0:v\nprocess:P\nlocation:P:l{{initial:}}\n{}",
            each(size, |n| format!("edge:P:l:l:e{{provided: v<{} : do: v=v+1}}\n", n % 9))
        ),
        _ => format!(
            "ta A {{ local pc; shared x; parameters N; assumptions (0) {{ N > 1; }}\nlocations (0) {{ l: [0];\n{}}}\n\
             inits (0) {{ l == N; x == 0;\n{}}}\nrules (0) {{\n{}}}\nspecifications (0) {{ p: [](x <= N); }} }}",
            each(size, |n| format!("l{n}: [{}];\n", n + 1)),
            each(size, |n| format!("l{n} == 0;\n")),
            each(size, |n| format!("{n}: l -> l{n} when (x >= 0) do {{ x' == x + 1; }};\n")),
        ),
    }
}

fn protocol(actions: usize) -> String {
    let action = |n| {
        format!(
            "#[action] pub fn step{n}(&mut self, a: Node, b: Node) {{\n\
         require!(self.held.contains(&a) && self.level[b] < {n}); self.held.insert(b); self.level[a] += 1; }}\n"
        )
    };
    format!(
        "use quorate::prelude::*;\n#[protocol] pub mod wide {{ use super::*; #[sort] pub struct Node;\n\
         #[state] pub struct Wide {{ held: Set<Node>, level: Map<Node, Nat> }}\nimpl Wide {{\n\
         #[init] pub fn new() -> Self {{ Self {{ held: Set::full(), level: Map::from_fn(|_| 0) }} }}\n{}}} }}",
        each(actions, action)
    )
}

fn row(name: &str, size: usize, measure: impl Fn(usize) -> Result<Run>) -> Result<()> {
    let [small, large] = [measure(size)?, measure(10 * size)?];
    ensure!(small.code == 0 && large.code == 0, "{name}: {}{}", small.text, large.text);
    println!(
        "| {name} | {size} | {:.2} | {:.0} | {:.1} | {:.1} |",
        small.seconds,
        small.mebibytes,
        large.seconds / small.seconds,
        large.mebibytes / small.mebibytes
    );
    Ok(())
}

pub fn bench() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let load = |extension: &str, size: usize, flags: &[&str]| {
        let path = folder.path().join("model").with_extension(extension);
        fs_err::write(&path, file(extension, size))?;
        peers::measure(Command::new(std::env::current_exe()?).arg("load").arg(path).args(flags))
    };
    println!(
        "| Work | Size | CPU s | MiB | Time at 10× | Memory at 10× |\n|---|--:|--:|--:|--:|--:|"
    );
    for extension in ["vmt", "smv", "tck", "ta"] {
        row(&format!("Reading `.{extension}`"), 1000, |size| load(extension, size, &[]))?;
    }
    row("Audit and certificate text", 50, |size| load("tck", size, &["--certificate"]))?;

    let manifest = format!(
        "[package]\nname = \"wide\"\nedition = \"2024\"\n[lib]\npath = \"lib.rs\"\n\
        [dependencies]\nquorate = {{ path = {CHECKOUT:?}, default-features = false }}\n"
    );
    fs_err::write(folder.path().join("Cargo.toml"), manifest)?;
    fs_err::copy(Path::new(CHECKOUT).join("Cargo.lock"), folder.path().join("Cargo.lock"))?;
    let expand = |actions: usize| {
        fs_err::write(folder.path().join("lib.rs"), protocol(actions))?;
        peers::measure(
            Command::new(env!("CARGO"))
                .arg("check")
                .env("CARGO_INCREMENTAL", "0")
                .current_dir(&folder),
        )
    };
    expand(1)?;
    row("`cargo check` of a protocol", 20, expand)
}
