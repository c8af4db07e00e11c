//! From how often each rule fires to an order in which they can.

use itertools::Itertools;
use quorate_dsl::ir::Instance;
use rustc_hash::FxHashSet;

use super::{Automaton, Moment, Outline};
use crate::logic::{Structure, Term};
use crate::solver::{Query, Stopped};
use crate::trace::Trace;

/// The most steps that are taken back in one stretch.
const MAX_RETREATS: usize = 2000;
const MAX_STEPS: i128 = 100_000;
/// The longest run that is searched for needless steps.
const MAX_PRUNED: usize = 200;

struct Walker<'a> {
    automaton: &'a Automaton<'a>,
    state: Structure,
    steps: Vec<usize>,
}

impl Walker<'_> {
    fn shift(&mut self, rule: usize, times: i128) {
        for &(counter, amount) in &self.automaton.transfers[rule].change {
            let symbol = &self.automaton.counters[counter].symbol;
            self.state.set(
                symbol,
                Default::default(),
                self.state.get(symbol, &[]) + times * amount,
            );
        }
    }

    fn fire(&mut self, rule: usize) -> bool {
        let is_enabled = self.state.holds(&self.automaton.rules[rule].enabled);
        self.shift(rule, is_enabled.into());
        is_enabled
    }

    /// Depth first. What circulates on a cycle need not be fired.
    fn reach(
        &mut self,
        target: &[i128],
        mut due: Vec<(usize, i128)>,
        lasting: &Term,
    ) -> Option<()> {
        let automaton = self.automaton;
        due.sort_by_key(|(rule, _)| !automaton.may_lapse(automaton.transfers[*rule].class));
        let (mut path, mut failed, mut next) = (Vec::new(), FxHashSet::default(), 0);
        while automaton
            .variables()
            .zip(target)
            .any(|((_, own), &wanted)| self.state.get(&own.symbol, &[]) != wanted)
        {
            let taken = (next..due.len()).find(|&at| due[at].1 > 0 && self.fire(due[at].0));
            if let Some(at) = taken {
                due[at].1 -= 1;
                path.push(at);
            }
            next = 0;
            if taken.is_none() || !self.state.holds(lasting) || failed.contains(&due) {
                failed.insert(due.clone());
                let at = path.pop().filter(|_| failed.len() < MAX_RETREATS)?;
                self.shift(due[at].0, -1);
                (due[at].1, next) = (due[at].1 + 1, at + 1);
            }
        }
        self.steps.extend(path.into_iter().map(|at| due[at].0));
        Some(())
    }

    /// Whether these steps from the present state are a run of this kind, whose last moment is its end.
    fn shows(mut self, moments: &[Moment]) -> bool {
        // For each moment: whether it can be the latest so far.
        let mut is_latest = vec![false; moments.len()];
        for (time, rule) in
            std::mem::take(&mut self.steps).into_iter().map(Some).chain([None]).enumerate()
        {
            let mut is_kept = true;
            for (number, Moment { now, henceforth }) in moments.iter().enumerate() {
                let may_come =
                    number.checked_sub(1).map_or(time == 0, |earlier| is_latest[earlier]);
                let is_last = number + 1 == moments.len();
                is_kept &= self.state.holds(henceforth);
                is_latest[number] = is_kept
                    && ((is_latest[number] && !is_last) || (may_come && self.state.holds(now)));
            }
            if rule.is_some_and(|rule| !self.fire(rule)) {
                return false;
            }
        }
        is_latest[moments.len() - 1]
    }
}

impl Automaton<'_> {
    /// The run that the query's model outlines, if its steps can be put in order.
    pub(super) fn schedule(
        &self,
        outline: &Outline,
        moments: &[Moment],
        query: &mut Query,
    ) -> Result<Option<Trace>, Stopped> {
        let (start, positions) =
            (query.structure(self.counters.keys())?, query.values(&outline.positions)?);
        let walker = |steps| Walker { automaton: self, state: start.clone(), steps };
        let mut run = walker(Vec::new());
        for (point, stretch) in
            outline.stretches.iter().take(positions[moments.len() - 1] as usize).enumerate()
        {
            let target = query.values(
                &(0..self.width).map(|counter| stretch.flow.end(counter, 1)).collect_vec(),
            )?;
            let due = query
                .values(&stretch.flow.counts)?
                .into_iter()
                .enumerate()
                .filter(|(_, count)| *count > 0)
                .collect_vec();
            let past =
                moments.iter().zip(&positions).filter(|(_, position)| **position <= point as i128);
            let lasting = Term::all(past.map(|(moment, _)| moment.henceforth.clone()));
            if due.iter().any(|(_, count)| *count > MAX_STEPS)
                || run.reach(&target, due, &lasting).is_none()
            {
                return Ok(None);
            }
        }
        let mut steps = run.steps;
        for spare in
            (0..steps.len()).rev().take(if steps.len() > MAX_PRUNED { 0 } else { MAX_PRUNED })
        {
            let shorter = [&steps[..spare], &steps[spare + 1..]].concat();
            if walker(shorter.clone()).shows(moments) {
                steps = shorter;
            }
        }
        let (system, names) = (self.system, self.start().1);
        let arguments =
            system.init.arguments.iter().map(|layout| layout.rename(&names)).collect_vec();
        let given = query.structure(
            &arguments
                .iter()
                .flat_map(|layout| layout.symbols())
                .map(|symbol| symbol.apply([]))
                .collect_vec(),
        )?;
        Ok(Some(Trace {
            instance: Instance::default(),
            start: arguments.iter().map(|layout| layout.read(&system.signature, &given)).collect(),
            calls: steps.into_iter().map(|rule| self.rules[rule].call.clone()).collect(),
        }))
    }
}
