//! A run as a lane for each node, with the actions in order.

use indexmap::IndexSet;
use itertools::Itertools;
use quorate_dsl::ir::{Model, Run, RunStep, Sort, Ty, Value};

use super::tables::{Table, tables};
use super::timeline::Timeline;
use crate::report::{Exhibit, Style, show};

const MAX_LANES: usize = 64;

pub struct Story {
    pub lanes: Vec<String>,
    pub steps: Vec<Step>,
    pub last: usize,
    pub cycle: Option<usize>,
    pub tables: Vec<Table>,
    pub timeline: Option<Timeline>,
}

pub struct Step {
    pub marks: Vec<Mark>,
    pub doc: &'static str,
    pub remarks: Vec<String>,
    pub is_looped: bool,
    /// On the time line.
    pub place: f64,
}

pub struct Mark {
    /// Without one, it goes across all.
    pub lane: Option<usize>,
    pub name: &'static str,
    pub detail: String,
}

/// The sorts that stand for nodes: those that form quorums or rings, or else that state is kept for.
fn nodes(model: &Model) -> Vec<Sort> {
    let rank = |ty: &Ty| match ty {
        Ty::Quorum(sort) | Ty::Ring(sort) => Some((0, *sort)),
        Ty::Map(key, _) | Ty::Set(key) if let Ty::Sort(sort) = **key => {
            Some((if sort.ordered { 2 } else { 1 }, sort))
        }
        Ty::Sort(sort) => Some((3 + u8::from(sort.ordered), *sort)),
        _ => None,
    };
    let ranked = model.types().iter().filter_map(rank).min_set_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, sort)| sort).unique().collect()
}

/// The lanes that a step belongs to, with what it says there.
fn owners(step: &RunStep, nodes: &[Sort]) -> Vec<(Option<String>, String)> {
    let own = step
        .arguments
        .iter()
        .position(|(param, _)| matches!(param.ty, Ty::Sort(sort) if nodes.contains(&sort)));
    let shown = |at: usize| show(&step.arguments[at].0.ty, &step.arguments[at].1, Style::Plain);
    let rest = (0..step.arguments.len())
        .filter(|&at| Some(at) != own && step.arguments[at].0.chosen_variable().is_none());
    let detail = rest.map(|at| format!("{}: {}", step.arguments[at].0.name, shown(at))).join(", ");
    // The step of a network is named `process@event`, for each process that takes part.
    let processes =
        step.name.split(':').filter_map(|part| Some(part.split_once('@')?.0.to_owned()));
    let lanes = own.map(shown).into_iter().chain(processes).map(Some).pad_using(1, |_| None);
    lanes.map(|lane| (lane, detail.clone())).collect()
}

impl Story {
    pub fn new(model: &Model, run: &Run, exhibit: &Exhibit) -> Self {
        let nodes = if exhibit.rounds.is_some() {
            run.instance.sizes.keys().copied().collect()
        } else {
            nodes(model)
        };
        let name =
            |sort: &Sort, index: u32| show(&Ty::Sort(*sort), &Value::Element(index), Style::Plain);
        let of_step = |(number, step): (usize, &RunStep)| match exhibit.turns.get(number) {
            Some(turns) => turns
                .iter()
                .map(|(own, said)| (Some(name(&nodes[0], *own as u32)), said.clone()))
                .collect(),
            None => owners(step, if number == 0 { &[] } else { &nodes }),
        };
        let owned = run.steps.iter().enumerate().map(of_step).collect_vec();
        let sizes = run.instance.sizes.iter().filter(|(sort, _)| nodes.contains(sort));
        let elements = sizes.flat_map(|(sort, &size)| (0..size).map(|index| name(sort, index)));
        let named = owned.iter().flatten().filter_map(|(lane, _)| lane.clone());
        let lanes: IndexSet<_> = elements.chain(named).take(MAX_LANES).collect();

        let (timeline, last) = (Timeline::new(model, run), run.steps.len() - 1);
        let step = |(number, (step, owners)): (usize, (&RunStep, Vec<_>))| {
            let mark = |(lane, detail): (Option<String>, _)| Mark {
                lane: lane.and_then(|own| lanes.get_index_of(&own)),
                name: step.name,
                detail,
            };
            let end = run.cycle.filter(|_| number == last).map(|cycle| match cycle == last {
                true => "↻ and it stands still for ever".into(),
                false => format!("↻ and again from step {}, for ever", cycle + 1),
            });
            let due = (exhibit.due == Some(number)).then(|| "from here on the goal is due".into());
            Step {
                marks: owners.into_iter().map(mark).sorted_by_key(|mark| mark.lane).collect(),
                doc: model.routines().find(|own| own.name == step.name).map_or("", |own| own.doc),
                remarks: due
                    .into_iter()
                    .chain(step.state.is_none().then(|| "it panics".into()))
                    .chain(end)
                    .collect(),
                is_looped: run.cycle.is_some_and(|cycle| number > cycle || number == last),
                place: timeline.as_ref().map_or(0.0, |own| own.places[number]),
            }
        };
        let steps = run.steps.iter().zip(owned).enumerate().map(step).collect();
        let lanes = lanes.into_iter().pad_using(1, |_| "steps".into()).collect();
        Self { lanes, steps, last, cycle: run.cycle, tables: tables(run), timeline }
    }
}
