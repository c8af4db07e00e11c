//! The terms of SMT-LIB.

use itertools::Itertools;
use quorate_dsl::ir::{Arith, Compare, Expr, Projection, Ty};

use super::{Meaning, Reader};
use crate::numbers::{self, INT, MAX_WIDTH, euclidean, exact, int, wrapping};
use crate::sexpr::{self, Sexpr};
use crate::source::{MAX_DEPTH, Place, Result};
use crate::system::junction;

fn literal(word: &str) -> Option<Expr> {
    let bits = |digits: &str, per_digit: u32| {
        let width = per_digit
            .checked_mul(digits.len().try_into().ok()?)
            .filter(|width| *width <= MAX_WIDTH)?;
        Some(Expr::int(
            u64::from_str_radix(digits, 1 << per_digit).ok()?.into(),
            &numbers::word(width, false),
        ))
    };
    match word.split_at_checked(2) {
        Some(("#b", digits)) => bits(digits, 1),
        Some(("#x", digits)) => bits(digits, 4),
        _ if let Ok(truth) = word.parse() => Some(Expr::bool(truth)),
        _ if let Ok(n) = word.parse::<i128>() => (n.unsigned_abs() < 1 << 100).then(|| int(n)),
        _ if let Some(digits) = word.strip_prefix('-') => {
            sexpr::decimal(digits).map(|x| Expr::real(-x))
        }
        _ => sexpr::decimal(word).map(Expr::real),
    }
}

impl<'a> Reader<'a> {
    pub(super) fn formula(&mut self, term: &'a Sexpr<'a>) -> Result<Expr> {
        let value = self.term(term)?;
        self.expect(&value, &term.place, "a Boolean", |ty| *ty == Ty::Bool).map(|()| value)
    }

    fn expect(
        &self,
        value: &Expr,
        place: &Place,
        wanted: &str,
        fits: impl Fn(&Ty) -> bool,
    ) -> Result<()> {
        match fits(&value.ty) {
            true => Ok(()),
            false => self.error(
                place,
                format!("{wanted} is expected here, and this is {}", numbers::describe(&value.ty)),
            ),
        }
    }

    pub(super) fn term(&mut self, term: &'a Sexpr<'a>) -> Result<Expr> {
        self.system.count(1, &term.place)?;
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return self.error(
                &term.place,
                format!("with its definitions expanded, this is nested more than {MAX_DEPTH} deep"),
            );
        }
        let value = self.bare(term)?;
        self.depth -= 1;
        Ok(value.at(self.system.source.span(&term.place)))
    }

    fn within(&mut self, bindings: Vec<(&'a str, Expr)>, body: &'a Sexpr<'a>) -> Result<Expr> {
        let depth = self.bound.len();
        for (name, value) in bindings {
            self.bound.push((name, self.system.share(value)));
        }
        let value = self.term(body);
        self.bound.truncate(depth);
        value
    }

    fn bare(&mut self, term: &'a Sexpr<'a>) -> Result<Expr> {
        let place = &term.place;
        let Some((head, operands)) = term.application() else {
            let head = term.list().and_then(<[_]>::first).map_or("()".into(), ToString::to_string);
            return self.error(place, format!("`{head}` is not supported"));
        };
        match (head, operands) {
            ("!", [annotated, attributes @ ..]) => return self.annotate(annotated, attributes),
            ("let", [bindings, body]) => {
                let mut values = Vec::new();
                for binding in self.list(bindings)? {
                    let Some((name, [value])) = binding.application() else {
                        return self.error(&binding.place, "a binding is a name and a term");
                    };
                    values.push((name, self.term(value)?));
                }
                return self.within(values, body);
            }
            ("_", [value, width])
                if let Some(Ok(value)) = value
                    .atom()
                    .and_then(|word| word.strip_prefix("bv"))
                    .map(str::parse::<u64>)
                    && let Some(Ok(width @ 1..=MAX_WIDTH)) = width.atom().map(str::parse) =>
            {
                return Ok(Expr::int(
                    i128::from(value) % (1 << width),
                    &numbers::word(width, false),
                ));
            }
            ("forall" | "exists" | "match" | "as" | "_", _) => {
                return self.error(place, format!("`{head}` is not supported"));
            }
            _ => {}
        }
        let values: Vec<_> = operands.iter().map(|operand| self.term(operand)).try_collect()?;
        let bound = self.bound.iter().rfind(|(name, _)| *name == head).map(|(_, value)| value);
        match (bound, self.names.get(head)) {
            (Some(value), _) | (_, Some(Meaning::Value(value))) if values.is_empty() => {
                self.system.reuse(&value.clone(), place)
            }
            (None, Some(Meaning::Macro(params, body))) if params.len() == values.len() => {
                let (bindings, body) = (params.iter().copied().zip(values).collect(), *body);
                let outer = std::mem::take(&mut self.bound);
                let value = self.within(bindings, body);
                self.bound = outer;
                value
            }
            (None, Some(Meaning::Function(function)))
                if let Ty::Map(keys, _) = &function.ty
                    && keys.fields().len() == values.len() =>
            {
                values.iter().zip(operands).try_for_each(|(value, at)| {
                    self.expect(value, &at.place, "an integer", |ty| *ty == INT)
                })?;
                Ok(Expr::local(function).project(&Projection::Key(Expr::tuple(values))))
            }
            (None, None) if !values.is_empty() => self.operation(head, values, operands, place),
            (None, None) if let Some(value) = literal(head) => Ok(value),
            (None, None) if head.starts_with(|c: char| c.is_ascii_digit() || c == '#') => {
                self.error(place, format!("`{head}` is malformed, or has too many digits"))
            }
            (None, None) => self.error(place, format!("`{head}` is not declared")),
            _ => self.error(place, format!("`{head}` does not take {} arguments", values.len())),
        }
    }

    fn operation(
        &mut self,
        head: &str,
        values: Vec<Expr>,
        operands: &[Sexpr],
        place: &Place,
    ) -> Result<Expr> {
        let (count, skipped) = (values.len(), usize::from(head == "ite"));
        let first = values[skipped.min(count - 1)].ty.clone();
        let like_first =
            |ty: &Ty| *ty == first || [ty, &first].into_iter().all(numbers::is_plain_number);
        let (wanted, fits, counts): (_, &dyn Fn(&Ty) -> bool, _) = match head {
            "not" => ("a Boolean".into(), &|ty| *ty == Ty::Bool, 1..=1),
            "and" | "or" | "=>" | "xor" => {
                ("a Boolean".into(), &|ty| *ty == Ty::Bool, 1..=usize::MAX)
            }
            "=" | "distinct" => (numbers::describe(&first), &like_first, 2..=usize::MAX),
            "ite" => (numbers::describe(&first), &like_first, 3..=3),
            "<" | "<=" | ">" | ">=" | "/" => {
                ("a number".into(), &numbers::is_plain_number, 2..=usize::MAX)
            }
            "+" | "-" | "*" => ("a number".into(), &numbers::is_plain_number, 1..=usize::MAX),
            "abs" | "to_real" => ("a number".into(), &numbers::is_plain_number, 1..=1),
            "div" | "mod" => ("an integer that is no clock".into(), &|ty| *ty == INT, 2..=2),
            "bvadd" | "bvsub" | "bvmul" | "bvult" | "bvule" | "bvugt" | "bvuge" | "bvneg"
            | "bvnot" => (
                "a word of the same width as the others".into(),
                &|ty| *ty == first && numbers::word_range(ty).is_some(),
                if matches!(head, "bvneg" | "bvnot") { 1..=1 } else { 2..=usize::MAX },
            ),
            _ => {
                return self.error(
                    place,
                    format!("`{head}` is neither declared nor a supported operator"),
                );
            }
        };
        if !counts.contains(&count) {
            return self.error(place, format!("`{head}` does not take {count} arguments"));
        }
        values
            .iter()
            .zip(operands)
            .skip(skipped)
            .try_for_each(|(value, at)| self.expect(value, &at.place, &wanted, fits))?;
        let only = values[0].clone();
        let chain = |op| {
            junction(
                values.iter().cloned().tuple_windows().map(|(a, b)| a.compare(op, b)).collect(),
                true,
            )
        };
        let (compute, op, values): (fn(_, _, _) -> _, _, _) = match head {
            "not" => return Ok(only.negate()),
            "and" | "or" => return Ok(junction(values, head == "and")),
            "=>" => {
                return Ok(
                    junction(values[..count - 1].to_vec(), true).implies(values[count - 1].clone())
                );
            }
            "xor" => {
                return Ok(values
                    .into_iter()
                    .tree_reduce(|a, b| a.compare(Compare::Eq, b).negate())
                    .unwrap_or(only));
            }
            "distinct" => {
                self.system.count(count.saturating_mul(count), place)?;
                let differ =
                    |[a, b]: [&Expr; 2]| a.clone().compare(Compare::Eq, b.clone()).negate();
                return Ok(junction(
                    values.iter().array_combinations().map(differ).collect(),
                    true,
                ));
            }
            "ite" => {
                self.expect(&only, &operands[0].place, "a Boolean", |ty| *ty == Ty::Bool)?;
                let (then, otherwise) = values[1].clone().aligned(values[2].clone());
                return Ok(only.branch(then, otherwise));
            }
            "=" => return Ok(chain(Compare::Eq)),
            "<" | "bvult" => return Ok(chain(Compare::Lt)),
            "<=" | "bvule" => return Ok(chain(Compare::Le)),
            ">" | "bvugt" => return Ok(chain(Compare::Gt)),
            ">=" | "bvuge" => return Ok(chain(Compare::Ge)),
            "to_real" => return Ok(only.to_real()),
            "abs" => {
                let (number, zero) = self.system.share(only).aligned(int(0));
                let absolute = number
                    .clone()
                    .compare(Compare::Lt, zero.clone())
                    .branch(exact(Arith::Sub, zero, number.clone()), number);
                return self.system.reuse(&absolute, place);
            }
            "-" if count == 1 => (exact, Arith::Sub, vec![int(0), only]),
            "+" => (exact, Arith::Add, values),
            "-" => (exact, Arith::Sub, values),
            "*" => (exact, Arith::Mul, values),
            "/" => (exact, Arith::Div, values.into_iter().map(Expr::to_real).collect()),
            "div" => (euclidean, Arith::Div, values),
            "mod" => (euclidean, Arith::Rem, values),
            "bvadd" => (wrapping, Arith::Add, values),
            "bvsub" => (wrapping, Arith::Sub, values),
            "bvmul" => (wrapping, Arith::Mul, values),
            "bvneg" => (wrapping, Arith::Sub, vec![Expr::int(0, &first), only]),
            _ => (
                exact,
                Arith::Sub,
                vec![
                    Expr::int(
                        numbers::word_range(&first).map_or(0, |(_, count)| count - 1),
                        &first,
                    ),
                    only,
                ],
            ),
        };
        let mut values = values.into_iter();
        let start = values.next().expect("there is an operand");
        values.try_fold(start, |a, b| self.system.arithmetic(compute, (op, a, b), place))
    }
}
