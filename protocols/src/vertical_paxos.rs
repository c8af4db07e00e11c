use quorate::prelude::*;

/// Vertical Paxos: a master gives each round its own configuration of quorums. A leader consults
/// every round since the last one that the master knew to be complete.
#[protocol]
pub mod vertical_paxos {
    use super::*;

    #[sort]
    pub struct Node;
    #[sort]
    pub struct Value;
    #[sort(ordered)]
    pub struct Round;
    #[sort]
    pub struct Config;
    #[sort]
    pub struct Group;

    #[state]
    pub struct Paxos {
        members: Set<(Node, Group)>,
        quorums: Set<(Group, Config)>,
        /// The last complete round that a configuration was issued with.
        since: Set<(Config, Round)>,
        configs: Set<(Round, Config)>,
        master_complete: Round,
        /// The rounds that need nothing from earlier ones.
        complete: Set<Round>,
        /// `(round, earlier)` where the leader of a round has asked about an earlier one.
        asked: Set<(Round, Round)>,
        answered: Set<(Node, Round, Round)>,
        /// The rounds in which a node will accept nothing more.
        closed: Set<(Node, Round)>,
        offers: Set<(Round, Value)>,
        accepted: Set<(Node, Round, Value)>,
        learned: Set<(Round, Value)>,
    }

    impl Paxos {
        #[init]
        pub fn new(
            members: Set<(Node, Group)>,
            quorums: Set<(Group, Config)>,
            since: Set<(Config, Round)>,
            first: Round,
        ) -> Self {
            require!(forall(|c: Config, p: Group, q: Group| {
                implies!(
                    quorums.contains(&(p, c)) && quorums.contains(&(q, c)),
                    exists(|n: Node| members.contains(&(n, p)) && members.contains(&(n, q)))
                )
            }));
            require!(forall(|c: Config, r: Round, s: Round| implies!(
                since.contains(&(c, r)) && since.contains(&(c, s)),
                r == s
            )));
            require!(forall(|r: Round| first <= r));
            Self {
                members,
                quorums,
                since,
                configs: Set::new(),
                master_complete: first,
                complete: Set::new(),
                asked: Set::new(),
                answered: Set::new(),
                closed: Set::new(),
                offers: Set::new(),
                accepted: Set::new(),
                learned: Set::new(),
            }
        }

        #[action]
        pub fn configure(&mut self, r: Round, c: Config) {
            require!(!exists(|d: Config| self.configs.contains(&(r, d))));
            require!(self.master_complete <= r && self.since.contains(&(c, self.master_complete)));
            self.configs.insert((r, c));
        }

        #[action]
        pub fn mark_complete(&mut self, r: Round) {
            require!(self.complete.contains(&r) && r > self.master_complete);
            self.master_complete = r;
        }

        #[action]
        pub fn ask(&mut self, r: Round, c: Config, low: Round) {
            require!(self.configs.contains(&(r, c)) && self.since.contains(&(c, low)));
            self.asked.insert_where(|(asker, s)| asker == r && low <= s && s < r);
        }

        #[action]
        pub fn answer(&mut self, n: Node, r: Round, earlier: Round) {
            require!(self.asked.contains(&(r, earlier)) && !self.closed.contains(&(n, r)));
            self.answered.insert((n, r, earlier));
            self.closed.insert_where(|(m, s)| m == n && s < r);
        }

        /// `heard` is a quorum of each round from `low` on. `top` is the latest in which a member
        /// accepted a value, if there is one.
        #[action]
        pub fn propose(
            &mut self,
            r: Round,
            c: Config,
            low: Round,
            heard: Map<Round, Group>,
            top: Option<Round>,
            v: Value,
        ) {
            require!(self.configs.contains(&(r, c)) && self.since.contains(&(c, low)));
            require!(!exists(|w: Value| self.offers.contains(&(r, w))));
            require!(forall(|s: Round| implies!(
                low <= s && s < r,
                self.has_answered(heard[s], r, s)
            )));
            require!(forall(|s: Round, w: Value| implies!(
                low <= s && s < r && self.voted(heard[s], s, w),
                Some(s) <= top
            )));
            match top {
                Some(s) => require!(low <= s && s < r && self.voted(heard[s], s, v)),
                None => {
                    self.complete.insert(r);
                }
            }
            self.offers.insert((r, v));
        }

        #[action]
        pub fn accept(&mut self, n: Node, r: Round, v: Value) {
            require!(!self.closed.contains(&(n, r)) && self.offers.contains(&(r, v)));
            self.accepted.insert((n, r, v));
        }

        #[action]
        pub fn learn(&mut self, r: Round, c: Config, v: Value, q: Group) {
            require!(self.configs.contains(&(r, c)) && self.quorums.contains(&(q, c)));
            require!(forall(|n: Node| implies!(
                self.members.contains(&(n, q)),
                self.accepted.contains(&(n, r, v))
            )));
            self.learned.insert((r, v));
            self.complete.insert(r);
        }

        /// Whether `q` is a quorum of the round `s` that has told the leader of `r` about it.
        fn has_answered(&self, q: Group, r: Round, s: Round) -> bool {
            exists(|c: Config| self.configs.contains(&(s, c)))
                && forall(|c: Config| {
                    implies!(self.configs.contains(&(s, c)), self.quorums.contains(&(q, c)))
                })
                && forall(|n: Node| {
                    implies!(self.members.contains(&(n, q)), self.answered.contains(&(n, r, s)))
                })
        }

        fn voted(&self, q: Group, r: Round, v: Value) -> bool {
            exists(|n: Node| self.members.contains(&(n, q)) && self.accepted.contains(&(n, r, v)))
        }

        /// Whether each quorum of the round has a member that has left it without accepting `v`.
        fn cannot_choose(&self, r: Round, v: Value) -> bool {
            forall(|c: Config, q: Group| {
                implies!(
                    self.configs.contains(&(r, c)) && self.quorums.contains(&(q, c)),
                    exists(|n: Node| self.members.contains(&(n, q))
                        && self.closed.contains(&(n, r))
                        && !self.accepted.contains(&(n, r, v)))
                )
            })
        }

        /// No earlier round can choose a value that differs from an offer.
        #[invariant(helper)]
        pub fn offers_are_safe(&self) -> bool {
            forall(|r: Round, s: Round, v: Value, w: Value| {
                implies!(s < r && self.offers.contains(&(r, v)) && v != w, self.cannot_choose(s, w))
            })
        }

        /// A round before a complete one can choose only what that one has learned.
        #[invariant(helper)]
        pub fn complete_rounds_cover_the_past(&self) -> bool {
            forall(|r: Round, s: Round, w: Value| {
                implies!(
                    s < r && self.complete.contains(&r) && !self.learned.contains(&(r, w)),
                    self.cannot_choose(s, w)
                )
            })
        }

        #[invariant]
        pub fn agreement(&self) -> bool {
            self.learned.iter().all(|(_, v)| self.learned.iter().all(|(_, w)| v == w))
        }
    }
}
