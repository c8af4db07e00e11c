//! The plain evaluator: the reference for what the IR means.

use std::collections::BTreeSet;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use super::{
    Binder, Compare, Domain, Expr, Instance, Kind, Label, Place, Projection, Quantifier, Rational,
    Routine, Span, Ty, Value,
};

/// The longest range of integers that the evaluator walks.
const MAX_RANGE: i128 = 1 << 20;

/// Why an expression has no value.
#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    Refused {
        condition: &'static str,
        span: Span,
    },
    Panicked {
        message: &'static str,
        span: Span,
    },
    /// A number, a range or a recursion is beyond the evaluator. This says nothing about the model.
    TooLarge,
    /// On its way to a scope. It never leaves a routine.
    Exit(Label, Value),
}

#[derive(Clone)]
pub struct Machine<'a> {
    instance: &'a Instance,
    locals: Vec<Option<Value>>,
    /// Inside a spec: how many more calls it may make.
    pub(super) calls_left: Option<u32>,
    /// If they are wanted: the two sides of each comparison of reals so far.
    pub(super) comparisons: Option<Vec<[Rational; 2]>>,
    /// Whether `Judge` takes the word of the compiled Rust.
    pub(crate) asks_compiled: bool,
    /// If they are wanted: the address of each `If` so far, and whether its condition held.
    pub branches: Option<Vec<(usize, bool)>>,
}

impl<'a> Machine<'a> {
    pub fn new(instance: &'a Instance) -> Self {
        Self {
            instance,
            locals: Vec::with_capacity(16),
            calls_left: None,
            comparisons: None,
            asks_compiled: false,
            branches: None,
        }
    }

    pub fn get(&self, local: usize) -> Option<&Value> {
        self.locals.get(local)?.as_ref()
    }

    pub fn set(&mut self, local: usize, value: Value) {
        if self.locals.len() <= local {
            self.locals.resize(local + 1, None);
        }
        self.locals[local] = Some(value);
    }

    pub fn test(&mut self, expr: &Expr) -> Result<bool, Stop> {
        Ok(self.eval(expr)?.as_bool())
    }

    pub fn eval(&mut self, expr: &Expr) -> Result<Value, Stop> {
        Ok(match &*expr.kind {
            Kind::Const(value) => value.clone(),
            Kind::Local(id) => self.get(*id).expect("a local is set before it is read").clone(),
            Kind::Construct(variant, fields) => {
                let fields = fields.iter().map(|field| self.eval(field));
                Value::Data(*variant, fields.collect::<Result<_, _>>()?)
            }
            Kind::Field(data, _, index) => self.eval(data)?.as_data().1[*index].clone(),
            Kind::Is(data, variant) => Value::Bool(self.eval(data)?.as_data().0 == *variant),
            Kind::Not(a) => Value::Bool(!self.test(a)?),
            Kind::And(a, b) => Value::Bool(self.test(a)? && self.test(b)?),
            Kind::Or(a, b) => Value::Bool(self.test(a)? || self.test(b)?),
            Kind::Implies(a, b) => Value::Bool(!self.test(a)? || self.test(b)?),
            Kind::Compare(op, a, b) => {
                let sides = (self.eval(a)?, self.eval(b)?);
                self.note_comparison(&a.ty, &sides.0, &sides.1);
                let order = sides.0.cmp(&sides.1);
                Value::Bool(match op {
                    Compare::Eq => order.is_eq(),
                    Compare::Lt => order.is_lt(),
                    Compare::Le => order.is_le(),
                    Compare::Gt => order.is_gt(),
                    Compare::Ge => order.is_ge(),
                })
            }
            Kind::Arith(op, a, b) => match (self.eval(a)?, self.eval(b)?) {
                (Value::Real(a), Value::Real(b)) => {
                    Value::Real(op.apply_exactly(a, b).ok_or(Stop::TooLarge)?)
                }
                (a, b) => Value::Int(op.apply(a.as_int(), b.as_int()).ok_or(Stop::TooLarge)?),
            },
            Kind::ToReal(clock) if clock.ty == Ty::Clock => self.eval(clock)?,
            Kind::ToReal(n) => {
                let n = i64::try_from(self.eval(n)?.as_int()).ok().filter(|&n| n != i64::MIN);
                Value::Real(n.ok_or(Stop::TooLarge)?.into())
            }
            Kind::Throughout { instant, until, is_discrete, body } => {
                let until = self.eval(until)?.as_real();
                Value::Bool(self.throughout(instant, until, *is_discrete, body)?)
            }
            Kind::Judge { test, state, on_panic } => {
                let state = self.eval(state)?;
                match (self.judge(test, state), on_panic) {
                    (Err(Stop::Panicked { .. }), Some(truth)) => Value::Bool(*truth),
                    (result, _) => result?,
                }
            }
            Kind::If(condition, then, otherwise) => {
                let holds = self.test(condition)?;
                self.branches
                    .iter_mut()
                    .for_each(|branches| branches.push((expr.address(), holds)));
                self.eval(if holds { then } else { otherwise })?
            }
            Kind::Lookup(map, key) => {
                let entry = self.eval(map)?.as_map().get(&self.eval(key)?).cloned();
                entry.unwrap_or_else(|| Value::placeholder(&expr.ty, 0))
            }
            Kind::Contains(set, member) => {
                Value::Bool(self.eval(set)?.contains(&self.eval(member)?))
            }
            Kind::Between(ring, [a, b, c]) => {
                let ring = self.eval(ring)?;
                let elements = [self.eval(a)?, self.eval(b)?, self.eval(c)?];
                Value::Bool(ring.between(elements.map(|element| element.as_element())))
            }
            Kind::Union(a, b) => {
                Value::set(self.eval(a)?.members().into_iter().chain(self.eval(b)?.members()))
            }
            Kind::Prefix(seq, length) => {
                let (seq, length) = (self.eval(seq)?, self.eval(length)?);
                Value::seq(seq.items().take(length.as_int() as usize).cloned())
            }
            Kind::Quantify(quantifier, binder, body) => {
                let decisive = *quantifier == Quantifier::Exists;
                let mut decided = false;
                for element in self.domain(binder)? {
                    self.set(binder.local.id, element);
                    decided |= self.test(body)? == decisive;
                    if decided && !body.may_stop {
                        break;
                    }
                }
                Value::Bool(decided == decisive)
            }
            Kind::Collect(binder, body) => {
                let mut members = Vec::new();
                for element in self.domain(binder)? {
                    self.set(binder.local.id, element);
                    members.extend_from_slice(self.eval(body)?.as_data().1);
                }
                Value::set(members)
            }
            Kind::Tabulate(local, body) => {
                let mut entries = Vec::new();
                for key in self.instance.values(&local.ty) {
                    self.set(local.id, key.clone());
                    entries.push((key, self.eval(body)?));
                }
                Value::map(entries)
            }
            Kind::Extreme { greatest, set, result } => {
                let members = self.eval(set)?.members().into_iter();
                let extreme = Value::option(if *greatest { members.max() } else { members.min() });
                self.set(result.id, extreme.clone());
                extreme
            }
            Kind::Call(spec, arguments) => {
                let arguments = arguments
                    .iter()
                    .map(|argument| self.eval(argument))
                    .collect::<Result<Vec<_>, _>>()?;
                let spec = spec.upgrade().expect("the model is alive");
                match &mut self.calls_left {
                    Some(calls) => spec.call_within(&arguments, calls)?,
                    None => spec.call(&arguments)?,
                }
            }
            Kind::Block(parts) => {
                parts.iter().try_fold(Value::unit(), |_, part| self.eval(part))?
            }
            Kind::Scope(label, body) => match self.eval(body) {
                Err(Stop::Exit(target, value)) if target == *label => value,
                other => other?,
            },
            Kind::Exit(label, value) => return Err(Stop::Exit(*label, self.eval(value)?)),
            Kind::Panic(message) => return Err(Stop::Panicked { message, span: expr.span }),
            Kind::Let(local, value) => {
                let value = self.eval(value)?;
                self.set(local.id, value);
                Value::unit()
            }
            Kind::Assign(place, value) => {
                let value = self.eval(value)?;
                *self.place(place)? = value;
                Value::unit()
            }
            Kind::Insert(place, member) => {
                let member = self.eval(member)?;
                self.set_at(place)?.insert(member);
                Value::unit()
            }
            Kind::Remove(place, member) => {
                let member = self.eval(member)?;
                self.set_at(place)?.remove(&member);
                Value::unit()
            }
            Kind::For(binder, body, _) => {
                for element in self.domain(binder)? {
                    self.set(binder.local.id, element);
                    self.eval(body)?;
                }
                Value::unit()
            }
            Kind::Require(test, condition) => {
                if !self.test(test)? {
                    return Err(Stop::Refused { condition, span: expr.span });
                }
                Value::unit()
            }
        })
    }

    fn judge(&mut self, test: &Routine, state: Value) -> Result<Value, Stop> {
        let mut inner = test.machine(self.instance, &[&state], &[]);
        inner.comparisons = self.comparisons.take();
        let result = inner.eval(&test.body);
        self.comparisons = inner.comparisons;
        match test.native.as_ref().filter(|_| self.asks_compiled) {
            Some(compiled) => {
                panic::catch_unwind(AssertUnwindSafe(|| compiled.call(&[state]))).map_err(|_| {
                    Stop::Panicked { message: "the compiled test panics", span: test.span }
                })
            }
            None => result,
        }
    }

    /// The values that a binder ranges over.
    pub fn domain(&mut self, binder: &Binder) -> Result<Vec<Value>, Stop> {
        Ok(match &binder.domain {
            Domain::All => self.instance.values(&binder.local.ty),
            Domain::Members(set) => self.eval(set)?.members(),
            Domain::Range(low, high) => {
                let (low, high) = (self.eval(low)?.as_int(), self.eval(high)?.as_int());
                if high.saturating_sub(low) > MAX_RANGE {
                    return Err(Stop::TooLarge);
                }
                (low..high).map(Value::Int).collect()
            }
        })
    }

    fn place(&mut self, place: &Place) -> Result<&mut Value, Stop> {
        let keys = place.keys().map(|key| self.eval(key)).collect::<Result<Vec<_>, _>>()?;
        let mut keys = keys.into_iter();
        let mut part = self.locals[place.root.id].as_mut().expect("a place is initialised");
        for step in &place.path {
            part = match (step, part) {
                (Projection::Field(_, index), Value::Data(_, fields)) => {
                    &mut Arc::make_mut(fields)[*index]
                }
                (Projection::Key(_), Value::Map(entries)) => {
                    // Only a sequence gains a key, and only to be assigned there.
                    let key = keys.next().expect("each key has been evaluated");
                    Arc::make_mut(entries).entry(key).or_insert(Value::Bool(false))
                }
                (_, other) => other.is_not("data or a map"),
            };
        }
        Ok(part)
    }

    fn set_at(&mut self, place: &Place) -> Result<&mut BTreeSet<Value>, Stop> {
        match self.place(place)? {
            Value::Set(members) => Ok(Arc::make_mut(members)),
            other => other.is_not("a set"),
        }
    }
}
