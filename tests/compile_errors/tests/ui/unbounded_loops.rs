#![allow(warnings)]
use quorate::prelude::*;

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
            while self.count > 0 {}
            loop {}
            'outer: for m in Node::all() {}
        }
    }
}

fn main() {}
