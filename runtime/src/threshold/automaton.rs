//! A system as rules that add constants to its counters.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use quorate_dsl::ir::{Instance, Ty, Value};
use rustc_hash::FxHashMap;

use super::guards::{self, Counter, Counters, Trend};
use crate::logic::{Linear, Op, Structure, Symbol, Term, Transfer, Type};
use crate::lower::{Form, Requirement, Step, System};
use crate::trace::Call;

/// The most rules that one action may come to, by its arguments and its branches.
const MAX_CASES: usize = 256;

pub struct Automaton<'a> {
    pub system: &'a System,
    /// The numbers that some rule changes, and then those that none does.
    pub counters: Counters,
    /// How many of them change.
    pub width: usize,
    /// Each as it is written, and in its monotone form.
    pub guards: IndexMap<Term, Term>,
    /// Those that change something.
    pub rules: Vec<Rule>,
    /// For each of those. Its class is its guard.
    pub transfers: Arc<[Transfer]>,
    /// Those that change nothing.
    pub idlers: Vec<Rule>,
    /// The thresholds that some guard waits for, and those that one has to stay below.
    pub rising: IndexSet<Term>,
    pub falling: IndexSet<Term>,
}

pub struct Rule {
    pub call: Call,
    /// Its guard, and that it has what it takes.
    pub enabled: Term,
    /// What it needs of a count that it leaves as it is, which the formulas do without.
    pub presence: Term,
}

type Change = Vec<(Term, i128)>;
type Known = IndexMap<Term, Term>;

/// The branches of an action, each with its condition.
fn split(
    condition: Term,
    updates: Vec<(Term, Term)>,
    cases: &mut Vec<(Term, Change)>,
) -> Option<()> {
    let Some(test) =
        updates.iter().find(|(_, new)| new.op == Op::Ite).map(|(_, new)| new.args[0].clone())
    else {
        let amount = |(old, new): (Term, Term)| {
            let gap = Linear::gap(&Term::raw(Op::Eq, vec![new, old.clone()]))?;
            gap.summands.is_empty().then(|| (old, i128::from(gap.constant.to_integer())))
        };
        let change: Change = updates.into_iter().map(amount).collect::<Option<_>>()?;
        cases.push((condition, change.into_iter().filter(|(_, amount)| *amount != 0).collect()));
        return (cases.len() <= MAX_CASES).then_some(());
    };
    [true, false].into_iter().try_for_each(|truth| {
        let decide = |term: &Term| term.replace(&|part| (*part == test).then(|| Term::bool(truth)));
        let updates = updates.iter().map(|(old, new)| (old.clone(), decide(new))).collect();
        split(decide(&condition).and(&test.with_sign(truth)), updates, cases)
    })
}

/// Each choice of an action's arguments, with the constants that its own symbols then stand for.
fn calls(action: usize, step: &Step) -> Option<Vec<(Call, Known)>> {
    let choices = Ty::tuple(step.arguments.iter().map(|argument| argument.ty.clone()));
    choices.cardinality().filter(|&count| count <= MAX_CASES && step.choices.is_empty())?;
    let call = |choice: Value| {
        let (arguments, mut chosen) = (choice.as_data().1.to_vec(), Structure::default());
        step.arguments
            .iter()
            .zip(&arguments)
            .for_each(|(layout, value)| layout.write(&Instance::default(), value, &mut chosen));
        let mut known: Known = (step.arguments.iter().flat_map(|layout| layout.symbols()))
            .map(|symbol| (symbol.apply([]), Term::scalar(symbol.result, chosen.get(symbol, &[]))))
            .collect();
        for definition in &step.definitions {
            known.insert(definition.symbol.apply([]), fill(&known, &definition.value));
        }
        (Call { action, arguments }, known)
    };
    Some(Instance::default().values(&choices).into_iter().map(call).collect())
}

fn fill(known: &Known, term: &Term) -> Term {
    if known.is_empty() { term.clone() } else { term.replace(&|part| known.get(part).cloned()) }
}

fn cases(system: &System, action: usize, step: &Step) -> Option<Vec<(Call, Term, Change)>> {
    let mut all = Vec::new();
    for (call, known) in calls(action, step)? {
        let changed = system.state.symbols().filter(|old| step.changes.contains_key(old));
        let updates = changed
            .zip(&step.updates)
            .map(|(old, update)| (old.apply([]), fill(&known, &update.value)));
        let mut cases = Vec::new();
        split(fill(&known, &Term::all(step.guards.clone())), updates.collect(), &mut cases)?;
        let possible = cases.into_iter().filter(|(enabled, _)| !enabled.is(false));
        all.extend(possible.map(|(enabled, change)| (call.clone(), enabled, change)));
    }
    Some(all)
}

impl<'a> Automaton<'a> {
    /// The error says why it is none.
    pub fn new(system: &'a System) -> Result<Self, String> {
        if !system.signature.carriers.is_empty()
            || !system.signature.theory.is_empty()
            || system.state.symbols().any(|symbol| symbol.result != Type::Int)
            || system.model.is_timed()
        {
            return Err("its state is not made of numbers and `Counts` alone".into());
        }
        let mut all = Vec::new();
        for (action, step) in system.actions.iter().enumerate() {
            all.extend(
                cases(system, action, step)
                    .ok_or_else(|| format!("`{}` does more than add constants", step.name))?,
            );
        }
        let amounts = all.iter().flat_map(|(.., change)| change.iter().cloned()).into_group_map();
        let counter = |symbol: &Symbol| {
            let count = symbol.apply([]);
            let trend = match amounts
                .get(&count)
                .map(|all| all.iter().map(|amount| *amount > 0).all_equal_value())
            {
                None => Trend::Constant,
                Some(Ok(true)) => Trend::Growing,
                Some(Ok(false)) => Trend::Shrinking,
                Some(Err(_)) => Trend::Erratic,
            };
            let is_natural = system.well_formed.contains(&Term::int(0).at_most(&count));
            (count, Counter { symbol: symbol.clone(), trend, is_natural })
        };
        let counters = system
            .state
            .symbols()
            .map(counter)
            .sorted_by_key(|(_, own)| own.trend == Trend::Constant);
        let mut automaton = Self {
            system,
            counters: counters.collect(),
            width: amounts.len(),
            guards: IndexMap::new(),
            rules: Vec::new(),
            transfers: Arc::default(),
            idlers: Vec::new(),
            rising: IndexSet::new(),
            falling: IndexSet::new(),
        };
        let mut transfers = Vec::new();
        for (call, enabled, change) in all {
            let name = system.actions[call.action].name;
            let rule = Rule { call, enabled, presence: Term::bool(true) };
            if change.is_empty() {
                automaton.idlers.push(rule);
            } else {
                transfers.push(
                    automaton
                        .add(rule, &change)
                        .ok_or_else(|| format!("the guard of `{name}` is not monotone"))?,
                );
            }
        }
        Ok(Self { transfers: transfers.into(), ..automaton })
    }

    fn add(&mut self, mut rule: Rule, change: &Change) -> Option<Transfer> {
        let mut guard = Vec::new();
        for part in rule.enabled.operands(&Op::And) {
            let floor = (part.op == Op::Le).then(|| Linear::gap(part)).flatten().and_then(|gap| {
                let (count, factor) = gap.summands.iter().exactly_one().ok()?;
                let counter = self.counters.get(count).filter(|_| *factor == (-1).into())?;
                let amount =
                    change.iter().find(|(own, _)| own == count).map_or(0, |(_, amount)| *amount);
                Some((counter, i128::from(gap.constant.to_integer()) + amount.min(0)))
            });
            match floor {
                // No natural number goes below zero, and that says it all.
                Some((counter, ..=0)) if counter.is_natural => {}
                Some((counter, 1)) if counter.trend == Trend::Erratic => {
                    rule.presence = rule.presence.and(part)
                }
                _ => guard.push(part.clone()),
            }
        }
        let guard = Term::all(guard);
        let written = guard.and(&rule.presence);
        if !self.guards.contains_key(&written) {
            let form = guards::monotone(&guard, true, &self.counters)?;
            guards::read(&form, &mut |threshold, is_awaited| {
                if self.varies(threshold) {
                    if is_awaited { &mut self.rising } else { &mut self.falling }
                        .insert(threshold.clone());
                }
                threshold.clone()
            });
            self.guards.insert(written.clone(), form);
        }
        self.rules.push(rule);
        let change = change
            .iter()
            .map(|(count, amount)| Some((self.counters.get_index_of(count)?, *amount)));
        Some(Transfer {
            class: self.guards.get_index_of(&written)?,
            change: change.collect::<Option<_>>()?,
        })
    }

    /// The states that break a requirement, each with the call by which it does. `None` for one of `init`.
    pub fn breaches(
        &self,
        Requirement { form, formula, .. }: &Requirement,
    ) -> Option<Vec<(Term, Option<Call>)>> {
        let by_rule = |(rule, change): (&Rule, &[(usize, i128)])| {
            let after = |(old, new): (&Symbol, &Symbol)| {
                let own = self.counters.get_index_of(&old.apply([]));
                let amount = change
                    .iter()
                    .find(|(counter, _)| Some(*counter) == own)
                    .map_or(0, |(_, amount)| *amount);
                (new.apply([]), Term::sum([old.apply([]), Term::int(amount)]))
            };
            let known =
                self.system.state.symbols().zip(self.system.next.symbols()).map(after).collect();
            (rule.enabled.and(&!fill(&known, formula)), Some(rule.call.clone()))
        };
        Some(match *form {
            Form::Start => return None,
            Form::State => vec![(!formula.clone(), None)],
            Form::Call(action) => (calls(action, &self.system.actions[action])?.into_iter())
                .map(|(call, known)| (!fill(&known, formula), Some(call)))
                .collect(),
            Form::Step => {
                (self.rules.iter().zip(self.transfers.iter().map(|transfer| &transfer.change[..])))
                    .chain(self.idlers.iter().map(|rule| (rule, &[][..])))
                    .map(by_rule)
                    .collect()
            }
        })
    }

    /// That no rule can fire.
    pub fn is_stuck(&self) -> Term {
        Term::all(self.rules.iter().chain(&self.idlers).map(|rule| !rule.enabled.clone()))
    }

    pub fn varies(&self, term: &Term) -> bool {
        term.mentions(|part| self.counters.get_index_of(part).is_some_and(|at| at < self.width))
    }

    pub fn variables(&self) -> impl Iterator<Item = (&Term, &Counter)> {
        self.counters.iter().take(self.width)
    }

    pub fn parameters(&self) -> impl Iterator<Item = (&Term, &Counter)> {
        self.counters.iter().skip(self.width)
    }

    /// Whether a guard has to stay below some threshold.
    pub fn may_lapse(&self, guard: usize) -> bool {
        self.guards[guard]
            .mentions(|part| part.op == Op::Not && self.falling.contains(&part.args[0]))
    }

    /// The rules that change something, and of which it is not evident that they fire only finitely often.
    pub fn restless(&self) -> Vec<usize> {
        let mut rules = (0..self.rules.len()).collect_vec();
        loop {
            let mut is_fed = self.variables().map(|(_, counter)| !counter.is_natural).collect_vec();
            for &(count, amount) in rules.iter().flat_map(|&rule| &self.transfers[rule].change) {
                is_fed[count] |= amount > 0;
            }
            let before = rules.len();
            rules.retain(|&rule| {
                self.transfers[rule]
                    .change
                    .iter()
                    .all(|&(count, amount)| amount > 0 || is_fed[count])
            });
            if rules.len() == before {
                return rules;
            }
        }
    }

    /// What holds of an initial state. An argument that is stored as it is has the name of its field.
    pub fn start(&self) -> (Vec<Term>, FxHashMap<Symbol, Symbol>) {
        let (init, mut names) = (&self.system.init, self.system.present());
        let arguments = init.params();
        for update in &init.updates {
            if let Op::Apply(argument) = &update.value.op
                && arguments.contains(argument)
            {
                let field = names[&update.symbol].clone();
                names.entry(argument.clone()).or_insert(field);
            }
        }
        let facts = init.facts().into_iter().map(|fact| fact.rename(&names));
        (facts.filter(|fact| fact.op != Op::Eq || fact.args[0] != fact.args[1]).collect(), names)
    }
}
