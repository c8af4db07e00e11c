//! Whether each function of a module has the shape that its role needs.

use syn::ext::IdentExt;
use syn::{FnArg, Ident, ReceiverKind, ReturnType, Signature};

use crate::body;
use crate::errors::Errors;
use crate::module::{Module, Passing, Role, passing, referent};

/// A method of one of these names could lose to a standard trait's, so a call would be ambiguous.
pub const STANDARD_METHODS: [&str; 19] = [
    "clone",
    "clone_from",
    "clone_into",
    "to_owned",
    "into",
    "try_into",
    "max",
    "min",
    "clamp",
    "cmp",
    "partial_cmp",
    "eq",
    "ne",
    "lt",
    "le",
    "gt",
    "ge",
    "index",
    "to_value",
];

impl Module {
    pub fn check_roles(&mut self, module: &Ident, errors: &mut Errors) {
        for function in &self.functions {
            let is_test =
                function.receiver() == Some(Passing::Shared) && function.sig.inputs.len() == 1;
            let refusal = match function.role {
                Role::Axiom if !is_test || !self.is_theory => {
                    "an axiom is `fn(&self) -> bool`, in a `#[theory]`"
                }
                Role::Axiom
                    if self
                        .types
                        .iter()
                        .all(|ty| function.owner_name() != Some(ty.ident.to_string())) =>
                {
                    "an axiom goes in the theory that defines its type, and in an `impl` under the type's own name"
                }
                Role::Axiom | Role::Definition => continue,
                _ if self.is_theory => "a theory has only plain functions and axioms",
                Role::Invariant(_) | Role::Liveness(_) if function.name() == "no_panic" => {
                    "`no_panic` is built in: choose another name"
                }
                _ => continue,
            };
            errors.add(&function.sig.ident, refusal);
        }
        if self.is_theory {
            return self
                .state
                .iter()
                .for_each(|state| errors.add(state, "a theory has no state: make this `#[data]`"));
        }
        let Some(state) = &self.state.clone() else {
            return errors.add(module, "this protocol needs a struct marked `#[state]`");
        };
        if self.is_round_based {
            return self.check_rounds(module, state, errors);
        } else if let Some(group) = &self.group {
            errors.add(
                &group.name,
                "`#[params]` goes with a `#[process]`: make these fields of the state",
            );
        }
        let mut inits =
            self.functions.iter().filter(|function| matches!(function.role, Role::Init));
        if inits.next().is_none() {
            errors.add(module, "this protocol needs a function marked `#[init]`");
        }
        for extra in inits {
            errors.add(
                &extra.sig.ident,
                "a protocol has one `#[init]`: let an argument choose between the two",
            );
        }
        for function in &self.functions {
            let ways: Vec<_> = function.sig.inputs.iter().map(|input| passing(input).0).collect();
            let (fits, shape) = match &function.role {
                Role::Definition | Role::Axiom | Role::Spec(_) | Role::Lemma => continue,
                Role::Params | Role::Send | Role::Round(_) | Role::GoodRound(_) => {
                    errors.add(
                        &function.sig.ident,
                        "rounds need a struct marked `#[process]` in place of the `#[state]`",
                    );
                    continue;
                }
                Role::Init => (
                    function.receiver().is_none() && !ways.contains(&Passing::Mutable),
                    "`#[init]` is `fn(arguments…) -> Self`",
                ),
                Role::Action(_) => (
                    function.receiver() == Some(Passing::Mutable)
                        && !ways[1..].contains(&Passing::Mutable),
                    "an action is `fn(&mut self, arguments…)`",
                ),
                Role::Liveness(_) => (
                    function.receiver() == Some(Passing::Shared)
                        && !ways.contains(&Passing::Mutable),
                    "a liveness property is `fn(&self, arguments…) -> Temporal`",
                ),
                Role::Invariant(options) if options.has("step") => (
                    function.receiver().is_some() && ways == [Passing::Shared; 2],
                    "a step invariant is `fn(&self, next: &Self) -> bool`",
                ),
                Role::Invariant(options) if options.has("reachable") => (
                    function.receiver().is_some() && ways == [Passing::Shared],
                    "a reachable goal is `fn(&self) -> bool`, with `exists` in place of arguments",
                ),
                Role::Invariant(options)
                    if options.has("time_passes_while") || options.has("urgent") =>
                {
                    (
                        function.receiver().is_some() && ways == [Passing::Shared],
                        "a condition on time is `fn(&self) -> bool`, with a quantifier in place of arguments",
                    )
                }
                Role::Invariant(_) => (
                    function.receiver().is_some() && ways == [Passing::Shared],
                    "an invariant is `fn(&self) -> bool`, with `forall` in place of arguments",
                ),
            };
            if !fits || function.owner_name() != Some(state.to_string()) {
                errors.add(&function.sig, format!("{shape}, in `impl {state}`"));
            }
        }
    }
}

pub fn check_signature(sig: &Signature, errors: &mut Errors) {
    if !sig.generics.params.is_empty() {
        errors.add(&sig.generics, "a function of a protocol cannot be generic: name the types");
    }
    if sig.constness.is_some()
        || sig.asyncness.is_some()
        || sig.abi.is_some()
        || !matches!(sig.safety, syn::Safety::Default)
    {
        errors.add(sig, "a function of a protocol is a plain `fn`");
    }
    if let Some(FnArg::Receiver(receiver)) = sig.inputs.first() {
        if matches!(receiver.kind, ReceiverKind::Typed(..)) {
            errors.add(receiver, "write `self`, `&self` or `&mut self`");
        }
        if STANDARD_METHODS.iter().chain(&body::SOURCES).any(|name| sig.ident.unraw() == name) {
            errors.add(&sig.ident, "this is the name of a standard method: choose another");
        }
    }
    if let ReturnType::Type(_, result) = &sig.output
        && referent(result).0 == Passing::Mutable
    {
        errors.add(result, "a function of a protocol cannot return a `&mut`: return the key, and borrow at the caller");
    }
}
