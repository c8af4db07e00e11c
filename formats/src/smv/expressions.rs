//! The expressions of SMV.

use itertools::Itertools;
use quorate_dsl::ir::{Arith, Compare, Expr, Kind, Local, Projection, Ty, Value};

use super::syntax::{Node, Shape};
use super::{Meaning, Reader, Scope};
use crate::numbers::{self, INT, MAX_WIDTH, exact, int, wrapping};
use crate::sexpr;
use crate::source::{MAX_DEPTH, Place, Result};
use crate::system::{Role, junction};

/// Arithmetic on a range is that of the integers.
pub fn read(variable: &Local) -> Expr {
    let is_range = matches!(variable.ty, Ty::Int(_)) && numbers::is_plain_number(&variable.ty);
    numbers::retyped(Expr::local(variable), if is_range { &INT } else { &variable.ty })
}

/// Whether it stands for several values.
pub fn is_choice(node: &Node) -> bool {
    match &node.shape {
        Shape::Set(_) | Shape::Operator(".." | "union", _) => true,
        Shape::Case(arms) => arms.iter().any(|(_, then)| is_choice(then)),
        Shape::Operator("?", parts) => parts[1..].iter().any(is_choice),
        _ => false,
    }
}

/// A numeral, or a word such as `0ud8_5`.
fn literal(text: &str) -> Option<Expr> {
    if let Ok(n) = text.parse::<i128>() {
        return (n < 1 << 100).then(|| int(n));
    } else if text.contains('.') {
        return sexpr::decimal(text).map(Expr::real);
    }
    let text = text.strip_prefix('0')?.to_ascii_lowercase();
    let (is_signed, text) = (text.starts_with('s'), text.strip_prefix(['s', 'u']).unwrap_or(&text));
    let radix = [('b', 2u32), ('o', 8), ('d', 10), ('h', 16)]
        .into_iter()
        .find(|(letter, _)| text.starts_with(*letter))?
        .1;
    let (width, digits) = text[1..].split_once('_')?;
    let digits = digits.replace('_', "");
    let implied = (width.is_empty() && radix != 10)
        .then(|| radix.ilog2().saturating_mul(digits.len() as u32));
    let width = implied.or(width.parse().ok()).filter(|width| (1..=MAX_WIDTH).contains(width))?;
    let (ty, bits) =
        (numbers::word(width, is_signed), i128::from(u64::from_str_radix(&digits, radix).ok()?));
    let (min, count) = numbers::word_range(&ty)?;
    // The least signed value is written as the negation of its size.
    let end = if radix == 10 && is_signed { 1 - min } else { count };
    (bits < end).then(|| Expr::int(if bits < min + count { bits } else { bits - count }, &ty))
}

impl<'a> Reader<'a> {
    fn nested<T>(&mut self, place: &Place, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.system.count(1, place)?;
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return self.error(place, format!("this is defined by itself, or with its definitions expanded it is nested more than {MAX_DEPTH} deep"));
        }
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// What a name stands for, through any arguments and definitions that are names too. `None` for another
    /// expression, or for a constant.
    pub(super) fn follow(
        &mut self,
        node: &'a Node<'a>,
        instance: usize,
    ) -> Result<Option<Meaning<'a>>> {
        let Shape::Path(path) = &node.shape else { return Ok(None) };
        self.lookup(path, &node.place, instance)
    }

    fn lookup(
        &mut self,
        path: &[&str],
        place: &Place,
        instance: usize,
    ) -> Result<Option<Meaning<'a>>> {
        let mut meaning = Meaning::Instance(instance);
        for name in path.iter().skip(usize::from(path[0] == "self")) {
            let Meaning::Instance(within) = meaning else {
                return self.error(
                    place,
                    format!("what stands before `.{name}` is no instance of a module"),
                );
            };
            meaning = match self.instances[within].names.get(name) {
                Some(&own @ Meaning::Expression(node, home)) => {
                    self.nested(place, |this| this.follow(node, home))?.unwrap_or(own)
                }
                Some(&found) => found,
                None if path.len() == 1
                    && (self.symbols.contains(name) || matches!(*name, "TRUE" | "FALSE")) =>
                {
                    return Ok(None);
                }
                None if name.contains('-') => {
                    return self.error(
                        place,
                        format!("`{name}` is not declared. To subtract, put spaces around `-`"),
                    );
                }
                None => return self.error(place, format!("`{name}` is not declared")),
            };
        }
        Ok(Some(meaning))
    }

    pub(super) fn definition(&mut self, body: &'a Node<'a>, scope: Scope) -> Result<Expr> {
        let key = (body.place.start, scope);
        match self.definitions.get(&key).cloned() {
            Some(Some(known)) => return self.system.reuse(&known, &body.place),
            Some(None) => return self.error(&body.place, "this is defined by itself"),
            None => self.definitions.insert(key, None),
        };
        let value = self.value(body, scope)?;
        let value = self.system.share(value);
        self.definitions.insert(key, Some(value.clone()));
        Ok(value)
    }

    pub(super) fn integer(&mut self, node: &'a Node<'a>, scope: Scope) -> Result<i128> {
        match *self.value(node, scope)?.kind {
            Kind::Const(Value::Int(n)) => Ok(n),
            _ => self.error(&node.place, "a constant integer is expected here"),
        }
    }

    fn typed(&mut self, node: &'a Node<'a>, scope: Scope, wanted: &Ty) -> Result<Expr> {
        let value = self.value(node, scope)?;
        self.alike(wanted, &value, &node.place).map(|()| value)
    }

    fn alike(&self, wanted: &Ty, value: &Expr, place: &Place) -> Result<()> {
        if *wanted == value.ty || [wanted, &value.ty].into_iter().all(numbers::is_plain_number) {
            return Ok(());
        }
        self.error(
            place,
            format!(
                "{} is expected here, and this is {}",
                numbers::describe(wanted),
                numbers::describe(&value.ty)
            ),
        )
    }

    pub(super) fn formula(&mut self, node: &'a Node<'a>, scope: Scope) -> Result<Expr> {
        self.typed(node, scope, &Ty::Bool)
    }

    pub(super) fn value(&mut self, node: &'a Node<'a>, scope: Scope) -> Result<Expr> {
        let value = self.nested(&node.place, |this| this.bare(node, scope))?;
        Ok(value.at(self.system.source.span(&node.place)))
    }

    fn bare(&mut self, node: &'a Node<'a>, scope: Scope) -> Result<Expr> {
        let place = &node.place;
        match &node.shape {
            Shape::Number(text) => literal(text).map_or_else(
                || self.error(place, format!("`{text}` is malformed, or too large")),
                Ok,
            ),
            Shape::Path(path) => match self.follow(node, scope.instance)? {
                Some(Meaning::Expression(body, instance)) => {
                    self.definition(body, Scope { instance, ..scope })
                }
                Some(Meaning::Variable(number)) => {
                    match (&self.system.variables[number], scope.is_next) {
                        ((function, _), _) if matches!(function.ty, Ty::Map(..)) => {
                            self.error(place, "a function needs arguments")
                        }
                        ((_, Role::State(next)), true) => Ok(read(next)),
                        ((input, Role::Input), true) => self
                            .error(place, format!("the input `{}` has no next value", input.name)),
                        ((variable, _), _) => Ok(read(variable)),
                    }
                }
                Some(Meaning::Instance(_)) => {
                    self.error(place, "an instance of a module has no value")
                }
                None => Ok(match self.symbols.get_index_of(path[0]) {
                    Some(variant) => {
                        Expr::new(Kind::Const(Value::data(variant, [])), self.symbol.clone())
                    }
                    None => Expr::bool(path[0] == "TRUE"),
                }),
            },
            Shape::Call(path, arguments) => self.call(path, arguments, scope, place),
            Shape::Case(arms) => self.case(
                arms.iter().map(|(when, then)| (Some(when), then)).collect(),
                scope,
                place,
                Self::value,
            ),
            Shape::Operator("?", parts) => self.case(
                vec![(Some(&parts[0]), &parts[1]), (None, &parts[2])],
                scope,
                place,
                Self::value,
            ),
            Shape::Set(_) | Shape::Operator(".." | "union", _) => {
                self.error(place, "a set of values can only be assigned, or follow `in`")
            }
            Shape::Operator(word, operands) => self.operation(word, operands, scope, place),
        }
    }

    /// That no arm applies is a panic.
    fn case(
        &mut self,
        arms: Vec<(Option<&'a Node<'a>>, &'a Node<'a>)>,
        scope: Scope,
        place: &Place,
        result: impl Fn(&mut Self, &'a Node<'a>, Scope) -> Result<Expr>,
    ) -> Result<Expr> {
        let mut rest = Expr::new(Kind::Panic("no condition of this `case` holds"), Ty::Never)
            .at(self.system.source.span(place));
        for (when, then) in arms.into_iter().rev() {
            let (condition, value) = (
                when.map(|when| self.formula(when, scope)).transpose()?,
                result(self, then, scope)?,
            );
            if rest.ty != Ty::Never {
                self.alike(&rest.ty, &value, &then.place)?;
            }
            let (value, otherwise) = value.aligned(rest);
            rest = match condition
                .filter(|condition| !matches!(*condition.kind, Kind::Const(Value::Bool(true))))
            {
                Some(condition) => condition.branch(value, otherwise),
                None => value,
            };
        }
        Ok(rest)
    }

    /// That `member` is one of the values of `set`. A value that the `assigned` variable cannot hold is a panic.
    pub(super) fn membership(
        &mut self,
        member: &Expr,
        set: &'a Node<'a>,
        scope: Scope,
        assigned: Option<usize>,
    ) -> Result<Expr> {
        let (place, inner) = (&set.place, |this: &mut Self, part, scope| {
            this.nested(&set.place, |this| this.membership(member, part, scope, assigned))
        });
        let (member, mut ends) = (self.system.reuse(member, place)?, Vec::new());
        let mut end = |this: &mut Self, node: &'a Node<'a>| {
            let value = this.typed(node, scope, &member.ty)?;
            if assigned.is_some() && value.ty.is_real() && !member.ty.is_real() {
                return this.error(&node.place, "an integer cannot be assigned a real");
            }
            ends.push(this.system.share(value));
            this.system.reuse(&ends[ends.len() - 1], place)
        };
        let holds = match &set.shape {
            Shape::Set(parts) | Shape::Operator("union", parts) => {
                let parts: Vec<_> =
                    parts.iter().map(|part| inner(self, part, scope)).try_collect()?;
                return Ok(junction(parts, false));
            }
            Shape::Case(arms) => {
                return self.case(
                    arms.iter().map(|(when, then)| (Some(when), then)).collect(),
                    scope,
                    place,
                    inner,
                );
            }
            Shape::Operator("?", parts) => {
                return self.case(
                    vec![(Some(&parts[0]), &parts[1]), (None, &parts[2])],
                    scope,
                    place,
                    inner,
                );
            }
            Shape::Path(_)
                if let Some(Meaning::Expression(body, instance)) =
                    self.follow(set, scope.instance)?
                    && is_choice(body) =>
            {
                return inner(self, body, Scope { instance, ..scope });
            }
            Shape::Operator("..", parts) if member.ty == INT => member
                .clone()
                .compare(Compare::Ge, end(self, &parts[0])?)
                .and(member.clone().compare(Compare::Le, end(self, &parts[1])?)),
            _ => member.clone().compare(Compare::Eq, end(self, set)?),
        };
        let is_evident = |variable: usize, end: &Expr| {
            let Kind::Const(value) = &*end.kind else { return false };
            match (self.domains.get(&variable), &self.system.variables[variable].0.ty) {
                (Some(values), _) => {
                    values.iter().any(|own| matches!(&*own.kind, Kind::Const(own) if own == value))
                }
                (_, ty) => {
                    matches!((ty, value), (Ty::Int(range), Value::Int(n)) if range.contains(*n))
                }
            }
        };
        let checks = ends.iter().filter_map(|end| {
            self.fits(assigned.filter(|&variable| !is_evident(variable, end))?, end)
        });
        // An enumeration may have gaps between the ends of a range.
        let inside =
            assigned.and_then(|variable| self.domains.get(&variable)).zip(ends.get(1)).map(
                |(values, last)| {
                    let follows = |value: &Expr| {
                        let is_within = ends[0]
                            .clone()
                            .compare(Compare::Le, value.clone())
                            .and(value.clone().compare(Compare::Lt, last.clone()));
                        Some(is_within.implies(
                            self.fits(assigned?, &exact(Arith::Add, value.clone(), int(1)))?,
                        ))
                    };
                    junction(values.iter().filter_map(follows).collect(), true)
                },
            );
        let checks = checks.chain(inside);
        let span = self.system.source.span(place);
        Ok(checks.fold(holds, |holds, fits| {
            numbers::unless(fits.negate(), "the variable cannot hold this value", span, holds)
        }))
    }

    fn call(
        &mut self,
        path: &[&str],
        arguments: &'a [Node<'a>],
        scope: Scope,
        place: &Place,
    ) -> Result<Expr> {
        let is_declared = self.instances[scope.instance].names.contains_key(path[0]);
        let result = match (path, arguments) {
            (["next"], [_]) if scope.is_next => {
                return self
                    .error(place, "`next` cannot stand inside `next`, or in a plain assignment");
            }
            (["next"], [inner]) => return self.value(inner, Scope { is_next: true, ..scope }),
            _ if is_declared => {
                let variable = match self.lookup(path, place, scope.instance)? {
                    Some(Meaning::Variable(number)) => {
                        Some(self.system.variables[number].0.clone())
                    }
                    _ => None,
                };
                let keys: Vec<_> =
                    arguments.iter().map(|argument| self.value(argument, scope)).try_collect()?;
                let keys = Expr::tuple(keys);
                let Some(function) = variable
                    .filter(|function| matches!(&function.ty, Ty::Map(own, _) if **own == keys.ty))
                else {
                    return self.error(
                        place,
                        format!("`{}` is no function of these arguments", path.join(".")),
                    );
                };
                Expr::local(&function).project(&Projection::Key(keys))
            }
            (["toint"], [inner]) => match self.value(inner, scope)? {
                truth if truth.ty == Ty::Bool => truth.branch(int(1), int(0)),
                number if matches!(number.ty, Ty::Int(_)) => numbers::retyped(number, &INT),
                _ => {
                    return self
                        .error(&inner.place, "`toint` takes a Boolean, an integer or a word");
                }
            },
            ([name @ ("abs" | "min" | "max")], _)
                if arguments.len() == 1 + usize::from(*name != "abs") =>
            {
                let values: Vec<_> = arguments
                    .iter()
                    .map(|argument| self.typed(argument, scope, &INT))
                    .try_collect()?;
                let values = values.into_iter().map(|value| self.system.share(value)).collect_vec();
                let other = values
                    .get(1)
                    .cloned()
                    .unwrap_or_else(|| exact(Arith::Sub, int(0), values[0].clone()));
                let (a, b) = values[0].clone().aligned(other);
                a.clone()
                    .compare(if *name == "min" { Compare::Le } else { Compare::Ge }, b.clone())
                    .branch(a, b)
            }
            _ => {
                return self.error(
                    place,
                    format!(
                        "`{}` with {} arguments is neither declared nor supported here",
                        path.join("."),
                        arguments.len()
                    ),
                );
            }
        };
        self.system.reuse(&result, place)
    }

    fn operation(
        &mut self,
        word: &str,
        operands: &'a [Node<'a>],
        scope: Scope,
        place: &Place,
    ) -> Result<Expr> {
        let first = self.value(&operands[0], scope)?;
        if word == "in" {
            let member = self.system.share(first);
            return self.membership(&member, &operands[1], scope, None);
        }
        let is_word = numbers::word_range(&first.ty).is_some();
        match word {
            "!" | "&" | "|" | "xor" | "xnor" | "->" | "<->" if is_word => {
                return self.error(place, format!("`{word}` is not supported on words"));
            }
            "!" | "&" | "|" | "xor" | "xnor" | "->" | "<->" => {
                self.alike(&Ty::Bool, &first, &operands[0].place)?
            }
            "=" | "!=" => {}
            _ if is_word => {}
            _ => self.alike(&INT, &first, &operands[0].place)?,
        }
        let mut values = vec![first.clone()];
        for operand in &operands[1..] {
            values.push(self.typed(operand, scope, &first.ty)?);
        }
        let (a, b) = match &values[..] {
            _ if matches!(word, "&" | "|") => return Ok(junction(values, word == "&")),
            [a, b] => (a.clone(), b.clone()),
            _ if word == "!" => return Ok(first.negate()),
            _ => (Expr::int(0, if is_word { &first.ty } else { &INT }), first),
        };
        let op = match word {
            "->" => return Ok(a.implies(b)),
            "=" | "<->" | "xnor" => return Ok(a.compare(Compare::Eq, b)),
            "!=" | "xor" => return Ok(a.compare(Compare::Eq, b).negate()),
            "<" => return Ok(a.compare(Compare::Lt, b)),
            "<=" => return Ok(a.compare(Compare::Le, b)),
            ">" => return Ok(a.compare(Compare::Gt, b)),
            ">=" => return Ok(a.compare(Compare::Ge, b)),
            "+" => Arith::Add,
            "-" => Arith::Sub,
            "*" => Arith::Mul,
            "/" => Arith::Div,
            _ if a.ty.is_real() || b.ty.is_real() => {
                return self.error(place, "reals have no `mod`");
            }
            _ => Arith::Rem,
        };
        self.system.arithmetic(if is_word { wrapping } else { exact }, (op, a, b), place)
    }
}
