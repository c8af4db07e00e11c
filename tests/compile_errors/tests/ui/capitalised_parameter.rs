#![allow(warnings)]
use quorate::prelude::*;

#[protocol]
mod model {
    use super::*;

    #[state]
    pub struct State {
        count: Nat,
    }

    impl State {
        #[init]
        pub fn new(N: Nat) -> Self {
            Self { count: N }
        }
    }
}

fn main() {}
