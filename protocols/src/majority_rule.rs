use quorate::prelude::*;

/// Over a reliable network, all take a value that most hold alike, and otherwise the default.
/// They confirm it in one round, and put it up again in the next.
///
/// It looks only at whether one state has a majority, which is what the cutoff theorem asks.
#[protocol(delivery = reliable)]
#[check(by_cutoff, engine = cutoff)]
pub mod majority_rule {
    use super::*;

    #[params]
    pub struct Group {
        #[processes]
        n: Nat,
    }

    #[data]
    pub enum Value {
        Default,
        Proposed,
        Unproposed,
    }

    #[process]
    pub struct Process {
        value: Value,
        is_confirmed: bool,
    }

    fn prevails(value: Value, counts: &Counts<Process>, group: &Group) -> bool {
        exists(|is_confirmed: bool| 2 * counts[Process { value, is_confirmed }] > group.n)
    }

    impl Process {
        #[init]
        pub fn new(proposes: bool) -> Self {
            let value = if proposes { Value::Proposed } else { Value::Default };
            Self { value, is_confirmed: false }
        }

        #[send]
        pub fn send(&self) -> Self {
            *self
        }

        #[round]
        pub fn update(&mut self, heard: &Counts<Self>, group: &Group) {
            self.value = if prevails(Value::Proposed, heard, group) {
                Value::Proposed
            } else if prevails(Value::Unproposed, heard, group) {
                Value::Unproposed
            } else {
                Value::Default
            };
            let unconfirmed = Self { value: self.value, is_confirmed: false };
            self.is_confirmed = 2 * heard[unconfirmed] > group.n;
        }
    }

    #[invariant]
    pub fn validity(all: &Counts<Process>, group: &Group) -> bool {
        2 * all[Process { value: Value::Unproposed, is_confirmed: true }] <= group.n
    }
}
