//! `constants`, which a judge writes into a package's programs wherever `{{name}}` stands.

use aho_corasick::AhoCorasick;

use super::problem::Package;
use crate::import::draft::Draft;
use crate::model::CommandError;

/// Fills them into the validator and the solutions that the draft has.
pub fn fill_in(Package { problem, .. }: &Package, draft: &mut Draft) -> Result<(), CommandError> {
    let (mut marks, mut values) = (Vec::new(), Vec::new());
    for name in problem.keys("constants") {
        let own = format!("constants/{name}");
        let mut spellings: Vec<(String, String)> = problem
            .keys(&own)
            .map(|variant| (format!("{name}.{variant}"), format!("{own}/{variant}")))
            .collect();
        if spellings.is_empty() {
            spellings = vec![(name.clone(), own.clone()), (format!("{name}.value"), own)];
        } else {
            spellings.push((name.clone(), format!("{own}/value")));
        }
        for (mark, key) in spellings {
            let Some(value) = problem.get(&key) else { return Err(problem.unsupported(&key)) };
            marks.push(format!("{{{{{mark}}}}}"));
            values.push(value.as_str().map_or(value.to_string(), String::from));
        }
    }
    let marks = AhoCorasick::new(marks).map_err(|_| problem.unsupported("constants"))?;
    for (name, file) in &mut draft.files {
        if name.starts_with("validator/") || name.starts_with("submissions/") {
            file.bytes = marks.replace_all_bytes(&file.bytes, &values);
        }
    }
    Ok(())
}
