//! What a download changes: each submission in it takes the place of its student's last, and every
//! other stays.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::entry::{Arrival, Handover, fingerprint, free_id, slug, team_letters, words};
use super::people::{Person, Register};
use super::site::{Contents, Download, Known};
use super::store::Manifest;
use crate::files::{name_of, source_files};
use crate::model::visible::escape;
use crate::model::{CommandError, Review, Student};
use crate::runner::Grader;
use crate::submission::{Files, Obstacle, git, lone_program, submitted_files};
use crate::sys::{FileKind, executable, files};

/// `listed` are those on the roster and on the gradebook.
pub fn known(earlier: &Manifest, register: &Register, listed: &[Student]) -> Known {
    let people = register.people.iter().map(Person::as_student).collect::<Vec<_>>();
    let everyone = || people.iter().chain(listed);
    let labels = everyone().flat_map(|it| it.aliases.iter().chain([&it.id, &it.name]));
    let plain = earlier.submissions.iter().filter(|origin| !origin.is_from_site);
    Known {
        numbers: everyone().filter_map(|student| student.number.clone()).collect(),
        labels: labels.map(|label| team_letters(label)).collect(),
        plain_files: plain.map(|origin| origin.file.clone()).collect(),
        prefix: earlier.prefix.clone(),
    }
}

pub fn repository_of(files: &Files) -> Option<&Path> {
    let [(folder, None)] = &files.sources[..] else { return None };
    if git::is_repository(folder) { Some(folder) } else { None }
}

/// `own_files` are the grader's, which may lie among the submissions.
pub fn contents(
    download: &Download,
    grader: &Grader,
    own_files: &[PathBuf],
    known: &Known,
) -> Result<Contents, CommandError> {
    if own_files.contains(&files::resolve(&download.path)) {
        return Err(CommandError::Unusable(
            "the class's folder cannot be the suite's, --fixes or --out as well; keep them apart"
                .into(),
        ));
    }
    let mut contents = download.contents(&[grader.suite], own_files, known)?;
    if contents.entries.is_empty() {
        let found =
            contents.ignored.iter().take(10).fold(String::new(), |list, line| list + "\n  " + line);
        return Err(CommandError::Unusable(format!(
            "{} holds no submissions: each must be a folder, an archive or a program{found}",
            download.path.display()
        )));
    }
    survey(&mut contents.entries, grader);
    Ok(contents)
}

/// Notes what each submission holds, by which it is known again.
fn survey(arrivals: &mut [Arrival], grader: &Grader) {
    arrivals.par_iter_mut().for_each(|Arrival { origin, files, .. }| {
        let Some(files) = files else { return };
        if !origin.is_from_site
            && let Some(repository) = repository_of(files)
        {
            origin.branches = Some(fingerprint::of(git::state_of(repository)));
            // A clone has no files if the server waited for another branch than the student pushed.
            origin.is_bare =
                git::is_bare(repository) || source_files(repository, &[]).next().is_none();
        }
        if !origin.is_bare {
            let hidden = grader.sandbox.left_out_of(files.paths());
            origin.digest = fingerprint::of_record(&submitted_files(&files.sources, &hidden));
        }
    });
}

/// Gives each stored submission its files, if a download that is remembered still has just those.
pub fn with_files_at_hand(stored: Vec<Handover>, found: Vec<Arrival>) -> Vec<Arrival> {
    let key =
        |origin: &Handover| (origin.file.clone(), origin.digest.clone(), origin.branches.clone());
    let mut found: HashMap<_, Option<Files>> =
        found.into_iter().map(|it| (key(&it.origin), it.files)).collect();
    let one = |origin: Handover| {
        let mut arrival = Arrival {
            files: found.remove(&key(&origin)).flatten(),
            origin,
            graded_in: None,
            is_news: false,
        };
        settle_program(&mut arrival);
        arrival
    };
    stored.into_iter().map(one).collect()
}

/// A submission that is one built program is graded as it is if all the class's are, or if it lies
/// loose in the download. That is decided once, so that nobody who comes later changes it.
pub fn accept_programs(arrivals: &mut [Arrival], stored: &[Handover], builds: bool) {
    let is_loose = |it: &Arrival| it.files.as_ref().is_some_and(|files| files.may_be_prebuilt);
    let program = |it: &Arrival| it.files.as_ref().and_then(lone_program);
    let all_are = arrivals.iter().all(|it| is_loose(it) || program(it).is_some())
        && stored.iter().all(|origin| origin.may_be_prebuilt);
    for arrival in arrivals {
        arrival.origin.may_be_prebuilt =
            is_loose(arrival) || program(arrival).is_some() && (all_are || !builds);
    }
}

fn settle_program(Arrival { origin, files, .. }: &mut Arrival) {
    let Some(files) = files else { return };
    files.may_be_prebuilt = origin.may_be_prebuilt;
    let program = lone_program(files)
        .filter(|it| !matches!(executable::kind(it), FileKind::Script(_) | FileKind::Text));
    if !origin.may_be_prebuilt
        && files.obstacle.is_none()
        && let Some(program) = program
    {
        files.obstacle = Some(Obstacle::Held(Review {
            reason: format!(
                "Only the built program {} was handed in, where others gave sources.",
                name_of(&program)
            ),
            next_step: "Set the score. Or, to grade it as it is, put it directly in a download's \
                        folder, named after its student."
                .into(),
        }));
    }
}

/// The ways to know a submission again, the surest first: the site's number, the number of one of
/// its files, its name in the download, its id, and any name of its student's.
fn keys(way: usize, origin: &Handover, person: Option<&Person>) -> Vec<String> {
    let Student { id, name, number, aliases, .. } = &origin.student;
    let in_words = |label: &String| words(label).join(" ");
    let keys = match way {
        0 => Vec::from_iter(number.clone()),
        1 => origin.uploads.iter().map(|upload| upload.number.to_string()).collect(),
        2 => vec![origin.file.clone()],
        3 => aliases.iter().chain([id]).chain(&origin.person).map(|it| slug(it)).collect(),
        _ => [name]
            .into_iter()
            .chain(person.iter().flat_map(|it| it.labels()))
            .map(in_words)
            .collect(),
    };
    keys.into_iter().filter(|key| !key.is_empty()).collect()
}

/// For each arrival, the place of the stored submission that it follows.
fn predecessors(
    arrivals: &[Arrival],
    stored: &[Handover],
    register: &Register,
) -> Vec<Option<usize>> {
    let people: HashMap<&String, &Person> = register.people.iter().map(|it| (&it.id, it)).collect();
    let (mut found, mut taken) = (vec![None; arrivals.len()], HashSet::new());
    for way in 0..5 {
        let mut bearers: HashMap<String, Vec<usize>> = HashMap::new();
        // Where staff have deleted a row, what they added to another decides.
        let has_a_row = |it: &Handover| {
            people.is_empty()
                || it.shared_by.is_empty()
                || it.shared_by.iter().any(|id| people.contains_key(id))
        };
        for (place, origin) in
            stored.iter().enumerate().filter(|(place, it)| !taken.contains(place) && has_a_row(it))
        {
            let person = origin.person.as_ref().and_then(|id| people.get(id).copied());
            keys(way, origin, person)
                .into_iter()
                .for_each(|key| bearers.entry(key).or_default().push(place));
        }
        let mut claims: HashMap<usize, Vec<usize>> = HashMap::new();
        for (index, Arrival { origin, .. }) in arrivals
            .iter()
            .enumerate()
            .filter(|(index, it)| found[*index].is_none() && (way < 4 || it.origin.doubt.is_none()))
        {
            // A site gives each person one number and one id, so another is another person.
            let may_be = |place: &&usize| {
                let other = &stored[**place];
                let numbers = other.student.number.as_ref().zip(origin.student.number.as_ref());
                numbers.is_none_or(|(one, other)| one == other)
                    && (way < 4
                        || !(other.is_from_site && origin.is_from_site)
                        || other.student.aliases == origin.student.aliases
                            && !origin.student.aliases.is_empty())
            };
            let fitting = keys(way, origin, None).into_iter().filter_map(|key| bearers.get(&key));
            let fitting: HashSet<&usize> =
                fitting.filter(|all| all.len() < 50).flatten().filter(may_be).collect();
            if fitting.len() == 1 {
                fitting.into_iter().for_each(|&place| claims.entry(place).or_default().push(index));
            }
        }
        for (place, claimants) in claims.into_iter().filter(|(_, claimants)| claimants.len() == 1) {
            found[claimants[0]] = Some(place);
            taken.insert(place);
        }
    }
    found
}

/// Gives a submission what its last one had.
fn follow(origin: &mut Handover, last: &Handover) {
    let has_same_work = origin.has_same_work(last);
    let last_name = [last.student.name.clone()];
    let mut former = [&last.student.former_names[..], &last_name].concat();
    if last.student.number.is_some() && !origin.is_from_site {
        // A folder that staff made stands for the site's submission.
        (origin.student, origin.uploads) = (last.student.clone(), last.uploads.clone());
        origin.is_from_site = has_same_work && last.is_from_site;
    } else if !origin.is_from_site
        && !last.student.aliases.is_empty()
        && origin.student.aliases.is_empty()
    {
        origin.student.aliases.clone_from(&last.student.aliases);
    }
    former.retain(|name| *name != origin.student.name);
    origin.student.former_names = former;
    origin.folder.clone_from(&last.folder);
    origin.person = last.person.clone().or(origin.person.take());
    origin.may_be_prebuilt |= last.may_be_prebuilt && has_same_work;
    origin.is_resubmission |= last.is_resubmission || !has_same_work;
    origin.was_enrolled |= last.was_enrolled;
    origin.team = origin.team.take().or(last.team.clone());
    origin.timed = origin.timed.take().or(last.timed.clone());
    if has_same_work {
        origin.received.clone_from(&last.received);
    }
}

/// A folder that only a name ties to anyone is in doubt if several of the `listed` have that name.
pub fn doubt_namesakes(arrivals: &mut [Arrival], listed: &[Student]) {
    let mut bearers: HashMap<Vec<String>, HashSet<&String>> = HashMap::new();
    let sorted = |name: &str| Vec::from_iter(BTreeSet::from_iter(words(name)));
    for student in listed {
        bearers.entry(sorted(&student.name)).or_default().extend(&student.number);
    }
    for Arrival { origin, .. } in arrivals.iter_mut().filter(|it| !it.origin.is_from_site) {
        if bearers.get(&sorted(&origin.student.name)).is_some_and(|numbers| numbers.len() > 1) {
            origin.doubt.get_or_insert(Review {
                reason: format!("{} fits several people.", escape(&origin.student.name)),
                next_step: "Name the folder by its student's id or number, and grade it again."
                    .into(),
            });
        }
    }
}

/// Whether all these are from students who are here already, under other numbers. Moodle numbers
/// its participants anew for each assignment.
pub fn is_renumbered(arrivals: &[Arrival], stored: &[Handover]) -> bool {
    let numbers: HashSet<_> = stored.iter().filter_map(|it| it.student.number.as_ref()).collect();
    let names: HashSet<_> =
        stored.iter().map(|it| &it.student.name).filter(|it| it.contains(' ')).collect();
    let students = || arrivals.iter().map(|arrival| &arrival.origin.student);
    !numbers.is_empty()
        && students().all(|it| it.number.as_ref().is_some_and(|number| !numbers.contains(number)))
        && students().filter(|it| names.contains(&it.name)).count() > 1
}

/// Every submission of the class, once these have come. `doubts` are by student id: work that was
/// in doubt goes when its own download no longer has it.
pub fn take_in(
    mut arrivals: Vec<Arrival>,
    stored: Vec<Handover>,
    register: &Register,
    doubts: &BTreeMap<String, Review>,
) -> Vec<Arrival> {
    let last = predecessors(&arrivals, &stored, register);
    let download = arrivals.first().and_then(|arrival| arrival.origin.download.clone());

    let mut folders: HashSet<String> = stored.iter().map(|it| it.folder.to_lowercase()).collect();
    for (arrival, last) in arrivals.iter_mut().zip(&last) {
        let Arrival { origin, graded_in, is_news, .. } = arrival;
        let last = last.map(|place| &stored[place]);
        if graded_in.is_none() {
            (origin.is_in_last_download, origin.shared_by) = (true, Vec::new());
            let repeated = last.filter(|it| {
                it.is_in_last_download && it.download == download && it.has_same_work(origin)
            });
            *is_news = repeated.is_none();
            origin.downloaded = repeated.map_or(&origin.received, |it| &it.downloaded).clone();
        } else if let Some(last) = last {
            // The folder that shards are merged into may have had downloads of its own since.
            if last.downloaded > origin.downloaded {
                origin.downloaded.clone_from(&last.downloaded);
                origin.is_in_last_download = last.is_in_last_download;
            } else if last.downloaded == origin.downloaded {
                origin.is_in_last_download &= last.is_in_last_download;
            }

            origin.replaced_by.extend(last.replaced_by.iter().cloned());
        }
        match last {
            // Shards that are merged again know nothing of what has come since.
            Some(last)
                if graded_in.is_some()
                    && last.received > origin.received
                    && !last.has_same_work(origin) =>
            {
                (*origin, *graded_in) = (last.clone(), None);
            }
            Some(last) => follow(origin, last),
            None => origin.folder = free_id(&origin.student.id, &mut folders),
        }
        settle_program(arrival);
    }
    let followed: HashSet<usize> = last.into_iter().flatten().collect();
    let mut ids: HashSet<String> =
        arrivals.iter().map(|it| it.origin.student.id.to_lowercase()).collect();
    for (_, mut origin) in
        stored.into_iter().enumerate().filter(|(place, _)| !followed.contains(place))
    {
        let is_in_doubt = origin.shared_by.first().is_some_and(|id| doubts.contains_key(id));
        origin.is_withdrawn |= is_in_doubt && origin.download == download;
        origin.is_in_last_download = false;
        origin.student.id = free_id(&origin.student.id, &mut ids);
        arrivals.push(Arrival { origin, files: None, graded_in: None, is_news: false });
    }
    arrivals.sort_by_cached_key(|arrival| arrival.origin.student.id.to_lowercase());
    arrivals
}
