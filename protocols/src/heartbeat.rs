use quorate::prelude::*;

/// A failure detector for a network with a known bound on its delay. It suspects every node that has
/// crashed in time, and no other.
#[protocol]
#[check(impatient, set(ALLOWS_FOR_LATENCY = false), expect = violated(accurate))]
pub mod heartbeat {
    use super::*;

    const ALLOWS_FOR_LATENCY: bool = true;

    #[sort]
    pub struct Node;

    #[data]
    pub struct Watch {
        has_crashed: bool,
        /// Since the node's last beat, or since its crash.
        since_beat: Clock,
        /// The age of the oldest beat that has not arrived.
        in_flight: Option<Clock>,
        /// How long the monitor has heard nothing.
        silence: Clock,
        is_suspected: bool,
    }

    #[state]
    pub struct Detector {
        period: Int,
        latency: Int,
        timeout: Int,
        nodes: Map<Node, Watch>,
    }

    impl Detector {
        #[init]
        pub fn new(period: Int, latency: Int, timeout: Int) -> Self {
            require!(period > 0 && latency >= 0);
            require!(timeout > period + if ALLOWS_FOR_LATENCY { latency } else { 0 });
            let nodes = Map::from_fn(|_| Watch {
                has_crashed: false,
                since_beat: Clock::ZERO,
                in_flight: None,
                silence: Clock::ZERO,
                is_suspected: false,
            });
            Self { period, latency, timeout, nodes }
        }

        #[action]
        pub fn beat(&mut self, n: Node) {
            let node = &mut self.nodes[n];
            require!(!node.has_crashed);
            node.since_beat.reset();
            node.in_flight = node.in_flight.or(Some(Clock::ZERO));
        }

        #[action]
        pub fn hear(&mut self, n: Node) {
            let node = &mut self.nodes[n];
            require!(node.in_flight.take().is_some());
            node.silence.reset();
        }

        #[action]
        pub fn crash(&mut self, n: Node) {
            let node = &mut self.nodes[n];
            require!(!node.has_crashed);
            node.has_crashed = true;
            node.since_beat.reset();
        }

        #[action]
        pub fn suspect(&mut self, n: Node) {
            require!(self.nodes[n].silence >= self.timeout);
            self.nodes[n].is_suspected = true;
        }

        #[time_passes_while]
        fn everything_is_on_time(&self) -> bool {
            self.nodes.values().all(|node| {
                (node.has_crashed || node.since_beat <= self.period)
                    && node.in_flight.is_none_or(|age| age <= self.latency)
                    && (node.is_suspected || node.silence <= self.timeout)
            })
        }

        #[invariant]
        pub fn accurate(&self) -> bool {
            self.nodes.values().all(|node| implies!(node.is_suspected, node.has_crashed))
        }

        #[invariant]
        pub fn complete(&self) -> bool {
            self.nodes.values().all(|node| {
                implies!(
                    node.has_crashed && node.since_beat > self.latency + self.timeout,
                    node.is_suspected
                )
            })
        }
    }
}
