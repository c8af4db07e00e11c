//! Inferred facts about a state, in terms of the user's own names.
//!
//! This is the form in which invariants are stored, so it may grow but not change. It prints as
//! Rust, and it keeps its meaning across any edit that leaves those names alone.

mod draft;
mod language;
mod resolve;
mod vocabulary;

use serde::{Deserialize, Serialize};

pub use draft::{Draft, Literal};
pub use language::{Language, Word};
pub use resolve::{Lemma, identifier};
pub use vocabulary::{Atom, AtomKind, Former, Vocabulary};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Formula {
    State,
    Var(String),
    Bool(bool),
    Int(i64),
    /// A field of a struct or a tuple.
    Field(Box<Formula>, String),
    Index(Box<Formula>, Box<Formula>),
    /// A variant, a struct or (with no name) a tuple, of the type that its place calls for.
    Make(String, Vec<Formula>),
    /// `matches!(value, variant(fields) if guard)`
    Matches {
        value: Box<Formula>,
        variant: String,
        fields: Vec<Option<String>>,
        guard: Box<Formula>,
    },
    Contains(Box<Formula>, Box<Formula>),
    /// The item of a sequence at an index, as an `Option`.
    Get(Box<Formula>, Box<Formula>),
    /// The invariant of this name, of a part that is the state of another protocol.
    Holds(Box<Formula>, String),
    Between(Box<Formula>, Box<[Formula; 3]>),
    Eq(Box<Formula>, Box<Formula>),
    Lt(Box<Formula>, Box<Formula>),
    /// Never overflows.
    Add(Box<Formula>, Box<Formula>),
    Mul(Box<Formula>, Box<Formula>),
    /// By a positive constant, as in Rust.
    Div(Box<Formula>, Box<Formula>),
    Rem(Box<Formula>, Box<Formula>),
    Not(Box<Formula>),
    And(Vec<Formula>),
    Or(Vec<Formula>),
    Implies(Box<Formula>, Box<Formula>),
    /// Each variable with the name of its type.
    Forall(Vec<(String, String)>, Box<Formula>),
    Exists(Vec<(String, String)>, Box<Formula>),
}

impl std::ops::Not for Formula {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Not(inner) => *inner,
            other => Self::Not(other.into()),
        }
    }
}

impl Formula {
    pub fn equals(self, other: Self) -> Self {
        Self::Eq(self.into(), other.into())
    }

    pub fn below(self, other: Self) -> Self {
        Self::Lt(self.into(), other.into())
    }

    pub fn plus(self, other: Self) -> Self {
        if other == Self::Int(0) { self } else { Self::Add(self.into(), other.into()) }
    }

    /// That for no values of the variables do all these literals hold, as an implication.
    pub fn excluding(vars: Vec<(String, String)>, literals: Vec<Formula>) -> Self {
        let (denied, mut premises): (Vec<_>, Vec<_>) =
            literals.into_iter().partition(|l| matches!(l, Self::Not(_)));
        let mut conclusions: Vec<_> = denied.into_iter().map(|literal| !literal).collect();
        if conclusions.is_empty() {
            conclusions.extend(premises.pop().map(|literal| !literal));
        }
        let body = match premises[..] {
            [] => Self::Or(conclusions),
            _ => Self::Implies(Self::And(premises).into(), Self::Or(conclusions).into()),
        };
        if vars.is_empty() { body } else { Self::Forall(vars, body.into()) }
    }

    /// Whether its only quantifier, if any, is a `forall` around all of it.
    pub fn is_universal(&self) -> bool {
        fn has_quantifier(formula: &mut Formula) -> bool {
            matches!(formula, Formula::Forall(..) | Formula::Exists(..))
                || formula.parts().into_iter().any(has_quantifier)
        }
        !has_quantifier(&mut if let Self::Forall(_, body) = self {
            (**body).clone()
        } else {
            self.clone()
        })
    }

    /// Renames every variable, bound or free.
    pub fn rename(&mut self, new: &impl Fn(&str) -> String) {
        let rename = |name: &mut String| *name = new(name);
        match self {
            Self::Var(name) => rename(name),
            Self::Matches { fields, .. } => fields.iter_mut().flatten().for_each(rename),
            Self::Forall(vars, _) | Self::Exists(vars, _) => {
                vars.iter_mut().for_each(|(name, _)| rename(name))
            }
            _ => {}
        }
        self.parts().into_iter().for_each(|part| part.rename(new));
    }

    /// Puts these for the variables that are named by a position.
    pub fn substitute(&mut self, arguments: &[Formula]) {
        match self {
            Self::Var(name) if let Ok(position) = name.parse::<usize>() => {
                *self = arguments[position].clone()
            }
            _ => self.parts().into_iter().for_each(|part| part.substitute(arguments)),
        }
    }

    /// Makes it speak of this part of a greater state.
    pub fn relocate(&mut self, place: &Formula) {
        match self {
            Self::State => *self = place.clone(),
            _ => self.parts().into_iter().for_each(|part| part.relocate(place)),
        }
    }

    /// The memberships without which it is sure to be `truth`, as `(set, member)` or `(sequence, index)`.
    fn memberships(&self, truth: bool) -> Vec<(&Formula, &Formula)> {
        match (self, truth) {
            (Self::Contains(set, member), false) => vec![(set, member)],
            (Self::Matches { value, variant, guard, .. }, false) => match &**value {
                Self::Get(seq, index) if variant == "Some" => {
                    [vec![(&**seq, &**index)], guard.memberships(false)].concat()
                }
                _ => Vec::new(),
            },
            (Self::Not(inner), _) => inner.memberships(!truth),
            (Self::And(parts), _) | (Self::Or(parts), _) if parts.len() == 1 => {
                parts[0].memberships(truth)
            }
            (Self::And(parts), false) | (Self::Or(parts), true) => {
                parts.iter().flat_map(|part| part.memberships(truth)).collect()
            }
            (Self::Implies(a, b), true) => [a.memberships(false), b.memberships(true)].concat(),
            _ => Vec::new(),
        }
    }

    fn parts(&mut self) -> Vec<&mut Formula> {
        match self {
            Self::State | Self::Var(_) | Self::Bool(_) | Self::Int(_) => vec![],
            Self::Field(a, _)
            | Self::Holds(a, _)
            | Self::Not(a)
            | Self::Forall(_, a)
            | Self::Exists(_, a) => vec![a],
            Self::Index(a, b)
            | Self::Matches { value: a, guard: b, .. }
            | Self::Contains(a, b)
            | Self::Get(a, b)
            | Self::Eq(a, b)
            | Self::Lt(a, b)
            | Self::Add(a, b)
            | Self::Mul(a, b)
            | Self::Div(a, b)
            | Self::Rem(a, b)
            | Self::Implies(a, b) => vec![a, b],
            Self::Between(ring, elements) => {
                [&mut **ring].into_iter().chain(&mut **elements).collect()
            }
            Self::Make(_, parts) | Self::And(parts) | Self::Or(parts) => parts.iter_mut().collect(),
        }
    }
}
