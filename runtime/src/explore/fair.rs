//! Fair cycles in a graph of states, by splitting its strongly connected components.

use std::hash::Hash;

use indexmap::IndexMap;
use itertools::Itertools;
use petgraph::graph::DiGraph;
use quorate_dsl::ir::Fairness;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// A move that changes the state. A state has one edge at most for each move.
#[derive(Clone, Copy)]
pub struct Edge {
    pub by: u32,
    /// It may be a state that has not been expanded, or `OUTSIDE`.
    pub to: u32,
}

/// A successor for which there is no room.
pub const OUTSIDE: u32 = u32::MAX;

/// Every state may also stand still.
pub struct Graph {
    /// So many first states are initial.
    pub starts: u32,
    /// Of each move.
    pub fairness: Vec<Fairness>,
    pub edges: Vec<Edge>,
    /// For each state that has been expanded: where its edges end.
    pub ends: Vec<usize>,
}

/// A start, the way from there to a loop, and the loop.
pub type Walk = (u32, Vec<Edge>, Vec<Edge>);

/// A shortest way from one of the starts to a target, with that start.
fn shortest<N: Copy + Eq + Hash, Next: Iterator<Item = (Edge, N)>>(
    starts: impl Iterator<Item = N>,
    successors: impl Fn(N) -> Next,
    is_target: impl Fn(N) -> bool,
) -> Option<(N, Vec<Edge>)> {
    let mut seen: IndexMap<_, _, FxBuildHasher> = starts.map(|start| (start, None)).collect();
    let mut at = 0;
    while let node = *seen.get_index(at)?.0
        && !is_target(node)
    {
        for (edge, next) in successors(node) {
            seen.entry(next).or_insert(Some((at, edge)));
        }
        at += 1;
    }
    let mut way = Vec::new();
    while let Some((before, edge)) = seen[at] {
        way.push(edge);
        at = before;
    }
    way.reverse();
    Some((*seen.get_index(at)?.0, way))
}

impl Graph {
    fn leaving(&self, state: u32) -> impl Iterator<Item = Edge> {
        let first = (state as usize).checked_sub(1).map_or(0, |before| self.ends[before]);
        self.edges[first..self.ends[state as usize]].iter().copied()
    }

    fn enables(&self, state: u32, by: u32) -> bool {
        self.leaving(state).any(|edge| edge.by == by)
    }

    fn components(&self, region: &[u32]) -> Vec<Vec<u32>> {
        let mut part = DiGraph::<u32, ()>::new();
        let nodes: FxHashMap<_, _> = region.iter().map(|&own| (own, part.add_node(own))).collect();
        for state in region {
            for to in self.leaving(*state).filter_map(|edge| nodes.get(&edge.to)) {
                part.add_edge(nodes[state], *to, ());
            }
        }
        let states = |nodes: Vec<_>| nodes.into_iter().map(|node| part[node]).collect();
        petgraph::algo::kosaraju_scc(&part).into_iter().map(states).collect()
    }

    /// The moves that fairness asks of a run that stays in these states, and that it does not make.
    fn neglected(&self, states: &[u32], taken: impl Iterator<Item = Edge>) -> Vec<u32> {
        let enabled = states.iter().flat_map(|&state| self.leaving(state)).map(|edge| edge.by);
        let mut counts =
            enabled.filter(|&by| self.fairness[by as usize] != Fairness::None).counts();
        for edge in taken {
            counts.remove(&edge.by);
        }
        let is_due = |&(by, count): &(u32, usize)| {
            self.fairness[by as usize] == Fairness::Strong || count == states.len()
        };
        counts.into_iter().filter(is_due).map(|(by, _)| by).sorted().collect()
    }

    /// For each state of the region that is on a fair cycle inside it: a number for its component.
    fn homes(&self, region: Vec<u32>) -> FxHashMap<u32, u32> {
        let (mut homes, mut pending) = (FxHashMap::default(), vec![region]);
        while let Some(region) = pending.pop() {
            for mut states in self.components(&region) {
                states.sort_unstable();
                let edges = states.iter().flat_map(|&state| self.leaving(state));
                let inner = edges.filter(|edge| states.binary_search(&edge.to).is_ok());
                let neglected = self.neglected(&states, inner);
                if neglected.is_empty() {
                    homes.extend(states.iter().map(|&state| (state, states[0])));
                    continue;
                }
                // No fair cycle of the component passes where one of those is enabled.
                states.retain(|&state| {
                    self.leaving(state).all(|edge| neglected.binary_search(&edge.by).is_err())
                });
                pending.extend((!states.is_empty()).then_some(states));
            }
        }
        homes
    }

    /// A fair run in which a premise is never followed by the goal. `sides` gives those two of a state.
    pub fn starvation(&self, sides: impl Fn(u32) -> [bool; 2], is_once: bool) -> Option<Walk> {
        let expanded = self.ends.len() as u32;
        let homes = self.homes((0..expanded).filter(|&state| !sides(state)[1]).collect());
        let arrive = |state: u32, is_due: bool, is_start: bool| {
            let [premise, goal] = sides(state);
            (state, !goal && (is_due || (premise && (is_start || !is_once))))
        };
        let starts = (0..self.starts.min(expanded)).filter(|_| !homes.is_empty());
        let ((start, _), way) = shortest(
            starts.map(|state| arrive(state, false, true)),
            |(state, is_due)| {
                let known = self.leaving(state).filter(|edge| edge.to < expanded);
                known.map(move |edge| (edge, arrive(edge.to, is_due, false)))
            },
            |(state, is_due)| is_due && homes.contains_key(&state),
        )?;
        let entry = way.last().map_or(start, |edge| edge.to);
        Some((start, way, self.tour(entry, &|state| homes.get(&state) == homes.get(&entry))))
    }

    /// A fair loop in a component that has one. It is empty if standing still is fair.
    fn tour(&self, entry: u32, is_inside: &dyn Fn(u32) -> bool) -> Vec<Edge> {
        let inner = |state| self.leaving(state).filter(|edge| is_inside(edge.to));
        let way = |from: u32, is_target: &dyn Fn(u32) -> bool| {
            let successors = |state| inner(state).map(|edge| (edge, edge.to));
            shortest([from].into_iter(), successors, is_target).expect("the component is fair").1
        };
        let end = |edges: &[Edge]| edges.last().map_or(entry, |edge| edge.to);
        let mut open = Vec::new();
        loop {
            let closed = [&open[..], &way(end(&open), &|state| state == entry)].concat();
            let states = closed.iter().map(|edge| edge.to).chain([entry]).unique().collect_vec();
            let Some(&by) = self.neglected(&states, closed.iter().copied()).first() else {
                return closed;
            };
            let taking = |state| inner(state).find(|edge| edge.by == by);
            let is_excused =
                |state| self.fairness[by as usize] == Fairness::Weak && !self.enables(state, by);
            open.extend(way(end(&open), &|state| is_excused(state) || taking(state).is_some()));
            open.extend(taking(end(&open)));
        }
    }
}
