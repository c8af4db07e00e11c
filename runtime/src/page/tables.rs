//! The states of a run as tables. A row is written once for as long as it stands, so a page grows with the changes.

use std::collections::BTreeMap;

use itertools::Itertools;
use quorate_dsl::ir::{DataKind, Run, Ty, Value};

use crate::report::{Style, show};

pub struct Table {
    pub title: String,
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
}

pub struct Row {
    /// The first step after which it stands, and the first after which it no longer does.
    pub from: usize,
    pub until: Option<usize>,
    /// Whether it ends with no other row in its place.
    pub is_removed: bool,
    /// Each with whether it differs from the step before.
    pub cells: Vec<(String, bool)>,
}

/// A field of the state, or of a struct in it, with its value after each step.
struct Part<'a> {
    name: String,
    ty: &'a Ty,
    values: Vec<&'a Value>,
}

fn is_record(ty: &Ty) -> bool {
    ty.sequenced().is_none()
        && ty.as_data().is_some_and(|data| matches!(data.kind, DataKind::Struct | DataKind::Tuple))
}

impl<'a> Part<'a> {
    fn leaves(self) -> Vec<Self> {
        if !is_record(self.ty) {
            return vec![self];
        }
        let field = |(at, field): (usize, &'a quorate_dsl::ir::Field)| Self {
            name: format!("{}.{}", self.name, field.name).trim_start_matches('.').into(),
            ty: &field.ty,
            values: self.values.iter().map(|value| &value.as_data().1[at]).collect(),
        };
        self.ty.fields().iter().enumerate().map(field).flat_map(Self::leaves).collect()
    }

    /// The type of its keys and of what stands beside them, if it is a collection.
    fn shape(&self) -> Option<(Ty, Option<Ty>)> {
        match self.ty {
            _ if let Some(item) = self.ty.sequenced() => {
                Some((Ty::Int(quorate_dsl::ir::IntTy::NAT), Some(item.clone())))
            }
            Ty::Set(member) => Some(((**member).clone(), None)),
            Ty::Map(key, entry) => Some(((**key).clone(), Some((**entry).clone()))),
            _ => None,
        }
    }

    fn entries(&self, step: usize) -> Vec<(Value, Option<Value>)> {
        match self.values[step] {
            Value::Map(entries) => {
                entries.iter().map(|(key, own)| (key.clone(), Some(own.clone()))).collect()
            }
            Value::Set(members) => members.iter().map(|member| (member.clone(), None)).collect(),
            seq => (0..).map(Value::Int).zip(seq.items().cloned().map(Some)).collect(),
        }
    }
}

/// The fields of a record get a column each.
fn headings(ty: &Ty, name: &str) -> Vec<String> {
    let heading = |field: &quorate_dsl::ir::Field| match field.name.parse::<usize>() {
        Ok(_) => field.ty.to_string(),
        Err(_) => field.name.clone(),
    };
    if is_record(ty) { ty.fields().iter().map(heading).collect() } else { vec![name.into()] }
}

fn cells(ty: &Ty, value: &Value) -> Vec<String> {
    match is_record(ty) {
        true => ty
            .fields()
            .iter()
            .zip(value.as_data().1)
            .map(|(field, own)| show(&field.ty, own, Style::Plain))
            .collect(),
        false => vec![show(ty, value, Style::Plain)],
    }
}

/// `at` gives the cells after a step, by key.
fn rows(parts: &[Part], at: impl Fn(usize) -> BTreeMap<Value, Vec<String>>) -> Vec<Row> {
    let mut versions = BTreeMap::<Value, Vec<Row>>::new();
    let has_changed = |&step: &usize| {
        step == 0 || parts.iter().any(|part| part.values[step] != part.values[step - 1])
    };
    for step in (0..parts[0].values.len()).filter(has_changed) {
        let now = at(step);
        let gone = versions
            .iter_mut()
            .filter(|(key, _)| !now.contains_key(key))
            .filter_map(|(_, all)| all.last_mut());
        gone.filter(|row| row.until.is_none())
            .for_each(|row| (row.until, row.is_removed) = (Some(step), true));
        for (key, texts) in now {
            let all = versions.entry(key).or_default();
            let old = all.last_mut().filter(|row| row.until.is_none());
            let differs = |at: usize, text: &String| {
                old.as_ref().is_none_or(|row| row.cells.get(at).is_none_or(|own| own.0 != *text))
            };
            let cells = texts
                .iter()
                .enumerate()
                .map(|(at, text)| (text.clone(), differs(at, text)))
                .collect_vec();
            if cells.iter().any(|(_, is_changed)| *is_changed) {
                old.into_iter().for_each(|row| row.until = Some(step));
                all.push(Row { from: step, until: None, is_removed: false, cells });
            }
        }
    }
    versions.into_values().flatten().collect()
}

/// One for the plain fields, one for all maps that have the same keys, and one for each other collection.
pub fn tables(run: &Run) -> Vec<Table> {
    let values = run.steps.iter().filter_map(|step| step.state.as_ref()).collect();
    let (collections, plain): (Vec<_>, Vec<_>) =
        Part { name: String::new(), ty: &run.state, values }
            .leaves()
            .into_iter()
            .partition(|part| part.shape().is_some());
    let of_plain = |step: usize| {
        let row =
            |part: &Part| vec![part.name.clone(), show(part.ty, part.values[step], Style::Plain)];
        (0..).map(Value::Int).zip(plain.iter().map(row)).collect()
    };
    let plain = (!plain.is_empty()).then(|| Table {
        title: String::new(),
        columns: Vec::new(),
        rows: rows(&plain, of_plain),
    });
    let mut groups = Vec::<Vec<Part>>::new();
    for part in collections {
        let is_alike = |group: &&mut Vec<Part>| matches!((group[0].ty, part.ty), (Ty::Map(a, _), Ty::Map(b, _)) if a == b && !a.has_integers());
        match groups.iter_mut().find(is_alike) {
            Some(group) => group.push(part),
            None => groups.push(vec![part]),
        }
    }
    let table = |parts: &Vec<Part>| {
        let shapes = parts.iter().filter_map(Part::shape).collect_vec();
        let (key, entries) = (&shapes[0].0, parts.iter().zip(&shapes));
        let columns = entries
            .clone()
            .flat_map(|(part, (_, entry))| entry.iter().flat_map(|ty| headings(ty, &part.name)));
        let at = |step: usize| {
            let mut rows = BTreeMap::new();
            for (part, (_, ty)) in entries.clone() {
                for (own, value) in part.entries(step) {
                    let row = rows.entry(own).or_insert_with_key(|own| cells(key, own));
                    row.extend(ty.iter().zip(&value).flat_map(|(ty, value)| cells(ty, value)));
                }
            }
            rows
        };
        Table {
            title: parts.iter().map(|part| &part.name).join(", "),
            columns: headings(key, &key.to_string()).into_iter().chain(columns).collect(),
            rows: rows(parts, at),
        }
    };
    plain.into_iter().chain(groups.iter().map(table)).collect()
}
