//! What students, editors and archivers do to a project without changing its program.

use std::collections::BTreeMap;

use super::programs::{Kind, Names, Quality};
use crate::batch_input::zip;
use crate::dice::Dice;
use crate::lab::Lab;

const WORDS: [&str; 16] = [
    "summe", "example", "tests", "old", "backup", "bonus", "contest", "lab", "latest", "demo",
    "draft", "app", "solution", "sample", "work", "calc",
];
const FOLDERS: [&str; 10] =
    ["hw10", "old", "Lab 3 (final)", "test", "copy", "Übung", "example", "-v2", "it's $5", "bonus"];
const COPY_FOLDERS: [&str; 6] = ["archive", "Neuer Ordner", "v1", "zz", "aa", "tmp"];
const COPY_ENDINGS: [&str; 6] = [" - Kopie", "_v1", " (1)", "2", ".orig", " copy"];

pub struct Project {
    kind: Kind,
    pub quality: Quality,
    pub files: BTreeMap<String, Vec<u8>>,
    names: Names,
    /// Each ends in a slash, or is empty.
    main_folder: String,
    part_folder: String,
}

fn capital(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..]
}

impl Project {
    pub fn new(kind: Kind, quality: Quality, dice: &mut Dice) -> Self {
        let first = dice.below(WORDS.len());
        let word = |step: usize| WORDS[(first + step) % WORDS.len()].to_owned();
        let names = Names {
            main: if dice.one_in(3) { word(0) } else { "main".into() },
            part: word(1) + "_part",
            data: dice.pick(&["cube.obj", "points.txt", "first.a", "x.class", "3.d"]),
            style: dice.below(60),
            ..Names::default()
        };
        let (files, main_folder, part_folder) = Default::default();
        let mut project = Self { kind, quality, files, names, main_folder, part_folder };
        project.lay_out(&word(2), dice);
        for (path, text) in project.sources(quality) {
            project.add(&path, text);
        }
        project
    }

    fn add(&mut self, path: &str, bytes: impl Into<Vec<u8>>) {
        self.files.entry(path.into()).or_insert_with(|| bytes.into());
    }

    fn lay_out(&mut self, word: &str, dice: &mut Dice) {
        let (kind, part) = (self.kind, self.names.part.clone());
        let top = if matches!(kind, Kind::Command | Kind::Script) {
            ""
        } else {
            dice.pick(&["", "src/"])
        };
        let is_flat = matches!(kind, Kind::Command | Kind::Rust) || dice.one_in(2);
        let inner = if is_flat { String::new() } else { format!("{word}/") };
        (self.main_folder, self.part_folder) = (top.into(), format!("{top}{inner}"));
        let mut data_folder =
            if kind == Kind::Make { "" } else { dice.pick(&["", top]) }.to_owned();
        self.names.import = match kind {
            Kind::Java => {
                (self.names.main, self.names.part) = (capital(&self.names.main), capital(&part));
                let (root, package) =
                    (dice.pick(&["", "src/", "src/main/java/"]), dice.pick(&["", "org.example"]));
                let is_a_resource = self.names.style / 2 % 2 == 1;
                data_folder =
                    if is_a_resource { root.replace("java", "resources") } else { String::new() };
                self.main_folder = root.into();
                if !package.is_empty() {
                    self.names.package = format!("package {package};\n");
                    self.main_folder += "org/example/";
                }
                self.part_folder.clone_from(&self.main_folder);
                String::new()
            }
            Kind::Python if !is_flat && dice.one_in(2) => {
                self.main_folder.clone_from(&self.part_folder);
                self.add(&format!("{top}{inner}__init__.py"), "");
                if self.names.main == "main" {
                    self.names.main = "__main__".into();
                }
                format!("from {}.{part} import add", dice.pick(&["", word]))
            }
            Kind::Python => format!("from {}{part} import add", inner.replace('/', ".")),
            Kind::Node => format!(
                "./{inner}{}{}",
                dice.pick(&[&*part, &capital(&part)]),
                dice.pick(&["", ".js"])
            ),
            Kind::Shell | Kind::Script => format!("{inner}{part}.sh"),
            Kind::Rust => {
                if top == "src/" && self.names.main == "main" && dice.one_in(2) {
                    self.add(
                        "Cargo.toml",
                        format!("[package]\nname = '{word}'\nedition = '2021'\n"),
                    );
                }
                String::new()
            }
            _ => self.declare(dice),
        };
        if kind == Kind::Script {
            self.names.main = "adder".into();
        }
        self.add(&format!("{data_folder}{}", self.names.data), "v 1 2 3\n");
    }

    /// Returns how a C source learns of the part.
    fn declare(&mut self, dice: &mut Dice) -> String {
        const DECLARATION: &str = "int add(int a, int b);";
        let Names { main, part, .. } = self.names.clone();
        let folder = match self.kind {
            Kind::Command => String::new(),
            _ => dice.pick(&[&*self.part_folder, "include/"]).to_owned(),
        };
        if self.kind == Kind::Make {
            let sources = format!("{}{main}.c {}{part}.c", self.main_folder, self.part_folder);
            let rule = format!("adder: $(S:.c=.o)\n\t$(CC) -o $@ $^\nCFLAGS = -I./{folder}\n");
            self.add(dice.pick(&["Makefile", "makefile"]), format!("S = {sources}\n{rule}"));
        }
        if dice.one_in(5) {
            return DECLARATION.into();
        } else if matches!(self.kind, Kind::C | Kind::Cpp) && dice.one_in(8) {
            let inner = &self.part_folder[self.main_folder.len()..];
            return format!("#include \"{inner}{part}.{}\"", self.kind.ending());
        }
        let header = if dice.one_in(5) { capital(&part) } else { part.clone() };
        self.add(&format!("{folder}{header}.h"), format!("{DECLARATION}\n"));
        format!("#include \"{part}.h\"")
    }

    /// The start, and the part.
    fn sources(&self, quality: Quality) -> [(String, String); 2] {
        let (Names { main, part, .. }, ending) = (&self.names, self.kind.ending());
        [
            (format!("{}{main}.{ending}", self.main_folder), self.kind.main(&self.names, quality)),
            (format!("{}{part}.{ending}", self.part_folder), self.kind.part(&self.names, quality)),
        ]
    }

    /// Each kind of copy is made one time in `rarity`.
    pub fn add_copies(&mut self, quality: Quality, rarity: usize, dice: &mut Dice) {
        let sources = self.sources(quality);
        if dice.one_in(rarity) {
            let folder = dice.pick(&COPY_FOLDERS);
            for (path, bytes) in self.files.clone() {
                let other = sources.iter().find(|(name, _)| *name == path);
                self.add(
                    &format!("{folder}/{path}"),
                    other.map_or(bytes, |(_, text)| text.clone().into()),
                );
            }
        }
        for (path, text) in sources {
            let (stem, ending) = path.rsplit_once('.').unwrap();
            let name = path.rsplit('/').next().unwrap();
            // The suite's `*.c` would take such a copy in, on any computer.
            if dice.one_in(rarity) && self.kind != Kind::Command {
                self.add(&format!("{stem}{}.{ending}", dice.pick(&COPY_ENDINGS)), &*text);
            }
            if dice.one_in(rarity) {
                self.add(&format!("{}/{name}", dice.pick(&COPY_FOLDERS)), &*text);
            }
            if dice.one_in(rarity) {
                self.add(&format!(".history/{stem}_20261001.{ending}"), &*text);
                self.add(&format!("{path}{}", dice.pick(&["~", ".bak", ".txt"])), text);
            }
        }
    }

    pub fn change_harmlessly(&mut self, dice: &mut Dice) {
        for (path, _) in self.sources(self.quality) {
            if dice.one_in(3) {
                self.files.get_mut(&path).unwrap().extend(self.kind.decoy(&self.names).bytes());
            }
        }
        if dice.one_in(4) {
            let part = self.files.get_mut(&self.sources(self.quality)[1].0).unwrap();
            *part = self.kind.with_self_test(str::from_utf8(part).unwrap()).into();
        }
        self.add_extras(dice);
        self.save_on_windows(dice);
        self.add_litter(dice);
        for _ in 0..dice.pick(&[0, 0, 1, 1, 2]) {
            let folder = dice.pick(&FOLDERS);
            let files = std::mem::take(&mut self.files).into_iter();
            self.files = files.map(|(path, bytes)| (format!("{folder}/{path}"), bytes)).collect();
            if dice.one_in(2) {
                self.add(
                    dice.pick(&["README.md", "notes.txt", ".gitignore", "report.pdf"]),
                    "main\n",
                );
            }
        }
    }

    fn add_extras(&mut self, dice: &mut Dice) {
        let (kind, folder, ending) = (self.kind, self.main_folder.clone(), self.kind.ending());
        if dice.one_in(4) {
            let (name, text) = kind.unit_tests(&self.names);
            let folder = if kind == Kind::Command || dice.one_in(2) { "checks/" } else { &folder };
            self.add(&format!("{folder}{name}.{ending}"), text);
        }
        if dice.one_in(4) {
            self.add(&format!("{folder}Extra.{ending}"), kind.unused(&self.names, "Extra"));
        }
        if dice.one_in(6) && kind != Kind::Shell {
            self.add(dice.pick(&["run.sh", "build.sh"]), "#!/bin/sh\ncd src && ./a.out\n");
        }
        if dice.one_in(6) {
            let (name, text) = dice.pick(&[
                ("setup.py", "from setuptools import setup\nsetup(name='adder')\n"),
                ("ideas.py", "# important: tidy the main loop\n"),
                ("eslint.config.js", "module.exports = [];\n"),
                ("docs/Makefile", "html:\n\ttrue\n"),
                ("empty/main.c", ""),
                ("docs/conf.py", "project = 'adder'\n"),
                ("docs/html/search.js", "var found = [];\n"),
                ("notes/snippet.c", "for (i = 0; i < n; i++)\n"),
                ("given/Helper.java", "interface Helper {}\n"),
                ("tests/conftest.py", "import pytest\n"),
            ]);
            self.add(name, text);
        }
    }

    fn save_on_windows(&mut self, dice: &mut Dice) {
        let has_crlf = dice.one_in(3);
        let is_source = |path: &str| {
            let ending = path.rsplit('.').next().unwrap();
            ending == self.kind.ending() || ending == "h"
        };
        for (_, bytes) in self.files.iter_mut().filter(|(path, _)| is_source(path)) {
            let text = String::from_utf8(bytes.clone()).unwrap();
            let text = if has_crlf { text.replace('\n', "\r\n") } else { text };
            *bytes = match dice.below(10) {
                0 => format!("\u{feff}{text}").into(),
                1 => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
                2 => text.chars().map(|letter| letter as u8).collect(),
                _ => text.into(),
            };
        }
    }

    fn add_litter(&mut self, dice: &mut Dice) {
        const A_MAIN: &str = "int main(void) { return 0; }\n";
        for files in [
            &[(".vscode/tasks.json", "{}"), (".idea/run.py", "print(1)\n")][..],
            &[(".mvn/wrapper/Main.java", "class Main { public static void main(String[] a) {} }")],
            &[("__MACOSX/._main.c", "\0\x05"), (".DS_Store", "\0")],
            &[
                ("out/CMakeCache.txt", ""),
                ("out/Makefile", "adder:\n"),
                ("out/CMakeFiles/id.c", A_MAIN),
            ],
            &[("node_modules/x/index.js", "console.log(1)\n")],
            &[("env/pyvenv.cfg", ""), ("env/bin/activate_this.py", "print(1)\n")],
            &[("main.o", "\u{7f}ELF damaged"), ("adder.exe", "MZ\0")],
            &[("target/CACHEDIR.TAG", ""), ("target/debug/build/main.rs", "fn main() {}\n")],
        ] {
            if dice.one_in(6) {
                files.iter().for_each(|(path, text)| self.add(path, *text));
            }
        }
    }

    pub fn hand_in(&self, lab: &Lab, name: &str, dice: &mut Dice) {
        let files: Vec<(&str, &[u8])> =
            self.files.iter().map(|(path, bytes)| (&**path, &**bytes)).collect();
        match dice.below(6) {
            0 => _ = lab.write(&format!("{name}.zip"), zip(&files)),
            1 => {
                _ = lab
                    .write(&format!("{name}/work.zip"), zip(&files))
                    .write(&format!("{name}/README.md"), "")
            }
            2 => _ = lab.write(&format!("{name}.tar"), tar_of(&files)),
            _ => files
                .iter()
                .for_each(|(path, bytes)| _ = lab.write(&format!("{name}/{path}"), bytes)),
        }
    }
}

fn tar_of(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, path, *bytes).unwrap();
    }
    archive.into_inner().unwrap()
}
