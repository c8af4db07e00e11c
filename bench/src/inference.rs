//! CPU times of cold runs, beside those of mypyvy.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use quorate::{Certify, Check, Engine};

use crate::peers::{self, child_seconds};

#[derive(clap::Args)]
pub struct Bench {
    /// Only the protocols of these names.
    names: Vec<String>,
    /// Time UPDR, and not the default engine.
    #[arg(long)]
    updr: bool,
    /// Leave Lean out.
    #[arg(long)]
    no_lean: bool,
    /// The path of `mypyvy.py`.
    #[arg(long, requires = "models")]
    mypyvy: Option<PathBuf>,
    /// A folder with `NAME.pyv` for each protocol to compare, holding no invariant but safety.
    #[arg(long, requires = "mypyvy")]
    models: Option<PathBuf>,
    /// The Python that has mypyvy's dependencies.
    #[arg(long, default_value = "python3")]
    python: PathBuf,
}

impl Bench {
    pub fn run(&self) -> Result<()> {
        println!(
            "| Protocol | Verdict | Clauses | Search | Audit | Certificate | mypyvy | Ratio |"
        );
        println!("|---|---|--:|--:|--:|--:|--:|--:|");
        let mut ratios = Vec::new();
        for protocol in
            crate::bundled(&self.names)?.into_iter().filter(|protocol| protocol.check.is_none())
        {
            if protocol.model()?.actions.is_empty() {
                continue;
            }
            let (cache, before) = (tempfile::tempdir()?, child_seconds()?);
            let check = Check::new(protocol).stored(None).cache(cache.path());
            let check = if self.updr { check.engine(Engine::Updr) } else { check };
            let report = if self.no_lean { check.certify(Certify::Off) } else { check }.run()?;
            let certificate = report.certificate_time.as_secs_f64() + child_seconds()? - before;
            let (name, search) = (protocol.name(), report.search_time.as_secs_f64());
            let finding =
                report.findings.iter().find(|finding| finding.verdict != quorate::Verdict::Proved);
            let verdict = finding.unwrap_or(&report.findings[0]);
            let model = self
                .models
                .as_ref()
                .map(|folder| folder.join(format!("{name}.pyv")))
                .filter(|model| model.exists());
            let peer = self
                .mypyvy
                .as_ref()
                .zip(model)
                .map(|(program, model)| self.mypyvy(program, &model))
                .transpose()?;
            ensure!(
                peer.is_none() || finding.is_none(),
                "`{name}` is not proved, so its time cannot be compared"
            );
            ratios.extend(peer.map(|peer| peer / search));
            println!(
                "| {name} | {}, {} | {} | {search:.3} | {:.2} | {certificate:.2} | {} |",
                verdict.verdict,
                verdict.certificate,
                report.invariant.len(),
                report.audit_time.as_secs_f64(),
                peer.map_or(" |".into(), |peer| format!("{peer:.2} | {:.1}", peer / search)),
            );
        }
        if !ratios.is_empty() {
            let mean = peers::geometric_mean(&ratios);
            println!(
                "\nmypyvy takes {mean:.1} times as long as the search (geometric mean of {}).",
                ratios.len()
            );
        }
        Ok(())
    }

    fn mypyvy(&self, program: &Path, model: &Path) -> Result<f64> {
        peers::seconds(
            Command::new(&self.python).arg(program).arg("updr").arg(model),
            "found inductive invariant",
        )
    }
}
