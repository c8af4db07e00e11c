//! Patterns. A name in lower case is taken for a binding, and rustc is made to confirm it.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Expr, Lit, Pat, Path, QSelf};

use super::{Body, near, optional};
use crate::data::member_name;

/// The struct or variant that a path names.
pub(super) fn constructor(qself: Option<&QSelf>, path: &Path) -> TokenStream {
    let path = syn::ExprPath { attrs: Vec::new(), qself: qself.cloned(), path: path.clone() };
    quote_spanned!(near(&path)=> ::quorate::__private::constructor(|__value| match __value {
        #path { .. } => true,
        _ => false,
    }))
}

pub fn is_capitalised(name: &syn::Ident) -> bool {
    name.unraw().to_string().starts_with(char::is_uppercase)
}

impl Body<'_> {
    pub fn pattern(&mut self, pattern: &mut Pat) -> TokenStream {
        let kind = match pattern {
            Pat::Paren(syn::PatParen { pat: inner, .. }) | Pat::Type(syn::PatType { pat: inner, .. }) => {
                return self.pattern(inner);
            }
            Pat::Wild(_) => quote!(Wild),
            Pat::Rest(_) => quote!(Rest),
            Pat::Ident(name) if is_capitalised(&name.ident) && name.subpat.is_none() => constant(&name.ident.clone().into()),
            Pat::Ident(binding) => {
                let name = binding.ident.unraw().to_string();
                let mode = match (binding.by_ref, binding.mutability) {
                    (Some(_), Some(_)) => quote!(RefMut),
                    (None, Some(_)) => quote!(Mut),
                    _ => quote!(Plain),
                };
                let inner = match &mut binding.subpat {
                    Some((_, inner)) => self.pattern(inner),
                    None => quote!(__q::syntax::Pattern::Wild),
                };
                if self.is_twin {
                    // With `@ _`, rustc refuses a name that is really a constant or a variant.
                    binding.subpat.get_or_insert_with(|| (Default::default(), syn::parse_quote!(_)));
                }
                self.variables.push(name.clone());
                self.distinguish(&mut binding.ident);
                quote!(Bind { name: #name, mode: __q::syntax::Binding::#mode, inner: ::std::boxed::Box::new(#inner) })
            }
            Pat::Path(path) if path.qself.is_none() => constant(&path.path),
            Pat::Lit(literal) => match &literal.lit {
                Lit::Bool(truth) => quote!(Const(__q::ir::Value::Bool(#truth))),
                Lit::Int(number) => quote!(Const(__q::ir::Value::Int(#number as ::core::primitive::i128))),
                _ => return self.refuse(pattern, "a protocol's literals are integers and booleans"),
            },
            Pat::Range(range) => {
                let excluded = i128::from(matches!(range.limits, syn::RangeLimits::HalfOpen(_)));
                let low = optional(range.start.as_deref().map(integer));
                let high = optional(range.end.as_deref().map(integer).map(|high| quote!(#high - #excluded)));
                quote!(Range(#low, #high))
            }
            Pat::Reference(reference) => {
                let inner = self.pattern(&mut reference.pat);
                quote!(Deref(::std::boxed::Box::new(#inner)))
            }
            Pat::Or(alternatives) => {
                let depth = self.variables.len();
                let parts = alternatives.cases.iter_mut().map(|case| {
                    // Each binds the same names.
                    self.variables.truncate(depth);
                    self.pattern(case)
                });
                quote!(Or(::std::vec![#(#parts),*]))
            }
            Pat::Tuple(tuple) => {
                let parts = self.patterns(&mut tuple.elems);
                quote!(Positional(::core::option::Option::None, #parts))
            }
            Pat::TupleStruct(tuple) => {
                let (head, parts) = (constructor(tuple.qself.as_ref(), &tuple.path), self.patterns(&mut tuple.elems));
                quote!(Positional(::core::option::Option::Some(#head), #parts))
            }
            Pat::Struct(structure) => {
                let head = constructor(structure.qself.as_ref(), &structure.path);
                let mut fields = Vec::new();
                for field in &mut structure.fields {
                    let (name, part) = (member_name(&field.member), self.pattern(&mut field.pat));
                    if self.is_twin {
                        field.colon_token.get_or_insert_default();
                    }
                    fields.push(quote!((#name, #part)));
                }
                quote!(Named(#head, ::std::vec![#(#fields),*]))
            }
            _ => return self.refuse(pattern, "a protocol cannot use this kind of pattern: match tuples, structs, variants and constants"),
        };
        quote!(__q::syntax::Pattern::#kind)
    }

    fn patterns<'p>(&mut self, patterns: impl IntoIterator<Item = &'p mut Pat>) -> TokenStream {
        let parts: Vec<_> = patterns.into_iter().map(|pattern| self.pattern(pattern)).collect();
        quote!(::std::vec![#(#parts),*])
    }
}

fn constant(path: &Path) -> TokenStream {
    let is_none =
        path.segments.last().is_some_and(|last| last.ident == "None" && last.arguments.is_none());
    if is_none {
        // `None` needs a type, and a variant of the user's may share its name.
        let head = constructor(None, path);
        return quote!(Positional(::core::option::Option::Some(#head), ::std::vec![]));
    }
    quote_spanned!(near(path)=> Const(::quorate::__private::Data::to_value(&#path)))
}

fn integer(bound: &Expr) -> TokenStream {
    match bound {
        Expr::Path(_) => quote!(__q::Data::to_value(&#bound).as_int()),
        _ => quote!((#bound as ::core::primitive::i128)),
    }
}
