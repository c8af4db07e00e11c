//! From the model to code: runs that seek out the rare branches, taken by an implementation in step.

use std::fmt::Debug;
use std::io::BufReader;
use std::marker::PhantomData;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

use fastrand::Rng;
use itertools::Itertools;
use quorate_dsl::ir::{Instance, Ty, Value};
use quorate_dsl::lang::{Data, Modelled, Size, Time, with_instance};
use quorate_formats::itf::{self, Partial};
use quorate_formats::text;

use crate::choices::{Choices, MAX_VALUES};
use crate::coverage::{Branch, Tally};
use crate::events::{self, Item};
use crate::machine::{self, Call, Machine};
use crate::{Coverage, Divergence, Error};

/// How many calls of each action are drawn for one step.
const DRAWS: usize = 12;
/// How much less likely a step is if it changes nothing.
const IDLE_WEIGHT: f64 = 0.2;

/// An implementation, with whatever it needs around it to take the steps of a model.
///
/// ```
/// # use quorate::prelude::*;
/// # use quorate::conformance::*;
/// # use quorate_protocols::lock_server::*;
/// struct Server { requests: usize }
///
/// impl Driver for Server {
///     type State = LockServer;
///     type View = bool;
///
///     fn start(_: &LockServer) -> Self { Self { requests: 0 } }
///     fn step(&mut self, action: LockServerAction) {
///         self.requests += usize::from(matches!(action, LockServerAction::Request { .. }));
///     }
///     fn view(&self) -> bool { true }
///     fn project(state: &LockServer) -> bool { state.mutex() }
/// }
/// ```
pub trait Driver {
    /// The `#[state]` of the model.
    type State: Modelled;
    /// What the two have to agree on after each step.
    type View: PartialEq + Debug;

    /// A new implementation, in this initial state.
    fn start(state: &Self::State) -> Self;

    /// Does what the action stands for. A panic counts as a difference.
    fn step(&mut self, action: <Self::State as Modelled>::Action);

    /// The view of the implementation.
    fn view(&self) -> Self::View;

    /// The view of the model.
    fn project(state: &Self::State) -> Self::View;

    /// Whether the implementation can be made to take this step of the model, which often allows more.
    fn accepts(_state: &Self::State, _action: &<Self::State as Modelled>::Action) -> bool {
        true
    }

    /// Lets time pass, if the model is timed.
    fn pass_time(&mut self, _delay: Time) {}
}

/// Drives an implementation with runs of its model.
///
/// ```
/// # use quorate::prelude::*;
/// # use quorate::conformance::*;
/// # use quorate_protocols::lock_server::*;
/// fn conforms<D: Driver>() -> Result<Coverage, Error> {
///     Conformance::<D>::new([Client::sized(3)]).runs(20).run()
/// }
/// ```
#[must_use]
pub struct Conformance<D> {
    instance: Instance,
    pins: Vec<(String, Ty, Value)>,
    runs: usize,
    length: usize,
    seed: u64,
    folder: Option<PathBuf>,
    driver: PhantomData<D>,
}

/// The calls up to where the implementation differs, and how it does.
type Failure = (Vec<Call>, String);

impl<D: Driver> Conformance<D> {
    /// Each sort needs a size.
    pub fn new(sizes: impl IntoIterator<Item = Size>) -> Self {
        Self {
            instance: machine::instance(sizes),
            pins: Vec::new(),
            runs: 200,
            length: 40,
            seed: 0,
            folder: None,
            driver: PhantomData,
        }
    }

    /// The number of runs. The default is 200.
    pub fn runs(self, runs: usize) -> Self {
        Self { runs, ..self }
    }

    /// The most actions of a run. The default is 40.
    pub fn length(self, length: usize) -> Self {
        Self { length, ..self }
    }

    /// The same seed gives the same runs. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Fixes the argument of `init` that has this name.
    pub fn pin<T: Data>(mut self, argument: &str, value: impl FnOnce() -> T) -> Self {
        self.pins.push((
            argument.into(),
            T::ty(),
            with_instance(self.instance.clone(), value).to_value(),
        ));
        self
    }

    /// Tries each `.itf.json` of this folder first, and adds the run of a new failure to it.
    pub fn keep_in(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    /// It is also an error if an action is never taken, unless it may never fire or the driver declines it.
    pub fn run(&self) -> Result<Coverage, Error> {
        let machine = Machine::new(machine::model(D::State::protocol())?, self.instance.clone())?;
        with_instance(machine.instance.clone(), || {
            for file in self.kept()? {
                self.replay_on(&machine, &file)?;
            }
            self.explore(&machine)
        })
    }

    /// Drives it with one run in ITF, such as a violation that Quorate has found.
    pub fn replay(&self, file: impl AsRef<Path>) -> Result<(), Error> {
        let machine = Machine::new(machine::model(D::State::protocol())?, self.instance.clone())?;
        with_instance(machine.instance.clone(), || self.replay_on(&machine, file.as_ref()))
    }

    fn kept(&self) -> Result<Vec<PathBuf>, Error> {
        let Some(folder) = self.folder.as_ref().filter(|folder| folder.exists()) else {
            return Ok(Vec::new());
        };
        let files: Vec<_> = fs_err::read_dir(folder)?.map_ok(|entry| entry.path()).try_collect()?;
        Ok(files
            .into_iter()
            .filter(|file| file.to_string_lossy().ends_with(".itf.json"))
            .sorted()
            .collect())
    }

    fn replay_on(&self, machine: &Machine, path: &Path) -> Result<(), Error> {
        let (file, mut calls, mut state) = (path.to_string_lossy(), Vec::new(), None::<Value>);
        let malformed = |line, cause: &str| Error::Malformed {
            file: file.to_string(),
            line,
            cause: cause.into(),
        };
        events::itf(&file, BufReader::new(fs_err::File::open(path)?), &mut |item| {
            let Item::Record(record) = item else { return Ok(()) };
            let event = record
                .event(machine, &mut machine.reader())
                .map_err(|cause| malformed(record.line, &cause))?;
            let action = event.action.filter(|action| action.is_none() == calls.is_empty());
            let call = action
                .zip(event.arguments.iter().map(|argument| argument.exact().cloned()).collect());
            let (action, arguments) = call.ok_or_else(|| malformed(record.line, "a run to replay starts with `init`, and has each action with all its arguments"))?;
            let (event, call) = (calls.len() + 1, calls.push_mut(Call { action, arguments }));
            let refused = |why: String| Error::Refused {
                file: file.to_string(),
                line: record.line,
                event,
                why: format!(": {why}"),
            };
            if state.as_ref().is_some_and(|state| !accepts::<D>(machine, state, call)) {
                return Err(refused("the driver does not accept it".into()));
            }
            state = Some(
                machine
                    .step(state.take(), call, &mut None)
                    .map_err(|stop| refused(machine::explain(&stop)))?,
            );
            Ok(())
        })?;
        calls.first().ok_or_else(|| malformed(1, "the run has no state"))?;
        failure::<D>(machine, &calls).map_or(Ok(()), |failure| {
            Err(Error::Diverged(
                Divergence { file: Some(path.into()), ..self.divergence(machine, failure) }.into(),
            ))
        })
    }

    fn explore(&self, machine: &Machine) -> Result<Coverage, Error> {
        let mut walker = Walker::<D> {
            machine,
            rng: Rng::with_seed(self.seed),
            tally: Tally::new(&machine.model),
            is_declined: vec![false; machine.model.actions.len()],
            discoveries: Vec::new(),
            driver: PhantomData,
        };
        let starts = Choices::new(machine, None, &Partial::Any).of(None, &self.pinned(machine)?);
        for _ in 0..self.runs {
            if let Some(found) = failure::<D>(machine, &walker.walk(&starts, self.length)?) {
                let mut divergence = self.divergence(machine, shrunk::<D>(machine, found));
                divergence.file =
                    self.folder.as_deref().map(|folder| keep(folder, &divergence)).transpose()?;
                return Err(Error::Diverged(divergence.into()));
            }
        }
        let coverage = walker.tally.coverage(&machine.model);
        let mut actions =
            itertools::izip!(&machine.model.actions, &walker.tally.actions, walker.is_declined);
        match actions.find(|(action, count, is_declined)| {
            **count == 0 && !is_declined && !action.may_never_fire
        }) {
            Some((action, ..)) => Err(Error::Setup(format!(
                "no run takes `{}`: raise `length`, `runs` or the sizes",
                action.routine.name
            ))),
            None if coverage.steps == 0 => Err(Error::Setup("the driver accepts no step".into())),
            None => Ok(coverage),
        }
    }

    fn pinned(&self, machine: &Machine) -> Result<Vec<Partial>, Error> {
        let init = &machine.model.init;
        let mut given = vec![Partial::Any; init.params.len()];
        for (name, ty, value) in &self.pins {
            let position = init.params.iter().position(|param| {
                *param.name == **name && param.ty == *ty && machine.instance.admits(ty, value)
            });
            let unfit = || {
                Error::Setup(format!(
                    "`{}` has no argument `{name}` that takes this `{ty}`",
                    init.name
                ))
            };
            given[position.ok_or_else(unfit)?] = Partial::Exact(value.clone());
        }
        Ok(given)
    }

    fn divergence(&self, machine: &Machine, (calls, how): Failure) -> Divergence {
        let run = machine.run(&calls);
        Divergence {
            seed: self.seed,
            actions: run.steps[1..].iter().map(|step| step.name).collect(),
            itf: itf::write(&run, machine.model.name),
            file: None,
            story: format!("{}\n{how}", text::run(&run, &run.state)),
        }
    }
}

/// It takes a name that no file has yet.
fn keep(folder: &Path, divergence: &Divergence) -> Result<PathBuf, Error> {
    fs_err::create_dir_all(folder)?;
    let name = |number| {
        folder.join(format!("{}-{number}.itf.json", divergence.actions.last().unwrap_or(&"start")))
    };
    let file = (1..).map(name).find(|file| !file.exists()).expect("numbers do not run out");
    fs_err::write(&file, &divergence.itf)?;
    Ok(file)
}

/// `None` for the passing of time.
fn typed<D: Driver>(machine: &Machine, call: &Call) -> Option<<D::State as Modelled>::Action> {
    D::State::action(machine.routine(call.action).name, &call.arguments)
}

fn accepts<D: Driver>(machine: &Machine, state: &Value, call: &Call) -> bool {
    typed::<D>(machine, call).is_none_or(|action| D::accepts(&D::State::from_value(state), &action))
}

/// Calls that the model refuses or the driver declines are left out, which lets a run shrink.
fn failure<D: Driver>(machine: &Machine, calls: &[Call]) -> Option<Failure> {
    let (mut taken, mut state, mut driver) = (Vec::new(), None::<Value>, None::<D>);
    for call in calls {
        let next = machine.step(state.clone(), call, &mut None).ok();
        let Some(next) =
            next.filter(|_| state.as_ref().is_none_or(|state| accepts::<D>(machine, state, call)))
        else {
            continue;
        };
        let model = D::State::from_value(state.insert(next));
        taken.push(call.clone());
        let step = || {
            match (&mut driver, typed::<D>(machine, call)) {
                (None, _) => driver = Some(D::start(&model)),
                (Some(driver), Some(action)) => driver.step(action),
                (Some(driver), None) => driver.pass_time(Time::from_value(&call.arguments[0])),
            }
            driver.as_ref().expect("it has started").view()
        };
        match (panic::catch_unwind(AssertUnwindSafe(step)), D::project(&model)) {
            (Ok(found), expected) if found == expected => {}
            (Ok(found), expected) => {
                return Some((
                    taken,
                    format!("           model: {expected:?}\n  implementation: {found:?}"),
                ));
            }
            (Err(panic), _) => {
                let message = panic
                    .downcast_ref::<String>()
                    .map(String::as_str)
                    .or(panic.downcast_ref::<&str>().copied());
                return Some((
                    taken,
                    format!(
                        "  the implementation panics: {}",
                        message.unwrap_or("with no message")
                    ),
                ));
            }
        }
    }
    None
}

/// Drops ever shorter stretches of calls, until no single one can go.
fn shrunk<D: Driver>(machine: &Machine, mut best: Failure) -> Failure {
    loop {
        let length = best.0.len();
        for span in std::iter::successors(Some(length / 2), |span| Some(span / 2))
            .take_while(|&span| span > 0)
        {
            for start in (1..best.0.len()).step_by(span).rev() {
                let rest =
                    best.0.iter().enumerate().filter(|(at, _)| !(start..start + span).contains(at));
                best = failure::<D>(machine, &rest.map(|(_, call)| call.clone()).collect_vec())
                    .unwrap_or(best);
            }
        }
        if best.0.len() == length {
            return best;
        }
    }
}

struct Walker<'a, D> {
    machine: &'a Machine,
    rng: Rng,
    tally: Tally,
    is_declined: Vec<bool>,
    /// The runs that first took an action or a branch, up to there.
    discoveries: Vec<Vec<Call>>,
    driver: PhantomData<D>,
}

impl<D: Driver> Walker<'_, D> {
    fn draw(&mut self, action: Option<usize>, choices: &[Vec<Value>]) -> Option<Call> {
        Some(Call {
            action,
            arguments: choices
                .iter()
                .map(|values| self.rng.choice(values).cloned())
                .collect::<Option<_>>()?,
        })
    }

    /// Every other run goes on from a discovery, as more tend to lie behind it.
    fn walk(&mut self, starts: &[Vec<Value>], length: usize) -> Result<Vec<Call>, Error> {
        let machine = self.machine;
        let known = self.rng.bool().then(|| self.rng.choice(&self.discoveries).cloned()).flatten();
        let fresh = || {
            (0..MAX_VALUES).find_map(|_| {
                self.draw(None, starts).filter(|call| machine.step(None, call, &mut None).is_ok())
            })
        };
        let no_start = || {
            Error::Setup(format!(
                "`{}` accepts none of the arguments tried: `pin` some",
                machine.model.init.name
            ))
        };
        let mut calls =
            known.map_or_else(|| { fresh }().map(|call| vec![call]), Some).ok_or_else(no_start)?;
        let mut state = machine
            .run(&calls)
            .steps
            .pop()
            .and_then(|last| last.state)
            .expect("the model has taken these calls");
        while calls.len() <= length
            && let Some((call, next, branches)) = self.choose(&state)
        {
            let action = call.action.expect("it is an action");
            calls.push(call);
            self.discoveries
                .extend((self.tally.rarest(action, &branches) == 0).then(|| calls.clone()));
            self.tally.add(action, &branches);
            state = next;
        }
        Ok(calls)
    }

    /// The rarer a step's rarest branch has been, the likelier the step is.
    fn choose(&mut self, state: &Value) -> Option<(Call, Value, Vec<Branch>)> {
        let (machine, mut best) = (self.machine, None);
        for action in 0..machine.model.actions.len() {
            let (choices, mut seen) = (
                Choices::new(machine, Some(state), &Partial::Any).of(Some(action), &[]),
                Vec::new(),
            );
            let count = choices.iter().fold(2, |count, values| values.len().saturating_mul(count));
            for _ in 0..count.min(if self.tally.actions[action] == 0 { 20 * DRAWS } else { DRAWS })
            {
                let (Some(call), mut branches) =
                    (self.draw(Some(action), &choices), Some(Vec::new()))
                else {
                    break;
                };
                let (Ok(next), Some(branches)) =
                    (machine.step(Some(state.clone()), &call, &mut branches), branches)
                else {
                    continue;
                };
                let kind =
                    (next == *state, branches.iter().copied().sorted().dedup().collect_vec());
                if seen.contains(&kind) {
                    continue;
                } else if !accepts::<D>(machine, state, &call) {
                    self.is_declined[action] = true;
                    continue;
                }
                let weight = if kind.0 { IDLE_WEIGHT } else { 1.0 }
                    / (1 + self.tally.rarest(action, &branches)) as f64;
                // The least of such keys is a draw by weight.
                let key = -self.rng.f64().ln() / weight;
                seen.push(kind);
                best =
                    best.filter(|(least, _)| *least <= key).or(Some((key, (call, next, branches))));
            }
        }
        best.map(|(_, step)| step)
    }
}
