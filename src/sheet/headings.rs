//! What people call each column, for every sheet that staff give.

use strum::{EnumIter, IntoEnumIterator};

use crate::model::folded;

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter)]
pub enum Heading {
    /// Anything that names one.
    Student,
    Number,
    Login,
    Email,
    Name,
    FirstName,
    LastName,
    Team,
    Points,
    Score,
    /// Points, with a sign or a unit that only the heading gives.
    Deduction,
    Reason,
    Comment,
    Until,
    Commit,
    Work,
    Case,
    Item,
    File,
    Line,
    Text,
    Marker,
    When,
}

impl Heading {
    /// Those that say who a student is, the surest first.
    pub const PERSON: [Self; 7] = [
        Self::Student,
        Self::Number,
        Self::Login,
        Self::Email,
        Self::Name,
        Self::FirstName,
        Self::LastName,
    ];

    /// The usual one first. With the course sites' own, and those of German, French, Spanish,
    /// Italian, Portuguese, Dutch and Turkish.
    fn words(self) -> &'static str {
        match self {
            Self::Student => {
                "student participant etudiant eleve estudiante alumno aluno studente ogrenci"
            }
            Self::Number => {
                "id identifier canvasuserid studentid userid sisuserid idnumber idnummer number \
                 studentnumber studentno orgdefinedid matrikelnummer matrikelnr matricule \
                 matricola matricula numerodidentification numerodeid studentnummer"
            }
            Self::Login => {
                "login username loginid sisloginid githubusername github netid benutzername \
                 anmeldename nomdutilisateur nombredeusuario gebruikersnaam"
            }
            Self::Email => {
                "email emailaddress mail emailadresse emailadres adressedecourriel courriel \
                 direcciondecorreo correo indirizzoemail enderecodeemail eposta epostaadresi"
            }
            Self::Name => {
                "name fullname studentname vollstandigername nomcomplet nombrecompleto \
                 nomecompleto volledigenaam tamadi nom nombre nome naam"
            }
            Self::FirstName => "firstname givenname first forename vorname prenom voornaam ad adi",
            Self::LastName => {
                "lastname surname familyname last nachname nomdefamille apellidos apellido \
                 cognome sobrenome achternaam soyad soyadi"
            }
            Self::Team => {
                "team group groupname teamname gruppe groupe equipe grupo equipo gruppo groep grup"
            }
            Self::Points => "points adjustment punkte puntos punti pontos punten puan",
            Self::Score => "score",
            Self::Deduction => "penalty deduction bonus malus abzug",
            Self::Reason => "reason note notes grund begrundung raison motif motivo reden",
            Self::Comment => "comment comments feedback feedbackcomments kommentar commentaire",
            Self::Until => {
                "until extension deadline due duedate newdeadline newduedate extendedto extendeduntil"
            }
            Self::Commit => "commit sha hash branch tag ref",
            Self::Work => "work",
            Self::Case => "case",
            Self::Item => "item",
            Self::File => "file",
            Self::Line => "line",
            Self::Text => "text",
            Self::Marker => "marker",
            Self::When => "when",
        }
    }

    pub fn usual(self) -> &'static str {
        self.words().split(' ').next().unwrap_or_default()
    }

    /// Only letters and digits count, in lower case and without accents.
    pub fn of(cell: &str) -> Option<Self> {
        let word = folded(cell).replace(|letter: char| !letter.is_alphanumeric(), "");
        match Self::iter().find(|heading| heading.words().split(' ').any(|known| known == word))? {
            Self::Points | Self::Score
                if cell.contains('%') || cell.contains(['-', '−']) && !cell.contains('+') =>
            {
                Some(Self::Deduction)
            }
            heading => Some(heading),
        }
    }
}
