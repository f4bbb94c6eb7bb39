//! Python's plain values, read and written as its literals.

use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};

/// Above what `exec/call.py` writes, and far below what the stack holds.
const DEEPEST: usize = 128;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub enum PythonValue {
    None,
    Bool(bool),
    /// In decimal digits, of which there may be any number.
    Int(String),
    Float(f64),
    Str(String),
    Bytes(Vec<u8>),
    List(Vec<Self>),
    Tuple(Vec<Self>),
    Set(Vec<Self>),
    Dict(Vec<(Self, Self)>),
    /// One that has no literal, by its type. It is written `<range>`.
    Object(String),
}

impl PythonValue {
    /// What a teacher would call it. An int and a float are of one kind.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::None => "None",
            Self::Bool(_) => "bool",
            Self::Int(_) | Self::Float(_) => "number",
            Self::Str(_) => "string",
            Self::Bytes(_) => "bytes",
            Self::List(_) => "list",
            Self::Tuple(_) => "tuple",
            Self::Set(_) => "set",
            Self::Dict(_) => "dictionary",
            Self::Object(_) => "object",
        }
    }

    /// The first that fits, of itself and all that it holds.
    pub fn find(&self, fits: &dyn Fn(&Self) -> bool) -> Option<&Self> {
        match self {
            _ if fits(self) => Some(self),
            Self::List(items) | Self::Tuple(items) | Self::Set(items) => {
                items.iter().find_map(|item| item.find(fits))
            }
            Self::Dict(pairs) => {
                pairs.iter().find_map(|(key, it)| key.find(fits).or(it.find(fits)))
            }
            _ => None,
        }
    }

    /// The first part of it that has no literal.
    pub fn object(&self) -> Option<&Self> {
        self.find(&|part| matches!(part, Self::Object(_)))
    }
}

impl TryFrom<String> for PythonValue {
    type Error = String;

    /// The error says where the text stops being a literal.
    fn try_from(text: String) -> Result<Self, String> {
        let mut reader = LiteralReader { rest: &text };
        match reader.whole() {
            Some(value) => Ok(value),
            None if reader.rest.is_empty() => Err("it ends too soon".into()),
            None => Err(format!("it goes wrong at {}", super::visible::quoted(reader.rest))),
        }
    }
}

struct LiteralReader<'a> {
    rest: &'a str,
}

impl LiteralReader<'_> {
    fn whole(&mut self) -> Option<PythonValue> {
        // A tuple needs no brackets.
        let value = self.grouped("", 0)?;
        if self.rest.is_empty() { Some(value) } else { None }
    }

    fn takes(&mut self, sign: &str) -> bool {
        self.rest = self.rest.trim_start();
        match self.rest.strip_prefix(sign) {
            Some(rest) if !sign.is_empty() || rest.is_empty() => self.rest = rest,
            _ => return false,
        }
        true
    }

    /// Up to `end`, where an empty one is the end of the text.
    fn items<T>(
        &mut self,
        end: &str,
        mut read: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.takes(end) {
            items.push(read(self)?);
            if !self.takes(",") {
                return if self.takes(end) { Some(items) } else { None };
            }
        }
        Some(items)
    }

    fn grouped(&mut self, end: &str, depth: usize) -> Option<PythonValue> {
        let first = self.value(depth)?;
        if self.takes(end) {
            return Some(first);
        } else if !self.takes(",") {
            return None;
        }
        let others = self.items(end, |it| it.value(depth))?;
        Some(PythonValue::Tuple([first].into_iter().chain(others).collect()))
    }

    fn value(&mut self, depth: usize) -> Option<PythonValue> {
        let depth = Some(depth + 1).filter(|&depth| depth <= DEEPEST)?;
        if self.takes("[") {
            self.items("]", |it| it.value(depth)).map(PythonValue::List)
        } else if self.takes("(") {
            if self.takes(")") {
                Some(PythonValue::Tuple(vec![]))
            } else {
                self.grouped(")", depth)
            }
        } else if self.takes("{") {
            self.braced(depth)
        } else if self.takes("set()") {
            Some(PythonValue::Set(vec![]))
        } else if self.takes("<") {
            let (name, rest) = self.rest.split_once('>')?;
            self.rest = rest;
            Some(PythonValue::Object(name.into()))
        } else if self.rest.starts_with(['\'', '"']) {
            self.string().map(PythonValue::Str)
        } else if self.rest.starts_with("b'") || self.rest.starts_with("b\"") {
            self.rest = &self.rest[1..];
            let bytes: Result<_, _> = self.string()?.chars().map(u8::try_from).collect();
            bytes.ok().map(PythonValue::Bytes)
        } else if self.takes("float(") {
            self.rest = self.rest.trim_start();
            let number = self.string()?.parse().ok()?;
            if self.takes(")") { Some(PythonValue::Float(number)) } else { None }
        } else {
            self.word()
        }
    }

    fn braced(&mut self, depth: usize) -> Option<PythonValue> {
        let mut is_dict = None;
        let entries = self.items("}", |it| {
            let (key, has_value) = (it.value(depth)?, it.takes(":"));
            if *is_dict.get_or_insert(has_value) != has_value {
                return None;
            }
            Some((key, if has_value { it.value(depth)? } else { PythonValue::None }))
        })?;
        Some(match is_dict {
            Some(false) => PythonValue::Set(entries.into_iter().map(|(item, _)| item).collect()),
            _ => PythonValue::Dict(entries),
        })
    }

    fn word(&mut self) -> Option<PythonValue> {
        let is_in_a_word = |letter: char| letter.is_ascii_alphanumeric() || "+-._".contains(letter);
        let rest = self.rest.trim_start_matches(is_in_a_word);
        let word = self.rest[..self.rest.len() - rest.len()].replace('_', "");
        let digits = word.strip_prefix(['-', '+']).unwrap_or(&word);
        let value = match &*word {
            "None" => PythonValue::None,
            "True" | "False" => PythonValue::Bool(word == "True"),
            _ if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) => {
                PythonValue::Int(match digits.trim_start_matches('0') {
                    "" => "0".into(),
                    size if word.starts_with('-') => format!("-{size}"),
                    size => size.into(),
                })
            }
            _ => PythonValue::Float(word.parse().ok()?),
        };
        self.rest = rest;
        Some(value)
    }

    fn string(&mut self) -> Option<String> {
        let quote =
            ["'''", "\"\"\"", "'", "\""].into_iter().find(|it| self.rest.starts_with(it))?;
        let (mut letters, mut text) = (self.rest[quote.len()..].chars(), String::new());
        while !letters.as_str().starts_with(quote) {
            let letter = letters.next()?;
            if letter != '\\' {
                text.push(letter);
                continue;
            }
            let escaped = letters.next()?;
            let mut code = |digits: usize| {
                let code = u32::from_str_radix(letters.as_str().get(..digits)?, 16).ok()?;
                letters.nth(digits - 1);
                Some(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
            };
            text.push(match escaped {
                'n' => '\n',
                't' => '\t',
                'r' => '\r',
                '\\' | '\'' | '"' => escaped,
                'x' => code(2)?,
                'u' => code(4)?,
                'U' => code(8)?,
                _ => return None,
            });
        }
        self.rest = &letters.as_str()[quote.len()..];
        Some(text)
    }
}

impl fmt::Display for PythonValue {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let listed =
            |items: &[Self]| items.iter().map(Self::to_string).collect::<Vec<_>>().join(", ");
        match self {
            Self::None => out.write_str("None"),
            Self::Bool(truth) => out.write_str(if *truth { "True" } else { "False" }),
            Self::Int(digits) => out.write_str(digits),
            Self::Float(number) if number.is_nan() => out.write_str("nan"),
            Self::Float(number) => write!(out, "{number:?}"),
            Self::Str(text) => write_string(out, text),
            Self::Bytes(bytes) => write!(out, "b'{}'", bytes.escape_ascii()),
            Self::List(items) => write!(out, "[{}]", listed(items)),
            Self::Tuple(items) if items.len() == 1 => write!(out, "({},)", items[0]),
            Self::Tuple(items) => write!(out, "({})", listed(items)),
            Self::Set(items) if items.is_empty() => out.write_str("set()"),
            Self::Set(items) => write!(out, "{{{}}}", listed(items)),
            Self::Dict(pairs) => {
                let pairs: Vec<_> = pairs.iter().map(|(key, it)| format!("{key}: {it}")).collect();
                write!(out, "{{{}}}", pairs.join(", "))
            }
            Self::Object(kind) => write!(out, "<{kind}>"),
        }
    }
}

fn write_string(out: &mut fmt::Formatter, text: &str) -> fmt::Result {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    out.write_char(quote)?;
    for letter in text.chars() {
        match letter {
            '\n' | '\t' | '\r' | '\\' => write!(out, "{}", letter.escape_default()),
            _ if letter == quote => write!(out, "\\{quote}"),
            _ if !super::visible::is_deceptive(letter) => out.write_char(letter),
            '\0'..='\u{ff}' => write!(out, "\\x{:02x}", u32::from(letter)),
            _ => write!(out, "\\u{:04x}", u32::from(letter)),
        }?;
    }
    out.write_char(quote)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read(text: &str) -> Result<String, String> {
        PythonValue::try_from(text.to_owned()).map(|value| value.to_string())
    }

    #[test]
    fn a_literal_is_read_however_it_is_spelt_and_nothing_else_is() {
        for (text, meant) in [
            (" [1,2 , ]\n", "[1, 2]"),
            ("1, 'a'", "(1, 'a')"),
            ("(1)", "1"),
            ("(1,)", "(1,)"),
            ("-0", "0"),
            ("1_000", "1000"),
            ("-.5e1", "-5.0"),
            ("float('-inf')", "-inf"),
            (r#""it's\x41\u00e9""#, "\"it'sAé\""),
            ("'''a\n'b'''", "\"a\\n'b\""),
            ("{ }", "{}"),
            ("{1:{2}, 3:set()}", "{1: {2}, 3: set()}"),
        ] {
            assert_eq!(read(text).as_deref(), Ok(meant));
        }
        for text in
            ["", "hello", "true", "[1 2]", "{1: 2, 3}", "'a", "1 + 1", "[,]", "'a' 'b'", "--1"]
        {
            assert!(read(text).is_err(), "{text}");
        }
        assert!(read(&"[".repeat(100_000)).is_err());
    }

    fn values() -> impl Strategy<Value = PythonValue> {
        use PythonValue::{Bool, Bytes, Dict, Float, Int, List, Set, Str, Tuple};
        use prop::collection::vec;
        let plain = prop_oneof![
            any::<bool>().prop_map(Bool),
            any::<i128>().prop_map(|number| Int(number.to_string())),
            any::<f64>().prop_map(Float),
            "(?s)(.|['\"\\\\\n]){0,8}".prop_map(Str),
            vec(any::<u8>(), 0..6).prop_map(Bytes),
        ];
        plain.prop_recursive(3, 12, 3, |inner| {
            prop_oneof![
                vec(inner.clone(), 0..3).prop_map(List),
                vec(inner.clone(), 0..3).prop_map(Tuple),
                vec(inner.clone(), 0..3).prop_map(Set),
                vec((inner.clone(), inner), 0..3).prop_map(Dict),
            ]
        })
    }

    proptest! {
        #![proptest_config(crate::model::property_tests())]

        #[test]
        fn what_is_written_reads_back_the_same(value in values()) {
            prop_assert_eq!(PythonValue::try_from(value.to_string()), Ok(value));
        }

        #[test]
        fn no_text_panics(text in r#"[\[\](){}<>:,'"\\bxu0-9é. -]{0,12}"#) {
            let _ = read(&text);
        }
    }
}
