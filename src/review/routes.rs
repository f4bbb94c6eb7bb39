//! What each address answers. No path names a file, so nothing else on the disk can be asked for.

use std::collections::HashMap;

use hyper::http::request::Parts;
use hyper::{Method, StatusCode};
use include_dir::{Dir, include_dir};
use parking_lot::Mutex;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::downloads::download;
use super::gate::Gate;
use super::http::{WebReply, WebSite, plain, redirect, reply, script};
use super::presence::Presence;
use crate::class::{CLASS_PAGE, ClassDesk, PageForm, Setback};
use crate::model::{FEEDBACK_PAGE, FEEDBACK_TEXT, STAFF_PAGE};
use crate::report::{Appearance, html, terminal};

static SCRIPTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/review/scripts");

pub struct Routes {
    pub gate: Gate,
    pub desk: ClassDesk,
    pub presence: Mutex<Presence>,
}

struct Query(HashMap<String, String>);

impl Query {
    fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    fn form(&self, is_update: bool) -> PageForm {
        PageForm { is_own: self.0.contains_key("own"), is_update }
    }
}

fn page(text: String) -> WebReply {
    reply(StatusCode::OK, "text/html; charset=utf-8", text)
}

fn data(status: StatusCode, value: &Value) -> WebReply {
    reply(status, "application/json", value.to_string())
}

fn parsed<T: DeserializeOwned>(body: &[u8]) -> Result<T, Setback> {
    serde_json::from_slice(body)
        .map_err(|error| Setback::Refused(format!("The request cannot be read: {error}.")))
}

impl WebSite for Routes {
    fn turn_away(&self, head: &Parts) -> Option<WebReply> {
        self.gate.turn_away(head)
    }

    fn answer(&self, head: &Parts, body: &[u8]) -> WebReply {
        let parts =
            head.uri.path().split('/').skip(2).map(|it| percent_decode_str(it).decode_utf8_lossy());
        let parts = Vec::from_iter(parts);
        let path = Vec::from_iter(parts.iter().map(AsRef::as_ref));
        let query = form_urlencoded::parse(head.uri.query().unwrap_or("").as_bytes());
        let found = match head.method {
            Method::GET => self.get(&path, &Query(query.into_owned().collect())),
            Method::POST => self.post(&path, body),
            _ => Ok(None),
        };
        match found {
            Ok(Some(reply)) => reply,
            Ok(None) => plain(StatusCode::NOT_FOUND, "This class has no such page."),
            Err(Setback::Refused(why)) => plain(StatusCode::UNPROCESSABLE_ENTITY, why),
            Err(Setback::Hindered(why)) => plain(StatusCode::SERVICE_UNAVAILABLE, why),
            Err(Setback::Clash(why, instead)) => {
                data(StatusCode::CONFLICT, &json!({"message": why, "instead": instead}))
            }
        }
    }
}

impl Routes {
    fn get(&self, path: &[&str], query: &Query) -> Result<Option<WebReply>, Setback> {
        let desk = &self.desk;
        Ok(match *path {
            [] | [""] => Some(self.redirect_to(CLASS_PAGE)),
            [CLASS_PAGE] => Some(page(desk.pages(|pages| pages.class())?)),
            ["students", id, STAFF_PAGE] => {
                desk.pages(|it| it.student(id, query.form(false)))?.map(page)
            }
            ["students", id, FEEDBACK_PAGE] => desk
                .pages(|it| it.feedback(id))?
                .map(|report| page(html::feedback::render(&report))),
            ["students", id, FEEDBACK_TEXT] => {
                let report = desk.pages(|it| it.feedback(id))?;
                report.map(|report| {
                    plain(StatusCode::OK, terminal::render(&report, Appearance::PLAIN))
                })
            }
            ["scripts", name] => SCRIPTS.get_file(name).map(|file| script(file.contents())),
            ["comments"] => {
                Some(data(StatusCode::OK, &desk.pages(|it| Ok(json!(it.earlier_comments())))?))
            }
            ["news"] => Some(data(StatusCode::OK, &self.news(query)?)),
            ["next"] => Some(self.next_unmarked(query)?),
            _ => None,
        })
    }

    fn post(&self, path: &[&str], body: &[u8]) -> Result<Option<WebReply>, Setback> {
        Ok(match path {
            ["save"] => {
                Some(data(StatusCode::OK, &json!({"undo": self.desk.save(&parsed(body)?)?})))
            }
            ["let-go"] => {
                self.desk.let_go_of_lost_rows(&parsed::<String>(body)?);
                Some(plain(StatusCode::OK, ""))
            }
            ["download"] => Some(reply(
                StatusCode::OK,
                "application/octet-stream",
                download(&self.desk, &parsed(body)?)?,
            )),
            _ => None,
        })
    }

    fn redirect_to(&self, path: &str) -> WebReply {
        redirect(&format!("/{}/{path}", self.gate.token))
    }

    /// A student's page comes again only if the browser's is of another version.
    fn news(&self, query: &Query) -> Result<Value, Setback> {
        let (browser, student) = (query.get("browser"), query.get("student"));
        self.presence.lock().note(browser, query.get("marker"), student);
        let others = self.presence.lock().others(browser);
        self.desk.pages(|pages| {
            let here = others.iter().filter(|(_, id)| pages.are_marked_together(id, student));
            let is_behind = !student.is_empty() && query.get("version") != pages.version;
            let page = if is_behind { pages.student(student, query.form(true))? } else { None };
            Ok(json!({"version": pages.version, "page": page, "others": Vec::from_iter(here.map(|it| &it.0))}))
        })
    }

    fn next_unmarked(&self, query: &Query) -> Result<WebReply, Setback> {
        // Held until the student is noted as taken, or two who ask at once would get the same one.
        let (mut presence, browser) = (self.presence.lock(), query.get("browser"));
        let taken = Vec::from_iter(presence.others(browser).into_iter().map(|(_, id)| id));
        let next =
            self.desk.pages(|pages| Ok(pages.next_unmarked(query.get("student"), &taken)))?;
        let Some(id) = next else { return Ok(self.redirect_to(CLASS_PAGE)) };
        presence.note(browser, query.get("marker"), &id);
        Ok(self.redirect_to(&format!(
            "students/{}/{STAFF_PAGE}",
            utf8_percent_encode(&id, NON_ALPHANUMERIC)
        )))
    }
}
