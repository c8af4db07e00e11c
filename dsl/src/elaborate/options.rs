//! The methods of `Option`.

use super::{Context, Operand, Result};
use crate::ir::{Expr, Kind, Projection};
use crate::syntax::Node;

impl Context<'_> {
    pub(super) fn option_method(
        &mut self,
        receiver: Operand,
        name: &str,
        arguments: &[Node],
    ) -> Result<Option<Expr>> {
        if let ("take", []) | ("replace", [_]) = (name, arguments) {
            let place = self.place(receiver);
            let new = match arguments {
                [value] => self.frozen(value)?.some(),
                _ => Expr::new(Kind::Construct(0, vec![]), place.read().ty),
            };
            let old = self.freeze(place.read());
            self.emit(Kind::Assign(place, new));
            return Ok(Some(old));
        }
        let option = self.freeze(receiver.read());
        let is_some = option.clone().is(1);
        let inner = [option.clone().project(&Projection::Field(1, 0))];
        Ok(Some(match (name, arguments) {
            ("is_some", []) => is_some,
            ("is_none", []) => is_some.negate(),
            ("as_ref" | "copied" | "cloned", []) => option,
            ("unwrap" | "expect", []) => {
                self.panic_if(is_some.negate(), "`unwrap` or `expect` meets `None`");
                inner[0].clone()
            }
            ("is_some_and", [test]) => is_some.and(self.apply(test, &inner)?),
            ("is_none_or", [test]) => is_some.implies(self.apply(test, &inner)?),
            ("unwrap_or", [default]) => is_some.branch(inner[0].clone(), self.eager(default)?),
            ("unwrap_or_else", [default]) => {
                is_some.branch(inner[0].clone(), self.apply(default, &[])?)
            }
            ("or", [other]) => is_some.branch(option, self.eager(other)?),
            ("or_else", [other]) => is_some.branch(option, self.apply(other, &[])?),
            ("map_or", [default, image]) => {
                let default = self.eager(default)?;
                is_some.branch(self.apply(image, &inner)?, default)
            }
            ("map_or_else", [default, image]) => {
                is_some.branch(self.apply(image, &inner)?, self.apply(default, &[])?)
            }
            ("map", [image]) => or_none(is_some, self.apply(image, &inner)?.some()),
            ("and_then", [image]) => or_none(is_some, self.apply(image, &inner)?),
            ("filter", [test]) => or_none(is_some.and(self.apply(test, &inner)?), option),
            _ => return Ok(None),
        }))
    }

    /// An argument that is evaluated whether or not it is needed.
    fn eager(&mut self, argument: &Node) -> Result<Expr> {
        let value = self.value(argument)?;
        Ok(self.freeze(value))
    }
}

/// `if condition { option } else { None }`
pub(super) fn or_none(condition: Expr, option: Expr) -> Expr {
    let none = Expr::new(Kind::Construct(0, vec![]), option.ty.clone());
    condition.branch(option, none)
}
