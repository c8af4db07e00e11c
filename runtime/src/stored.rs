//! The invariant and the runs that are kept beside a snapshot. They are hints, and never trusted.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use quorate_dsl::ir::{Arith, DataKind, Instance, Rational, Routine, Ty, Value};
use quorate_dsl::options::{Engine, Options};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json, json};

use crate::clause::{Formula, Lemma};
use crate::decide::{Decision, Outcome};
use crate::lower::System;
use crate::trace::{Call, Cycle, Trace};

const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Stored {
    format: u32,
    #[serde(default)]
    invariant: Vec<Clause>,
    /// By the property that each breaks.
    #[serde(default)]
    violations: BTreeMap<String, Run>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Clause {
    /// For readers only.
    rust: String,
    formula: Formula,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Run {
    sizes: BTreeMap<String, u32>,
    quorums: BTreeMap<String, Vec<Json>>,
    /// `init` and then each action, by name, with the arguments.
    calls: Vec<(String, Vec<Json>)>,
    /// If it goes on for ever: how many actions come before its loop, and the arguments of the property.
    cycle: Option<(usize, Vec<Json>)>,
}

impl Stored {
    /// A file that is missing or damaged holds nothing.
    pub fn read(file: &Path) -> Self {
        let text = fs_err::read_to_string(file).unwrap_or_default();
        let stored: Self =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
        if stored.format == FORMAT { stored } else { Self::default() }
    }

    /// Whether the file is in the format of a later release, which is not ours to replace.
    pub fn is_newer(text: &str) -> bool {
        serde_json::from_str::<Json>(text)
            .is_ok_and(|json| json["format"].as_u64() > Some(FORMAT.into()))
    }

    /// The file, with a clause or a call to a line. `None` if there is nothing to keep.
    pub fn text(&self) -> Option<String> {
        let clause = |clause: &Clause| {
            format!(
                "\n    {{\n      \"rust\": {},\n      \"formula\": {}\n    }}",
                json!(clause.rust),
                json!(clause.formula)
            )
        };
        let run = |(property, run): (&String, &Run)| {
            let calls = run.calls.iter().map(|call| format!("\n        {}", json!(call))).join(",");
            let (property, sizes, quorums) =
                (json!(property), json!(run.sizes), json!(run.quorums));
            let cycle =
                run.cycle.iter().map(|own| format!("\n      \"cycle\": {},", json!(own))).join("");
            format!(
                "\n    {property}: {{\n      \"sizes\": {sizes},\n      \"quorums\": {quorums},{cycle}\n      \"calls\": [{calls}\n      ]\n    }}"
            )
        };
        let mut members = vec![format!("\"format\": {FORMAT}")];
        if !self.invariant.is_empty() {
            members.push(format!(
                "\"invariant\": [{}\n  ]",
                self.invariant.iter().map(clause).join(",")
            ));
        }
        if !self.violations.is_empty() {
            members.push(format!(
                "\"violations\": {{{}\n  }}",
                self.violations.iter().map(run).join(",")
            ));
        }
        (members.len() > 1).then(|| format!("{{\n  {}\n}}\n", members.join(",\n  ")))
    }

    pub fn add(&mut self, decision: &Decision) {
        for Lemma { formula, rust, .. } in decision.lemmas() {
            if self.invariant.iter().all(|known| known.formula != *formula) {
                self.invariant.push(Clause { rust: rust.clone(), formula: formula.clone() });
            }
        }
        for (goal, outcome) in decision.outcomes() {
            if let Outcome::Violated(violated) = outcome {
                self.violations
                    .entry(goal.name.into())
                    .or_insert_with(|| Run::of(decision.system, &violated.breach().trace));
            }
        }
    }

    pub fn add_cycle(&mut self, system: &System, property: &Routine, cycle: &Cycle) {
        let arguments =
            property.params.iter().zip(&cycle.arguments).map(|(own, value)| encode(&own.ty, value));
        let run =
            Run { cycle: Some((cycle.from, arguments.collect())), ..Run::of(system, &cycle.trace) };
        self.violations.insert(property.name.into(), run);
    }

    pub fn cycle(&self, system: &System, property: &Routine) -> Option<Cycle> {
        let (from, given) = self.violations.get(property.name)?.cycle.as_ref()?;
        Some(Cycle {
            trace: self.trace(system, property.name)?,
            from: *from,
            arguments: arguments(property, given)?,
        })
    }

    pub fn formulas(self) -> impl Iterator<Item = Formula> {
        self.invariant.into_iter().map(|clause| clause.formula)
    }

    /// The clauses that still fit the model, and that the engine could have found.
    pub fn lemmas(&self, system: &System, options: &Options) -> Vec<Lemma> {
        let allowed = |clause: &&Clause| {
            options.engine != Some(Engine::Updr) || clause.formula.is_universal()
        };
        self.invariant
            .iter()
            .filter(allowed)
            .filter_map(|clause| Lemma::new(system, clause.formula.clone()))
            .collect()
    }

    pub fn trace(&self, system: &System, property: &str) -> Option<Trace> {
        let (model, run) = (&system.model, self.violations.get(property)?);
        let mut instance = Instance::default();
        for carrier in &system.signature.carriers {
            match carrier.ty {
                Ty::Sort(sort) => {
                    let size = run
                        .sizes
                        .get(sort.name)
                        .filter(|size| **size <= Instance::MAX_QUORUM_SORT)?;
                    instance.sizes.insert(sort, *size);
                }
                Ty::Quorum(sort) => {
                    instance.quorums.insert(
                        sort,
                        run.quorums.get(sort.name)?.iter().map(quorum).collect::<Option<_>>()?,
                    );
                }
                _ => return None,
            }
        }
        let ((_, start), calls) = run.calls.split_first()?;
        let call = |(name, given): &(String, Vec<Json>)| {
            let action = model.actions.iter().position(|action| action.routine.name == name)?;
            Some(Call { action, arguments: arguments(&model.actions[action].routine, given)? })
        };
        Some(Trace {
            instance,
            start: arguments(&model.init, start)?,
            calls: calls.iter().map(call).collect::<Option<_>>()?,
        })
    }
}

impl Run {
    fn of(system: &System, Trace { instance, start, calls }: &Trace) -> Self {
        let call = |(routine, arguments): (&Routine, &Vec<Value>)| {
            (
                routine.name.into(),
                routine
                    .params
                    .iter()
                    .zip(arguments)
                    .map(|(p, value)| encode(&p.ty, value))
                    .collect(),
            )
        };
        let actions =
            calls.iter().map(|call| (&system.model.actions[call.action].routine, &call.arguments));
        let family = |(sort, family): (&quorate_dsl::ir::Sort, &Vec<u64>)| {
            (
                sort.name.into(),
                family
                    .iter()
                    .map(|&bits| encode(&Ty::Quorum(*sort), &Value::Quorum(bits)))
                    .collect(),
            )
        };
        Self {
            sizes: instance.sizes.iter().map(|(sort, size)| (sort.name.into(), *size)).collect(),
            quorums: instance.quorums.iter().map(family).collect(),
            calls: [(&system.model.init, start)].into_iter().chain(actions).map(call).collect(),
            cycle: None,
        }
    }
}

fn encode(ty: &Ty, value: &Value) -> Json {
    match (ty, value) {
        (_, Value::Bool(truth)) => json!(truth),
        (_, Value::Int(n)) => i64::try_from(*n).map_or(json!(n.to_string()), Json::from),
        (_, Value::Real(x)) => json!(x.to_string()),
        (_, Value::Element(index)) => json!(index),
        (_, Value::Ring(order)) => json!(**order),
        (Ty::Data(data), Value::Data(variant, values)) => {
            let variant = &data.variants[*variant];
            let fields: Map<_, _> = variant
                .fields
                .iter()
                .zip(&**values)
                .map(|(f, v)| (f.name.clone(), encode(&f.ty, v)))
                .collect();
            if matches!(data.kind, DataKind::Struct | DataKind::Tuple) {
                fields.into()
            } else {
                json!({ variant.name: fields })
            }
        }
        (Ty::Map(key, entry), Value::Map(entries)) => {
            entries.iter().map(|(k, v)| json!([encode(key, k), encode(entry, v)])).collect()
        }
        _ => value
            .members()
            .iter()
            .map(|member| encode(&ty.element().expect("it has members"), member))
            .collect(),
    }
}

fn arguments(routine: &Routine, given: &[Json]) -> Option<Vec<Value>> {
    let decoded = routine.params.iter().zip(given).map(|(own, json)| decode(&own.ty, json));
    (routine.params.len() == given.len()).then(|| decoded.collect())?
}

fn element(json: &Json) -> Option<u32> {
    json.as_u64()?.try_into().ok()
}

fn fraction(text: &str) -> Option<Rational> {
    let (numerator, denominator) = text.split_once('/').unwrap_or((text, "1"));
    let [numerator, denominator] =
        [numerator, denominator].map(|part| part.parse::<i64>().ok().filter(|&n| n != i64::MIN));
    Arith::Div.apply_exactly(numerator?.into(), denominator?.into())
}

fn quorum(json: &Json) -> Option<u64> {
    json.as_array()?
        .iter()
        .try_fold(0, |bits, member| Some(bits | 1u64.checked_shl(element(member)?)?))
}

fn decode(ty: &Ty, json: &Json) -> Option<Value> {
    Some(match ty {
        Ty::Never => return None,
        Ty::Bool => Value::Bool(json.as_bool()?),
        Ty::Int(_) => {
            Value::Int(json.as_i64().map(i128::from).or_else(|| json.as_str()?.parse().ok())?)
        }
        Ty::Time | Ty::Clock => Value::Real(fraction(json.as_str()?)?),
        Ty::Sort(_) => Value::Element(element(json)?),
        Ty::Quorum(_) => Value::Quorum(quorum(json)?),
        Ty::Ring(_) => {
            Value::ring(json.as_array()?.iter().map(element).collect::<Option<Vec<_>>>()?)
        }
        Ty::Set(member) => Value::set(
            json.as_array()?.iter().map(|json| decode(member, json)).collect::<Option<Vec<_>>>()?,
        ),
        Ty::Map(key, entry) => {
            let pairs = json
                .as_array()?
                .iter()
                .map(|pair| decode(key, &pair[0]).zip(decode(entry, &pair[1])));
            Value::map(pairs.collect::<Option<Vec<_>>>()?)
        }
        Ty::Data(data) => {
            let (variant, fields) = match data.kind {
                DataKind::Struct | DataKind::Tuple => (0, json),
                _ => data
                    .variants
                    .iter()
                    .enumerate()
                    .find_map(|(index, v)| Some((index, json.get(v.name)?)))?,
            };
            let values = data.variants[variant]
                .fields
                .iter()
                .map(|field| decode(&field.ty, fields.get(&field.name)?));
            Value::data(variant, values.collect::<Option<Vec<_>>>()?)
        }
    })
}
