//! A report as one HTML page that loads nothing.

mod folder;
mod story;
mod tables;
mod timeline;

use askama::Template;
use quorate_dsl::ir::Model;
use quorate_dsl::options::Verdict;

use self::folder::Entry;
pub use self::folder::Folder;
use self::story::Story;
use crate::report::{Excerpt, Support};
use crate::{Finding, Report};

/// A longer run is shown as text alone.
const MAX_STEPS: usize = 20_000;
/// The lines of source before and after a false part.
const CONTEXT: usize = 3;

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    entry: &'a Entry,
    doc: &'a str,
    caveats: &'a [String],
    cases: Vec<Case<'a>>,
    supports: &'a [Support],
}

/// A finding that has more to it than its verdict.
struct Case<'a> {
    property: &'a str,
    headline: &'a str,
    doc: &'a str,
    story: Option<Story>,
    source: Option<Source<'a>>,
    details: &'a str,
}

struct Source<'a> {
    place: String,
    before: &'a str,
    marked: &'a str,
    after: &'a str,
    label: &'a str,
}

impl<'a> Page<'a> {
    fn new(model: &'a Model, report: &'a Report, entry: &'a Entry) -> Self {
        let mut shown =
            Vec::from_iter(report.findings.iter().filter(|own| !own.details.is_empty()));
        shown.sort_by_key(|own| (own.verdict == own.expected, own.verdict != Verdict::Violated));
        let cases = shown.into_iter().map(|finding| Case::new(model, finding)).collect();
        Self { entry, doc: model.doc, caveats: &report.caveats, cases, supports: &report.supports }
    }
}

impl<'a> Case<'a> {
    fn new(model: &'a Model, finding: &'a Finding) -> Self {
        let Finding { property, details, exhibit, .. } = finding;
        let run = finding.run.as_ref().or(exhibit.rounds.as_ref());
        let headline =
            details.lines().next().and_then(|line| line.strip_prefix(&format!("`{property}` ")));
        Self {
            property,
            headline: headline.unwrap_or_default().trim_end_matches(':'),
            doc: model
                .routines()
                .filter(|own| own.name == *property)
                .last()
                .map_or("", |own| own.doc),
            story: run
                .filter(|run| run.steps.len() <= MAX_STEPS)
                .map(|run| Story::new(model, run, exhibit)),
            source: Source::new(&exhibit.cause),
            details,
        }
    }
}

impl<'a> Source<'a> {
    fn new(Excerpt { span, label, source }: &'a Excerpt) -> Option<Self> {
        let (text, bytes) =
            source.as_ref().map_or(("", 0..0), |(text, bytes)| (text, bytes.clone()));
        let (before, after) = (&text[..bytes.start], &text[bytes.end..]);
        let start = before.rmatch_indices('\n').nth(CONTEXT).map_or(0, |(at, _)| at + 1);
        let end = after.match_indices('\n').nth(CONTEXT - 1).map_or(after.len(), |(at, _)| at);
        let (before, marked, after) = (&before[start..], &text[bytes], &after[..end]);
        (!label.is_empty()).then(|| Self { place: span.to_string(), before, marked, after, label })
    }
}
