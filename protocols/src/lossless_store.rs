use quorate::prelude::*;

/// A key-value store whose nodes hand keys to each other. No key is ever lost.
#[protocol]
pub mod lossless_store {
    use super::*;

    #[sort]
    pub struct Node;
    #[sort]
    pub struct Key;
    #[sort]
    pub struct Value;

    #[state]
    pub struct Store {
        entries: Set<(Node, Key, Value)>,
        owners: Set<(Node, Key)>,
        /// Each entry that is on its way to a node.
        moving: Set<(Node, Key, Value)>,
    }

    impl Store {
        #[init]
        pub fn new(owners: Set<(Node, Key)>) -> Self {
            require!(forall(|a: Node, b: Node, k: Key| {
                implies!(owners.contains(&(a, k)) && owners.contains(&(b, k)), a == b)
            }));
            require!(forall(|k: Key| exists(|n: Node| owners.contains(&(n, k)))));
            Self { entries: Set::new(), owners, moving: Set::new() }
        }

        #[action]
        pub fn hand_off(&mut self, k: Key, v: Value, from: Node, to: Node) {
            require!(self.entries.contains(&(from, k, v)));
            self.entries.remove(&(from, k, v));
            self.owners.remove(&(from, k));
            self.moving.insert((to, k, v));
        }

        #[action]
        pub fn adopt(&mut self, n: Node, k: Key, v: Value) {
            require!(self.moving.contains(&(n, k, v)));
            self.moving.remove(&(n, k, v));
            self.entries.insert((n, k, v));
            self.owners.insert((n, k));
        }

        #[action]
        pub fn write(&mut self, n: Node, k: Key, v: Value) {
            require!(self.owners.contains(&(n, k)));
            self.entries.retain(|&(node, key, _)| (node, key) != (n, k));
            self.entries.insert((n, k, v));
        }

        #[invariant]
        pub fn no_lost_key(&self) -> bool {
            !self.moving.is_empty()
                || forall(|k: Key| exists(|n: Node| self.owners.contains(&(n, k))))
        }
    }
}
