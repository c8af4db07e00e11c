use quorate::prelude::*;

/// A server passes queries to a database as jobs. A client only ever gets an answer to something
/// that it asked.
#[protocol]
pub mod client_server_database {
    use super::*;

    #[sort]
    pub struct Client;
    #[sort]
    pub struct Query;
    #[sort]
    pub struct Answer;
    #[sort]
    pub struct Job;

    #[state]
    pub struct Service {
        fits: Set<(Query, Answer)>,
        asked: Set<(Client, Query)>,
        replies: Set<(Client, Answer)>,
        received: Set<(Client, Answer)>,
        to_database: Set<(Job, Query)>,
        from_database: Set<(Job, Answer)>,
        owners: Set<(Job, Client)>,
    }

    impl Service {
        #[init]
        pub fn new(fits: Set<(Query, Answer)>) -> Self {
            Self {
                fits,
                asked: Set::new(),
                replies: Set::new(),
                received: Set::new(),
                to_database: Set::new(),
                from_database: Set::new(),
                owners: Set::new(),
            }
        }

        #[action]
        pub fn ask(&mut self, c: Client, q: Query) {
            self.asked.insert((c, q));
        }

        #[action]
        pub fn open(&mut self, c: Client, q: Query, job: Job) {
            require!(self.asked.contains(&(c, q)));
            require!(!exists(|owner: Client| self.owners.contains(&(job, owner))));
            self.owners.insert((job, c));
            self.to_database.insert((job, q));
        }

        #[action]
        pub fn look_up(&mut self, job: Job, q: Query, a: Answer) {
            require!(self.to_database.contains(&(job, q)) && self.fits.contains(&(q, a)));
            self.from_database.insert((job, a));
        }

        #[action]
        pub fn relay(&mut self, c: Client, job: Job, a: Answer) {
            require!(self.from_database.contains(&(job, a)) && self.owners.contains(&(job, c)));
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
