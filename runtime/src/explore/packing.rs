//! A state as bits. Each state has exactly one packing.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use itertools::Itertools;
use quorate_dsl::ir::{Rational, Ty, Value};

use super::Limit;
use super::bundle::{Bundle, Cases};
use super::circuit::{Circuit, Wire};
use super::readings::Reading;
use super::universe::Universe;
use super::world::World;

const MAX_BITS: usize = 1 << 20;
const MAX_CELL: usize = 9;

/// How one part of a state is packed.
enum Shape {
    /// It takes no bits.
    Fixed(Value),
    /// Nor does this.
    Clock,
    Flag,
    /// Its position among these.
    OneOf(Vec<Value>),
    /// The position of its variant, and then each variant's fields. Those of the others are zero.
    Data(Vec<Vec<Shape>>),
    /// A bit for each of these.
    Set(Vec<Value>),
    Map(Vec<Value>, Box<Shape>),
}

pub struct Packing {
    fields: Vec<Shape>,
}

/// A value that a field has no room for, and when the field has it.
#[derive(Clone)]
pub struct Stray {
    pub field: usize,
    pub value: Value,
    pub when: Wire,
}

fn index_width(count: usize) -> usize {
    count.next_power_of_two().trailing_zeros() as usize
}

impl Shape {
    fn new(ty: &Ty, universe: Universe) -> Option<Self> {
        Some(match ty {
            Ty::Bool => Self::Flag,
            Ty::Clock => Self::Clock,
            Ty::Data(data) => Self::Data(
                data.variants
                    .iter()
                    .map(|variant| {
                        variant.fields.iter().map(|field| Self::new(&field.ty, universe)).collect()
                    })
                    .collect::<Option<_>>()?,
            ),
            Ty::Set(member) => Self::Set(universe.values(member)?),
            Ty::Map(key, entry) => {
                Self::Map(universe.values(key)?, Self::new(entry, universe)?.into())
            }
            _ => Self::OneOf(universe.values(ty)?),
        })
    }

    fn width(&self) -> usize {
        match self {
            Self::Fixed(_) | Self::Clock => 0,
            Self::Flag => 1,
            Self::OneOf(values) => index_width(values.len()),
            Self::Data(variants) => {
                index_width(variants.len())
                    + variants.iter().flatten().map(Self::width).sum::<usize>()
            }
            Self::Set(members) => members.len(),
            Self::Map(keys, entry) => keys.len() * entry.width(),
        }
    }

    /// Its smallest parts that mean something on their own.
    fn cells(&self, start: usize, cells: &mut Vec<Range<usize>>) {
        let (tag, parts) = match self {
            Self::Data(variants) if variants.len() == 1 || self.width() > MAX_CELL => {
                (index_width(variants.len()), variants.iter().flatten().collect_vec())
            }
            Self::Map(keys, entry) => (0, vec![&**entry; keys.len()]),
            Self::Set(members) => (0, vec![&Self::Flag; members.len()]),
            _ => (self.width(), Vec::new()),
        };
        cells.extend((1..=MAX_CELL).contains(&tag).then_some(start..start + tag));
        parts.into_iter().fold(start + tag, |start, part| {
            part.cells(start, cells);
            start + part.width()
        });
    }

    /// `clocks` counts those so far.
    fn read(
        &self,
        circuit: &mut Circuit,
        bits: &mut impl Iterator<Item = Wire>,
        clocks: &mut usize,
    ) -> Bundle {
        let mut index = |count: usize| {
            let mut positions = vec![Wire::TRUE];
            for bit in bits.by_ref().take(index_width(count)) {
                positions = [!bit, bit]
                    .into_iter()
                    .cartesian_product(positions)
                    .map(|(bit, lower)| circuit.and(bit, lower))
                    .collect();
            }
            positions
        };
        match self {
            Self::Fixed(value) => Bundle::constant(value),
            Self::Clock => {
                *clocks += 1;
                let reading = Reading { clock: *clocks, offset: 0.into() };
                Bundle::OneOf(Rc::new([(reading.case(), Wire::TRUE)].into()))
            }
            Self::Flag => Bundle::Flag(index(2)[1]),
            Self::OneOf(values) => {
                Bundle::OneOf(Rc::new(values.iter().cloned().zip(index(values.len())).collect()))
            }
            Self::Data(variants) => {
                let tags = index(variants.len());
                let payloads = variants.iter().map(|fields| {
                    fields.iter().map(|field| field.read(circuit, bits, clocks)).collect()
                });
                Bundle::Data(Rc::new(tags.into_iter().zip(payloads).enumerate().collect()))
            }
            Self::Set(members) => Bundle::Set(Rc::new(members.iter().cloned().zip(bits).collect())),
            Self::Map(keys, entry) => Bundle::Map(Rc::new(
                keys.iter().map(|key| (key.clone(), entry.read(circuit, bits, clocks))).collect(),
            )),
        }
    }
}

#[derive(Default)]
pub struct Written {
    /// They mean nothing when the state has one of the strays.
    pub bits: Vec<Wire>,
    pub strays: Vec<Stray>,
    /// The reading of each clock, which is zero in a variant that is not there.
    pub clocks: Vec<Cases>,
}

struct Writer<'a> {
    circuit: &'a mut Circuit,
    field: usize,
    written: Written,
}

impl Writer<'_> {
    /// `exists` says when the variants around the value are the ones that hold it.
    fn write(&mut self, shape: &Shape, value: &Bundle, exists: Wire) {
        match shape {
            Shape::Fixed(_) => {}
            Shape::Clock => {
                let cases = self.circuit.cases(value);
                let present = cases
                    .iter()
                    .map(|(case, &when)| (case.clone(), self.circuit.and(exists, when)));
                let cases = present.chain([(Value::Real(0.into()), !exists)]).collect_vec();
                self.written.clocks.push(self.circuit.gather(cases));
            }
            Shape::Flag => self.written.bits.push(self.circuit.and(exists, value.truth())),
            Shape::OneOf(values) => {
                let cases = self.circuit.cases(value);
                let wires = self.among(values, &cases, exists);
                self.index(&wires);
            }
            Shape::Data(variants) => {
                let tags = (0..variants.len())
                    .map(|variant| self.circuit.and(exists, value.is(variant)))
                    .collect_vec();
                self.index(&tags);
                for (variant, fields) in variants.iter().enumerate() {
                    for (index, field) in fields.iter().enumerate() {
                        self.write(field, &value.field(variant, index), tags[variant]);
                    }
                }
            }
            Shape::Set(members) => {
                let cases = self.circuit.members(value);
                let wires = self.among(members, &cases, exists);
                self.written.bits.extend(wires);
            }
            Shape::Map(keys, entry) => {
                keys.iter().for_each(|key| self.write(entry, &value.entry(key), exists))
            }
        }
    }

    fn among(
        &mut self,
        values: &[Value],
        cases: &BTreeMap<Value, Wire>,
        exists: Wire,
    ) -> Vec<Wire> {
        let mut wires = vec![Wire::FALSE; values.len()];
        for (value, &wire) in cases {
            let when = self.circuit.and(exists, wire);
            match values.binary_search(value) {
                Ok(position) => wires[position] = when,
                Err(_) if when == Wire::FALSE => {}
                Err(_) => self.written.strays.push(Stray {
                    field: self.field,
                    value: value.clone(),
                    when,
                }),
            }
        }
        wires
    }

    fn index(&mut self, positions: &[Wire]) {
        for bit in 0..index_width(positions.len()) {
            let having =
                positions.iter().enumerate().filter(|(position, _)| position >> bit & 1 == 1);
            self.written.bits.push(self.circuit.any(having.map(|(_, &wire)| wire)));
        }
    }
}

impl Packing {
    /// `integers` has those that each field of the state has room for.
    pub fn new(state: &Ty, world: &World, integers: &[BTreeSet<i128>]) -> Result<Self, Limit> {
        let shape = |(index, field): (usize, &quorate_dsl::ir::Field)| {
            let universe = Universe { instance: &world.instance, integers: &integers[index] };
            let shape = world.constants[index]
                .clone()
                .map(Shape::Fixed)
                .or_else(|| Shape::new(&field.ty, universe));
            shape
                .filter(|shape| shape.width() <= MAX_BITS)
                .ok_or_else(|| Limit::TooLarge(format!("`{}`", field.name)))
        };
        Ok(Self { fields: state.fields().iter().enumerate().map(shape).try_collect()? })
    }

    /// The bits of each field.
    pub fn spans(&self) -> impl Iterator<Item = Range<usize>> {
        self.fields
            .iter()
            .scan(0, |end, field| Some(std::mem::replace(end, *end + field.width())..*end))
    }

    pub fn width(&self) -> usize {
        self.fields.iter().map(Shape::width).sum()
    }

    /// The words of a state. The last bit is never used, so no state is all ones.
    pub fn stride(&self) -> usize {
        self.width() / 64 + 1
    }

    pub fn read(&self, circuit: &mut Circuit, bits: impl IntoIterator<Item = Wire>) -> Bundle {
        let (bits, clocks) = (&mut bits.into_iter(), &mut 0);
        Bundle::data(0, self.fields.iter().map(|field| field.read(circuit, bits, clocks)).collect())
    }

    pub fn cells(&self) -> Vec<Range<usize>> {
        let mut cells = Vec::new();
        self.fields
            .iter()
            .zip(self.spans())
            .for_each(|(field, span)| field.cells(span.start, &mut cells));
        cells
    }

    pub fn write(&self, circuit: &mut Circuit, state: &Bundle) -> Written {
        let mut writer = Writer { circuit, field: 0, written: Written::default() };
        for (index, field) in self.fields.iter().enumerate() {
            writer.field = index;
            writer.write(field, &state.field(0, index), Wire::TRUE);
        }
        writer.written
    }

    /// `None` if there is no room for its integers.
    pub fn pack(&self, state: &Value) -> Option<Vec<u64>> {
        let Written { bits, strays, .. } =
            self.write(&mut Circuit::new(0), &Bundle::constant(state));
        let mut words = vec![0; self.stride()];
        bits.iter()
            .positions(|&bit| bit == Wire::TRUE)
            .for_each(|bit| words[bit / 64] |= 1 << (bit % 64));
        strays.is_empty().then_some(words)
    }

    /// The readings of a state's clocks, from clock 0.
    pub fn clocks(&self, state: &Value) -> Vec<Rational> {
        let clocks = self.write(&mut Circuit::new(0), &Bundle::constant(state)).clocks;
        let readings = clocks.iter().flat_map(Cases::keys).map(Value::as_real);
        [Rational::ZERO].into_iter().chain(readings).collect()
    }

    /// The state with these bits, in which each clock reads its own number.
    pub fn unpack(&self, ty: &Ty, words: &[u64]) -> Value {
        let bits =
            (0..self.width()).map(|bit| Wire::constant(words[bit / 64] >> (bit % 64) & 1 == 1));
        value(ty, &self.read(&mut Circuit::new(0), bits))
    }
}

/// The value of a bundle whose wires are all constant.
fn value(ty: &Ty, bundle: &Bundle) -> Value {
    let present = |cases: &Cases| {
        cases
            .iter()
            .filter(|(_, wire)| **wire == Wire::TRUE)
            .map(|(case, _)| case.clone())
            .collect_vec()
    };
    match (ty, bundle) {
        (Ty::Clock, Bundle::OneOf(cases)) => {
            Value::Real((Reading::of(&present(cases)[0]).clock as i64).into())
        }
        (_, Bundle::OneOf(cases)) => present(cases).remove(0),
        (_, Bundle::Set(members)) => Value::set(present(members)),
        (Ty::Map(_, entry), Bundle::Map(entries)) => {
            Value::map(entries.iter().map(|(key, part)| (key.clone(), value(entry, part))))
        }
        (Ty::Data(data), _) => {
            let variant = (0..data.variants.len())
                .find(|&variant| bundle.is(variant) == Wire::TRUE)
                .expect("data has a variant");
            let fields = data.variants[variant].fields.iter().enumerate();
            Value::data(
                variant,
                fields.map(|(index, field)| value(&field.ty, &bundle.field(variant, index))),
            )
        }
        _ => Value::Bool(bundle.truth() == Wire::TRUE),
    }
}
