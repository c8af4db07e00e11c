//! Inference by separation, which finds lemmas with `exists`.
//!
//! Each counterexample to induction is excluded by the cheapest lemma that the samples allow. Only
//! the lemmas that the goals turn out to need are ever proved. A state that no lemma excludes is
//! taken to be reachable, and if that leads to a violation, the language is widened.

mod cover;
mod separator;
mod template;

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde_json::json;

use self::separator::{Caps, Separator, Target};
use super::{Evidence, FIRST_WALKS, Search};
use crate::audit::Refusal;
use crate::clause::{Draft, Formula, Lemma};
use crate::logic::{Structure, Symbol, Term};
use crate::samples::Samples;
use crate::solver::{Answer, Stopped};

const FIRST_COST: u32 = 6;
/// No fuel would finish a search at this cost, unless the language has nothing more to offer.
const LAST_COST: u32 = 40;
/// Above this cost the wide language is tried too, and the caps start to rise.
const NARROW_COST: u32 = 14;
/// What a lemma of the wide language counts as costing, beyond its own cost.
const WIDE_PENALTY: u32 = 6;
/// A lemma that is nearly right says more of the next one than cost does. So one with a longer cube
/// is tried as if it cost this much less.
const DISCOUNT: u32 = 5;
/// The work that one separation may take at the first cost. It grows with the cost.
const ALLOWANCE: u64 = 10_000_000;

const MAX_WALKS: usize = 400;

/// A way to break a goal, or a lemma, by number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Goal(usize),
    Lemma(usize),
}

struct Conjecture {
    lemma: Lemma,
    /// Absent if it is known to be inductive.
    draft: Option<Draft>,
    cost: u32,
    holds_initially: bool,
}

pub struct Separation<'a> {
    narrow: Separator<'a>,
    wide: Option<Separator<'a>>,
    /// The highest cost of a lemma for now.
    cost: u32,
    /// Each way to break a goal: the goal, and the query.
    breaches: Vec<(usize, Vec<Term>)>,
    live: BTreeMap<usize, Conjecture>,
    conjectured: usize,
    /// For each claim that is proved at small sizes: the lemmas that it took.
    supports: BTreeMap<Claim, Vec<usize>>,
    /// The supports from before the sizes last grew, which most often still do.
    former_supports: BTreeMap<Claim, Vec<usize>>,
    /// Lemmas that the solver could not handle.
    banned: FxHashSet<Formula>,
    symbols: Vec<Symbol>,
}

impl<'a> Separation<'a> {
    pub fn new(search: &mut Search<'a>) -> Self {
        let system = search.system;
        search.step.approximate(true);
        search.start.follow(&search.step);
        let breaches = |(index, goal)| {
            search.transitions.breaches(goal).into_iter().map(move |query| (index, query))
        };
        Self {
            breaches: search.goals.iter().enumerate().flat_map(breaches).collect(),
            narrow: Separator::new(system, &mut search.samples, false),
            wide: None,
            cost: FIRST_COST,
            live: BTreeMap::new(),
            conjectured: 0,
            supports: BTreeMap::new(),
            former_supports: BTreeMap::new(),
            banned: FxHashSet::default(),
            symbols: system
                .state
                .symbols()
                .chain(search.transitions.next.values())
                .cloned()
                .collect(),
        }
    }

    /// Takes in lemmas that are inductive as long as the goals hold.
    pub fn learn(&mut self, lemmas: &[Lemma]) {
        for lemma in lemmas {
            self.add(Conjecture {
                lemma: lemma.clone(),
                draft: None,
                cost: 0,
                holds_initially: true,
            });
        }
    }

    pub fn conjectures(&self) -> Vec<Lemma> {
        self.live.values().map(|conjecture| conjecture.lemma.clone()).collect()
    }

    pub fn needs_existentials(&self) -> bool {
        self.needed().iter().any(|claim| matches!(claim, Claim::Lemma(id) if !self.live[id].lemma.formula.is_universal()))
    }

    pub fn forget_provisional(&mut self, search: &mut Search) {
        search.samples.forget_provisional();
        [&mut self.narrow]
            .into_iter()
            .chain(&mut self.wide)
            .for_each(Separator::forget_provisional);
    }

    fn add(&mut self, conjecture: Conjecture) {
        if self.live.values().all(|known| known.lemma.formula != conjecture.lemma.formula) {
            self.live.insert(self.conjectured, conjecture);
            self.conjectured += 1;
        }
    }

    /// Works until it has an answer, or until the budget has been spent up to `pause`.
    pub fn advance(
        &mut self,
        search: &mut Search<'a>,
        pause: u32,
    ) -> Result<Option<Evidence>, Stopped> {
        while search.budget.spent() < pause {
            search.budget.observer.set_activity(format!(
                "cost {}, {} lemmas",
                self.cost,
                self.live.len()
            ));
            // Samples are cheap next to a long search, so they keep up with it.
            let walks = (FIRST_WALKS + search.budget.spent() as usize / 8).min(MAX_WALKS);
            if 2 * search.samples.walks() <= walks
                && let Some(violation) = self.sample(search, walks - search.samples.walks())
            {
                return Ok(Some(violation));
            }
            let needed = self.needed();
            let cost =
                |claim: &Claim| if let Claim::Lemma(id) = claim { self.live[id].cost } else { 0 };
            let Some(claim) = needed
                .iter()
                .copied()
                .filter(|claim| !self.supports.contains_key(claim))
                .max_by_key(cost)
            else {
                match self.conclude(search, &needed)? {
                    None => continue,
                    evidence => return Ok(evidence),
                }
            };
            match self.prove(search, claim, &needed) {
                Err(Stopped::Solver(why)) => self.ban(search, claim).ok_or(Stopped::Solver(why))?,
                other => other?,
            }
        }
        Ok(None)
    }

    fn sample(&mut self, search: &mut Search, walks: usize) -> Option<Evidence> {
        search.budget.observer.set_activity("sampling".into());
        let outcome = search.samples.extend(walks, search.step.bounds());
        self.purge(search);
        outcome.err().map(|(goal, trace)| Evidence::Violation(goal, search.shorten(goal, &trace)))
    }

    /// The goals, and all that their supports lead to.
    fn needed(&self) -> Vec<Claim> {
        let mut needed = (0..self.breaches.len()).map(Claim::Goal).collect_vec();
        for position in 0.. {
            let Some(claim) = needed.get(position) else { break };
            let support =
                self.supports.get(claim).into_iter().flatten().map(|&id| Claim::Lemma(id));
            let new = support.filter(|lemma| !needed.contains(lemma)).collect_vec();
            needed.extend(new);
        }
        needed
    }

    fn query(&self, search: &Search, claim: Claim, given: &[usize]) -> Vec<Term> {
        let hypotheses = search.hypotheses(given.iter().map(|id| &self.live[id].lemma));
        match claim {
            Claim::Goal(breach) => [hypotheses, self.breaches[breach].1.clone()].concat(),
            Claim::Lemma(id) => search.escape(&hypotheses, &self.live[&id].lemma.term),
        }
    }

    /// Finds a support for the claim, or else changes the lemmas, the samples or the language.
    fn prove(
        &mut self,
        search: &mut Search<'a>,
        claim: Claim,
        needed: &[Claim],
    ) -> Result<(), Stopped> {
        match claim {
            Claim::Goal(breach) => search.progress.0 = self.breaches[breach].0,
            Claim::Lemma(id) if !self.live[&id].holds_initially => {
                let query =
                    [search.transitions.initial.clone(), !self.live[&id].lemma.term.clone()];
                if search.start.guess(&query)? == Answer::Sat {
                    let state = search.start.smallest(&query, &self.symbols)?;
                    search.samples.admit(&state, false);
                    self.drop_lemma(search, id);
                    self.purge(search);
                    return Ok(());
                }
                self.live.entry(id).and_modify(|conjecture| conjecture.holds_initially = true);
            }
            Claim::Lemma(_) => {}
        }
        if let Some(former) = self
            .former_supports
            .remove(&claim)
            .filter(|ids| ids.iter().all(|id| self.live.contains_key(id)))
            && search.step.guess(&self.query(search, claim, &former))? != Answer::Sat
        {
            self.supports.insert(claim, former);
            return Ok(());
        }
        let live = self.live.keys().copied().collect_vec();
        let query = self.query(search, claim, &live);
        let Answer::Unsat(core) = search.step.guess(&query)? else {
            let step = search.step.smallest(&query, &self.symbols)?;
            return self.exclude(search, claim, step);
        };
        // A lemma that nothing else needs would have to be proved too, so try to do without it.
        let mut support =
            core.into_iter().filter_map(|position| live.get(position).copied()).collect_vec();
        let is_needed = |id: &usize| needed.contains(&Claim::Lemma(*id));
        for extra in support
            .clone()
            .into_iter()
            .filter(|id| !is_needed(id))
            .sorted_by_key(|id| self.live[id].cost)
            .rev()
        {
            let given = live
                .iter()
                .copied()
                .filter(|id| *id != extra && (is_needed(id) || support.contains(id)))
                .collect_vec();
            if support.contains(&extra)
                && let Answer::Unsat(core) =
                    search.step.guess(&self.query(search, claim, &given))?
            {
                support =
                    core.into_iter().filter_map(|position| given.get(position).copied()).collect();
            }
        }
        self.supports.insert(claim, support);
        Ok(())
    }

    /// `step` holds a state that meets every lemma, and the next one, which breaks the claim.
    fn exclude(
        &mut self,
        search: &mut Search<'a>,
        claim: Claim,
        step: Structure,
    ) -> Result<(), Stopped> {
        let found = self.separate(search, &step)?;
        let is_excluded = !found.is_empty();
        for (draft, cost) in found {
            let lemma = search.samples.lemma(&draft);
            search.budget.observer.event("lemma", || json!({ "cost": cost, "lemma": lemma.rust }));
            self.add(Conjecture { lemma, draft: Some(draft), cost, holds_initially: false });
        }
        if is_excluded {
            return Ok(());
        }
        let mut next = step.clone();
        search.transitions.next.iter().for_each(|(old, new)| next.adopt(old, &step, new));
        if let Claim::Lemma(id) = claim
            && search.samples.admit(&next, true)
        {
            self.drop_lemma(search, id);
            self.purge(search);
            return Ok(());
        }
        self.forget_provisional(search);
        if self.cost >= LAST_COST {
            return Err(Stopped::Language);
        }
        self.cost += 2;
        search.budget.observer.event("widen", || json!({ "cost": self.cost }));
        Ok(())
    }

    fn separate(
        &mut self,
        search: &mut Search<'a>,
        state: &Structure,
    ) -> Result<Vec<(Draft, u32)>, Stopped> {
        let (budget, samples) = (search.budget, &mut search.samples);
        let room = self.cost.saturating_sub(NARROW_COST).div_ceil(4) as usize;
        let caps = Caps {
            variables: 5 + room,
            items: 4 + 2 * room,
            literals: 6 + 2 * room,
            cube: 3 + room / 2,
        };
        let is_usable = |samples: &Samples, draft: &Draft| {
            let formula = samples.lemma(draft).formula;
            !self.banned.contains(&formula)
                && self.live.values().all(|known| known.lemma.formula != formula)
        };
        if self.cost > NARROW_COST && self.wide.is_none() {
            self.wide = Some(Separator::new(search.system, samples, true));
        }
        let granted = ALLOWANCE << ((self.cost - FIRST_COST) / 2).min(6);
        let separators = [(&mut self.narrow, 0)]
            .into_iter()
            .chain(self.wide.iter_mut().map(|wide| (wide, WIDE_PENALTY)));
        let mut searches = separators
            .map(|(separator, penalty)| {
                (separator, penalty, Target::new(samples.single(state)), granted)
            })
            .collect_vec();
        for cost in 1..=self.cost {
            let is_due =
                |known: &&Conjecture| (known.cost + 1).saturating_sub(DISCOUNT).max(1) == cost;
            let (separator, _, target, _) = &mut searches[0];
            let mut stronger = Vec::new();
            for known in self.live.values().filter(is_due) {
                let drafts = known
                    .draft
                    .iter()
                    .flat_map(|draft| separator.strengthen(samples, target, draft))
                    .collect_vec();
                stronger.extend(
                    drafts
                        .into_iter()
                        .filter(|draft| is_usable(samples, draft))
                        .map(|draft| (draft, known.cost + 1)),
                );
            }
            if !stronger.is_empty() {
                return Ok(stronger);
            }

            for (separator, penalty, target, allowance) in
                searches.iter_mut().filter(|(_, penalty, _, left)| cost > *penalty && *left > 0)
            {
                let before = *allowance;
                let found = separator.separate(
                    samples,
                    target,
                    (cost - *penalty, caps),
                    &is_usable,
                    allowance,
                );
                budget.charge(before - *allowance);
                budget.check()?;
                if let Some(draft) = found {
                    return Ok(vec![(draft, cost)]);
                }
            }
        }
        Ok(Vec::new())
    }

    /// Drops the lemmas that the samples refute.
    fn purge(&mut self, search: &mut Search) {
        let is_refuted = |(_, conjecture): &(&usize, &Conjecture)| {
            conjecture.draft.as_ref().is_some_and(|d| search.samples.refute(d).is_some())
        };
        for id in self.live.iter().filter(is_refuted).map(|(id, _)| *id).collect_vec() {
            self.drop_lemma(search, id);
        }
    }

    fn drop_lemma(&mut self, search: &mut Search, id: usize) {
        let Some(Conjecture { lemma, .. }) = self.live.remove(&id) else { return };
        search.budget.observer.event("drop", || json!({ "lemma": lemma.rust }));
        self.supports.retain(|claim, support| *claim != Claim::Lemma(id) && !support.contains(&id));
    }

    /// Gives up on the lemma that is most likely to have stalled the solver, if there is any.
    fn ban(&mut self, search: &mut Search, claim: Claim) -> Option<()> {
        let suspicion = |(id, conjecture): &(&usize, &Conjecture)| {
            (!conjecture.lemma.formula.is_universal(), claim == Claim::Lemma(**id), conjecture.cost)
        };
        let (&id, conjecture) = self
            .live
            .iter()
            .filter(|(_, conjecture)| conjecture.draft.is_some())
            .max_by_key(suspicion)?;
        self.banned.insert(conjecture.lemma.formula.clone());
        self.drop_lemma(search, id);
        Some(())
    }

    /// Every needed claim holds at small sizes. The audit says whether they do at all sizes.
    fn conclude(
        &mut self,
        search: &mut Search,
        needed: &[Claim],
    ) -> Result<Option<Evidence>, Stopped> {
        let ids = needed
            .iter()
            .filter_map(|claim| if let Claim::Lemma(id) = claim { Some(*id) } else { None });
        let lemmas = search.minimise(ids.map(|id| self.live[&id].lemma.clone()).collect())?;
        let (conjunct, doubt) = match search.audit(&lemmas) {
            Ok(evidence) => return Ok(Some(evidence)),
            Err(Refusal::Undecided(why, conjunct)) => (conjunct, why),
            Err(Refusal::NotInductive(_, conjunct)) => {
                if search.grow(&lemmas, conjunct.as_ref())? {
                    self.former_supports.append(&mut self.supports);
                    self.live
                        .values_mut()
                        .for_each(|conjecture| conjecture.holds_initially = false);
                    return Ok(self.sample(search, FIRST_WALKS));
                }
                (conjunct, Stopped::Solver("it takes more elements than are practical".into()))
            }
            Err(other) => unreachable!("{other} is about a run"),
        };
        let culprit = self
            .live
            .iter()
            .find(|(_, conjecture)| Some(&conjecture.lemma.term) == conjunct.as_ref());
        let culprit = culprit.map_or(Claim::Goal(0), |(id, _)| Claim::Lemma(*id));
        self.live.retain(|id, _| needed.contains(&Claim::Lemma(*id)));
        self.supports.retain(|claim, _| needed.contains(claim));
        self.ban(search, culprit).map(|()| None).ok_or(doubt)
    }
}
