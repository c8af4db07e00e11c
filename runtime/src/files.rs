//! Writing files so that nothing is lost.

use std::io::{self, Write};
use std::path::Path;

use crate::Error;

/// Leaves either the old file or the new one, whatever happens, and an equal one untouched.
pub fn write_atomically(path: &Path, text: &str) -> io::Result<()> {
    if fs_err::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    let folder = path.parent().expect("a file is in a folder");
    fs_err::create_dir_all(folder)?;
    // `File::create` gives the usual permissions, where a temporary file would be private.
    let mut file =
        tempfile::Builder::new().make_in(folder, |path| fs_err::File::create_new(path))?;
    file.write_all(text.as_bytes())?;
    file.persist(path).map_err(|error| {
        io::Error::new(error.error.kind(), format!("{}: {error}", path.display()))
    })?;
    Ok(())
}

/// Ends the text with its checksum, in a comment with these delimiters, and replaces only a file that still has its own.
pub fn write_unless_edited(file: &Path, text: &str, [open, close]: [&str; 2]) -> Result<(), Error> {
    let mark = format!("{open} Written by Quorate, with the checksum ");
    let marked = |text: &str| {
        let text = text.replace("\r\n", "\n");
        format!("{text}{mark}{}{close}\n", &blake3::hash(text.as_bytes()).to_hex()[..16])
    };
    let is_ours = |old: String| {
        old.rsplit_once(&mark).is_some_and(|(text, _)| marked(text) == old.replace("\r\n", "\n"))
    };
    if file.exists() && !fs_err::read_to_string(file).is_ok_and(is_ours) {
        return Err(Error::Edited(file.into()));
    }
    Ok(write_atomically(file, &marked(text))?)
}
