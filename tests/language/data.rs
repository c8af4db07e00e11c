use quorate::prelude::*;

/// An election with a struct per node, a role that holds a set, and messages with named fields.
#[protocol]
mod election {
    use super::*;

    #[sort]
    pub struct Node;

    #[data]
    pub enum Message {
        Ask(Node),
        Grant { from: Node, to: Node },
    }

    #[data]
    pub enum Role {
        Follower,
        Candidate { votes: Set<Node> },
        Leader,
    }

    #[data]
    pub struct Server {
        role: Role,
        voted_for: Option<Node>,
    }

    impl Server {
        fn new() -> Self {
            Self { role: Role::Follower, voted_for: None }
        }

        fn vote(&mut self, candidate: Node) {
            require!(self.voted_for.is_none(), "a server votes once");
            self.voted_for = Some(candidate);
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
            Self { servers: Map::from_fn(|_| Server::new()), network: Set::new() }
        }

        #[action]
        pub fn stand(&mut self, n: Node) {
            let server = &mut self.servers[n];
            require!(server.role == Role::Follower);
            server.role = Role::Candidate { votes: Set::new() };
            self.network.insert(Message::Ask(n));
        }

        #[action]
        pub fn deliver(&mut self, n: Node, message: Message) {
            require!(self.network.contains(&message));
            let server = &mut self.servers[&n];
            match message {
                Message::Ask(candidate) => {
                    server.vote(candidate);
                    self.network.insert(Message::Grant { to: candidate, from: n });
                }
                Message::Grant { from, to } if to == n => {
                    let Role::Candidate { votes } = &mut server.role else { return };
                    votes.insert(from);
                }
                Message::Grant { .. } => {}
            }
        }

        #[action]
        pub fn win(&mut self, n: Node) {
            require!(let Role::Candidate { votes } = &self.servers[n].role);
            require!(forall(|voter: Node| votes.contains(&voter)));
            self.servers[n].role = Role::Leader;
        }

        #[invariant]
        pub fn one_leader(&self) -> bool {
            let leaders: Set<Node> = self
                .servers
                .iter()
                .filter(|(_, s)| matches!(s.role, Role::Leader))
                .map(|(n, _)| n)
                .collect();
            leaders.iter().all(|a| leaders.iter().all(|b| a == b))
        }

        #[invariant(step)]
        pub fn votes_are_final(&self, next: &Self) -> bool {
            Node::all().all(|n| {
                self.servers[n].voted_for.is_none_or(|v| next.servers[n].voted_for == Some(v))
            })
        }

        #[invariant(expect = violated)]
        pub fn nobody_leads(&self) -> bool {
            self.servers.values().all(|server| server.role != Role::Leader)
        }

        #[invariant(step, expect = violated)]
        pub fn roles_are_final(&self, next: &Self) -> bool {
            self.servers.keys().all(|n| self.servers[n].role == next.servers[n].role)
        }
    }
}

/// The methods of `Option`, and the order that Rust derives.
#[protocol]
mod options {
    use super::*;

    #[sort(ordered)]
    pub struct Round;

    #[data]
    #[derive(Clone, Copy, PartialEq)]
    pub enum Rank {
        Low,
        Middle(bool),
        High,
    }

    #[data]
    pub struct Ballot(Option<Round>, Rank);

    #[state]
    pub struct Register {
        best: Ballot,
        last: Option<Round>,
        spare: Option<(Round, bool)>,
    }

    fn later(a: Option<Round>, b: Option<Round>) -> Option<Round> {
        Some(a?.max(b?))
    }

    impl Register {
        #[init]
        pub fn new() -> Self {
            Self { best: Ballot(None, Rank::Low), last: None, spare: None }
        }

        #[action]
        pub fn offer(&mut self, ballot: Ballot) {
            self.best = self.best.max(ballot);
        }

        #[action]
        pub fn shuffle(&mut self, r: Round, flag: bool) {
            let old = self.last.replace(r);
            self.spare = old.filter(|&o| o < r).map(|o| (o, flag)).or(self.spare.take());
            if self.spare.map_or(flag, |(_, kept)| kept) {
                self.last = later(self.last, self.best.0).or_else(|| flag.then_some(r));
            }
            if let Some((o, true)) = self.spare
                && o != r
            {
                self.last =
                    Some(self.last.unwrap_or(o).min(self.best.0.unwrap_or_else(|| r.min(o))));
            }
        }

        #[invariant(step)]
        pub fn best_only_rises(&self, next: &Self) -> bool {
            self.best <= next.best
        }

        #[invariant(step, expect = violated)]
        pub fn rank_only_rises(&self, next: &Self) -> bool {
            next.best.1 >= self.best.1
        }

        #[invariant(expect = violated)]
        pub fn nothing_is_spare(&self) -> bool {
            self.spare.and_then(|(r, kept)| kept.then_some(r)).is_none()
        }
    }
}
