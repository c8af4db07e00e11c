//! The greatest constants that each clock can meet before it is next set, by discrete state.
//!
//! A cell is a small part of the state, such as the location of one process. The circuit is run with one
//! cell known and the rest unknown, which shows the bounds that matter there, and where the cell and the
//! clocks can go. Each cell gives limits that are safe on their own, so a state takes the least of them.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::super::circuit::{Circuit, Node, Wire};
use super::dbm::{Constraint, UNREAD};

/// A step that leaves more bits of a cell unknown is taken to lead to any value of it.
const MAX_UNKNOWN_BITS: u32 = 3;

/// As a lower bound, and as an upper one.
pub type Horizon = [i32; 2];

/// What a step does, as wires.
pub struct Effect<'a> {
    pub fires: Wire,
    pub bits: &'a [Wire],
    /// For each clock from 1: when it becomes which clock plus what.
    pub clocks: Vec<Vec<(Wire, usize, i32)>>,
}

pub struct Horizons {
    /// For each clock from 1: cells, with a horizon for each value.
    tables: Vec<Vec<(Range<usize>, Vec<Horizon>)>>,
}

/// One value of one cell.
#[derive(Clone)]
struct Row {
    horizons: Vec<Horizon>,
    steps: Vec<Flow>,
}

/// The next value of a cell if it is known, and each clock with one that it may come from and the offset.
type Flow = (Option<usize>, Vec<(usize, usize, i32)>);

/// For each node, the lanes in which it can be true and those in which it can be false.
struct Ternary(Vec<[u64; 2]>);

impl Ternary {
    fn new(circuit: &Circuit, lanes: &[(&Range<usize>, usize)]) -> Self {
        let mut values = Self(vec![[u64::MAX; 2]; circuit.nodes().len()]);
        values.0[0][0] = 0;
        for (lane, (cell, value)) in lanes.iter().enumerate() {
            for bit in (*cell).clone() {
                values.0[1 + bit][value >> (bit - cell.start) & 1] &= !(1 << lane);
            }
        }
        for (index, node) in circuit.nodes().enumerate() {
            if let Node::And([a, b]) = node {
                values.0[index] = [values.can(a) & values.can(b), values.can(!a) | values.can(!b)];
            }
        }
        values
    }

    fn can(&self, wire: Wire) -> u64 {
        self.0[wire.node()][usize::from(wire.is_negated())]
    }

    /// For each node and sign: the lanes in which that could help to make one of these true.
    fn relevance(&self, circuit: &Circuit, seeds: impl Iterator<Item = (Wire, u64)>) -> Self {
        let mut wanted = vec![[0; 2]; self.0.len()];
        let want = |wanted: &mut [[u64; 2]], wire: Wire, lanes: u64| {
            wanted[wire.node()][usize::from(wire.is_negated())] |=
                lanes & self.can(wire) & self.can(!wire);
        };
        seeds.for_each(|(wire, lanes)| want(&mut wanted, wire, lanes));
        for (index, node) in circuit.nodes().enumerate().rev() {
            if let (Node::And(operands), [plain, negated]) = (node, wanted[index]) {
                for operand in operands {
                    want(&mut wanted, operand, plain);
                    want(&mut wanted, !operand, negated);
                }
            }
        }
        Self(wanted)
    }
}

impl Horizons {
    /// `tests` matter when they are true. With `is_exact`, every bound counts both ways.
    pub fn new(
        circuit: &Circuit,
        (bounds, clocks): (&FxHashMap<usize, Constraint>, usize),
        cells: &[Range<usize>],
        (effects, tests): (&[Effect], &[Wire]),
        is_exact: bool,
    ) -> Self {
        // The first is empty, and gives the horizons that hold everywhere.
        let cells = [&[Range::default()], cells].concat();
        let lanes =
            cells.iter().flat_map(|cell| (0..1 << cell.len()).map(move |value| (cell, value)));
        let mut rows = Vec::new();
        for lanes in lanes.collect_vec().chunks(64) {
            let values = Ternary::new(circuit, lanes);
            let outputs = effects.iter().flat_map(|effect| {
                let choices = effect.clocks.iter().flatten().map(|(when, ..)| when);
                let fires = values.can(effect.fires);
                effect
                    .bits
                    .iter()
                    .chain(choices)
                    .flat_map(move |&wire| [(wire, fires), (!wire, fires)])
            });
            let wanted = values
                .relevance(circuit, tests.iter().map(|&test| (test, u64::MAX)).chain(outputs));
            for (lane, &(cell, value)) in lanes.iter().enumerate() {
                let mut horizons = vec![[UNREAD; 2]; clocks];
                for (&node, ceiling) in bounds {
                    let [as_upper, as_lower] = wanted.0[node].map(|lanes| lanes >> lane & 1 == 1);
                    let sides =
                        if is_exact { [as_lower | as_upper; 2] } else { [as_lower, as_upper] };
                    for (own, _) in horizons[usize::from(ceiling.left) - 1]
                        .iter_mut()
                        .zip(sides)
                        .filter(|side| side.1)
                    {
                        *own = ceiling.constant().max(*own);
                    }
                }
                rows.push(Row {
                    horizons,
                    steps: steps(effects, cell, value, |wire| values.can(wire) >> lane & 1 == 1),
                });
            }
        }
        let (mut tables, mut rows) = (vec![Vec::new(); clocks], rows.into_iter());
        for cell in cells {
            let settled = settle(rows.by_ref().take(1 << cell.len()).collect(), clocks);
            for (clock, own) in tables.iter_mut().enumerate() {
                let table = settled.iter().map(|row| row.horizons[clock]).collect_vec();
                let helps = |(_, everywhere): &(_, Vec<Horizon>)| {
                    table.iter().any(|own| own[0] < everywhere[0][0] || own[1] < everywhere[0][1])
                };
                if own.first().is_none_or(helps) {
                    own.push((cell.clone(), table));
                }
            }
        }
        Self { tables }
    }

    /// For each clock from 1.
    #[inline(always)]
    pub fn of(&self, state: &[u64]) -> impl Iterator<Item = Horizon> {
        let value = |cell: &Range<usize>| {
            let (word, next) =
                (cell.start / 64, state.get(cell.start / 64 + 1).copied().unwrap_or(0));
            ((u128::from(next) << 64 | u128::from(state[word])) >> (cell.start % 64)) as usize
                & ((1 << cell.len()) - 1)
        };
        self.tables.iter().map(move |tables| {
            let all = tables.iter().map(|(cell, table)| table[value(cell)]);
            all.fold([i32::MAX; 2], |a, b| [a[0].min(b[0]), a[1].min(b[1])])
        })
    }
}

fn steps(
    effects: &[Effect],
    cell: &Range<usize>,
    value: usize,
    can: impl Fn(Wire) -> bool,
) -> Vec<Flow> {
    let mut steps = Vec::new();
    for effect in effects.iter().filter(|effect| can(effect.fires)) {
        let bits = |sign| {
            let wires = effect.bits[cell.clone()].iter().rev();
            wires.fold(0usize, |bits, wire| bits << 1 | usize::from(can(wire.with_sign(sign))))
        };
        let (ones, zeros) = (bits(true), bits(false));
        let mut flows = Vec::new();
        for (clock, sources) in effect.clocks.iter().enumerate() {
            let possible = sources.iter().filter(|&&(when, source, _)| source != 0 && can(when));
            flows.extend(possible.map(|&(_, source, offset)| (clock, source - 1, offset)));
        }
        let is_idle =
            |next| next == value && flows.iter().all(|(clock, source, _)| clock == source);
        if (ones & zeros).count_ones() > MAX_UNKNOWN_BITS {
            steps.push((None, flows));
            continue;
        }
        let open = ones & zeros;
        let parts =
            std::iter::successors(Some(open), |&part| (part > 0).then(|| (part - 1) & open));
        let targets = parts.map(|part| part | (ones & !zeros)).filter(|&next| !is_idle(next));
        steps.extend(targets.map(|next| (Some(next), flows.clone())));
    }
    steps.into_iter().unique().collect()
}

/// Passes each horizon back over the steps that keep its clock.
fn settle(mut rows: Vec<Row>, clocks: usize) -> Vec<Row> {
    let (mut anywhere, mut has_changed) = (vec![[UNREAD; 2]; clocks], true);
    while std::mem::take(&mut has_changed) {
        let mut raise = |own: &mut Horizon, later: Horizon, offset: i32| {
            for (own, later) in own.iter_mut().zip(later).filter(|(_, later)| *later != UNREAD) {
                let raised = (later - offset).max(0).max(*own);
                has_changed |= std::mem::replace(own, raised) != raised;
            }
        };
        for index in (0..rows.len()).rev() {
            let mut own = rows[index].horizons.clone();
            for (next, flows) in &rows[index].steps {
                let later = next.map_or(&anywhere, |next| &rows[next].horizons);
                flows.iter().for_each(|&(clock, source, offset)| {
                    raise(&mut own[source], later[clock], offset)
                });
            }
            anywhere.iter_mut().zip(&own).for_each(|(all, own)| raise(all, *own, 0));
            rows[index].horizons = own;
        }
    }
    rows
}
