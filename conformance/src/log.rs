//! From code to the model: all the states that the model can be in after each event of a log.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::path::Path;

use indexmap::IndexSet;
use itertools::Itertools;
use quorate_dsl::ir::{Instance, Model, Stop, Value};
use quorate_dsl::lang::Size;
use quorate_dsl::registry::Protocol;
use quorate_formats::itf::{self, Partial, Reader};

use crate::Error;
use crate::choices::Choices;
use crate::events::{self, Event, Item, Sink};
use crate::machine::{self, Call, Machine, explain};

/// The most reasons that a refusal lists.
const MAX_REASONS: usize = 4;

/// Checks that a recorded log is a run of a model.
///
/// ```
/// # use quorate::prelude::*;
/// # use quorate::conformance::*;
/// # use quorate_protocols::lock_server::{self, *};
/// let log = Log::new(&lock_server::PROTOCOL, [Client::sized(2)]);
/// assert!(log.check_lines(&br#"{"action": "request", "args": {"c": 1}}"#[..]).is_ok());
/// ```
#[must_use]
pub struct Log {
    protocol: &'static Protocol,
    instance: Instance,
    internal: Vec<String>,
    internal_steps: usize,
    states: usize,
}

/// A log that is a run of the model.
///
/// ```
/// # use quorate::prelude::*;
/// # use quorate::conformance::*;
/// # use quorate_protocols::lock_server::{self, *};
/// let log = Log::new(&lock_server::PROTOCOL, [Client::sized(2)]);
/// assert_eq!(log.check_lines(&br#"{"action": "request"}"#[..]).unwrap().events, 1);
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Accepted {
    /// The number of its events.
    pub events: usize,
    /// The first fields that the model lacks, among which a misspelt one would be.
    pub ignored: BTreeSet<String>,
}

impl Log {
    /// Each sort needs a size, unless the log is ITF that Quorate wrote.
    pub fn new(protocol: &'static Protocol, sizes: impl IntoIterator<Item = Size>) -> Self {
        Self {
            protocol,
            instance: machine::instance(sizes),
            internal: Vec::new(),
            internal_steps: 1,
            states: 10_000,
        }
    }

    /// Lets this action happen without an event.
    pub fn internal(mut self, action: &str) -> Self {
        self.internal.push(action.into());
        self
    }

    /// The most internal steps before each event. The default is one.
    pub fn internal_steps(self, internal_steps: usize) -> Self {
        Self { internal_steps, ..self }
    }

    /// The most states that are followed at once, where the log leaves a choice. The default is 10,000.
    pub fn states(self, states: usize) -> Self {
        Self { states, ..self }
    }

    /// Checks a file: ITF if its name ends in `.itf.json`, and otherwise JSON Lines.
    pub fn check(&self, file: impl AsRef<Path>) -> Result<Accepted, Error> {
        let (name, input) =
            (file.as_ref().to_string_lossy(), BufReader::new(fs_err::File::open(file.as_ref())?));
        let read =
            if name.to_lowercase().ends_with(".itf.json") { events::itf } else { events::lines };
        self.follow(&name, |sink| read(&name, input, sink))
    }

    /// Checks JSON Lines as they come.
    pub fn check_lines(&self, input: impl BufRead) -> Result<Accepted, Error> {
        self.follow("log", |sink| events::lines("log", input, sink))
    }

    /// Checks ITF as it comes.
    pub fn check_itf(&self, input: impl BufRead) -> Result<Accepted, Error> {
        self.follow("log", |sink| events::itf("log", input, sink))
    }

    fn internal_actions(&self, model: &Model) -> Result<Vec<usize>, Error> {
        let position = |name: &String| {
            let position = model.actions.iter().position(|action| action.routine.name == name);
            position.ok_or_else(|| Error::Setup(format!("the model has no action `{name}`")))
        };
        self.internal.iter().map(position).collect()
    }

    fn follow(
        &self,
        file: &str,
        read: impl FnOnce(&mut Sink) -> Result<(), Error>,
    ) -> Result<Accepted, Error> {
        let model = machine::model(self.protocol)?;
        let (internal, mut instance) = (self.internal_actions(&model)?, self.instance.clone());
        let (machine, mut follower, mut events) = (std::cell::OnceCell::new(), None::<Follower>, 0);
        read(&mut |item| {
            let record = match item {
                Item::Record(record) => record,
                Item::Meta(meta) => {
                    let written = itf::instance(meta, &model.sorts())
                        .filter(|_| self.instance.sizes.is_empty());
                    written.into_iter().for_each(|written| instance = written);
                    return Ok(());
                }
            };
            let follower = match &mut follower {
                Some(follower) => follower,
                none => {
                    let made = Machine::new(model.clone(), instance.clone())?;
                    none.insert(Follower::new(machine.get_or_init(|| made), &internal, self))
                }
            };
            let (file, line) = (|| file.to_owned(), record.line);
            let event = record
                .event(follower.machine, &mut follower.reader)
                .map_err(|cause| Error::Malformed { file: file(), line, cause })?;
            events += 1;
            follower.take(&event, events == 1).map_err(|why| match follower.doubt {
                None => Error::Refused { file: file(), line, event: events, why },
                Some(doubt) => Error::Unknown {
                    file: file(),
                    line,
                    event: events,
                    why: format!("{why}\nhelp: {doubt}"),
                },
            })
        })?;
        let empty = || Error::Malformed {
            file: file.into(),
            line: 1,
            cause: "the log has no event".into(),
        };
        Ok(Accepted { events, ignored: follower.ok_or_else(empty)?.reader.ignored })
    }
}

struct Follower<'a> {
    machine: &'a Machine,
    reader: Reader<'a>,
    internal: &'a [usize],
    log: &'a Log,
    states: Vec<Value>,
    /// Why there may be others.
    doubt: Option<&'static str>,
    /// Of the present event: the `require!`s that have refused, and a state that the log contradicts.
    stops: Vec<Stop>,
    mismatch: Option<Value>,
}

impl<'a> Follower<'a> {
    fn new(machine: &'a Machine, internal: &'a [usize], log: &'a Log) -> Self {
        Self {
            machine,
            reader: machine.reader(),
            internal,
            log,
            states: Vec::new(),
            doubt: None,
            stops: Vec::new(),
            mismatch: None,
        }
    }

    /// The error is the end of a sentence that says why no state is left.
    fn take(&mut self, event: &Event, is_first: bool) -> Result<(), String> {
        let is_start = event.action.map_or(is_first, |action| action.is_none());
        let mut next = IndexSet::new();
        if is_start || is_first {
            let (arguments, state) = if is_start {
                (&event.arguments[..], &event.state)
            } else {
                (&[][..], &Partial::Any)
            };
            self.doubt = None;
            self.successors(None, None, (arguments, state), &mut |state| next.extend([state]));
            self.states = next.drain(..).collect();
        }
        if !is_start && !self.states.is_empty() {
            self.take_internal_steps(&event.state);
            (self.stops, self.mismatch) = (Vec::new(), None);
            self.take_action(event);
        }
        if self.states.is_empty() {
            return Err(self.reasons(event));
        }
        // A whole state leaves nothing open.
        self.doubt = self.doubt.filter(|_| event.state.exact().is_none());
        Ok(())
    }

    fn take_action(&mut self, event: &Event) {
        let (mut next, logged) = (Vec::new(), (&event.arguments[..], &event.state));
        for state in std::mem::take(&mut self.states) {
            if let Some(action) = event.action {
                self.successors(Some(state), action, logged, &mut |state| next.push(state));
            } else {
                next.extend(event.state.matches(&state).then(|| state.clone()));
                for action in 0..self.machine.model.actions.len() {
                    self.successors(Some(state.clone()), Some(action), logged, &mut |state| {
                        next.push(state)
                    });
                }
            }
            if next.len() > 2 * self.log.states {
                self.narrow(&mut next);
            }
        }
        self.narrow(&mut next);
        self.states = next;
    }

    fn narrow(&mut self, states: &mut Vec<Value>) {
        if states.len() > 1 {
            *states = states.drain(..).unique().collect();
        }
        if states.len() > self.log.states {
            states.truncate(self.log.states);
            self.doubt =
                Some("the log leaves too many states open: log more of it, or raise `states`");
        }
    }

    fn take_internal_steps(&mut self, next: &Partial) {
        let mut done = 0;
        for _ in (0..self.log.internal_steps).take_while(|_| !self.internal.is_empty()) {
            let mut all = std::mem::take(&mut self.states);
            for (position, &action) in
                (std::mem::replace(&mut done, all.len())..done).cartesian_product(self.internal)
            {
                let before = all[position].clone();
                for call in self.calls(Some(&before), Some(action), (&[], next)) {
                    all.extend(self.step(Some(before.clone()), &call));
                }
            }
            self.narrow(&mut all);
            self.states = all;
            if self.states.len() <= done {
                break;
            }
        }
    }

    fn calls(
        &mut self,
        state: Option<&Value>,
        action: Option<usize>,
        (given, next): (&[Partial], &Partial),
    ) -> Vec<Call> {
        let whole: Option<Vec<_>> =
            given.iter().map(|argument| argument.exact().cloned()).collect();
        if let Some(arguments) =
            whole.filter(|all| all.len() == self.machine.routine(action).params.len())
        {
            return vec![Call { action, arguments }];
        }
        let mut choices = Choices::new(self.machine, state, next);
        let each = choices.of(action, given);
        let lists = choices.product(each);
        if !choices.is_complete && choices.refusal.is_none() {
            self.doubt =
                Some("only some values were tried for an argument that the log leaves out: log it");
        }
        choices.refusal.into_iter().for_each(|stop| self.note(stop));
        lists.into_iter().map(|arguments| Call { action, arguments }).collect()
    }

    fn note(&mut self, stop: Stop) {
        if stop == Stop::TooLarge {
            self.doubt = Some("the evaluator cannot follow so large a number or range");
        }
        if self.stops.len() < MAX_REASONS && !self.stops.contains(&stop) {
            self.stops.push(stop);
        }
    }

    fn step(&mut self, state: Option<Value>, call: &Call) -> Option<Value> {
        self.machine.step(state, call, &mut None).map_err(|stop| self.note(stop)).ok()
    }

    /// The last call takes the state itself, so that a fully logged step copies nothing.
    fn successors(
        &mut self,
        state: Option<Value>,
        action: Option<usize>,
        logged: (&[Partial], &Partial),
        found: &mut dyn FnMut(Value),
    ) {
        let calls = self.calls(state.as_ref(), action, logged);
        for (call, before) in calls.iter().zip(std::iter::repeat_n(state, calls.len())) {
            match self.step(before, call) {
                Some(after) if logged.1.matches(&after) => found(after),
                other => self.mismatch = self.mismatch.take().or(other),
            }
        }
    }

    fn reasons(&self, event: &Event) -> String {
        let name = event
            .action
            .map(|action| format!(", `{}`", self.machine.routine(action).name))
            .unwrap_or_default();
        let why = match &self.mismatch {
            Some(state) if event.action.is_some() => format!(
                "after it, {}",
                event.state.difference("", &self.machine.model.state, state)
            ),
            _ if event.action.is_none() => "no step leads to its state".into(),
            _ => self.stops.iter().map(explain).join(", or "),
        };
        let allowance = (!self.internal.is_empty())
            .then(|| format!(" (`internal_steps` is {})", self.log.internal_steps));
        format!("{name}: {why}{}", allowance.unwrap_or_default())
    }
}
