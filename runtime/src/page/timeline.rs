//! The clocks of a run against time. Places go from 0 to 100.

use indexmap::IndexMap;
use itertools::Itertools;
use quorate_dsl::ir::{Model, Rational, Run, RunStep, Ty, Value, Waiting};

use crate::report::{Style, show};

/// The least distance between two labels of the axis.
const SPACING: f64 = 5.0;

pub struct Timeline {
    /// Of each step.
    pub places: Vec<f64>,
    pub ticks: Vec<(f64, String)>,
    pub clocks: Vec<Clock>,
}

pub struct Clock {
    pub name: String,
    /// For a polyline, with the greatest reading at the top.
    pub points: String,
}

fn number(x: Rational) -> f64 {
    *x.numer() as f64 / *x.denom() as f64
}

fn readings(path: String, ty: &Ty, value: &Value) -> Vec<(String, f64)> {
    match (ty, value) {
        (Ty::Clock, _) => vec![(path.trim_start_matches('.').into(), number(value.as_real()))],
        (Ty::Map(key, entry), Value::Map(entries)) => (entries.iter())
            .flat_map(|(at, own)| {
                readings(format!("{path}[{}]", show(key, at, Style::Plain)), entry, own)
            })
            .collect(),
        (Ty::Data(data), Value::Data(variant, values)) => {
            (data.variants[*variant].fields.iter().zip(&**values))
                .flat_map(|(field, own)| readings(format!("{path}.{}", field.name), &field.ty, own))
                .collect()
        }
        _ => Vec::new(),
    }
}

/// The time that passes in a step, and whether that is after its action.
fn delay(model: &Model, step: &RunStep) -> (f64, bool) {
    let action = model.actions.iter().find(|action| action.routine.name == step.name);
    match (action.map(|action| action.waiting), step.arguments.first()) {
        (None | Some(Waiting::Never), _) | (_, None) => (0.0, false),
        (waiting, Some((_, delay))) => (number(delay.as_real()), waiting == Some(Waiting::After)),
    }
}

impl Timeline {
    /// `model` has its delays among its actions.
    pub fn new(model: &Model, run: &Run) -> Option<Self> {
        let (mut now, mut times, mut curves) =
            (0.0, Vec::new(), IndexMap::<_, Vec<(f64, f64)>>::new());
        for step in &run.steps {
            let (delay, is_after) = delay(model, step);
            for (name, reading) in
                step.state.iter().flat_map(|state| readings(String::new(), &run.state, state))
            {
                let curve = curves.entry(name).or_default();
                let is_paired = step.name != quorate_dsl::ir::PASS_TIME;
                let between =
                    curve.last().filter(|_| is_paired).map(|&(_, before)| match is_after {
                        true => (now, (reading - delay).max(0.0)),
                        false => (now + delay, before + delay),
                    });
                curve.extend(between.into_iter().chain([(now + delay, reading)]));
            }
            now += delay;
            times.push(now);
        }
        let greatest = curves
            .values()
            .flatten()
            .map(|(_, reading)| *reading)
            .fold(f64::MIN_POSITIVE, f64::max);
        let place = |time: f64| (1e5 * time / now).round() / 1e3;
        let clock = |(name, curve): (String, Vec<(f64, f64)>)| {
            let points = curve
                .into_iter()
                .map(|(time, reading)| format!("{},{:.3}", place(time), 1.0 - reading / greatest));
            Clock { name, points: points.dedup().join(" ") }
        };
        let ticks =
            times.iter().map(|&time| (place(time), ((time * 1e3).round() / 1e3).to_string()));
        (now > 0.0 && !curves.is_empty()).then(|| Self {
            places: times.iter().copied().map(place).collect(),
            ticks: ticks.dedup_by(|a, b| b.0 - a.0 < SPACING).collect(),
            clocks: curves.into_iter().map(clock).collect(),
        })
    }
}
