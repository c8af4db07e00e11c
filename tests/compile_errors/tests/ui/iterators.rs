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
            let size = self.nodes.len();
            let first = self.nodes.iter().next();
            let members = self.nodes.iter();
            let all = forall(|m| self.nodes.contains(&m));
        }
    }
}

fn main() {}
