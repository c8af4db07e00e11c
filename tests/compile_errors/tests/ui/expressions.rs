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
            let name = "text";
            let ratio = 0.5;
            let list = [n, n];
            let test = |m: Node| m == n;
            let moved = Some(n).map(move |m| m == n);
            let range = 0..3;
            let later: Nat;
            let shifted = self.count << 1;
            let raw = unsafe { 1 };
            (self.count, _) = (1, 2);
            use std::cmp::max;
        }
    }
}

fn main() {}
