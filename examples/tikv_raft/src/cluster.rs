//! Real nodes on a network in memory. This file knows nothing of the model.

use raft::prelude::{Config, Message, RawNode};
use raft::storage::MemStorage;
use raft::{StateRole, Storage};

pub const NODES: u64 = 3;

pub struct Cluster {
    nodes: Vec<RawNode<MemStorage>>,
    /// All that has been sent. Delivery takes nothing out, so a message can arrive again.
    pub network: Vec<Message>,
    /// The seeded bug.
    forgets_vote: bool,
}

/// What one node knows.
#[derive(Debug, PartialEq)]
pub struct Status {
    pub term: u64,
    pub vote: Option<u64>,
    pub role: StateRole,
    /// The term of each entry.
    pub log: Vec<u64>,
}

fn boot(id: u64, storage: MemStorage) -> RawNode<MemStorage> {
    let logger = slog::Logger::root(slog::Discard, slog::o!());
    RawNode::new(&Config::new(id), storage, &logger).expect("the configuration is valid")
}

impl Cluster {
    pub fn new(forgets_vote: bool) -> Self {
        let empty = || MemStorage::new_with_conf_state((Vec::from_iter(1..=NODES), vec![]));
        Self {
            nodes: (1..=NODES).map(|id| boot(id, empty())).collect(),
            network: Vec::new(),
            forgets_vote,
        }
    }

    pub fn node(&self, id: u64) -> &RawNode<MemStorage> {
        &self.nodes[id as usize - 1]
    }

    pub fn status(&self, id: u64) -> Status {
        let raft = &self.node(id).raft;
        let log = raft.raft_log.all_entries().iter().map(|entry| entry.term).collect();
        Status {
            term: raft.term,
            vote: (raft.vote != 0).then_some(raft.vote),
            role: raft.state,
            log,
        }
    }

    /// Lets a node do something, stores what it wants stored, and sends its messages.
    pub fn act(
        &mut self,
        id: u64,
        work: impl FnOnce(&mut RawNode<MemStorage>) -> raft::Result<()>,
    ) {
        let node = &mut self.nodes[id as usize - 1];
        work(node).expect("the node takes it");
        while node.has_ready() {
            let mut ready = node.ready();
            node.store().wl().append(ready.entries()).expect("the entries fit");
            ready.hs().into_iter().for_each(|hard| node.store().wl().set_hardstate(hard.clone()));
            self.network
                .extend(ready.take_messages().into_iter().chain(ready.take_persisted_messages()));
            self.network.extend(node.advance(ready).take_messages());
        }
    }

    pub fn deliver(&mut self, message: Message) {
        self.act(message.to, |node| node.step(message));
    }

    pub fn restart(&mut self, id: u64) {
        let storage = self.node(id).store().clone();
        if self.forgets_vote {
            let hard = storage.initial_state().expect("memory does not fail").hard_state;
            storage.wl().set_hardstate(raft::prelude::HardState { vote: 0, ..hard });
        }
        self.nodes[id as usize - 1] = boot(id, storage);
    }
}
