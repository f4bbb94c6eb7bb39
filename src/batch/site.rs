//! How Moodle and Canvas name what they put in a download.

use std::sync::LazyLock;

use regex::Regex;

static MOODLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)^(.*?)_(\d+)_assignsubmission_([a-z]+)(?:_(.*))?$").expect("a fixed pattern")
});
static CANVAS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)^(.+?)(_(?i:late))?_(\d+)_(\d+)_(.+)$").expect("a fixed pattern")
});
static RESUBMITTED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)^([^.]+)-\d{1,2}(\..*)?$").expect("a fixed pattern"));

/// What one name in a download says.
pub struct Upload {
    pub student: String,
    pub number: String,
    pub late: bool,
    /// The name that the student gave the file. Empty for a folder of files.
    pub file: String,
    /// Later uploads have higher ones.
    pub sequence: u64,
    /// False for Moodle's online text and comments.
    pub is_work: bool,
}

pub fn moodle(name: &str) -> Option<Upload> {
    let parts = MOODLE.captures(name)?;
    let file = parts.get(4).map_or("", |file| file.as_str()).into();
    Some(Upload {
        student: parts[1].into(),
        number: parts[2].into(),
        late: false,
        file,
        sequence: 0,
        is_work: &parts[3] == "file",
    })
}

pub fn canvas(name: &str) -> Option<Upload> {
    let parts = CANVAS.captures(name)?;
    let (late, sequence) = (parts.get(2).is_some(), parts[4].parse().ok()?);
    Some(Upload {
        student: parts[1].into(),
        number: parts[3].into(),
        late,
        file: parts[5].into(),
        sequence,
        is_work: true,
    })
}

/// `main.c` for `main-1.c`, as Canvas renames a file that is uploaded again.
pub fn before_resubmission(file: &str) -> Option<String> {
    let parts = RESUBMITTED.captures(file)?;
    Some(format!("{}{}", &parts[1], parts.get(2).map_or("", |ending| ending.as_str())))
}
