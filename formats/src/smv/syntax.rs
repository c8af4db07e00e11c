//! The grammar of SMV.

use std::iter::Peekable;
use std::vec::IntoIter;

use logos::Logos;

use crate::source::{MAX_DEPTH, Place, Result, Source};

#[derive(Clone, Copy, Logos, PartialEq)]
#[logos(skip r"\s+")]
#[logos(skip(r"--[^\n\r]*", allow_greedy = true))]
#[logos(skip r"/--([^-]|-[^-]|--+[^-/])*--+/")]
enum Token {
    /// A hyphen is part of a name, unless it starts an arrow or a comment.
    #[regex(r"[A-Za-z_]([A-Za-z0-9_$#]|-[A-Za-z0-9_$#])*")]
    Name,
    #[regex(r"[0-9][A-Za-z0-9_]*(\.[0-9]+)?")]
    Number,
    #[regex(r"<->|->|:=|\.\.|<=|>=|!=|<<|>>|::|[-+*/!&|=<>?:;,.(){}\[\]]")]
    Sign,
}

const SECTIONS: [&str; 10] =
    ["MODULE", "VAR", "IVAR", "FROZENVAR", "FUN", "DEFINE", "ASSIGN", "INIT", "TRANS", "INVAR"];
const UNSUPPORTED: [&str; 14] = [
    "SPEC",
    "CTLSPEC",
    "LTLSPEC",
    "PSLSPEC",
    "COMPUTE",
    "FAIRNESS",
    "JUSTICE",
    "COMPASSION",
    "ISA",
    "CONSTANTS",
    "PRED",
    "MIRROR",
    "URGENT",
    "PARSYNTH",
];

/// From the loosest to the tightest.
const LEVELS: [&[&str]; 11] = [
    &["->"],
    &["<->"],
    &["?"],
    &["|", "xor", "xnor"],
    &["&"],
    &["=", "!=", "<", "<=", ">", ">="],
    &["in"],
    &["union"],
    &[".."],
    &["+", "-"],
    &["*", "/", "mod"],
];

pub struct Node<'t> {
    pub place: Place,
    pub shape: Shape<'t>,
    height: usize,
}

pub enum Shape<'t> {
    Number(&'t str),
    Path(Vec<&'t str>),
    /// `&` and `|` have any number of operands.
    Operator(&'t str, Vec<Node<'t>>),
    Call(Vec<&'t str>, Vec<Node<'t>>),
    Case(Vec<(Node<'t>, Node<'t>)>),
    Set(Vec<Node<'t>>),
}

pub enum Type<'t> {
    /// `boolean`, `integer` or `real`.
    Basic(&'t str),
    Word {
        is_signed: bool,
        width: Node<'t>,
    },
    /// A range, or a set.
    Values(Node<'t>),
    /// With the number of its parameters, which are integers.
    Function(usize, &'t str),
    Module(&'t str, Vec<Node<'t>>),
}

pub struct Declaration<'t> {
    pub section: &'t str,
    pub name: &'t str,
    pub place: Place,
    pub ty: Type<'t>,
}

#[derive(Default)]
pub struct Module<'t> {
    pub name: &'t str,
    pub place: Place,
    pub params: Vec<(&'t str, Place)>,
    pub declarations: Vec<Declaration<'t>>,
    pub definitions: Vec<(&'t str, Place, Node<'t>)>,
    pub assignments: Vec<(Node<'t>, Node<'t>)>,
    /// Each with the keyword of its section, and its name if it is a property with one.
    pub formulas: Vec<(&'t str, &'t str, Node<'t>)>,
}

struct Parser<'t> {
    source: &'t Source<'t>,
    tokens: Peekable<IntoIter<(Token, Place)>>,
    /// Where the last token that was taken ends.
    end: usize,
    depth: usize,
}

pub fn parse<'t>(source: &'t Source<'t>) -> Result<Vec<Module<'t>>> {
    let check = |(token, place): (std::result::Result<_, ()>, Place)| match token {
        Ok(token) => Ok((token, place)),
        Err(()) => source.error(&place, "this has no meaning in SMV"),
    };
    let tokens: Vec<_> = Token::lexer(source.text).spanned().map(check).collect::<Result<_>>()?;
    let mut parser = Parser { source, tokens: tokens.into_iter().peekable(), end: 0, depth: 0 };
    let mut modules = vec![parser.module()?];
    while parser.tokens.peek().is_some() {
        modules.push(parser.module()?);
    }
    Ok(modules)
}

impl<'t> Parser<'t> {
    fn place(&mut self) -> Place {
        self.tokens.peek().map_or(self.source.end(), |(_, place)| place.clone())
    }

    fn peek(&mut self) -> &'t str {
        &self.source.text[self.place()]
    }

    fn take(&mut self) -> &'t str {
        let word = self.peek();
        self.end = self.place().end;
        self.tokens.next();
        word
    }

    fn accept(&mut self, word: &str) -> bool {
        (self.peek() == word).then(|| self.take()).is_some()
    }

    fn expected<T>(&mut self, wanted: &str) -> Result<T> {
        let message = match self.peek() {
            "" => format!("the file ends where {wanted} is expected"),
            found @ ("[" | "<<" | ">>" | "::" | "array" | "process" | "clock") => {
                format!("`{found}` is not supported")
            }
            found => format!("{wanted} is expected here, and not `{found}`"),
        };
        self.source.error(&self.place(), message)
    }

    fn expect(&mut self, word: &str) -> Result<()> {
        if self.accept(word) { Ok(()) } else { self.expected(&format!("`{word}`")) }
    }

    fn is_at_section(&mut self) -> bool {
        let word = self.peek();
        ["", "INVARSPEC"]
            .iter()
            .chain(&SECTIONS)
            .chain(&UNSUPPORTED)
            .any(|keyword| *keyword == word)
    }

    fn name(&mut self) -> Result<(&'t str, Place)> {
        let is_name = matches!(self.tokens.peek(), Some((Token::Name, _)));
        let is_reserved = matches!(self.peek(), "esac" | "array" | "process" | "clock");
        let place = self.place();
        if is_name && !is_reserved && !self.is_at_section() {
            Ok((self.take(), place))
        } else {
            self.expected("a name")
        }
    }

    /// Items between commas, after the opening bracket.
    fn list<T>(&mut self, close: &str, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.accept(close) {
            if !items.is_empty() && !self.accept(",") {
                return self.expected(&format!("`,` or `{close}`"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn module(&mut self) -> Result<Module<'t>> {
        self.expect("MODULE")?;
        let (name, place) = self.name()?;
        let params = if self.accept("(") { self.list(")", Self::name)? } else { Vec::new() };
        let mut module = Module { name, place, params, ..Module::default() };
        while !matches!(self.peek(), "" | "MODULE") {
            if UNSUPPORTED.contains(&self.peek()) {
                let message = format!(
                    "`{}` is not supported. The only properties are those of `INVARSPEC`",
                    self.peek()
                );
                return self.source.error(&self.place(), message);
            } else if !self.is_at_section() {
                return self.expected("a section");
            }
            let section = self.take();
            if matches!(section, "INIT" | "TRANS" | "INVAR" | "INVARSPEC") {
                let mut name = "";
                if section == "INVARSPEC" && self.accept("NAME") {
                    name = self.name()?.0;
                    self.expect(":=")?;
                }
                module.formulas.push((section, name, self.expression()?));
                self.accept(";");
                continue;
            }
            while !self.is_at_section() {
                self.entry(section, &mut module)?;
                self.expect(";")?;
            }
        }
        Ok(module)
    }

    fn entry(&mut self, section: &'t str, module: &mut Module<'t>) -> Result<()> {
        if section == "ASSIGN" {
            let target = self.primary()?;
            self.expect(":=")?;
            module.assignments.push((target, self.expression()?));
            return Ok(());
        }
        let (name, place) = self.name()?;
        if section == "DEFINE" {
            self.expect(":=")?;
            module.definitions.push((name, place, self.expression()?));
            return Ok(());
        }
        self.expect(":")?;
        let ty = if section == "FUN" { self.function()? } else { self.ty()? };
        module.declarations.push(Declaration { section, name, place, ty });
        Ok(())
    }

    fn function(&mut self) -> Result<Type<'t>> {
        let mut count = 0;
        while count == 0 || self.accept("*") {
            self.expect("integer")?;
            count += 1;
        }
        self.expect("->")?;
        match self.peek() {
            "boolean" | "integer" | "real" => Ok(Type::Function(count, self.take())),
            _ => self.expected("`boolean`, `integer` or `real`"),
        }
    }

    fn ty(&mut self) -> Result<Type<'t>> {
        match self.peek() {
            "boolean" | "integer" | "real" => Ok(Type::Basic(self.take())),
            "signed" | "unsigned" | "word" => {
                let is_signed = !self.accept("unsigned") && self.accept("signed");
                self.expect("word").and_then(|()| self.expect("["))?;
                let width = self.expression()?;
                self.expect("]").map(|()| Type::Word { is_signed, width })
            }
            _ => Ok(match self.expression()? {
                Node { shape: Shape::Path(name), .. } if name.len() == 1 => {
                    Type::Module(name[0], Vec::new())
                }
                Node { shape: Shape::Call(name, arguments), .. } if name.len() == 1 => {
                    Type::Module(name[0], arguments)
                }
                values => Type::Values(values),
            }),
        }
    }

    fn node(&self, start: usize, shape: Shape<'t>) -> Result<Node<'t>> {
        let height = match &shape {
            Shape::Number(_) | Shape::Path(_) => None,
            Shape::Operator(_, parts) | Shape::Call(_, parts) | Shape::Set(parts) => {
                parts.iter().map(|part| part.height).max()
            }
            Shape::Case(arms) => {
                arms.iter().map(|(when, then)| arms.len() + when.height.max(then.height)).max()
            }
        };
        match height.map_or(0, |height| height + 1) {
            height @ ..=MAX_DEPTH => Ok(Node { place: start..self.end, shape, height }),
            _ => self
                .source
                .error(&(start..self.end), format!("this is nested more than {MAX_DEPTH} deep")),
        }
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Result<Node<'t>>) -> Result<Node<'t>> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return self
                .source
                .error(&self.place(), format!("this is nested more than {MAX_DEPTH} deep"));
        }
        let node = parse(self);
        self.depth -= 1;
        node
    }

    fn expression(&mut self) -> Result<Node<'t>> {
        self.binary(0)
    }

    /// An expression whose operators are at this level or a tighter one.
    fn binary(&mut self, least: usize) -> Result<Node<'t>> {
        let (start, mut left) = (self.place().start, self.nested(Self::primary)?);
        while let word = self.peek()
            && let Some(level) = LEVELS
                .iter()
                .position(|level| level.contains(&word))
                .filter(|level| *level >= least)
        {
            self.take();
            let mut operands = vec![left];
            if word == "?" {
                operands.push(self.nested(Self::expression)?);
                self.expect(":")?;
            }
            let right = if matches!(word, "->" | "?") { level } else { level + 1 };
            operands.push(self.nested(|parser| parser.binary(right))?);
            while matches!(word, "&" | "|") && self.accept(word) {
                operands.push(self.nested(|parser| parser.binary(right))?);
            }
            left = self.node(start, Shape::Operator(word, operands))?;
        }
        Ok(left)
    }

    fn primary(&mut self) -> Result<Node<'t>> {
        let start = self.place().start;
        let shape = match self.peek() {
            "!" | "-" => Shape::Operator(self.take(), vec![self.nested(Self::primary)?]),
            _ if self.accept("(") => {
                let inner = self.expression()?;
                return self.expect(")").map(|()| inner);
            }
            _ if self.accept("{") => Shape::Set(self.list("}", Self::expression)?),
            _ if self.accept("case") => {
                let mut arms = Vec::new();
                while arms.is_empty() || !self.accept("esac") {
                    let when = self.expression()?;
                    self.expect(":")?;
                    arms.push((when, self.expression()?));
                    self.expect(";")?;
                }
                Shape::Case(arms)
            }
            _ if matches!(self.tokens.peek(), Some((Token::Number, _))) => {
                Shape::Number(self.take())
            }
            _ => {
                let mut path = vec![self.name().or_else(|_| self.expected("an expression"))?.0];
                while self.accept(".") {
                    path.push(self.name()?.0);
                }
                if self.accept("(") {
                    Shape::Call(path, self.list(")", Self::expression)?)
                } else {
                    Shape::Path(path)
                }
            }
        };
        self.node(start, shape)
    }
}
