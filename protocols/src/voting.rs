use quorate::prelude::*;

/// Each node votes once, and a value is chosen when a quorum has voted for it.
#[protocol]
pub mod voting {
    use super::*;

    #[sort]
    pub struct Node;
    #[sort]
    pub struct Value;

    #[state]
    pub struct Voting {
        spent: Set<Node>,
        ballots: Set<(Node, Value)>,
        chosen: Set<Value>,
    }

    impl Voting {
        #[init]
        pub fn new() -> Self {
            Self { spent: Set::new(), ballots: Set::new(), chosen: Set::new() }
        }

        #[action]
        pub fn cast(&mut self, n: Node, v: Value) {
            require!(!self.spent.contains(&n));
            self.spent.insert(n);
            self.ballots.insert((n, v));
        }

        #[action]
        pub fn choose(&mut self, v: Value, q: Quorum<Node>) {
            require!(q.iter().all(|n| self.ballots.contains(&(n, v))));
            self.chosen.insert(v);
        }

        #[invariant]
        pub fn agreement(&self) -> bool {
            self.chosen.iter().all(|v| self.chosen.iter().all(|w| v == w))
        }
    }
}
