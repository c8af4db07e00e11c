//! Other tools' files, in and out. This crate knows no engine.

pub mod itf;
mod numbers;
pub mod pono;
pub mod sexpr;
mod smv;
mod source;
mod system;
mod ta;
mod tck;
pub mod text;
mod vmt;

use std::collections::BTreeMap;
use std::path::Path;

use quorate_dsl::ir::{Expr, Model, Property, PropertyKind};
use quorate_dsl::options::Options;

pub use source::Error;
use source::Source;
pub use tck::advice;

/// The largest file that is read.
const MAX_BYTES: u64 = 64 << 20;

/// A model from a file, with the options that the file implies.
#[derive(Clone, Debug)]
pub struct Imported {
    pub model: Model,
    pub options: Options,
    /// What is legal, but may not be meant.
    pub warnings: Vec<String>,
    /// For a network: when a state has each label.
    labels: BTreeMap<String, Expr>,
}

/// Reads a file in the format that its extension names.
///
/// The names in the model are kept until the program ends.
pub fn read(path: &Path) -> Result<Imported, Error> {
    if fs_err::metadata(path)?.len() > MAX_BYTES {
        return Err(Error::Invalid(format!(
            "{} is larger than {} MiB",
            path.display(),
            MAX_BYTES >> 20
        )));
    }
    parse(path, &String::from_utf8_lossy(&fs_err::read(path)?))
}

/// The same, given the text of the file.
pub fn parse(path: &Path, text: &str) -> Result<Imported, Error> {
    let source = Source::new(path, text.trim_start_matches('\u{feff}'));
    match path.extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if extension == "vmt" => vmt::read(&source),
        Some(extension) if extension == "smv" => smv::read(&source),
        Some(extension) if extension == "tck" => tck::read(&source),
        Some(extension) if extension == "ta" || extension == "eta" => ta::read(&source),
        _ => Err(Error::Invalid(format!(
            "{}: the name of a model ends in .vmt, .smv, .tck or .ta",
            path.display()
        ))),
    }
}

impl Imported {
    fn new(model: Model, options: Options) -> Self {
        Self { model, options, warnings: Vec::new(), labels: BTreeMap::new() }
    }

    /// Adds the property that no state has all these labels.
    pub fn forbid(&mut self, labels: &[String]) -> Result<(), Error> {
        let find = |label: &String| {
            self.labels.get(label).cloned().ok_or_else(|| {
                let advice = tck::advice(label, self.labels.keys().map(String::as_str));
                Error::Invalid(format!(
                    "{} has no label `{label}`{advice}",
                    self.model.init.span.file
                ))
            })
        };
        let tests = labels.iter().map(find).collect::<Result<Vec<_>, _>>()?;
        let Some(span) = tests.first().map(|first| first.span) else { return Ok(()) };
        let (name, body) = (
            source::keep(format!("never_{}", labels.join("_"))),
            system::junction(tests, true).negate(),
        );
        self.model
            .properties
            .push(Property::new(tck::routine(name, span, vec![], body), PropertyKind::State));
        Ok(())
    }

    /// Keeps only the property that has this name, or else this position from 0.
    pub fn select(&mut self, wanted: &str) -> Result<(), Error> {
        let is_named =
            |property: &Property| property.routine.name == wanted.trim_start_matches('.');
        let position = self.model.properties.iter().position(is_named).or(wanted.parse().ok());
        position.ok_or_else(|| self.lacks(wanted)).and_then(|position| self.select_at(position))
    }

    /// Keeps only the property at this position from 0.
    pub fn select_at(&mut self, position: usize) -> Result<(), Error> {
        let property =
            self.model.properties.get(position).ok_or_else(|| self.lacks(&position.to_string()))?;
        self.model.properties = vec![property.clone()];
        Ok(())
    }

    fn lacks(&self, wanted: &str) -> Error {
        let names: Vec<_> =
            self.model.properties.iter().map(|property| property.routine.name).collect();
        Error::Invalid(format!(
            "{} has no property `{wanted}`. From 0, it has: {}",
            self.model.init.span.file,
            names.join(", ")
        ))
    }
}
