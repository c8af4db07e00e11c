//! Arguments of `init` and quorums that the user has fixed.

use quorate_dsl::ir::{Instance, Model, Sort, Ty, Value};
use quorate_dsl::options::{Engine, Options};

/// The sizes and the quorums that are fixed.
pub fn instance(sorts: &[Sort], options: &Options) -> Instance {
    let size =
        |sort: &Sort| Some((*sort, options.sizes.iter().find(|(name, _)| name == sort.name)?.1));
    Instance {
        sizes: sorts.iter().filter_map(size).collect(),
        quorums: options.pins.families.clone(),
    }
}

pub fn validate(model: &Model, options: &Options) -> Result<(), String> {
    let (pins, sorts) = (&options.pins, model.sorts());
    if pins.is_empty() {
        return Ok(());
    } else if options.engine != Some(Engine::Explore) {
        return Err("only the explorer takes pins".into());
    }
    let instance = instance(&sorts, options);
    if let Some(sort) = sorts.iter().find(|sort| !instance.sizes.contains_key(sort)) {
        return Err(format!("`{}` needs a size", sort.name));
    } else if let Some(sort) =
        pins.families.keys().find(|sort| !model.types().contains(&Ty::Quorum(**sort)))
    {
        return Err(format!("the protocol has no quorums of `{}`", sort.name));
    } else if !instance.is_legal() {
        return Err("a family needs quorums within the sort's size, of which every two meet".into());
    }
    for (name, (ty, value)) in &pins.arguments {
        let param = model.init.params.iter().find(|param| *param.name == **name);
        let param = param.ok_or(format!("`{}` has no argument `{name}`", model.init.name))?;
        if param.ty != *ty {
            return Err(format!("the type of `{name}` is `{}`, and not `{ty}`", param.ty));
        } else if ty.any(|ty| matches!(ty, Ty::Quorum(sort) if !pins.families.contains_key(sort))) {
            return Err(format!("`{name}` holds a quorum, so the family needs a pin too"));
        } else if has_limit(ty, value) {
            return Err(format!(
                "`{name}` holds a limit of `Int` or `Nat`, which have none in a proof"
            ));
        } else if !instance.admits(ty, value) {
            return Err(format!("`{name}` is not a value at these sizes"));
        }
    }
    Ok(())
}

fn has_limit(ty: &Ty, value: &Value) -> bool {
    let mut found = false;
    value.walk(ty, &mut |_, part| found |= matches!(part, Value::Int(i128::MIN | i128::MAX)));
    found
}
