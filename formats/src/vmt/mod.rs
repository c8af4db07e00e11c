//! VMT: SMT-LIB in which annotations say what each term is to a transition system.

mod terms;

use std::collections::HashMap;
use std::sync::Arc;

use quorate_dsl::ir::{Expr, Local, Ty};
use quorate_dsl::options::{Options, TimeDomain};

use crate::Imported;
use crate::numbers::{self, INT, MAX_WIDTH};
use crate::sexpr::{self, Sexpr};
use crate::source::{Place, Result, Source};
use crate::system::{Formula, Role, System};

enum Meaning<'a> {
    Value(Expr),
    Function(Local),
    /// The names of the parameters, and the body.
    Macro(Vec<&'a str>, &'a Sexpr<'a>),
}

/// `(! variable :next name)`
struct Pair<'a> {
    variable: &'a Sexpr<'a>,
    next: &'a Sexpr<'a>,
    is_clock: bool,
}

struct Reader<'a> {
    system: System<'a>,
    names: HashMap<&'a str, Meaning<'a>>,
    bound: Vec<(&'a str, Expr)>,
    /// By the names of both sides.
    pairs: HashMap<&'a str, Arc<Pair<'a>>>,
    /// The sort that each constant was declared with.
    sorts: HashMap<&'a str, Ty>,
    /// The name of the definition that is being read.
    defining: &'a str,
    depth: usize,
    annotations: usize,
    clock_sort: Option<Ty>,
}

pub fn read(source: &Source) -> Result<Imported> {
    let commands =
        sexpr::parse(source.text).or_else(|(place, cause)| source.error(&place, cause))?;
    let mut reader = Reader {
        system: System::new(source),
        names: HashMap::new(),
        bound: Vec::new(),
        pairs: HashMap::new(),
        sorts: HashMap::new(),
        defining: "",
        depth: 0,
        annotations: 0,
        clock_sort: None,
    };
    // The type of a clock has to be known before its first use.
    commands.iter().try_for_each(|command| reader.find_pairs(command))?;
    commands.iter().try_for_each(|command| reader.command(command))?;
    reader.refuse_misplaced()?;
    let time = (reader.clock_sort == Some(INT)).then_some(TimeDomain::Integer);
    Ok(Imported::new(reader.system.model()?, Options { time, ..Options::default() }))
}

impl<'a> Reader<'a> {
    fn error<T>(&self, place: &Place, message: impl AsRef<str>) -> Result<T> {
        self.system.source.error(place, message)
    }

    fn name(&self, expr: &Sexpr<'a>) -> Result<&'a str> {
        let is_literal =
            |word: &&str| word.parse::<f64>().is_ok_and(f64::is_finite) || word.starts_with('#');
        let name = expr.atom().filter(|word| !is_literal(word));
        name.map_or_else(
            || self.error(&expr.place, "a name is expected here, and one that is no number"),
            Ok,
        )
    }

    fn list(&self, expr: &'a Sexpr<'a>) -> Result<&'a [Sexpr<'a>]> {
        expr.list().map_or_else(|| self.error(&expr.place, "a list is expected here"), Ok)
    }

    fn find_pairs(&mut self, expr: &'a Sexpr<'a>) -> Result<()> {
        if let Some(("!", [variable, attributes @ ..])) = expr.application() {
            for [key, next] in attributes.array_windows() {
                let Some(key @ (":next" | ":nextclock")) = key.atom() else { continue };
                let pair = Arc::new(Pair { variable, next, is_clock: key == ":nextclock" });
                for side in [variable, next] {
                    if self.pairs.insert(self.name(side)?, pair.clone()).is_some() {
                        return self.error(
                            &side.place,
                            "this is already a state variable, or the next value of one",
                        );
                    }
                }
            }
        }
        expr.list().unwrap_or_default().iter().try_for_each(|part| self.find_pairs(part))
    }

    fn sort(&self, sort: &Sexpr) -> Result<Ty> {
        match sort.application() {
            Some(("Bool", [])) => Ok(Ty::Bool),
            Some(("Int", [])) => Ok(INT),
            Some(("Real", [])) => Ok(Ty::Time),
            Some(("_", [name, width]))
                if name.atom() == Some("BitVec")
                    && let Some(Ok(width @ 1..=MAX_WIDTH)) = width.atom().map(str::parse) =>
            {
                Ok(numbers::word(width, false))
            }
            _ => self.error(&sort.place, format!("the sort `{sort}` is not supported: use Bool, Int, Real, or a BitVec of up to {MAX_WIDTH} bits")),
        }
    }

    fn command(&mut self, command: &'a Sexpr<'a>) -> Result<()> {
        self.list(command)?;
        self.defining = "";
        match command.application() {
            Some(("declare-const", [name, sort])) => self.constant(name, self.sort(sort)?),
            Some(("declare-fun", [name, params, sort])) => match self.list(params)? {
                [] => self.constant(name, self.sort(sort)?),
                params => self.function(name, params, sort),
            },
            // The sort of a definition is often wrong, and its body says it anyway.
            Some(("define-fun", [name, params, _, body])) if !self.list(params)?.is_empty() => {
                let param =
                    |param: &'a Sexpr<'a>| self.name(self.list(param)?.first().unwrap_or(param));
                let params = self.list(params)?.iter().map(param).collect::<Result<_>>()?;
                self.refuse_annotations(body)?;
                self.define(name, Meaning::Macro(params, body))
            }
            Some(("define-fun", [name, _, _, body]) | ("define-const", [name, _, body])) => {
                self.defining = self.name(name)?;
                let value = self.term(body)?;
                let value = self.system.share(value);
                self.define(name, Meaning::Value(value))
            }
            Some(("assert", [fact])) => {
                let (before, expr) = (self.annotations, self.formula(fact)?);
                // `(assert (! … :trans true))` says what the annotation says, and no more.
                if self.annotations == before {
                    self.system.constraints.push(Formula::new(expr, &fact.place));
                } else if fact.application().is_none_or(|(head, _)| head != "!") {
                    return self.error(
                        &fact.place,
                        "move the annotation in this assertion to a `define-fun`",
                    );
                }
                Ok(())
            }
            Some(("set-logic" | "set-info" | "set-option" | "check-sat" | "exit", _)) => Ok(()),
            Some((
                head @ ("declare-const" | "declare-fun" | "define-fun" | "define-const" | "assert"),
                _,
            )) => self.error(&command.place, format!("`{head}` has the wrong number of parts")),
            Some((head, _)) => {
                self.error(&command.place, format!("the command `{head}` is not supported"))
            }
            None => self.error(&command.place, "a command starts with its name"),
        }
    }

    fn refuse_annotations(&self, body: &Sexpr) -> Result<()> {
        match body.application() {
            Some(("!", _)) => self
                .error(&body.place, "an annotation cannot stand in a definition with parameters"),
            _ => body
                .list()
                .unwrap_or_default()
                .iter()
                .try_for_each(|part| self.refuse_annotations(part)),
        }
    }

    fn define(&mut self, name: &Sexpr<'a>, meaning: Meaning<'a>) -> Result<()> {
        let word = self.name(name)?;
        if self.names.insert(word, meaning).is_some() {
            return self.error(&name.place, format!("`{word}` is declared twice"));
        } else if self.pairs.contains_key(word) && !self.sorts.contains_key(word) {
            return self.error(
                &name.place,
                format!("`{word}` is one side of a `:next`, so it has to be a declared constant"),
            );
        }
        Ok(())
    }

    /// Either side of a pair brings the other with it.
    fn constant(&mut self, name: &Sexpr<'a>, sort: Ty) -> Result<()> {
        let word = self.name(name)?;
        let is_repeated = self.sorts.insert(word, sort.clone()).is_some();
        let Some(pair) = self.pairs.get(word).cloned().filter(|_| !is_repeated) else {
            let input = self.system.local(word, &sort);
            self.system.declare(input.clone(), Role::Input);
            return self.define(name, Meaning::Value(Expr::local(&input)));
        };
        let sides = [self.name(pair.variable)?, self.name(pair.next)?];
        if let [Some(a), Some(b)] = sides.map(|side| self.sorts.get(side)) {
            return match a == b {
                true => Ok(()),
                false => self.error(
                    &name.place,
                    format!("`{}` and `{}` have different sorts", sides[0], sides[1]),
                ),
            };
        } else if pair.is_clock && !numbers::is_plain_number(&sort) {
            return self
                .error(&name.place, format!("the clock `{word}` has to be a Real or an Int"));
        } else if pair.is_clock && *self.clock_sort.get_or_insert(sort.clone()) != sort {
            return self.error(&name.place, format!("mixed clock sorts: `{word}` differs from the clocks before it, and all have to be Real, or all Int"));
        } else if let Some(other) = sides.iter().find(|side| self.names.contains_key(*side)) {
            return self.error(&name.place, format!("`{other}` is declared twice"));
        }
        let [variable, next] = sides
            .map(|side| self.system.local(side, if pair.is_clock { &Ty::Clock } else { &sort }));
        self.names.extend(
            sides
                .into_iter()
                .zip([&variable, &next].map(|local| Meaning::Value(Expr::local(local)))),
        );
        self.system.declare(variable, Role::State(next));
        Ok(())
    }

    fn function(&mut self, name: &Sexpr<'a>, params: &[Sexpr], sort: &Sexpr) -> Result<()> {
        let (keys, result): (Vec<_>, _) =
            (params.iter().map(|param| self.sort(param)).collect::<Result<_>>()?, self.sort(sort)?);
        if keys.iter().any(|key| *key != INT) || numbers::word_range(&result).is_some() {
            return self.error(
                &name.place,
                "a declared function has to take Ints, and yield a Bool, an Int or a Real",
            );
        }
        let function = self
            .system
            .local(self.name(name)?, &Ty::Map(Arc::new(Ty::tuple(keys)), Arc::new(result)));
        self.system.declare(function.clone(), Role::Frozen);
        self.define(name, Meaning::Function(function))
    }

    fn annotate(&mut self, term: &'a Sexpr<'a>, attributes: &[Sexpr<'a>]) -> Result<Expr> {
        let value = self.term(term)?;
        let value = self.system.share(value);
        let is_key = |word: &Sexpr| word.atom().is_some_and(|word| word.starts_with(':'));
        let mut attributes = attributes.iter().peekable();
        while let Some(key) = attributes.next() {
            self.annotations += 1;
            let (word, argument) =
                (self.name(key)?, attributes.next_if(|argument| !is_key(argument)));
            let formula = Formula::new(value.clone(), &term.place);
            let list = match word {
                ":next" | ":nextclock" if argument.is_some() => continue,
                ":next" | ":nextclock" => {
                    return self.error(&key.place, "this needs the name of the next value");
                }
                ":invar-property" | ":init" | ":trans" | ":invar" | ":locinvar" | ":urgent"
                    if value.ty != Ty::Bool =>
                {
                    return self.error(
                        &term.place,
                        format!(
                            "`{word}` needs a Boolean, and this is {}",
                            numbers::describe(&value.ty)
                        ),
                    );
                }
                ":invar-property" => {
                    self.system
                        .properties
                        .push((self.defining.trim_start_matches('.').into(), formula));
                    continue;
                }
                ":init" => &mut self.system.init,
                ":trans" => &mut self.system.trans,
                ":invar" if let Some(input) = self.system.inputs_in(&formula).first() => {
                    let message = format!(
                        "`:invar` is about states, and cannot read the input `{}`: move that part to `:trans`",
                        input.name
                    );
                    return self.error(&term.place, message);
                }
                ":invar" => &mut self.system.constraints,
                ":locinvar" => &mut self.system.conditions,
                ":urgent" => &mut self.system.urgent,
                _ => {
                    return self
                        .error(&key.place, format!("the annotation `{word}` is not supported"));
                }
            };
            list.push(formula);
            if let Some(argument) = argument.filter(|argument| argument.atom() != Some("true")) {
                return self.error(&argument.place, format!("`{word}` takes `true`"));
            }
        }
        Ok(value)
    }

    fn refuse_misplaced(&self) -> Result<()> {
        let system = &self.system;
        for (key, formulas) in [
            (":init", &system.init),
            (":locinvar", &system.conditions),
            (":urgent", &system.urgent),
        ] {
            for formula in formulas {
                let clocks = system
                    .read_by(formula, |variable, _| key == ":urgent" && variable.ty == Ty::Clock);
                let culprits = [
                    system.next_in(formula).map(|variable| {
                        format!("a next-state variable, that of `{}`", variable.name)
                    }),
                    system
                        .inputs_in(formula)
                        .first()
                        .map(|input| format!("the input `{}`", input.name)),
                    clocks.first().map(|clock| format!("the clock `{}`", clock.name)),
                ];
                if let Some(culprit) = culprits.into_iter().flatten().next() {
                    return self.error(&formula.place, format!("`{key}` cannot read {culprit}"));
                }
            }
        }
        let is_timed =
            self.clock_sort.is_some() || !system.conditions.is_empty() || !system.urgent.is_empty();
        match system
            .properties
            .iter()
            .find(|(_, formula)| is_timed && system.next_in(formula).is_some())
        {
            Some((_, formula)) => self.error(
                &formula.place,
                "a property of a timed model cannot read a next-state variable",
            ),
            None => Ok(()),
        }
    }
}
