//! Expressions that a `macro_rules!` has put into a protocol.

use syn::Expr;
use syn::visit_mut::{self, VisitMut};

/// rustc ignores the invisible brackets around a `$fragment` once an attribute has returned them, so that
/// `$sum * 2` would change its meaning. Without them, syn writes real ones where they are needed.
pub struct Ungroup;

impl VisitMut for Ungroup {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Group(group) = expr {
            *expr = std::mem::replace(&mut group.expr, Expr::PLACEHOLDER);
        }
    }
}
