#![allow(warnings)]
use quorate::prelude::*;

#[protocol(engine = magic)]
#[check(small, sizes(Node = 0))]
#[check(other, set(MISSING = 1), expect = violated(nothing))]
#[check(twice, fuel = 1, fuel = 2)]
#[check(unknown, speed = 1)]
mod model {
    use super::*;

    #[sort]
    pub struct Node;

    #[state]
    pub struct State {
        nodes: Set<Node>,
        count: Nat,
    }

    impl State {
        #[init]
        pub fn new() -> Self {
            Self { nodes: Set::new(), count: 0 }
        }
    }
}

fn main() {}
