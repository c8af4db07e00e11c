//! Values of which a log may leave out any part, from ITF or from JSON as serde writes it.

use std::collections::BTreeSet;

use itertools::Itertools;
use quorate_dsl::ir::{Arith, DataKind, DataTy, Instance, Rational, Style, Ty, Value};
use serde_json::Value as Json;

use crate::tck::advice;
use crate::text::{self, show};

/// The most names of extra fields that are remembered.
const MAX_IGNORED: usize = 16;

#[derive(Clone, Debug)]
pub enum Partial {
    Any,
    Exact(Value),
    Data(usize, Vec<Partial>),
    Map(Vec<(Value, Partial)>),
    Seq(Vec<Partial>),
}

pub struct Reader<'a> {
    pub instance: &'a Instance,
    /// The fields that the model lacks.
    pub ignored: BTreeSet<String>,
}

/// The error is the cause.
type Result<T> = std::result::Result<T, String>;

impl Partial {
    pub fn exact(&self) -> Option<&Value> {
        if let Self::Exact(value) = self { Some(value) } else { None }
    }

    pub fn matches(&self, value: &Value) -> bool {
        match self {
            Self::Any => true,
            Self::Exact(own) => own == value,
            Self::Data(variant, parts) => {
                value.as_data().0 == *variant
                    && parts.iter().zip(value.as_data().1).all(|(part, value)| part.matches(value))
            }
            Self::Map(entries) => entries.iter().all(|(key, part)| {
                value.as_map().get(key).is_some_and(|value| part.matches(value))
            }),
            Self::Seq(items) => {
                value.items().count() == items.len()
                    && items.iter().zip(value.items()).all(|(part, value)| part.matches(value))
            }
        }
    }

    /// Its fields or entries, each with its type and a way to name it and to find it in a value.
    fn parts(&self, ty: &Ty, value: &Value) -> Vec<(String, Ty, Self, Value)> {
        match (self, ty, value) {
            (Self::Exact(Value::Data(variant, values)), ..) if ty.sequenced().is_none() => {
                Self::Data(*variant, values.iter().cloned().map(Self::Exact).collect())
                    .parts(ty, value)
            }
            (Self::Exact(Value::Map(entries)), ..) => Self::Map(
                entries.iter().map(|(key, own)| (key.clone(), Self::Exact(own.clone()))).collect(),
            )
            .parts(ty, value),
            (Self::Data(own, parts), Ty::Data(data), Value::Data(variant, values))
                if own == variant && data.kind != DataKind::Option =>
            {
                let fields = itertools::izip!(&data.variants[*variant].fields, parts, &**values);
                fields
                    .map(|(field, part, value)| {
                        (format!(".{}", field.name), field.ty.clone(), part.clone(), value.clone())
                    })
                    .collect()
            }
            (Self::Map(entries), Ty::Map(key, entry), Value::Map(values)) => {
                let name = |own| format!("[{}]", show(key, own, text::Style::Plain));
                entries
                    .iter()
                    .filter_map(|(own, part)| {
                        Some((name(own), (**entry).clone(), part.clone(), values.get(own)?.clone()))
                    })
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    /// Where a value that it does not match first differs, and how.
    pub fn difference(&self, path: &str, ty: &Ty, value: &Value) -> String {
        if let Some((step, ty, part, value)) =
            self.parts(ty, value).into_iter().find(|(_, _, part, value)| !part.matches(value))
        {
            return part.difference(&format!("{path}{step}"), &ty, &value);
        }
        let logged =
            self.exact().map_or("something else".into(), |own| show(ty, own, text::Style::Plain));
        format!(
            "`{}` is {} in the model, and {logged} in the log",
            path.trim_start_matches('.'),
            show(ty, value, text::Style::Plain)
        )
    }

    /// Visits every value that it has whole.
    pub fn walk(&self, ty: &Ty, visit: &mut impl FnMut(&Ty, &Value)) {
        match (self, ty) {
            (Self::Exact(value), _) => value.walk(ty, visit),
            (Self::Seq(items), _) if let Some(item) = ty.sequenced() => {
                items.iter().for_each(|part| part.walk(item, visit))
            }
            (Self::Data(variant, parts), Ty::Data(data)) => {
                parts
                    .iter()
                    .zip(&data.variants[*variant].fields)
                    .for_each(|(part, field)| part.walk(&field.ty, visit));
            }
            (Self::Map(entries), Ty::Map(_, entry)) => {
                entries.iter().for_each(|(_, part)| part.walk(entry, visit))
            }
            _ => {}
        }
    }
}

fn has_option(data: &DataTy) -> bool {
    let mut fields = data.variants.iter().flat_map(|variant| &variant.fields);
    fields.any(|field| matches!(&field.ty, Ty::Data(inner) if inner.kind == DataKind::Option))
}

fn all_exact(parts: &[Partial]) -> Option<Vec<Value>> {
    parts.iter().map(|part| part.exact().cloned()).collect()
}

/// An array, which may be wrapped under this key.
fn list<'j>(json: &'j Json, key: &str) -> Option<&'j Vec<Json>> {
    json.get(key).unwrap_or(json).as_array()
}

fn integer(json: &Json) -> Option<i128> {
    match json.get("#bigint").unwrap_or(json) {
        Json::Number(n) => n.as_i128(),
        other => other.as_str()?.parse().ok(),
    }
}

/// Such as `2.5` or `1e-6`, as a fraction.
fn decimal(text: &str) -> Option<(i128, i128)> {
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, part) = digits.split_once('.').unwrap_or((digits, ""));
    let digits: i128 = format!("{whole}{part}").parse().ok()?;
    let shift = exponent.parse::<i32>().ok()?.checked_sub(part.len().try_into().ok()?)?;
    let power = 10i128.checked_pow(shift.unsigned_abs())?;
    Some(if shift < 0 { (digits, power) } else { (digits.checked_mul(power)?, 1) })
}

fn real(json: &Json) -> Option<Rational> {
    let text = json
        .as_str()
        .map(String::from)
        .or_else(|| Some(json.as_number()?.to_string()))
        .unwrap_or_default();
    let (numerator, denominator) = match text.split_once('/') {
        Some((above, below)) => (above.parse().ok()?, below.parse().ok()?),
        _ if json.get("numerator").is_some() => {
            (integer(&json["numerator"])?, integer(&json["denominator"])?)
        }
        _ => decimal(&text).or_else(|| Some((integer(json)?, 1)))?,
    };
    let [numerator, denominator] =
        [numerator, denominator].map(|n| i64::try_from(n).ok().filter(|&n| n != i64::MIN));
    Arith::Div.apply_exactly(numerator?.into(), denominator?.into())
}

impl Reader<'_> {
    pub fn read(&mut self, ty: &Ty, json: &Json) -> Result<Partial> {
        let wrong = || {
            let shown: String = json.to_string().chars().take(80).collect();
            format!(
                "{shown} is no `{ty}`{}",
                if ty.any(|ty| matches!(ty, Ty::Sort(_))) { " at these sizes" } else { "" }
            )
        };
        let value = match ty {
            _ if json.get("#unserializable").is_some() => return Ok(Partial::Any),
            _ if let Some(item) = ty.sequenced() => {
                let items: Vec<_> = json
                    .as_array()
                    .ok_or_else(wrong)?
                    .iter()
                    .map(|own| self.read(item, own))
                    .try_collect()?;
                return Ok(all_exact(&items)
                    .map_or(Partial::Seq(items), |items| Partial::Exact(Value::seq(items))));
            }
            Ty::Data(data) => return self.data(data, json)?.ok_or_else(wrong),
            Ty::Map(key, entry) => return self.map(key, entry, json)?.ok_or_else(wrong),
            Ty::Never => None,
            Ty::Bool => json.as_bool().or_else(|| json.as_str()?.parse().ok()).map(Value::Bool),
            Ty::Int(_) => integer(json).map(Value::Int),
            Ty::Time | Ty::Clock => real(json).map(Value::Real),
            Ty::Sort(sort) => {
                let named =
                    || json.as_str()?.strip_prefix(sort.name)?.strip_prefix('#')?.parse().ok();
                integer(json)
                    .or_else(named)
                    .and_then(|index| index.try_into().ok())
                    .map(Value::Element)
            }
            Ty::Set(member) => {
                Some(Value::set(self.members(member, list(json, "#set").ok_or_else(wrong)?)?))
            }
            Ty::Quorum(sort) | Ty::Ring(sort) => {
                let members =
                    self.members(&Ty::Sort(*sort), list(json, "#set").ok_or_else(wrong)?)?;
                let mut members = members.iter().map(Value::as_element);
                match ty {
                    Ty::Ring(_) => Some(Value::ring(members)),
                    _ => members
                        .try_fold(0, |bits, index| Some(bits | 1u64.checked_shl(index)?))
                        .map(Value::Quorum),
                }
            }
        };
        value.filter(|value| self.instance.admits(ty, value)).map(Partial::Exact).ok_or_else(wrong)
    }

    fn whole(&mut self, ty: &Ty, json: &Json) -> Result<Value> {
        self.read(ty, json)?
            .exact()
            .cloned()
            .ok_or_else(|| format!("a member or a key needs every field of its `{ty}`"))
    }

    fn members(&mut self, ty: &Ty, members: &[Json]) -> Result<Vec<Value>> {
        members.iter().map(|member| self.whole(ty, member)).collect()
    }

    /// Remembers the keys of an object that nothing reads.
    pub fn note_others(&mut self, json: &Json, is_read: impl Fn(&str) -> bool) {
        let keys = json.as_object().into_iter().flat_map(|object| object.keys());
        let others =
            keys.filter(|key| !is_read(key) && !key.starts_with('#') && !key.starts_with("mbt::"));
        for key in others {
            if self.ignored.len() < MAX_IGNORED && !self.ignored.contains(key) {
                self.ignored.insert(key.clone());
            }
        }
    }

    /// One for each of these fields or arguments, from an object or an array.
    pub fn fields<'f>(
        &mut self,
        declared: impl ExactSizeIterator<Item = (&'f str, &'f Ty)> + Clone,
        json: &Json,
    ) -> Result<Vec<Partial>> {
        let listed = list(json, "#tup");
        match (listed, json) {
            (Some(items), _) if items.len() == declared.len() => {}
            (None, Json::Object(_)) => {
                self.note_others(json, |key| declared.clone().any(|(name, _)| name == key));
            }
            _ => return Err(format!("write an object, or an array of {}", declared.len())),
        }
        let read = |(position, (name, ty)): (usize, (&str, &Ty))| match listed
            .map_or(json.get(name), |items| items.get(position))
        {
            Some(part) => self.read(ty, part).map_err(|cause| format!("in `{name}`, {cause}")),
            None => Ok(Partial::Any),
        };
        declared.enumerate().map(read).collect()
    }

    fn data(&mut self, data: &DataTy, json: &Json) -> Result<Option<Partial>> {
        let tag = json.get("tag").and_then(Json::as_str);
        let (name, payload) = match (data.kind, tag, json) {
            (DataKind::Struct | DataKind::Tuple, ..) => (data.variants[0].name, Some(json)),
            (DataKind::Option, Some(tag @ ("Some" | "None")), _)
            | (DataKind::Enum, Some(tag), _) => (tag, json.get("value")),
            (DataKind::Option, _, Json::Null) if has_option(data) => {
                return Err("null may be `None` or `Some(None)`: write {\"tag\": \"None\"}, or {\"tag\": \"Some\", \"value\": null}".into());
            }
            (DataKind::Option, ..) => (if json.is_null() { "None" } else { "Some" }, Some(json)),
            (_, _, Json::String(name)) => (&**name, None),
            (_, _, Json::Object(object))
                if let Ok((name, payload)) = object.iter().exactly_one() =>
            {
                (&**name, Some(payload))
            }
            _ => return Ok(None),
        };
        let names = data.variants.iter().map(|variant| variant.name);
        let Some((index, variant)) =
            data.variants.iter().find_position(|variant| variant.name == name)
        else {
            return Err(format!("`{}` has no variant `{name}`{}", data.name, advice(name, names)));
        };
        let is_tagged = tag == Some(name) && matches!(data.kind, DataKind::Enum | DataKind::Option);
        // As with `#[serde(tag = "tag")]`. In ITF, the fields are an object under "value".
        let is_flat = is_tagged
            && variant.style == Style::Named
            && (payload.is_none_or(|payload| !payload.is_object())
                || json.as_object().is_some_and(|object| object.len() > 2))
            && variant
                .fields
                .iter()
                .any(|field| field.name != "tag" && json.get(&field.name).is_some());
        let beside_tag = || {
            json.as_object()
                .into_iter()
                .flatten()
                .filter(|(key, _)| *key != "tag")
                .map(|(key, own)| (key.clone(), own.clone()))
                .collect()
        };
        let flat = is_flat.then(|| Json::Object(beside_tag()));
        if is_tagged && !is_flat {
            self.note_others(json, |key| matches!(key, "tag" | "value"));
        }
        let parts = match (flat.as_ref().or(payload), &variant.fields[..]) {
            (None, fields) => vec![Partial::Any; fields.len()],
            (Some(payload), []) => {
                self.note_others(payload, |key| key == "tag");
                Vec::new()
            }
            (Some(payload), [only])
                if variant.style != Style::Named && data.kind != DataKind::Tuple =>
            {
                vec![self.read(&only.ty, payload)?]
            }
            (Some(payload), fields) => {
                self.fields(fields.iter().map(|field| (&*field.name, &field.ty)), payload)?
            }
        };
        Ok(Some(all_exact(&parts).map_or(Partial::Data(index, parts), |values| {
            Partial::Exact(Value::data(index, values))
        })))
    }

    fn map(&mut self, key: &Ty, entry: &Ty, json: &Json) -> Result<Option<Partial>> {
        let mut pair =
            |own: &Json, value: &Json| Ok((self.whole(key, own)?, self.read(entry, value)?));
        let entries: Result<Vec<_>> = match (json.get("#map").and_then(Json::as_array), json) {
            (Some(pairs), _)
                if pairs.iter().any(|own| own.as_array().is_none_or(|own| own.len() != 2)) =>
            {
                return Ok(None);
            }
            (Some(pairs), _) => pairs.iter().map(|own| pair(&own[0], &own[1])).collect(),
            (_, Json::Object(object)) => {
                object.iter().map(|(own, value)| pair(&own.as_str().into(), value)).collect()
            }
            (_, Json::Array(values)) => {
                values.iter().enumerate().map(|(index, value)| pair(&index.into(), value)).collect()
            }
            _ => return Ok(None),
        };
        let entries = entries?;
        let is_total = entries.iter().map(|(own, _)| own).all_unique()
            && entries.len() == self.instance.values(key).len();
        let values: Option<Vec<_>> =
            entries.iter().map(|(own, part)| Some((own.clone(), part.exact()?.clone()))).collect();
        Ok(Some(
            values
                .filter(|_| is_total)
                .map_or(Partial::Map(entries), |values| Partial::Exact(Value::map(values))),
        ))
    }
}
