//! Interpolants from Z3, from cvc5 or from a program. None is used before it has been checked.

use std::io::Write;
use std::process::Command;
use std::time::Duration;

use itertools::Itertools;
use quorate_dsl::options::{Interpolator, Options, Solver};
use quorate_formats::sexpr::{self, Sexpr};
use serde_json::json;

use super::farkas::Farkas;
use super::{Script, Smt};
use crate::budget::Budget;
use crate::logic::{Term, Type};
use crate::process;
use crate::solver::{Answer, Stopped};

const TIME_LIMIT: Duration = Duration::from_secs(10);
/// cvc5 enumerates candidates, and either finds one at once or goes on for long.
const CVC5_TIME_LIMIT: Duration = Duration::from_secs(1);
const CVC5_MAX_SIZE: u32 = 100_000;
const WORK: u64 = 2_000_000;

pub struct Interpolants<'a> {
    budget: &'a Budget<'a>,
    dialect: Interpolator,
    program: Option<String>,
    checker: Smt,
}

impl<'a> Interpolants<'a> {
    pub fn new(options: &Options, budget: &'a Budget) -> Self {
        let dialect = options.interpolator.unwrap_or_default();
        let usual = matches!(dialect, Interpolator::Opensmt | Interpolator::Smtinterpol)
            .then(|| format!("{dialect:?}").to_lowercase());
        let program = options.interpolator_program.clone().or(usual);
        Self { budget, dialect, program, checker: Smt::new(Solver::Z3, budget.effort) }
    }

    /// A formula over the symbols that the two share, which follows from `a` and contradicts `b`.
    ///
    /// Once another source has failed, Z3 takes over, and the report says so.
    pub fn between(&mut self, a: &Term, b: &Term) -> Result<Term, Stopped> {
        self.budget.check()?;
        self.budget.charge(WORK);
        let source = self.program.clone().unwrap_or(format!("{:?}", self.dialect).to_lowercase());
        let found = match (self.dialect, &self.program) {
            (Interpolator::Z3, None) => {
                Ok(Farkas { smt: &mut self.checker, budget: self.budget }.between(a, b)?)
            }
            _ => self.ask(a, b),
        };
        let found = found.and_then(|found| self.verify(a, b, found));
        self.budget
            .observer
            .event("interpolant", || json!({ "source": source, "admitted": found.is_ok() }));
        match found {
            Err(why) if self.program.is_some() || self.dialect != Interpolator::Z3 => {
                self.budget.observer.remark(format!(
                    "`{source}` gave no interpolant ({why}), so Z3 gave them from then on"
                ));
                (self.dialect, self.program) = (Interpolator::Z3, None);
                self.between(a, b)
            }
            found => found.map_err(|why| Stopped::Solver(format!("no interpolant: {why}"))),
        }
    }

    fn ask(&self, a: &Term, b: &Term) -> Result<Term, String> {
        if self.dialect == Interpolator::Cvc5 && a.size.max(b.size) > CVC5_MAX_SIZE {
            return Err("the formulas are too large for it".into());
        }
        let wanted = "(set-option :produce-interpolants true)";
        let setup = match self.dialect {
            Interpolator::Z3 => String::new(),
            Interpolator::Cvc5 => format!("{wanted}\n(set-logic ALL)"),
            _ => format!("{wanted}\n(set-logic {})", logic(&a.and(b))),
        };
        let Some(program) = &self.program else {
            let mut session = Smt::with(Solver::Cvc5, self.budget.effort, &setup);
            let question = self.question(&mut session.script, a, b);
            let reply = session.send(&question, CVC5_TIME_LIMIT).map_err(|why| why.to_string())?;
            return self.answer(&session.script, &reply);
        };
        let mut script = Script::default();
        script.command(&setup);
        let question = self.question(&mut script, a, b);
        let run = || -> Result<_, crate::Error> {
            let mut file = tempfile::Builder::new().suffix(".smt2").tempfile()?;
            writeln!(file, "{}{question}\n(exit)", script.text)?;
            process::run(Command::new(program).arg(file.path()), TIME_LIMIT)
        };
        let output = run().map_err(|error| error.to_string())?.ok_or("it took too long")?;
        self.answer(&script, &output.standard)
    }

    fn question(&self, script: &mut Script, a: &Term, b: &Term) -> String {
        // cvc5 takes a definition for a part of `a`, and so each symbol in one for shared.
        let write =
            if self.dialect == Interpolator::Cvc5 { Script::written_out } else { Script::term };
        let (a, b) = (write(script, a), write(script, b));
        match self.dialect {
            Interpolator::Z3 => format!("(get-interpolant {a} {b})"),
            Interpolator::Cvc5 => format!("(assert {a})\n(get-interpolant I (not {b}))"),
            Interpolator::Opensmt | Interpolator::Smtinterpol => {
                format!(
                    "(assert (! {a} :named A))\n(assert (! {b} :named B))\n(check-sat)\n(get-interpolants A B)"
                )
            }
        }
    }

    fn answer(&self, script: &Script, reply: &str) -> Result<Term, String> {
        let parts = sexpr::parse(reply).unwrap_or_default();
        let is_chatter = |part: &&Sexpr| matches!(part.atom(), Some("success" | "unsat"));
        let formula = parts.iter().rfind(|part| !is_chatter(part)).and_then(|last| {
            match (self.dialect, last.list()) {
                (Interpolator::Z3, _) => Some(last),
                (Interpolator::Cvc5, list) => list?.get(4),
                // They answer with a list, of one formula for two parts.
                (_, Some([only])) => Some(only),
                _ => Some(last),
            }
        });
        let formula = formula
            .and_then(|formula| script.read(formula))
            .filter(|formula| formula.ty == Type::Bool);
        formula.ok_or_else(|| format!("it said `{}`", reply.split_whitespace().take(20).join(" ")))
    }

    fn verify(&mut self, a: &Term, b: &Term, found: Term) -> Result<Term, String> {
        let [of_a, of_b] = [a, b].map(|side| side.symbols().collect_vec());
        let mut contradict =
            |pair: [Term; 2]| matches!(self.checker.check(&pair), Ok(Answer::Unsat(_)));
        let is_right =
            found.symbols().all(|symbol| of_a.contains(&symbol) && of_b.contains(&symbol))
                && contradict([a.clone(), !found.clone()])
                && contradict([found.clone(), b.clone()]);
        self.budget.charge(self.checker.take_work());
        if is_right { Ok(found) } else { Err("its formula is not one".into()) }
    }
}

/// The narrowest logic, as not every program takes `ALL`.
fn logic(formula: &Term) -> String {
    let has = |ty| formula.mentions(|part| part.ty == ty);
    let functions =
        if formula.symbols().any(|symbol| !symbol.params.is_empty()) { "UF" } else { "" };
    let numbers = match (has(Type::Int), has(Type::Real)) {
        (true, true) => "LIRA",
        (true, false) => "LIA",
        _ => "LRA",
    };
    format!("QF_{functions}{numbers}")
}
