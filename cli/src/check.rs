//! `quorate check`

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use quorate_dsl::options::{
    Certify, Consistency, Delays, Engine, Interpolator, Options, Pairing, Solver, TimeDomain,
    Verdict,
};
use quorate_runtime::{Check, Report};

const VIOLATED: u8 = 1;
const UNDECIDED: u8 = 3;

/// Parses one of these words. The spelling of the attributes, with `_`, is taken too.
pub fn choice<T: Copy + Send + Sync + 'static>(
    choices: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    let words = choices.iter().map(|(word, _)| {
        clap::builder::PossibleValue::new(word).alias(&*word.replace('-', "_").leak())
    });
    PossibleValuesParser::new(words).map(|given| {
        choices
            .iter()
            .find(|(word, _)| word.replace('_', "-") == given.replace('_', "-"))
            .expect("it is a possible value")
            .1
    })
}

pub const INTERPOLATORS: &[(&str, Interpolator)] = &[
    ("z3", Interpolator::Z3),
    ("cvc5", Interpolator::Cvc5),
    ("opensmt", Interpolator::Opensmt),
    ("smtinterpol", Interpolator::Smtinterpol),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// A `.vmt`, `.smv`, `.tck` or `.ta` file.
    file: PathBuf,
    /// For a `.tck` file: the labels that no state is to have all at once.
    #[arg(long, short, value_delimiter = ',')]
    labels: Vec<String>,
    /// Also checks that some step is always possible, at once or after a delay.
    #[arg(long)]
    deadlock: bool,
    /// The threads of a search of states or zones.
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    threads: Option<u32>,
    /// The mebibytes that it may keep them in.
    #[arg(long)]
    memory: Option<u32>,
    /// Only the property of this name, or at this position from 0.
    #[arg(long, short, value_name = "NAME|INDEX")]
    property: Option<String>,
    /// Checks that every reachable state that meets the properties has a step that keeps them.
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "static",
        value_parser = choice(&[("static", Consistency::Static), ("dynamic", Consistency::Dynamic)]))]
    rt_consistency: Option<Consistency>,
    /// The method that looks for a proof or a violation.
    #[arg(long, short, value_parser = choice(&[("auto", Engine::Auto), ("bmc", Engine::Bmc), ("induction", Engine::Induction),
        ("k-induction", Engine::KInduction), ("ic3ia", Engine::Ic3ia), ("zones", Engine::Zones)]))]
    engine: Option<Engine>,
    /// When Lean checks a result. With `require`, one that it has not checked is undecided.
    #[arg(long, value_parser = choice(&[("auto", Certify::Auto), ("require", Certify::Require), ("off", Certify::Off)]))]
    certify: Option<Certify>,
    /// Prints events, one JSON object a line, in place of the report.
    #[arg(long)]
    json: bool,
    /// The longest run that `bmc` and `k-induction` try.
    #[arg(long)]
    depth: Option<u32>,
    /// The budget of a search, in units of work of about a millisecond.
    #[arg(long)]
    fuel: Option<u32>,
    /// The solver's budget for one query.
    #[arg(long)]
    effort: Option<u32>,
    /// Makes time discrete. It is so anyway if the clocks are declared as `Int`.
    #[arg(long, value_parser = choice(&[("integer", TimeDomain::Integer)]))]
    time: Option<TimeDomain>,
    /// The delay that has to go with each step.
    #[arg(long, value_parser = choice(&[("any", Delays::Any), ("positive", Delays::Positive), ("at-least-one", Delays::AtLeastOne), ("unit", Delays::Unit)]))]
    delays: Option<Delays>,
    /// Whether a delay and an edge make one step.
    #[arg(long, value_parser = choice(&[("none", Pairing::None), ("delay-first", Pairing::DelayFirst), ("delay-second", Pairing::DelaySecond)]))]
    pairing: Option<Pairing>,
    /// The solver of the search.
    #[arg(long, value_parser = choice(&[("z3", Solver::Z3), ("cvc5", Solver::Cvc5)]))]
    solver: Option<Solver>,
    /// Has the audit ask cvc5 as well as Z3.
    #[arg(long)]
    second_opinion: bool,
    /// Where IC3 gets its interpolants.
    #[arg(long, value_parser = choice(INTERPOLATORS))]
    interpolator: Option<Interpolator>,
    /// A program that gives them, in the dialect of that interpolator.
    #[arg(long, value_name = "PROGRAM")]
    interpolator_program: Option<String>,
    /// Writes the certificates to this folder, as a Lake project.
    #[arg(long, value_name = "FOLDER")]
    export: Option<String>,
    /// Writes each run that violates a property to this folder, in the Informal Trace Format.
    #[arg(long, value_name = "FOLDER")]
    itf: Option<String>,
    /// Writes the report to this folder, as an HTML page. That of a violation goes to the cache otherwise.
    #[arg(long, value_name = "FOLDER")]
    html: Option<String>,
    /// Writes the model to this folder, as TLA+ with a configuration for TLC.
    #[arg(long, value_name = "FOLDER")]
    tla: Option<String>,
    /// Runs this `tla2tools.jar` on that.
    #[arg(long, value_name = "JAR", requires = "tla")]
    tlc: Option<String>,
    /// How far from zero the integers of that go.
    #[arg(long, requires = "tla")]
    bound: Option<u32>,
    /// Appends the events to this file.
    #[arg(long, value_name = "FILE")]
    log: Option<String>,
    /// Prints each step of the search.
    #[arg(long, short)]
    verbose: bool,
}

impl Arguments {
    pub fn run(self) -> Result<u8> {
        let mut imported = quorate_formats::read(&self.file)?;
        imported.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
        imported.forbid(&self.labels)?;
        self.property.iter().try_for_each(|wanted| imported.select(wanted))?;
        let Self {
            engine,
            certify,
            depth,
            fuel,
            effort,
            time,
            delays,
            pairing,
            rt_consistency,
            solver,
            interpolator,
            ..
        } = self;
        let options = Options {
            engine,
            certify,
            depth,
            fuel,
            effort,
            time,
            delays,
            pairing,
            rt_consistency,
            solver,
            interpolator,
            deadlock: Some(self.deadlock),
            threads: self.threads,
            memory: self.memory,
            second_opinion: Some(self.second_opinion),
            interpolator_program: self.interpolator_program,
            export: self.export,
            itf: self.itf,
            html: self.html,
            tla: self.tla,
            tlc: self.tlc,
            bound: self.bound,
            log: self.log,
            verbose: Some(self.verbose),
            ..Options::default()
        };
        let check = Check::imported(imported.model, options.over(&imported.options));
        let pages = quorate_runtime::cache_folder().map(|cache| cache.join("pages"));
        let report = pages
            .into_iter()
            .fold(check, Check::html_on_violation)
            .print_events(self.json)
            .run()?;
        if self.json {
            report.problems.iter().for_each(|problem| eprintln!("error: {problem}"));
        } else {
            crate::print(report.to_string().trim_end());
        }
        Ok(exit_code(&report))
    }
}

fn exit_code(report: &Report) -> u8 {
    match report.findings.iter().any(|finding| finding.verdict == Verdict::Violated) {
        true => VIOLATED,
        false if report.passed() => 0,
        false => UNDECIDED,
    }
}
