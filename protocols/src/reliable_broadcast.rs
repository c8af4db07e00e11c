use quorate::prelude::*;

/// Echo broadcast with all its three properties, among `n` processes of which `f <= t` are Byzantine.
/// What the echoes of correct processes allow is fair. What takes forged ones may happen, but need not.
#[protocol]
#[check(one_too_few, set(SPARE = 0), properties(relay), expect = violated)]
pub mod reliable_broadcast {
    use super::*;

    const SPARE: Nat = 1;

    #[data]
    pub enum Phase {
        Uninvited,
        Invited,
        Echoed,
        Accepted,
    }

    #[state]
    pub struct Broadcast {
        n: Nat,
        t: Nat,
        f: Nat,
        invited: Nat,
        echoes: Nat,
        at: Counts<Phase>,
    }

    impl Broadcast {
        #[init]
        pub fn new(n: Nat, t: Nat, f: Nat, invited: Nat) -> Self {
            require!(n >= 3 * t + SPARE && t >= f && invited + f <= n);
            let at = Counts::from([(Phase::Invited, invited), (Phase::Uninvited, n - f - invited)]);
            Self { n, t, f, invited, echoes: 0, at }
        }

        #[action(fair)]
        pub fn echo(&mut self) {
            self.at.shift(Phase::Invited, Phase::Echoed);
            self.echoes += 1;
        }

        fn join_on(&mut self, forged: Nat) {
            require!(self.echoes + forged > self.t);
            self.at.shift(Phase::Uninvited, Phase::Echoed);
            self.echoes += 1;
        }

        fn accept_on(&mut self, forged: Nat) {
            require!(self.echoes + forged + self.t >= self.n);
            self.at.shift(Phase::Echoed, Phase::Accepted);
        }

        #[action(fair)]
        pub fn join(&mut self) {
            self.join_on(0);
        }

        #[action]
        pub fn join_misled(&mut self) {
            self.join_on(self.f);
        }

        #[action(fair)]
        pub fn accept(&mut self) {
            self.accept_on(0);
        }

        #[action]
        pub fn accept_misled(&mut self) {
            self.accept_on(self.f);
        }

        fn all_have_accepted(&self) -> bool {
            self.at[Phase::Accepted] + self.f == self.n
        }

        #[invariant]
        pub fn unforgeable(&self) -> bool {
            implies!(self.invited == 0, self.at[Phase::Accepted] == 0)
        }

        /// If all correct processes are invited, they all accept.
        #[liveness(no_certificate = "a proof of liveness has none")]
        pub fn correctness(&self) -> Temporal {
            leads_to(self.invited + self.f == self.n, self.all_have_accepted())
        }

        /// If one correct process accepts, they all do.
        #[liveness(no_certificate = "a proof of liveness has none")]
        pub fn relay(&self) -> Temporal {
            leads_to(self.at[Phase::Accepted] > 0, self.all_have_accepted())
        }
    }
}
