//! What the arguments of a step can hold, when it is not refused.

use std::collections::BTreeSet;

use itertools::Itertools;
use quorate_dsl::ir::{Rational, Ty, Value};
use quorate_dsl::options::Solver;

use super::readings::Reading;
use super::universe;
use crate::budget::Budget;
use crate::logic::{Linear, Op, Term, Type};
use crate::lower::{Grounding, Layout, Step, System};
use crate::solver::{Answer, Oracle, Smt};

/// An argument that can be this far from every known integer is taken to have no limit.
const REACH: i128 = 256;
/// The most integers that are taken on the word of the simple guards alone.
const FEW: usize = 8;
const MAX_STARTS: usize = 1024;

/// `None` if there are too many. `held` has the integers that the state can hold.
pub fn integers(
    system: &System,
    budget: &Budget,
    step: &Step,
    held: &BTreeSet<i128>,
) -> Option<BTreeSet<i128>> {
    if !step.arguments.iter().any(|argument| argument.ty.has_integers()) {
        return Some(held.clone());
    }
    let signature = &system.signature;
    let mut oracle = Oracle::new(system, budget);
    let mut search = |given: &[Term], most: usize| {
        let beyond = |integers: &BTreeSet<i128>, reach| {
            let within = step.arguments.iter().flat_map(|argument| {
                argument.of_integers(signature, &|n| is_near(integers, reach, n))
            });
            [given, &[!Term::all(within)]].concat()
        };
        if oracle.decide(&beyond(&(held | &signature.integers), REACH)).ok()? == Answer::Sat {
            return None;
        }
        let mut found = held.clone();
        while oracle.decide(&beyond(&found, 0)).ok()? == Answer::Sat {
            let (example, before) = (oracle.model(&step.params()).ok()?, found.len());
            found.extend(
                step.arguments
                    .iter()
                    .flat_map(|argument| universe::integers(&argument.read(signature, &example))),
            );
            if found.len() == before || found.len() - held.len() > most {
                return None;
            }
        }
        Some(found)
    };
    // Z3 can get lost in quantifiers, and a few integers too many do no harm.
    let is_simple =
        |formula: &Term| !formula.mentions(|part| matches!(part.op, Op::Quantifier(..)));
    let simple = Term::all(step.guards.iter().filter(|guard| is_simple(guard)).cloned());
    let panics = !step.safe.clone();
    is_simple(&panics).then(|| search(&[simple.or(&panics)], FEW)).flatten().or_else(|| {
        let mut given = system.state.of_integers(signature, &|n| is_near(held, 0, n));
        given.extend(system.well_formed.iter().cloned());
        given.push(Term::all(step.guards.clone()).or(&panics));
        search(&given, usize::MAX)
    })
}

fn is_near(integers: &BTreeSet<i128>, reach: i128, n: &Term) -> Term {
    let spans = integers.iter().map(|n| (n.saturating_sub(reach), n.saturating_add(reach)));
    let spans = spans
        .coalesce(|a, b| if a.1.saturating_add(1) >= b.0 { Ok((a.0, b.1)) } else { Err((a, b)) });
    Term::any(spans.map(|(low, high)| Term::int(low).at_most(n).and(&n.at_most(&Term::int(high)))))
}

/// The arguments that `init` of a file accepts. `None` if there are too many.
pub fn starts(system: &System, budget: &Budget) -> Option<Vec<Vec<Value>>> {
    let grounding =
        Grounding::new(system, Vec::new()).ok().filter(|_| system.init.safe.is(true))?;
    let symbols = system.init.arguments.iter().flat_map(Layout::symbols).cloned().collect_vec();
    let constants =
        grounding.constants(&symbols).iter().map(|symbol| symbol.apply([])).collect_vec();
    let (mut smt, mut starts) = (Smt::new(Solver::Z3, budget.effort), Vec::new());
    smt.assert(&grounding.ground(&Term::all(system.init.guards.clone())));
    while smt.check(&[]).ok().filter(|_| starts.len() < MAX_STARTS)? == Answer::Sat {
        let structure = grounding.structure(&symbols, &smt.values(&constants).ok()?, &[]);
        smt.assert(&!grounding.equal_to(&symbols, &structure));
        let layouts = system.init.arguments.iter();
        starts.push(layouts.map(|layout| layout.read(&system.signature, &structure)).collect());
    }
    Some(starts)
}

/// For each argument of a file's step: if it is a real, the readings that the step equates it with.
/// `None` unless it has to be one of them.
pub fn readings(system: &System, budget: &Budget, step: &Step) -> Option<Vec<Vec<Reading>>> {
    let fields = system.state.symbols().zip(system.model.state.fields());
    let clocks =
        fields.filter(|(_, field)| field.ty == Ty::Clock).map(|(clock, _)| clock.apply([]));
    let (clocks, guard) = (clocks.collect_vec(), Term::all(step.guards.clone()));
    let equations = guard.subterms().into_iter().filter(|part| part.op == Op::Eq).collect_vec();
    let (mut all, mut covered) = (Vec::new(), Vec::new());
    for argument in step.arguments.iter().flat_map(Layout::symbols).map(|symbol| symbol.apply([])) {
        let solve = |equation: &Term| {
            let gap = Linear::gap(equation).filter(|_| argument.ty == Type::Real)?;
            let mut value = gap.clone().scaled(-gap.summands.get(&argument)?.recip())?;
            value.summands.shift_remove(&argument);
            let clock = match value.summands.iter().at_most_one().ok()? {
                None => 0,
                Some((own, factor)) if *factor == Rational::ONE => {
                    1 + clocks.iter().position(|clock| clock == own)?
                }
                Some(_) => return None,
            };
            let reading = Reading { clock, offset: value.constant };
            (reading.offset >= Rational::ZERO).then(|| (reading, equation.clone()))
        };
        let (readings, cases): (Vec<_>, Vec<_>) = equations.iter().filter_map(solve).unzip();
        covered.extend((argument.ty == Type::Real).then(|| Term::any(cases)));
        all.push(readings.into_iter().unique_by(|reading| reading.case()).collect());
    }
    let escape = [guard.or(&!step.safe.clone()), !Term::all(covered)];
    let is_complete = escape[1].is(false)
        || Smt::new(Solver::Z3, budget.effort).check(&escape).ok()? != Answer::Sat;
    is_complete.then_some(all)
}
