//! Settings from environment variables.

use std::path::PathBuf;

/// The path in this variable. An empty one counts as unset.
pub fn path(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// The path that an option gives, or else the variable.
pub fn path_or(option: Option<&str>, variable: &str) -> Option<PathBuf> {
    option.map(PathBuf::from).or_else(|| path(variable))
}
