//! Finds whom a row of one of staff's sheets is about.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::directory::{Directory, is_called, labels_of};
use super::enrolment::Enrolment;
use super::register::{Register, share_a_word};
use crate::class::entry::{Entry, agree, team_letters, words};
use crate::model::closest;
use crate::model::{Student, some_of};
use crate::sheet::Whom;

/// Whom something was said of.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Subject {
    /// By id.
    Student(String),
    /// By name. It stands for whoever is in it at the time.
    Team(String),
}

impl Subject {
    pub fn label(&self) -> &str {
        let (Self::Student(label) | Self::Team(label)) = self;
        label
    }
}

struct List {
    students: Vec<Student>,
    directory: Directory,
}

impl List {
    fn new(students: Vec<Student>) -> Self {
        Self { directory: Directory::new(students.iter()), students }
    }

    fn at(&self, places: Vec<usize>) -> Vec<&Student> {
        places.into_iter().map(|place| &self.students[place]).collect()
    }

    fn find(&self, label: &str) -> Vec<&Student> {
        self.at(self.directory.find(label))
    }
}

pub struct Finder {
    /// The class, those on the gradebook alone, and those who have left: in the order of looking.
    lists: [List; 3],
    /// Those that are a team's, each with that `team`.
    submissions: List,
    /// By their letters, each name with its members' ids.
    teams: HashMap<String, BTreeMap<String, Vec<String>>>,
    /// By id, each student's team and whether they have work.
    class: HashMap<String, (Option<String>, bool)>,
    /// The ids that rows have had, and that staff may since have deleted from the register.
    once: BTreeSet<String>,
    /// The ids that are new in this run, to the class or to its roster.
    newcomers: HashSet<String>,
    /// What Moodle puts before a number.
    word: Vec<String>,
}

impl Finder {
    pub fn new(
        class: &Enrolment,
        register: &Register,
        once: &BTreeSet<String>,
        word: &str,
    ) -> Self {
        let mut teams: HashMap<String, BTreeMap<String, Vec<String>>> = HashMap::new();
        let (mut standing, mut submissions) = (HashMap::new(), Vec::new());
        for entry in &class.entries {
            for Student { id, team, .. } in &entry.students {
                standing.insert(id.clone(), (team.clone(), entry.has_work()));
                if let Some(team) = team {
                    let namesakes = teams.entry(team_letters(team)).or_default();
                    namesakes.entry(team.clone()).or_default().push(id.clone());
                }
            }
            submissions.extend(as_a_teams(entry));
        }
        for team in &class.doubtful_teams {
            teams.entry(team_letters(team)).or_default().entry(team.clone()).or_default();
        }
        let bystanders: Vec<Student> = class.bystanders.iter().map(|it| it.1.clone()).collect();
        let stand_ins = class.entries.iter().filter_map(|it| it.origin.as_ref()?.person.as_ref());
        let placed: BTreeSet<&String> =
            stand_ins.chain(standing.keys()).chain(bystanders.iter().map(|it| &it.id)).collect();
        let others = register.people.iter().filter(|person| !placed.contains(&person.id));
        let others = others.map(|person| person.as_student()).collect();
        let members = class.entries.iter().flat_map(|entry| entry.students.clone()).collect();
        Self {
            lists: [members, bystanders, others].map(List::new),
            submissions: List::new(submissions),
            teams,
            class: standing,
            once: once.clone(),
            newcomers: class.newcomers.clone(),
            word: words(word),
        }
    }

    /// Their ids. A student who is not in the class is still their own.
    pub fn members(&self, subject: &Subject) -> Vec<String> {
        match subject {
            Subject::Student(id) => vec![id.clone()],
            Subject::Team(name) => {
                let namesakes = self.teams.get(&team_letters(name));
                namesakes.and_then(|it| it.get(name)).cloned().unwrap_or_default()
            }
        }
    }

    pub fn has_handed_in(&self, subject: &Subject) -> bool {
        // A team with no members is one whose submission is in doubt.
        let members = self.members(subject);
        members.is_empty() || members.iter().any(|id| self.class.get(id).is_some_and(|it| it.1))
    }

    /// Work that came by other ways, as a fix.
    pub fn note_work(&mut self, subject: &Subject) {
        for id in self.members(subject) {
            self.class.entry(id).or_default().1 = true;
        }
    }

    /// In the class, or on its gradebook.
    pub fn is_listed(&self, id: &str) -> bool {
        self.lists[..2].iter().any(|list| !list.directory.by_id(id).is_empty())
    }

    /// The name of one who has left, if someone has just joined under it.
    pub fn name_taken_over(&self, id: &str) -> Option<&String> {
        let [class, _, others] = &self.lists;
        let name = &others.at(others.directory.by_id(id)).pop()?.name;
        if class.find(name).iter().any(|it| self.newcomers.contains(&it.id)) {
            Some(name)
        } else {
            None
        }
    }

    pub fn team_of(&self, subject: &Subject) -> Option<Subject> {
        let Subject::Student(id) = subject else { return None };
        self.class.get(id)?.0.clone().map(Subject::Team)
    }

    /// As it is known today, if that is otherwise than when it was stored.
    pub fn renewed(&self, subject: &Subject) -> Subject {
        let found = match subject {
            Subject::Student(id) => self.by_label(id, true).ok(),
            Subject::Team(name) => self.team(name),
        };
        found.unwrap_or_else(|| subject.clone())
    }

    /// In a sheet that the grader wrote, an id means just that id. The error is for the row's line.
    pub fn of_row(&self, whom: &Whom, has_our_ids: bool) -> Result<Subject, String> {
        let label = whom.label();
        if label.is_empty() {
            return Err("this row names nobody; if its cell was merged, fill it in".into());
        } else if whom.team.as_deref() == Some(label)
            && let Some(team) = self.team(label)
        {
            return Ok(team);
        } else if whom.labels.is_empty() && whom.name.is_none()
            || has_our_ids && whom.team.as_deref() == Some(label)
        {
            return Err(format!(
                "no team is called {label:?}; use its name as the remarks in grades.csv have it now"
            ));
        }
        let mut labels =
            whom.labels.iter().chain(whom.name.iter().filter(|_| whom.labels.is_empty()));
        let found = labels.find_map(|it| self.by_label(it, has_our_ids).ok());
        let subject = found.map_or_else(|| self.by_label(label, has_our_ids), Ok)?;
        let Subject::Student(id) = &subject else { return Ok(subject) };
        let Some(student) = self.lists.iter().find_map(|it| it.at(it.directory.by_id(id)).pop())
        else {
            return Ok(subject);
        };
        let is_anothers = |other: &&String| {
            let found = self.lists[0].at(self.lists[0].directory.find_unnumbered(other));
            !found.is_empty() && found.iter().all(|it| it.id != *id)
        };
        let other_name = whom.name.as_ref().filter(|it| *it != label && !is_called(student, it));
        match other_name.or(whom.labels.iter().skip(1).find(is_anothers)) {
            Some(other) => Err(format!(
                "{label:?} is {}, and not {other}; mend the row, or leave out one of its columns",
                student.name
            )),
            None => Ok(subject),
        }
    }

    /// `None` also where two teams' names have the same letters.
    fn team(&self, label: &str) -> Option<Subject> {
        let name = match self.teams.get(&team_letters(label)) {
            Some(namesakes) if namesakes.contains_key(label) => label,
            Some(namesakes) if namesakes.len() == 1 => namesakes.keys().next()?,
            Some(_) => return None,
            None => {
                match self.submissions.at(self.submissions.directory.find_unnumbered(label))[..] {
                    [only] => only.team.as_ref()?,
                    _ => return None,
                }
            }
        };
        Some(Subject::Team(name.into()))
    }

    pub fn by_label(&self, label: &str, has_our_ids: bool) -> Result<Subject, String> {
        let exact = self.lists.iter().find_map(|it| it.at(it.directory.by_id(label)).pop());
        if has_our_ids && let Some(student) = exact {
            return Ok(Subject::Student(student.id.clone()));
        }
        let mut found = self.students(label);
        if let Some(exact) = exact.filter(|_| !label.bytes().all(|byte| byte.is_ascii_digit())) {
            found = vec![exact];
        } else {
            found.extend(exact.filter(|exact| !found.contains(exact)));
        }
        let team = self.team(label);
        let is_outside = |student: &&Student| student.team.clone().map(Subject::Team) != team;
        match (&found[..], &team) {
            (_, None)
                if exact.is_none()
                    && has_our_ids
                    && self.once.contains(label)
                    && found.len() != 1 =>
            {
                Ok(Subject::Student(label.into()))
            }
            ([], None) => Err(self.unknown(label)),
            (_, Some(_)) if found.iter().any(is_outside) => Err(format!(
                "{label:?} fits both a student and another team; use the student's id, or head the \
                 column `team`"
            )),
            ([only], _) => Ok(Subject::Student(only.id.clone())),
            (_, Some(team)) => Ok(team.clone()),
            (_, None) => {
                let ids = some_of(found.iter().map(|student| student.id.clone()), 12);
                Err(format!("{label:?} fits several students; use one of these ids: {ids}"))
            }
        }
    }

    fn students(&self, label: &str) -> Vec<&Student> {
        // A name may also be that of someone who has handed in nothing, or has left.
        if label.contains(' ')
            && let found = Vec::from_iter(self.lists.iter().flat_map(|it| it.find(label)))
            && !found.is_empty()
        {
            return found;
        }
        let by_list = self.lists.iter().map(|list| list.find(label));
        let as_the_site = self.lists.iter().map(|list| self.as_the_site_writes(label, list));
        by_list.chain(as_the_site).find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// A number after a name or "Participant", as in a worksheet, a download or an id of other days.
    fn as_the_site_writes<'a>(&self, label: &str, list: &'a List) -> Vec<&'a Student> {
        let mut parts = words(label);
        parts.retain(|word| word != "late");
        let is_number = |word: &String| word.bytes().all(|byte| byte.is_ascii_digit());
        let Some(at) = parts.iter().position(is_number).filter(|&at| at > 0) else {
            return Vec::new();
        };
        let name = parts[..at].join(" ");
        let is_nameless = name == "participant" || parts[..at] == self.word;
        let is_theirs = |known: &&str| agree(known, &name) || at > 1 && share_a_word(known, &name);
        let mut found = list.at(list.directory.by_number(&[&parts[at]]));
        found.retain(|student| is_nameless || labels_of(student).iter().any(is_theirs));
        found
    }

    fn unknown(&self, label: &str) -> String {
        match closest(label, self.lists[0].students.iter().map(|student| student.name.as_str())) {
            Some(name) => format!("no student is called {label:?}; did you mean {name:?}?"),
            None => format!("no student is called {label:?}; use a name or an id from grades.csv"),
        }
    }
}

/// The submission, if it is filed under a team and not under one of its members.
fn as_a_teams(entry: &Entry) -> Option<Student> {
    let origin = entry.origin.as_ref()?;
    if origin.person.as_ref() == Some(&entry.first().id) {
        return None;
    }
    let mut student = Student { team: entry.first().team.clone(), ..origin.student.clone() };
    student.aliases.extend(origin.person.iter().chain([&origin.file]).cloned());
    student.aliases.append(&mut student.former_names);
    Some(student)
}
