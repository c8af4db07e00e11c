#[crate::theory]
pub mod theory {
    use crate::*;

    /// A machine that can crash, and that restarts with only its durable fields.
    ///
    /// ```
    /// # use quorate::prelude::*;
    /// let mut host = quorate::parts::Host::new(1u8, true);
    /// host.crash();
    /// host.restart(false);
    /// ```
    #[data]
    pub struct Host<D: Data, V: Data> {
        /// What survives a crash.
        pub durable: D,
        /// What a restart replaces.
        pub volatile: V,
        /// Whether it is running.
        pub is_up: bool,
    }

    impl<D: Data, V: Data> Host<D, V> {
        /// A running machine.
        pub fn new(durable: D, volatile: V) -> Self {
            Self { durable, volatile, is_up: true }
        }

        /// The step exists only if it is running.
        pub fn require_up(&self) {
            require!(self.is_up, "the host has crashed");
        }

        /// Stops a running machine.
        pub fn crash(&mut self) {
            self.require_up();
            self.is_up = false;
        }

        /// Starts a crashed machine, with this in its memory.
        pub fn restart(&mut self, volatile: V) {
            require!(!self.is_up, "the host is running");
            self.volatile = volatile;
            self.is_up = true;
        }
    }
}
