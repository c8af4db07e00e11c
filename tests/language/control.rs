use quorate::prelude::*;

/// Statements run in order, `&&` short-circuits, and a refused step changes nothing.
#[protocol]
pub mod order {
    use super::*;

    #[sort]
    pub struct Node;

    #[state]
    pub struct Flags {
        first: bool,
        second: bool,
        trap: bool,
        owner: Option<Node>,
        pair: (Node, Node),
    }

    fn swap(pair: &mut (Node, Node)) {
        let (a, b) = *pair;
        *pair = (b, a);
    }

    impl Flags {
        #[init]
        pub fn new(a: Node, b: Node) -> Self {
            require!(a != b);
            Self { first: false, second: false, trap: false, owner: None, pair: (a, b) }
        }

        fn spring(&mut self) -> bool {
            self.trap = true;
            true
        }

        fn toggle(&mut self) -> bool {
            self.first = !self.first;
            self.first
        }

        fn insist(&self, condition: bool) {
            require!(condition);
        }

        #[action]
        pub fn flip(&mut self) {
            self.second = self.toggle() & !self.toggle() | (self.toggle() ^ true);
            self.second = self.first;
            if self.first != self.second && self.spring() {
                return;
            }
            swap(&mut self.pair);
        }

        #[action]
        pub fn refuse_late(&mut self, keep: bool) {
            self.trap = keep;
            self.insist(!keep);
        }

        #[action]
        pub fn claim(&mut self, n: Node) {
            let n = match (self.pair, self.owner) {
                ((m, _) | (_, m), None) if m == n => m,
                (_, Some(_)) => return,
                ((first, ..), _) => first,
            };
            let mut chosen = Some(n);
            if let Some(ref mut inner) = chosen
                && self.first
            {
                *inner = self.pair.1;
            }
            self.owner = chosen;
        }

        #[action]
        pub fn release(&mut self) {
            if self.owner.is_some() {
                let owner = self.owner.take().expect("it was just checked");
                assert!(owner == self.pair.0 || owner == self.pair.1, "{owner:?} is a stranger");
                assert_ne!(self.pair.0, self.pair.1);
            }
        }

        #[invariant]
        pub fn the_trap_stays_set(&self) -> bool {
            !self.trap && self.first == self.second
        }

        #[invariant(expect = violated)]
        pub fn the_first_owns(&self) -> bool {
            self.owner.is_none_or(|owner| owner == self.pair.0)
        }
    }
}

/// Each kind of panic is a violation of `no_panic`, wherever it stands.
#[protocol]
#[check(in_init, set(CASE = Case::Init), expect = violated(no_panic))]
#[check(in_action, set(CASE = Case::Action), expect = violated(no_panic))]
#[check(in_quantifier, set(CASE = Case::Quantifier), expect = violated(no_panic))]
#[check(in_property, set(CASE = Case::Property), expect = violated(no_panic, holds))]
mod panics {
    use super::*;

    #[sort]
    pub struct Node;

    #[data]
    pub enum Case {
        Nowhere,
        Init,
        Action,
        Quantifier,
        Property,
    }

    const CASE: Case = Case::Nowhere;

    #[state]
    pub struct Slots {
        slots: Map<Node, Option<Node>>,
    }

    impl Slots {
        #[init]
        pub fn new(fail: bool) -> Self {
            assert!(!(fail && CASE == Case::Init));
            Self { slots: Map::from_fn(Some) }
        }

        #[action]
        pub fn clear(&mut self, n: Node) {
            match CASE {
                Case::Action if self.slots[n].is_none() => unreachable!(),
                // No element ends the search early, although the answer is known at `n`.
                Case::Quantifier => {
                    require!(exists(|m: Node| m == n || self.slots[m].unwrap() == m))
                }
                _ => {}
            }
            self.slots[n] = None;
        }

        #[invariant]
        pub fn holds(&self) -> bool {
            forall(|n: Node| {
                implies!(
                    CASE == Case::Property || self.slots[n].is_some(),
                    self.slots[n].unwrap() == n
                )
            })
        }
    }
}

/// The names that `require!` binds last for the rest of the block, and a reference is no alias.
#[protocol]
#[allow(clippy::unwrap_or_default)]
mod bindings {
    use super::*;

    #[sort(ordered)]
    pub struct Key;

    #[state]
    pub struct Window {
        low: Key,
        high: Key,
        chosen: Option<Key>,
        seen: Option<Set<Key>>,
    }

    impl Window {
        #[init]
        pub fn new(low: Key, high: Key) -> Self {
            require!(low <= high);
            Self { low, high, chosen: None, seen: None }
        }

        #[action]
        pub fn choose(&mut self, key: Key) {
            require!((self.low..=self.high).contains(&key));
            self.chosen = Some(key);
        }

        #[action]
        pub fn note(&mut self, key: Key) {
            require!(key >= self.low && let Some(key) = self.chosen && key > self.low);
            let mut seen = self.seen.take().unwrap_or_else(Set::new);
            seen.insert(key);
            self.seen = Some(seen);
            let pointer = &mut &self.low;
            *pointer = &self.high;
        }

        #[invariant]
        pub fn within(&self) -> bool {
            self.seen
                .as_ref()
                .is_none_or(|seen| seen.iter().all(|k| self.low < k && k <= self.high))
        }
    }
}
