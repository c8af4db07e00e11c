use std::path::PathBuf;

use quorate_dsl::ModelError;

use crate::lean::VERSION;

/// Why a model could not be checked at all.
///
/// ```no_run
/// # use quorate::*;
/// # use quorate_protocols::lock_server;
/// let result = Check::new(&lock_server::PROTOCOL).property("fairness").run();
/// assert!(matches!(result, Err(Error::UnknownName { .. })));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The model uses something that the compiler could not rule out.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// There is nothing to prove.
    #[error("the protocol has no property besides helpers and `no_panic`: add an `#[invariant]`")]
    NoProperty,
    /// The registry is empty.
    #[error("no protocol is linked: name the crate that has them, as with `use models as _;`")]
    NoProtocols,
    /// Everything would hold, for want of any run.
    #[error("the protocol has no initial state: no arguments pass the `require!`s of `{0}`")]
    NoInitialState(&'static str),
    /// The same for a model from a file.
    #[error(
        "{0}: the model has no initial state: nothing meets its initial conditions and invariants together"
    )]
    EmptyFile(quorate_dsl::ir::Span),
    /// It is not known that there is any run.
    #[error("no initial state was found, so nothing can be claimed: {0}")]
    InitialStateUnknown(String),
    /// The compiled Rust and its model behave differently.
    #[error(
        "the compiled Rust of `{0}` does not do what its model does. If no trait in scope has a \
         method with a built-in name, this is a bug in Quorate"
    )]
    Mismatch(&'static str),
    /// An option names something that the model lacks.
    #[error("the protocol uses no {kind} named `{name}`")]
    #[allow(missing_docs)]
    UnknownName { kind: &'static str, name: String },
    /// A size is zero, or too large.
    #[error("the size of `{0}` must be from 1 to 64")]
    BadSize(String),
    /// The options do not fit the model, or each other.
    #[error("{0}")]
    BadOptions(String),
    /// A pin does not fit the model.
    #[error("the pins do not fit: {0}")]
    BadPin(String),
    /// A type has too many combinations of variants and flags to flatten.
    #[error(
        "`{ty}` has over {limit} combinations of variants and `bool`s: split it, or use a sort"
    )]
    #[allow(missing_docs)]
    TooManyShapes { ty: String, limit: usize },
    /// `QUORATE_CERTIFY` has a value that means nothing.
    #[error("QUORATE_CERTIFY is `{0}`: use auto, require or off")]
    BadCertifyMode(String),
    /// The Z3 that was linked is too old.
    #[error("{0} is linked, but Quorate needs Z3 5.3 or later")]
    OldZ3(String),
    /// `QUORATE_LEAN` names something else.
    #[error("QUORATE_LEAN names {0}, which is not Lean {VERSION}")]
    WrongLean(PathBuf),
    /// No installer was found.
    #[error(
        "Lean {VERSION} could not be installed: that takes elan, micromamba, mamba or conda on the path"
    )]
    NoInstaller,
    /// This was the last installer to be tried.
    #[error(
        "{0} could not install Lean {VERSION}: mend what it reports, or name a Lean in QUORATE_LEAN"
    )]
    InstallerFailed(PathBuf),
    /// There is no folder for Lean and the cache.
    #[error("there is no home folder: set QUORATE_CACHE and QUORATE_LEAN")]
    NoHome,
    /// An export would overwrite something that Quorate did not write.
    #[error("{0} has been edited, so it is not overwritten: export to another folder")]
    Edited(PathBuf),
    /// A file could not be read or written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}
