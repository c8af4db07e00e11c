//! Checked models of well-known distributed protocols.
//!
//! Each file stands alone, and can be copied into any crate that depends on `quorate`.

// Each file has its own import of the prelude.
#![allow(unused_imports)]

include!("ballot_leader.rs");
include!("ben_or.rs");
include!("blocking_commit.rs");
include!("broadcast.rs");
include!("cache_coherence.rs");
include!("chain_replication.rs");
include!("client_server.rs");
include!("client_server_database.rs");
include!("consensus.rs");
include!("corrupted_rounds.rs");
include!("fair_ticket_lock.rs");
include!("fast_paxos.rs");
include!("fencing.rs");
include!("firewall.rs");
include!("fischer.rs");
include!("flexible_paxos.rs");
include!("heartbeat.rs");
include!("learning_switch.rs");
include!("lease.rs");
include!("lemmas.rs");
include!("lock_server.rs");
include!("lossless_store.rs");
include!("majority_rule.rs");
include!("multi_paxos.rs");
include!("one_third_rule.rs");
include!("one_third_termination.rs");
include!("paxos.rs");
include!("primary_backup.rs");
include!("raft.rs");
include!("raft_election.rs");
include!("railway_crossing.rs");
include!("relational_paxos.rs");
include!("reliable_broadcast.rs");
include!("ricart_agrawala.rs");
include!("ring.rs");
include!("ring_election.rs");
include!("sharded_store.rs");
include!("shared_divisor.rs");
include!("specs.rs");
include!("stoppable_paxos.rs");
include!("ticket_lock.rs");
include!("token_passing.rs");
include!("transaction_commit.rs");
include!("two_phase_commit.rs");
include!("uniform_voting.rs");
include!("vertical_paxos.rs");
include!("voting.rs");
include!("witnessed_consensus.rs");
include!("witnessed_voting.rs");
