//! Expressions and statements.

use std::mem;

use super::{Context, MAX_EXPRESSIONS, Operand, Result};
use crate::ir::{Arith, Compare, DataKind, Expr, Kind, Projection, Ty, Value};
use crate::syntax::{Binary, Constructor, Node, Syntax};

const ESCAPING_REFERENCE: &str = "a `&mut` can be named by `let`, matched, or passed to \
    a function, but not stored or chosen by a branch: choose the key first, then borrow";

impl Context<'_> {
    /// An expression that stands alone and yields a value.
    pub(super) fn value(&mut self, node: &Node) -> Result<Expr> {
        self.sequence(|this| match this.operand(node)? {
            Operand::MutRef(_) => this.at(node, |this| this.error(ESCAPING_REFERENCE)),
            operand => Ok(operand.read().at(node.span)),
        })
    }

    /// The same where Rust looks through a `&mut`.
    pub(super) fn read(&mut self, node: &Node) -> Result<Expr> {
        self.sequence(|this| Ok(this.operand(node)?.read().at(node.span)))
    }

    /// Evaluates the node now, and gives a stable expression.
    pub(super) fn frozen(&mut self, node: &Node) -> Result<Expr> {
        let value = self.read(node)?;
        Ok(self.freeze(value))
    }

    /// An operand that can be used more than once.
    pub(super) fn settled(&mut self, node: &Node) -> Result<Operand> {
        Ok(match self.operand(node)? {
            Operand::Value(expr) => Operand::Value(self.freeze(expr)),
            place => place,
        })
    }

    pub(super) fn at<T>(
        &mut self,
        node: &Node,
        build: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = mem::replace(&mut self.span, node.span);
        let result = build(self);
        self.span = outer;
        result
    }

    pub(super) fn operand(&mut self, node: &Node) -> Result<Operand> {
        self.size += 1;
        if self.size > MAX_EXPRESSIONS {
            return self.error(format!(
                "with its calls inlined, this function has over {MAX_EXPRESSIONS} expressions"
            ));
        }
        self.at(node, |this| match &*node.kind {
            Syntax::Var(name) => match this.names.iter().rfind(|(bound, _)| bound == name) {
                Some((_, operand)) => Ok(operand.clone()),
                None => this.error(format!("`{name}` is not a variable of this function")),
            },
            Syntax::Field(base, name) => {
                let base = this.operand(base)?;
                let ty = base.ty();
                let data =
                    ty.as_data().filter(|d| matches!(d.kind, DataKind::Struct | DataKind::Tuple));
                match data.and_then(|data| data.variants[0].position(name)) {
                    Some(index) => Ok(this.part(&base, Projection::Field(0, index))),
                    None => this.error(format!("`{ty}` has no field `{name}` of its own")),
                }
            }
            Syntax::Index(map, key) => {
                let map = this.settled(map)?;
                let key = this.frozen(key)?;
                match map.ty() {
                    ty if ty.sequenced().is_some() => Ok(this.item(&map, key)),
                    Ty::Map(expected, _) if *expected == key.ty => {
                        Ok(this.part(&map, Projection::Key(key)))
                    }
                    ty => this
                        .error(format!("a protocol indexes only a `Map` or a `Seq`, not `{ty}`")),
                }
            }
            Syntax::Borrow(inner) => Ok(Operand::Value(this.operand(inner)?.read())),
            Syntax::Deref(inner) => Ok(this.operand(inner)?.dereference()),
            Syntax::BorrowMut(inner) => {
                let inner = this.operand(inner)?;
                Ok(Operand::MutRef(this.place(inner)))
            }
            kind => Ok(Operand::Value(this.computation(kind)?.at(node.span))),
        })
    }

    fn computation(&mut self, kind: &Syntax) -> Result<Expr> {
        Ok(match kind {
            Syntax::Const(ty, value) => self.constant(value, ty.clone())?,
            Syntax::Tuple(parts) => {
                Expr::tuple(parts.iter().map(|p| self.value(p)).collect::<Result<_>>()?)
            }
            Syntax::Construct(constructor, fields, base) => {
                self.construct(constructor, fields, base.as_ref())?
            }
            Syntax::Not(inner) => self.read(inner)?.negate(),
            Syntax::Neg(inner) => {
                let inner = self.frozen(inner)?;
                self.checked(Arith::Sub, Expr::int(0, &inner.ty), inner)?
            }
            Syntax::Binary(op @ (Binary::And | Binary::Or | Binary::Implies), a, b) => {
                let (a, b) = (self.value(a)?, self.value(b)?);
                match op {
                    Binary::And => a.and(b),
                    Binary::Or => a.or(b),
                    _ => a.implies(b),
                }
            }
            Syntax::Binary(op, a, b) => {
                let (a, b) = (self.read(a)?, self.read(b)?);
                self.strict(*op, a, b)?
            }
            Syntax::Assign(op, target, value) => {
                let value = self.value(value)?;
                let value = self.freeze(value);
                let Operand::Place(place) = self.operand(target)? else {
                    return self.error(
                        "only a variable or a part of one can be assigned: \
                        give a second `&mut` a name of its own",
                    );
                };
                let value = match op {
                    Some(op) => self.strict(*op, place.read(), value)?,
                    None => value,
                };
                Expr::statement(Kind::Assign(place, value))
            }
            Syntax::Cast(inner, ty) => {
                let inner = self.frozen(inner)?;
                match inner.ty {
                    Ty::Bool => inner.branch(Expr::int(1, ty), Expr::int(0, ty)),
                    _ => Expr { ty: ty.clone(), ..inner },
                }
            }
            Syntax::If(condition, then, otherwise) => {
                let depth = self.names.len();
                let (condition, then) = (self.value(condition)?, self.value(then)?);
                self.names.truncate(depth);
                let otherwise =
                    otherwise.as_ref().map_or(Ok(Expr::unit()), |node| self.value(node))?;
                condition.branch(then, otherwise)
            }
            Syntax::Test(pattern, scrutinee) => {
                let scrutinee = self.settled(scrutinee)?;
                self.test(pattern, &scrutinee)?
            }
            Syntax::Match(scrutinee, arms) => {
                let scrutinee = self.settled(scrutinee)?;
                self.arms(&scrutinee, arms)?
            }
            Syntax::Block(statements, result) => self.scoped(|this| {
                for statement in statements {
                    let statement = this.statement(statement)?;
                    this.statements.push(statement);
                }
                result.as_ref().map_or(Ok(Expr::unit()), |result| this.value(result))
            })?,
            Syntax::Let(pattern, value, otherwise) => {
                let value = self.settled(value)?;
                let Some(otherwise) = otherwise else {
                    self.bind(pattern, &value)?;
                    return Ok(Expr::unit());
                };
                let otherwise = self.value(otherwise)?;
                self.test(pattern, &value)?.branch(Expr::unit(), otherwise)
            }
            Syntax::Call(identity, arguments, ty) => self.call(identity, arguments, ty.as_ref())?,
            Syntax::Method(receiver, name, arguments, ty) => {
                self.method(receiver, name, arguments, ty.as_ref(), true)?
            }
            Syntax::Spec(spec, identity, arguments) => self.call_spec(spec, identity, arguments)?,
            Syntax::SetOf(members, ty) => self.set_of(members, ty)?,
            Syntax::Quantify { universal, types, predicate } => {
                self.quantify(*universal, types, predicate)?
            }
            Syntax::For(pattern, source, body) => self.for_loop(pattern, source, body)?,
            Syntax::Continue => match &mut self.turn {
                Some(turn) => turn.exit(Expr::unit()),
                None => return self.error("`continue` is outside a loop"),
            },
            Syntax::Return(value) => {
                let value = value.as_ref().map_or(Ok(Expr::unit()), |value| self.value(value))?;
                self.function.exit(value)
            }
            Syntax::Try(option) => {
                let option = self.frozen(option)?;
                if option.ty.optional().is_none() {
                    return self.error("in a protocol, `?` works on an `Option` only");
                }
                let give_up = self.function.exit(Expr::none(Ty::Never));
                option.clone().is(1).branch(option.project(&Projection::Field(1, 0)), give_up)
            }
            Syntax::Require(..) if self.is_property || self.repeated => {
                return self.error(
                    "`require!` cannot be reached from a property, a closure or a \
                    loop: yield a `bool` there, and require that",
                );
            }
            Syntax::Require(condition, text) => {
                Expr::statement(Kind::Require(self.value(condition)?, text))
            }
            Syntax::Panic(message) => self.panic(message),
            Syntax::All(_) | Syntax::Range { .. } => return self.error(super::stream::UNCONSUMED),
            Syntax::Closure(..) => {
                return self.error("a closure can only be given to a built-in method");
            }
            Syntax::Var(_)
            | Syntax::Field(..)
            | Syntax::Index(..)
            | Syntax::Borrow(_)
            | Syntax::BorrowMut(_)
            | Syntax::Deref(_) => unreachable!("places are handled as operands"),
        })
    }

    pub(super) fn constant(&self, value: &Value, ty: Ty) -> Result<Expr> {
        let mut is_limit = false;
        value.walk(&ty, &mut |_, part| {
            is_limit |= matches!(part, Value::Int(i128::MIN | i128::MAX))
        });
        if is_limit {
            return self.error(
                "`Int` and `Nat` have no limits in a proof: use an `Option` for \"no bound\"",
            );
        } else if !value.is_literal() {
            return self.error("a constant cannot name an element of a sort: make it a field of the state, set by `#[init]`");
        }
        Ok(Expr::new(Kind::Const(value.clone()), ty))
    }

    /// An expression whose value is dropped.
    fn statement(&mut self, node: &Node) -> Result<Expr> {
        match &*node.kind {
            Syntax::Method(receiver, name, arguments, ty) => self.at(node, |this| {
                this.sequence(|this| this.method(receiver, name, arguments, ty.as_ref(), false))
            }),
            _ => self.read(node),
        }
    }

    /// An operator that evaluates both sides.
    fn strict(&mut self, op: Binary, a: Expr, b: Expr) -> Result<Expr> {
        Ok(match op {
            Binary::Compare(op) => self.comparison(op, a, b)?,
            Binary::Differs => self.comparison(Compare::Eq, a, b)?.negate(),
            Binary::Arith(op) => {
                let (a, b) = (self.freeze(a), self.freeze(b));
                self.checked(op, a, b)?
            }
            _ => {
                let (a, b) = (self.freeze(a), self.freeze(b));
                if op == Binary::StrictAnd { a.and(b) } else { a.or(b) }
            }
        })
    }

    pub(super) fn comparison(&mut self, op: Compare, a: Expr, b: Expr) -> Result<Expr> {
        if op == Compare::Eq {
            return Ok(self.equal(a, b));
        } else if !a.ty.is_ordered() {
            return self.error(format!("`{}` has no order in a protocol", a.ty));
        }
        Ok(a.compare(op, b))
    }

    fn construct(
        &mut self,
        Constructor { ty, variant }: &Constructor,
        fields: &[(&'static str, Node)],
        base: Option<&Node>,
    ) -> Result<Expr> {
        if ty.optional().is_some() {
            return Ok(self.value(&fields[0].1)?.some());
        }
        // Fields run in the order written, which need not be the order declared.
        let mut given = Vec::new();
        for (name, field) in fields {
            given.push((*name, self.frozen(field)?));
        }
        let base = base.map(|base| self.settled(base)).transpose()?;
        let declared = &ty.as_data().expect("a constructor builds data").variants[*variant].fields;
        let field = |(index, field): (usize, &crate::ir::Field)| {
            let written = given.iter().find(|(name, _)| *name == field.name);
            let inherited =
                || base.as_ref().map(|b| self.part(b, Projection::Field(0, index)).read());
            written
                .map(|(_, value)| value.clone())
                .or_else(inherited)
                .expect("rustc saw every field")
        };
        Ok(Expr::new(
            Kind::Construct(*variant, declared.iter().enumerate().map(field).collect()),
            ty.clone(),
        ))
    }
}
