use quorate::prelude::*;

/// OneThirdRule decides after two good rounds, whatever is lost before, between and after them.
#[protocol]
pub mod one_third_termination {
    use super::*;

    #[params]
    pub struct Group {
        #[processes]
        n: Nat,
    }

    #[process]
    pub struct Process {
        vote: bool,
        decided: bool,
    }

    impl Process {
        #[init]
        pub fn new(input: bool) -> Self {
            Self { vote: input, decided: false }
        }

        #[send]
        pub fn send(&self) -> bool {
            self.vote
        }

        #[round]
        pub fn update(&mut self, heard: &Counts<bool>, group: &Group) {
            if is_most(heard.total(), group) {
                self.vote = heard[true] > heard[false];
                self.decided |= is_most(heard[self.vote], group);
            }
        }
    }

    fn is_most(count: Nat, group: &Group) -> bool {
        3 * count > 2 * group.n
    }

    /// All hear the same, from more than two thirds.
    #[good_round(uniform)]
    pub fn all_hear_alike(heard: &Counts<bool>, group: &Group) -> bool {
        is_most(heard.total(), group)
    }

    /// Each hears from more than two thirds.
    #[good_round]
    pub fn each_hears_most(heard: &Counts<bool>, group: &Group) -> bool {
        is_most(heard.total(), group)
    }

    #[liveness(
        after(all_hear_alike, each_hears_most),
        no_certificate = "a proof of liveness has none"
    )]
    pub fn termination(all: &Counts<Process>) -> Temporal {
        eventually(all.count(|p| !p.decided) == 0)
    }

    #[liveness(after(all_hear_alike), expect = violated)]
    pub fn one_good_round_suffices(all: &Counts<Process>) -> Temporal {
        eventually(all.count(|p| !p.decided) == 0)
    }
}
