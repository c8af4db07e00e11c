//! Incremental queries in SMT-LIB, which Z3, cvc5 and other programs all speak.

#[cfg(feature = "cvc5")]
mod cvc5;
mod farkas;
mod interpolants;
mod script;
mod z3;

use std::time::Duration;

use indexmap::IndexSet;
use itertools::Itertools;
use quorate_dsl::options::Solver;
use quorate_formats::sexpr::{self, Sexpr};

pub use self::interpolants::Interpolants;
use self::script::Script;
use super::{Answer, Stopped};
use crate::budget::WORK_PER_RESOURCE;
use crate::logic::{Op, Term};

/// Only a backstop: the budget is counted in resource units.
const TIME_LIMIT: Duration = Duration::from_secs(60);

/// A session that has seen more assumptions starts again, as the old ones slow it down.
const MAX_LABELS: usize = 400;

/// What Z3 tries in turn on quantifiers. Its usual search seldom settles those over numbers.
const TACTICS: [&str; 3] = ["(then qe-light qsat)", "(then qe smt)", "smt"];

trait Dialogue {
    /// What the solver says to these commands.
    fn send(&mut self, commands: &str, limit: Duration) -> Result<String, String>;

    /// The work so far, in Z3's resource units.
    fn resources(&mut self) -> Option<u64>;
}

pub fn is_available(solver: Solver) -> bool {
    solver == Solver::Z3 || cfg!(feature = "cvc5")
}

/// Free variables are not allowed.
pub struct Smt {
    solver: Solver,
    effort: u32,
    dialogue: Box<dyn Dialogue>,
    script: Script,
    asserted: Vec<Term>,
    /// The assumptions so far that are no literals. A constant implies each.
    labels: IndexSet<Term>,
    has_quantifiers: bool,
    /// Whether the last query has a scope of its own, which is still open.
    is_pushed: bool,
    is_spoilt: bool,
    resources: u64,
    work: u64,
}

fn has_quantifier(formula: &Term) -> bool {
    formula.mentions(|part| matches!(part.op, Op::Quantifier(..)))
}

fn unreadable(reply: &str) -> Stopped {
    Stopped::Solver(format!("it said `{}`", reply.trim().chars().take(200).collect::<String>()))
}

impl Smt {
    /// `effort` is the budget of one query, in the solver's resource units.
    pub fn new(solver: Solver, effort: u32) -> Self {
        let usual = "(set-option :produce-models true)(set-option :produce-unsat-assumptions true)";
        let own = match solver {
            Solver::Z3 => "",
            Solver::Cvc5 => {
                "(set-option :incremental true)(set-option :finite-model-find true)(set-logic ALL)"
            }
        };
        Self::with(solver, effort, &[usual, own].concat())
    }

    fn with(solver: Solver, effort: u32, setup: &str) -> Self {
        let dialogue: Box<dyn Dialogue> = match solver {
            #[cfg(feature = "cvc5")]
            Solver::Cvc5 => Box::new(cvc5::Reader::new()),
            _ => Box::new(z3::Reader::new()),
        };
        let mut script = Script::default();
        script.command(&format!(
            "(set-option :reproducible-resource-limit {}){setup}",
            effort.max(1)
        ));
        Self {
            solver,
            effort,
            dialogue,
            script,
            asserted: Vec::new(),
            labels: IndexSet::new(),
            has_quantifiers: false,
            is_pushed: false,
            is_spoilt: false,
            resources: 0,
            work: 0,
        }
    }

    pub fn assert(&mut self, formula: &Term) {
        self.pop();
        self.asserted.push(formula.clone());
        self.has_quantifiers |= has_quantifier(formula);
        self.state(formula);
    }

    fn state(&mut self, formula: &Term) {
        let text = self.script.term(formula);
        self.script.command(&format!("(assert {text})"));
    }

    fn pop(&mut self) {
        if std::mem::take(&mut self.is_pushed) {
            self.script.command("(pop 1)");
        }
    }

    /// A complaint may mean that a command was dropped, after which no answer counts.
    fn send(&mut self, command: &str, limit: Duration) -> Result<String, Stopped> {
        self.script.command(command);
        let reply = self
            .dialogue
            .send(&std::mem::take(&mut self.script.text), limit)
            .map_err(Stopped::Solver);
        let reply = reply.and_then(|reply| {
            if reply.contains("(error") { Err(unreadable(&reply)) } else { Ok(reply) }
        });
        self.is_spoilt |= reply.is_err();
        reply
    }

    /// The work done since this was last asked, in steps of a few nanoseconds.
    pub fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.work)
    }

    pub fn check(&mut self, assumptions: &[Term]) -> Result<Answer, Stopped> {
        let is_scoped = self.has_quantifiers
            || assumptions
                .iter()
                .any(|formula| !self.labels.contains(formula) && has_quantifier(formula));
        if !is_scoped {
            return self.attempt(assumptions, None);
        }
        let commands = match self.solver {
            Solver::Z3 => TACTICS.map(|tactic| format!("(check-sat-using {tactic})")).into(),
            Solver::Cvc5 => vec!["(check-sat)".to_owned()],
        };
        let answers = commands.iter().map(|command| self.attempt(assumptions, Some(command)));
        answers.find_or_last(Result::is_ok).expect("there is a command")
    }

    /// With a command, the assumptions are asserted in a scope, and all count as the core.
    fn attempt(&mut self, assumptions: &[Term], command: Option<&str>) -> Result<Answer, Stopped> {
        if self.is_spoilt || self.labels.len() > MAX_LABELS {
            let old = std::mem::replace(
                self,
                Self { work: self.work, ..Self::new(self.solver, self.effort) },
            );
            old.asserted.iter().for_each(|formula| self.assert(formula));
        }
        self.pop();
        let mut literals = Vec::new();
        if command.is_some() {
            // What is declared inside a scope would end with it.
            assumptions.iter().for_each(|formula| drop(self.script.term(formula)));
            self.script.command("(push 1)");
            self.is_pushed = true;
            assumptions.iter().for_each(|formula| self.state(formula));
        } else {
            literals.extend(assumptions.iter().map(|formula| self.literal(formula)));
        }
        let command = command
            .map_or_else(|| format!("(check-sat-assuming ({}))", literals.join(" ")), Into::into);
        let reply = self.send(&command, TIME_LIMIT);
        self.count_work();
        match reply?.trim() {
            "sat" => Ok(Answer::Sat),
            "unsat" if literals.is_empty() => Ok(Answer::Unsat((0..assumptions.len()).collect())),
            "unsat" => {
                let reply = self.send("(get-unsat-assumptions)", TIME_LIMIT)?;
                let core = parse(&reply)?;
                let core =
                    core.list().unwrap_or_default().iter().map(ToString::to_string).collect_vec();
                Ok(Answer::Unsat(
                    literals.iter().positions(|literal| core.contains(literal)).collect(),
                ))
            }
            other => {
                self.is_spoilt = true;
                Err(unreadable(other))
            }
        }
    }

    fn literal(&mut self, formula: &Term) -> String {
        let atom = if formula.op == Op::Not { &formula.args[0] } else { formula };
        if matches!(atom.op, Op::Apply(_)) && atom.args.is_empty() {
            return self.script.term(formula);
        }
        let (number, is_new) = self.labels.insert_full(formula.clone());
        if is_new {
            let text = self.script.term(formula);
            self.script
                .command(&format!("(declare-fun a{number} () Bool)(assert (=> a{number} {text}))"));
        }
        format!("a{number}")
    }

    fn count_work(&mut self) {
        self.work += match (!self.is_spoilt).then(|| self.dialogue.resources()).flatten() {
            Some(count) => {
                let before = std::mem::replace(&mut self.resources, count);
                30_000 + WORK_PER_RESOURCE * count.saturating_sub(before)
            }
            None => WORK_PER_RESOURCE * u64::from(self.effort),
        };
    }

    /// The values of formulas and numbers in the model of the last query, which was satisfiable.
    pub fn values(&mut self, terms: &[Term]) -> Result<Vec<i128>, Stopped> {
        if terms.is_empty() {
            return Ok(Vec::new());
        }
        let texts = terms.iter().map(|term| self.script.probe(term)).join(" ");
        let reply = self.send(&format!("(get-value ({texts}))"), TIME_LIMIT)?;
        let value = |(pair, term): (&Sexpr, &Term)| {
            self.script.read(pair.list()?.get(1)?)?.widened(term.ty).as_value()
        };
        let pairs = parse(&reply)?;
        let values: Option<Vec<_>> =
            pairs.list().unwrap_or_default().iter().zip(terms).map(value).collect();
        values.filter(|values| values.len() == terms.len()).ok_or(Stopped::Declined(
            "the solver's model has a number that is irrational or too large".into(),
        ))
    }
}

fn parse(reply: &str) -> Result<Sexpr<'_>, Stopped> {
    sexpr::parse(reply).ok().and_then(|mut all| all.pop()).ok_or_else(|| unreadable(reply))
}

/// A formula without quantifiers that Z3 takes to be equivalent.
pub fn eliminate(formula: &Term, effort: u32) -> Result<Term, Stopped> {
    if !has_quantifier(formula) {
        return Ok(formula.clone());
    }
    let by = |tactic: &str| {
        let mut session = Smt::new(Solver::Z3, effort);
        session.assert(formula);
        // Given a formula without quantifiers, `qe2` answers whether it is satisfiable.
        let tactic = format!("(then qe-light (when has-quantifiers {tactic}) simplify)");
        let reply = session.send(&format!("(apply {tactic})"), TIME_LIMIT / 6).ok()?;
        let goal = |goal: &Sexpr| {
            let is_formula = |part: &&Sexpr| !part.atom().is_some_and(|word| word.starts_with(':'));
            let parts = goal
                .application()?
                .1
                .iter()
                .take_while(is_formula)
                .map(|part| session.script.read(part));
            parts.collect::<Option<Vec<_>>>().map(Term::all)
        };
        parse(&reply)
            .ok()?
            .application()?
            .1
            .iter()
            .map(goal)
            .collect::<Option<Vec<_>>>()
            .map(Term::any)
    };
    by("qe2")
        .or_else(|| by("qe"))
        .ok_or(Stopped::Solver("a quantifier could not be eliminated".into()))
}
