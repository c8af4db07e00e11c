use quorate::prelude::*;

/// Nodes with timers of different periods gossip towards a tick that suits them all. A node that
/// hears of a shorter period keeps the remainder of its own. No common divisor is ever lost.
///
/// No solver or tactic proves this. The proof is in the package's `proofs/` folder.
#[protocol]
pub mod shared_divisor {
    use super::*;

    #[sort]
    pub struct Node;

    #[state]
    pub struct Timers {
        /// Any common divisor of the first periods.
        tick: Nat,
        periods: Map<Node, Nat>,
    }

    impl Timers {
        #[init]
        pub fn new(tick: Nat, periods: Map<Node, Nat>) -> Self {
            require!(tick > 0 && periods.values().all(|period| period % tick == 0));
            Self { tick, periods }
        }

        #[action]
        pub fn hear(&mut self, n: Node, from: Node) {
            let heard = self.periods[from];
            require!(0 < heard && heard < self.periods[n]);
            self.periods[n] %= heard;
        }

        #[invariant]
        pub fn tick_divides(&self) -> bool {
            self.tick > 0 && self.periods.values().all(|period| period % self.tick == 0)
        }
    }
}
