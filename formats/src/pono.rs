//! Witnesses as Pono prints them.

use quorate_dsl::ir::{Local, Model, Run, Ty, Value};
use quorate_dsl::options::TimeDomain;

use crate::numbers;

/// A block for each state, with the inputs and the delay of the step that leaves it.
pub fn witness(model: &Model, run: &Run, time: TimeDomain) -> String {
    let mut text = String::new();
    let states = run.steps.iter().map_while(|step| step.state.as_ref());
    for (number, state) in states.enumerate() {
        text += &format!("AT TIME {number}\n");
        let fields = model
            .state
            .fields()
            .iter()
            .zip(state.as_data().1)
            .map(|(field, value)| (&*field.name, &field.ty, value));
        let arguments = run.steps.get(number + 1).into_iter().flat_map(|step| &step.arguments);
        let inputs = arguments.filter(|(argument, _)| argument.chosen_variable().is_none());
        let named = inputs.map(|(Local { name, ty, .. }, value)| {
            (if *ty == Ty::Clock { "_DELTA_" } else { &**name }, ty, value)
        });
        for (name, ty, value) in fields.chain(named) {
            let Value::Map(entries) = value else {
                text += &format!("\t{name} : {}\n", constant(ty, value, time));
                continue;
            };
            for (key, entry) in &**entries {
                let keys: String = key
                    .as_data()
                    .1
                    .iter()
                    .map(|key| format!(" {}", constant(&numbers::INT, key, time)))
                    .collect();
                text += &format!("\t({name}{keys}) : {}\n", constant(&numbers::INT, entry, time));
            }
        }
    }
    text
}

fn constant(ty: &Ty, value: &Value, time: TimeDomain) -> String {
    let signed = |n: i128, suffix: &str| {
        if n < 0 { format!("(- {}{suffix})", -n) } else { format!("{n}{suffix}") }
    };
    match (value, numbers::word_range(ty)) {
        (Value::Int(n), Some((_, count))) => {
            format!("#b{:01$b}", n.rem_euclid(count), count.ilog2() as usize)
        }
        (Value::Int(n), None) => signed(*n, ""),
        (Value::Real(x), _) if x.is_integer() => signed(
            x.to_integer().into(),
            if *ty == Ty::Clock && time == TimeDomain::Integer { "" } else { ".0" },
        ),
        (Value::Real(x), _) => format!("(/ {} {})", signed((*x.numer()).into(), ""), x.denom()),
        (Value::Data(variant, _), _) => {
            ty.as_data().map_or("", |data| data.variants[*variant].name).into()
        }
        _ => value.as_bool().to_string(),
    }
}
