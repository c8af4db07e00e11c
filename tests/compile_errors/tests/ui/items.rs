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

    static SHARED: Nat = 0;
    trait Step {}
    impl Drop for State {
        fn drop(&mut self) {}
    }
    pub struct Plain;
    #[data]
    pub struct Wrapper<T>(T);
    #[data]
    pub enum Numbered {
        First = 2,
    }
    #[sort]
    pub struct Id(u8);

    impl State {
        #[init]
        pub fn new() -> Self {
            Self { nodes: Set::new(), count: 0 }
        }
    }
}

fn main() {}
