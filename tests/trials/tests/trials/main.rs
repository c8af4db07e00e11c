//! Every translation and every engine against brute force. `cargo xtask trials` runs more of it.

mod brute;
mod evidence;
mod ladder;
mod processes;
mod rounds;
mod steps;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use itertools::Itertools;
use quorate::{Certificate, Check, Delivery, Engine, Protocol, Report, Verdict};
use quorate_dsl::ir::{Instance, Model, Ty};
use quorate_runtime::trials::Translations;
use trials::{MUTANTS, Node, RANDOM, Slot, TRIAL, seeded};

use crate::brute::Graph;

const ENGINES: [Engine; 7] = [
    Engine::Explore,
    Engine::Auto,
    Engine::Induction,
    Engine::Bmc,
    Engine::Updr,
    Engine::KInduction,
    Engine::Ic3ia,
];
const TIMED_ENGINES: [Engine; 6] = [
    Engine::Zones,
    Engine::Auto,
    Engine::Induction,
    Engine::Bmc,
    Engine::KInduction,
    Engine::Ic3ia,
];
const PATIENCE: Duration = Duration::from_secs(120);
/// One seed in so many also goes through Lean.
const LEAN: u64 = 18;
/// All families of quorums of two elements, with a bit for each member.
const FAMILIES: [&[u64]; 5] = [&[1], &[2], &[3], &[1, 3], &[2, 3]];

/// How often each thing has happened.
#[derive(Default)]
struct Tally(BTreeMap<String, u64>);

impl Tally {
    fn add(&mut self, what: impl Into<String>) {
        *self.0.entry(what.into()).or_default() += 1;
    }
}

/// With every family of quorums, if the sort that has them has two elements.
fn instances(model: &Model, size: impl Fn(&str) -> u32) -> Vec<Instance> {
    let instance = Instance {
        sizes: model.sorts().into_iter().map(|sort| (sort, size(sort.name))).collect(),
        ..Instance::default()
    };
    let with_quorums = model
        .types()
        .into_iter()
        .filter_map(|ty| if let Ty::Quorum(sort) = ty { Some(sort) } else { None });
    with_quorums.fold(vec![instance], |all, sort| {
        let families = if all[0].size(&sort) == 2 {
            FAMILIES.map(Vec::from).to_vec()
        } else {
            vec![all[0].family(&sort)]
        };
        let with = |(own, family): (Instance, Vec<u64>)| Instance {
            quorums: own.quorums.into_iter().chain([(sort, family)]).collect(),
            ..own
        };
        all.into_iter().cartesian_product(families).map(with).collect()
    })
}

/// `is_exact` says that the graphs are all that the verdicts speak of.
fn contradiction(
    model: &Model,
    graphs: &[Graph],
    report: &Report,
    is_exact: bool,
) -> Option<&'static str> {
    let is_wrong = |property: &str, verdict: Verdict| {
        let is_broken = match model.liveness.iter().find(|own| own.routine.name == property) {
            Some(own) => graphs
                .iter()
                .map(|graph| graph.starves(own))
                .fold_options(false, |any, own| any || own),
            None => Some(graphs.iter().any(|graph| graph.broken.contains(property))),
        };
        let denies = if model.seeks(property) { Verdict::Violated } else { Verdict::Proved };
        let is_complete = is_exact && graphs.iter().all(Graph::is_complete);
        matches!(verdict, Verdict::Proved | Verdict::Violated)
            && is_broken.is_some_and(|is_broken| {
                if verdict == denies { is_broken } else { is_complete && !is_broken }
            })
    };
    report.findings.iter().find(|own| is_wrong(own.property, own.verdict)).map(|own| own.property)
}

/// A verdict that denies one of these goals, which a run has broken.
fn denial(model: &Model, broken: &BTreeSet<&str>, report: &Report) -> Result<(), String> {
    let denies = |goal| if model.seeks(goal) { Verdict::Violated } else { Verdict::Proved };
    let wrong = report
        .findings
        .iter()
        .find(|own| broken.contains(own.property) && own.verdict == denies(own.property));
    wrong
        .map_or(Ok(()), |own| Err(format!("brute force contradicts `{}`:\n{report}", own.property)))
}

fn quick(protocol: &'static Protocol) -> Check {
    Check::new(protocol).stored(None).threads(1).fuel(100).effort(100_000).depth(4)
}

/// Lean's statement is held to the compiled Rust by the certificates of violations.
fn in_rounds(
    seed: u64,
    protocol: &'static Protocol,
    model: &Model,
    tally: &mut Tally,
) -> Result<(), String> {
    let delivery = if (seed / 10).is_multiple_of(3) { Delivery::Reliable } else { Delivery::Lossy };
    let broken = rounds::broken(model, delivery == Delivery::Reliable);
    for engine in [Engine::Auto, Engine::Bmc] {
        let check = quick(protocol).engine(engine).delivery(delivery);
        let with_lean = engine == Engine::Auto && seed / 10 % LEAN == 1;
        let report = if with_lean { check } else { check.no_certificate("it takes long") }.run();
        let report = report.map_err(|error| format!("{engine:?}: {error}"))?;
        denial(model, &broken, &report)?;
        for finding in &report.findings {
            tally.add(finding.verdict.to_string());
            match finding.certificate {
                Certificate::Incomplete => {
                    return Err(format!("Lean rejects a certificate:\n{report}"));
                }
                Certificate::Checked => tally.add("certificates of rounds"),
                _ => {}
            }
        }
    }
    Ok(())
}

fn random(seed: u64, protocol: &'static Protocol, tally: &mut Tally) -> Result<(), String> {
    tally.add("protocols");
    let model = protocol.model().and_then(|model| model.with_time(&Default::default()));
    let mut model = model.map_err(|error| error.to_string())?;
    if model.rounds.is_some() {
        return in_rounds(seed, protocol, &model, tally);
    }
    model.properties.extend(model.liveness.iter().filter_map(|own| own.totality()));
    let has_quorums = model.types().iter().any(|ty| matches!(ty, Ty::Quorum(_)));
    let nodes = if seed % 5 == 4 && !has_quorums { 3 } else { 2 };
    let instances = instances(&model, |sort| if sort == "Node" { nodes } else { 2 });
    let graphs =
        instances.into_iter().map(|instance| Graph::new(&model, instance, 4000)).collect_vec();
    let translations = Translations::new(model.clone()).map_err(|error| error.to_string())?;
    let graph = &graphs[seed as usize % graphs.len()];
    for (name, answer) in
        steps::compare(&translations, &translations, graph, (seed, seed.is_multiple_of(LEAN)))
    {
        match answer {
            Ok(true) => tally.add(format!("{name} agrees")),
            Ok(false) => return Err(format!("{name} differs from the compiled Rust")),
            Err(why) => tally.add(format!(
                "{name} has no answer{}{why}",
                if why.is_empty() { "" } else { ": " }
            )),
        }
    }
    let engines = if model.is_timed() { &TIMED_ENGINES[..] } else { &ENGINES };
    for (turn, &engine) in (seed..).zip(engines) {
        let check = quick(protocol).no_certificate("it takes long").engine(engine);
        let is_sized = engine == engines[0] || turn % 3 > 0;
        let check = if is_sized { check.sizes::<Node>(nodes).sizes::<Slot>(2) } else { check };
        let report = match check.run() {
            Err(quorate::Error::InitialStateUnknown(_))
                if graphs.iter().all(|graph| graph.starts.is_empty()) =>
            {
                continue;
            }
            result => result.map_err(|error| format!("{engine:?}: {error}"))?,
        };
        let is_exact = is_sized && !model.is_timed();
        if let Some(property) = contradiction(&model, &graphs, &report, is_exact) {
            return Err(format!("brute force contradicts {engine:?} on `{property}`:\n{report}"));
        }
        report.findings.iter().for_each(|finding| tally.add(finding.verdict.to_string()));
    }
    Ok(())
}

/// A mutant starts from the stored invariant of its original, as it would after an edit.
fn mutant(protocol: &'static Protocol, tally: &mut Tally) -> Result<(), String> {
    tally.add("mutants");
    let options = (protocol.options)();
    let model = protocol
        .model()
        .and_then(|model| model.with_time(&options))
        .map_err(|error| error.to_string())?;
    let broken = match model.rounds {
        Some(_) => rounds::broken(&model, options.delivery == Some(Delivery::Reliable)),
        None => {
            let fixed = |sort: &str| {
                options.sizes.iter().find(|(name, _)| name == sort).map(|(_, size)| *size)
            };
            let instances = instances(&model, |sort| fixed(sort).unwrap_or(2));
            let broken = |instance| {
                let graph = Graph::new(&model, instance, 6000);
                let starved = model.liveness.iter().filter(|own| graph.starves(own) == Some(true));
                starved.map(|own| own.routine.name).chain(graph.broken.clone()).collect_vec()
            };
            instances.into_iter().rev().take(2).flat_map(broken).collect()
        }
    };
    if broken.iter().all(|goal| model.seeks(goal)) {
        return Ok(());
    }
    tally.add("broken by brute force");
    let stored = Path::new(protocol.package_dir)
        .join(format!("../../protocols/snapshots/quorate_protocols__{}.json", model.name));
    let check = quick(protocol).stored(Some(stored)).no_certificate("it takes long");
    let report = check.fuel(400).effort(300_000).run().map_err(|error| error.to_string())?;
    let is_found = report.findings.iter().any(|own| own.verdict == Verdict::Violated);
    tally.add(if is_found { "violated" } else { "undecided" });
    denial(&model, &broken, &report)
}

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
                Some(seed) => self::random(seed, protocol, &mut own),
                None => mutant(protocol, &mut own),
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
    let mut graph = Graph::new(&model, instances(&model, |_| 2).remove(0), 1000);
    let report = Check::new(&seeded::PROTOCOL)
        .stored(None)
        .no_certificate("it is not needed")
        .run()
        .unwrap();
    assert_eq!(contradiction(&model, std::slice::from_ref(&graph), &report, false), None);
    graph.broken.insert("is_low");
    assert_eq!(contradiction(&model, &[graph], &report, false), Some("is_low"));
}

#[test]
fn a_wrong_verdict_on_rounds_is_noticed() {
    use trials::seeded_rounds::{FAULTY, PROTOCOL};
    let model = PROTOCOL.model().unwrap();
    let report = Check::new(&PROTOCOL).no_certificate("it is not needed").run().unwrap();
    assert_eq!(rounds::broken(&model, false), BTreeSet::new());
    assert!(denial(&model, &rounds::broken(&FAULTY.model().unwrap(), false), &report).is_err());
}

/// OEIS A001206, and A051185 less the empty family.
#[test]
fn the_explorer_lists_every_family_of_quorums() {
    use quorate_runtime::trials::inner::families;
    assert_eq!([1, 2, 3, 4, 5, 6].map(|size| families(size, true).len()), [1, 2, 4, 12, 81, 2646]);
    assert_eq!([1, 2, 3, 4].map(|size| families(size, false).len()), [1, 5, 39, 1375]);
}
