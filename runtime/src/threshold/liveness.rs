//! A liveness property of a Rust model that is an automaton.
//!
//! A run that changes the state only finitely often ends by standing still. That is fair, weakly or
//! strongly, where no fair rule is enabled. Any other run comes again and again to a restless rule.

use quorate_dsl::ir::{Fairness, Instance, Liveness};

use super::{Automaton, Found, Moment};
use crate::audit::Excluded;
use crate::budget::Budget;
use crate::logic::Term;
use crate::lower::Promise;
use crate::solver::Stopped;
use crate::trace::Cycle;

impl Automaton<'_> {
    /// The kinds of run that would break it, all excluded, or else a run that does.
    pub fn keeps(
        &self,
        (liveness, promise): (&Liveness, &Promise),
        budget: &Budget,
    ) -> Result<Result<Vec<Excluded>, Cycle>, Stopped> {
        let actions = &self.system.model.actions;
        let fair =
            self.rules.iter().filter(|own| actions[own.call.action].fairness != Fairness::None);
        let may_rest = Term::all(fair.map(|rule| !rule.enabled.clone()));
        let may_go_on = Term::any(self.restless().iter().map(|&at| self.rules[at].enabled.clone()));
        let mut proofs = Vec::new();
        for arguments in liveness.choices(&Instance::default()) {
            let [premise, goal] = promise.at(&arguments);
            for end in [&may_rest, &may_go_on].into_iter().filter(|end| !end.is(false)) {
                let start = (!liveness.is_once).then(|| Moment::new(Term::bool(true)));
                let due = Moment { now: premise.clone(), henceforth: !goal.clone() };
                let moments =
                    Vec::from_iter(start.into_iter().chain([due, Moment::new(end.clone())]));
                match self.search(&moments, budget)? {
                    Found::Nothing(proof) => proofs.push(proof),
                    Found::Run(trace, _) if *end == may_rest => {
                        return Ok(Err(Cycle { from: trace.calls.len(), trace, arguments }));
                    }
                    Found::Run(..) => {
                        let why = "a run may go round a cycle of rules that change the state";
                        return Err(Stopped::Declined(why.into()));
                    }
                }
            }
        }
        Ok(Ok(proofs))
    }

    /// Whether some run may meet the premise.
    pub fn may_meet(&self, (liveness, promise): (&Liveness, &Promise), budget: &Budget) -> bool {
        liveness.is_once
            || liveness.choices(&Instance::default()).iter().any(|arguments| {
                let moments = [Term::bool(true), promise.at(arguments)[0].clone()].map(Moment::new);
                !matches!(self.search(&moments, budget), Ok(Found::Nothing(_)))
            })
    }
}
