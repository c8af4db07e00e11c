//! Each translation of a model on its own, to be held to the compiled Rust.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use quorate_dsl::ir::{Instance, Model, Routine, Ty, Value};
use quorate_dsl::options::Options;

use crate::budget::{self, Budget};
use crate::explore::{self, Universe};
use crate::lean::{Judgement, Kernel, Statement};
use crate::logic::{Structure, Symbol, Term, Type};
use crate::lower::System;
use crate::observer::Observer;
use crate::solver::Query;
use crate::stored::Stored;
pub use crate::trace::{Call, Ending, Trace, run_compiled};
use crate::{Error, audit};

/// The parts that have tests of their own.
pub mod inner {
    pub use crate::audit::{Argument, Refusal, invariant, violation};
    pub use crate::clause::{Formula, Lemma};
    pub use crate::explore::families;
    pub use crate::lean::{Job, Judgement, Kernel, Ladder, Source, Statement};
    pub use crate::lower::System;
    pub use crate::process::run as run_process;
    pub use crate::stored::Stored;
}

/// What a routine of the model is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Init,
    Action(usize),
    Property(usize),
}

/// One call of the compiled Rust.
#[derive(Debug)]
pub struct Sample {
    pub part: Part,
    /// The states, and then the arguments.
    pub inputs: Vec<Value>,
    pub ending: Ending,
}

/// Each comparison says whether it agrees, or nothing if it does not apply.
pub struct Translations {
    system: System,
    observer: Observer,
}

impl Part {
    pub fn of(self, model: &Model) -> &Routine {
        match self {
            Self::Init => &model.init,
            Self::Action(index) => &model.actions[index].routine,
            Self::Property(index) => &model.properties[index].routine,
        }
    }
}

/// Every list of arguments with these integers, unless there are too many.
pub fn arguments(
    routine: &Routine,
    instance: &Instance,
    integers: &BTreeSet<i128>,
) -> Option<Vec<Vec<Value>>> {
    Universe { instance, integers }.lists(routine.params.iter().map(|param| &param.ty))
}

fn effort() -> u32 {
    budget::effort(&Options::default())
}

impl Translations {
    pub fn new(model: Model) -> Result<Self, Error> {
        let observer = Observer::new(model.name.into(), None, false, Arc::default())?;
        Ok(Self { system: System::new(model, &Options::default())?, observer })
    }

    pub fn evaluator(
        &self,
        instance: &Instance,
        Sample { part, inputs, ending }: &Sample,
    ) -> Option<bool> {
        let (model, routine) = (&self.system.model, part.of(&self.system.model));
        let (states, arguments) = inputs.split_at(inputs.len() - routine.params.len());
        let result = match part {
            Part::Action(index) => model.actions[*index].step(instance, &states[0], arguments),
            _ => routine
                .machine(instance, &states.iter().collect_vec(), arguments)
                .eval(&routine.body),
        };
        Ending::predicted(&result).map(|own| own == *ending)
    }

    pub fn formulas(
        &self,
        instance: &Instance,
        Sample { part, inputs, ending }: &Sample,
    ) -> Option<bool> {
        let system = &self.system;
        system
            .is_finitely_evaluable()
            .then(|| system.agrees(part.of(&system.model), instance, inputs, ending))
    }

    /// Z3 gets the formulas, with the inputs pinned, and has to leave no other ending.
    pub fn solver(
        &self,
        instance: &Instance,
        Sample { part, inputs, ending }: &Sample,
    ) -> Option<bool> {
        let (system, routine) = (&self.system, part.of(&self.system.model));
        let (states, arguments) = inputs.split_at(inputs.len() - routine.params.len());
        let after = if let (Part::Init | Part::Action(_), Ending::Returned(state)) = (part, ending)
        {
            Some(state)
        } else {
            None
        };
        let mut structure = system.structure(instance, states);
        let step = match part {
            Part::Init => &system.init,
            Part::Action(index) => &system.actions[*index],
            Part::Property(index) => {
                let holds = match ending {
                    Ending::Returned(result) => result.as_bool(),
                    _ => system.model.properties[*index].is_sought,
                };
                let symbols =
                    system.state.symbols().chain(system.next.symbols()).cloned().collect();
                return self.settles(
                    &structure,
                    symbols,
                    &[(system.goals[*index].requirements[0].formula.with_sign(!holds), false)],
                );
            }
        };
        step.bind(routine, instance, states.first(), arguments, &mut structure);
        let expected = system
            .state
            .rename(&system.state.symbols().map(|own| (own.clone(), own.fresh_copy())).collect());
        after.iter().for_each(|state| expected.write(instance, state, &mut structure));
        let is_expected = system.state.rename(&step.changes).equals(&expected);
        let questions = [
            (!step.safe.clone(), *ending == Ending::Panicked),
            (Term::all(step.guards.clone()), after.is_some()),
            (step.relation().and(&!is_expected), false),
        ];
        let symbols =
            system.state.symbols().chain(expected.symbols()).cloned().chain(step.given()).collect();
        self.settles(&structure, symbols, &questions)
    }

    /// Whether each formula has a model just if that is said beside it, where these symbols have their tables.
    fn settles(
        &self,
        structure: &Structure,
        symbols: Vec<Symbol>,
        questions: &[(Term, bool)],
    ) -> Option<bool> {
        let of_carrier = |(carrier, &size): (usize, &u32)| {
            (0..size).map(|_| Term::unknown(Type::Carrier(carrier))).collect_vec()
        };
        let elements = structure.sizes.iter().enumerate().map(of_carrier).collect_vec();
        let constant = |ty: Type, value: i128| match ty {
            Type::Carrier(carrier) => elements[carrier][value as usize].clone(),
            _ => Term::scalar(ty, value),
        };
        let mut facts = Vec::new();
        for all in &elements {
            let any = [crate::logic::Var::new("", all[0].ty, None)];
            facts.push(Term::forall(
                &any,
                &Term::any(all.iter().map(|own| any[0].term().equals(own))),
            ));
            facts.extend(all.iter().tuple_combinations().map(|(a, b)| !a.equals(b)));
        }
        for symbol in self.system.signature.symbols().chain(&symbols) {
            let (vars, entry) = symbol.generic();
            let table = structure.entries(symbol).into_iter().fold(
                constant(symbol.result, 0),
                |rest, (at, value)| {
                    let is_at = vars
                        .iter()
                        .zip(at)
                        .map(|(var, own)| var.term().equals(&constant(var.ty, own)));
                    Term::all(is_at).ite(&constant(symbol.result, value), &rest)
                },
            );
            facts.push(Term::forall(&vars, &entry.equals(&table)));
        }
        let (signature, observer) = (&self.system.signature, &self.observer);
        signature.theory.is_empty().then_some(())?;
        let budget = Budget::new(&Options { effort: Some(20_000), ..Options::default() }, observer);
        let mut query = Query::new(signature, &facts, &budget);
        let agrees = |(formula, has_model): &(Term, bool)| {
            Some(query.allows(std::slice::from_ref(formula)).ok()? == *has_model)
        };
        questions.iter().map(agrees).fold_options(true, |all, own| all && own)
    }

    /// How many states the explorer finds, if it finds them all.
    pub fn explored(&self, instance: &Instance) -> Result<Option<u64>, Error> {
        let sizes = instance.sizes.iter().map(|(sort, size)| (sort.name.into(), *size)).collect();
        let mut options =
            Options { sizes, symmetry: Some(false), threads: Some(1), ..Options::default() };
        let families = instance
            .quorums
            .iter()
            .filter(|(sort, _)| self.system.model.types().contains(&Ty::Quorum(**sort)));
        options.pins.families.extend(families.map(|(sort, family)| (*sort, family.clone())));
        let (system, observer) =
            (System::new(self.system.model.clone(), &options)?, &self.observer);
        let found =
            explore::explore(&system, (&[], None), &options, &Budget::new(&options, observer)).ok();
        if let Some(explore::Limit::Mismatch(routine)) =
            found.as_ref().and_then(|own| own.limit.as_ref())
        {
            return Err(Error::Mismatch(routine));
        }
        Ok(found.filter(|own| own.is_complete()).map(|own| own.states))
    }

    /// Lean gets this statement, and theorems that say what `witness` does along the run. The error says
    /// why there is no answer.
    pub fn lean(
        &self,
        witness: &Self,
        (trace, states): (&Trace, &[Value]),
        refused: &[Option<Call>],
    ) -> Result<bool, String> {
        let mut plan = Statement::new(&witness.system).walk(trace, states, refused, effort())?;
        plan.statement = Statement::new(&self.system).definitions_plan().statement;
        let kernel = Kernel::find(None).ok().flatten().ok_or("Lean is missing")?;
        match kernel.check(&plan.source().0, Some(60)).map_err(|error| error.to_string())? {
            (_, Judgement::Accepted) => Ok(true),
            (file, Judgement::Rejected(why)) => {
                eprintln!("{}: {why}", file.display());
                Ok(false)
            }
            (_, other) => Err(format!("{other:?}")),
        }
    }

    /// How many clauses and runs a stored file gives.
    pub fn hints(&self, file: &Path) -> usize {
        let (stored, system) = (Stored::read(file), &self.system);
        let runs = system.goals.iter().filter_map(|goal| stored.trace(system, goal.name));
        stored.lemmas(system, &Options::default()).len()
            + runs.filter(|run| audit::replay(system, run).is_ok()).count()
    }

    /// The proof for Lean, if the goals are inductive as they stand.
    pub fn certificate(&self) -> Option<String> {
        let proof = audit::invariant(&self.system, &self.system.goals, &[], effort()).ok()?;
        Some(Statement::new(&self.system).proof(proof.argument(), &[], effort()).source().0.text)
    }
}
