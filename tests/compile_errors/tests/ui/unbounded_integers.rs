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
            let limit = Nat::MAX;
            let wrapped = self.count.wrapping_add(1);
            let checked = self.count.checked_add(1);
            let narrow = self.count as u8;
            let masked = self.count & 1;
        }
    }
}

fn main() {}
