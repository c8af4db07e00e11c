//! The trial of one random protocol, or of one mutant.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use quorate::{Certificate, Check, Delivery, Engine, Protocol, Verdict};
use quorate_dsl::ir::{Model, Ty};
use quorate_runtime::trials::Translations;
use trials::{Node, Slot};

use crate::brute::{Graph, instances};
use crate::truth::Truth;
use crate::{rounds, steps};

/// One seed in so many also goes through Lean.
const LEAN: u64 = 18;

/// How often each thing has happened.
#[derive(Default)]
pub struct Tally(pub BTreeMap<String, u64>);

impl Tally {
    fn add(&mut self, what: impl Into<String>) {
        *self.0.entry(what.into()).or_default() += 1;
    }
}

fn engines(model: &Model) -> Vec<Engine> {
    use Engine::*;
    let exhaustive = if model.is_timed() { Zones } else { Explore };
    let all = [exhaustive, Auto, Induction, Bmc, Updr, KInduction, Ic3ia].into_iter();
    all.filter(|&engine| engine != Updr || !model.is_timed()).collect()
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
    let truth = Truth::of_runs(rounds::broken(model, delivery == Delivery::Reliable));
    for engine in [Engine::Auto, Engine::Bmc] {
        let check = quick(protocol).engine(engine).delivery(delivery);
        let with_lean = engine == Engine::Auto && seed / 10 % LEAN == 1;
        let report = if with_lean { check } else { check.no_certificate("it takes long") }.run();
        let report = report.map_err(|error| format!("{engine:?}: {error}"))?;
        truth.admits(model, &report, false)?;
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

pub fn random(seed: u64, protocol: &'static Protocol, tally: &mut Tally) -> Result<(), String> {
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
    let truth = Truth::of_graphs(&model, &graphs);
    for (turn, engine) in (seed..).zip(engines(&model)) {
        let check = quick(protocol).no_certificate("it takes long").engine(engine);
        let is_sized = matches!(engine, Engine::Explore | Engine::Zones) || turn % 3 > 0;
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
        truth.admits(&model, &report, is_exact).map_err(|fault| format!("{engine:?}: {fault}"))?;
        report.findings.iter().for_each(|finding| tally.add(finding.verdict.to_string()));
    }
    Ok(())
}

/// A mutant starts from the stored invariant of its original, as it would after an edit.
pub fn mutant(protocol: &'static Protocol, tally: &mut Tally) -> Result<(), String> {
    tally.add("mutants");
    let options = (protocol.options)();
    let model = protocol
        .model()
        .and_then(|model| model.with_time(&options))
        .map_err(|error| error.to_string())?;
    let truth = match model.rounds {
        Some(_) => {
            Truth::of_runs(rounds::broken(&model, options.delivery == Some(Delivery::Reliable)))
        }
        None => {
            let fixed = |sort: &str| {
                options.sizes.iter().find(|(name, _)| name == sort).map(|(_, size)| *size)
            };
            let instances = instances(&model, |sort| fixed(sort).unwrap_or(2));
            let graphs =
                instances.into_iter().rev().take(2).map(|own| Graph::new(&model, own, 6000));
            Truth::of_graphs(&model, &graphs.collect_vec())
        }
    };
    if truth.broken.iter().all(|goal| model.seeks(goal)) {
        return Ok(());
    }
    tally.add("broken by brute force");
    let stored = Path::new(protocol.package_dir)
        .join(format!("../../protocols/snapshots/quorate_protocols__{}.json", model.name));
    let check = quick(protocol).stored(Some(stored)).no_certificate("it takes long");
    let report = check.fuel(400).effort(300_000).run().map_err(|error| error.to_string())?;
    let is_found = report.findings.iter().any(|own| own.verdict == Verdict::Violated);
    tally.add(if is_found { "violated" } else { "undecided" });
    truth.admits(&model, &report, false)
}
