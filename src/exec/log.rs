//! What the tools in an inspected run wrote: lines of text, and the frames of stacks.

#[derive(Clone, Debug, PartialEq)]
pub enum LogLine {
    Text(String),
    Frame(Frame),
}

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

impl LogLine {
    /// Empty for a frame.
    pub fn text(&self) -> &str {
        match self {
            Self::Text(text) => text,
            Self::Frame(_) => "",
        }
    }

    pub fn frame(&self) -> Option<Frame> {
        match self {
            Self::Text(_) => None,
            Self::Frame(frame) => Some(frame.clone()),
        }
    }
}

impl Frame {
    /// `symbol` is demangled.
    pub fn new(symbol: &str, location: Location) -> Self {
        Self { function: plain_name(symbol), location }
    }

    /// The first run of frames among these lines.
    pub fn first_stack(lines: &[LogLine]) -> Vec<Self> {
        lines.iter().map(LogLine::frame).skip_while(Option::is_none).map_while(|it| it).collect()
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
    fn a_function_is_named_as_its_student_would() {
        for (symbol, plain) in [
            ("int Stack<std::pair<int, int> >::pop(bool) const", "Stack::pop"),
            ("(anonymous namespace)::name[abi:cxx11](int)", "name"),
            ("Deck::operator<(Deck const&)", "Deck::operator<"),
            ("fill.part.0", "fill"),
            ("???", ""),
        ] {
            assert_eq!(plain_name(symbol), plain);
        }
    }
}
