//! From the syntax that the macros report to the IR.
//!
//! Calls are inlined, a shared reference becomes a value, and a `&mut` becomes the place that it
//! points to. Rust's borrow checker has accepted the code, which is what makes both sound.

mod calls;
mod collections;
mod counts;
mod expr;
mod integers;
mod loops;
mod options;
mod pattern;
mod rounds;
mod sequences;
mod specs;
mod stream;
mod theories;

use std::collections::HashSet;
use std::mem;
use std::rc::Rc;

use itertools::Itertools;

use self::specs::Specs;
use crate::ir::{
    Action, Expr, Kind, Label, Liveness, Local, Model, Native, Place, Projection, Property,
    PropertyKind, Routine, Span, Subject, Timing, Ty,
};
use crate::registry::Protocol;
use crate::syntax::{Function, Module, Node, Passing, Role};

/// The most expressions that one routine may have once its calls are inlined.
const MAX_EXPRESSIONS: usize = 100_000;

/// A construct that only types could reveal as unsupported, so that it got past the compiler.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{span}: {message}")]
pub struct ModelError {
    /// Where it stands.
    pub span: Span,
    /// What is wrong, and what to write instead.
    pub message: String,
}

type Result<T> = std::result::Result<T, ModelError>;

pub(crate) fn model(protocol: &Protocol) -> Result<Model> {
    build(&(protocol.syntax)(), Some(protocol))
}

/// Without `user`, the model uses no lemmas.
pub(crate) fn build(module: &Module, user: Option<&Protocol>) -> Result<Model> {
    let (specs, mut timing) = (&Specs::default(), Timing::default());
    let mut liveness = Vec::new();
    let (mut init, mut actions, mut properties, mut subject) =
        (None, Vec::new(), Vec::new(), Subject::Protocol);
    for function in &module.functions {
        match function.role {
            Role::Definition
            | Role::Axiom(_)
            | Role::Params(_)
            | Role::Send(_)
            | Role::GoodRound { .. }
            | Role::Round { .. } => {}
            Role::Init(native) => init = Some(routine(module, specs, function, native, 0)?),
            Role::Action { native, may_never_fire, fairness } => {
                let routine = routine(module, specs, function, native, 1)?;
                actions.push(Action { fairness, ..Action::new(routine, may_never_fire) });
            }
            Role::Liveness { native, kind, is_once, after, ref options } => {
                let routine = routine(module, specs, function, native, 1)?;
                let after = after.iter().map(|&good| rounds::good(module, specs, good));
                let (after, options) = (after.try_collect()?, (**options).clone());
                liveness.push(Liveness { routine, kind, is_once, after, options });
            }
            Role::Urgent(native) => {
                timing.urgent.push(routine(module, specs, function, native, 1)?)
            }
            Role::Deadline(native) => {
                let condition = routine(module, specs, function, native, 1)?;
                let property = Property::new(condition.clone(), PropertyKind::State);
                properties.push(Property { helper: true, is_deadline: true, ..property });
                timing.conditions.push(condition);
            }
            Role::Invariant { native, kind, helper, is_sought, ref options } => {
                let states = if kind == PropertyKind::Step { 2 } else { 1 };
                let mut routine = routine(module, specs, function, native, states)?;
                if is_sought {
                    routine.body = routine.body.negate();
                }
                let options = (**options).clone();
                properties.push(Property {
                    helper,
                    is_sought,
                    options,
                    ..Property::new(routine, kind)
                });
            }
            Role::Spec(native, _) => {
                (init, subject) =
                    (Some(specs::own(module, specs, function, native)?), Subject::Spec)
            }
            Role::Lemma(native) => {
                let lemma = routine(module, specs, function, native, 0)?;
                properties.push(specs::truth_of(&lemma));
                (init, subject) = (Some(lemma), Subject::Lemma);
            }
        }
    }
    let init = init.expect("the macro insists on an `#[init]`");
    let mut lemmas = Vec::new();
    if let Some(user) = user {
        specs::used(user, specs, &mut vec![user.path], &mut lemmas)?;
    }
    let Module { name, doc, ref state, .. } = *module;
    let mut model = Model {
        name,
        doc,
        state: state.clone(),
        init,
        actions,
        properties,
        liveness,
        subject,
        specs: Vec::new(),
        lemmas,
        timing,
        rounds: None,
    };
    rounds::complete(&mut model, module, specs)?;
    model.specs = specs.take();
    refuse_namesakes(&model)?;
    theories::refuse_timed_parts(&model)?;
    Ok(model)
}

/// Options, statements and stored results all know a type by its short name.
fn refuse_namesakes(model: &Model) -> Result<()> {
    let named = model.types().into_iter().filter_map(|ty| match ty {
        Ty::Sort(sort) => Some((sort.name, sort.path)),
        Ty::Data(data) => data.path.split('<').next().map(|generic| (data.name, generic)),
        _ => None,
    });
    let specs = model.specs.iter().map(|spec| (spec.routine().name, spec.path));
    let lemmas = model.lemmas.iter().map(|(lemma, routine)| (routine.name, lemma.path));
    let namesake = |all: Vec<(&'static str, &str)>| {
        all.into_iter().unique().map(|(name, _)| name).duplicates().next()
    };
    let found =
        [("types", named.collect()), ("specs", specs.collect()), ("lemmas", lemmas.collect())]
            .into_iter()
            .find_map(|(kind, all)| Some((kind, namesake(all)?)));
    found.map_or(Ok(()), |(kind, name)| {
        Err(ModelError {
            span: model.init.span,
            message: format!("this model uses two {kind} named `{name}`: rename one"),
        })
    })
}

fn routine(
    module: &Module,
    specs: &Specs,
    function: &Function,
    native: Native,
    states: usize,
) -> Result<Routine> {
    routine_of(module, specs, function, &function.body, native, states).map(|routine| Routine {
        body: Expr { ty: function.result.clone(), ..routine.body },
        ..routine
    })
}

/// `body` is in the scope of the function's parameters.
fn routine_of(
    module: &Module,
    specs: &Specs,
    function: &Function,
    body: &Node,
    native: Native,
    states: usize,
) -> Result<Routine> {
    let mut context = Context {
        specs,
        functions: &module.functions,
        foreign: Vec::new(),
        names: Vec::new(),
        statements: Vec::new(),
        mutable: HashSet::new(),
        next_id: Local::FIRST,
        calls: Vec::new(),
        function: Target::default(),
        turn: None,
        repeated: false,
        is_property: !matches!(
            function.role,
            Role::Init(_) | Role::Params(_) | Role::Action { .. } | Role::Round { .. }
        ),
        span: function.span,
        size: 0,
    };
    let mut params = Vec::new();
    let mut arguments = Vec::new();
    for (position, param) in function.params.iter().enumerate() {
        let name = param.pattern.to_string();
        if position < states {
            let state = Local { id: position, name: name.into(), ty: param.ty.clone() };
            arguments.push(if param.passing == Passing::Mutable {
                context.mutable.insert(state.id);
                Operand::MutRef(Place { root: state, path: Vec::new() })
            } else {
                Operand::Value(Expr::local(&state))
            });
        } else {
            let local = context.fresh(&name, &param.ty);
            arguments.push(Operand::Value(Expr::local(&local)));
            params.push(local);
        }
    }
    let borrowed = function.params[states..].iter().map(|p| p.passing == Passing::Shared).collect();
    let chosen = if context.is_property || module.group.is_some() { &[][..] } else { &params };
    let native = Some(context.assume_axioms(chosen, native)?);
    let assumptions = mem::take(&mut context.statements);
    let body = block(assumptions, context.inline(function, body, arguments)?);
    let Function { name, doc, span, .. } = *function;
    Ok(Routine { name, doc, span, params, borrowed, body, native })
}

/// What an expression or a variable denotes.
#[derive(Clone)]
enum Operand {
    Value(Expr),
    Place(Place),
    MutRef(Place),
}

impl Operand {
    /// The current value, through any reference.
    fn read(&self) -> Expr {
        match self {
            Self::Value(expr) => expr.clone(),
            Self::Place(place) | Self::MutRef(place) => place.read(),
        }
    }

    fn ty(&self) -> Ty {
        self.read().ty
    }

    fn dereference(self) -> Self {
        match self {
            Self::MutRef(place) => Self::Place(place),
            other => other,
        }
    }
}

/// Where a `return` or a `continue` goes.
#[derive(Default)]
struct Target {
    label: Label,
    /// The type of what is carried there, once something is.
    carries: Option<Ty>,
}

struct Context<'a> {
    functions: &'a [Function],
    /// Those of the other modules whose types have been met.
    foreign: Vec<Rc<Function>>,
    specs: &'a Specs,
    names: Vec<(&'static str, Operand)>,
    /// What has to run before the expression that is being built.
    statements: Vec<Expr>,
    mutable: HashSet<usize>,
    next_id: usize,
    calls: Vec<&'static str>,
    function: Target,
    turn: Option<Target>,
    /// Whether this code runs once for each element of something.
    repeated: bool,
    is_property: bool,
    span: Span,
    size: usize,
}

impl Context<'_> {
    fn error<T>(&self, message: impl Into<String>) -> Result<T> {
        Err(ModelError { span: self.span, message: message.into() })
    }

    fn fresh_id(&mut self) -> usize {
        self.next_id += 1;
        self.next_id - 1
    }

    fn fresh(&mut self, name: &str, ty: &Ty) -> Local {
        Local { id: self.fresh_id(), name: name.into(), ty: ty.clone() }
    }

    fn emit(&mut self, statement: Kind) {
        self.statements.push(Expr::statement(statement).at(self.span));
    }

    fn panic(&self, message: &'static str) -> Expr {
        Expr::new(Kind::Panic(message), Ty::Never).at(self.span)
    }

    fn panic_if(&mut self, condition: Expr, message: &'static str) {
        self.emit(Kind::If(condition, self.panic(message), Expr::unit()));
    }

    /// Makes one expression of a result and the statements that were emitted for it.
    fn sequence(&mut self, build: impl FnOnce(&mut Self) -> Result<Expr>) -> Result<Expr> {
        let start = self.statements.len();
        let result = build(self)?;
        Ok(block(self.statements.split_off(start), result))
    }

    /// The same, forgetting afterwards the names that were bound.
    fn scoped(&mut self, build: impl FnOnce(&mut Self) -> Result<Expr>) -> Result<Expr> {
        let depth = self.names.len();
        let result = self.sequence(build);
        self.names.truncate(depth);
        result
    }

    /// Builds the body of a function or a closure, which `return` leaves.
    fn frame(&mut self, build: impl FnOnce(&mut Self) -> Result<Expr>) -> Result<Expr> {
        let target = Target { label: self.fresh_id(), carries: None };
        let outer = (mem::replace(&mut self.function, target), self.turn.take());
        let body = self.scoped(build)?;
        self.turn = outer.1;
        Ok(mem::replace(&mut self.function, outer.0).enclose(body))
    }

    fn repeatedly<T>(&mut self, build: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = mem::replace(&mut self.repeated, true);
        let result = build(self);
        self.repeated = outer;
        result
    }

    /// Whether the expression has no effect and keeps its value, so that it can be repeated.
    fn is_stable(&self, expr: &Expr) -> bool {
        match &*expr.kind {
            Kind::Const(_) => true,
            Kind::Local(id) => !self.mutable.contains(id),
            Kind::Field(..) | Kind::Lookup(..) | Kind::Construct(..) => {
                expr.kind.children().into_iter().all(|part| self.is_stable(part))
            }
            _ => false,
        }
    }

    /// Evaluates the expression now, and gives a stable one with that value.
    fn freeze(&mut self, expr: Expr) -> Expr {
        if self.is_stable(&expr) {
            return expr;
        }
        let local = self.fresh("_", &expr.ty);
        self.emit(Kind::Let(local.clone(), expr));
        Expr::local(&local)
    }

    fn variable(&mut self, name: &str, initial: Expr) -> Place {
        let root = self.fresh(name, &initial.ty);
        self.mutable.insert(root.id);
        self.emit(Kind::Let(root.clone(), initial));
        Place { root, path: Vec::new() }
    }

    /// The place that an operand is, or a temporary that holds it.
    fn place(&mut self, operand: Operand) -> Place {
        match operand {
            Operand::Place(place) | Operand::MutRef(place) => place,
            Operand::Value(expr) => self.variable("_", expr),
        }
    }

    fn part(&self, whole: &Operand, step: Projection) -> Operand {
        match (whole, &step) {
            (Operand::Place(place) | Operand::MutRef(place), _) => Operand::Place(place.then(step)),
            (Operand::Value(expr), &Projection::Field(variant, index))
                if let Kind::Construct(built, fields) = &*expr.kind
                    && *built == variant
                    && self.is_stable(expr) =>
            {
                Operand::Value(fields[index].clone())
            }
            (Operand::Value(expr), _) => Operand::Value(expr.clone().project(&step)),
        }
    }
}

impl Target {
    fn exit(&mut self, value: Expr) -> Expr {
        self.carries = Some(value.ty.clone());
        Expr::new(Kind::Exit(self.label, value), Ty::Never)
    }

    fn enclose(self, body: Expr) -> Expr {
        let Some(carried) = self.carries else { return body };
        let ty = if body.ty == Ty::Never { carried } else { body.ty.clone() };
        Expr::new(Kind::Scope(self.label, body), ty)
    }
}

fn block(mut statements: Vec<Expr>, result: Expr) -> Expr {
    if statements.is_empty() {
        return result;
    }
    let diverges = statements.iter().any(|statement| statement.ty == Ty::Never);
    let (ty, span) = (if diverges { Ty::Never } else { result.ty.clone() }, result.span);
    statements.push(result);
    Expr::new(Kind::Block(statements), ty).at(span)
}
