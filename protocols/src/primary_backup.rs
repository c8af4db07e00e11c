use quorate::prelude::*;

/// Primary and backup under a view service. A write is acknowledged once the backup of its view has
/// it, and a view ends only after its backup has been brought up to date.
#[protocol]
pub mod primary_backup {
    use super::*;

    #[sort]
    pub struct Node;
    #[sort]
    pub struct Write;
    #[sort(ordered)]
    pub struct View;

    #[data]
    pub enum Message {
        NewView { view: View, primary: Node, backup: Node },
        Replicate { view: View, write: Write },
        Stored { view: View, write: Write },
    }
    use Message::*;

    #[data]
    pub struct Replica {
        view: View,
        log: Set<Write>,
    }

    #[state]
    pub struct Service {
        view: View,
        primary: Node,
        backup: Node,
        /// Whether the backup of the present view has the primary's log.
        synchronised: bool,
        replicas: Map<Node, Replica>,
        network: Set<Message>,
        acknowledged: Set<Write>,
    }

    impl Service {
        #[init]
        pub fn new(view: View, primary: Node, backup: Node) -> Self {
            require!(primary != backup);
            Self {
                view,
                primary,
                backup,
                synchronised: true,
                replicas: Map::from_fn(|_| Replica { view, log: Set::new() }),
                network: Set::from([NewView { view, primary, backup }]),
                acknowledged: Set::new(),
            }
        }

        /// The backup takes over, and any other node becomes the new backup.
        #[action]
        pub fn change_view(&mut self, view: View, backup: Node) {
            require!(self.synchronised && view > self.view && backup != self.backup);
            self.primary = self.backup;
            self.backup = backup;
            self.view = view;
            self.synchronised = false;
            self.network.insert(NewView { view, primary: self.primary, backup });
        }

        #[action]
        pub fn synchronise(&mut self) {
            require!(!self.synchronised);
            self.replicas[self.primary].view = self.view;
            self.replicas[self.backup] = self.replicas[self.primary].clone();
            self.synchronised = true;
        }

        /// A primary acts on the view that it last heard of, which may be over.
        #[action]
        pub fn write(&mut self, n: Node, backup: Node, write: Write) {
            let replica = &mut self.replicas[n];
            require!(self.network.contains(&NewView { view: replica.view, primary: n, backup }));
            replica.log.insert(write);
            self.network.insert(Replicate { view: replica.view, write });
        }

        #[action]
        pub fn store(&mut self, n: Node, primary: Node, write: Write) {
            let replica = &mut self.replicas[n];
            let view = replica.view;
            require!(self.network.contains(&NewView { view, primary, backup: n }));
            require!(self.network.contains(&Replicate { view, write }));
            replica.log.insert(write);
            self.network.insert(Stored { view, write });
        }

        #[action]
        pub fn acknowledge(&mut self, view: View, write: Write) {
            require!(self.network.contains(&Stored { view, write }));
            self.acknowledged.insert(write);
        }

        #[invariant]
        pub fn no_acknowledged_write_is_lost(&self) -> bool {
            self.acknowledged.is_subset(&self.replicas[self.primary].log)
        }
    }
}
