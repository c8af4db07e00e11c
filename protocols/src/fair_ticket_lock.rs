use quorate::prelude::*;

/// A ticket lock whose counters wrap around, and in which no thread waits for ever.
#[protocol(engine = explore, sizes(Thread = 3), no_certificate = "it is explored")]
pub mod fair_ticket_lock {
    use super::*;

    /// There are no fewer tickets than threads.
    const TICKETS: u8 = 4;

    #[sort]
    pub struct Thread;

    #[data]
    pub enum Phase {
        Idle,
        Waiting(u8),
        Inside,
    }

    #[state]
    pub struct TicketLock {
        phase: Map<Thread, Phase>,
        serving: u8,
        dispenser: u8,
    }

    impl TicketLock {
        #[init]
        pub fn new() -> Self {
            Self { phase: Map::from_fn(|_| Phase::Idle), serving: 0, dispenser: 0 }
        }

        /// No thread has to want the lock, so this is not fair.
        #[action]
        pub fn draw(&mut self, thread: Thread) {
            require!(self.phase[thread] == Phase::Idle);
            self.phase[thread] = Phase::Waiting(self.dispenser);
            self.dispenser = (self.dispenser + 1) % TICKETS;
        }

        #[action(fair)]
        pub fn enter(&mut self, thread: Thread) {
            require!(self.phase[thread] == Phase::Waiting(self.serving));
            self.phase[thread] = Phase::Inside;
        }

        #[action(fair)]
        pub fn exit(&mut self, thread: Thread) {
            require!(self.phase[thread] == Phase::Inside);
            self.phase[thread] = Phase::Idle;
            self.serving = (self.serving + 1) % TICKETS;
        }

        #[invariant]
        pub fn mutex(&self) -> bool {
            forall(|a: Thread, b: Thread| {
                implies!(self.phase[a] == Phase::Inside && self.phase[b] == Phase::Inside, a == b)
            })
        }

        #[liveness]
        pub fn no_starvation(&self, thread: Thread) -> Temporal {
            leads_to(self.phase[thread] != Phase::Idle, self.phase[thread] == Phase::Inside)
        }
    }
}
