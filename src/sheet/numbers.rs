//! Numbers as a sheet writes them.

use crate::model::Points;

/// What stands before the decimals. The other of the two groups the thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    Point,
    Comma,
    Unknown,
}

/// Each message follows the cell.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NumberError {
    #[error("is not a number")]
    NotOne,
    #[error("could have decimals or thousands, and nothing else on the sheet tells which")]
    Ambiguous,
    #[error("is not a number with at most two decimals")]
    TooFine,
}

impl Decimal {
    /// The convention of the cells that can be read in one way only, if they agree.
    pub fn shown_by<'a>(cells: impl Iterator<Item = &'a str>) -> Self {
        let mut shown =
            cells.filter_map(|cell| match (read_with(cell, '.', ','), read_with(cell, ',', '.')) {
                (Some(_), None) => Some(Self::Point),
                (None, Some(_)) => Some(Self::Comma),
                _ => None,
            });
        shown.next().filter(|first| shown.all(|other| other == *first)).unwrap_or(Self::Unknown)
    }

    pub fn points(self, cell: &str) -> Result<Points, NumberError> {
        Points::exactly(self.read(cell)?).ok_or(NumberError::TooFine)
    }

    pub fn read(self, cell: &str) -> Result<f64, NumberError> {
        match (read_with(cell, '.', ','), read_with(cell, ',', '.'), self) {
            (None, None, _) => Err(NumberError::NotOne),
            (Some(one), Some(other), Self::Unknown) if one != other => Err(NumberError::Ambiguous),
            (_, Some(value), Self::Comma) | (Some(value), ..) | (_, Some(value), _) => Ok(value),
        }
    }
}

fn read_with(cell: &str, decimal: char, thousands: char) -> Option<f64> {
    let text = cell.trim().trim_start_matches('\'').replace(['−', '–'], "-");
    let digits = text.strip_prefix(['-', '+']).unwrap_or(&text).trim_start();
    let (whole, fraction) = digits.split_once(decimal).unwrap_or((digits, ""));
    let groups: Vec<&str> =
        whole.split([thousands, ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
    let is_grouped = groups.len() == 1
        || (1..=3).contains(&groups[0].len())
            && !groups[0].starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3);
    let plain = format!("{}.{fraction}", groups.concat());
    let is_plain = plain.bytes().filter(|byte| !byte.is_ascii_digit()).count() == 1;
    let value =
        plain.parse::<f64>().ok().filter(|value| is_grouped && is_plain && value.is_finite())?;
    Some(if text.starts_with('-') { -value } else { value })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Random;

    #[test]
    fn a_number_is_read_as_it_was_meant_or_refused() {
        let mut random = Random::new(6);
        for _ in 0..3000 {
            let (thousands, units, hundredths) =
                (random.below(3), random.below(1000), random.below(100));
            let (decimal, point, comma) = *random
                .pick(&[
                    (Decimal::Point, '.', ','),
                    (Decimal::Comma, ',', '.'),
                    (Decimal::Comma, ',', ' '),
                ])
                .unwrap();
            let whole = if thousands > 0 {
                format!("{thousands}{comma}{units:03}")
            } else {
                units.to_string()
            };
            let has_decimals = random.below(2) == 0;
            let cell = if has_decimals { format!("{whole}{point}{hundredths:02}") } else { whole };
            let meant = ((thousands * 1000 + units) * 100
                + if has_decimals { hundredths } else { 0 }) as f64
                / 100.0;
            assert_eq!(decimal.read(&cell), Ok(meant), "{cell}");
            let alone = Decimal::shown_by([cell.as_str()].into_iter()).read(&cell);
            assert!(
                alone == Ok(meant) || alone == Err(NumberError::Ambiguous) && !has_decimals,
                "{cell}"
            );
        }
        for word in ["", "-", ".", "EX", "1e3", "inf", "1,2,3", "1.2.3"] {
            assert_eq!(Decimal::Unknown.read(word), Err(NumberError::NotOne), "{word}");
        }
    }
}
