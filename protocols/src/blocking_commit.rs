use quorate::prelude::*;

/// Two-phase commit ends as long as its coordinator is up, and blocks if that may crash.
#[protocol(sizes(Node = 3))]
#[check(crashing, set(MAY_CRASH = true), expect = violated(decides))]
pub mod blocking_commit {
    use super::*;

    const MAY_CRASH: bool = false;

    #[sort]
    pub struct Node;

    #[data]
    pub enum Phase {
        Working,
        Prepared,
        Done { commits: bool },
    }

    #[state]
    pub struct Commit {
        phase: Map<Node, Phase>,
        coordinator_is_up: bool,
        decision: Option<bool>,
    }

    impl Commit {
        #[init]
        pub fn new() -> Self {
            Self {
                phase: Map::from_fn(|_| Phase::Working),
                coordinator_is_up: true,
                decision: None,
            }
        }

        #[action(fair)]
        pub fn prepare(&mut self, n: Node) {
            require!(self.phase[n] == Phase::Working);
            self.phase[n] = Phase::Prepared;
        }

        #[action]
        pub fn refuse(&mut self, n: Node) {
            require!(self.phase[n] == Phase::Working);
            self.phase[n] = Phase::Done { commits: false };
        }

        #[action(fair)]
        pub fn decide(&mut self) {
            require!(self.coordinator_is_up && self.decision.is_none());
            require!(self.phase.values().all(|phase| phase != Phase::Working));
            self.decision = Some(self.phase.values().all(|phase| phase == Phase::Prepared));
        }

        /// Only the coordinator can tell a prepared node.
        #[action(fair)]
        pub fn learn(&mut self, n: Node) {
            require!(self.coordinator_is_up && self.phase[n] == Phase::Prepared);
            require!(let Some(commits) = self.decision);
            self.phase[n] = Phase::Done { commits };
        }

        #[action(may_never_fire)]
        pub fn crash(&mut self) {
            require!(MAY_CRASH);
            self.coordinator_is_up = false;
        }

        #[liveness(no_certificate = "a proof of liveness has none")]
        pub fn decides(&self, n: Node) -> Temporal {
            eventually(matches!(self.phase[n], Phase::Done { .. }))
        }
    }
}
