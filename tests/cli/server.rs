//! A running `grader review`, spoken to as its pages do, and the guards at its door.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

use crate::batch_input::grades;
use crate::lab::{Lab, REPOSITORY, eventually};
use crate::rubrics::with_a_rubric;

pub struct Server {
    process: Child,
    host: String,
    token: String,
}

impl Server {
    pub fn start(lab: &Lab, folder: &str) -> Self {
        Self::of(lab.grader_command(&format!("review {folder} --no-open --port 0")))
    }

    fn of(mut command: std::process::Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut address = String::new();
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut address).unwrap();
        let parts: Vec<&str> = address.split('/').collect();
        assert!(address.starts_with("http://127.0.0.1:"), "{address:?}");
        Self { process, host: parts[2].into(), token: parts[3].into() }
    }

    /// The status, and all that follows it.
    fn exchange(&self, head: &str, body: &[u8]) -> (u16, Vec<u8>) {
        let (mut stream, mut reply) = (TcpStream::connect(&self.host).unwrap(), Vec::new());
        let head = head.replace("HOST", &self.host).replace("TOKEN", &self.token);
        // A server that refuses a request need not read the rest of it.
        let _ = stream.write_all(&[head.as_bytes(), b"Connection: close\r\n\r\n", body].concat());
        let _ = stream.read_to_end(&mut reply);
        (String::from_utf8_lossy(&reply[9..12]).parse().unwrap(), reply)
    }

    fn body_of((status, reply): (u16, Vec<u8>)) -> (u16, Vec<u8>) {
        (status, reply[memchr::memmem::find(&reply, b"\r\n\r\n").unwrap() + 4..].into())
    }

    pub fn get(&self, path: &str) -> (u16, String) {
        let head = format!("GET /TOKEN/{path} HTTP/1.1\r\nHost: HOST\r\n");
        let (status, body) = Self::body_of(self.exchange(&head, b""));
        (status, String::from_utf8(body).unwrap())
    }

    pub fn post(&self, path: &str, body: &Value) -> (u16, Vec<u8>) {
        let body = body.to_string();
        let length = format!("Content-Length: {}\r\n", body.len());
        let head =
            format!("POST /TOKEN/{path} HTTP/1.1\r\nHost: HOST\r\nOrigin: http://HOST\r\n{length}");
        Self::body_of(self.exchange(&head, body.as_bytes()))
    }

    pub fn page(&self, id: &str) -> String {
        let (status, page) = self.get(&format!("students/{id}/staff.html"));
        assert_eq!(status, 200, "{page}");
        page
    }

    /// As the page's bar shows it.
    pub fn score(&self, id: &str) -> String {
        between(&self.page(id), "aria-live=\"polite\">", "<")
    }

    pub fn work(&self, id: &str) -> Value {
        let facts = between(&self.page(id), "data-facts=\"", "\"");
        serde_json::from_str::<Value>(&quick_xml::escape::unescape(&facts).unwrap()).unwrap()["work"].take()
    }

    /// Like a page, it sends again what the server could not take just then.
    pub fn try_to_save(&self, id: &str, marker: &str, changes: Value) -> (u16, String) {
        let saving =
            json!({"student": id, "work": self.work(id), "marker": marker, "changes": changes});
        let mut reply = Default::default();
        eventually("the server takes the save", || {
            reply = self.post("save", &saving);
            reply.0 != 503
        });
        (reply.0, String::from_utf8(reply.1).unwrap())
    }

    /// Returns the changes that undo it.
    #[track_caller]
    pub fn save(&self, id: &str, marker: &str, changes: Value) -> Value {
        let (status, reply) = self.try_to_save(id, marker, changes);
        assert_eq!(status, 200, "{reply}");
        serde_json::from_str::<Value>(&reply).unwrap()["undo"].take()
    }

    /// What is said of it, and the file.
    pub fn download(&self, file: &str) -> (String, Vec<u8>) {
        let (status, reply) = self.post("download", &json!({"file": file}));
        assert_eq!(status, 200, "{}", String::from_utf8_lossy(&reply));
        let end = memchr::memchr(b'\n', &reply).unwrap();
        (String::from_utf8_lossy(&reply[..end]).into(), reply[end + 1..].into())
    }

    /// As Ctrl-C does.
    pub fn stop(mut self) {
        kill(Pid::from_raw(self.process.id() as i32), Signal::SIGTERM).unwrap();
        assert_eq!(self.process.wait().unwrap().code(), Some(0));
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn between(text: &str, start: &str, end: &str) -> String {
    text.split_once(start).and_then(|(_, rest)| rest.split_once(end)).expect(start).0.into()
}

pub fn adding(sheet: &str, cells: Value) -> Value {
    json!([{"sheet": sheet, "from": null, "to": cells}])
}

#[test]
fn nothing_is_served_without_the_token_or_to_another_site_s_page() {
    let lab = with_a_rubric();
    let server = Server::start(&lab, "out");
    let save = json!({"student": "ada", "marker": "Eve", "changes": adding("adjustments", json!({"score": "9", "reason": "So"}))});
    let (save, wrong) = (save.to_string(), "0".repeat(32));
    for (line, headers, status) in [
        ("GET /TOKEN/index.html", "Host: HOST", 200),
        ("GET /TOKEN/index.html", "Host: localhost:9000", 200),
        ("GET /index.html", "Host: HOST", 403),
        ("GET //index.html", "Host: HOST", 403),
        (&format!("GET /{wrong}/index.html"), "Host: HOST", 403),
        ("GET /TOKEN/index.html", "Host: example.org", 403),
        ("GET /TOKEN/index.html", "Host: localhost.example.org", 403),
        ("GET /TOKEN/index.html", "Host: example.org@localhost", 403),
        ("GET /TOKEN/index.html", "Host: HOST\r\nHost: example.org", 403),
        ("GET /TOKEN/index.html", "Host: HOST\r\nOrigin: http://example.org", 403),
        ("POST /TOKEN/save", "Host: HOST", 403),
        ("POST /TOKEN/save", "Host: HOST\r\nOrigin: null", 403),
        ("POST /TOKEN/save", "Host: HOST\r\nOrigin: http://127.0.0.1:1", 403),
        ("POST /save", "Host: HOST\r\nOrigin: http://HOST", 403),
        ("GET /TOKEN/save", "Host: HOST", 404),
        ("GET /TOKEN/batch.json", "Host: HOST", 404),
        ("GET /TOKEN/staff/people.csv", "Host: HOST", 404),
        ("GET /TOKEN/students/ada/result.json", "Host: HOST", 404),
        ("GET /TOKEN/students/..%2F..%2Fout%2Fstudents%2Fada/staff.html", "Host: HOST", 404),
        ("GET /TOKEN/scripts/..%2Fmod.rs", "Host: HOST", 404),
    ] {
        let head = format!("{line} HTTP/1.1\r\n{headers}\r\nContent-Length: {}\r\n", save.len());
        let (found, reply) = server.exchange(&head, save.as_bytes());
        assert_eq!(found, status, "{line} {headers}");
        assert_eq!(String::from_utf8_lossy(&reply).contains("ada"), status == 200, "{line}");
    }
    assert!(!lab.path("out/staff/adjustments.csv").exists());
    assert_ne!(Server::start(&lab, "out").token, server.token);
    // The rest of 127.0.0.0/8 is this machine too, and reaches only a server that listens everywhere.
    #[cfg(target_os = "linux")]
    assert!(TcpStream::connect(server.host.replace("127.0.0.1", "127.0.0.2")).is_err());
}

#[test]
fn a_request_past_a_limit_or_with_nonsense_in_it_is_refused_and_the_server_goes_on() {
    let lab = with_a_rubric();
    let server = Server::start(&lab, "out");
    let huge = "POST /TOKEN/save HTTP/1.1\r\nHost: HOST\r\nOrigin: http://HOST\r\nContent-Length: 9000000\r\n";
    assert_eq!(server.exchange(huge, b"").0, 413);
    assert_eq!(server.post("save", &json!([1])).0, 422);
    for (marker, changes, complaint) in [
        ("Ann", adding("comments", json!({"text": "x".repeat(20_001)})), "longer than 20000 bytes"),
        ("Ann", adding("comments", json!({"text": "a\0b"})), "not text"),
        ("Ann", adding("comments", json!({"item": "lung"})), "no item \"lung\""),
        (
            "Ann",
            adding("comments", json!({"text": "?", "file": "prog.sh", "line": "3"})),
            "no prog.sh:3",
        ),
        (
            "Ann",
            adding("comments", json!({"text": "?", "file": "../../batch.json"})),
            "Their source has no",
        ),
        ("Ann", adding("comments", json!({})), "`text`"),
        ("Ann", adding("marks", json!({"style/code": "9"})), "from 0 to 8"),
        (
            "Ann",
            adding("adjustments", json!({"points": "2", "reason": "Late"})),
            "reads like a penalty",
        ),
        ("Ann", adding("extensions", json!({"until": "2026-10-01 12:00"})), "needs a deadline"),
        ("Ann", adding("commits", json!({"commit": "main"})), "no git repository"),
        ("Ann", adding("people", json!({})), "cannot be read"),
        (" ", adding("comments", json!({"item": "long"})), "Give your name"),
    ] {
        let (status, said) = server.try_to_save("ada", marker, changes);
        assert!(status == 422 && said.contains(complaint), "{status} {said}");
    }
    assert!(!lab.path("out/staff/comments.csv").exists());
    assert_eq!(server.score("ada"), "2/10 so far");
}

#[test]
#[cfg(target_os = "linux")]
fn the_browser_is_started_with_an_address_that_works_once_and_lacks_the_token() {
    let lab = with_a_rubric();
    lab.script("bin/xdg-open", "echo \"$1\" > draft; mv draft opened");
    let mut command = lab.grader_command("review out --port 0");
    command.env("PATH", format!("{}:{}", lab.absolute("bin"), std::env::var("PATH").unwrap()));
    let server = Server::of(command);
    eventually("the browser starts", || lab.path("opened").exists());
    let ticket = lab.read("opened").split('/').nth(3).unwrap().to_owned();
    let head = format!("GET /{ticket}/ HTTP/1.1\r\nHost: HOST\r\n");
    let (status, reply) = server.exchange(&head, b"");
    assert!(ticket != server.token && status == 303);
    assert!(String::from_utf8_lossy(&reply).contains(&server.token));
    assert_eq!(server.exchange(&head, b"").0, 403);
}

#[test]
fn only_a_whole_class_s_folder_is_opened_also_one_of_an_earlier_release() {
    let lab = with_a_rubric();
    lab.grader("review class --no-open").exits(2).says("class has no batch.json");
    lab.grader("review nowhere --no-open").exits(2);
    assert!(!lab.path("nowhere").exists());
    lab.grader("batch class --suite suite --out part --shard 1/2").exits(0);
    lab.grader("review part --no-open").exits(2).says("is one shard");
    let first = Server::start(&lab, "out");
    let port = first.host.split_once(':').unwrap().1;
    lab.grader(&format!("review out --no-open --port {port}"))
        .exits(2)
        .says("choose another --port");

    let lab = Lab::new();
    lab.copy(format!("{REPOSITORY}/tests/fixtures/format-1-history/out"), "out");
    let (before, server) = (grades(&lab), Server::start(&lab, "out"));
    let undo = server.save(
        "ada-11",
        "Ann",
        adding("adjustments", json!({"points": "-1", "reason": "So"})),
    );
    server.download("grades.csv");
    assert_ne!(grades(&lab), before);
    server.save("ada-11", "Ann", undo);
    server.stop();
    assert_eq!(grades(&lab), before);
}
