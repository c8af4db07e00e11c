//! A round-based protocol as TLA+, for all parameters up to the bound. The parameters are variables that never change.

use itertools::Itertools;

use super::{Module, Printer};
use crate::logic::Term;
use crate::report::{Style, show};
use crate::rounds::Lockstep;

/// The names that this module defines or binds.
const OWN: &str = "Holders Mail Moves processes round state next process";

impl Module {
    pub(super) fn rounds(&mut self, protocol: &Lockstep) {
        let mut printer = Printer::default();
        OWN.split(' ').for_each(|own| drop(printer.fresh(own)));
        let parameters =
            protocol.parameters.iter().map(|parameter| printer.name(parameter)).collect_vec();
        self.text = self.text.replace("Integers,", "FiniteSets, Integers,");
        self.text += &format!(
            "\nVARIABLES {}, round, processes\n\n\\* The local states:\n",
            parameters.join(", ")
        );
        for (number, (state, count)) in protocol.states.iter().zip(&protocol.holders).enumerate() {
            self.text += &format!(
                "\\* {number}: {}\n",
                show(&protocol.model.state, state, Style::Plain).escape_default()
            );
            printer.symbols.insert(count.clone(), format!("Holders({number})"));
        }
        self.define("vars", &format!("<<{}, round, processes>>", parameters.join(", ")));
        self.define(
            "Holders(state)",
            "Cardinality({process \\in DOMAIN processes : processes[process] = state})",
        );
        let (mut steps, mut hazards) = (Vec::new(), vec![Vec::new(); protocol.goals.len()]);
        for (number, stage) in protocol.stages.iter().enumerate() {
            let (name, mut inner) = (printer.fresh(stage.routine.name), printer.clone());
            let sent = (0..stage.intact.len()).map(|message| {
                Term::sum(
                    stage.senders(message).iter().map(|&state| protocol.holders[state].apply([])),
                )
            });
            let most =
                sent.chain(stage.forged.iter().map(|_| protocol.processes().clone())).collect_vec();
            let binders = stage
                .intact
                .iter()
                .chain(&stage.forged)
                .zip(&most)
                .map(|(count, most)| {
                    format!("\\E {} \\in 0..{} : ", inner.name(count), inner.operand(most))
                })
                .join("");
            let cases = stage
                .conditions
                .iter()
                .enumerate()
                .map(|(at, condition)| {
                    format!("\n    \\/ state = {at} /\\ {}", inner.operand(condition))
                })
                .join("");
            self.text += "\n\\* Whether some mail meets the condition with this number.";
            self.define(
                &format!("{name}(state)"),
                &format!(
                    "\n  {binders}{} /\\ {}",
                    inner.operand(&stage.allows),
                    if cases.is_empty() { "FALSE" } else { &cases }
                ),
            );
            let moves = stage
                .moves
                .keys()
                .map(|[from, condition, to]| format!("<<{from}, {condition}, {to}>>"))
                .join(", ");
            let from = if number == 0 { "0" } else { "processes[process]" };
            let is_move = format!(
                "\\E Moves \\in {{{moves}}} : Moves[1] = {from} /\\ Moves[3] = next[process] /\\ {name}(Moves[2])"
            );
            steps.push(format!(
                "{{next \\in [1..{} -> 0..{}] : \\A process \\in DOMAIN next :\n       {is_move}}}",
                printer.operand(&protocol.correct),
                protocol.states.len() - 1
            ));
            for (goal, own) in protocol.goals.iter().zip(&mut hazards) {
                own.extend(goal.hazards[number].iter().map(|&case| &stage.cases[case]).map(
                    |case| match number {
                        0 => format!("~{name}({})", case.condition),
                        _ => format!(
                            "~(round = {number} /\\ Holders({}) > 0 /\\ {name}({}))",
                            case.from, case.condition
                        ),
                    },
                ));
            }
        }
        let ranges =
            parameters.iter().map(|name| format!("\n  /\\ {name} \\in -Bound..Bound")).join("");
        let laws = printer.operand(&Term::all(protocol.laws.clone()));
        self.define(
            "Init",
            &format!(
                "{ranges}\n  /\\ {laws} = TRUE\n  /\\ round = 1\n  /\\ processes \\in {}",
                steps[0]
            ),
        );
        let rounds = steps
            .iter()
            .enumerate()
            .skip(1)
            .map(|(number, step)| format!("\\/ round = {number} /\\ processes' \\in {step}"))
            .join("\n     ");
        self.define(
            "Next",
            &format!(
                "\n  /\\ {rounds}\n  /\\ round' = (round % {}) + 1\n  /\\ UNCHANGED <<{}>>",
                protocol.period(),
                parameters.join(", ")
            ),
        );
        self.define("Spec", "Init /\\ [][Next]_vars");
        for (goal, hazards) in protocol
            .goals
            .iter()
            .zip(hazards)
            .filter(|(goal, _)| !goal.is_trivial() && !protocol.model.seeks(goal.name))
        {
            let parts = [printer.operand(&goal.fact)]
                .into_iter()
                .chain(hazards)
                .map(|part| format!("\n  /\\ {part}"))
                .join("");
            self.claim("INVARIANT", printer.fresh(goal.name), goal.name, &parts);
        }
    }
}
