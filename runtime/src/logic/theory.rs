//! What is known of specs and lemmas, and the instances of it that a query is given.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use quorate_dsl::ir::{Arith, Quantifier, Spec};

use super::{Op, Structure, Symbol, Term, Type, Var};

const MAX_INSTANCES: usize = 200;

#[derive(Clone, Default)]
pub struct Theory {
    /// Each after those that it calls, unless they call it too.
    pub functions: Vec<Function>,
    /// All are proved, and each after those that it uses.
    pub lemmas: Vec<Claim>,
}

#[derive(Clone)]
pub struct Function {
    pub spec: Arc<Spec>,
    pub symbol: Symbol,
    /// If it may panic: where it does not.
    pub returns: Option<Symbol>,
    /// The same for functions that call each other.
    pub group: usize,
    /// The positions of all that it calls, directly or not.
    pub callees: Vec<usize>,
    pub vars: Vec<Var>,
    /// It is zero or false outside the types of the parameters.
    pub value: Term,
    pub measure: Vec<Term>,
    /// That each call in its group lowers the measure.
    pub descends: Term,
    /// That it does not panic, if those calls do not.
    pub safe: Term,
    /// That its result is of its type.
    pub range: Term,
    /// Whether the solver has shown that it terminates, and all that it calls.
    pub terminates: bool,
}

/// `∀ vars, body`
#[derive(Clone)]
pub struct Rule {
    pub vars: Vec<Var>,
    pub body: Term,
}

/// A fact about all arguments of a function.
#[derive(Clone)]
pub struct Claim {
    pub name: &'static str,
    pub doc: &'static str,
    /// What stands for the arguments that hold collections.
    pub symbols: Vec<Symbol>,
    /// One for each shape of the other arguments.
    pub cases: Vec<Rule>,
}

/// A way to prove a rule: assume it wherever the measure is lower, unless that is empty.
#[derive(Clone)]
pub struct Induction {
    pub measure: Vec<Term>,
    pub unfoldings: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Origin {
    Unfolding(usize),
    Range(usize),
    Value(usize),
    /// By its position among the cases of all lemmas.
    Lemma(usize),
    Hypothesis,
}

/// `formula` is `∀ bound, rule(arguments)`.
pub struct Instance {
    pub formula: Term,
    pub origin: Origin,
    pub bound: Vec<Var>,
    pub arguments: Vec<Term>,
}

/// That `lower` is below `upper` in lexicographic order, at a part of `upper` that is not negative.
pub fn descends(lower: &[Term], upper: &[Term]) -> Term {
    lower.iter().zip(upper).rev().fold(Term::bool(false), |later, (lower, upper)| {
        Term::int(0).at_most(upper).and(&lower.below(upper)).or(&lower.equals(upper).and(&later))
    })
}

impl Rule {
    pub fn formula(&self) -> Term {
        if self.vars.is_empty() {
            return self.body.clone();
        }
        Term::raw(Op::Quantifier(Quantifier::Forall, self.vars.clone()), vec![self.body.clone()])
    }

    pub fn at(&self, arguments: &[Term]) -> Term {
        self.body
            .instantiate(&self.vars.iter().cloned().zip(arguments.iter().cloned()).collect_vec())
    }

    /// The arguments may have the variables of any quantifier, even of one in the rule.
    fn instance(&self, origin: Origin, arguments: &[Term]) -> Instance {
        let free = arguments.iter().flat_map(|argument| &argument.free).unique();
        let (renaming, bound): (Vec<_>, Vec<_>) = free
            .map(|var| (var, var.fresh_copy()))
            .map(|(old, new)| ((old.clone(), new.term()), new))
            .unzip();
        let arguments =
            arguments.iter().map(|argument| argument.instantiate(&renaming)).collect_vec();
        Instance {
            formula: Self { vars: bound.clone(), body: self.at(&arguments) }.formula(),
            origin,
            bound,
            arguments,
        }
    }

    /// Values for the variables that make some of the rule's calls into some of these.
    fn matches(&self, calls: &IndexSet<Term>) -> Vec<Vec<Option<Term>>> {
        let triggers = self.body.calls().sorted_by_key(|call| call.size).collect_vec();
        let from = |first: usize| {
            self.matches_in_order(triggers[first..].iter().chain(&triggers[..first]), calls)
        };
        (0..triggers.len().max(1)).flat_map(from).unique().collect()
    }

    /// Each variable gets its values from the first of the triggers that has it.
    fn matches_in_order<'t>(
        &self,
        triggers: impl Iterator<Item = &'t Term>,
        calls: &IndexSet<Term>,
    ) -> Vec<Vec<Option<Term>>> {
        let (mut matches, mut covered) = (vec![vec![None; self.vars.len()]], Vec::new());
        for trigger in triggers {
            let solutions = trigger
                .args
                .iter()
                .enumerate()
                .filter_map(|(position, pattern)| Some((position, self.solve(pattern)?)));
            let solutions = solutions.filter(|(_, (var, _))| !covered.contains(var)).collect_vec();
            if solutions.is_empty() {
                continue;
            }
            covered.extend(solutions.iter().map(|(_, (var, _))| *var));
            let extend = |(known, call): (&Vec<Option<Term>>, &Term)| {
                let mut values = known.clone();
                for &(position, (var, offset)) in &solutions {
                    let argument = &call.args[position];
                    values[var] = Some(if offset == 0 {
                        argument.clone()
                    } else {
                        argument.arith(Arith::Sub, &Term::int(offset))
                    });
                }
                values
            };
            let fitting = calls.iter().filter(|call| call.op == trigger.op);
            matches =
                matches.iter().cartesian_product(fitting).map(extend).take(MAX_INSTANCES).collect();
        }
        matches
    }

    /// A pattern as one of the variables plus a constant.
    fn solve(&self, pattern: &Term) -> Option<(usize, i128)> {
        let (base, offset) = match (&pattern.op, pattern.args.last().map(|last| &last.op)) {
            (Op::Arith(Arith::Add), Some(Op::Int(n))) => (&pattern.args[0], *n),
            (Op::Arith(Arith::Sub), Some(Op::Int(n))) => (&pattern.args[0], n.checked_neg()?),
            _ => (pattern, 0),
        };
        Some((self.vars.iter().position(|var| var.term() == *base)?, offset))
    }
}

impl Function {
    /// Whether it returns for all arguments. Only then does a solver get its equation.
    pub fn is_established(&self) -> bool {
        self.terminates && self.returns.is_none()
    }

    /// The value of one that may panic can be outside its type.
    pub fn has_range(&self) -> bool {
        !self.range.is(true) && self.returns.is_none()
    }

    pub fn call(&self) -> Term {
        self.symbol.apply(self.vars.iter().map(Var::term))
    }

    pub fn rule(&self, body: &Term) -> Rule {
        Rule { vars: self.vars.clone(), body: body.clone() }
    }

    pub fn unfolding(&self) -> Rule {
        self.rule(&self.call().equals(&self.value))
    }

    pub fn measure_at(&self, arguments: &[Term]) -> Vec<Term> {
        self.measure.iter().map(|part| self.rule(part).at(arguments)).collect()
    }
}

impl Induction {
    pub fn none() -> Self {
        Self { measure: Vec::new(), unfoldings: Theory::UNFOLDINGS }
    }

    /// The rule at every lower measure than it has at these arguments.
    pub fn hypothesis(&self, rule: &Rule, arguments: &[Term]) -> Option<Rule> {
        let here = self
            .measure
            .iter()
            .map(|part| Rule { body: part.clone(), ..rule.clone() }.at(arguments))
            .collect_vec();
        let body = Term::raw(Op::Implies, vec![descends(&self.measure, &here), rule.body.clone()]);
        (!self.measure.is_empty()).then(|| Rule { vars: rule.vars.clone(), body })
    }
}

impl Theory {
    /// How deep a query about a protocol has its specs unfolded.
    pub const UNFOLDINGS: usize = 2;

    pub fn is_empty(&self) -> bool {
        self.functions.is_empty() && self.lemmas.is_empty()
    }

    pub fn position(&self, call: &Term) -> Option<usize> {
        self.functions.iter().position(|function| Some(&function.symbol) == call.spec())
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.lemmas.iter().flat_map(|lemma| &lemma.cases)
    }

    /// `hypothesis` is one of induction, with the arguments that it is to prove the rule at.
    pub fn instances(
        &self,
        formulas: &[Term],
        hypothesis: Option<(&Rule, &[Term])>,
        unfoldings: usize,
    ) -> Vec<Instance> {
        let mut calls: IndexSet<Term> = formulas.iter().flat_map(Term::calls).collect();
        let mut instances = IndexMap::new();
        let mut done = 0;
        for round in 0..=unfoldings {
            let (known, mut wanted) = (calls.len(), Vec::new());
            for (call, index) in
                calls[done..].iter().filter_map(|call| Some((call, self.position(call)?)))
            {
                let function = &self.functions[index];
                wanted.extend(function.has_range().then(|| {
                    (function.rule(&function.range), Origin::Range(index), call.args.clone())
                }));
                match value_of(call).filter(|_| function.is_established()) {
                    Some(body) => wanted.push((
                        Rule { vars: vec![], body },
                        Origin::Value(index),
                        vec![call.clone()],
                    )),
                    None if function.is_established() && round < unfoldings => wanted.push((
                        function.unfolding(),
                        Origin::Unfolding(index),
                        call.args.clone(),
                    )),
                    None => {}
                }
            }
            for (index, rule) in self.rules().enumerate().filter(|_| round < 2) {
                for values in rule.matches(&calls) {
                    let own = values
                        .into_iter()
                        .zip(&rule.vars)
                        .map(|(value, var)| value.unwrap_or(var.term()));
                    wanted.push((rule.clone(), Origin::Lemma(index), own.collect()));
                }
            }
            if let Some((rule, here)) = hypothesis {
                let lowered = |position: usize| {
                    let mut values = vec![None; here.len()];
                    values[position] = Some(here[position].arith(Arith::Sub, &Term::int(1)));
                    values
                };
                for values in rule
                    .matches(&calls)
                    .into_iter()
                    .chain(here.iter().positions(|term| term.ty == Type::Int).map(lowered))
                {
                    let own = values
                        .into_iter()
                        .zip(here)
                        .map(|(value, same)| value.unwrap_or(same.clone()))
                        .collect_vec();
                    wanted.extend((own != here).then(|| (rule.clone(), Origin::Hypothesis, own)));
                }
            }
            for (rule, origin, arguments) in wanted {
                if instances.len() < MAX_INSTANCES
                    && !instances.contains_key(&(origin, arguments.clone()))
                {
                    let instance = rule.instance(origin, &arguments);
                    calls.extend(instance.formula.calls());
                    instances.insert((origin, arguments), instance);
                }
            }
            done = known;
        }
        instances.into_values().collect()
    }
}

/// That a call of which every argument is known has the value that it does.
fn value_of(call: &Term) -> Option<Term> {
    let is_known =
        |term: &Term| matches!(term.op, Op::Int(_) | Op::Arith(_)) || term.spec().is_some();
    let evaluate = |call: &Term| {
        let arguments =
            call.args.iter().map(|argument| Structure::default().eval(argument, &mut Vec::new()));
        call.spec()?.meaning.as_ref()?(&arguments.collect_vec())
    };
    let is_exact = |term: &Term| match term.op {
        Op::Arith(op) => {
            let [a, b] =
                [0, 1].map(|side| Structure::default().eval(&term.args[side], &mut Vec::new()));
            super::compute(op, a, b).is_some()
        }
        _ => term.spec().is_none() || evaluate(term).is_some(),
    };
    let parts = call.subterms();
    (parts.iter().all(is_known) && parts.iter().all(is_exact))
        .then(|| evaluate(call).map(|value| has_value(call, value)))?
}

pub fn has_value(call: &Term, value: i128) -> Term {
    if call.ty == Type::Bool { call.with_sign(value != 0) } else { call.equals(&Term::int(value)) }
}
