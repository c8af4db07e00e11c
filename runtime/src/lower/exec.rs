//! Symbolic execution. Both sides of a branch run, and each write is made under its condition.

use std::mem;

use quorate_dsl::ir::{
    Arith, Binder, Compare, Domain, Expr, Kind, Label, Local, Place, Projection, Quantifier, Span,
    Ty,
};
use rustc_hash::FxHashMap;

use super::symbolic::{Key, Symbolic};
use super::{Definition, Layout, lengths};
use crate::logic::{Op, Signature, Symbol, Term, Type, Var, throughout};

/// A value that is larger gets a name, so that a run of branches cannot double it each time.
const NAMING_SIZE: u32 = 100;

/// The largest formula, written out, that one expression may become.
pub const MAX_SIZE: u32 = 100_000;

/// What a run meets on its way, in order.
pub enum Event {
    /// The step does not exist unless this holds.
    Assume(Term),
    /// It panics unless this holds.
    Assert(Term),
}

/// One conjunct of the condition under which the present code runs.
struct Condition {
    /// When it came into force. One that is older than a variable does not guard writes to it.
    time: usize,
    holds: Term,
    /// For a scope, whose condition is that it has not been left: the ways in which it was.
    scope: Option<(Label, Vec<(Term, Symbolic)>)>,
}

pub struct Executor<'a> {
    pub(super) signature: &'a Signature,
    /// With the time of each declaration.
    pub(super) locals: FxHashMap<usize, (Symbolic, usize)>,
    path: Vec<Condition>,
    /// What every step has required by now.
    required: Vec<Term>,
    clock: usize,
    pub events: Vec<Event>,
    /// Whether large values may be named here: in a step, and outside any binder.
    pub may_name: bool,
    pub definitions: Vec<Definition>,
    /// The results of `max` and `min`, which the step guesses and then checks.
    pub choices: Vec<(usize, Layout)>,
    /// An expression that grew too large. The results mean nothing then.
    pub oversized: Option<Span>,
    /// A condition that could not be followed through a delay. The same goes for it.
    pub erratic: Option<Span>,
    /// A group of specs and a measure. It then asserts that their calls lower it, and nothing else.
    pub descent: Option<(usize, Vec<Term>)>,
}

type Change<'a> = &'a dyn Fn(&Symbolic, &Term) -> Symbolic;

impl<'a> Executor<'a> {
    pub fn new(
        signature: &'a Signature,
        locals: impl IntoIterator<Item = (usize, Symbolic)>,
    ) -> Self {
        Self {
            signature,
            locals: locals.into_iter().map(|(id, value)| (id, (value, 0))).collect(),
            path: Vec::new(),
            required: Vec::new(),
            clock: 0,
            events: Vec::new(),
            may_name: false,
            definitions: Vec::new(),
            choices: Vec::new(),
            oversized: None,
            erratic: None,
            descent: None,
        }
    }

    pub fn local(&self, id: usize) -> Symbolic {
        self.locals.get(&id).map_or(Symbolic::Junk, |(value, _)| value.clone())
    }

    pub fn test(&mut self, expr: &Expr) -> Term {
        self.run(expr).truth()
    }

    pub fn run(&mut self, expr: &Expr) -> Symbolic {
        if self.oversized.is_some() || self.path.iter().any(|condition| condition.holds.is(false)) {
            return Symbolic::Junk;
        }
        let value = match (self.scalar(expr), &*expr.kind) {
            (Symbolic::Scalar(test), Kind::Compare(_, a, b))
                if lengths::is_length(a) || lengths::is_length(b) =>
            {
                Symbolic::Scalar(lengths::settled(test, &self.known()))
            }
            (Symbolic::Scalar(length), _) if lengths::is_length(expr) => {
                Symbolic::Scalar(lengths::narrowed(&length, &self.known()))
            }
            (value, _) => value,
        };
        if matches!(&value, Symbolic::Scalar(term) if term.size > MAX_SIZE) {
            self.oversized = Some(expr.span);
        }
        value
    }

    fn scalar(&mut self, expr: &Expr) -> Symbolic {
        let signature = self.signature;
        Symbolic::Scalar(match &*expr.kind {
            Kind::Is(data, variant) => self.run(data).is(*variant),
            Kind::Not(a) => !self.test(a),
            Kind::And(a, b) | Kind::Or(a, b) | Kind::Implies(a, b) => {
                let a = self.test(a);
                let b = self
                    .under(a.with_sign(!matches!(*expr.kind, Kind::Or(..))), |this| this.test(b));
                match *expr.kind {
                    Kind::And(..) => a.and(&b),
                    Kind::Or(..) => a.or(&b),
                    _ => a.implies(&b),
                }
            }
            Kind::Compare(op, left, right) => match (op, self.run(left), self.run(right)) {
                (Compare::Eq, a, b) => a.equals(&b),
                (Compare::Lt, a, b) | (Compare::Gt, b, a) => {
                    signature.precedes(&left.ty, &a, &b, true)
                }
                (Compare::Le, a, b) | (Compare::Ge, b, a) => {
                    signature.precedes(&left.ty, &a, &b, false)
                }
            },
            Kind::Arith(op, left, right) => match (self.run(left), self.run(right)) {
                (Symbolic::Scalar(a), Symbolic::Scalar(b)) => arithmetic(*op, &a, &b, &left.ty),
                _ => return Symbolic::Junk,
            },
            Kind::Throughout { instant, until, body, .. } => {
                let Symbolic::Scalar(until) = self.run(until) else { return Symbolic::Junk };
                let var = Var::new("", signature.scalar(&instant.ty), None);
                let key = Key { shape: Symbolic::Scalar(var.term()), vars: vec![var.clone()] };
                let body = self.for_any(instant, &key, &Term::bool(true), |this| this.test(body));
                throughout(&var, &until, &body).unwrap_or_else(|| {
                    self.erratic = Some(expr.span);
                    Term::bool(false)
                })
            }
            Kind::Judge { test, state, on_panic } => {
                let mut inner = Executor::new(signature, [(Local::STATE, self.run(state))]);
                let (holds, safe) = (inner.test(&test.body), safety(&inner.events));
                self.oversized = self.oversized.or(inner.oversized);
                match on_panic {
                    Some(truth) => safe.ite(&holds, &Term::bool(*truth)),
                    None => {
                        self.events.push(Event::Assert(self.since(0).implies(&safe)));
                        holds
                    }
                }
            }
            Kind::Contains(set, member) => {
                signature.contains(&set.ty, &self.run(set), &self.run(member))
            }
            Kind::Between(ring, elements) => self
                .run(ring)
                .lookup(&Symbolic::tuple(elements.iter().map(|e| self.run(e)).collect()))
                .truth(),
            Kind::Quantify(quantifier, binder, body) => {
                let cases = self.cases(binder, expr.span).into_iter().map(|(key, within)| {
                    let body = self.for_any(&binder.local, &key, &within, |this| this.test(body));
                    let body = if *quantifier == Quantifier::Forall {
                        within.implies(&body)
                    } else {
                        within.and(&body)
                    };
                    Term::quantify(*quantifier, &key.vars, &body)
                });
                if *quantifier == Quantifier::Forall { Term::all(cases) } else { Term::any(cases) }
            }
            _ => return self.composite(expr),
        })
    }

    fn composite(&mut self, expr: &Expr) -> Symbolic {
        let signature = self.signature;
        match &*expr.kind {
            Kind::Const(value) => signature.constant(&expr.ty, value),
            Kind::Local(id) => self.local(*id),
            // An integer becomes a real only when it meets one, so integer time needs none.
            Kind::ToReal(number) => self.run(number),
            Kind::Construct(variant, fields) => {
                let fields = fields.iter().map(|field| self.run(field)).collect();
                expr.ty
                    .as_data()
                    .map_or(Symbolic::Junk, |data| signature.construct(data, *variant, fields))
            }
            Kind::Field(data, variant, index) => self.run(data).field(*variant, *index),
            Kind::Lookup(map, key) => self.run(map).lookup(&self.run(key)),
            Kind::If(condition, then, otherwise) => {
                let condition = self.test(condition);
                let then = self.under(condition.clone(), |this| this.run(then));
                let otherwise = self.under(!condition.clone(), |this| this.run(otherwise));
                Symbolic::merge(&condition, &then, &otherwise)
            }
            Kind::Union(a, b) => {
                let (a, b) = (self.run(a), self.run(b));
                a.map_rows(|key, had| Symbolic::Scalar(had.truth().or(&b.lookup(key).truth())))
            }
            Kind::Prefix(seq, length) => self.run(seq).with_field(0, 0, self.run(length)),
            Kind::Collect(binder, body) => self.collect(binder, body, expr),
            Kind::Tabulate(local, body) => {
                Symbolic::table(signature.keys(&local.ty, &local.name, None), |key| {
                    self.for_any(local, key, &Term::bool(true), |this| this.run(body))
                })
            }
            Kind::Extreme { greatest, set, result } => self.extreme(*greatest, set, result),
            Kind::Block(parts) => parts.iter().fold(Symbolic::unit(), |_, part| self.run(part)),
            Kind::Scope(label, body) => {
                self.enter(Term::bool(true), Some((*label, Vec::new())));
                let value = self.run(body);
                let (_, exits) =
                    self.path.pop().and_then(|condition| condition.scope).expect("it was entered");
                exits
                    .iter()
                    .rev()
                    .fold(value, |later, (taken, value)| Symbolic::merge(taken, value, &later))
            }
            Kind::Exit(label, value) => {
                let value = self.run(value);
                let is_target =
                    |c: &Condition| c.scope.as_ref().is_some_and(|(own, _)| own == label);
                let position =
                    self.path.iter().rposition(is_target).expect("an exit is in its scope");
                let taken = self.since(self.path[position].time);
                let target = &mut self.path[position];
                target.holds = target.holds.and(&!taken.clone());
                target.scope.as_mut().expect("it is a scope").1.push((taken, value));
                Symbolic::Junk
            }
            Kind::Call(spec, arguments) => self.call(spec, arguments),
            Kind::Panic(_) => {
                self.events.push(if self.descent.is_some() {
                    Event::Assume
                } else {
                    Event::Assert
                }(!self.since(0)));
                Symbolic::Junk
            }
            _ => {
                self.perform(expr);
                Symbolic::unit()
            }
        }
    }

    fn perform(&mut self, statement: &Expr) {
        match &*statement.kind {
            Kind::Let(local, value) => {
                let value = self.run(value);
                let value = self.named(&value);
                self.locals.insert(local.id, (value, self.clock));
            }
            Kind::Assign(place, value) => {
                let value = self.run(value);
                self.write(place, &|old, here| Symbolic::merge(here, &value, old));
            }
            Kind::Insert(place, member) | Kind::Remove(place, member) => {
                let (member, present) =
                    (self.run(member), Term::bool(matches!(*statement.kind, Kind::Insert(..))));
                self.write(place, &|set, here| {
                    set.map_rows(|key, had| {
                        Symbolic::Scalar(here.and(&key.equals(&member)).ite(&present, &had.truth()))
                    })
                });
            }
            Kind::For(binder, body, effects) => self.repeat(binder, body, effects, statement.span),
            Kind::Require(condition, _) => {
                let condition = self.test(condition);
                self.assume(&condition);
            }
            _ => unreachable!("every other kind has a value"),
        }
    }

    fn assume(&mut self, condition: &Term) {
        let fact = self.since(0).implies(condition);
        self.required.extend_from_slice(fact.operands(&Op::And));
        self.events.push(Event::Assume(fact));
    }

    /// Facts that hold wherever the present code runs.
    fn known(&self) -> Vec<Term> {
        [&self.required, self.since(0).operands(&Op::And)].concat()
    }

    fn enter(&mut self, holds: Term, scope: Option<(Label, Vec<(Term, Symbolic)>)>) {
        self.clock += 1;
        self.path.push(Condition { time: self.clock, holds, scope });
    }

    fn under<T>(&mut self, condition: Term, run: impl FnOnce(&mut Self) -> T) -> T {
        self.enter(condition, None);
        let result = run(self);
        self.path.pop();
        result
    }

    pub(super) fn since(&self, time: usize) -> Term {
        Term::all(self.path.iter().filter(|c| c.time > time).map(|c| c.holds.clone()))
    }

    fn write(&mut self, place: &Place, change: Change) {
        let Some((old, declared)) = self.locals.get(&place.root.id).cloned() else { return };
        let new = self.update(&old, &place.path, &self.since(declared), change);
        let new = self.named(&new);
        self.locals.insert(place.root.id, (new, declared));
    }

    fn update(
        &mut self,
        old: &Symbolic,
        path: &[Projection],
        here: &Term,
        change: Change,
    ) -> Symbolic {
        match path {
            _ if here.is(false) => old.clone(),
            [] => change(old, here),
            [Projection::Field(variant, index), rest @ ..] => old.with_field(
                *variant,
                *index,
                self.update(&old.field(*variant, *index), rest, here, change),
            ),
            [Projection::Key(key), rest @ ..] => {
                let key = self.run(key);
                old.map_rows(|any, entry| {
                    self.update(&entry, rest, &here.and(&any.equals(&key)), change)
                })
            }
        }
    }

    fn named(&mut self, value: &Symbolic) -> Symbolic {
        if !self.may_name {
            return value.clone();
        }
        value.map_terms(&mut |term| {
            if term.size <= NAMING_SIZE {
                return term.clone();
            }
            let symbol =
                Symbol::new("interim", term.free.iter().map(|var| var.ty).collect(), term.ty);
            let definition = Definition { symbol, vars: term.free.clone(), value: term.clone() };
            self.events.push(Event::Assume(definition.formula()));
            let name = definition.symbol.apply(term.free.iter().map(Var::term));
            self.definitions.push(definition);
            name
        })
    }

    /// Generic elements that cover a binder's domain, each with the condition that it is in it.
    pub(super) fn cases(&mut self, binder: &Binder, span: Span) -> Vec<(Key, Term)> {
        let (signature, ty) = (self.signature, &binder.local.ty);
        let within: Box<dyn Fn(&Symbolic) -> Term> = match &binder.domain {
            Domain::All => Box::new(|_| Term::bool(true)),
            Domain::Members(set) => {
                let members = self.run(set);
                Box::new(move |x| signature.contains(&set.ty, &members, x))
            }
            Domain::Range(low, end) => {
                let (low, end) = (self.run(low), self.run(end));
                Box::new(move |x| {
                    signature
                        .precedes(ty, &low, x, false)
                        .and(&signature.precedes(ty, x, &end, true))
                })
            }
        };
        let keys = signature.keys(ty, &binder.local.name, Some(span));
        keys.into_iter()
            .map(|key| (within(&key.shape), key))
            .map(|(within, key)| (key, within))
            .collect()
    }

    /// Runs code for a generic element. It panics if it does for any.
    pub(super) fn for_any<T>(
        &mut self,
        local: &Local,
        key: &Key,
        within: &Term,
        run: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let (outer, may_name) =
            (mem::take(&mut self.events), mem::replace(&mut self.may_name, false));
        self.locals.insert(local.id, (key.shape.clone(), self.clock));
        let result = self.under(within.clone(), run);
        let safe = safety(&mem::replace(&mut self.events, outer));
        self.events.push(Event::Assert(Term::forall(&key.vars, &safe)));
        self.may_name = may_name;
        result
    }

    fn collect(&mut self, binder: &Binder, body: &Expr, whole: &Expr) -> Symbolic {
        let mut images = Vec::new();
        for (key, within) in self.cases(binder, whole.span) {
            let image = self.for_any(&binder.local, &key, &within, |this| this.run(body));
            images.push((key.vars, within.and(&image.is(1)), image.field(1, 0)));
        }
        let Some(element) = whole.ty.element() else { return Symbolic::Junk };
        Symbolic::table(self.signature.keys(&element, "", None), |member| {
            Symbolic::Scalar(Term::any(images.iter().map(|(vars, kept, image)| {
                Term::exists_solved(vars, &kept.and(&member.shape.equals(image)))
            })))
        })
    }

    fn extreme(&mut self, greatest: bool, set: &Expr, result: &Local) -> Symbolic {
        let (members, layout) =
            (self.run(set), Layout::new(self.signature, &result.ty, &result.name));
        let (found, best) = (layout.value.is(1), layout.value.field(1, 0));
        let element = result.ty.optional().expect("the result is an option");
        self.assume(&found.implies(&members.lookup(&best).truth()));
        for Key { shape, vars } in members.keys() {
            let (low, high) = if greatest { (&shape, &best) } else { (&best, &shape) };
            let bounded = found.and(&self.signature.precedes(element, low, high, false));
            self.assume(&Term::forall(&vars, &members.lookup(&shape).truth().implies(&bounded)));
        }
        self.choices.push((result.id, layout.clone()));
        layout.value
    }
}

/// That no assertion fails before the step is refused.
pub fn safety(events: &[Event]) -> Term {
    events.iter().rev().fold(Term::bool(true), |rest, event| match event {
        Event::Assume(condition) => condition.implies(&rest),
        Event::Assert(condition) => condition.and(&rest),
    })
}

/// Rust's division truncates, and the logic's is Euclidean. They agree unless `a` is negative.
fn arithmetic(op: Arith, a: &Term, b: &Term, ty: &Ty) -> Term {
    let direct =
        a.widened(if op == Arith::Div && ty.is_real() { Type::Real } else { a.ty }).arith(op, b);
    if !matches!((op, ty), (Arith::Div | Arith::Rem, Ty::Int(int)) if int.is_signed()) {
        return direct;
    }
    let zero = Term::int(0);
    zero.at_most(a).ite(&direct, &zero.arith(Arith::Sub, &zero.arith(Arith::Sub, a).arith(op, b)))
}
