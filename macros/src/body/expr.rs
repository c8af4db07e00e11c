//! Expressions other than calls and macros.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{BinOp, Expr, Ident, Lit, Pat, UnOp};

use super::{Body, Position, Surroundings, bare, helper, near, node, optional, span_of};
use crate::data::{member_name, type_of};

const LEAVES_LOOP: &str =
    "which turn leaves the loop would depend on the order: use `any` or `all`";

impl Body<'_> {
    pub fn value(&mut self, expr: &mut Expr) -> TokenStream {
        self.expr(expr, Position::Value)
    }

    pub(super) fn expr(&mut self, expr: &mut Expr, position: Position) -> TokenStream {
        let span = span_of(&*expr);
        let kind = match expr {
            Expr::Paren(syn::ExprParen { expr: inner, .. }) | Expr::Group(syn::ExprGroup { expr: inner, .. }) => {
                return self.expr(inner, position);
            }
            Expr::Block(block) if block.label.is_none() => return self.block(&mut block.block),
            Expr::Lit(_) | Expr::Unary(_) if is_literal(expr) => return self.constant(expr, &span),
            Expr::Path(path) => match path.path.get_ident().map(|name| name.unraw().to_string()) {
                Some(name) if path.qself.is_none() && self.variables.contains(&name) => {
                    self.distinguish(&mut path.path.segments[0].ident);
                    if self.is_twin && name == "self" {
                        *expr = Expr::Verbatim(Ident::new("__self", path.path.segments[0].ident.span()).to_token_stream());
                    }
                    quote!(Var(#name))
                }
                _ => return self.constant(expr, &span),
            },
            Expr::Tuple(tuple) => {
                let parts: Vec<_> = tuple.elems.iter_mut().map(|part| self.value(part)).collect();
                quote!(Tuple(::std::vec![#(#parts),*]))
            }
            Expr::Struct(literal) => self.structure(literal),
            Expr::Field(field) => {
                let (base, name) = (self.expr(&mut field.base, Position::Borrowed), member_name(&field.member));
                quote!(Field(#base, #name))
            }
            Expr::Index(index) => {
                let (map, key) = (self.value(&mut index.expr), self.value(&mut index.index));
                quote!(Index(#map, #key))
            }
            Expr::Reference(reference) if reference.mutability.is_some() && position != Position::Borrowed => {
                self.refuse(expr, "a `&mut` can be named by `let`, matched, or passed to a function: choose the key first, then borrow")
            }
            Expr::Reference(reference) => {
                let inner = self.value(&mut reference.expr);
                if reference.mutability.is_some() { quote!(BorrowMut(#inner)) } else { quote!(Borrow(#inner)) }
            }
            Expr::Unary(unary) => {
                let inner = self.expr(&mut unary.expr, Position::Borrowed);
                match unary.op {
                    UnOp::Not(_) => {
                        self.check(&mut unary.expr, quote!(logical));
                        quote!(Not(#inner))
                    }
                    UnOp::Neg(_) => {
                        *expr = helper(near(unary.op), quote!(arith::neg), bare(&unary.expr).to_token_stream());
                        quote!(Neg(#inner))
                    }
                    _ => quote!(Deref(#inner)),
                }
            }
            Expr::Binary(binary) => {
                let (kind, replacement) = self.binary(binary);
                if let Some(replacement) = replacement {
                    *expr = replacement;
                }
                kind
            }
            Expr::Assign(assign) => {
                self.check_target(&assign.left, matches!(bare(&assign.right), Expr::Lit(l) if matches!(l.lit, Lit::Bool(_))));
                let (value, target) = (self.value(&mut assign.right), self.value(&mut assign.left));
                quote!(Assign(::core::option::Option::None, #target, #value))
            }
            Expr::Cast(cast) => {
                let (inner, ty, target) = (self.value(&mut cast.expr), type_of(&cast.ty), &cast.ty);
                let (at, operand) = (near(cast.as_token), bare(&cast.expr));
                *expr = Expr::Verbatim(quote_spanned!(at=> ::quorate::__private::arith::Widen::<#target>::widen(#operand)));
                quote!(Cast(#inner, #ty))
            }
            Expr::If(branch) => {
                let (condition, then) = self.within(self.surroundings, |this| {
                    (this.value(&mut branch.cond), this.block(&mut branch.then_branch))
                });
                let otherwise = optional(branch.else_branch.as_mut().map(|(_, rest)| self.value(rest)));
                quote!(If(#condition, #then, #otherwise))
            }
            Expr::Let(test) => {
                let scrutinee = self.expr(&mut test.expr, Position::Borrowed);
                let pattern = self.pattern(&mut test.pat);
                quote!(Test(#pattern, #scrutinee))
            }
            Expr::Match(choice) => {
                let scrutinee = self.expr(&mut choice.expr, Position::Borrowed);
                let arms: Vec<_> = choice.arms.iter_mut().map(|arm| self.arm(arm)).collect();
                quote!(Match(#scrutinee, ::std::vec![#(#arms),*]))
            }
            Expr::ForLoop(repeat) if repeat.label.is_none() => {
                let source = self.expr(&mut repeat.expr, Position::Iterated);
                let inside = Surroundings { repeated: true, outside_loop: Some(self.variables.len()) };
                let (pattern, body) =
                    self.within(inside, |this| (this.pattern(&mut repeat.pat), this.block(&mut repeat.body)));
                quote!(For(#pattern, #source, #body))
            }
            Expr::Range(syn::ExprRange { start: Some(low), limits, end: Some(high), .. })
                if position == Position::Iterated =>
            {
                let inclusive = matches!(limits, syn::RangeLimits::Closed(_));
                let (low, high) = (self.value(low), self.value(high));
                quote!(Range { low: #low, high: #high, inclusive: #inclusive })
            }
            Expr::Continue(jump) if jump.label.is_none() => quote!(Continue),
            Expr::Return(_) | Expr::Try(_) if self.surroundings.outside_loop.is_some() => self.refuse(expr, LEAVES_LOOP),
            Expr::Return(exit) => {
                let value = optional(exit.expr.as_mut().map(|value| self.value(value)));
                quote!(Return(#value))
            }
            Expr::Try(attempt) => {
                let option = self.value(&mut attempt.expr);
                quote!(Try(#option))
            }
            Expr::Call(_) => self.call(expr, position),
            Expr::MethodCall(_) => self.method_call(expr, position),
            Expr::Macro(call) => {
                let Some((replacement, kind)) = self.macro_call(&call.mac) else { return quote!() };
                *expr = replacement;
                kind
            }
            _ => self.refuse(&*expr, advice(expr)),
        };
        node(&span, kind)
    }

    /// A literal or a path, whose value rustc supplies.
    fn constant(&mut self, expr: &mut Expr, span: &TokenStream) -> TokenStream {
        let value = expr.clone();
        if let Expr::Path(path) = &value
            && let [.., owner, last] = &path.path.segments.iter().collect::<Vec<_>>()[..]
            && (last.ident == "MAX" || last.ident == "MIN")
            && path.path.segments[0].ident != "Self"
            && !is_module(&owner.ident.to_string())
        {
            self.check(expr, quote!(fixed_width));
        }
        let slot = self.tie(expr);
        let constant = helper(near(&value), quote!(constant), quote!(#slot, #value));
        quote!(__q::syntax::Node::new(#span, #constant))
    }

    fn structure(&mut self, literal: &mut syn::ExprStruct) -> TokenStream {
        let constructor = super::pattern::constructor(literal.qself.as_ref(), &literal.path);
        let mut fields = Vec::new();
        for field in &mut literal.fields {
            let (name, value) = (member_name(&field.member), self.value(&mut field.expr));
            if self.is_twin {
                field.colon_token.get_or_insert_default();
            }
            fields.push(quote!((#name, #value)));
        }
        let base = optional(literal.rest.as_mut().map(|base| self.value(base)));
        quote!(Construct(#constructor, ::std::vec![#(#fields),*], #base))
    }

    fn arm(&mut self, arm: &mut syn::Arm) -> TokenStream {
        self.within(self.surroundings, |this| {
            let (pattern, guard) = match &mut arm.pat {
                Pat::Guard(guarded) => {
                    (this.pattern(&mut guarded.pat), Some(this.value(&mut guarded.guard)))
                }
                pattern => (this.pattern(pattern), None),
            };
            let (guard, body) = (optional(guard), this.value(&mut arm.body));
            arm.comma.get_or_insert_default();
            quote!(__q::syntax::Arm { pattern: #pattern, guard: #guard, body: #body })
        })
    }

    /// The description, and the expression that takes the operator's place if one does.
    fn binary(&mut self, binary: &mut syn::ExprBinary) -> (TokenStream, Option<Expr>) {
        let text = binary.op.to_token_stream().to_string();
        let compound = text.strip_suffix('=').filter(|rest| !["=", "!", "<", ">"].contains(rest));
        let symbol = compound.unwrap_or(&text);
        if compound.is_some() {
            self.check_target(&binary.left, false);
        }
        let (a, b) = (self.value(&mut binary.left), self.value(&mut binary.right));
        let (left, right, at) =
            (bare(&binary.left).clone(), bare(&binary.right).clone(), near(binary.op));
        let mut replacement = None;
        let op = match symbol {
            "&&" => quote!(And),
            "||" => quote!(Or),
            "+" | "-" | "*" | "/" | "%" => {
                let name = ["Add", "Sub", "Mul", "Div", "Rem"]
                    ["+-*/%".find(symbol).expect("just matched")];
                let function = format_ident!(
                    "{}{}",
                    name.to_lowercase(),
                    if compound.is_some() { "_assign" } else { "" }
                );
                let operands = if compound.is_some() {
                    quote_spanned!(at=> #right, &mut #left)
                } else {
                    quote!(#left, #right)
                };
                replacement = Some(helper(at, quote!(arith::#function), operands));
                let name = format_ident!("{name}");
                quote!(Arith(__q::ir::Arith::#name))
            }
            "&" | "|" | "^" => {
                if compound.is_none() {
                    self.check(&mut binary.left, quote!(logical));
                    self.check(&mut binary.right, quote!(logical));
                } else if self.is_twin {
                    replacement = Some(helper(
                        at,
                        quote!(logical_assign),
                        quote_spanned!(at=> #right, &mut #left),
                    ));
                }
                format_ident!(
                    "{}",
                    ["StrictAnd", "StrictOr", "Differs"]["&|^".find(symbol).expect("just matched")]
                )
                .to_token_stream()
            }
            "<<" | ">>" => {
                return (
                    self.refuse(binary.op, "a protocol has no shifts: multiply or divide"),
                    None,
                );
            }
            _ => {
                let by_order = !matches!(binary.op, BinOp::Eq(_) | BinOp::Ne(_));
                let function = if by_order { quote!(compare) } else { quote!(equal) };
                replacement = self
                    .is_twin
                    .then(|| helper(at, function, quote_spanned!(at=> &(#left), &(#right))));
                let name = match symbol {
                    "==" => quote!(Eq),
                    "<" => quote!(Lt),
                    "<=" => quote!(Le),
                    ">" => quote!(Gt),
                    _ => quote!(Ge),
                };
                if symbol == "!=" {
                    quote!(Differs)
                } else {
                    quote!(Compare(__q::ir::Compare::#name))
                }
            }
        };
        let op = quote!(__q::syntax::Binary::#op);
        let kind = match compound {
            Some(_) => quote!(Assign(::core::option::Option::Some(#op), #a, #b)),
            None => quote!(Binary(#op, #a, #b)),
        };
        (kind, replacement)
    }

    /// Refuses what cannot be assigned, and a loop's write that evidently depends on the order.
    fn check_target(&mut self, target: &Expr, is_flag: bool) {
        let mut base = bare(target);
        loop {
            base = match base {
                Expr::Field(field) => bare(&field.base),
                Expr::Unary(deref) => bare(&deref.expr),
                Expr::Index(_) => return,
                Expr::Path(path) => {
                    let name = path.path.get_ident().map(|name| name.unraw().to_string());
                    let declared =
                        self.variables.iter().rposition(|variable| Some(variable) == name.as_ref());
                    if !is_flag
                        && declared
                            .zip(self.surroundings.outside_loop)
                            .is_some_and(|(at, outer)| at < outer)
                    {
                        self.errors.add(target, "every turn of the loop writes this, so their order could matter: \
                            write to a map at the loop's element, insert into a set, or use `any`, `all` or `max`");
                    }
                    return;
                }
                _ => {
                    return self
                        .errors
                        .add(target, "assign to one variable, field or entry at a time");
                }
            };
        }
    }
}

pub(super) fn is_literal(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(literal) => matches!(literal.lit, Lit::Int(_) | Lit::Bool(_)),
        Expr::Unary(unary) => {
            matches!(unary.op, UnOp::Neg(_))
                && matches!(&*unary.expr, Expr::Lit(_))
                && is_literal(&unary.expr)
        }
        _ => false,
    }
}

fn advice(expr: &Expr) -> &'static str {
    match expr {
        Expr::While(_) | Expr::Loop(_) => {
            "a step cannot loop without bound: use `for` over a set, or make each turn an action"
        }
        Expr::Break(_) => LEAVES_LOOP,
        Expr::Block(_) | Expr::ForLoop(_) | Expr::Continue(_) => {
            "a protocol has no labels: use a function and `return`"
        }
        Expr::Closure(_) => {
            "write a closure where it is used, or make it a function of the protocol"
        }
        Expr::Array(_) | Expr::Repeat(_) => {
            "a protocol has no arrays: use a `Map`, a tuple or `Set::from([…])`"
        }
        Expr::Lit(_) => {
            "a protocol's literals are integers and booleans: for names use an enum or a `#[sort]`"
        }
        Expr::Range(_) => {
            "give a range both its ends, and use it at once with `for`, `all`, `any` or `contains`"
        }
        _ => {
            "a protocol cannot use this kind of expression: see the language reference for what it can"
        }
    }
}

/// By the conventions for names. Only the two widest integers matter among the types in lower case.
fn is_module(name: &str) -> bool {
    name.starts_with(char::is_lowercase) && !matches!(name, "i128" | "u128")
}
