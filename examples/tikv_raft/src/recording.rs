//! From the code to the model: the log of elections in a cluster that is left to chance.

use raft::StateRole;
use raft::prelude::{Message, MessageType};
use serde_json::{Value, json};

use crate::cluster::{Cluster, NODES};

/// JSON Lines. They name only some arguments and fields, and a node's win has no event.
pub fn record(mut cluster: Cluster, seed: u64, terms: u64) -> String {
    let (mut random, mut log) = (fastrand::Rng::with_seed(seed), String::new());
    while (1..=NODES).all(|id| cluster.status(id).term + 1 < terms) {
        let id = random.u64(1..=NODES);
        let is_of_elections = |message: &&Message| {
            message.to == id
                && matches!(
                    message.msg_type,
                    MessageType::MsgRequestVote | MessageType::MsgRequestVoteResponse
                )
        };
        let recent: Vec<_> =
            cluster.network.iter().rev().filter(is_of_elections).take(4).cloned().collect();
        let (before, mut args) = (cluster.status(id), json!({ "n": id - 1 }));
        let action = match (random.u8(..12), random.choice(recent)) {
            (0, _) if before.role != StateRole::Leader => {
                cluster.act(id, |node| node.campaign());
                "time_out"
            }
            (1, _) => {
                cluster.restart(id);
                "restart"
            }
            (_, Some(request)) if request.msg_type == MessageType::MsgRequestVote => {
                args["request"] = json!({ "RequestVote": { "candidate": request.from - 1, "term": request.term } });
                cluster.deliver(request);
                "vote"
            }
            (_, Some(response)) => {
                cluster.deliver(response);
                match cluster.status(id) {
                    after if after == before => continue,
                    after if after.term > before.term => "catch_up",
                    after if after.role == StateRole::Leader => "propose",
                    // A candidate that has lost steps down as if it had restarted.
                    _ => "restart",
                }
            }
            (_, None) => continue,
        };
        let servers: Value = (1..=NODES).map(|id| server(&cluster, id)).collect();
        log += &format!(
            "{}\n",
            json!({ "action": action, "args": args, "state": { "servers": servers } })
        );
    }
    log
}

fn server(cluster: &Cluster, id: u64) -> Value {
    let status = cluster.status(id);
    json!({ "term": status.term, "voted_for": status.vote.map(|id| id - 1), "role": format!("{:?}", status.role) })
}

#[cfg(test)]
mod tests {
    use quorate::conformance::{Accepted, Error, Log};
    use quorate::prelude::*;
    use quorate_protocols::raft::{Command, Node, PROTOCOL, Term};

    use super::*;

    fn check(forgets_vote: bool, seed: u64) -> (String, Result<Accepted, Error>) {
        let text = record(Cluster::new(forgets_vote), seed, 20);
        let log = Log::new(&PROTOCOL, [Node::sized(3), Term::sized(20), Command::sized(1)]);
        let result = log.internal("lead").check_lines(text.as_bytes());
        (text, result)
    }

    #[test]
    fn its_logs_are_runs_of_the_model() {
        for (text, result) in (0..20).map(|seed| check(false, seed)) {
            assert!(result.unwrap().events > 50 && text.contains("propose"));
        }
    }

    #[test]
    fn a_forgotten_vote_is_refused() {
        let error = check(true, 0).1.unwrap_err();
        assert!(
            matches!(&error, Error::Refused { why, .. } if why.contains("`restart`") && why.contains("voted_for")),
            "{error}"
        );
    }
}
