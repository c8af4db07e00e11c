//! Protocols that a `macro_rules!` writes.

use quorate::prelude::*;

macro_rules! model {
    ($either:expr, $sum:expr) => {
        #[protocol(no_certificate = "only the translation is of interest")]
        mod precedence {
            use super::*;

            const SIX: u8 = $sum * 2;

            #[data]
            pub struct Flag {
                is_set: bool,
            }

            #[state]
            pub struct State {
                flag: Flag,
                number: u8,
            }

            impl State {
                #[init]
                pub fn new() -> Self {
                    Self { flag: Flag { is_set: false }, number: SIX }
                }

                #[action]
                pub fn step(&mut self, a: bool) {
                    require!($either && a);
                    require!(self.flag == Flag { is_set: false });
                    assert!(matches!(a, true if $either && a));
                    let a = $either && !a;
                    self.flag.is_set = a;
                    self.number = $sum * 2;
                }

                #[invariant]
                pub fn is_kept(&self) -> bool {
                    !self.flag.is_set && self.number == 6
                }
            }
        }
    };
}

model!(1 < 2 || 2 < 1, 1 + 2);
