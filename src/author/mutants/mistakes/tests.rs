use strum::VariantArray;

use super::*;
use crate::model::Random;

/// Each mistake as `old>new`.
fn listed(source: &str, language: Language) -> String {
    let one = |it: &Mutation| format!("{}>{}", &source[it.range.clone()], it.replacement);
    mistakes_in(source.as_bytes(), language).iter().map(one).collect::<Vec<_>>().join("  ")
}

#[test]
fn each_language_gets_its_comparisons_constants_operators_and_statements() {
    use Language::{C, Cpp, Java, JavaScript, Python, Rust};
    for (language, source, expected) in [
        (C, "int f(int a) { return a < 0x1f; }", "<><=  <>>  0x1f>0x20  0x1f>0x1e"),
        (C, "#define N 3\r\nvoid f(int a) { a++; }", "3>4  3>2  a++;>;  ++>--"),
        (Cpp, "bool f(bool a) { return !a || true; }", "!>  ||>&&  true>false"),
        (Java, "class A { long f(int a) { return a % 2L; } }", "%>/  2L>3L  2L>1L"),
        (
            Python,
            "if a not in b and not c:\n    raise E\n",
            "not in>in  and>or  not>  raise E>pass",
        ),
        (Python, "f(True, f'{a // b}')", "f(True, f'{a // b}')>pass  True>False  //>*  //>/"),
        (JavaScript, "while (a === b) break", "===>!==  break>;"),
        (Rust, "fn f() { for a in b..c { d -= a.0; } }", "..>..=  d -= a.0;>;  -=>+="),
        (Rust, "fn f() -> bool { m!(a == b, false) }", "==>!=  false>true"),
    ] {
        assert_eq!(listed(source, language), expected, "{source}");
    }
}

#[test]
fn what_only_looks_like_an_operator_is_left_alone() {
    use Language::{C, Cpp, Java, Python, Rust};
    for (language, source) in [
        (C, "#include <a.h>\n/* a < 1 */ char *p = \"1 + 1\", q[100], r = '<';"),
        (Cpp, "std::vector<std::pair<int, int>> v; auto &o = std::cout << a << \"b\";"),
        (Java, "class A<T> { List<T> a; String s = \"n\" + a + b; }"),
        (Python, "def f(*a, **b) -> int:\n    \"\"\"1 < 2\"\"\"\n    assert a > 0  # a - 1\n"),
        (Rust, "fn f<T>(a: &T) {}\n#[cfg(test)]\nmod tests { fn g() { h(1 + 1); } }"),
    ] {
        assert_eq!(listed(source, language), "", "{source}");
    }
}

#[test]
fn any_bytes_give_mistakes_that_each_change_the_text() {
    let pieces: [&[u8]; 16] = [
        b"a",
        b" ",
        b"\r\n",
        b"<",
        b"1",
        b"0x",
        b"(",
        b")",
        b";",
        b"{",
        b"}",
        b"\"",
        b"\xff",
        b"-",
        b"if ",
        b"99999999999999999999",
    ];
    let (mut random, mut made) = (Random::new(27), 0);
    for _ in 0..300 {
        let length = random.below(30);
        let source: Vec<u8> =
            (0..length).flat_map(|_| random.pick(&pieces).unwrap().to_vec()).collect();
        for mistake in Language::VARIANTS.iter().flat_map(|&it| mistakes_in(&source, it)) {
            assert_ne!(mistake.apply(&source), source);
            made += 1;
        }
    }
    assert!(made > 300, "{made}");
}
