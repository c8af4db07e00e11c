//! Queries over small structures, grounded to SAT. Its `Unsat` says nothing of larger ones.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use fastrand::Rng;
use itertools::Itertools;
use quorate_dsl::ir::Quantifier;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{Answer, Limits, Lit, Sat, Session, Stopped};
use crate::logic::{Op, Signature, Structure, Symbol, Term, Type, Var, Window, compute};

type Elements = SmallVec<[u32; 6]>;

/// The value of a term.
#[derive(Clone)]
enum Choice {
    Known(u32),
    /// A literal for each value, of which exactly one holds.
    OneOf(Rc<[Lit]>),
}

pub struct Finite {
    signature: Arc<Signature>,
    sat: Sat,
    window: Window,
    /// Whether each element exists. They form a prefix, so one encoding covers all smaller sizes.
    present: Vec<Vec<Lit>>,
    relations: FxHashMap<(Symbol, Elements), Lit>,
    functions: FxHashMap<(Symbol, Elements), Choice>,
    constants: FxHashMap<Var, Choice>,
    bound: Vec<(Var, Choice)>,
    /// A literal that implies each formula that has been assumed.
    assumed: FxHashMap<Term, Lit>,
    quantified: FxHashMap<(Term, Elements), Lit>,
    counted: u64,
}

impl Finite {
    pub fn new(signature: &Arc<Signature>, bounds: &[u32], window: Window, conflicts: u64) -> Self {
        let mut sat = Sat::new(conflicts);
        let mut present = Vec::new();
        for &bound in bounds {
            let exists = [sat.constant(true)]
                .into_iter()
                .chain((1..bound).map(|_| sat.fresh()))
                .collect_vec();
            exists.windows(2).for_each(|pair| sat.clause([pair[0], !pair[1]]));
            present.push(exists);
        }
        let mut finite = Self {
            signature: signature.clone(),
            sat,
            window,
            present,
            relations: FxHashMap::default(),
            functions: FxHashMap::default(),
            constants: FxHashMap::default(),
            bound: Vec::new(),
            assumed: FxHashMap::default(),
            quantified: FxHashMap::default(),
            counted: 0,
        };
        // Nothing else tells elements apart, so orders and fixed elements may follow the numbers.
        for (carrier, &bound) in signature.carriers.iter().zip(bounds) {
            for (order, (a, b)) in
                carrier.order.iter().cartesian_product((0..bound).cartesian_product(0..bound))
            {
                finite
                    .relations
                    .insert((order.clone(), smallvec![a, b]), finite.sat.constant(a < b));
            }
            for (element, index) in carrier.elements.iter().flatten().zip(0..) {
                finite.functions.insert((element.clone(), smallvec![]), Choice::Known(index));
            }
        }
        for (carrier, present) in signature.carriers.iter().zip(&finite.present) {
            present
                .iter()
                .take(carrier.fixed_size().unwrap_or(0) as usize)
                .for_each(|&e| finite.sat.clause([e]));
        }
        for (_, axiom) in &signature.axioms {
            finite.require(&mut Vec::new(), axiom, true);
        }
        finite
    }

    /// Keeps a constant among the first `count` elements, to break their symmetry.
    pub fn confine(&mut self, constant: &Term, count: usize) {
        if let Choice::OneOf(values) = self.choice(constant) {
            values.iter().skip(count).for_each(|&value| self.sat.clause([!value]));
        }
    }

    /// A model of the formula with all the elements, that agrees with some random entries.
    pub fn random_model(
        &mut self,
        formula: &Term,
        symbols: &[Symbol],
        rng: &mut Rng,
    ) -> Option<Structure> {
        let required =
            self.present.concat().into_iter().chain([self.assumption(formula)]).collect_vec();
        let (all, mut wishes) = (self.signature.clone(), Vec::new());
        let whole = Structure::new(
            self.present.iter().map(|present| present.len() as u32).collect(),
            self.window.held().collect(),
        );
        for symbol in all.carriers.iter().flat_map(|carrier| &carrier.member).chain(symbols) {
            let density = rng.f32();
            for tuple in whole.tuples(&symbol.params) {
                let key = self.key(symbol, &tuple);
                match (self.relations.get(&key), self.functions.get(&key)) {
                    (Some(holds), _) => wishes.push(holds.apply_sign(rng.f32() < density)),
                    (_, Some(Choice::OneOf(values))) => wishes.extend(rng.choice(values.iter())),
                    _ => {}
                }
            }
        }
        rng.shuffle(&mut wishes);
        wishes.truncate(24);
        while let Answer::Unsat(core) = self.sat.solve(&[&required[..], &wishes].concat()).ok()? {
            wishes.remove(core.last()?.checked_sub(required.len())?);
        }
        self.structure(symbols).ok()
    }

    fn key(&self, symbol: &Symbol, tuple: &[i128]) -> (Symbol, Elements) {
        let position = |(&ty, &value): (&Type, &i128)| {
            if ty == Type::Int { self.window.position(value) } else { value as u32 }
        };
        (symbol.clone(), symbol.params.iter().zip(tuple).map(position).collect())
    }

    fn may_hold(&self, ty: Type, position: u32) -> bool {
        ty != Type::Int || self.window.held().contains(&self.window.integer(position))
    }

    fn elements(&self, ty: Type) -> Vec<Lit> {
        match ty {
            Type::Carrier(index) => self.present[index].clone(),
            Type::Tag { variants, .. } => vec![self.sat.constant(true); variants],
            Type::Int => vec![self.sat.constant(true); self.window.size() as usize],
            Type::Bool | Type::Real => unreachable!("a truth is a literal, and reals go to Z3"),
        }
    }

    fn unknown(&mut self, ty: Type) -> Choice {
        let present = self.elements(ty);
        let value = |position| {
            if self.may_hold(ty, position) { self.sat.fresh() } else { self.sat.constant(false) }
        };
        let values = (0..present.len() as u32).map(value).collect_vec();
        self.sat.clause(values.iter().copied());
        values.iter().tuple_combinations().for_each(|(&a, &b)| self.sat.clause([!a, !b]));
        values.iter().zip(present).for_each(|(&value, exists)| self.sat.clause([!value, exists]));
        Choice::OneOf(values.into())
    }

    fn is(&self, choice: &Choice, value: u32) -> Lit {
        match choice {
            Choice::Known(known) => self.sat.constant(*known == value),
            Choice::OneOf(values) => values[value as usize],
        }
    }

    /// The values that the arguments might take together, each with when they do.
    fn arguments(&mut self, args: &[Term]) -> SmallVec<[(Elements, Lit); 1]> {
        let mut tuples: SmallVec<[(Elements, Lit); 1]> =
            smallvec![(Elements::new(), self.sat.constant(true))];
        let never = self.sat.constant(false);
        for arg in args {
            match self.choice(arg) {
                Choice::Known(value) => tuples.iter_mut().for_each(|(tuple, _)| tuple.push(value)),
                Choice::OneOf(values) => {
                    let extend =
                        |((tuple, when), (&is, value)): (&(Elements, Lit), (&Lit, u32))| {
                            (
                                tuple.iter().copied().chain([value]).collect(),
                                self.sat.all([*when, is]),
                            )
                        };
                    tuples = tuples
                        .iter()
                        .cartesian_product(values.iter().zip(0..))
                        .map(extend)
                        .filter(|(_, when)| *when != never)
                        .collect();
                }
            }
        }
        tuples
    }

    fn choice(&mut self, term: &Term) -> Choice {
        match &term.op {
            Op::Tag(_, variant) => Choice::Known(*variant as u32),
            Op::Var(var) => {
                let bound =
                    self.bound.iter().rfind(|(bound, _)| bound == var).map(|(_, choice)| choice);
                bound.or(self.constants.get(var)).cloned().unwrap_or_else(|| {
                    let choice = self.unknown(var.ty);
                    self.constants.insert(var.clone(), choice.clone());
                    choice
                })
            }
            Op::Apply(symbol) if symbol.meaning.is_none() => {
                let mut entries = Vec::new();
                for (tuple, when) in self.arguments(&term.args) {
                    let key = (symbol.clone(), tuple);
                    let entry =
                        self.functions.get(&key).cloned().unwrap_or_else(|| self.unknown(term.ty));
                    self.functions.insert(key, entry.clone());
                    entries.push((when, entry));
                }
                if let [(_, entry)] = &entries[..] {
                    return entry.clone();
                }
                let values = (0..self.elements(term.ty).len() as u32).map(|value| {
                    let ways = entries
                        .iter()
                        .map(|(when, entry)| self.sat.all([*when, self.is(entry, value)]))
                        .collect_vec();
                    self.sat.any(ways)
                });
                Choice::OneOf(values.collect())
            }
            Op::Int(_) | Op::Arith(_) | Op::Apply(_) => {
                let cases = self.number(term);
                Choice::OneOf(
                    self.window
                        .all()
                        .map(|n| cases.get(&n).copied().unwrap_or(self.sat.constant(false)))
                        .collect(),
                )
            }
            _ => unreachable!("a formula is no element"),
        }
    }

    /// The values that an integer may have, which need not be in the window, each with when it does.
    fn number(&mut self, term: &Term) -> BTreeMap<i128, Lit> {
        let function: &dyn Fn(&[i128]) -> Option<i128> = match &term.op {
            Op::Int(n) => &|_| Some(*n),
            Op::Arith(op) => &|sides| compute(*op, sides[0], sides[1]).or(Some(0)),
            Op::Apply(symbol) if let Some(meaning) = &symbol.meaning => meaning,
            _ => {
                let choice = self.choice(term);
                let cases =
                    self.window.all().zip(0..).map(|(n, position)| (n, self.is(&choice, position)));
                return cases.filter(|(_, when)| *when != self.sat.constant(false)).collect();
            }
        };
        let (operands, mut cases) =
            (term.args.iter().map(|arg| self.number(arg)).collect_vec(), BTreeMap::new());
        for choice in operands.iter().multi_cartesian_product() {
            let (values, conditions): (Vec<i128>, Vec<Lit>) = choice.into_iter().unzip();
            if let Some(result) = function(&values) {
                let (when, known) = (
                    self.sat.all(conditions),
                    cases.entry(result).or_insert(self.sat.constant(false)),
                );
                *known = self.sat.any([*known, when]);
            }
        }
        cases
    }

    fn compare(&mut self, formula: &Term) -> Lit {
        let (left, right) = (self.number(&formula.args[0]), self.number(&formula.args[1]));
        let way = |(a, when): (i128, Lit)| {
            let fitting = right.iter().filter(|(b, _)| formula.op.compares(a, **b));
            let fits = self.sat.any(fitting.map(|(_, &when)| when));
            self.sat.all([when, fits])
        };
        let ways = left.into_iter().map(way).collect_vec();
        self.sat.any(ways)
    }

    /// Visits each assignment of `vars`, with literals that say that one of its elements is absent.
    fn assignments(
        &mut self,
        vars: &[Var],
        absent: &mut Vec<Lit>,
        visit: &mut dyn FnMut(&mut Self, &mut Vec<Lit>),
    ) {
        let [var, rest @ ..] = vars else { return visit(self, absent) };
        for (exists, value) in self.elements(var.ty).into_iter().zip(0..) {
            self.bound.push((var.clone(), Choice::Known(value)));
            absent.push(!exists);
            self.assignments(rest, absent, visit);
            absent.pop();
            self.bound.pop();
        }
    }

    /// A literal that is equivalent to the formula.
    fn literal(&mut self, formula: &Term) -> Lit {
        match &formula.op {
            Op::Bool(truth) => self.sat.constant(*truth),
            Op::Not => !self.literal(&formula.args[0]),
            Op::Apply(_) if formula.spec().is_some() => {
                self.number(formula).get(&1).copied().unwrap_or(self.sat.constant(false))
            }
            Op::Apply(symbol) => {
                let mut ways = SmallVec::<[Lit; 4]>::new();
                for (tuple, when) in self.arguments(&formula.args) {
                    if !symbol
                        .params
                        .iter()
                        .zip(&tuple)
                        .all(|(&ty, &position)| self.may_hold(ty, position))
                    {
                        continue;
                    }
                    let entry = *self
                        .relations
                        .entry((symbol.clone(), tuple))
                        .or_insert_with(|| self.sat.fresh());
                    ways.push(self.sat.all([when, entry]));
                }
                self.sat.any(ways)
            }
            Op::Eq | Op::Le | Op::Lt if formula.args[0].ty == Type::Int => self.compare(formula),
            Op::Eq => match (self.choice(&formula.args[0]), self.choice(&formula.args[1])) {
                (Choice::Known(value), other) | (other, Choice::Known(value)) => {
                    self.is(&other, value)
                }
                (Choice::OneOf(a), Choice::OneOf(b)) => {
                    let ways = a.iter().zip(&*b).map(|(&a, &b)| self.sat.all([a, b])).collect_vec();
                    self.sat.any(ways)
                }
            },
            Op::Quantifier(quantifier, vars) => {
                self.quantifier(formula, *quantifier == Quantifier::Forall, vars)
            }
            op => {
                let parts: SmallVec<[Lit; 4]> =
                    formula.args.iter().map(|arg| self.literal(arg)).collect();
                match (op, &parts[..]) {
                    (Op::And, _) => self.sat.all(parts),
                    (Op::Or, _) => self.sat.any(parts),
                    (Op::Implies, &[a, b]) => self.sat.any([!a, b]),
                    (Op::Iff, &[a, b]) => self.sat.ite(a, b, !b),
                    (Op::Ite, &[c, a, b]) => self.sat.ite(c, a, b),
                    _ => unreachable!("it is a connective"),
                }
            }
        }
    }

    fn quantifier(&mut self, formula: &Term, universal: bool, vars: &[Var]) -> Lit {
        let known = |var: &Var| {
            if let Choice::Known(value) = self.choice(&var.term()) { Some(value) } else { None }
        };
        let key = formula
            .free
            .iter()
            .map(known)
            .collect::<Option<Elements>>()
            .map(|values| (formula.clone(), values));
        if let Some(&cached) = key.as_ref().and_then(|key| self.quantified.get(key)) {
            return cached;
        }
        let mut instances = Vec::new();
        self.assignments(vars, &mut Vec::new(), &mut |this, absent| {
            let body = this.literal(&formula.args[0]).apply_sign(universal);
            instances.push(this.sat.any(absent.iter().copied().chain([body])));
        });
        let result = self.sat.all(instances).apply_sign(universal);
        self.quantified.extend(key.map(|key| (key, result)));
        result
    }

    /// Adds clauses which say that one of `unless` holds, or the formula has this sign.
    fn require(&mut self, unless: &mut Vec<Lit>, formula: &Term, sign: bool) {
        let is_outermost = self.bound.iter().all(|(_, choice)| matches!(choice, Choice::OneOf(_)));
        let depth = unless.len();
        match (&formula.op, sign) {
            (Op::Not, _) => self.require(unless, &formula.args[0], !sign),
            (Op::And, true) | (Op::Or, false) => {
                formula.args.iter().for_each(|arg| self.require(unless, arg, sign))
            }
            (Op::Implies, false) => {
                self.require(unless, &formula.args[0], true);
                self.require(unless, &formula.args[1], false);
            }
            (Op::Quantifier(quantifier, vars), _)
                if (*quantifier == Quantifier::Forall) == sign =>
            {
                self.assignments(vars, unless, &mut |this, unless| {
                    this.require(unless, &formula.args[0], sign)
                });
            }
            (Op::Quantifier(_, vars), _) if is_outermost => {
                let outer = self.bound.len();
                for var in vars {
                    let witness = self.unknown(var.ty);
                    self.bound.push((var.clone(), witness));
                }
                self.require(unless, &formula.args[0], sign);
                self.bound.truncate(outer);
            }
            (Op::Iff, _) => {
                let (a, b) = (
                    self.literal(&formula.args[0]),
                    self.literal(&formula.args[1]).apply_sign(sign),
                );
                self.sat.clause(unless.iter().copied().chain([a, !b]));
                self.sat.clause(unless.iter().copied().chain([!a, b]));
            }
            _ => {
                self.disjuncts(formula, sign, is_outermost, unless);
                self.sat.clause(unless.iter().copied());
                unless.truncate(depth);
            }
        }
    }

    fn disjuncts(&mut self, formula: &Term, sign: bool, is_outermost: bool, clause: &mut Vec<Lit>) {
        match (&formula.op, sign) {
            _ if clause.last() == Some(&self.sat.constant(true)) => {}
            (Op::Not, _) => self.disjuncts(&formula.args[0], !sign, is_outermost, clause),
            (Op::Or, true) | (Op::And, false) => {
                formula.args.iter().for_each(|arg| self.disjuncts(arg, sign, is_outermost, clause));
            }
            (Op::Implies, true) => {
                self.disjuncts(&formula.args[0], false, is_outermost, clause);
                self.disjuncts(&formula.args[1], true, is_outermost, clause);
            }
            (Op::And | Op::Or | Op::Implies | Op::Quantifier(..), _) if is_outermost => {
                let chosen = self.sat.fresh();
                self.require(&mut vec![!chosen], formula, sign);
                clause.push(chosen);
            }
            _ => clause.push(self.literal(formula).apply_sign(sign)),
        }
    }

    fn assumption(&mut self, formula: &Term) -> Lit {
        if let Some(&known) = self.assumed.get(formula) {
            return known;
        }
        let selector = self.sat.fresh();
        self.require(&mut vec![!selector], formula, true);
        self.assumed.insert(formula.clone(), selector);
        selector
    }
}

impl Session for Finite {
    fn take_work(&mut self) -> u64 {
        let work = self.sat.work();
        10_000 + work.saturating_sub(std::mem::replace(&mut self.counted, work))
    }

    fn check(&mut self, assumptions: &[Term], limits: &Limits) -> Result<Answer, Stopped> {
        let mut literals = assumptions.iter().map(|formula| self.assumption(formula)).collect_vec();
        let beyond = self
            .present
            .iter()
            .zip(&limits.sizes)
            .filter_map(|(present, &size)| present.get(size as usize));
        literals.extend(beyond.map(|&exists| !exists));
        Ok(match self.sat.solve(&literals)? {
            Answer::Unsat(core) => {
                Answer::Unsat(core.into_iter().filter(|&i| i < assumptions.len()).collect())
            }
            Answer::Sat => Answer::Sat,
        })
    }

    fn structure(&mut self, symbols: &[Symbol]) -> Result<Structure, Stopped> {
        let size = |present: &Vec<Lit>| {
            present.iter().filter(|&&exists| self.sat.value(exists)).count() as u32
        };
        let mut structure =
            Structure::new(self.present.iter().map(size).collect(), self.window.held().collect());
        for symbol in self.signature.symbols().chain(symbols) {
            for tuple in structure.tuples(&symbol.params) {
                let key = self.key(symbol, &tuple);
                let value = match (self.relations.get(&key), self.functions.get(&key)) {
                    (Some(&holds), _) => self.sat.value(holds).into(),
                    (_, Some(Choice::Known(value))) => (*value).into(),
                    (_, Some(Choice::OneOf(values))) => {
                        let position =
                            values.iter().take_while(|&&v| !self.sat.value(v)).count() as u32;
                        if symbol.result == Type::Int {
                            self.window.integer(position)
                        } else {
                            position.into()
                        }
                    }
                    _ => 0,
                };
                structure.set(symbol, tuple, value);
            }
        }
        Ok(structure)
    }
}
