use quorate::prelude::*;

/// A(T,E), by Biely, Charron-Bost, Gaillard, Hutle, Schiper and Widder: consensus on a bit, where some of
/// the messages to each process are corrupted in each round.
#[protocol]
#[check(too_trusting, set(MARGIN = 1), expect = violated)]
pub mod corrupted_rounds {
    use super::*;

    /// A corrupted message is one fewer for a value, and one more for the other.
    const MARGIN: Nat = 2;

    #[params]
    pub struct Group {
        #[processes]
        n: Nat,
        #[corrupted]
        alpha: Nat,
        /// A process changes its vote only if it hears more messages than this.
        t: Nat,
        /// It decides on more equal ones than this.
        e: Nat,
    }

    impl Group {
        #[init]
        pub fn new(n: Nat, alpha: Nat, t: Nat, e: Nat) -> Self {
            require!(t < n && e < n && t + 2 * e >= 2 * (n + MARGIN * alpha));
            Self { n, alpha, t, e }
        }
    }

    #[process]
    pub struct Process {
        vote: bool,
        decided: Option<bool>,
    }

    impl Process {
        #[init]
        pub fn new(input: bool) -> Self {
            Self { vote: input, decided: None }
        }

        #[send]
        pub fn send(&self) -> bool {
            self.vote
        }

        #[round]
        pub fn update(&mut self, heard: &Counts<bool>, group: &Group) {
            if heard.total() > group.t {
                self.vote = heard[true] > heard[false];
                if heard[self.vote] > group.e {
                    self.decided = Some(self.vote);
                }
            }
        }
    }

    #[invariant]
    pub fn agreement(all: &Counts<Process>) -> bool {
        all.count(|p| p.decided == Some(true)) == 0 || all.count(|p| p.decided == Some(false)) == 0
    }
}
