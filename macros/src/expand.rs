//! What `#[protocol]` generates: the compiled code, its description, and the tests.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Expr, FnArg, Ident, ImplItem, Item, ItemMod, Pat, ReturnType, Token};

use crate::body::{Body, near, optional, span_of, text_of};
use crate::call_graph::{self, Facts};
use crate::data::{doc, type_of};
use crate::errors::Errors;
use crate::module::{self, Function, Module, Passing, Piece, Role};
use crate::options::{self, Options};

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
    let checks = module::take(&mut item.attrs, "check").into_iter();
    let checks: Vec<_> =
        checks.filter_map(|tokens| errors.keep(parse_check.parse2(tokens))).collect();
    let module = Module::parse(&item, &mut errors);
    for name in
        checks.iter().map(|check| &check.options).chain([&options]).flat_map(|o| &o.expected)
    {
        let is_it = |f: &Function| {
            matches!(f.role, Role::Invariant(_)) && f.sig.ident.unraw() == name.unraw()
        };
        if name != "no_panic" && !module.functions.iter().any(is_it) {
            errors.add(name, "this protocol has no property of this name");
        }
    }
    let variations: Vec<_> =
        checks.iter().filter_map(|check| variation(&item, check, &mut errors)).collect();
    let contents = contents(&item, &module, &mut errors);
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

fn wrap(item: &ItemMod, name: &Ident, contents: TokenStream) -> TokenStream {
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
    let contents = contents(&copy, &Module::parse(&copy, repeated), repeated);
    let module = wrap(&copy, &variation_name(&item.ident, check), contents);
    Some(quote!(#[doc(hidden)] #[allow(warnings, clippy::all)] #module))
}

fn contents(item: &ItemMod, module: &Module, errors: &mut Errors) -> TokenStream {
    let (mut functions, facts): (Vec<_>, Vec<_>) =
        module.functions.iter().map(|f| compiled(f, module, errors)).unzip();
    call_graph::check(module, &facts, errors);
    let mut description = TokenStream::new();
    if errors.is_empty() {
        for (tokens, function) in functions.iter_mut().zip(&module.functions) {
            tokens.extend(describe(function, module));
        }
        let descriptions = module.functions.iter().map(|function| {
            let (owner, describer) = (function.owner.iter(), describer(function));
            quote!(#(<#owner>::)* #describer())
        });
        let (name, doc, state) = (item.ident.unraw().to_string(), doc(&item.attrs), &module.state);
        description = quote! {
            #[doc(hidden)]
            pub(super) fn __quorate_syntax() -> ::quorate::__private::syntax::Module {
                let state = <#state as ::quorate::__private::Data>::ty();
                ::quorate::__private::syntax::Module { name: #name, doc: #doc, state, functions: ::std::vec![#(#descriptions),*] }
            }
        };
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

/// The function as it is compiled, with its `try_` form.
fn compiled(function: &Function, module: &Module, errors: &mut Errors) -> (TokenStream, Facts) {
    let Function { attrs, vis, sig, .. } = function;
    let mut body = Body::new(false, &module.functions, errors);
    for input in &mut sig.inputs.clone() {
        if let FnArg::Typed(typed) = input {
            body.pattern(&mut typed.pat);
        }
    }
    let mut block = function.block.clone();
    body.block(&mut block);
    let attempt = attempt(function);
    (quote!(#(#attrs)* #vis #sig #block #attempt), body.facts)
}

fn attempt(function: &Function) -> Option<TokenStream> {
    let Function { vis, sig, .. } = function;
    let name = &sig.ident;
    let typed = sig
        .inputs
        .iter()
        .filter_map(|input| if let FnArg::Typed(typed) = input { Some(typed) } else { None });
    let (arguments, types): (Vec<_>, Vec<_>) = (typed.enumerate())
        .map(|(position, typed)| match &*typed.pat {
            Pat::Ident(binding) => (binding.ident.clone(), &typed.ty),
            _ => (format_ident!("argument{position}"), &typed.ty),
        })
        .unzip();
    let step = quote!(::quorate::__private::step);
    let (receiver, call) = match (&function.role, function.receiver()) {
        (Role::Init, None) if function.owner.is_some() => {
            (quote!(), quote!(#step::attempt(|| Self::#name(#(#arguments),*))))
        }
        (Role::Action(_), Some(Passing::Mutable)) => (
            quote!(&mut self,),
            quote!(#step::transact(self, |__state| Self::#name(__state, #(#arguments),*))),
        ),
        _ => return None,
    };
    let (attempt, result) = (
        format_ident!("try_{}", name, span = proc_macro2::Span::call_site()),
        result_type(function),
    );
    let doc =
        format!("Like `{name}`, but if a `require!` refuses, says which and changes nothing.");
    Some(quote! {
        #[doc = #doc]
        #[allow(unused, clippy::too_many_arguments)]
        #vis fn #attempt(#receiver #(#arguments: #types),*) -> ::core::result::Result<#result, ::quorate::Disabled> {
            #call
        }
    })
}

fn result_type(function: &Function) -> syn::Type {
    match &function.sig.output {
        ReturnType::Type(_, ty) => (**ty).clone(),
        ReturnType::Default => syn::parse_quote!(()),
    }
}

fn describer(function: &Function) -> Ident {
    format_ident!("__quorate_fn_{}", function.sig.ident, span = proc_macro2::Span::call_site())
}

/// A function that returns the description of `function`. It holds the twin.
fn describe(function: &Function, module: &Module) -> TokenStream {
    let repeated = &mut Errors::default();
    let mut body = Body::new(true, &module.functions, repeated);
    let (mut params, mut declarations) = (Vec::new(), Vec::new());
    for input in &function.sig.inputs {
        let (passing, ty) = module::passing(input);
        let reference = match passing {
            Passing::Value => quote!(),
            Passing::Shared => quote!(&),
            Passing::Mutable => quote!(&mut),
        };
        let (pattern, written) = match input {
            FnArg::Typed(typed) => {
                let mut written = (*typed.pat).clone();
                (body.pattern(&mut written), written.to_token_stream())
            }
            FnArg::Receiver(syn::Receiver { mutability, self_token, .. }) => {
                let mode = if mutability.is_some() { quote!(Mut) } else { quote!(Plain) };
                let inner = quote!(::std::boxed::Box::new(__q::syntax::Pattern::Wild));
                let name = Ident::new("__self", self_token.span);
                (
                    quote!(__q::syntax::Pattern::Bind { name: "self", mode: __q::syntax::Binding::#mode, inner: #inner }),
                    quote!(#mutability #name),
                )
            }
        };
        declarations.push(quote!(let #written: #reference #ty = __q::any();));
        let (ty, passing) = (type_of(&ty), format_ident!("{}", format!("{passing:?}")));
        params.push(quote!(__q::syntax::Param { pattern: #pattern, ty: #ty, passing: __q::syntax::Passing::#passing }));
    }
    let mut twin = function.block.clone();
    let description = body.block(&mut twin);
    let (slots, describer, ident) = (&body.slots, describer(function), &function.sig.ident);
    let path = if function.owner.is_some() { quote!(Self::#ident) } else { quote!(self::#ident) };
    let (name, doc, span) = (function.name(), doc(&function.attrs), span_of(ident));
    let (role, is_method, written_result) =
        (role(function), function.receiver().is_some(), result_type(function));
    let result = type_of(&module::referent(&written_result).1);
    quote! {
        #[doc(hidden)]
        #[allow(warnings, unused, clippy::all, clippy::pedantic, clippy::nursery)]
        fn #describer() -> ::quorate::__private::syntax::Function {
            use ::quorate::__private as __q;
            #(let #slots = __q::slot();)*
            let _ = || -> #written_result { #(#declarations)* #twin };
            __q::syntax::Function {
                name: #name,
                identity: ::core::any::type_name_of_val(&#path),
                doc: #doc,
                span: #span,
                role: __q::syntax::Role::#role,
                is_method: #is_method,
                params: ::std::vec![#(#params),*],
                result: #result,
                body: #description,
            }
        }
    }
}

/// The role, with a bridge from the IR's values to the compiled function.
fn role(function: &Function) -> TokenStream {
    let ident = &function.sig.ident;
    let arguments = function.sig.inputs.iter().enumerate().map(|(position, input)| {
        let (passing, ty) = module::passing(input);
        let is_state = position < 2 && matches!(function.role, Role::Invariant(_));
        let ty = if is_state { quote_spanned!(near(input)=> Self) } else { ty.to_token_stream() };
        let value =
            quote_spanned!(near(input)=> <#ty as __q::Data>::from_value(&__values[#position]));
        match passing {
            Passing::Value => value,
            Passing::Shared => quote_spanned!(near(input)=> &#value),
            Passing::Mutable => quote!(&mut __state),
        }
    });
    let call = quote_spanned!(near(ident)=> Self::#ident(#(#arguments),*));
    let negation = function.is_sought().then(|| quote!(!));
    let yielding = |ty: TokenStream| quote!(|__values| { let __result: #ty = #call; __q::Data::to_value(&#negation __result) });
    match &function.role {
        Role::Definition => quote!(Definition),
        Role::Init => {
            let native = yielding(quote!(Self));
            quote!(Init(#native))
        }
        Role::Action(options) => {
            let may_never_fire = options.has("may_never_fire");
            quote!(Action {
                may_never_fire: #may_never_fire,
                native: |__values| {
                    let mut __state = <Self as __q::Data>::from_value(&__values[0]);
                    #call;
                    __q::Data::to_value(&__state)
                },
            })
        }
        Role::Invariant(options) => {
            let kind = if options.has("step") { quote!(Step) } else { quote!(State) };
            let (native, helper, options) =
                (yielding(quote!(::core::primitive::bool)), options.has("helper"), options.build());
            let is_sought = function.is_sought();
            quote!(Invariant { native: #native, kind: __q::ir::PropertyKind::#kind, helper: #helper, is_sought: #is_sought, options: #options })
        }
    }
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
