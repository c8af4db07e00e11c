//! `quorate pono`: the options, words and exit codes of Pono-RT.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Parser;
use quorate_dsl::ir::NO_PANIC;
use quorate_dsl::options::{
    Certify, Consistency, Delays, Engine, Interpolator, Options, Pairing, Solver, Verdict,
};
use quorate_runtime::Check;

use crate::check::{INTERPOLATORS, choice};
use crate::{BAD_INPUT, print};

/// Exits with 0 (violated), 1 (holds), 2 (error) or 255 (unknown).
#[derive(Parser)]
#[command(name = "quorate pono", no_binary_name = true, args_override_self = true)]
struct Arguments {
    /// A `.vmt` or `.smv` file.
    file: PathBuf,
    /// By default, all take turns.
    #[arg(long, short, value_parser = choice(&[("bmc", Engine::Bmc), ("ind", Engine::KInduction), ("ic3ia", Engine::Ic3ia)]))]
    engine: Option<Engine>,
    /// The longest run that `bmc` and `ind` try.
    #[arg(long, short = 'k', default_value_t = 10)]
    bound: u32,
    /// The position of the property. By default, all are checked.
    #[arg(long, short)]
    prop: Option<usize>,
    /// Also `-ta`. A file with clocks is timed without it.
    #[arg(long)]
    timed_automaton: bool,
    /// Also `-ta-unit` and `-unit-ta`. Every delay is 1.
    #[arg(long)]
    unit_timed_automaton: bool,
    /// Whether the delay of a step comes before its edge.
    #[arg(long, default_value = "1", value_parser = choice(&[("0", Pairing::DelaySecond), ("1", Pairing::DelayFirst)]))]
    delay_first: Pairing,
    /// Delays are at least 0 (0), above 0 (1), or at least 1 (2).
    #[arg(long, default_value = "1", value_parser = choice(&[("0", Delays::Any), ("1", Delays::Positive), ("2", Delays::AtLeastOne)]))]
    strict_delays: Delays,
    /// Checks real-time consistency: statically (0) or dynamically (1).
    #[arg(long, value_parser = choice(&[("0", Consistency::Static), ("1", Consistency::Dynamic)]))]
    rt_consistency: Option<Consistency>,
    /// Prints the run that violates a property.
    #[arg(long)]
    witness: bool,
    /// Prints the inferred invariant.
    #[arg(long)]
    show_invar: bool,
    /// Has no effect, as every invariant is checked.
    #[arg(long)]
    check_invar: bool,
    /// Z3 stands in for cvc5 in a build that lacks it.
    #[arg(long, value_parser = choice(&[("z3", Solver::Z3), ("cvc5", Solver::Cvc5)]))]
    smt_solver: Option<Solver>,
    /// Runs the program of this name.
    #[arg(long, value_parser = choice(INTERPOLATORS))]
    external_interpolator: Option<Interpolator>,
    /// Above 0, prints each step of the search.
    #[arg(long, short, default_value_t = 0)]
    verbosity: u32,
}

pub fn run(words: Vec<String>) -> u8 {
    let spelt_out = words.iter().map(|word| match word.as_str() {
        "-ta" => "--timed-automaton",
        "-ta-unit" | "-unit-ta" => "--unit-timed-automaton",
        other => other,
    });
    let arguments = match Arguments::try_parse_from(spelt_out) {
        Ok(arguments) => arguments,
        Err(complaint) => return complaint.print().map_or(BAD_INPUT, |()| BAD_INPUT),
    };
    arguments.check().unwrap_or_else(|error| {
        print(format_args!("{error}\nerror\nb{}", arguments.prop.unwrap_or(0)));
        BAD_INPUT
    })
}

impl Arguments {
    fn options(&self) -> Options {
        let solver = self.smt_solver.filter(|&solver| quorate_runtime::has_solver(solver));
        if solver != self.smt_solver {
            eprintln!("note: this build has no cvc5, so Z3 is used");
        }
        Options {
            engine: self.engine,
            depth: Some(self.bound),
            certify: Some(Certify::Off),
            delays: Some(if self.unit_timed_automaton { Delays::Unit } else { self.strict_delays }),
            pairing: Some(self.delay_first),
            rt_consistency: self.rt_consistency,
            solver,
            interpolator: self.external_interpolator,
            interpolator_program: self
                .external_interpolator
                .map(|name| format!("{name:?}").to_lowercase()),
            verbose: Some(self.verbosity > 0),
            ..Options::default()
        }
    }

    fn check(&self) -> Result<u8> {
        let mut imported = quorate_formats::read(&self.file)?;
        self.prop.iter().try_for_each(|&position| imported.select_at(position))?;
        let (model, options) = (imported.model, self.options().over(&imported.options));
        let report = Check::imported(model.clone(), options.clone()).run()?;
        report.notes.iter().for_each(|note| eprintln!("note: {note}"));
        if let Some(fault) = report
            .findings
            .iter()
            .find(|finding| finding.property == NO_PANIC && finding.verdict == Verdict::Violated)
        {
            bail!("{}", fault.details.trim_end());
        }
        let findings: Vec<_> =
            model.properties.iter().map(|property| report.finding(property.routine.name)).collect();
        for (position, finding) in (self.prop.unwrap_or(0)..).zip(&findings) {
            if !finding.scope.is_empty() {
                print(format_args!("Mode: {}", finding.scope));
            }
            let word = match finding.verdict {
                Verdict::Proved => "TRUE",
                Verdict::Violated => "FALSE",
                _ => "UNKNOWN",
            };
            print(format_args!("Property {position} is {word}"));
        }
        let (word, code) = match findings.iter().any(|finding| finding.verdict == Verdict::Violated)
        {
            true => ("sat", 0),
            false if findings.iter().all(|finding| finding.verdict == Verdict::Proved) => {
                ("unsat", 1)
            }
            false => ("unknown", 255),
        };
        print(word);
        if let Some(run) =
            findings.iter().find_map(|finding| finding.run.as_ref()).filter(|_| self.witness)
        {
            print(
                quorate_formats::pono::witness(&model, run, options.time_mode().domain).trim_end(),
            );
        }
        for clause in report.invariant.iter().filter(|_| self.show_invar) {
            print(format_args!("INVAR: {}", clause.replace("self.", "")));
        }
        Ok(code)
    }
}
