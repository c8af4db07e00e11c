//! A new user's first hour: one dependency line, and no variables.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::{LOCK_SERVER, User};

const RING: &str = include_str!("../../protocols/src/ring.rs");

#[test]
#[ignore = "`cargo xtask test-slow` runs it"]
fn a_fresh_crate_proves_breaks_and_replays() {
    let user = User::new("user");
    user.write("src/lib.rs", "pub mod lock;\npub mod election;\n");
    user.write("src/lock.rs", LOCK_SERVER);
    user.write("src/election.rs", RING);

    user.test("lock", &[("CI", "true")], false, &["snapshot assertion"]);
    assert!(!user.0.path().join("snapshots/user__lock__lock_server.json").exists());
    let proved = [
        "lock_server: mutex proved (all sizes; checked by Lean's kernel)",
        "ring: one_leader proved (all sizes; checked by Lean's kernel)",
    ];
    let said = user.test("", &[], true, &proved);
    assert!(!said.contains("warning"), "{said}");
    user.test("", &[("CI", "true")], true, &proved);

    let stored = "snapshots/user__lock__lock_server.json";
    let invariant = user.read(stored);
    user.write(stored, "{ damaged");
    user.test("lock", &[], true, &proved[..1]);
    assert_eq!(user.read(stored), invariant);

    let no_lean = ("QUORATE_LEAN", "missing");
    user.test(
        "lock",
        &[no_lean],
        true,
        &["only the solver vouches for it: QUORATE_LEAN names", "which is not Lean 4.33.0"],
    );
    user.test(
        "lock",
        &[no_lean, ("QUORATE_CERTIFY", "require")],
        false,
        &["a certificate is missing"],
    );

    user.write("src/lock.rs", &LOCK_SERVER.replace("self.requests.remove(&c);", ""));
    user.test("lock", &[], false, &["mutex proved", "snapshot assertion"]);

    let broken = LOCK_SERVER.replace("self.free && ", "");
    user.write("src/lock.rs", &broken);
    let said = user.test(
        "lock",
        &[],
        false,
        &[
            "`mutex` is violated in 6 steps",
            "holders += Client#1",
            "--> src/lock.rs:69:82",
            "^^^^^^ false for a = Client#0, b = Client#1",
        ],
    );
    assert_eq!(user.read(stored), invariant);
    let replay = &said[said.find("    #[test]").unwrap()..];
    let replay = &replay[..replay.find("\n    }\n").unwrap()];
    user.write(
        "src/lock.rs",
        &format!("{}\n{replay} }} }}", broken.trim_end().strip_suffix('}').unwrap()),
    );
    user.test("replay_mutex", &[], false, &["assertion failed: state.mutex()"]);

    a_second_run_does_nothing(&user);

    user.depend("user", ", default-features = false");
    user.test("ring", &[], false, &["runtime is not linked", "[dev-dependencies]"]);
}

/// Every file under a folder, with the time of its last change.
fn files(folder: &Path) -> Vec<(PathBuf, SystemTime)> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        found.push((entry.path(), entry.metadata().unwrap().modified().unwrap()));
        found.extend(entry.path().is_dir().then(|| files(&entry.path())).into_iter().flatten());
    }
    found
}

/// With a spec, a tactic, a stub and a proof of the user's, it starts no Lean and writes no file.
fn a_second_run_does_nothing(user: &User) {
    const PROOF: &str = include_str!(
        "../../protocols/proofs/Proofs/quorate_protocols__shared_divisor/tick_divides_in_hear.lean"
    );
    let lemmas = "#[spec(decreases = n)] pub fn count(n: Nat) -> Nat { if n == 0 { 0 } else { count(n - 1) + 1 } }
        #[lemma(effort = 1)] fn by_a_tactic(a: Int) -> bool { a + a == 2 * a }
        #[lemma(effort = 1, automation = false, expect = unknown)] fn left_open(a: Int) -> bool { a + a == 2 * a }";
    let library = user.read("src/lib.rs");
    user.write(
        "src/lib.rs",
        &format!("{}{lemmas}", include_str!("../../protocols/src/shared_divisor.rs")),
    );
    user.write(
        "proofs/Proofs/user__shared_divisor/tick_divides_in_hear.lean",
        &PROOF.replace("quorate_protocols", "user"),
    );
    let [spy, calls, cache] = ["lean", "calls", "cache"].map(|name| user.0.path().join(name));
    user.write(
        "lean",
        &format!(
            "#!/bin/sh\necho >> {calls:?}\nexec {:?} \"$@\"\n",
            quorate_runtime::install_lean().unwrap()
        ),
    );
    fs::set_permissions(&spy, fs::Permissions::from_mode(0o755)).unwrap();

    let variables =
        [("QUORATE_LEAN", spy.to_str().unwrap()), ("QUORATE_CACHE", cache.to_str().unwrap())];
    let phrases = [
        "tick_divides, no_panic proved (all sizes; checked",
        "by_a_tactic proved (all arguments; checked",
        "left_open unknown",
    ];
    user.test("", &variables, true, &phrases);
    assert!(user.read("proofs/Proofs/user__left_open/left_open.lean").contains("sorry"));
    let before = files(user.0.path());
    user.test("", &variables, true, &phrases);
    assert_eq!(files(user.0.path()), before);
    user.write("src/lib.rs", &library);
}
