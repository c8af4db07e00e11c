use quorate::prelude::*;

/// A server lends a resource for a time. No message is needed to get it back, as the client gives it
/// up by its own clock before the server's runs out.
#[protocol]
#[check(without_margin, set(HAS_MARGIN = false), expect = violated(exclusive))]
pub mod lease {
    use super::*;

    const HAS_MARGIN: bool = true;

    #[sort]
    pub struct Client;

    #[data]
    pub enum Phase {
        Idle,
        Asking,
        /// The grant is on its way, and may take any time.
        Granted,
        Holding,
    }

    #[state]
    pub struct Lease {
        /// How long the server waits before it grants again.
        term: Time,
        /// How long a client uses the resource, counted from its request.
        tenure: Time,
        phase: Map<Client, Phase>,
        #[clock(rate = 0.9..=1.1)]
        since_request: Map<Client, Clock>,
        holder: Option<Client>,
        #[clock(rate = 0.9..=1.1)]
        since_grant: Clock,
    }

    impl Lease {
        #[init]
        pub fn new(term: Time, tenure: Time) -> Self {
            require!(tenure > 0 && tenure <= term);
            require!(
                !HAS_MARGIN || tenure * 11 <= term * 9,
                "a slow client may meet a fast server"
            );
            Self {
                term,
                tenure,
                phase: Map::from_fn(|_| Phase::Idle),
                since_request: Map::from_fn(|_| Clock::ZERO),
                holder: None,
                since_grant: Clock::ZERO,
            }
        }

        /// A new request makes the client ignore the answer to any earlier one.
        #[action]
        pub fn request(&mut self, c: Client) {
            self.phase[c] = Phase::Asking;
            self.since_request[c].reset();
        }

        #[action]
        pub fn grant(&mut self, c: Client) {
            require!(self.phase[c] == Phase::Asking);
            require!(self.holder.is_none_or(|holder| holder == c) || self.since_grant >= self.term);
            self.holder = Some(c);
            self.since_grant.reset();
            self.phase[c] = Phase::Granted;
        }

        #[action]
        pub fn receive(&mut self, c: Client) {
            require!(self.phase[c] == Phase::Granted);
            self.phase[c] = Phase::Holding;
        }

        fn uses(&self, c: Client) -> bool {
            self.phase[c] == Phase::Holding && self.since_request[c] < self.tenure
        }

        #[invariant]
        pub fn exclusive(&self) -> bool {
            forall(|a: Client, b: Client| implies!(self.uses(a) && self.uses(b), a == b))
        }
    }
}
