//! Random walks in all lanes at once. A step that would leave the window of integers is not taken.

use fastrand::Rng;
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Lanes;
use super::tables::{Code, Tables};
use super::update::Update;
use crate::logic::{Op, Structure, Symbol, Term, Type, Window};
use crate::lower::{Form, Goal, Step, System};
use crate::solver::Finite;
use crate::trace::{Call, Trace};

const STEPS_PER_GROUND_ACTION: f64 = 8.0;
const MAX_STEPS: usize = 4000;
/// How often random arguments of `init` are drawn, before a solver is asked for some.
const DRAWS: usize = 24;
const SOLVED_STARTS: usize = 8;
const CONFLICTS: u64 = 10_000;

struct Action {
    /// The arguments and the choices.
    inputs: Vec<usize>,
    definitions: Vec<Update>,
    guard: Code,
    updates: Vec<Update>,
    /// What a call may break, by goal.
    breaches: Vec<(usize, Code)>,
}

pub struct Walker<'a> {
    system: &'a System,
    /// The theories, the state, and then each step's own.
    pub symbols: IndexSet<Symbol>,
    state_symbols: usize,
    window: Window,
    init: Action,
    actions: Vec<Action>,
    /// What a state may break, by goal.
    breaches: Vec<(usize, Code)>,
    solvers: FxHashMap<Vec<u32>, Finite>,
}

/// The states that a walk kept, and the first goal that it saw broken, with the lane.
#[derive(Default)]
pub struct Walk {
    pub snapshots: Vec<Tables>,
    pub breach: Option<(usize, usize)>,
    pub steps: usize,
    /// The calls in the lane that was watched.
    calls: Vec<Call>,
}

impl<'a> Walker<'a> {
    pub fn new(system: &'a System, goals: &[Goal]) -> Self {
        let symbols: IndexSet<_> =
            system.signature.symbols().cloned().chain(system.symbols()).collect();
        let window = Window::new(&system.model).wider();
        let breaches = |form: Form| {
            let requirements = goals
                .iter()
                .enumerate()
                .flat_map(|(g, goal)| goal.requirements.iter().map(move |r| (g, r)));
            requirements
                .filter(|(_, r)| r.form == form)
                .map(|(g, r)| (g, Code::new(&!r.formula.clone(), &symbols, &[])))
                .collect()
        };
        let compile = |step: &Step, given: Vec<Term>, breaches| {
            let params = step.params();
            let inputs = &params[..params.len() - step.definitions.len()];
            let computed = step.definitions.iter().chain(&step.updates).filter(|d| {
                d.value.mentions(|term| {
                    matches!(term.op, Op::Int(_) | Op::Arith(_)) || term.spec().is_some()
                })
            });
            let fitting =
                computed.map(|definition| window.fits(&definition.vars, &definition.value));
            let old = |next: &Symbol| {
                step.changes.iter().find(|(_, new)| *new == next).expect("it is changed").0
            };
            // Guards without quantifiers are cheap, and often leave no lane for the rest.
            let guards = step
                .guards
                .iter()
                .cloned()
                .chain(given)
                .chain(fitting)
                .sorted_by_key(|g| g.mentions(|t| matches!(t.op, Op::Quantifier(..))));
            Action {
                inputs: inputs.iter().filter_map(|symbol| symbols.get_index_of(symbol)).collect(),
                definitions: step
                    .definitions
                    .iter()
                    .map(|d| Update::new(&d.symbol, d, inputs, &symbols))
                    .collect(),
                guard: Code::new(&Term::all(guards), &symbols, &[]),
                updates: step
                    .updates
                    .iter()
                    .map(|d| Update::new(old(&d.symbol), d, inputs, &symbols))
                    .collect(),
                breaches,
            }
        };
        Self {
            system,
            window,
            state_symbols: system.signature.symbols().count() + system.state.leaves.len(),
            init: compile(&system.init, system.axioms().cloned().collect(), Vec::new()),
            actions: system
                .actions
                .iter()
                .enumerate()
                .map(|(a, step)| compile(step, vec![], breaches(Form::Call(a))))
                .collect(),
            breaches: breaches(Form::State),
            solvers: FxHashMap::default(),
            symbols,
        }
    }

    /// Initial states in every lane, or `None` if these sizes have none.
    pub fn start(&mut self, sizes: Vec<u32>, rng: &mut Rng) -> Option<Tables> {
        let (signature, mut tables) =
            (&self.system.signature, Tables::new(&self.symbols, sizes.clone(), self.window));
        // Orders and fixed elements follow the numbers, as in an instance.
        let mut fixed = tables.structure();
        signature.number_elements(&mut fixed);
        signature
            .symbols()
            .enumerate()
            .for_each(|(index, symbol)| tables.load(index, symbol, &fixed, Lanes::ALL));
        let quorums = signature
            .carriers
            .iter()
            .flat_map(|carrier| &carrier.member)
            .filter_map(|has| self.symbols.get_index_of(has));
        let free = quorums.chain(self.init.inputs.iter().copied()).collect_vec();

        let mut good = Lanes::NONE;
        for _ in 0..DRAWS {
            free.iter().for_each(|&index| self.draw(&mut tables, index, !good, rng));
            self.init.definitions.iter().for_each(|definition| definition.apply(&mut tables));
            good = tables.eval(&self.init.guard, &mut Vec::new());
            if good == Lanes::ALL {
                break;
            }
        }
        if good.count() < SOLVED_STARTS as u32 {
            let solver = self
                .solvers
                .entry(sizes.clone())
                .or_insert_with(|| Finite::new(signature, &sizes, self.window, CONFLICTS));
            let (guard, own) =
                (Term::all(self.system.init.guards.clone()), self.system.init.params());
            for lane in (!good).iter().take(SOLVED_STARTS) {
                let Some(structure) = solver.random_model(&guard, &own, rng) else { break };
                let only = Lanes::of((0..Lanes::COUNT).map(|other| other == lane));
                free.iter()
                    .for_each(|&index| tables.load(index, &self.symbols[index], &structure, only));
                good = good | only;
            }
        }
        // The lanes that failed copy those that did not.
        let donors = good.iter().collect_vec();
        donors.first()?;
        let shares = donors.iter().take(32).enumerate().map(|(rank, &donor)| {
            (
                donor,
                !good
                    & Lanes::of((0..Lanes::COUNT).map(|lane| lane % donors.len().min(32) == rank)),
            )
        });
        for (donor, heirs) in shares.filter(|_| good != Lanes::ALL) {
            for word in free.iter().flat_map(|&index| tables.range(index)).collect_vec() {
                tables.words[word] =
                    heirs.select(Lanes::splat(tables.words[word].get(donor)), tables.words[word]);
            }
        }
        self.init.definitions.iter().for_each(|definition| definition.apply(&mut tables));
        // What `init` leaves open, no run can observe.
        (signature.symbols().count()..self.state_symbols)
            .for_each(|index| self.draw(&mut tables, index, Lanes::ALL, rng));
        self.init.updates.iter().for_each(|update| update.apply(&mut tables));
        Some(tables)
    }

    /// Whether the window has room for the state.
    pub fn fits(&self, state: &Structure) -> bool {
        self.system.state.symbols().all(|symbol| {
            let is_held = |(args, value): (crate::logic::Tuple, i128)| {
                let parts = symbol.params.iter().zip(args).chain([(&symbol.result, value)]);
                parts
                    .filter(|(ty, _)| **ty == Type::Int)
                    .all(|(_, n)| self.window.held().contains(&n))
            };
            state.entries(symbol).into_iter().all(is_held)
        })
    }

    /// One state in every lane.
    pub fn spread(&self, state: &Structure) -> Tables {
        let mut tables = Tables::new(&self.symbols, state.sizes.clone(), self.window);
        (0..self.state_symbols)
            .for_each(|index| tables.load(index, &self.symbols[index], state, Lanes::ALL));
        tables
    }

    fn draw(&self, tables: &mut Tables, index: usize, lanes: Lanes, rng: &mut Rng) {
        let (range, result) = (tables.range(index), self.symbols[index].result);
        let (width, held, density) =
            (tables.size(result) as usize, tables.held(result), rng.u8(0..5));
        for entry in tables.words[range].chunks_mut(width) {
            let [a, b, c] = [(); 3].map(|()| Lanes::random(rng));
            if result == Type::Bool {
                entry[0] = lanes.select(
                    [a & b & c, a & b, a, a | b, a | b | c][usize::from(density)],
                    entry[0],
                );
                continue;
            }
            entry.iter_mut().for_each(|word| *word = *word & !lanes);
            for choice in 0..8 {
                let part = [a, b, c].iter().zip(0..).fold(lanes, |part, (&bits, i)| {
                    part & (bits ^ Lanes::splat(choice >> i & 1 == 1))
                });
                let word = &mut entry[rng.u32(held.clone()) as usize];
                *word = *word | part;
            }
        }
    }

    /// The same seed gives the same walk. It ends where it sees a goal broken.
    pub fn walk(&self, mut tables: Tables, seed: u64, watched: Option<usize>) -> Walk {
        let (rng, mut walk) = (&mut Rng::with_seed(seed), Walk::default());
        let is_constant = |index: &&usize| self.symbols[**index].params.is_empty();
        let instances = |action: &Action| -> f64 {
            action
                .inputs
                .iter()
                .filter(is_constant)
                .map(|&i| f64::from(tables.size(self.symbols[i].result)))
                .product()
        };
        let exponent = f64::from(rng.u8(0..3)) / 2.0;
        let weights =
            self.actions.iter().map(|action| instances(action).powf(exponent)).collect_vec();
        let length = ((STEPS_PER_GROUND_ACTION * self.actions.iter().map(instances).sum::<f64>())
            as usize)
            .min(MAX_STEPS);
        // Each lane takes each action with its own chance, from a half down to a sixteenth.
        let rarity =
            self.actions.iter().map(|_| [(); 2].map(|()| Lanes::random(rng))).collect_vec();
        let mut moving = Lanes::ALL;
        for step in 0..=length {
            walk.steps = step;
            let is_kept = [length / 4, length / 2, length].contains(&step);
            if is_kept {
                walk.snapshots.push(tables.first(self.state_symbols));
            }
            if is_kept || step.is_power_of_two() {
                walk.breach = broken(&self.breaches, &tables);
            }
            if step == length || walk.breach.is_some() {
                break;
            }
            // Some lanes stop early for a while, so that shallow states are kept too.
            if step == length / 4 {
                moving = Lanes::ALL;
            } else if step < length / 4 && (step == 0 || step.is_power_of_two()) {
                moving =
                    moving & [(); 4].iter().fold(Lanes::NONE, |any, ()| any | Lanes::random(rng));
            }
            let mut point = rng.f64() * weights.iter().sum::<f64>();
            let index =
                weights.iter().position(|weight| (point -= weight, point < 0.0).1).unwrap_or(0);
            let action = &self.actions[index];
            for &input in &action.inputs {
                let (symbol, first) = (&self.symbols[input], tables.range(input).start);
                match (symbol.params.is_empty(), symbol.result) {
                    (true, Type::Bool) => tables.words[first] = Lanes::splat(rng.bool()),
                    (true, ty) => tables.uniform[input] = Some(rng.u32(tables.held(ty))),
                    _ => self.draw(&mut tables, input, Lanes::ALL, rng),
                }
            }
            action.definitions.iter().for_each(|definition| definition.apply(&mut tables));
            walk.breach = broken(&action.breaches, &tables);
            let mut taken = moving & tables.eval(&action.guard, &mut Vec::new());
            if !taken.is_empty() {
                let [low, high] = rarity[index];
                let [a, b, c, d] = [(); 4].map(|()| Lanes::random(rng));
                taken = taken & a & (!low | b) & (!high | (c & d));
            }
            if let Some(lane) = watched.filter(|&lane| taken.get(lane) || walk.breach.is_some()) {
                walk.calls.push(Call {
                    action: index,
                    arguments: self.arguments(&self.system.actions[index], &tables, lane).1,
                });
            }
            if walk.breach.is_some() {
                break;
            } else if !taken.is_empty() {
                let changes =
                    action.updates.iter().flat_map(|update| update.changes(&tables)).collect_vec();
                changes.into_iter().for_each(|(word, new)| {
                    tables.words[word] = taken.select(new, tables.words[word])
                });
            }
        }
        walk
    }

    /// The run in one lane of a walk.
    pub fn trace(&self, tables: Tables, seed: u64, lane: usize) -> Trace {
        let (structure, start) = self.arguments(&self.system.init, &tables, lane);
        Trace {
            instance: self.system.signature.instance(&structure),
            start,
            calls: self.walk(tables, seed, Some(lane)).calls,
        }
    }

    fn arguments(
        &self,
        step: &Step,
        tables: &Tables,
        lane: usize,
    ) -> (Structure, Vec<quorate_dsl::ir::Value>) {
        let (signature, mut structure) = (&self.system.signature, tables.structure());
        for symbol in signature.symbols().chain(&step.params()) {
            tables.store(
                self.symbols.get_index_of(symbol).expect("it has a table"),
                symbol,
                lane,
                &mut structure,
            );
        }
        let arguments =
            step.arguments.iter().map(|layout| layout.read(signature, &structure)).collect();
        (structure, arguments)
    }
}

fn broken(breaches: &[(usize, Code)], tables: &Tables) -> Option<(usize, usize)> {
    breaches
        .iter()
        .find_map(|(goal, code)| Some((*goal, tables.eval(code, &mut Vec::new()).iter().next()?)))
}
