use quorate::prelude::*;

/// The safety of Ben-Or's randomised consensus on a bit, where `f` processes may crash. The coin is a free choice.
#[protocol]
pub mod ben_or {
    use super::*;

    #[params]
    pub struct Group {
        #[processes]
        n: Nat,
        #[crashed]
        f: Nat,
    }

    impl Group {
        #[init]
        pub fn new(n: Nat, f: Nat) -> Self {
            require!(n > 2 * f);
            Self { n, f }
        }
    }

    #[process]
    pub struct Process {
        estimate: bool,
        proposal: Option<bool>,
        decided: Option<bool>,
    }

    impl Process {
        #[init]
        pub fn new(input: bool) -> Self {
            Self { estimate: input, proposal: None, decided: None }
        }

        pub fn report(&self) -> bool {
            self.estimate
        }

        #[round(1, send = report)]
        pub fn propose(&mut self, heard: &Counts<bool>, group: &Group) {
            let likeliest = heard[true] > heard[false];
            self.proposal = (2 * heard[likeliest] > group.n).then_some(likeliest);
        }

        pub fn proposed(&self) -> Option<bool> {
            self.proposal
        }

        #[round(2, send = proposed)]
        pub fn conclude(&mut self, heard: &Counts<Option<bool>>, group: &Group, coin: bool) {
            self.estimate = heard[Some(true)] > 0 || (heard[Some(false)] == 0 && coin);
            if heard[Some(self.estimate)] > group.f {
                self.decided = Some(self.estimate);
            }
            self.proposal = None;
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
