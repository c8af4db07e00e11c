//! Properties of whole runs.

use itertools::Itertools;

use super::{Instance, Routine, Stop, Value};

/// The most orders of events that one property may come to.
const MAX_CHAINS: usize = 64;

#[derive(Clone, Debug)]
pub struct Temporal {
    /// Each is about one state.
    pub tests: Vec<Routine>,
    pub formula: Formula,
}

/// A test by its position, with the result that it is to have.
pub type Outcome = (usize, bool);

/// Linear temporal logic, with negation only at the tests.
#[derive(Clone, Debug)]
pub enum Formula {
    Now(Outcome),
    And(Box<[Formula; 2]>),
    Or(Box<[Formula; 2]>),
    Always(Box<Formula>),
    Eventually(Box<Formula>),
}

#[derive(Clone, Debug, Default)]
pub struct Moment {
    pub now: Vec<Outcome>,
    pub henceforth: Vec<Outcome>,
}

/// A kind of run. Its first moment is the start, and each of the others is no earlier than the one before.
#[derive(Clone, Debug)]
pub struct Chain {
    pub moments: Vec<Moment>,
    /// What holds from some time on.
    pub lasting: Vec<Outcome>,
    /// What holds again and again.
    pub recurring: Vec<Outcome>,
}

impl Chain {
    fn at_start(moment: Moment) -> Self {
        Self { moments: vec![moment], lasting: vec![], recurring: vec![] }
    }

    /// Whether a finite run can show that it is of this kind.
    pub fn is_finite(&self) -> bool {
        self.lasting.is_empty()
            && self.recurring.is_empty()
            && self.moments.iter().all(|moment| moment.henceforth.is_empty())
    }

    /// The runs of both kinds, with the later moments in each order.
    fn with<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Self> + 'a {
        let ([a, b], [mine, theirs]) = (
            [self, other].map(|chain| &chain.moments[0]),
            [self, other].map(|chain| &chain.moments[1..]),
        );
        let start = Moment {
            now: [&a.now[..], &b.now].concat(),
            henceforth: [&a.henceforth[..], &b.henceforth].concat(),
        };
        let count = mine.len() + theirs.len();
        (0..count).combinations(mine.len()).map(move |own| {
            let mut sources = [theirs.iter(), mine.iter()];
            let later = (0..count).filter_map(|at| sources[usize::from(own.contains(&at))].next());
            Self {
                moments: [&start].into_iter().chain(later).cloned().collect(),
                lasting: [&self.lasting[..], &other.lasting].concat(),
                recurring: [&self.recurring[..], &other.recurring].concat(),
            }
        })
    }

    fn postponed(mut self) -> Self {
        match &mut self.moments[..] {
            [only] if only.now.is_empty() => self.lasting.append(&mut only.henceforth),
            _ => self.moments.insert(0, Moment::default()),
        }
        self
    }
}

impl Formula {
    pub fn negated(&self) -> Self {
        let both = |parts: &[Self; 2]| Box::new(parts.each_ref().map(Self::negated));
        match self {
            Self::Now((test, truth)) => Self::Now((*test, !truth)),
            Self::And(parts) => Self::Or(both(parts)),
            Self::Or(parts) => Self::And(both(parts)),
            Self::Always(inner) => Self::Eventually(inner.negated().into()),
            Self::Eventually(inner) => Self::Always(inner.negated().into()),
        }
    }

    /// The kinds of run that meet it. The error says why they cannot be listed.
    fn chains(&self, is_always: bool) -> Result<Vec<Chain>, &'static str> {
        let chains = match (self, is_always) {
            (Self::Now(outcome), false) => {
                vec![Chain::at_start(Moment { now: vec![*outcome], henceforth: vec![] })]
            }
            (Self::Now(outcome), true) => {
                vec![Chain::at_start(Moment { now: vec![], henceforth: vec![*outcome] })]
            }
            (Self::Always(inner), _) => inner.chains(true)?,
            (Self::And(parts), _) => {
                let (these, those) = (parts[0].chains(is_always)?, parts[1].chains(is_always)?);
                let pairs = these.iter().cartesian_product(&those);
                pairs.flat_map(|(a, b)| a.with(b)).take(MAX_CHAINS + 1).collect()
            }
            (Self::Or(parts), false) => [parts[0].chains(false)?, parts[1].chains(false)?].concat(),
            (Self::Eventually(inner), true) if let Self::Now(outcome) = **inner => {
                vec![Chain { recurring: vec![outcome], ..Chain::at_start(Moment::default()) }]
            }
            (Self::Eventually(inner), true) if matches!(**inner, Self::Always(_)) => {
                self.chains(false)?
            }
            (Self::Eventually(inner), false) => {
                inner.chains(false)?.into_iter().map(Chain::postponed).collect()
            }
            (Self::Or(_) | Self::Eventually(_), true) => {
                return Err(
                    "its negation has a choice between temporal formulas, or a nest of them, under `[]`",
                );
            }
        };
        if chains.len() > MAX_CHAINS {
            Err("its events can come in too many orders")
        } else {
            Ok(chains)
        }
    }

    /// Its truth at each position of a run that goes on from its end at `cycle`.
    fn truths(&self, results: &[Vec<bool>], cycle: usize) -> Vec<bool> {
        let is_conjunction = matches!(self, Self::And(_) | Self::Always(_));
        let join = |a: bool, b: bool| if is_conjunction { a && b } else { a || b };
        match self {
            Self::Now((test, truth)) => {
                results[*test].iter().map(|result| result == truth).collect()
            }
            Self::And(parts) | Self::Or(parts) => {
                let [a, b] = parts.each_ref().map(|part| part.truths(results, cycle));
                a.into_iter().zip(b).map(|(a, b)| join(a, b)).collect()
            }
            Self::Always(inner) | Self::Eventually(inner) => {
                let mut truths = inner.truths(results, cycle);
                let mut later = truths[cycle..].iter().copied().fold(is_conjunction, join);
                for truth in truths.iter_mut().rev() {
                    later = join(later, *truth);
                    *truth = later;
                }
                truths
            }
        }
    }
}

impl Temporal {
    /// The kinds of run that break it. The error says why they cannot be listed.
    pub fn breaches(&self) -> Result<Vec<Chain>, &'static str> {
        self.formula.negated().chains(false)
    }

    /// Whether it holds of the run that repeats these states from `cycle` on for ever.
    pub fn holds(&self, instance: &Instance, states: &[Value], cycle: usize) -> Result<bool, Stop> {
        let along = |test: &Routine| {
            states
                .iter()
                .map(|state| test.machine(instance, &[state], &[]).test(&test.body))
                .collect()
        };
        let results: Vec<_> = self.tests.iter().map(along).collect::<Result<_, _>>()?;
        Ok(self.formula.truths(&results, cycle)[0])
    }
}
