//! A run that goes on for ever, as a theorem against a liveness property.

use std::fmt::Write;

use heck::ToUpperCamelCase;
use itertools::Itertools;
use quorate_dsl::ir::Fairness;
use rustc_hash::FxHashMap;

use super::claims::{Goal, lemma_arguments};
use super::refutation::Hypothesis;
use super::statement::put;
use super::tables::Tables;
use super::{Plan, Statement, Task};
use crate::audit::Starvation;
use crate::logic::{Op, Symbol, Term, Theory};

/// Payloads of other variants may take a few turns of a loop to settle.
const MAX_TURNS: usize = 4;

/// Each symbol of the state, of the next one and of a step, with a copy that keeps its table.
type Still = FxHashMap<Symbol, Symbol>;

/// The run as Lean has it. The step from each state comes with its action, unless it stands still.
struct Frames {
    steps: Vec<(Option<usize>, Still)>,
    cycle: usize,
    start: String,
}

/// Declares `κ` as the lasso of these states, of which the last is the one at `cycle` again.
pub fn declaration(ty: &str, states: &[String], cycle: usize) -> String {
    let (list, extra) =
        (states.iter().map(|own| format!("{own} :: ")).join(""), states.len() - cycle - 2);
    format!(
        "\ndef κ : Quorate.Lasso ({ty}) := ⟨fun k => ({list}[]).getD k {}, {cycle}, {extra}, rfl⟩\n",
        states[0]
    )
}

/// That a relation of `s` and `t` holds from `first` on, given a proof for each written step from there.
pub fn always(relation: &str, first: usize, proofs: &[String]) -> String {
    let parts = proofs.iter().map(|proof| format!("{proof}, ")).join("");
    format!(
        "κ.always (fun s t => {relation}) {first} {} (by decide) ⟨{parts}trivial⟩",
        proofs.len()
    )
}

fn denial(formula: Term) -> Term {
    Term::raw(Op::Not, vec![formula])
}

fn whole(parts: impl IntoIterator<Item = Term>) -> Term {
    Term::raw(Op::And, parts.into_iter().chain([true; 2].map(Term::bool)).collect())
}

impl Statement<'_> {
    /// `position` is that of the property. The error says why the run cannot be put to Lean.
    pub fn starvation(
        &self,
        position: usize,
        Starvation { cycle, states, since }: &Starvation,
        (assumed, effort): (&[&str], u32),
    ) -> Result<Plan, &'static str> {
        let (system, mut tables) =
            (self.system, Tables::new(self, (&cycle.trace, states), effort)?);
        let (liveness, promise) = (&system.model.liveness[position], &system.promises[position]);
        let own = liveness.routine.name;
        let mut plan = self.plan(&format!("Violates{}", own.to_upper_camel_case()), "", &[own]);
        plan.statement += include_str!("Lasso.lean");
        self.prove_lemmas(&mut plan, assumed, effort);
        let frames = tables.frames(cycle.from, states)?;
        let step = |(number, (action, _)): (usize, &(Option<usize>, _))| {
            action.map_or(".inr rfl".into(), |_| format!(".inl η{}", number + 1))
        };
        let steps =
            always("Step s t ∨ t = s", 0, &frames.steps.iter().enumerate().map(step).collect_vec());
        let mut fields = vec![frames.start.clone(), format!("fun i => {steps} i (Nat.zero_le i)")];
        for (action, fairness) in system.fair_actions() {
            let name = plan.fresh_name(&format!("{}_is_ready", system.actions[action].name));
            plan.tasks.push(Task {
                name,
                theorem: format!("β{action}"),
                ..self.readiness(action, effort)
            });
            fields.push(tables.fairness(&frames, action, fairness)?);
        }
        put!(tables.text, "\ntheorem ρ : Run κ.run := ⟨{}⟩\n", fields.join(",\n  "));

        promise.bind(&cycle.trace.instance, &cycle.arguments, &mut tables.structure);
        let arguments =
            promise.params().iter().map(|own| format!(" {}", tables.table(own))).join("");
        let (name, first) = (self.function(own), frames.cycle.min(*since));
        let missed = frames.steps[first..]
            .iter()
            .map(|(_, still)| tables.fact(&denial(promise.goal.rename(still))));
        let missed = always(
            &format!("¬ Property.{name} s{arguments}"),
            first,
            &missed.try_collect::<_, Vec<_>, _>()?,
        );
        let proof = match liveness.is_once {
            true => format!(".elim fun j μ => {missed} j (Nat.zero_le j) μ"),
            false => format!(
                " {since} (κ.early (fun s _ => Premise.{name} s{arguments}) {since} (by decide) {}) |>.elim fun j μ =>\n    \
                 {missed} j (Nat.le_trans (by decide) μ.1) μ.2",
                tables.fact(&promise.premise.rename(&frames.steps[*since].1))?
            ),
        };
        put!(
            tables.text,
            "\ntheorem Theorem.{name} : ¬ Claim.{name} :=\n  fun ν => (@ν ω κ.run{arguments} ρ){proof}\n"
        );
        plan.closing[1] = tables.text;
        Ok(plan)
    }

    /// That the action changes the state only where it is ready, which the kernel can evaluate.
    fn readiness(&self, action: usize, effort: u32) -> Task {
        let (system, step) = (self.system, &self.system.actions[action]);
        let (mut printer, binders, params) = self.within(step);
        printer.explicit = true;
        let changes = self.frame(step).map_or("ι".into(), |frame| {
            format!(
                "(@Eq.subst State (fun t => ¬ Run.Same s t) t {frame} η.{} ι)",
                step.facts().len() + 1
            )
        });
        let changes = Hypothesis::new(&denial(system.sameness().rename(&step.keeps)), changes);
        let goal = Goal {
            signature: &system.signature,
            printer,
            binders: format!(
                "{binders} (s t : State) (η : Action.{} s t{params}) (ι : ¬ Run.Same s t)",
                self.actions[action]
            ),
            hypotheses: Hypothesis::of_step(step, |field| format!("η.{field}"))
                .chain([changes])
                .collect(),
            conclusion: system.readiness(step),
            induction: None,
            unfoldings: Some(Theory::UNFOLDINGS),
        };
        self.task(goal, effort)
    }
}

impl Tables<'_> {
    fn still(&mut self, inner: &[Symbol]) -> Still {
        let system = self.statement.system;
        let keep = |symbol: &Symbol| {
            let copy = symbol.fresh_copy();
            self.structure.copy(symbol, &copy);
            self.printer.name(&copy, self.printer.symbol(symbol));
            (symbol.clone(), copy)
        };
        system.state.symbols().chain(system.next.symbols()).chain(inner).map(keep).collect()
    }

    /// Declares the states, the steps and the lasso.
    fn frames(
        &mut self,
        from: usize,
        states: &[quorate_dsl::ir::Value],
    ) -> Result<Frames, &'static str> {
        let (system, trace) = (self.statement.system, self.trace);
        let (mut state, arguments) =
            (vec![String::new(); self.statement.fields.len()], self.call(None));
        let proof = self.complete(&system.init, 0, &mut state)?;
        let start =
            arguments.split_whitespace().rfold(proof, |inner, own| format!("⟨{own}, {inner}⟩"));
        let (mut steps, mut seen) = (Vec::new(), vec![state.clone()]);
        let length = trace.calls.len() - from;
        let mut calls = (0..from).chain((from..trace.calls.len()).cycle().take(MAX_TURNS * length));
        let cycle = loop {
            let last = steps.len();
            if let Some(cycle) = (from..last)
                .step_by(length.max(1))
                .find(|&at| seen[at] == state && (last - at) % length == 0)
            {
                break cycle;
            }
            self.advance(&state);
            let Some(at) = calls.next() else {
                steps.push((None, self.still(&[])));
                break Some(last)
                    .filter(|_| length == 0)
                    .ok_or("the loop does not close in the statement's terms")?;
            };
            let (call, arguments) =
                (&trace.calls[at], self.call(Some((&trace.calls[at], &states[at]))));
            self.step((call.action, &arguments), last + 1, &mut state)?;
            steps.push((Some(call.action), self.still(&system.actions[call.action].inner())));
            seen.push(state.clone());
        };
        let states =
            (0..steps.len()).chain([cycle]).map(|number| format!("σ{number}")).collect_vec();
        self.text += &declaration("State", &states, cycle);
        Ok(Frames { steps, cycle, start })
    }

    /// A proof that the run is fair to the action. For any arguments, the loop excuses it or takes it.
    fn fairness(
        &mut self,
        frames: &Frames,
        action: usize,
        fairness: Fairness,
    ) -> Result<String, &'static str> {
        let (statement, system) = (self.statement, self.statement.system);
        let (step, looped) = (&system.actions[action], (0..).zip(&frames.steps).skip(frames.cycle));
        let (given, inner) = (step.given(), step.inner());
        given
            .iter()
            .zip(0..)
            .for_each(|(own, number)| self.printer.name(own, format!("π{number}")));
        let [arguments, hidden] = [('π', given.len()), ('χ', inner.len())]
            .map(|(letter, count)| (0..count).map(|number| format!(" {letter}{number}")).join(""));
        let exists = |names: &str, last: String| {
            names.split_whitespace().rfold(last, |rest, own| format!("⟨{own}, {rest}⟩"))
        };
        let relation = format!(
            "(fun s t => {}Action.{} s t{arguments}{hidden})",
            hidden.split_whitespace().map(|own| format!("∃ {own}, ")).join(""),
            statement.actions[action]
        );
        let (enabled, taken) =
            (format!("Run.Enabled {relation} s"), format!("Run.Taken {relation} s t"));
        let recurring =
            if fairness == Fairness::Weak { format!("¬ {enabled} ∨ {taken}") } else { taken };
        let often = |at: usize| format!("κ.often (fun s t => {recurring}) {at} (by decide)");
        let unready = |still: &Still| denial(system.readiness(step).rename(still));
        let excuse = |at: usize, proof: &str| {
            let lemmas = lemma_arguments(&system.signature);
            format!(
                "fun ⟨u, {}, ι⟩ => {proof} (β{action}{lemmas}{arguments}{hidden} σ{at} u η ι)",
                exists(&hidden, "η".into())
            )
        };
        let part = |position: usize| format!("φ{}.1", ".2".repeat(position));
        let mut cases = Vec::new();
        if fairness == Fairness::Weak {
            let each = looped.clone().map(|(at, (_, still))| {
                (unready(still), format!("{} (.inl {})", often(at), excuse(at, "φ")))
            });
            cases.extend(each.unique_by(|(formula, _)| self.printer.line(formula)));
        } else {
            let excuses =
                looped.clone().map(|(at, _)| excuse(at, &part(at - frames.cycle))).collect_vec();
            let (never, cycle) =
                (always(&format!("¬ {enabled}"), frames.cycle, &excuses), frames.cycle);
            let proof = format!("fun μ => (μ {cycle}).elim fun j μ => ({never} j μ.1 μ.2).elim");
            cases.push((whole(looped.clone().map(|(_, (_, still))| unready(still))), proof));
        }
        for (at, (_, still)) in looped.filter(|(_, (own, _))| *own == Some(action)) {
            let after = system.state.symbols().zip(system.next.symbols());
            let after: Still = after
                .flat_map(|(old, new)| [old, new].map(|own| (own.clone(), still[new].clone())))
                .collect();
            let changes = self.fact(&denial(system.sameness().rename(still)))?;
            let same = self.fact(&system.sameness().rename(&after))?;
            let facts = step.facts().into_iter().map(|fact| fact.rename(still)).collect_vec();
            let parts = (0..facts.len())
                .map(part)
                .chain(statement.frame(step).map(|_| "rfl".into()))
                .join(", ");
            let tables = inner.iter().map(|own| self.printer.symbol(&still[own])).join(" ");
            let proof = format!(
                "⟨σ{}, {}, {changes}, {same}⟩",
                at + 1,
                exists(&tables, format!("⟨{parts}⟩"))
            );
            cases.push((
                whole(facts),
                match fairness {
                    Fairness::Weak => format!("{} (.inr {proof})", often(at)),
                    _ => format!("fun _ => {} {proof}", often(at)),
                },
            ));
        }
        let any = cases.iter().map(|(formula, _)| formula.clone()).chain([Term::bool(false)]);
        let fact = self.fact_for(&given, &Term::raw(Op::Or, any.collect()))?;
        let split = cases.iter().rfold("False.elim φ".into(), |rest: String, (_, proof)| {
            format!("Or.elim φ (fun φ => {proof})\n    fun φ => {rest}")
        });
        let binders = if given.is_empty() { String::new() } else { format!("fun{arguments} => ") };
        Ok(format!("{binders}have φ := {fact}{arguments}; {split}"))
    }
}
