//! A round-based protocol as tables: for each local state, its moves and their conditions.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use quorate_dsl::ModelError;
use quorate_dsl::ir::{
    Arith, Instance, IntTy, Model, NO_PANIC, Property, PropertyKind, Rounds, Routine, Stop, Ty,
    Value,
};
use quorate_dsl::options::{Delivery, Options};

use crate::logic::{Signature, Symbol, Term, Transfer, Type};
use crate::lower::{Execution, Input};

pub struct Lockstep<'m> {
    pub model: &'m Model,
    pub rounds: &'m Rounds,
    pub signature: Arc<Signature>,
    pub is_reliable: bool,
    /// The arguments of the parameters' `init`, or else their fields.
    pub parameters: Vec<Symbol>,
    /// What holds of those. The first is that there is a correct process.
    pub laws: Vec<Term>,
    /// The fields of the parameters.
    pub group: Vec<Term>,
    /// The number of processes that follow the protocol.
    pub correct: Term,
    /// Those that some moves lead to from the start.
    pub states: IndexSet<Value>,
    /// For each: how many are in it.
    pub holders: Vec<Symbol>,
    /// `init`, as a round in which all come from one state, and then the rounds of a phase.
    pub stages: Vec<Stage<'m>>,
    /// One for each property, and then `no_panic`.
    pub goals: Vec<Goal>,
}

pub struct Stage<'m> {
    pub routine: &'m Routine,
    pub send: Option<&'m Routine>,
    pub messages: Vec<Value>,
    /// For each state: what is sent in it.
    pub sent: Vec<usize>,
    /// For each message: how many arrive from correct processes, and if there are faults, how many more.
    pub intact: Vec<Symbol>,
    pub forged: Vec<Symbol>,
    /// What delivery and the faults demand of those.
    pub allows: Term,
    pub conditions: IndexSet<Term>,
    pub cases: Vec<Case>,
    /// Each as its state, its condition and its next state, with a case that has it.
    pub moves: IndexMap<[usize; 3], usize>,
    pub transfers: Arc<[Transfer]>,
}

pub struct Case {
    pub from: usize,
    pub choices: Vec<Value>,
    pub condition: usize,
    /// `None` if it panics.
    pub to: Option<Value>,
}

pub struct Goal {
    pub name: &'static str,
    pub doc: &'static str,
    /// Of the counts.
    pub fact: Term,
    /// For each stage: the cases that no process may meet.
    pub hazards: Vec<Vec<usize>>,
    /// Of any arguments for the parameters.
    pub setting: Term,
}

fn values(ty: &Ty) -> Vec<Value> {
    Instance::default().values(ty)
}

pub fn terms(symbols: &[Symbol]) -> Vec<Term> {
    symbols.iter().map(|symbol| symbol.apply([])).collect()
}

fn integers(names: impl Iterator<Item = impl Into<String>>) -> Vec<Symbol> {
    names.map(|name| Symbol::new(name, vec![], Type::Int)).collect()
}

impl Stage<'_> {
    /// For each message: how many the process hears.
    pub fn heard(&self) -> Vec<Term> {
        let parts = |(message, intact): (usize, &Symbol)| {
            Term::sum(
                [intact].into_iter().chain(self.forged.get(message)).map(|count| count.apply([])),
            )
        };
        self.intact.iter().enumerate().map(parts).collect()
    }

    /// So many of each message, as a `Counts`.
    pub fn mail(&self, heard: &[i128]) -> Value {
        Value::map(self.messages.iter().cloned().zip(heard.iter().copied().map(Value::Int)))
    }

    pub fn senders(&self, message: usize) -> Vec<usize> {
        self.sent.iter().positions(|&own| own == message).collect()
    }

    /// The state and the arguments of a call.
    pub fn inputs<T: Clone>(
        &self,
        own: &[T],
        (ty, group): (&Ty, T),
        choices: impl IntoIterator<Item = T>,
    ) -> Vec<T> {
        let mut choices = choices.into_iter();
        let rest = self.routine.params.iter().skip(self.send.iter().len());
        own.iter()
            .cloned()
            .chain(rest.filter_map(|param| {
                if param.ty == *ty { Some(group.clone()) } else { choices.next() }
            }))
            .collect()
    }

    pub fn choices(&self, group: &Ty) -> Vec<Vec<Value>> {
        let free = self
            .routine
            .params
            .iter()
            .skip(self.send.iter().len())
            .filter(|param| param.ty != *group);
        free.map(|param| values(&param.ty)).multi_cartesian_product().collect()
    }
}

impl<'m> Lockstep<'m> {
    pub fn new(model: &'m Model, options: &Options) -> Result<Self, ModelError> {
        let rounds = model.rounds.as_ref().expect("it is round-based");
        let fields = rounds.group.fields().iter().map(|field| (&*field.name, &field.ty));
        let declared = rounds.init.as_ref().map_or(fields.collect_vec(), |init| {
            init.params.iter().map(|param| (&*param.name, &param.ty)).collect()
        });
        let (signature, parameters) = (
            Arc::new(Signature::new(model, &[])),
            integers(declared.iter().map(|(name, _)| *name)),
        );
        let mut group = terms(&parameters);
        let ranges = declared.iter().zip(&group).flat_map(|((_, ty), n)| {
            let Ty::Int(int) = ty else { unreachable!("the IR's builder has checked it") };
            int.min
                .map(|min| Term::int(min).at_most(n))
                .into_iter()
                .chain(int.max.map(|max| n.at_most(&Term::int(max))))
        });
        let (mut laws, mut safe) = (ranges.collect_vec(), Term::bool(true));
        if let Some(init) = &rounds.init {
            let run = signature.execute(
                init,
                &[],
                &group.chunks(1).map(Input::Numbers).collect_vec(),
                false,
            )?;
            (safe, group) = (
                Term::all(laws.clone()).implies(&run.safe),
                run.numbers(rounds.group.fields().len()),
            );
            laws.extend_from_slice(run.completes.operands(&crate::logic::Op::And));
        }
        if group.iter().any(|field| field.op == crate::logic::Op::Ite) {
            let message = "a field of the parameters cannot depend on a branch: take it as an argument, and `require!` what it is".into();
            return Err(ModelError {
                span: rounds.init.as_ref().unwrap_or(&model.init).span,
                message,
            });
        }
        let processes = &group[rounds.census.processes];
        let correct = rounds
            .census
            .byzantine
            .map_or(processes.clone(), |liars| processes.arith(Arith::Sub, &group[liars]));
        laws.insert(0, Term::raw(crate::logic::Op::Le, vec![Term::int(1), correct.clone()]));
        let mut protocol = Self {
            model,
            rounds,
            signature,
            is_reliable: options.delivery == Some(Delivery::Reliable),
            parameters,
            laws,
            group,
            correct,
            states: IndexSet::new(),
            holders: Vec::new(),
            stages: Vec::new(),
            goals: Vec::new(),
        };
        protocol.tabulate()?;
        protocol.add_goals(safe)?;
        Ok(protocol)
    }

    /// The field with this mark, or zero.
    pub fn fault(&self, mark: Option<usize>) -> Term {
        mark.map_or(Term::int(0), |field| self.group[field].clone())
    }

    pub fn index(&self, state: &Value) -> usize {
        self.states.get_index_of(state).expect("a move leads to it")
    }

    /// The states of some processes as a `Counts`.
    pub fn tally(&self, states: &[Value]) -> Value {
        let counts = states.iter().counts();
        let count = |kind: &Value| Value::Int(counts.get(kind).map_or(0, |&n| n as i128));
        Value::map(values(&self.model.state).iter().map(|kind| (kind.clone(), count(kind))))
    }

    /// A test of the counts of the states, which may also take the parameters.
    pub(super) fn of_counts(&self, routine: &Routine) -> Result<Execution, ModelError> {
        let count = |state| {
            self.states.get_index_of(&state).map_or(Term::int(0), |at| self.holders[at].apply([]))
        };
        let counts = values(&self.model.state).into_iter().map(count).collect_vec();
        let ty = Ty::Map(self.model.state.clone().into(), Ty::Int(IntTy::COUNT).into());
        self.test(routine, &[&ty], Input::Numbers(&counts))
    }

    /// A routine whose inputs after the first are the parameters.
    pub(super) fn test(
        &self,
        routine: &Routine,
        states: &[&Ty],
        first: Input,
    ) -> Result<Execution, ModelError> {
        let groups = routine.params.iter().map(|_| Input::Numbers(&self.group));
        self.signature.execute(
            routine,
            states,
            &[first].into_iter().chain(groups).collect_vec(),
            false,
        )
    }

    pub fn processes(&self) -> &Term {
        &self.group[self.rounds.census.processes]
    }

    /// The number of rounds in a phase.
    pub fn period(&self) -> usize {
        self.stages.len() - 1
    }

    fn stage(&self, routine: &'m Routine, send: Option<&'m Routine>) -> Stage<'m> {
        let (census, messages) =
            (self.rounds.census, send.map_or(Vec::new(), |send| values(&send.body.ty)));
        let counts = |is_used: bool| integers(messages.iter().filter(|_| is_used).map(|_| ""));
        let (intact, forged) =
            (counts(true), counts(census.byzantine.or(census.corrupted).is_some()));
        let [arrived, added] = [&intact, &forged].map(|counts| Term::sum(terms(counts)));
        let [liars, crashed, corrupted] =
            [census.byzantine, census.crashed, census.corrupted].map(|mark| self.fault(mark));
        let mut allows =
            terms(&forged).iter().map(|count| Term::int(0).at_most(count)).collect_vec();
        if !forged.is_empty() {
            allows.push(added.at_most(&liars.arith(Arith::Add, &corrupted)));
        }
        // A corrupted message takes the place of the one that was sent.
        allows.extend(
            census.corrupted.map(|_| arrived.arith(Arith::Add, &added).at_most(self.processes())),
        );
        if self.is_reliable || census.crashed.is_some() {
            let excused = [corrupted].into_iter().chain(census.corrupted.map(|_| added));
            allows.extend(excused.map(|excused| {
                self.correct.at_most(&Term::sum([arrived.clone(), crashed.clone(), excused]))
            }));
        }
        Stage {
            routine,
            send,
            messages,
            sent: Vec::new(),
            intact,
            forged,
            allows: Term::all(allows.into_iter().filter(|_| send.is_some())),
            conditions: IndexSet::new(),
            cases: Vec::new(),
            moves: IndexMap::new(),
            transfers: Arc::default(),
        }
    }

    fn tabulate(&mut self) -> Result<(), ModelError> {
        let rounds = self
            .model
            .actions
            .iter()
            .zip(&self.rounds.sends)
            .map(|(round, send)| self.stage(&round.routine, Some(send)));
        let mut stages =
            [self.stage(&self.model.init, None)].into_iter().chain(rounds).collect_vec();
        self.add_cases(&mut stages[0], 0)?;
        let mut next = 0;
        while next < self.states.len() {
            stages[1..].iter_mut().try_for_each(|stage| self.add_cases(stage, next))?;
            next += 1;
        }
        for stage in &mut stages {
            for (position, Case { from, condition, to, .. }) in stage.cases.iter().enumerate() {
                if let Some(to) = to.as_ref().and_then(|to| self.states.get_index_of(to)) {
                    stage.moves.entry([*from, *condition, to]).or_insert(position);
                }
            }
            let sources = stage.sent.len().max(1);
            let transfer = |&[from, class, to]: &[usize; 3]| Transfer {
                class,
                change: vec![(from, -1), (sources + to, 1)],
            };
            stage.transfers = stage.moves.keys().map(transfer).collect();
        }
        (self.stages, self.holders) = (stages, integers(self.states.iter().map(|_| "")));
        Ok(())
    }

    fn add_cases(&mut self, stage: &mut Stage, from: usize) -> Result<(), ModelError> {
        let (ty, heard, instance) = (&self.model.state, stage.heard(), Instance::default());
        let state = stage.send.map(|_| self.states[from].clone());
        let own = state
            .iter()
            .flat_map(|state| [Input::Value(state), Input::Numbers(&heard)])
            .collect_vec();
        let sent = stage
            .send
            .zip(state.as_ref())
            .map(|(send, state)| send.machine(&instance, &[state], &[]).eval(&send.body));
        stage.sent.extend(sent.iter().map(|sent| {
            stage.messages.iter().position(|message| Ok(message) == sent.as_ref()).unwrap_or(0)
        }));
        for choices in stage.choices(&self.rounds.group) {
            let inputs = stage.inputs(
                &own,
                (&self.rounds.group, Input::Numbers(&self.group)),
                choices.iter().map(Input::Value),
            );
            let run = self.signature.execute(
                stage.routine,
                &Vec::from_iter(state.as_ref().map(|_| ty)),
                &inputs,
                state.is_some(),
            )?;
            let too_many = || ModelError {
                span: stage.routine.span,
                message: format!("`{}` has too many branches", stage.routine.name),
            };
            let results = run
                .cases(ty)
                .ok_or_else(too_many)?
                .into_iter()
                .map(|(condition, to)| (condition, Some(to)));
            let cases = match sent {
                Some(Err(_)) => vec![(Term::bool(true), None)],
                _ => results.chain([(!run.safe, None)]).collect(),
            };
            for (condition, to) in cases.into_iter().filter(|(condition, _)| !condition.is(false)) {
                self.states.extend(to.clone());
                let condition = stage.conditions.insert_full(condition).0;
                stage.cases.push(Case { from, choices: choices.clone(), condition, to });
            }
        }
        Ok(())
    }

    fn hazards(
        &self,
        is_hazard: impl Fn(Option<&Value>, Option<&Value>) -> bool,
    ) -> Vec<Vec<usize>> {
        let of_stage = |stage: &Stage| {
            let cases = stage.cases.iter().positions(|case| {
                is_hazard(stage.send.map(|_| &self.states[case.from]), case.to.as_ref())
            });
            cases.unique_by(|&case| (stage.cases[case].from, stage.cases[case].condition)).collect()
        };
        self.stages.iter().map(of_stage).collect()
    }

    /// That a property of the counts or of each process holds, and that it does not panic.
    fn facts(&self, property: &Property) -> Result<[Term; 2], ModelError> {
        let (routine, holders) = (&property.routine, terms(&self.holders));
        let facts = |run: Execution| match property.is_sought {
            true => [run.safe.implies(&run.truth()), run.safe],
            false => [run.safe.and(&run.truth()), run.safe],
        };
        match property.kind {
            PropertyKind::Step => Ok([true; 2].map(Term::bool)),
            PropertyKind::Group => self.of_counts(routine).map(facts),
            PropertyKind::State => {
                let of_state =
                    |state| self.test(routine, &[&self.model.state], Input::Value(state));
                let each: Vec<_> = self.states.iter().map(of_state).map_ok(facts).try_collect()?;
                let of_all = |part: usize| {
                    Term::all(
                        each.iter()
                            .zip(&holders)
                            .map(|(own, count)| own[part].or(&count.equals(&Term::int(0)))),
                    )
                };
                Ok([0, 1].map(of_all))
            }
        }
    }

    fn add_goals(&mut self, setting: Term) -> Result<(), ModelError> {
        let instance = Instance::default();
        let judge = |property: &Property, from: Option<&Value>, to: Option<&Value>| match (
            property.kind,
            from,
            to,
        ) {
            (PropertyKind::Step, Some(from), Some(to)) => property.holds(&instance, &[from, to]),
            _ => Ok(true),
        };
        let mut safe = Vec::new();
        for property in &self.model.properties {
            let ([fact, is_safe], Routine { name, doc, .. }) =
                (self.facts(property)?, &property.routine);
            let hazards = self.hazards(|from, to| judge(property, from, to) != Ok(true));
            self.goals.push(Goal { name, doc, fact, hazards, setting: Term::bool(true) });
            safe.push(is_safe);
        }
        let hazards =
            self.hazards(|from, to| {
                to.is_none()
                    || self.model.properties.iter().any(|property| {
                        matches!(judge(property, from, to), Err(Stop::Panicked { .. }))
                    })
            });
        self.goals.push(Goal {
            name: NO_PANIC,
            doc: "Nothing panics.",
            fact: Term::all(safe),
            hazards,
            setting,
        });
        Ok(())
    }
}

impl Goal {
    pub fn is_trivial(&self) -> bool {
        self.fact.is(true) && self.setting.is(true) && self.hazards.iter().all(Vec::is_empty)
    }
}
