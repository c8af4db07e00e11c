//! The lines of a TChecker file. Expressions and statements stay text here.

use std::ops::RangeInclusive;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use crate::source::{Result, Source};

/// The most clocks and integers, counting each entry of an array.
const MAX_VARIABLES: usize = 10_000;

#[derive(Default)]
pub struct Network<'t> {
    pub system: &'t str,
    events: IndexSet<&'t str>,
    pub variables: IndexMap<&'t str, Variable>,
    pub processes: IndexMap<&'t str, Process<'t>>,
    /// Each with its line.
    pub syncs: Vec<(&'t str, Vec<Participant<'t>>)>,
}

pub struct Variable {
    /// The field of its first entry.
    pub first: usize,
    pub size: usize,
    /// For an integer: its range and its first value.
    pub values: Option<(RangeInclusive<i128>, i128)>,
}

#[derive(Default)]
pub struct Process<'t> {
    pub locations: IndexMap<&'t str, Location<'t>>,
    pub edges: Vec<Edge<'t>>,
}

#[derive(Default)]
pub struct Location<'t> {
    pub is_initial: bool,
    pub is_urgent: bool,
    pub is_committed: bool,
    pub invariants: Vec<&'t str>,
    pub labels: Vec<&'t str>,
}

pub struct Edge<'t> {
    pub source: usize,
    pub target: usize,
    pub event: &'t str,
    pub guards: Vec<&'t str>,
    pub statements: Vec<&'t str>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Participant<'t> {
    pub process: usize,
    pub event: &'t str,
    pub is_weak: bool,
}

const FORMS: [&str; 8] = [
    "system:NAME",
    "event:NAME",
    "process:NAME",
    "clock:SIZE:NAME",
    "int:SIZE:MIN:MAX:INIT:NAME",
    "location:PROCESS:NAME",
    "edge:PROCESS:FROM:TO:EVENT",
    "sync:PROCESS@EVENT:PROCESS@EVENT",
];

/// The end of a complaint about a word that is none of these.
pub fn advice<'k>(word: &str, known: impl IntoIterator<Item = &'k str>) -> String {
    let distances =
        known.into_iter().map(|known| (strsim::damerau_levenshtein(word, known), known));
    let nearest = distances.filter(|(distance, known)| *distance <= known.len().div_ceil(3)).min();
    nearest.map(|(_, known)| format!(": did you mean `{known}`?")).unwrap_or_default()
}

struct Reader<'t> {
    source: &'t Source<'t>,
    network: Network<'t>,
}

pub fn parse<'t>(source: &'t Source<'t>) -> Result<Network<'t>> {
    let mut reader = Reader { source, network: Network::default() };
    let lines = source.text.lines().map(|line| line.split('#').next().unwrap_or(line).trim());
    lines.filter(|line| !line.is_empty()).try_for_each(|line| reader.declaration(line))?;
    let mut processes = reader.network.processes.iter();
    match processes
        .find(|(_, process)| process.locations.values().all(|location| !location.is_initial))
    {
        Some((name, _)) => source.reject(name, format!("`{name}` has no initial location")),
        None if reader.network.processes.is_empty() => {
            source.error(&source.end(), "the file has no process")
        }
        None => Ok(reader.network),
    }
}

impl Network<'_> {
    /// The fields that the variables take.
    pub fn width(&self) -> usize {
        self.variables.last().map_or(0, |(_, last)| last.first + last.size)
    }
}

impl<'t> Reader<'t> {
    fn declaration(&mut self, line: &'t str) -> Result<()> {
        let (head, attributes) = match line.split_once('{') {
            Some((head, rest)) if let Some(inner) = rest.strip_suffix('}') => (head, inner),
            Some(_) => {
                return self.source.reject(line, "the attributes have to end the line, with `}`");
            }
            None => (line, ""),
        };
        let words = head.split(':').map(str::trim).collect_vec();
        let known: &[_] = match words[0] {
            "location" => &["initial", "urgent", "committed", "invariant", "labels"],
            "edge" => &["provided", "do"],
            _ => &[],
        };
        let attributes = self.attributes(attributes, known)?;
        let values =
            |key| attributes.iter().filter(move |(own, _)| *own == key).map(|(_, value)| *value);
        let texts = |key| values(key).filter(|text| !text.is_empty()).collect_vec();
        if self.network.system.is_empty() != (words[0] == "system") {
            return self.source.reject(line, "a file starts with its one `system:NAME`");
        }
        match words[..] {
            ["system", name] => self.network.system = self.name(name, false)?,
            ["event", name] => {
                _ = self.network.events.insert(self.name(name, self.network.events.contains(name))?)
            }
            ["process", name] => {
                let name = self.name(name, self.network.processes.contains_key(name))?;
                self.network.processes.insert(name, Process::default());
            }
            ["clock", size, name] => self.variable(name, size, None)?,
            ["int", size, min, max, initial, name] => {
                let (range, first) = (self.number(min)?..=self.number(max)?, self.number(initial)?);
                if !range.contains(&first) {
                    return self.source.reject(initial, format!("this is not from {min} to {max}"));
                }
                self.variable(name, size, Some((range, first)))?;
            }
            ["location", process, name] => {
                let process = self.process(process)?;
                let name =
                    self.name(name, self.network.processes[process].locations.contains_key(name))?;
                let [is_initial, is_urgent, is_committed] =
                    ["initial", "urgent", "committed"].map(|key| values(key).next().is_some());
                if let Some(value) =
                    ["initial", "urgent", "committed"].into_iter().flat_map(texts).next()
                {
                    return self.source.reject(
                        value,
                        "this attribute takes no value: put ` : ` before the next one",
                    );
                }
                let labels = texts("labels").into_iter().flat_map(|labels| labels.split(','));
                let labels = labels.map(|label| self.name(label.trim(), false)).try_collect()?;
                let location = Location {
                    is_initial,
                    is_urgent,
                    is_committed,
                    invariants: texts("invariant"),
                    labels,
                };
                self.network.processes[process].locations.insert(name, location);
            }
            ["edge", process, source, target, event] => {
                let process = self.process(process)?;
                let [source, target] = [source, target].map(|name| {
                    self.find("location", name, &self.network.processes[process].locations)
                });
                let (source, target, event) = (source?, target?, self.event(event)?);
                let edge = Edge {
                    source,
                    target,
                    event,
                    guards: texts("provided"),
                    statements: texts("do"),
                };
                self.network.processes[process].edges.push(edge);
            }
            ["sync", _, ..] => {
                let participants: Vec<_> =
                    words[1..].iter().map(|word| self.participant(word)).try_collect()?;
                if !participants.iter().map(|participant| participant.process).all_unique() {
                    return self.source.reject(line, "a process takes part in this twice");
                }
                self.network.syncs.push((line, participants));
            }
            _ => {
                let keywords = FORMS.map(|form| form.split(':').next().unwrap_or(form));
                return match keywords.iter().position(|keyword| *keyword == words[0]) {
                    Some(form) => {
                        self.source.reject(line, format!("write this as `{}`", FORMS[form]))
                    }
                    None => self.source.reject(
                        words[0],
                        format!("this is no kind of declaration{}", advice(words[0], keywords)),
                    ),
                };
            }
        }
        Ok(())
    }

    fn attributes(&self, text: &'t str, known: &[&str]) -> Result<Vec<(&'t str, &'t str)>> {
        let parts =
            text.split(':').map(str::trim).filter(|_| !text.trim().is_empty()).collect_vec();
        let pair = |pair: &[&'t str]| match *pair {
            [key, ..] if !known.contains(&key) => self.source.reject(
                key,
                format!("there is no attribute `{key}` here{}", advice(key, known.iter().copied())),
            ),
            [key, value] => Ok((key, value)),
            _ => self
                .source
                .reject(pair[0], "an attribute is followed by `:`, even if it has no value"),
        };
        parts.chunks(2).map(pair).collect()
    }

    fn name(&self, name: &'t str, is_taken: bool) -> Result<&'t str> {
        let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
        match (is_name, is_taken) {
            (false, _) => self.source.reject(
                name,
                "a name has letters, digits, `_` and `.`, and starts with a letter or `_`",
            ),
            (_, true) => self.source.reject(name, format!("`{name}` is declared twice")),
            _ => Ok(name),
        }
    }

    fn number(&self, text: &str) -> Result<i128> {
        text.parse::<i32>()
            .map(i128::from)
            .or_else(|_| self.source.reject(text, "an integer of 32 bits is expected here"))
    }

    fn variable(
        &mut self,
        name: &'t str,
        count: &str,
        values: Option<(RangeInclusive<i128>, i128)>,
    ) -> Result<()> {
        let (name, first) =
            (self.name(name, self.network.variables.contains_key(name))?, self.network.width());
        let Some(size) = usize::try_from(self.number(count)?)
            .ok()
            .filter(|&size| size > 0 && first + size <= MAX_VARIABLES)
        else {
            return self.source.reject(
                count,
                format!("a size is at least 1, and all sizes together at most {MAX_VARIABLES}"),
            );
        };
        self.network.variables.insert(name, Variable { first, size, values });
        Ok(())
    }

    fn missing<'k, T>(
        &self,
        kind: &str,
        name: &str,
        known: impl Iterator<Item = &'k &'k str>,
    ) -> Result<T> {
        self.source.reject(
            name,
            format!("no {kind} `{name}` is declared before this{}", advice(name, known.copied())),
        )
    }

    fn find<V>(&self, kind: &str, name: &str, known: &IndexMap<&str, V>) -> Result<usize> {
        known.get_index_of(name).map_or_else(|| self.missing(kind, name, known.keys()), Ok)
    }

    fn process(&self, name: &str) -> Result<usize> {
        self.find("process", name, &self.network.processes)
    }

    fn event(&self, name: &'t str) -> Result<&'t str> {
        if self.network.events.contains(name) {
            Ok(name)
        } else {
            self.missing("event", name, self.network.events.iter())
        }
    }

    fn participant(&self, word: &'t str) -> Result<Participant<'t>> {
        let Some((process, event)) = word.strip_suffix('?').unwrap_or(word).split_once('@') else {
            return self
                .source
                .reject(word, "write this as `PROCESS@EVENT`, with `?` after it if it is weak");
        };
        Ok(Participant {
            process: self.process(process.trim())?,
            event: self.event(event.trim())?,
            is_weak: word.ends_with('?'),
        })
    }
}
