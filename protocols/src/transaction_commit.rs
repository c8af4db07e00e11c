use quorate::prelude::*;

/// Two-phase commit as Gray and Lamport specify it. Messages are never removed.
#[protocol]
pub mod transaction_commit {
    use super::*;

    #[sort]
    pub struct Manager;

    #[data]
    pub enum Phase {
        Working,
        Prepared,
        Decided(Decision),
    }

    #[data]
    pub enum Decision {
        Commit,
        Abort,
    }

    #[data]
    pub enum Message {
        Prepared(Manager),
        Decided(Decision),
    }

    #[state]
    pub struct Transaction {
        managers: Map<Manager, Phase>,
        /// The managers that the coordinator knows to be prepared.
        ready: Set<Manager>,
        decision: Option<Decision>,
        sent: Set<Message>,
    }

    impl Transaction {
        #[init]
        pub fn new() -> Self {
            Self {
                managers: Map::from_fn(|_| Phase::Working),
                ready: Set::new(),
                decision: None,
                sent: Set::new(),
            }
        }

        #[action]
        pub fn prepare(&mut self, m: Manager) {
            require!(self.managers[m] == Phase::Working);
            self.managers[m] = Phase::Prepared;
            self.sent.insert(Message::Prepared(m));
        }

        #[action]
        pub fn give_up(&mut self, m: Manager) {
            require!(self.managers[m] == Phase::Working);
            self.managers[m] = Phase::Decided(Decision::Abort);
        }

        #[action]
        pub fn count(&mut self, m: Manager) {
            require!(self.decision.is_none() && self.sent.contains(&Message::Prepared(m)));
            self.ready.insert(m);
        }

        #[action]
        pub fn decide(&mut self, decision: Decision) {
            require!(self.decision.is_none());
            require!(decision == Decision::Abort || forall(|m: Manager| self.ready.contains(&m)));
            self.decision = Some(decision);
            self.sent.insert(Message::Decided(decision));
        }

        #[action]
        pub fn obey(&mut self, m: Manager, decision: Decision) {
            require!(self.sent.contains(&Message::Decided(decision)));
            self.managers[m] = Phase::Decided(decision);
        }

        fn everyone(&self, decision: Decision) -> bool {
            self.managers.values().all(|phase| phase == Phase::Decided(decision))
        }

        fn anyone(&self, decision: Decision) -> bool {
            self.managers.values().any(|phase| phase == Phase::Decided(decision))
        }

        #[invariant]
        pub fn consistent(&self) -> bool {
            !(self.anyone(Decision::Commit) && self.anyone(Decision::Abort))
        }

        #[reachable]
        pub fn all_commit(&self) -> bool {
            self.everyone(Decision::Commit)
        }

        #[reachable]
        pub fn all_abort(&self) -> bool {
            self.everyone(Decision::Abort)
        }
    }
}
