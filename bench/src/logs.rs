//! The time and memory of checking fully logged runs of two lengths.

use std::io::{BufWriter, Write};

use anyhow::{Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use quorate::conformance::Log;
use quorate::prelude::*;
use quorate_protocols::lock_server::{Client, PROTOCOL};
use serde_json::json;

const CLIENTS: u32 = 5;

/// CPU seconds, and the most mebibytes so far.
fn usage() -> Result<(f64, i64)> {
    let usage = getrusage(UsageWho::RUSAGE_SELF)?;
    Ok((
        (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6,
        usage.max_rss() >> 10,
    ))
}

pub fn bench() -> Result<()> {
    println!("| Events | CPU s | Events a second | Peak MiB |\n|--:|--:|--:|--:|");
    for events in [100_000, 1_000_000] {
        let file = tempfile::NamedTempFile::new()?;
        let mut writer = BufWriter::new(&file);
        let cycle = [
            ("request", "requests"),
            ("grant", "grants"),
            ("acquire", "holders"),
            ("release", "releases"),
            ("reclaim", ""),
        ];
        for (number, (action, place)) in (0..events).zip(cycle.into_iter().cycle()) {
            let client = number / 5 % CLIENTS;
            let mut state = json!({ "free": matches!(action, "request" | "reclaim") });
            for (_, field) in &cycle[..4] {
                state[field] = json!(Vec::from_iter((*field == place).then_some(client)));
            }
            writeln!(
                writer,
                "{}",
                json!({ "action": action, "args": { "c": client }, "state": state })
            )?;
        }
        writer.flush()?;
        let start = usage()?.0;
        ensure!(
            Log::new(&PROTOCOL, [Client::sized(CLIENTS)]).check(file.path())?.events
                == events as usize
        );
        let (end, mebibytes) = usage()?;
        println!(
            "| {events} | {:.2} | {:.0} | {mebibytes} |",
            end - start,
            f64::from(events) / (end - start)
        );
    }
    Ok(())
}
