//! TOML tables whose keys are fixed.

use super::node::Node;
use super::shape::KeySet;

impl<'a> Node<'a> {
    /// A table with fixed keys. Any other is reported.
    pub fn table(&self, known: &KeySet) -> Option<Table<'a>> {
        let table =
            self.value().as_table().or_else(|| self.mistyped("a table: { key = value }"))?;
        let top_keys = self.file.top_keys.get_or_init(|| known.names().map(Into::into).collect());
        let has_header =
            self.file.text.get(self.spanned().span()).is_some_and(|text| text.starts_with('['));
        let mut has_unknown_keys = false;
        for key in table.keys().filter(|key| known.names().all(|name| name != key.get_ref())) {
            let name = key.get_ref();
            // A key added at the end of a file falls into its last table.
            let help = if has_header && top_keys.iter().any(|top_key| top_key == name) {
                format!("here it is part of `{}`; move it above the first [header]", self.key)
            } else if let Some(meant) = known.meant_by(name) {
                format!("did you mean `{meant}`?")
            } else {
                format!("use one of: {}", Vec::from_iter(known.names()).join(", "))
            };
            self.file.complain(key.span(), format!("unknown key `{}`", name.escape_debug()), help);
            has_unknown_keys = true;
        }
        Some(Table { node: *self, has_unknown_keys })
    }
}

#[derive(Clone, Copy)]
pub struct Table<'a> {
    pub node: Node<'a>,
    /// A misspelt key has been reported, so one that seems missing needs no second error.
    pub has_unknown_keys: bool,
}

impl<'a> Table<'a> {
    pub fn get(&self, key: &'a str) -> Option<Node<'a>> {
        self.node.peek(key)
    }

    pub fn read<T>(&self, key: &'a str, read: impl FnOnce(&Node<'a>) -> Option<T>) -> Option<T> {
        read(&self.get(key)?)
    }

    pub fn require(&self, key: &'a str, example: &str) -> Option<Node<'a>> {
        self.get(key).or_else(|| {
            self.lacks(
                format!("`{key}` is missing"),
                format!("add a line such as: {key} = {example}"),
            )
        })
    }

    pub fn lacks<T>(&self, message: impl Into<String>, help: impl Into<String>) -> Option<T> {
        if self.has_unknown_keys { None } else { self.node.refuse(message, help) }
    }

    /// The one key of `choices` that the table has.
    pub fn one_of(&self, choices: &[&'a str]) -> Option<Node<'a>> {
        match choices.iter().filter_map(|key| self.get(key)).collect::<Vec<_>>()[..] {
            [only] => Some(only),
            [] => self.lacks(
                format!("`{}` is incomplete", self.node.key),
                format!("add one of: {}", choices.join(", ")),
            ),
            [first, second, ..] => second.refuse(
                format!("`{}` cannot go with `{}`", second.key, first.key),
                "keep one of them",
            ),
        }
    }
}
