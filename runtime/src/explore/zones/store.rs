//! The zones that have been reached. Those of one discrete state do not include each other.

#![allow(unsafe_code, reason = "`multiversion` calls the version that the processor supports")]

use std::hash::BuildHasher;

use hashbrown::HashTable;
use multiversion::multiversion;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::dbm::{Dbm, Narrow, is_within};
use super::place::Place;

/// The same on every machine, so that the order of the search is.
pub const SHARDS: u32 = 16;

/// Gives each discrete state a number.
pub struct Numbering {
    stride: usize,
    pub words: Vec<u64>,
    table: HashTable<u32>,
}

impl Numbering {
    pub fn new(stride: usize) -> Self {
        Self { stride, words: Vec::new(), table: HashTable::new() }
    }

    pub fn state(&self, number: u32) -> &[u64] {
        &self.words[number as usize * self.stride..][..self.stride]
    }

    pub fn number(&mut self, state: &[u64]) -> u32 {
        let Self { stride, words, table } = self;
        let of = |number: &u32| &words[*number as usize * *stride..][..*stride];
        let (hash, next) = (|state: &[u64]| FxBuildHasher.hash_one(state), table.len() as u32);
        let entry =
            table.entry(hash(state), |known| of(known).iter().eq(state), |known| hash(of(known)));
        let number = *entry.or_insert(next).get();
        words.extend(state.iter().filter(|_| number == next));
        number
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Waiting,
    Expanded,
    /// A larger zone has taken its place, and its matrix is gone.
    Covered,
}

/// A node's number is its position in its shard times [`SHARDS`], plus the shard.
#[derive(Clone, Copy)]
pub struct Node {
    pub state: u32,
    /// The node that it came from, or [`Node::ROOT`], and the ordinal of the edge.
    pub origin: (u32, u32),
    pub matrix: u32,
    pub status: Status,
}

impl Node {
    pub const ROOT: u32 = u32::MAX;
}

#[derive(Clone, Copy)]
struct Entry {
    signature: u64,
    matrix: u32,
    node: u32,
}

/// The zones of the states whose numbers have one remainder.
pub struct Shard<T> {
    pub nodes: Vec<Node>,
    by_state: Vec<SmallVec<[Entry; 1]>>,
    arena: Vec<T>,
    /// By the number of rows.
    vacant: Vec<Vec<u32>>,
    pub states: u64,
    pub zones: u64,
    /// In steps of a few nanoseconds.
    pub work: u64,
    candidate: Vec<T>,
}

impl<T: Narrow> Shard<T> {
    pub fn new(clocks: usize) -> Self {
        let vacant = vec![Vec::new(); clocks + 2];
        Self {
            nodes: vec![],
            by_state: vec![],
            arena: vec![],
            vacant,
            states: 0,
            zones: 0,
            work: 0,
            candidate: vec![],
        }
    }

    pub fn matrix(&self, node: &Node, size: usize) -> &[T] {
        &self.arena[node.matrix as usize..][..size * size]
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.arena[..])
            + size_of_val(&self.by_state[..])
            + self.nodes.len() * (size_of::<Node>() + size_of::<Entry>())
    }

    #[inline(always)]
    fn narrow(&mut self, zone: &Dbm) -> u64 {
        self.candidate.clear();
        self.candidate.extend(zone.bounds.iter().map(|&bound| T::narrow(bound)));
        zone.signature()
    }
}

/// Stores a zone, unless one that is stored includes it. That is asked before it is extrapolated, which
/// spares most zones the work. Gives its position, and whether it covers one that was expanded.
#[multiversion(targets("x86_64+avx2"))]
pub fn insert<T: Narrow>(
    shard: &mut Shard<T>,
    node: Node,
    place: &Place,
    zone: &mut Dbm,
) -> Option<(u32, bool)> {
    let (slot, area) = ((node.state / SHARDS) as usize, zone.bounds.len());
    if shard.by_state.len() <= slot {
        shard.by_state.resize(slot + 1, SmallVec::new());
    }
    shard.work += (20 + area + shard.by_state[slot].len() / 2) as u64;
    if shard.by_state[slot].is_empty() {
        shard.states += 1;
    } else {
        let signature = shard.narrow(zone);
        for entry in shard.by_state[slot].iter().rev() {
            if entry.signature & !signature == 0
                && is_within(&shard.candidate, &shard.arena[entry.matrix as usize..][..area])
            {
                return None;
            }
        }
    }
    place.extrapolate(zone);
    let (signature, mut outdates) = (shard.narrow(zone), false);
    let Shard { nodes, by_state, arena, vacant, zones, candidate, work, .. } = shard;
    *work += (area * zone.size / 4) as u64;
    let entries = &mut by_state[slot];
    for position in (0..entries.len()).rev() {
        let entry = entries[position];
        if signature & !entry.signature == 0
            && is_within(&arena[entry.matrix as usize..][..area], candidate)
        {
            outdates |= std::mem::replace(&mut nodes[entry.node as usize].status, Status::Covered)
                == Status::Expanded;
            vacant[zone.size].push(entries.swap_remove(position).matrix);
            *zones -= 1;
        }
    }
    let matrix = vacant[zone.size].pop().unwrap_or_else(|| {
        arena.extend_from_slice(candidate);
        u32::try_from(arena.len() - area).expect("the limit on memory is lower")
    });
    arena[matrix as usize..][..area].copy_from_slice(candidate);
    entries.push(Entry { signature, matrix, node: nodes.len() as u32 });
    nodes.push(Node { matrix, ..node });
    *zones += 1;
    Some((nodes.len() as u32 - 1, outdates))
}
