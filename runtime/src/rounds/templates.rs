//! The comparisons that an invariant of counts is made of.

use itertools::Itertools;
use quorate_dsl::ir::{Arith, DataKind, Instance, Rational, Ty, Value};

use super::Lockstep;
use super::protocol::terms;
use crate::logic::{Linear, Op, Term, Type};
use crate::report::{Style, show};

const MAX_ATOMS: usize = 400;

/// From the fewest comparisons to the most.
#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    /// That a state has more than this share of the processes.
    Views(Rational),
    /// Counts of the processes that have a value in one field, or that send one message.
    Fields,
    /// Also of those that have given values in two fields, or in all.
    Pairs,
}

pub struct Atom {
    pub term: Term,
    /// Its denial and itself.
    pub rust: [String; 2],
}

/// `factor * count > bound`
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Threshold {
    pub factor: i128,
    pub bound: Term,
}

/// Some states, with a test on `p` that picks them.
type Kind = (String, Vec<usize>);

fn rust(term: &Term) -> String {
    let part = |at: usize| match term.args[at].op {
        Op::Arith(Arith::Add | Arith::Sub) if (at, &term.op) != (0, &Op::Arith(Arith::Add)) => {
            format!("({})", rust(&term.args[at]))
        }
        _ => rust(&term.args[at]),
    };
    match &term.op {
        Op::Apply(symbol) => format!("group.{}", symbol.name),
        Op::Arith(op) => {
            format!("{} {} {}", part(0), ["+", "-", "*", "/", "%"][*op as usize], part(1))
        }
        _ => term.as_value().unwrap_or_default().to_string(),
    }
}

/// The parts of a value that are no structs, each with its path.
fn leaves(path: String, ty: &Ty, values: Vec<Value>) -> Vec<(String, Ty, Vec<Value>)> {
    if ty.as_data().is_none_or(|data| !matches!(data.kind, DataKind::Struct | DataKind::Tuple)) {
        return vec![(path, ty.clone(), values)];
    }
    let of_field = |at: usize| values.iter().map(|value| value.as_data().1[at].clone()).collect();
    ty.fields()
        .iter()
        .enumerate()
        .flat_map(|(at, field)| leaves(format!("{path}.{}", field.name), &field.ty, of_field(at)))
        .collect()
}

impl Lockstep<'_> {
    /// The tests of a formula on sums of these counts.
    pub(super) fn thresholds_in(&self, formula: &Term, counts: &[Term]) -> Vec<Threshold> {
        let threshold = |comparison: Term| {
            let mut gap =
                matches!(comparison.op, Op::Le | Op::Lt).then(|| Linear::gap(&comparison))??;
            gap.constant += i64::from(comparison.op == Op::Lt);
            let factor = counts
                .iter()
                .filter_map(|count| gap.summands.shift_remove(count))
                .all_equal_value()
                .ok()?;
            // `gap > 0` and its denial are one test.
            let mut bound = gap.scaled((if factor > Rational::ZERO { -1 } else { 1 }).into())?;
            bound.constant -= i64::from(factor < Rational::ZERO);
            let (gains, losses): (Vec<_>, Vec<_>) = bound
                .summands
                .iter()
                .chain([(&Term::int(1), &bound.constant)])
                .map(|(unknown, x)| {
                    (unknown.times(x.to_integer().abs().into()), *x >= Rational::ZERO)
                })
                .partition(|(_, is_gain)| *is_gain);
            let bound = losses
                .into_iter()
                .fold(Term::sum(gains.into_iter().map(|(gain, _)| gain)), |sum, (loss, _)| {
                    sum.arith(Arith::Sub, &loss)
                });
            let is_of_parameters = bound.symbols().all(|symbol| self.parameters.contains(&symbol));
            is_of_parameters.then(|| Threshold { factor: factor.to_integer().abs().into(), bound })
        };
        formula
            .subterms()
            .into_iter()
            .filter(|part| part.ty == Type::Bool)
            .filter_map(threshold)
            .collect()
    }

    /// Those that the rounds and the goals test.
    pub(super) fn thresholds(&self) -> Vec<Threshold> {
        let of_rounds = self.stages.iter().flat_map(|stage| {
            let counts = terms(&[&stage.intact[..], &stage.forged].concat());
            stage
                .conditions
                .iter()
                .flat_map(move |condition| self.thresholds_in(condition, &counts))
        });
        let of_goals = self
            .goals
            .iter()
            .flat_map(|goal| self.thresholds_in(&goal.fact, &terms(&self.holders)));
        of_rounds.chain(of_goals).unique().collect()
    }

    fn single_states(&self) -> impl Iterator<Item = Kind> {
        self.states.iter().enumerate().map(|(at, state)| {
            (format!("p == {}", show(&self.model.state, state, Style::Rust)), vec![at])
        })
    }

    /// For each field, and then for each round's message: the states that have each value, and those that lack it.
    fn kinds(&self) -> Vec<[Vec<Kind>; 2]> {
        let sent = self.stages.iter().filter_map(|stage| {
            let messages = stage.sent.iter().map(|&message| stage.messages[message].clone());
            Some((
                format!("p.{}()", stage.send?.name),
                stage.send?.body.ty.clone(),
                messages.collect(),
            ))
        });
        let parts = leaves("p".into(), &self.model.state, self.states.iter().cloned().collect())
            .into_iter()
            .chain(sent);
        let kinds = |(path, ty, values): (String, Ty, Vec<Value>)| {
            [true, false].map(|is_equal| {
                let kind = |value: Value| {
                    let test = match value {
                        Value::Bool(truth) => {
                            format!("{}{path}", if truth == is_equal { "" } else { "!" })
                        }
                        _ => format!(
                            "{path} {} {}",
                            if is_equal { "==" } else { "!=" },
                            show(&ty, &value, Style::Rust)
                        ),
                    };
                    (test, values.iter().positions(|own| (*own == value) == is_equal).collect())
                };
                Instance::default().values(&ty).into_iter().map(kind).collect()
            })
        };
        parts.map(kinds).collect()
    }

    fn atom(&self, (test, states): &Kind, Threshold { factor, bound }: &Threshold) -> Atom {
        let count = Term::sum(states.iter().map(|&state| self.holders[state].apply([])));
        let scaled = format!(
            "{}all.count(|p| {test})",
            if *factor == 1 { String::new() } else { format!("{factor} * ") }
        );
        let denial = if *bound == Term::int(0) { "==" } else { "<=" };
        Atom {
            term: bound.below(&count.times(*factor)),
            rust: [denial, ">"].map(|sign| format!("{scaled} {sign} {}", rust(bound))),
        }
    }

    pub(super) fn atoms(&self, language: Language) -> Vec<Atom> {
        let share = |share: Rational| Threshold {
            factor: (*share.denom()).into(),
            bound: self.processes().times((*share.numer()).into()),
        };
        if let Language::Views(fraction) = language {
            return self.single_states().map(|state| self.atom(&state, &share(fraction))).collect();
        }
        let (kinds, census) = (self.kinds(), self.rounds.census);
        let distinct = |kinds: Vec<Kind>| {
            kinds
                .into_iter()
                .filter(|(_, states)| (1..self.states.len()).contains(&states.len()))
                .unique_by(|(_, states)| states.clone())
                .collect_vec()
        };
        let simple = distinct(
            [0, 1]
                .iter()
                .flat_map(|&side| kinds.iter().flat_map(move |own| own[side].clone()))
                .collect(),
        );
        let pairs = kinds
            .iter()
            .tuple_combinations()
            .flat_map(|(a, b)| a[0].iter().cartesian_product(&b[0]));
        let pairs = pairs.map(|((a, these), (b, those))| {
            (
                format!("{a} && {b}"),
                these.iter().filter(|state| those.contains(state)).copied().collect(),
            )
        });
        let finer = pairs.chain(self.single_states()).filter(|_| language == Language::Pairs);
        let all = distinct(simple.iter().cloned().chain(finer).collect());

        // What a process hears may be more than what correct ones sent.
        let forged = self.fault(census.byzantine).arith(Arith::Add, &self.fault(census.corrupted));
        let lowered = |own: Threshold| match forged.op {
            Op::Int(0) => vec![own],
            _ => vec![
                Threshold { bound: own.bound.arith(Arith::Sub, &forged.times(own.factor)), ..own },
                own,
            ],
        };
        let thresholds = self
            .thresholds()
            .into_iter()
            .chain([share(Rational::new(1, 2))])
            .flat_map(lowered)
            .unique()
            .collect_vec();
        let some = Threshold { factor: 1, bound: Term::int(0) };
        let counted = if language == Language::Pairs { &all } else { &simple };
        let atoms = all.iter().map(|kind| self.atom(kind, &some));
        let atoms = atoms.chain(
            thresholds
                .iter()
                .cartesian_product(counted)
                .map(|(threshold, kind)| self.atom(kind, threshold)),
        );
        atoms.unique_by(|atom| atom.term.clone()).take(MAX_ATOMS).collect()
    }
}
