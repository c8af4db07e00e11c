//! `#[clock(rate = least..=greatest)]`

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::{Attribute, BinOp, Error, Expr, Lit, LitFloat, RangeLimits, Result};

const USAGE: &str = "write the range of a clock's rate as in `#[clock(rate = 0.9..=1.1)]`";

pub fn is_ours(attr: &Attribute) -> bool {
    attr.path().is_ident("clock")
}

/// The rate of a field, as an expression of the IR's type for it.
pub fn of(attrs: &[Attribute]) -> Result<TokenStream> {
    let mut rate = None;
    for attr in attrs.iter().filter(|attr| is_ours(attr)) {
        let tokens = attr.meta.require_list().map_err(|_| Error::new_spanned(attr, USAGE))?;
        let parser = syn::meta::parser(|meta| {
            if !meta.path.is_ident("rate") || rate.is_some() {
                return Err(meta.error(USAGE));
            }
            let (least, greatest) = match meta.value()?.parse()? {
                Expr::Range(syn::ExprRange {
                    start: Some(a),
                    limits: RangeLimits::Closed(_),
                    end: Some(b),
                    ..
                }) => (exact(&a)?, exact(&b)?),
                other => return Err(Error::new_spanned(other, USAGE)),
            };
            rate = Some(quote!(__q::rate(#least, #greatest)));
            Ok(())
        });
        parser.parse2(tokens.tokens.clone())?;
        rate.as_ref().ok_or_else(|| Error::new_spanned(attr, USAGE))?;
    }
    Ok(crate::body::optional(rate))
}

/// A constant expression as a `Time`, in which neither a decimal nor a division rounds.
fn exact(expr: &Expr) -> Result<TokenStream> {
    Ok(match expr {
        Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
            exact(expr)?
        }
        Expr::Lit(syn::ExprLit { lit: Lit::Float(decimal), .. }) => fraction(decimal)?,
        Expr::Binary(syn::ExprBinary {
            left,
            op: op @ (BinOp::Add(_) | BinOp::Sub(_) | BinOp::Mul(_) | BinOp::Div(_)),
            right,
            ..
        }) => {
            let (left, right) = (exact(left)?, exact(right)?);
            quote!((#left #op #right))
        }
        _ => quote_spanned!(expr.span()=> ::quorate::Time::from(#expr)),
    })
}

fn fraction(decimal: &LitFloat) -> Result<TokenStream> {
    let parts = decimal.base10_digits().split_once('.').and_then(|(whole, places)| {
        let numerator: i64 = format!("{whole}{places}").parse().ok()?;
        Some((numerator, 10i64.checked_pow(places.len().try_into().ok()?)?))
    });
    let (numerator, denominator) = parts.ok_or_else(|| {
        Error::new_spanned(decimal, "write a rate with up to 18 digits and no exponent")
    })?;
    Ok(quote!(::quorate::Time::ratio(#numerator, #denominator)))
}
