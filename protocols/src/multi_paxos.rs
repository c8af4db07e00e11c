use quorate::prelude::*;

/// Paxos for a log of slots. One exchange of promises lets a leader take over all of them.
#[protocol]
pub mod multi_paxos {
    use super::*;

    #[sort]
    pub struct Node;
    #[sort]
    pub struct Value;
    #[sort(ordered)]
    pub struct Round;
    #[sort]
    pub struct Slot;
    /// What a promise carries: a round and a value for each slot.
    #[sort]
    pub struct Report;

    #[state]
    pub struct Paxos {
        /// Stands for no round. It need not be the least.
        nil: Round,
        top: Map<(Report, Slot), Round>,
        value: Map<(Report, Slot), Value>,
        opened: Set<Round>,
        reported: Set<(Node, Round, Report)>,
        promised: Set<(Node, Round)>,
        /// The rounds in which a node will accept nothing more.
        closed: Set<(Node, Round)>,
        /// The rounds whose leader has taken over.
        ruling: Set<Round>,
        offers: Set<(Slot, Round, Value)>,
        accepted: Set<(Node, Slot, Round, Value)>,
        learned: Set<(Node, Slot, Round, Value)>,
    }

    impl Paxos {
        #[init]
        pub fn new(
            nil: Round,
            top: Map<(Report, Slot), Round>,
            value: Map<(Report, Slot), Value>,
        ) -> Self {
            Self {
                nil,
                top,
                value,
                opened: Set::new(),
                reported: Set::new(),
                promised: Set::new(),
                closed: Set::new(),
                ruling: Set::new(),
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
        pub fn promise(&mut self, n: Node, r: Round, m: Report) {
            require!(r != self.nil && self.opened.contains(&r) && !self.closed.contains(&(n, r)));
            require!(self.sums_node(m, n, r));
            self.reported.insert((n, r, m));
            self.promised.insert((n, r));
            self.closed.insert_where(|(other, s)| other == n && s < r);
        }

        #[action]
        pub fn take_over(&mut self, r: Round, q: Quorum<Node>, m: Report) {
            require!(r != self.nil && !self.ruling.contains(&r));
            require!(
                q.iter().all(|n| self.promised.contains(&(n, r))) && self.sums_quorum(m, q, r)
            );
            self.ruling.insert(r);
            let carried = Set::from_fn(|(i, s, v)| {
                s == r && self.top[(m, i)] != self.nil && v == self.value[(m, i)]
            });
            self.offers.extend(carried);
        }

        #[action]
        pub fn propose(&mut self, r: Round, i: Slot, v: Value) {
            require!(r != self.nil && !exists(|w: Value| self.offers.contains(&(i, r, w))));
            require!(self.ruling.contains(&r));
            self.offers.insert((i, r, v));
        }

        #[action]
        pub fn accept(&mut self, n: Node, i: Slot, r: Round, v: Value) {
            require!(
                r != self.nil && !self.closed.contains(&(n, r)) && self.offers.contains(&(i, r, v))
            );
            self.accepted.insert((n, i, r, v));
        }

        #[action]
        pub fn learn(&mut self, n: Node, i: Slot, r: Round, v: Value, q: Quorum<Node>) {
            require!(r != self.nil && q.iter().all(|x| self.accepted.contains(&(x, i, r, v))));
            self.learned.insert((n, i, r, v));
        }

        fn own(&self, n: Node, r: Round, i: Slot, s: Round, v: Value) -> bool {
            s < r && self.accepted.contains(&(n, i, s, v))
        }

        fn prior(&self, q: Quorum<Node>, r: Round, i: Slot, s: Round, v: Value) -> bool {
            q.iter().any(|n| self.own(n, r, i, s, v))
        }

        /// Whether the report has the node's latest acceptance before `r` for each slot.
        fn sums_node(&self, m: Report, n: Node, r: Round) -> bool {
            forall(|i: Slot| {
                let top = self.top[(m, i)];
                (top == self.nil && !exists(|s: Round, w: Value| self.own(n, r, i, s, w)))
                    || (self.own(n, r, i, top, self.value[(m, i)])
                        && forall(|s: Round, w: Value| implies!(self.own(n, r, i, s, w), s <= top)))
            })
        }

        fn sums_quorum(&self, m: Report, q: Quorum<Node>, r: Round) -> bool {
            forall(|i: Slot| {
                let top = self.top[(m, i)];
                (top == self.nil && !exists(|s: Round, w: Value| self.prior(q, r, i, s, w)))
                    || (self.prior(q, r, i, top, self.value[(m, i)])
                        && forall(|s: Round, w: Value| {
                            implies!(self.prior(q, r, i, s, w), s <= top)
                        }))
            })
        }

        #[invariant]
        pub fn agreement(&self) -> bool {
            self.learned.iter().all(|(_, i, _, v)| {
                self.learned.iter().all(|(_, j, _, w)| implies!(i == j, v == w))
            })
        }
    }
}
