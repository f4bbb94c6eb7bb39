//! Writes a whole file of a suite from its values, laid out as a person would.

use toml::{Table, Value};
use toml_edit::{ArrayOfTables, DocumentMut, Item};

use super::literal::{block, key, rows, table, text};

pub fn document(file: &Table) -> String {
    let mut document = DocumentMut::new();
    for (name, value) in file {
        let item = match value {
            Value::Table(table) if table.is_empty() => continue,
            Value::Table(table) => Item::Table(section(table)),
            Value::Array(cases) if name == "case" => {
                let cases = cases.iter().filter_map(Value::as_table);
                Item::ArrayOfTables(cases.map(section).collect::<ArrayOfTables>())
            }
            _ => Item::Value(on_its_own_line(value)),
        };
        document.insert_formatted(&key(name), item);
    }
    document.to_string()
}

fn section(table: &Table) -> toml_edit::Table {
    table.iter().map(|(name, value)| (key(name), on_its_own_line(value))).collect()
}

fn on_its_own_line(value: &Value) -> toml_edit::Value {
    match value {
        Value::String(text) => block(text),
        Value::Array(items) if items.iter().any(Value::is_table) => rows(items.iter().map(inline)),
        _ => inline(value),
    }
}

fn inline(value: &Value) -> toml_edit::Value {
    match value {
        Value::String(own) => text(own),
        Value::Array(items) => items.iter().map(inline).collect(),
        Value::Table(entries) => {
            table(entries.iter().map(|(name, value)| (&**name, inline(value))))
        }
        Value::Datetime(moment) => (*moment).into(),
        Value::Integer(number) => (*number).into(),
        Value::Float(number) => (*number).into(),
        Value::Boolean(flag) => (*flag).into(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn table_of(values: impl Strategy<Value = Value>) -> impl Strategy<Value = Table> {
        prop::collection::vec((".{0,4}", values), 1..4).prop_map(Table::from_iter)
    }

    fn values() -> impl Strategy<Value = Value> {
        let plain = prop_oneof![
            "(?s)(.|[\n\r\"\\\\# ]){0,12}".prop_map(Value::String),
            any::<i64>().prop_map(Value::Integer),
            (-1e9..1e9).prop_map(Value::Float),
            Just(Value::Datetime("2030-01-31T09:00:00Z".parse().unwrap())),
        ];
        plain.prop_recursive(3, 12, 3, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..3).prop_map(Value::Array),
                table_of(inner).prop_map(Value::Table),
            ]
        })
    }

    proptest! {
        #![proptest_config(crate::model::property_tests())]

        #[test]
        fn what_is_written_reads_back_the_same(mut file in table_of(values()), case in table_of(values())) {
            file.insert("case".into(), Value::Array(vec![case.into()]));
            prop_assert_eq!(document(&file).parse::<Table>().unwrap(), file);
        }
    }
}
