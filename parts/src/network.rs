#[crate::theory]
pub mod theory {
    use crate::*;

    /// Messages in flight. They arrive in any order, and one that no action takes is lost.
    ///
    /// ```
    /// # use quorate::prelude::*;
    /// let mut network = quorate::parts::Network::new();
    /// network.send(7u8);
    /// assert!(network.has(&7));
    /// ```
    #[data]
    pub struct Network<M: Element> {
        /// What can still arrive.
        pub sent: Set<M>,
    }

    impl<M: Element> Network<M> {
        /// Nothing is in flight.
        pub fn new() -> Self {
            Self { sent: Set::new() }
        }

        /// Puts a message in flight.
        pub fn send(&mut self, message: M) {
            self.sent.insert(message);
        }

        /// Whether this message can arrive.
        pub fn has(&self, message: &M) -> bool {
            self.sent.contains(message)
        }

        /// The step exists only if this message can arrive. It can then arrive again.
        pub fn deliver(&self, message: &M) {
            require!(self.sent.contains(message), "it has not been sent");
        }

        /// The same, but it arrives only once. An action that does no more than this is a loss.
        pub fn consume(&mut self, message: &M) {
            self.deliver(message);
            self.sent.remove(message);
        }
    }
}
