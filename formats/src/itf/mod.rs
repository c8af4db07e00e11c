//! Runs in the Informal Trace Format, with actions as Quint writes them.

mod partial;

use std::collections::BTreeMap;

use quorate_dsl::ir::{DataKind, Instance, Run, RunStep, Sort, Style, Ty, Value};
use serde_json::{Map, Value as Json, json};

pub use self::partial::{Partial, Reader};

pub const ACTION: &str = "mbt::actionTaken";
pub const PICKS: &str = "mbt::nondetPicks";
/// An entry of `#meta`. It is JSON in a string, as other readers take only strings there.
const INSTANCE: &str = "quorate.instance";

/// The text, with a state to a line. A last step that panics has no state, and is named in `#meta`.
pub fn write(run: &Run, source: &str) -> String {
    let state = |(index, step): (usize, &RunStep)| {
        let mut state = Map::from_iter([("#meta".into(), json!({ "index": index }))]);
        let fields = run.state.fields().iter().zip(step.state.as_ref()?.as_data().1);
        state.extend(fields.map(|(field, value)| (field.name.clone(), encode(&field.ty, value))));
        state.extend([(ACTION.into(), step.name.into()), (PICKS.into(), picks(step))]);
        Some(format!("\n    {}", Json::from(state)))
    };
    let sizes: Map<_, _> =
        run.instance.sizes.iter().map(|(sort, size)| (sort.name.into(), json!(size))).collect();
    let quorums: Map<_, _> = run
        .instance
        .quorums
        .iter()
        .map(|(sort, family)| (sort.name.into(), json!(family)))
        .collect();
    let mut meta =
        json!({ "format": "ITF", "source": source, INSTANCE: json!([sizes, quorums]).to_string() });
    if let Some(last) = run.steps.last().filter(|last| last.state.is_none()) {
        meta["description"] = format!("then `{}` panics with {}", last.name, picks(last)).into();
    }
    let vars: Vec<_> =
        run.state.fields().iter().map(|field| &*field.name).chain([ACTION, PICKS]).collect();
    let states: Vec<_> = run.steps.iter().enumerate().filter_map(state).collect();
    let cycle = run.cycle.map(|index| format!(",\n  \"loop\": {index}")).unwrap_or_default();
    format!(
        "{{\n  \"#meta\": {meta},\n  \"vars\": {},\n  \"states\": [{}\n  ]{cycle}\n}}\n",
        json!(vars),
        states.join(",")
    )
}

/// The sizes and quorums that [`write`] has left in `#meta`, as far as they are of these sorts.
pub fn instance(meta: &Json, sorts: &[Sort]) -> Option<Instance> {
    let (sizes, quorums): (BTreeMap<String, u32>, BTreeMap<String, Vec<u64>>) =
        serde_json::from_str(meta[INSTANCE].as_str()?).ok()?;
    let size = |sort: &Sort| {
        Some((*sort, *sizes.get(sort.name).filter(|&&size| size <= Instance::MAX_QUORUM_SORT)?))
    };
    Some(Instance {
        sizes: sorts.iter().filter_map(size).collect(),
        quorums: sorts
            .iter()
            .filter_map(|sort| Some((*sort, quorums.get(sort.name)?.clone())))
            .collect(),
    })
}

fn picks(step: &RunStep) -> Json {
    let chosen = step.arguments.iter().filter(|(param, _)| param.chosen_variable().is_none());
    let pick = |(param, value): &(quorate_dsl::ir::Local, Value)| {
        (param.name.to_string(), json!({ "tag": "Some", "value": encode(&param.ty, value) }))
    };
    Map::from_iter(chosen.map(pick)).into()
}

fn integer(n: impl ToString) -> Json {
    json!({ "#bigint": n.to_string() })
}

fn encode(ty: &Ty, value: &Value) -> Json {
    match (ty, value) {
        _ if let Some(item) = ty.sequenced() => {
            value.items().map(|own| encode(item, own)).collect()
        }
        (_, Value::Bool(truth)) => json!(truth),
        (_, Value::Int(n)) => integer(n),
        (_, Value::Real(x)) => {
            json!({ "numerator": integer(x.numer()), "denominator": integer(x.denom()) })
        }
        (Ty::Sort(sort), _) => format!("{}#{}", sort.name, value.as_element()).into(),
        (Ty::Ring(sort), _) => value
            .as_ring()
            .iter()
            .map(|&index| encode(&Ty::Sort(*sort), &Value::Element(index)))
            .collect(),
        (Ty::Map(key, entry), _) => {
            json!({ "#map": Json::from_iter(value.as_map().iter().map(|(k, v)| json!([encode(key, k), encode(entry, v)]))) })
        }
        (Ty::Data(data), Value::Data(variant, values)) => {
            let variant = &data.variants[*variant];
            let fields = variant
                .fields
                .iter()
                .zip(&**values)
                .map(|(field, value)| (field.name.clone(), encode(&field.ty, value)));
            let payload = match (variant.style, &variant.fields[..]) {
                (Style::Named, _) => Map::from_iter(fields).into(),
                (_, [only]) if data.kind != DataKind::Tuple => encode(&only.ty, &values[0]),
                _ => json!({ "#tup": Json::from_iter(fields.map(|(_, json)| json)) }),
            };
            match data.kind {
                DataKind::Struct | DataKind::Tuple => payload,
                DataKind::Enum | DataKind::Option => {
                    json!({ "tag": variant.name, "value": payload })
                }
            }
        }
        _ => {
            let member = ty.element().expect("it has members");
            json!({ "#set": Json::from_iter(value.members().iter().map(|own| encode(&member, own))) })
        }
    }
}
