//! A violation as a Rust test.

use itertools::Itertools;
use quorate_dsl::ir::{
    Action, Liveness, Local, Model, PASS_TIME, PropertyKind, Routine, Ty, Value, Waiting,
};

use super::values::{Style, show};
use crate::audit::Breach;
use crate::clause::identifier;
use crate::trace::Call;

fn pass_time(params: &[Local], arguments: &[Value]) -> String {
    let delay = show(&Ty::Time, &arguments[0], Style::Rust);
    let mut gains = params
        .iter()
        .zip(arguments)
        .skip(1)
        .map(|(gain, value)| format!("&{}", show(&gain.ty, value, Style::Rust)));
    match arguments.len() {
        1 => format!("state.pass_time({delay});"),
        _ => format!("state.pass_time_drifting({delay}, &[{}]);", gains.join(", ")),
    }
}

/// A test that fails for as long as the run breaks the property.
pub fn test(model: &Model, Breach { goal, trace, property, .. }: &Breach) -> String {
    let sizes =
        trace.instance.sizes.iter().map(|(sort, size)| format!("{}::sized({size})", sort.name));
    let families = trace.instance.quorums.iter().map(|(sort, family)| {
        let quorums =
            family.iter().map(|&bits| show(&Ty::Quorum(*sort), &Value::Quorum(bits), Style::Rust));
        format!("Quorum::family([{}])", quorums.format(", "))
    });
    let call = |routine: &Routine, arguments: &[Value]| {
        let typed = routine
            .params
            .iter()
            .zip(&routine.borrowed)
            .skip(routine.params.len() - arguments.len())
            .zip(arguments);
        let mut arguments = typed.map(|((param, &borrowed), value)| {
            "&".repeat(borrowed.into()) + &show(&param.ty, value, Style::Rust)
        });
        format!("{}({})", identifier(routine.name), arguments.join(", "))
    };
    let property = property.map(|index| &model.properties[index]);
    let is_step = property.is_some_and(|property| property.kind == PropertyKind::Step);
    let binding = if trace.calls.is_empty() { "let" } else { "let mut" };
    let mut lines =
        vec![format!("{binding} state = {}::{};", model.state, call(&model.init, &trace.start))];
    let mut last_step = lines.len();
    for Call { action, arguments } in &trace.calls {
        let Action { routine, waiting, .. } = &model.actions[*action];
        let count = model
            .timing
            .wait
            .iter()
            .filter(|_| *waiting != Waiting::Never)
            .map(|wait| wait.params.len())
            .sum();
        let own = (routine.name != PASS_TIME || count == 0)
            .then(|| format!("state.{};", call(routine, &arguments[count..])));
        let delay = (count > 0).then(|| pass_time(&routine.params, &arguments[..count]));
        last_step = lines.len();
        lines.extend(
            if *waiting == Waiting::After { [own, delay] } else { [delay, own] }
                .into_iter()
                .flatten(),
        );
    }
    let liveness = model
        .liveness
        .iter()
        .find(|own| property.is_some_and(|property| property.stands_for == Some(own.routine.name)));
    match property.map(|property| identifier(property.routine.name)) {
        _ if let Some(Liveness { routine, .. }) = liveness => {
            let arguments = routine
                .borrowed
                .iter()
                .zip(0..)
                .map(|(&is, at)| format!("{}a{at}.clone()", "&".repeat(is.into())));
            let call =
                format!("let _ = state.{}({});", identifier(routine.name), arguments.format(", "));
            let params = routine.params.iter().enumerate();
            lines.push(params.fold(call, |inner, (at, param)| {
                format!("for a{at} in <{}>::all() {{ {inner} }}", param.ty)
            }));
        }
        Some(name) if is_step => {
            lines.insert(last_step, "let before = state.clone();".into());
            lines.push(format!("assert!(before.{name}(&state));"));
        }
        Some(name) => lines.push(format!("assert!(state.{name}());")),
        None => {}
    }
    let body: String = lines.iter().map(|line| format!("            {line}\n")).collect();
    format!(
        "    #[test]\n    fn replay_{goal}() {{\n        with_sizes([{}], || {{\n{body}        }});\n    }}\n",
        sizes.chain(families).join(", ")
    )
}
