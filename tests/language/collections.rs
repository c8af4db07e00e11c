use quorate::prelude::*;

/// Bulk updates, loops and the algebra of sets.
#[protocol]
mod bulk {
    use super::*;

    #[sort(ordered)]
    pub struct Node;

    #[data]
    pub enum Colour {
        Red,
        Blue,
    }

    #[state]
    pub struct Board {
        members: Set<Node>,
        marked: Set<Node>,
        edges: Set<(Node, Node)>,
        seen: Map<Node, Set<Node>>,
        painted: Map<Colour, Option<Node>>,
        top: Option<Node>,
        any_loop: bool,
    }

    impl Board {
        #[init]
        pub fn new(members: Set<Node>, seen: &Map<Node, Set<Node>>) -> Self {
            require!(seen.values().all(|set| set.is_subset(&members)));
            let painted = Map::from_fn(|_| None);
            Self {
                members,
                marked: Set::new(),
                edges: Set::new(),
                seen: seen.clone(),
                painted,
                top: None,
                any_loop: false,
            }
        }

        #[action]
        pub fn broadcast(&mut self, from: Node) {
            require!(self.members.contains(&from));
            for to in &self.members {
                if to < from {
                    continue;
                }
                self.edges.insert((from, to));
                self.seen[to].insert(from);
            }
        }

        #[action]
        pub fn gossip(&mut self) {
            for (from, to) in self.edges.iter() {
                if from == to {
                    self.any_loop = true;
                }
                self.marked.remove(&to);
            }
        }

        #[action]
        pub fn forget(&mut self, chosen: Set<Node>) {
            for n in Node::all() {
                for m in chosen.iter().filter(|&m| m != n) {
                    self.seen[n].remove(&m);
                }
            }
            self.edges.remove_where(|(from, _)| chosen.contains(&from));
        }

        #[action]
        pub fn mark(&mut self, n: Node, chosen: Set<Node>) {
            let fresh = self.members.intersection(&chosen).collect();
            self.marked = self.seen[n].union(&fresh).copied().collect();
            if self.marked.is_disjoint(&chosen) && !self.edges.insert((n, n)) {
                self.marked.clear();
            }
        }

        #[action]
        pub fn paint(&mut self, colour: Colour) {
            self.top = self.marked.iter().max();
            self.painted[colour] = Set::full().difference(&self.marked).min();
        }

        #[invariant]
        pub fn only_members_are_marked(&self) -> bool {
            self.members.is_superset(&self.marked)
                && self.top.is_none_or(|n| self.members.contains(&n))
        }

        #[invariant(expect = violated)]
        pub fn the_top_is_least(&self) -> bool {
            self.top.is_none_or(|top| {
                self.painted.values().filter_map(|least| least).all(|least| top <= least)
            })
        }
    }
}

/// Quorums as values, and fixed sizes.
#[protocol]
#[check(pair, sizes(Node = 2), expect = proved(one_node_is_in_all))]
mod quorums {
    use super::*;

    #[sort]
    pub struct Node;

    #[state]
    pub struct Seen {
        seen: Set<Quorum<Node>>,
    }

    impl Seen {
        #[init]
        pub fn new() -> Self {
            Self { seen: Set::new() }
        }

        #[action]
        pub fn see(&mut self, q: Quorum<Node>) {
            self.seen.insert(q);
        }

        #[invariant]
        pub fn quorums_meet(&self) -> bool {
            self.seen.iter().all(|p| self.seen.iter().all(|q| p.iter().any(|n| q.contains(&n))))
        }

        #[invariant]
        pub fn members_decide_equality(&self) -> bool {
            forall(|p: Quorum<Node>, q: Quorum<Node>| {
                p == q || exists(|n: Node| p.contains(&n) != q.contains(&n))
            })
        }

        /// Only with three nodes can quorums meet in pairs and not all in one node.
        #[invariant(expect = violated)]
        pub fn one_node_is_in_all(&self) -> bool {
            exists(|n: Node| self.seen.iter().all(|q| q.contains(&n)))
        }

        #[invariant(sizes(Node = 1))]
        pub fn a_lone_node_is_in_every_quorum(&self) -> bool {
            forall(|n: Node, q: Quorum<Node>| q.contains(&n))
        }
    }
}
