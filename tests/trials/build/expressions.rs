//! Random expressions of a given type. Each is a primary one, so that it can stand anywhere.

use fastrand::Rng;

use crate::types::{self, FINITE, INTEGERS, OPTIONS, ORDERED, PLAIN, Ty, inside, mapping, member};

pub struct Writer {
    pub random: Rng,
    /// The places that can be read. There is always a `Node` and a `Slot` among them.
    pub scope: Vec<(String, Ty)>,
    /// How many names have been given.
    pub names: usize,
    /// Whether an operation that can panic is left unguarded.
    pub is_reckless: bool,
    /// Whether `self.timer` can be used, which has a clock for each node.
    pub has_clocks: bool,
}

impl Writer {
    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    /// A place in scope, with what `test` makes of its type.
    pub fn place<T: Clone>(&mut self, test: impl Fn(Ty) -> Option<T>) -> Option<(String, T)> {
        let fitting: Vec<_> =
            self.scope.iter().filter_map(|(name, ty)| Some((name.clone(), test(ty)?))).collect();
        // The latest names are the least used.
        let at = fitting
            .len()
            .checked_sub(1)
            .map(|last| self.random.usize(..=last).max(self.random.usize(..=last)));
        Some(fitting[at?].clone())
    }

    /// A new name of this type, and what is written in its scope.
    pub fn binding(&mut self, ty: Ty, body: impl FnOnce(&mut Self) -> String) -> (String, String) {
        self.names += 1;
        let name = format!("x{}", self.names);
        self.scope.push((name.clone(), ty));
        let body = body(self);
        self.scope.retain(|(own, _)| *own != name);
        (name, body)
    }

    pub fn closure(&mut self, from: Ty, to: Ty, depth: u32) -> String {
        let (name, body) = self.binding(from, |this| this.value(to, depth));
        format!("|{name}: {from}| {body}")
    }

    /// One of these types, most often one of which there is a value in scope.
    pub fn lively(&mut self, choices: &[Ty]) -> Ty {
        let held = |ty: &&Ty| {
            self.scope
                .iter()
                .any(|(_, own)| own == *ty || mapping(own).is_some_and(|(_, entry)| entry == **ty))
        };
        let held: Vec<_> = choices.iter().filter(held).copied().collect();
        if held.is_empty() || self.random.u8(..8) == 0 {
            self.pick(choices)
        } else {
            self.pick(&held)
        }
    }

    /// Mostly turns down a form that would only take a constant apart.
    fn holds(&mut self, ty: Ty) -> Option<Ty> {
        (self.scope.iter().any(|(_, own)| own.contains(ty)) || self.random.u8(..8) == 0)
            .then_some(ty)
    }

    fn risks(&mut self) -> bool {
        self.is_reckless && self.random.u8(..3) == 0
    }

    pub fn value(&mut self, ty: Ty, depth: u32) -> String {
        let compound = |this: &mut Self| match this.random.u8(..8) {
            0 => this.general(ty, depth - 1),
            1 | 2 => this.part(ty, depth - 1),
            _ => this.operation(ty, depth - 1),
        };
        (0..10).filter(|_| depth > 0).find_map(|_| compound(self)).unwrap_or_else(|| self.leaf(ty))
    }

    fn leaf(&mut self, ty: Ty) -> String {
        let is_read = self.random.u8(..4) > 0 || ["Node", "Slot"].contains(&ty);
        if let Some((name, ())) = self.place(|own| (own == ty && is_read).then_some(())) {
            return if PLAIN.contains(&ty) { name } else { format!("{name}.clone()") };
        }
        self.constant(ty)
    }

    pub fn constant(&mut self, ty: Ty) -> String {
        match ty {
            "bool" => self.random.bool().to_string(),
            "u8" | "i8" if self.risks() => format!("{ty}::{}", self.pick(&["MAX", "MIN"])),
            "u8" | "Nat" => types::literal(ty, self.random.i32(0..3)),
            "i8" | "Int" => types::literal(ty, self.random.i32(-2..3)),
            "Node" | "Slot" => self.leaf(ty),
            "Colour" => format!("Colour::{}", self.pick(&["Red", "Green", "Blue"])),
            "Message" => "Message::Ping".into(),
            "Record" => {
                format!("(Record {{ is_on: {}, count: {} }})", self.leaf("bool"), self.leaf("u8"))
            }
            "(Node, Slot)" => format!("({}, {})", self.leaf("Node"), self.leaf("Slot")),
            "Counts<Colour>" => format!("Counts::from([(Colour::Red, {})])", self.constant("Nat")),
            _ if let Some(inner) = inside("Option", ty) => format!("None::<{inner}>"),
            _ if let Some((key, entry)) = mapping(ty) => {
                format!("Map::from_fn({})", self.closure(key, entry, 0))
            }
            _ => format!("{}::new()", ty.replacen('<', "::<", 1)),
        }
    }

    /// The forms that have any type.
    fn general(&mut self, ty: Ty, depth: u32) -> Option<String> {
        let (other, option, first) =
            (self.lively(&PLAIN), self.lively(&OPTIONS), self.value(ty, depth));
        let inner = inside("Option", option)?;
        let form = self.random.u8(..8);
        self.holds(["", "", "", option, "Message", "u8", option, ""][form as usize])?;
        Some(match form {
            0 | 1 => format!(
                "(if {} {{ {first} }} else {{ {} }})",
                self.value("bool", depth),
                self.value(ty, 0)
            ),
            2 => {
                let (given, (name, body)) =
                    (self.value(other, depth), self.binding(other, |this| this.value(ty, depth)));
                format!("({{ let {name} = {given}; {body} }})")
            }
            3 => {
                let (given, (name, body)) =
                    (self.value(option, depth), self.binding(inner, |this| this.value(ty, depth)));
                format!("(if let Some({name}) = {given} {{ {body} }} else {{ {first} }})")
            }
            4 => {
                let arm = |this: &mut Self| {
                    format!("if {} => {}", this.value("bool", depth), this.value(ty, 0))
                };
                let (given, (node, vote), (slot, fill)) = (
                    self.value("Message", depth),
                    self.binding("Node", arm),
                    self.binding("Slot", |this| this.value(ty, 0)),
                );
                format!(
                    "(match {given} {{ Message::Vote({node}) {vote}, Message::Fill {{ slot: {slot}, is_firm: true }} => {fill}, _ => {first} }})"
                )
            }
            5 => format!(
                "(match ({}, {}) {{ (0, _) | (_, Colour::Red) => {first}, (1..=2, Colour::Blue) => {}, _ => {} }})",
                self.value("u8", depth),
                self.value("Colour", 0),
                self.value(ty, 0),
                self.value(ty, 0)
            ),
            6 => format!(
                "{}.map_or({first}, {})",
                self.value(option, depth),
                self.closure(inner, ty, depth)
            ),
            _ if ORDERED.contains(&ty) => {
                format!("{first}.{}({})", self.pick(&["max", "min"]), self.value(ty, depth))
            }
            _ => return None,
        })
    }

    /// A part of something else.
    fn part(&mut self, ty: Ty, depth: u32) -> Option<String> {
        Some(match (self.random.u8(..5), ty) {
            (0, "bool") if self.holds("Record").is_some() => {
                format!("{}.is_on", self.value("Record", depth))
            }
            (0, "u8") if self.holds("Record").is_some() => {
                format!("{}.count", self.value("Record", depth))
            }
            (0, "Nat") => format!(
                "{}[{}]",
                self.place(|own| inside("Counts", own))?.0,
                self.value("Colour", depth)
            ),
            (1, _)
                if let Some(option) =
                    OPTIONS.into_iter().find(|own| inside("Option", own) == Some(ty))
                    && self.holds(option).is_some() =>
            {
                match self.risks() {
                    true => format!("{}.unwrap()", self.value(option, depth)),
                    false => {
                        format!("{}.unwrap_or({})", self.value(option, depth), self.value(ty, 0))
                    }
                }
            }
            (2, _) if self.risks() => format!(
                "{}[{}]",
                self.place(|own| inside("Seq", own).filter(|item| *item == ty))?.0,
                self.value("Nat", 0)
            ),
            _ => {
                let (map, (key, _)) =
                    self.place(|own| mapping(own).filter(|(_, entry)| *entry == ty))?;
                format!(
                    "{map}[{}]{}",
                    self.value(key, depth),
                    if PLAIN.contains(&ty) { "" } else { ".clone()" }
                )
            }
        })
    }

    fn operation(&mut self, ty: Ty, depth: u32) -> Option<String> {
        match ty {
            "bool" => self.test(depth),
            _ if INTEGERS.contains(&ty) => self.number(ty, depth),
            "Message" if self.random.bool() => {
                Some(format!("Message::Vote({})", self.value("Node", depth)))
            }
            "Message" => Some(format!(
                "(Message::Fill {{ is_firm: {}, slot: {} }})",
                self.value("bool", depth),
                self.value("Slot", 0)
            )),
            "Record" => Some(format!(
                "(Record {{ count: {}, ..{} }})",
                self.value("u8", depth),
                self.value(ty, 0)
            )),
            _ if let Some(inner) = inside("Option", ty) => self.option(ty, inner, depth),
            _ if let Some(member) = inside("Set", ty) => self.set(ty, member, depth),
            _ if let Some((key, entry)) = mapping(ty) => {
                Some(format!("Map::from_fn({})", self.closure(key, entry, depth)))
            }
            _ if let Some(item) = inside("Seq", ty) => {
                Some(format!("Seq::from([{}])", self.value(item, depth)))
            }
            _ => None,
        }
    }

    fn clock_bound(&mut self) -> String {
        let (node, other) = (self.leaf("Node"), self.leaf("Node"));
        let other = format!("self.timer[{other}]");
        let limit = match self.random.u8(..12) {
            0 => &other,
            _ => self.pick(&["0u8", "1u8", "1u8", "2u8"]),
        };
        format!("(self.timer[{node}] {} {limit})", self.pick(&["<", "<=", "==", ">=", ">"]))
    }

    fn test(&mut self, depth: u32) -> Option<String> {
        if self.has_clocks && self.random.u8(..3) == 0 {
            return Some(self.clock_bound());
        }
        let (every, plain, ordered, option) = (
            self.pick(&["all", "any"]),
            self.lively(&PLAIN),
            self.lively(&ORDERED),
            self.lively(&OPTIONS),
        );
        let held = self
            .place(|own| (inside("Quorum", own).or(inside("Ring", own)).is_none()).then_some(own))
            .map_or(plain, |(_, ty)| ty);
        Some(match self.random.u8(..22) {
            0 => format!("(!{})", self.value("bool", depth + 1)),
            1..=3 => format!(
                "({} {} {})",
                self.value("bool", depth),
                self.pick(&["&&", "||", "&&", "||", "&", "|", "^", "=="]),
                self.value("bool", depth)
            ),
            4 => format!("implies!({}, {})", self.value("bool", depth), self.value("bool", depth)),
            5..=7 => format!(
                "({} {} {})",
                self.value(held, depth),
                self.pick(&["==", "!="]),
                self.value(held, 0)
            ),
            8..=10 => {
                let ty = if ORDERED.contains(&held) { held } else { ordered };
                format!(
                    "({} {} {})",
                    self.value(ty, depth),
                    self.pick(&["<", "<=", ">", ">="]),
                    self.value(ty, depth / 2)
                )
            }
            11 | 12 => {
                let ty = self.pick(&FINITE);
                format!("{}({})", self.pick(&["forall", "exists"]), self.closure(ty, "bool", depth))
            }
            13 | 14 => {
                let (collection, item) = self.place(member)?;
                format!("{collection}.contains(&{})", self.value(item, depth))
            }
            15 => {
                let (collection, item) = self.place(member)?;
                format!("{collection}.iter().{every}({})", self.closure(item, "bool", depth))
            }
            16 => {
                let (map, (_, entry)) = self.place(mapping)?;
                format!("{map}.values().{every}({})", self.closure(entry, "bool", depth))
            }
            17 => {
                let (set, ty) = self.place(|own| inside("Set", own).map(|_| own))?;
                match self.random.u8(..4) {
                    0 => format!("{set}.is_empty()"),
                    1 if ty == "Set<Node>" => format!("{set}.is_quorum()"),
                    _ => format!(
                        "{set}.{}(&{})",
                        self.pick(&["is_subset", "is_superset", "is_disjoint"]),
                        self.value(ty, depth)
                    ),
                }
            }
            18 if self.holds(option).is_some() => format!(
                "{}.{}({})",
                self.value(option, depth),
                self.pick(&["is_some_and", "is_none_or"]),
                self.closure(inside("Option", option)?, "bool", depth)
            ),
            19 if self.holds("Message").is_some() => format!(
                "matches!({}, Message::Ping | Message::Fill {{ is_firm: false, .. }})",
                self.value("Message", depth)
            ),
            20 => {
                let (ring, _) = self.place(|own| inside("Ring", own))?;
                let [a, b, c] = [(); 3].map(|()| self.value("Node", 0));
                if self.random.bool() {
                    format!("{ring}.between({a}, {b}, {c})")
                } else {
                    format!("{ring}.is_next({a}, {b})")
                }
            }
            21 if self.holds("u8").is_some() => format!(
                "(0u8..{}({} % 3)).{every}({})",
                self.pick(&["", "="]),
                self.value("u8", 0),
                self.closure("u8", "bool", depth)
            ),
            _ => return None,
        })
    }

    fn number(&mut self, ty: Ty, depth: u32) -> Option<String> {
        let (a, b, is_fixed) =
            (self.value(ty, depth), self.value(ty, depth / 2), ty.ends_with('8'));
        let is_signed = matches!(ty, "i8" | "Int");
        Some(match (self.random.u8(..14), ty) {
            (0..=2, _) => format!("({a} + {b})"),
            (3, _) if is_signed || self.risks() => format!("({a} - {b})"),
            (3, _) => format!("{a}.saturating_sub({b})"),
            (4, _) => {
                format!("({a} * {})", if self.random.u8(..4) == 0 { b } else { self.constant(ty) })
            }
            (5, _) if self.risks() => format!("({a} {} {b})", self.pick(&["/", "%"])),
            (5 | 6, _) => format!(
                "({a} {} {})",
                self.pick(&["/", "%"]),
                types::literal(ty, if is_signed { self.pick(&[2, -2, 3]) } else { 2 })
            ),
            (7, _) if is_signed => format!("(-{a})"),
            (7, _) => format!("{a}.abs_diff({b})"),
            (8, _) if is_fixed => format!(
                "{a}.{}({b})",
                self.pick(&["wrapping_add", "wrapping_sub", "saturating_add", "saturating_sub"])
            ),
            (9, "Int") => {
                let from = self.pick(&["u8", "i8"]);
                format!("({} as Int)", self.value(from, depth))
            }
            (9, "Nat") => format!("({} as Nat)", self.value("u8", depth)),
            (9, "u8") => format!("{}.unsigned_abs()", self.value("i8", depth)),
            (10, "Nat") => format!("{}.len()", self.place(|own| inside("Seq", own))?.0),
            (11, "Nat") => format!(
                "{}.count({})",
                self.place(|own| inside("Counts", own))?.0,
                self.closure("Colour", "bool", 1)
            ),
            (12, "Nat") => format!("{}.total()", self.place(|own| inside("Counts", own))?.0),
            (13, "Nat") if self.random.u8(..4) == 0 => format!("triangle({a} % 4)"),
            (13, "u8") => format!("clamped({a}, {})", self.value("Option<u8>", 0)),
            _ => return None,
        })
    }

    fn option(&mut self, ty: Ty, inner: Ty, depth: u32) -> Option<String> {
        let other = self.lively(&OPTIONS);
        Some(match self.random.u8(..9) {
            0..=2 => format!("Some({})", self.value(inner, depth)),
            3 => format!("{}.then_some({})", self.value("bool", depth), self.value(inner, depth)),
            4 => format!("{}.or({})", self.value(ty, depth), self.value(ty, depth)),
            5 => format!(
                "{}.map({})",
                self.value(other, depth),
                self.closure(inside("Option", other)?, inner, depth)
            ),
            6 => format!(
                "{}.and_then({})",
                self.value(other, depth),
                self.closure(inside("Option", other)?, ty, depth)
            ),
            7 if inner == "u8" => match self.pick(&["checked_add", "checked_sub", "halved"]) {
                "halved" => format!("halved({})", self.value(ty, depth)),
                method => {
                    format!("{}.{method}({})", self.value(inner, depth), self.value(inner, 0))
                }
            },
            _ => {
                let (seq, _) =
                    self.place(|own| inside("Seq", own).filter(|item| *item == inner))?;
                let index = format!("get({})", self.value("Nat", 0));
                format!("{seq}.{}.copied()", self.pick(&["first()", "last()", &index]))
            }
        })
    }

    fn set(&mut self, ty: Ty, item: Ty, depth: u32) -> Option<String> {
        Some(match self.random.u8(..5) {
            0 => format!("Set::from([{}])", self.value(item, depth)),
            1 if FINITE.contains(&item) => {
                format!("Set::from_fn({})", self.closure(item, "bool", depth))
            }
            2 => format!(
                "{}.{}(&{}).collect::<{ty}>()",
                self.value(ty, 0),
                self.pick(&["union", "intersection", "difference"]),
                self.value(ty, depth)
            ),
            3 => {
                let (collection, from) = self.place(member)?;
                format!(
                    "{collection}.iter().map({}).collect::<{ty}>()",
                    self.closure(from, item, depth)
                )
            }
            _ => {
                let (source, (name, test)) =
                    (self.value(ty, 0), self.binding(item, |this| this.value("bool", depth)));
                format!("{source}.iter().filter(|&{name}| {test}).collect::<{ty}>()")
            }
        })
    }
}
