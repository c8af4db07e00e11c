//! Runs a routine on wires. Both sides of a branch run, and each write is made under its condition.

use std::rc::Rc;

use itertools::Itertools;
use quorate_dsl::ir::{
    Arith, Binder, CONDITION, Compare, Domain, Expr, Instance, Kind, Label, Local, Model, NO_PANIC,
    Place, Projection, PropertyKind, Quantifier, Routine, Stop, Ty, Value,
};
use rustc_hash::FxHashMap;

use super::Limit;
use super::bundle::{Bundle, Cases};
use super::circuit::{Circuit, Wire};
use super::readings::Reading;

const MAX_RANGE: i128 = 1 << 16;

/// How a call ends. It is refused when it neither returns nor panics.
pub struct Ending {
    pub returns: Wire,
    pub panics: Wire,
    /// When it calls a spec that the evaluator cannot finish, so that nothing is known of it.
    pub stalls: Wire,
    pub result: Bundle,
    pub state: Bundle,
}

pub fn call(
    circuit: &mut Circuit,
    instance: &Instance,
    routine: &Routine,
    states: &[&Bundle],
    arguments: &[Bundle],
) -> Result<Ending, Limit> {
    let states = [Local::STATE, Local::NEXT].into_iter().zip(states.iter().copied().cloned());
    let arguments =
        routine.params.iter().zip(arguments).map(|(param, value)| (param.id, value.clone()));
    let mut compiler = Compiler {
        circuit,
        instance,
        locals: states.chain(arguments).collect(),
        path: Wire::TRUE,
        running: Wire::TRUE,
        panics: Wire::FALSE,
        stalls: Wire::FALSE,
        exits: Vec::new(),
        is_too_large: false,
        is_beyond_zones: false,
    };
    let result = compiler.run(&routine.body);
    if compiler.is_beyond_zones {
        let cause =
            format!("`{}` does more with clocks than compare one with a number", routine.name);
        return Err(Limit::BeyondZones(cause));
    } else if compiler.is_too_large || compiler.circuit.is_full() {
        return Err(Limit::TooLarge(format!("`{}`", routine.name)));
    }
    Ok(Ending {
        returns: compiler.running,
        panics: compiler.panics,
        stalls: compiler.stalls,
        result,
        state: compiler.local(Local::STATE),
    })
}

/// A goal, and when it is broken.
type Breach = (&'static str, Wire);

/// When each goal is broken by the properties of this kind, and when one of them stalls.
pub fn breaches(
    circuit: &mut Circuit,
    (model, instance): (&Model, &Instance),
    kind: PropertyKind,
    states: &[&Bundle],
) -> Result<(Vec<Breach>, Wire), Limit> {
    let (mut broken, mut stalls) = (Vec::new(), Wire::FALSE);
    for property in model.properties.iter().filter(|property| property.kind == kind) {
        let ending = call(circuit, instance, &property.routine, states, &[])?;
        let by_panic = if property.is_sought { Wire::FALSE } else { ending.panics };
        let fails = circuit.select(ending.returns, !ending.result.truth(), by_panic);
        stalls = circuit.or(stalls, ending.stalls);
        broken.extend([(property.routine.name, fails), (NO_PANIC, ending.panics)]);
    }
    Ok((broken, stalls))
}

struct Compiler<'a> {
    circuit: &'a mut Circuit,
    instance: &'a Instance,
    locals: FxHashMap<usize, Bundle>,
    /// When control comes here, unless the call has stopped.
    path: Wire,
    /// When it has been neither refused nor panicked. What it writes otherwise does not matter.
    running: Wire,
    panics: Wire,
    stalls: Wire,
    /// The exits that have not yet met their scope.
    exits: Vec<(Label, Wire, Bundle)>,
    is_too_large: bool,
    is_beyond_zones: bool,
}

type Change<'a> = &'a dyn Fn(&mut Circuit, &Bundle, Wire) -> Bundle;

impl Compiler<'_> {
    fn local(&self, id: usize) -> Bundle {
        self.locals.get(&id).cloned().unwrap_or(Bundle::Junk)
    }

    fn test(&mut self, expr: &Expr) -> Wire {
        self.run(expr).truth()
    }

    fn cases(&mut self, expr: &Expr) -> Rc<Cases> {
        let value = self.run(expr);
        self.circuit.cases(&value)
    }

    fn members(&mut self, expr: &Expr) -> Rc<Cases> {
        let set = self.run(expr);
        self.circuit.members(&set)
    }

    fn run(&mut self, expr: &Expr) -> Bundle {
        if self.path == Wire::FALSE || self.running == Wire::FALSE || self.is_too_large {
            return Bundle::Junk;
        }
        Bundle::Flag(match &*expr.kind {
            Kind::Is(data, variant) => self.run(data).is(*variant),
            Kind::Not(a) => !self.test(a),
            Kind::And(a, b) => self.both(a, true, b, true),
            Kind::Or(a, b) => !self.both(a, false, b, false),
            Kind::Implies(a, b) => !self.both(a, true, b, false),
            Kind::Compare(op, a, b) if a.ty.any(Ty::is_real) => {
                let (these, those) = (self.cases(a), self.cases(b));
                let is_plain = |cases: &Cases| cases.keys().all(|case| !holds_real(case));
                let holds = match op {
                    _ if a.ty.is_real() => self.circuit.compare_readings(*op, &these, &those),
                    Compare::Eq
                        if !a.ty.has_collections() && (is_plain(&these) || is_plain(&those)) =>
                    {
                        Some(self.circuit.meet(&these, &those))
                    }
                    _ => None,
                };
                self.is_beyond_zones |= holds.is_none();
                holds.unwrap_or(Wire::FALSE)
            }
            // The search applies the conditions on time itself, once for each state.
            Kind::Judge { test, .. } if test.name == CONDITION => Wire::TRUE,
            Kind::Compare(op, a, b) => match (op, self.run(a), self.run(b)) {
                (Compare::Eq, a, b) => self.circuit.equal(&a, &b),
                (Compare::Lt, a, b) | (Compare::Gt, b, a) => self.circuit.below(&a, &b),
                (Compare::Ge, a, b) | (Compare::Le, b, a) => !self.circuit.below(&a, &b),
            },
            Kind::Contains(set, member) => {
                let (members, member) = (self.members(set), self.cases(member));
                self.circuit.meet(&member, &members)
            }
            Kind::Between(ring, elements) => {
                let rings = self.cases(ring);
                let triple =
                    Bundle::data(0, elements.iter().map(|element| self.run(element)).collect());
                let triples = self.circuit.cases(&triple);
                let between = self.combine(&rings, &triples, |ring, triple| {
                    Some(Value::Bool(
                        ring.between([0, 1, 2].map(|i| triple.as_data().1[i].as_element())),
                    ))
                });
                between.get(&Value::Bool(true)).copied().unwrap_or(Wire::FALSE)
            }
            Kind::Quantify(quantifier, binder, body) => {
                let decisive = *quantifier == Quantifier::Exists;
                let turns = self.each(binder, body);
                let decided = turns
                    .into_iter()
                    .map(|(within, value)| {
                        self.circuit.and(within, value.truth().with_sign(decisive))
                    })
                    .collect_vec();
                self.circuit.any(decided).with_sign(decisive)
            }
            _ => return self.composite(expr),
        })
    }

    /// Whether each has its sign. The second runs only if the first does.
    fn both(&mut self, a: &Expr, a_sign: bool, b: &Expr, b_sign: bool) -> Wire {
        let a = self.test(a).with_sign(a_sign);
        let b = self.under(a, b).truth().with_sign(b_sign);
        self.circuit.and(a, b)
    }

    fn combine(
        &mut self,
        a: &Cases,
        b: &Cases,
        mut apply: impl FnMut(&Value, &Value) -> Option<Value>,
    ) -> Cases {
        if a.len() * b.len() > Circuit::MAX_GATES {
            self.is_too_large = true;
            return Cases::new();
        }
        let results = a
            .iter()
            .cartesian_product(b)
            .filter_map(|((a, &x), (b, &y))| Some((apply(a, b)?, self.circuit.and(x, y))))
            .collect_vec();
        self.circuit.gather(results)
    }

    fn composite(&mut self, expr: &Expr) -> Bundle {
        match &*expr.kind {
            Kind::Const(value) => Bundle::constant(value),
            Kind::Local(id) => self.local(*id),
            Kind::Construct(variant, fields) => {
                Bundle::data(*variant, fields.iter().map(|field| self.run(field)).collect())
            }
            Kind::Field(data, variant, index) => self.run(data).field(*variant, *index),
            Kind::Judge { test, state, .. } => {
                let state = self.run(state);
                let outer = std::mem::replace(
                    &mut self.locals,
                    [(Local::STATE, state)].into_iter().collect(),
                );
                let result = self.run(&test.body);
                self.locals = outer;
                result
            }
            Kind::ToReal(clock) if clock.ty.is_real() => self.run(clock),
            Kind::ToReal(number) => {
                let real = |(n, &wire): (&Value, &Wire)| {
                    Some((Value::Real(i32::try_from(n.as_int()).map(i64::from).ok()?.into()), wire))
                };
                let reals: Option<Cases> = self.cases(number).iter().map(real).collect();
                self.is_too_large |= reals.is_none();
                Bundle::OneOf(reals.unwrap_or_default().into())
            }
            Kind::Arith(op, a, b) if a.ty.is_real() => {
                let (a, b, mut fits) = (self.cases(a), self.cases(b), true);
                let results = self.combine(&a, &b, |a, b| {
                    let result = Reading::of(a).apply(*op, Reading::of(b));
                    fits &= result.is_some() || (*op == Arith::Div && *b == Value::Real(0.into()));
                    result.map(Reading::case)
                });
                self.is_beyond_zones |= !fits;
                Bundle::OneOf(results.into())
            }
            Kind::Arith(op, a, b) => {
                let (a, b, mut overflows) = (self.cases(a), self.cases(b), false);
                let results = self.combine(&a, &b, |a, b| {
                    let result = op.apply(a.as_int(), b.as_int());
                    overflows |= result.is_none()
                        && !(matches!(op, Arith::Div | Arith::Rem) && b.as_int() == 0);
                    result.map(Value::Int)
                });
                self.is_too_large |= overflows;
                Bundle::OneOf(results.into())
            }
            Kind::If(condition, then, otherwise) => {
                let condition = self.test(condition);
                let (then, otherwise) =
                    (self.under(condition, then), self.under(!condition, otherwise));
                self.circuit.merge(condition, &then, &otherwise)
            }
            Kind::Lookup(map, key) => {
                let (map, keys) = (self.run(map), self.cases(key));
                keys.iter().fold(Bundle::Junk, |other, (key, &is_it)| {
                    self.circuit.merge(is_it, &map.entry(key), &other)
                })
            }
            Kind::Union(a, b) => {
                let (a, b) = (self.members(a), self.members(b));
                Bundle::Set(
                    self.circuit
                        .gather(a.iter().chain(&*b).map(|(member, &wire)| (member.clone(), wire)))
                        .into(),
                )
            }
            Kind::Collect(binder, body) => {
                let mut members = Vec::new();
                for (within, image) in self.each(binder, body) {
                    let (kept, cases) = (
                        self.circuit.and(within, image.is(1)),
                        self.circuit.cases(&image.field(1, 0)),
                    );
                    members.extend(
                        cases
                            .iter()
                            .map(|(member, &wire)| (member.clone(), self.circuit.and(kept, wire))),
                    );
                }
                Bundle::Set(self.circuit.gather(members).into())
            }
            Kind::Tabulate(local, body) => {
                let entries =
                    self.each(&Binder { local: local.clone(), domain: Domain::All }, body);
                let keys = self.instance.values(&local.ty).into_iter();
                Bundle::Map(Rc::new(
                    keys.zip(entries).map(|(key, (_, entry))| (key, entry)).collect(),
                ))
            }
            Kind::Prefix(..) => unreachable!("a model with sequences is declined"),
            Kind::Extreme { greatest, set, result } => {
                let members = self.members(set);
                let mut members = members.iter().collect_vec();
                if !greatest {
                    members.reverse();
                }
                let option =
                    |member: Option<&Value>| Bundle::constant(&Value::option(member.cloned()));
                let extreme = members.into_iter().fold(option(None), |so_far, (member, &wire)| {
                    self.circuit.merge(wire, &option(Some(member)), &so_far)
                });
                self.locals.insert(result.id, extreme.clone());
                extreme
            }
            Kind::Call(spec, arguments) => {
                let (spec, arguments) = (
                    spec.upgrade().expect("the model is alive"),
                    arguments.iter().map(|argument| self.run(argument)).collect(),
                );
                let mut result = Bundle::Junk;
                for (arguments, &when) in &*self.circuit.cases(&Bundle::data(0, arguments)) {
                    let fits = spec
                        .routine()
                        .params
                        .iter()
                        .zip(arguments.as_data().1)
                        .all(|(param, value)| self.instance.admits(&param.ty, value));
                    match fits.then(|| spec.call(arguments.as_data().1)) {
                        Some(Ok(value)) => {
                            result = self.circuit.merge(when, &Bundle::constant(&value), &result)
                        }
                        Some(Err(Stop::Panicked { .. })) => self.panic_if(when),
                        Some(Err(_)) => {
                            let stalls = self.stop_if(when);
                            self.stalls = self.circuit.or(self.stalls, stalls);
                        }
                        None => {}
                    }
                }
                result
            }
            Kind::Block(parts) => {
                parts.iter().fold(Bundle::data(0, vec![]), |_, part| self.run(part))
            }
            Kind::Scope(label, body) => {
                let (path, earlier) = (self.path, self.exits.len());
                let value = self.run(body);
                let exits =
                    self.exits.extract_if(earlier.., |(own, ..)| own == label).collect_vec();
                self.resume(path, earlier);
                exits.iter().fold(value, |other, (_, taken, value)| {
                    self.circuit.merge(*taken, value, &other)
                })
            }
            Kind::Exit(label, value) => {
                let value = self.run(value);
                self.exits.push((*label, std::mem::replace(&mut self.path, Wire::FALSE), value));
                Bundle::Junk
            }
            Kind::Panic(_) => {
                self.panic_if(Wire::TRUE);
                Bundle::Junk
            }
            _ => {
                self.perform(expr);
                Bundle::data(0, vec![])
            }
        }
    }

    fn perform(&mut self, statement: &Expr) {
        match &*statement.kind {
            Kind::Let(local, value) => {
                let value = self.run(value);
                self.locals.insert(local.id, value);
            }
            Kind::Assign(place, value) => {
                let value = self.run(value);
                self.write(place, &|circuit, old, here| circuit.merge(here, &value, old));
            }
            Kind::Insert(place, member) | Kind::Remove(place, member) => {
                let (cases, present) =
                    (self.cases(member), matches!(*statement.kind, Kind::Insert(..)));
                self.write(place, &|circuit, set, here| {
                    let mut members = Rc::unwrap_or_clone(circuit.members(set));
                    for (member, &is_it) in &*cases {
                        let (hit, had) = (
                            circuit.and(here, is_it),
                            members.remove(member).unwrap_or(Wire::FALSE),
                        );
                        let has =
                            if present { circuit.or(had, hit) } else { circuit.and(had, !hit) };
                        members.extend((has != Wire::FALSE).then(|| (member.clone(), has)));
                    }
                    Bundle::Set(members.into())
                });
            }
            Kind::For(binder, body, _) => drop(self.each(binder, body)),
            Kind::Require(condition, _) => {
                let condition = self.test(condition);
                self.stop_if(!condition);
            }
            _ => unreachable!("every other kind has a value"),
        }
    }

    fn panic_if(&mut self, condition: Wire) {
        let panics = self.stop_if(condition);
        self.panics = self.circuit.or(self.panics, panics);
    }

    /// Gives the condition under which it stops here.
    fn stop_if(&mut self, condition: Wire) -> Wire {
        let stops = self.circuit.and(self.path, condition);
        let stopped = self.circuit.and(self.running, stops);
        self.running = self.circuit.and(self.running, !stops);
        stopped
    }

    fn under(&mut self, condition: Wire, expr: &Expr) -> Bundle {
        let (path, earlier) = (self.path, self.exits.len());
        self.path = self.circuit.and(path, condition);
        let value = self.run(expr);
        self.resume(path, earlier);
        value
    }

    /// Goes back to an earlier path, less the exits that have been taken since.
    fn resume(&mut self, path: Wire, earlier: usize) {
        let left = self.circuit.any(self.exits[earlier..].iter().map(|(_, taken, _)| *taken));
        self.path = self.circuit.and(path, !left);
    }

    /// For each value that the binder may take: when it does, and the body's value then.
    fn each(&mut self, binder: &Binder, body: &Expr) -> Vec<(Wire, Bundle)> {
        let domain = match &binder.domain {
            Domain::All => Rc::new(
                self.instance
                    .values(&binder.local.ty)
                    .into_iter()
                    .map(|value| (value, Wire::TRUE))
                    .collect(),
            ),
            Domain::Members(set) => self.members(set),
            Domain::Range(low, end) => self.range(low, end).into(),
        };
        let turn = |(element, &within): (&Value, &Wire)| {
            self.locals.insert(binder.local.id, Bundle::constant(element));
            (within, self.under(within, body))
        };
        domain.iter().map(turn).collect()
    }

    fn range(&mut self, low: &Expr, end: &Expr) -> Cases {
        let (lows, ends) = (self.cases(low), self.cases(end));
        let (Some(low), Some(end)) = (lows.keys().next(), ends.keys().next_back()) else {
            return Cases::new();
        };
        self.is_too_large |= end.as_int().saturating_sub(low.as_int()) > MAX_RANGE;
        let (mut begun, mut ended) =
            (Wire::FALSE, self.circuit.any(ends.range(..low).map(|(_, &wire)| wire)));
        let within = |n: Value| {
            let at = |cases: &Cases| cases.get(&n).copied().unwrap_or(Wire::FALSE);
            (begun, ended) = (self.circuit.or(begun, at(&lows)), self.circuit.or(ended, at(&ends)));
            (n, self.circuit.and(begun, !ended))
        };
        (low.as_int()..end.as_int()).take(MAX_RANGE as usize).map(Value::Int).map(within).collect()
    }

    fn write(&mut self, place: &Place, change: Change) {
        let keys = place.keys().map(|key| self.cases(key)).collect_vec();
        let old = self.local(place.root.id);
        self.locals.insert(
            place.root.id,
            update(self.circuit, old, &place.path, &keys, self.path, change),
        );
    }
}

fn holds_real(case: &Value) -> bool {
    match case {
        Value::Data(_, fields) => fields.iter().any(holds_real),
        other => matches!(other, Value::Real(_)),
    }
}

fn update(
    circuit: &mut Circuit,
    mut whole: Bundle,
    path: &[Projection],
    keys: &[Rc<Cases>],
    here: Wire,
    change: Change,
) -> Bundle {
    match (path, &mut whole) {
        _ if here == Wire::FALSE => {}
        ([], _) => return change(circuit, &whole, here),
        ([Projection::Field(variant, index), rest @ ..], Bundle::Data(variants)) => {
            if let Some((_, fields)) = Rc::make_mut(variants).get_mut(variant) {
                fields[*index] = update(circuit, fields[*index].clone(), rest, keys, here, change);
            }
        }
        ([Projection::Key(_), rest @ ..], Bundle::Map(entries)) => {
            for (key, &is_it) in &*keys[0] {
                let (entry, here) = (
                    Rc::make_mut(entries).get_mut(key).expect("a map is total"),
                    circuit.and(here, is_it),
                );
                *entry = update(circuit, entry.clone(), rest, &keys[1..], here, change);
            }
        }
        _ => {}
    }
    whole
}
