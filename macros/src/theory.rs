//! `#[theory]`, and what lets one module call the methods of another's types.

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::VisitMut;
use syn::{DeriveInput, ItemMod};

use crate::data::bounded;
use crate::errors::Errors;
use crate::expand::{contents, wrap};
use crate::fragments::Ungroup;
use crate::function::describer;
use crate::module::{Function, Module};

pub fn expand(options: TokenStream, item: TokenStream) -> TokenStream {
    let Some(mut item) =
        syn::parse2::<ItemMod>(item.clone()).ok().filter(|item| item.content.is_some())
    else {
        return syn::Error::new_spanned(item, "`#[theory]` goes on a module with a body")
            .into_compile_error();
    };
    Ungroup.visit_item_mod_mut(&mut item);
    let mut errors = Errors::default();
    if !options.is_empty() {
        errors.add(options, "this attribute takes no options");
    }
    let module = Module::parse(&item, true, &mut errors);
    let module = wrap(&item, &item.ident, contents(&item, &module, false, &mut errors));
    quote!(#errors #module)
}

/// `is_described` is false after an error. `is_registered` says that the module has a `PROTOCOL`.
pub fn homes(module: &Module, is_described: bool, is_registered: bool) -> TokenStream {
    let described = || module.functions.iter().filter(move |_| is_described);
    let plain = described().filter(|function| !function.is_generic).map(|function| {
        let (owner, describer) = (function.owner.iter(), describer(function));
        quote!(#(<#owner>::)* #describer())
    });
    let home = |DeriveInput { ident, generics, .. }: &DeriveInput| {
        let generics = bounded(generics);
        let (parameters, arguments, bounds) = generics.split_for_impl();
        let is_own = |function: &&Function| function.owner_name() == Some(ident.to_string());
        let generic =
            described().filter(is_own).filter(|function| function.is_generic).map(describer);
        let names = module.functions.iter().filter(is_own).map(Function::name);
        let protocol =
            (is_registered && module.state.as_ref() == Some(ident)).then(|| quote!(&PROTOCOL));
        let protocol = crate::body::optional(protocol);
        quote! {
            impl #parameters __q::Housed for #ident #arguments #bounds {
                const HOME: __q::ir::Home = __q::ir::Home {
                    functions: || __quorate_functions().into_iter().chain([#(Self::#generic()),*]).collect(),
                    protocol: || #protocol,
                };
            }
            #(impl #parameters __q::HasMethod<{ __q::method(#names) }> for #ident #arguments #bounds {})*
        }
    };
    let homes = module.types.iter().map(home);
    quote! {
        #[allow(dead_code)]
        fn __quorate_functions() -> ::std::vec::Vec<::quorate::__private::syntax::Function> {
            ::std::vec![#(#plain),*]
        }

        const _: () = {
            use ::quorate::__private as __q;
            #(#homes)*
        };
    }
}
