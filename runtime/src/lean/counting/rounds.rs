//! A round-based protocol in Lean: n processes, what each hears, and the moves that it can make.

use std::fmt::Write;

use heck::ToUpperCamelCase;
use indexmap::IndexSet;
use itertools::Itertools;
use quorate_dsl::ir::{NO_PANIC, Ty, Value};

use super::{SUMS, column, conditions, namespace, plan, world};
use crate::lean::Plan;
use crate::lean::names::{Names, doc_comment};
use crate::lean::printer::Printer;
use crate::lean::statement::put;
use crate::logic::{Op, Symbol, Term};
use crate::report::{Style, show};
use crate::rounds::{Course, Goal, Lockstep};

const OWN: &str = "Process Message Send Conditions Moves Enabled Hazards Pid Good Quorate holders heard mail condition decide";

pub struct RoundsStatement<'a> {
    pub(super) protocol: &'a Lockstep<'a>,
    pub text: String,
    /// Knows the parameters.
    pub(super) printer: Printer,
    /// As constructors, with their dots.
    pub(super) states: Vec<String>,
    pub(super) messages: Vec<Vec<String>>,
    pub(super) stages: Vec<String>,
    pub(super) claims: Vec<String>,
    pub(super) laws: Vec<Term>,
}

/// A part of a claim.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Fact,
    Hazards(usize),
    Setting,
}

pub(super) fn parts(goal: &Goal) -> Vec<Part> {
    let hazards = goal.hazards.iter().positions(|hazards| !hazards.is_empty()).map(Part::Hazards);
    (!goal.fact.is(true))
        .then_some(Part::Fact)
        .into_iter()
        .chain(hazards)
        .chain((!goal.setting.is(true)).then_some(Part::Setting))
        .collect()
}

fn label(ty: &Ty, value: &Value) -> String {
    let Some(data) = ty.as_data() else { return value.as_bool().to_string() };
    let (variant, fields) = (&data.variants[value.as_data().0], value.as_data().1);
    let parts = variant.fields.iter().zip(fields).map(|(field, value)| label(&field.ty, value));
    (data.variants.len() > 1).then(|| variant.name.to_owned()).into_iter().chain(parts).join("_")
}

impl<'a> RoundsStatement<'a> {
    /// `within` is one more law of the parameters.
    pub fn new(protocol: &'a Lockstep, courses: &[Course], within: &Term) -> Self {
        let mut printer = Printer::default();
        OWN.split(' ').for_each(|own| printer.names.take(own));
        let laws = protocol.laws.iter().chain(within.operands(&Op::And)).cloned().collect_vec();
        let text = world(&mut printer, &protocol.parameters, &laws);
        let (mut stages, mut claims) = (Names::default(), Names::default());
        let promised = courses.iter().map(|course| course.liveness.routine.name);
        let mut statement = Self {
            protocol,
            text,
            printer,
            states: Vec::new(),
            messages: Vec::new(),
            stages: protocol.stages.iter().map(|stage| stages.fresh(stage.routine.name)).collect(),
            claims: protocol
                .goals
                .iter()
                .map(|goal| goal.name)
                .chain(promised)
                .map(|name| claims.fresh(name))
                .collect(),
            laws,
        };
        let doc = protocol.model.state.as_data().map_or("", |data| data.doc);
        statement.states = statement.enumeration(
            "Process",
            &format!("{doc}\nThe states that some moves lead to."),
            &protocol.model.state,
            protocol.states.iter(),
        );
        let size = statement.size();
        put!(
            statement.text,
            "\n/-- The state of each process that follows the protocol. -/\nabbrev State [World] := Fin {size} → Process\n"
        );
        (0..protocol.stages.len()).for_each(|stage| statement.stage(stage));
        statement.runs();
        protocol
            .goals
            .iter()
            .zip(statement.claims.clone())
            .for_each(|(goal, name)| statement.claim(goal, &name));
        if !courses.is_empty() {
            statement.endless_runs();
        }
        for (course, name) in courses.iter().zip(statement.claims[protocol.goals.len()..].to_vec())
        {
            statement.promise(course, &name);
        }
        let (namespace, doc) = (
            namespace(protocol.model.name),
            doc_comment(protocol.model.doc, "").replacen("/--", "/-!", 1),
        );
        statement.text = format!(
            "{doc}{}\nnamespace {namespace}\nexport Quorate (holders)\n{}\nend {namespace}\n",
            include_str!("Round.lean"),
            statement.text
        );
        statement
    }

    pub(super) fn size(&self) -> String {
        let mut printer = self.printer.clone();
        printer.explicit = true;
        format!("(Int.toNat {})", printer.argument(&self.protocol.correct))
    }

    fn enumeration<'v>(
        &mut self,
        name: &str,
        doc: &str,
        ty: &Ty,
        values: impl Iterator<Item = &'v Value>,
    ) -> Vec<String> {
        let (mut names, mut all) = (Names::default(), Vec::new());
        put!(self.text, "\n{}inductive {name} where\n", doc_comment(doc, ""));
        for value in values {
            let label = Some(label(ty, value)).filter(|label| !label.is_empty());
            let constructor = names.fresh(label.as_deref().unwrap_or("only"));
            put!(
                self.text,
                "{}  | {constructor}\n",
                doc_comment(&format!("`{}`", show(ty, value, Style::Plain)), "  ")
            );
            all.push(format!(".{constructor}"));
        }
        self.text.push_str("  deriving DecidableEq\n");
        all
    }

    /// Names the counts of the states, as they are renamed.
    pub(super) fn at(
        &self,
        printer: &mut Printer,
        state: &str,
        symbol: impl Fn(&Symbol) -> Symbol,
    ) {
        for (count, name) in self.protocol.holders.iter().zip(&self.states) {
            printer.name(&symbol(count), format!("holders {state} {name}"));
        }
    }

    /// Names the counts of a mail to a process of `s`.
    pub(super) fn posting(
        &self,
        printer: &mut Printer,
        stage: usize,
        mail: &str,
        symbol: impl Fn(&Symbol) -> Symbol,
    ) {
        let own = &self.protocol.stages[stage];
        for (position, message) in self.messages[stage].iter().enumerate() {
            printer.name(
                &symbol(&own.intact[position]),
                format!("Quorate.intact Send.{} s {mail} {message}", self.stages[stage]),
            );
            own.forged.get(position).iter().for_each(|forged| {
                printer.name(&symbol(forged), format!("{mail}.forged {message}"))
            });
        }
    }

    /// The test of a stage on mail and a condition, and the states before it.
    pub(super) fn setting(&self, stage: usize, before: &str) -> (String, String) {
        match stage {
            0 => (
                format!("Enabled.{}", self.stages[0]),
                format!("(fun _ : Fin {} => ())", self.size()),
            ),
            _ => (format!("(Enabled.{} {before})", self.stages[stage]), before.into()),
        }
    }

    pub(super) fn source(&self, stage: usize, state: usize) -> &str {
        if stage == 0 { "()" } else { &self.states[state] }
    }

    fn stage(&mut self, number: usize) {
        let (stage, name, mut printer) =
            (&self.protocol.stages[number], self.stages[number].clone(), self.printer.clone());
        let (message, size) = (format!("Message.{name}"), self.size());
        let messages = stage
            .send
            .map(|send| self.enumeration(&message, "", &send.body.ty, stage.messages.iter()))
            .unwrap_or_default();
        let heard = stage.heard().into_iter().zip(&messages).map(|(count, message)| {
            let symbol = Symbol::new("", vec![], count.ty);
            printer.name(&symbol, format!("heard {message}"));
            (count, symbol.apply([]))
        });
        let heard: indexmap::IndexMap<_, _> = heard.collect();
        self.messages.push(messages);
        let shown =
            stage.conditions.iter().map(|condition| condition.overwrite(&heard)).collect_vec();
        let (all, doc) =
            (conditions(&mut printer, shown.iter()), doc_comment(stage.routine.doc, ""));
        if let Some(send) = stage.send {
            let arms =
                self.states.iter().zip(&stage.sent).map(|(state, &sent)| {
                    format!("  | {state} => {}\n", self.messages[number][sent])
                });
            put!(
                self.text,
                "\n{}def Send.{name} : Process → {message}\n{}",
                doc_comment(send.doc, ""),
                arms.format("")
            );
            put!(
                self.text,
                "\n{doc}def Conditions.{name} [World] (heard : {message} → Int) : List Bool := {all}\n"
            );
            self.posting(&mut printer, number, "mail", Symbol::clone);
            let forged = if stage.forged.is_empty() { "" } else { " + mail.forged kind'" };
            put!(
                self.text,
                "\ndef Enabled.{name} [World] (s : State) (mail : Quorate.Mail {size} {message}) (condition : Nat) : Bool :=\n"
            );
            put!(
                self.text,
                "  decide ({}) &&\n    (Conditions.{name} fun kind' => Quorate.intact Send.{name} s mail kind'{forged}).getD condition false\n",
                printer.line(&stage.allows)
            );
        } else {
            put!(self.text, "\n{doc}def Conditions.{name} [World] : List Bool := {all}\n");
            put!(
                self.text,
                "\ndef Enabled.{name} [World] (_ : Unit) (condition : Nat) : Bool :=\n  true && Conditions.{name}.getD condition false\n"
            );
        }
        let moves = column(stage.moves.keys().map(|&[from, condition, to]| {
            format!("({}, {condition}, {})", self.source(number, from), self.states[to])
        }));
        put!(
            self.text,
            "\n/-- From, under which condition, and to. -/\ndef Moves.{name} : List ({} × Nat × Process) := {moves}\n",
            if number == 0 { "Unit" } else { "Process" }
        );
    }

    pub(super) fn round(&self, stage: usize, [before, after]: [&str; 2]) -> String {
        let (enabled, before) = self.setting(stage, before);
        format!("Quorate.Round {enabled} Moves.{} {before} {after}", self.stages[stage])
    }

    fn runs(&mut self) {
        put!(
            self.text,
            "\n/-- With the number of rounds that the present phase has had. -/\ninductive Reachable [World] : Nat → State → Prop where\n"
        );
        for stage in 0..self.stages.len() {
            let (before, after) = self.protocol.positions(stage);
            let premise = before.map_or("{t : State} :".into(), |before| {
                format!("{{s t : State}} : Reachable {before} s →")
            });
            put!(
                self.text,
                "  | {} {premise}\n      {} → Reachable {after} t\n",
                self.stages[stage],
                self.round(stage, ["s", "t"])
            );
        }
    }

    /// The goal's setting, of any arguments.
    pub(super) fn any_setting(&self, goal: &Goal) -> Term {
        let vars = self
            .protocol
            .parameters
            .iter()
            .map(|own| crate::logic::Var::new(&own.name, own.result, None))
            .collect_vec();
        let named = self
            .protocol
            .parameters
            .iter()
            .zip(&vars)
            .map(|(own, var)| (own.apply([]), var.term()))
            .collect();
        Term::raw(
            Op::Quantifier(quorate_dsl::ir::Quantifier::Forall, vars),
            vec![goal.setting.overwrite(&named)],
        )
    }

    fn claim(&mut self, goal: &Goal, name: &str) {
        let (mut printer, mut claims) = (self.printer.clone(), Vec::new());
        self.at(&mut printer, "s", Symbol::clone);
        for part in parts(goal) {
            claims.push(match part {
                Part::Fact => {
                    put!(self.text, "\n{}", printer.wrapped(&format!("def Property.{name} [World] (s : State) : Prop :="), &goal.fact));
                    format!("(∀ [World] (k : Nat) (s : State), Reachable k s → Property.{name} s)")
                }
                Part::Hazards(stage) => {
                    let cases = goal.hazards[stage].iter().map(|&case| &self.protocol.stages[stage].cases[case]);
                    let listed: IndexSet<_> = cases.map(|case| format!("({}, {})", self.source(stage, case.from), case.condition)).collect();
                    let (hazards, (enabled, before)) = (format!("Hazards.{name}.{}", self.stages[stage]), self.setting(stage, "s"));
                    let (what, from) = (if goal.name == NO_PANIC { "panic" } else { "break it" }, if stage == 0 { "Unit" } else { "Process" });
                    put!(self.text, "\n/-- The states and conditions that {what}. -/\ndef {hazards} : List ({from} × Nat) := {}\n", column(listed));
                    let premise = stage.checked_sub(1).map_or(",".into(), |before| format!(" (s : State), Reachable {before} s →"));
                    format!("(∀ [World]{premise} Quorate.Avoids {enabled} {hazards} {before})")
                }
                Part::Setting => format!("({})", printer.line(&self.any_setting(goal))),
            });
        }
        let whole = claims.into_iter().chain(["True".into()]).join(" ∧\n  ");
        let whole =
            if self.protocol.model.seeks(goal.name) { format!("¬ ({whole})") } else { whole };
        put!(self.text, "\n{}def Claim.{name} : Prop :=\n  {whole}\n", doc_comment(goal.doc, ""));
    }

    pub(super) fn plan(
        &self,
        suffix: &str,
        libraries: &str,
        closing: [String; 2],
        goals: &[usize],
    ) -> Plan {
        let (name, claims) =
            (self.protocol.model.name, goals.iter().map(|&goal| &*self.claims[goal]).collect_vec());
        let statement =
            format!("{}\n{SUMS}\n{}\n{libraries}", self.text, include_str!("Census.lean"));
        plan(
            format!("{}{suffix}", name.to_upper_camel_case()),
            &namespace(name),
            statement,
            closing,
            &claims,
        )
    }
}
