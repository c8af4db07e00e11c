//! Bounded model checking and k-induction, one length at a time.

use itertools::Itertools;

use super::problem::{End, Problem};
use crate::logic::Term;
use crate::solver::{self, Answer, Smt, Stopped};
use crate::trace::Trace;

pub struct Bmc {
    smt: Smt,
    /// No run ends badly after fewer steps, not counting the call that does the harm.
    pub length: usize,
}

impl Bmc {
    pub fn new(problem: &Problem) -> Self {
        let mut smt = problem.blank_session();
        smt.assert(&problem.arrival(0));
        Self { smt, length: 0 }
    }

    /// A shortest run that breaks a goal, if it is of the next length.
    pub fn deepen(&mut self, problem: &Problem) -> Result<Option<(usize, Trace)>, Stopped> {
        problem.budget.observer.set_activity(format!("runs of {} steps", self.length));
        for way in &problem.ways {
            if problem.ask(&mut self.smt, &[problem.at(&way.formula, self.length)])? == Answer::Sat
            {
                return Ok(Some((way.goal, problem.trace(&mut self.smt, self.length, way)?)));
            }
        }
        self.length += 1;
        self.smt.assert(&problem.arrival(self.length));
        Ok(None)
    }
}

/// Paths from any state, on which no state comes twice.
pub struct Induction {
    smt: Smt,
    pub length: usize,
}

impl Induction {
    pub fn new(problem: &Problem) -> Self {
        let mut smt = problem.blank_session();
        smt.assert(&problem.at(&problem.always, 0));
        Self { smt, length: 0 }
    }

    /// Whether no such path of the next length ends badly.
    pub fn deepen(&mut self, problem: &Problem) -> Result<bool, Stopped> {
        let last = self.length;
        problem.budget.observer.set_activity(format!("induction over {last} steps"));
        let mut is_safe = true;
        for way in &problem.ways {
            is_safe = is_safe
                && problem.ask(&mut self.smt, &[problem.at(&way.formula, last)])? != Answer::Sat;
        }
        if is_safe {
            return Ok(true);
        }
        self.length += 1;
        self.smt.assert(&problem.arrival(self.length));
        for way in problem.ways.iter().filter(|way| way.end == End::InState) {
            self.smt.assert(&!problem.at(&way.formula, last));
        }
        let state = problem.moving.iter().map(|(constant, _)| constant.apply([])).collect_vec();
        for earlier in 0..=last {
            let differs =
                |part: &Term| !problem.at(part, earlier).equals(&problem.at(part, self.length));
            self.smt.assert(&Term::any(state.iter().map(differs)));
        }
        Ok(false)
    }

    /// The states that end badly in no steps, in one, and so on. Once `deepen` has succeeded, the rest
    /// are an invariant that takes a single step of induction.
    pub fn preimages(&self, problem: &Problem) -> impl Iterator<Item = Term> {
        let project = |formula: Term| {
            let projection = formula.hiding(|symbol| !problem.is_state(symbol));
            solver::eliminate(&projection, problem.budget.effort / 10).ok()
        };
        let bad = project(Term::any(problem.ways.iter().map(|way| way.formula.clone())));
        std::iter::successors(bad, move |later| project(problem.step.and(&problem.next(later))))
            .take(self.length)
    }
}
