//! How the keys of a suite are described, for the loader and for an editor alike.

use serde_json::{Map, Value, json};

use crate::model::closest;

/// The keys that one kind of table may have.
pub struct KeySet {
    pub name: &'static str,
    pub parts: &'static [&'static [KeySpec]],
    pub required: &'static [&'static str],
}

/// A key's name, its value, and what it means.
pub struct KeySpec(pub &'static str, pub Shape, pub &'static str);

pub enum Shape {
    Text,
    Flag,
    Whole,
    Number,
    /// A number that may be negative.
    Signed,
    Word(&'static [&'static str]),
    /// The words of an enum.
    Variant(fn() -> Vec<String>),
    List(&'static Shape),
    /// A table whose keys are the teacher's to choose.
    Named(&'static Shape),
    Keys(&'static KeySet),
    Either(&'static [Shape]),
    /// A table that has `builtin`, and any settings of that one's.
    BuiltIn,
}

/// What other tools call our keys. Of several, the first that fits the table is meant.
const OTHER_WORDS: [(&str, &str); 24] = [
    ("timeout time_limit timelimit cpu_time max_time tle", "time"),
    ("memory_limit memlimit max_memory mem", "memory"),
    ("input in inputs", "stdin send"),
    ("expected expected_output expect out answer result", "stdout expect equals"),
    ("command cmd exec script", "run command"),
    ("arguments argv params program_arguments", "args"),
    ("exit_code exitcode status returncode return_code rc code", "exit"),
    ("score weight max_score marks mark grade", "points total"),
    ("visibility visible secret private", "hidden"),
    ("title id test_name", "name"),
    ("tests test cases testcase testcases", "case"),
    ("depends depends_on dependency dependencies requires after", "needs"),
    ("environment variables", "env"),
    ("comparison compare_mode", "compare"),
    ("solution model_solution", "reference"),
    ("compile make", "build"),
    ("before before_each setup_command", "setup"),
    ("desc about", "description"),
    ("feedback help fail_message", "hint"),
    ("extra_credit", "bonus"),
    ("return returned", "returns"),
    ("throws exception", "raises"),
    ("steps dialogue interaction", "session"),
    ("executable program bin", "binary"),
];

impl KeySet {
    fn specs(&self) -> impl Iterator<Item = &'static KeySpec> + use<> {
        self.parts.iter().copied().flatten()
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.specs().map(|KeySpec(name, ..)| *name)
    }

    /// The key that an unknown one stands for, here or in a table directly below.
    pub fn meant_by(&self, unknown: &str) -> Option<String> {
        let word = unknown.to_lowercase().replace(['-', ' '], "_");
        let others =
            OTHER_WORDS.iter().filter(|(theirs, _)| theirs.split(' ').any(|it| it == word));
        let meant: Vec<&str> =
            others.flat_map(|(_, ours)| ours.split(' ')).chain([&*word]).collect();
        let here = meant.iter().copied().find(|name| self.names().any(|it| it == *name));
        let below = |name: &&str| {
            self.specs().find_map(|KeySpec(outer, shape, _)| match shape {
                Shape::Keys(inner) if inner.names().any(|it| it == *name) => {
                    Some(format!("{outer}.{name}"))
                }
                _ => None,
            })
        };
        let misspelt = || closest(unknown, self.names()).map(Into::into);
        here.map(Into::into).or_else(|| meant.iter().find_map(below)).or_else(misspelt)
    }
}

/// A JSON Schema that accepts a file which fits any of these.
pub fn schema(files: &[&'static KeySet]) -> Value {
    let mut definitions = Map::new();
    let choices: Vec<Value> =
        files.iter().map(|it| described(&Shape::Keys(it), &mut definitions)).collect();
    let joint = if choices.len() == 1 { "allOf" } else { "anyOf" };
    json!({ "$schema": "http://json-schema.org/draft-07/schema#", joint: choices, "definitions": definitions })
}

fn described(shape: &Shape, definitions: &mut Map<String, Value>) -> Value {
    match shape {
        Shape::Text => json!({ "type": "string" }),
        Shape::Flag => json!({ "type": "boolean" }),
        Shape::Whole => json!({ "type": "integer" }),
        Shape::Signed => json!({ "type": "number" }),
        Shape::Number => json!({ "type": "number", "minimum": 0 }),
        Shape::Word(words) => json!({ "enum": words }),
        Shape::Variant(words) => json!({ "enum": words() }),
        Shape::List(item) => json!({ "type": "array", "items": described(item, definitions) }),
        Shape::Named(item) => {
            json!({ "type": "object", "additionalProperties": described(item, definitions) })
        }
        Shape::Either(shapes) => {
            json!({ "anyOf": Vec::from_iter(shapes.iter().map(|it| described(it, definitions))) })
        }
        Shape::BuiltIn => json!({ "type": "object", "required": ["builtin"] }),
        Shape::Keys(keys) => {
            // A matcher holds matchers, so its name is taken before its keys are described.
            if !definitions.contains_key(keys.name) {
                definitions.insert(keys.name.into(), Value::Null);
                let property = |KeySpec(name, shape, about): &KeySpec| {
                    (
                        (*name).to_owned(),
                        json!({ "description": about, "allOf": [described(shape, definitions)] }),
                    )
                };
                let properties: Map<String, Value> = keys.specs().map(property).collect();
                let table = json!({
                    "type": "object", "properties": properties, "required": keys.required,
                    "additionalProperties": false,
                });
                definitions.insert(keys.name.into(), table);
            }
            json!({ "$ref": format!("#/definitions/{}", keys.name) })
        }
    }
}
