//! Derive macros for warpfold. Use them through the `warpfold` crate.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Data, DeriveInput, Error, Fields, Generics, parse_macro_input, parse_quote};

/// Lets a `Copy` struct of items be an item itself, or an operator.
#[proc_macro_derive(Item)]
pub fn derive_item(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    derive(&parse_macro_input!(input), |input, fields| {
        let mut generics = with_field_bounds(input, fields, &quote!(::warpfold::Item));
        generics.make_where_clause().predicates.push(parse_quote!(Self: ::warpfold::Plain));
        let (parameters, arguments, bounds) = generics.split_for_impl();
        let (name, argument) = (&input.ident, implement_argument(input, fields));
        quote! {
            #argument
            #[automatically_derived]
            unsafe impl #parameters ::warpfold::Item for #name #arguments #bounds {}
        }
    })
}

/// Lets a struct of items, views and operators be passed to a kernel, or be one.
#[proc_macro_derive(Argument)]
pub fn derive_argument(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    derive(&parse_macro_input!(input), implement_argument)
}

fn derive(input: &DeriveInput, implement: fn(&DeriveInput, &Fields) -> TokenStream) -> proc_macro::TokenStream {
    match &input.data {
        Data::Struct(data) => implement(input, &data.fields).into(),
        _ => Error::new_spanned(&input.ident, "only structs can go to the GPU; store an enum as an integer field")
            .into_compile_error()
            .into(),
    }
}

fn implement_argument(input: &DeriveInput, fields: &Fields) -> TokenStream {
    let generics = with_field_bounds(input, fields, &quote!(::warpfold::Argument));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    // The text tells apart structs that share a path, as in a package's `main.rs` and `lib.rs`.
    let (name, text) = (&input.ident, input.to_token_stream().to_string());
    let members: Vec<_> = fields.members().collect();
    let types = fields.iter().map(|field| &field.ty);
    quote! {
        #[automatically_derived]
        unsafe impl #parameters ::warpfold::Argument for #name #arguments #bounds {
            const FINGERPRINT: ::warpfold::Fingerprint = ::warpfold::Fingerprint::of::<Self>()
                .text(#text)
                #(.field::<#types>(::core::mem::offset_of!(Self, #members)))*;

            #[inline]
            fn visit(&self, _visitor: &mut dyn ::core::ops::FnMut(::warpfold::Buffer<'_>)) {
                #(::warpfold::Argument::visit(&self.#members, _visitor);)*
            }

            #[inline(always)]
            unsafe fn arrive(&mut self, _block: ::warpfold::block::Block<'_>, _faults: ::warpfold::Faults) {
                #(unsafe { ::warpfold::Argument::arrive(&mut self.#members, _block, _faults) };)*
            }
        }
    }
}

fn with_field_bounds(input: &DeriveInput, fields: &Fields, bound: &TokenStream) -> Generics {
    let mut generics = input.generics.clone();
    for field_type in fields.iter().map(|field| &field.ty) {
        generics.make_where_clause().predicates.push(parse_quote!(#field_type: #bound));
    }
    generics
}
