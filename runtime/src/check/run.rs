//! The course of a check: its lemmas, the method for its kind of model, and the files that it writes.

use std::cell::LazyCell;
use std::path::Path;

use itertools::Itertools;
use quorate_dsl::ir::{Liveness, Model, Subject};
use quorate_dsl::options::{Options, Verdict};
use quorate_dsl::registry::Protocol;

use super::Check;
use crate::certify::{Certificate, Certification, Certifier, Closer};
use crate::files::write_atomically;
use crate::function::Judge;
use crate::lean::{Project, Statement, Task, plain};
use crate::lower::System;
use crate::observer::Observer;
use crate::page::Folder;
use crate::{Error, Report, environment, solver, tla};

/// For each lemma that has been checked: whether it is proved, and whether Lean accepts it with the user's proof.
pub(super) type Checked = Vec<(&'static Protocol, bool, bool)>;

impl Check {
    /// Decides every property.
    pub fn run(&self) -> Result<Report, Error> {
        self.run_after(&mut Checked::new())
    }

    pub(super) fn run_after(&self, checked: &mut Checked) -> Result<Report, Error> {
        let log = environment::path_or(self.options.log.as_deref(), "QUORATE_LOG")
            .filter(|_| !self.is_silent);
        let verbose = self.options.verbose.unwrap_or(false);
        let mut observer =
            Observer::new(self.source.origin().name, log, verbose, self.cancelled.clone())?;
        observer.prints_events = self.prints_events;
        observer.watch(|| self.run_watched(&observer, checked))
    }

    fn run_watched(&self, observer: &Observer, checked: &mut Checked) -> Result<Report, Error> {
        solver::check_version()?;
        let mut model = self.source.model()?;
        self.validate(&model)?;
        let (helpers, chosen) = (self.options.helpers != Some(false), &self.options.properties);
        model.properties.retain(|property| match property.helper {
            true => helpers || property.is_deadline,
            false => chosen.is_empty() || chosen.iter().any(|name| name == property.routine.name),
        });
        model
            .liveness
            .retain(|own| chosen.is_empty() || chosen.iter().any(|name| name == own.routine.name));
        if !chosen.is_empty() && model.claims().all(|(.., is_helper)| is_helper) {
            return Err(Error::NoProperty);
        }
        model.properties.extend(model.liveness.iter().filter_map(Liveness::totality));
        let (proofs, module) = self.source.proofs();
        let project = Project {
            folder: self.proofs.clone().unwrap_or(proofs),
            may_write: self.writes_proofs,
        };
        let mut certifier = Certifier::new(&self.options, self.cache.clone(), project, observer)?;
        (certifier.module, certifier.surveys) = (module, self.surveys);
        let mut report = Report::new(self.source.origin());
        for (lemma, routine) in std::mem::take(&mut model.lemmas) {
            let (is_proved, by_user) = self.lemma(lemma, checked)?;
            certifier.assumed.extend(by_user.then_some(routine.name));
            report.caveats.extend(
                (!is_proved)
                    .then(|| format!("`{}` is not proved, so it is not used", routine.name)),
            );
            model.lemmas.extend(is_proved.then_some((lemma, routine)));
        }
        if model.rounds.is_some() {
            self.rounds(&model, &certifier, observer, &mut report)?;
        } else if model.properties.iter().any(|property| property.temporal.is_some()) {
            self.automaton(&model, &mut certifier, observer, &mut report)?;
        } else if model.subject == Subject::Protocol && self.options.rt_consistency.is_some() {
            self.consistency(&model, &mut certifier, observer, &mut report)?;
        } else if model.subject == Subject::Protocol {
            self.protocol(&model, &self.options, &mut certifier, observer, &mut report)?;
        } else {
            let system = System::new(model.clone(), &self.options)?;
            let mut statement = Statement::new(&system);
            certifier.prepare(&mut statement)?;
            let rulings = Judge {
                system: &system,
                options: &self.options,
                statement: &statement,
                certifier: &certifier,
                observer,
            }
            .decide()?;
            publish(&certifier, rulings.iter().map(|ruling| &ruling.certification), &mut report)?;
            report.add_function(&system, &statement, rulings, &self.options);
        }
        report.finish(&model, observer);
        self.write_page(&model, &mut report)?;
        report.announce(observer);
        self.write_exports(&model, &mut report)?;
        Ok(report)
    }

    /// Writes what other tools read.
    fn write_exports(&self, model: &Model, report: &mut Report) -> Result<(), Error> {
        let name = LazyCell::new(|| self.source.file_name());
        for (folder, finding) in self.options.itf.iter().cartesian_product(&report.findings) {
            let file = Path::new(folder).join(format!(
                "{}.{}.itf.json",
                plain(&name),
                plain(finding.property)
            ));
            finding.itf().iter().try_for_each(|text| write_atomically(&file, text))?;
        }
        if let Some(folder) = &self.options.tla {
            report.add_export(tla::export(model, &name, &self.options, Path::new(folder))?);
        }
        Ok(())
    }

    fn write_page(&self, model: &Model, report: &mut Report) -> Result<(), Error> {
        let requested = environment::path_or(self.options.html.as_deref(), "QUORATE_HTML");
        let is_requested = requested.is_some();
        let Some(path) = requested.or(self.pages.clone()).filter(|_| !self.is_silent) else {
            return Ok(());
        };
        let model = model.clone().with_time(&self.options)?;
        match (Folder { path, is_requested }).add(&self.source.key(), &model, report) {
            Ok(page) => report.page = page,
            Err(error) if is_requested => return Err(error),
            // Nobody has asked for it, so the verdict does without.
            Err(error) => report.notes.push(format!("no page was written: {error}")),
        }
        Ok(())
    }

    fn lemma(
        &self,
        lemma: &'static Protocol,
        checked: &mut Checked,
    ) -> Result<(bool, bool), Error> {
        if let Some(&(_, is_proved, by_user)) = checked.iter().find(|(known, ..)| *known == lemma) {
            return Ok((is_proved, by_user));
        }
        let inherited = Options {
            certify: self.options.certify,
            export: self.options.export.clone(),
            ..Options::default()
        };
        let (cache, cancelled, proofs) =
            (self.cache.clone(), self.cancelled.clone(), self.proofs.clone());
        let report = Self {
            options: inherited.over(&(lemma.options)()),
            cache,
            cancelled,
            proofs,
            ..Self::new(lemma)
        }
        .run_after(checked)?;
        // Other certificates will assume all of it, so Lean must have checked all of it.
        let by_user = report.goals.iter().any(|goal| goal.closer == Closer::User)
            && report.findings[0].certificate == Certificate::Checked;
        checked.push((lemma, report.findings[0].verdict == Verdict::Proved, by_user));
        self.lemma(lemma, checked)
    }
}

/// Leaves the open goals in the user's project, and exports what is checked.
pub(super) fn publish<'c>(
    certifier: &Certifier,
    certifications: impl Iterator<Item = &'c Certification>,
    report: &mut Report,
) -> Result<(), Error> {
    let planned = certifications
        .filter_map(|certification| Some((certification.plan.as_deref()?, certification.status)))
        .collect_vec();
    let with_goals =
        planned.iter().map(|(plan, _)| *plan).find(|plan| plan.tasks.iter().any(Task::is_for_user));
    report.caveats.extend(certifier.update_project(with_goals)?);
    planned
        .iter()
        .filter(|(_, status)| *status == Certificate::Checked)
        .try_for_each(|(plan, _)| certifier.export(plan))
}
