//! What goes wrong around a check ends in the right verdict or a clear error, and leaves nothing behind.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::Outcome;

const VERSION: &str = "Lean (version 4.33.0, x86_64-unknown-linux-gnu, Release)";
const MODEL: &str =
    "MODULE main VAR on : boolean; INIT on TRANS next(on) = on INVARSPEC NAME stays := on";

struct Scene(tempfile::TempDir);

impl Scene {
    fn new() -> Self {
        let scene = Self(tempfile::tempdir().unwrap());
        fs::write(scene.path("model.smv"), MODEL).unwrap();
        scene
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `quorate check`, after these commands of the shell.
    fn check(&self, before: &str, mode: &str) -> Command {
        let mut command = Command::new("sh");
        command.args([
            "-c",
            &format!("{before}\nexec \"$0\" check model.smv --certify {mode}"),
            env!("CARGO_BIN_EXE_quorate"),
        ]);
        command
            .current_dir(&self.0)
            .env("QUORATE_CACHE", self.path("cache"))
            .env_remove("QUORATE_CERTIFY");
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, before: &str, mode: &str) -> Outcome {
        Outcome::of(self.check(before, mode).output().unwrap())
    }

    /// Commands that put in Lean's place a script with this version, which gets the certificate as `$3`.
    fn lean(&self, version: &str, script: &str) -> String {
        let text =
            format!("#!/bin/sh\n[ \"$1\" = --version ] && exec echo '{version}'\n{script}\n");
        fs::write(self.path("script"), text).unwrap();
        fs::set_permissions(self.path("script"), fs::Permissions::from_mode(0o755)).unwrap();
        // A file that this process has had open for writing may still be busy in a fork of it.
        "cp script lean; export QUORATE_LEAN=$PWD/lean".into()
    }
}

fn eventually(mut test: impl FnMut() -> bool) {
    assert!((0..600).any(|_| test() || {
        std::thread::sleep(Duration::from_millis(100));
        false
    }));
}

#[test]
fn a_lean_that_is_missing_wrong_or_killed_costs_only_the_certificate() {
    for (version, script, cause) in [
        (VERSION, "kill -9 $$", "Lean stopped"),
        (VERSION, "exit 0", "Lean stopped before it had vouched"),
        ("Lean (version 4.9.0, x86_64-unknown-linux-gnu, Release)", "", "which is not Lean 4.33.0"),
    ] {
        let scene = Scene::new();
        let lean = scene.lean(version, script);
        scene
            .run(&lean, "auto")
            .expect(0, &["stays proved", "only the solver vouches for it", cause]);
        scene.run(&lean, "require").expect(3, &["a certificate is missing", cause]);
    }
    Scene::new()
        .run("export QUORATE_LEAN=/nowhere", "auto")
        .expect(0, &["only the solver", "/nowhere"]);
}

#[test]
fn only_a_clean_exit_with_the_standard_axioms_counts() {
    let saying = |answer: &str, code: u8| {
        let message = format!(
            r#"{{\"severity\": \"information\", \"pos\": {{\"line\": $n}}, \"data\": \"'t' {answer}\"}}"#
        );
        let scene = Scene::new();
        let script = format!(
            "for n in $(grep -n '^#print axioms' \"$3\" | cut -d: -f1); do echo \"{message}\"; done; exit {code}"
        );
        scene.run(&scene.lean(VERSION, &script), "auto")
    };
    saying("depends on axioms: [propext, Quot.sound]", 0).expect(0, &["checked by Lean's kernel"]);
    saying("does not depend on any axioms", 1).expect(0, &["only the solver"]);
    for axioms in ["propext, sorryAx", "t", "t.native_decide.ax_1_1"] {
        saying(&format!("depends on axioms: [{axioms}]"), 0).expect(3, &["Lean rejects the proof"]);
    }
}

#[test]
fn a_lean_that_hangs_does_not_outlive_an_interrupt_or_a_kill() {
    for signal in ["-INT", "-KILL"] {
        let scene = Scene::new();
        let lean = scene.lean(VERSION, "echo $$ > started; mv started pid; exec sleep 1000");
        let mut child = scene.check(&lean, "auto").spawn().unwrap();
        eventually(|| scene.path("pid").exists());
        // A process that was started in the background ignores interrupts, and so do its children.
        let ignored = fs::read_to_string("/proc/self/status")
            .unwrap()
            .lines()
            .any(|line| line.starts_with("SigIgn") && line.ends_with(['2', '3', '6', '7']));
        let signal = if ignored { "-TERM" } else { signal };
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill {signal} {}", child.id())])
                .status()
                .unwrap()
                .success()
        );
        assert!(!child.wait().unwrap().success());
        let status = Path::new("/proc")
            .join(fs::read_to_string(scene.path("pid")).unwrap().trim())
            .join("status");
        eventually(|| fs::read_to_string(&status).map_or(true, |text| text.contains("(zombie)")));
        scene.run("", "require").expect(0, &["checked by Lean's kernel"]);
    }
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_the_certificate() {
    for (before, cause) in
        [("touch cache", "cache"), ("trap '' XFSZ; ulimit -f 1", "File too large")]
    {
        Scene::new().run(before, "auto").expect(0, &["stays proved", "only the solver", cause]);
        Scene::new().run(before, "require").expect(3, &["a certificate is missing", cause]);
    }
}

#[test]
fn a_run_that_dies_in_a_write_leaves_nothing_that_counts() {
    let scene = Scene::new();
    assert_eq!(
        scene.check("ulimit -c 0; ulimit -f 1", "require").output().unwrap().status.code(),
        None
    );
    scene.run("", "require").expect(0, &["checked by Lean's kernel"]);
    let damage = "for file in cache/*/*/* cache/versions/*; do truncate -s 20 $file; done";
    scene.run(damage, "require").expect(0, &["checked by Lean's kernel"]);
    assert_eq!(fs::read_to_string(scene.path("model.smv")).unwrap(), MODEL);
}

#[test]
fn many_processes_share_one_cache_and_one_index() {
    let scene = Scene::new();
    let children = Vec::from_iter(
        (0..4).map(|_| scene.check("export QUORATE_HTML=pages", "require").spawn().unwrap()),
    );
    for child in children {
        Outcome::of(child.wait_with_output().unwrap()).expect(0, &["checked by Lean's kernel"]);
    }
    assert!(fs::read_to_string(scene.path("pages/index.html")).unwrap().contains("1 of 1 pass"));
}

#[test]
fn an_empty_variable_counts_as_unset() {
    let scene = Scene::new();
    let before = "export QUORATE_EXPORT= QUORATE_LOG= QUORATE_HTML= QUORATE_TLC=";
    scene.run(before, "require").expect(0, &["checked by Lean's kernel"]);
    assert_eq!(fs::read_dir(&scene.0).unwrap().count(), ["model.smv", "cache"].len());
}

#[test]
fn a_rejection_does_not_outlast_the_lean_that_gave_it() {
    let scene = Scene::new();
    let error = r#"{"severity": "error", "pos": {"line": 1}, "data": "unknown module prefix"}"#;
    let broken = scene.lean(VERSION, &format!("echo '{error}'; exit 1"));
    scene.run(&broken, "auto").expect(3, &["Lean rejects the proof"]);
    scene.run(&scene.lean(VERSION, "exit 0"), "auto").expect(0, &["Lean stopped"]);
}

#[test]
fn an_installation_that_is_interrupted_starts_afresh() {
    let scene = Scene::new();
    scene.lean(VERSION, "");
    let setup = |installer: &str| {
        let text = format!(
            "#!/bin/sh\nPATH=/usr/bin:/bin\nmkdir $8 $8/bin && cp script $8/bin/lean && {installer}\n"
        );
        fs::write(scene.path("installer"), text).unwrap();
        let before = "install installer micromamba; ln -sf /bin/echo .; unset QUORATE_LEAN
            export PATH=$PWD XDG_DATA_HOME=$PWD ELAN_HOME=$PWD; exec \"$0\" setup";
        scene.check(before, "auto").output().unwrap()
    };
    Outcome::of(setup("false")).expect(2, &["micromamba could not install Lean"]);
    assert_eq!(setup("touch $8/debris; kill -9 $PPID").status.code(), None);
    Outcome::of(setup("true")).expect(0, &["Lean is at"]);
    assert!(!scene.path("quorate/lean-4.33.0/debris").exists());
}
