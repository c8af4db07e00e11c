use quorate::prelude::*;

/// A goal is proved by a run, and refuted by an invariant. A panic in it reaches nothing.
#[protocol(expect = violated(both_inside, panics, no_panic))]
mod turnstile {
    use super::*;

    #[sort]
    pub struct Guest;

    #[state]
    pub struct Turnstile {
        inside: Option<Guest>,
        seen: Set<Guest>,
    }

    impl Turnstile {
        #[init]
        pub fn new() -> Self {
            Self { inside: None, seen: Set::new() }
        }

        #[action]
        pub fn enter(&mut self, guest: Guest) {
            self.seen.insert(guest);
            self.inside = Some(guest);
        }

        #[reachable]
        pub fn empty(&self) -> bool {
            self.inside.is_none()
        }

        #[reachable]
        pub fn two_have_come(&self) -> bool {
            exists(|a: Guest, b: Guest| a != b && self.seen.contains(&a) && self.seen.contains(&b))
        }

        #[reachable]
        pub fn both_inside(&self) -> bool {
            exists(|a: Guest, b: Guest| a != b && self.inside == Some(a) && self.inside == Some(b))
        }

        #[reachable]
        pub fn panics(&self) -> bool {
            !self.seen.contains(&self.inside.unwrap())
        }
    }
}
