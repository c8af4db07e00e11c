use quorate::prelude::*;

/// A level crossing with any number of tracks. The gate is down whenever a train is on it.
#[protocol]
#[check(fast_trains, set(APPROACH_TIME = 3), expect = violated(gate_is_down))]
pub mod railway_crossing {
    use super::*;

    /// The least time from the sensor to the crossing, and the most until a train has left it.
    const APPROACH_TIME: Int = 4;
    const PASSAGE_TIME: Int = 9;
    const REACTION_TIME: Int = 1;
    const GATE_TIME: Int = 2;

    #[sort]
    pub struct Track;

    #[data]
    pub enum Train {
        Far,
        Near,
        Crossing,
    }

    #[data]
    pub enum Gate {
        Up,
        /// The controller has seen a train, and has yet to act.
        Warned,
        Lowering,
        Down,
        Raising,
    }

    #[state]
    pub struct Crossing {
        train: Map<Track, Train>,
        since_sensor: Map<Track, Clock>,
        gate: Gate,
        since_change: Clock,
    }

    impl Crossing {
        #[init]
        pub fn new() -> Self {
            Self {
                train: Map::from_fn(|_| Train::Far),
                since_sensor: Map::from_fn(|_| Clock::ZERO),
                gate: Gate::Up,
                since_change: Clock::ZERO,
            }
        }

        fn change(&mut self, gate: Gate) {
            self.gate = gate;
            self.since_change.reset();
        }

        #[action]
        pub fn approach(&mut self, t: Track) {
            require!(self.train[t] == Train::Far);
            self.train[t] = Train::Near;
            self.since_sensor[t].reset();
            if matches!(self.gate, Gate::Up | Gate::Raising) {
                self.change(Gate::Warned);
            }
        }

        #[action]
        pub fn enter(&mut self, t: Track) {
            require!(self.train[t] == Train::Near && self.since_sensor[t] >= APPROACH_TIME);
            self.train[t] = Train::Crossing;
        }

        #[action]
        pub fn leave(&mut self, t: Track) {
            require!(self.train[t] == Train::Crossing);
            self.train[t] = Train::Far;
        }

        #[action]
        pub fn move_gate(&mut self) {
            match self.gate {
                Gate::Warned => self.change(Gate::Lowering),
                Gate::Lowering => self.change(Gate::Down),
                Gate::Down => {
                    require!(self.train.values().all(|train| train == Train::Far));
                    self.change(Gate::Raising);
                }
                Gate::Up | Gate::Raising => self.gate = Gate::Up,
            }
        }

        #[time_passes_while]
        fn trains_move_on(&self) -> bool {
            forall(|t: Track| self.train[t] == Train::Far || self.since_sensor[t] <= PASSAGE_TIME)
        }

        #[time_passes_while]
        fn gate_is_prompt(&self) -> bool {
            match self.gate {
                Gate::Warned => self.since_change <= REACTION_TIME,
                Gate::Lowering | Gate::Raising => self.since_change <= GATE_TIME,
                Gate::Up | Gate::Down => true,
            }
        }

        #[invariant]
        pub fn gate_is_down(&self) -> bool {
            forall(|t: Track| implies!(self.train[t] == Train::Crossing, self.gate == Gate::Down))
        }
    }
}
