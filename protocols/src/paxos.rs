use quorate::prelude::*;

/// Single-decree Paxos. Messages are never removed, so they may be lost, repeated or reordered.
#[protocol]
pub mod paxos {
    use super::*;

    #[sort]
    pub struct Acceptor;
    #[sort]
    pub struct Value;
    #[sort(ordered)]
    pub struct Round;

    #[data]
    pub enum Msg {
        Prepare(Round),
        Promise(Acceptor, Round),
        Propose(Round, Value),
        Vote(Acceptor, Round, Value),
    }
    use Msg::*;

    #[state]
    pub struct Paxos {
        sent: Set<Msg>,
        /// The rounds in which an acceptor has promised to vote no more.
        left: Set<(Acceptor, Round)>,
        decided: Set<(Round, Value)>,
    }

    impl Paxos {
        #[init]
        pub fn new() -> Self {
            Self { sent: Set::new(), left: Set::new(), decided: Set::new() }
        }

        #[action]
        pub fn prepare(&mut self, r: Round) {
            self.sent.insert(Prepare(r));
        }

        #[action]
        pub fn promise(&mut self, a: Acceptor, r: Round) {
            require!(self.sent.contains(&Prepare(r)) && !self.left.contains(&(a, r)));
            self.sent.insert(Promise(a, r));
            self.left.insert_where(|(b, earlier)| b == a && earlier < r);
        }

        /// `last` is the latest round before `r` in which a member of `q` voted.
        #[action]
        pub fn propose(&mut self, r: Round, v: Value, q: Quorum<Acceptor>, last: Option<Round>) {
            require!(!exists(|w: Value| self.sent.contains(&Propose(r, w))));
            require!(q.iter().all(|a| self.sent.contains(&Promise(a, r))));
            require!(forall(|s: Round, w: Value| {
                implies!(s < r && self.voted(q, s, w), Some(s) <= last)
            }));
            if let Some(s) = last {
                require!(s < r && self.voted(q, s, v));
            }
            self.sent.insert(Propose(r, v));
        }

        #[action]
        pub fn vote(&mut self, a: Acceptor, r: Round, v: Value) {
            require!(self.sent.contains(&Propose(r, v)) && !self.left.contains(&(a, r)));
            self.sent.insert(Vote(a, r, v));
        }

        #[action]
        pub fn decide(&mut self, r: Round, v: Value, q: Quorum<Acceptor>) {
            require!(q.iter().all(|a| self.sent.contains(&Vote(a, r, v))));
            self.decided.insert((r, v));
        }

        fn voted(&self, q: Quorum<Acceptor>, r: Round, v: Value) -> bool {
            q.iter().any(|a| self.sent.contains(&Vote(a, r, v)))
        }

        #[invariant]
        pub fn agreement(&self) -> bool {
            self.decided.iter().all(|(_, v)| self.decided.iter().all(|(_, w)| v == w))
        }

        #[invariant(helper)]
        fn one_proposal_a_round(&self) -> bool {
            forall(|r: Round, v: Value, w: Value| {
                implies!(
                    self.sent.contains(&Propose(r, v)) && self.sent.contains(&Propose(r, w)),
                    v == w
                )
            })
        }

        #[invariant(helper)]
        fn votes_are_proposed(&self) -> bool {
            forall(|a: Acceptor, r: Round, v: Value| {
                implies!(self.sent.contains(&Vote(a, r, v)), self.sent.contains(&Propose(r, v)))
            })
        }

        #[invariant(helper)]
        fn promises_are_kept(&self) -> bool {
            forall(|a: Acceptor, r: Round, earlier: Round| {
                implies!(
                    self.sent.contains(&Promise(a, r)) && earlier < r,
                    self.left.contains(&(a, earlier))
                )
            })
        }

        #[invariant(helper)]
        fn decisions_have_a_quorum(&self) -> bool {
            self.decided.iter().all(|(r, v)| {
                exists(|q: Quorum<Acceptor>| q.iter().all(|a| self.sent.contains(&Vote(a, r, v))))
            })
        }

        /// Once a value is proposed, no quorum can choose another in an earlier round.
        #[invariant(helper)]
        fn earlier_rounds_are_blocked(&self) -> bool {
            forall(|earlier: Round, r: Round, v: Value, w: Value, q: Quorum<Acceptor>| {
                implies!(
                    earlier < r && self.sent.contains(&Propose(r, w)) && v != w,
                    q.iter().any(|a| self.left.contains(&(a, earlier))
                        && !self.sent.contains(&Vote(a, earlier, v)))
                )
            })
        }
    }
}
