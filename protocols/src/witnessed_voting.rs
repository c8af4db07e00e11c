use quorate::prelude::*;

/// One-shot voting that remembers its last quorum, which lets a universal invariant prove it.
#[protocol]
pub mod witnessed_voting {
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
        /// The quorum behind the last choice.
        witness: Quorum<Node>,
    }

    impl Voting {
        #[init]
        pub fn new(witness: Quorum<Node>) -> Self {
            Self { spent: Set::new(), ballots: Set::new(), chosen: Set::new(), witness }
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
            self.witness = q;
        }

        #[invariant]
        pub fn agreement(&self) -> bool {
            self.chosen.iter().all(|v| self.chosen.iter().all(|w| v == w))
        }
    }
}
