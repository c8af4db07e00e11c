//! A whole model as a transition system.

use std::sync::Arc;

use itertools::Itertools;
use quorate_dsl::ModelError;
use quorate_dsl::ir::{Expr, Local, Model, NO_PANIC, PropertyKind, Routine, Subject, Ty};
use quorate_dsl::options::Options;
use rustc_hash::FxHashMap;

use super::exec::{Event, Executor, MAX_SIZE, safety};
use super::symbolic::Symbolic;
use super::types::{MAX_SHAPES, columns, shape_count};
use super::{Layout, Promise};
use crate::Error;
use crate::logic::{Claim, Function, Op, Signature, Symbol, Term, Type, Var};

pub struct System {
    pub model: Model,
    pub signature: Arc<Signature>,
    pub state: Layout,
    /// The state after a step. A step says nothing of the symbols that it leaves unchanged.
    pub next: Layout,
    pub init: Step,
    pub actions: Vec<Step>,
    /// If it is timed: a delay on its own, whether or not that is among the actions.
    pub wait: Option<Step>,
    /// One for each of the model's properties, and then `no_panic`.
    pub goals: Vec<Goal>,
    /// One for each of the model's liveness properties.
    pub promises: Vec<Promise>,
    /// What the types guarantee of a state. A proof that uses one of these has to prove it.
    pub well_formed: Vec<Term>,
    /// What a variable of a lemma can range over: each carrier, and then the state's types of numbers.
    pub kinds: Vec<Ty>,
    /// What a lemma says, or that a spec with a measure does not panic.
    pub claim: Option<Claim>,
}

/// `init` or an action, as a relation between the state, its arguments and the next state.
pub struct Step {
    pub name: &'static str,
    pub doc: &'static str,
    pub arguments: Vec<Layout>,
    /// By the local that the evaluator leaves each in.
    pub choices: Vec<(usize, Layout)>,
    pub definitions: Vec<Definition>,
    pub guards: Vec<Term>,
    pub updates: Vec<Definition>,
    /// Renames each symbol of the state that the step changes to its next copy.
    pub changes: FxHashMap<Symbol, Symbol>,
    /// Renames the next copy of each other symbol back.
    pub keeps: FxHashMap<Symbol, Symbol>,
    /// That the step does not panic.
    pub safe: Term,
    /// When consistency is checked: for each property, that the step's delay keeps it.
    pub kept: Vec<Term>,
}

#[derive(Clone)]
pub struct Definition {
    pub symbol: Symbol,
    pub vars: Vec<Var>,
    pub value: Term,
}

#[derive(Clone)]
pub struct Goal {
    pub name: &'static str,
    pub requirements: Vec<Requirement>,
}

#[derive(Clone)]
pub struct Requirement {
    /// The function that it is about.
    pub name: &'static str,
    pub form: Form,
    pub formula: Term,
}

/// What a requirement speaks of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// Any arguments of `init`.
    Start,
    State,
    /// A state, and any arguments of this action.
    Call(usize),
    /// A state and one after it.
    Step,
}

impl Goal {
    /// The part of it that belongs in an inductive invariant.
    pub fn state_facts(&self) -> impl Iterator<Item = &Term> {
        self.requirements.iter().filter(|r| r.form == Form::State).map(|r| &r.formula)
    }
}

impl Definition {
    /// Whether its formula is still one quantifier over all its variables.
    pub fn is_whole(&self, formula: &Term) -> bool {
        matches!(&formula.op, Op::Quantifier(_, vars) if *vars == self.vars)
    }

    pub fn formula(&self) -> Term {
        Term::forall(
            &self.vars,
            &self.symbol.apply(self.vars.iter().map(Var::term)).equals(&self.value),
        )
    }
}

impl Step {
    /// Every symbol that is the step's own.
    pub fn params(&self) -> Vec<Symbol> {
        let layouts = self.arguments.iter().chain(self.choices.iter().map(|(_, layout)| layout));
        layouts
            .flat_map(Layout::symbols)
            .chain(self.definitions.iter().map(|d| &d.symbol))
            .cloned()
            .collect()
    }

    /// The guards, and then the updates.
    pub fn facts(&self) -> Vec<Term> {
        self.guards.iter().cloned().chain(self.updates.iter().map(Definition::formula)).collect()
    }

    pub fn relation(&self) -> Term {
        Term::all(self.facts())
    }
}

impl System {
    pub fn new(model: Model, options: &Options) -> Result<Self, Error> {
        let model = model.with_time(options)?;
        refuse_too_many_shapes(&model)?;
        let mut signature = Signature::new(&model, &options.sizes);
        signature.add_theory(&model, crate::budget::effort(options))?;
        let signature = Arc::new(signature);
        let state = Layout::new(&signature, &model.state, "");
        let next = state
            .rename(&state.symbols().map(|symbol| (symbol.clone(), symbol.fresh_copy())).collect());
        let lowering = Lowering { signature: &signature, state: &state, next: &next };
        let init = lowering.step(&model.init, &[], true)?;
        let actions: Vec<_> = model
            .actions
            .iter()
            .map(|action| lowering.step(&action.routine, &action.kept, false))
            .try_collect()?;
        let wait =
            model.timing.wait.as_ref().map(|wait| lowering.step(wait, &[], false)).transpose()?;

        let steps = actions.iter().enumerate().map(|(index, action)| (action, Form::Call(index)));
        let mut panics = ([(&init, Form::Start)].into_iter().chain(steps))
            .map(|(step, form)| Requirement { name: step.name, form, formula: step.safe.clone() })
            .collect_vec();
        let mut goals = Vec::new();
        for property in &model.properties {
            let mut executor = lowering.executor([]);
            let (name, holds) = (property.routine.name, executor.test(&property.routine.body));
            refuse_oversized(&executor, &property.routine)?;
            let form = if property.kind == PropertyKind::Step { Form::Step } else { Form::State };
            let safe = safety(&executor.events);
            let formula = match property.is_sought {
                // The statement shows what is under the `Not`.
                true => Term::raw(Op::Not, vec![safe.and(&!holds)]),
                false => safe.and(&holds),
            };
            goals.push(Goal { name, requirements: vec![Requirement { name, form, formula }] });
            panics.push(Requirement { name, form, formula: safe });
        }
        panics.retain(|requirement| !requirement.formula.is(true));
        // A network with no property is still to be explored.
        if model.is_imported() && model.properties.is_empty() && panics.is_empty() {
            panics.push(Requirement {
                name: NO_PANIC,
                form: Form::State,
                formula: Term::bool(true),
            });
        }
        goals.push(Goal { name: NO_PANIC, requirements: panics });
        let promises =
            model.liveness.iter().map(|own| lowering.promise(&own.routine)).try_collect()?;
        let well_formed = signature.well_formed(&model.state, &state.value);
        let mut kinds = signature.carriers.iter().map(|carrier| carrier.ty.clone()).collect_vec();
        model.state.walk(&mut |ty| {
            kinds.extend((ty.is_number() && !kinds.contains(ty)).then(|| ty.clone()))
        });
        let mut system = Self {
            model,
            signature,
            state,
            next,
            init,
            actions,
            wait,
            goals,
            promises,
            well_formed,
            kinds,
            claim: None,
        };
        system.claim = match system.own_function() {
            Some(function) => Some(Claim {
                name: NO_PANIC,
                doc: "It does not panic, if its own calls do not.",
                symbols: vec![],
                cases: vec![function.rule(&function.safe)],
            }),
            None => (system.model.subject == Subject::Lemma)
                .then(|| system.signature.claim(&system.model.init))
                .transpose()?,
        };
        Ok(system)
    }

    /// The spec that the model is of, unless that is inlined.
    pub fn own_function(&self) -> Option<&Function> {
        let is_own = |function: &&Function| {
            self.model.subject == Subject::Spec
                && function.spec.routine().span == self.model.init.span
                && function.symbol.name == self.model.name
        };
        self.signature.theory.functions.iter().find(is_own)
    }

    /// A pure expression over the state, and over locals that stand for these variables.
    pub fn term(&self, expr: &Expr, locals: &[(Local, Var)]) -> Term {
        let lowering =
            Lowering { signature: &self.signature, state: &self.state, next: &self.next };
        let locals = locals.iter().map(|(local, var)| (local.id, Symbolic::Scalar(var.term())));
        lowering.executor(locals).test(expr)
    }

    pub fn kind(&self, ty: &Ty) -> usize {
        self.kinds.iter().position(|kind| kind == ty).expect("the state holds the type")
    }

    /// The symbols that some guard or goal depends on, directly or through updates.
    pub fn read_symbols(&self) -> Vec<Symbol> {
        let requirements =
            self.goals.iter().flat_map(|goal| &goal.requirements).map(|r| &r.formula);
        let guards = self.actions.iter().flat_map(|action| &action.guards);
        let mut pending = requirements
            .chain(guards)
            .flat_map(Term::symbols)
            .chain(self.signature.symbols().cloned())
            .collect_vec();
        let mut read = Vec::new();
        while let Some(symbol) = pending.pop() {
            if let Some((old, new)) = self
                .state
                .symbols()
                .zip(self.next.symbols())
                .find(|(old, new)| [old, new].contains(&&&symbol))
                && !read.contains(old)
            {
                let updates = self
                    .actions
                    .iter()
                    .flat_map(|action| &action.updates)
                    .filter(|update| update.symbol == *new);
                pending.extend(updates.flat_map(|update| update.value.symbols()));
                read.push(old.clone());
            }
            read.push(symbol);
        }
        read
    }

    /// The carriers that serve only as keys of maps that never change.
    pub fn index_carriers(&self) -> Vec<usize> {
        let read = self.read_symbols();
        let read = self
            .signature
            .symbols()
            .chain(self.state.symbols())
            .filter(|symbol| read.contains(symbol))
            .collect_vec();
        let is_table = |symbol: &Symbol| {
            symbol.result != Type::Bool
                && self.actions.iter().all(|a| !a.changes.contains_key(symbol))
        };
        let is_index = |carrier: &usize| {
            let ty = Type::Carrier(*carrier);
            let mut uses = read
                .iter()
                .filter(|symbol| symbol.result == ty || symbol.params.contains(&ty))
                .peekable();
            uses.peek().is_some() && uses.all(|symbol| symbol.result != ty && is_table(symbol))
        };
        (0..self.signature.carriers.len()).filter(is_index).collect()
    }

    /// The goals that the `#[time_passes_while]` conditions hold.
    pub fn deadlines(&self) -> Vec<Goal> {
        let goals = self.goals.iter().zip(&self.model.properties);
        goals.filter(|(_, property)| property.is_deadline).map(|(goal, _)| goal.clone()).collect()
    }

    pub fn axioms(&self) -> impl Iterator<Item = &Term> {
        self.signature.axioms.iter().map(|(_, axiom)| axiom)
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        [&self.init].into_iter().chain(&self.actions)
    }

    /// Every formula that an engine may be asked about.
    pub fn formulas(&self) -> Vec<Term> {
        let requirements =
            self.goals.iter().flat_map(|goal| &goal.requirements).map(|r| r.formula.clone());
        self.steps().flat_map(Step::facts).chain(requirements).collect()
    }

    /// The symbols of the state, of every step, and of the liveness properties.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        let own = self.steps().flat_map(Step::params);
        self.state
            .symbols()
            .cloned()
            .chain(own)
            .chain(self.promises.iter().flat_map(Promise::params))
    }

    /// Whether it has specs or products, which a solver may be unable to settle.
    pub fn is_beyond_solvers(&self) -> bool {
        !self.signature.theory.is_empty()
            || self.formulas().iter().any(|formula| formula.mentions(Term::is_nonlinear))
    }

    /// Renames the next state to the present one.
    pub fn present(&self) -> FxHashMap<Symbol, Symbol> {
        self.next.symbols().cloned().zip(self.state.symbols().cloned()).collect()
    }

    /// Whether it has one instance only.
    pub fn is_sized(&self) -> bool {
        self.signature.carriers.iter().all(|carrier| carrier.elements.is_some())
    }

    pub fn has(&self, ty: Type) -> bool {
        self.symbols().any(|symbol| symbol.result == ty || symbol.params.contains(&ty))
            || self.formulas().iter().any(|formula| formula.mentions(|term| term.ty == ty))
    }

    /// Whether it has clocks or reals, which only the solvers and the engines over arithmetic handle.
    pub fn is_continuous(&self) -> bool {
        self.model.is_timed() || self.model.types().iter().any(Ty::is_real)
    }

    pub fn has_sequences(&self) -> bool {
        !self.state.lengths().is_empty()
    }

    pub fn has_numbers(&self) -> bool {
        self.has(Type::Int) || self.is_continuous()
    }
}

struct Lowering<'a> {
    signature: &'a Signature,
    state: &'a Layout,
    next: &'a Layout,
}

impl Lowering<'_> {
    fn executor(&self, locals: impl IntoIterator<Item = (usize, Symbolic)>) -> Executor<'_> {
        let states =
            [(Local::STATE, self.state.value.clone()), (Local::NEXT, self.next.value.clone())];
        Executor::new(self.signature, states.into_iter().chain(locals))
    }

    fn promise(&self, routine: &Routine) -> Result<Promise, ModelError> {
        let layout = |param: &Local| Layout::new(self.signature, &param.ty, &param.name);
        let arguments = routine.params.iter().map(layout).collect_vec();
        let mut executor = self
            .executor(routine.params.iter().zip(&arguments).map(|(p, a)| (p.id, a.value.clone())));
        let result = executor.run(&routine.body);
        refuse_oversized(&executor, routine)?;
        let (safe, [premise, goal]) =
            (safety(&executor.events), [0, 1].map(|side| result.field(0, side).truth()));
        Ok(Promise { arguments, premise: safe.implies(&premise), goal: safe.and(&goal) })
    }

    fn step(&self, routine: &Routine, kept: &[Local], is_init: bool) -> Result<Step, Error> {
        let arguments = routine
            .params
            .iter()
            .map(|p| {
                let name =
                    p.chosen_variable().map_or(p.name.to_string(), |name| format!("new_{name}"));
                Layout::new(self.signature, &p.ty, &name)
            })
            .collect_vec();
        let mut executor = self
            .executor(routine.params.iter().zip(&arguments).map(|(p, a)| (p.id, a.value.clone())));
        executor.may_name = true;
        let typing = arguments
            .iter()
            .flat_map(|argument| self.signature.well_formed(&argument.ty, &argument.value));
        executor.events.extend(typing.map(Event::Assume));
        let result = executor.run(&routine.body);
        refuse_oversized(&executor, routine)?;
        let after = if is_init { result } else { executor.local(Local::STATE) };

        let copies: FxHashMap<_, _> =
            self.state.symbols().cloned().zip(self.next.symbols().cloned()).collect();
        let (mut updates, mut changes) = (Vec::new(), FxHashMap::default());
        self.state.value.zip_leaves(&after, &mut |leaf, value| {
            if let Op::Apply(symbol) = &leaf.op
                && leaf != value
            {
                changes.insert(symbol.clone(), copies[symbol].clone());
                updates.push(Definition {
                    symbol: copies[symbol].clone(),
                    vars: leaf.free.clone(),
                    value: value.widened(leaf.ty),
                });
            }
        });
        // Nothing comes before `init`, so what it leaves open is arbitrary and not unchanged.
        let changes = if is_init { copies.clone() } else { changes };
        let keeps = copies
            .into_iter()
            .filter(|(old, _)| !changes.contains_key(old))
            .map(|(old, new)| (new, old))
            .collect();
        let conditions = executor
            .events
            .iter()
            .map(|(Event::Assume(holds) | Event::Assert(holds))| holds.clone());
        Ok(Step {
            name: routine.name,
            doc: routine.doc,
            arguments,
            guards: Term::all(conditions).operands(&Op::And).to_vec(),
            safe: safety(&executor.events),
            kept: kept.iter().map(|local| executor.local(local.id).truth()).collect(),
            choices: executor.choices,
            definitions: executor.definitions,
            updates,
            changes,
            keeps,
        })
    }
}

pub(super) fn refuse_oversized(executor: &Executor, routine: &Routine) -> Result<(), ModelError> {
    if let Some(span) = executor.erratic {
        let message = "this condition could fail in the middle of a delay and hold at its ends. That is \
            followed only where clocks do not drift and are multiplied by constants alone: \
            make it a conjunction of bounds, each under a condition without clocks";
        return Err(ModelError { span, message: message.into() });
    }
    let message = format!(
        "as a formula, `{}` has over {MAX_SIZE} parts. Each branch in a sum doubles it: keep a counter, or use a quantifier",
        routine.name
    );
    executor.oversized.map_or(Ok(()), |span| {
        Err(ModelError { span: if span.file.is_empty() { routine.span } else { span }, message })
    })
}

fn refuse_too_many_shapes(model: &Model) -> Result<(), Error> {
    let mut enumerated: Vec<Ty> =
        model.types().iter().filter_map(columns).map(|(key, _)| key).collect();
    let lemmas = model
        .lemmas
        .iter()
        .map(|(_, lemma)| lemma)
        .chain((model.subject == Subject::Lemma).then_some(&model.init));
    enumerated.extend(lemmas.map(|lemma| {
        Ty::tuple(
            lemma.params.iter().map(|param| param.ty.clone()).filter(|ty| !ty.has_collections()),
        )
    }));
    for routine in model.routines() {
        routine.body.walk(&mut |expr| {
            enumerated.extend(expr.kind.binder().map(|binder| binder.local.ty.clone()))
        });
    }
    match enumerated.into_iter().find(|ty| shape_count(ty) > MAX_SHAPES) {
        Some(ty) => Err(Error::TooManyShapes { ty: ty.to_string(), limit: MAX_SHAPES }),
        None => Ok(()),
    }
}
