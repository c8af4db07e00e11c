//! A crate of models is packaged, and a dependent checks them.

use std::process::Command;

use crate::{CHECKOUT, LOCK_SERVER, User};

const DEPENDENT: &str = r#"
use quorate::prelude::*;
use models::lock_server::{self, Client, LockServer};

#[protocol]
pub mod whole {
    use super::*;
    #[state] pub struct Whole { lock: LockServer }
    impl Whole {
        #[init] pub fn new() -> Self { Self { lock: LockServer::new() } }
        #[action] pub fn enter(&mut self, c: Client) { self.lock.request(c); self.lock.grant(c); self.lock.acquire(c); }
        #[invariant] pub fn safe(&self) -> bool { self.lock.mutex() }
    }
}

#[test]
fn rechecks() {
    let check = || quorate::Check::new(&lock_server::PROTOCOL);
    for report in [check().run().unwrap(), check().sizes::<Client>(5).run().unwrap()] {
        assert!(report.passed() && !report.searched, "{report}");
    }
    assert_eq!(quorate::check_all().unwrap().iter().filter(|report| report.passed()).count(), 2);
}
"#;

#[test]
#[ignore = "`cargo xtask test-slow` runs it"]
fn a_package_is_checked_again_with_no_search() {
    let author = User::new("models");
    let quorate = format!("path = {CHECKOUT:?}, version = \"0.1\"");
    author.write("Cargo.toml", &format!(
        "[package]\nname = \"models\"\nversion = \"1.0.0\"\nedition = \"2024\"\n\
         [dependencies]\nquorate = {{ {quorate}, default-features = false }}\n[dev-dependencies]\nquorate = {{ {quorate} }}\n"
    ));
    author.write("src/lib.rs", LOCK_SERVER);
    author.test("", &[], true, &["mutex proved"]);
    let tree = author.cargo("tree -e normal,build", &[], true, &["quorate-dsl"]);
    assert!(
        ["z3", "cvc5", "batsat", "quorate-runtime"].iter().all(|solver| !tree.contains(solver)),
        "{tree}"
    );
    author.cargo("package --no-verify --exclude-lockfile", &[], true, &[]);

    let user = User::new("dependent");
    let mut tar = Command::new("tar");
    assert!(
        tar.arg("xf")
            .arg(User::target().join("package/models-1.0.0.crate"))
            .current_dir(&user.0)
            .status()
            .unwrap()
            .success()
    );
    user.write("Cargo.toml", &format!(
        "[package]\nname = \"dependent\"\nedition = \"2024\"\n[dependencies]\nmodels.path = \"models-1.0.0\"\nquorate = \"0.1\"\n\
         [patch.crates-io]\nquorate.path = {CHECKOUT:?}\n"
    ));
    user.write("src/lib.rs", DEPENDENT);
    user.test("", &[], true, &["2 passed", "whole: safe proved"]);

    user.write(
        "src/lib.rs",
        "#[test] fn all() { quorate::check_all().map_err(|error| error.to_string()).unwrap(); }",
    );
    user.test("", &[], false, &["no protocol is linked", "running 1 test"]);
}
