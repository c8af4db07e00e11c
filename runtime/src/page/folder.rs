//! The folder of pages and its index, which the processes of a run share.

use std::path::{Path, PathBuf};

use askama::Template;
use itertools::Itertools;
use quorate_dsl::ir::Model;
use quorate_dsl::options::Verdict;
use serde::{Deserialize, Serialize};

use super::Page;
use crate::files::{write_atomically, write_unless_edited};
use crate::{Error, Report};

const COMMENT: [&str; 2] = ["<!--", " -->"];

#[derive(Clone)]
pub struct Folder {
    pub path: PathBuf,
    /// Otherwise only a violation gets a page.
    pub is_requested: bool,
}

/// What the index says of one model.
#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    pub name: String,
    pub page: Option<String>,
    pub passed: bool,
    pub claims: Vec<Claim>,
    pub problems: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Claim {
    pub property: String,
    pub verdict: String,
    pub expected: String,
    pub scope: String,
    pub voucher: String,
}

#[derive(Template)]
#[template(path = "index.html")]
struct Index {
    entries: Vec<Entry>,
    passed: usize,
}

fn put(file: &Path, template: &impl Template) -> Result<(), Error> {
    write_unless_edited(
        file,
        &(template.render().map_err(askama::Error::into_io_error)? + "\n"),
        COMMENT,
    )
}

impl Folder {
    /// Enters the model in the index under `key`, a plain name. Gives its page, if it gets one.
    pub fn add(&self, key: &str, model: &Model, report: &Report) -> Result<Option<PathBuf>, Error> {
        let (page, entries) = (format!("{key}.model.html"), self.path.join(".entries"));
        let file = std::path::absolute(self.path.join(&page))?;
        let is_wanted =
            self.is_requested || report.findings.iter().any(|own| own.verdict == Verdict::Violated);
        let claims = report.notable().map(|finding| Claim {
            property: finding.property.into(),
            verdict: finding.verdict.to_string(),
            expected: finding.expected.to_string(),
            scope: finding.scope.clone(),
            voucher: finding.voucher.clone(),
        });
        let entry = Entry {
            name: report.origin.name.clone(),
            // The page of a violation that has been mended must not outlive it.
            page: (is_wanted || file.exists()).then_some(page),
            passed: report.passed(),
            claims: claims.collect(),
            problems: report.problems.clone(),
        };
        if entry.page.is_some() {
            put(&file, &Page::new(model, report, &entry))?;
        }
        write_atomically(
            &entries.join(format!("{key}.json")),
            &serde_json::json!(entry).to_string(),
        )?;

        let lock = fs_err::File::create(entries.join("lock"))?;
        lock.lock()?;
        let read = |file: fs_err::DirEntry| {
            serde_json::from_slice::<Entry>(&fs_err::read(file.path()).ok()?).ok()
        };
        let files = fs_err::read_dir(&entries)?
            .flatten()
            .filter(|own| own.path().extension() == Some("json".as_ref()));
        let entries = files
            .filter_map(read)
            .sorted_by_key(|own| (own.passed, own.name.clone()))
            .collect_vec();
        let passed = entries.iter().filter(|own| own.passed).count();
        put(&self.path.join("index.html"), &Index { entries, passed })?;
        Ok(is_wanted.then_some(file))
    }
}
