//! The grader that goes along to a platform, and the command that starts it there.

use std::fs;
use std::path::Path;

use crate::author::AuthorError;
use crate::files::{Bundle, Packed};
use crate::model::Fault;
use crate::sys::own;

pub struct Shipment<'a> {
    /// An executable to pack in place of the running one.
    pub grader: Option<&'a Path>,
    /// Passed on to `grader run`.
    pub options: Vec<String>,
}

impl Shipment<'_> {
    /// Adds the grader. Returns the command that grades with `suite`, from the bundle's folder.
    pub(super) fn pack(
        &self,
        bundle: &mut Bundle,
        suite: &str,
    ) -> Result<Vec<String>, AuthorError> {
        let mut command = Vec::new();
        if let Some(path) = self.grader {
            let bytes = fs::read(path).map_err(|error| {
                AuthorError::Unusable(format!("--grader {}: {error}", path.display()))
            })?;
            bundle.add("grader", Packed::program(bytes));
        } else {
            let packing = |error| Fault::while_trying("pack its own executable")(error);
            let bytes = own::executable().and_then(fs::read).map_err(packing)?;
            bundle.add("grader", Packed::program(bytes));
            // The platform may have an older C library than this executable needs, so ours goes along.
            for library in own::libraries() {
                let name = library.file_name().unwrap_or_default().to_string_lossy();
                if name.starts_with("ld-") {
                    command = vec![format!("lib/{name}"), "--library-path".into(), "lib".into()];
                }
                let bytes = fs::read(&library).map_err(packing)?;
                bundle.add(format!("lib/{name}"), Packed::program(bytes));
            }
        }
        command.extend(["./grader", "run", "--suite", suite].map(String::from));
        command.extend(self.options.iter().cloned());
        Ok(command)
    }
}
