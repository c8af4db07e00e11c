#![allow(warnings)]
use quorate::prelude::*;

fn outside<T>(_: T) {}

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
            outside(n);
            self.count.pow(2);
            println!("{n:?}");
            debug_assert!(true);
        }
    }
}

fn main() {}
