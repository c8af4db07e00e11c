//! Checking a protocol of actions.

use quorate_dsl::ir::{Model, NO_PANIC};
use quorate_dsl::options::{Certify, Options};

use super::Check;
use super::run::publish;
use crate::certify::Certifier;
use crate::decide::{Decision, Outcome};
use crate::lean::Statement;
use crate::lower::System;
use crate::observer::Observer;
use crate::stored::Stored;
use crate::{Error, Report, consistency, pins, threads, vacuity};

pub(super) const UNCERTIFIED_DEADLOCK: &str = "deadlock has no certificate";

impl Check {
    /// Goals and panics are checked as ever.
    pub(super) fn consistency(
        &self,
        model: &Model,
        certifier: &mut Certifier,
        observer: &Observer,
        report: &mut Report,
    ) -> Result<(), Error> {
        let system = System::new(model.clone(), &self.options)?;
        vacuity::walks(&system, &self.options, observer)?;
        let (answers, time) =
            threads::timed(|| consistency::decide(&system, &self.options, observer));
        report.add_consistency(
            &system.model,
            answers?,
            (&self.options, certifier.impossible("consistency has no certificate")),
        );
        (report.search_time, report.statement) = (time, Statement::new(&system).text);
        let mut rest = model.clone();
        rest.properties.retain(|property| property.is_sought || property.is_deadline);
        if rest.claims().next().is_none()
            && system.steps().all(|step| step.safe.is(true))
            && self.options.deadlock != Some(true)
        {
            return Ok(());
        }
        let pairing = Some(system.model.timing.mode.pairing);
        self.protocol(
            &rest,
            &Options { rt_consistency: None, pairing, ..self.options.clone() },
            certifier,
            observer,
            report,
        )
    }

    pub(super) fn standstill(
        &self,
        system: &System,
        options: &Options,
        (certifier, observer): (&Certifier, &Observer),
        report: &mut Report,
    ) -> Result<(), Error> {
        let answers =
            vec![(consistency::NO_DEADLOCK, consistency::deadlock(system, options, observer)?)];
        let certification = certifier.impossible(UNCERTIFIED_DEADLOCK);
        report.add_consistency(&system.model, answers, (options, certification));
        Ok(())
    }

    pub(super) fn protocol(
        &self,
        model: &Model,
        base: &Options,
        certifier: &mut Certifier,
        observer: &Observer,
        report: &mut Report,
    ) -> Result<(), Error> {
        let stored = self.stored.as_deref().map(Stored::read).unwrap_or_default();
        let (module, certify) =
            (certifier.module.clone(), certifier.is_required().then_some(Certify::Require));

        // A property with an engine or sizes of its own is decided apart, with the helpers.
        let own = |options: &Options| Options {
            expect: Vec::new(),
            certify,
            no_certificate: None,
            ..options.over(base)
        };
        let mut groups = vec![own(&Options::default())];
        for options in model.claims().map(|(_, options, _)| own(options)) {
            if !groups.contains(&options) {
                groups.push(options);
            }
        }
        for (number, options) in groups.iter().enumerate() {
            let mut part = model.clone();
            part.properties
                .retain(|property| property.helper || own(&property.options) == *options);
            part.liveness.retain(|liveness| own(&liveness.options) == *options);
            pins::validate(model, options).map_err(Error::BadPin)?;
            let system = System::new(part, options)?;
            let mut statement = Statement::new(&system);
            certifier.module =
                if number == 0 { module.clone() } else { format!("{module}'{number}") };
            certifier.prepare(&mut statement)?;
            let decision = Decision::new(
                &system,
                options,
                (&stored, &|| self.inherited(&system)),
                (certifier, &statement),
                observer,
            )?;
            let certificates = certifier.certify(&statement, &decision)?;
            publish(certifier, decision.sketch.iter().chain(&certificates), report)?;
            report.problems.extend(vacuity::dead_actions(&decision, &mut report.caveats));
            // The first group speaks for the actions, at its own sizes, and for its own properties.
            let own_panics = system.goals.last().into_iter().flat_map(|goal| &goal.requirements);
            let own_panics = own_panics
                .filter_map(|requirement| system.model.property(requirement.name))
                .any(|property| !property.helper);
            let has_other_sizes = !groups[0].sizes.iter().all(|size| options.sizes.contains(size));
            let panics = decision.outcomes().any(|(goal, outcome)| {
                goal.name == NO_PANIC && matches!(outcome, Outcome::Violated(_))
            });
            let is_reported = |goal: usize| match system.model.properties.get(goal) {
                Some(property) => own(&property.options) == *options,
                None => number == 0 || own_panics || has_other_sizes || panics,
            };
            if number == 0 && options.deadlock == Some(true) {
                self.standstill(&system, base, (certifier, observer), report)?;
            } else if let Some(trace) =
                (number == 0).then(|| vacuity::timelock(&decision)).flatten()
            {
                report.add_timelock(&system.model, &trace);
            }
            report.add(&decision, &statement, certificates, &self.options, is_reported);
            self.liveness(&decision, (&statement, &stored), certifier, report)?;
        }
        Ok(())
    }
}
