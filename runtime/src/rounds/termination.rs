//! Whether every run with the good rounds meets a goal: an invariant for each place, or a loop.

use itertools::Itertools;
use quorate_dsl::ir::{GoodRound, Routine, Value};

use super::inference::Candidates;
use super::protocol::terms;
use super::search::Unrolling;
use super::templates::Language;
use super::{Course, Implication, Search};
use crate::Error;
use crate::audit::{self, Refusal, Terminates, Unfinished};
use crate::logic::{Term, Type};
use crate::solver::{Query, Stopped};

/// How often a loop of counts is repeated, for each process to come back to its own state.
const MAX_TURNS: usize = 6;

pub enum Fate {
    /// With whether a run was found that has the premise and the good rounds.
    Holds(Terminates, bool),
    Fails(Box<Unfinished>),
    Bounded(usize),
    Unknown(String),
}

/// A run of some length, with when its goal becomes due and when its good rounds begin.
struct Schedule {
    facts: Vec<Term>,
    since: Term,
    good: Vec<Term>,
}

impl Schedule {
    fn new(course: &Course, rounds: &[Implication]) -> Self {
        let (since, last) = (Term::unknown(Type::Int), rounds.len() - 1);
        let at = |time: &Term, round: usize, fact: Term| {
            time.equals(&Term::int(round as i128)).and(&fact)
        };
        let starts =
            rounds.iter().enumerate().take(if course.liveness.is_once { 1 } else { last + 1 });
        let mut facts = rounds.iter().flat_map(Implication::whole).collect_vec();
        facts.push(Term::any(
            starts.map(|(time, own)| at(&since, time, course.premise.rename(&own.sides[1]))),
        ));
        let (mut good, mut earliest) = (Vec::new(), since.clone());
        for (number, own) in course.liveness.after.iter().enumerate() {
            let time = good.push_mut(Term::unknown(Type::Int));
            facts.push(if own.is_adjacent {
                earliest.equals(time)
            } else {
                earliest.at_most(time)
            });
            facts.push(Term::any(
                (0..last)
                    .map(|before| at(time, before, course.is_good(number, &rounds[before + 1]))),
            ));
            earliest = Term::sum([time.clone(), Term::int(1)]);
        }
        Self { facts, since, good }
    }
}

impl Search<'_> {
    pub fn fate(&self, course: &Course) -> Result<Fate, Error> {
        self.compare(course)?;
        let length = self.depth + course.tests.len() * self.protocol.period();
        let prove = |language| {
            let found = self.budget.grant(self.budget.left() / 3, || self.bound(course, language));
            let (known, rounds) = found.ok()??;
            let proof = audit::terminates(course, &known, rounds, self.budget).ok()?;
            Some(Fate::Holds(proof, self.has_run(course, length)))
        };
        if let Some(fate) = self.infers.then(|| prove(Language::Fields)).flatten() {
            return Ok(fate);
        }
        let doubt = match self.budget.grant(self.budget.left() / 2, || self.lasso(course, length)) {
            Ok(Some(Ok(found))) => return Ok(Fate::Fails(found.into())),
            Ok(Some(Err(Refusal::Mismatch(routine)))) => return Err(Error::Mismatch(routine)),
            Ok(Some(Err(refusal))) => {
                Fate::Unknown(format!("the audit did not confirm the evidence, because {refusal}"))
            }
            Ok(None) => Fate::Bounded(length),
            Err(why) => Fate::Unknown(format!("the search stopped because {why}")),
        };
        Ok(self.infers.then(|| prove(Language::Pairs)).flatten().unwrap_or(doubt))
    }

    /// What is wrong with the good rounds.
    pub fn flaws(&self, course: &Course) -> Vec<String> {
        let flaw = |(number, good): (usize, &GoodRound)| {
            let (round, Routine { name, span, .. }) =
                (self.protocol.round(good.round + 1, &Default::default()), &good.routine);
            let mut query = Query::new(&self.protocol.signature, &round.whole(), self.budget);
            let panics = round
                .flow
                .fired
                .iter()
                .zip(&round.mails)
                .map(|(fired, mail)| fired.and(&!course.safe[number].rename(mail)));
            if query.allows(&[Term::any(panics)]) != Ok(false) {
                return Some(format!("{span}: `{name}` may panic on what a process can hear"));
            }
            let is_impossible = query.allows(&[course.is_good(number, &round)]) == Ok(false);
            is_impossible.then(|| {
                format!(
                    "{span}: no round can be as `{name}` demands, so `{}` says nothing",
                    course.liveness.routine.name
                )
            })
        };
        course.liveness.after.iter().enumerate().filter_map(flaw).collect()
    }

    /// Holds the formulas to the compiled Rust, on the samples.
    fn compare(&self, course: &Course) -> Result<(), Error> {
        let protocol = self.protocol;
        for (_, sample) in &self.samples {
            let number = |term: &Term| sample.eval(term, &mut Vec::new());
            let group =
                Value::data(0, protocol.group.iter().map(|field| Value::Int(number(field))));
            let agree =
                |routine: &Routine, first: Value, count: usize, expected: Value| match audit::call(
                    routine,
                    &[vec![first], vec![group.clone(); count]].concat(),
                    false,
                ) {
                    Err(Refusal::Mismatch(_)) => Err(Error::Mismatch(routine.name)),
                    Ok(Ok(result)) if result != expected => Err(Error::Mismatch(routine.name)),
                    _ => Ok(()),
                };
            let states = protocol.states.iter().zip(terms(&protocol.holders));
            let states =
                states.flat_map(|(state, count)| vec![state.clone(); number(&count) as usize]);
            let sides = [&course.premise, &course.goal].map(|side| Value::Bool(sample.holds(side)));
            let own = &course.liveness.routine;
            agree(
                own,
                protocol.tally(&states.collect_vec()),
                own.params.len(),
                Value::data(0, sides),
            )?;
            for (good, test) in course.liveness.after.iter().zip(&course.tests) {
                let (stage, own) = (&protocol.stages[good.round + 1], &good.routine);
                let heard = stage.mail(&stage.heard().iter().map(number).collect_vec());
                agree(own, heard, own.params.len() - 1, Value::Bool(sample.holds(test)))?;
            }
        }
        Ok(())
    }

    /// What holds at each place, and the rounds within which the goal then comes.
    fn bound(
        &self,
        course: &Course,
        language: Language,
    ) -> Result<Option<(Vec<Term>, usize)>, Stopped> {
        let (protocol, atoms) = (self.protocol, self.protocol.atoms(language));
        self.budget.observer.set_activity("inferring what each good round brings".into());
        let mut candidates = vec![Candidates::new(protocol, &atoms, language); course.places()];
        let passages = course.passages();
        let ask = |facts: &[Term]| Query::new(&protocol.signature, facts, self.budget);
        let mut queries = passages.iter().map(|passage| ask(&passage.facts)).collect_vec();
        let mut is_stable = false;
        while !std::mem::replace(&mut is_stable, true) {
            for (passage, query) in passages.iter().zip(&mut queries) {
                loop {
                    let known = |place: usize| candidates[place].formula(&atoms);
                    let before = passage.from.map_or(Term::bool(true), known);
                    if !query.allows(&[before, !known(passage.to).rename(&passage.after)])? {
                        break;
                    }
                    candidates[passage.to]
                        .observe(&atoms, &protocol.counts(query, &passage.after)?);
                    is_stable = false;
                }
            }
        }
        let known = candidates.iter().map(|own| own.formula(&atoms)).collect_vec();
        for rounds in 0..=self.depth {
            let possible =
                course.delays(&known, rounds).into_iter().map(|facts| ask(&facts).allows(&[]));
            if !possible.process_results(|mut all| all.any(|is_possible| is_possible))? {
                return Ok(Some((known, rounds)));
            }
        }
        Ok(None)
    }

    fn has_run(&self, course: &Course, length: usize) -> bool {
        let mut unrolling = Unrolling::new(self.protocol);
        (0..=length).any(|_| {
            unrolling.extend();
            let facts = Schedule::new(course, &unrolling.rounds).facts;
            Query::new(&self.protocol.signature, &facts, self.budget).allows(&[]) == Ok(true)
        })
    }

    /// The audit's word on a shortest run that has the good rounds and a loop without the goal.
    fn lasso(
        &self,
        course: &Course,
        length: usize,
    ) -> Result<Option<Result<Unfinished, Refusal>>, Stopped> {
        let (protocol, mut unrolling) = (self.protocol, Unrolling::new(self.protocol));
        for last in 0..=length {
            self.budget.observer.set_activity(format!("loops within {last} rounds"));
            unrolling.extend();
            let rounds = &unrolling.rounds;
            let Schedule { mut facts, since, good } = Schedule::new(course, rounds);
            let is_due = |time: usize| since.at_most(&Term::int(time as i128));
            facts
                .extend((0..=last).map(|time| {
                    is_due(time).implies(&!course.goal.rename(&rounds[time].sides[1]))
                }));
            let mut query = Query::new(&protocol.signature, &facts, self.budget);
            for from in (0..last).rev().filter(|from| (last - from) % protocol.period() == 0) {
                let [these, those] = [from, last].map(|time| &rounds[time].sides[1]);
                let same = terms(&protocol.holders)
                    .into_iter()
                    .map(|own| own.rename(these).equals(&own.rename(those)));
                let is_closed = [Term::all(same).and(&is_due(from))];
                if !query.allows(&is_closed)? {
                    continue;
                }
                query.add(&is_closed);
                query.minimise(&protocol.objectives(), &[])?;
                let good = query.values(&good)?.into_iter().map(|time| time as usize).collect_vec();
                let mut answer = Err(Refusal::NoViolation);
                for turns in 0..MAX_TURNS {
                    if matches!(answer, Err(Refusal::NoViolation)) {
                        let again = rounds[from + 1..].iter().cycle().take(turns * (last - from));
                        let run = protocol.run(rounds.iter().chain(again), None, &mut query)?;
                        answer = audit::endless(course, run, good.clone());
                    }
                }
                return Ok(Some(answer));
            }
        }
        Ok(None)
    }
}
