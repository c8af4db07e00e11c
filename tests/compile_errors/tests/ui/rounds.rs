#![allow(warnings)]
use quorate::prelude::*;

#[protocol]
mod model {
    use super::*;

    #[params]
    pub struct Group {
        n: Nat,
    }

    #[process]
    pub struct Process {
        vote: bool,
    }

    impl Process {
        #[init]
        pub fn new(vote: bool) -> Self {
            Self { vote }
        }

        #[round(2)]
        pub fn update(&mut self, heard: &Counts<bool>) {}

        #[action]
        pub fn flip(&mut self) {}
    }
}

fn main() {}
