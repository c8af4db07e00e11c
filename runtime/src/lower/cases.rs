//! A routine on finite data and unknown numbers, as a list of cases.

use itertools::Itertools;
use quorate_dsl::ModelError;
use quorate_dsl::ir::{Local, Routine, Ty, Value};

use super::exec::{Event, Executor, safety};
use super::symbolic::Symbolic;
use super::system::refuse_oversized;
use crate::logic::{Op, Signature, Term, Type};

const MAX_CASES: usize = 1024;

#[derive(Clone)]
pub enum Input<'a> {
    Value(&'a Value),
    /// An integer, the fields of a struct of integers, or the entries of a `Counts`.
    Numbers(&'a [Term]),
}

pub struct Execution {
    /// That it is neither refused nor panics.
    pub completes: Term,
    pub safe: Term,
    result: Symbolic,
}

impl Signature {
    /// `states` are the types of the inputs that come before the arguments. The result is the first
    /// of those, if the routine `changes` it.
    pub fn execute(
        &self,
        routine: &Routine,
        states: &[&Ty],
        inputs: &[Input],
        changes: bool,
    ) -> Result<Execution, ModelError> {
        let locals = states
            .iter()
            .copied()
            .enumerate()
            .chain(routine.params.iter().map(|param| (param.id, &param.ty)));
        let bound = locals.zip(inputs).map(|((id, ty), input)| (id, self.input(ty, input)));
        let mut executor = Executor::new(self, bound);
        let result = executor.run(&routine.body);
        refuse_oversized(&executor, routine)?;
        if !executor.choices.is_empty() {
            let message =
                "a round-based protocol takes no `max` or `min` of an iterator: compare the counts"
                    .into();
            return Err(ModelError { span: routine.span, message });
        }
        let conditions = executor
            .events
            .iter()
            .map(|(Event::Assume(holds) | Event::Assert(holds))| holds.clone());
        Ok(Execution {
            completes: Term::all(conditions),
            safe: safety(&executor.events),
            result: if changes { executor.local(Local::STATE) } else { result },
        })
    }

    fn input(&self, ty: &Ty, input: &Input) -> Symbolic {
        let mut numbers = match input {
            Input::Value(value) => return self.constant(ty, value),
            Input::Numbers(numbers) => numbers.iter().cloned().map(Symbolic::Scalar),
        };
        match ty {
            Ty::Data(_) => Symbolic::tuple(numbers.collect()),
            Ty::Map(kind, _) => Symbolic::table(self.keys(kind, "", None), |_| {
                numbers.next().unwrap_or(Symbolic::Junk)
            }),
            _ => numbers.next().unwrap_or(Symbolic::Junk),
        }
    }
}

/// The value, or else a comparison that it depends on.
fn settled(ty: &Ty, value: &Symbolic) -> Result<Value, Term> {
    let number = |term: &Term| match term.op {
        Op::Bool(truth) => Ok(usize::from(truth)),
        Op::Tag(_, variant) => Ok(variant),
        _ => Err(term
            .subterms()
            .into_iter()
            .find(|part| part.ty == Type::Bool && !part.is_connective())
            .expect("it is not constant")),
    };
    match (ty, value) {
        (Ty::Data(data), Symbolic::Data(tag, fields)) => {
            let variant = tag.as_ref().map_or(Ok(0), number)?;
            let parts = data.variants[variant].fields.iter().zip(&fields[variant]);
            Ok(Value::Data(
                variant,
                parts.map(|(field, part)| settled(&field.ty, part)).collect::<Result<_, _>>()?,
            ))
        }
        (Ty::Data(_), _) => Ok(quorate_dsl::ir::Instance::default().values(ty).remove(0)),
        _ => number(&value.truth()).map(|truth| Value::Bool(truth == 1)),
    }
}

impl Execution {
    pub fn truth(&self) -> Term {
        self.result.truth()
    }

    /// The premise and the goal of a liveness property, as a `Promise` has them.
    pub fn sides(&self) -> [Term; 2] {
        let [premise, goal] = [0, 1].map(|side| self.result.field(0, side).truth());
        [self.safe.implies(&premise), self.safe.and(&goal)]
    }

    /// The fields of a result that is a struct of integers.
    pub fn numbers(&self, count: usize) -> Vec<Term> {
        (0..count)
            .map(|field| {
                if let Symbolic::Scalar(number) = self.result.field(0, field) {
                    number
                } else {
                    Term::int(0)
                }
            })
            .collect()
    }

    /// Each result that it can have, with a condition for that. `None` if there are too many.
    pub fn cases(&self, ty: &Ty) -> Option<Vec<(Term, Value)>> {
        let (mut cases, mut pending) =
            (Vec::new(), vec![(Vec::new(), self.completes.clone(), self.result.clone())]);
        while let Some((path, completes, result)) = pending.pop() {
            match settled(ty, &result) {
                _ if completes.is(false) => {}
                _ if cases.len() > MAX_CASES => return None,
                Ok(value) => cases.push((completes.and(&Term::all(path)), value)),
                Err(test) => pending.extend([false, true].map(|truth| {
                    let sides = [test.with_sign(!truth), test.with_sign(truth)];
                    let mut decide = |term: &Term| {
                        term.replace(&|part| {
                            sides
                                .iter()
                                .position(|side| side == part)
                                .map(|side| Term::bool(side == 1))
                        })
                    };
                    (
                        path.iter().chain(&sides[1..]).cloned().collect_vec(),
                        decide(&completes),
                        result.map_terms(&mut decide),
                    )
                })),
            }
        }
        Some(cases)
    }
}
