use quorate::prelude::*;

/// A lock without a server: one token is passed from node to node.
#[protocol]
pub mod token_passing {
    use super::*;

    #[sort]
    pub struct Node;

    #[state]
    pub struct TokenPassing {
        holders: Set<Node>,
        /// `(from, to)` for each token in flight.
        transit: Set<(Node, Node)>,
    }

    impl TokenPassing {
        #[init]
        pub fn new(first: Node) -> Self {
            Self { holders: Set::from([first]), transit: Set::new() }
        }

        #[action]
        pub fn pass(&mut self, from: Node, to: Node) {
            require!(self.holders.contains(&from));
            self.holders.remove(&from);
            self.transit.insert((from, to));
        }

        #[action]
        pub fn catch(&mut self, from: Node, to: Node) {
            require!(self.transit.contains(&(from, to)));
            self.transit.remove(&(from, to));
            self.holders.insert(to);
        }

        #[invariant]
        pub fn mutex(&self) -> bool {
            self.holders.iter().all(|a| self.holders.iter().all(|b| a == b))
        }
    }
}
