//! Every edit script and every `flexor` command that the documentation shows.

use std::fs;
use std::path::PathBuf;

use flexor_document::{Document, ReadOptions, Script};

use crate::harness::{Folder, repository};

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.chain([repository().join("README.md")]);
    let pages =
        paths.filter(|path| path.is_file() && path.extension().is_some_and(|kind| kind == "md"));
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// The language and the text of each fenced block.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("\n```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

/// The file that a block is, if its first line is `# NAME.toml`.
fn file_name(block: &str) -> Option<&str> {
    block
        .lines()
        .next()?
        .strip_prefix("# ")
        .filter(|name| name.ends_with(".toml") && !name.contains(' '))
}

#[test]
fn scripts_that_no_command_uses_apply_to_a_built_in_character() {
    let open = |name| Document::open(name, &ReadOptions::default()).unwrap();
    let characters = [open("demo:mannequin"), open("demo:dog")];
    let mut scripts = 0;
    for (path, page) in pages() {
        for (_, text) in
            blocks(&page).filter(|(language, text)| *language == "toml" && text.contains("frame ="))
        {
            let script = Script::parse(&path, text).unwrap_or_else(|error| panic!("{error}"));
            let results = characters.clone().map(|mut document| document.apply_script(&script));
            assert!(file_name(text).is_some() || results.iter().any(Result::is_ok), "{results:?}");
            scripts += 1;
        }
    }
    assert!(scripts >= 2);
}

#[test]
fn commands_succeed_in_the_order_shown() {
    let mut commands = 0;
    for (path, page) in pages() {
        let folder = Folder::with_hero();
        folder.write("hero.vrm", folder.read("hero.glb"));
        for (language, text) in blocks(&page) {
            if let Some(name) = file_name(text).filter(|_| language == "toml") {
                folder.write(name, text);
            }
            let joined = text.replace("\\\n", " ");
            let lines = joined
                .lines()
                .filter(|_| language == "sh")
                .filter_map(|line| line.strip_prefix("flexor "));
            // The demo has its own test.
            for line in lines.filter(|line| !line.starts_with("demo")) {
                let words = line.split_whitespace().take_while(|word| *word != "#");
                let args: Vec<_> = words.map(|word| word.trim_matches(['"', '\''])).collect();
                let output = folder.command(&args).output().unwrap();
                let said = String::from_utf8_lossy(&output.stderr);
                let found_faults = args[0] == "check" && !said.contains("error");
                assert!(
                    output.status.success() || found_faults,
                    "{}: flexor {line}\n{said}",
                    path.display()
                );
                commands += 1;
            }
        }
    }
    assert!(commands >= 10);
}
