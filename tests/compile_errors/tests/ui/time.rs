#![allow(warnings)]
use quorate::prelude::*;

#[protocol]
mod model {
    use super::*;

    #[data]
    pub struct Timer {
        #[clock(rate = 0.9..1.1)]
        open: Clock,
    }

    #[state]
    pub struct State {
        timer: Clock,
    }

    impl State {
        #[init]
        pub fn new() -> Self {
            Self { timer: Clock::ZERO }
        }

        #[time_passes_while]
        fn before(&self, limit: Int) -> bool {
            self.timer <= limit
        }

        #[urgent(now)]
        fn always(&self) -> bool {
            true
        }
    }
}

fn main() {}
