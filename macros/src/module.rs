//! The items of a `#[protocol]` module, and what each is.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::visit::Visit;
use syn::{
    Attribute, Block, FnArg, Ident, ImplItem, Item, ItemMod, Meta, ReceiverKind, Signature, Type,
    UseTree,
};

use crate::data;
use crate::errors::Errors;
use crate::liveness::GoodRound;
use crate::options::{self, Options};
use crate::rounds::{Group, Round};
use crate::signatures::check_signature;

/// Attributes that cannot change what a function does.
const INERT: [&str; 10] = [
    "doc",
    "allow",
    "expect",
    "warn",
    "deny",
    "must_use",
    "inline",
    "track_caller",
    "deprecated",
    "rustfmt",
];

#[derive(Default)]
pub struct Module {
    pub state: Option<Ident>,
    /// Whether the state is that of a `#[process]`.
    pub is_round_based: bool,
    pub is_theory: bool,
    /// Its data, the state too.
    pub types: Vec<syn::DeriveInput>,
    pub group: Option<Group>,
    pub functions: Vec<Function>,
    /// The items, in the order written.
    pub items: Vec<Piece>,
}

pub enum Piece {
    Verbatim(TokenStream),
    Function(usize),
    /// An `impl` block without its functions, and those.
    Impl(Box<syn::ItemImpl>, Vec<usize>),
}

pub struct Function {
    pub owner: Option<Type>,
    /// Whether its `impl` is.
    pub is_generic: bool,
    pub role: Role,
    pub attrs: Vec<Attribute>,
    pub vis: syn::Visibility,
    pub sig: Signature,
    pub block: Block,
}

pub enum Role {
    Definition,
    Axiom,
    Init,
    /// The `#[init]` of the parameters.
    Params,
    Send,
    Round(Round),
    Action(Options),
    Invariant(Options),
    Liveness(Options),
    GoodRound(GoodRound),
    Spec(Options),
    Lemma,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Passing {
    Value,
    Shared,
    Mutable,
}

impl Function {
    pub fn name(&self) -> String {
        self.sig.ident.unraw().to_string()
    }

    pub fn is_sought(&self) -> bool {
        matches!(&self.role, Role::Invariant(options) if options.has("reachable"))
    }

    pub fn measure(&self) -> Option<&syn::Expr> {
        if let Role::Spec(options) = &self.role { options.measure.as_ref() } else { None }
    }

    pub fn owner_name(&self) -> Option<String> {
        let Type::Path(owner) = self.owner.as_ref()? else { return None };
        owner.path.segments.last().map(|segment| segment.ident.to_string())
    }

    pub fn receiver(&self) -> Option<Passing> {
        self.sig
            .inputs
            .first()
            .filter(|input| matches!(input, FnArg::Receiver(_)))
            .map(|input| passing(input).0)
    }
}

/// How a parameter is passed, and its type behind any reference.
pub fn passing(input: &FnArg) -> (Passing, Type) {
    match input {
        FnArg::Typed(typed) => referent(&typed.ty),
        FnArg::Receiver(receiver) => {
            let passing = match receiver.kind {
                ReceiverKind::Reference(_, _, Some(_)) => Passing::Mutable,
                ReceiverKind::Reference(..) => Passing::Shared,
                _ => Passing::Value,
            };
            (passing, syn::parse_quote!(Self))
        }
    }
}

pub fn referent(ty: &Type) -> (Passing, Type) {
    match ty {
        Type::Reference(to) if to.mutability.is_some() => (Passing::Mutable, (*to.elem).clone()),
        Type::Reference(to) => (Passing::Shared, (*to.elem).clone()),
        Type::Group(group) => referent(&group.elem),
        _ => (Passing::Value, ty.clone()),
    }
}

/// Removes the attributes of that name, and gives what is in their parentheses.
pub fn take(attrs: &mut Vec<Attribute>, name: &str) -> Vec<TokenStream> {
    let named =
        |attr: &mut Attribute| attr.path().segments.last().is_some_and(|last| last.ident == name);
    let arguments = |attr: Attribute| match attr.meta {
        Meta::Path(_) => TokenStream::new(),
        Meta::List(list) => list.tokens,
        Meta::NameValue(pair) => pair.to_token_stream(),
    };
    attrs.extract_if(.., named).map(arguments).collect()
}

impl Module {
    pub fn parse(item: &ItemMod, is_theory: bool, errors: &mut Errors) -> Self {
        let mut module = Self { is_theory, ..Self::default() };
        for item in item.content.iter().flat_map(|(_, items)| items) {
            if matches!(item, Item::Fn(function) if is_test(function)) {
                module.items.push(Piece::Verbatim(item.to_token_stream()));
                continue;
            }
            Conditionals(errors).visit_item(item);
            let piece = module.piece(item.clone(), errors);
            module.items.push(piece);
        }
        module.check_roles(&item.ident, errors);
        module.check_liveness(errors);
        module
    }

    fn piece(&mut self, item: Item, errors: &mut Errors) -> Piece {
        let refusal = match item {
            // Our attributes and macros are gone by the time rustc asks whether a glob was needed.
            Item::Use(import) if matches!(&import.tree, UseTree::Path(path) if matches!(*path.tree, UseTree::Glob(_))) =>
            {
                return Piece::Verbatim(quote::quote!(#[allow(unused_imports)] #import));
            }
            Item::Use(_) | Item::Const(_) | Item::Type(_) => None,
            Item::Struct(_) | Item::Enum(_) => {
                return Piece::Verbatim(self.declare_type(&item, errors));
            }
            Item::Fn(f) => {
                return Piece::Function(self.define(None, f.attrs, f.vis, f.sig, *f.block, errors));
            }
            Item::Impl(mut block)
                if block.trait_.is_none()
                    && (self.is_theory || block.generics.params.is_empty()) =>
            {
                let mut functions = Vec::new();
                for item in std::mem::take(&mut block.items) {
                    match item {
                        ImplItem::Fn(f) => {
                            let owner = Some((*block.self_ty).clone());
                            let index = self.define(owner, f.attrs, f.vis, f.sig, f.block, errors);
                            self.functions[index].is_generic = !block.generics.params.is_empty();
                            functions.push(index);
                        }
                        ImplItem::Const(_) => block.items.push(item),
                        _ => errors.add(
                            item,
                            "an `impl` of a protocol holds functions and constants only",
                        ),
                    }
                }
                return Piece::Impl(block.into(), functions);
            }
            Item::Impl(ref block) => Some((
                block.impl_token.to_token_stream(),
                "move trait `impl`s out of the protocol, and generic ones into a `#[theory]`",
            )),
            _ => Some((
                item.to_token_stream(),
                "a protocol holds types, constants, functions, `impl`s and `use`s: move this out",
            )),
        };
        if let Some((tokens, message)) = refusal {
            errors.add(tokens, message);
        }
        Piece::Verbatim(item.to_token_stream())
    }

    fn declare_type(&mut self, item: &Item, errors: &mut Errors) -> TokenStream {
        let mut input: syn::DeriveInput = syn::parse_quote!(#item);
        let [mut sort, mut plain, mut state, process, params] =
            ["sort", "data", "state", "process", "params"].map(|name| take(&mut input.attrs, name));
        self.is_round_based |= !process.is_empty();
        if !params.is_empty() && self.group.replace(Group::parse(&mut input, errors)).is_some() {
            errors.add(&input.ident, "a protocol has one `#[params]`");
        }
        state.extend(process);
        plain.extend(params);
        if !state.is_empty() {
            if !matches!(input.data, syn::Data::Struct(_)) {
                errors.add(
                    &input.ident,
                    "the state is a struct: make this enum `#[data]`, and a field",
                );
            }
            if !input.generics.params.is_empty() {
                errors.add(&input.generics, "the state cannot be generic: name the types");
            }
            if self.state.replace(input.ident.clone()).is_some() {
                errors.add(
                    &input.ident,
                    "a protocol has one `#[state]` or `#[process]`: make this one `#[data]`",
                );
            }
        }
        let expanded = match (sort.pop(), plain.pop().or(state.pop())) {
            (Some(options), None) => {
                syn::parse2(input.to_token_stream()).and_then(|s| data::sort(options, &s))
            }
            (None, Some(options)) => {
                data::data(options, input.clone(), true).inspect(|_| self.types.push(input.clone()))
            }
            _ => Err(syn::Error::new_spanned(
                &input.ident,
                "mark this type with one of `#[sort]`, `#[data]` and `#[state]`",
            )),
        };
        errors.keep(expanded).unwrap_or_else(|| data::without_rates(input).to_token_stream())
    }

    pub fn define(
        &mut self,
        owner: Option<Type>,
        mut attrs: Vec<Attribute>,
        vis: syn::Visibility,
        sig: Signature,
        block: Block,
        errors: &mut Errors,
    ) -> usize {
        let mut roles = Vec::new();
        for name in [
            "axiom",
            "init",
            "action",
            "invariant",
            "reachable",
            "liveness",
            "good_round",
            "time_passes_while",
            "urgent",
            "send",
            "round",
        ] {
            for tokens in take(&mut attrs, name) {
                let mut parse = |allowed| {
                    errors.keep(Options::parse(tokens.clone(), allowed)).unwrap_or_default()
                };
                roles.push(match name {
                    "action" => Role::Action(parse(options::ACTION)),
                    "invariant" => Role::Invariant(parse(options::INVARIANT)),
                    "liveness" => Role::Liveness(parse(options::LIVENESS)),
                    "good_round" => {
                        Role::GoodRound(errors.keep(GoodRound::parse(tokens)).unwrap_or_default())
                    }
                    "round" => Role::Round(errors.keep(Round::parse(tokens)).unwrap_or_default()),
                    "reachable" => Role::Invariant(parse(options::REACHABLE).with("reachable")),
                    _ => {
                        if !tokens.is_empty() {
                            errors.add(tokens, format!("`#[{name}]` takes no options"));
                        }
                        match name {
                            "axiom" => Role::Axiom,
                            "init" => Role::Init,
                            "send" => Role::Send,
                            _ => Role::Invariant(Options::default().with(name)),
                        }
                    }
                });
            }
        }
        if roles.len() > 1 {
            errors.add(
                &sig.ident,
                "a function has one role at most, such as `#[init]`, `#[action]` or `#[invariant]`",
            );
        }
        if ["spec", "lemma"].iter().any(|name| !take(&mut attrs, name).is_empty()) {
            errors.add(&sig.ident, "a spec or a lemma stands on its own, with one of the two attributes: move it out of the protocol");
        }
        let foreign = |attr: &mut Attribute| {
            !attr
                .path()
                .segments
                .first()
                .is_some_and(|first| INERT.iter().any(|name| first.ident == name))
        };
        for attr in attrs.extract_if(.., foreign).filter(|attr| !is_conditional(attr)) {
            errors.add(attr, "a function of a protocol cannot take this attribute, which could change what it does");
        }
        check_signature(&sig, errors);
        let role = roles.pop().unwrap_or(Role::Definition);
        self.functions.push(Function { owner, is_generic: false, role, attrs, vis, sig, block });
        self.functions.len() - 1
    }
}

/// A test is no part of the model, and may be any Rust.
pub fn is_test(function: &syn::ItemFn) -> bool {
    function.attrs.iter().any(|attr| attr.path().is_ident("test"))
}

fn is_conditional(attr: &Attribute) -> bool {
    attr.path().is_ident("cfg") || attr.path().is_ident("cfg_attr")
}

pub struct Conditionals<'a>(pub &'a mut Errors);

impl Visit<'_> for Conditionals<'_> {
    fn visit_attribute(&mut self, attr: &Attribute) {
        if is_conditional(attr) {
            self.0.add(attr, "`cfg` would make the model differ between builds: use a `const` and `#[check(name, set(…))]`");
        }
    }
}
