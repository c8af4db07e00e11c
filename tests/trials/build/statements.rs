//! Random statements. What they store stays small, so that an instance has few states.

use crate::expressions::Writer;
use crate::types::{INTEGERS, OPTIONS, PLAIN, Ty, inside, mapping};

impl Writer {
    /// A value that is fit to be stored.
    pub fn small(&mut self, ty: Ty, depth: u32) -> String {
        let value = self.value(ty, depth);
        match ty {
            _ if INTEGERS.contains(&ty) => format!("({value} % 3)"),
            "Option<u8>" => format!("{value}.map(|n| n % 3)"),
            "Record" => {
                format!("({{ let whole = {value}; Record {{ count: whole.count % 2, ..whole }} }})")
            }
            "Set<u8>" => format!("{value}.iter().map(|n| n % 3).collect::<Set<u8>>()"),
            "Seq<u8>" => format!("Seq::from([{}])", self.small("u8", depth)),
            _ if let Some((key, entry)) = mapping(ty) => {
                let (name, body) = self.binding(key, |this| this.small(entry, depth));
                format!("Map::from_fn(|{name}: {key}| {body})")
            }
            _ => value,
        }
    }

    /// Writes something that cannot read this field, which is borrowed or written in a loop.
    fn without<T>(&mut self, field: &str, write: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.scope.clone();
        self.scope.retain(|(name, _)| name != field);
        let written = write(self);
        self.scope = scope;
        written
    }

    pub fn block(&mut self, fields: &[(String, Ty)], depth: u32) -> String {
        let count = self.random.usize(1..=2);
        let statements: Vec<_> = (0..count).map(|_| self.statement(fields, depth)).collect();
        statements.join("\n            ")
    }

    fn statement(&mut self, fields: &[(String, Ty)], depth: u32) -> String {
        if self.has_clocks && self.random.u8(..4) == 0 {
            return format!("{{ let key = {}; self.timer[key].reset(); }}", self.value("Node", 0));
        }
        let (plain, option) = (self.lively(&PLAIN), self.lively(&OPTIONS));
        match self.random.u8(if depth == 0 { 8..24 } else { 0..24 }) {
            0 | 1 => format!(
                "if {} {{ {} }} else {{ {} }}",
                self.value("bool", 2),
                self.block(fields, depth - 1),
                self.statement(fields, 0)
            ),
            2 => {
                let (given, (name, rest)) = (
                    self.value(plain, 2),
                    self.binding(plain, |this| this.block(fields, depth - 1)),
                );
                format!("let {name} = {given}; {rest}")
            }
            3 => {
                let inner = inside("Option", option).unwrap_or_default();
                let (given, (name, rest)) = (
                    self.value(option, 2),
                    self.binding(inner, |this| this.block(fields, depth - 1)),
                );
                match self.random.bool() {
                    true => format!("require!(let Some({name}) = {given}); {rest}"),
                    false => format!("let Some({name}) = {given} else {{ return }}; {rest}"),
                }
            }
            4 => format!("if {} {{ return; }}", self.value("bool", 1)),
            5 => format!("require!({});", self.value("bool", 2)),
            6 if self.is_reckless => {
                format!("assert!({} || {});", self.value("bool", 1), self.value("bool", 1))
            }
            _ => {
                let (field, ty) = self.pick(fields);
                self.change(&field, ty, &field)
            }
        }
    }

    /// A statement that changes a place, which is in this field.
    fn change(&mut self, place: &str, ty: Ty, field: &str) -> String {
        let choice = self.random.u8(..8);
        match (choice, ty) {
            (0..=1, _) if INTEGERS.contains(&ty) => format!(
                "{place} {} 1; {place} %= 3;",
                if ty.starts_with(['i', 'I']) || self.is_reckless {
                    self.pick(&["+=", "-="])
                } else {
                    "+="
                }
            ),
            (0..=1, "bool") => format!(
                "{{ let flag = {}; {place} {} flag; }}",
                self.value("bool", 2),
                self.pick(&["|=", "&=", "^="])
            ),
            (0..=1, "Record") => {
                format!("{{ let flag = {}; bump(&mut {place}, flag); }}", self.value("bool", 1))
            }
            (0, _) if OPTIONS.contains(&ty) => format!("require!({place}.take().is_some());"),
            (1, _) if let Some(inner) = inside("Option", ty) => {
                format!("{{ let new = {}; {place}.replace(new); }}", self.small(inner, 1))
            }
            (0..=6, "Counts<Colour>") => format!(
                "{{ let (from, to) = ({}, {}); {place}.shift(from, to); }}",
                self.value("Colour", 1),
                self.value("Colour", 1)
            ),
            (0..=3, _) if let Some(item) = inside("Seq", ty) => format!(
                "{{ require!({place}.len() < 2); let item = {}; {place}.push(item); }}",
                self.small(item, 1)
            ),
            (4, _) if inside("Seq", ty).is_some() => {
                format!("{place}.{};", self.pick(&["pop()", "truncate(1)", "clear()"]))
            }
            (5, _) if let Some(item) = inside("Seq", ty) => format!(
                "{{ let item = {}; if !{place}.is_empty() {{ {place}[0] = item; }} }}",
                self.small(item, 1)
            ),
            (0..=3, _) if let Some(item) = inside("Set", ty) => {
                let call = format!(
                    "{place}.{}",
                    self.pick(&["insert(item)", "insert(item)", "remove(&item)"])
                );
                format!(
                    "{{ let item = {}; {}; }}",
                    self.small(item, 1),
                    if choice == 0 { format!("require!({call})") } else { call }
                )
            }
            (4, _) if let Some(item) = inside("Set", ty) => {
                let (name, test) =
                    self.without(field, |this| this.binding(item, |this| this.value("bool", 2)));
                format!("{place}.retain(|&{name}| {test});")
            }
            (5, _) if let Some(item) = inside("Set", ty) => {
                let turn = |this: &mut Self| {
                    format!(
                        "if {} {{ continue; }} {place}.insert({});",
                        this.value("bool", 1),
                        this.small(item, 1)
                    )
                };
                let (name, turn) = self.without(field, |this| this.binding("Node", turn));
                format!("for {name} in Node::all() {{ {turn} }}")
            }
            (6, "Set<Slot>" | "Set<u8>") => format!(
                "if let Some(end) = {place}.iter().{}() {{ {place}.remove(&end); }}",
                self.pick(&["max", "min"])
            ),
            (0..=5, _) if let Some((key, entry)) = mapping(ty) => {
                let at = self.value(key, 1);
                self.names += 1;
                format!(
                    "{{ let key{0} = {at}; {1} }}",
                    self.names.to_owned(),
                    self.change(&format!("{place}[key{}]", self.names), entry, field)
                )
            }
            (6, _) if let Some((key, entry)) = mapping(ty) => {
                let (name, new) =
                    self.without(field, |this| this.binding(key, |this| this.small(entry, 1)));
                format!("for {name} in {key}::all() {{ {place}[{name}] = {new}; }}")
            }
            _ => format!("{{ let new = {}; {place} = new; }}", self.small(ty, 2)),
        }
    }
}
