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

    fn even(n: Nat) -> bool {
        n == 0 || odd(n - 1)
    }

    fn odd(n: Nat) -> bool {
        n != 0 && even(n - 1)
    }

    impl State {
        #[init]
        pub fn new() -> Self {
            Self { nodes: Set::new(), count: 0 }
        }
    }
}

fn main() {}
