//! Quorate's attributes. Use them through the `quorate` crate.

mod actions;
mod body;
mod call_graph;
mod data;
mod errors;
mod expand;
mod function;
mod liveness;
mod module;
mod options;
mod rate;
mod rounds;
mod spec;
mod theory;

use proc_macro::TokenStream;
use quote::quote;

/// Marks a module as one model, and gives it a test that verifies it.
///
/// Options go in parentheses, as in `#[protocol(engine = updr, sizes(Node = 4))]`.
#[proc_macro_attribute]
pub fn protocol(options: TokenStream, item: TokenStream) -> TokenStream {
    expand::protocol(options.into(), item.into()).into()
}

/// Marks a module of types, functions and axioms that protocols of any crate can use. They may be generic.
#[proc_macro_attribute]
pub fn theory(options: TokenStream, item: TokenStream) -> TokenStream {
    theory::expand(options.into(), item.into()).into()
}

/// Makes a unit struct a non-empty set of any size. `#[sort(ordered)]` adds a total order.
#[proc_macro_attribute]
pub fn sort(options: TokenStream, item: TokenStream) -> TokenStream {
    let expanded = syn::parse(item).and_then(|item| data::sort(options.into(), &item));
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Makes a struct or an enum usable in protocols, and adds the standard derives.
#[proc_macro_attribute]
pub fn data(options: TokenStream, item: TokenStream) -> TokenStream {
    let expanded = syn::parse(item).and_then(|item| data::data(options.into(), item, false));
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Makes a pure function usable in protocols, lemmas and other specs, and gives it a test.
///
/// A recursive one needs a measure that each call lowers, as in `#[spec(decreases = n)]`.
#[proc_macro_attribute]
pub fn spec(options: TokenStream, item: TokenStream) -> TokenStream {
    spec::expand(options.into(), item.into(), false).into()
}

/// Claims that a function is true for all arguments, and gives it a test that proves it.
///
/// Its proof may rest on other lemmas, as in `#[lemma(uses(first, second))]`.
#[proc_macro_attribute]
pub fn lemma(options: TokenStream, item: TokenStream) -> TokenStream {
    spec::expand(options.into(), item.into(), true).into()
}

macro_rules! inside_protocols {
    ($($(#[$doc:meta])* $name:ident: $place:literal;)*) => {$(
        $(#[$doc])*
        #[proc_macro_attribute]
        pub fn $name(_: TokenStream, item: TokenStream) -> TokenStream {
            let message = concat!("`#[", stringify!($name), "]` belongs ", $place);
            let item = proc_macro2::TokenStream::from(item);
            quote!(::core::compile_error!(#message); #item).into()
        }
    )*};
}

inside_protocols! {
    /// Marks a method that is true of every value of its type that is an argument of `init` or of an action.
    axiom: "on a method of a `#[theory]` module";
    /// One more test of a protocol under other options: `#[check(name, options…)]`.
    check: "on a module, below its `#[protocol]`";
    /// Marks the struct that is the protocol's state.
    state: "on a struct of a `#[protocol]` module";
    /// Marks the function that builds an initial state, for any arguments that it accepts.
    init: "on a function of a `#[protocol]` module";
    /// Marks a method as one atomic step, for any arguments that it accepts.
    action: "on a method of a `#[protocol]` module";
    /// Marks a method that must be true in every reachable state, or with `step`, of every step.
    invariant: "on a method of a `#[protocol]` module";
    /// Marks a method that must be true at every instant. Time stops before it would become false.
    time_passes_while: "on a method of a `#[protocol]` module";
    /// Marks a method that is true in states where no time passes.
    urgent: "on a method of a `#[protocol]` module";
    /// Marks the struct that is the state of one of many processes, which run in lock-step rounds.
    process: "on a struct of a `#[protocol]` module";
    /// Marks the struct that holds the constants of a round-based protocol.
    params: "on a struct of a `#[protocol]` module";
    /// Marks the method that gives what a process sends to all.
    send: "on a method of a `#[protocol]` module";
    /// Marks the method that takes what a process has heard. `#[round(2, send = f)]` orders several.
    round: "on a method of a `#[protocol]` module";
    /// Marks a function that ends in `eventually(…)` or `leads_to(…)`, which must hold of every fair run.
    liveness: "on a function of a `#[protocol]` module";
    /// Marks a test of what each process hears in a round that a liveness property counts on.
    good_round: "on a function of a `#[protocol]` module";
    /// Marks a method that must be true in some reachable state.
    reachable: "on a method of a `#[protocol]` module";
}
