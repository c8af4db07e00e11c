//! A transition system that is given by formulas, as a model.
//!
//! `init` and the one action take the values of the variables as arguments, and require the formulas.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use quorate_dsl::ir::{
    Action, Arith, CONDITION, Compare, DataKind, DataTy, Expr, Field, Kind, Local, Model, NO_PANIC,
    PASS_TIME, Place as Target, Projection, Property, PropertyKind, Rational, Routine, Style,
    Subject, Timing, Ty, Variant,
};

use crate::numbers;
use crate::source::{MAX_OPERATIONS, Place, Result, Source, keep};

#[derive(Clone, PartialEq)]
pub enum Role {
    /// Chosen afresh at every step.
    Input,
    /// With the local of its next value.
    State(Local),
    Frozen,
}

pub struct Formula {
    pub expr: Expr,
    pub place: Place,
    /// The local that it gives a value to, if it is an assignment.
    pub assigns: Option<usize>,
}

/// A variable that stands for an input in properties.
struct Copied {
    input: Local,
    /// Its position among the variables.
    field: usize,
    /// Whether it has the input of the step before, and not one that could be given next.
    is_record: bool,
}

pub struct System<'s> {
    pub source: &'s Source<'s>,
    pub variables: Vec<(Local, Role)>,
    /// Where each variable is among them, by the number of its local and of its next value's.
    positions: BTreeMap<usize, usize>,
    pub init: Vec<Formula>,
    pub trans: Vec<Formula>,
    /// Each holds in every state, or of every step if it speaks of inputs.
    pub constraints: Vec<Formula>,
    pub conditions: Vec<Formula>,
    pub urgent: Vec<Formula>,
    pub properties: Vec<(String, Formula)>,
    /// By the number of the local, which is greater than those that the definition uses.
    definitions: BTreeMap<usize, (Local, Expr)>,
    copies: Vec<Copied>,
    locals: usize,
    operations: usize,
}

impl Formula {
    pub fn new(expr: Expr, place: &Place) -> Self {
        Self { expr, place: place.clone(), assigns: None }
    }
}

/// Parts that may panic come last, so that the others guard them wherever they are written.
pub fn junction(parts: Vec<Expr>, is_conjunction: bool) -> Expr {
    let parts = parts.into_iter().sorted_by_key(|part| part.may_stop);
    parts
        .tree_reduce(if is_conjunction { Expr::and } else { Expr::or })
        .unwrap_or(Expr::bool(is_conjunction))
}

pub fn state_type(fields: Vec<Field>) -> Ty {
    let variants = vec![Variant { name: "State", doc: "", style: Style::Named, fields }];
    Ty::Data(Arc::new(DataTy {
        home: None,
        kind: DataKind::Struct,
        name: "State",
        path: "State",
        doc: "",
        variants,
    }))
}

impl<'s> System<'s> {
    pub fn new(source: &'s Source<'s>) -> Self {
        Self {
            source,
            variables: Vec::new(),
            positions: BTreeMap::new(),
            init: Vec::new(),
            trans: Vec::new(),
            constraints: Vec::new(),
            conditions: Vec::new(),
            urgent: Vec::new(),
            properties: Vec::new(),
            definitions: BTreeMap::new(),
            copies: Vec::new(),
            locals: Local::FIRST,
            operations: 0,
        }
    }

    pub fn local(&mut self, name: &str, ty: &Ty) -> Local {
        self.locals += 1;
        Local { id: self.locals, name: name.into(), ty: ty.clone() }
    }

    pub fn declare(&mut self, variable: Local, role: Role) {
        let next = if let Role::State(next) = &role { Some(next.id) } else { None };
        let ids = [variable.id].into_iter().chain(next);
        self.positions.extend(ids.map(|id| (id, self.variables.len())));
        self.variables.push((variable, role));
    }

    pub fn count(&mut self, operations: usize, place: &Place) -> Result<()> {
        self.operations += operations;
        match self.operations > MAX_OPERATIONS {
            true => self.source.error(
                place,
                format!("once expanded, the model has over {MAX_OPERATIONS} operations"),
            ),
            false => Ok(()),
        }
    }

    /// An expression for the same value that is cheap to repeat. One that may panic has to run where it is used.
    pub fn share(&mut self, expr: Expr) -> Expr {
        if expr.may_stop || matches!(*expr.kind, Kind::Const(_) | Kind::Local(_)) {
            return expr;
        }
        let local = self.local("_", &expr.ty);
        self.definitions.insert(local.id, (local.clone(), expr));
        Expr::local(&local)
    }

    /// A name for the local that counts as a use of it only once it is given to [`Self::bind`].
    pub fn alias(&mut self, local: &Local) -> Local {
        self.local("_", &local.ty)
    }

    pub fn bind(&mut self, alias: Local, local: &Local) {
        self.definitions.insert(alias.id, (alias, Expr::local(local)));
    }

    /// One more use of what `share` gave.
    pub fn reuse(&mut self, shared: &Expr, place: &Place) -> Result<Expr> {
        let mut size = 0;
        shared.walk(&mut |_| size += 1);
        self.count(size, place).map(|()| shared.clone())
    }

    /// `a op b` by `compute`, which may repeat its operands. A division by zero is a panic.
    pub fn arithmetic(
        &mut self,
        compute: fn(Arith, Expr, Expr) -> Expr,
        (op, a, b): (Arith, Expr, Expr),
        place: &Place,
    ) -> Result<Expr> {
        let (a, b) = (self.share(a), self.share(b));
        let result = match (op, numbers::constant(&b)) {
            (Arith::Div | Arith::Rem, Some(x)) if x == Rational::ZERO => {
                return self.source.error(place, "this divides by zero");
            }
            (Arith::Div | Arith::Rem, None) => {
                let is_zero = b.clone().compare(Compare::Eq, numbers::int(0));
                numbers::unless(
                    is_zero,
                    "division by zero",
                    self.source.span(place),
                    compute(op, a, b),
                )
            }
            _ => compute(op, a, b),
        };
        self.reuse(&result, place)
    }

    /// The variables and definitions that these depend on, by the numbers of their locals.
    pub fn uses<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> BTreeSet<usize> {
        let (mut used, mut pending) = (BTreeSet::new(), Vec::new());
        let note = |expr: &Expr, pending: &mut Vec<usize>| {
            expr.walk(&mut |part| {
                pending.extend(if let Kind::Local(id) = *part.kind { Some(id) } else { None })
            });
        };
        exprs.into_iter().for_each(|expr| note(expr, &mut pending));
        while let Some(id) = pending.pop() {
            if let (true, Some((_, value))) = (used.insert(id), self.definitions.get(&id)) {
                note(value, &mut pending);
            }
        }
        used
    }

    /// Each variable that it reads, in order, and whether it is the next value that is read.
    fn reads(
        &self,
        formula: &Formula,
    ) -> impl Iterator<Item = (&(Local, Role), bool)> + use<'_, 's> {
        let used = self.uses([&formula.expr]).into_iter();
        let placed = used.filter_map(|id| Some((*self.positions.get(&id)?, id))).sorted();
        placed
            .map(|(position, id)| (&self.variables[position], self.variables[position].0.id != id))
    }

    /// A variable of which the formula reads the next value.
    pub fn next_in(&self, formula: &Formula) -> Option<&Local> {
        self.reads(formula).find(|(_, is_next)| *is_next).map(|((variable, _), _)| variable)
    }

    /// The variables of this kind that it reads.
    pub fn read_by(&self, formula: &Formula, test: impl Fn(&Local, &Role) -> bool) -> Vec<Local> {
        self.reads(formula)
            .filter(|((variable, role), is_next)| !is_next && test(variable, role))
            .map(|((variable, _), _)| variable.clone())
            .collect()
    }

    pub fn inputs_in(&self, formula: &Formula) -> Vec<Local> {
        self.read_by(formula, |_, role| *role == Role::Input)
    }

    /// A property is judged for any inputs that the constraints allow, whether or not a step follows. So it
    /// reads copies of them in the state, which nothing else does. For a property of steps, they record the
    /// inputs that were given.
    fn copy_inputs(&mut self) {
        for position in 0..self.properties.len() {
            let Formula { expr, place, .. } = &self.properties[position].1;
            let (mut property, mut inputs) =
                (Formula::new(expr.clone(), place), self.inputs_in(&self.properties[position].1));
            let is_of_steps = self.next_in(&property).is_some();
            if !is_of_steps && !inputs.is_empty() {
                let premises = self.constraints.iter().filter(|formula| {
                    self.next_in(formula).is_none() && !self.inputs_in(formula).is_empty()
                });
                property.expr =
                    junction(premises.map(|formula| formula.expr.clone()).collect(), true)
                        .implies(property.expr);
                inputs = self.inputs_in(&property);
            }
            for input in inputs {
                if !self
                    .copies
                    .iter()
                    .any(|copy| (copy.input == input) && copy.is_record == is_of_steps)
                {
                    let name = if is_of_steps {
                        format!("last {}", input.name)
                    } else {
                        input.name.to_string()
                    };
                    self.copies.push(Copied {
                        input: input.clone(),
                        field: self.variables.len(),
                        is_record: is_of_steps,
                    });
                    let [variable, next] = [(); 2].map(|()| self.local(&name, &input.ty));
                    let is_given = Expr::local(&next).compare(Compare::Eq, Expr::local(&input));
                    self.trans.extend(is_of_steps.then(|| Formula::new(is_given, &property.place)));
                    self.declare(variable, Role::State(next));
                }
            }
            self.properties[position].1 = property;
        }
    }

    /// What cannot panic first, then assignments, each after those that it reads, and then the rest.
    fn ordered<'f>(&self, formulas: impl Iterator<Item = &'f Formula>) -> Result<Vec<&'f Formula>> {
        let (assignments, others): (Vec<_>, Vec<_>) =
            formulas.partition(|formula| formula.assigns.is_some());
        let (late, mut ordered): (Vec<_>, Vec<_>) =
            others.into_iter().partition(|formula| formula.expr.may_stop);
        let mut waiting = assignments
            .into_iter()
            .map(|formula| (formula, self.uses([&formula.expr])))
            .collect_vec();
        while let Some((first, _)) = waiting.first() {
            let unassigned: BTreeSet<_> =
                waiting.iter().filter_map(|(formula, _)| formula.assigns).collect();
            let (count, place) = (ordered.len(), first.place.clone());
            let is_ready = |(formula, used): &mut (&Formula, BTreeSet<usize>)| {
                used.intersection(&unassigned).all(|id| formula.assigns == Some(*id))
            };
            ordered.extend(waiting.extract_if(.., is_ready).map(|(formula, _)| formula));
            if ordered.len() == count {
                return self.source.error(
                    &place,
                    "this depends on assignments that depend on each other in a circle",
                );
            }
        }
        Ok([ordered, late].concat())
    }

    pub fn model(mut self) -> Result<Model> {
        if self.properties.is_empty() {
            return self.source.error(&self.source.end(), "the file has no property to check");
        }
        self.copy_inputs();
        let (inputs, held): (Vec<_>, Vec<_>) =
            self.variables.iter().partition(|(_, role)| *role == Role::Input);
        let field = |(variable, _): &&(Local, Role)| Field {
            name: variable.name.to_string(),
            doc: "",
            ty: variable.ty.clone(),
            rate: None,
        };
        let state = state_type(held.iter().map(field).collect());
        let builder = Builder { system: &self, state: state.clone(), held };

        let (of_states, of_steps): (Vec<_>, Vec<_>) =
            self.constraints.iter().partition(|formula| {
                self.inputs_in(formula).is_empty() && self.next_in(formula).is_none()
            });
        let always = of_states.iter().copied().chain(&self.conditions).collect_vec();
        let moves = |formula: &&Formula| {
            !self.read_by(formula, |variable, _| variable.ty == Ty::Clock).is_empty()
        };
        let (timed, untimed): (Vec<_>, Vec<_>) = of_states.iter().copied().partition(moves);
        let timing = Timing {
            conditions: timed
                .into_iter()
                .chain(&self.conditions)
                .map(|f| builder.test(CONDITION, f))
                .collect(),
            urgent: self.urgent.iter().map(|formula| builder.test("urgent", formula)).collect(),
            ..Timing::default()
        };
        let mut taken = vec!["init", "step", "together", NO_PANIC, PASS_TIME];
        let property = |(position, (name, formula)): (usize, &(String, Formula))| {
            let mut candidates =
                [name.clone()].into_iter().chain((position..).map(|number| format!("p{number}")));
            let name = keep(
                candidates
                    .find(|name| !name.is_empty() && !taken.contains(&&**name))
                    .expect("numbers do not run out"),
            );
            taken.push(name);
            let kind = if self.next_in(formula).is_some() {
                PropertyKind::Step
            } else {
                PropertyKind::State
            };
            let is_of_inputs = !self.inputs_in(formula).is_empty();
            Property { is_of_inputs, ..Property::new(builder.property(name, formula, kind), kind) }
        };
        let kept = untimed
            .into_iter()
            .map(|f| builder.test("invariant", f))
            .chain(timing.conditions.clone());
        let step = builder.step(&inputs, &self.ordered(self.trans.iter().chain(of_steps))?, kept);
        Ok(Model {
            rounds: None,
            name: self.source.stem,
            doc: "",
            init: builder.init(&self.ordered(self.init.iter().chain(always.iter().copied()))?),
            actions: vec![Action::new(step, true)],
            properties: self.properties.iter().enumerate().map(property).collect(),
            state,
            liveness: Vec::new(),
            subject: Subject::Protocol,
            specs: Vec::new(),
            lemmas: Vec::new(),
            timing,
        })
    }
}

struct Builder<'a> {
    system: &'a System<'a>,
    state: Ty,
    /// The fields of the state.
    held: Vec<&'a (Local, Role)>,
}

fn chosen(local: &Local) -> Local {
    Local { name: format!("{}'", local.name).into(), ..local.clone() }
}

impl Builder<'_> {
    fn root(&self, id: usize) -> Local {
        Local { id, name: "self".into(), ty: self.state.clone() }
    }

    /// The statements, after those that set each local that they use and that is no parameter.
    fn routine(
        &self,
        name: &'static str,
        place: &Place,
        params: Vec<Local>,
        statements: Vec<Expr>,
    ) -> Routine {
        let mut used = self.system.uses(&statements);
        params.iter().for_each(|param| _ = used.remove(&param.id));
        let fields = self.held.iter().enumerate().flat_map(|(position, (variable, role))| {
            let next = if let Role::State(next) = role { Some((next, Local::NEXT)) } else { None };
            let read = move |(local, root)| {
                (local, Expr::local(&self.root(root)).project(&Projection::Field(0, position)))
            };
            [(variable, Local::STATE)].into_iter().chain(next).map(read)
        });
        let definitions = used
            .iter()
            .filter_map(|id| self.system.definitions.get(id))
            .map(|(local, value)| (local, value.clone()));
        let lets = (fields.filter(|(local, _)| used.contains(&local.id)).chain(definitions))
            .map(|(local, value)| Expr::statement(Kind::Let(local.clone(), value)));
        let (span, body) =
            (self.system.source.span(place), Expr::block(lets.chain(statements).collect()));
        Routine {
            name,
            doc: "",
            span,
            borrowed: vec![false; params.len()],
            params,
            body,
            native: None,
        }
    }

    fn test(&self, name: &'static str, formula: &Formula) -> Routine {
        self.routine(name, &formula.place, Vec::new(), vec![formula.expr.clone()])
    }

    fn property(&self, name: &'static str, formula: &Formula, kind: PropertyKind) -> Routine {
        let (mut routine, is_of_steps) = (self.test(name, formula), kind == PropertyKind::Step);
        let copies =
            self.system.copies.iter().filter(|copy| copy.is_record == is_of_steps).map(|copy| {
                let position =
                    self.held.iter().position(|held| held.0 == self.system.variables[copy.field].0);
                let state =
                    Expr::local(&self.root(if is_of_steps { Local::NEXT } else { Local::STATE }));
                let value =
                    state.project(&Projection::Field(0, position.expect("a copy is in the state")));
                Expr::statement(Kind::Let(copy.input.clone(), value))
            });
        routine.body = Expr::block(copies.chain([routine.body]).collect());
        routine
    }

    fn require(&self, condition: Expr, place: &Place) -> Expr {
        Expr::statement(Kind::Require(condition, "a constraint of the file"))
            .at(self.system.source.span(place))
    }

    fn init(&self, formulas: &[&Formula]) -> Routine {
        let variables = self.held.iter().map(|(variable, _)| variable);
        let place = self.system.init.first().map_or(0..0, |formula| formula.place.clone());
        let clocks = variables.clone().filter(|variable| variable.ty == Ty::Clock);
        let zeros = clocks.map(|clock| {
            self.require(Expr::local(clock).compare(Compare::Eq, numbers::int(0)), &place)
        });
        let required =
            formulas.iter().map(|formula| self.require(formula.expr.clone(), &formula.place));
        let state = Expr::new(
            Kind::Construct(0, variables.clone().map(Expr::local).collect()),
            self.state.clone(),
        );
        self.routine(
            "init",
            &place,
            variables.map(chosen).collect(),
            zeros.chain(required).chain([state]).collect(),
        )
    }

    fn step(
        &self,
        inputs: &[&(Local, Role)],
        formulas: &[&Formula],
        kept: impl Iterator<Item = Routine>,
    ) -> Routine {
        let (mut params, mut values) =
            (inputs.iter().map(|(input, _)| input.clone()).collect_vec(), Vec::new());
        for (variable, role) in &self.held {
            let Role::State(next) = role else {
                values.push(Expr::local(variable));
                continue;
            };
            params.push(chosen(&Local { name: variable.name.clone(), ..next.clone() }));
            values.push(Expr::local(next));
        }
        let after = Expr::new(Kind::Construct(0, values), self.state.clone());
        let kept = kept.map(|test| {
            let (span, test) = (test.span, Arc::new(test));
            let holds = Expr::test(Kind::Judge { test, state: after.clone(), on_panic: None });
            Expr::statement(Kind::Require(holds, "a constraint of the file")).at(span)
        });
        // A state that the constraints rule out is no reason to panic.
        let (late, early): (Vec<_>, Vec<_>) =
            kept.partition(|kept| kept.kind.children()[0].may_stop);
        let required =
            formulas.iter().map(|formula| self.require(formula.expr.clone(), &formula.place));
        let update = Expr::statement(Kind::Assign(
            Target { root: self.root(Local::STATE), path: Vec::new() },
            after.clone(),
        ));
        let place = self.system.trans.first().map_or(0..0, |formula| formula.place.clone());
        self.routine(
            "step",
            &place,
            params,
            early.into_iter().chain(required).chain(late).chain([update]).collect(),
        )
    }
}
