//! The words and signs of a `.ta` file.

use logos::Logos;

use crate::source::{Result, Source};

#[derive(Clone, Copy, Logos, PartialEq)]
#[logos(skip r"\s+")]
#[logos(skip(r"//[^\n\r]*", allow_greedy = true))]
#[logos(skip r"/\*([^*]|\*+[^*/])*\*+/")]
pub enum Token {
    #[regex(r"[A-Za-z_][A-Za-z0-9_]*")]
    Name,
    #[regex(r"[0-9]+")]
    Number,
    #[regex(r"->|<=|>=|==|!=|:=|&&|\|\||\[\]|<>|[-+*/!<>:;,'(){}\[\]]")]
    Sign,
}

pub struct Tokens<'t> {
    pub source: &'t Source<'t>,
    /// In reverse.
    rest: Vec<(Token, &'t str)>,
    /// The last one that was taken.
    pub last: &'t str,
}

impl<'t> Tokens<'t> {
    pub fn new(source: &'t Source<'t>) -> Result<Self> {
        let mut rest = Vec::new();
        for (token, place) in Token::lexer(source.text).spanned() {
            let text = &source.text[place.clone()];
            match token {
                _ if source.text[place.start..].starts_with("/*") => {
                    return source
                        .error(&(place.start..place.start + 2), "this comment has no end");
                }
                Ok(token) => rest.push((token, text)),
                Err(()) if text == "=" => return source.reject(text, "write `==`"),
                Err(()) => return source.reject(text, "this character means nothing here"),
            }
        }
        rest.reverse();
        Ok(Self { source, rest, last: &source.text[..0] })
    }

    /// It is empty at the end.
    pub fn peek(&self) -> &'t str {
        self.rest.last().map_or(&self.source.text[self.source.end()], |(_, text)| text)
    }

    pub fn is_at(&self, kind: Token) -> bool {
        self.rest.last().is_some_and(|(token, _)| *token == kind)
    }

    pub fn advance(&mut self) -> &'t str {
        self.last = self.peek();
        self.rest.pop();
        self.last
    }

    pub fn take_any(&mut self, texts: &[&str]) -> Option<&'t str> {
        texts.contains(&self.peek()).then(|| self.advance())
    }

    pub fn take(&mut self, text: &str) -> bool {
        self.take_any(&[text]).is_some()
    }

    pub fn lacks<T>(&self, wanted: &str) -> Result<T> {
        let found = if self.rest.is_empty() {
            "the end of the file".into()
        } else {
            format!("`{}`", self.peek())
        };
        self.source.reject(self.peek(), format!("expected {wanted}, and found {found}"))
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.take(text) { Ok(()) } else { self.lacks(&format!("`{text}`")) }
    }

    pub fn name(&mut self) -> Result<&'t str> {
        if self.is_at(Token::Name) { Ok(self.advance()) } else { self.lacks("a name") }
    }

    pub fn number(&mut self) -> Result<&'t str> {
        if self.is_at(Token::Number) { Ok(self.advance()) } else { self.lacks("a number") }
    }

    /// The text from an earlier token to the last.
    pub fn since(&self, first: &str) -> &'t str {
        &self.source.text[self.source.place(first).start..self.source.place(self.last).end]
    }
}
