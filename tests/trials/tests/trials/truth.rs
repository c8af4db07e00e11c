//! What brute force knows of the goals, and the verdicts that this rules out.

use std::collections::BTreeSet;

use itertools::Itertools;
use quorate::{Report, Verdict};
use quorate_dsl::ir::Model;

use crate::brute::Graph;

#[derive(Default)]
pub struct Truth {
    /// The goals that some run breaks, or reaches if they are sought.
    pub broken: BTreeSet<&'static str>,
    /// Liveness that is not judged on every instance.
    open: BTreeSet<&'static str>,
    /// Whether every reachable state has been seen.
    is_complete: bool,
}

impl Truth {
    pub fn of_runs(broken: BTreeSet<&'static str>) -> Self {
        Self { broken, ..Self::default() }
    }

    pub fn of_graphs(model: &Model, graphs: &[Graph]) -> Self {
        let mut truth = Self::of_runs(graphs.iter().flat_map(|own| own.broken.clone()).collect());
        truth.is_complete = graphs.iter().all(Graph::is_complete);
        for (graph, liveness) in graphs.iter().cartesian_product(&model.liveness) {
            match graph.starves(liveness) {
                Some(starves) => truth.broken.extend(starves.then_some(liveness.routine.name)),
                None => truth.open.extend([liveness.routine.name]),
            }
        }
        truth
    }

    /// `is_exact` says that the report speaks of no run that brute force leaves out.
    pub fn admits(&self, model: &Model, report: &Report, is_exact: bool) -> Result<(), String> {
        let is_wrong = |goal, verdict| match (verdict, model.seeks(goal)) {
            (Verdict::Proved, false) | (Verdict::Violated, true) => self.broken.contains(goal),
            (Verdict::Proved, true) | (Verdict::Violated, false) => {
                is_exact
                    && self.is_complete
                    && !self.broken.contains(goal)
                    && !self.open.contains(goal)
            }
            _ => false,
        };
        match report.findings.iter().find(|own| is_wrong(own.property, own.verdict)) {
            Some(wrong) => Err(format!("brute force contradicts `{}`:\n{report}", wrong.property)),
            None => Ok(()),
        }
    }
}
