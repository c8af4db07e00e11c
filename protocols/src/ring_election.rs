use quorate::prelude::*;

/// Leader election on a ring whose nodes have distinct identities. A node passes on the identities
/// that are greater than its own, and leads once its own comes back.
#[protocol]
pub mod ring_election {
    use super::*;

    #[sort]
    pub struct Node;
    #[sort(ordered)]
    pub struct Id;

    #[state]
    pub struct Election {
        ring: Ring<Node>,
        id: Map<Node, Id>,
        leaders: Set<Node>,
        /// Each identity in flight, with its recipient.
        inbox: Set<(Id, Node)>,
    }

    impl Election {
        #[init]
        pub fn new(ring: Ring<Node>, id: Map<Node, Id>) -> Self {
            require!(forall(|a: Node, b: Node| implies!(id[a] == id[b], a == b)));
            Self { ring, id, leaders: Set::new(), inbox: Set::new() }
        }

        #[action]
        pub fn announce(&mut self, n: Node, next: Node) {
            require!(self.ring.is_next(n, next));
            self.inbox.insert((self.id[n], next));
        }

        /// A message that is not consumed may arrive again.
        #[action]
        pub fn receive(&mut self, id: Id, n: Node, next: Node, consume: bool) {
            require!(self.ring.is_next(n, next) && self.inbox.contains(&(id, n)));
            if consume {
                self.inbox.remove(&(id, n));
            }
            if id == self.id[n] {
                self.leaders.insert(n);
            }
            if self.id[n] < id {
                self.inbox.insert((id, next));
            }
        }

        #[invariant]
        pub fn one_leader(&self) -> bool {
            self.leaders.iter().all(|a| self.leaders.iter().all(|b| a == b))
        }
    }
}
