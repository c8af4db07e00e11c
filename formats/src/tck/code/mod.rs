//! The expressions and statements of TChecker's format, as IR.
//!
//! Each integer comes with the range that it can have. That settles constant indices, spares the checks
//! that cannot fail, and says how often a loop can turn.

mod statements;

use std::collections::BTreeSet;

use indexmap::IndexMap;
use itertools::Itertools;
use logos::Logos;
use quorate_dsl::ir::{Arith, Compare, Expr, Kind, Local, Place, Projection, Span, Ty};

use super::declarations::{Network, advice};
use crate::numbers::{INT, int, retyped, unless};
use crate::source::{MAX_DEPTH, MAX_OPERATIONS, Result, Source};

#[derive(Logos)]
#[logos(skip r"\s+")]
enum Token {
    #[regex(r"[A-Za-z_][A-Za-z0-9_.]*|[0-9]+|&&|[<>=!]=?|[-+*/%()\[\];]")]
    Any,
}

/// The least and the greatest value.
type Range = (i128, i128);

const ANY: Range = (i128::MIN, i128::MAX);

#[derive(Clone)]
struct Term {
    expr: Expr,
    range: Range,
}

/// One entry of a variable, by its field or else by its position among the locals.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    Field(usize),
    Local(usize),
}

pub struct Code<'t> {
    source: &'t Source<'t>,
    network: &'t Network<'t>,
    state: Local,
    next_id: usize,
    /// The rest of the text that is being read, from its end.
    tokens: Vec<&'t str>,
    /// The token before those.
    last: &'t str,
    names: IndexMap<&'t str, std::ops::Range<usize>>,
    locals: Vec<(Local, Range)>,
    written: BTreeSet<Slot>,
    depth: usize,
    operations: usize,
}

fn hull(a: Range, b: Range) -> Range {
    (a.0.min(b.0), a.1.max(b.1))
}

impl Term {
    fn new(expr: Expr, range: Range) -> Self {
        let expr = match expr.ty {
            _ if range.0 != range.1 || expr.may_stop => expr,
            Ty::Bool => Expr::bool(range.0 != 0),
            _ => int(range.0),
        };
        Self { expr, range }
    }

    fn compare(self, op: Compare, other: Self) -> Self {
        let ((a, b), (c, d)) = (self.range, other.range);
        let (always, ever) = match op {
            Compare::Eq => (a == d && b == c, a <= d && c <= b),
            Compare::Lt => (b < c, a < d),
            Compare::Le => (b <= c, a <= d),
            Compare::Gt => (a > d, b > c),
            Compare::Ge => (a >= d, b >= c),
        };
        let is_real = self.expr.ty.is_real() || other.expr.ty.is_real();
        Self::new(
            self.expr.compare(op, other.expr),
            if is_real { (0, 1) } else { (always.into(), ever.into()) },
        )
    }

    fn negate(self) -> Self {
        Self::new(self.expr.negate(), (1 - self.range.1, 1 - self.range.0))
    }

    fn and(self, other: Self) -> Self {
        Self::new(
            self.expr.and(other.expr),
            (self.range.0 & other.range.0, self.range.1 & other.range.1),
        )
    }
}

fn constant(n: i128) -> Term {
    Term { expr: int(n), range: (n, n) }
}

impl<'t> Code<'t> {
    pub fn new(source: &'t Source<'t>, network: &'t Network<'t>, state: Local) -> Self {
        Self {
            source,
            network,
            state,
            next_id: Local::FIRST,
            tokens: Vec::new(),
            last: "",
            names: IndexMap::new(),
            locals: Vec::new(),
            written: BTreeSet::new(),
            depth: 0,
            operations: 0,
        }
    }

    pub fn fresh(&mut self, name: &str, ty: &Ty) -> Local {
        self.next_id += 1;
        Local { id: self.next_id, name: name.into(), ty: ty.clone() }
    }

    pub fn field(&self, field: usize) -> Place {
        Place { root: self.state.clone(), path: vec![Projection::Field(0, field)] }
    }

    pub fn condition(&mut self, text: &'t str) -> Result<Expr> {
        Ok(self.whole(text, Self::test)?.expr.at(self.source.span(&self.source.place(text))))
    }

    /// With the fields that it may write.
    pub fn statement(&mut self, text: &'t str) -> Result<(Expr, Vec<usize>)> {
        let statement = self.whole(text, Self::sequence)?;
        let written = std::mem::take(&mut self.written).into_iter();
        Ok((
            statement,
            written
                .filter_map(|slot| if let Slot::Field(field) = slot { Some(field) } else { None })
                .collect(),
        ))
    }

    fn whole<T>(&mut self, text: &'t str, read: fn(&mut Self) -> Result<T>) -> Result<T> {
        let token = |(token, place): (std::result::Result<Token, ()>, std::ops::Range<usize>)| {
            match token {
                Ok(_) => Ok(&text[place]),
                Err(()) if text[place.start..].starts_with('|') => self
                    .source
                    .reject(&text[place], "there is no `||`: write an edge for each case"),
                Err(()) => self.source.reject(&text[place], "this has no meaning in an expression"),
            }
        };
        self.tokens = Token::lexer(text).spanned().map(token).try_collect()?;
        self.tokens.reverse();
        self.last = text;
        let result = read(self)?;
        self.tokens
            .last()
            .map_or(Ok(result), |extra| self.source.reject(extra, "this is not expected here"))
    }

    fn take(&mut self, wanted: &[&str]) -> Option<&'t str> {
        self.last = self.tokens.pop_if(|token| wanted.contains(token))?;
        Some(self.last)
    }

    fn expected<T>(&self, what: &str) -> Result<T> {
        let here = self.tokens.last().copied().unwrap_or(&self.last[self.last.len()..]);
        self.source.reject(here, format!("{what} is expected here"))
    }

    fn expect(&mut self, wanted: &str) -> Result<()> {
        self.take(&[wanted]).map_or_else(|| self.expected(&format!("`{wanted}`")), |_| Ok(()))
    }

    fn span(&self) -> Span {
        self.source.span(&self.source.place(self.last))
    }

    /// Counts operations that this part of the text expands to.
    pub fn charge(&mut self, part: &str, operations: usize) -> Result<()> {
        self.operations += operations;
        if self.operations > MAX_OPERATIONS {
            return self.source.reject(
                part,
                format!("once expanded, the model has over {MAX_OPERATIONS} operations"),
            );
        }
        Ok(())
    }

    /// Counts one more level, which lasts until the depth is restored.
    fn deepen(&mut self, operations: usize) -> Result<usize> {
        (self.depth, self.operations) = (self.depth + 1, self.operations + operations);
        if self.depth > MAX_DEPTH || self.operations > MAX_OPERATIONS {
            let message = format!(
                "once expanded, this is nested more than {MAX_DEPTH} deep, or the model has over {MAX_OPERATIONS} operations"
            );
            return self.source.reject(self.last, message);
        }
        Ok(self.depth - 1)
    }

    fn test(&mut self) -> Result<Term> {
        self.conjunction().and_then(|term| self.truth(term))
    }

    fn truth(&self, term: Term) -> Result<Term> {
        match term.expr.ty {
            Ty::Bool => Ok(term),
            Ty::Int(_) => Ok(term.compare(Compare::Eq, constant(0)).negate()),
            _ => self.source.reject(self.last, "a clock has to be compared with something"),
        }
    }

    fn number(&self, term: Term) -> Result<Term> {
        if term.expr.ty == Ty::Bool {
            self.source.reject(self.last, "this is a condition, and a number is expected")
        } else {
            Ok(term)
        }
    }

    fn integer(&mut self) -> Result<Term> {
        let term = self.sum(0)?;
        if term.expr.ty == INT {
            Ok(term)
        } else {
            self.source.reject(self.last, "an integer is expected here")
        }
    }

    fn conjunction(&mut self) -> Result<Term> {
        let mut parts = vec![self.comparison()?];
        while self.take(&["&&"]).is_some() {
            parts.push(self.comparison()?);
        }
        if parts.len() == 1 {
            return Ok(parts.remove(0));
        }
        let parts: Vec<_> = parts.into_iter().map(|part| self.truth(part)).try_collect()?;
        Ok(parts.into_iter().tree_reduce(Term::and).expect("there are several"))
    }

    /// It may be a chain, as in `1 <= x < 2`.
    fn comparison(&mut self) -> Result<Term> {
        let depth = self.deepen(1)?;
        let (mut left, mut links) = (None, Vec::new());
        if self.take(&["!"]).is_some() {
            links.push(self.comparison().and_then(|inner| self.truth(inner))?.negate());
        } else {
            left = Some(self.sum(0)?);
        }
        while let Some(a) = left.clone()
            && let Some(sign) = self.take(&["==", "!=", "<", "<=", ">", ">="])
        {
            let (a, b) = (self.number(a)?, self.sum(0).and_then(|b| self.number(b))?);
            let op = match sign {
                "<" => Compare::Lt,
                "<=" => Compare::Le,
                ">" => Compare::Gt,
                ">=" => Compare::Ge,
                _ => Compare::Eq,
            };
            let link = a.compare(op, left.insert(b).clone());
            links.push(if sign == "!=" { link.negate() } else { link });
            self.deepen(1)?;
        }
        self.depth = depth;
        Ok(links.into_iter().reduce(Term::and).or(left).expect("there is a part"))
    }

    fn sum(&mut self, level: usize) -> Result<Term> {
        let Some(signs) = [&["+", "-"][..], &["*", "/", "%"]].get(level).copied() else {
            return self.operand();
        };
        let (depth, mut left) = (self.depth, self.sum(level + 1)?);
        while let Some(sign) = self.take(signs) {
            self.deepen(1)?;
            let right = self.sum(level + 1)?;
            left = self.arithmetic(sign, left, right)?;
        }
        self.depth = depth;
        Ok(left)
    }

    fn arithmetic(&mut self, sign: &'t str, a: Term, b: Term) -> Result<Term> {
        let (a, b) = (self.number(a)?, self.number(b)?);
        let op = [Arith::Add, Arith::Sub, Arith::Mul, Arith::Div, Arith::Rem]
            ["+-*/%".find(sign).expect("it is a sign")];
        if a.expr.ty.is_real() || b.expr.ty.is_real() {
            let sum = matches!(op, Arith::Add | Arith::Sub)
                .then(|| Term { expr: a.expr.arith(op, b.expr), range: ANY });
            return sum.map_or_else(
                || self.source.reject(sign, "clocks can only be added and subtracted"),
                Ok,
            );
        }
        let size = |(low, high): Range| low.saturating_abs().max(high.saturating_abs());
        let corners = [a.range.0, a.range.1].into_iter().cartesian_product([b.range.0, b.range.1]);
        let corners = corners
            .map(|(x, y)| op.apply(x, y).map_or(ANY, |n| (n, n)))
            .reduce(hull)
            .unwrap_or(ANY);
        let may_be_zero = b.range.0 <= 0 && 0 <= b.range.1;
        let range = match op {
            Arith::Rem if a.range.0 != a.range.1 || b.range.0 != b.range.1 => {
                (if a.range.0 < 0 { -size(b.range) + 1 } else { 0 }, size(b.range) - 1)
            }
            Arith::Div if may_be_zero => (-size(a.range), size(a.range)),
            _ => corners,
        };
        if !may_be_zero || !matches!(op, Arith::Div | Arith::Rem) {
            return Ok(Term::new(a.expr.arith(op, b.expr), range));
        }
        let span = self.source.span(&self.source.place(sign));
        let expr = self.with(b.expr, |_, b| {
            unless(
                b.clone().compare(Compare::Eq, int(0)),
                "division by zero",
                span,
                a.expr.arith(op, b),
            )
        });
        Ok(Term { expr, range: hull(range, (0, 0)) })
    }

    /// Code that may use the value more than once.
    fn with(&mut self, value: Expr, body: impl FnOnce(&mut Self, Expr) -> Expr) -> Expr {
        let local = self.fresh("_", &value.ty);
        let body = body(self, Expr::local(&local));
        Expr::block(vec![Expr::statement(Kind::Let(local, value)), body])
    }

    fn operand(&mut self) -> Result<Term> {
        let depth = self.deepen(1)?;
        let term = match self.take(&["(", "-"]) {
            Some(sign @ "-") => {
                self.operand().and_then(|inner| self.arithmetic(sign, constant(0), inner))?
            }
            Some(_) if self.take(&["if"]).is_some() => {
                let (test, then) =
                    (self.test()?, self.expect("then").and_then(|()| self.integer())?);
                let otherwise = self.expect("else").and_then(|()| self.integer())?;
                self.expect(")")?;
                Term::new(
                    test.expr.branch(then.expr, otherwise.expr),
                    hull(then.range, otherwise.range),
                )
            }
            Some(_) => self.conjunction().and_then(|inner| self.expect(")").map(|()| inner))?,
            None if let Some(digits) =
                self.tokens.pop_if(|token| token.starts_with(|c: char| c.is_ascii_digit())) =>
            {
                self.last = digits;
                constant(
                    digits
                        .parse::<u32>()
                        .or_else(|_| self.source.reject(digits, "this does not fit in 32 bits"))?
                        .into(),
                )
            }
            None => {
                let (slots, index) = self.variable()?;
                let range =
                    slots.iter().map(|&slot| self.read(slot).range).reduce(hull).unwrap_or(ANY);
                Term::new(self.select(&slots, index, |this, slot| this.read(slot).expr), range)
            }
        };
        self.depth = depth;
        Ok(term)
    }

    /// Its entries, and the index among them.
    fn variable(&mut self) -> Result<(Vec<Slot>, Term)> {
        let Some(name) =
            self.tokens.pop_if(|token| token.starts_with(|c: char| c.is_alphabetic() || c == '_'))
        else {
            return self.expected("a variable or a number");
        };
        self.last = name;
        let slots = match (self.names.get(name), self.network.variables.get(name)) {
            (Some(locals), _) => locals.clone().map(Slot::Local).collect_vec(),
            (_, Some(variable)) => {
                (variable.first..variable.first + variable.size).map(Slot::Field).collect()
            }
            _ => {
                return self.source.reject(
                    name,
                    format!(
                        "`{name}` is not declared{}",
                        advice(name, self.network.variables.keys().copied())
                    ),
                );
            }
        };
        let index = match self.take(&["["]) {
            Some(_) => self.integer().and_then(|index| self.expect("]").map(|()| index))?,
            None if slots.len() > 1 => return self.source.reject(name, "an array needs an index"),
            None => constant(0),
        };
        let entry = usize::try_from(index.range.0).ok().and_then(|position| slots.get(position));
        match entry.filter(|_| index.range.0 == index.range.1 && !index.expr.may_stop) {
            Some(&only) => Ok((vec![only], constant(0))),
            None => {
                self.depth = self.deepen(slots.len())?;
                Ok((slots, index))
            }
        }
    }

    fn select(
        &mut self,
        slots: &[Slot],
        index: Term,
        use_of: impl Fn(&mut Self, Slot) -> Expr,
    ) -> Expr {
        let (span, count) = (self.span(), slots.len() as i128);
        if index.range == (0, 0) && !index.expr.may_stop {
            return use_of(self, slots[0]);
        }
        let is_safe = index.range.0 >= 0 && index.range.1 < count;
        self.with(index.expr, |this, at| {
            let cases =
                slots.iter().zip(0..).map(|(&slot, position)| (position, use_of(this, slot)));
            let is = |op, n| at.clone().compare(op, int(n));
            let halves = |(first, low): (i128, Expr), (middle, high)| {
                (first, is(Compare::Lt, middle).branch(low, high))
            };
            let (_, entry) = cases.tree_reduce(halves).expect("an array has entries");
            if is_safe {
                entry
            } else {
                unless(
                    is(Compare::Lt, 0).or(is(Compare::Ge, count)),
                    "index out of range",
                    span,
                    entry,
                )
            }
        })
    }

    fn place(&self, slot: Slot) -> Place {
        match slot {
            Slot::Field(field) => self.field(field),
            Slot::Local(local) => Place { root: self.locals[local].0.clone(), path: Vec::new() },
        }
    }

    fn read(&self, slot: Slot) -> Term {
        let expr = self.place(slot).read();
        let range = match (slot, &expr.ty) {
            (Slot::Local(local), _) => self.locals[local].1,
            (_, Ty::Int(int)) => (int.min.unwrap_or(i128::MIN), int.max.unwrap_or(i128::MAX)),
            _ => return Term { expr, range: ANY },
        };
        Term { expr: retyped(expr, &INT), range }
    }
}
