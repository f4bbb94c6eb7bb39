//! Who may come in: a browser on this machine, or at the end of a tunnel to it, that has the token.

use std::io;

use hyper::header::{HOST, ORIGIN};
use hyper::http::request::Parts;
use hyper::http::uri::Authority;
use hyper::{Method, StatusCode};
use parking_lot::Mutex;

use super::http::{WebReply, plain, redirect};

pub struct Gate {
    /// The first part of every path. A cookie would go to every other server on this machine too.
    pub token: String,
    /// Stands for the token once. Other users can read the command that starts a browser.
    ticket: Mutex<Option<String>>,
}

fn secret() -> io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(hex::encode(bytes))
}

/// Digests are compared in constant time.
fn is_same(one: &str, other: &str) -> bool {
    blake3::hash(one.as_bytes()) == blake3::hash(other.as_bytes())
}

impl Gate {
    pub fn new() -> io::Result<Self> {
        Ok(Self { token: secret()?, ticket: Mutex::new(None) })
    }

    pub fn issue_ticket(&self) -> io::Result<String> {
        Ok(self.ticket.lock().insert(secret()?).clone())
    }

    pub fn turn_away(&self, head: &Parts) -> Option<WebReply> {
        let forbid = |why: &str| Some(plain(StatusCode::FORBIDDEN, why));
        let values = |name| {
            Vec::from_iter(head.headers.get_all(name).iter().map(|it| it.to_str().unwrap_or("")))
        };
        // Any port will do, as a tunnel may have another. Any other name may be a web site's own.
        let is_local = |host: &str| {
            let is_ours = |it: Authority| ["127.0.0.1", "localhost", "[::1]"].contains(&it.host());
            !host.contains('@') && host.parse().is_ok_and(is_ours)
        };
        let host = match values(HOST)[..] {
            [host] if is_local(host) => host,
            _ => return forbid("Open this as 127.0.0.1 or localhost."),
        };
        match values(ORIGIN)[..] {
            [] if head.method == Method::GET => {}
            [origin] if origin.strip_prefix("http://") == Some(host) => {}
            _ => return forbid("Only this server's own pages may ask that."),
        }
        let given = head.uri.path().split('/').nth(1).unwrap_or("");
        if is_same(given, &self.token) {
            None
        } else if self.ticket.lock().take_if(|ticket| is_same(given, ticket)).is_some() {
            Some(redirect(&format!("/{}/", self.token)))
        } else {
            forbid(
                "Open the address that `grader review` printed. It has a new one each time it starts.",
            )
        }
    }
}
