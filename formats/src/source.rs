//! The text of a file, places in it, and complaints about it.

use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use quorate_dsl::ir::Span;

/// The deepest nesting of expressions that is read.
pub const MAX_DEPTH: usize = 1000;

/// The most operations that a file may have once its definitions, modules and loops are expanded.
pub const MAX_OPERATIONS: usize = 2_000_000;

/// Offsets in bytes.
pub type Place = Range<usize>;

pub type Result<T> = std::result::Result<T, Error>;

/// Why a file gives no model.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It says what is wrong, and shows the place if there is one.
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

pub struct Source<'t> {
    pub file: &'static str,
    pub stem: &'static str,
    pub text: &'t str,
    line_starts: Vec<usize>,
}

/// The IR has the names of Rust items, which are never freed.
pub fn keep(name: impl Into<String>) -> &'static str {
    name.into().leak()
}

impl<'t> Source<'t> {
    pub fn new(path: &Path, text: &'t str) -> Self {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        Self {
            file: keep(path.to_string_lossy()),
            stem: if stem.contains(char::is_alphanumeric) { keep(stem) } else { "model" },
            text,
            line_starts: [0]
                .into_iter()
                .chain(text.match_indices('\n').map(|(at, _)| at + 1))
                .collect(),
        }
    }

    pub fn span(&self, place: &Place) -> Span {
        let position = |offset: usize| {
            let line = self.line_starts.partition_point(|&start| start <= offset);
            let before = &self.text[self.line_starts[line - 1]..offset];
            // Counting characters on one huge line would take quadratic time.
            (
                line as u32,
                if before.len() > 4096 { before.len() } else { before.chars().count() } as u32,
            )
        };
        Span { file: self.file, start: position(place.start), end: position(place.end) }
    }

    pub fn end(&self) -> Place {
        let end = self.text.trim_end().len();
        end..end
    }

    /// The place of a slice of the text.
    pub fn place(&self, part: &str) -> Place {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + part.len()
    }

    /// An error about a slice of the text.
    pub fn reject<T>(&self, part: &str, message: impl AsRef<str>) -> Result<T> {
        self.error(&self.place(part), message)
    }

    pub fn error<T>(&self, place: &Place, message: impl AsRef<str>) -> Result<T> {
        let first_line = self.text[place.clone()].lines().next().unwrap_or_default();
        let shown = AnnotationKind::Primary.span(place.start..place.start + first_line.len());
        let report = Level::ERROR
            .no_name()
            .primary_title(message.as_ref())
            .element(Snippet::source(self.text).path(self.file).annotation(shown));
        Err(Error::Invalid(Renderer::plain().render(&[report])))
    }
}
