//! Every translation and every engine against brute force. `cargo xtask trials` runs more of it.

mod brute;
mod evidence;
mod ladder;
mod processes;
mod rounds;
mod steps;
mod subjects;
mod truth;

use std::collections::BTreeSet;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use itertools::Itertools;
use quorate::Check;
use quorate_runtime::trials::Translations;
use trials::{MUTANTS, RANDOM, TRIAL, seeded};

use crate::brute::{Graph, instances};
use crate::subjects::Tally;
use crate::truth::Truth;

const PATIENCE: Duration = Duration::from_secs(120);

#[test]
fn all_agree_with_brute_force() {
    let (mut tally, mut faults) = (Tally::default(), Vec::new());
    let random = RANDOM.iter().map(|&(seed, protocol, source)| (source, protocol, Some(seed)));
    for (subject, protocol, seed) in
        random.chain(MUTANTS.iter().map(|&(change, protocol)| (change, protocol, None)))
    {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            let mut own = Tally::default();
            let result = match seed {
                Some(seed) => subjects::random(seed, protocol, &mut own),
                None => subjects::mutant(protocol, &mut own),
            };
            sender.send(result.map(|()| own))
        });
        match receiver.recv_timeout(PATIENCE) {
            Ok(Ok(own)) => own
                .0
                .into_iter()
                .for_each(|(what, count)| *tally.0.entry(what).or_default() += count),
            Ok(Err(fault)) => faults.push(format!("{fault}\n{subject}")),
            Err(RecvTimeoutError::Disconnected) => {
                faults.push(format!("Quorate panics on\n{subject}"))
            }
            Err(RecvTimeoutError::Timeout) => {
                faults.push(format!("Quorate hangs on\n{subject}"));
                break;
            }
        }
    }
    println!("\n{TRIAL}: {}", serde_json::json!(tally.0));
    assert!(faults.is_empty() && !tally.0.is_empty(), "{}", faults.join("\n\n"));
    // A long run may meet a statement that is too much for Lean. The short one is known not to.
    assert!(!TRIAL.is_empty() || !tally.0.keys().any(|own| own.starts_with("lean has no answer")));
}

#[test]
fn a_fault_in_any_translation_is_noticed() {
    let [model, faulty] = [&seeded::PROTOCOL, &seeded::FAULTY].map(|own| own.model().unwrap());
    let graph = Graph::new(&model, instances(&model, |_| 2).remove(0), 1000);
    let [right, wrong] = [&model, &faulty].map(|own| Translations::new(own.clone()).unwrap());
    let differing = |translations| {
        let answers = steps::compare(translations, &right, &graph, (0, true));
        answers
            .into_iter()
            .filter(|(_, answer)| !answer.as_ref().unwrap())
            .map(|(name, _)| name)
            .dedup()
            .collect_vec()
    };
    assert_eq!(differing(&right), [""; 0]);
    assert_eq!(differing(&wrong), ["evaluator", "formulas", "solver", "explorer", "lean"]);
}

#[test]
fn a_wrong_verdict_is_noticed() {
    let model = seeded::PROTOCOL.model().unwrap();
    let graph = Graph::new(&model, instances(&model, |_| 2).remove(0), 1000);
    let report = Check::new(&seeded::PROTOCOL)
        .stored(None)
        .no_certificate("it is not needed")
        .run()
        .unwrap();
    let mut truth = Truth::of_graphs(&model, &[graph]);
    assert_eq!(truth.admits(&model, &report, false), Ok(()));
    truth.broken.insert("is_low");
    let fault = truth.admits(&model, &report, false).unwrap_err();
    assert!(fault.starts_with("brute force contradicts `is_low`"), "{fault}");
}

#[test]
fn a_wrong_verdict_on_rounds_is_noticed() {
    use trials::seeded_rounds::{FAULTY, PROTOCOL};
    let model = PROTOCOL.model().unwrap();
    let report = Check::new(&PROTOCOL).no_certificate("it is not needed").run().unwrap();
    assert_eq!(rounds::broken(&model, false), BTreeSet::new());
    let truth = Truth::of_runs(rounds::broken(&FAULTY.model().unwrap(), false));
    assert!(truth.admits(&model, &report, false).is_err());
}

/// OEIS A001206, and A051185 less the empty family.
#[test]
fn the_explorer_lists_every_family_of_quorums() {
    use quorate_runtime::trials::inner::families;
    assert_eq!([1, 2, 3, 4, 5, 6].map(|size| families(size, true).len()), [1, 2, 4, 12, 81, 2646]);
    assert_eq!([1, 2, 3, 4].map(|size| families(size, false).len()), [1, 5, 39, 1375]);
}
