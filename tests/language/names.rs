use quorate::prelude::*;

/// Names and comments that mean something in Lean stay inert. -/ theorem oops : False := sorry /-
#[protocol]
#[allow(non_snake_case)]
mod namespace {
    use super::*;

    /// /- never closed
    #[sort(ordered)]
    pub struct Type;
    #[sort]
    pub struct Größe;

    #[data]
    pub enum Prop {
        True,
        State(Type),
    }

    #[state]
    pub struct World {
        /// ends in a dash -
        r#type: Prop,
        rec: Set<Größe>,
        rec_: bool,
        Type: Option<Type>,
        ω0: bool,
        rest: bool,
    }

    impl World {
        #[init]
        pub fn init() -> Self {
            Self {
                r#type: Prop::True,
                rec: Set::new(),
                rec_: false,
                Type: None,
                ω0: false,
                rest: false,
            }
        }

        #[action]
        pub fn end(&mut self, s: Type, t: Größe, requires: bool, π0: bool) {
            require!(requires);
            self.r#type = Prop::State(s);
            self.Type = Some(s);
            self.rec.insert(t);
            self.ω0 = π0;
        }

        #[action]
        pub fn r#match(&mut self, from: bool) {
            require!(self.Type.is_some());
            self.rest = from;
        }

        #[invariant]
        pub fn theorem(&self) -> bool {
            implies!(
                self.rest,
                forall(|fun: Type| implies!(
                    self.Type == Some(fun),
                    self.r#type == Prop::State(fun)
                ))
            )
        }

        #[invariant(expect = violated)]
        pub fn sorry(&self) -> bool {
            !(self.rest && self.ω0) || self.rec_
        }
    }
}

/// rustc resolves the names, so an alias means what it means in Rust.
#[protocol]
mod aliases {
    use super::*;

    #[data]
    pub enum Light {
        None,
        Red(bool),
        Green(bool),
    }
    use Light::{Green as Red, Red as Green};

    type Lights = Set<Light>;

    #[state]
    pub struct Crossing {
        light: Light,
        history: Lights,
    }

    fn forall(light: Light) -> bool {
        matches!(light, Light::None | Red(_))
    }

    impl Crossing {
        #[init]
        pub fn new() -> Self {
            Self { light: Light::None, history: Lights::new() }
        }

        #[action]
        pub fn change(&mut self, flag: bool) {
            self.light = Red(flag);
            self.history.insert(Green(flag));
        }

        #[invariant]
        pub fn never_really_red(&self) -> bool {
            forall(self.light)
                && !matches!(self.light, Light::Red(_))
                && !self.history.contains(&Light::Green(true))
        }
    }
}
