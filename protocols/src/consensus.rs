use quorate::prelude::*;

/// A leader is elected by a quorum, and then decides.
#[protocol]
pub mod consensus {
    use super::*;

    #[sort]
    pub struct Node;
    #[sort]
    pub struct Value;

    #[state]
    pub struct Consensus {
        /// `(candidate, voter)` for each request.
        asks: Set<(Node, Node)>,
        spent: Set<Node>,
        /// `(voter, candidate)` for each vote.
        backs: Set<(Node, Node)>,
        /// `(candidate, voter)` for each vote that has arrived.
        counted: Set<(Node, Node)>,
        leaders: Set<Node>,
        decided: Set<(Node, Value)>,
    }

    impl Consensus {
        #[init]
        pub fn new() -> Self {
            Self {
                asks: Set::new(),
                spent: Set::new(),
                backs: Set::new(),
                counted: Set::new(),
                leaders: Set::new(),
                decided: Set::new(),
            }
        }

        #[action]
        pub fn canvass(&mut self, candidate: Node, voter: Node) {
            self.asks.insert((candidate, voter));
        }

        /// A request that is not consumed may arrive again.
        #[action]
        pub fn back(&mut self, voter: Node, candidate: Node, consume: bool) {
            require!(!self.spent.contains(&voter));
            require!(self.asks.contains(&(candidate, voter)));
            self.backs.insert((voter, candidate));
            self.spent.insert(voter);
            if consume {
                self.asks.remove(&(candidate, voter));
            }
        }

        #[action]
        pub fn count(&mut self, candidate: Node, voter: Node) {
            require!(self.backs.contains(&(voter, candidate)));
            self.counted.insert((candidate, voter));
        }

        #[action]
        pub fn lead(&mut self, candidate: Node, q: Quorum<Node>) {
            require!(q.iter().all(|n| self.counted.contains(&(candidate, n))));
            self.leaders.insert(candidate);
        }

        #[action]
        pub fn decide(&mut self, leader: Node, v: Value) {
            require!(self.leaders.contains(&leader));
            require!(!exists(|w: Value| self.decided.contains(&(leader, w))));
            self.decided.insert((leader, v));
        }

        #[invariant]
        pub fn agreement(&self) -> bool {
            self.decided.iter().all(|(_, v)| self.decided.iter().all(|(_, w)| v == w))
        }
    }
}
