use quorate::prelude::*;

/// UniformVoting, by Charron-Bost and Schiper: consensus on a bit in phases of two rounds.
///
/// It needs any two processes to hear a common sender. This model assumes more: each hears a majority.
#[protocol]
pub mod uniform_voting {
    use super::*;

    #[params]
    pub struct Group {
        #[processes]
        n: Nat,
    }

    #[process]
    pub struct Process {
        estimate: bool,
        vote: Option<bool>,
        decided: Option<bool>,
    }

    fn is_majority(messages: Nat, group: &Group) -> bool {
        2 * messages > group.n
    }

    impl Process {
        #[init]
        pub fn new(input: bool) -> Self {
            Self { estimate: input, vote: None, decided: None }
        }

        pub fn suggestion(&self) -> bool {
            self.estimate
        }

        /// Adopts the least value heard, and votes for it if there was no other.
        #[round(1, send = suggestion)]
        pub fn compare(&mut self, heard: &Counts<bool>, group: &Group) {
            require!(is_majority(heard.total(), group));
            self.estimate = heard[false] == 0;
            if heard[!self.estimate] == 0 {
                self.vote = Some(self.estimate);
            }
        }

        pub fn ballot(&self) -> (bool, Option<bool>) {
            (self.estimate, self.vote)
        }

        /// Adopts a vote if there was one, and decides if all that it heard voted alike.
        #[round(2, send = ballot)]
        pub fn conclude(&mut self, heard: &Counts<(bool, Option<bool>)>, group: &Group) {
            require!(is_majority(heard.total(), group));
            self.estimate = if heard.count(|(_, vote)| vote.is_some()) > 0 {
                heard.count(|(_, vote)| vote == Some(true)) > 0
            } else {
                heard.count(|(estimate, _)| !estimate) == 0
            };
            if heard.count(|(_, vote)| vote != Some(self.estimate)) == 0 {
                self.decided = Some(self.estimate);
            }
            self.vote = None;
        }

        #[invariant(step)]
        pub fn irrevocable(&self, next: &Self) -> bool {
            self.decided.is_none() || next.decided == self.decided
        }
    }

    #[invariant]
    pub fn agreement(all: &Counts<Process>) -> bool {
        all.count(|p| p.decided == Some(true)) == 0 || all.count(|p| p.decided == Some(false)) == 0
    }
}
