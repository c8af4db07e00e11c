//! What counts as closing a goal.

use itertools::Itertools;
use quorate_runtime::trials::inner::*;

fn climb(proofs: &[&[&str]], setting: &str) -> Vec<Vec<bool>> {
    let cache = tempfile::tempdir().unwrap();
    let kernel = Kernel::find(Some(cache.path().into())).unwrap().expect("this test needs Lean");
    let job = |proofs: &&[&str]| Job {
        name: "g".into(),
        attempts: proofs
            .iter()
            .map(|proof| format!("theorem g : 2 + 2 = 4 := by {proof}"))
            .collect(),
    };
    let climbs = Ladder { seconds: 3, tries_all: false }
        .run(&kernel, setting, &proofs.iter().map(job).collect_vec())
        .unwrap();
    climbs.into_iter().map(|climb| climb.into_iter().map(|(closed, _)| closed).collect()).collect()
}

#[test]
fn a_goal_that_hangs_does_not_cost_those_after_it() {
    let climbs = climb(&[&["skip", "sleep 1000000", "rfl"], &["rfl", "rfl"]], "");
    assert_eq!(climbs, [vec![false], vec![true]]);
}

#[test]
fn a_rung_counts_only_with_the_standard_axioms() {
    let climbs = climb(
        &[&["sorry", "exact cheat", "native_decide", "((", "decide"]],
        "axiom cheat : 2 + 2 = 4",
    );
    assert_eq!(climbs, [[false, false, false, false, true]]);
}
