//! One pass over a function's body, which describes it and rewrites it in place.
//!
//! The pass runs twice. The first copy is the code that is compiled, with checked arithmetic and
//! our macros expanded. The second is the twin that is never called, in which rustc is also made
//! to reveal types and to refuse what the IR could not follow.

mod calls;
mod expr;
mod macros;
mod pattern;

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Block, Expr, Ident, Stmt};

use crate::call_graph::Facts;
use crate::errors::Errors;
use crate::module::Function;

pub use calls::SOURCES;
pub use pattern::is_capitalised;

pub struct Body<'a> {
    is_twin: bool,
    functions: &'a [Function],
    errors: &'a mut Errors,
    variables: Vec<String>,
    surroundings: Surroundings,
    pub slots: Vec<Ident>,
    pub facts: Facts,
}

#[derive(Clone, Copy, Default)]
struct Surroundings {
    /// Inside a closure or a loop.
    repeated: bool,
    /// If a loop is nearer than any closure, how many variables were declared outside it.
    outside_loop: Option<usize>,
}

/// What may stand where an expression does, besides a value.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    Value,
    /// Also a `&mut`.
    Borrowed,
    /// Also an iterator.
    Iterated,
}

impl<'a> Body<'a> {
    pub fn new(is_twin: bool, functions: &'a [Function], errors: &'a mut Errors) -> Self {
        let (variables, slots) = (vec!["self".to_owned()], Vec::new());
        Self {
            is_twin,
            functions,
            errors,
            variables,
            slots,
            surroundings: Surroundings::default(),
            facts: Facts::default(),
        }
    }

    pub fn block(&mut self, block: &mut Block) -> TokenStream {
        let span = span_of(&*block);
        let depth = self.variables.len();
        let count = block.stmts.len();
        let (mut statements, mut result) = (Vec::new(), None);
        for (position, statement) in block.stmts.iter_mut().enumerate() {
            let (node, has_value) = self.statement(statement);
            if has_value && position + 1 == count {
                result = Some(node);
            } else {
                statements.push(node);
            }
        }
        self.variables.truncate(depth);
        let result = optional(result);
        node(&span, quote!(Block(::std::vec![#(#statements),*], #result)))
    }

    fn statement(&mut self, statement: &mut Stmt) -> (TokenStream, bool) {
        let span = span_of(&*statement);
        match statement {
            Stmt::Expr(expr, semicolon) => (self.value(expr), semicolon.is_none()),
            Stmt::Local(local) => {
                let Some(init) = &mut local.init else {
                    return (self.refuse(local, "give the variable its value here, as in `let x = if … { … } else { … };`"), false);
                };
                let value = self.expr(&mut init.expr, Position::Borrowed);
                let otherwise = optional(init.diverge.as_mut().map(|(_, block)| self.value(block)));
                let pattern = self.pattern(&mut local.pat);
                (node(&span, quote!(Let(#pattern, #value, #otherwise))), false)
            }
            Stmt::Macro(call) => match self.require_let(&call.mac) {
                Some((expanded, kind)) => {
                    *statement = expanded;
                    (node(&span, kind), false)
                }
                None => {
                    let expr = syn::ExprMacro { attrs: Vec::new(), mac: call.mac.clone() };
                    *statement = Stmt::Expr(Expr::Macro(expr), call.semi_token);
                    self.statement(statement)
                }
            },
            Stmt::Item(item) => (
                self.refuse(item, "move this item out of the function, into the protocol's module"),
                false,
            ),
        }
    }

    fn refuse(&mut self, tokens: impl ToTokens, message: impl std::fmt::Display) -> TokenStream {
        self.errors.add(tokens, message);
        TokenStream::new()
    }

    /// Notes a construct that needs to run exactly once, in a step.
    fn step_only(&mut self, tokens: impl ToTokens, message: &'static str) {
        if self.surroundings.repeated {
            self.errors.add(tokens, message);
        } else {
            self.facts.step_only.push((tokens.to_token_stream(), message));
        }
    }

    fn within<T>(&mut self, surroundings: Surroundings, build: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.variables.len();
        let outer = std::mem::replace(&mut self.surroundings, surroundings);
        let result = build(self);
        self.surroundings = outer;
        self.variables.truncate(depth);
        result
    }

    /// Gives the twin a name of its own for a variable that shadows another. The IR goes by names alone,
    /// so rustc then refuses a use that a macro's hygiene ties to the other.
    fn distinguish(&self, variable: &mut Ident) {
        let name = variable.unraw().to_string();
        let count = self.variables.iter().filter(|own| **own == name).count();
        if self.is_twin && count > 1 {
            *variable = Ident::new(&format!("{name}__{count}"), variable.span());
        }
    }

    /// A slot that has the type of this expression.
    fn tie(&mut self, expr: &mut Expr) -> Ident {
        let slot = format_ident!("__slot{}", self.slots.len());
        self.slots.push(slot.clone());
        if self.is_twin {
            *expr = helper(near(&*expr), quote!(tie), quote!(#slot, #expr));
        }
        slot
    }

    /// Passes the expression through a function whose bounds rustc checks.
    fn check(&self, expr: &mut Expr, function: TokenStream) {
        if self.is_twin {
            *expr = helper(near(&*expr), function, bare(expr).to_token_stream());
        }
    }
}

/// A call of one of our hidden functions.
fn helper(span: Span, function: TokenStream, arguments: TokenStream) -> Expr {
    let function = located(function, span);
    Expr::Verbatim(quote_spanned!(span=> ::quorate::__private::#function(#arguments)))
}

fn located(path: TokenStream, span: Span) -> TokenStream {
    let relocate = |mut token: TokenTree| {
        token.set_span(span);
        token
    };
    path.into_iter().map(relocate).collect()
}

/// The place of the user's tokens, for generated code that lints should leave alone.
pub fn near(tokens: impl ToTokens) -> Span {
    let first = tokens.to_token_stream().into_iter().next();
    first.map_or(Span::call_site(), |token| Span::call_site().located_at(token.span()))
}

fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => bare(&inner.expr),
        Expr::Group(inner) => bare(&inner.expr),
        _ => expr,
    }
}

pub fn span_of(tokens: impl ToTokens) -> TokenStream {
    let spans: Vec<_> =
        tokens.to_token_stream().into_iter().map(|token: TokenTree| token.span()).collect();
    let ends = [spans.first().map(Span::start), spans.last().map(Span::end)];
    let [start, end] = ends.map(|at| {
        let (line, column) = at.map_or((0, 0), |at| (at.line as u32, at.column as u32));
        quote!((#line, #column))
    });
    quote!(__q::ir::Span { file: ::core::file!(), start: #start, end: #end })
}

fn node(span: &TokenStream, kind: TokenStream) -> TokenStream {
    quote!(__q::syntax::Node::new(#span, __q::syntax::Syntax::#kind))
}

pub fn optional(tokens: Option<impl ToTokens>) -> TokenStream {
    tokens.map_or(
        quote!(::core::option::Option::None),
        |inner| quote!(::core::option::Option::Some(#inner)),
    )
}

/// The tokens as the user wrote them, on one line.
pub fn text_of(tokens: impl ToTokens) -> String {
    let mut text = String::new();
    let mut previous_end = None;
    for token in tokens.to_token_stream() {
        let span = token.span();
        let continues = previous_end.replace(span.end()) == Some(span.start());
        let is_dot = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '.');
        if !(text.is_empty() || continues || is_dot) {
            text.push(' ');
        }
        match &token {
            TokenTree::Group(_) => {
                let written = span.source_text().unwrap_or_else(|| token.to_string());
                text.push_str(&written.split_whitespace().collect::<Vec<_>>().join(" "));
            }
            _ => text.push_str(&token.to_string()),
        }
    }
    text
}
