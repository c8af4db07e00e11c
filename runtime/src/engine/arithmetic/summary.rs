//! From the zones of a finished search to a short invariant, which can be audited and certified.

use itertools::Itertools;
use quorate_dsl::ir::{Arith, Rational};
use quorate_dsl::options::Certify;

use super::ic3::Ic3;
use super::lemmas::Sieve;
use super::predicates::Predicates;
use super::{MINIMISING_FUEL, Problem};
use crate::clause::Lemma;
use crate::engine::{Evidence, Search};
use crate::explore::{self, Exploration, Zone};
use crate::logic::{Op, Structure, Term, Type, unpack};
use crate::lower::{Grounding, System};
use crate::solver::Stopped;

/// More zones than this give no certificate.
pub const MAX_ZONES: usize = 2000;
/// For each way to a certificate that is not required.
const FUEL: u32 = 4000;
/// The most clauses of such a certificate.
const MAX_CLAUSES: usize = 60;

/// The constants that stand for the clocks of a zone, from clock 0.
fn clocks(grounding: &Grounding, structure: &Structure) -> Vec<Term> {
    let system = grounding.system;
    let moving = system
        .state
        .symbols()
        .filter(|symbol| system.wait.iter().any(|wait| wait.changes.contains_key(symbol)));
    let mut clocks = vec![Term::real(Rational::ZERO)];
    for symbol in moving {
        let (vars, entry) = symbol.generic();
        for (at, number) in structure.entries(symbol) {
            let number = unpack(number).to_integer() as usize;
            clocks.resize(clocks.len().max(number + 1), clocks[0].clone());
            clocks[number] = grounding.at(&entry, &vars, &at);
        }
    }
    clocks
}

/// What a zone says of the discrete state, and of the clocks.
fn describe(system: &System, grounding: &Grounding, zone: &Zone) -> [Term; 2] {
    let structure = system.structure(&zone.instance, std::slice::from_ref(&zone.state));
    let clocks = clocks(grounding, &structure);
    let bounds = zone.bounds.iter().map(|&([left, right], limit, is_strict)| {
        let (left, right) = (&clocks[left], clocks[right].arith(Arith::Add, &Term::real(limit)));
        if is_strict { left.below(&right) } else { left.at_most(&right) }
    });
    let discrete = system.state.symbols().filter(|symbol| symbol.result != Type::Real);
    [grounding.equal_to(discrete.chain(system.signature.symbols()), &structure), Term::all(bounds)]
}

impl Search<'_> {
    /// A proof of the goals, which the exploration has shown to hold. One for a model with sorts is first
    /// sought in smaller instances, as that often does for every size.
    pub fn invariant_of(&mut self, exploration: &Exploration, hints: &[Lemma]) -> Option<Evidence> {
        let (system, budget) = (self.system, self.budget);
        let is_required = self.options.certify == Some(Certify::Require);
        let fuel = if is_required { budget.fuel / 2 } else { FUEL.min(budget.fuel) };
        let proof = |evidence: Evidence| matches!(evidence, Evidence::Proof(_)).then_some(evidence);
        let general = (!system.signature.carriers.is_empty())
            .then(|| budget.grant(fuel / 4, || self.arithmetic(hints.to_vec())));
        general.and_then(Result::ok).and_then(proof).or_else(|| {
            exploration.zones.filter(|&count| count <= MAX_ZONES as u64)?;
            let lemmas = budget.grant(fuel, || self.summarise()).ok()?;
            (is_required || lemmas.len() <= MAX_CLAUSES).then(|| self.audit(&lemmas).ok())?
        })
    }

    fn summarise(&mut self) -> Result<Vec<Lemma>, Stopped> {
        let (system, budget) = (self.system, self.budget);
        let zones = explore::zones(system, self.goals, self.options, budget, 2 * MAX_ZONES)
            .filter(|_| system.is_sized())
            .ok_or(Stopped::Language)?;
        let sizes =
            system.signature.carriers.iter().filter_map(|carrier| carrier.fixed_size()).collect();
        let grounding = Grounding::new(system, sizes).map_err(super::declined)?;
        let mut problem = Problem::new(&grounding, &self.transitions, Default::default(), budget);
        problem.add_goals(&self.transitions, self.goals);
        let described = zones.iter().map(|zone| describe(system, &grounding, zone)).collect_vec();
        let mut predicates = Predicates::new(system);
        for atom in described.iter().flatten().flat_map(|part| part.operands(&Op::And)).unique() {
            predicates.learn(&grounding, atom);
        }
        let lemmas = Ic3::new(&problem).cover(&problem, &predicates, &described)?;
        Ok(budget.grant(budget.left().min(10 * MINIMISING_FUEL), || {
            Sieve::new(&problem, lemmas).minimise()
        }))
    }
}
