//! Who is in which team.

/// One row of the sheet of teams.
#[derive(Clone, Debug)]
pub struct Membership {
    pub student: String,
    /// From a column beside the id, to check that by.
    pub name: Option<String>,
    pub team: String,
    /// The file and line.
    pub place: String,
}
