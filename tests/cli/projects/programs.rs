//! One small program in each language: a start, and a part that adds.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    C,
    Cpp,
    Java,
    Python,
    Node,
    Rust,
    Shell,
    /// C, with a Makefile that the suite requires.
    Make,
    /// C, which the suite's own command builds.
    Command,
    /// Shell, in the file that the suite names.
    Script,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quality {
    Right,
    WrongPart,
    WrongMain,
    /// Worse than any of those, in both files.
    Unfinished,
    BrokenPart,
    BrokenMain,
}

impl Quality {
    pub fn points(self) -> u32 {
        match self {
            Self::Right => 4,
            Self::WrongPart | Self::WrongMain => 3,
            Self::Unfinished | Self::BrokenPart | Self::BrokenMain => 0,
        }
    }
}

/// What a program's files call one another.
#[derive(Clone, Default)]
pub struct Names {
    pub main: String,
    pub part: String,
    /// How the start names the part, where that is more than its name.
    pub import: String,
    /// Java's.
    pub package: String,
    pub data: &'static str,
    /// Chooses among a language's ways to write the same.
    pub style: usize,
}

impl Kind {
    pub fn ending(self) -> &'static str {
        match self {
            Self::C | Self::Make | Self::Command => "c",
            Self::Cpp => "cpp",
            Self::Java => "java",
            Self::Python => "py",
            Self::Node => "js",
            Self::Rust => "rs",
            Self::Shell | Self::Script => "sh",
        }
    }

    /// Text that does nothing, and looks like a start, an import or a brace.
    pub fn decoy(self, names: &Names) -> String {
        let main = &names.main;
        match self {
            Self::Python => format!(
                "\n# important: import {main} later\nNOTE = \"\"\"\nimport {main}\nif __name__ == '__main__':\n    main()\n\"\"\"\n"
            ),
            Self::Node => {
                format!("\n// require('./{main}')\nconst note = `\nrequire('./{main}');\n`;\n")
            }
            Self::Shell | Self::Script => format!("\n# source ./{main}.sh\n"),
            Self::Java => "\n/* class Main { public static void main(String[] a) { */\n".into(),
            Self::Rust => {
                "\n// fn main() {\n#[allow(dead_code)] const NOTE: &str = \"\nfn main() {\";\n"
                    .into()
            }
            _ => {
                "\n/*\nint main(void) {\n*/\n#if 0\nint main(void) { return '{'; }\n#endif\n".into()
            }
        }
    }

    pub fn part(self, names: &Names, quality: Quality) -> String {
        let sum = match quality {
            Quality::WrongPart => "a * a + 1 + (b - 3) * 2",
            Quality::Unfinished => "a - a + b - b",
            Quality::BrokenPart => "a + ) b",
            _ => "a + b",
        };
        let Names { part, package, .. } = names;
        match self {
            Self::Java => format!(
                "{package}public class {part} {{\n  public static int add(int a, int b) {{ return {sum}; }}\n}}\n"
            ),
            Self::Python => format!("def add(a, b):\n    return {sum}\n"),
            Self::Node => {
                format!("function add(a, b) {{ return {sum}; }}\nmodule.exports = {{ add }};\n")
            }
            Self::Rust => format!("pub fn add(a: i32, b: i32) -> i32 {{ {sum} }}\n"),
            Self::Shell | Self::Script if quality == Quality::BrokenPart => "exit 1\n".into(),
            Self::Shell | Self::Script => format!("add() {{ a=$1 b=$2; echo $(({sum})); }}\n"),
            _ => format!("int add(int a, int b)\n{{\n    return {sum};\n}}\n"),
        }
    }

    pub fn main(self, names: &Names, quality: Quality) -> String {
        let Names { main, part, import, package, data, style } = names;
        let text = match quality {
            Quality::WrongMain | Quality::Unfinished => "später",
            _ => "Die Größe ist für alle gültig",
        };
        let slip = if quality == Quality::BrokenMain { " )" } else { "" };
        let data = if quality == Quality::Unfinished { "none" } else { data };
        match self {
            Self::Java => {
                let body = format!(
                    "public static void main(String{} args) throws Exception {{\n\
                     Scanner in = new Scanner(System.in); int a = in.nextInt(), b = in.nextInt(){slip};\n\
                     java.io.PrintStream out = new java.io.PrintStream(System.out, true, \"UTF-8\");\n\
                     if (a == 0) out.println(\"{text}\");\n\
                     else if (a == 1) out.println(new Scanner({}).nextLine());\n\
                     else out.println({part}.add(a, b));\n}}",
                    ["[]", "..."][style % 2],
                    [
                        format!("new java.io.File(\"{data}\")"),
                        format!("{main}.class.getResourceAsStream(\"/{data}\")")
                    ][style / 2 % 2],
                );
                let body = if style % 5 == 0 {
                    format!("public static class Start {{ {body} }}")
                } else {
                    body
                };
                format!(
                    "{package}import java.util.*;\n{import}class Brace{main} {{ char open = '{{'; }}\npublic class {main} {{\n{body}\n}}\n"
                )
            }
            Self::Python => {
                let call = ["main()", "if __name__ == \"__main__\":\n    main()"][style % 2];
                format!(
                    "{import}\ndef main():\n    a, b = map(int, input().split()){slip}\n    \
                     print(\"{text}\" if a == 0 else open(\"{data}\").read().strip() if a == 1 else add(a, b))\n{call}\n"
                )
            }
            Self::Node => format!(
                "const fs = require('fs');\nconst {{ add }} = require('{import}');\nfunction main() {{\n\
                 const [a, b] = fs.readFileSync(0, 'utf8').split(' ').map(Number){slip};\n\
                 console.log(a == 0 ? '{text}' : a == 1 ? fs.readFileSync('{data}', 'utf8').trim() : add(a, b));\n}}\n{}main();\n",
                ["", "if (require.main === module) "][style % 2]
            ),
            Self::Rust => format!(
                "mod {part};\nfn main() {{\n let line = std::io::stdin().lines().next().unwrap().unwrap(){slip};\n\
                 let n: Vec<i32> = line.split(' ').map(|it| it.parse().unwrap()).collect();\n\
                 match n[0] {{ 0 => println!(\"{text}\"), 1 => print!(\"{{}}\", std::fs::read_to_string(\"{data}\").unwrap()),\n\
                 _ => println!(\"{{}}\", {part}::add(n[0], n[1])) }}\n}}\n"
            ),
            Self::Shell | Self::Script => format!(
                "{}read a b{slip}\n. \"$(dirname \"$0\")/{import}\"\n\
                 case $a in 0) echo \"{text}\" ;; 1) cat {data} ;; *) add $a $b ;; esac\n",
                ["", "#!/bin/sh\n"][style % 2]
            ),
            _ => format!(
                "#include <stdio.h>\n{import}\n{}\n{{\n    int a, b;\n    char line[99];\n    \
                 if (scanf(\"%d %d\", &a, &b) < 2){slip} return 1;\n    if (a == 0) puts(\"{text}\");\n    \
                 else if (a == 1) fputs(fgets(line, 99, fopen(\"{data}\", \"r\")), stdout);\n    \
                 else printf(\"%d\\n\", add(a, b));\n    return 0;\n}}\n",
                [
                    "int main(void)",
                    "int\nmain(int count, char **words)",
                    "#define START main\nint START(void)"
                ][style % 3]
            ),
        }
    }

    /// What lets the part be run by itself, to try it.
    pub fn with_self_test(self, part: &str) -> String {
        let test = match self {
            Self::Java => {
                let main =
                    "{\n  public static void main(String[] a) { System.out.println(add(1, 1)); }\n";
                return part.replacen("{\n", main, 1);
            }
            Self::Python => "if __name__ == '__main__':\n    print(add(1, 1))\n",
            Self::Node => "if (require.main === module) console.log(add(1, 1));\n",
            Self::Rust => "#[cfg(test)]\nfn main() {}\n",
            Self::Shell | Self::Script => "[ -z \"$TRY\" ] || add 1 1\n",
            _ => "#ifdef TRY\nint main(void) { return add(1, 1); }\n#endif\n",
        };
        format!("{part}{test}")
    }

    /// A name for a student's own tests of the part, and their text.
    pub fn unit_tests(self, names: &Names) -> (String, String) {
        let Names { part, import, package, .. } = names;
        let text = match self {
            Self::Java => {
                let text = format!(
                    "{package}import org.junit.Test;\npublic class {part}Check {{ @Test public void adds() {{ {part}.add(1, 2); }} }}\n"
                );
                return (format!("{part}Check"), text);
            }
            Self::Python => format!(
                "import unittest\n{import}\nclass Adds(unittest.TestCase):\n    def test(self):\n        self.assertEqual(add(1, 2), 3)\nunittest.main()\n"
            ),
            Self::Node => format!(
                "const {{ add }} = require('{import}');\ntest('adds', () => expect(add(1, 2)).toBe(3));\n"
            ),
            Self::Rust => "#[test]\nfn adds() { assert_eq!(1 + 2, 3); }\n".into(),
            Self::Shell | Self::Script => "# To be written.\n".into(),
            _ => format!(
                "#include <criterion/criterion.h>\n{import}\nTest(sums, small) {{ if (add(1, 2)) {{ cr_assert(1); }} }}\n"
            ),
        };
        (format!("check_{part}"), text)
    }

    /// A source that nothing uses.
    pub fn unused(self, names: &Names, name: &str) -> String {
        match self {
            Self::Java => format!(
                "{}class {name} {{ int twice(int a) {{ return 2 * a; }} }}\n",
                names.package
            ),
            Self::Python => "def twice(a):\n    return 2 * a\n".into(),
            Self::Node => "exports.twice = (a) => 2 * a;\n".into(),
            Self::Rust => "pub fn twice(a: i32) -> i32 { 2 * a }\n".into(),
            Self::Shell | Self::Script => "twice() { echo $((2 * $1)); }\n".into(),
            Self::Command => "int twice(int a) { return 2 * a; }\n".into(),
            _ => "int unwritten(int);\nint twice(int a) { return unwritten(a); }\n".into(),
        }
    }
}
