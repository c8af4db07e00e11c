//! A model at fixed sizes as TLA+, and TLC's answer on it. No verdict of ours rests on that answer.

mod printer;
mod rounds;
mod system;

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use itertools::Itertools;
use quorate_dsl::ir::Model;
use quorate_dsl::options::Options;

use self::printer::Printer;
use crate::files::write_unless_edited;
use crate::lower::System;
use crate::rounds::Lockstep;
use crate::{Error, process};

/// Without the option `bound`, integer arguments stay this close to zero.
const BOUND: u32 = 4;
const TIME_LIMIT: Duration = Duration::from_secs(600);
const COMMENT: [&str; 2] = ["\\*", ""];

/// What TLC has said of the exported text.
///
/// ```
/// # use quorate::*;
/// # use quorate_protocols::lock_server;
/// fn agrees(report: &Report) -> bool {
///     report.tlc == report.states.map(Tlc::Passed)
/// }
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tlc {
    /// It found no error in this many distinct states.
    Passed(u64),
    /// It found a run that breaks the property of this name.
    Violated(String),
    /// It gave no answer, for this reason.
    Failed(String),
}

impl fmt::Display for Tlc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Passed(states) => write!(f, "TLC finds no error in {states} states"),
            Self::Violated(property) => write!(f, "TLC finds `{property}` violated"),
            Self::Failed(why) => write!(f, "TLC gives no answer: {why}"),
        }
    }
}

/// A module without its first and last lines, and its configuration.
#[derive(Default)]
struct Module {
    text: String,
    configuration: String,
    /// The name in TLA+ of each part of a property, with the property's.
    properties: Vec<(String, &'static str)>,
    /// The properties that TLA+ would give another meaning.
    omitted: Vec<&'static str>,
}

impl Module {
    fn define(&mut self, head: &str, body: &str) {
        self.text +=
            &format!("\n{head} =={}{body}\n", if body.starts_with('\n') { "" } else { " " });
    }

    /// `keyword` is `INVARIANT` or `PROPERTY`.
    fn claim(&mut self, keyword: &str, name: String, property: &'static str, body: &str) {
        self.define(&name, body);
        self.configuration += &format!("{keyword} {name}\n");
        self.properties.push((name, property));
    }

    /// TLC would not put a property of steps to one that changes nothing, so this asserts it.
    fn assertion(&mut self, name: String, property: &'static str, body: &str) -> String {
        self.define(&name, body);
        let assertion = format!("\n  /\\ Assert({name}, \"{name} is violated\")");
        self.properties.push((name, property));
        assertion
    }
}

pub struct Export {
    pub file: PathBuf,
    pub omitted: Vec<&'static str>,
    /// If TLC is at hand.
    pub answer: Option<Tlc>,
}

/// Writes the module and its configuration to the folder.
pub fn export(
    model: &Model,
    name: &str,
    options: &Options,
    folder: &Path,
) -> Result<Export, Error> {
    let mut module = Module::default();
    module.text += "EXTENDS Integers, TLC\n\nCONSTANT Bound\n";
    module.configuration =
        format!("CONSTANT Bound = {}\nSPECIFICATION Spec\n", options.bound.unwrap_or(BOUND));
    match model.rounds {
        Some(_) => {
            module.omitted.extend(model.liveness.iter().map(|own| own.routine.name));
            module.rounds(&Lockstep::new(model, options)?)
        }
        None => module
            .system(&System::new(model.clone(), options)?, options)
            .map_err(|why| Error::BadOptions(format!("TLA+ cannot be written, as {why}")))?,
    }
    let name = Printer::default().fresh(&heck::AsUpperCamelCase(name).to_string());
    let file = folder.join(&name).with_extension("tla");
    write_unless_edited(
        &file,
        &format!("---- MODULE {name} ----\n{}\n====\n", module.text),
        COMMENT,
    )?;
    write_unless_edited(&file.with_extension("cfg"), &module.configuration, COMMENT)?;
    let jar = crate::environment::path_or(options.tlc.as_deref(), "QUORATE_TLC");
    let answer = jar.map(|jar| {
        run(&jar, &file, &module)
            .unwrap_or_else(|error| Tlc::Failed(format!("`java` could not be run ({error})")))
    });
    Ok(Export { file, omitted: module.omitted, answer })
}

fn run(jar: &Path, file: &Path, module: &Module) -> Result<Tlc, Error> {
    if !jar.is_file() {
        return Ok(Tlc::Failed(format!("there is no file {}", jar.display())));
    }
    let (scratch, mut command) = (tempfile::tempdir()?, Command::new("java"));
    command.args(["-XX:+UseParallelGC", "-cp"]).arg(jar).args([
        "tlc2.TLC",
        "-deadlock",
        "-workers",
        &crate::threads::cores().to_string(),
        "-metadir",
    ]);
    let Some(output) =
        process::run(command.arg(scratch.path()).arg(std::path::absolute(file)?), TIME_LIMIT)?
    else {
        return Ok(Tlc::Failed(format!("it did not finish in {} seconds", TIME_LIMIT.as_secs())));
    };
    let text = &output.standard;
    let is_named = |name: &str| {
        [" ", "\""].iter().any(|before| text.contains(&format!("{before}{name} is violated")))
            || text.contains(&format!("invariant of {name} is equal to FALSE"))
    };
    let states = text
        .lines()
        .rfind(|line| line.contains("distinct states found"))
        .and_then(|line| line.split(", ").nth(1)?.split(' ').next()?.parse().ok());
    Ok(match (module.properties.iter().find(|(name, _)| is_named(name)), states) {
        (Some((_, property)), _) => Tlc::Violated((*property).into()),
        _ if text.contains("Temporal properties were violated") => {
            let temporal = module
                .properties
                .iter()
                .filter(|(name, _)| module.configuration.contains(&format!("PROPERTY {name}\n")));
            Tlc::Violated(temporal.map(|(_, property)| property).join("` or `"))
        }
        (None, Some(0)) => {
            Tlc::Failed("no initial state is within the bound on integers: raise `bound`".into())
        }
        (None, Some(states)) if output.is_success && text.contains("No error has been found") => {
            Tlc::Passed(states)
        }
        _ => Tlc::Failed(text.lines().skip_while(|line| !line.contains("rror")).take(8).join("\n")),
    })
}
