use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use super::{
    Expr, Fairness, Instance, Kind, Liveness, Local, Machine, Rounds, Sort, Span, Spec, Stop,
    Temporal, Ty, Value,
};
use crate::options::{Options, TimeMode};
use crate::registry::Protocol;

/// The name of the property that every model has.
pub const NO_PANIC: &str = "no_panic";

/// The name of the action by which time passes.
pub const PASS_TIME: &str = "pass_time";

/// The name of each of a file's conditions on time. Its steps end by requiring those that they could break.
pub const CONDITION: &str = "location invariant";

/// The compiled Rust of a routine. It takes the states and then the arguments. An action gives
/// the state after it, and any other routine its result.
pub type Native = fn(&[Value]) -> Value;

/// A [`Native`], or something that is put together from several.
#[derive(Clone)]
pub struct Compiled(Arc<Closure>);

type Closure = dyn Fn(&[Value]) -> Value + Send + Sync;

impl Compiled {
    pub fn new(code: impl Fn(&[Value]) -> Value + Send + Sync + 'static) -> Self {
        Self(Arc::new(code))
    }

    pub fn call(&self, inputs: &[Value]) -> Value {
        (self.0)(inputs)
    }
}

impl fmt::Debug for Compiled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Compiled")
    }
}

#[derive(Clone, Debug)]
pub struct Model {
    pub name: &'static str,
    pub doc: &'static str,
    pub state: Ty,
    pub init: Routine,
    pub actions: Vec<Action>,
    pub properties: Vec<Property>,
    pub liveness: Vec<Liveness>,
    pub subject: Subject,
    /// Those that it calls, directly or not.
    pub specs: Vec<Arc<Spec>>,
    /// Those that it uses, each after those that it uses in turn.
    pub lemmas: Vec<(&'static Protocol, Routine)>,
    pub timing: Timing,
    pub rounds: Option<Rounds>,
}

/// When time may pass.
#[derive(Clone, Debug, Default)]
pub struct Timing {
    /// Each is true at every instant of a delay.
    pub conditions: Vec<Routine>,
    /// No time passes while any is true.
    pub urgent: Vec<Routine>,
    /// These two are set by [`Model::with_time`], if the model is timed.
    pub mode: TimeMode,
    /// A delay on its own, whether or not that is among the actions.
    pub wait: Option<Routine>,
}

/// The part that a delay has in an action. The arguments of the delay come before any others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Waiting {
    #[default]
    Never,
    Only,
    Before,
    After,
}

/// What a model is of. That of a function has no action: `init` is the function, and the state is
/// its result. That of a lemma has the property that this is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Protocol,
    Spec,
    Lemma,
}

#[derive(Clone, Debug)]
pub struct Routine {
    pub name: &'static str,
    pub doc: &'static str,
    pub span: Span,
    /// The arguments besides the states.
    pub params: Vec<Local>,
    /// For each argument, whether the Rust function takes it by reference.
    pub borrowed: Vec<bool>,
    pub body: Expr,
    /// A model that was read from a file has none.
    pub native: Option<Compiled>,
}

#[derive(Clone, Debug)]
pub struct Action {
    pub routine: Routine,
    pub may_never_fire: bool,
    pub fairness: Fairness,
    pub waiting: Waiting,
    /// When consistency is checked: for each property, the local that says whether the delay kept it.
    pub kept: Vec<Local>,
}

#[derive(Clone, Debug)]
pub struct Property {
    pub routine: Routine,
    pub kind: PropertyKind,
    pub helper: bool,
    /// For a `#[time_passes_while]` condition. It is a helper that cannot be left out.
    pub is_deadline: bool,
    /// For a `#[reachable]` goal. The routine then says that the goal is not met, and a run that
    /// breaks that is what the user wants.
    pub is_sought: bool,
    /// In a file: whether it reads inputs, of which the state then has copies.
    pub is_of_inputs: bool,
    /// For a property of whole runs. The routine then only gives the name and the place.
    pub temporal: Option<Temporal>,
    /// The liveness property whose panics it is there to show. It has no verdict of its own.
    pub stands_for: Option<&'static str>,
    pub options: Options,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PropertyKind {
    State,
    Step,
    /// In a round-based protocol: of how many processes there are in each state.
    Group,
}

impl Model {
    pub fn is_imported(&self) -> bool {
        self.init.native.is_none()
    }

    /// Whether its states are chosen as arguments and then tested, and not computed.
    pub fn is_relational(&self) -> bool {
        self.init.params.iter().any(|param| param.chosen_variable().is_some())
    }

    pub fn is_timed(&self) -> bool {
        let Timing { conditions, urgent, .. } = &self.timing;
        self.subject == Subject::Protocol
            && (self.state.has_clocks() || !conditions.is_empty() || !urgent.is_empty())
    }

    pub fn routines(&self) -> impl Iterator<Item = &Routine> {
        let actions = self.actions.iter().map(|action| &action.routine);
        let properties = self.properties.iter().map(|property| &property.routine);
        let rounds = self.rounds.iter().flat_map(|rounds| rounds.init.iter().chain(&rounds.sends));
        let liveness = self
            .liveness
            .iter()
            .flat_map(|own| own.after.iter().map(|good| &good.routine).chain([&own.routine]));
        [&self.init].into_iter().chain(actions).chain(properties).chain(rounds).chain(liveness)
    }

    /// Each property of either kind, by name, with its own options and whether it is a helper.
    pub fn claims(&self) -> impl Iterator<Item = (&'static str, &Options, bool)> {
        let safety = self.properties.iter().map(|own| (own.routine.name, &own.options, own.helper));
        safety.chain(self.liveness.iter().map(|own| (own.routine.name, &own.options, false)))
    }

    pub fn property(&self, name: &str) -> Option<&Property> {
        self.properties.iter().find(|property| property.routine.name == name)
    }

    /// Whether this is the name of a `#[reachable]` goal.
    pub fn seeks(&self, name: &str) -> bool {
        self.property(name).is_some_and(|property| property.is_sought)
    }

    /// Every type that the model mentions, the state's first.
    pub fn types(&self) -> Vec<Ty> {
        let mut types = Vec::new();
        let mut add = |ty: &Ty| {
            if !types.contains(ty) {
                ty.walk(&mut |part| {
                    if !types.contains(part) {
                        types.push(part.clone());
                    }
                });
            }
        };
        add(&self.state);
        let borrowed = self
            .specs
            .iter()
            .map(|spec| spec.routine())
            .chain(self.lemmas.iter().map(|(_, lemma)| lemma));
        for routine in self.routines().chain(borrowed) {
            routine.params.iter().for_each(|param| add(&param.ty));
            routine.body.walk(&mut |expr| {
                add(&expr.ty);
                expr.kind.binder().iter().for_each(|binder| add(&binder.local.ty));
            });
        }
        types
    }

    /// The integers that are written in it, and zero.
    pub fn integers(&self) -> BTreeSet<i128> {
        let mut integers = BTreeSet::from([0]);
        for routine in self.routines() {
            routine.body.walk(&mut |expr| match *expr.kind {
                Kind::Const(Value::Int(n)) => integers.extend([n]),
                Kind::Const(Value::Real(x)) => integers.extend([i128::from(x.to_integer())]),
                _ => {}
            });
        }
        integers
    }

    pub fn sorts(&self) -> Vec<Sort> {
        let sort = |ty| if let Ty::Sort(sort) = ty { Some(sort) } else { None };
        self.types().into_iter().filter_map(sort).collect()
    }

    /// The initial state for these arguments.
    pub fn start(&self, instance: &Instance, arguments: &[Value]) -> Result<Value, Stop> {
        self.init.machine(instance, &[], arguments).eval(&self.init.body)
    }
}

impl Routine {
    /// A machine that is ready to run the body.
    pub fn machine<'a>(
        &self,
        instance: &'a Instance,
        states: &[&Value],
        arguments: &[Value],
    ) -> Machine<'a> {
        let mut machine = Machine::new(instance);
        for (id, state) in [Local::STATE, Local::NEXT].into_iter().zip(states) {
            machine.set(id, (*state).clone());
        }
        for (param, argument) in self.params.iter().zip(arguments) {
            machine.set(param.id, argument.clone());
        }
        machine
    }
}

impl Action {
    pub fn new(routine: Routine, may_never_fire: bool) -> Self {
        Self {
            routine,
            may_never_fire,
            fairness: Fairness::None,
            waiting: Waiting::Never,
            kept: Vec::new(),
        }
    }

    /// The state after the step.
    pub fn step(
        &self,
        instance: &Instance,
        state: &Value,
        arguments: &[Value],
    ) -> Result<Value, Stop> {
        let mut machine = self.routine.machine(instance, &[state], arguments);
        machine.eval(&self.routine.body)?;
        Ok(machine.get(Local::STATE).expect("the state was set").clone())
    }
}

impl Property {
    pub fn new(routine: Routine, kind: PropertyKind) -> Self {
        let options = Options::default();
        Self {
            routine,
            kind,
            helper: false,
            is_deadline: false,
            is_sought: false,
            is_of_inputs: false,
            temporal: None,
            stands_for: None,
            options,
        }
    }

    /// The states that it speaks of at the end of a run, if the run is long enough.
    pub fn tail<'a>(&self, states: &'a [Value]) -> Option<&'a [Value]> {
        let count = if self.kind == PropertyKind::Step { 2 } else { 1 };
        Some(&states[states.len().checked_sub(count)?..])
    }

    /// The goals that it breaks by ending so. A panic breaks an invariant, but reaches no goal.
    pub fn broken_goals(&self, result: &Result<Value, Stop>) -> Vec<&'static str> {
        match result {
            Ok(Value::Bool(false)) => vec![self.routine.name],
            Err(Stop::Panicked { .. }) if self.is_sought => vec![NO_PANIC],
            Err(Stop::Panicked { .. }) => vec![self.routine.name, NO_PANIC],
            _ => vec![],
        }
    }

    /// Whether it holds of one state, or of the two states of a step.
    pub fn holds(&self, instance: &Instance, states: &[&Value]) -> Result<bool, Stop> {
        self.routine.machine(instance, states, &[]).test(&self.routine.body)
    }
}
