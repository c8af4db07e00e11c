#![allow(warnings)]
use quorate::prelude::*;

fn forall<F>(_: F) -> bool {
    true
}

#[protocol]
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

        #[action]
        pub fn act(&mut self, n: Node) {
            require!(forall(|m: Node| m == n));
        }
    }
}

fn main() {}
