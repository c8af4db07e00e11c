//! Follows the tutorial: writes its files, applies its edits, and runs its commands.

use crate::User;

#[test]
#[ignore = "`cargo xtask test-slow` runs it"]
fn the_tutorial_does_what_it_says() {
    let user = User::new("election");
    let blocks = include_str!("../../docs/tutorial.md").split("```").skip(1).step_by(2);
    for (head, body) in blocks.map(|block| block.split_once('\n').unwrap()) {
        let side = |sign| {
            body.lines().filter_map(|line| line.strip_prefix(sign)).collect::<Vec<_>>().join("\n")
        };
        match head.split_once(',') {
            Some(("rust", file)) => user.write(file, body),
            Some(("diff", file)) => {
                assert_eq!(user.read(file).matches(&side('-')).count(), 1, "{body}");
                user.write(file, &user.read(file).replace(&side('-'), &side('+')));
            }
            _ => {
                let (command, phrases) = body.split_once('\n').unwrap();
                let (variables, words) = command.split_once("cargo ").unwrap();
                let variables: Vec<_> =
                    variables.split(' ').filter_map(|word| word.split_once('=')).collect();
                user.cargo(
                    words,
                    &variables,
                    !phrases.contains("FAILED"),
                    &Vec::from_iter(phrases.lines()),
                );
            }
        }
    }
}
