//! Whether the options fit the model.

use itertools::Itertools;
use quorate_dsl::ir::{Instance, Liveness, Model, NO_PANIC, Subject, Ty};
use quorate_dsl::options::{Engine, Interpolator, Options, Solver};

use super::Check;
use crate::{Error, consistency, solver};

impl Check {
    pub(super) fn validate(&self, model: &Model) -> Result<(), Error> {
        if model.subject == Subject::Spec {
            return Ok(());
        } else if model.claims().all(|(.., is_helper)| is_helper)
            && !model.is_imported()
            && self.options.deadlock != Some(true)
        {
            return Err(Error::NoProperty);
        }
        let options =
            model.claims().map(|(_, options, _)| options).chain([&self.options]).collect_vec();
        options.iter().try_for_each(|own| {
            refuse_unfit(model, &own.over(&self.options)).map_err(Error::BadOptions)
        })?;
        for (name, size) in options.iter().flat_map(|options| &options.sizes) {
            if model.sorts().iter().all(|sort| sort.name != name) {
                return Err(Error::UnknownName { kind: "sort", name: name.clone() });
            } else if !(1..=Instance::MAX_QUORUM_SORT).contains(size) {
                return Err(Error::BadSize(name.clone()));
            }
        }
        if model.rounds.is_some() && model.claims().any(|(_, options, _)| options.engine.is_some())
        {
            return Err(Error::BadOptions(
                "a round-based protocol has one engine for all its properties: use a `#[check]`"
                    .into(),
            ));
        }
        let is_unfit = |own: &&Liveness| {
            !matches!(own.options.engine, None | Some(Engine::Auto | Engine::Explore))
        };
        if let Some(own) = model.liveness.iter().find(is_unfit) {
            return Err(Error::BadOptions(format!(
                "{}: liveness takes the default engine or `explore`",
                own.routine.span
            )));
        }
        let expected =
            options.iter().flat_map(|options| &options.expect).flat_map(|(_, name)| name);
        let mut expected = expected.chain(&self.options.properties);
        let built_in = [
            Some(NO_PANIC),
            self.options.rt_consistency.map(|_| consistency::TOGETHER),
            (self.options.deadlock == Some(true)).then_some(consistency::NO_DEADLOCK),
        ];
        let has = |name: &str| model.claims().any(|(own, ..)| own == name);
        if let Some(name) = built_in.iter().flatten().find(|name| has(name)) {
            return Err(Error::BadOptions(format!("`{name}` is built in: rename the property")));
        }
        match expected.find(|name| !built_in.contains(&Some(name.as_str())) && !has(name)) {
            Some(name) => Err(Error::UnknownName { kind: "property", name: name.clone() }),
            None => Ok(()),
        }
    }
}

fn refuse_unfit(model: &Model, options: &Options) -> Result<(), String> {
    let uses_cvc5 = options.solver == Some(Solver::Cvc5)
        || options.second_opinion == Some(true)
        || (options.interpolator == Some(Interpolator::Cvc5)
            && options.interpolator_program.is_none());
    let is_arithmetic =
        model.is_imported() || model.is_timed() || model.types().iter().any(Ty::is_real);
    let is_consistency = options.rt_consistency.is_some();
    match options.engine {
        _ if uses_cvc5 && !solver::is_available(Solver::Cvc5) => {
            Err("this build has no cvc5: turn on the cargo feature `cvc5`".into())
        }
        Some(engine @ (Engine::Updr | Engine::Explore)) if is_arithmetic || is_consistency => {
            Err(format!(
                "the engine `{}` takes no clocks, reals, files or questions of consistency: use the default, `zones`, `bmc`, `k_induction` or `ic3ia`",
                format!("{engine:?}").to_lowercase()
            ))
        }
        _ if (is_consistency || options.time_mode() != Default::default())
            && (model.rounds.is_some()
                || model.properties.iter().any(|property| property.temporal.is_some())) =>
        {
            Err("the options for time and consistency do not apply to rounds or to a `.ta` file"
                .into())
        }
        _ if options.tlc.is_some() && options.tla.is_none() => {
            Err("`tlc` needs a folder for the model: set `tla`".into())
        }
        _ if options.delivery.is_some() && model.rounds.is_none() => {
            Err("`delivery` is for round-based protocols".into())
        }
        Some(Engine::Cutoff) if model.rounds.is_none() => {
            Err("the engine `cutoff` is for round-based protocols: use the default".into())
        }
        Some(engine)
            if model.rounds.is_some()
                && !matches!(engine, Engine::Auto | Engine::Bmc | Engine::Cutoff) =>
        {
            Err("a round-based protocol takes the default engine, `bmc` or `cutoff`".into())
        }
        Some(Engine::Zones) if !model.is_timed() => {
            Err("the engine `zones` is for timed models: use the default".into())
        }
        Some(Engine::Induction | Engine::Zones) if is_consistency => {
            Err("consistency takes the default engine, `bmc`, `k_induction` or `ic3ia`".into())
        }
        _ => Ok(()),
    }
}
