//! What a proof needs of some flows, without the counts of their transfers.
//!
//! A cut says that a weighted sum grows only if one of some classes fires. Each comes from Farkas' lemma,
//! for one case of the other facts.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use quorate_dsl::ir::{Arith, Rational};

use crate::budget::Budget;
use crate::lean::printer::as_cases;
use crate::logic::{Flow, Linear, Op, Signature, Structure, Term, Type, unpack};
use crate::solver::{Query, Stopped};

const MAX_CUTS: usize = 2000;

#[derive(PartialEq)]
pub struct Cut {
    pub flow: usize,
    /// For the counts before and after: each dimension with its weight.
    pub weights: [Vec<(usize, i128)>; 2],
    pub classes: Vec<usize>,
    /// As it unfolds in Lean.
    pub formula: Term,
}

impl Cut {
    fn new(position: usize, flow: &Flow, all: &[i128]) -> Self {
        let gain = |change: &[(usize, i128)]| {
            change.iter().map(|&(at, amount)| all[at] * amount).sum::<i128>()
        };
        let gaining = flow.transfers.iter().filter(|transfer| gain(&transfer.change) > 0);
        let classes = gaining.map(|transfer| transfer.class).sorted().dedup().collect_vec();
        let weights = [0, 1].map(|side| {
            all.iter()
                .copied()
                .enumerate()
                .filter(|&(at, weight)| weight != 0 && flow.ends[at][side].is_some())
                .collect_vec()
        });
        let sums = [0, 1].map(|side| {
            Term::dot(weights[side].iter().map(|&(at, weight)| (flow.end(at, side), weight)))
        });
        let any = classes.iter().rev().fold(Term::bool(false), |rest, &class| {
            Term::raw(Op::Or, vec![flow.fired[class].clone(), rest])
        });
        let formula = Term::raw(Op::Implies, vec![Term::raw(Op::Lt, sums.into()), any]);
        Self { flow: position, weights, classes, formula }
    }
}

/// Comparisons that are true in the model, and that give the formula its truth there.
fn implicant(formula: &Term, model: &Structure, found: &mut Vec<Term>) {
    let holds = model.holds(formula);
    let decisive = |(position, part): &(usize, &Term)| match formula.op {
        Op::And => !holds && !model.holds(part),
        Op::Or => holds && model.holds(part),
        Op::Implies => holds && model.holds(part) == (*position == 1),
        _ => false,
    };
    match (&formula.op, &formula.args[..]) {
        (Op::Ite, _) => implicant(&as_cases(formula), model, found),
        (Op::Eq, [a, b]) if !holds => {
            found.extend([a.below(b), b.below(a)].into_iter().filter(|side| model.holds(side)))
        }
        (Op::Eq | Op::Le | Op::Lt, _) => found.push(formula.with_sign(holds)),
        (_, parts) => match parts.iter().enumerate().find(decisive) {
            Some((_, part)) => implicant(part, model, found),
            None => parts.iter().for_each(|part| implicant(part, model, found)),
        },
    }
}

struct Finder<'a> {
    signature: &'a Arc<Signature>,
    flows: &'a [&'a Flow],
    budget: &'a Budget<'a>,
}

impl Finder<'_> {
    /// Cuts that contradict the comparisons, if only the classes fire that do in the model.
    fn against(
        &self,
        comparisons: &[Term],
        model: &Structure,
    ) -> Result<Option<Vec<Cut>>, Stopped> {
        let (zero, mut facts) = (Term::real(Rational::ZERO), Vec::new());
        let (mut columns, mut constants) = (IndexMap::<Term, Vec<Term>>::new(), Vec::new());
        let mut add_row = |comparison: &Term| {
            let (multiplier, gap) =
                (Term::unknown(Type::Real), Linear::gap(comparison).unwrap_or_default());
            let multiple = |factor| Term::real(factor).arith(Arith::Mul, &multiplier);
            gap.summands.into_iter().for_each(|(unknown, factor)| {
                columns.entry(unknown).or_default().push(multiple(factor))
            });
            constants.push(multiple(gap.constant + i64::from(comparison.op == Op::Lt)));
            multiplier
        };
        for comparison in
            comparisons.iter().unique().filter(|comparison| comparison.args.len() == 2)
        {
            let multiplier = add_row(comparison);
            facts.extend((comparison.op != Op::Eq).then(|| zero.at_most(&multiplier)));
        }
        let mut weights = Vec::new();
        for flow in self.flows {
            let own = (0..flow.ends.len())
                .map(|at| add_row(&Term::raw(Op::Le, vec![flow.end(at, 1), flow.end(at, 0)])))
                .collect_vec();
            let possible =
                flow.transfers.iter().filter(|transfer| model.holds(&flow.fired[transfer.class]));
            let gains = possible
                .map(|transfer| &transfer.change)
                .unique()
                .map(|change| Term::sum(change.iter().map(|&(at, amount)| own[at].times(amount))));
            facts.extend(gains.map(|gain| gain.at_most(&zero)));
            weights.push(own);
        }
        facts.extend(columns.into_values().map(|column| Term::sum(column).equals(&zero)));
        facts.push(Term::int(1).at_most(&Term::sum(constants)));
        let mut query = Query::new(self.signature, &facts, self.budget);
        if !query.allows(&[])? {
            return Ok(None);
        }
        let mut cuts = Vec::new();
        for (position, (flow, own)) in self.flows.iter().zip(&weights).enumerate() {
            let summands = own.iter().cloned().zip(query.values(own)?.into_iter().map(unpack));
            let summands = summands.filter(|(_, weight)| *weight != Rational::ZERO).collect();
            let Some(whole) = (Linear { summands, constant: Rational::ZERO }).whole() else {
                return Ok(None);
            };
            let all = own
                .iter()
                .map(|weight| whole.summands.get(weight).map_or(0, |x| x.to_integer().into()))
                .collect_vec();
            cuts.extend((!whole.summands.is_empty()).then(|| Cut::new(position, flow, &all)));
        }
        Ok(Some(cuts))
    }
}

/// Some of the facts, by their positions, and some cuts that together contradict each other.
pub fn refuting(
    signature: &Arc<Signature>,
    facts: &[Term],
    flows: &[&Flow],
    budget: &Budget,
) -> Result<(Vec<usize>, Vec<Cut>), Stopped> {
    let (finder, mut cuts) = (Finder { signature, flows, budget }, Vec::<Cut>::new());
    let ends =
        flows.iter().flat_map(|flow| flow.ends.iter().flatten().flatten()).cloned().collect_vec();
    let fired = flows.iter().flat_map(|flow| flow.fired.clone()).collect_vec();
    let consequences = facts
        .iter()
        .filter(|fact| fact.op == Op::Implies)
        .into_group_map_by(|fact| fact.args[0].clone());
    let mut query = Query::new(signature, facts, budget);
    while query.allows(&[])? {
        let mut model = query.structure(facts.iter().chain(&ends).chain(&fired))?;
        // The more that fires, the more a cut says.
        for class in &fired {
            if let Op::Apply(symbol) = &class.op
                && consequences
                    .get(class)
                    .into_iter()
                    .flatten()
                    .all(|fact| model.holds(&fact.args[1]))
            {
                model.set(symbol, Default::default(), 1);
            }
        }
        let mut comparisons = Vec::new();
        let is_consequence = |fact: &&Term| {
            fact.op == Op::Implies && fired.contains(&fact.args[0]) && !model.holds(&fact.args[0])
        };
        facts
            .iter()
            .filter(|fact| !is_consequence(fact))
            .for_each(|fact| implicant(fact, &model, &mut comparisons));
        let found = match finder.against(&comparisons, &model)? {
            Some(found) => found,
            // The case may have only fractional solutions.
            None => {
                let point =
                    ends.iter().map(|end| end.equals(&Term::int(model.eval(end, &mut Vec::new()))));
                finder.against(&point.collect_vec(), &model)?.unwrap_or_default()
            }
        };
        let found = found.into_iter().filter(|cut| !cuts.contains(cut)).collect_vec();
        if found.is_empty() || cuts.len() > MAX_CUTS {
            return Err(Stopped::Language);
        }
        query.add(&found.iter().map(|cut| cut.formula.clone()).collect_vec());
        cuts.extend(found);
    }
    cuts.sort_by_key(|cut| cut.formula.size);
    let all = facts.iter().chain(cuts.iter().map(|cut| &cut.formula)).cloned().collect_vec();
    let core = Query::new(signature, &[], budget).core(&all)?.ok_or(Stopped::Language)?;
    let cuts = cuts
        .into_iter()
        .zip(facts.len()..)
        .filter(|(_, at)| core.contains(at))
        .map(|(cut, _)| cut)
        .collect();
    Ok((core.into_iter().filter(|&at| at < facts.len()).collect(), cuts))
}
