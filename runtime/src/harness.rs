//! What the test of a protocol does.

use std::env;
use std::path::{Path, PathBuf};

pub use insta;

use quorate_dsl::registry::Protocol;

use crate::files::write_atomically;
use crate::lean::plain;
use crate::observer::announce;
use crate::stored::Stored;
use crate::{Check, Error, Report};

/// The assertion is expanded in the user's crate, so that insta takes the snapshot to be theirs.
#[doc(hidden)]
#[macro_export]
macro_rules! __verify {
    ($protocol:expr) => {{
        let (settings, name, statement) = $crate::harness::verify($protocol);
        settings.bind(|| $crate::harness::insta::assert_snapshot!(name, statement));
    }};
}

/// Where a protocol keeps its results.
pub struct Files {
    folder: PathBuf,
    name: String,
    pub snapshot: PathBuf,
    pub stored: PathBuf,
    pub proofs: PathBuf,
    /// Its name in that Lake project.
    pub module: String,
}

impl Files {
    pub fn of(protocol: &Protocol) -> Self {
        let folder = Path::new(protocol.package_dir).join("snapshots");
        let check = protocol.check.map(|check| format!("@{check}")).unwrap_or_default();
        let name = protocol.path.replace("r#", "").replace("::", "__") + &check;
        Self {
            proofs: Path::new(protocol.package_dir).join("proofs"),
            module: plain(&name.replace('@', "'")),
            snapshot: folder.join(format!("{name}.snap")),
            stored: folder.join(format!("{name}.json")),
            folder,
            name,
        }
    }
}

/// Panics unless the protocol passes. Gives what insta needs to compare its statement.
pub fn verify(protocol: &'static Protocol) -> (insta::Settings, String, String) {
    let files = Files::of(protocol);
    let mut check = pages().into_iter().fold(Check::new(protocol), Check::html_on_violation);
    check.writes_proofs = !is_ci();
    let report = check.run().and_then(|report| keep(&files, &report).map(|()| report));
    let report = report.unwrap_or_else(|error| panic!("{}: {error}", protocol.name()));
    announce(&report.summary());
    assert!(report.passed(), "\n{report}");
    println!("{report}");

    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(&files.folder);
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    (settings, files.name, report.statement)
}

/// Beside the folder that Cargo has built the test in.
fn pages() -> Option<PathBuf> {
    let test = env::current_exe().ok()?;
    let deps = test.parent().filter(|folder| folder.ends_with("deps"))?;
    Some(deps.with_file_name("quorate-pages"))
}

/// The same test as insta's.
fn is_ci() -> bool {
    env::var("CI").map_or(env::var("TF_BUILD").is_ok(), |ci| !matches!(&*ci, "false" | "0" | ""))
}

/// Outside CI, stores what was found and writes a first snapshot.
fn keep(files: &Files, report: &Report) -> Result<(), Error> {
    let (old, new) = (fs_err::read_to_string(&files.stored).ok(), report.stored.text());
    let is_current = old
        .as_deref()
        .map(str::lines)
        .is_some_and(|old| old.eq(new.iter().flat_map(|new| new.lines())))
        || (new.is_none() && !files.stored.exists());
    if let Some(ledger) = crate::environment::path("QUORATE_LEDGER") {
        let entry = serde_json::json!({ "snapshot": files.snapshot, "stored": files.stored, "current": is_current });
        let mut ledger = fs_err::OpenOptions::new().create(true).append(true).open(ledger)?;
        std::io::Write::write_all(&mut ledger, format!("{entry}\n").as_bytes())?;
    }
    if is_ci() {
        return Ok(());
    }
    // A failing model is about to be edited, and the clauses of its last proof will serve again.
    let may_replace = !is_current
        && !old.as_deref().is_some_and(Stored::is_newer)
        && (report.passed() || old.is_none());
    match new {
        Some(text) if may_replace => write_atomically(&files.stored, &text)?,
        None if may_replace => fs_err::remove_file(&files.stored)?,
        _ => {}
    }
    if report.passed() && !files.snapshot.exists() {
        write_atomically(
            &files.snapshot,
            &format!("---\nsource: {}\n---\n{}", report.source, report.statement),
        )?;
    }
    Ok(())
}
