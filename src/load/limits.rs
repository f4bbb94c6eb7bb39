//! `[limits]` tables, with their times and sizes.

use std::time::Duration;

use bytesize::ByteSize;
use jiff::SignedDuration;

use super::node::Node;
use super::shapes;
use super::table::Table;
use crate::model::Limits;

/// With less, a program cannot even be loaded.
const SMALLEST_STACK: u64 = 128 << 10;

/// `inherited`, with what `node` overrides.
pub fn read(node: Option<Node>, inherited: Limits) -> Limits {
    node.and_then(|node| node.table(&shapes::LIMITS))
        .map_or(inherited, |it| overlay(&it, inherited))
}

pub fn of_a_build(node: Option<Node>) -> Limits {
    let table = node.and_then(|node| node.table(&shapes::BUILD_LIMITS));
    table.map_or(Limits::BUILD, |table| overlay(&table, Limits::BUILD))
}

fn overlay(table: &Table, inherited: Limits) -> Limits {
    let time = |key| {
        let wanted = "a time with its unit, such as \"2s\" or \"500ms\", up to \"24h\"";
        table
            .read(key, |node| quantity(node, seconds_in, 1e-3, 86_400.0, wanted))
            .map(Duration::from_secs_f64)
    };
    let size = |key, most: f64| {
        let wanted = format!("a size with its unit, such as \"64MiB\", up to \"{most}GiB\"");
        table
            .read(key, |node| quantity(node, bytes_in, 0.0, most * 1_073_741_824.0, &wanted))
            .map(|bytes| bytes as u64)
    };
    let cpu = time("time");
    Limits {
        time: cpu.unwrap_or(inherited.time),
        // A teacher who allows more CPU time does not mean the backstop to take it away again.
        wall: time("wall").unwrap_or_else(|| match cpu {
            Some(cpu) if cpu > inherited.time => inherited.wall.max(cpu * 2),
            _ => inherited.wall,
        }),
        memory: size("memory", 1024.0).unwrap_or(inherited.memory),
        output: size("output", 1.0).unwrap_or(inherited.output),
        disk: size("disk", 1024.0).unwrap_or(inherited.disk),
        stack: size("stack", 64.0).map(|bytes| bytes.max(SMALLEST_STACK)).or(inherited.stack),
        instructions: table
            .read("instructions", |node| node.whole(1..=1_000_000_000_000))
            .map(|count| count as u64)
            .or(inherited.instructions),
        processes: table
            .read("processes", |node| node.whole(1..=4000))
            .map_or(inherited.processes, |count| count as u64),
    }
}

fn seconds_in(unit: &str) -> Option<f64> {
    Some(format!("1{unit}").parse::<SignedDuration>().ok()?.as_secs_f64())
}

/// Not `M` alone, which is either of two sizes.
fn bytes_in(unit: &str) -> Option<f64> {
    Some(format!("1{}b", unit.strip_suffix('b')?).parse::<ByteSize>().ok()?.as_u64() as f64)
}

fn quantity(
    node: &Node,
    scale_of: fn(&str) -> Option<f64>,
    least: f64,
    most: f64,
    wanted: &str,
) -> Option<f64> {
    let parse = |text: &str| {
        let (number, unit) = text.split_at(text.find(char::is_alphabetic)?);
        let unit = unit.trim().to_lowercase();
        if !unit.chars().all(char::is_alphabetic) {
            return None;
        }
        Some(number.trim().parse::<f64>().ok()? * scale_of(&unit)?)
            .filter(|value| (least..=most).contains(value))
    };
    node.value().as_str().and_then(parse).or_else(|| node.mistyped(wanted))
}
