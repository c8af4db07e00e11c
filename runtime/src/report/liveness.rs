//! The accounts of liveness properties of a protocol of actions.

use itertools::Itertools;
use quorate_dsl::ir::{Fairness, Liveness, Model, Run};
use quorate_dsl::options::{Options, Verdict};

use super::{Account, Exhibit, Origin, details, explain, values};
use crate::audit::Starvation;
use crate::explore::Exploration;

impl Account {
    pub fn of_starvation(
        self,
        origin: &Origin,
        (model, liveness): (&Model, &Liveness),
        Starvation { cycle, states, since }: &Starvation,
    ) -> Self {
        let (trace, steps, routine) = (&cycle.trace, cycle.trace.calls.len(), &liveness.routine);
        let run = Run { cycle: Some(cycle.from), ..trace.run(model) };
        let cause = explain::falsehood_at(
            routine,
            &trace.instance,
            &states[steps..],
            &cycle.arguments,
            origin.package_dir,
        );
        let manner = match steps - cycle.from {
            0 if steps == 0 => "stands still from the start".into(),
            0 => format!("stands still after step {steps}"),
            _ => format!("repeats its steps {} to {steps} for ever", cycle.from + 1),
        };
        let subject = if cycle.arguments.is_empty() {
            routine.name.into()
        } else {
            values::call(routine, &cycle.arguments)
        };
        let hint = match model.actions.iter().all(|action| action.fairness == Fairness::None) {
            true => {
                "help: a run may always stand still, unless an enabled action is marked `#[action(fair)]`\n"
            }
            false => "",
        };
        let due = if *since == 0 { "the start".into() } else { format!("step {since}") };
        let details = format!(
            "`{subject}` is violated by a fair run that {manner}{}. The goal is due from {due} on, and never comes.\n\n{}\n{cause}{hint}",
            values::setting(&trace.instance),
            values::run(&run, &model.state),
        );
        Self {
            is_shown: true,
            scope: values::sizes(&trace.instance),
            exhibit: Exhibit { cause, due: Some(*since), ..Exhibit::default() },
            details,
            steps: Some(steps),
            run: Some(run),
            ..self
        }
    }

    pub fn of_cycles(self, options: &Options, exploration: &Exploration) -> Self {
        let Exploration { states, gaps, limit, .. } = exploration;
        let sizes = options.sizes.iter().map(|(sort, size)| format!("{sort} = {size}"));
        let extent =
            format!("{} {states} states", if limit.is_some() { "the first" } else { "all" });
        let scope =
            sizes.chain(values::pins(&options.pins)).chain(gaps.iter().cloned()).chain([extent]);
        let details = match (self.verdict, limit) {
            (Verdict::Proved, _) => String::new(),
            (Verdict::Unknown, Some(limit)) => {
                format!("`{}` is unknown: the explorer stopped because {limit}", self.property)
            }
            _ => {
                details::explored(exploration, "is on a fair cycle that breaks", self.property)
                    + if gaps.iter().any(|gap| gap.contains(" up to ")) {
                        "\nhelp: with `sizes` for every sort, it is proved for those"
                    } else {
                        ""
                    }
            }
        };
        Self { is_explored: true, scope: scope.collect_vec(), details, ..self }
    }
}
