//! A SAT solver, with gates.

use std::cell::Cell;

use batsat::{Callbacks, ClauseKind, Solver, SolverInterface, SolverOpts, lbool};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Answer, Stopped};

pub use batsat::Lit;

#[derive(Default)]
struct Allowance(Cell<u64>);

impl Callbacks for Allowance {
    fn on_new_clause(&mut self, _: &[Lit], _: ClauseKind) {
        self.0.set(self.0.get().saturating_sub(1));
    }

    fn stop(&self) -> bool {
        self.0.get() == 0
    }
}

pub struct Sat {
    solver: Solver<Allowance>,
    /// The most conflicts of one query.
    conflicts: u64,
    truth: Lit,
    gates: FxHashMap<SmallVec<[Lit; 4]>, Lit>,
    buffer: Vec<Lit>,
}

impl Sat {
    pub fn new(conflicts: u64) -> Self {
        let mut solver = Solver::new(SolverOpts::default(), Allowance::default());
        let truth = Lit::new(solver.new_var_default(), true);
        solver.add_clause_reuse(&mut vec![truth]);
        Self { solver, conflicts, truth, gates: FxHashMap::default(), buffer: Vec::new() }
    }

    pub fn constant(&self, truth: bool) -> Lit {
        if truth { self.truth } else { !self.truth }
    }

    /// A new variable, which the solver first tries to make false.
    pub fn fresh(&mut self) -> Lit {
        Lit::new(self.solver.new_var_default(), true)
    }

    pub fn clause(&mut self, literals: impl IntoIterator<Item = Lit>) {
        self.buffer.clear();
        self.buffer.extend(literals);
        self.solver.add_clause_reuse(&mut self.buffer);
    }

    pub fn all(&mut self, inputs: impl IntoIterator<Item = Lit>) -> Lit {
        let mut inputs: SmallVec<[Lit; 4]> =
            inputs.into_iter().filter(|&input| input != self.truth).collect();
        inputs.sort_unstable();
        inputs.dedup();
        if inputs.contains(&!self.truth) || inputs.windows(2).any(|pair| pair[0] == !pair[1]) {
            return !self.truth;
        }
        if inputs.len() < 2 {
            return inputs.first().copied().unwrap_or(self.truth);
        }
        if let Some(&known) = self.gates.get(&inputs) {
            return known;
        }
        let output = self.fresh();
        inputs.iter().for_each(|&input| self.clause([!output, input]));
        self.clause(inputs.iter().map(|&input| !input).chain([output]));
        self.gates.insert(inputs, output);
        output
    }

    pub fn any(&mut self, inputs: impl IntoIterator<Item = Lit>) -> Lit {
        !self.all(inputs.into_iter().map(|input| !input))
    }

    pub fn ite(&mut self, condition: Lit, then: Lit, otherwise: Lit) -> Lit {
        let branches = [self.all([condition, then]), self.all([!condition, otherwise])];
        self.any(branches)
    }

    pub fn solve(&mut self, assumptions: &[Lit]) -> Result<Answer, Stopped> {
        self.solver.cb().0.set(self.conflicts);
        let result = self.solver.solve_limited(assumptions);
        if result == lbool::TRUE {
            Ok(Answer::Sat)
        } else if result == lbool::FALSE {
            let in_core = |&i: &usize| self.solver.unsat_core_contains_var(assumptions[i].var());
            Ok(Answer::Unsat((0..assumptions.len()).filter(in_core).collect()))
        } else {
            Err(Stopped::Solver(format!("{} conflicts on a small instance", self.conflicts)))
        }
    }

    /// Grows with the time that solving and encoding have taken.
    pub fn work(&self) -> u64 {
        25 * self.solver.num_propagations() + 100 * self.solver.num_clauses()
    }

    /// The value in the last model.
    pub fn value(&self, literal: Lit) -> bool {
        self.solver.value_lit(literal) == lbool::TRUE
    }
}
