//! The macros that a protocol may use. They are expanded here, so none can be shadowed.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse::ParseStream;
use syn::visit::Visit;
use syn::visit_mut::VisitMut;
use syn::{Expr, LitStr, Macro, Pat, Stmt, Token};

use super::{Body, near, node, optional, span_of, text_of};
use crate::fragments::Ungroup;
use crate::module::Conditionals;

const MISPLACED_REQUIRE: &str = "`require!` cannot be reached from a property, a closure or a loop: yield a `bool` there, and require that";

impl Body<'_> {
    /// The expansion and its description, unless the call is refused.
    pub(super) fn macro_call(&mut self, call: &Macro) -> Option<(Expr, TokenStream)> {
        let (at, span) = (near(&call.path), span_of(call));
        let name = name_of(call);
        let (expansion, kind) = match name.as_str() {
            "require" => {
                let (mut condition, refusal, text) = self.requirement(call)?;
                if conjuncts(&condition).iter().any(|part| matches!(part, Expr::Let(_))) {
                    self.errors
                        .add(call, "a `require!` with `let` is a statement: end it with `;`");
                    return None;
                }
                let node = self.value(&mut condition);
                (
                    quote_spanned!(at=> if (#condition) {} else { #refusal }),
                    quote!(Require(#node, #text)),
                )
            }
            "implies" => {
                let (mut operands, rest) = self.arguments(call, 2)?;
                if !rest.is_empty() {
                    self.errors.add(rest, "`implies!` takes a premise and a conclusion");
                }
                let [a, b] = [0, 1].map(|i| self.value(&mut operands[i]));
                let [premise, conclusion] = [&operands[0], &operands[1]];
                (
                    quote_spanned!(at=> (!(#premise) || (#conclusion))),
                    quote!(Binary(__q::syntax::Binary::Implies, #a, #b)),
                )
            }
            "matches" => {
                let (scrutinee, pattern) = self.errors.keep(call.parse_body_with(parse_matches))?;
                let mut choice: Expr = syn::parse_quote_spanned!(at=> match (#scrutinee) { #pattern => true, _ => false });
                Conditionals(self.errors).visit_expr(&choice);
                let node = self.value(&mut choice);
                (
                    quote_spanned!(at=> (#choice)),
                    quote!(Block(::std::vec![], ::core::option::Option::Some(#node))),
                )
            }
            "assert" | "assert_eq" | "assert_ne" => {
                let (operands, message) =
                    self.arguments(call, if name == "assert" { 1 } else { 2 })?;
                let mut condition: Expr = match &operands[..] {
                    [a, b] if name == "assert_eq" => syn::parse_quote_spanned!(at=> (#a) == (#b)),
                    [a, b] => syn::parse_quote_spanned!(at=> (#a) != (#b)),
                    _ => operands[0].clone(),
                };
                let (holds, (panic, failure)) = (
                    self.within(self.surroundings, |this| this.value(&mut condition)),
                    self.panic(call, message),
                );
                let (nothing, failure) =
                    (node(&span, quote!(Tuple(::std::vec![]))), node(&span, failure));
                (
                    quote_spanned!(at=> if (#condition) {} else { #panic }),
                    quote!(If(#holds, #nothing, ::core::option::Option::Some(#failure))),
                )
            }
            "panic" | "unreachable" => self.panic(call, call.tokens.clone()),
            _ => {
                let usable = "require!, implies!, matches!, assert!, assert_eq!, assert_ne!, panic! and unreachable!";
                self.errors
                    .add(&call.path, format!("a protocol cannot use this macro: it has {usable}"));
                return None;
            }
        };
        Some((Expr::Verbatim(expansion), kind))
    }

    /// Expands a `require!` with `let` in its condition, whose names last for the rest of the block.
    pub(super) fn require_let(&mut self, call: &Macro) -> Option<(Stmt, TokenStream)> {
        let has_let = call.tokens.clone().into_iter().any(|token| token.to_string() == "let");
        if name_of(call) != "require" || !has_let {
            return None;
        }
        let (mut condition, refusal, text) = self.requirement(call)?;
        let (node, at) = (self.value(&mut condition), near(&call.path));
        let statements = conjuncts(&condition).into_iter().map(|part| match part {
            Expr::Let(syn::ExprLet { pat, expr, .. }) => {
                quote_spanned!(at=> let (#pat) = (#expr) else { #refusal })
            }
            test => quote_spanned!(at=> if (#test) {} else { #refusal }),
        });
        let expansion = Expr::Verbatim(quote!(#(#statements);*));
        Some((Stmt::Expr(expansion, Some(Default::default())), quote!(Require(#node, #text))))
    }

    /// The condition, the code that refuses the step, and the condition as text.
    fn requirement(&mut self, call: &Macro) -> Option<(Expr, TokenStream, String)> {
        self.step_only(call, MISPLACED_REQUIRE);
        let (mut operands, rest) = self.arguments(call, 1)?;
        let reason = self.errors.keep(syn::parse::Parser::parse2(parse_reason, rest))?;
        let (condition, reason) = (operands.remove(0), optional(reason));
        let text = text_of(&condition);
        let location = syn::spanned::Spanned::span(&call.path);
        let refusal = quote_spanned!(location=> ::quorate::__private::step::refuse(#text, #reason));
        Some((condition, refusal, text))
    }

    /// The first `count` arguments, and the tokens after them.
    fn arguments(&mut self, call: &Macro, count: usize) -> Option<(Vec<Expr>, TokenStream)> {
        let (operands, rest) = self.errors.keep(call.parse_body_with(|input: ParseStream| {
            let mut operands = Vec::new();
            for _ in 0..count {
                operands.push(operand(input)?);
                if !input.is_empty() {
                    input.parse::<Token![,]>()?;
                }
            }
            Ok((operands, input.parse()?))
        }))?;
        operands.iter().for_each(|own| Conditionals(self.errors).visit_expr(own));
        Some((operands, rest))
    }

    fn panic(&self, call: &Macro, message: TokenStream) -> (TokenStream, TokenStream) {
        let text = format!("`{}`", text_of(call));
        let message =
            if self.is_twin || message.is_empty() { quote!("{}", #text) } else { message };
        (quote_spanned!(near(&call.path)=> ::core::panic!(#message)), quote!(Panic(#text)))
    }
}

/// The parts of a chain of `&&`.
fn conjuncts(condition: &Expr) -> Vec<&Expr> {
    match condition {
        Expr::Binary(syn::ExprBinary { op: syn::BinOp::And(_), left, right, .. }) => {
            conjuncts(left).into_iter().chain(conjuncts(right)).collect()
        }
        other => vec![other],
    }
}

fn name_of(call: &Macro) -> String {
    call.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default()
}

fn operand(input: ParseStream) -> syn::Result<Expr> {
    let mut operand = input.parse()?;
    Ungroup.visit_expr_mut(&mut operand);
    Ok(operand)
}

fn parse_reason(input: ParseStream) -> syn::Result<Option<LitStr>> {
    let reason = input.parse()?;
    input.parse::<Option<Token![,]>>()?;
    Ok(reason)
}

fn parse_matches(input: ParseStream) -> syn::Result<(Expr, TokenStream)> {
    let scrutinee = operand(input)?;
    input.parse::<Token![,]>()?;
    let pattern = Pat::parse_multi_with_leading_vert(input)?;
    let keyword: Option<Token![if]> = input.parse()?;
    let guard = keyword.map(|_| operand(input)).transpose()?;
    input.parse::<Option<Token![,]>>()?;
    Ok((scrutinee, quote!(#pattern #keyword #guard)))
}
