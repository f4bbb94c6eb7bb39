//! Compares a returned value with the expected one, and says where they first differ.

use std::collections::{HashMap, VecDeque};

use super::matching::matches;
use crate::model::PythonValue::{self, Dict, Float, Int, List, Object, Set, Str, Tuple};
use crate::model::visible::{clipped, counted};
use crate::model::{Ignore, Leniency, Matcher, Rule, Tolerance};

pub struct ValueDifference<'a> {
    /// The way to it, such as `[2]['name']`.
    pub path: String,
    pub flaw: ValueFlaw<'a>,
}

pub enum ValueFlaw<'a> {
    Other {
        expected: &'a PythonValue,
        actual: &'a PythonValue,
    },
    /// Completes "a list that".
    Contents(String),
}

pub fn brief(value: &PythonValue) -> String {
    match value {
        Object(kind) => format!("an object of type `{}`", clipped(kind.as_bytes(), 60)),
        _ => clipped(value.to_string().as_bytes(), 60),
    }
}

/// Each with its kind, if those differ and the eye could miss that.
pub fn side_by_side(actual: &PythonValue, expected: &PythonValue) -> [String; 2] {
    let is_plain =
        actual.kind() == expected.kind() || [actual, expected].contains(&&PythonValue::None);
    [actual, expected].map(|value| match value {
        Object(_) | PythonValue::Bool(_) => brief(value),
        _ if is_plain => brief(value),
        _ => format!("the {} {}", value.kind(), brief(value)),
    })
}

pub fn string_matcher(expected: &str, leniency: &Leniency) -> Matcher {
    // In a string, how a number is written is the point: `'09:05'` is not `'9:5'`.
    let mut leniency = Leniency { tolerance: Tolerance::default(), ..leniency.clone() };
    // Or `'yes'` would be `'no'`.
    if !expected.contains(|letter: char| letter.is_ascii_digit()) {
        leniency.heed(Ignore::NonNumbers);
    }
    leniency.matcher(Rule::Equals(expected.as_bytes().into()))
}

pub fn is_same_value(expected: &PythonValue, actual: &PythonValue, leniency: &Leniency) -> bool {
    difference(expected, actual, leniency).is_none()
}

pub fn difference<'a>(
    expected: &'a PythonValue,
    actual: &'a PythonValue,
    leniency: &Leniency,
) -> Option<ValueDifference<'a>> {
    let here = |flaw| Some(ValueDifference { path: String::new(), flaw });
    let contents = |words: String| here(ValueFlaw::Contents(words));
    let inside = |place: &dyn std::fmt::Display, expected, actual| {
        let ValueDifference { path, flaw } = difference(expected, actual, leniency)?;
        let place = clipped(place.to_string().as_bytes(), 40);
        Some(ValueDifference { path: format!("[{place}]{path}"), flaw })
    };
    let is_same = match (expected, actual) {
        (Int(_) | Float(_), Int(_) | Float(_)) => is_close(expected, actual, leniency.tolerance),
        (Str(wanted), Str(found)) => {
            wanted == found || matches(&string_matcher(wanted, leniency), found.as_bytes())
        }
        (List(wanted), List(found)) | (Tuple(wanted), Tuple(found)) => {
            let mut pairs = wanted.iter().zip(found).enumerate();
            let first = pairs.find_map(|(at, (one, other))| Some((at, inside(&at, one, other)?)));
            if wanted.len() == found.len() {
                return first.map(|(_, difference)| difference);
            }
            let at = first.map_or(wanted.len().min(found.len()), |(at, _)| at);
            let item = match (wanted.get(at), found.get(at)) {
                (Some(due), Some(own)) => {
                    let [own, due] = side_by_side(own, due);
                    format!("[{at}] is {own}, where {due} belongs")
                }
                (Some(due), None) => format!("{} should come next", brief(due)),
                (None, _) => format!("it goes on with {}", brief(&found[at])),
            };
            let count = counted(found.len(), "item");
            return contents(format!("has {count}, but should have {}: {item}", wanted.len()));
        }
        (Set(wanted), Set(found)) => {
            return partners(wanted.iter(), found.iter(), leniency, "").err().and_then(contents);
        }
        (Dict(wanted), Dict(found)) => {
            let [keys, own_keys] = [wanted, found].map(|pairs| pairs.iter().map(|(key, _)| key));
            return match partners(keys, own_keys, leniency, "the key ") {
                Err(words) => contents(words),
                Ok(places) => {
                    let mut pairs = wanted.iter().zip(places);
                    pairs.find_map(|((key, due), at)| inside(key, due, &found[at].1))
                }
            };
        }
        _ => expected == actual,
    };
    if is_same { None } else { here(ValueFlaw::Other { expected, actual }) }
}

pub fn is_in_another_order(expected: &PythonValue, actual: &PythonValue) -> bool {
    let sorted = |items: &[PythonValue]| {
        let mut texts: Vec<String> = items.iter().map(PythonValue::to_string).collect();
        texts.sort();
        texts
    };
    matches!((expected, actual), (List(wanted), List(found)) | (Tuple(wanted), Tuple(found))
        if sorted(wanted) == sorted(found))
}

/// For each wanted item, the place of its equal among those found. The error completes "a set that".
fn partners<'a>(
    wanted: impl Iterator<Item = &'a PythonValue>,
    found: impl Iterator<Item = &'a PythonValue>,
    leniency: &Leniency,
    noun: &str,
) -> Result<Vec<usize>, String> {
    let found: Vec<&PythonValue> = found.collect();
    // Items that are written alike are paired first, which is quick, and leaves none the wrong partner.
    let mut by_text: HashMap<String, usize> =
        found.iter().map(|it| it.to_string()).zip(0..).collect();
    let paired: Vec<_> = wanted.map(|item| (item, by_text.remove(&item.to_string()))).collect();
    let mut is_taken = vec![false; found.len()];
    paired.iter().filter_map(|&(_, at)| at).for_each(|at| is_taken[at] = true);
    let mut free: VecDeque<usize> = (0..found.len()).filter(|&at| !is_taken[at]).collect();
    let mut places = Vec::new();
    for (item, exact) in paired {
        let lenient = || {
            let at = free.iter().position(|&at| is_same_value(item, found[at], leniency))?;
            free.remove(at)
        };
        match (exact.or_else(lenient), free.front()) {
            (Some(at), _) => places.push(at),
            (None, Some(&at)) => {
                let [own, due] = [found[at], item].map(brief);
                return Err(format!("lacks {noun}{due}, and should not have {own}"));
            }
            (None, None) => return Err(format!("lacks {noun}{}", brief(item))),
        }
    }
    match free.front() {
        Some(&at) => Err(format!("should not have {noun}{}", brief(found[at]))),
        None => Ok(places),
    }
}

fn is_close(expected: &PythonValue, actual: &PythonValue, tolerance: Tolerance) -> bool {
    // Large whole numbers would round to the same float.
    let digits = |value: &PythonValue| match value {
        Int(digits) => Some(digits.clone()),
        Float(number) if number.fract() == 0.0 => Some(format!("{:.0}", number + 0.0)),
        _ => None,
    };
    let [wanted, found] = [expected, actual].map(|it| it.to_string().parse().unwrap_or(f64::NAN));
    match digits(expected).zip(digits(actual)) {
        Some((one, other)) if one == other => true,
        Some((one, other)) => match one.parse::<i128>().ok().zip(other.parse().ok()) {
            Some((one, other)) => one.abs_diff(other) as f64 <= tolerance.around(wanted),
            None => tolerance.relative > Some(0.0) && tolerance.allows(wanted, found),
        },
        None => {
            expected.to_string() == actual.to_string()
                || tolerance.is_given() && tolerance.allows(wanted, found)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agree(expected: &str, actual: &str, leniency: &Leniency) -> bool {
        let [expected, actual] = [expected, actual].map(|text| text.to_owned().try_into().unwrap());
        is_same_value(&expected, &actual, leniency)
    }

    #[test]
    fn only_an_int_and_a_float_may_stand_for_each_other() {
        for (expected, same, different) in [
            ("1", "1.0", "True"),
            ("0", "-0.0", "None"),
            ("0.3", "3e-1", "0.30000000000000004"),
            ("[1]", "[1.0]", "(1,)"),
            ("'1'", "\"1\"", "1"),
            ("nan", "nan", "inf"),
            ("9007199254740993", "9007199254740993", "9007199254740992.0"),
            ("{1: 'a', 2: 'b'}", "{2.0: 'b', 1: 'a'}", "{1: 'a', 2: 'b', 3: 'c'}"),
            ("{(1, 2), 3}", "{3, (1, 2.0)}", "{(2, 1), 3}"),
        ] {
            assert!(agree(expected, same, &Leniency::default()), "{same}");
            assert!(!agree(expected, different, &Leniency::default()), "{different}");
        }
    }

    #[test]
    fn leniency_reaches_every_part_and_accepts_no_other_number() {
        let leniency = Leniency {
            tolerance: Tolerance { absolute: Some(0.01), relative: None },
            ignore: Some(vec![Ignore::Case, Ignore::NonNumbers]),
            drop_lines: None,
        };
        let huge = "1".repeat(400);
        for (expected, same, different) in [
            ("[2.33]", "[2.3333]", "[2.35]"),
            ("2.33", "2.34", "inf"),
            ("{'Ada': {0.5}}", "{'ADA': {0.501}}", "{'Bo': {0.5}}"),
            ("{'a': 1, 'A': 2}", "{'A': 2, 'a': 1}", "{'A': 1, 'a': 2}"),
            ("'yes'", "'Yes'", "'no'"),
            ("'09:05'", "'09:05'", "'9:5'"),
            ("15511210043330985984000000", "15511210043330985984000000", "1.5511210043330986e25"),
            (&huge, &huge, &format!("{huge}1")),
        ] {
            assert!(agree(expected, same, &leniency), "{same}");
            assert!(!agree(expected, different, &leniency), "{different}");
        }
    }
}
