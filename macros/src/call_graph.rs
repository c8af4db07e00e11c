//! Rules about what may reach what.
//!
//! Without types, a call is known only by its name. Each rule therefore reports only what is
//! certain, and the IR's builder, which has the types, refuses what remains.

use proc_macro2::TokenStream;

use crate::errors::Errors;
use crate::module::{Function, Module, Passing, Role};

/// What one body does that the rules care about.
#[derive(Default)]
pub struct Facts {
    pub calls: Vec<Call>,
    /// Constructs that belong in a step, outside closures and loops, with what to say of each.
    pub step_only: Vec<(TokenStream, &'static str)>,
    /// Each call of `eventually` or `leads_to`, from the innermost and the first.
    pub temporal: Vec<syn::Ident>,
}

pub struct Call {
    pub name: String,
    pub callee: Callee,
    pub repeated: bool,
}

pub enum Callee {
    Free,
    /// `self.f()` or `Self::f()`.
    Own,
    Of(String),
    /// A method on something of unknown type, which may be a built-in one.
    Method {
        may_be_builtin: bool,
    },
}

pub fn check(module: &Module, facts: &[Facts], errors: &mut Errors) {
    let functions = &module.functions;
    let state = module.state.as_ref().map(ToString::to_string);
    let all = || 0..functions.len();
    let possible = |caller: usize, call: &Call| -> Vec<usize> {
        all().filter(|&f| may_call(&functions[caller], call, &functions[f])).collect()
    };
    let certain = |caller: usize, call: &Call| {
        let is_builtin = matches!(call.callee, Callee::Method { may_be_builtin: true });
        // A part from another module may have a method of the same name as the state's.
        let may_be_foreign = |f: usize| {
            matches!(call.callee, Callee::Method { .. }) && functions[f].owner_name() == state
        };
        Some(possible(caller, call))
            .filter(|callees| matches!(callees[..], [f] if !is_builtin && !may_be_foreign(f)))
            .unwrap_or_default()
    };
    let reach = |from: Vec<usize>, targets: &dyn Fn(usize, &Call) -> Vec<usize>| {
        let (mut reached, mut pending) = (vec![false; functions.len()], from);
        while let Some(f) = pending.pop() {
            if !std::mem::replace(&mut reached[f], true) {
                pending.extend(facts[f].calls.iter().flat_map(|call| targets(f, call)));
            }
        }
        reached
    };
    let callees = |f: usize, only_repeated: bool| -> Vec<usize> {
        let calls = facts[f].calls.iter().filter(|call| call.repeated || !only_repeated);
        calls.flat_map(|call| certain(f, call)).collect()
    };

    let properties = all().filter(|&f| {
        matches!(
            functions[f].role,
            Role::Invariant(_) | Role::Liveness(_) | Role::GoodRound(_) | Role::Axiom | Role::Send
        )
    });
    let outside_steps =
        reach(properties.chain(all().flat_map(|f| callees(f, true))).collect(), &certain);
    let in_actions = reach(
        all().filter(|&f| matches!(functions[f].role, Role::Action(_) | Role::Round(_))).collect(),
        &possible,
    );
    for (f, function) in functions.iter().enumerate() {
        let misplaced = facts[f].temporal.iter().rev().skip(function.ending().iter().len());
        misplaced.for_each(|name| errors.add(name, crate::liveness::ENDING));
        if outside_steps[f] {
            facts[f].step_only.iter().for_each(|(tokens, message)| errors.add(tokens, message));
        }
        if reach(callees(f, false), &certain)[f] {
            errors.add(
                &function.sig.ident,
                "a function of a protocol cannot be recursive: use a quantifier, a loop or a `#[spec]`",
            );
        }
        let changes_state = function.receiver() == Some(Passing::Mutable)
            && state.is_some()
            && function.owner_name() == state;
        if changes_state && !in_actions[f] && matches!(function.role, Role::Definition) {
            errors.add(
                &function.sig.ident,
                "this changes the state, but no step of the model does what it does: mark it `#[action]`, or call it from one",
            );
        }
    }
}

fn may_call(caller: &Function, call: &Call, callee: &Function) -> bool {
    callee.name() == call.name
        && match &call.callee {
            Callee::Free => callee.owner.is_none(),
            Callee::Own => callee.owner_name() == caller.owner_name(),
            Callee::Of(owner) => callee.owner_name().as_ref() == Some(owner),
            Callee::Method { .. } => callee.receiver().is_some(),
        }
}
