//! Crates outside the checkout, as users have them.

mod first_hour;
mod shipping;
mod tutorial;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");
const LOCK_SERVER: &str = include_str!("../../protocols/src/lock_server.rs");

struct User(tempfile::TempDir);

impl User {
    fn new(name: &str) -> Self {
        let user = Self(tempfile::tempdir().unwrap());
        user.depend(name, "");
        user.write("Cargo.lock", include_str!("../../Cargo.lock"));
        user
    }

    /// All share one, so that Quorate is built once.
    fn target() -> PathBuf {
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("user")
    }

    fn write(&self, file: &str, text: &str) {
        let path = self.0.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.path().join(file)).unwrap()
    }

    fn depend(&self, name: &str, options: &str) {
        let package = format!("[package]\nname = {name:?}\nedition = \"2024\"");
        self.write(
            "Cargo.toml",
            &format!("{package}\n[dependencies]\nquorate = {{ path = {CHECKOUT:?}{options} }}\n"),
        );
    }

    #[track_caller]
    fn test(
        &self,
        filter: &str,
        variables: &[(&str, &str)],
        passes: bool,
        phrases: &[&str],
    ) -> String {
        self.cargo(&format!("test --lib {filter}"), variables, passes, phrases)
    }

    /// Runs cargo, and checks how it ends and what it says.
    #[track_caller]
    fn cargo(
        &self,
        words: &str,
        variables: &[(&str, &str)],
        passes: bool,
        phrases: &[&str],
    ) -> String {
        let mut cargo = Command::new(env!("CARGO"));
        let is_ours = |name: &str| {
            ["QUORATE_", "INSTA_", "LD_LIBRARY_PATH"].iter().any(|ours| name.starts_with(ours))
        };
        for (name, _) in env::vars().filter(|(name, _)| is_ours(name) || name == "CI") {
            cargo.env_remove(name);
        }
        cargo.args(words.split_whitespace()).env("CARGO_TARGET_DIR", Self::target());
        // Debug information would take most of the time of each link.
        cargo.env("CARGO_PROFILE_DEV_DEBUG", "false");
        let output = cargo.envs(variables.iter().copied()).current_dir(&self.0).output().unwrap();
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert_eq!(output.status.success(), passes, "{said}");
        phrases
            .iter()
            .for_each(|phrase| assert!(said.contains(phrase), "`{phrase}` is not in:\n{said}"));
        said
    }
}
