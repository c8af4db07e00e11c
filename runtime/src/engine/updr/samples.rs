//! Reachable states, one to a bit, which refute a candidate clause without a solver.

use itertools::Itertools;

use super::diagram::{Diagrams, Element, Literal};
use crate::engine::Walks;
use crate::logic::Structure;
use crate::lower::System;

type Lanes = u128;

/// States of the same sizes.
struct Batch {
    states: Vec<Structure>,
    /// For each atom that has been needed: the states in which it holds, by its arguments.
    tables: Vec<Option<Vec<Lanes>>>,
}

pub struct Samples(Vec<Batch>);

impl Samples {
    pub fn new(system: &System, walks: &Walks) -> Self {
        let structure =
            |(instance, state): &(_, _)| system.structure(instance, std::slice::from_ref(state));
        let by_sizes =
            walks.states.iter().map(structure).into_group_map_by(|state| state.sizes.clone());
        let by_sizes = by_sizes
            .into_iter()
            .sorted_by_key(|(sizes, _)| (sizes.iter().product::<u32>(), sizes.clone()));
        let batches = |(_, states): (_, Vec<Structure>)| {
            states
                .chunks(Lanes::BITS as usize)
                .map(|chunk| Batch { states: chunk.to_vec(), tables: Vec::new() })
                .collect_vec()
        };
        Self(by_sizes.flat_map(batches).collect())
    }

    /// Whether some elements of some state satisfy the cube.
    pub fn satisfy(&mut self, diagrams: &Diagrams, cube: &[Literal]) -> bool {
        let elements = cube.iter().flat_map(|literal| literal.args.clone()).unique().collect_vec();
        // Each literal is tested as soon as its last element has a value.
        let mut stages = vec![Vec::new(); elements.len() + 1];
        for literal in cube {
            let slots = literal
                .args
                .iter()
                .filter_map(|arg| elements.iter().position(|e| e == arg))
                .collect_vec();
            stages[slots.iter().max().map_or(0, |last| last + 1)].push((literal, slots));
        }
        self.0.iter_mut().any(|batch| {
            cube.iter().for_each(|literal| batch.tabulate(diagrams, literal.atom));
            batch.extend(
                &elements,
                &stages,
                &mut Vec::new(),
                Lanes::MAX >> (Lanes::BITS as usize - batch.states.len()),
            )
        })
    }
}

impl Batch {
    fn tabulate(&mut self, diagrams: &Diagrams, index: usize) {
        self.tables.resize(self.tables.len().max(index + 1), None);
        self.tables[index].get_or_insert_with(|| {
            let atom = diagrams.atom(index);
            let lanes = |tuple: crate::logic::Tuple| {
                let mut env = atom.params.iter().cloned().zip(tuple).collect();
                self.states
                    .iter()
                    .rev()
                    .fold(0, |lanes, state| lanes << 1 | state.eval(&atom.term, &mut env) as Lanes)
            };
            self.states[0]
                .tuples(&atom.params.iter().map(|var| var.ty).collect_vec())
                .into_iter()
                .map(lanes)
                .collect()
        });
    }

    fn extend(
        &self,
        elements: &[Element],
        stages: &[Vec<(&Literal, Vec<usize>)>],
        values: &mut Vec<u32>,
        mut lanes: Lanes,
    ) -> bool {
        let size = |slot: usize| self.states[0].sizes[elements[slot].0];
        for (literal, slots) in &stages[values.len()] {
            let position =
                slots.iter().fold(0, |position, &slot| position * size(slot) + values[slot]);
            let holds =
                self.tables[literal.atom].as_ref().expect("it was tabulated")[position as usize];
            lanes &= if literal.sign { holds } else { !holds };
            if lanes == 0 {
                return false;
            }
        }
        values.len() == elements.len()
            || (0..size(values.len())).any(|value| {
                values.push(value);
                let found = self.extend(elements, stages, values, lanes);
                values.pop();
                found
            })
    }
}
