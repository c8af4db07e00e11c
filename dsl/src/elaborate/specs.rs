//! Specs and lemmas, which are declared outside the model that refers to them.

use std::cell::RefCell;
use std::sync::Arc;

use super::{Context, ModelError, Result, routine, routine_of};
use crate::ir::{
    Compiled, DataKind, Expr, Kind, Local, Native, Property, PropertyKind, Routine, Spec, Ty,
};
use crate::registry::Protocol;
use crate::syntax::{Function, Module, Node, Role};

/// Those that have been met so far.
pub type Specs = RefCell<Vec<Arc<Spec>>>;

impl Context<'_> {
    pub(super) fn call_spec(
        &mut self,
        item: &Protocol,
        identity: &str,
        arguments: &[Node],
    ) -> Result<Expr> {
        let module = (item.syntax)();
        let function = &module.functions[0];
        if function.identity != identity {
            return self
                .error(format!("`{identity}` hides the spec `{}`: rename one", function.identity));
        }
        let Some(spec) = declare(&module, self.specs)? else {
            return self.invoke(function, None, arguments);
        };
        let arguments =
            arguments.iter().map(|argument| self.frozen(argument)).collect::<Result<_>>()?;
        Ok(Expr::new(Kind::Call(Arc::downgrade(&spec), arguments), spec.result.clone()))
    }
}

/// The spec that the module holds, unless it has no measure.
fn declare(module: &Module, specs: &Specs) -> Result<Option<Arc<Spec>>> {
    let function = &module.functions[0];
    let Role::Spec(native, Some(measure)) = &function.role else { return Ok(None) };
    if let Some(known) = specs.borrow().iter().find(|spec| spec.path == function.identity) {
        return Ok(Some(known.clone()));
    }
    let spec = Arc::new(Spec::new(function.identity, function.result.clone()));
    specs.borrow_mut().push(spec.clone());
    let definition = routine(module, specs, function, *native, 0)?;
    let decreasing = routine_of(module, specs, function, measure, *native, 0)?.body;

    let is_integer = |ty: &Ty| matches!(ty, Ty::Int(_));
    let parts = decreasing
        .ty
        .as_data()
        .filter(|data| data.kind == DataKind::Tuple)
        .map_or(&[][..], |_| decreasing.ty.fields());
    let (mut has_sorts, mut calls) = (false, false);
    definition.body.walk(&mut |expr| {
        let bound = expr.kind.binder().map(|binder| &binder.local.ty);
        has_sorts |= bound
            .into_iter()
            .chain([&expr.ty])
            .any(|ty| ty.any(|part| matches!(part, Ty::Sort(_))));
    });
    decreasing.walk(&mut |expr| calls |= matches!(*expr.kind, Kind::Call(..)));
    let (span, message) = if has_sorts {
        (function.span, "a spec with `decreases` cannot speak of a sort")
    } else if calls
        || !(is_integer(&decreasing.ty)
            || (!parts.is_empty() && parts.iter().all(|part| is_integer(&part.ty))))
    {
        (
            measure.span,
            "a measure is an integer or a tuple of them, and calls no spec that has a measure",
        )
    } else {
        spec.definition.set((definition, decreasing)).expect("it is defined once");
        return Ok(Some(spec));
    };
    Err(ModelError { span, message: message.into() })
}

/// The routine of a spec's own model.
pub fn own(module: &Module, specs: &Specs, function: &Function, native: Native) -> Result<Routine> {
    declare(module, specs)?.map_or_else(
        || routine(module, specs, function, native, 0),
        |spec| Ok(spec.routine().clone()),
    )
}

/// That the state, which is the lemma's result, is true.
pub fn truth_of(lemma: &Routine) -> Property {
    let body = Expr::test(Kind::Local(Local::STATE));
    let routine = Routine {
        params: vec![],
        borrowed: vec![],
        body,
        native: Some(Compiled::new(|state| state[0].clone())),
        ..lemma.clone()
    };
    Property::new(routine, PropertyKind::State)
}

/// Adds the lemmas that `user` uses. `chain` has the paths of those that lead to it.
pub fn used(
    user: &Protocol,
    specs: &Specs,
    chain: &mut Vec<&'static str>,
    lemmas: &mut Vec<(&'static Protocol, Routine)>,
) -> Result<()> {
    for lemma in (user.options)().uses {
        let module = (lemma.syntax)();
        let function = &module.functions[0];
        let Role::Lemma(native) = function.role else {
            unreachable!("rustc has seen that it is a lemma")
        };
        let refuse = |message| Err(ModelError { span: function.span, message });
        let is_circular = chain.contains(&lemma.path);
        chain.push(lemma.path);
        if is_circular {
            return refuse(format!(
                "lemmas cannot use each other in a circle: {}",
                chain.join(" → ")
            ));
        } else if function.params.iter().any(|param| param.ty.has_collections()) {
            return refuse(format!(
                "`{}` takes a collection, so it cannot be used: it would be a fact about all sets",
                function.name
            ));
        } else if lemmas.iter().all(|(known, _)| *known != lemma) {
            used(lemma, specs, chain, lemmas)?;
            lemmas.push((lemma, routine(&module, specs, function, native, 0)?));
        }
        chain.pop();
    }
    Ok(())
}
