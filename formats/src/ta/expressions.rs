//! Terms, conditions and temporal formulas, with the precedences of ByMC.

use itertools::Itertools;
use quorate_dsl::ir::{Arith, Compare, Expr, Formula, IntTy, Kind, Routine, Temporal, Ty, Value};

use super::Reader;
use super::tokens::Token;
use crate::source::{MAX_DEPTH, MAX_OPERATIONS, Result, keep};
use crate::tck::{advice, routine};

/// The greatest number that may be written.
const MAX_NUMBER: i128 = 1 << 31;

/// From the loosest to the tightest. The prefixes `!`, `[]` and `<>` come before the comparisons.
const LEVELS: [&[&str]; 6] =
    [&["->"], &["||"], &["&&"], &["==", "!=", "<", "<=", ">", ">="], &["+", "-"], &["*", "/"]];
const COMPARISONS: usize = 3;

/// With the depth and the size that it has once its definitions are written out.
#[derive(Clone)]
pub struct Parsed<'t> {
    text: &'t str,
    meaning: Meaning,
    depth: usize,
    size: usize,
}

#[derive(Clone)]
enum Meaning {
    Plain(Expr),
    Temporal(Formula),
}

fn int(n: i128) -> Expr {
    Expr::int(n, &Ty::Int(IntTy::INT))
}

impl<'t> Reader<'t> {
    pub(super) fn term(&mut self) -> Result<Parsed<'t>> {
        let parsed = self.level(0)?;
        self.as_number(&parsed).map(|_| parsed)
    }

    pub(super) fn condition(&mut self) -> Result<(Expr, &'static str)> {
        let parsed = self.level(0)?;
        Ok((self.as_truth(&parsed)?, keep(parsed.text.split_whitespace().join(" "))))
    }

    pub(super) fn specification(&mut self) -> Result<Temporal> {
        let parsed = self.level(0)?;
        let formula = self.formula(parsed)?;
        Ok(Temporal { formula, tests: std::mem::take(&mut self.tests) })
    }

    pub(super) fn as_number(&self, parsed: &Parsed) -> Result<Expr> {
        match &parsed.meaning {
            Meaning::Plain(expr) if expr.ty != Ty::Bool => Ok(expr.clone()),
            _ => self.tokens.source.reject(parsed.text, "a number is needed here"),
        }
    }

    /// Generated files have `1` for `true`.
    fn as_truth(&self, parsed: &Parsed) -> Result<Expr> {
        match &parsed.meaning {
            Meaning::Plain(expr) if expr.ty == Ty::Bool => Ok(expr.clone()),
            Meaning::Plain(expr) if let Kind::Const(Value::Int(n @ 0..=1)) = *expr.kind => {
                Ok(Expr::bool(n == 1))
            }
            Meaning::Plain(_) => {
                self.tokens.source.reject(parsed.text, "a condition is needed here")
            }
            Meaning::Temporal(_) => {
                self.tokens.source.reject(parsed.text, "`[]` and `<>` belong in `specifications`")
            }
        }
    }

    fn formula(&mut self, parsed: Parsed) -> Result<Formula> {
        if let Meaning::Temporal(formula) = parsed.meaning {
            return Ok(formula);
        }
        let name = keep(parsed.text.split_whitespace().join(" "));
        let test: Routine = routine(name, self.span(parsed.text), vec![], self.as_truth(&parsed)?);
        self.tests.push(test);
        Ok(Formula::Now((self.tests.len() - 1, true)))
    }

    fn node(
        &mut self,
        first: &str,
        meaning: Meaning,
        parts: &[(usize, usize)],
    ) -> Result<Parsed<'t>> {
        let text = self.tokens.since(first);
        let depth = 1 + parts.iter().map(|(depth, _)| *depth).max().unwrap_or(0);
        let size = 1 + parts.iter().map(|(_, size)| size).sum::<usize>();
        self.operations += 1;
        if depth > MAX_DEPTH {
            return self
                .tokens
                .source
                .reject(text, format!("this is nested over {MAX_DEPTH} deep"));
        } else if size.max(self.operations) > MAX_OPERATIONS {
            return self
                .tokens
                .source
                .reject(text, format!("the file has over {MAX_OPERATIONS} operations"));
        }
        let meaning = match meaning {
            Meaning::Plain(expr) => Meaning::Plain(expr.at(self.span(text))),
            temporal => temporal,
        };
        Ok(Parsed { text, meaning, depth, size })
    }

    fn level(&mut self, level: usize) -> Result<Parsed<'t>> {
        let first = self.tokens.peek();
        if level == LEVELS.len() {
            return self.operand();
        } else if level == COMPARISONS
            && let Some(prefix) = self.tokens.take_any(&["!", "[]", "<>"])
        {
            let inner = self.nested(level)?;
            let parts = [(inner.depth, inner.size)];
            let meaning = match (prefix, &inner.meaning) {
                ("!", Meaning::Plain(_)) => Meaning::Plain(self.as_truth(&inner)?.negate()),
                ("!", Meaning::Temporal(formula)) => Meaning::Temporal(formula.negated()),
                ("[]", _) => Meaning::Temporal(Formula::Always(self.formula(inner)?.into())),
                _ => Meaning::Temporal(Formula::Eventually(self.formula(inner)?.into())),
            };
            return self.node(first, meaning, &parts);
        }
        let mut left = self.level(level + 1)?;
        while let Some(sign) = self.tokens.take_any(LEVELS[level]) {
            let right = self.level(level + 1)?;
            if sign == "->" && [&left, &right].iter().any(|side| has_bare(side.text, &["->", "||"]))
            {
                self.warn(sign, "this `->` binds weakest and groups to the left, as in ByMC. TACO reads it otherwise: add parentheses");
            }
            let parts = [&left, &right].map(|side| (side.depth, side.size));
            let meaning = self.binary(sign, left, right)?;
            left = self.node(first, meaning, &parts)?;
        }
        Ok(left)
    }

    fn nested(&mut self, level: usize) -> Result<Parsed<'t>> {
        self.nesting += 1;
        if self.nesting > MAX_DEPTH {
            return self
                .tokens
                .source
                .reject(self.tokens.peek(), format!("this is nested over {MAX_DEPTH} deep"));
        }
        let parsed = self.level(level);
        self.nesting -= 1;
        parsed
    }

    fn binary(&mut self, sign: &str, left: Parsed, right: Parsed) -> Result<Meaning> {
        let is_plain = [&left, &right].iter().all(|side| matches!(side.meaning, Meaning::Plain(_)));
        if matches!(sign, "->" | "||" | "&&") && !is_plain {
            let (a, b) = (self.formula(left)?, self.formula(right)?);
            return Ok(Meaning::Temporal(match sign {
                "->" => Formula::Or([a.negated(), b].into()),
                "||" => Formula::Or([a, b].into()),
                _ => Formula::And([a, b].into()),
            }));
        }
        let sides = |read: fn(&Self, &Parsed) -> Result<Expr>| {
            Ok::<_, crate::Error>((read(self, &left)?, read(self, &right)?))
        };
        let (a, b) = sides(if matches!(sign, "->" | "||" | "&&") {
            Self::as_truth
        } else {
            Self::as_number
        })?;
        Ok(Meaning::Plain(match sign {
            "->" => a.implies(b),
            "||" => a.or(b),
            "&&" => a.and(b),
            "==" => a.compare(Compare::Eq, b),
            "!=" => a.compare(Compare::Eq, b).negate(),
            "<" => a.compare(Compare::Lt, b),
            "<=" => a.compare(Compare::Le, b),
            ">" => a.compare(Compare::Gt, b),
            ">=" => a.compare(Compare::Ge, b),
            "+" => a.arith(Arith::Add, b),
            "-" => a.arith(Arith::Sub, b),
            "*" => a.arith(Arith::Mul, b),
            _ => {
                return self
                    .tokens
                    .source
                    .reject(sign, "tools differ on how `/` rounds: multiply the other side");
            }
        }))
    }

    fn operand(&mut self) -> Result<Parsed<'t>> {
        let first = self.tokens.peek();
        if self.tokens.take("(") {
            let inner = self.nested(0)?;
            self.tokens.expect(")")?;
            return Ok(Parsed { text: self.tokens.since(first), ..inner });
        } else if self.tokens.take("-") {
            let inner = self.nested(LEVELS.len())?;
            let opposite = int(0).arith(Arith::Sub, self.as_number(&inner)?);
            return self.node(first, Meaning::Plain(opposite), &[(inner.depth, inner.size)]);
        } else if !self.tokens.is_at(Token::Name) && !self.tokens.is_at(Token::Number) {
            return self.tokens.lacks("a name, a number or `(`");
        }
        let expr = match self.tokens.advance() {
            "true" | "false" => Expr::bool(first == "true"),
            _ if let Some(definition) = self.definitions.get(first) => {
                self.operations += definition.size;
                return Ok(Parsed { text: first, ..definition.clone() });
            }
            _ if let Some(variable) = self.variables.get_index_of(first) => {
                self.mentioned.insert(variable);
                self.place(variable).read()
            }
            _ if first.starts_with(|c: char| c.is_ascii_digit()) => match first.parse() {
                Ok(n @ ..=MAX_NUMBER) => int(n),
                _ => {
                    return self
                        .tokens
                        .source
                        .reject(first, format!("a number is {MAX_NUMBER} at most"));
                }
            },
            _ => {
                let known = self.variables.keys().chain(self.definitions.keys()).copied();
                return self.tokens.source.reject(
                    first,
                    format!(
                        "`{first}` is no parameter, shared variable or location{}",
                        advice(first, known)
                    ),
                );
            }
        };
        self.node(first, Meaning::Plain(expr), &[])
    }
}

/// Whether one of the signs stands outside all parentheses.
fn has_bare(text: &str, signs: &[&str]) -> bool {
    let mut depth = 0;
    text.char_indices().any(|(at, c)| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0 && signs.iter().any(|sign| text[at..].starts_with(sign))
    })
}
