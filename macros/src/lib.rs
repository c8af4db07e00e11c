//! Quorate's attributes. Use them through the `quorate` crate, which documents them.

mod actions;
mod body;
mod call_graph;
mod data;
mod errors;
mod expand;
mod fragments;
mod function;
mod liveness;
mod module;
mod options;
mod rate;
mod rounds;
mod signatures;
mod spec;
mod theory;

use proc_macro::TokenStream;
use quote::quote;

#[proc_macro_attribute]
pub fn protocol(options: TokenStream, item: TokenStream) -> TokenStream {
    expand::protocol(options.into(), item.into()).into()
}

#[proc_macro_attribute]
pub fn theory(options: TokenStream, item: TokenStream) -> TokenStream {
    theory::expand(options.into(), item.into()).into()
}

#[proc_macro_attribute]
pub fn sort(options: TokenStream, item: TokenStream) -> TokenStream {
    let expanded = syn::parse(item).and_then(|item| data::sort(options.into(), &item));
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

#[proc_macro_attribute]
pub fn data(options: TokenStream, item: TokenStream) -> TokenStream {
    let expanded = syn::parse(item).and_then(|item| data::data(options.into(), item, false));
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

#[proc_macro_attribute]
pub fn spec(options: TokenStream, item: TokenStream) -> TokenStream {
    spec::expand(options.into(), item.into(), false).into()
}

#[proc_macro_attribute]
pub fn lemma(options: TokenStream, item: TokenStream) -> TokenStream {
    spec::expand(options.into(), item.into(), true).into()
}

macro_rules! inside_protocols {
    ($($name:ident: $place:literal;)*) => {$(
        #[proc_macro_attribute]
        pub fn $name(_: TokenStream, item: TokenStream) -> TokenStream {
            let message = concat!("`#[", stringify!($name), "]` belongs ", $place);
            let item = proc_macro2::TokenStream::from(item);
            quote!(::core::compile_error!(#message); #item).into()
        }
    )*};
}

inside_protocols! {
    axiom: "on a method of a `#[theory]` module";
    check: "on a module, below its `#[protocol]`";
    state: "on a struct of a `#[protocol]` module";
    init: "on a function of a `#[protocol]` module";
    action: "on a method of a `#[protocol]` module";
    invariant: "on a method of a `#[protocol]` module";
    time_passes_while: "on a method of a `#[protocol]` module";
    urgent: "on a method of a `#[protocol]` module";
    process: "on a struct of a `#[protocol]` module";
    params: "on a struct of a `#[protocol]` module";
    send: "on a method of a `#[protocol]` module";
    round: "on a method of a `#[protocol]` module";
    liveness: "on a function of a `#[protocol]` module";
    good_round: "on a function of a `#[protocol]` module";
    reachable: "on a method of a `#[protocol]` module";
}
