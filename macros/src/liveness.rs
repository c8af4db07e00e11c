//! The shapes of liveness properties, and of the good rounds that they name.

use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::visit::Visit;
use syn::{Expr, Ident, LitInt, Stmt, Token};

use crate::errors::Errors;
use crate::module::{Function, Module, Role};

pub const ENDING: &str =
    "a `#[liveness]` function ends in `eventually(…)` or `leads_to(…, …)`, which go nowhere else";

pub struct GoodRound {
    pub number: u32,
    pub is_uniform: bool,
}

impl Default for GoodRound {
    fn default() -> Self {
        Self { number: 1, is_uniform: false }
    }
}

impl GoodRound {
    /// `2, uniform`, with either or both left out.
    pub fn parse(tokens: TokenStream) -> syn::Result<Self> {
        let parse = |input: ParseStream| {
            let number = input.parse::<Option<LitInt>>()?.map_or(Ok(1), |n| n.base10_parse())?;
            input.parse::<Option<Token![,]>>()?;
            let is_uniform = !input.is_empty();
            if is_uniform && !input.parse::<Ident>().is_ok_and(|key| key == "uniform") {
                return Err(input.error("write `#[good_round(2, uniform)]`, or a part of that"));
            }
            Ok(Self { number, is_uniform })
        };
        parse.parse2(tokens)
    }
}

/// `first, [second, third]`: each name, with whether it comes straight after the one before.
pub fn after(input: ParseStream) -> syn::Result<Vec<(Ident, bool)>> {
    let stretch = |input: ParseStream| {
        if !input.peek(syn::token::Bracket) {
            return Ok(vec![input.parse()?]);
        }
        let names;
        syn::bracketed!(names in input);
        Ok(Vec::from_iter(names.parse_terminated(Ident::parse_any, Token![,])?))
    };
    let stretches = input.parse_terminated(stretch, Token![,])?.into_iter();
    Ok(stretches.flat_map(|names| names.into_iter().zip(0..).map(|(n, at)| (n, at > 0))).collect())
}

impl Function {
    /// The name that its last expression calls, if it is a liveness property.
    pub fn ending(&self) -> Option<&Ident> {
        let (Role::Liveness(_), Some(Stmt::Expr(Expr::Call(call), None))) =
            (&self.role, self.block.stmts.last())
        else {
            return None;
        };
        let Expr::Path(callee) = &*call.func else { return None };
        let name = &callee.path.segments.last()?.ident;
        (name == "eventually" || name == "leads_to").then_some(name)
    }
}

struct Returns<'a>(&'a mut Errors);

impl Visit<'_> for Returns<'_> {
    fn visit_expr_return(&mut self, expr: &syn::ExprReturn) {
        self.0.add(expr, ENDING);
    }

    fn visit_expr_closure(&mut self, _: &syn::ExprClosure) {}
}

impl Module {
    pub fn check_liveness(&self, errors: &mut Errors) {
        let rounds = self.functions.iter().filter(|own| matches!(own.role, Role::Round(_))).count();
        for function in &self.functions {
            match &function.role {
                Role::GoodRound(good) if !(1..=rounds).contains(&(good.number as usize)) => errors
                    .add(&function.sig.ident, format!("there is no `#[round({})]`", good.number)),
                Role::Liveness(options) => {
                    Returns(errors).visit_block(&function.block);
                    let is_ours = |name: &Ident| self.functions.iter().all(|f| *name != f.name());
                    if !function.ending().is_some_and(is_ours) {
                        errors.add(&function.sig.ident, ENDING);
                    }
                    for (name, _) in &options.after {
                        let is_it = |own: &Function| {
                            matches!(own.role, Role::GoodRound(_)) && name.unraw() == own.name()
                        };
                        if !self.functions.iter().any(is_it) {
                            errors.add(name, "this protocol has no `#[good_round]` of this name");
                        }
                    }
                }
                _ => {}
            }
        }
    }
}
