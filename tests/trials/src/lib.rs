//! The protocols that `QUORATE_TRIAL` asks for: `random FIRST END` or `mutants FIRST END`.

// Their generated tests would fail.
#![cfg(not(test))]

use quorate::prelude::*;

pub const TRIAL: &str = env!("TRIAL");

#[sort]
pub struct Node;

#[sort(ordered)]
pub struct Slot;

#[data]
pub enum Colour {
    Red,
    Green,
    Blue,
}

#[data]
pub enum Message {
    Ping,
    Vote(Node),
    Fill { slot: Slot, is_firm: bool },
}

#[data]
pub struct Record {
    pub is_on: bool,
    pub count: u8,
}

#[spec(decreases = n)]
pub fn triangle(n: Nat) -> Nat {
    if n == 0 { 0 } else { n + triangle(n - 1) }
}

/// The check is the same protocol with one fault.
#[protocol]
#[check(faulty, set(LIMIT = 1))]
pub mod seeded {
    use super::*;

    const LIMIT: u8 = 2;

    #[state]
    pub struct State {
        level: Map<Node, u8>,
    }

    impl State {
        #[init]
        pub fn new() -> Self {
            Self { level: Map::from_fn(|_| 0) }
        }

        #[action]
        pub fn lift(&mut self, n: Node) {
            require!(self.level[n] < LIMIT);
            self.level[n] += 1;
        }

        #[invariant]
        pub fn is_low(&self) -> bool {
            self.level.values().all(|level| level < 3)
        }
    }
}

/// The same in rounds.
#[protocol]
#[check(faulty, set(SHARE = 3))]
pub mod seeded_rounds {
    use super::*;

    const SHARE: Nat = 2;

    #[params]
    pub struct Group {
        #[processes]
        n: Nat,
    }

    #[process]
    pub struct Process {
        vote: bool,
        has_won: bool,
    }

    impl Process {
        #[init]
        pub fn new(vote: bool) -> Self {
            Self { vote, has_won: false }
        }

        #[send]
        pub fn send(&self) -> bool {
            self.vote
        }

        #[round]
        pub fn tally(&mut self, heard: &Counts<bool>, group: &Group) {
            self.has_won = SHARE * heard[self.vote] > group.n;
        }
    }

    #[invariant]
    pub fn agreement(all: &Counts<Process>) -> bool {
        all.count(|p| p.has_won && p.vote) == 0 || all.count(|p| p.has_won && !p.vote) == 0
    }
}

#[allow(warnings, arithmetic_overflow, unconditional_panic, clippy::all)]
mod generated {
    use super::*;

    include!(concat!(env!("OUT_DIR"), "/generated.rs"));
}

pub use generated::{MUTANTS, RANDOM};
