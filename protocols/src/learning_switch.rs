use quorate::prelude::*;

/// Switches learn the way to a node from where its packets come from. The routes never loop.
#[protocol]
pub mod learning_switch {
    use super::*;

    #[sort]
    pub struct Node;

    /// A packet from `source` to `destination`, on the link between `from` and `to`.
    #[data]
    pub struct Packet {
        source: Node,
        destination: Node,
        from: Node,
        to: Node,
    }

    #[state]
    pub struct Network {
        /// `(target, x, y)` where the routes towards `target` lead from `x` to `y`.
        paths: Set<(Node, Node, Node)>,
        packets: Set<Packet>,
    }

    impl Network {
        #[init]
        pub fn new() -> Self {
            Self { paths: Set::from_fn(|(_, x, y)| x == y), packets: Set::new() }
        }

        #[action]
        pub fn inject(&mut self, source: Node, destination: Node) {
            self.packets.insert(Packet { source, destination, from: source, to: source });
        }

        /// Floods the packet onwards. Every other packet is lost, unless it comes from `spared`.
        #[action]
        pub fn hop(&mut self, packet: Packet, spared: Node) {
            require!(self.packets.contains(&packet));
            let Packet { source, from, to: here, .. } = packet;
            self.packets.retain(|other| other.source == spared);
            self.packets.extend(Node::all().map(|to| Packet { from: here, to, ..packet }));

            let has_route = exists(|w: Node| w != here && self.leads(source, here, w));
            if source != here && !has_route {
                let learnt = Set::from_fn(|(target, x, y)| {
                    target == source && self.leads(source, x, here) && self.leads(source, from, y)
                });
                self.paths.extend(learnt);
            }
        }

        fn leads(&self, target: Node, x: Node, y: Node) -> bool {
            self.paths.contains(&(target, x, y))
        }

        /// Towards each target, the routes form a forest.
        #[invariant]
        pub fn routes_are_trees(&self) -> bool {
            forall(|t: Node, x: Node| self.leads(t, x, x))
                && forall(|t: Node, x: Node, y: Node, z: Node| {
                    implies!(self.leads(t, x, y) && self.leads(t, y, z), self.leads(t, x, z))
                })
                && forall(|t: Node, x: Node, y: Node| {
                    implies!(self.leads(t, x, y) && self.leads(t, y, x), x == y)
                })
                && forall(|t: Node, x: Node, y: Node, z: Node| {
                    implies!(
                        self.leads(t, x, y) && self.leads(t, x, z),
                        self.leads(t, y, z) || self.leads(t, z, y)
                    )
                })
        }
    }
}
