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
            let all = forall(|m: Node| {
                require!(m == n);
                true
            });
        }

        fn checked(&self) -> bool {
            require!(self.count > 0);
            true
        }

        #[invariant]
        fn holds(&self) -> bool {
            self.checked() && (0..self.count).max().is_none()
        }
    }
}

fn main() {}
