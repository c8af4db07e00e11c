//! The threshold automaton of a file, and its safety properties.

use std::collections::BTreeMap;
use std::fmt::Write;

use heck::ToUpperCamelCase;
use itertools::Itertools;

use super::{Contradiction, SUMS, column, conditions, namespace, plan, weighted, world};
use crate::audit::{Excluded, Lasso};
use crate::budget::Budget;
use crate::lean::names::Names;
use crate::lean::printer::Printer;
use crate::lean::statement::put;
use crate::lean::{ATTEMPT, Plan};
use crate::logic::{Op, Symbol, Term};
use crate::threshold::{Automaton, Method, Moment, Outline, Passage, Why};

const RULES_PER_LIST: usize = 16;
const MAX_STEPS: usize = 2000;

pub struct AutomatonStatement<'a> {
    automaton: &'a Automaton<'a>,
    name: &'static str,
    claim: String,
    /// The kinds of run that break the property.
    chains: Vec<Vec<Moment>>,
    text: String,
    /// Knows the parameters.
    printer: Printer,
    /// As constructors, with their dots.
    variables: Vec<String>,
    /// What holds at the start, besides that no counter is negative.
    start: Vec<Term>,
}

/// Theorems that others use, by name. Each comes after those that it uses.
type Lemmas = BTreeMap<String, String>;

impl<'a> AutomatonStatement<'a> {
    pub fn new(automaton: &'a Automaton, name: &'static str, chains: Vec<Vec<Moment>>) -> Self {
        let (mut printer, mut names) = (Printer::default(), Names::default());
        printer.explicit = true;
        ["Counter", "Rules", "guards", "rules", "Reaches", "Moment", "decide"]
            .iter()
            .for_each(|own| printer.names.take(own));
        let variables = automaton
            .variables()
            .map(|(_, own)| format!(".{}", names.fresh(&own.symbol.name)))
            .collect_vec();
        let parameters = automaton.parameters().map(|(_, own)| own.symbol.clone()).collect_vec();
        let mut text = world(&mut printer, &parameters, &[]);
        put!(
            text,
            "\ninductive Counter where\n{}  deriving DecidableEq\n",
            variables.iter().map(|name| format!("  | {}\n", &name[1..])).join("")
        );
        let rules = automaton.transfers.iter().map(|transfer| {
            format!(
                "({}, {})",
                transfer.class,
                weighted(transfer.change.iter().map(|&(at, amount)| (&variables[at], amount)))
            )
        });
        // Lean takes quadratic time over one list.
        let parts = rules.chunks(RULES_PER_LIST).into_iter().map(column).collect_vec();
        for (number, part) in parts.iter().enumerate() {
            put!(
                text,
                "\nnoncomputable def Rules.part{number} : List (Quorate.Rule Counter) := {part}\n"
            );
        }
        let whole = (0..parts.len()).map(|number| format!("Rules.part{number}")).join(", ");
        put!(
            text,
            "\n/-- Those that change the state. -/\nnoncomputable def rules : List (Quorate.Rule Counter) := List.flatten [{whole}]\n"
        );
        put!(text, "\nabbrev State := Counter → Int\n");
        let is_typing = |fact: &Term| {
            automaton.variables().any(|(count, _)| *fact == Term::int(0).at_most(count))
        };
        let start = automaton.start().0.into_iter().filter(|fact| !is_typing(fact)).collect();
        let claim = Names::default().fresh(name);
        let mut statement =
            Self { automaton, name, claim, chains, text, printer, variables, start };
        statement.text += &statement.definitions();
        statement
    }

    fn at(&self, printer: &mut Printer, state: &str, symbol: impl Fn(&Symbol) -> Symbol) {
        for ((_, own), name) in self.automaton.variables().zip(&self.variables) {
            printer.name(&symbol(&own.symbol), format!("{state} {name}"));
        }
    }

    fn definitions(&self) -> String {
        let mut printer = self.printer.clone();
        self.at(&mut printer, "s", Symbol::clone);
        let guards = conditions(&mut printer, self.automaton.guards.keys());
        let mut text =
            format!("\nnoncomputable def guards [World] (s : State) : List Bool := {guards}\n");
        put!(text, "\nabbrev Reaches [World] := Quorate.Reaches guards rules\n");
        put!(
            text,
            "\nstructure Init [World] (s : State) : Prop where\n  natural' : ∀ counter', 0 ≤ s counter'\n"
        );
        for (position, fact) in self.start.iter().enumerate() {
            text += &printer.wrapped(&format!("  fact{position}' :"), fact);
        }
        let mut claims = Vec::new();
        for (chain, moments) in self.chains.iter().enumerate() {
            for (number, moment) in moments.iter().enumerate() {
                put!(
                    text,
                    "\n{}",
                    printer.wrapped(
                        &format!("def Moment.m{chain}_{number} [World] (s : State) : Prop :="),
                        &moment.now
                    )
                );
            }
            let steps = (1..moments.len())
                .map(|number| format!("Reaches σ{} σ{number} → ", number - 1))
                .join("");
            let met = (0..moments.len())
                .map(|number| format!("Moment.m{chain}_{number} σ{number} → "))
                .join("");
            claims.push(format!(
                "(∀ [World] ({} : State), Init σ0 → {steps}\n    {met}False)",
                states(moments.len())
            ));
        }
        put!(
            text,
            "\n/-- No run goes through such moments. -/\ndef Claim.{} : Prop :=\n  {} ∧ True\n",
            self.claim,
            claims.join(" ∧\n  ")
        );
        text
    }

    fn plan(&self, suffix: &str, closing: [String; 2]) -> Plan {
        let model = self.automaton.system.model.name;
        let (namespace, library) =
            (namespace(model), [include_str!("Automaton.lean"), include_str!("Flow.lean")]);
        let statement = format!(
            "{SUMS}\n{}\nnamespace {namespace}\n{}\nend {namespace}\n\n{}",
            library[0], self.text, library[1]
        );
        let name =
            format!("{}{suffix}{}", model.to_upper_camel_case(), self.name.to_upper_camel_case());
        plan(name, &namespace, statement, closing, &[&self.claim])
    }

    pub fn proof(&self, proofs: &[Excluded], budget: &Budget) -> Result<Plan, &'static str> {
        let (mut lemmas, mut text) = (Lemmas::new(), String::new());
        for (chain, proof) in proofs.iter().enumerate() {
            let (moments, method @ Method::Flow { dead, .. }) = proof.argument() else {
                return Err("it took the complete formula, which has no certificate");
            };
            let start = format!("(σ0 : State) (ι : Init σ0) (μ0 : Moment.m{chain}_0 σ0)");
            if !dead.is_empty() {
                let mut printer = self.printer.clone();
                self.at(&mut printer, "s", Symbol::clone);
                put!(
                    text,
                    "\n{}",
                    printer.wrapped(
                        &format!("def Δ{chain} (s : State) : Prop :="),
                        &Outline::unreached(dead)
                    )
                );
                let [first, later] = Outline::crossings(self.automaton, &moments[0].now, dead)
                    .map(|outline| self.refute(&outline, chain, &mut lemmas, budget));
                put!(
                    text,
                    "\ntheorem β{chain} {start} (μ1 : ¬ Δ{chain} σ0) : False := by\n{}",
                    first?
                );
                put!(
                    text,
                    "\ntheorem κ{chain} {start} (σ1 σ2 : State) (ρ0 : Reaches σ0 σ1)\n    (ρ1 : Quorate.Steps guards rules σ1 σ2) (μ1 : Δ{chain} σ1) (μ2 : ¬ Δ{chain} σ2) : False := by\n{}",
                    later?
                );
                put!(
                    text,
                    "\ntheorem ζ{chain} {start} {{t : State}} (ρ : Reaches σ0 t) : Δ{chain} t :=\n  ρ.induct (Classical.byContradiction (β{chain} σ0 ι μ0))\n    fun _ _ ρ0 ρ1 μ1 => Classical.byContradiction (κ{chain} σ0 ι μ0 _ _ ρ0 ρ1 μ1)\n"
                );
            }
            let later = (1..moments.len()).map(|n| {
                format!(
                    " (σ{n} : State) (ρ{0} : Reaches σ{0} σ{n}) (μ{n} : Moment.m{chain}_{n} σ{n})",
                    n - 1
                )
            });
            let tactics = self.refute(
                &Outline::new(self.automaton, moments, method),
                chain,
                &mut lemmas,
                budget,
            )?;
            put!(text, "\ntheorem δ{chain} {start}{} : False := by\n{tactics}", later.format(""));
        }
        let parts = self.chains.iter().enumerate().map(|(chain, moments)| {
            let all =
                |letter: char, count: usize| (0..count).map(|n| format!(" {letter}{n}")).join("");
            let later = (1..moments.len()).map(|n| format!(" σ{n} ρ{} μ{n}", n - 1)).join("");
            format!(
                "@fun _ {} ι{}{} => δ{chain} σ0 ι μ0{later}, ",
                states(moments.len()),
                all('ρ', moments.len() - 1),
                all('μ', moments.len())
            )
        });
        let theorem = format!(
            "\ntheorem Theorem.{0} : Claim.{0} :=\n  ⟨{1}trivial⟩\n",
            self.claim,
            parts.format("")
        );
        Ok(self.plan("", [lemmas.into_values().chain([text]).collect(), theorem]))
    }

    fn refute(
        &self,
        outline: &Outline,
        chain: usize,
        lemmas: &mut Lemmas,
        budget: &Budget,
    ) -> Result<String, &'static str> {
        let (mut printer, mut text) =
            (self.printer.clone(), String::from("  have α0 : Reaches σ0 σ0 := .refl\n"));
        for (point, names) in outline.points.iter().enumerate() {
            self.at(&mut printer, &format!("σ{point}"), |symbol| {
                names.get(symbol).unwrap_or(symbol).clone()
            });
        }
        let along = outline.stretches.len() - 2 * outline.witnesses.len();
        for (number, stretch) in outline.stretches.iter().enumerate() {
            let ([from, to], is_step) = (stretch.ends, stretch.passage == Passage::Step);
            for (guard, fired) in stretch.flow.fired.iter().enumerate() {
                let Op::Apply(fired) = &fired.op else { unreachable!("it is a constant") };
                printer.name(
                    fired,
                    match is_step {
                        true => format!("(Quorate.Holds guards σ{from} {guard})"),
                        false => format!("(Quorate.Fired guards rules σ{from} σ{to} {guard})"),
                    },
                );
            }
            if let Some(later) = number.checked_sub(along) {
                if later % 2 == 1 {
                    continue;
                }
                let (around, guard) = outline.witnesses[later / 2];
                put!(
                    text,
                    "  obtain ⟨σ{to}, ρ{number}, ρ{}, χ{to}⟩ := ρ{around}.witness {guard}\n  replace χ{to} := PLift.up χ{to}\n",
                    number + 1
                );
            }
            put!(
                text,
                "  have α{to} := α{from}.{} ρ{number}\n",
                if is_step { "snoc" } else { "trans" }
            );
        }
        let (facts, reasons): (Vec<_>, Vec<_>) =
            outline.facts.iter().filter(|(_, why)| !matches!(why, Why::Other)).cloned().unzip();
        let flows = outline.stretches.iter().map(|stretch| &stretch.flow).collect();
        let of_fact = |at: usize| match reasons[at] {
            Why::Start => match self.start.iter().position(|own| *own == facts[at]) {
                Some(position) => format!("ι.fact{position}'"),
                None => "ι.natural' _".into(),
            },
            Why::Natural { point, counter } => {
                format!("α{point}.natural ι.natural' {}", self.variables[counter])
            }
            Why::Given(number) => format!("μ{number}"),
            Why::Dead { point } => format!("ζ{chain} σ0 ι μ0 α{point}"),
            Why::Fired { stretch, .. } if outline.stretches[stretch].passage == Passage::Step => {
                "of_decide_eq_true".into()
            }
            Why::Fired { guard, .. } => self.weakening(guard, lemmas),
            Why::Witness { point } => format!("fun φ => of_decide_eq_true (χ{point}.down φ)"),
            Why::Other => unreachable!("it was left out"),
        };
        let of_cut = |cut: &super::Cut| {
            let weights =
                weighted(cut.weights[0].iter().map(|&(at, weight)| (&self.variables[at], weight)));
            format!("ρ{}.flows {weights} {:?} (by decide +kernel)", cut.flow, cut.classes)
        };
        let contradiction = Contradiction {
            signature: &self.automaton.system.signature,
            facts: facts.clone(),
            flows,
            budget,
        };
        Ok(text + &contradiction.tactics(printer, of_fact, of_cut)?)
    }

    /// The name of a theorem that reads a guard at the ends of a stretch.
    fn weakening(&self, guard: usize, lemmas: &mut Lemmas) -> String {
        let (automaton, mut printer) = (self.automaton, self.printer.clone());
        let ((written, form), outline) = (
            automaton.guards.get_index(guard).expect("it is a guard"),
            Outline::step(automaton, &Term::bool(true)),
        );
        for (state, names) in ["σ0", "σ1", "σ2"].into_iter().zip(&outline.points) {
            self.at(&mut printer, state, |symbol| names.get(symbol).unwrap_or(symbol).clone());
        }
        let mut text = format!(
            "\ntheorem ω{guard} {{σ0 σ2 : State}} (φ : Quorate.Fired guards rules σ0 σ2 {guard}) : {} := by\n  obtain ⟨σ1, ρ0, ρ1, holds⟩ := φ\n  have : {} := of_decide_eq_true holds\n",
            printer.line(&outline.at_some_time(form, [0, 2])),
            printer.line(&outline.at(1, written)),
        );
        for (counter, (_, own)) in automaton
            .variables()
            .enumerate()
            .filter(|(_, (count, _))| form.mentions(|part| part == *count))
        {
            let weight = weighted([(&self.variables[counter], if own.grows() { -1 } else { 1 })]);
            lemmas.insert(format!("γ{counter}"), format!("\nomit [World] in\ntheorem τ{counter} : Quorate.onlyBy rules {weight} [] = true := by decide +kernel\n"));
            put!(text, "  have := ρ0.keeps _ _ τ{counter}\n  have := ρ1.keeps _ _ τ{counter}\n");
        }
        put!(text, "  omega {ATTEMPT}\n");
        lemmas.insert(format!("ω{guard}"), text);
        format!("ω{guard}")
    }

    pub fn violation(&self, lasso: &Lasso) -> Result<Plan, &'static str> {
        let (automaton, trace) = (self.automaton, lasso.trace());
        if trace.calls.len() > MAX_STEPS {
            return Err("the run is too large for the kernel to evaluate");
        }
        let states = lasso
            .states()
            .iter()
            .map(|state| automaton.system.structure(&trace.instance, std::slice::from_ref(state)))
            .collect_vec();
        let times = |moments: &Vec<Moment>| {
            let mut times = vec![states[0].holds(&moments[0].now).then_some(0)?];
            for moment in &moments[1..] {
                times.push(
                    (times[times.len() - 1]..states.len())
                        .find(|&time| states[time].holds(&moment.now))?,
                );
            }
            Some(times)
        };
        let found = self
            .chains
            .iter()
            .enumerate()
            .find_map(|(chain, moments)| Some((chain, times(moments)?)));
        let (chain, times) = found.ok_or("the statement does not have the run's moments")?;
        let values = |counters: &mut dyn Iterator<Item = &Symbol>| {
            counters.map(|symbol| states[0].get(symbol, &[])).join(", ")
        };
        let mut text = format!(
            "\nlocal instance ω : World := ⟨{}⟩\n",
            values(&mut automaton.parameters().map(|(_, own)| &own.symbol))
        );
        let counts = values(&mut automaton.variables().map(|(_, own)| &own.symbol));
        put!(
            text,
            "noncomputable def σ0 : State := fun counter' => (([{counts}] : List Nat).getD counter'.ctorIdx 0 : Nat)\n"
        );
        let mut proof = format!(
            "⟨fun _ => Int.natCast_nonneg _{}⟩",
            ", by decide +kernel".repeat(self.start.len())
        );
        for (number, (&from, &to)) in times.iter().tuple_windows().enumerate() {
            let rule = |time: usize| {
                automaton.rules.iter().position(|rule| {
                    rule.call == trace.calls[time] && states[time].holds(&rule.enabled)
                })
            };
            let steps = (from..to).filter_map(rule).collect_vec();
            put!(
                text,
                "noncomputable def σ{} : State := (Quorate.follow guards rules {steps:?} σ{number}).getD σ{number}\n",
                number + 1
            );
            put!(proof, "\n    (Quorate.Reaches.of_follow {steps:?} (by decide +kernel))");
        }
        proof.extend(
            (0..times.len()).map(|number| {
                format!("\n    (by unfold Moment.m{chain}_{number}; decide +kernel)")
            }),
        );
        put!(
            text,
            "\ntheorem Theorem.{0} : ¬ Claim.{0} := fun κ =>\n  κ{1}.1 {2} {proof}\n",
            self.claim,
            ".2".repeat(chain),
            self::states(times.len())
        );
        Ok(self.plan("Violates", [String::new(), text]))
    }
}

fn states(count: usize) -> String {
    (0..count).map(|number| format!("σ{number}")).join(" ")
}
