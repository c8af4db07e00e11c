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

    #[cfg(test)]
    const LIMIT: Nat = 1;

    impl State {
        #[init]
        pub fn new() -> Self {
            Self { nodes: Set::new(), count: 0 }
        }

        #[action]
        pub fn act(&mut self, n: Node) {
            #[cfg(test)]
            let debug = true;
            let release = cfg!(test);
            require!({ #[cfg(test)] let hidden = true; true });
        }
    }
}

fn main() {}
