//! Calls of functions and methods, and the closures that they take.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Expr, Pat};

use super::pattern::{constructor, is_capitalised};
use super::{Body, Position, Surroundings, bare, helper, located, near, node, optional, span_of};
use crate::call_graph::{Call, Callee};
use crate::data::type_of;
use crate::signatures::STANDARD_METHODS;

/// The methods that start an iterator.
pub const SOURCES: [&str; 8] =
    ["iter", "into_iter", "keys", "values", "values_mut", "union", "intersection", "difference"];
const ADAPTERS: [&str; 5] = ["filter", "map", "filter_map", "copied", "cloned"];
const CONSUMERS: [&str; 5] = ["all", "any", "collect", "max", "min"];

/// The other built-in methods, with the number of arguments that come before their closures.
const METHODS: &[(&[&str], usize)] = &[
    (&["retain", "remove_where", "insert_where", "then", "count"], 0),
    (
        &[
            "is_some_and",
            "is_none_or",
            "unwrap_or_else",
            "or_else",
            "map_or_else",
            "map",
            "and_then",
            "filter",
        ],
        0,
    ),
    (&["map_or"], 1),
    (
        &[
            "contains",
            "insert",
            "remove",
            "clear",
            "extend",
            "is_empty",
            "is_subset",
            "is_superset",
            "is_disjoint",
        ],
        usize::MAX,
    ),
    (
        &[
            "between",
            "is_next",
            "clone",
            "max",
            "min",
            "then_some",
            "reset",
            "elapsed",
            "total",
            "shift",
        ],
        usize::MAX,
    ),
    (
        &[
            "is_some",
            "is_none",
            "unwrap",
            "expect",
            "unwrap_or",
            "or",
            "take",
            "replace",
            "as_ref",
            "copied",
            "cloned",
        ],
        usize::MAX,
    ),
    (&["abs_diff", "unsigned_abs", "checked_sub", "saturating_sub"], usize::MAX),
    (&FIXED_WIDTH, usize::MAX),
];
const FIXED_WIDTH: [&str; 4] = ["checked_add", "saturating_add", "wrapping_add", "wrapping_sub"];

const UNCONSUMED: &str = "end an iterator where it starts, with `all`, `any`, `collect` to a `Set`, `max`, `min`, `extend` or `for`";
const EXTREME: &str = "`max` and `min` of an iterator cannot be reached from a property, a closure or a loop: say it with `all` and `any`";

impl Body<'_> {
    pub(super) fn call(&mut self, expr: &mut Expr, position: Position) -> TokenStream {
        let Expr::Call(call) = expr else { unreachable!("the caller matched a call") };
        let Expr::Path(callee) = bare(&call.func).clone() else {
            return self.refuse(&call.func, "call a function of the protocol by its name");
        };
        let segments: Vec<_> = callee.path.segments.iter().map(|segment| &segment.ident).collect();
        let last = segments[segments.len() - 1];
        let name = last.unraw().to_string();
        if is_capitalised(last) {
            let head = constructor(callee.qself.as_ref(), &callee.path);
            let names = (0..call.args.len()).map(|position| position.to_string());
            let fields: Vec<_> = call.args.iter_mut().map(|field| self.value(field)).collect();
            return quote!(Construct(#head, ::std::vec![#((#names, #fields)),*], ::core::option::Option::None));
        }
        let is_local = segments.len() == 1
            || is_capitalised(segments[segments.len() - 2])
            || *segments[0] == "self";
        let is_defined = is_local && self.functions.iter().any(|function| function.name() == name);
        let owner = segments
            .iter()
            .rev()
            .nth(1)
            .filter(|owner| is_capitalised(owner))
            .map(|owner| owner.to_string());
        let mut is_foreign = false;
        let mut arguments: Vec<_> = call.args.iter_mut().collect();
        let ours = match (name.as_str(), &mut arguments[..]) {
            ("forall" | "exists", [predicate]) if !is_defined => {
                let types = self.parameter_types(predicate);
                let (predicate, universal) = (self.closure(predicate, true), name == "forall");
                let function = format_ident!("{name}");
                self.insist(&mut call.func, quote!(::quorate::#function));
                return quote!(Quantify { universal: #universal, types: ::std::vec![#(#types),*], predicate: #predicate });
            }
            ("eventually" | "leads_to", sides) if !is_defined => {
                let always = quote!(Const(__q::ir::Ty::Bool, __q::ir::Value::Bool(true)));
                let start = (name == "eventually").then(|| node(&span_of(last), always));
                let sides: Vec<_> = start
                    .into_iter()
                    .chain(sides.iter_mut().map(|side| self.value(side)))
                    .collect();
                let function = format_ident!("{name}");
                self.insist(&mut call.func, quote!(::quorate::#function));
                self.facts.temporal.push(last.clone());
                return quote!(Tuple(::std::vec![#(#sides),*]));
            }
            ("from", [Expr::Array(members)]) => {
                let members: Vec<_> =
                    members.elems.iter_mut().map(|member| self.value(member)).collect();
                self.insist(&mut call.func, quote!(::core::convert::From::from));
                let ty = self.result_type(expr);
                return quote!(SetOf(::std::vec![#(#members),*], #ty));
            }
            ("from_fn", [entry]) if !is_defined => {
                let entry = self.closure(entry, true);
                let slot = self.tie(expr);
                let identity = helper(near(&callee), quote!(tabulator), quote!(#slot, #callee));
                return quote!(Call(#identity, ::std::vec![#entry], ::core::option::Option::Some(__q::type_of(#slot))));
            }
            ("all", []) if !is_defined && position != Position::Iterated => {
                return self.refuse(expr, UNCONSUMED);
            }
            ("all", []) if !is_defined => {
                self.insist(&mut call.func, quote!(::quorate::Finite::all));
                let slot = self.tie(expr);
                return quote!(All(__q::item_of(#slot)));
            }
            ("new" | "full", []) => true,
            _ if is_defined => self.functions.iter().all(|function| {
                function.name() != name
                    || owner.as_ref().is_some_and(|owner| {
                        owner != "Self" && function.owner_name().as_ref() != Some(owner)
                    })
            }),
            ("max" | "min", _) => {
                return self.refuse(callee, format!("write this as `a.{name}(b)`"));
            }
            ("ratio" | "units" | "at", _) if segments.len() > 1 => {
                return self.refuse(callee, "in a protocol, give a fixed time a name with `const`");
            }
            ("from" | "try_from", _) => {
                return self.refuse(callee, "in a protocol, widen an integer with `as`");
            }
            _ if callee.qself.is_none()
                && !segments.iter().any(|segment| is_capitalised(segment)) =>
            {
                let arguments: Vec<_> =
                    call.args.iter_mut().map(|a| self.expr(a, Position::Borrowed)).collect();
                let (item, identity) =
                    (crate::spec::item_of(&callee.path, quote!(IsSpec)), self.tie(&mut call.func));
                return quote!(Spec(#item, __q::identity_of(#identity), ::std::vec![#(#arguments),*]));
            }
            _ if owner.is_some() => {
                is_foreign = true;
                true
            }
            _ => {
                return self.refuse(callee, "a model can call only specs and the protocol's own functions: define this one inside it");
            }
        };
        let callee_kind = match &segments[..] {
            [.., owner, _] if *owner == "Self" => Callee::Own,
            [.., owner, _] if is_capitalised(owner) => Callee::Of(owner.to_string()),
            _ => Callee::Free,
        };
        self.facts.calls.push(Call {
            name,
            callee: callee_kind,
            repeated: self.surroundings.repeated,
        });
        let arguments: Vec<_> =
            call.args.iter_mut().map(|a| self.expr(a, Position::Borrowed)).collect();
        let identity = self.tie(&mut call.func);
        if is_foreign {
            let name = last.unraw().to_string();
            self.check(expr, quote!(constructed::<{ __q::method(#name) }, _>));
        }
        let ty = optional(ours.then(|| self.result_type(expr)));
        quote!(Call(__q::identity_of(#identity), ::std::vec![#(#arguments),*], #ty))
    }

    pub(super) fn method_call(&mut self, expr: &mut Expr, position: Position) -> TokenStream {
        let yields_iterator = self.is_iterator(expr);
        let Expr::MethodCall(call) = expr else { unreachable!("the caller matched a method call") };
        let name = call.method.unraw().to_string();
        let name = name.as_str();
        let on_iterator = self.is_iterator(&call.receiver);
        let on_range = matches!(bare(&call.receiver), Expr::Range(_));
        let builtin =
            METHODS.iter().find(|(names, _)| names.contains(&name)).map(|(_, plain)| *plain);
        let is_defined = !on_iterator
            && self.functions.iter().any(|f| f.name() == name && f.receiver().is_some());
        let plain_arguments = match builtin {
            _ if on_range && name == "contains" => usize::MAX,
            _ if on_iterator && (ADAPTERS.contains(&name) || CONSUMERS.contains(&name)) => 0,
            _ if !on_iterator && SOURCES.contains(&name) => usize::MAX,
            _ if is_defined => call
                .args
                .iter()
                .take_while(|argument| !matches!(argument, Expr::Closure(_)))
                .count(),
            Some(plain) if !on_iterator => plain,
            _ if !on_iterator && !STANDARD_METHODS.contains(&name) => usize::MAX,
            _ => return self.refuse(&call.method, unknown_method(name, on_iterator)),
        };
        let is_foreign =
            !on_iterator && !is_defined && builtin.is_none() && !SOURCES.contains(&name);
        if yields_iterator && position != Position::Iterated {
            return self.refuse(expr, UNCONSUMED);
        }
        if on_iterator && matches!(name, "max" | "min") {
            self.step_only(&call.method, EXTREME);
        }
        if is_defined {
            let on_self =
                matches!(bare(&call.receiver), Expr::Path(path) if path.path.is_ident("self"));
            let callee = if on_self {
                Callee::Own
            } else {
                Callee::Method { may_be_builtin: builtin.is_some() }
            };
            self.facts.calls.push(Call {
                name: name.into(),
                callee,
                repeated: self.surroundings.repeated,
            });
        }

        let receiver = self.expr(
            &mut call.receiver,
            if on_iterator { Position::Iterated } else { Position::Borrowed },
        );
        let mut arguments = Vec::new();
        for (index, argument) in call.args.iter_mut().enumerate() {
            match argument {
                Expr::Lit(text) if name == "expect" && matches!(text.lit, syn::Lit::Str(_)) => {}
                _ if index >= plain_arguments => {
                    let is_thunk = index == 0
                        && matches!(name, "then" | "or_else" | "unwrap_or_else" | "map_or_else");
                    arguments.push(self.closure(argument, !is_thunk));
                }
                _ if name == "extend" => arguments.push(self.expr(argument, Position::Iterated)),
                _ => arguments.push(self.expr(argument, Position::Borrowed)),
            }
        }
        if on_range && name == "contains" {
            call.args.iter_mut().for_each(|value| self.check(value, quote!(ordered)));
        } else if on_range {
            let range = bare(&call.receiver);
            *call.receiver = helper(near(range), quote!(range), quote!(#range));
        }
        if FIXED_WIDTH.contains(&name) && !is_defined {
            self.check(&mut call.receiver, quote!(fixed_width));
        }
        if is_foreign && self.is_twin {
            let (at, receiver) = (near(&call.method), &call.receiver);
            let probe = if name == "len" {
                quote!(measured)
            } else {
                quote!(receiver::<{ __q::method(#name) }, _>)
            };
            let probe = helper(at, probe, quote_spanned!(at=> &(#receiver)));
            *expr = helper(at, quote!(second), quote!(if __q::any() { #probe }, #call));
        }
        let ty = optional((on_iterator && name == "collect").then(|| self.result_type(expr)));
        if matches!(name, "max" | "min") {
            self.check(expr, quote!(ordered));
        }
        quote!(Method(#receiver, #name, ::std::vec![#(#arguments),*], #ty))
    }

    fn is_iterator(&self, expr: &Expr) -> bool {
        match bare(expr) {
            Expr::Range(_) => true,
            Expr::Call(call) => {
                matches!(bare(&call.func), Expr::Path(f) if f.path.segments.last().is_some_and(|s| s.ident == "all"))
                    && self.functions.iter().all(|function| function.name() != "all")
            }
            Expr::MethodCall(call) => {
                let is_among = |names: &[&str]| names.iter().any(|name| call.method == name);
                is_among(&SOURCES) || (is_among(&ADAPTERS) && self.is_iterator(&call.receiver))
            }
            _ => false,
        }
    }

    /// A closure, or the name of a function, which becomes one.
    fn closure(&mut self, expr: &mut Expr, takes_argument: bool) -> TokenStream {
        let span = span_of(&*expr);
        if let Expr::Path(function) = expr {
            let argument = takes_argument.then(|| quote!(__argument));
            *expr = syn::parse_quote_spanned!(near(&*function)=> |#argument| #function(#argument));
        }
        let Expr::Closure(closure) = expr else { return self.refuse(expr, "write a closure here") };
        if let Some(keyword) = closure.capture {
            self.errors.add(keyword, "a closure of a protocol borrows its variables: drop `move`");
        }
        self.within(Surroundings { repeated: true, outside_loop: None }, |this| {
            let params: Vec<_> =
                closure.inputs.iter_mut().map(|param| this.pattern(param)).collect();
            let body = this.value(&mut closure.body);
            node(&span, quote!(Closure(::std::vec![#(#params),*], #body)))
        })
    }

    fn parameter_types(&mut self, predicate: &Expr) -> Vec<TokenStream> {
        const UNTYPED: &str =
            "a quantifier takes a closure with typed parameters, as in `|n: Node|`";
        let Expr::Closure(closure) = predicate else {
            return vec![self.refuse(predicate, UNTYPED)];
        };
        let ty = |param: &Pat| match param {
            Pat::Type(typed) => type_of(&typed.ty),
            _ => self.refuse(param, UNTYPED),
        };
        closure.inputs.iter().map(ty).collect()
    }

    fn result_type(&mut self, expr: &mut Expr) -> TokenStream {
        let at = near(&*expr);
        let slot = self.tie(expr);
        let ty = helper(at, quote!(type_of), quote!(#slot));
        quote!(#ty)
    }

    /// Makes rustc confirm that a name has not been shadowed.
    fn insist(&self, callee: &mut Expr, ours: TokenStream) {
        if self.is_twin {
            let at = near(&*callee);
            let ours = located(ours, at);
            *callee = helper(at, quote!(same_function), quote!(#callee, #ours));
        }
    }
}

fn unknown_method(name: &str, on_iterator: bool) -> String {
    match name {
        "len" | "count" | "sum" => format!(
            "a protocol cannot `{name}` a set of any size: use `is_quorum`, `is_empty`, or a counter of your own"
        ),
        _ if on_iterator => format!(
            "an iterator of a protocol has no `{name}`: use {}, and end with {}. To pick a member, take it as an argument",
            ADAPTERS.join(", "),
            CONSUMERS.join(", "),
        ),
        _ => format!(
            "`{name}` is neither built in nor a method of this protocol: define it inside the protocol"
        ),
    }
}
