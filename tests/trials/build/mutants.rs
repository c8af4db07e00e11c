//! The bundled protocols, each with one guard dropped, one comparison flipped, or one number moved by one.

use std::io;

/// rustfmt puts spaces around operators, and none around the brackets of types.
const FLIPS: [(&str, &str); 12] = [
    ("require!(", "require!(true || "),
    (" == ", " != "),
    (" != ", " == "),
    (" < ", " <= "),
    (" < ", " > "),
    (" <= ", " < "),
    (" <= ", " >= "),
    (" > ", " >= "),
    (" > ", " < "),
    (" >= ", " > "),
    (" && ", " || "),
    (" || ", " && "),
];

pub struct Mutant {
    pub protocol: String,
    pub change: String,
    pub source: String,
}

fn variants(line: &str) -> Vec<String> {
    let splice = |at: usize, old: &str, new: &str| {
        format!("{}{new}{}", &line[..at], &line[at + old.len()..])
    };
    let flips = FLIPS.iter().flat_map(|(old, new)| {
        line.match_indices(old).map(move |(at, _)| (at, *old, (*new).to_owned()))
    });
    let numbers = line.match_indices(' ').flat_map(|(space, _)| {
        let digits =
            line[space + 1..].split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
        let moved = digits
            .parse::<u64>()
            .into_iter()
            .flat_map(|n| [n.checked_add(1), n.checked_sub(1)])
            .flatten();
        moved.map(move |n| (space + 1, digits, n.to_string()))
    });
    flips.chain(numbers).map(|(at, old, new)| splice(at, old, &new)).collect()
}

/// In a seeded random order.
pub fn all() -> io::Result<Vec<Mutant>> {
    let mut files = fs_err::read_dir("../../protocols/src")?
        .map(|file| Ok(file?.path()))
        .collect::<io::Result<Vec<_>>>()?;
    files.sort();
    let mut mutants = Vec::new();
    for file in files {
        let (protocol, text) = (
            file.file_stem().unwrap_or_default().to_string_lossy(),
            fs_err::read_to_string(&file)?,
        );
        // A copy cannot reach the other files.
        if !text.contains(&format!("pub mod {protocol} "))
            || text.contains("super::{")
            || !text.contains("#[protocol")
        {
            continue;
        }
        let lines: Vec<_> = text
            .lines()
            .map(
                |line| if line.starts_with("#[check(") && line.ends_with(")]") { "" } else { line },
            )
            .collect();
        for (number, line) in lines.iter().enumerate() {
            let nearby = lines[number.saturating_sub(1)..lines.len().min(number + 2)].concat();
            // A `let` in a condition takes no `||`.
            let binds = ["(let ", "if let ", "&& let "].iter().any(|form| nearby.contains(form));
            let is_code =
                line.starts_with(' ') && !line.contains(['#', '"']) && !line.contains("//");
            for variant in
                variants(line).into_iter().filter(|own| is_code && !(binds && own.contains("||")))
            {
                let source = [&lines[..number], &[&variant], &lines[number + 1..], &[""]]
                    .concat()
                    .join("\n");
                let change = format!("{protocol}.rs:{}: {}", number + 1, variant.trim());
                mutants.push(Mutant { protocol: protocol.to_string(), change, source });
            }
        }
    }
    fastrand::Rng::with_seed(0).shuffle(&mut mutants);
    Ok(mutants)
}
