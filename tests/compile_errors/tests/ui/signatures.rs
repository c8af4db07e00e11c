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
        fn look(&self) {}
        #[invariant]
        fn holds(&self, n: Node) -> bool { true }
        #[invariant(step)]
        fn moves(&self) -> bool { true }
        #[init]
        fn other() -> Self { Self::new() }
        fn generic<T>(&self) {}
        fn max(&self) {}
        #[no_mangle]
        fn exported(&self) {}
    }
}

fn main() {}
