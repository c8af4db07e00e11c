#![allow(warnings)]
use quorate::prelude::*;

macro_rules! model {
    ($given:ident) => {
        #[protocol]
        mod model {
            use super::*;

            #[state]
            pub struct State {
                count: Nat,
            }

            impl State {
                #[init]
                pub fn new() -> Self {
                    let $given = 1;
                    let count = 0;
                    Self { count: $given + count }
                }
            }
        }
    };
}

model!(count);

fn main() {}
