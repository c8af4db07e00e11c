use quorate::prelude::*;

/// Ricart and Agrawala's mutual exclusion. A node enters once every other has replied to its
/// request, and a node holds back its reply while its own request is the older one.
#[protocol]
pub mod ricart_agrawala {
    use super::*;

    /// The order breaks ties between requests of the same time.
    #[sort(ordered)]
    pub struct Node;

    #[data]
    pub enum Phase {
        Idle,
        Waiting,
        Inside,
    }

    #[data]
    pub enum Message {
        Request { from: Node, to: Node, time: Nat },
        Reply { from: Node, to: Node },
    }

    #[data]
    pub struct Process {
        phase: Phase,
        clock: Nat,
        asked_at: Nat,
        replies: Set<Node>,
    }

    #[state]
    pub struct Mutex {
        nodes: Map<Node, Process>,
        network: Set<Message>,
    }

    impl Mutex {
        #[init]
        pub fn new() -> Self {
            let nodes = Map::from_fn(|_| Process {
                phase: Phase::Idle,
                clock: 0,
                asked_at: 0,
                replies: Set::new(),
            });
            Self { nodes, network: Set::new() }
        }

        #[action]
        pub fn ask(&mut self, n: Node) {
            let node = &mut self.nodes[n];
            require!(node.phase == Phase::Idle);
            node.phase = Phase::Waiting;
            node.clock += 1;
            node.asked_at = node.clock;
            for to in Node::all().filter(|&to| to != n) {
                self.network.insert(Message::Request { from: n, to, time: node.asked_at });
            }
        }

        /// A request that is held back stays in the network.
        #[action]
        pub fn deliver(&mut self, message: Message) {
            require!(self.network.remove(&message));
            match message {
                Message::Request { from, to, time } => {
                    let node = &mut self.nodes[to];
                    require!(
                        node.phase == Phase::Idle
                            || (node.phase == Phase::Waiting && (time, from) < (node.asked_at, to))
                    );
                    node.clock = node.clock.max(time);
                    self.network.insert(Message::Reply { from: to, to: from });
                }
                Message::Reply { from, to } => {
                    self.nodes[to].replies.insert(from);
                }
            }
        }

        #[action]
        pub fn enter(&mut self, n: Node) {
            let node = &mut self.nodes[n];
            require!(node.phase == Phase::Waiting);
            require!(forall(|other: Node| other == n || node.replies.contains(&other)));
            node.phase = Phase::Inside;
        }

        #[action]
        pub fn leave(&mut self, n: Node) {
            let node = &mut self.nodes[n];
            require!(node.phase == Phase::Inside);
            node.phase = Phase::Idle;
            node.replies.clear();
        }

        #[invariant]
        pub fn mutex(&self) -> bool {
            forall(|a: Node, b: Node| {
                implies!(
                    self.nodes[a].phase == Phase::Inside && self.nodes[b].phase == Phase::Inside,
                    a == b
                )
            })
        }
    }
}
