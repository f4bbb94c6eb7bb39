//! HTTP, within limits. Each request is read whole, and answered on a thread of its own.

use std::convert::Infallible;
use std::io;
use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{self, HeaderValue};
use hyper::http::request::Parts;
use hyper::server::conn::http1;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};

const LARGEST_HEAD: usize = 64 << 10;
const LARGEST_BODY: usize = 1 << 20;
/// For a request's head to arrive, and again for its body.
const LONGEST_WAIT: Duration = Duration::from_secs(20);
const MOST_CONNECTIONS: usize = 200;

/// The token is in every address, and the marks in every answer. A form that is sent before its script
/// has come must not leave the page, and its text with it.
const PRECAUTIONS: [(&str, &str); 5] = [
    ("cache-control", "no-store"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("content-security-policy", "frame-ancestors 'none'; form-action 'none'"),
    ("cross-origin-resource-policy", "same-origin"),
];

pub type WebReply = Response<Full<Bytes>>;

pub trait WebSite: Send + Sync + 'static {
    /// The reply to a request that is refused before its body is read.
    fn turn_away(&self, head: &Parts) -> Option<WebReply>;
    fn answer(&self, head: &Parts, body: &[u8]) -> WebReply;
}

pub fn reply(status: StatusCode, kind: &'static str, body: impl Into<Bytes>) -> WebReply {
    let mut reply = Response::new(Full::new(body.into()));
    *reply.status_mut() = status;
    reply.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(kind));
    reply
}

pub fn plain(status: StatusCode, text: impl Into<String>) -> WebReply {
    reply(status, "text/plain; charset=utf-8", text.into())
}

/// The token is new at each start, so a browser may keep what it has under that.
pub fn script(text: &'static [u8]) -> WebReply {
    let mut reply = reply(StatusCode::OK, "text/javascript; charset=utf-8", text);
    reply
        .headers_mut()
        .insert(header::CACHE_CONTROL, HeaderValue::from_static("private, max-age=86400"));
    reply
}

/// `path` is already encoded.
pub fn redirect(path: &str) -> WebReply {
    let mut reply = plain(StatusCode::SEE_OTHER, "");
    reply.headers_mut().extend(HeaderValue::from_str(path).map(|to| (header::LOCATION, to)));
    reply
}

/// Serves in the background, until the process ends.
pub fn serve(listener: TcpListener, site: Arc<impl WebSite>) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
    std::thread::Builder::new().spawn(move || runtime.block_on(accept(listener, site))).map(drop)
}

async fn accept(listener: tokio::net::TcpListener, site: Arc<impl WebSite>) {
    let seats = Arc::new(tokio::sync::Semaphore::new(MOST_CONNECTIONS));
    while let Ok(seat) = Arc::clone(&seats).acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // The process is out of descriptors for now.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let _ = stream.set_nodelay(true);
        let site = Arc::clone(&site);
        let service = hyper::service::service_fn(move |request| {
            let site = Arc::clone(&site);
            async move { Ok::<_, Infallible>(with_precautions(respond(request, site).await)) }
        });
        let mut server = http1::Builder::new();
        server
            .timer(TokioTimer::new())
            .header_read_timeout(LONGEST_WAIT)
            .max_buf_size(LARGEST_HEAD);
        let connection = server.serve_connection(TokioIo::new(stream), service);
        tokio::spawn(async move { drop((connection.await, seat)) });
    }
}

async fn respond(request: Request<Incoming>, site: Arc<impl WebSite>) -> WebReply {
    let (head, body) = request.into_parts();
    let too_large = || plain(StatusCode::PAYLOAD_TOO_LARGE, "A request may hold up to 1 MiB.");
    if let Some(refusal) = site.turn_away(&head) {
        return refusal;
    } else if body.size_hint().lower() > LARGEST_BODY as u64 {
        return too_large();
    }
    let body = match tokio::time::timeout(LONGEST_WAIT, Limited::new(body, LARGEST_BODY).collect())
        .await
    {
        Ok(Ok(body)) => body.to_bytes(),
        Ok(Err(_)) => return too_large(),
        Err(_) => {
            return plain(StatusCode::REQUEST_TIMEOUT, "The request took too long to arrive.");
        }
    };
    let answer = tokio::task::spawn_blocking(move || site.answer(&head, &body)).await;
    answer.unwrap_or_else(|_| {
        plain(StatusCode::INTERNAL_SERVER_ERROR, "The grader failed. Its terminal says how.")
    })
}

fn with_precautions(mut reply: WebReply) -> WebReply {
    for (name, value) in PRECAUTIONS {
        reply.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    reply
}
