//! cvc5's reader of SMT-LIB, in this process.

#![allow(unsafe_code, reason = "`cvc5-sys` is a binding to C")]

use std::ffi::{CStr, CString, c_char};
use std::time::Duration;

use cvc5_sys::parser::{self, InputParser, SymbolManager};
use cvc5_sys::{InputLanguage, Solver, TermManager};

use super::Dialogue;

/// About how many of Z3's resource units take as long as one of cvc5's.
const WEIGHT: u64 = 10;

pub struct Reader {
    terms: *mut TermManager,
    solver: *mut Solver,
    symbols: *mut SymbolManager,
    parser: *mut InputParser,
}

impl Reader {
    pub fn new() -> Self {
        // SAFETY: each object is made from those that `drop` frees after it.
        unsafe {
            let terms = cvc5_sys::term_manager_new();
            let (solver, symbols) = (cvc5_sys::new(terms), parser::symbol_manager_new(terms));
            Self { terms, solver, symbols, parser: parser::parser_new(solver, symbols) }
        }
    }
}

/// # Safety
///
/// The pointer is null, or is a string that cvc5 has just given.
unsafe fn text(pointer: *const c_char) -> Option<String> {
    // SAFETY: as above.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned())
}

impl Dialogue for Reader {
    fn send(&mut self, commands: &str, limit: Duration) -> Result<String, String> {
        let commands = format!("(set-option :tlimit-per {})\n{commands}", limit.as_millis());
        let commands = CString::new(commands).map_err(|error| error.to_string())?;
        let mut reply = String::new();
        // SAFETY: the objects are alive and on one thread, and each string is copied before the next call.
        unsafe {
            parser::parser_set_str_input(
                self.parser,
                InputLanguage::SmtLib26,
                commands.as_ptr(),
                c"query".as_ptr(),
            );
            loop {
                let mut complaint = std::ptr::null();
                let command = parser::parser_next_command(self.parser, &mut complaint);
                if command.is_null() {
                    return text(complaint).map_or(Ok(reply), Err);
                }
                reply += &text(parser::cmd_invoke(command, self.solver, self.symbols))
                    .ok_or("a command failed")?;
                parser::cmd_release(command);
            }
        }
    }

    fn resources(&mut self) -> Option<u64> {
        // SAFETY: the solver is alive, and has this statistic from the start.
        unsafe {
            let all = cvc5_sys::get_statistics(self.solver);
            let used = cvc5_sys::stats_get(all, c"resource::resourceUnitsUsed".as_ptr());
            let count = cvc5_sys::stat_get_int(used);
            cvc5_sys::stat_release(used);
            cvc5_sys::stats_release(all);
            u64::try_from(count).ok().map(|count| count * WEIGHT)
        }
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        // SAFETY: nothing else has these objects.
        unsafe {
            parser::parser_delete(self.parser);
            parser::symbol_manager_delete(self.symbols);
            cvc5_sys::delete(self.solver);
            cvc5_sys::term_manager_delete(self.terms);
        }
    }
}
