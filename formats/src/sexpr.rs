//! The syntax of SMT-LIB.

use std::fmt;

use itertools::Itertools;
use logos::Logos;
use quorate_dsl::ir::Rational;

use crate::source::{MAX_DEPTH, Place};

#[derive(Logos)]
#[logos(skip r"\s+")]
#[logos(skip(r";[^\n\r]*", allow_greedy = true))]
enum Token {
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[regex(r"\|[^|]*\|")]
    Quoted,
    #[regex(r#""([^"]|"")*""#)]
    #[regex(r#"[^\s()|;"]+"#)]
    Word,
}

#[derive(Debug)]
pub struct Sexpr<'t> {
    pub place: Place,
    shape: Shape<'t>,
}

#[derive(Debug)]
enum Shape<'t> {
    /// Without the bars of a quoted symbol.
    Atom(&'t str),
    List(Vec<Sexpr<'t>>),
}

/// The error has the place and the cause.
pub fn parse(text: &str) -> Result<Vec<Sexpr<'_>>, (Place, String)> {
    let (mut open, mut parts) = (Vec::new(), Vec::new());
    for (token, place) in Token::lexer(text).spanned() {
        let word = &text[place.clone()];
        match token {
            Ok(Token::Open) if open.len() == MAX_DEPTH => {
                return Err((place, format!("this is nested more than {MAX_DEPTH} deep")));
            }
            Ok(Token::Open) => open.push((place.start, std::mem::take(&mut parts))),
            Ok(Token::Close) => {
                let (start, outer) =
                    open.pop().ok_or((place.clone(), "this `)` closes nothing".into()))?;
                let shape = Shape::List(std::mem::replace(&mut parts, outer));
                parts.push(Sexpr { place: start..place.end, shape });
            }
            Ok(Token::Quoted) => {
                parts.push(Sexpr { place, shape: Shape::Atom(word.trim_matches('|')) })
            }
            Ok(Token::Word) => parts.push(Sexpr { place, shape: Shape::Atom(word) }),
            Err(()) => return Err((place, "this quotation is never closed".into())),
        }
    }
    open.first()
        .map_or(Ok(parts), |(start, _)| Err((*start..start + 1, "this `(` is never closed".into())))
}

/// The exact value of digits with a point in them.
pub fn decimal(word: &str) -> Option<Rational> {
    let (whole, places) = word.split_once('.')?;
    let places = places.trim_end_matches('0');
    let digits = format!("{whole}{places}");
    let is_numeral = !whole.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    Some(Rational::new(
        digits.parse().ok().filter(|_| is_numeral)?,
        10i64.checked_pow(places.len().try_into().ok()?)?,
    ))
}

impl<'t> Sexpr<'t> {
    pub fn atom(&self) -> Option<&'t str> {
        if let Shape::Atom(word) = self.shape { Some(word) } else { None }
    }

    pub fn list(&self) -> Option<&[Self]> {
        if let Shape::List(parts) = &self.shape { Some(parts) } else { None }
    }

    /// The first word and what follows it. An atom is a word that nothing follows.
    pub fn application(&self) -> Option<(&'t str, &[Self])> {
        match &self.shape {
            Shape::Atom(word) => Some((word, &[])),
            Shape::List(parts) => Some((parts.first()?.atom()?, &parts[1..])),
        }
    }
}

impl fmt::Display for Sexpr<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.shape {
            Shape::Atom(word) => f.write_str(word),
            Shape::List(parts) => write!(f, "({})", parts.iter().format(" ")),
        }
    }
}
