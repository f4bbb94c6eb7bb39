//! Writes a suite's values as TOML, laid out as a person would.

use toml::{Table, Value};

use crate::case_text::{block, key, list, one_line};

pub fn document(file: &Table) -> String {
    let (mut top, mut sections) = (String::new(), String::new());
    for (name, value) in file {
        match value {
            Value::Table(table) if table.is_empty() => {}
            Value::Table(table) => sections += &format!("\n[{}]\n{}", key(name), lines(table)),
            Value::Array(cases) if name == "case" => {
                for table in cases.iter().filter_map(Value::as_table) {
                    sections += &format!("\n[[case]]\n{}", lines(table));
                }
            }
            _ => top += &line(name, value),
        }
    }
    top + &sections
}

fn lines(table: &Table) -> String {
    table.iter().map(|(name, value)| line(name, value)).collect()
}

fn line(name: &str, value: &Value) -> String {
    let text = match value {
        Value::String(text) => block(text),
        Value::Array(items) if items.iter().any(Value::is_table) => {
            let rows: String = items.iter().map(|item| format!("  {},\n", inline(item))).collect();
            format!("[\n{rows}]")
        }
        _ => inline(value),
    };
    format!("{} = {text}\n", key(name))
}

fn inline(value: &Value) -> String {
    match value {
        Value::String(text) => one_line(text),
        Value::Array(items) => list(items, inline),
        Value::Table(table) if table.is_empty() => "{}".into(),
        Value::Table(table) => {
            let pair =
                |(name, value): (&String, &Value)| format!("{} = {}", key(name), inline(value));
            format!("{{ {} }}", table.iter().map(pair).collect::<Vec<_>>().join(", "))
        }
        Value::Datetime(moment) => moment.to_string(),
        Value::Integer(_) | Value::Float(_) | Value::Boolean(_) => value.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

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
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn what_is_written_reads_back_the_same(mut file in table_of(values()), case in table_of(values())) {
            file.insert("case".into(), Value::Array(vec![case.into()]));
            prop_assert_eq!(document(&file).parse::<Table>().unwrap(), file);
        }
    }
}
