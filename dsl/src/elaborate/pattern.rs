//! Patterns, as tests and bindings.

use std::fmt;

use itertools::Itertools;

use super::{Context, Operand, Result};
use crate::ir::{Compare, Expr, Projection};
use crate::syntax::{Arm, Binding, Node, Pattern};

/// A name, and what it will denote if the pattern matches.
struct Bound {
    name: &'static str,
    mutable: bool,
    operand: Operand,
}

impl Context<'_> {
    /// Binds the names of a pattern that is known to match.
    pub(super) fn bind(&mut self, pattern: &Pattern, scrutinee: &Operand) -> Result<()> {
        let (_, bound) = self.take_apart(pattern, scrutinee)?;
        bound.into_iter().for_each(|bound| self.declare(bound));
        Ok(())
    }

    /// A condition that also binds the names of the pattern.
    pub(super) fn test(&mut self, pattern: &Pattern, scrutinee: &Operand) -> Result<Expr> {
        let (test, bound) = self.take_apart(pattern, scrutinee)?;
        let binding = self.sequence(|this| {
            bound.into_iter().for_each(|bound| this.declare(bound));
            Ok(Expr::bool(true))
        })?;
        Ok(test.and(binding))
    }

    pub(super) fn arms(&mut self, scrutinee: &Operand, arms: &[Arm]) -> Result<Expr> {
        // Rust tries a guard again for each alternative, so each becomes an arm of its own.
        let mut cases = (arms.iter())
            .flat_map(|arm| {
                arm.pattern.alternatives().into_iter().map(move |pattern| (pattern, arm))
            })
            .collect_vec();
        let mut result = match cases.pop_if(|(_, arm)| arm.guard.is_none()) {
            // rustc has shown that the last arm takes whatever is left.
            Some((pattern, arm)) => self.scoped(|this| {
                this.bind(&pattern, scrutinee)?;
                this.value(&arm.body)
            })?,
            None => self.panic("no arm matches"),
        };
        for (pattern, arm) in cases.iter().rev() {
            result = self.scoped(|this| {
                let mut test = this.test(pattern, scrutinee)?;
                if let Some(guard) = &arm.guard {
                    test = test.and(this.guard(pattern, guard)?);
                }
                Ok(test.branch(this.value(&arm.body)?, result))
            })?;
        }
        Ok(result)
    }

    /// Rust may run a guard once for each alternative that matches. Only those that bind are arms of their own.
    fn guard(&mut self, pattern: &Pattern, node: &Node) -> Result<Expr> {
        let (first_own, mut writes) = (self.next_id, false);
        let guard = self.value(node)?;
        guard.walk(&mut |part| {
            writes |= part.kind.written().is_some_and(|place| place.root.id < first_own);
        });
        if writes && pattern.any(|part| matches!(part, Pattern::Or(_))) {
            return self.at(node, |this| this.error("after a pattern with `|`, Rust may run a guard several times: move its writes into the arm"));
        }
        Ok(guard)
    }

    fn declare(&mut self, Bound { name, mutable, operand }: Bound) {
        let operand = match operand {
            Operand::MutRef(_) => operand,
            _ if mutable => Operand::Place(self.variable(name, operand.read())),
            _ => Operand::Value(self.freeze(operand.read())),
        };
        self.names.push((name, operand));
    }

    fn take_apart(&mut self, pattern: &Pattern, scrutinee: &Operand) -> Result<(Expr, Vec<Bound>)> {
        let mut later: Option<(Expr, Vec<Bound>)> = None;
        for alternative in pattern.alternatives().iter().rev() {
            let mut bound = Vec::new();
            let mut test = self.destructure(alternative, scrutinee, false, &mut bound)?;
            if let Some((later_test, later_bound)) = later {
                for this in &mut bound {
                    if matches!(this.operand, Operand::MutRef(_)) {
                        return self.error("bind a `&mut` in alternatives with `match` only");
                    }
                    let other = later_bound.iter().find(|other| other.name == this.name);
                    let other = other.expect("alternatives bind the same names").operand.read();
                    this.operand = Operand::Value(test.clone().branch(this.operand.read(), other));
                }
                test = test.or(later_test);
            }
            later = Some((test, bound));
        }
        Ok(later.expect("a pattern has an alternative"))
    }

    /// `inherited` says that a `&mut` operand is so only because the pattern looked through one.
    fn destructure(
        &mut self,
        pattern: &Pattern,
        operand: &Operand,
        inherited: bool,
        bound: &mut Vec<Bound>,
    ) -> Result<Expr> {
        let ty = operand.ty();
        let (variant, fields): (usize, Vec<(usize, &Pattern)>) = match pattern {
            Pattern::Wild | Pattern::Rest => return Ok(Expr::bool(true)),
            Pattern::Bind { name, mode, inner } => {
                let denoted = match (mode, operand) {
                    (Binding::RefMut, Operand::Value(_)) => {
                        return self.error("`ref mut` needs a variable to point into");
                    }
                    (Binding::RefMut, Operand::Place(place)) => Operand::MutRef(place.clone()),
                    (Binding::Mut, _) if inherited => operand.clone().dereference(),
                    (Binding::Mut, Operand::MutRef(_)) => {
                        return self.error(
                            "a `&mut` keeps pointing where it does: drop the `mut` before its name",
                        );
                    }
                    _ => operand.clone(),
                };
                bound.push(Bound { name, mutable: *mode == Binding::Mut, operand: denoted });
                return self.destructure(inner, operand, inherited, bound);
            }
            Pattern::Const(value) => {
                return Ok(operand.read().compare(Compare::Eq, self.constant(value, ty)?));
            }
            Pattern::Range(low, high) => {
                let bound = |op, n: Option<i128>| {
                    n.map_or(Expr::bool(true), |n| operand.read().compare(op, Expr::int(n, &ty)))
                };
                return Ok(bound(Compare::Ge, *low).and(bound(Compare::Le, *high)));
            }
            Pattern::Deref(inner) => {
                return self.destructure(inner, &operand.clone().dereference(), false, bound);
            }
            Pattern::Or(alternatives) => {
                let tests =
                    alternatives.iter().map(|p| self.destructure(p, operand, inherited, bound));
                return Ok(tests
                    .collect::<Result<Vec<_>>>()?
                    .into_iter()
                    .reduce(Expr::or)
                    .expect("not empty"));
            }
            Pattern::Positional(constructor, parts) => {
                let variant = constructor.as_ref().map_or(0, |constructor| constructor.variant);
                let Some(data) = ty.as_data() else {
                    return self.error("this value is never made");
                };
                let count = data.variants[variant].fields.len();
                let rest = parts.iter().position(|part| matches!(part, Pattern::Rest));
                let position =
                    |i| if rest.is_some_and(|rest| i > rest) { count + i - parts.len() } else { i };
                let named = parts.iter().enumerate().filter(|(i, _)| Some(*i) != rest);
                (variant, named.map(|(i, part)| (position(i), part)).collect())
            }
            Pattern::Named(constructor, parts) => {
                let Some(data) = ty.as_data() else {
                    return self.error("this value is never made");
                };
                let declared = &data.variants[constructor.variant];
                let position = |name| declared.position(name).expect("rustc found the field");
                (
                    constructor.variant,
                    parts.iter().map(|(name, part)| (position(name), part)).collect(),
                )
            }
        };
        let has_variants = ty.as_data().is_some_and(|data| data.variants.len() > 1);
        let mut test = if has_variants { operand.read().is(variant) } else { Expr::bool(true) };
        for (index, part) in fields {
            let field = match (operand, self.part(operand, Projection::Field(variant, index))) {
                (Operand::MutRef(_), Operand::Place(place)) => Operand::MutRef(place),
                (_, field) => field,
            };
            test = test.and(self.destructure(part, &field, true, bound)?);
        }
        Ok(test)
    }
}

impl Pattern {
    /// Patterns without `|` around a binding that match, in order, what this one does.
    fn alternatives(&self) -> Vec<Pattern> {
        let combinations = |parts: Vec<&Pattern>| {
            parts.into_iter().map(Self::alternatives).multi_cartesian_product().collect_vec()
        };
        match self {
            Self::Or(options) if self.any(|part| matches!(part, Self::Bind { .. })) => {
                options.iter().flat_map(Self::alternatives).collect()
            }
            Self::Bind { name, mode, inner } => (inner.alternatives().into_iter())
                .map(|inner| Self::Bind { name, mode: *mode, inner: inner.into() })
                .collect(),
            Self::Deref(inner) => {
                inner.alternatives().into_iter().map(|p| Self::Deref(p.into())).collect()
            }
            Self::Positional(head, parts) => (combinations(parts.iter().collect()).into_iter())
                .map(|parts| Self::Positional(head.clone(), parts))
                .collect(),
            Self::Named(head, fields) => (combinations(fields.iter().map(|f| &f.1).collect())
                .into_iter())
            .map(|parts| Self::Named(head.clone(), fields.iter().map(|f| f.0).zip(parts).collect()))
            .collect(),
            _ => vec![self.clone()],
        }
    }

    /// Whether it or a pattern inside it passes the test.
    fn any(&self, test: fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Bind { inner, .. } | Self::Deref(inner) => inner.any(test),
                Self::Positional(_, parts) | Self::Or(parts) => {
                    parts.iter().any(|part| part.any(test))
                }
                Self::Named(_, fields) => fields.iter().any(|(_, part)| part.any(test)),
                Self::Wild | Self::Rest | Self::Const(_) | Self::Range(..) => false,
            }
    }
}

/// What to call the value that the pattern binds.
impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bind { name, .. } => f.write_str(name),
            Self::Deref(inner) => inner.fmt(f),
            Self::Positional(None, parts) => write!(f, "({})", parts.iter().format(", ")),
            _ => f.write_str("_"),
        }
    }
}
