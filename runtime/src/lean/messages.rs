//! What `lean --json` says.

use serde::Deserialize;

use crate::process::Output;

#[derive(Deserialize)]
pub struct Message {
    pub severity: String,
    pub pos: Position,
    pub data: String,
}

#[derive(Deserialize)]
pub struct Position {
    pub line: usize,
}

impl Output {
    pub fn messages(&self) -> impl Iterator<Item = Message> {
        self.standard.lines().filter_map(|line| serde_json::from_str(line).ok())
    }
}

impl Message {
    pub fn is_error(&self) -> bool {
        self.severity == "error"
    }

    pub fn summary(&self) -> String {
        format!("line {}: {}", self.pos.line, self.data.lines().next().unwrap_or_default())
    }
}
