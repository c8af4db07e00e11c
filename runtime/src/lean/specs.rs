//! Specs as recursive definitions. A group that Lean does not accept is opaque.

use std::fmt::Write;

use itertools::Itertools;

use super::names::doc_comment;
use super::nonlinear::laws;
use super::plan::OPTIONS;
use super::printer::Printer;
use super::refutation::Hypothesis;
use super::statement::put;
use super::{Judgement, Kernel, Source, Statement};
use crate::Error;
use crate::logic::{Function, Instance, Origin, Term, Type, Var, descends};

/// A tuple is taken apart first, or the proof would mention an inner call and spoil `fun_induction`.
const DECREASE: &str = "
syntax \"quorate_decrease\" : tactic
macro_rules | `(tactic| quorate_decrease) => `(tactic| all_goals first
  | (apply Prod.Lex.left; first | omega | grind)
  | (apply Prod.Lex.right' <;> quorate_decrease)
  | omega
  | grind
  | (simp only [Prod.lex_def]; grind)
  | decreasing_tactic)
";

impl Statement<'_> {
    fn functions(&self) -> &[Function] {
        &self.system.signature.theory.functions
    }

    fn members(&self, group: usize) -> impl Iterator<Item = &Function> {
        self.functions().iter().filter(move |function| function.group == group)
    }

    fn groups(&self) -> impl Iterator<Item = usize> {
        self.functions().iter().map(|function| function.group).dedup()
    }

    pub(super) fn name_specs(&mut self) {
        let mut names = super::names::Names::default();
        for symbol in self
            .system
            .signature
            .theory
            .functions
            .iter()
            .flat_map(|function| [&function.symbol].into_iter().chain(&function.returns))
        {
            self.printer.name(symbol, format!("Spec.{}", names.fresh(&symbol.name)));
        }
    }

    /// What the snapshot shows.
    pub(super) fn shown_specs(&self) -> String {
        self.enclosed(self.groups().map(|group| self.definitions(group, false)).collect())
    }

    /// What Lean is given.
    pub(super) fn checked_specs(&self) -> String {
        if self.functions().is_empty() {
            return String::new();
        }
        let (groups, defined) =
            (self.groups().map(|group| self.group(group)).collect(), self.defined().join(", "));
        let evaluate = format!(
            "first\n  | decide +kernel\n  | (simp [{defined}]; done)\n  | grind [{defined}]"
        );
        format!(
            "{DECREASE}{}\nmacro \"quorate_evaluate\" : tactic => `(tactic| {evaluate})\n",
            self.enclosed(groups)
        )
    }

    fn enclosed(&self, groups: String) -> String {
        if groups.is_empty() {
            groups
        } else {
            format!("\nnoncomputable section\nopen Classical\n{groups}\nend\n")
        }
    }

    /// Asks Lean about each group, given what it has made of those that the group calls.
    pub fn settle_specs(&mut self, kernel: &Kernel, seconds: u32) -> Result<(), Error> {
        for group in self.groups().collect_vec() {
            let called = self
                .members(group)
                .flat_map(|function| &function.callees)
                .map(|&callee| self.functions()[callee].group);
            let groups =
                called.chain([group]).sorted().dedup().map(|group| self.group(group)).collect();
            let theorems = self
                .members(group)
                .map(|function| format!("{}.unfolding", self.printer.symbol(&function.symbol)))
                .collect_vec();
            let mut text = format!("{OPTIONS}{DECREASE}{}\n", self.enclosed(groups));
            text.extend(theorems.iter().map(|theorem| format!("#print axioms {theorem}\n")));
            if kernel.check(&Source { name: "Specs".into(), text, theorems }, Some(seconds))?.1
                != Judgement::Accepted
            {
                self.opaque.push(group);
            }
        }
        Ok(())
    }

    pub fn is_defined(&self, function: &Function) -> bool {
        !self.opaque.contains(&function.group)
    }

    /// The names of the specs that are not opaque.
    pub(super) fn defined(&self) -> Vec<String> {
        self.functions()
            .iter()
            .filter(|function| self.is_defined(function))
            .map(|function| self.printer.symbol(&function.symbol))
            .collect()
    }

    /// The theorems on the ranges of results.
    pub(super) fn ranges(&self) -> impl Iterator<Item = String> {
        let ranged = self.functions().iter().filter(|function| function.has_range());
        ranged.map(|function| format!("{}.in_range", self.printer.symbol(&function.symbol)))
    }

    fn group(&self, group: usize) -> String {
        if self.opaque.contains(&group) {
            return self.members(group).map(|function| self.unknown(function)).collect();
        }
        let (mut printer, mut ranges) = (self.spec_printer(), Vec::new());
        let mut text = self.definitions(group, true);
        printer.explicit = true;
        for function in self.members(group) {
            let name = printer.symbol(&function.symbol);
            printer.binding(&function.vars, |printer, binders| {
                let (equation, call) = (printer.line(&function.unfolding().body), printer.line(&function.call()));
                put!(text, "\ntheorem {name}.unfolding{binders} : {equation} := by\n  rw [{name}.eq_def{}] <;> grind\n", &call[name.len()..]);
                if function.has_range() {
                    let mut proof = format!("  have := {name}.unfolding{}\n", &call[name.len()..]);
                    let mut known = vec![function.unfolding().body];
for call in function.value.calls().filter(|call| call.free.iter().all(|var| function.vars.contains(var))) {
 let callee = self.functions().iter().find(|callee| call.spec() == Some(&callee.symbol) && callee.has_range());
 known.extend(callee.map(|callee| descends(&callee.measure_at(&call.args), &function.measure).or(&Term::bool(callee.group != group)).implies(&callee.rule(&callee.range).at(&call.args))));
proof.extend(callee.map(|callee| format!("  have := {}\n", range_of_call(printer, function, callee, &call))));
}
let laws = laws(&self.system.signature, printer, &Term::all(known).implies(&function.range));
let (range, measure) = (printer.line(&function.range), printer.termination(&function.measure));
                    ranges.push(format!("theorem {name}.in_range{binders} : {range} := by\n{proof}  first | omega | ({laws}grind)\n{measure}decreasing_by quorate_decrease\n"));
                }
            });
        }
        text + &mutual(ranges)
    }

    /// It has no name of the model in scope, so a spec reads the same in every model.
    fn spec_printer(&self) -> Printer {
        let mut printer = self.printer.clone();
        printer.names = Default::default();
        printer
    }

    /// Some function, of which only the type of its result is known.
    fn unknown(&self, function: &Function) -> String {
        if !function.has_range() {
            return [&function.symbol]
                .into_iter()
                .chain(&function.returns)
                .map(|symbol| self.opaque(symbol))
                .collect();
        }
        let (mut printer, result) = (self.spec_printer(), [Var::new("result", Type::Int, None)]);
        let (name, call) = (printer.symbol(&function.symbol), function.call());
        let bounds = printer.function(
            &result,
            &function.range.replace(&|term| (*term == call).then(|| result[0].term())),
        );
        printer.binding(&function.vars, |printer, binders| {
   let raw = printer.line(&call).replacen(&name, &format!("{name}.raw"), 1);
   format!("\nopaque {name}.raw{binders} : Subtype ({bounds}) := ⟨0, by decide⟩\ndef {name}{binders} : Int := ({raw}).1\n\
     theorem {name}.in_range{binders} : {} := ({raw}).2\n", printer.line(&function.range))
 })
    }

    fn opaque(&self, symbol: &crate::logic::Symbol) -> String {
        format!("\nopaque {} : {}\n", self.printer.symbol(symbol), self.printer.signature(symbol))
    }

    fn definitions(&self, group: usize, with_proofs: bool) -> String {
        let mut printer = self.spec_printer();
        let is_own = |term: &Term| {
            term.calls()
                .any(|call| self.members(group).any(|member| call.spec() == Some(&member.symbol)))
        };
        let define = |function: &Function| {
            let (name, doc) =
                (printer.symbol(&function.symbol), doc_comment(function.spec.routine().doc, ""));
            printer.binding(&function.vars, |printer, binders| {
                let head =
                    format!("def {name}{binders} : {} :=", printer.ty(function.symbol.result));
                // A proof of termination cannot mention the function.
                let mut laws = || {
                    Some(laws(&self.system.signature, printer, &function.descends))
                        .filter(|laws| !laws.contains(&name))
                        .unwrap_or_default()
                };
                let end = if with_proofs {
                    format!("decreasing_by all_goals ({}quorate_decrease)\n", laws())
                } else {
                    String::new()
                };
                format!(
                    "{doc}{}{}{end}",
                    printer.program(&head, &function.value, &is_own),
                    printer.termination(&function.measure)
                )
            })
        };
        let text = mutual(self.members(group).map(define).collect());
        text + &self
            .members(group)
            .flat_map(|function| &function.returns)
            .map(|symbol| self.opaque(symbol))
            .join("")
    }

    /// An instance with its proof, unless Lean has none. A lemma is `μ…`, and the induction `ι`.
    pub(super) fn hypothesis(
        &self,
        printer: &mut Printer,
        instance: &Instance,
    ) -> Option<Hypothesis> {
        let of = |index: usize, suffix: &str| {
            let function = Some(&self.functions()[index])
                .filter(|function| suffix == "in_range" || self.is_defined(function))?;
            Some(format!("{}.{suffix}", printer.symbol(&function.symbol)))
        };
        let rule = match instance.origin {
            Origin::Value(index) => {
                return of(index, "")
                    .map(|_| Hypothesis::by_tactic(&instance.formula, "quorate_evaluate"));
            }
            Origin::Unfolding(index) => of(index, "unfolding")?,
            Origin::Range(index) => of(index, "in_range")?,
            Origin::Lemma(index) => format!("μ{index}"),
            Origin::Hypothesis => "ι".into(),
        };
        let proof = printer.binding(&instance.bound, |printer, binders| {
            let applied = [rule]
                .into_iter()
                .chain(instance.arguments.iter().map(|argument| printer.argument(argument)))
                .join(" ");
            if binders.is_empty() {
                format!("({applied})")
            } else {
                format!("(fun{binders} => {applied})")
            }
        });
        Some(Hypothesis::new(&instance.formula, proof))
    }
}

/// Within a group it is a hypothesis of induction, and so holds only where the measure is lower.
fn range_of_call(
    printer: &mut Printer,
    caller: &Function,
    callee: &Function,
    call: &Term,
) -> String {
    let fact = format!(
        "{}.in_range {}",
        printer.symbol(&callee.symbol),
        call.args.iter().map(|arg| printer.argument(arg)).join(" ")
    );
    let is_lower = descends(&callee.measure_at(&call.args), &caller.measure);
    if callee.group == caller.group {
        format!("fun (_h : {}) => {fact}", printer.line(&is_lower))
    } else {
        fact
    }
}

fn mutual(declarations: Vec<String>) -> String {
    match &declarations[..] {
        [] => String::new(),
        [only] => format!("\n{only}"),
        all => format!("\nmutual\n{}end\n", all.join("\n")),
    }
}
