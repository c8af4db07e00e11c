//! The states that have been seen, whole, so that no collision can hide one.

use std::sync::Mutex;

use itertools::Itertools;

use crate::threads;

/// The same on every machine, so that the order of the states is.
const SHARDS: usize = 64;
/// In the last word of a slot. No state has it.
const VACANT: u64 = u64::MAX;
/// Below this many words, threads cost more than they save.
const PARALLEL_WORDS: usize = 1 << 15;

fn hash(state: &[u64]) -> u64 {
    state.iter().fold(0, |hash, word| {
        let wide = u128::from(hash ^ word ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
        (wide as u64 ^ (wide >> 64) as u64).wrapping_mul(0xd6e8_feb8_6659_fd93).rotate_left(32)
    })
}

/// An open table whose keys are a number of words that is known only at run time.
struct Shard {
    slots: Vec<u64>,
    mask: usize,
    count: usize,
}

impl Shard {
    fn new(capacity: usize, stride: usize) -> Self {
        Self { slots: vec![VACANT; capacity * stride], mask: capacity - 1, count: 0 }
    }

    #[inline(always)]
    fn insert(&mut self, state: &[u64]) -> bool {
        let (stride, mut position) = (state.len(), hash(state) as usize);
        loop {
            let slot = &mut self.slots[(position & self.mask) * stride..][..stride];
            if slot.iter().zip(state).all(|(a, b)| a == b) {
                return false;
            } else if slot[stride - 1] == VACANT {
                slot.copy_from_slice(state);
                self.count += 1;
                return true;
            }
            position += 1;
        }
    }

    #[inline(always)]
    fn insert_all(&mut self, states: &[u64], stride: usize, new: &mut Vec<u64>) {
        for state in states.chunks_exact(stride) {
            if self.insert(state) {
                new.extend_from_slice(state);
                if 5 * self.count > 3 * self.mask {
                    self.grow(stride);
                }
            }
        }
    }

    fn grow(&mut self, stride: usize) {
        let old = std::mem::replace(self, Self::new(2 * (self.mask + 1), stride));
        for state in old.slots.chunks_exact(stride).filter(|slot| slot[stride - 1] != VACANT) {
            self.insert(state);
        }
    }
}

/// States that are sorted by the shard that they belong in.
pub struct Sorted(Vec<Vec<u64>>);

impl Sorted {
    pub fn new(states: &[u64], stride: usize) -> Self {
        let mut parts =
            (0..SHARDS).map(|_| Vec::with_capacity(states.len() / (SHARDS * 3 / 4))).collect_vec();
        let shard = |state: &[u64]| (hash(state) >> (64 - SHARDS.ilog2())) as usize;
        match stride {
            1 => states.iter().for_each(|&state| parts[shard(&[state])].push(state)),
            _ => states
                .chunks_exact(stride)
                .for_each(|state| parts[shard(state)].extend_from_slice(state)),
        }
        Self(parts)
    }

    pub fn words(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }
}

pub struct Store {
    shards: Vec<(usize, Mutex<Shard>)>,
    stride: usize,
}

impl Store {
    pub fn new(stride: usize) -> Self {
        Self {
            shards: (0..SHARDS).map(|index| (index, Mutex::new(Shard::new(8, stride)))).collect(),
            stride,
        }
    }

    /// Gives the states that are new.
    pub fn insert(&self, batches: &[Sorted], cores: usize) -> Vec<u64> {
        let is_large = batches.iter().map(Sorted::words).sum::<usize>() >= PARALLEL_WORDS;
        let insert = |(index, shard): &(usize, Mutex<Shard>)| {
            let (mut shard, mut new) =
                (shard.lock().expect("no thread panics with the lock"), Vec::new());
            for Sorted(parts) in batches {
                // The usual strides get code of their own.
                match self.stride {
                    1 => shard.insert_all(&parts[*index], 1, &mut new),
                    2 => shard.insert_all(&parts[*index], 2, &mut new),
                    stride => shard.insert_all(&parts[*index], stride, &mut new),
                }
            }
            new
        };
        threads::map_on(if is_large { cores } else { 1 }, &self.shards, insert).concat()
    }

    pub fn bytes(&self) -> usize {
        self.shards
            .iter()
            .map(|(_, shard)| 8 * shard.lock().expect("no thread panics with the lock").slots.len())
            .sum()
    }
}
