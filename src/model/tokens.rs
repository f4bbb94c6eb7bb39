//! The flags of a problem package's default validator.

use serde::Serialize;

use super::Tolerance;

#[derive(Clone, Debug, Default, Serialize)]
pub struct TokenRules {
    /// As they were written.
    pub flags: Vec<String>,
    pub heeds_case: bool,
    pub heeds_space: bool,
    pub tolerance: Tolerance,
}

impl TokenRules {
    /// The error says which flag is wrong.
    pub fn from_flags(flags: &[String]) -> Result<Self, String> {
        let mut rules = Self { flags: flags.into(), ..Self::default() };
        let mut words = flags.iter();
        while let Some(flag) = words.next() {
            let mut amount = || match words.next().and_then(|word| word.parse::<f64>().ok()) {
                Some(amount) if amount.is_finite() && amount >= 0.0 => Ok(Some(amount)),
                _ => Err(format!("{flag} needs a number after it, such as 1e-6")),
            };
            let Tolerance { absolute, relative } = &mut rules.tolerance;
            match &**flag {
                "case_sensitive" => rules.heeds_case = true,
                "space_change_sensitive" => rules.heeds_space = true,
                "float_absolute_tolerance" => *absolute = amount()?,
                "float_relative_tolerance" => *relative = amount()?,
                "float_tolerance" => [*absolute, *relative] = [amount()?; 2],
                _ => return Err(format!("{flag:?} is no flag of the default validator")),
            }
        }
        Ok(rules)
    }
}
