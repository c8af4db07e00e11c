#![allow(warnings)]
use quorate::prelude::*;

impl model::Node {
    fn clone(&self) -> Self { *self }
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
    }
}

fn main() {}
