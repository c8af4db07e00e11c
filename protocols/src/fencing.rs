use quorate::prelude::*;

/// A lock service whose leases may expire at any time. Each lease has a higher token than the last,
/// and the storage refuses a token below one that it has seen. So a client whose read and write
/// both succeed has had no other client write in between.
#[protocol]
pub mod fencing {
    use super::*;

    #[sort]
    pub struct Client;

    #[data]
    pub enum Session {
        Idle,
        Holding { token: Nat },
        Read { token: Nat, version: Nat },
    }

    #[state]
    pub struct Fencing {
        next_token: Nat,
        grants: Set<(Client, Nat)>,
        sessions: Map<Client, Session>,
        fence: Nat,
        version: Nat,
        lost_update: bool,
    }

    impl Fencing {
        #[init]
        pub fn new() -> Self {
            Self {
                next_token: 1,
                grants: Set::new(),
                sessions: Map::from_fn(|_| Session::Idle),
                fence: 0,
                version: 0,
                lost_update: false,
            }
        }

        #[action]
        pub fn grant(&mut self, c: Client) {
            self.grants.insert((c, self.next_token));
            self.next_token += 1;
        }

        #[action]
        pub fn acquire(&mut self, c: Client, token: Nat) {
            require!(self.grants.remove(&(c, token)));
            self.sessions[c] = Session::Holding { token };
        }

        #[action]
        pub fn read(&mut self, c: Client) {
            require!(let Session::Holding { token } = self.sessions[c]);
            require!(token >= self.fence);
            self.fence = token;
            self.sessions[c] = Session::Read { token, version: self.version };
        }

        #[action]
        pub fn write(&mut self, c: Client) {
            require!(let Session::Read { token, version } = self.sessions[c]);
            if token >= self.fence {
                self.lost_update |= version != self.version;
                self.version = version + 1;
            }
            self.sessions[c] = Session::Idle;
        }

        #[invariant]
        pub fn no_lost_update(&self) -> bool {
            !self.lost_update
        }
    }
}
