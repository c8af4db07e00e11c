//! The explorer beside TLC, which is run on the exported text.

use anyhow::{Result, ensure};
use quorate::{Certify, Check, Engine, Tlc, Verdict};
use quorate_protocols::{
    blocking_commit, fair_ticket_lock, lock_server, reliable_broadcast, ticket_lock, token_passing,
    two_phase_commit,
};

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
        for check in [
            Check::new(&fair_ticket_lock::PROTOCOL),
            Check::new(&blocking_commit::PROTOCOL),
            Check::new(&blocking_commit::CRASHING),
            Check::new(&reliable_broadcast::PROTOCOL),
            Check::new(&reliable_broadcast::ONE_TOO_FEW),
        ] {
            self.compare(check)?;
        }
        Ok(())
    }

    fn compare(&self, check: Check) -> Result<()> {
        let folder = tempfile::tempdir()?;
        let check = check.stored(None).certify(Certify::Off).symmetry(false).tlc(&self.jar);
        let report = check.tla(&folder.path().to_string_lossy()).run()?;
        let broken = report.findings.iter().find(|finding| finding.verdict == Verdict::Violated);
        let agrees = match (broken, &report.tlc) {
            (Some(finding), Some(Tlc::Violated(name))) => finding.property == name,
            (None, Some(Tlc::Passed(states))) => {
                report.passed() && report.states.is_none_or(|ours| ours == *states)
            }
            _ => false,
        };
        ensure!(agrees && !report.summary().contains("leaves out"), "they disagree:\n{report}");
        println!("{}", report.summary());
        Ok(())
    }
}
