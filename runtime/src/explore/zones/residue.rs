//! The part of a circuit that a discrete state leaves open, and the cases in which it is true.
//!
//! Cases may overlap. So each has only constraints that the formula has, with the same signs, and
//! those are the ones that extrapolation respects.

use rustc_hash::FxHashMap;

use super::super::circuit::{Circuit, Node, Signals, Wire};
use super::dbm::Constraint;

/// The most parts that are visited for one formula in one state.
const MAX_VISITS: usize = 1 << 20;

/// A part by its position, or its negation.
#[derive(Clone, Copy, PartialEq)]
pub struct Literal(u32);

impl std::ops::Not for Literal {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

#[derive(Clone, Copy)]
enum Part {
    Settled,
    Bound(Constraint),
    Choice,
    And(Literal, Literal),
}

#[derive(Default)]
pub struct Residue {
    parts: Vec<Part>,
    /// For each literal: the states in which it can be true.
    possible: Vec<Wire>,
    by_node: FxHashMap<usize, Literal>,
    is_open: Vec<bool>,
    bounds: FxHashMap<usize, Constraint>,
}

impl Residue {
    /// `bounds` says which of the open nodes are bounds on clocks. The others are free choices.
    pub fn new(circuit: &Circuit, bounds: FxHashMap<usize, Constraint>) -> Self {
        let mut is_open = Vec::new();
        for node in circuit.nodes() {
            is_open.push(match node {
                Node::And(operands) => operands.iter().any(|wire| is_open[wire.node()]),
                leaf => matches!(leaf, Node::Open),
            });
        }
        Self { is_open, bounds, ..Self::default() }
    }

    pub fn is_open(&self, wire: Wire) -> bool {
        self.is_open[wire.node()]
    }

    pub fn literal(&mut self, circuit: &mut Circuit, wire: Wire) -> Literal {
        if wire.is_negated() {
            return !self.literal(circuit, !wire);
        } else if let Some(&known) = self.by_node.get(&wire.node()) {
            return known;
        }
        let (part, possible) = match circuit.node(wire.node()) {
            _ if !self.is_open(wire) => (Part::Settled, [wire, !wire]),
            Node::And(operands) => {
                let [a, b] = operands.map(|operand| self.literal(circuit, operand));
                let both = circuit.and(self.possible(a), self.possible(b));
                (Part::And(a, b), [both, circuit.or(self.possible(!a), self.possible(!b))])
            }
            _ => (
                self.bounds.get(&wire.node()).copied().map_or(Part::Choice, Part::Bound),
                [Wire::TRUE; 2],
            ),
        };
        let literal = Literal(self.possible.len() as u32);
        self.parts.push(part);
        self.possible.extend(possible);
        *self.by_node.entry(wire.node()).or_insert(literal)
    }

    #[inline(always)]
    pub fn possible(&self, literal: Literal) -> Wire {
        self.possible[literal.0 as usize]
    }

    /// What a program has to compute for these literals.
    pub fn wires(&self, literals: impl IntoIterator<Item = Literal>) -> Vec<Wire> {
        let (mut pending, mut wires) = (Vec::from_iter(literals), Vec::new());
        let mut is_seen = vec![false; self.parts.len()];
        while let Some(literal) = pending.pop() {
            if !std::mem::replace(&mut is_seen[literal.0 as usize / 2], true) {
                wires.extend([self.possible(literal), self.possible(!literal)]);
                if let Part::And(a, b) = self.parts[literal.0 as usize / 2] {
                    pending.extend([a, b]);
                }
            }
        }
        wires
    }
}

/// A search through the cases of one state of a batch.
pub struct Cases<'a> {
    residue: &'a Residue,
    signals: &'a Signals<'a>,
    lane: usize,
    is_assumed: Vec<bool>,
    /// Those of the present case.
    pub constraints: Vec<Constraint>,
    visits: usize,
    /// Whether some cases have been left out, for their number.
    pub has_overflowed: bool,
}

type Then<'t, 'a> = &'t mut dyn FnMut(&mut Cases<'a>);

impl<'a> Cases<'a> {
    pub fn new(residue: &'a Residue, signals: &'a Signals<'a>) -> Self {
        let is_assumed = vec![false; residue.possible.len()];
        Self {
            residue,
            signals,
            lane: 0,
            is_assumed,
            constraints: Vec::new(),
            visits: 0,
            has_overflowed: false,
        }
    }

    /// Whether the state or the present case says outright that it is true.
    #[inline(always)]
    pub fn is_certain(&self, literal: Literal) -> bool {
        self.is_assumed[literal.0 as usize]
            || !self.signals.at(self.residue.possible(!literal), self.lane)
    }

    /// Visits each case in which the literal is true, split further until it decides each of `outputs`.
    #[inline(always)]
    pub fn each(
        &mut self,
        lane: usize,
        literal: Literal,
        outputs: &[Literal],
        visit: Then<'_, 'a>,
    ) {
        (self.lane, self.visits) = (lane, 0);
        self.satisfy(literal, &mut |cases| cases.decide(outputs, visit));
    }

    fn decide(&mut self, outputs: &[Literal], then: Then<'_, 'a>) {
        let [first, rest @ ..] = outputs else { return then(self) };
        for literal in [*first, !*first] {
            self.satisfy(literal, &mut |cases| cases.decide(rest, then));
        }
    }

    fn is_exhausted(&mut self) -> bool {
        self.visits += 1;
        self.has_overflowed |= self.visits > MAX_VISITS;
        self.has_overflowed
    }

    /// Whether the present case makes it true.
    fn follows(&mut self, literal: Literal) -> bool {
        match self.residue.parts[literal.0 as usize / 2] {
            _ if self.is_certain(literal) => true,
            _ if self.is_certain(!literal) || self.is_exhausted() => false,
            Part::And(a, b) if literal.0 & 1 == 0 => self.follows(a) && self.follows(b),
            Part::And(a, b) => self.follows(!a) || self.follows(!b),
            _ => false,
        }
    }

    fn satisfy(&mut self, literal: Literal, then: Then<'_, 'a>) {
        if self.is_certain(literal) {
            return then(self);
        } else if self.is_certain(!literal) || self.is_exhausted() {
            return;
        }
        let is_plain = literal.0 & 1 == 0;
        self.is_assumed[literal.0 as usize] = true;
        match self.residue.parts[literal.0 as usize / 2] {
            Part::Bound(bound) => {
                self.constraints.push(if is_plain { bound } else { bound.opposite() });
                then(self);
                self.constraints.pop();
            }
            Part::And(a, b) if is_plain => self.satisfy(a, &mut |cases| cases.satisfy(b, then)),
            Part::And(a, b) if !self.follows(!a) && !self.follows(!b) => {
                self.satisfy(!a, then);
                self.satisfy(!b, then);
            }
            _ => then(self),
        }
        self.is_assumed[literal.0 as usize] = false;
    }
}
