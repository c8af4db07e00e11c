use quorate::prelude::*;

#[data]
struct Ballot {
    round: Nat,
}

impl std::ops::Deref for Ballot {
    type Target = Nat;

    fn deref(&self) -> &Nat {
        &self.round
    }
}

fn main() {}
