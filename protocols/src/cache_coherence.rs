use quorate::prelude::*;

/// German's directory protocol: a home node hands out shared and exclusive copies of a cache line.
#[protocol]
pub mod cache_coherence {
    use super::*;

    #[sort]
    pub struct Client;

    #[data]
    pub enum Access {
        Shared,
        Exclusive,
    }

    #[data]
    pub enum Order {
        Invalidate,
        Grant(Access),
    }

    /// A cache, and the three channels between it and the home node.
    #[data]
    pub struct Cache {
        line: Option<Access>,
        request: Option<Access>,
        order: Option<Order>,
        acknowledged: bool,
    }

    #[state]
    pub struct Directory {
        caches: Map<Client, Cache>,
        sharers: Set<Client>,
        to_invalidate: Set<Client>,
        exclusive_granted: bool,
        serving: Option<(Client, Access)>,
    }

    impl Directory {
        #[init]
        pub fn new() -> Self {
            Self {
                caches: Map::from_fn(|_| Cache {
                    line: None,
                    request: None,
                    order: None,
                    acknowledged: false,
                }),
                sharers: Set::new(),
                to_invalidate: Set::new(),
                exclusive_granted: false,
                serving: None,
            }
        }

        #[action]
        pub fn request(&mut self, c: Client, access: Access) {
            let cache = &mut self.caches[c];
            require!(cache.request.is_none() && cache.line < Some(access));
            cache.request = Some(access);
        }

        #[action]
        pub fn pick_request(&mut self, c: Client) {
            require!(self.serving.is_none());
            require!(let Some(access) = self.caches[c].request.take());
            self.serving = Some((c, access));
            self.to_invalidate = self.sharers.clone();
        }

        #[action]
        pub fn invalidate(&mut self, c: Client) {
            require!(let Some((_, access)) = self.serving);
            require!(access == Access::Exclusive || self.exclusive_granted);
            require!(self.caches[c].order.is_none() && self.to_invalidate.remove(&c));
            self.caches[c].order = Some(Order::Invalidate);
        }

        #[action]
        pub fn obey(&mut self, c: Client) {
            let cache = &mut self.caches[c];
            require!(let Some(order) = cache.order.take());
            match order {
                Order::Grant(access) => cache.line = Some(access),
                Order::Invalidate => {
                    require!(!cache.acknowledged);
                    cache.acknowledged = true;
                    cache.line = None;
                }
            }
        }

        #[action]
        pub fn take_acknowledgement(&mut self, c: Client) {
            require!(self.serving.is_some() && self.caches[c].acknowledged);
            self.caches[c].acknowledged = false;
            self.sharers.remove(&c);
            self.exclusive_granted = false;
        }

        #[action]
        pub fn grant(&mut self) {
            require!(let Some((c, access)) = self.serving.take());
            require!(!self.exclusive_granted && self.caches[c].order.is_none());
            require!(access == Access::Shared || self.sharers.is_empty());
            self.caches[c].order = Some(Order::Grant(access));
            self.sharers.insert(c);
            self.exclusive_granted = access == Access::Exclusive;
        }

        #[invariant]
        pub fn coherent(&self) -> bool {
            forall(|a: Client, b: Client| {
                implies!(
                    a != b && self.caches[a].line == Some(Access::Exclusive),
                    self.caches[b].line.is_none()
                )
            })
        }
    }
}
