//! Whose work is whose, and whom a sheet means, as tables. Everyone here is made up.

use super::directory::Directory;
use super::ownership::{People, assign};
use crate::class::entry::{agree, site_student};
use crate::class::site::{Site, SiteList};
use crate::model::Student;

/// Such as `Ada King #7 ~ada@example.org; Bo Li`, with a number and an alias.
fn students(written: &str) -> Vec<Student> {
    let student = |written: &str| {
        let (rest, alias) = written.split_once(" ~").unwrap_or((written, ""));
        let (name, number) = rest.split_once(" #").unzip();
        let aliases = alias.split_whitespace().map(Into::into).collect();
        Student { aliases, ..site_student(name.unwrap_or(rest).into(), number.map(Into::into)) }
    };
    written.split("; ").map(student).collect()
}

#[test]
fn two_names_agree_however_a_site_writes_them() {
    for (one, other, agrees) in [
        ("Zoë van Dam", "van Dam, Zoe", true),
        ("Zoë van Dam", "vandamzoe", true),
        ("Ada Maria King", "Ada King", true),
        ("Seán O'Neil", "oneilsen", true),
        ("Ada King", "Ada Queen", false),
        ("Ada King", "Ada", false),
    ] {
        assert_eq!([agree(one, other), agree(other, one)], [agrees; 2], "{one}, {other}");
    }
}

#[test]
fn a_label_finds_by_number_then_id_then_alias_then_name() {
    let class = students("Ada King #7 ~ak@example.org; Ada King #8; ak; Bo Li #9 ~7");
    let directory = Directory::new(class.iter());
    for (label, places) in [
        ("7", &[0][..]),
        ("Ada-King-8", &[1]),
        ("ak", &[2]),
        ("AK@example.org", &[0]),
        ("li, bo", &[3]),
        ("King, Ada", &[0, 1]),
        ("Ada", &[]),
    ] {
        assert_eq!(directory.find(label), places, "{label}");
    }
}

#[test]
fn a_submission_goes_to_one_sure_owner_or_is_in_doubt() {
    for (site, listed, handed_in, own, in_doubt) in [
        (
            Site::Moodle,
            "Ada King #1; Bo Li #2",
            "Bo Li #2; Ada King #1",
            [Some(1), Some(0)],
            &[][..],
        ),
        (Site::Moodle, "Ada King #1; Ada King #2", "Ada King #2", [None, Some(0)], &[]),
        // On the site's own sheet, another number is another person.
        (Site::Moodle, "Ada King #1; Bo Li #2", "Ada King #3", [None, None], &[]),
        (Site::Moodle, "Ada King #1; Bo Li #2", "Cy Young #1; Bo Li #2", [None, Some(1)], &[0]),
        (Site::Canvas, "King, Ada #1; Li, Bo #2", "libo #2", [None, Some(0)], &[]),
        (Site::Plain, "Ada King #1 ~ak; Bo Li #2", "ak; li-bo", [Some(0), Some(1)], &[]),
        (Site::Plain, "Ada King #1; Ada King #2", "ada-king", [None, None], &[0]),
        (Site::Plain, "Ada King #1; Bo Li #2", "ada-king; king_ada", [None, None], &[0, 1]),
    ] {
        let list = SiteList { site, people: students(listed), ..SiteList::default() };
        let submissions = students(handed_in);
        let people = People::listed(&list.people, &list, site);
        let found = assign(&people, &Vec::from_iter(&submissions), site);
        assert_eq!(found.own, own, "{listed} | {handed_in}");
        assert_eq!(Vec::from_iter(found.doubts.into_keys()), in_doubt, "{listed} | {handed_in}");
    }
}
