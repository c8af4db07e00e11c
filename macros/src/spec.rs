//! `#[spec]` and `#[lemma]`. Each gets a module of its own name, by which others find it.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::visit::Visit;
use syn::visit_mut::VisitMut;
use syn::{Ident, ItemFn, Path};

use crate::body::near;
use crate::data::{doc, type_of};
use crate::errors::Errors;
use crate::fragments::Ungroup;
use crate::function::{compiled, describe, describer, result_type};
use crate::module::{self, Conditionals, Module, Passing, Role};
use crate::options::{self, Options};

/// The static of the spec or lemma at this path.
///
/// Any other function has no module, so the stand-in shows through and lacks the trait.
pub fn item_of(path: &Path, kind: TokenStream) -> TokenStream {
    let at = near(path);
    let kind: TokenStream =
        kind.into_iter().map(|mut token| (token.set_span(at), token).1).collect();
    quote_spanned!(at=> {
        #[allow(dead_code)]
        mod __named { pub struct __Item; }
        { use #path as __named; <__named::__Item as ::quorate::__private::#kind>::item() }
    })
}

pub fn expand(options: TokenStream, item: TokenStream, is_lemma: bool) -> TokenStream {
    let Ok(mut item) = syn::parse2::<ItemFn>(item.clone()) else {
        return syn::Error::new_spanned(item, "this attribute goes on a function")
            .into_compile_error();
    };
    Ungroup.visit_item_fn_mut(&mut item);
    let errors = &mut Errors::default();
    let options = errors
        .keep(Options::parse(options, if is_lemma { options::LEMMA } else { options::SPEC }))
        .unwrap_or_default();
    let (built, ident) = (options.build(), &item.sig.ident);
    let is_known = |name: &&Ident| {
        if is_lemma { *name == ident } else { *name == "terminates" || *name == "no_panic" }
    };
    for name in options.expected.iter().filter(|name| !is_known(name)) {
        errors.add(
            name,
            "a spec has the properties `terminates` and `no_panic`, and a lemma only itself",
        );
    }
    Conditionals(errors).visit_block(&item.block);
    let mut scope = Module::default();
    scope.define(
        None,
        item.attrs.clone(),
        item.vis.clone(),
        item.sig.clone(),
        (*item.block).clone(),
        errors,
    );
    let mut function = scope.functions.remove(0);
    function.role = if is_lemma { Role::Lemma } else { Role::Spec(options) };
    if function.receiver().is_some()
        || item.sig.inputs.iter().any(|input| module::passing(input).0 == Passing::Mutable)
    {
        errors.add(&item.sig.inputs, "a spec or a lemma is a free function, and takes no `&mut`");
    }
    let (code, facts) = compiled(&function, &scope, errors);
    facts.step_only.iter().for_each(|(tokens, message)| errors.add(tokens, message));
    if !errors.is_empty() {
        return quote!(#errors #[allow(warnings)] #code);
    }

    let (name, doc, vis, result) =
        (ident.unraw().to_string(), doc(&item.attrs), &item.vis, result_type(&function));
    let (description, describer, state) =
        (describe(&function, &scope), describer(&function), type_of(&result));
    let params = item.sig.inputs.iter().filter_map(|input| {
        if let syn::FnArg::Typed(typed) = input { Some((&*typed.ty, false)) } else { None }
    });
    let scalars = params.chain([(&result, true)]).filter(|_| function.measure().is_some());
    let scalars = scalars.map(|(ty, is_result)| quote_spanned!(near(ty)=> let _: &dyn __q::Scalar<#is_result> = &__q::any::<#ty>();));
    let (constant, kind) = if is_lemma { ("LEMMA", "IsLemma") } else { ("SPEC", "IsSpec") };
    let (constant, kind) = (format_ident!("{constant}"), format_ident!("{kind}"));
    quote! {
        #code

        #[doc(hidden)]
        #vis mod #ident {
            use ::quorate::__private as __q;

            pub struct __Item;

            pub static #constant: ::quorate::Protocol = ::quorate::Protocol {
                path: ::core::module_path!(),
                check: ::core::option::Option::None,
                overrides: &[],
                package_dir: ::core::env!("CARGO_MANIFEST_DIR"),
                options: <__Item as __q::Described>::options,
                syntax: <__Item as __q::Described>::syntax,
            };
            __q::inventory::submit!(__q::Entry(&#constant));

            impl __q::#kind for __Item {
                fn item() -> &'static ::quorate::Protocol { &#constant }
            }

            #[test]
            fn verify() { ::quorate::__verify!(&#constant); }
        }

        #[allow(unused, clippy::all)]
        impl ::quorate::__private::Described for #ident::__Item {
            fn options() -> ::quorate::__private::options::Options { #built }

            fn syntax() -> ::quorate::__private::syntax::Module {
                use ::quorate::__private as __q;
                #description
                let _ = || { #(#scalars)* };
                __q::syntax::Module { name: #name, doc: #doc, state: #state, group: ::core::option::Option::None, functions: ::std::vec![#describer()] }
            }
        }
    }
}
