//! What `#[protocol]` generates: the compiled code, its description, and the tests.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::VisitMut;
use syn::{Expr, Ident, ImplItem, Item, ItemMod, Token};

use crate::body::{optional, text_of};
use crate::data::doc;
use crate::errors::Errors;
use crate::fragments::Ungroup;
use crate::function::{compiled, describe};
use crate::module::{self, Function, Module, Piece, Role};
use crate::options::{self, Options};
use crate::rounds::Group;
use crate::{actions, call_graph, theory};

struct Check {
    name: Ident,
    options: Options,
}

pub fn protocol(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut item = match syn::parse2::<ItemMod>(item.clone()) {
        Ok(module) if module.content.is_some() => module,
        _ => {
            let error = syn::Error::new_spanned(
                &item,
                "`#[protocol]` goes on a module with a body, as in `mod name { … }`",
            );
            return error.into_compile_error();
        }
    };
    let mut errors = Errors::default();
    let options = errors.keep(Options::parse(options, options::PROTOCOL)).unwrap_or_default();
    Ungroup.visit_item_mod_mut(&mut item);
    let checks = module::take(&mut item.attrs, "check").into_iter();
    let checks: Vec<_> =
        checks.filter_map(|tokens| errors.keep(parse_check.parse2(tokens))).collect();
    let module = Module::parse(&item, false, &mut errors);
    for name in
        checks.iter().map(|check| &check.options).chain([&options]).flat_map(|o| &o.expected)
    {
        let is_it = |f: &Function| {
            matches!(f.role, Role::Invariant(_) | Role::Liveness(_))
                && f.sig.ident.unraw() == name.unraw()
        };
        if ["no_panic", "no_deadlock", "together"].iter().all(|built_in| name != built_in)
            && !module.functions.iter().any(is_it)
        {
            errors.add(name, "this protocol has no property of this name");
        }
    }
    let variations: Vec<_> =
        checks.iter().filter_map(|check| variation(&item, check, &mut errors)).collect();
    let contents = contents(&item, &module, true, &mut errors);
    if !errors.is_empty() {
        let stub = wrap(&item, &item.ident, contents);
        return quote!(#errors #[allow(warnings)] #stub);
    }
    let registration = register(&item.ident, &options, &checks);
    let main = wrap(&item, &item.ident, quote!(#contents #registration));
    quote!(#main #(#variations)*)
}

fn parse_check(input: ParseStream) -> syn::Result<Check> {
    let name: Ident = input.parse()?;
    if name == "protocol" || !(input.is_empty() || input.peek(Token![,])) {
        return Err(syn::Error::new_spanned(
            name,
            "a check starts with a name of its own, as in `#[check(small, sizes(Node = 2))]`",
        ));
    }
    input.parse::<Option<Token![,]>>()?;
    Ok(Check {
        name,
        options: Options::parse(input.parse()?, &[options::PROTOCOL, &["set"]].concat())?,
    })
}

pub fn wrap(item: &ItemMod, name: &Ident, contents: TokenStream) -> TokenStream {
    let (inner, outer): (Vec<_>, Vec<_>) =
        item.attrs.iter().partition(|a| matches!(a.style, syn::AttrStyle::Inner(_)));
    let vis = &item.vis;
    quote! {
        #(#outer)*
        #[allow(clippy::new_without_default)]
        #vis mod #name { #(#inner)* #contents }
    }
}

fn variation_name(module: &Ident, check: &Check) -> Ident {
    format_ident!("__{}_{}", module, check.name)
}

/// A copy of the module with other constants, so that a run is replayed on code that has them.
fn variation(item: &ItemMod, check: &Check, errors: &mut Errors) -> Option<TokenStream> {
    check.options.overrides.first()?;
    let mut copy = item.clone();
    let items = &mut copy.content.as_mut()?.1;
    items.retain(|item| !matches!(item, Item::Fn(f) if module::is_test(f)));
    for (name, value) in &check.options.overrides {
        let mut constants: Vec<&mut Expr> = Vec::new();
        for item in items.iter_mut() {
            match item {
                Item::Const(constant) if constant.ident == *name => {
                    constants.push(&mut constant.expr)
                }
                Item::Impl(block) => {
                    constants.extend(block.items.iter_mut().filter_map(|item| match item {
                        ImplItem::Const(constant) if constant.ident == *name => {
                            Some(&mut constant.expr)
                        }
                        _ => None,
                    }))
                }
                _ => {}
            }
        }
        match &mut constants[..] {
            [constant] => **constant = value.clone(),
            _ => errors.add(name, "`set` needs exactly one `const` of this name in the protocol"),
        }
    }
    // The original reports every mistake that the two share.
    let repeated = &mut Errors::default();
    let contents = contents(&copy, &Module::parse(&copy, false, repeated), false, repeated);
    let module = wrap(&copy, &variation_name(&item.ident, check), contents);
    Some(quote!(#[doc(hidden)] #[allow(warnings, clippy::all)] #module))
}

/// `is_main` says that it is a protocol, and not a theory or a copy for a check.
pub fn contents(
    item: &ItemMod,
    module: &Module,
    is_main: bool,
    errors: &mut Errors,
) -> TokenStream {
    let (mut functions, facts): (Vec<_>, Vec<_>) =
        module.functions.iter().map(|f| compiled(f, module, errors)).unzip();
    call_graph::check(module, &facts, errors);
    let is_registered = is_main && errors.is_empty() && !module.is_round_based;
    let mut description = theory::homes(module, errors.is_empty(), is_registered);
    for (tokens, function) in
        functions.iter_mut().zip(&module.functions).filter(|_| errors.is_empty())
    {
        tokens.extend(describe(function, module));
    }
    let state = module.types.iter().find(|ty| Some(&ty.ident) == module.state.as_ref());
    description
        .extend(state.filter(|_| is_registered).map(|state| actions::enumeration(module, state)));
    if errors.is_empty() && !module.is_theory {
        let (name, doc, state) = (item.ident.unraw().to_string(), doc(&item.attrs), &module.state);
        let group = optional(module.group.as_ref().map(Group::describe));
        description.extend(quote! {
            #[doc(hidden)]
            pub(super) fn __quorate_syntax() -> ::quorate::__private::syntax::Module {
                let state = <#state as ::quorate::__private::Data>::ty();
                ::quorate::__private::syntax::Module { name: #name, doc: #doc, state, group: #group, functions: __quorate_functions() }
            }

            impl ::quorate::Timed for #state {
                fn syntax() -> ::quorate::__private::syntax::Module {
                    __quorate_syntax()
                }
            }
        });
    }
    let pieces = module.items.iter().map(|piece| match piece {
        Piece::Verbatim(tokens) => tokens.clone(),
        Piece::Function(index) => functions[*index].clone(),
        Piece::Impl(block, indices) => {
            let mut block = block.clone();
            block
                .items
                .extend(indices.iter().map(|&index| ImplItem::Verbatim(functions[index].clone())));
            block.to_token_stream()
        }
    });
    quote!(#(#pieces)* #description)
}

/// A static, an entry in the registry and a test, for the protocol and for each check.
fn register(module: &Ident, options: &Options, checks: &[Check]) -> TokenStream {
    let (mut statics, mut tests) = (Vec::new(), Vec::new());
    for check in [None].into_iter().chain(checks.iter().map(Some)) {
        let test = check.map_or(format_ident!("protocol"), |check| check.name.clone());
        let name = format_ident!("{}", test.unraw().to_string().to_uppercase());
        let overrides = check.iter().flat_map(|check| &check.options.overrides);
        let overrides: Vec<_> =
            overrides.map(|(name, value)| format!("{name} = {}", text_of(value))).collect();
        let home = check
            .filter(|_| !overrides.is_empty())
            .map(|check| variation_name(module, check))
            .into_iter();
        let base = options.build();
        let options = check.map_or(base.clone(), |check| {
            let own = check.options.build();
            quote!((#own).over(&#base))
        });
        let label = optional(check.map(|check| check.name.unraw().to_string()));
        statics.push(quote! {
            /// This model and its options, for checking it from code.
            pub static #name: ::quorate::Protocol = ::quorate::Protocol {
                path: ::core::module_path!(),
                check: #label,
                overrides: &[#(#overrides),*],
                package_dir: ::core::env!("CARGO_MANIFEST_DIR"),
                options: { #[allow(unused, clippy::all)] fn __options() -> ::quorate::__private::options::Options { #options } __options },
                syntax: #(super::#home::)* __quorate_syntax,
            };
            ::quorate::__private::inventory::submit!(::quorate::__private::Entry(&#name));
        });
        tests.push(quote!(#[test] fn #test() { ::quorate::__verify!(&super::#name); }));
    }
    quote!(#(#statics)* #[cfg(test)] mod verify { #(#tests)* })
}
