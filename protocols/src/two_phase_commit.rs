use quorate::prelude::*;

/// Two-phase commit among participants that may crash.
#[protocol]
pub mod two_phase_commit {
    use super::*;

    #[sort]
    pub struct Node;

    #[data]
    pub struct Participant {
        up: bool,
        voted_yes: bool,
        voted_no: bool,
        told_commit: bool,
        told_abort: bool,
        committed: bool,
        aborted: bool,
    }

    impl Participant {
        fn is_undecided(&self) -> bool {
            self.up && !self.committed && !self.aborted
        }
    }

    #[state]
    pub struct Commit {
        nodes: Map<Node, Participant>,
        /// Whether any participant has refused or crashed.
        trouble: bool,
    }

    impl Commit {
        #[init]
        pub fn new() -> Self {
            let nodes = Map::from_fn(|_| Participant {
                up: true,
                voted_yes: false,
                voted_no: false,
                told_commit: false,
                told_abort: false,
                committed: false,
                aborted: false,
            });
            Self { nodes, trouble: false }
        }

        #[action]
        pub fn agree(&mut self, n: Node) {
            let node = &mut self.nodes[n];
            require!(node.is_undecided() && !node.voted_no);
            node.voted_yes = true;
        }

        #[action]
        pub fn refuse(&mut self, n: Node) {
            let node = &mut self.nodes[n];
            require!(node.is_undecided() && !node.voted_yes);
            node.voted_no = true;
            node.aborted = true;
            self.trouble = true;
        }

        #[action]
        pub fn crash(&mut self, n: Node) {
            require!(self.nodes[n].up);
            self.nodes[n].up = false;
            self.trouble = true;
        }

        #[action]
        pub fn order_commit(&mut self) {
            require!(self.nothing_ordered());
            require!(self.nodes.values().all(|node| node.voted_yes));
            for node in self.nodes.values_mut() {
                node.told_commit = true;
            }
        }

        #[action]
        pub fn order_abort(&mut self) {
            require!(self.nothing_ordered());
            require!(self.nodes.values().any(|node| node.voted_no || !node.up));
            for node in self.nodes.values_mut() {
                node.told_abort = true;
            }
        }

        #[action]
        pub fn commit(&mut self, n: Node) {
            let node = &mut self.nodes[n];
            require!(node.up && node.told_commit);
            node.committed = true;
        }

        #[action]
        pub fn abort(&mut self, n: Node) {
            let node = &mut self.nodes[n];
            require!(node.up && node.told_abort);
            node.aborted = true;
        }

        fn nothing_ordered(&self) -> bool {
            self.nodes.values().all(|node| !node.told_commit && !node.told_abort)
        }

        #[invariant]
        pub fn agreement(&self) -> bool {
            forall(|a: Node, b: Node| implies!(self.nodes[a].committed, !self.nodes[b].aborted))
        }

        #[invariant]
        pub fn commit_is_unanimous(&self) -> bool {
            forall(|a: Node, b: Node| implies!(self.nodes[a].committed, self.nodes[b].voted_yes))
        }

        #[invariant]
        pub fn abort_has_a_cause(&self) -> bool {
            self.nodes.values().all(|node| implies!(node.aborted, self.trouble))
        }
    }
}
