use quorate::prelude::*;

/// A server answers queries. A client only ever gets an answer to something that it asked.
#[protocol]
pub mod client_server {
    use super::*;

    #[sort]
    pub struct Client;
    #[sort]
    pub struct Query;
    #[sort]
    pub struct Answer;

    #[state]
    pub struct Service {
        fits: Set<(Query, Answer)>,
        asked: Set<(Client, Query)>,
        replies: Set<(Client, Answer)>,
        received: Set<(Client, Answer)>,
    }

    impl Service {
        #[init]
        pub fn new(fits: Set<(Query, Answer)>) -> Self {
            Self { fits, asked: Set::new(), replies: Set::new(), received: Set::new() }
        }

        #[action]
        pub fn ask(&mut self, c: Client, q: Query) {
            self.asked.insert((c, q));
        }

        #[action]
        pub fn serve(&mut self, c: Client, q: Query, a: Answer) {
            require!(self.asked.contains(&(c, q)));
            require!(self.fits.contains(&(q, a)));
            self.replies.insert((c, a));
        }

        #[action]
        pub fn receive(&mut self, c: Client, a: Answer) {
            require!(self.replies.contains(&(c, a)));
            self.received.insert((c, a));
        }

        #[invariant]
        pub fn answers_were_asked_for(&self) -> bool {
            self.received.iter().all(|(c, a)| {
                exists(|q: Query| self.asked.contains(&(c, q)) && self.fits.contains(&(q, a)))
            })
        }
    }
}
