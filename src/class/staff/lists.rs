//! The sheets that say who is in the class.

use std::path::Path;

use super::said::Said;
use crate::class::people::{Membership, Roster, read_teams};
use crate::class::site::Gradebook;
use crate::model::CommandError;

/// An output folder remembers each until another replaces it.
#[derive(Clone, Copy)]
pub struct ListPaths<'a> {
    pub roster: Option<&'a Path>,
    pub teams: Option<&'a Path>,
    pub gradebook: Option<&'a Path>,
    /// The heading of the gradebook's column, or part of it.
    pub column: Option<&'a str>,
}

pub struct ListSheets {
    roster: Option<Roster>,
    teams: Option<Vec<Membership>>,
    pub gradebook: Option<Gradebook>,
}

impl ListSheets {
    pub fn read(paths: ListPaths, suite: &str) -> Result<Self, CommandError> {
        Ok(Self {
            roster: paths.roster.map(Roster::read).transpose()?,
            teams: paths.teams.map(read_teams).transpose()?,
            gradebook: paths
                .gradebook
                .map(|path| Gradebook::read(path, paths.column, suite))
                .transpose()?,
        })
    }

    /// Replaces what was said before. `submissions` are the names in the download.
    pub fn update(&self, said: &mut Said, submissions: &[&str]) -> Result<(), CommandError> {
        if let Some(roster) = &self.roster {
            said.roster = roster.people()?;
        }
        if let Some(teams) = &self.teams {
            said.teams.clone_from(teams);
        }
        let from_roster = || self.roster.as_ref()?.listing(submissions);
        if let Some(listing) = self
            .gradebook
            .as_ref()
            .map(|gradebook| gradebook.listing(submissions))
            .or_else(from_roster)
        {
            said.listing = listing;
        }
        Ok(())
    }
}
