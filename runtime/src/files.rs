use std::io::{self, Write};
use std::path::Path;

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
    file.persist(path)?;
    Ok(())
}
