use quorate::prelude::*;

/// Paxos in which only a quorum for reading and a quorum for writing need to meet.
#[protocol]
pub mod flexible_paxos {
    use super::*;

    #[sort]
    pub struct Node;
    #[sort]
    pub struct Value;
    #[sort(ordered)]
    pub struct Round;
    #[sort]
    pub struct ReadQuorum;
    #[sort]
    pub struct WriteQuorum;

    #[state]
    pub struct Paxos {
        /// Stands for no round. It need not be the least.
        nil: Round,
        reads: Set<(Node, ReadQuorum)>,
        writes: Set<(Node, WriteQuorum)>,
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
        pub fn new(
            nil: Round,
            reads: Set<(Node, ReadQuorum)>,
            writes: Set<(Node, WriteQuorum)>,
        ) -> Self {
            require!(forall(|p: ReadQuorum, q: WriteQuorum| exists(|n: Node| reads
                .contains(&(n, p))
                && writes.contains(&(n, q)))));
            Self {
                nil,
                reads,
                writes,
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
        pub fn propose(&mut self, r: Round, q: ReadQuorum, top: Round, v: Value) {
            require!(r != self.nil && !exists(|w: Value| self.offers.contains(&(r, w))));
            require!(forall(|n: Node| implies!(
                self.reads.contains(&(n, q)),
                self.promised.contains(&(n, r))
            )));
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
        pub fn learn(&mut self, r: Round, v: Value, q: WriteQuorum) {
            require!(
                r != self.nil
                    && forall(|n: Node| implies!(
                        self.writes.contains(&(n, q)),
                        self.accepted.contains(&(n, r, v))
                    ))
            );
            self.learned.insert((r, v));
        }

        fn prior(&self, q: ReadQuorum, r: Round, s: Round, v: Value) -> bool {
            s < r
                && exists(|n: Node| {
                    self.reads.contains(&(n, q)) && self.accepted.contains(&(n, s, v))
                })
        }

        #[invariant]
        pub fn agreement(&self) -> bool {
            self.learned.iter().all(|(_, v)| self.learned.iter().all(|(_, w)| v == w))
        }
    }
}
