//! `#[sort]`, `#[data]` and `#[state]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    Attribute, DeriveInput, Error, Fields, Generics, Ident, ItemStruct, Path, Result, Token,
};

use crate::rate;

/// The IR assumes the standard meaning of these, so they are always the standard derives.
const OUR_DERIVES: [&str; 8] =
    ["Clone", "Copy", "Debug", "PartialEq", "Eq", "PartialOrd", "Ord", "Hash"];

pub fn doc(attrs: &[Attribute]) -> TokenStream {
    let docs = attrs.iter().filter(|attr| attr.path().is_ident("doc"));
    let lines = docs.filter_map(|attr| attr.meta.require_name_value().ok()).map(|doc| &doc.value);
    quote!(::core::concat!(#(#lines, "\n"),*))
}

pub fn sort(options: TokenStream, item: &ItemStruct) -> Result<TokenStream> {
    let ordered = match syn::parse2::<Option<Ident>>(options)? {
        Some(option) if option != "ordered" => {
            return Err(Error::new_spanned(option, "the only option of `#[sort]` is `ordered`"));
        }
        option => option.is_some(),
    };
    if !matches!(item.fields, Fields::Unit) || !item.generics.params.is_empty() {
        let message =
            "a sort is a plain unit struct, as in `struct Node;`: for fields use `#[data]`";
        return Err(Error::new_spanned(item, message));
    }
    let ItemStruct { vis, ident, .. } = item;
    let attrs = without_our_derives(&item.attrs)?;
    let (name, doc, standard) =
        (ident.unraw().to_string(), doc(&item.attrs), standard_methods(ident, &item.generics));
    let order = ordered.then(|| quote!(impl __q::Ordered for #ident {}));
    Ok(quote! {
        #(#attrs)*
        #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::hash::Hash)]
        #[derive(::core::cmp::PartialEq, ::core::cmp::Eq, ::core::cmp::PartialOrd, ::core::cmp::Ord)]
        #vis struct #ident(::quorate::__private::ElementIndex);

        const _: () = {
            use ::quorate::__private as __q;
            impl __q::Sort for #ident {
                const SORT: __q::ir::Sort = __q::ir::Sort {
                    name: #name,
                    path: ::core::concat!(::core::module_path!(), "::", #name),
                    ordered: #ordered,
                    doc: #doc,
                };
                fn nth(index: ::core::primitive::u32) -> Self {
                    Self(__q::ElementIndex(index))
                }
                fn index(self) -> ::core::primitive::u32 {
                    self.0.0
                }
            }
            impl __q::Data for #ident {
                fn ty() -> __q::ir::Ty {
                    __q::ir::Ty::Sort(<Self as __q::Sort>::SORT)
                }
                fn to_value(&self) -> __q::ir::Value {
                    __q::ir::Value::Element(self.0.0)
                }
                fn from_value(value: &__q::ir::Value) -> Self {
                    <Self as __q::Sort>::nth(value.as_element())
                }
            }
            impl ::core::fmt::Debug for #ident {
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    ::core::write!(f, "{}#{}", #name, self.0.0)
                }
            }
            impl __q::Element for #ident {}
            impl __q::Finite for #ident {}
            #order
            #standard
        };
    })
}

/// With `Data` as a bound of each parameter.
pub fn bounded(generics: &Generics) -> Generics {
    let mut generics = generics.clone();
    generics
        .type_params_mut()
        .for_each(|param| param.bounds.push(syn::parse_quote!(::quorate::Data)));
    generics
}

/// `is_housed` says that a protocol or a theory declares it.
pub fn data(options: TokenStream, mut item: DeriveInput, is_housed: bool) -> Result<TokenStream> {
    if !options.is_empty() {
        return Err(Error::new_spanned(options, "this attribute takes no options"));
    }
    if item.generics.type_params().count() < item.generics.params.len() {
        return Err(Error::new_spanned(&item.generics, "data can be generic over types only"));
    }
    let generics = bounded(&item.generics);
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let given: Vec<_> = bounds.iter().flat_map(|bounds| &bounds.predicates).collect();
    let home = crate::body::optional(is_housed.then(|| quote!(<Self as __q::Housed>::HOME)));
    item.attrs = without_our_derives(&item.attrs)?;
    let ident = &item.ident;
    let (kind, variants) = match &item.data {
        syn::Data::Struct(data) => (
            quote!(Struct),
            vec![Variant { path: quote!(Self), ident, attrs: &[], fields: &data.fields }],
        ),
        syn::Data::Enum(data) if data.variants.is_empty() => {
            return Err(Error::new_spanned(ident, "an enum of a protocol needs a variant"));
        }
        syn::Data::Enum(data) => {
            (quote!(Enum), data.variants.iter().map(Variant::of).collect::<Result<_>>()?)
        }
        syn::Data::Union(data) => return Err(Error::new_spanned(data.union_token, "use an enum")),
    };
    let descriptions: Vec<_> = variants.iter().map(Variant::describe).collect::<Result<_>>()?;
    let (to_value, from_value): (Vec<_>, Vec<_>) =
        variants.iter().enumerate().map(|(index, variant)| variant.conversions(index)).unzip();
    let types: Vec<_> = variants.iter().flat_map(|v| v.fields).map(|field| &field.ty).collect();
    // `for<'a>` makes a bound that may be false legal, so each trait holds if the fields have it.
    let traits = [
        quote!(::core::marker::Copy),
        quote!(__q::Element),
        quote!(__q::Finite),
        quote!(__q::Ordered),
    ];
    let inherited =
        traits.map(|name| quote!(impl #parameters #name for #ident #arguments where #(#given,)* #(for<'a> #types: #name),* {}));
    let (name, doc, standard) =
        (ident.unraw().to_string(), doc(&item.attrs), standard_methods(ident, &generics));
    let item = without_rates(item.clone());
    Ok(quote! {
        #[derive(::core::clone::Clone, ::core::fmt::Debug, ::core::hash::Hash)]
        #[derive(::core::cmp::PartialEq, ::core::cmp::Eq, ::core::cmp::PartialOrd, ::core::cmp::Ord)]
        #item

        const _: () = {
            use ::quorate::__private as __q;
            impl #parameters __q::Data for #ident #arguments #bounds {
                fn ty() -> __q::ir::Ty {
                    __q::data_type::<Self>(|| __q::ir::DataTy {
                        kind: __q::ir::DataKind::#kind,
                        name: #name,
                        path: ::core::any::type_name::<Self>(),
                        doc: #doc,
                        variants: ::std::vec![#(#descriptions),*],
                        home: #home,
                    })
                }
                fn to_value(&self) -> __q::ir::Value {
                    match self { #(#to_value)* }
                }
                fn from_value(__value: &__q::ir::Value) -> Self {
                    match __value.as_data() { #(#from_value)* _ => ::core::unreachable!() }
                }
            }
            impl #parameters __q::Constructed for #ident #arguments #bounds {}
            #(#inherited)*
            #standard
        };
    })
}

pub fn without_rates(mut item: DeriveInput) -> DeriveInput {
    let fields: Vec<_> = match &mut item.data {
        syn::Data::Struct(data) => data.fields.iter_mut().collect(),
        syn::Data::Enum(data) => data.variants.iter_mut().flat_map(|v| &mut v.fields).collect(),
        syn::Data::Union(_) => Vec::new(),
    };
    fields.into_iter().for_each(|field| field.attrs.retain(|attr| !rate::is_ours(attr)));
    item
}

struct Variant<'a> {
    path: TokenStream,
    ident: &'a Ident,
    attrs: &'a [Attribute],
    fields: &'a Fields,
}

impl<'a> Variant<'a> {
    fn of(variant: &'a syn::Variant) -> Result<Self> {
        let syn::Variant { ident, attrs, fields, discriminant } = variant;
        match discriminant {
            Some((_, number)) => {
                Err(Error::new_spanned(number, "variants are ordered as declared: drop the number"))
            }
            None => Ok(Self { path: quote!(Self::#ident), ident, attrs, fields }),
        }
    }

    fn describe(&self) -> Result<TokenStream> {
        let style = match self.fields {
            Fields::Unit => quote!(Unit),
            Fields::Unnamed(_) => quote!(Positional),
            Fields::Named(_) => quote!(Named),
        };
        let fields = self.fields.iter().zip(self.fields.members()).map(|(field, member)| {
            let (name, doc, ty) = (member_name(&member), doc(&field.attrs), type_of(&field.ty));
            let rate = rate::of(&field.attrs)?;
            Ok(quote!(__q::ir::Field { name: #name.into(), doc: #doc, ty: #ty, rate: #rate }))
        });
        let fields: Vec<_> = fields.collect::<Result<_>>()?;
        let (name, doc) = (self.ident.unraw().to_string(), doc(self.attrs));
        Ok(
            quote!(__q::ir::Variant { name: #name, doc: #doc, style: __q::ir::Style::#style, fields: ::std::vec![#(#fields),*] }),
        )
    }

    /// An arm that turns the variant into a value, and one that turns it back.
    fn conversions(&self, index: usize) -> (TokenStream, TokenStream) {
        let path = &self.path;
        let members: Vec<_> = self.fields.members().collect();
        let names: Vec<_> = (0..members.len()).map(|i| format_ident!("__field{i}")).collect();
        let types: Vec<_> = self.fields.iter().map(|field| &field.ty).collect();
        (
            quote!(#path { #(#members: #names),* } =>
                __q::ir::Value::data(#index, [#(<#types as __q::Data>::to_value(#names)),*]),),
            quote!((#index, [#(#names),*]) =>
                #path { #(#members: <#types as __q::Data>::from_value(#names)),* },),
        )
    }
}

pub fn member_name(member: &syn::Member) -> String {
    match member {
        syn::Member::Named(name) => name.unraw().to_string(),
        syn::Member::Unnamed(position) => position.index.to_string(),
    }
}

/// The IR's type for a written one, or an error on it.
pub fn type_of(ty: &syn::Type) -> TokenStream {
    quote_spanned!(ty.span()=> <#ty as ::quorate::__private::Data>::ty())
}

/// Fails to compile if the type has `Deref`, or hides a standard method that protocols call.
fn standard_methods(ty: &Ident, generics: &Generics) -> TokenStream {
    let (parameters, arguments, bounds) = generics.split_for_impl();
    quote_spanned! {crate::body::near(ty)=>
        #[allow(dead_code)]
        trait DataOfAProtocolMayNotImplementDeref {}
        impl<__T: ::core::ops::Deref> DataOfAProtocolMayNotImplementDeref for __T {}
        impl #parameters DataOfAProtocolMayNotImplementDeref for #ty #arguments #bounds {}
        #[allow(dead_code)]
        fn __has_standard_methods #parameters () #bounds {
            __q::same_function(<#ty #arguments>::clone, <#ty #arguments as ::core::clone::Clone>::clone);
            __q::same_function(<#ty #arguments>::max, <#ty #arguments as ::core::cmp::Ord>::max);
            __q::same_function(<#ty #arguments>::min, <#ty #arguments as ::core::cmp::Ord>::min);
        }
    }
}

fn without_our_derives(attrs: &[Attribute]) -> Result<Vec<Attribute>> {
    let is_ours = |path: &Path| {
        path.segments.last().is_some_and(|s| OUR_DERIVES.iter().any(|d| s.ident == d))
    };
    let strip = |attr: &Attribute| {
        if !attr.path().is_ident("derive") {
            return Ok(attr.clone());
        }
        let derives = attr.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated)?;
        let others = derives.iter().filter(|path| !is_ours(path));
        Ok(syn::parse_quote!(#[derive(#(#others),*)]))
    };
    attrs.iter().map(strip).collect()
}
