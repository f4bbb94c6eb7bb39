//! The reference's sources, and how a mutant is built from them.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::mistakes::{Mutation, mistakes_in};
use crate::author::AuthorError;
use crate::build::{self, Alterable, Altered, BuildFailure};
use crate::exec::{Flavour, Program, Target};
use crate::files::{Bundle, Packed, name_of};
use crate::model::{Build, Fault, Language, Limits, Method, Reference, Suite, is_header};
use crate::runner::{Grader, Submission};
use crate::sys::Folder;

pub struct SourceText {
    /// From the reference's folder.
    pub name: String,
    pub bytes: Vec<u8>,
    pub language: Language,
    pub mistakes: Vec<Mutation>,
}

/// A mutant, or the reference as it is, ready to run.
pub struct Specimen {
    pub submission: Submission,
    pub code: blake3::Hash,
    _folder: Arc<Folder>,
}

pub struct MutantMaker<'a> {
    original: Alterable<'a>,
    program: &'a Program,
    /// Whether cases start commands of their own, which may use any part of the project.
    runs_commands: bool,
    optimised_code: OnceLock<Option<blake3::Hash>>,
}

/// A built-in reference, built from the sources that the grader carries.
pub struct Unpacked {
    pub suite: Suite,
    pub program: Program,
    _sources: Folder,
}

impl Unpacked {
    pub fn of(grader: &Grader) -> Result<Option<Self>, AuthorError> {
        let Some(Reference::BuiltIn(name)) = &grader.suite.reference else { return Ok(None) };
        let (folder, mut files) = (grader.sandbox.folder()?, Bundle::default());
        for &(path, bytes) in grader.built_in(name).iter().flat_map(|it| &it.sources) {
            files.add(path, Packed::text(bytes));
        }
        files.write_into(folder.path()).map_err(Fault::while_trying("unpack the reference"))?;
        let method =
            Method::Command(format!("rustc --edition 2024 -C opt-level=1 main.rs -o {name}"));
        let build = Some(Build {
            method,
            require: Vec::new(),
            files: BTreeMap::new(),
            env: BTreeMap::new(),
            fallbacks: Vec::new(),
            limits: Limits::BUILD,
        });
        let suite = Suite { build, binary: Some(name.clone()), ..grader.suite.clone() };
        let built = build::prepare(&grader.sandbox, &suite, &Target::Path(folder.path().into()));
        match built.into_iter().next().map(|candidate| candidate.program) {
            Some(Ok(program)) => Ok(Some(Self { suite, program, _sources: folder })),
            _ => Err(AuthorError::Unusable(
                "the built-in reference is in Rust, and no recent rustc is at hand; install one, or \
                 name your own solution's folder with --reference"
                    .into(),
            )),
        }
    }
}

pub fn cannot_rebuild(failure: BuildFailure) -> AuthorError {
    match failure {
        BuildFailure::Fault(fault) => fault.into(),
        _ => AuthorError::Unusable(
            "the reference cannot be copied and built a second time; put it in a folder of its own"
                .into(),
        ),
    }
}

impl<'a> MutantMaker<'a> {
    pub fn new(
        grader: &'a Grader,
        suite: &'a Suite,
        program: &'a Program,
    ) -> Result<Self, AuthorError> {
        let original = Alterable::of(&grader.sandbox, suite, program).map_err(cannot_rebuild)?;
        let original = original.ok_or_else(|| {
            AuthorError::Unusable(format!(
                "--mutants needs the reference's source, and {} is a built program; name the folder \
                 of its sources with --reference, and give the suite a [build]",
                name_of(&program.file)
            ))
        })?;
        let mut trials = suite.cases.iter().filter_map(|case| case.trial());
        let runs_commands =
            trials.any(|it| it.invocation.run.is_some() || it.invocation.setup.is_some());
        Ok(Self { original, program, runs_commands, optimised_code: OnceLock::new() })
    }

    /// Those in which a mistake can be made.
    pub fn sources(&self) -> Vec<SourceText> {
        let read = |(name, path): (String, std::path::PathBuf)| {
            let language = self.language_of(name.as_ref())?;
            let bytes = std::fs::read(path).ok()?;
            Some(SourceText { name, mistakes: mistakes_in(&bytes, language), bytes, language })
        };
        let sources = self.original.files().into_iter().filter_map(read);
        sources.filter(|source| !source.mistakes.is_empty()).collect()
    }

    fn language_of(&self, name: &Path) -> Option<Language> {
        if is_header(name) {
            // C++'s grammar reads C's headers too.
            return Some(Language::Cpp);
        } else if name.extension().is_some() || name.file_name() != self.program.file.file_name() {
            return Language::of_file(name);
        }
        match name_of(self.program.interpreter()?) {
            tool if tool.starts_with("python") => Some(Language::Python),
            tool if tool.starts_with("node") => Some(Language::JavaScript),
            _ => None,
        }
    }

    /// `change` is a source's name, and its new text.
    pub fn build(&self, change: Option<(&str, &[u8])>) -> Result<Specimen, BuildFailure> {
        let altered = self.original.build(change, None)?;
        let code = altered.code_digest(self.runs_commands);
        let Altered { program, folder } = altered;
        Ok(Specimen { submission: Submission::unbuilt(Ok(program), false), code, _folder: folder })
    }

    /// Whether equal code shows that a change to this source does nothing. A case's own command
    /// may compile more of a header than the build did.
    pub fn code_tells_all(&self, source: &SourceText) -> bool {
        let may_be_compiled_later = self.runs_commands && is_header(&source.name);
        !source.language.is_interpreted() && !may_be_compiled_later
    }

    /// For C and C++, whose builds seldom optimise.
    pub fn optimises_away(&self, source: &SourceText, text: &[u8]) -> bool {
        let code = |change| {
            let altered = self.original.build(change, Some(Flavour::Optimised)).ok()?;
            Some(altered.code_digest(self.runs_commands))
        };
        matches!(source.language, Language::C | Language::Cpp)
            && self
                .optimised_code
                .get_or_init(|| code(None))
                .is_some_and(|usual| code(Some((&source.name, text))) == Some(usual))
    }
}
