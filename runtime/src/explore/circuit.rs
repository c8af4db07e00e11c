//! Boolean circuits over the bits of a state, which run on many states at once.

use std::ops::Not;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::readings::Ceiling;
use crate::samples::Lanes;

/// The output of an input or of a gate, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Wire(u32);

impl Wire {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    pub fn constant(truth: bool) -> Self {
        Self(truth.into())
    }

    pub fn with_sign(self, positive: bool) -> Self {
        if positive { self } else { !self }
    }

    pub fn node(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }
}

impl Not for Wire {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// Node 0 is false. The inputs follow it, and then the gates, each of which is an `and`.
pub struct Circuit {
    inputs: usize,
    gates: Vec<[Wire; 2]>,
    known: FxHashMap<[Wire; 2], Wire>,
    pub ceilings: IndexMap<Ceiling, Wire>,
}

pub enum Node {
    /// A bit of the state, or the constant.
    Input,
    /// No state decides it. A program takes it as false.
    Open,
    And([Wire; 2]),
}

impl Circuit {
    /// Past this, gates are no longer made and the circuit means nothing.
    pub const MAX_GATES: usize = 4_000_000;

    pub fn new(inputs: usize) -> Self {
        Self { inputs, gates: Vec::new(), known: FxHashMap::default(), ceilings: IndexMap::new() }
    }

    pub fn inputs(&self) -> impl Iterator<Item = Wire> + use<> {
        (1..=self.inputs as u32).map(|node| Wire(node << 1))
    }

    pub fn size(&self) -> usize {
        self.gates.len()
    }

    pub fn is_full(&self) -> bool {
        self.size() >= Self::MAX_GATES
    }

    pub fn and(&mut self, a: Wire, b: Wire) -> Wire {
        let (a, b) = (a.min(b), a.max(b));
        if a == Wire::FALSE || a == !b || self.is_full() {
            return Wire::FALSE;
        } else if a == Wire::TRUE || a == b {
            return b;
        }
        *self.known.entry([a, b]).or_insert_with(|| {
            self.gates.push([a, b]);
            Wire(((self.inputs + self.gates.len()) as u32) << 1)
        })
    }

    pub fn open(&mut self) -> Wire {
        self.gates.push([Wire::FALSE; 2]);
        Wire(((self.inputs + self.gates.len()) as u32) << 1)
    }

    pub fn ceiling(&mut self, ceiling: Ceiling) -> Wire {
        let wire = self.ceilings.get(&ceiling).copied().unwrap_or_else(|| self.open());
        *self.ceilings.entry(ceiling).or_insert(wire)
    }

    /// Each comes after its operands.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node> + ExactSizeIterator {
        (0..1 + self.inputs + self.gates.len()).map(|node| self.node(node))
    }

    pub fn node(&self, node: usize) -> Node {
        match node.checked_sub(1 + self.inputs).map(|gate| self.gates[gate]) {
            None => Node::Input,
            Some([Wire::FALSE, _]) => Node::Open,
            Some(operands) => Node::And(operands),
        }
    }

    pub fn or(&mut self, a: Wire, b: Wire) -> Wire {
        !self.and(!a, !b)
    }

    pub fn any(&mut self, wires: impl IntoIterator<Item = Wire>) -> Wire {
        wires.into_iter().fold(Wire::FALSE, |any, wire| self.or(any, wire))
    }

    pub fn select(&mut self, condition: Wire, then: Wire, otherwise: Wire) -> Wire {
        if then == otherwise {
            return then;
        }
        let (a, b) = (self.and(condition, then), self.and(!condition, otherwise));
        self.or(a, b)
    }

    pub fn differ(&mut self, a: Wire, b: Wire) -> Wire {
        self.select(a, !b, b)
    }

    /// Keeps the gates that these wires depend on.
    pub fn program(&self, outputs: impl IntoIterator<Item = Wire>) -> Program {
        let first = 1 + self.inputs;
        let mut is_live = vec![false; first + self.gates.len()];
        outputs.into_iter().for_each(|wire| is_live[wire.node()] = true);
        for (index, gate) in self.gates.iter().enumerate().rev() {
            if is_live[first + index] {
                gate.iter().for_each(|wire| is_live[wire.node()] = true);
            }
        }
        let (mut slots, mut gates) = ((0..first as u32).collect::<Vec<_>>(), Vec::new());
        for (gate, &is_live) in self.gates.iter().zip(&is_live[first..]) {
            slots.push((first + gates.len()) as u32);
            gates.extend(is_live.then(|| gate.map(|w| Wire(slots[w.node()] << 1 | w.0 & 1))));
        }
        Program { first, gates, slots }
    }
}

pub struct Program {
    first: usize,
    gates: Vec<[Wire; 2]>,
    /// Where the value of each node of the circuit is kept.
    slots: Vec<u32>,
}

/// The values of a program's outputs on a batch of states.
pub struct Signals<'a> {
    program: &'a Program,
    values: Vec<Lanes>,
    present: Lanes,
}

impl Program {
    pub fn size(&self) -> usize {
        self.first + self.gates.len()
    }

    pub fn signals(&self) -> Signals<'_> {
        Signals { program: self, values: vec![Lanes::NONE; self.size()], present: Lanes::NONE }
    }
}

impl Signals<'_> {
    /// Each state takes `stride` words, and has a lane.
    pub fn run(&mut self, states: &[u64], stride: usize) {
        let inputs = &mut self.values[1..self.program.first];
        inputs.fill(Lanes::NONE);
        for (lane, state) in states.chunks_exact(stride).enumerate() {
            for (&word, inputs) in state.iter().zip(inputs.chunks_mut(64)) {
                let mut bits = word;
                while bits != 0 {
                    inputs[bits.trailing_zeros() as usize].set(lane);
                    bits &= bits - 1;
                }
            }
        }
        self.present = Lanes::first(states.len() / stride);
        propagate(self.program, &mut self.values);
    }

    #[inline(always)]
    pub fn at(&self, output: Wire, lane: usize) -> bool {
        self.values[self.program.slots[output.node()] as usize].get(lane) != output.is_negated()
    }

    #[inline(always)]
    pub fn get(&self, output: Wire) -> Lanes {
        let value = self.values[self.program.slots[output.node()] as usize];
        (value ^ Lanes::splat(output.is_negated())) & self.present
    }
}

#[allow(unsafe_code, reason = "the macro calls the version that the processor supports")]
#[multiversion::multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn propagate(program: &Program, values: &mut [Lanes]) {
    for (&[a, b], slot) in program.gates.iter().zip(program.first..) {
        values[slot] = (values[a.node()] ^ Lanes::splat(a.is_negated()))
            & (values[b.node()] ^ Lanes::splat(b.is_negated()));
    }
}
