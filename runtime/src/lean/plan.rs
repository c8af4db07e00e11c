//! A certificate in parts, so that a goal can be proved by a solver, by a tactic or by the user.

use std::fmt::Write;
use std::ops::Range;

use super::ladder::Job;
use super::statement::put;
use super::{ATTEMPT, Source};

const HEARTBEATS: u32 = 50_000;

pub const OPTIONS: &str = "set_option autoImplicit false\nset_option linter.all false\nset_option linter.unusedVariables false\n";
const LIMITS: &str = "set_option linter.unusedSectionVars false\nset_option maxRecDepth 100000\nset_option maxHeartbeats 2000000\n\
    set_option synthInstance.maxSize 1000000\nset_option synthInstance.maxHeartbeats 400000\n";

pub struct Task {
    /// What the user knows it by. It is a plain name in Lean and as a file.
    pub name: String,
    /// The theorem that the rest of the certificate refers to.
    pub theorem: String,
    pub binders: String,
    pub conclusion: String,
    pub is_solved: bool,
    pub proof: Proof,
    /// Tactics that bring the hypotheses into view, each on a line.
    pub setup: String,
    pub rungs: Vec<(&'static str, String)>,
}

#[derive(Clone, PartialEq)]
pub enum Proof {
    Solver(String),
    Rung(usize),
    User,
    Open,
}

pub struct Plan {
    /// The name of the file.
    pub name: String,
    /// What the model's modules are called in a Lake project.
    pub module: String,
    pub namespace: String,
    /// ` [World]`, if there is one.
    pub world: &'static str,
    /// The statement, and the definitions that the tasks speak of.
    pub statement: String,
    pub tasks: Vec<Task>,
    /// Facts that a lemma's own check has proved.
    pub assumed: Vec<String>,
    /// What follows from the tasks: first inside the section with the world, and then outside.
    pub closing: [String; 2],
    pub theorems: Vec<String>,
}

impl Task {
    pub fn is_for_user(&self) -> bool {
        matches!(self.proof, Proof::User | Proof::Open)
    }

    /// Whether its proof from the solver has a tactic that heartbeats may fail to stop.
    pub fn may_hang(&self) -> bool {
        matches!(&self.proof, Proof::Solver(text) if text.contains("grind") || text.contains("quorate_evaluate"))
    }

    fn declaration(&self, tactics: &str) -> String {
        format!(
            "theorem {}{} :\n    {} := by\n{tactics}",
            self.theorem, self.binders, self.conclusion
        )
    }

    fn attempt(&self, rung: usize) -> String {
        let tactics = format!("{}  {} {ATTEMPT}\n", self.setup, self.rungs[rung].1);
        format!(
            "set_option maxHeartbeats {HEARTBEATS} in\nset_option maxRecDepth 4000 in\n{}",
            self.declaration(&tactics)
        )
    }

    fn claim(&self, world: &str) -> String {
        let binders = format!("{world}{}", self.binders);
        if binders.is_empty() {
            self.conclusion.clone()
        } else {
            format!("∀{binders},\n    {}", self.conclusion)
        }
    }
}

impl Plan {
    /// A plain name like `wanted` that no task has yet, even where file names ignore case.
    pub fn fresh_name(&self, wanted: &str) -> String {
        let plain = plain(wanted);
        let candidates = (1..)
            .map(|number| if number == 1 { plain.clone() } else { format!("{plain}_{number}") });
        candidates
            .into_iter()
            .find(|name| self.tasks.iter().all(|task| !task.name.eq_ignore_ascii_case(name)))
            .expect("numbers do not run out")
    }

    pub fn statement_module(&self) -> String {
        format!("Statements.{}", self.module)
    }

    pub fn proof_module(&self, goal: &str) -> String {
        format!("Proofs.{}.{goal}", self.module)
    }

    fn section(&self) -> String {
        format!("\nsection\n{}", if self.world.is_empty() { "" } else { "variable [World]\n" })
    }

    /// All that comes before an attempt at a task.
    pub fn setting(&self, with_checker: bool) -> String {
        let checker = if with_checker { include_str!("Checker.lean") } else { "" };
        format!(
            "{OPTIONS}\n{}\n{checker}\n{LIMITS}\nnamespace {}\n{}",
            self.statement,
            self.namespace,
            self.section()
        )
    }

    /// Each rung on the task.
    pub fn job(&self, task: &Task) -> Job {
        self.attempts(task, (0..task.rungs.len()).map(|rung| task.attempt(rung)).collect())
    }

    /// The task's proof from the solver, on its own.
    pub fn retrial(&self, task: &Task) -> Job {
        self.attempts(
            task,
            if let Proof::Solver(tactics) = &task.proof {
                vec![task.declaration(tactics)]
            } else {
                vec![]
            },
        )
    }

    fn attempts(&self, task: &Task, attempts: Vec<String>) -> Job {
        Job { name: format!("{}.{}", self.namespace, task.theorem), attempts }
    }

    pub fn goal(&self, task: &Task) -> String {
        format!("\ndef Goal.{} : Prop :=\n  {}\n", task.name, task.claim(self.world))
    }

    /// The statement, with the goals that are the user's.
    pub fn with_goals(&self) -> String {
        let goals: String = self
            .tasks
            .iter()
            .filter(|task| task.is_for_user())
            .map(|task| self.goal(task))
            .collect();
        let goals = if goals.is_empty() {
            goals
        } else {
            format!("\nnamespace {0}\n{goals}\nend {0}\n", self.namespace)
        };
        format!("{OPTIONS}\n{}{goals}", self.statement)
    }

    pub fn stub(&self, task: &Task) -> String {
        format!(
            "import {}\n\nnamespace {1}\n\ntheorem Proof.{2} : Goal.{2} := by\n  unfold Goal.{2}\n  sorry\n\nend {1}\n",
            self.statement_module(),
            self.namespace,
            task.name,
        )
    }

    /// A file that stands alone, with the lines of each task. The user's goals are its hypotheses.
    pub fn source(&self) -> (Source, Vec<Range<usize>>) {
        let (text, lines) = self.proofs(self.with_goals(), false);
        (Source { name: self.name.clone(), text, theorems: self.theorems.clone() }, lines)
    }

    /// A module that imports the statement and the user's proofs.
    pub fn linked(&self) -> String {
        let proofs = self
            .tasks
            .iter()
            .filter(|task| task.proof == Proof::User)
            .map(|task| self.proof_module(&task.name));
        let imports: String = [self.statement_module()]
            .into_iter()
            .chain(proofs)
            .map(|module| format!("import {module}\n"))
            .collect();
        self.proofs(format!("{imports}\n{OPTIONS}"), true).0
    }

    fn proofs(&self, mut text: String, is_linked: bool) -> (String, Vec<Range<usize>>) {
        let is_assumed =
            |task: &&Task| task.proof == Proof::Open || (task.proof == Proof::User && !is_linked);
        let goals = self
            .tasks
            .iter()
            .filter(is_assumed)
            .map(|task| format!("  {} : Goal.{}\n", task.theorem, task.name));
        let fields: String =
            goals.chain(self.assumed.iter().map(|field| format!("  {field}\n"))).collect();
        let is_refuted = |task: &Task| matches!(task.proof, Proof::Solver(_));
        let needs_checker = self.tasks.iter().any(is_refuted)
            || self.closing.iter().any(|text| text.contains("Quorate.refute"));
        put!(
            text,
            "\n{}\n{LIMITS}\nnamespace {}\n",
            if needs_checker { include_str!("Checker.lean") } else { "" },
            self.namespace
        );
        if !fields.is_empty() {
            put!(
                text,
                "\n/-- What is proved in other files. -/\nclass Assumed : Prop where\n{fields}\nvariable [Assumed]\n"
            );
        }
        text += &self.section();
        let (mut lines, mut end) = (Vec::new(), text.lines().count() + 1);
        for task in &self.tasks {
            let declaration = match &task.proof {
                Proof::Solver(tactics) => task.declaration(tactics),
                Proof::Rung(rung) => task.attempt(*rung),
                Proof::User | Proof::Open => {
                    let fact = if is_assumed(&task) {
                        format!("@Assumed.{} _", task.theorem)
                    } else {
                        format!("@Proof.{}", task.name)
                    };
                    format!(
                        "theorem {} : {} :=\n  {fact}{}\n",
                        task.theorem,
                        task.claim(""),
                        if self.world.is_empty() { "" } else { " _" }
                    )
                }
            };
            put!(text, "\n{declaration}");
            lines.push(end..end + 1 + declaration.lines().count());
            end += 1 + declaration.lines().count();
        }
        put!(text, "{}\nend\n{}\nend {}\n\n", self.closing[0], self.closing[1], self.namespace);
        text.extend(self.theorems.iter().map(|theorem| format!("#print axioms {theorem}\n")));
        (text, lines)
    }
}

/// Letters, digits, underscores and primes of ASCII, from a letter on.
pub fn plain(name: &str) -> String {
    let plain: String = name
        .chars()
        .map(|c| {
            if c.is_ascii_alphanumeric() || "_'".contains(c) {
                c.into()
            } else {
                format!("u{:x}", c as u32)
            }
        })
        .collect();
    if plain.starts_with(|c: char| c.is_ascii_alphabetic()) { plain } else { format!("x{plain}") }
}
