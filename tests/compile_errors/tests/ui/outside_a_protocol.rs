#![allow(warnings)]
use quorate::prelude::*;

#[state]
struct State;

impl State {
    #[action]
    fn act(&mut self) {
        require!(true);
    }
}

#[protocol]
struct NotAModule;

#[protocol]
mod empty {}

fn main() {}
