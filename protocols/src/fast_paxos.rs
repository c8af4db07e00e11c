use quorate::prelude::*;

/// Fast Paxos: in a quick round any value may be accepted, and it takes a larger quorum to choose one.
#[protocol]
pub mod fast_paxos {
    use super::*;

    #[sort]
    pub struct Node;
    #[sort]
    pub struct Value;
    #[sort(ordered)]
    pub struct Round;
    #[sort]
    pub struct FastQuorum;

    #[state]
    pub struct Paxos {
        /// Stands for no round. It need not be the least.
        nil: Round,
        quick: Set<Round>,
        fast: Set<(Node, FastQuorum)>,
        /// The rounds in which a node may accept any value.
        free_for_all: Set<Round>,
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
        pub fn new(nil: Round, quick: Set<Round>, fast: Set<(Node, FastQuorum)>) -> Self {
            require!(forall(|q: Quorum<Node>, f: FastQuorum, g: FastQuorum| q
                .iter()
                .any(|n| fast.contains(&(n, f)) && fast.contains(&(n, g)))));
            Self {
                nil,
                quick,
                fast,
                free_for_all: Set::new(),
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

        #[action]
        pub fn offer_viable(&mut self, r: Round, q: Quorum<Node>, top: Round, u: Value, v: Value) {
            require!(self.ready(q, r) && self.latest(q, r, top, u) && self.viable(q, top, v));
            self.offers.insert((r, v));
        }

        #[action]
        pub fn offer_latest(&mut self, r: Round, q: Quorum<Node>, top: Round, v: Value) {
            require!(self.ready(q, r) && self.latest(q, r, top, v));
            require!(!exists(|w: Value| self.viable(q, top, w)));
            self.offers.insert((r, v));
        }

        #[action]
        pub fn offer_any(&mut self, r: Round, q: Quorum<Node>) {
            require!(self.ready(q, r) && self.is_fresh(q, r) && self.quick.contains(&r));
            self.free_for_all.insert(r);
        }

        #[action]
        pub fn offer_own(&mut self, r: Round, q: Quorum<Node>, v: Value) {
            require!(self.ready(q, r) && self.is_fresh(q, r) && !self.quick.contains(&r));
            self.offers.insert((r, v));
        }

        #[action]
        pub fn accept(&mut self, n: Node, r: Round, v: Value) {
            require!(r != self.nil && !self.closed.contains(&(n, r)));
            require!(!exists(|w: Value| self.accepted.contains(&(n, r, w))));
            require!(self.offers.contains(&(r, v)) || self.free_for_all.contains(&r));
            self.accepted.insert((n, r, v));
        }

        #[action]
        pub fn learn_classic(&mut self, r: Round, v: Value, q: Quorum<Node>) {
            require!(r != self.nil && !self.quick.contains(&r));
            require!(q.iter().all(|n| self.accepted.contains(&(n, r, v))));
            self.learned.insert((r, v));
        }

        #[action]
        pub fn learn_fast(&mut self, r: Round, v: Value, f: FastQuorum) {
            require!(r != self.nil && self.quick.contains(&r));
            require!(forall(|n: Node| implies!(
                self.fast.contains(&(n, f)),
                self.accepted.contains(&(n, r, v))
            )));
            self.learned.insert((r, v));
        }

        fn ready(&self, q: Quorum<Node>, r: Round) -> bool {
            r != self.nil
                && !exists(|w: Value| self.offers.contains(&(r, w)))
                && !self.free_for_all.contains(&r)
                && q.iter().all(|n| self.promised.contains(&(n, r)))
        }

        fn prior(&self, q: Quorum<Node>, r: Round, s: Round, v: Value) -> bool {
            s < r && q.iter().any(|n| self.accepted.contains(&(n, s, v)))
        }

        fn is_fresh(&self, q: Quorum<Node>, r: Round) -> bool {
            !exists(|s: Round, w: Value| self.prior(q, r, s, w))
        }

        fn latest(&self, q: Quorum<Node>, r: Round, top: Round, v: Value) -> bool {
            top != self.nil
                && self.prior(q, r, top, v)
                && forall(|s: Round, w: Value| implies!(self.prior(q, r, s, w), s <= top))
        }

        /// Whether, as far as `q` can tell, a fast quorum may have accepted `v` in `top`.
        fn viable(&self, q: Quorum<Node>, top: Round, v: Value) -> bool {
            exists(|f: FastQuorum| {
                q.iter().all(|n| {
                    implies!(self.fast.contains(&(n, f)), self.accepted.contains(&(n, top, v)))
                })
            })
        }

        #[invariant]
        pub fn agreement(&self) -> bool {
            self.learned.iter().all(|(_, v)| self.learned.iter().all(|(_, w)| v == w))
        }
    }
}
