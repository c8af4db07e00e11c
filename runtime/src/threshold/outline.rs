//! Runs of an automaton as formulas: some states, and the flow from one to another.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Automaton, guards};
use crate::logic::{Flow, Linear, Op, Symbol, Term, Type};

/// A kind of run is a list of these. The first is its start.
#[derive(Clone)]
pub struct Moment {
    pub now: Term,
    pub henceforth: Term,
}

#[derive(Clone)]
pub enum Method {
    /// One flow from each moment to the next, which every run has.
    Flow {
        /// Thresholds that are never reached.
        dead: Vec<Term>,
        /// Whether each guard that may lapse also has a state at which it holds.
        has_witnesses: bool,
    },
    /// This many stretches in which no guard changes. With enough of them, every run has it.
    Steady(usize),
}

/// How the guards of a flow are read.
#[derive(Clone, Copy, PartialEq)]
pub enum Passage {
    /// Each held at some time.
    Any,
    /// Each holds at the start.
    Step,
    /// Each holds throughout.
    Steady,
}

/// Where a fact comes from. Points, stretches and guards go by their positions.
#[derive(Clone, Copy)]
pub enum Why {
    Start,
    Natural {
        point: usize,
        counter: usize,
    },
    /// It is what the outline is about.
    Given(usize),
    Dead {
        point: usize,
    },
    Fired {
        stretch: usize,
        guard: usize,
    },
    Witness {
        point: usize,
    },
    /// It has no place in a certificate.
    Other,
}

pub struct Stretch {
    pub ends: [usize; 2],
    pub passage: Passage,
    pub flow: Flow,
}

pub struct Outline<'a> {
    automaton: &'a Automaton<'a>,
    /// Each renames the counters. The first is the start, and renames none.
    pub points: Vec<FxHashMap<Symbol, Symbol>>,
    /// Those along the run come first, in order.
    pub stretches: Vec<Stretch>,
    /// For each of the last points: the stretch and the guard that it is the witness of.
    pub witnesses: Vec<(usize, usize)>,
    /// The point of each moment.
    pub positions: Vec<Term>,
    /// Besides the equations of the flows.
    pub facts: Vec<(Term, Why)>,
}

impl Moment {
    pub fn new(now: Term) -> Self {
        Self { now, henceforth: Term::bool(true) }
    }
}

impl Automaton<'_> {
    /// A threshold that is passed ends a stretch, and one that lapses has its step in a stretch of its own.
    pub fn enough_stretches(&self, moments: &[Moment]) -> usize {
        self.rising.difference(&self.falling).count() + 2 * self.falling.len() + moments.len()
    }
}

impl<'a> Outline<'a> {
    fn start(automaton: &'a Automaton) -> Self {
        let facts = automaton.start().0.into_iter().map(|fact| (fact, Why::Start));
        Self {
            automaton,
            points: vec![FxHashMap::default()],
            stretches: Vec::new(),
            witnesses: Vec::new(),
            positions: Vec::new(),
            facts: facts.collect(),
        }
    }

    pub fn new(automaton: &'a Automaton, moments: &[Moment], method: &Method) -> Self {
        let mut outline = Self::start(automaton);
        let (count, passage) = match method {
            Method::Flow { .. } => (moments.len() - 1, Passage::Any),
            Method::Steady(count) => (*count, Passage::Steady),
        };
        (0..count).for_each(|_| outline.extend(passage));
        for (number, moment) in moments.iter().enumerate() {
            let position = match number {
                _ if passage == Passage::Any || number == 0 => Term::int(number as i128),
                _ if number + 1 == moments.len() => Term::int(count as i128),
                _ => Term::unknown(Type::Int),
            };
            outline.place(number, moment, position);
        }
        if let Method::Flow { dead, has_witnesses } = method {
            let lapsing = (0..automaton.guards.len())
                .filter(|&guard| *has_witnesses && automaton.may_lapse(guard));
            (0..count)
                .cartesian_product(lapsing)
                .for_each(|(stretch, guard)| outline.witness(stretch, guard));
            for point in (0..outline.points.len()).filter(|_| !dead.is_empty()) {
                outline
                    .facts
                    .push((outline.at(point, &Self::unreached(dead)), Why::Dead { point }));
            }
        }
        outline
    }

    pub fn unreached(thresholds: &[Term]) -> Term {
        Term::all(thresholds.iter().map(|threshold| !threshold.clone()))
    }

    /// A start of this kind, a state after it, and one more step.
    pub fn step(automaton: &'a Automaton, start: &Term) -> Self {
        let mut outline = Self::start(automaton);
        outline.extend(Passage::Any);
        outline.extend(Passage::Step);
        outline.facts.push((start.clone(), Why::Given(0)));
        outline
    }

    /// The ways in which one of the thresholds can be the first that is reached: at the start, or by a step.
    pub fn crossings(automaton: &'a Automaton, start: &Term, thresholds: &[Term]) -> [Self; 2] {
        let (mut first, mut later) = (Self::start(automaton), Self::step(automaton, start));
        let is_reached = Term::raw(Op::Not, vec![Self::unreached(thresholds)]);
        first.facts.extend([(start.clone(), Why::Given(0)), (is_reached.clone(), Why::Given(1))]);
        later.facts.extend([
            (later.at(1, &is_reached.args[0]), Why::Given(1)),
            (later.at(2, &is_reached), Why::Given(2)),
        ]);
        [first, later]
    }

    pub fn at(&self, point: usize, term: &Term) -> Term {
        if point == 0 { term.clone() } else { term.rename(&self.points[point]) }
    }

    pub fn formulas(&self) -> Vec<Term> {
        let equations = self.stretches.iter().flat_map(|stretch| stretch.flow.equations());
        self.facts.iter().map(|(fact, _)| fact.clone()).chain(equations).collect()
    }

    fn point(&mut self) -> usize {
        let copies = self
            .automaton
            .variables()
            .map(|(_, own)| (own.symbol.clone(), own.symbol.fresh_copy()));
        let point = self.points.len();
        self.points.push(copies.collect());
        for (counter, (count, _)) in
            self.automaton.variables().enumerate().filter(|(_, (_, own))| own.is_natural)
        {
            self.facts.push((
                Term::int(0).at_most(&self.at(point, count)),
                Why::Natural { point, counter },
            ));
        }
        point
    }

    fn extend(&mut self, passage: Passage) {
        let point = self.point();
        self.connect([point - 1, point], passage);
    }

    fn connect(&mut self, ends @ [from, to]: [usize; 2], passage: Passage) {
        let automaton = self.automaton;
        let counts =
            automaton.variables().map(|(count, _)| ends.map(|end| Some(self.at(end, count))));
        let flow = Flow::new(counts.collect(), automaton.transfers.clone(), automaton.guards.len());
        let is_step = Term::unknown(Type::Bool);
        for (guard, ((written, form), fired)) in
            automaton.guards.iter().zip(&flow.fired).enumerate()
        {
            let held = match passage {
                Passage::Step => self.at(from, written),
                Passage::Any => self.at_some_time(form, ends),
                Passage::Steady => {
                    guards::read(form, &mut |threshold, is_awaited| match is_awaited {
                        true => self.at(from, threshold),
                        false => self
                            .at(from, threshold)
                            .or(&(!is_step.clone()).and(&self.at(to, threshold))),
                    })
                }
            };
            let why = Why::Fired { stretch: self.stretches.len(), guard };
            self.facts.extend(
                (!held.is(true)).then(|| (Term::raw(Op::Implies, vec![fired.clone(), held]), why)),
            );
        }
        if passage == Passage::Steady {
            self.facts.push((
                is_step.implies(&Term::sum(flow.counts.clone()).at_most(&Term::int(1))),
                Why::Other,
            ));
            for (rule, count) in
                automaton.rules.iter().zip(&flow.counts).filter(|(rule, _)| !rule.presence.is(true))
            {
                let is_present = rule.presence.replace(&|part| {
                    Some(self.throughput(&flow, automaton.counters.get_index_of(part)?))
                });
                self.facts.push((count.at_most(&Term::int(0)).or(&is_present), Why::Other));
            }
        }
        self.stretches.push(Stretch { ends, passage, flow });
    }

    /// What follows from a monotone guard, if it holds somewhere between two points.
    pub fn at_some_time(&self, form: &Term, ends: [usize; 2]) -> Term {
        guards::read(form, &mut |threshold, is_awaited| {
            self.at(ends[usize::from(is_awaited)], threshold)
        })
    }

    /// What is in a counter at the start of a flow, and all that comes in.
    pub(super) fn throughput(&self, flow: &Flow, counter: usize) -> Term {
        let entries = flow.transfers.iter().zip(&flow.counts).flat_map(|(transfer, count)| {
            transfer
                .change
                .iter()
                .filter(|&&(own, amount)| own == counter && amount > 0)
                .map(|&(_, amount)| count.times(amount))
        });
        Term::sum(entries.chain([flow.end(counter, 0)]))
    }

    fn witness(&mut self, stretch: usize, guard: usize) {
        let ([from, to], point) = (self.stretches[stretch].ends, self.point());
        let (written, _) = self.automaton.guards.get_index(guard).expect("it is a guard");
        let sides =
            vec![self.stretches[stretch].flow.fired[guard].clone(), self.at(point, written)];
        self.facts.push((Term::raw(Op::Implies, sides), Why::Witness { point }));
        self.witnesses.push((stretch, guard));
        self.connect([from, point], Passage::Any);
        self.connect([point, to], Passage::Any);
    }

    /// Whether the fact says of a sum of natural counters, this one among them, that it is zero.
    fn empties(&self, fact: &Term, count: &Term) -> bool {
        let is_natural =
            |own: &Term| self.automaton.counters.get(own).is_some_and(|own| own.is_natural);
        let is_comparison =
            matches!(fact.op, Op::Eq | Op::Le | Op::Lt) && fact.args[0].ty == Type::Int;
        let gap = is_comparison.then(|| Linear::gap(fact)).flatten();
        let flipped =
            gap.clone().filter(|_| fact.op == Op::Eq).and_then(|gap| gap.scaled((-1).into()));
        gap.into_iter().chain(flipped).any(|gap| {
            gap.constant + i64::from(fact.op == Op::Lt) >= 0.into()
                && gap.summands.contains_key(count)
                && gap.summands.iter().all(|(own, factor)| is_natural(own) && *factor > 0.into())
        })
    }

    fn place(&mut self, number: usize, Moment { now, henceforth }: &Moment, position: Term) {
        let last = self.stretches.len();
        let earlier = self.positions.last().unwrap_or(&position);
        self.facts.push((
            earlier.at_most(&position).and(&position.at_most(&Term::int(last as i128))),
            Why::Other,
        ));
        let stays_empty = |count: &Term| {
            henceforth.operands(&Op::And).iter().any(|fact| self.empties(fact, count))
        };
        let closed = self
            .automaton
            .variables()
            .positions(|(count, own)| own.is_natural && stays_empty(count))
            .collect_vec();
        for point in 0..=last {
            let (is_now, has_come) = (
                position.equals(&Term::int(point as i128)),
                position.at_most(&Term::int(point as i128)),
            );
            let unentered = self.stretches.get(point).into_iter().cartesian_product(&closed);
            let unentered = unentered.map(|(stretch, &counter)| {
                self.throughput(&stretch.flow, counter).at_most(&Term::int(0))
            });
            let lasting = Term::all(unentered.chain([self.at(point, henceforth)]));
            let facts = [
                (is_now.implies(&self.at(point, now)), Why::Given(number)),
                (has_come.implies(&lasting), Why::Other),
            ];
            self.facts.extend(facts);
        }
        self.facts.retain(|(fact, _)| !fact.is(true));
        self.positions.push(position);
    }
}
