//! A violation as a Rust test.

use itertools::Itertools;
use quorate_dsl::ir::{Model, PropertyKind, Routine, Ty, Value};

use super::values::{Style, show};
use crate::audit::Breach;
use crate::clause::identifier;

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
        let typed = routine.params.iter().zip(&routine.borrowed).zip(arguments);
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
    lines.extend(
        trace
            .calls
            .iter()
            .map(|c| format!("state.{};", call(&model.actions[c.action].routine, &c.arguments))),
    );
    match property.map(|property| identifier(property.routine.name)) {
        Some(name) if is_step => {
            lines.insert(lines.len() - 1, "let before = state.clone();".into());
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
