//! The actions of a protocol as an enum, by which an implementation is driven.

use heck::ToUpperCamelCase;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::visit_mut::VisitMut;
use syn::{DeriveInput, Type};

use crate::function::arguments;
use crate::module::{Module, Role, referent};

/// In the enum, `Self` would name the enum.
struct Named<'a>(&'a Ident);

impl VisitMut for Named<'_> {
    fn visit_ident_mut(&mut self, name: &mut Ident) {
        if name == "Self" {
            *name = self.0.clone();
        }
    }
}

pub fn enumeration(
    module: &Module,
    DeriveInput { vis, ident: state, .. }: &DeriveInput,
) -> TokenStream {
    let (mut variants, mut arms, mut taken) = (Vec::new(), Vec::new(), vec![String::from("Self")]);
    for action in
        module.functions.iter().filter(|function| matches!(function.role, Role::Action(_)))
    {
        let (name, mut variant) = (action.name(), action.name().to_upper_camel_case());
        while taken.contains(&variant) || !variant.starts_with(char::is_alphabetic) {
            variant.insert(0, 'X');
        }
        let (variant, (fields, types)) =
            (format_ident!("{}", taken.push_mut(variant)), arguments(action));
        let mut types: Vec<Type> = types.into_iter().map(|ty| referent(ty).1).collect();
        types.iter_mut().for_each(|ty| Named(state).visit_type_mut(ty));
        let (doc, positions) = (format!("A call of `{name}`."), 0..fields.len());
        let payload = (!fields.is_empty()).then(|| quote!({ #(#fields: #types),* }));
        variants.push(quote!(#[doc = #doc] #variant #payload));
        arms.push(quote!(#name => Self::Action::#variant {
            #(#fields: ::quorate::__private::Data::from_value(&_arguments[#positions])),*
        },));
    }
    let name = format_ident!("{}Action", state);
    let doc = format!("An action of [`{state}`] with its arguments.");
    quote! {
        #[doc = #doc]
        #[derive(::core::clone::Clone, ::core::fmt::Debug, ::core::cmp::PartialEq)]
        #[allow(warnings, missing_docs, clippy::all)]
        #vis enum #name { #(#variants),* }

        #[allow(warnings, clippy::all)]
        impl ::quorate::Modelled for #state {
            type Action = #name;

            fn protocol() -> &'static ::quorate::Protocol {
                &PROTOCOL
            }

            fn action(name: &str, _arguments: &[::quorate::__private::ir::Value]) -> ::core::option::Option<#name> {
                ::core::option::Option::Some(match name { #(#arms)* _ => return ::core::option::Option::None })
            }
        }
    }
}
