//! The options of `#[protocol]`, `#[check]`, `#[action]` and `#[invariant]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Error, Expr, Ident, LitBool, LitInt, LitStr, Result, Token};

pub const PROTOCOL: &[&str] = &[
    "engine",
    "sizes",
    "expect",
    "properties",
    "certify",
    "no_certificate",
    "fuel",
    "frames",
    "depth",
    "effort",
    "generalizer",
    "cores",
    "helpers",
    "verbose",
    "log",
    "bound",
    "memory",
    "threads",
    "symmetry",
    "uses",
    "automation",
    "goal_seconds",
    "export",
    "time",
    "delays",
    "pairing",
    "rt_consistency",
    "deadlock",
    "delivery",
    "itf",
    "html",
    "tla",
    "tlc",
    "solver",
    "second_opinion",
    "interpolator",
    "interpolator_program",
];
pub const LEMMA: &[&str] = &[
    "uses",
    "expect",
    "certify",
    "no_certificate",
    "effort",
    "automation",
    "goal_seconds",
    "export",
];
pub const SPEC: &[&str] = &["decreases", "expect", "certify", "no_certificate", "effort"];
pub const INVARIANT: &[&str] = &["helper", "step", "engine", "sizes", "expect"];
pub const REACHABLE: &[&str] = &["engine", "sizes", "expect"];
pub const LIVENESS: &[&str] = &["after", "engine", "sizes", "expect", "no_certificate"];
pub const ACTION: &[&str] = &["may_never_fire", "fair"];

#[derive(Default)]
pub struct Options {
    /// Statements that fill in `__options`.
    settings: Vec<TokenStream>,
    given: Vec<String>,
    /// The properties that it names.
    pub expected: Vec<Ident>,
    pub overrides: Vec<(Ident, Expr)>,
    pub measure: Option<Expr>,
    pub after: Vec<(Ident, bool)>,
    pub fairness: Option<TokenStream>,
}

impl Options {
    pub fn parse(tokens: TokenStream, allowed: &[&str]) -> Result<Self> {
        let mut options = Self::default();
        syn::meta::parser(|meta| options.add(&meta, allowed)).parse2(tokens)?;
        Ok(options)
    }

    /// Records a flag that the attribute's own name stands for.
    pub fn with(mut self, flag: &str) -> Self {
        self.given.push(flag.into());
        self
    }

    pub fn has(&self, flag: &str) -> bool {
        self.given.iter().any(|given| given == flag)
    }

    /// An expression of the runtime's type for options.
    pub fn build(&self) -> TokenStream {
        let settings = &self.settings;
        quote!({
            use ::quorate::__private as __q;
            let mut __options = <__q::options::Options as ::core::default::Default>::default();
            #(#settings)*
            __options
        })
    }

    fn add(&mut self, meta: &ParseNestedMeta, allowed: &[&str]) -> Result<()> {
        let key = meta.path.require_ident()?;
        let name = key.to_string();
        if !allowed.contains(&name.as_str()) {
            return Err(meta.error(format!("unknown option: use one of {}", allowed.join(", "))));
        }
        if self.has(&name) && name != "expect" {
            return Err(meta.error("this option is given twice"));
        }
        self.given.push(name.clone());
        let value = match name.as_str() {
            "helper" | "step" | "may_never_fire" => return Ok(()),
            "expect" => return self.expect(meta),
            "fair" => {
                let strength = match meta.input.peek(Token![=]) {
                    true => word(meta, &["weak", "strong"])?,
                    false => format_ident!("Weak"),
                };
                self.fairness = Some(quote!(#strength));
                return Ok(());
            }
            "after" => {
                let list;
                syn::parenthesized!(list in meta.input);
                self.after = crate::liveness::after(&list)?;
                return Ok(());
            }
            "decreases" => {
                self.measure = Some(meta.value()?.parse()?);
                return Ok(());
            }
            "uses" => {
                return meta.parse_nested_meta(|lemma| {
                    let item = crate::spec::item_of(&lemma.path, quote!(IsLemma));
                    self.settings.push(quote!(__options.uses.push(#item);));
                    Ok(())
                });
            }
            "properties" => {
                return meta.parse_nested_meta(|property| {
                    let name = self
                        .expected
                        .push_mut(property.path.require_ident()?.clone())
                        .unraw()
                        .to_string();
                    self.settings.push(quote!(__options.properties.push(#name.into());));
                    Ok(())
                });
            }
            "sizes" => return meta.parse_nested_meta(|size| self.size(&size)),
            "set" => {
                return meta.parse_nested_meta(|set| {
                    self.overrides.push((set.path.require_ident()?.clone(), set.value()?.parse()?));
                    Ok(())
                });
            }
            "engine" => choice(
                meta,
                "Engine",
                &[
                    "auto",
                    "induction",
                    "bmc",
                    "updr",
                    "explore",
                    "k_induction",
                    "ic3ia",
                    "zones",
                    "cutoff",
                ],
            )?,
            "delivery" => choice(meta, "Delivery", &["lossy", "reliable"])?,
            "time" => choice(meta, "TimeDomain", &["dense", "integer"])?,
            "delays" => choice(meta, "Delays", &["any", "positive", "at_least_one", "unit"])?,
            "pairing" => choice(meta, "Pairing", &["none", "delay_first", "delay_second"])?,
            "rt_consistency" if !meta.input.peek(Token![=]) => {
                quote!(__q::options::Consistency::Static)
            }
            "rt_consistency" => choice(meta, "Consistency", &["static", "dynamic"])?,
            "solver" => choice(meta, "Solver", &["z3", "cvc5"])?,
            "interpolator" => {
                choice(meta, "Interpolator", &["z3", "cvc5", "opensmt", "smtinterpol"])?
            }
            "certify" => choice(meta, "Certify", &["auto", "require", "off"])?,
            "generalizer" => choice(meta, "Generalizer", &["linear", "updr"])?,
            "fuel" | "frames" | "depth" | "effort" | "bound" | "memory" | "threads"
            | "goal_seconds" => {
                let number: u32 = meta.value()?.parse::<LitInt>()?.base10_parse()?;
                quote!(#number)
            }
            "cores" | "helpers" | "verbose" | "symmetry" | "automation" | "second_opinion"
            | "deadlock" => {
                let truth = !meta.input.peek(Token![=]) || meta.value()?.parse::<LitBool>()?.value;
                quote!(#truth)
            }
            _ => {
                let text: LitStr = meta.value()?.parse()?;
                quote!(#text.into())
            }
        };
        self.settings.push(quote!(__options.#key = ::core::option::Option::Some(#value);));
        Ok(())
    }

    fn size(&mut self, meta: &ParseNestedMeta) -> Result<()> {
        let (sort, literal) = (&meta.path, meta.value()?.parse::<LitInt>()?);
        let size: u32 = literal.base10_parse()?;
        if size == 0 {
            return Err(Error::new_spanned(literal, "a sort has at least one element"));
        }
        self.settings
            .push(quote!(__options.sizes.push((<#sort as __q::Sort>::SORT.name.into(), #size));));
        Ok(())
    }

    fn expect(&mut self, meta: &ParseNestedMeta) -> Result<()> {
        let verdicts = ["proved", "violated", "no_universal_invariant", "bounded", "unknown"];
        let verdict = choice(meta, "Verdict", &verdicts)?;
        let mut properties = vec![quote!(::core::option::Option::None)];
        if meta.input.peek(syn::token::Paren) {
            let list;
            syn::parenthesized!(list in meta.input);
            let named = Punctuated::<Ident, Token![,]>::parse_separated_nonempty(&list)?;
            let names = named.iter().map(|name| name.unraw().to_string());
            properties =
                names.map(|name| quote!(::core::option::Option::Some(#name.into()))).collect();
            self.expected.extend(named);
        }
        self.settings.push(quote!(#(__options.expect.push((#verdict, #properties));)*));
        Ok(())
    }
}

fn choice(meta: &ParseNestedMeta, ty: &str, choices: &[&str]) -> Result<TokenStream> {
    let (ty, variant) = (format_ident!("{ty}"), word(meta, choices)?);
    Ok(quote!(__q::options::#ty::#variant))
}

/// The variant that is named after one of these words.
fn word(meta: &ParseNestedMeta, choices: &[&str]) -> Result<Ident> {
    let chosen = Ident::parse_any(meta.value()?)?;
    if !choices.iter().any(|choice| chosen == choice) {
        return Err(Error::new_spanned(chosen, format!("use one of {}", choices.join(", "))));
    }
    Ok(format_ident!("{}", heck::AsUpperCamelCase(chosen.to_string()).to_string()))
}
