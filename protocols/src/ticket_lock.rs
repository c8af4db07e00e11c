use quorate::prelude::*;

/// A lock that serves threads in the order of the tickets that they draw.
#[protocol]
pub mod ticket_lock {
    use super::*;

    #[sort]
    pub struct Thread;
    #[sort(ordered)]
    pub struct Ticket;

    #[data]
    pub enum Phase {
        Idle,
        Waiting,
        Inside,
    }

    #[state]
    pub struct TicketLock {
        phase: Map<Thread, Phase>,
        ticket: Map<Thread, Ticket>,
        serving: Ticket,
        dispenser: Ticket,
    }

    fn is_successor(a: Ticket, b: Ticket) -> bool {
        a < b && forall(|k: Ticket| implies!(a < k, b <= k))
    }

    impl TicketLock {
        #[init]
        pub fn new(zero: Ticket) -> Self {
            require!(forall(|k: Ticket| zero <= k));
            Self {
                phase: Map::from_fn(|_| Phase::Idle),
                ticket: Map::from_fn(|_| zero),
                serving: zero,
                dispenser: zero,
            }
        }

        #[action]
        pub fn draw(&mut self, thread: Thread, next: Ticket) {
            require!(self.phase[thread] == Phase::Idle && is_successor(self.dispenser, next));
            self.ticket[thread] = self.dispenser;
            self.dispenser = next;
            self.phase[thread] = Phase::Waiting;
        }

        #[action]
        pub fn enter(&mut self, thread: Thread) {
            require!(self.phase[thread] == Phase::Waiting);
            require!(self.ticket[thread] <= self.serving);
            self.phase[thread] = Phase::Inside;
        }

        #[action]
        pub fn exit(&mut self, thread: Thread, next: Ticket) {
            require!(self.phase[thread] == Phase::Inside && is_successor(self.serving, next));
            self.serving = next;
            self.phase[thread] = Phase::Idle;
        }

        #[invariant]
        pub fn mutex(&self) -> bool {
            forall(|a: Thread, b: Thread| {
                implies!(self.phase[a] == Phase::Inside && self.phase[b] == Phase::Inside, a == b)
            })
        }
    }
}
