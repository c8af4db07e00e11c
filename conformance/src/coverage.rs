//! Which actions and branches of a model the runs have taken.

use std::collections::HashMap;
use std::fmt;

use itertools::Itertools;
use quorate_dsl::ir::{Expr, Kind, Model};

/// A test by its address in the model, and how it has come out.
pub type Branch = (usize, bool);

/// What the runs of a [`Conformance`](crate::Conformance) have covered.
///
/// ```
/// # use quorate::prelude::*;
/// # use quorate::conformance::*;
/// # use quorate_protocols::lock_server::*;
/// fn show<D: Driver>() {
///     println!("{}", Conformance::<D>::new([Client::sized(3)]).run().unwrap());
/// }
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Coverage {
    /// The number of actions that the implementation has taken.
    pub steps: usize,
    /// Each action of the model, with how often.
    pub actions: Vec<(&'static str, usize)>,
    /// The number of branches in them.
    pub branches: usize,
    /// Those that no run took. The model or the driver may rule some out.
    pub missed: Vec<String>,
}

pub struct Tally {
    pub actions: Vec<usize>,
    branches: HashMap<Branch, usize>,
}

impl Tally {
    pub fn new(model: &Model) -> Self {
        Self { actions: vec![0; model.actions.len()], branches: HashMap::new() }
    }

    /// How often the least common part of a step has been taken.
    pub fn rarest(&self, action: usize, branches: &[Branch]) -> usize {
        branches
            .iter()
            .map(|branch| self.branches.get(branch).copied().unwrap_or(0))
            .fold(self.actions[action], usize::min)
    }

    pub fn add(&mut self, action: usize, branches: &[Branch]) {
        self.actions[action] += 1;
        branches.iter().unique().for_each(|branch| *self.branches.entry(*branch).or_default() += 1);
    }

    pub fn coverage(&self, model: &Model) -> Coverage {
        let mut all = Vec::new();
        for routine in model.actions.iter().map(|action| &action.routine) {
            routine.body.walk(&mut |expr| {
                let Kind::If(test, then, otherwise) = &*expr.kind else { return };
                let panics = |side: &Expr| matches!(*side.kind, Kind::Panic(_));
                if !panics(then) && !panics(otherwise) && !matches!(*test.kind, Kind::Const(_)) {
                    let span = [test.span, expr.span, then.span]
                        .into_iter()
                        .find(|span| !span.file.is_empty())
                        .unwrap_or(routine.span);
                    let name =
                        |truth| format!("the test at {span} as {truth} in `{}`", routine.name);
                    all.extend([true, false].map(|truth| {
                        (name(truth), self.branches.contains_key(&(expr.address(), truth)))
                    }));
                }
            });
        }
        let taken =
            all.iter().filter(|(_, is_taken)| *is_taken).map(|(name, _)| name).collect_vec();
        let names = all.iter().map(|(name, _)| name).unique();
        Coverage {
            steps: self.actions.iter().sum(),
            actions: model
                .actions
                .iter()
                .map(|action| action.routine.name)
                .zip(self.actions.clone())
                .collect(),
            branches: names.clone().count(),
            missed: names.filter(|name| !taken.contains(name)).cloned().collect(),
        }
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let actions = self.actions.iter().map(|(name, count)| format!("{name} {count}")).join(", ");
        write!(
            f,
            "{} steps agree ({actions}), and take {} of {} branches",
            self.steps,
            self.branches - self.missed.len(),
            self.branches
        )?;
        self.missed.iter().try_for_each(|branch| write!(f, "\n  not taken: {branch}"))
    }
}
