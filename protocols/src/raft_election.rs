use quorate::prelude::*;

/// Raft's leader election. Messages are never removed, so they may be lost, repeated or reordered.
#[protocol]
pub mod raft_election {
    use super::*;

    #[sort]
    pub struct Node;

    #[data]
    pub enum Role {
        Follower,
        Candidate,
        Leader,
    }

    #[data]
    pub enum Message {
        RequestVote { candidate: Node, term: Nat },
        Vote { voter: Node, candidate: Node, term: Nat },
    }

    #[data]
    pub struct Server {
        term: Nat,
        role: Role,
        voted_for: Option<Node>,
        votes: Set<Node>,
    }

    impl Server {
        fn follower(term: Nat) -> Self {
            Self { term, role: Role::Follower, voted_for: None, votes: Set::new() }
        }
    }

    #[state]
    pub struct Cluster {
        servers: Map<Node, Server>,
        network: Set<Message>,
    }

    impl Cluster {
        #[init]
        pub fn new() -> Self {
            Self { servers: Map::from_fn(|_| Server::follower(0)), network: Set::new() }
        }

        #[action]
        pub fn time_out(&mut self, n: Node) {
            let server = &mut self.servers[n];
            *server = Server { role: Role::Candidate, ..Server::follower(server.term + 1) };
            self.network.insert(Message::RequestVote { candidate: n, term: server.term });
        }

        #[action]
        pub fn receive(&mut self, n: Node, message: Message) {
            require!(self.network.contains(&message));
            let server = &mut self.servers[n];
            match message {
                Message::RequestVote { candidate, term } => {
                    if term > server.term {
                        *server = Server::follower(term);
                    }
                    if term == server.term && server.voted_for.is_none_or(|c| c == candidate) {
                        server.voted_for = Some(candidate);
                        self.network.insert(Message::Vote { voter: n, candidate, term });
                    }
                }
                Message::Vote { voter, candidate, term } => {
                    if candidate == n && term == server.term && server.role == Role::Candidate {
                        server.votes.insert(voter);
                    }
                }
            }
        }

        #[action]
        pub fn lead(&mut self, n: Node, q: Quorum<Node>) {
            let server = &mut self.servers[n];
            require!(server.role == Role::Candidate && q.iter().all(|v| server.votes.contains(&v)));
            server.role = Role::Leader;
        }

        #[invariant]
        pub fn one_leader_a_term(&self) -> bool {
            forall(|a: Node, b: Node| {
                let (x, y) = (&self.servers[a], &self.servers[b]);
                implies!(
                    x.role == Role::Leader && y.role == Role::Leader && x.term == y.term,
                    a == b
                )
            })
        }
    }
}
