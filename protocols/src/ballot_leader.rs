use quorate::prelude::*;

/// One ballot for a leader: each process picks a bidder that it has heard, and elects one that most have picked.
///
/// Counts know no identities. So this follows any two candidates, and lets each pick be arbitrary.
#[protocol]
pub mod ballot_leader {
    use super::*;

    #[params]
    pub struct Group {
        #[processes]
        n: Nat,
    }

    #[data]
    pub enum Candidate {
        First,
        Second,
    }

    #[process]
    pub struct Process {
        /// `None` for any other candidate, or for none.
        pick: Option<Candidate>,
        leader: Option<Candidate>,
        has_picked: bool,
    }

    impl Process {
        #[init]
        pub fn new() -> Self {
            Self { pick: None, leader: None, has_picked: false }
        }

        pub fn bid(&self) {}

        /// A second ballot would be unsafe, so a pick is final.
        #[round(1, send = bid)]
        pub fn choose(&mut self, _bids: &Counts<()>, lowest_bidder: Option<Candidate>) {
            if !self.has_picked {
                self.pick = lowest_bidder;
                self.has_picked = true;
            }
        }

        pub fn picked(&self) -> Option<Candidate> {
            self.pick
        }

        #[round(2, send = picked)]
        pub fn elect(&mut self, heard: &Counts<Option<Candidate>>, group: &Group) {
            if 2 * heard[Some(Candidate::First)] > group.n {
                self.leader = Some(Candidate::First);
            } else if 2 * heard[Some(Candidate::Second)] > group.n {
                self.leader = Some(Candidate::Second);
            }
        }

        #[reachable]
        pub fn has_elected(&self) -> bool {
            self.leader.is_some()
        }
    }

    #[invariant]
    pub fn one_leader(all: &Counts<Process>) -> bool {
        all.count(|p| p.leader == Some(Candidate::First)) == 0
            || all.count(|p| p.leader == Some(Candidate::Second)) == 0
    }
}
