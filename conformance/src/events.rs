//! The events of a log, one at a time, from JSON Lines or ITF.

use std::cell::Cell;
use std::fmt;
use std::io::{self, BufRead, Read};

use quorate_formats::itf::{ACTION, PICKS, Partial, Reader};
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value as Json};

use crate::Error;
use crate::machine::Machine;

const MAX_LINE_BYTES: u64 = 64 << 20;
const MARK: &[u8] = "\u{feff}".as_bytes();

pub struct Event {
    /// If it is logged: the action, or else `init`.
    pub action: Option<Option<usize>>,
    /// Those that are missing at the end are not logged.
    pub arguments: Vec<Partial>,
    /// After it.
    pub state: Partial,
}

/// An event as it is written.
pub struct Record<'j> {
    pub line: usize,
    action: &'j Json,
    arguments: &'j Json,
    state: &'j Json,
    /// The line of JSON that has those three.
    whole: &'j Json,
}

pub enum Item<'j> {
    Meta(&'j Json),
    Record(Record<'j>),
}

pub type Sink<'s> = dyn FnMut(Item) -> Result<(), Error> + 's;

impl Record<'_> {
    /// The error is the cause.
    pub fn event(&self, machine: &Machine, reader: &mut Reader) -> Result<Event, String> {
        let actions = || (0..machine.model.actions.len()).map(Some).chain([None]);
        let action = match self.action {
            Json::Null if self.state.is_null() => {
                return Err("an event needs an \"action\" or a \"state\"".into());
            }
            Json::Null if self.whole.get("args").is_some_and(|args| !args.is_null()) => {
                return Err("an event with \"args\" needs an \"action\"".into());
            }
            Json::Null => None,
            Json::String(name) => {
                let named = actions()
                    .find(|&action| machine.routine(action).name == name)
                    .or((name == "init").then_some(None));
                let advice = || {
                    quorate_formats::advice(
                        name,
                        actions().map(|action| machine.routine(action).name),
                    )
                };
                Some(named.ok_or_else(|| format!("the model has no action `{name}`{}", advice()))?)
            }
            other => return Err(format!("an action is a name, and not {other}")),
        };
        reader.note_others(self.whole, |key| matches!(key, "action" | "args" | "state"));
        let arguments = match action.filter(|_| !self.arguments.is_null()) {
            Some(action) => reader.fields(
                machine.routine(action).params.iter().map(|param| (&*param.name, &param.ty)),
                self.arguments,
            )?,
            None => Vec::new(),
        };
        let state = if self.state.is_null() {
            Partial::Any
        } else {
            reader.read(&machine.model.state, self.state)?
        };
        Ok(Event { action, arguments, state })
    }
}

/// The place is given apart.
fn malformed(file: &str, line: usize, error: &serde_json::Error) -> Error {
    let text = error.to_string();
    let cause = format!(
        "{} at column {}",
        text.rsplit_once(" at line").map_or(&*text, |(cause, _)| cause),
        error.column()
    );
    Error::Malformed { file: file.into(), line, cause }
}

fn skip_mark(input: &mut impl BufRead) -> io::Result<()> {
    let is_marked = input.fill_buf()?.starts_with(MARK);
    input.consume(if is_marked { MARK.len() } else { 0 });
    Ok(())
}

pub fn lines(file: &str, mut input: impl BufRead, sink: &mut Sink) -> Result<(), Error> {
    skip_mark(&mut input)?;
    let mut bytes = Vec::new();
    for line in 1.. {
        bytes.clear();
        match input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes)? as u64 {
            0 => break,
            MAX_LINE_BYTES => {
                return Err(Error::Malformed {
                    file: file.into(),
                    line,
                    cause: "the line has over 64 MiB".into(),
                });
            }
            _ if bytes.trim_ascii().is_empty() => continue,
            _ => {}
        }
        let json: Json = serde_json::from_str(String::from_utf8_lossy(&bytes).trim_end())
            .map_err(|error| malformed(file, line, &error))?;
        sink(Item::Record(Record {
            line,
            action: &json["action"],
            arguments: &json["args"],
            state: &json["state"],
            whole: &json,
        }))?;
    }
    Ok(())
}

/// serde_json takes one byte at a time, so this knows the line that it has reached.
struct Counted<'c, R>(R, &'c Cell<usize>);

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.update(|line| line + buffer[..count].iter().filter(|&&byte| byte == b'\n').count());
        Ok(count)
    }
}

struct Trace<'a, 's> {
    line: &'a Cell<usize>,
    sink: &'a mut Sink<'s>,
    failure: Option<Error>,
}

struct States<'t, 'a, 's>(&'t mut Trace<'a, 's>);

/// A state, with the line on which it starts.
struct Placed<'a>(&'a Cell<usize>);

impl Trace<'_, '_> {
    fn give<E: de::Error>(&mut self, item: Item) -> Result<(), E> {
        self.failure = (self.sink)(item).err();
        self.failure.as_ref().map_or(Ok(()), |_| Err(E::custom("it has stopped")))
    }
}

impl<'de> Visitor<'de> for &mut Trace<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an ITF trace")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while let Some(key) = entries.next_key::<String>()? {
            match &*key {
                "#meta" => self.give(Item::Meta(&entries.next_value()?))?,
                "states" => entries.next_value_seed(States(self))?,
                _ => drop(entries.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for States<'_, '_, '_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> DeserializeSeed<'de> for Placed<'_> {
    type Value = (usize, Json);

    fn deserialize<D: de::Deserializer<'de>>(
        self,
        deserializer: D,
    ) -> Result<Self::Value, D::Error> {
        Ok((self.0.get(), serde::Deserialize::deserialize(deserializer)?))
    }
}

impl<'de> Visitor<'de> for States<'_, '_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array of states")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut states: A) -> Result<(), A::Error> {
        while let Some((line, state)) = states.next_element_seed(Placed(self.0.line))? {
            // Each pick is wrapped in an option.
            let picks = state[PICKS]
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(_, pick)| pick["tag"] != "None");
            let unwrapped = picks.map(|(name, pick)| {
                (name.clone(), if pick["tag"] == "Some" { &pick["value"] } else { pick }.clone())
            });
            let arguments = Map::from_iter(unwrapped).into();
            self.0.give(Item::Record(Record {
                line,
                action: &state[ACTION],
                arguments: &arguments,
                state: &state,
                whole: &Json::Null,
            }))?;
        }
        Ok(())
    }
}

pub fn itf(file: &str, mut input: impl BufRead, sink: &mut Sink) -> Result<(), Error> {
    skip_mark(&mut input)?;
    let line = Cell::new(1);
    let mut trace = Trace { line: &line, sink, failure: None };
    let mut deserializer = serde_json::Deserializer::from_reader(Counted(input, &line));
    let result = de::Deserializer::deserialize_map(&mut deserializer, &mut trace)
        .and_then(|()| deserializer.end());
    result.map_err(|error| trace.failure.unwrap_or_else(|| malformed(file, error.line(), &error)))
}
