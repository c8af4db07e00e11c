//! Specs as functions of the logic, and lemmas as claims.

use std::sync::{Arc, Weak};

use indexmap::IndexSet;
use itertools::Itertools;
use quorate_dsl::ir::{Expr, Kind, Model, Routine, Spec, Stop, Ty, Value};

use super::Layout;
use super::exec::{Event, Executor, safety};
use super::symbolic::{Key, Symbolic};
use super::system::refuse_oversized;
use crate::logic::{Claim, Function, Rule, Signature, Symbol, Term, Var, descends};
use crate::{Error, audit};

impl Executor<'_> {
    pub(super) fn call(&mut self, spec: &Weak<Spec>, arguments: &[Expr]) -> Symbolic {
        let functions = &self.signature.theory.functions;
        let function = functions
            .iter()
            .find(|function| Arc::as_ptr(&function.spec) == spec.as_ptr())
            .expect("it is the model's");
        let scalar = |argument| {
            if let Symbolic::Scalar(term) = self.run(argument) { Some(term) } else { None }
        };
        let Some(arguments) = arguments.iter().map(scalar).collect::<Option<Vec<_>>>() else {
            return Symbolic::Junk;
        };
        let demand = match (&self.descent, &function.returns) {
            (Some((group, upper)), _) if *group == function.group => {
                let values = function.vars.iter().cloned().zip(arguments.clone()).collect_vec();
                descends(
                    &function.measure.iter().map(|part| part.substitute(&values)).collect_vec(),
                    upper,
                )
            }
            (None, Some(returns)) => returns.apply(arguments.clone()),
            _ => Term::bool(true),
        };
        self.events.push(Event::Assert(self.since(0).implies(&demand)));
        Symbolic::Scalar(function.symbol.apply(arguments))
    }
}

/// The positions of the specs that each one calls, directly or not.
fn callees(model: &Model) -> Vec<IndexSet<usize>> {
    let direct = |spec: &Spec| {
        let mut called = Vec::new();
        spec.routine().body.walk(&mut |expr| {
            if let Kind::Call(callee, _) = &*expr.kind {
                called
                    .extend(model.specs.iter().position(|own| Arc::as_ptr(own) == callee.as_ptr()));
            }
        });
        called
    };
    let closure = |spec: &Arc<Spec>| {
        let mut reached = IndexSet::from_iter(direct(spec));
        for position in 0.. {
            let Some(&next) = reached.get_index(position) else { break };
            reached.extend(direct(&model.specs[next]));
        }
        reached
    };
    model.specs.iter().map(closure).collect()
}

/// The symbol for a spec's value, or else for whether it returns.
fn symbol(signature: &Signature, spec: &Arc<Spec>, is_value: bool) -> Symbol {
    let (routine, own) = (spec.routine(), spec.clone());
    let meaning = Box::new(move |arguments: &[i128]| {
        let fits = own
            .routine()
            .params
            .iter()
            .zip(arguments)
            .all(|(param, &n)| matches!(param.ty, Ty::Int(int) if int.contains(n)));
        if !fits {
            return Some(0);
        }
        match (own.call(&arguments.iter().copied().map(Value::Int).collect_vec()), is_value) {
            (Ok(Value::Bool(truth)), true) => Some(truth.into()),
            (Ok(number), true) => Some(number.as_int()),
            (Ok(_), false) => Some(1),
            (Err(Stop::Panicked { .. }), false) => Some(0),
            (Err(_), _) => None,
        }
    });
    let (suffix, result) = if is_value { ("", &spec.result) } else { ("_returns", &Ty::Bool) };
    Symbol::computed(
        format!("{}{suffix}", routine.name),
        routine.params.len(),
        signature.scalar(result),
        meaning,
    )
}

fn executor<'a>(
    signature: &'a Signature,
    routine: &Routine,
    arguments: Vec<Symbolic>,
) -> (Executor<'a>, Term) {
    let typing = routine
        .params
        .iter()
        .zip(&arguments)
        .flat_map(|(param, argument)| signature.well_formed(&param.ty, argument));
    let typing = Term::all(typing);
    (Executor::new(signature, routine.params.iter().map(|param| param.id).zip(arguments)), typing)
}

fn leaves(value: &Symbolic) -> Vec<Term> {
    let mut leaves = Vec::new();
    value.zip_leaves(value, &mut |leaf, _| leaves.push(leaf.clone()));
    leaves
}

impl Signature {
    /// Adds the model's specs, a group at a time, and then its lemmas.
    pub(super) fn add_theory(&mut self, model: &Model, effort: u32) -> Result<(), Error> {
        let callees = callees(model);
        let leader = |spec: usize| {
            callees[spec]
                .iter()
                .copied()
                .filter(|&other| callees[other].contains(&spec))
                .chain([spec])
                .min()
        };
        let reach = |spec: usize| callees[spec].len() + usize::from(!callees[spec].contains(&spec));
        let order = (0..model.specs.len())
            .sorted_by_key(|&spec| (reach(spec), leader(spec), model.specs[spec].routine().name))
            .collect_vec();
        for (group, (_, members)) in
            order.iter().chunk_by(|&&spec| leader(spec)).into_iter().enumerate()
        {
            let first = self.theory.functions.len();
            for &member in members {
                let callees =
                    order.iter().positions(|other| callees[member].contains(other)).collect();
                self.theory.functions.push(self.declare(&model.specs[member], group, callees));
            }
            for index in first..self.theory.functions.len() {
                self.theory.functions[index] = self.define(&self.theory.functions[index])?;
            }

            let (signature, members) = (Arc::new(self.clone()), &self.theory.functions[first..]);
            let all_have = |fact: fn(&Function) -> &Term| {
                members.iter().all(|own| audit::is_valid(&signature, &own.rule(fact(own)), effort))
            };
            let earlier =
                members.iter().flat_map(|own| &own.callees).filter(|&&callee| callee < first);
            let terminates =
                earlier.into_iter().all(|&callee| self.theory.functions[callee].terminates)
                    && all_have(|own| &own.descends);
            let is_safe = all_have(|own| &own.safe);
            for function in &mut self.theory.functions[first..] {
                function.terminates = terminates;
                function.returns = (!is_safe).then(|| symbol(&signature, &function.spec, false));
            }
        }
        for (_, lemma) in &model.lemmas {
            self.theory.lemmas.push(self.claim(lemma)?);
        }
        Ok(())
    }

    fn declare(&self, spec: &Arc<Spec>, group: usize, callees: Vec<usize>) -> Function {
        let (routine, symbol) = (spec.routine(), symbol(self, spec, true));
        let vars = routine
            .params
            .iter()
            .map(|param| Var::new(&*param.name, self.scalar(&param.ty), None))
            .collect_vec();
        let arguments = vars.iter().map(|var| Symbolic::Scalar(var.term())).collect();
        let call = Symbolic::Scalar(symbol.apply(vars.iter().map(Var::term)));
        let [value, descends, safe] = [(); 3].map(|()| Term::bool(false));
        Function {
            measure: leaves(&executor(self, routine, arguments).0.run(spec.measure())),
            range: Term::all(self.well_formed(&spec.result, &call)),
            spec: spec.clone(),
            symbol,
            returns: None,
            group,
            callees,
            vars,
            value,
            descends,
            safe,
            terminates: false,
        }
    }

    fn define(&self, function: &Function) -> Result<Function, Error> {
        let routine = function.spec.routine();
        let run = |descent| {
            let (mut executor, typing) = executor(
                self,
                routine,
                function.vars.iter().map(|var| Symbolic::Scalar(var.term())).collect(),
            );
            executor.descent = descent;
            let value = leaves(&executor.run(&routine.body)).pop();
            let zero =
                if function.spec.result == Ty::Bool { Term::bool(false) } else { Term::int(0) };
            refuse_oversized(&executor, routine).map(|()| {
                (
                    typing.ite(value.as_ref().unwrap_or(&zero), &zero),
                    typing.implies(&safety(&executor.events)),
                )
            })
        };
        let ((value, safe), (_, descends)) =
            (run(None)?, run(Some((function.group, function.measure.clone())))?);
        Ok(Function { value, safe, descends, ..function.clone() })
    }

    /// That the routine returns `true`.
    pub fn claim(&self, routine: &Routine) -> Result<Claim, Error> {
        let layouts = routine
            .params
            .iter()
            .map(|param| {
                param.ty.has_collections().then(|| Layout::new(self, &param.ty, &param.name))
            })
            .collect_vec();
        let shapes = routine.params.iter().zip(&layouts).map(|(param, layout)| match layout {
            Some(layout) => vec![Key { shape: layout.value.clone(), vars: vec![] }],
            None => self.keys(&param.ty, &param.name, None),
        });
        let case = |keys: Vec<Key>| {
            let (mut executor, typing) =
                executor(self, routine, keys.iter().map(|key| key.shape.clone()).collect());
            let holds = executor.test(&routine.body);
            let body = typing.implies(&safety(&executor.events).and(&holds));
            refuse_oversized(&executor, routine)
                .map(|()| Rule { vars: keys.into_iter().flat_map(|key| key.vars).collect(), body })
        };
        let symbols = layouts.iter().flatten().flat_map(Layout::symbols).cloned().collect();
        let cases = shapes.multi_cartesian_product().map(case).try_collect()?;
        Ok(Claim { name: routine.name, doc: routine.doc, symbols, cases })
    }
}
