//! The parts of a round-based protocol, and the shapes that they must have.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{DeriveInput, Ident, LitInt, Token};

use crate::body::optional;
use crate::errors::Errors;
use crate::module::{Function, Module, Passing, Role, passing, take};

const MARKS: [&str; 4] = ["processes", "byzantine", "crashed", "corrupted"];

/// The `#[params]` struct.
pub struct Group {
    pub name: Ident,
    /// For each of the marks, the position of the field that has it.
    marked: [Option<usize>; 4],
}

#[derive(Default)]
pub struct Round {
    pub number: Option<u32>,
    pub send: Option<Ident>,
}

impl Group {
    /// Takes the marks off the fields.
    pub fn parse(input: &mut DeriveInput, errors: &mut Errors) -> Self {
        let mut marked = [None; 4];
        if let syn::Data::Struct(data) = &mut input.data {
            for (position, field) in data.fields.iter_mut().enumerate() {
                for (mark, holder) in MARKS.iter().zip(&mut marked) {
                    if !take(&mut field.attrs, mark).is_empty()
                        && holder.replace(position).is_some()
                    {
                        errors.add(&field, format!("only one field can be `#[{mark}]`"));
                    }
                }
            }
        }
        if marked[0].is_none() {
            errors.add(
                &input.ident,
                "the parameters are a struct with a field marked `#[processes]`",
            );
        }
        Self { name: input.ident.clone(), marked }
    }

    pub fn describe(&self) -> TokenStream {
        let (name, processes) = (&self.name, self.marked[0]);
        let [_, byzantine, crashed, corrupted] = self.marked.map(optional);
        quote!((
            <#name as ::quorate::__private::Data>::ty(),
            ::quorate::__private::ir::Census { processes: #processes, byzantine: #byzantine, crashed: #crashed, corrupted: #corrupted },
        ))
    }
}

impl Round {
    /// `2, send = f`, with either or both left out.
    pub fn parse(tokens: TokenStream) -> syn::Result<Self> {
        let parse = |input: ParseStream| {
            let number = input.parse::<Option<LitInt>>()?.map(|n| n.base10_parse()).transpose()?;
            input.parse::<Option<Token![,]>>()?;
            if input.is_empty() {
                return Ok(Self { number, send: None });
            } else if !input.parse::<Ident>().is_ok_and(|key| key == "send") {
                return Err(input.error("write `#[round(2, send = function)]`"));
            }
            input.parse::<Token![=]>()?;
            Ok(Self { number, send: Some(input.parse()?) })
        };
        parse.parse2(tokens)
    }

    /// The function that it names, or else the only `#[send]`.
    pub fn sender<'m>(&self, functions: &'m [Function]) -> Option<&'m Function> {
        let mut sends = functions.iter().filter(|function| matches!(function.role, Role::Send));
        match &self.send {
            Some(name) => sends.find(|send| name.unraw() == send.name()),
            None => sends.next().filter(|_| sends.next().is_none()),
        }
    }
}

impl Module {
    pub fn check_rounds(&mut self, module: &Ident, process: &Ident, errors: &mut Errors) {
        let Some(group) = self.group.as_ref().map(|group| group.name.to_string()) else {
            return errors
                .add(module, "a protocol with a `#[process]` needs a struct marked `#[params]`");
        };
        let rounds = self.functions.iter().filter_map(|function| {
            if let Role::Round(round) = &function.role { Some(round) } else { None }
        });
        let named: Vec<_> =
            rounds.flat_map(|round| &round.send).map(|send| send.unraw().to_string()).collect();
        let process = process.to_string();
        for function in &mut self.functions {
            let owner = function.owner_name();
            match function.role {
                Role::Init if owner.as_ref() == Some(&group) => function.role = Role::Params,
                Role::Definition
                    if owner.as_ref() == Some(&process) && named.contains(&function.name()) =>
                {
                    function.role = Role::Send
                }
                _ => {}
            }
        }
        let (mut numbers, mut inits) = (Vec::new(), [0; 2]);
        for function in &self.functions {
            let ways: Vec<_> = function.sig.inputs.iter().map(|input| passing(input).0).collect();
            let is_own = function.owner_name().as_ref() == Some(&process);
            let only_reads =
                |from: usize| !ways.iter().skip(from).any(|way| *way == Passing::Mutable);
            let is_test = is_own && function.receiver() == Some(Passing::Shared) && only_reads(0);
            let is_free =
                function.owner.is_none() && ways.first() == Some(&Passing::Shared) && only_reads(0);
            let (fits, shape) = match &function.role {
                Role::Definition | Role::Axiom | Role::Spec(_) | Role::Lemma => continue,
                Role::Init | Role::Params => {
                    inits[usize::from(is_own)] += 1;
                    (
                        (is_own || matches!(function.role, Role::Params))
                            && function.receiver().is_none()
                            && only_reads(0)
                            && inits[usize::from(is_own)] == 1,
                        "the process and the parameters each have one `#[init]` at most, as `fn(arguments…) -> Self`",
                    )
                }
                Role::Send => (
                    is_test && ways.len() == 1,
                    "a `#[send]` is `fn(&self) -> Message`, in the `impl` of the process",
                ),
                Role::Round(round) => {
                    numbers.push(round.number.unwrap_or(1));
                    if round.sender(&self.functions).is_none() {
                        errors.add(&function.sig.ident, "say what is sent in this round: mark one method `#[send]`, or name one as in `#[round(1, send = method)]`");
                    }
                    (
                        is_own
                            && function.receiver() == Some(Passing::Mutable)
                            && ways.get(1) == Some(&Passing::Shared)
                            && only_reads(1),
                        "a round is `fn(&mut self, heard: &Counts<Message>, arguments…)`, in the `impl` of the process",
                    )
                }
                Role::Liveness(_) => (
                    is_free,
                    "a liveness property of rounds is `fn(all: &Counts<Process>) -> Temporal`, outside any `impl`",
                ),
                Role::GoodRound(_) => (
                    is_free,
                    "a good round is `fn(heard: &Counts<Message>, group: &Group) -> bool`, outside any `impl`",
                ),
                Role::Action(_) => {
                    (false, "a process takes no `#[action]`: its steps are `#[round]`s")
                }
                Role::Invariant(options)
                    if options.has("time_passes_while") || options.has("urgent") =>
                {
                    (false, "rounds take no time")
                }
                Role::Invariant(options) if options.has("step") => (
                    is_test && ways == [Passing::Shared; 2],
                    "a step invariant is `fn(&self, next: &Self) -> bool`, in the `impl` of the process",
                ),
                Role::Invariant(_) => (
                    is_test || is_free,
                    "a property is `fn(all: &Counts<Process>) -> bool`, or a method `fn(&self) -> bool` of the process",
                ),
            };
            if !fits {
                errors.add(&function.sig, shape);
            }
        }
        numbers.sort_unstable();
        if inits[1] == 0 {
            errors.add(module, "the process needs a function marked `#[init]`");
        } else if numbers.is_empty() || !numbers.iter().copied().eq(1..=numbers.len() as u32) {
            errors.add(module, "the process needs one `#[round]`, or several that are numbered from 1, as in `#[round(1)]`");
        }
    }
}
