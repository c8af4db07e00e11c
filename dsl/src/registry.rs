//! The models that are linked into this program.

use crate::ir::Model;
use crate::options::Options;
use crate::{ModelError, elaborate, syntax};

/// A model under one configuration. `#[protocol]` defines one as `PROTOCOL` in its module, and one
/// more for each `#[check]`, under that check's name in capitals. A spec `f` has `f::SPEC`, and a
/// lemma `f::LEMMA`.
///
/// ```
/// # use quorate::prelude::*;
/// assert_eq!(quorate_protocols::paxos::PROTOCOL.name(), "paxos");
/// ```
#[derive(Debug)]
pub struct Protocol {
    /// The path of the module.
    pub path: &'static str,
    /// The name of the `#[check]`, if this is one.
    pub check: Option<&'static str>,
    /// The constants that the check overrides, as `NAME = value`.
    pub overrides: &'static [&'static str],
    /// The folder of the package that declares it.
    pub package_dir: &'static str,
    #[doc(hidden)]
    pub options: fn() -> Options,
    #[doc(hidden)]
    pub syntax: fn() -> syntax::Module,
}

impl PartialEq for Protocol {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Protocol {
    /// The module's name, followed by the check's if there is one.
    pub fn name(&self) -> String {
        let module = self.path.rsplit("::").next().unwrap_or(self.path);
        self.check.map_or_else(|| module.to_owned(), |check| format!("{module}::{check}"))
    }

    /// Builds the IR.
    pub fn model(&self) -> Result<Model, ModelError> {
        elaborate::model(self)
    }
}

#[doc(hidden)]
pub struct Entry(pub &'static Protocol);

inventory::collect!(Entry);

/// Every protocol, check, spec and lemma of the crates that are linked, sorted by path.
///
/// The linker drops a dependency that no code names: keep it with `use dependency as _;`.
///
/// ```
/// # use quorate::prelude::*;
/// for protocol in quorate::protocols() {
///     println!("{}", protocol.name());
/// }
/// ```
pub fn protocols() -> Vec<&'static Protocol> {
    let mut all: Vec<_> = inventory::iter::<Entry>.into_iter().map(|entry| entry.0).collect();
    all.sort_by_key(|protocol| (protocol.path, protocol.check));
    all
}
