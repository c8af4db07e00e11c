//! Types from other protocols and from theories: their functions, and their axioms.

use std::rc::Rc;

use super::{Context, ModelError, Operand, Result};
use crate::ir::{
    Binder, Compiled, Domain, Expr, IntTy, Kind, Local, Model, Native, Projection, Quantifier, Ty,
};
use crate::lang::step;
use crate::syntax::{Function, Role};

const AXIOMS: &str = "the arguments meet the axioms of their types";

/// The functions of the module that declares the type.
fn functions(ty: &Ty) -> Vec<Function> {
    ty.as_data().and_then(|data| data.home).map_or(Vec::new(), |home| (home.functions)())
}

fn axioms(ty: &Ty) -> impl Iterator<Item = (Function, Native)> {
    functions(ty).into_iter().filter_map(move |function| match function.role {
        Role::Axiom(native) if function.params[0].ty == *ty => Some((function, native)),
        _ => None,
    })
}

impl Context<'_> {
    /// A function that has been met, or else one from the module of this type.
    pub(super) fn foreign(
        &mut self,
        ty: Option<&Ty>,
        is_it: impl Fn(&Function) -> bool,
    ) -> Option<Rc<Function>> {
        let find = |this: &Self| this.foreign.iter().find(|function| is_it(function)).cloned();
        find(self).or_else(|| {
            self.foreign.extend(functions(ty?).into_iter().map(Rc::new));
            find(self)
        })
    }

    /// Requires the axioms of the arguments, in the IR and in the compiled code.
    pub(super) fn assume_axioms(&mut self, params: &[Local], native: Native) -> Result<Compiled> {
        let mut natives = Vec::new();
        for param in params {
            param
                .ty
                .walk(&mut |ty| natives.extend(axioms(ty).map(|(_, native)| (ty.clone(), native))));
        }
        if natives.is_empty() {
            return Ok(Compiled::new(native));
        }
        for param in params {
            let lawful = self.repeatedly(|this| this.lawful(Expr::local(param)))?;
            self.emit(Kind::Require(lawful, AXIOMS));
        }
        let types: Vec<_> = params.iter().map(|param| param.ty.clone()).collect();
        Ok(Compiled::new(move |inputs| {
            for (ty, argument) in types.iter().zip(&inputs[inputs.len() - types.len()..]) {
                argument.walk(ty, &mut |ty, part| {
                    let mut own = natives.iter().filter(|(owner, _)| owner == ty);
                    if !own.all(|(_, axiom)| axiom(std::slice::from_ref(part)).as_bool()) {
                        step::refuse(AXIOMS, None);
                    }
                });
            }
            native(inputs)
        }))
    }

    fn lawful(&mut self, value: Expr) -> Result<Expr> {
        let ty = value.ty.clone();
        if !ty.any(|part| axioms(part).next().is_some()) {
            return Ok(Expr::bool(true));
        }
        let (key, domain) = match &ty {
            _ if ty.sequenced().is_some() => (Ty::Int(IntTy::NAT), value.clone().indices()),
            Ty::Set(member) => ((**member).clone(), Domain::Members(value.clone())),
            Ty::Map(key, _) => ((**key).clone(), Domain::All),
            _ => return self.lawful_data(value),
        };
        let local = self.fresh("_", &key);
        let body = self.lawful(match ty {
            Ty::Set(_) => Expr::local(&local),
            Ty::Map(..) => value.project(&Projection::Key(Expr::local(&local))),
            _ => value.item(Expr::local(&local)),
        })?;
        Ok(Expr::test(Kind::Quantify(Quantifier::Forall, Binder { local, domain }, body)))
    }

    fn lawful_data(&mut self, value: Expr) -> Result<Expr> {
        let mut all = Expr::bool(true);
        self.foreign.extend(functions(&value.ty).into_iter().map(Rc::new));
        for (axiom, _) in axioms(&value.ty) {
            all =
                all.and(self.sequence(|this| {
                    this.invoke(&axiom, Some(Operand::Value(value.clone())), &[])
                })?);
        }
        for (index, variant) in
            value.ty.as_data().iter().flat_map(|data| data.variants.iter().enumerate())
        {
            for at in 0..variant.fields.len() {
                let field = self.lawful(value.clone().project(&Projection::Field(index, at)))?;
                all = all.and(value.clone().is(index).implies(field));
            }
        }
        Ok(all)
    }
}

/// A part's conditions on time would otherwise be dropped without a word.
pub fn refuse_timed_parts(model: &Model) -> Result<()> {
    let is_timed = |ty: &Ty| {
        let is_condition =
            |function: &Function| matches!(function.role, Role::Deadline(_) | Role::Urgent(_));
        *ty != model.state && ty.protocol().is_some() && functions(ty).iter().any(is_condition)
    };
    if !model.state.any(is_timed) {
        return Ok(());
    }
    let message = "a protocol with `#[time_passes_while]` or `#[urgent]` cannot be a field of another: make it a `#[theory]`, and state those here";
    Err(ModelError { span: model.init.span, message: message.into() })
}
