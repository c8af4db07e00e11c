//! From the model to the code: elections, and what followers do with a leader's entries.

use quorate::conformance::Driver;
use quorate::prelude::*;
use quorate_protocols::raft::{Message, Node, Raft, RaftAction as Action, Role, Server};
use raft::StateRole;
use raft::prelude::{Message as Packet, MessageType};

use crate::cluster::{Cluster, NODES, Status};

pub struct Real<const FORGETS_VOTE: bool> {
    cluster: Cluster,
    /// Each with one entry, as in the model. The crate itself would send them in batches.
    appends: Vec<Packet>,
    has_just_won: bool,
}

fn id(node: Node) -> u64 {
    u64::from(node.index()) + 1
}

/// The crate's leaders make an empty entry at once. In the model that is a proposal of its own.
fn owes_an_entry(server: &Server) -> bool {
    server.role == Role::Leader && server.log.last().is_none_or(|entry| entry.term != server.term)
}

impl<const FORGETS_VOTE: bool> Real<FORGETS_VOTE> {
    fn deliver(&mut self, kind: MessageType, to: Node, is_wanted: impl Fn(&Packet) -> bool) {
        let is_it =
            |packet: &&Packet| packet.msg_type == kind && packet.to == id(to) && is_wanted(packet);
        let packets: Vec<_> = self.cluster.network.iter().filter(is_it).cloned().collect();
        packets.into_iter().for_each(|packet| self.cluster.deliver(packet));
    }
}

impl<const FORGETS_VOTE: bool> Driver for Real<FORGETS_VOTE> {
    type State = Raft;
    type View = Vec<Status>;

    fn start(_: &Raft) -> Self {
        Self { cluster: Cluster::new(FORGETS_VOTE), appends: Vec::new(), has_just_won: false }
    }

    fn accepts(state: &Raft, action: &Action) -> bool {
        if let Some((winner, _)) = state.servers.iter().find(|(_, server)| owes_an_entry(server)) {
            return matches!(action, Action::Propose { n, .. } if *n == winner);
        }
        match *action {
            Action::TimeOut { n, term } | Action::CatchUp { n, term } => {
                term.index() == state.servers[n].term.index() + 1
            }
            // A node that has heard from the leader of a term gives no more votes in it.
            Action::Vote { n, request: Message::RequestVote { candidate, term, .. } } => {
                let has_heard = |message| matches!(message, Message::Stored { node, term: own, .. } if node == n && own == term);
                n != candidate && !state.network.sent.iter().any(has_heard)
            }
            Action::Commit { .. } => false,
            _ => true,
        }
    }

    fn step(&mut self, action: Action) {
        match action {
            Action::TimeOut { n, .. } => self.cluster.act(id(n), |node| node.campaign()),
            Action::Vote { n, request: Message::RequestVote { candidate, term, .. } } => {
                self.deliver(MessageType::MsgRequestVote, n, |packet| {
                    packet.from == id(candidate) && packet.term == u64::from(term.index())
                });
            }
            Action::Lead { n } => {
                self.deliver(MessageType::MsgRequestVoteResponse, n, |packet| !packet.reject);
                self.has_just_won = true;
            }
            Action::Propose { .. } if std::mem::take(&mut self.has_just_won) => {}
            Action::Propose { n, .. } => {
                self.cluster.act(id(n), |node| node.propose(vec![], vec![1]))
            }
            Action::Replicate { n, index } => {
                let (raft, index) = (&self.cluster.node(id(n)).raft, index as u64);
                let (log_term, entry) = (
                    raft.raft_log.term(index).unwrap(),
                    raft.raft_log.all_entries().remove(index as usize),
                );
                let (msg_type, entries) = (MessageType::MsgAppend, vec![entry].into());
                self.appends.push(Packet {
                    msg_type,
                    from: id(n),
                    term: raft.term,
                    index,
                    log_term,
                    entries,
                    ..Packet::default()
                });
            }
            Action::Append { n, request: Message::Append { term, index, .. } } => {
                let is_it = |packet: &&Packet| {
                    packet.term == u64::from(term.index()) && Nat::from(packet.index) == index
                };
                let packet = self.appends.iter().find(is_it).unwrap().clone();
                // A restarted leader can get its own message in the model, and has that entry.
                if packet.from != id(n) {
                    self.cluster.deliver(Packet { to: id(n), ..packet });
                }
            }
            Action::CatchUp { n, term } => {
                let (msg_type, from) = (MessageType::MsgHeartbeatResponse, id(n) % NODES + 1);
                self.cluster.deliver(Packet {
                    msg_type,
                    from,
                    to: id(n),
                    term: term.index().into(),
                    ..Packet::default()
                });
            }
            Action::Restart { n } => self.cluster.restart(id(n)),
            Action::Vote { .. } | Action::Append { .. } | Action::Commit { .. } => {
                unreachable!("{action:?} is refused")
            }
        }
    }

    fn view(&self) -> Vec<Status> {
        (1..=NODES).map(|id| self.cluster.status(id)).collect()
    }

    fn project(state: &Raft) -> Vec<Status> {
        let status = |server: Server| {
            let terms = server
                .log
                .iter()
                .map(|entry| entry.term)
                .chain(owes_an_entry(&server).then_some(server.term));
            Status {
                term: server.term.index().into(),
                vote: server.voted_for.map(id),
                role: match server.role {
                    Role::Follower => StateRole::Follower,
                    Role::Candidate => StateRole::Candidate,
                    Role::Leader => StateRole::Leader,
                },
                log: terms.map(|term| term.index().into()).collect(),
            }
        };
        state.servers.values().map(status).collect()
    }
}

#[cfg(test)]
mod tests {
    use quorate::conformance::{Conformance, Error};
    use quorate_protocols::raft::{Command, Term};

    use super::*;

    fn conformance<const FORGETS_VOTE: bool>() -> Conformance<Real<FORGETS_VOTE>> {
        Conformance::new([Node::sized(3), Term::sized(7), Command::sized(1)]).runs(100)
    }

    #[test]
    fn the_crate_follows_the_model() {
        let coverage = conformance::<false>().run().unwrap();
        assert!(
            coverage.actions.iter().all(|&(name, count)| count > 50 || name == "commit"),
            "{coverage}"
        );
        // The model never truncates past the end, and the driver declines news of an old term.
        let missed = coverage.missed.iter().filter_map(|branch| branch.rsplit(' ').next());
        let missed: Vec<_> = missed.filter(|&action| action != "`commit`").collect();
        assert_eq!(missed, ["`append`", "`catch_up`"], "{coverage}");
    }

    #[test]
    fn a_forgotten_vote_is_caught_shrunk_and_kept() {
        let folder = tempfile::tempdir().unwrap();
        let Err(Error::Diverged(found)) = conformance::<true>().keep_in(folder.path()).run() else {
            panic!("it is missed")
        };
        assert_eq!(found.actions, ["time_out", "restart"], "{found}");
        let again = conformance::<true>().runs(0).keep_in(folder.path()).run();
        assert!(matches!(again, Err(Error::Diverged(again)) if again.file == found.file));
        conformance::<false>().replay(found.file.unwrap()).unwrap();
    }
}
