//! Values and changes of state as text.

use std::collections::BTreeMap;

use itertools::Itertools;
use quorate_dsl::ir::{DataKind, Instance, Local, Routine, Run, RunStep, Sort, Ty, Value};
use quorate_dsl::options::Pins;

/// For a reader, or as a Rust expression.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Plain,
    Rust,
}

pub fn show(ty: &Ty, value: &Value, style: Style) -> String {
    let collection = |name: &str, parts: Vec<String>| match (style, name) {
        (Style::Rust, _) => format!("{name}::from([{}])", parts.join(", ")),
        (Style::Plain, "Seq") => format!("[{}]", parts.join(", ")),
        (Style::Plain, "Ring") => format!("[{}]", parts.join(" → ")),
        (Style::Plain, _) => format!("{{{}}}", parts.join(", ")),
    };
    let all =
        |ty: &Ty, values: Vec<Value>| values.iter().map(|value| show(ty, value, style)).collect();
    match (ty, value) {
        (Ty::Sort(sort), Value::Element(index)) if style == Style::Rust => {
            format!("{}::nth({index})", sort.name)
        }
        (Ty::Sort(sort), Value::Element(index)) => format!("{}#{index}", sort.name),
        (Ty::Quorum(sort), _) => collection("Quorum", all(&Ty::Sort(*sort), value.members())),
        (Ty::Ring(sort), _) => collection(
            "Ring",
            all(&Ty::Sort(*sort), value.as_ring().iter().copied().map(Value::Element).collect()),
        ),
        _ if let Some(item) = ty.sequenced() => {
            collection("Seq", all(item, value.items().cloned().collect()))
        }
        (Ty::Set(element), _) => collection("Set", all(element, value.members())),
        (Ty::Map(key, entry), _) => {
            let is_counts = ty.counted().is_some();
            let pairs = value
                .as_map()
                .iter()
                .filter(|(_, v)| !is_counts || v.as_int() > 0)
                .map(|(k, v)| (show(key, k, style), show(entry, v, style)));
            collection(
                if is_counts { "Counts" } else { "Map" },
                pairs
                    .map(|(k, v)| {
                        if style == Style::Rust {
                            format!("({k}, {v})")
                        } else {
                            format!("{k}: {v}")
                        }
                    })
                    .collect(),
            )
        }
        (Ty::Data(data), Value::Data(variant, values)) => {
            let fields = data.variants[*variant].fields.iter().zip(&**values);
            data.rust(
                *variant,
                &fields.map(|(field, value)| show(&field.ty, value, style)).collect_vec(),
            )
        }
        (_, Value::Real(x)) if style == Style::Plain => x.to_string(),
        (Ty::Clock, _) => format!("Clock::at({})", show(&Ty::Time, value, style)),
        (_, Value::Real(x)) if x.is_integer() => format!("Time::units({x})"),
        (_, Value::Real(x)) => format!("Time::ratio({}, {})", x.numer(), x.denom()),
        (_, Value::Bool(truth)) => truth.to_string(),
        _ => value.as_int().to_string(),
    }
}

/// `Node = 3` for each sort.
pub fn sizes(instance: &Instance) -> Vec<String> {
    instance.sizes.iter().map(|(sort, size)| format!("{} = {size}", sort.name)).collect()
}

/// The sizes and the quorums, as the end of a sentence.
pub fn setting(instance: &Instance) -> String {
    let parts = sizes(instance).into_iter().chain(families(&instance.quorums)).join(", ");
    if parts.is_empty() { parts } else { format!(", with {parts}") }
}

pub fn pins(pins: &Pins) -> Vec<String> {
    let arguments = pins
        .arguments
        .iter()
        .map(|(name, (ty, value))| format!("{name} = {}", show(ty, value, Style::Plain)));
    arguments.chain(families(&pins.families)).collect()
}

fn families(families: &BTreeMap<Sort, Vec<u64>>) -> impl Iterator<Item = String> {
    families.iter().map(|(sort, family)| {
        let quorums =
            family.iter().map(|&bits| show(&Ty::Quorum(*sort), &Value::Quorum(bits), Style::Plain));
        format!("the quorums {}", quorums.format(", "))
    })
}

pub fn call(routine: &Routine, arguments: &[Value]) -> String {
    call_of(routine.name, routine.params.iter().zip(arguments))
}

/// The next values of a file's variables are left to the state that follows.
fn call_of<'a>(name: &str, arguments: impl Iterator<Item = (&'a Local, &'a Value)>) -> String {
    let shown = arguments.filter(|(param, _)| param.chosen_variable().is_none());
    format!(
        "{name}({})",
        shown
            .map(|(param, value)| format!(
                "{}: {}",
                param.name,
                show(&param.ty, value, Style::Plain)
            ))
            .format(", ")
    )
}

/// Each call, with what it changes.
pub fn run(run: &Run, state: &Ty) -> String {
    let step = |(number, step): (usize, &RunStep)| {
        let before = number.checked_sub(1).and_then(|previous| run.steps[previous].state.as_ref());
        let changed =
            step.state.as_ref().map(|after| changes(state, before, after)).unwrap_or_default();
        format!(
            "  {number:>3}  {}\n{changed}",
            call_of(step.name, step.arguments.iter().map(|(param, value)| (param, value)))
        )
    };
    run.steps.iter().enumerate().map(step).collect()
}

pub fn when(steps: usize) -> String {
    match steps {
        0 => "at the start".into(),
        1 => "in 1 step".into(),
        steps => format!("in {steps} steps"),
    }
}

/// A line for each part of `new` that differs from `old`, or for every part if there is no `old`.
pub fn changes(ty: &Ty, old: Option<&Value>, new: &Value) -> String {
    let mut lines = Vec::new();
    describe("", ty, old, new, &mut lines);
    lines.iter().map(|line| format!("         {}\n", line.trim_start_matches('.'))).collect()
}

fn describe(path: &str, ty: &Ty, old: Option<&Value>, new: &Value, lines: &mut Vec<String>) {
    match (ty, old) {
        _ if old == Some(new) => {}
        _ if ty.sequenced().is_some() => {
            lines.push(format!("{path} = {}", show(ty, new, Style::Plain)))
        }
        (Ty::Data(data), _)
            if data.kind == DataKind::Struct && (old.is_some() || path.is_empty()) =>
        {
            for (index, field) in data.variants[0].fields.iter().enumerate() {
                let old = old.map(|old| &old.as_data().1[index]);
                describe(
                    &format!("{path}.{}", field.name),
                    &field.ty,
                    old,
                    &new.as_data().1[index],
                    lines,
                );
            }
        }
        (Ty::Map(key, entry), _)
            if old.is_some()
                || entry.as_data().is_some_and(|data| data.kind == DataKind::Struct) =>
        {
            for (k, value) in new.as_map() {
                let path = format!("{path}[{}]", show(key, k, Style::Plain));
                describe(&path, entry, old.and_then(|old| old.as_map().get(k)), value, lines);
            }
        }
        (Ty::Set(element), Some(old)) => {
            for (sign, from, to) in [("-=", old, new), ("+=", new, old)] {
                let members = from.members().into_iter().filter(|member| !to.contains(member));
                let members = members.map(|member| show(element, &member, Style::Plain)).join(", ");
                lines.extend((!members.is_empty()).then(|| format!("{path} {sign} {members}")));
            }
        }
        _ => lines.push(format!("{path} = {}", show(ty, new, Style::Plain))),
    }
}
