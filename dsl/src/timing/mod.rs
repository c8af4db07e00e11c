//! The passing of time, as actions of the IR. Everything downstream treats them like any other.

mod clocks;

use std::sync::Arc;

use self::clocks::{Drift, Locals};
use crate::ModelError;
use crate::ir::{
    Action, Arith, Compare, Compiled, Expr, Kind, Local, Machine, Model, PASS_TIME, Place,
    PropertyKind, Routine, Stop, Ty, Value, Waiting,
};
use crate::lang::{current_instance, step};
use crate::options::{Delays, Options, Pairing, TimeDomain};

const DOC: &str = "Time passes. A condition that is tested only at the two ends is convex, and so holds in between.";

impl Model {
    /// The model with the steps by which time passes. An untimed one stays as it is.
    pub fn with_time(mut self, options: &Options) -> Result<Self, ModelError> {
        if !self.is_timed() || self.timing.wait.is_some() {
            return Ok(self);
        }
        self.timing.mode = options.time_mode();
        self.refuse_misuse(options)?;
        let mut builder = Builder::new(&self)?;
        if !builder.drifts.is_empty() && self.timing.mode.domain == TimeDomain::Integer {
            let message =
                "clocks that drift need dense time, as few whole delays fit their rates".into();
            return Err(ModelError { span: self.init.span, message });
        }
        let wait = builder.wait(Delays::Any, &[]);
        let observed = self.properties.iter().filter(|_| options.rt_consistency.is_some());
        let kept: Vec<_> = observed.map(|_| builder.locals.fresh("_", Ty::Bool)).collect();
        let watchful = builder.wait(self.timing.mode.delays, &kept);
        let alone = Action { waiting: Waiting::Only, ..Action::new(wait.clone(), true) };
        let pair = |action: &Action, waiting| Action {
            routine: builder.pair(&watchful, &action.routine, waiting),
            waiting,
            kept: kept.clone(),
            ..action.clone()
        };
        self.actions = match self.timing.mode.pairing {
            Pairing::None => self.actions.iter().cloned().chain([alone]).collect(),
            Pairing::DelayFirst => {
                // Two delays in a row are one, so this adds only the states that are reached by waiting.
                let is_needed = options.rt_consistency.is_none() && self.judged_clock().is_some();
                let paired = self.actions.iter().map(|action| pair(action, Waiting::Before));
                paired.chain(is_needed.then_some(alone)).collect()
            }
            Pairing::DelaySecond => {
                let opening = pair(&Action::new(builder.at_start(), true), Waiting::After);
                let paired = self.actions.iter().map(|action| pair(action, Waiting::After));
                paired.chain([opening]).collect()
            }
        };
        self.timing.wait = Some(wait);
        Ok(self)
    }

    /// A property that reads a clock.
    fn judged_clock(&self) -> Option<&Routine> {
        let judged = self.properties.iter().filter(|property| !property.is_deadline);
        judged.map(|property| &property.routine).find(|routine| reads_clock(&routine.body))
    }

    fn refuse_misuse(&self, options: &Options) -> Result<(), ModelError> {
        let refuse = |span, message: &str| Err(ModelError { span, message: message.into() });
        let mode = self.timing.mode;
        if let Some(namesake) = self.routines().find(|routine| routine.name == PASS_TIME) {
            return refuse(namesake.span, "`pass_time` is built in: choose another name");
        } else if let Some(urgent) = self.timing.urgent.iter().find(|test| reads_clock(&test.body))
        {
            return refuse(
                urgent.span,
                "urgency cannot depend on a clock: bound the clock with `#[time_passes_while]`",
            );
        } else if let Some(property) = self.judged_clock()
            && (mode.delays, mode.pairing) == (Delays::Unit, Pairing::DelayFirst)
            && options.rt_consistency.is_none()
        {
            return refuse(
                property.span,
                "a unit delay before each action hides the states that this property of a clock is about: put the delay second",
            );
        }
        let mut fraction = None;
        for routine in self.routines().filter(|_| mode.domain == TimeDomain::Integer) {
            routine.body.walk(&mut |expr| {
                let Kind::Const(value) = &*expr.kind else { return };
                value.walk(&expr.ty, &mut |ty, part| {
                    fraction =
                        fraction
                            .or((*ty == Ty::Clock && !part.as_real().is_integer())
                                .then_some(expr.span));
                });
            });
        }
        fraction
            .map_or(Ok(()), |span| refuse(span, "in integer time, a clock cannot hold a fraction"))
    }
}

fn may_hold_clock(expr: &Expr) -> bool {
    let mut holds = false;
    match &*expr.kind {
        Kind::Const(value) => value.walk(&expr.ty, &mut |ty, _| holds |= *ty == Ty::Clock),
        Kind::Construct(_, fields) => holds = fields.iter().any(may_hold_clock),
        _ => holds = expr.ty.has_clocks(),
    }
    holds
}

/// Whether its result could depend on a clock.
fn reads_clock(test: &Expr) -> bool {
    let mut reads = false;
    test.walk(&mut |expr| {
        reads |= matches!(*expr.kind, Kind::ToReal(_) | Kind::Compare(..))
            && expr.kind.children().into_iter().all(may_hold_clock);
    });
    reads
}

struct Builder<'a> {
    model: &'a Model,
    locals: Locals,
    state: Local,
    delay: Local,
    drifts: Vec<Drift>,
}

impl<'a> Builder<'a> {
    fn new(model: &'a Model) -> Result<Self, ModelError> {
        let mut locals = Locals(Local::FIRST);
        for routine in model.routines() {
            locals.0 = routine.params.iter().map(|param| param.id).fold(locals.0, usize::max);
            routine.body.walk(&mut |expr| {
                let declared = match &*expr.kind {
                    Kind::Let(local, _)
                    | Kind::Tabulate(local, _)
                    | Kind::Extreme { result: local, .. } => Some(local),
                    kind => kind.binder().map(|binder| &binder.local),
                };
                locals.0 = locals.0.max(declared.map_or(0, |local| local.id));
            });
        }
        let delay = locals.fresh("delay", Ty::Clock);
        let drifts = clocks::drifts(&model.state, &mut locals)
            .map_err(|message| ModelError { span: model.init.span, message })?;
        let state = Local { id: Local::STATE, name: "self".into(), ty: model.state.clone() };
        Ok(Self { model, locals, state, delay, drifts })
    }

    /// It leaves in each of `kept` whether that property held all the while.
    fn wait(&mut self, delays: Delays, kept: &[Local]) -> Routine {
        let (model, delay, state) =
            (self.model, Expr::local(&self.delay), Expr::local(&self.state));
        let require = |test, text, span| Expr::statement(Kind::Require(test, text)).at(span);
        let is = |op, n: i64| delay.clone().compare(op, Expr::real(n.into()));
        let usual = match delays {
            Delays::Any => Expr::bool(true),
            Delays::Positive => is(Compare::Gt, 0),
            Delays::AtLeastOne => is(Compare::Ge, 1),
            Delays::Unit => is(Compare::Eq, 1),
        };
        let urgent =
            model.timing.urgent.iter().map(|test| judge(test, &state, None)).reduce(Expr::or);
        let allowed =
            urgent.map_or(usual.clone(), |urgent| urgent.branch(is(Compare::Eq, 0), usual));
        let mut statements = vec![require(allowed, "time may pass in this state", model.init.span)];
        for drift in &self.drifts {
            let within = drift.allows(&delay, &mut self.locals);
            statements.push(require(within, "each gain is within its rate", model.init.span));
        }
        // A condition is a property too, so a panic in it is reported at the state that time leads to.
        for condition in &model.timing.conditions {
            statements.push(require(
                self.throughout(condition, true),
                condition.name,
                condition.span,
            ));
        }
        for (local, property) in kept.iter().zip(&model.properties) {
            let is_judged =
                property.kind == PropertyKind::State && !property.helper && !property.is_sought;
            let held = if is_judged {
                self.throughout(&property.routine, false)
            } else {
                Expr::bool(true)
            };
            statements.push(Expr::statement(Kind::Let(local.clone(), held)));
        }
        let after = clocks::advance(&state, (&delay, &self.drifts), &|gain| gain, &mut self.locals);
        statements.push(Expr::statement(Kind::Assign(
            Place { root: self.state.clone(), path: vec![] },
            after,
        )));

        let gains = self.drifts.iter().map(|drift| drift.gain.clone());
        let params: Vec<_> = [self.delay.clone()].into_iter().chain(gains).collect();
        let routine = Routine {
            name: PASS_TIME,
            doc: DOC,
            span: model.timing.conditions.first().unwrap_or(&model.init).span,
            borrowed: vec![false; params.len()],
            params,
            body: Expr::block(statements),
            native: None,
        };
        Routine {
            native: (!model.is_imported()).then(|| with_compiled_tests(routine.clone())),
            ..routine
        }
    }

    /// Clocks that drift move in proportion, which loses nothing for a convex test.
    fn throughout(&mut self, test: &Routine, on_panic: bool) -> Expr {
        let (delay, is_perfect) = (Expr::local(&self.delay), self.drifts.is_empty());
        let instant = self.locals.fresh("instant", if is_perfect { Ty::Clock } else { Ty::Time });
        let share = |gain| match is_perfect {
            true => Expr::local(&instant),
            false => Expr::local(&instant).arith(Arith::Mul, gain),
        };
        let then = clocks::advance(
            &Expr::local(&self.state),
            (&delay, &self.drifts),
            &share,
            &mut self.locals,
        );
        Expr::test(Kind::Throughout {
            instant,
            until: if is_perfect { delay } else { Expr::real(1.into()) },
            is_discrete: is_perfect && self.model.timing.mode.domain == TimeDomain::Integer,
            body: judge(test, &then, Some(on_panic)),
        })
        .at(test.span)
    }

    /// An action that changes nothing, and is enabled in initial states alone.
    fn at_start(&self) -> Routine {
        let init = &self.model.init;
        let is_initial = init.body.clone().compare(Compare::Eq, Expr::local(&self.state));
        let native = init.native.clone().map(|init| {
            Compiled::new(move |inputs| match init.call(&inputs[1..]) {
                state if state == inputs[0] => state,
                _ => step::refuse("the state is initial", None),
            })
        });
        let body = Expr::statement(Kind::Require(is_initial, "the state is initial")).at(init.span);
        Routine {
            name: PASS_TIME,
            doc: "A run may begin with a delay.",
            body,
            native,
            ..init.clone()
        }
    }

    fn pair(&self, wait: &Routine, action: &Routine, waiting: Waiting) -> Routine {
        let state = Expr::local(&self.state);
        // An action that breaks a condition has to lead somewhere, so that it can be reported.
        let conditions =
            self.model.timing.conditions.iter().map(|test| judge(test, &state, Some(false)));
        let may_wait = conditions.fold(Expr::bool(true), Expr::and);
        let body = match waiting {
            Waiting::After => {
                vec![action.body.clone(), may_wait.clone().branch(wait.body.clone(), Expr::unit())]
            }
            _ => vec![wait.body.clone(), action.body.clone()],
        };
        let count = wait.params.len();
        let native = wait.native.clone().zip(action.native.clone()).map(|(wait, action)| {
            Compiled::new(move |inputs| {
                let (delay, arguments) = inputs[1..].split_at(count);
                let run = |code: &Compiled, state: Value, rest: &[Value]| {
                    code.call(&[&[state], rest].concat())
                };
                if waiting == Waiting::Before {
                    return run(&action, run(&wait, inputs[0].clone(), delay), arguments);
                }
                let (state, instance) =
                    (run(&action, inputs[0].clone(), arguments), current_instance());
                let mut machine = Machine::new(&instance);
                machine.asks_compiled = true;
                machine.set(Local::STATE, state.clone());
                if machine.test(&may_wait) == Ok(true) { run(&wait, state, delay) } else { state }
            })
        });
        Routine {
            params: [&wait.params[..], &action.params].concat(),
            borrowed: [&wait.borrowed[..], &action.borrowed].concat(),
            body: Expr::block(body),
            native,
            ..action.clone()
        }
    }
}

fn judge(test: &Routine, state: &Expr, on_panic: Option<bool>) -> Expr {
    Expr::test(Kind::Judge { test: Arc::new(test.clone()), state: state.clone(), on_panic })
}

/// A delay has no Rust of its own, but the tests that it makes do.
fn with_compiled_tests(wait: Routine) -> Compiled {
    Compiled::new(move |inputs| {
        let instance = current_instance();
        let mut machine = wait.machine(&instance, &[&inputs[0]], &inputs[1..]);
        machine.asks_compiled = true;
        match machine.eval(&wait.body) {
            Ok(_) => machine.get(Local::STATE).expect("the state was set").clone(),
            Err(Stop::Refused { condition, .. }) => {
                step::refuse(condition, Some("time cannot pass"))
            }
            Err(stop) => panic!("time cannot pass: {stop:?}"),
        }
    })
}
