use std::fmt;
use std::sync::Arc;

use itertools::Itertools;

use super::Rational;
use crate::registry::Protocol;
use crate::syntax::Function;

const SEQ: &str = "quorate::Seq";

/// A non-empty finite set of any size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sort {
    pub name: &'static str,
    /// The full path, which tells apart sorts of one name.
    pub path: &'static str,
    pub ordered: bool,
    pub doc: &'static str,
}

/// An integer type. A missing bound means that proofs know of none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IntTy {
    pub name: &'static str,
    pub min: Option<i128>,
    pub max: Option<i128>,
}

impl IntTy {
    pub const INT: Self = Self { name: "Int", min: None, max: None };
    pub const NAT: Self = Self { name: "Nat", min: Some(0), max: None };
    /// A `Nat` that marks its map as a `Counts`.
    pub const COUNT: Self = Self { name: "Count", ..Self::NAT };

    pub fn contains(self, n: i128) -> bool {
        self.min.is_none_or(|min| min <= n) && self.max.is_none_or(|max| n <= max)
    }

    pub fn is_signed(self) -> bool {
        self.min != Some(0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    /// The type of `return` and `panic!`.
    Never,
    Bool,
    Int(IntTy),
    /// A real number.
    Time,
    /// One that is not negative. In a state, it grows as time passes.
    Clock,
    Sort(Sort),
    Quorum(Sort),
    Ring(Sort),
    Data(Arc<DataTy>),
    Set(Arc<Ty>),
    Map(Arc<Ty>, Arc<Ty>),
}

/// A tuple, `Option`, struct or enum.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct DataTy {
    pub kind: DataKind,
    pub name: &'static str,
    pub path: &'static str,
    pub doc: &'static str,
    pub variants: Vec<Variant>,
    pub home: Option<Home>,
}

/// The protocol or theory that declares a type. The type's path determines it.
#[derive(Clone, Copy, Debug)]
pub struct Home {
    pub functions: fn() -> Vec<Function>,
    /// If the type is its state.
    pub protocol: fn() -> Option<&'static Protocol>,
}

impl PartialEq for Home {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Home {}

impl std::hash::Hash for Home {
    fn hash<H: std::hash::Hasher>(&self, _: &mut H) {}
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DataKind {
    Tuple,
    Option,
    Struct,
    Enum,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    pub name: &'static str,
    pub doc: &'static str,
    pub style: Style,
    pub fields: Vec<Field>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Style {
    Unit,
    Positional,
    Named,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// An identifier, or a position.
    pub name: String,
    pub doc: &'static str,
    pub ty: Ty,
    /// The least and the greatest rate of the clocks in it, if they drift.
    pub rate: Option<[Rational; 2]>,
}

impl Variant {
    fn positional(name: &'static str, types: impl IntoIterator<Item = Ty>) -> Self {
        let field = |(i, ty): (usize, Ty)| Field { name: i.to_string(), doc: "", ty, rate: None };
        let fields = types.into_iter().enumerate().map(field).collect();
        Self { name, doc: "", style: Style::Positional, fields }
    }

    pub fn position(&self, field: &str) -> Option<usize> {
        self.fields.iter().position(|candidate| candidate.name == field)
    }
}

impl DataTy {
    /// A constructor or pattern in Rust, given the text of each field.
    pub fn rust(&self, variant: usize, fields: &[String]) -> String {
        let Variant { name, style, fields: declared, .. } = &self.variants[variant];
        let head = match self.kind {
            DataKind::Tuple if fields.len() == 1 => return format!("({},)", fields[0]),
            DataKind::Enum => format!("{}::{name}", self.name),
            _ => name.to_string(),
        };
        match style {
            Style::Unit => head,
            Style::Positional => format!("{head}({})", fields.join(", ")),
            Style::Named => {
                let entry = |(field, text): (&Field, _)| format!("{}: {text}", field.name);
                format!("{head} {{ {} }}", declared.iter().zip(fields).map(entry).join(", "))
            }
        }
    }
}

impl Ty {
    pub fn unit() -> Self {
        Self::tuple([])
    }

    pub fn tuple(parts: impl IntoIterator<Item = Ty>) -> Self {
        Self::builtin(DataKind::Tuple, "", vec![Variant::positional("", parts)])
    }

    pub fn option(inner: Ty) -> Self {
        let none = Variant { style: Style::Unit, ..Variant::positional("None", []) };
        Self::builtin(DataKind::Option, "Option", vec![none, Variant::positional("Some", [inner])])
    }

    fn builtin(kind: DataKind, name: &'static str, variants: Vec<Variant>) -> Self {
        Self::Data(Arc::new(DataTy { kind, name, path: name, doc: "", variants, home: None }))
    }

    /// A struct with the length and a map of the items. In a value, that has no other keys.
    pub fn seq(item: Ty) -> Self {
        let nat = Self::Int(IntTy::NAT);
        let fields = [("len", nat.clone()), ("at", Self::Map(nat.into(), item.into()))];
        let fields =
            fields.map(|(name, ty)| Field { name: name.into(), doc: "", ty, rate: None }).into();
        let variants = vec![Variant { name: "Seq", doc: "", style: Style::Named, fields }];
        Self::Data(Arc::new(DataTy {
            kind: DataKind::Struct,
            name: SEQ,
            path: SEQ,
            doc: "",
            variants,
            home: None,
        }))
    }

    /// The `T` of `Seq<T>`.
    pub fn sequenced(&self) -> Option<&Ty> {
        match &self.as_data().filter(|data| data.name == SEQ)?.variants[0].fields[1].ty {
            Self::Map(_, item) => Some(item),
            _ => None,
        }
    }

    /// The protocol whose state it is.
    pub fn protocol(&self) -> Option<&'static Protocol> {
        (self.as_data()?.home?.protocol)()
    }

    pub fn as_data(&self) -> Option<&Arc<DataTy>> {
        match self {
            Self::Data(data) => Some(data),
            _ => None,
        }
    }

    /// The fields of a struct or a tuple.
    pub fn fields(&self) -> &[Field] {
        self.as_data().map_or(&[], |data| &data.variants[0].fields)
    }

    /// The `T` of `Option<T>`.
    pub fn optional(&self) -> Option<&Ty> {
        let data = self.as_data().filter(|data| data.kind == DataKind::Option)?;
        Some(&data.variants[1].fields[0].ty)
    }

    /// What a set or a quorum holds.
    pub fn element(&self) -> Option<Ty> {
        match self {
            Self::Set(element) => Some((**element).clone()),
            Self::Quorum(sort) => Some(Self::Sort(*sort)),
            _ => None,
        }
    }

    /// The `T` of `Counts<T>`.
    pub fn counted(&self) -> Option<&Ty> {
        match self {
            Self::Map(kind, entry) if **entry == Self::Int(IntTy::COUNT) => Some(kind),
            _ => None,
        }
    }

    /// The number of its values, if it is made of flags and variants alone.
    pub fn cardinality(&self) -> Option<usize> {
        let of_variant = |variant: &Variant| {
            variant
                .fields
                .iter()
                .try_fold(1usize, |all, field| Some(all.saturating_mul(field.ty.cardinality()?)))
        };
        match self {
            Self::Bool => Some(2),
            Self::Data(data) => data
                .variants
                .iter()
                .try_fold(0usize, |all, variant| Some(all.saturating_add(of_variant(variant)?))),
            _ => None,
        }
    }

    /// Calls `visit` on this type and on every type inside it.
    pub fn walk(&self, visit: &mut impl FnMut(&Ty)) {
        visit(self);
        match self {
            Self::Never | Self::Bool | Self::Int(_) | Self::Time | Self::Clock | Self::Sort(_) => {}
            Self::Quorum(sort) | Self::Ring(sort) => visit(&Self::Sort(*sort)),
            Self::Data(data) => {
                data.variants.iter().flat_map(|v| &v.fields).for_each(|f| f.ty.walk(visit));
            }
            Self::Set(element) => element.walk(visit),
            Self::Map(key, value) => {
                key.walk(visit);
                value.walk(visit);
            }
        }
    }

    pub fn any(&self, test: impl Fn(&Ty) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |ty| found |= test(ty));
        found
    }

    pub fn has_integers(&self) -> bool {
        self.any(|ty| matches!(ty, Self::Int(_)))
    }

    pub fn is_real(&self) -> bool {
        matches!(self, Self::Time | Self::Clock)
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Int(_) | Self::Time | Self::Clock)
    }

    pub fn has_clocks(&self) -> bool {
        self.any(|ty| *ty == Self::Clock)
    }

    pub fn has_collections(&self) -> bool {
        self.any(|ty| matches!(ty, Self::Set(_) | Self::Map(..) | Self::Ring(_)))
    }

    /// Whether a model may observe the order of its values.
    pub fn is_ordered(&self) -> bool {
        !self.has_collections()
            && !self
                .any(|ty| matches!(ty, Self::Quorum(_) | Self::Sort(Sort { ordered: false, .. })))
    }
}

/// The type as it is written in Rust.
impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Never => f.write_str("!"),
            Self::Bool => f.write_str("bool"),
            Self::Int(int) => f.write_str(int.name),
            Self::Time => f.write_str("Time"),
            Self::Clock => f.write_str("Clock"),
            Self::Sort(sort) => f.write_str(sort.name),
            Self::Quorum(sort) => write!(f, "Quorum<{}>", sort.name),
            Self::Ring(sort) => write!(f, "Ring<{}>", sort.name),
            Self::Set(element) => write!(f, "Set<{element}>"),
            Self::Map(key, _) if self.counted().is_some() => write!(f, "Counts<{key}>"),
            Self::Map(key, value) => write!(f, "Map<{key}, {value}>"),
            Self::Data(_) if let Some(item) = self.sequenced() => write!(f, "Seq<{item}>"),
            Self::Data(data) => match data.kind {
                DataKind::Struct | DataKind::Enum => f.write_str(data.name),
                DataKind::Option => write!(f, "Option<{}>", data.variants[1].fields[0].ty),
                DataKind::Tuple => {
                    let parts = data.variants[0].fields.iter().map(|part| part.ty.to_string());
                    f.write_str(&data.rust(0, &parts.collect_vec()))
                }
            },
        }
    }
}
