//! How many of the goals that Z3 proves are certified without the user, and by what.

use std::collections::BTreeMap;

use anyhow::Result;
use quorate::{Check, Closer, ProofGoal, Verdict};

#[derive(clap::Args)]
pub struct Goals {
    /// Only the models of these names.
    names: Vec<String>,
    /// Also time every rung of the ladder on every goal.
    #[arg(long)]
    rungs: bool,
}

impl Goals {
    pub fn run(&self) -> Result<()> {
        let mut families: BTreeMap<_, Vec<ProofGoal>> = BTreeMap::new();
        for protocol in crate::bundled(&self.names)? {
            let check = Check::new(protocol);
            let report = if self.rungs { check.survey() } else { check }.run()?;
            for goal in report.goals.iter().filter(|goal| goal.closer != Closer::Solver) {
                println!(
                    "{}: {} ({}): {:?}",
                    protocol.name(),
                    goal.name,
                    if goal.is_solved { "Z3 proves it" } else { "Z3 does not" },
                    goal.closer
                );
            }
            if report.findings.iter().any(|finding| finding.verdict == Verdict::Unknown)
                || !report.passed()
            {
                println!("{report}");
            }
            families
                .entry(format!("{:?}", protocol.model()?.subject))
                .or_default()
                .extend(report.goals);
        }

        println!(
            "\n| Goals of | Z3 proves | Of those, certified without the user | Others | Of those, closed by a tactic |\n|---|--:|--:|--:|--:|"
        );
        for (family, goals) in &families {
            let count = |is_solved: bool| {
                let own = goals.iter().filter(|goal| goal.is_solved == is_solved);
                (
                    own.clone().count(),
                    own.filter(|goal| matches!(goal.closer, Closer::Solver | Closer::Tactic(_)))
                        .count(),
                )
            };
            let ((solved, certified), (others, closed)) = (count(true), count(false));
            println!(
                "| {family} | {solved} | {certified} ({:.1}%) | {others} | {closed} |",
                100.0 * certified as f64 / solved as f64
            );
        }
        if self.rungs {
            rungs(families.values().flatten());
        }
        Ok(())
    }
}

fn rungs<'a>(goals: impl Iterator<Item = &'a ProofGoal>) {
    let mut totals: BTreeMap<&str, [u64; 4]> = BTreeMap::new();
    for goal in goals {
        for &(name, closes, milliseconds) in &goal.rungs {
            let is_alone = goal.rungs.iter().all(|(other, closes, _)| *other == name || !closes);
            let row = [1, closes.into(), (closes && is_alone).into(), milliseconds];
            totals
                .entry(name)
                .or_default()
                .iter_mut()
                .zip(row)
                .for_each(|(total, part)| *total += part);
        }
    }
    println!(
        "\n| Rung | Tried | Closes | Only it closes | Mean ms | ms for each goal closed |\n|---|--:|--:|--:|--:|--:|"
    );
    for (name, [tried, closed, alone, time]) in totals {
        println!(
            "| {name} | {tried} | {closed} | {alone} | {} | {} |",
            time / tried,
            time / closed.max(1)
        );
    }
}
