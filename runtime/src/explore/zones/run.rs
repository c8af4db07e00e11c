//! From a path of edges to a run with exact delays.
//!
//! Each clock is the time since some step, so the guards and invariants on the way are bounds on the
//! differences of the steps' instants. The earliest instants that meet them are a longest-path problem.

use itertools::Itertools;
use quorate_dsl::ir::{Rational, Value, Waiting};

use super::super::readings::Reading;
use super::super::world::World;
use super::super::{Halt, Limit};
use super::automaton::{Automaton, Move};
use super::dbm::{Constraint, Dbm};
use super::draft::Outcome;
use super::place::{Finding, Passage, Place, Update};
use crate::lower::System;
use crate::trace::{Call, Trace};

pub enum Ending {
    /// The last edge panics.
    Panic,
    Breach(Finding),
    Halt(Halt),
}

/// For each clock: the instant since which it has run, and what it read then.
type Origins = Vec<(usize, i64)>;

#[derive(Default)]
struct Schedule {
    now: usize,
    origins: Origins,
    /// The first instant less the second is below this, or at most this.
    limits: Vec<(usize, usize, i64, bool)>,
}

impl Schedule {
    fn origin(&self, clock: u16) -> (usize, i64) {
        if clock == 0 { (self.now, 0) } else { self.origins[usize::from(clock)] }
    }

    fn require(&mut self, constraints: &[Constraint]) {
        for constraint in constraints {
            let (left, right) = (self.origin(constraint.left), self.origin(constraint.right));
            self.limits.push((
                right.0,
                left.0,
                i64::from(constraint.constant()) - left.1 + right.1,
                constraint.is_strict(),
            ));
        }
    }

    fn wait(&mut self, place: &Place) {
        self.require(&place.invariant);
        self.now += 1;
        self.limits.push((self.now - 1, self.now, 0, false));
        self.limits.extend(place.is_urgent.then_some((self.now, self.now - 1, 0, false)));
        self.require(&place.invariant);
    }

    fn update(&mut self, of: impl Fn(u16) -> Update) {
        let origin = |clock| (self.origin(of(clock).source), of(clock).offset);
        let origins = (0..self.origins.len() as u16).map(origin);
        self.origins =
            origins.map(|((since, then), offset)| (since, then + i64::from(offset))).collect();
    }

    /// The earliest instants, in the largest of the units 1, 1/2, 1/4 and so on that has any.
    fn solve(&self) -> Option<Vec<Rational>> {
        (0..=(self.now + 1).ilog2() + 1).map(|power| 1 << power).find_map(|parts: i64| {
            let mut instants = vec![0; self.now + 1];
            for _ in 0..=instants.len() {
                let mut is_settled = true;
                for &(first, second, limit, is_strict) in
                    self.limits.iter().chain(self.limits.iter().rev())
                {
                    let least = instants[first] - limit * parts + i64::from(is_strict);
                    is_settled &= instants[second] >= least;
                    instants[second] = instants[second].max(least);
                }
                if is_settled {
                    return Some(
                        instants.iter().map(|at| Rational::new(at - instants[0], parts)).collect(),
                    );
                }
            }
            None
        })
    }
}

/// `path` has the ordinal of an initial state, and then that of each edge.
pub fn along(
    system: &System,
    automaton: &Automaton,
    world: &World,
    path: &[u32],
    ending: Ending,
) -> Result<Trace, Limit> {
    let (model, stride) = (&system.model, automaton.packing.stride());
    let lost = || Limit::Mismatch(quorate_dsl::ir::PASS_TIME);
    let start = world.starts[path[0] as usize].clone();
    let mut trace = Trace { instance: world.instance.clone(), start, calls: Vec::new() };
    let mut schedule =
        Schedule { origins: vec![(0, 0); automaton.clocks + 1], ..Schedule::default() };
    let (mut state, mut place, mut histories) = (Vec::new(), Place::origin(), Vec::new());
    // The stored zone says which swaps the search has made, and the exact one where a run halts.
    let mut zones = [Dbm::point(), Dbm::point()];
    for (number, &ordinal) in path.iter().enumerate() {
        let mut edges = match number {
            0 => automaton.starts(world),
            _ => automaton.expand(
                &mut automaton.of_moves.signals(),
                &state,
                |_, own, step, case| {
                    trace.calls.extend(
                        (own == ordinal)
                            .then(|| Call { action: step.action, arguments: step.chosen(case) }),
                    );
                    own == ordinal
                },
            )?,
        };
        let position = if number == 0 { ordinal as usize } else { 0 };
        let renamed = automaton.normalise(&mut edges).get(position).cloned().unwrap_or_default();
        let (edge, is_last) = (&edges.list[position], number + 1 == path.len());
        if number > 0 {
            schedule.wait(&place);
            histories.push(schedule.origins.clone());
        }
        schedule.require(edges.guard(edge));
        if is_last && matches!(ending, Ending::Panic) {
            break;
        }
        schedule.update(|clock| Update::of(clock, edges.updates(edge)));
        renamed
            .iter()
            .for_each(|&swap| world.symmetries[usize::from(swap)].trace(system, &mut trace));
        state = edges.targets[position * stride..][..stride].to_vec();
        let before = std::mem::replace(&mut place, automaton.place(&state)?);
        if is_last && matches!(ending, Ending::Breach(_)) {
            break;
        }
        for zone in &mut zones {
            let mut passage = Passage::default();
            passage.before = std::mem::take(zone);
            (before.leave(edges.guard(edge), edges.updates(edge), &place, &mut passage)
                && matches!(place.enter(&mut passage.after, model.is_imported()), Ok(true)))
            .then(|| *zone = passage.after)
            .ok_or_else(lost)?;
        }
        let [stored, exact] = &mut zones;
        place.sort(stored, &automaton.renamings, |swap| {
            let sources = &automaton.renamings[usize::from(swap)].sources;
            world.symmetries[usize::from(swap)].trace(system, &mut trace);
            schedule.update(|clock| Update {
                clock,
                source: sources[usize::from(clock)],
                offset: 0,
            });
            let row = |&clock: &u16| {
                place.live.iter().position(|&own| own == sources[usize::from(clock)])
            };
            exact.gather(
                &exact.clone(),
                &place.live.iter().filter_map(row).map(|row| (row, 0)).collect_vec(),
            );
        });
        place.extrapolate(stored);
    }
    match ending {
        Ending::Panic => {}
        Ending::Breach(Finding { constraints, waits, .. }) => {
            if waits || model.is_imported() {
                schedule.wait(&place);
            }
            schedule.require(&constraints);
        }
        Ending::Halt(halt) => {
            let part =
                place.halting(&zones[1], &enabling(automaton, &state)?, halt).ok_or_else(lost)?;
            schedule.wait(&place);
            schedule.require(
                &part.constraints().map(|constraint| place.global(constraint)).collect_vec(),
            );
        }
    }
    let instants = schedule.solve().ok_or_else(lost)?;
    let pass_time =
        model.actions.iter().position(|action| action.waiting == Waiting::Only).ok_or_else(lost)?;
    let mut steps = std::mem::take(&mut trace.calls).into_iter().zip(histories);
    for (before, now) in instants.iter().tuple_windows() {
        let delay = Value::Real((now - before) / automaton.scale);
        trace
            .calls
            .extend((now > before).then(|| Call { action: pass_time, arguments: vec![delay] }));
        let Some((mut call, origins)) = steps.next() else { break };
        let arguments = model.actions[call.action].routine.params.iter().zip(&mut call.arguments);
        for (_, argument) in arguments.filter(|(param, _)| param.ty.is_real()) {
            let Reading { clock, offset } = Reading::of(argument);
            let (since, then) = origins[clock];
            let reading = if clock == 0 { Rational::ZERO } else { now - instants[since] + then };
            *argument = Value::Real(reading / automaton.scale + offset);
        }
        trace.calls.push(call);
    }
    Ok(trace)
}

/// When each edge of a state is enabled.
fn enabling(automaton: &Automaton, state: &[u64]) -> Result<Vec<Vec<Constraint>>, Limit> {
    let is_step = |step: &Move| matches!(step.outcome, Outcome::Step(_));
    let edges = automaton
        .expand(&mut automaton.of_moves.signals(), state, |_, _, step, _| is_step(step))?;
    let mut all = Vec::new();
    for (edge, target) in edges.list.iter().zip(edges.targets.chunks(state.len())) {
        all.extend(Place::enabling(
            edges.guard(edge),
            edges.updates(edge),
            &automaton.place(target)?,
        ));
    }
    Ok(all)
}
