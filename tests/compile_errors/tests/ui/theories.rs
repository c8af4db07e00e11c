use quorate::prelude::*;

#[theory]
mod claims {
    use super::*;

    #[data]
    pub struct Flag {
        pub is_up: bool,
    }

    impl Flag {
        #[axiom]
        fn takes_an_argument(&self, other: bool) -> bool {
            self.is_up == other
        }
    }
}

#[theory]
mod elsewhere {
    use super::claims::Flag;
    use super::*;

    impl Flag {
        #[axiom]
        fn is_raised(&self) -> bool {
            self.is_up
        }
    }
}

#[protocol]
mod counted {
    use super::*;

    #[sort]
    pub struct Node;

    #[state]
    pub struct Counted {
        votes: Set<Node>,
    }

    impl Counted {
        #[init]
        pub fn new() -> Self {
            Self { votes: Set::new() }
        }

        #[action]
        pub fn vote(&mut self, n: Node) {
            self.votes.insert(n);
        }

        #[invariant]
        pub fn few(&self) -> bool {
            self.votes.len() < 3
        }

        #[invariant]
        pub fn square(&self) -> bool {
            2u8.pow(2) == 4
        }
    }
}

fn main() {}
