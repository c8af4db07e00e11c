//! The elements of a sort without an order can be renamed, and no model can tell.

use std::rc::Rc;

use itertools::Itertools;
use quorate_dsl::ir::{Instance, Sort, Ty, Value};

use super::bundle::{Bundle, Cases};
use super::circuit::{Circuit, Program, Wire};
use super::packing::Packing;
use crate::lower::System;
use crate::samples::Lanes;
use crate::trace::Trace;

/// Two elements change places.
#[derive(Clone, Copy)]
pub struct Swap {
    sort: Sort,
    pair: [u32; 2],
}

impl Swap {
    pub fn all(instance: &Instance) -> Vec<Self> {
        let sorts = instance.sizes.iter().filter(|(sort, _)| !sort.ordered);
        sorts
            .flat_map(|(&sort, &size)| {
                (0..size).array_combinations().map(move |pair| Self { sort, pair })
            })
            .collect()
    }

    fn element(self, element: u32) -> u32 {
        self.pair
            .iter()
            .position(|&own| own == element)
            .map_or(element, |position| self.pair[1 - position])
    }

    pub fn quorum(self, sort: &Sort, members: u64) -> u64 {
        let [a, b] = self.pair;
        if *sort == self.sort && (members >> a ^ members >> b) & 1 == 1 {
            members ^ (1 << a | 1 << b)
        } else {
            members
        }
    }

    pub fn value(self, ty: &Ty, value: &Value) -> Value {
        match (ty, value) {
            (Ty::Sort(sort), Value::Element(element)) if *sort == self.sort => {
                Value::Element(self.element(*element))
            }
            (Ty::Quorum(sort), Value::Quorum(members)) => {
                Value::Quorum(self.quorum(sort, *members))
            }
            (Ty::Ring(sort), Value::Ring(order)) if *sort == self.sort => {
                Value::ring(order.iter().map(|&element| self.element(element)))
            }
            (Ty::Data(data), Value::Data(variant, values)) => {
                let fields = data.variants[*variant].fields.iter().zip(&**values);
                Value::data(*variant, fields.map(|(field, value)| self.value(&field.ty, value)))
            }
            (Ty::Set(ty), Value::Set(members)) => {
                Value::set(members.iter().map(|member| self.value(ty, member)))
            }
            (Ty::Map(key, entry), Value::Map(entries)) => {
                Value::map(entries.iter().map(|(k, v)| (self.value(key, k), self.value(entry, v))))
            }
            _ => value.clone(),
        }
    }

    pub fn bundle(self, ty: &Ty, bundle: &Bundle) -> Bundle {
        let rename = |ty: &Ty, cases: &Cases| {
            Rc::new(cases.iter().map(|(value, &wire)| (self.value(ty, value), wire)).collect())
        };
        match (ty, bundle) {
            (_, Bundle::OneOf(cases)) => Bundle::OneOf(rename(ty, cases)),
            (Ty::Set(member), Bundle::Set(members)) => Bundle::Set(rename(member, members)),
            (Ty::Map(key, entry), Bundle::Map(entries)) => Bundle::Map(Rc::new(
                entries.iter().map(|(k, v)| (self.value(key, k), self.bundle(entry, v))).collect(),
            )),
            (Ty::Data(data), Bundle::Data(variants)) => {
                let rename = |(&variant, (wire, parts)): (&usize, &(Wire, Vec<Bundle>))| {
                    let fields = data.variants[variant].fields.iter().zip(parts);
                    (
                        variant,
                        (*wire, fields.map(|(field, part)| self.bundle(&field.ty, part)).collect()),
                    )
                };
                Bundle::Data(Rc::new(variants.iter().map(rename).collect()))
            }
            _ => bundle.clone(),
        }
    }

    /// The swap must leave the quorums as they are.
    pub fn trace(self, system: &System, trace: &mut Trace) {
        let calls = trace
            .calls
            .iter_mut()
            .map(|call| (&system.model.actions[call.action].routine, &mut call.arguments));
        for (routine, arguments) in
            [(&system.model.init, &mut trace.start)].into_iter().chain(calls)
        {
            for (param, argument) in routine.params.iter().zip(arguments) {
                *argument = self.value(&param.ty, argument);
            }
        }
    }
}

/// Tries each swap in turn, and keeps those that make the state's bits greater.
///
/// That is a selection sort where the state is a record for each element. Otherwise a class of
/// states may keep more than one of its members, which costs time and hides nothing.
pub struct Normaliser {
    program: Program,
    stride: usize,
    /// When each bit changes.
    flips: Vec<Wire>,
    swaps: Vec<(Swap, Wire)>,
}

impl Normaliser {
    /// Each swap must leave the constants and the quorums as they are.
    pub fn new(state: &Ty, packing: &Packing, candidates: &[Swap]) -> Option<Self> {
        let mut circuit = Circuit::new(packing.width());
        let (mut bits, mut swaps) = (circuit.inputs().collect_vec(), Vec::new());
        for &swap in candidates {
            let renamed = swap.bundle(state, &packing.read(&mut circuit, bits.clone()));
            let renamed = packing.write(&mut circuit, &renamed).bits;
            let is_better =
                bits.iter().zip(&renamed).rev().fold(Wire::FALSE, |later, (&old, &new)| {
                    let differs = circuit.differ(old, new);
                    circuit.select(differs, new, later)
                });
            bits = bits
                .iter()
                .zip(renamed)
                .map(|(&old, new)| circuit.select(is_better, new, old))
                .collect();
            swaps.push((swap, is_better));
        }
        let flips =
            circuit.inputs().zip(bits).map(|(old, new)| circuit.differ(old, new)).collect_vec();
        (!circuit.is_full() && !swaps.is_empty()).then(|| Self {
            program: circuit
                .program(flips.iter().copied().chain(swaps.iter().map(|(_, taken)| *taken))),
            stride: packing.stride(),
            flips,
            swaps,
        })
    }

    pub fn size(&self) -> usize {
        self.program.size()
    }

    /// `note` gets the position of a state and that of a swap, for each that is made, in their order.
    pub fn apply(&self, states: &mut [u64], mut note: impl FnMut(usize, usize)) {
        let mut signals = self.program.signals();
        for (number, batch) in states.chunks_mut(Lanes::COUNT * self.stride).enumerate() {
            signals.run(batch, self.stride);
            for (swap, (_, taken)) in self.swaps.iter().enumerate() {
                signals.get(*taken).for_each(|lane| note(number * Lanes::COUNT + lane, swap));
            }
            for (bit, &flips) in self.flips.iter().enumerate() {
                signals
                    .get(flips)
                    .for_each(|lane| batch[lane * self.stride + bit / 64] ^= 1 << (bit % 64));
            }
        }
    }

    /// What `apply` does to one state.
    pub fn swaps(&self, state: &[u64]) -> Vec<Swap> {
        let mut swaps = Vec::new();
        self.apply(&mut state.to_vec(), |_, swap| swaps.push(self.swaps[swap].0));
        swaps
    }
}
