use quorate::prelude::*;

#[protocol]
mod shapes {
    use super::*;

    #[state]
    pub struct State {
        is_on: bool,
    }

    impl State {
        #[init]
        pub fn new() -> Self {
            Self { is_on: false }
        }

        #[action(fair = always)]
        pub fn light(&mut self) {
            self.is_on = true;
        }

        #[liveness]
        pub fn branches(&self) -> Temporal {
            if self.is_on { eventually(true) } else { leads_to(true, false) }
        }

        #[liveness(after(calm))]
        pub fn waits(&self) -> Temporal {
            eventually(self.is_on)
        }
    }
}

fn main() {}
