//! Assignments, branches, loops and local variables.

use itertools::Itertools;
use quorate_dsl::ir::{Compare, Expr, Kind, Local, Ty};

use super::{ANY, Code, Range, Slot, constant, hull};
use crate::numbers::{INT, int, unless};
use crate::source::Result;

const MAX_TURNS: i128 = 128;
const MAX_LOCAL_SIZE: i128 = 1024;

impl<'t> Code<'t> {
    pub(super) fn sequence(&mut self) -> Result<Expr> {
        let (names, locals, mut statements) = (self.names.len(), self.locals.len(), Vec::new());
        loop {
            let depth = self.deepen(1)?;
            statements.push(self.one()?);
            self.depth = depth;
            if self.take(&[";"]).is_none()
                || matches!(self.tokens.last(), None | Some(&("end" | "else")))
            {
                break;
            }
        }
        self.names.truncate(names);
        self.locals.truncate(locals);
        Ok(Expr::block([statements, vec![Expr::unit()]].concat()))
    }

    /// After a branch, a local may have its values from either side.
    fn join(&mut self, other: &[(Local, Range)]) {
        self.locals
            .iter_mut()
            .zip(other)
            .for_each(|((_, own), (_, other))| *own = hull(*own, *other));
    }

    fn one(&mut self) -> Result<Expr> {
        match self.take(&["nop", "if", "while", "local"]) {
            Some("nop") => Ok(Expr::unit()),
            Some("if") => {
                let (test, before) = (self.test()?, self.locals.clone());
                let then = self.expect("then").and_then(|()| self.sequence())?;
                let taken = std::mem::replace(&mut self.locals, before);
                let otherwise =
                    self.take(&["else"]).map_or(Ok(Expr::unit()), |_| self.sequence())?;
                self.join(&taken);
                self.expect("end").map(|()| test.expr.branch(then, otherwise))
            }
            Some("while") => self.repeat(self.last, 0),
            Some(_) => self.declare(),
            None => self.assignment(),
        }
    }

    /// Unrolls a loop from this turn on. One that has more turns than its variables have values never ends.
    fn repeat(&mut self, keyword: &'t str, turn: i128) -> Result<Expr> {
        let (start, before, outer) =
            (self.tokens.clone(), self.locals.clone(), std::mem::take(&mut self.written));
        let (test, body) = (self.test()?, self.expect("do").and_then(|()| self.sequence())?);
        self.expect("end")?;
        let count = |&slot: &Slot| {
            let (low, high) = if let Slot::Field(_) = slot { self.read(slot).range } else { ANY };
            high.saturating_sub(low).saturating_add(1)
        };
        let states = self.written.iter().map(count).fold(1, i128::saturating_mul);
        self.written.extend(outer);
        let rest =
            match turn {
                _ if test.range.1 == 0 => {
                    self.locals = before;
                    return Ok(test.expr.branch(Expr::unit(), Expr::unit()));
                }
                _ if turn + 1 >= states => Expr::new(Kind::Panic("the loop never ends"), Ty::Never)
                    .at(self.source.span(&self.source.place(keyword))),
                MAX_TURNS.. => return self.source.reject(
                    keyword,
                    format!(
                        "the ranges of the variables do not limit this loop to {MAX_TURNS} turns"
                    ),
                ),
                _ => {
                    self.tokens = start;
                    self.deepen(1).and_then(|_| self.repeat(keyword, turn + 1))?
                }
            };
        if test.range.0 == 0 {
            self.join(&before);
        }
        Ok(test.expr.branch(Expr::block(vec![body, rest, Expr::unit()]), Expr::unit()))
    }

    fn declare(&mut self) -> Result<Expr> {
        let is_new = |name: &mut &str| {
            name.starts_with(|c: char| c.is_alphabetic() || c == '_')
                && !self.names.contains_key(name)
                && !self.network.variables.contains_key(name)
        };
        let Some(name) = self.tokens.pop_if(is_new) else { return self.expected("a new name") };
        let (size, value) = match self.take(&["[", "="]) {
            Some("[") => (
                self.integer().and_then(|size| self.expect("]").map(|()| size.range))?,
                constant(0),
            ),
            Some(_) => ((1, 1), self.integer()?),
            None => ((1, 1), constant(0)),
        };
        if size.0 != size.1 || !(1..=MAX_LOCAL_SIZE).contains(&size.0) {
            return self.source.reject(
                name,
                format!("the size of a local is a constant from 1 to {MAX_LOCAL_SIZE}"),
            );
        }
        self.depth = self.deepen(size.0 as usize)?;
        let (first, locals) =
            (self.locals.len(), (0..size.0).map(|_| self.fresh(name, &INT)).collect_vec());
        self.locals.extend(locals.iter().map(|local| (local.clone(), value.range)));
        self.names.insert(name, first..self.locals.len());
        Ok(Expr::block(
            locals
                .into_iter()
                .map(|local| Expr::statement(Kind::Let(local, value.expr.clone())))
                .collect(),
        ))
    }

    fn assignment(&mut self) -> Result<Expr> {
        let (slots, index) = self.variable()?;
        self.expect("=")?;
        let (span, target) = (self.span(), self.read(slots[0]));
        let is_clock = target.expr.ty.is_real();
        let value = if is_clock {
            self.sum(0).and_then(|value| self.number(value))?
        } else {
            self.integer()?
        };
        let (low, high) = match slots[0] {
            Slot::Field(_) if is_clock => (0, i128::MAX),
            Slot::Field(_) => target.range,
            Slot::Local(_) => ANY,
        };
        let store = |this: &mut Self, new: Expr| {
            let faults = [
                (value.range.0 < low, Compare::Lt, low),
                (value.range.1 > high, Compare::Gt, high),
            ];
            let faults = faults
                .into_iter()
                .filter(|fault| fault.0)
                .map(|(_, op, end)| new.clone().compare(op, int(end)));
            let stored = if is_clock { new.clone().to_real() } else { new.clone() };
            let write = this.select(&slots, index, |this, slot| {
                Expr::statement(Kind::Assign(this.place(slot), stored.clone()))
            });
            faults.reduce(Expr::or).map_or(write.clone(), |fault| {
                unless(fault, "the value is out of range", span, write)
            })
        };
        let statement = self.with(value.expr.clone(), store);
        for &slot in &slots {
            self.written.insert(slot);
            if let Slot::Local(local) = slot {
                let range = &mut self.locals[local].1;
                *range = if slots.len() == 1 { value.range } else { hull(*range, value.range) };
            }
        }
        Ok(statement)
    }
}
