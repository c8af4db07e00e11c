use quorate::prelude::*;

/// Chain replication with crashes. Updates enter at the first live replica and are acknowledged by
/// the last. A read at the last replica sees every update that has been acknowledged.
#[protocol]
pub mod chain_replication {
    use super::*;

    /// In the order of the chain.
    #[sort(ordered)]
    pub struct Replica;
    #[sort]
    pub struct Update;

    #[data]
    pub enum Message {
        Forward { to: Replica, update: Update },
        Ack(Update),
    }

    #[data]
    pub struct Store {
        up: bool,
        applied: Set<Update>,
    }

    #[state]
    pub struct Chain {
        stores: Map<Replica, Store>,
        network: Set<Message>,
        acknowledged: Set<Update>,
    }

    impl Chain {
        #[init]
        pub fn new() -> Self {
            Self {
                stores: Map::from_fn(|_| Store { up: true, applied: Set::new() }),
                network: Set::new(),
                acknowledged: Set::new(),
            }
        }

        fn live(&self, r: Replica) -> bool {
            self.stores[r].up
        }

        fn is_tail(&self, r: Replica) -> bool {
            self.live(r) && !exists(|later: Replica| later > r && self.live(later))
        }

        #[action]
        pub fn submit(&mut self, head: Replica, update: Update) {
            require!(
                self.live(head) && !exists(|earlier: Replica| earlier < head && self.live(earlier))
            );
            self.stores[head].applied.insert(update);
        }

        /// An update is sent again whenever the next live replica changes.
        #[action]
        pub fn forward(&mut self, from: Replica, to: Replica, update: Update) {
            require!(self.live(from) && self.stores[from].applied.contains(&update));
            require!(from < to && forall(|r: Replica| implies!(from < r && r < to, !self.live(r))));
            self.network.insert(Message::Forward { to, update });
        }

        #[action]
        pub fn acknowledge(&mut self, tail: Replica, update: Update) {
            require!(self.is_tail(tail) && self.stores[tail].applied.contains(&update));
            self.network.insert(Message::Ack(update));
        }

        #[action]
        pub fn deliver(&mut self, message: Message) {
            require!(self.network.remove(&message));
            match message {
                Message::Forward { to, update } if self.live(to) => {
                    self.stores[to].applied.insert(update);
                }
                Message::Forward { .. } => {}
                Message::Ack(update) => {
                    self.acknowledged.insert(update);
                }
            }
        }

        #[action]
        pub fn crash(&mut self, r: Replica) {
            self.stores[r] = Store { up: false, applied: Set::new() };
        }

        #[invariant]
        pub fn reads_see_acknowledged_updates(&self) -> bool {
            forall(|r: Replica| {
                implies!(self.is_tail(r), self.acknowledged.is_subset(&self.stores[r].applied))
            })
        }
    }
}
