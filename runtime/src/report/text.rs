//! A report as the text that a test prints.

use std::fmt;

use itertools::Itertools;
use quorate_dsl::options::Verdict;

use super::{Finding, Report, details};

impl Report {
    /// One line with each verdict, its scope, and who vouches for it.
    pub fn summary(&self) -> String {
        let alike =
            self.notable().chunk_by(|finding| (finding.verdict, &finding.scope, &finding.voucher));
        let parts = alike.into_iter().map(|((verdict, scope, voucher), findings)| {
            let names = findings.map(|finding| finding.property).join(", ");
            let remarks = [scope, voucher].into_iter().filter(|text| !text.is_empty()).join("; ");
            format!("{names} {verdict} ({remarks})").trim_end_matches(" ()").to_owned()
        });
        let page = self.page.iter().map(|page| format!("see {}", page.display()));
        format!(
            "{}: {}",
            self.origin.name,
            parts.chain(self.caveats.clone()).chain(page).join("; ")
        )
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.summary())?;
        for Finding { property, verdict, expected, details, .. } in &self.findings {
            if verdict != expected && *expected != Verdict::Proved {
                writeln!(
                    f,
                    "\nerror: `{property}` is {verdict}, but was expected to be {expected}"
                )?;
            }
            if !details.is_empty() {
                writeln!(
                    f,
                    "\n{}: {}",
                    match verdict {
                        _ if verdict != expected => "error",
                        Verdict::Proved => "note",
                        _ => "as expected",
                    },
                    details.trim_end()
                )?;
            }
        }
        if !self.has_helpers && !self.invariant.is_empty() {
            writeln!(f, "\nThe inferred invariant:\n")?;
            self.invariant
                .iter()
                .try_for_each(|clause| writeln!(f, "    {}", clause.replace("self.", "")))?;
        } else if !self.invariant.is_empty() {
            write!(
                f,
                "\nThe inferred invariant, which can be pasted into the protocol:\n{}",
                details::helpers(&self.invariant)
            )?;
        }
        self.problems.iter().try_for_each(|problem| writeln!(f, "\nerror: {problem}"))?;
        self.notes.iter().try_for_each(|note| writeln!(f, "\nnote: {note}"))?;
        let files = self.findings.iter().flat_map(|finding| &finding.lean_file).unique();
        files.into_iter().try_for_each(|file| writeln!(f, "\nLean: {}", file.display()))
    }
}
