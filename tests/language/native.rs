//! Models as ordinary Rust.

use quorate::prelude::*;
use quorate_protocols::lock_server::{Client, LockServer};
use quorate_protocols::ticket_lock::{Thread, Ticket, TicketLock};

use crate::control::order::{Flags, Node};

#[test]
fn a_refused_step_names_its_require_and_changes_nothing() {
    let mut flags = Flags::new(Node::nth(0), Node::nth(1));
    let before = flags;
    let refusal = flags.try_refuse_late(true).unwrap_err();
    assert_eq!(
        (refusal.condition, refusal.location.file()),
        ("condition", "tests/language/control.rs")
    );
    assert_eq!(flags, before);
}

#[test]
fn init_can_be_refused() {
    with_sizes([Thread::sized(1), Ticket::sized(2)], || {
        assert!(TicketLock::try_new(Ticket::nth(0)).is_ok());
        assert_eq!(
            TicketLock::try_new(Ticket::nth(1)).unwrap_err().condition,
            "forall(|k: Ticket| zero <= k)"
        );
    });
}

#[test]
#[should_panic = "`require!(self.free && self.requests.contains(&c))`"]
fn a_refused_action_panics() {
    LockServer::new().grant(Client::nth(0));
}

#[test]
#[should_panic = "`Client` has no size"]
fn ranging_over_a_sort_needs_sizes() {
    LockServer::new().mutex();
}

#[test]
fn every_protocol_and_check_is_registered() {
    let names: Vec<_> = quorate::protocols().iter().map(|protocol| protocol.name()).collect();
    for name in ["lock_server", "bank", "bank::overdrawn"] {
        assert!(names.iter().any(|registered| registered == name), "{name} is not in {names:?}");
    }
}
