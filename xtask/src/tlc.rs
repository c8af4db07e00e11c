//! The explorer beside TLC, which is run on the exported text.

use anyhow::{Result, ensure};
use quorate::{Certify, Check, Engine, Tlc, Verdict};
use quorate_protocols::{lock_server, ticket_lock, token_passing, two_phase_commit};

#[derive(clap::Args)]
pub struct Compare {
    /// The path of `tla2tools.jar`.
    jar: String,
}

impl Compare {
    pub fn run(&self) -> Result<()> {
        for check in [
            Check::new(&lock_server::PROTOCOL).sizes::<lock_server::Client>(3),
            Check::new(&ticket_lock::PROTOCOL)
                .sizes::<ticket_lock::Thread>(3)
                .sizes::<ticket_lock::Ticket>(5),
            Check::new(&token_passing::PROTOCOL).sizes::<token_passing::Node>(3),
            Check::new(&two_phase_commit::PROTOCOL).sizes::<two_phase_commit::Node>(3),
        ] {
            self.compare(check.engine(Engine::Explore))?;
        }
        Ok(())
    }

    fn compare(&self, check: Check) -> Result<()> {
        let folder = tempfile::tempdir()?;
        let check = check.stored(None).certify(Certify::Off).symmetry(false).tlc(&self.jar);
        let report = check.tla(&folder.path().to_string_lossy()).run()?;
        let broken = report.findings.iter().find(|finding| finding.verdict == Verdict::Violated);
        let ours = broken
            .map(|finding| Tlc::Violated(finding.property.into()))
            .or(report.states.map(Tlc::Passed));
        ensure!(ours.is_some() && ours == report.tlc, "they disagree:\n{report}");
        println!("{}", report.summary());
        Ok(())
    }
}
