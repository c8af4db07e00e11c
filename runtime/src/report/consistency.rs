//! Findings about real-time consistency.

use itertools::Itertools;
use quorate_dsl::ir::Model;
use quorate_dsl::options::{Options, Pairing, Verdict};

use super::values::{self, call, changes};
use super::{Finding, Report, replayed, sizes, time};
use crate::audit::Inconsistent;
use crate::certify::{Certificate, Certification};
use crate::consistency::{Answer, Diagnosis, Inconsistency, NO_DEADLOCK};

impl Report {
    pub(crate) fn add_consistency(
        &mut self,
        model: &Model,
        answers: Vec<(&'static str, Answer)>,
        (options, certification): (&Options, Certification),
    ) {
        for (property, answer) in answers {
            let (mut scope, reason) = (sizes(model, &options.sizes), &certification.reason);
            let (mut run, mut inconsistency) = (None, None);
            let (verdict, voucher, details) = match answer {
                Answer::Consistent(_, lemmas) => {
                    self.invariant.extend(lemmas.into_iter().map(|lemma| lemma.rust));
                    (
                        Verdict::Proved,
                        format!("only the solver vouches for it: {reason}"),
                        String::new(),
                    )
                }
                Answer::Excluded(_) => (
                    Verdict::Proved,
                    format!("only the solver vouches for it: {reason}"),
                    String::new(),
                ),
                Answer::Exhausted(_) => {
                    (Verdict::Proved, "only the engine vouches for it".into(), String::new())
                }
                Answer::Inconsistent(found, diagnosis) => {
                    (run, inconsistency) = (Some(found.trace().run(model)), Some(diagnosis.kind));
                    scope =
                        [vec![diagnosis.kind.to_string()], values::sizes(&found.trace().instance)]
                            .concat();
                    let voucher = format!(
                        "{}, and only the solver vouches for its end: {reason}",
                        replayed(model)
                    );
                    (Verdict::Violated, voucher, account(model, property, &found, &diagnosis))
                }
                Answer::Bounded(limit) => {
                    scope.retain(|part| part.contains('='));
                    scope.push(limit.clone());
                    (
                        Verdict::Bounded,
                        "not a proof".into(),
                        format!(
                            "`{property}` has no state without a way on for {limit}, which is not a proof"
                        ),
                    )
                }
                Answer::Unknown(why) => {
                    (Verdict::Unknown, String::new(), format!("`{property}` is unknown: {why}"))
                }
            };
            if matches!(verdict, Verdict::Proved | Verdict::Violated) {
                self.take_note(&certification);
            }
            let overrides = self.origin.overrides.iter().map(ToString::to_string);
            let scope = (property != NO_DEADLOCK)
                .then(|| "rt-consistency".into())
                .into_iter()
                .chain(scope)
                .chain(overrides)
                .chain(time::scope(model, run.is_none()));
            let own = model.property(property).and_then(|property| property.options.expect.last());
            let given = |name: Option<&str>| {
                options.expect.iter().rfind(|(_, named)| named.as_deref() == name)
            };
            self.findings.push(Finding {
                property,
                verdict,
                expected: given(Some(property))
                    .or(own)
                    .or(given(None).filter(|_| property != NO_DEADLOCK))
                    .map_or(Verdict::Proved, |(verdict, _)| *verdict),
                scope: scope.collect_vec().join(", "),
                certificate: Certificate::None,
                lean_file: None,
                steps: run.as_ref().map(|run| run.steps.len() - 1),
                run,
                exhibit: Default::default(),
                inconsistency,
                details,
                voucher,
                notable: true,
            });
        }
        self.searched = true;
    }
}

fn account(
    model: &Model,
    property: &str,
    found: &Inconsistent,
    Diagnosis { kind, conflict, remaining }: &Diagnosis,
) -> String {
    let (trace, last) = (found.trace(), found.states().last());
    let names = |properties: &[usize]| {
        properties
            .iter()
            .map(|&index| format!("`{}`", model.properties[index].routine.name))
            .join(" and ")
    };
    let step = |(taken, broken): &(crate::trace::Call, Vec<usize>)| {
        let action = &model.actions[taken.action];
        let after = last.and_then(|last| action.step(&trace.instance, last, &taken.arguments).ok());
        let changed = after.map(|after| changes(&model.state, last, &after)).unwrap_or_default();
        format!(
            "       {} breaks {}\n{changed}",
            call(&action.routine, &taken.arguments),
            names(broken)
        )
    };
    let waits = model.is_timed() && model.timing.mode.pairing != Pairing::DelaySecond;
    let end = match kind {
        Inconsistency::ForcedViolation => format!(
            "From there, no step keeps {}{}. These remain:\n\n{}",
            names(conflict),
            if conflict.len() > 1 { " together" } else { "" },
            remaining.iter().map(step).join(""),
        ),
        Inconsistency::Deadlock => format!(
            "From there, no action is enabled{}.",
            if waits { ", however long time passes" } else { "" }
        ),
        Inconsistency::Timelock => format!(
            "From there, time has to stop{} no action is enabled.",
            if waits { ", and until then" } else { ", and" }
        ),
    };
    format!(
        "`{property}` is {}: a {kind} {}{}\n\n{}\n{end}",
        if property == NO_DEADLOCK { "violated" } else { "inconsistent" },
        values::when(trace.calls.len()),
        values::setting(&trace.instance),
        values::run(&trace.run(model), &model.state),
    )
}
