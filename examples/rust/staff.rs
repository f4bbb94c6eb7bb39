use brackets::is_balanced;

#[test]
fn nested() {
    assert!(is_balanced("(a(b))"));
}

#[test]
fn left_open() {
    assert!(!is_balanced("(()"));
}

#[test]
fn closed_too_soon() {
    assert!(!is_balanced(")("));
}
