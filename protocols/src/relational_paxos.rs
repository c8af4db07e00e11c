use quorate::prelude::*;

/// Single-decree Paxos with a relation for each kind of message, as the literature on inference has it.
#[protocol]
pub mod relational_paxos {
    use super::*;

    #[sort]
    pub struct Node;
    #[sort]
    pub struct Value;
    #[sort(ordered)]
    pub struct Round;

    #[state]
    pub struct Paxos {
        /// Stands for no round. It need not be the least.
        nil: Round,
        opened: Set<Round>,
        promised: Set<(Node, Round)>,
        /// The rounds in which a node will accept nothing more.
        closed: Set<(Node, Round)>,
        offers: Set<(Round, Value)>,
        accepted: Set<(Node, Round, Value)>,
        learned: Set<(Round, Value)>,
    }

    impl Paxos {
        #[init]
        pub fn new(nil: Round) -> Self {
            Self {
                nil,
                opened: Set::new(),
                promised: Set::new(),
                closed: Set::new(),
                offers: Set::new(),
                accepted: Set::new(),
                learned: Set::new(),
            }
        }

        #[action]
        pub fn open(&mut self, r: Round) {
            require!(r != self.nil);
            self.opened.insert(r);
        }

        #[action]
        pub fn promise(&mut self, n: Node, r: Round) {
            require!(r != self.nil && self.opened.contains(&r) && !self.closed.contains(&(n, r)));
            self.promised.insert((n, r));
            self.closed.insert_where(|(m, s)| m == n && s < r);
        }

        /// `top` is the latest round before `r` in which a member of `q` accepted a value.
        #[action]
        pub fn propose(&mut self, r: Round, q: Quorum<Node>, top: Round, v: Value) {
            require!(r != self.nil && !exists(|w: Value| self.offers.contains(&(r, w))));
            require!(q.iter().all(|n| self.promised.contains(&(n, r))));
            require!(if top == self.nil {
                !exists(|s: Round, w: Value| self.prior(q, r, s, w))
            } else {
                self.prior(q, r, top, v)
                    && forall(|s: Round, w: Value| implies!(self.prior(q, r, s, w), s <= top))
            });
            self.offers.insert((r, v));
        }

        #[action]
        pub fn accept(&mut self, n: Node, r: Round, v: Value) {
            require!(r != self.nil && self.offers.contains(&(r, v)));
            require!(!self.closed.contains(&(n, r)));
            self.accepted.insert((n, r, v));
        }

        #[action]
        pub fn learn(&mut self, r: Round, v: Value, q: Quorum<Node>) {
            require!(r != self.nil && q.iter().all(|n| self.accepted.contains(&(n, r, v))));
            self.learned.insert((r, v));
        }

        fn prior(&self, q: Quorum<Node>, r: Round, s: Round, v: Value) -> bool {
            s < r && q.iter().any(|n| self.accepted.contains(&(n, s, v)))
        }

        #[invariant]
        pub fn agreement(&self) -> bool {
            self.learned.iter().all(|(_, v)| self.learned.iter().all(|(_, w)| v == w))
        }
    }
}
