//! One function, as it is compiled and as it is described.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{FnArg, Ident, Pat, ReturnType};

use crate::body::{Body, is_capitalised, near, optional, span_of};
use crate::call_graph::Facts;
use crate::data::{doc, type_of};
use crate::errors::Errors;
use crate::liveness::GoodRound;
use crate::module::{self, Function, Module, Passing, Role};

/// The function as it is compiled, with its `try_` form.
pub fn compiled(function: &Function, module: &Module, errors: &mut Errors) -> (TokenStream, Facts) {
    let Function { attrs, vis, sig, .. } = function;
    for name in arguments(function).0.iter().filter(|name| is_capitalised(name)) {
        errors.add(
            name,
            "in a protocol, a capital letter marks a constant: name this parameter in lower case",
        );
    }
    let mut body = Body::new(false, &module.functions, errors);
    for input in &mut sig.inputs.clone() {
        if let FnArg::Typed(typed) = input {
            body.pattern(&mut typed.pat);
        }
    }
    if let Some(measure) = function.measure() {
        body.value(&mut measure.clone());
    }
    let mut block = function.block.clone();
    body.block(&mut block);
    let attempt = attempt(function);
    (quote!(#(#attrs)* #vis #sig #block #attempt), body.facts)
}

/// A name for each argument besides `self`, and its type.
pub fn arguments(function: &Function) -> (Vec<Ident>, Vec<&syn::Type>) {
    let typed = function
        .sig
        .inputs
        .iter()
        .filter_map(|input| if let FnArg::Typed(typed) = input { Some(typed) } else { None });
    (typed.enumerate())
        .map(|(position, typed)| match &*typed.pat {
            Pat::Ident(binding) => (binding.ident.clone(), &*typed.ty),
            _ => (format_ident!("argument{position}"), &*typed.ty),
        })
        .unzip()
}

fn attempt(function: &Function) -> Option<TokenStream> {
    let Function { vis, sig, .. } = function;
    let (name, (arguments, types)) = (&sig.ident, arguments(function));
    let step = quote!(::quorate::__private::step);
    let (receiver, call) = match (&function.role, function.receiver()) {
        (Role::Init | Role::Params, None) if function.owner.is_some() => {
            (quote!(), quote!(#step::attempt(|| Self::#name(#(#arguments),*))))
        }
        (Role::Action(_) | Role::Round(_), Some(Passing::Mutable)) => (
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

pub fn result_type(function: &Function) -> syn::Type {
    match &function.sig.output {
        ReturnType::Type(_, ty) => (**ty).clone(),
        ReturnType::Default => syn::parse_quote!(()),
    }
}

pub fn describer(function: &Function) -> Ident {
    format_ident!("__quorate_fn_{}", function.sig.ident, span = proc_macro2::Span::call_site())
}

/// A function that returns the description of `function`. It holds the twin.
pub fn describe(function: &Function, module: &Module) -> TokenStream {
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
        if function.ending().is_some() && function.receiver().is_some() && !params.is_empty() {
            declarations.push(quote_spanned!(near(&ty)=> __q::finite::<#ty>();));
        }
        let (ty, passing) = (type_of(&ty), format_ident!("{}", format!("{passing:?}")));
        params.push(quote!(__q::syntax::Param { pattern: #pattern, ty: #ty, passing: __q::syntax::Passing::#passing }));
    }
    let mut decreasing = function.measure().cloned();
    let measure = optional(decreasing.as_mut().map(|measure| body.value(measure)));
    let decreasing = decreasing.iter();
    let mut twin = function.block.clone();
    let description = body.block(&mut twin);
    let (slots, describer, ident) = (&body.slots, describer(function), &function.sig.ident);
    let path = if function.owner.is_some() { quote!(Self::#ident) } else { quote!(#ident) };
    let (name, doc, span) = (function.name(), doc(&function.attrs), span_of(ident));
    let (role, is_method, written_result) =
        (role(function, module, measure), function.receiver().is_some(), result_type(function));
    let result = match function.role {
        Role::Liveness(_) => {
            type_of(&syn::parse_quote!((::core::primitive::bool, ::core::primitive::bool)))
        }
        _ => type_of(&module::referent(&written_result).1),
    };
    quote! {
        #[doc(hidden)]
        #[allow(warnings, unused, clippy::all, clippy::pedantic, clippy::nursery)]
        fn #describer() -> ::quorate::__private::syntax::Function {
            use ::quorate::__private as __q;
            #(let #slots = __q::slot();)*
            let _ = || -> #written_result { #(#declarations)* #(let _ = #decreasing;)* #twin };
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
fn role(function: &Function, module: &Module, measure: TokenStream) -> TokenStream {
    let ident = &function.sig.ident;
    let arguments = function.sig.inputs.iter().enumerate().map(|(position, input)| {
        let (passing, ty) = module::passing(input);
        let state = &module.state;
        let ty = match &function.role {
            Role::Invariant(_) | Role::Liveness(_) if position == 0 && function.owner.is_none() => {
                quote_spanned!(near(input)=> ::quorate::Counts<#state>)
            }
            Role::Invariant(options) if position <= usize::from(options.has("step")) => {
                quote_spanned!(near(input)=> Self)
            }
            _ => ty.to_token_stream(),
        };
        let value =
            quote_spanned!(near(input)=> <#ty as __q::Data>::from_value(&__values[#position]));
        match passing {
            Passing::Value => value,
            Passing::Shared => quote_spanned!(near(input)=> &#value),
            Passing::Mutable => quote!(&mut __state),
        }
    });
    let owner = function.owner.as_ref().map(|_| quote_spanned!(near(ident)=> Self::));
    let call = quote_spanned!(near(ident)=> #owner #ident(#(#arguments),*));
    let negation = function.is_sought().then(|| quote!(!));
    let yielding = |ty: TokenStream| quote!(|__values| { let __result: #ty = #call; __q::Data::to_value(&#negation __result) });
    let changing = quote!(|__values| {
        let mut __state = <Self as __q::Data>::from_value(&__values[0]);
        #call;
        __q::Data::to_value(&__state)
    });
    match &function.role {
        Role::Definition => quote!(Definition),
        Role::Spec(_) => {
            let native = yielding(result_type(function).to_token_stream());
            quote!(Spec(#native, #measure))
        }
        Role::Axiom => {
            let native = yielding(quote!(::core::primitive::bool));
            quote!(Axiom(#native))
        }
        Role::Lemma => {
            let native = yielding(quote!(::core::primitive::bool));
            quote!(Lemma(#native))
        }
        Role::Init => {
            let native = yielding(quote!(Self));
            quote!(Init(#native))
        }
        Role::Action(options) => {
            let may_never_fire = options.has("may_never_fire");
            let fairness = options.fairness.clone().unwrap_or(quote!(None));
            quote!(Action { may_never_fire: #may_never_fire, fairness: __q::ir::Fairness::#fairness, native: #changing })
        }
        Role::Liveness(options) => {
            let kind = if function.owner.is_some() { quote!(State) } else { quote!(Group) };
            let is_once = function.ending().is_some_and(|name| name == "eventually");
            let after = options.after.iter().map(|(name, is_adjacent)| {
                let name = name.unraw().to_string();
                quote!((#name, #is_adjacent))
            });
            let options = options.build();
            quote!(Liveness {
                native: |__values| { let __result: __q::Temporal = #call; __q::Data::to_value(&(__result.premise, __result.goal)) },
                kind: __q::ir::PropertyKind::#kind,
                is_once: #is_once,
                after: &[#(#after),*],
                options: ::std::boxed::Box::new(#options),
            })
        }
        Role::GoodRound(GoodRound { number, is_uniform }) => {
            let native = yielding(quote!(::core::primitive::bool));
            quote!(GoodRound { native: #native, number: #number, is_uniform: #is_uniform })
        }
        Role::Params => {
            let native = yielding(quote!(Self));
            quote!(Params(#native))
        }
        Role::Send => {
            let native = yielding(result_type(function).to_token_stream());
            quote!(Send(#native))
        }
        Role::Round(round) => {
            let (number, send) =
                (round.number.unwrap_or(1), round.sender(&module.functions).map(Function::name));
            quote!(Round { native: #changing, number: #number, send: #send })
        }
        Role::Invariant(options) if options.has("time_passes_while") || options.has("urgent") => {
            let native = yielding(quote!(::core::primitive::bool));
            if options.has("urgent") { quote!(Urgent(#native)) } else { quote!(Deadline(#native)) }
        }
        Role::Invariant(options) => {
            let kind = match function.owner {
                None => quote!(Group),
                _ if options.has("step") => quote!(Step),
                _ => quote!(State),
            };
            let (native, helper, options) =
                (yielding(quote!(::core::primitive::bool)), options.has("helper"), options.build());
            let is_sought = function.is_sought();
            quote!(Invariant { native: #native, kind: __q::ir::PropertyKind::#kind, helper: #helper, is_sought: #is_sought, options: ::std::boxed::Box::new(#options) })
        }
    }
}
