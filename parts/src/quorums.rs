#[crate::theory]
pub mod theory {
    use crate::*;

    /// The name of a read quorum.
    #[sort]
    pub struct ReadQuorum;

    /// The name of a write quorum.
    #[sort]
    pub struct WriteQuorum;

    /// Any two families of sets of `N`, such that each of one meets each of the other. Take it as an argument of `init`.
    ///
    /// ```
    /// # use quorate::prelude::*;
    /// #[sort]
    /// struct Node;
    ///
    /// fn may_commit(quorums: &quorate::parts::Flexible<Node>, acks: &Set<Node>) -> bool {
    ///     quorums.is_write_quorum(acks)
    /// }
    /// ```
    #[data]
    pub struct Flexible<N: Sort> {
        /// Who is in which read quorum.
        pub reads: Set<(N, ReadQuorum)>,
        /// Who is in which write quorum.
        pub writes: Set<(N, WriteQuorum)>,
    }

    impl<N: Sort> Flexible<N> {
        #[axiom]
        fn reads_meet_writes(&self) -> bool {
            forall(|r: ReadQuorum, w: WriteQuorum| {
                exists(|n: N| self.reads.contains(&(n, r)) && self.writes.contains(&(n, w)))
            })
        }

        /// Whether these include a read quorum.
        pub fn is_read_quorum(&self, nodes: &Set<N>) -> bool {
            exists(|r: ReadQuorum| {
                forall(|n: N| implies!(self.reads.contains(&(n, r)), nodes.contains(&n)))
            })
        }

        /// Whether these include a write quorum.
        pub fn is_write_quorum(&self, nodes: &Set<N>) -> bool {
            exists(|w: WriteQuorum| {
                forall(|n: N| implies!(self.writes.contains(&(n, w)), nodes.contains(&n)))
            })
        }
    }

    /// The name of a quorum that tolerates Byzantine nodes.
    #[sort]
    pub struct ByzantineQuorum;

    /// Any faulty nodes, and any quorums of which every two share a correct node, as `2f + 1` of `3f + 1` do.
    /// Take it as an argument of `init`.
    ///
    /// ```
    /// # use quorate::prelude::*;
    /// #[sort]
    /// struct Node;
    ///
    /// fn is_certified(quorums: &quorate::parts::Byzantine<Node>, signers: &Set<Node>) -> bool {
    ///     quorums.is_quorum(signers)
    /// }
    /// ```
    #[data]
    pub struct Byzantine<N: Sort> {
        /// Those that need not follow the protocol.
        pub faulty: Set<N>,
        /// Who is in which quorum.
        pub members: Set<(N, ByzantineQuorum)>,
    }

    impl<N: Sort> Byzantine<N> {
        #[axiom]
        fn quorums_share_a_correct_node(&self) -> bool {
            forall(|p: ByzantineQuorum, q: ByzantineQuorum| {
                exists(|n: N| {
                    self.is_correct(n)
                        && self.members.contains(&(n, p))
                        && self.members.contains(&(n, q))
                })
            })
        }

        /// Whether it follows the protocol.
        pub fn is_correct(&self, node: N) -> bool {
            !self.faulty.contains(&node)
        }

        /// Whether these include a quorum.
        pub fn is_quorum(&self, nodes: &Set<N>) -> bool {
            exists(|q: ByzantineQuorum| {
                forall(|n: N| implies!(self.members.contains(&(n, q)), nodes.contains(&n)))
            })
        }
    }
}
