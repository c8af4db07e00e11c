//! The routines of a system's model.
//!
//! `init` and the one action take the values of the variables as arguments, and require the formulas.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use quorate_dsl::ir::{
    Action, CONDITION, Compare, Expr, Field, Kind, Local, Model, NO_PANIC, PASS_TIME,
    Place as Target, Projection, Property, PropertyKind, Routine, Subject, Timing, Ty,
};

use super::{Formula, Role, System, state_type};
use crate::numbers;
use crate::source::{Place, Result, keep};

impl System<'_> {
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
