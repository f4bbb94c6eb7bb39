//! `[limits]` tables, with their times and sizes.

use std::time::Duration;

use super::node::Node;
use crate::model::Limits;

/// With less, a program cannot even be loaded.
const SMALLEST_STACK: u64 = 128 << 10;
const TIMES: &[(&str, f64)] =
    &[("ms", 1e-3), ("s", 1.0), ("m", 60.0), ("min", 60.0), ("h", 3600.0)];
const SIZES: &[(&str, f64)] = &[
    ("b", 1.0),
    ("kb", 1e3),
    ("mb", 1e6),
    ("gb", 1e9),
    ("kib", 1024.0),
    ("mib", 1_048_576.0),
    ("gib", 1_073_741_824.0),
];

/// `inherited`, with what `node` overrides.
pub fn read(node: Option<Node>, inherited: Limits) -> Limits {
    let known = ["time", "wall", "memory", "output", "disk", "processes", "stack"];
    let Some(table) = node.and_then(|node| node.table(&known)) else { return inherited };
    let time = |key| {
        let wanted = "a time with its unit, such as \"2s\" or \"500ms\", up to \"24h\"";
        table
            .read(key, |node| quantity(node, TIMES, 1e-3, 86_400.0, wanted))
            .map(Duration::from_secs_f64)
    };
    let size = |key, most: f64| {
        let wanted = format!("a size with its unit, such as \"64MiB\", up to \"{most}GiB\"");
        table
            .read(key, |node| quantity(node, SIZES, 0.0, most * 1_073_741_824.0, &wanted))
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
        processes: table
            .read("processes", |node| node.whole(1..=4000))
            .map_or(inherited.processes, |count| count as u64),
    }
}

fn quantity(
    node: &Node,
    units: &[(&str, f64)],
    least: f64,
    most: f64,
    wanted: &str,
) -> Option<f64> {
    let parse = |text: &str| {
        let (number, unit) = text.split_at(text.find(char::is_alphabetic)?);
        let (_, scale) = units.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit.trim()))?;
        Some(number.trim().parse::<f64>().ok()? * scale)
            .filter(|value| (least..=most).contains(value))
    };
    node.value().as_str().and_then(parse).or_else(|| node.mistyped(wanted))
}
