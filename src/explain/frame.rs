//! The frames of a stack, as logs give them.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::fixed_pattern;

#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// Without its parameters. Empty if it is not known.
    pub function: String,
    pub location: Location,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Location {
    Line {
        path: String,
        line: usize,
    },
    /// The executable or library, where that has no debugging information.
    Module(String),
}

impl Frame {
    pub fn parse(line: &str) -> Option<Self> {
        static FRAME: LazyLock<Regex> = LazyLock::new(|| {
            fixed_pattern(
                r"(?:at|by) 0x[0-9A-F]+: (?<function>.+?) \((?:in (?<module>[/.].*)|(?<path>[^()].*):(?<line>\d+))\)$",
            )
        });
        let found = FRAME.captures(line)?;
        let location = match found.name("module") {
            Some(module) => Location::Module(module.as_str().into()),
            None => {
                Location::Line { path: found["path"].into(), line: found["line"].parse().ok()? }
            }
        };
        Some(Self { function: plain_name(&found["function"]), location })
    }

    /// The first run of frames among these lines.
    pub fn first_stack(lines: &[&str]) -> Vec<Self> {
        let is_frame = |line: &&&str| {
            line.contains("at 0x") && Self::parse(line).is_some() || line.contains("by 0x")
        };
        lines
            .iter()
            .skip_while(|line| !is_frame(line))
            .take_while(is_frame)
            .filter_map(|line| Self::parse(line))
            .collect()
    }
}

/// `Stack::pop` for `int Stack<int>::pop(bool) const`, and `fill` for the optimiser's `fill.part.0`.
fn plain_name(symbol: &str) -> String {
    let symbol = symbol.replace("(anonymous namespace)::", "");
    if symbol.starts_with("??") {
        return String::new();
    }
    let (name, operator) = symbol.split_at(symbol.find("operator").unwrap_or(symbol.len()));
    let (mut plain, mut depth) = (String::new(), 0);
    for letter in name.chars() {
        match letter {
            '<' | '[' => depth += 1,
            '>' | ']' => depth -= 1,
            _ if depth > 0 => {}
            '(' | '.' | '@' => return plain,
            ' ' => plain.clear(),
            _ => plain.push(letter),
        }
    }
    let parameters = operator.rfind('(').unwrap_or(operator.len());
    plain + &operator[..parameters]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_has_a_plain_name_and_a_place() {
        let name = |symbol: &str| {
            Frame::parse(&format!("==7==    by 0x10A: {symbol} (./a (1).cpp:12)")).unwrap()
        };
        assert_eq!(name("main").location, Location::Line { path: "./a (1).cpp".into(), line: 12 });
        for (symbol, plain) in [
            ("int Stack<std::pair<int, int> >::pop(bool) const", "Stack::pop"),
            ("(anonymous namespace)::name[abi:cxx11](int)", "name"),
            ("Deck::operator<(Deck const&)", "Deck::operator<"),
            ("fill.part.0", "fill"),
            ("???", ""),
        ] {
            assert_eq!(name(symbol).function, plain);
        }
    }
}
