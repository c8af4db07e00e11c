use quorate::prelude::*;

/// A firewall lets an outer host in only after some inner host has written to it.
#[protocol]
pub mod firewall {
    use super::*;

    #[sort]
    pub struct Host;

    #[state]
    pub struct Firewall {
        inner: Set<Host>,
        /// `(from, to)` for each packet that has passed.
        sent: Set<(Host, Host)>,
        cleared: Set<Host>,
    }

    impl Firewall {
        #[init]
        pub fn new(inner: Set<Host>) -> Self {
            Self { inner, sent: Set::new(), cleared: Set::new() }
        }

        #[action]
        pub fn outbound(&mut self, from: Host, to: Host) {
            require!(self.inner.contains(&from) && !self.inner.contains(&to));
            self.sent.insert((from, to));
            self.cleared.insert(to);
        }

        #[action]
        pub fn inbound(&mut self, from: Host, to: Host) {
            require!(!self.inner.contains(&from) && self.inner.contains(&to));
            require!(self.cleared.contains(&from));
            self.sent.insert((from, to));
        }

        #[invariant]
        pub fn only_invited(&self) -> bool {
            self.sent.iter().all(|(from, to)| {
                implies!(
                    self.inner.contains(&to),
                    self.inner.iter().any(|h| self.sent.contains(&(h, from)))
                )
            })
        }
    }
}
