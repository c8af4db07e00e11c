//! Each translation against the compiled Rust, step by step.

use std::mem::discriminant;

use fastrand::Rng;
use itertools::Itertools;
use quorate_runtime::trials::{Sample, Trace, Translations};

use crate::brute::Graph;

const WALK: usize = 4;

/// Each translation with each of its answers, which is whether it agrees, or why there is none.
pub type Answers = Vec<(&'static str, Result<bool, String>)>;

/// `witness` is the model that the graph is of.
pub fn compare(
    translations: &Translations,
    witness: &Translations,
    graph: &Graph,
    (seed, with_lean): (u64, bool),
) -> Answers {
    let (instance, mut random) = (&graph.instance, Rng::with_seed(seed));
    let mut samples = graph.samples.iter().collect_vec();
    random.shuffle(&mut samples);
    let mut answers = Answers::new();
    let mut ask = |name, count: usize, agrees: &dyn Fn(&Sample) -> Option<bool>| {
        let kinds = samples.iter().into_group_map_by(|own| (own.part, discriminant(&own.ending)));
        for sample in kinds.values().flat_map(|alike| alike.iter().take(count)) {
            let answer = agrees(sample);
            if answer == Some(false) {
                println!("{name} differs on {sample:?}");
            }
            answers.push((name, answer.ok_or(String::new())));
        }
    };
    ask("evaluator", 200, &|sample| translations.evaluator(instance, sample));
    ask("formulas", 10, &|sample| translations.formulas(instance, sample));
    ask("solver", if std::ptr::eq(translations, witness) { 1 } else { 20 }, &|sample| {
        translations.solver(instance, sample)
    });
    if graph.is_complete() && !graph.states.is_empty() && !graph.model.is_timed() {
        let explored = translations
            .explored(instance)
            .map(|count| count.map(|count| count == graph.states.len() as u64));
        answers.push(("explorer", explored.unwrap_or(Some(false)).ok_or(String::new())));
    }
    if let Some((start, mut state)) = random.choice(&graph.starts).cloned().filter(|_| with_lean) {
        let (mut trace, mut states, mut refused) = (
            Trace { instance: instance.clone(), start, calls: Vec::new() },
            Vec::new(),
            Vec::new(),
        );
        loop {
            let successors = graph.successors.get(state).map_or(&[][..], Vec::as_slice);
            states.push(graph.states[state].clone());
            refused.push(
                random
                    .choice(successors.iter().positions(Option::is_none).collect_vec())
                    .map(|call| graph.calls[call].clone()),
            );
            let Some(call) = random
                .choice(successors.iter().positions(Option::is_some).collect_vec())
                .filter(|_| states.len() <= WALK)
            else {
                break;
            };
            trace.calls.push(graph.calls[call].clone());
            state = successors[call].expect("it is a step");
        }
        answers.push(("lean", translations.lean(witness, (&trace, &states), &refused)));
    }
    answers
}
