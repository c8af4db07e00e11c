//! Finding Lean, and installing it once per user.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use etcetera::BaseStrategy;

use crate::files::write_atomically;
use crate::{Error, environment, process};

/// The version of Lean that certificates are written for.
pub const VERSION: &str = "4.33.0";

/// A program that takes longer to say its version counts as missing.
const PATIENCE: Duration = Duration::from_secs(20);

pub struct Toolchain {
    pub program: PathBuf,
    /// What `lean --version` prints.
    pub identity: String,
}

pub fn user_folders() -> Result<impl BaseStrategy, Error> {
    etcetera::choose_base_strategy().map_err(|_| Error::NoHome)
}

fn prefix() -> Result<PathBuf, Error> {
    Ok(user_folders()?.data_dir().join("quorate").join(format!("lean-{VERSION}")))
}

impl Toolchain {
    /// The program that `QUORATE_LEAN` names, or else ours, elan's, or the one on the path.
    ///
    /// With a cache, a program that has not changed is not asked for its version again.
    pub fn find(cache: Option<&Path>) -> Option<Self> {
        if let Some(named) = environment::path("QUORATE_LEAN") {
            return Self::at(named, cache);
        }
        let elan = environment::path("ELAN_HOME").or_else(|| Some(env::home_dir()?.join(".elan")));
        let prefixes = [
            prefix().ok(),
            elan.map(|elan| elan.join(format!("toolchains/leanprover--lean4---v{VERSION}"))),
        ];
        let installed = prefixes.into_iter().flatten().map(|prefix| prefix.join("bin/lean"));
        installed.chain(which::which("lean")).find_map(|program| Self::at(program, cache))
    }

    fn at(program: PathBuf, cache: Option<&Path>) -> Option<Self> {
        let program = std::path::absolute(which::which(program).ok()?).ok()?;
        let file = fs_err::metadata(&program).ok()?;
        let stamp = blake3::hash(
            format!("{program:?} {} {:?}", file.len(), file.modified().ok()).as_bytes(),
        );
        // Elan's `lean` stands for whichever version is the default today.
        let is_proxy = program.with_file_name("elan").exists();
        let record = cache
            .filter(|_| !is_proxy)
            .map(|cache| cache.join("versions").join(&stamp.to_hex()[..32]));
        let is_right = |identity: &String| identity.contains(&format!("version {VERSION},"));
        let ask = || {
            let output = process::run(Command::new(&program).arg("--version"), PATIENCE).ok()??;
            let identity = output.is_success.then_some(output.standard).filter(is_right)?;
            // A cache that cannot be written is reported when a certificate needs it.
            record.iter().for_each(|record| _ = write_atomically(record, &identity));
            Some(identity)
        };
        let recorded = record.as_ref().and_then(|record| fs_err::read_to_string(record).ok());
        let identity = recorded.filter(is_right).or_else(ask)?;
        Some(Self { program, identity })
    }
}

/// Installs Lean unless it is there, and gives the path of the program.
pub fn install_lean() -> Result<PathBuf, Error> {
    let prefix = prefix()?;
    fs_err::create_dir_all(prefix.parent().expect("it is inside our folder"))?;
    let lock = fs_err::File::create(prefix.with_added_extension("lock"))?;
    lock.file().lock()?;
    let unfinished = prefix.with_added_extension("unfinished");
    let conclude = |is_whole: bool| {
        if !is_whole && prefix.exists() {
            fs_err::remove_dir_all(&prefix)?;
        }
        fs_err::remove_file(&unfinished)
    };
    if unfinished.exists() {
        conclude(false)?;
    }
    let mut commands = Vec::new();
    if let Ok(elan) = which::which("elan") {
        let mut command = Command::new(elan);
        command.args(["toolchain", "install", &format!("leanprover/lean4:v{VERSION}")]);
        commands.push(command);
    }
    for manager in ["micromamba", "mamba", "conda"].into_iter().flat_map(which::which) {
        let mut command = Command::new(manager);
        command.args([
            "create",
            "--yes",
            "--quiet",
            "--override-channels",
            "--channel",
            "conda-forge",
            "--prefix",
        ]);
        command.arg(&prefix).arg(format!("lean4={VERSION}"));
        commands.push(command);
    }
    let (mut commands, mut tried) = (commands.into_iter(), None);
    loop {
        if let Some(toolchain) = Toolchain::find(None) {
            return Ok(toolchain.program);
        } else if let Some(named) = environment::path("QUORATE_LEAN") {
            return Err(Error::WrongLean(named));
        }
        let Some(mut command) = commands.next() else {
            return Err(tried.map_or(Error::NoInstaller, Error::InstallerFailed));
        };
        tried = Some(command.get_program().into());
        eprintln!("Installing Lean {VERSION} with {}", command.get_program().display());
        fs_err::write(&unfinished, "")?;
        conclude(process::spawn(&mut command)?.0.wait()?.success())?;
    }
}
