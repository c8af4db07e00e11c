#![allow(warnings)]
use quorate::prelude::*;

impl std::ops::Add for model::Node {
    type Output = Self;
    fn add(self, _: Self) -> Self { self }
}

impl std::ops::BitOrAssign<bool> for model::Node {
    fn bitor_assign(&mut self, _: bool) {}
}

impl PartialEq<Nat> for model::Node {
    fn eq(&self, _: &Nat) -> bool { true }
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

        #[action]
        pub fn act(&mut self, n: Node) {
            let mut flags = n;
            flags |= true;
            let sum = n + n;
            let same = n == self.count;
        }
    }
}

fn main() {}
