//! A Lake project that we share with the user. What they have edited is theirs.
//!
//! The first line of a file that we write has a hash of the rest, which shows whether it is untouched.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::Serialize;

use super::VERSION;
use crate::Error;
use crate::files::write_atomically;

const MARK: &str = "-- Quorate ";
const LAKEFILE: &str = r#"name = "proofs"
defaultTargets = ["Proofs"]

[[lean_lib]]
name = "Statements"
globs = ["Statements.+"]

[[lean_lib]]
name = "Proofs"
globs = ["Proofs.+"]
"#;

pub struct Project {
    pub folder: PathBuf,
    pub may_write: bool,
}

#[derive(Serialize)]
pub struct Module {
    pub name: String,
    pub text: String,
    pub imports: Vec<String>,
}

pub struct File {
    pub is_edited: bool,
    /// The words of the first line after the hash.
    pub labels: Vec<String>,
}

pub fn fingerprint(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..12].into()
}

/// Without what an editor or git may have done to its line ends and its start.
fn read(path: &Path) -> Result<String, Error> {
    Ok(String::from_utf8_lossy(&fs_err::read(path)?)
        .trim_start_matches('\u{feff}')
        .replace("\r\n", "\n"))
}

impl Project {
    pub fn path(&self, module: &str) -> PathBuf {
        self.folder.join(module.replace('.', "/")).with_added_extension("lean")
    }

    pub fn file(&self, module: &str) -> Result<Option<File>, Error> {
        if !self.path(module).exists() {
            return Ok(None);
        }
        let text = read(&self.path(module))?;
        let (hash, rest) =
            text.strip_prefix(MARK).and_then(|marked| marked.split_once(' ')).unwrap_or_default();
        let labels = rest.lines().next().unwrap_or_default().split(' ').map(String::from).collect();
        Ok(Some(File { is_edited: hash != fingerprint(rest), labels }))
    }

    /// The goals of a model that have a file.
    pub fn goals(&self, model: &str) -> Result<Vec<String>, Error> {
        let folder = self.folder.join("Proofs").join(model);
        let paths: Vec<_> = folder
            .is_dir()
            .then(|| fs_err::read_dir(folder))
            .transpose()?
            .into_iter()
            .flatten()
            .map_ok(|entry| entry.path())
            .try_collect()?;
        let stems =
            paths.iter().filter_map(|path| path.file_name()?.to_str()?.strip_suffix(".lean"));
        Ok(stems.filter(|stem| !stem.contains('.')).map(String::from).sorted().collect())
    }

    /// The user's modules that a goal's file imports, directly or not, and then that file.
    pub fn sources(&self, model: &str, goal: &str) -> Result<Vec<Module>, Error> {
        let mut modules = Vec::new();
        self.gather(format!("Proofs.{model}.{goal}"), &mut Vec::new(), &mut modules)?;
        Ok(modules)
    }

    fn gather(
        &self,
        name: String,
        seen: &mut Vec<String>,
        modules: &mut Vec<Module>,
    ) -> Result<(), Error> {
        if name.starts_with("Proofs.") && !seen.contains(&name) && self.path(&name).exists() {
            seen.push(name.clone());
            let text = read(&self.path(&name))?;
            let words =
                text.split_whitespace().tuple_windows().filter(|(keyword, _)| *keyword == "import");
            let in_header = |name: &&str| {
                text.lines()
                    .any(|line| line.trim_start().starts_with("import ") && line.contains(name))
            };
            let imports =
                words.map(|(_, name)| name).filter(in_header).map(String::from).collect_vec();
            imports.iter().try_for_each(|import| self.gather(import.clone(), seen, modules))?;
            modules.push(Module { name, text, imports });
        }
        Ok(())
    }

    /// Writes a module, or with no text removes it. Says whether it was ours to do that with.
    pub fn put(&self, module: &str, labels: &str, text: Option<&str>) -> Result<bool, Error> {
        let (file, path) = (self.file(module)?, self.path(module));
        if file.as_ref().is_some_and(|file| file.is_edited) {
            return Ok(false);
        }
        match text
            .map(|text| format!("{labels}\n{text}"))
            .map(|rest| format!("{MARK}{} {rest}", fingerprint(&rest)))
        {
            _ if !self.may_write => {}
            Some(text) if file.is_none() || read(&path)? != text => {
                self.create()?;
                write_atomically(&path, &text)?;
            }
            None if file.is_some() => fs_err::remove_file(path)?,
            _ => {}
        }
        Ok(true)
    }

    fn create(&self) -> Result<(), Error> {
        let toolchain = format!("leanprover/lean4:v{VERSION}\n");
        let has_lakefile = self.folder.join("lakefile.lean").exists();
        let lakefile = (!has_lakefile).then_some(("lakefile.toml", LAKEFILE));
        for (name, text) in
            [("lean-toolchain", &*toolchain), (".gitignore", "/.lake\n/lake-manifest.json\n")]
                .into_iter()
                .chain(lakefile)
        {
            if !self.folder.join(name).exists() {
                write_atomically(&self.folder.join(name), text)?;
            }
        }
        Ok(())
    }
}
