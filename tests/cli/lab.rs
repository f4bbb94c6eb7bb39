//! A temporary folder to run the grader in, and the programs to grade there.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use serde_json::Value;

pub const GRADER: &str = env!("CARGO_BIN_EXE_grader");
pub const CARD_GAME: &str = env!("CARGO_BIN_EXE_card_game");
pub const MATCHSTICK: &str = env!("CARGO_BIN_EXE_matchstick");
pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");
pub const HEADER: &str = "format = 1\nname = \"test\"\n";
const NOBODY: u32 = 65534;

pub fn is_root() -> bool {
    nix::unistd::geteuid().is_root()
}

pub fn fixture_source(name: &str) -> String {
    format!("{REPOSITORY}/tests/fixtures/{name}.c")
}

/// Compiled once a test run.
fn fixture(name: &str) -> PathBuf {
    static BUILT: LazyLock<Mutex<HashSet<String>>> = LazyLock::new(Mutex::default);
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let mut built = BUILT.lock().unwrap();
    if built.insert(name.into()) {
        let draft = path.with_extension(std::process::id().to_string());
        Output::of(
            Command::new("cc").args(["-O1", "-pthread", &fixture_source(name), "-o"]).arg(&draft),
        )
        .exits(0);
        fs::rename(draft, &path).unwrap();
    }
    path
}

/// Polls for something that another process is about to do. The bound only ends a broken test.
pub fn eventually(what: &str, mut has_happened: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if has_happened() {
            return;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    panic!("never happened: {what}");
}

pub struct Lab {
    folder: tempfile::TempDir,
    as_nobody: bool,
    /// Whether the grader is refused namespaces, as it is in Docker.
    pub is_shared: bool,
    /// Whether it is refused Landlock too.
    pub is_bare: bool,
}

impl Lab {
    pub fn new() -> Self {
        let lab = Self {
            folder: tempfile::tempdir().unwrap(),
            as_nobody: false,
            is_shared: false,
            is_bare: false,
        };
        fs::create_dir(lab.path("tmp")).unwrap();
        lab
    }

    /// Runs the grader as an ordinary user, even if the tests run as root.
    pub fn unprivileged() -> Self {
        let lab = Self { as_nobody: is_root(), ..Self::new() };
        lab.copy(GRADER, "tools/grader");
        lab
    }

    /// As root too, where the tests are.
    pub fn for_each_user() -> Vec<Self> {
        [Self::unprivileged()].into_iter().chain(is_root().then(Self::new)).collect()
    }

    /// Each user, with a private machine and without.
    pub fn for_each_host() -> Vec<Self> {
        if cfg!(portable) {
            return vec![Self::unprivileged()];
        }
        Self::for_each_user()
            .into_iter()
            .chain(Self::for_each_user().into_iter().map(Self::without_namespaces))
            .collect()
    }

    pub fn without_namespaces(self) -> Self {
        if cfg!(portable) {
            return self;
        }
        self.install("without", "tools/without");
        Self { is_shared: true, ..self }
    }

    /// Every user can read the lab, as on a server whose staff have closed nothing.
    #[cfg(not(portable))]
    pub fn without_guards(self) -> Self {
        self.set_mode("", 0o755);
        Self { is_bare: true, ..self.without_namespaces() }
    }

    /// A guard that this kernel lacks cannot be tested. The report must own up to that, and CI fails.
    pub fn has_guard(&self, guard: &str) -> bool {
        if cfg!(portable) {
            return false;
        }
        let report = self.puppet("exit = 0").report;
        let lists = |key: &str| report[key].as_array().unwrap().contains(&guard.into());
        let is_owned_up = lists("missing_guards")
            || guard == "private machine" && report["shared_machine"].is_string();
        assert_ne!(lists("guards"), is_owned_up);
        let is_meant = self.is_shared && guard == "private machine";
        assert!(
            lists("guards") || is_meant || std::env::var_os("GRADER_TEST_EVERY_GUARD").is_none(),
            "this machine lacks the guard {guard}"
        );
        lists("guards")
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    pub fn absolute(&self, name: &str) -> String {
        self.path(name).display().to_string()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into_owned()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn set_mode(&self, name: &str, mode: u32) -> &Self {
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(mode)).unwrap();
        self
    }

    pub fn script(&self, name: &str, body: &str) -> &Self {
        self.write(name, format!("#!/bin/sh\n{body}\n")).set_mode(name, 0o755)
    }

    /// By another process, since an executable that this one has open for writing cannot be run.
    pub fn copy(&self, from: impl AsRef<Path>, name: &str) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        Output::of(Command::new("cp").arg("-R").arg(self.path("").join(from)).arg(self.path(name)))
            .exits(0);
        self
    }

    pub fn install(&self, fixture_name: &str, name: &str) -> &Self {
        self.copy(fixture(fixture_name), name)
    }

    /// A suite in `suite/`, with its cases in the group `g`.
    pub fn suite(&self, settings: &str, cases: &str) -> &Self {
        self.write("suite/suite.toml", format!("{HEADER}{settings}\n")).write("suite/g.toml", cases)
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(if self.is_shared {
            self.path("tools/without")
        } else {
            program.as_ref().into()
        });
        if self.is_bare {
            command.arg("landlock").arg(self.path("tools/without"));
        }
        if self.is_shared {
            command.arg("namespaces").arg(program.as_ref());
        }
        command.current_dir(self.path("")).env("TMPDIR", self.path("tmp")).stdin(Stdio::null());
        for name in ["GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY", "NO_COLOR", "MAKEFLAGS"] {
            command.env_remove(name);
        }
        if self.as_nobody {
            Output::of(Command::new("chown").args(["-hR", &NOBODY.to_string()]).arg(self.path("")))
                .exits(0);
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    pub fn grader_path(&self) -> PathBuf {
        Some(self.path("tools/grader")).filter(|copy| copy.exists()).unwrap_or(GRADER.into())
    }

    /// `line` is split as a shell would.
    pub fn grader_command(&self, line: &str) -> Command {
        let mut command = self.command(self.grader_path());
        command.args(shlex::split(&accepting_the_risk(line)).unwrap());
        command
    }

    pub fn grader(&self, line: &str) -> Output {
        Output::of(&mut self.grader_command(line))
    }

    /// `$GRADER` is the grader.
    pub fn shell(&self, script: &str) -> Output {
        Output::of(
            self.command("sh")
                .args(["-c", &accepting_the_risk(script)])
                .env("GRADER", self.grader_path()),
        )
    }

    /// Grades with `suite/`. The terminal report is in the result, with the JSON one beside it.
    pub fn grade(&self, target_and_options: &str) -> Graded {
        self.graded(
            &mut self.grader_command(&format!("run {target_and_options} --suite suite --all")),
        )
    }

    pub fn graded(&self, command: &mut Command) -> Graded {
        let _ = fs::remove_file(self.path("report.json"));
        let output = Output::of(command.args(["--report", "json=report.json"]));
        assert!(self.path("report.json").exists(), "{}", output.text());
        Graded { report: self.json("report.json"), output }
    }

    /// Grades the steerable program on one case, given without its name.
    pub fn puppet(&self, case: &str) -> Graded {
        if !self.path("bin/puppet").exists() {
            self.install("puppet", "bin/puppet");
        }
        self.suite("", &format!("[[case]]\nname = \"c\"\n{case}\n")).grade("bin/puppet")
    }

    /// The processes that work in this lab, or that run a program of it.
    pub fn processes(&self) -> Vec<u32> {
        let name = self.folder.path().file_name().unwrap().to_string_lossy();
        if cfg!(target_os = "macos") {
            let listed = Output::of(Command::new("pgrep").args(["-f", &name])).stdout;
            return listed.lines().map(|id| id.parse().unwrap()).collect();
        }
        // On a private machine a path shows as the program sees it, but mounts show where they come from.
        let is_ours = |pid: &u32| {
            let leads_here = |link| {
                fs::read_link(format!("/proc/{pid}/{link}"))
                    .is_ok_and(|to| to.starts_with(self.path("")))
            };
            ["cwd", "exe"].into_iter().any(leads_here)
                || fs::read_to_string(format!("/proc/{pid}/mountinfo"))
                    .is_ok_and(|mounts| mounts.contains(&*name))
        };
        fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
            .filter(is_ours)
            .collect()
    }

    pub fn scratch_folders(&self) -> usize {
        fs::read_dir(self.path("tmp")).unwrap().count()
    }
}

/// The portable engine has no guards, so it grades others' work only when told to all the same.
pub fn accepting_the_risk(command: &str) -> String {
    if !cfg!(portable) || command.contains("--isolation") {
        return command.into();
    }
    let starts =
        regex::Regex::new(r"(?m)(^|(?i:grader) )(batch|export gradescope|export classroom50) ");
    starts
        .unwrap()
        .replace_all(command, "$1$2 --isolation off ")
        .replace("hunt --class", "hunt --isolation off --class")
}

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { code: output.status.code(), stdout, stderr }
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, Some(code), "{}", self.text());
        self
    }

    /// Wherever the lines were wrapped.
    #[track_caller]
    pub fn says(&self, phrase: &str) -> &Self {
        assert!(words(&self.text()).contains(&words(phrase)), "no {phrase:?} in:\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn never_says(&self, phrase: &str) -> &Self {
        assert!(!words(&self.text()).contains(&words(phrase)), "{phrase:?} in:\n{}", self.text());
        self
    }
}

pub struct Graded {
    pub report: Value,
    pub output: Output,
}

impl Graded {
    pub fn cases(&self) -> &[Value] {
        self.report["cases"].as_array().unwrap()
    }

    pub fn verdicts(&self) -> Vec<&str> {
        self.cases().iter().map(|case| case["verdict"].as_str().unwrap()).collect()
    }

    /// Every case has this verdict.
    #[track_caller]
    pub fn is(&self, verdict: &str) -> &Output {
        assert!(!self.cases().is_empty(), "no case was graded:\n{}", self.output.text());
        assert!(
            self.verdicts().iter().all(|&own| own == verdict),
            "not all {verdict}:\n{}",
            self.output.text()
        );
        &self.output
    }

    #[track_caller]
    pub fn are(&self, verdicts: &[&str]) -> &Output {
        assert_eq!(self.verdicts(), verdicts, "{}", self.output.text());
        &self.output
    }

    pub fn percent(&self) -> f64 {
        100.0 * self.report["score"].as_f64().unwrap() / self.report["max_score"].as_f64().unwrap()
    }
}
