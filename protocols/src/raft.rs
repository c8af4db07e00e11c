use quorate::prelude::*;

/// Raft, by Ongaro and Ousterhout: elections and log replication, with restarts, over a network that may
/// lose, repeat and reorder.
#[protocol]
#[check(elections, properties(election_safety), helpers = false)]
#[check(
    old_terms,
    set(COMMITS_OLD_TERMS = true),
    properties(leader_completeness),
    helpers = false,
    expect = violated,
    no_certificate = "the run is too large for the kernel to evaluate"
)]
pub mod raft {
    use super::*;
    use quorate::parts::Network;

    /// Whether a leader counts the replicas of an entry from an earlier term, which is unsafe.
    const COMMITS_OLD_TERMS: bool = false;

    #[sort]
    pub struct Node;

    #[sort(ordered)]
    pub struct Term;

    #[sort]
    pub struct Command;

    #[data]
    pub struct Entry {
        pub term: Term,
        pub command: Command,
    }

    #[data]
    pub enum Role {
        Follower,
        Candidate,
        Leader,
    }

    #[data]
    pub enum Message {
        RequestVote {
            candidate: Node,
            term: Term,
            last_term: Term,
            length: Nat,
        },
        Vote {
            voter: Node,
            candidate: Node,
            term: Term,
        },
        Append {
            term: Term,
            index: Nat,
            previous_term: Term,
            entry: Entry,
        },
        /// The node's log matches the leader's, up to and with this index.
        Stored {
            node: Node,
            term: Term,
            index: Nat,
        },
    }

    #[data]
    pub struct Server {
        pub term: Term,
        pub voted_for: Option<Node>,
        pub log: Seq<Entry>,
        /// The only field that a restart loses.
        pub role: Role,
    }

    impl Server {
        fn observe(&mut self, term: Term) {
            if term > self.term {
                self.term = term;
                self.voted_for = None;
                self.role = Role::Follower;
            }
        }
    }

    #[state]
    pub struct Raft {
        /// The term before any election.
        pub first: Term,
        pub servers: Map<Node, Server>,
        pub network: Network<Message>,
        /// History, which no server reads: who won each term,
        leaders: Map<Term, Option<Node>>,
        /// the log that it had by the end,
        logs: Map<Term, Seq<Entry>>,
        /// and the indices that it committed.
        committed: Set<(Term, Nat)>,
    }

    impl Raft {
        #[init]
        pub fn new(first: Term) -> Self {
            require!(forall(|term: Term| first <= term));
            Self {
                first,
                servers: Map::from_fn(|_| Server {
                    term: first,
                    voted_for: None,
                    log: Seq::new(),
                    role: Role::Follower,
                }),
                network: Network::new(),
                leaders: Map::from_fn(|_| None),
                logs: Map::from_fn(|_| Seq::new()),
                committed: Set::new(),
            }
        }

        /// The term of the entry before this index.
        fn term_before(&self, log: &Seq<Entry>, index: Nat) -> Term {
            index.checked_sub(1).map_or(self.first, |previous| log[previous].term)
        }

        fn has_won(&self, candidate: Node, term: Term) -> bool {
            Set::from_fn(|voter| self.network.has(&Message::Vote { voter, candidate, term }))
                .is_quorum()
        }

        fn is_replicated(&self, term: Term, index: Nat) -> bool {
            Set::from_fn(|node| self.network.has(&Message::Stored { node, term, index }))
                .is_quorum()
        }

        #[action]
        pub fn time_out(&mut self, n: Node, term: Term) {
            let length = self.servers[n].log.len();
            let last_term = self.term_before(&self.servers[n].log, length);
            let server = &mut self.servers[n];
            require!(server.role != Role::Leader && term > server.term);
            server.term = term;
            server.voted_for = Some(n);
            server.role = Role::Candidate;
            self.network.send(Message::Vote { voter: n, candidate: n, term });
            self.network.send(Message::RequestVote { candidate: n, term, last_term, length });
        }

        #[action]
        pub fn vote(&mut self, n: Node, request: Message) {
            self.network.deliver(&request);
            require!(let Message::RequestVote { candidate, term, last_term, length } = request);
            let log = &self.servers[n].log;
            let is_up_to_date =
                (last_term, length) >= (self.term_before(log, log.len()), log.len());
            let server = &mut self.servers[n];
            server.observe(term);
            if term == server.term
                && is_up_to_date
                && server.voted_for.is_none_or(|c| c == candidate)
            {
                server.voted_for = Some(candidate);
                self.network.send(Message::Vote { voter: n, candidate, term });
            }
        }

        #[action]
        pub fn lead(&mut self, n: Node) {
            let term = self.servers[n].term;
            require!(self.servers[n].role == Role::Candidate && self.has_won(n, term));
            self.servers[n].role = Role::Leader;
            self.leaders[term] = Some(n);
            self.logs[term] = self.servers[n].log.clone();
        }

        #[action]
        pub fn propose(&mut self, n: Node, command: Command) {
            let server = &mut self.servers[n];
            require!(server.role == Role::Leader);
            server.log.push(Entry { term: server.term, command });
            self.logs[server.term] = server.log.clone();
        }

        #[action]
        pub fn replicate(&mut self, n: Node, index: Nat) {
            let Server { term, log, role, .. } = self.servers[n].clone();
            require!(role == Role::Leader && index < log.len());
            let previous_term = self.term_before(&log, index);
            self.network.send(Message::Append { term, index, previous_term, entry: log[index] });
            self.network.send(Message::Stored { node: n, term, index });
        }

        #[action]
        pub fn append(&mut self, n: Node, request: Message) {
            self.network.deliver(&request);
            require!(let Message::Append { term, index, previous_term, entry } = request);
            let log = &self.servers[n].log;
            require!(index <= log.len() && self.term_before(log, index) == previous_term);
            let server = &mut self.servers[n];
            server.observe(term);
            require!(term == server.term && server.role != Role::Leader);
            server.role = Role::Follower;
            if server.log.get(index).is_none_or(|own| own.term != entry.term) {
                server.log.truncate(index);
                server.log.push(entry);
            }
            self.network.send(Message::Stored { node: n, term, index });
        }

        #[action]
        pub fn commit(&mut self, n: Node, index: Nat) {
            let Server { term, log, role, .. } = &self.servers[n];
            require!(
                *role == Role::Leader && index < log.len() && self.is_replicated(*term, index)
            );
            require!(COMMITS_OLD_TERMS || log[index].term == *term);
            self.committed.insert((*term, index));
        }

        /// Any message can bring news of a later term.
        #[action]
        pub fn catch_up(&mut self, n: Node, term: Term) {
            self.servers[n].observe(term);
        }

        #[action]
        pub fn restart(&mut self, n: Node) {
            self.servers[n].role = Role::Follower;
        }

        #[invariant]
        pub fn election_safety(&self) -> bool {
            forall(|a: Node, b: Node| {
                let (x, y) = (&self.servers[a], &self.servers[b]);
                implies!(
                    x.role == Role::Leader && y.role == Role::Leader && x.term == y.term,
                    a == b
                )
            })
        }

        /// Two logs that have one term at an index are the same up to there.
        #[invariant]
        pub fn log_matching(&self) -> bool {
            forall(|a: Node, b: Node| {
                let (x, y) = (&self.servers[a].log, &self.servers[b].log);
                (0..x.len())
                    .all(|i| implies!(has(y, i, x[i].term), y.starts_with(&x.prefix(i + 1))))
            })
        }

        /// What is committed is in the log of every later leader.
        #[invariant]
        pub fn leader_completeness(&self) -> bool {
            self.committed.iter().all(|(term, index)| {
                self.servers.values().all(|server| {
                    let is_later = server.role == Role::Leader && server.term > term;
                    implies!(is_later, server.log.starts_with(&self.logs[term].prefix(index + 1)))
                })
            })
        }

        /// Up to each entry, it is the log of the leader that made the entry, no later than in this term.
        fn follows_leaders(&self, log: &Seq<Entry>, term: Term) -> bool {
            (0..log.len()).all(|i| {
                log[i].term <= term && self.logs[log[i].term].starts_with(&log.prefix(i + 1))
            })
        }

        #[invariant(helper)]
        pub fn logs_follow_leaders(&self) -> bool {
            self.servers.values().all(|server| self.follows_leaders(&server.log, server.term))
                && self.logs.iter().all(|(term, log)| self.follows_leaders(&log, term))
        }

        #[invariant(helper)]
        pub fn history_is_true(&self) -> bool {
            self.servers.iter().all(|(n, Server { term, log, role, .. })| match role {
                Role::Leader => self.leaders[term] == Some(n) && self.logs[term] == log,
                Role::Candidate => {
                    self.leaders[term].is_none_or(|leader| leader != n && !self.has_won(n, term))
                }
                Role::Follower => true,
            }) && self.leaders.iter().all(|(term, leader)| match leader {
                Some(n) => self.has_won(n, term) && term <= self.servers[n].term,
                None => self.logs[term].is_empty(),
            }) && forall(|term: Term| self.first <= term)
                && self.committed.iter().all(|(term, index)| {
                    has(&self.logs[term], index, term) && self.is_replicated(term, index)
                })
        }

        #[invariant(helper)]
        pub fn messages_are_true(&self) -> bool {
            self.network.sent.iter().all(|message| match message {
                Message::RequestVote { candidate, term, last_term, length } => {
                    let server = &self.servers[candidate];
                    term <= server.term
                        && implies!(
                            term == server.term && server.role == Role::Candidate,
                            length == server.log.len()
                                && last_term == self.term_before(&server.log, server.log.len())
                        )
                }
                Message::Vote { voter, candidate, term } => {
                    let server = &self.servers[voter];
                    term <= self.servers[candidate].term
                        && (term < server.term
                            || (term == server.term && server.voted_for == Some(candidate)))
                        && forall(|other: Node| {
                            implies!(
                                self.network.has(&Message::Vote { voter, candidate: other, term }),
                                other == candidate
                            )
                        })
                }
                Message::Append { term, index, previous_term, entry } => {
                    self.logs[term].get(index) == Some(&entry)
                        && previous_term == self.term_before(&self.logs[term], index)
                }
                Message::Stored { node, term, index } => {
                    term <= self.servers[node].term && index < self.logs[term].len()
                }
            })
        }

        /// While a quorum may yet store an entry in its own term, no later leader, and no one who has stored it, is without it.
        #[invariant(helper)]
        pub fn viable_entries_survive(&self) -> bool {
            self.logs.iter().all(|(term, log)| {
                (0..log.len()).filter(|index| log[*index].term == term).all(|index| {
                    let stored = Set::from_fn(|node| {
                        self.network.has(&Message::Stored { node, term, index })
                    });
                    let may_store =
                        Set::from_fn(|n| stored.contains(&n) || self.servers[n].term <= term);
                    implies!(
                        may_store.is_quorum(),
                        forall(|later: Term| implies!(
                            later > term && self.leaders[later].is_some(),
                            has(&self.logs[later], index, term)
                        )) && stored.iter().all(|n| has(&self.servers[n].log, index, term))
                            && stored.iter().all(|voter| self.servers.iter().all(
                                |(candidate, server)| {
                                    let vote =
                                        Message::Vote { voter, candidate, term: server.term };
                                    let is_backed = server.role == Role::Candidate
                                        && server.term > term
                                        && self.network.has(&vote);
                                    implies!(is_backed, has(&server.log, index, term))
                                }
                            ))
                    )
                })
            })
        }
    }

    fn has(log: &Seq<Entry>, index: Nat, term: Term) -> bool {
        log.get(index).is_some_and(|entry| entry.term == term)
    }
}
