use quorate::prelude::*;

/// Linear relations between counters are inferred.
#[protocol]
#[check(overdrawn, set(RESERVE = 0), expect = violated(no_panic))]
mod bank {
    use super::*;

    const TOTAL: Nat = 10;
    const RESERVE: Nat = 1;

    #[state]
    pub struct Bank {
        left: Nat,
        right: Nat,
        sent: Nat,
        received: Nat,
        in_flight: Nat,
    }

    impl Bank {
        #[init]
        pub fn new() -> Self {
            Self { left: TOTAL, right: 0, sent: 0, received: 0, in_flight: 0 }
        }

        #[action]
        pub fn transfer(&mut self, amount: Nat) {
            require!(amount + RESERVE <= self.left + 1);
            self.left -= amount;
            self.right += amount;
        }

        #[action]
        pub fn send(&mut self) {
            self.sent += 1;
            self.in_flight += 1;
        }

        #[action]
        pub fn receive(&mut self) {
            require!(self.received < self.sent);
            self.in_flight -= 1;
            self.received += 1;
        }

        #[invariant]
        pub fn bounded(&self) -> bool {
            self.right <= TOTAL
        }
    }
}

/// Rust's division, and the methods of fixed-width integers.
#[protocol]
mod arithmetic {
    use super::*;

    #[state]
    pub struct Numbers {
        signed: Int,
        byte: u8,
        small: i8,
    }

    impl Numbers {
        #[init]
        pub fn new() -> Self {
            Self { signed: -7, byte: 250, small: i8::MIN }
        }

        #[action]
        pub fn divide(&mut self, n: Int) {
            require!((-9..0).contains(&n));
            self.signed = -(n / -2) + n % 4 + self.byte.abs_diff(200).min(1) as Int - 1;
        }

        #[action]
        pub fn wrap(&mut self, n: u8, m: i8) {
            self.byte = match n {
                0 => self.byte.wrapping_add(10),
                1..=3 => self.byte.saturating_add(n),
                _ => self.byte.checked_sub(n).unwrap_or(self.small.unsigned_abs()),
            };
            self.small =
                if m < 0 { self.small.wrapping_sub(m) } else { self.small.saturating_sub(m) };
        }

        #[invariant]
        pub fn division_truncates(&self) -> bool {
            self.signed < 0 && self.signed >= -7
        }

        #[invariant(expect = violated)]
        pub fn the_byte_never_wraps(&self) -> bool {
            self.byte != 4
        }
    }
}

/// A byte overflows after a long run, in every build profile.
#[protocol(expect = violated(no_panic))]
mod overflow {
    use super::*;

    #[state]
    pub struct Counter {
        count: u8,
    }

    impl Counter {
        #[init]
        pub fn new() -> Self {
            Self { count: 0 }
        }

        #[action]
        pub fn tick(&mut self) {
            self.count += 5;
        }

        #[invariant]
        pub fn multiple(&self) -> bool {
            self.count % 5 != 1 && self.count / 5 * 5 == self.count
        }
    }
}

/// Integers in maps, in messages, and in ranges.
#[protocol]
mod terms {
    use super::*;

    #[sort]
    pub struct Node;

    #[state]
    pub struct Clocks {
        term: Map<Node, Nat>,
        highest: Nat,
        heartbeats: Set<(Node, Nat)>,
    }

    impl Clocks {
        #[init]
        pub fn new() -> Self {
            Self { term: Map::from_fn(|_| 0), highest: 0, heartbeats: Set::new() }
        }

        #[action]
        pub fn advance(&mut self, n: Node) {
            self.term[n] += 1;
            self.highest = self.highest.max(self.term[n]);
            self.heartbeats.insert((n, self.term[n]));
        }

        #[action]
        pub fn hear(&mut self, n: Node, from: Node, term: Nat) {
            require!(self.heartbeats.contains(&(from, term)));
            self.term[n] = term.max(self.term[n]);
        }

        #[invariant]
        pub fn nothing_from_the_future(&self) -> bool {
            self.heartbeats.iter().all(|(_, term)| term <= self.highest)
                && self.term.values().all(|term| term <= self.highest)
        }

        #[invariant(expect = violated)]
        pub fn everyone_used_every_term(&self) -> bool {
            Node::all().all(|n| (1..=self.term[n]).all(|term| self.heartbeats.contains(&(n, term))))
        }
    }
}

/// A run of branches stays small, because large values get names.
#[protocol]
mod branches {
    use super::*;

    #[state]
    pub struct Level {
        level: Int,
    }

    impl Level {
        #[init]
        pub fn new() -> Self {
            Self { level: 0 }
        }

        fn bounce(&mut self, by: Int) {
            if self.level > by {
                self.level -= by;
            } else {
                self.level += 1;
            }
        }

        fn bounce_thrice(&mut self) {
            self.bounce(1);
            self.bounce(2);
            self.bounce(3);
        }

        #[action]
        pub fn shake(&mut self) {
            self.bounce_thrice();
            self.bounce_thrice();
            self.bounce_thrice();
        }

        #[invariant]
        pub fn never_negative(&self) -> bool {
            self.level >= 0
        }

        #[invariant(expect = violated)]
        pub fn never_moves(&self) -> bool {
            self.level == 0
        }
    }
}
