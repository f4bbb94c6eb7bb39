//! `grader review`: a class's pages on loopback, with the power to write.
//!
//! `scripts/` is the browser's side. Each change goes into an outbox there, and stays until the
//! server has said that it is on the disk.

mod downloads;
mod gate;
mod http;
mod presence;
mod routes;

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use crate::class::{ClassDesk, Setback};
use crate::model::{CommandError, Fault};
use crate::sys;
use gate::Gate;
use routes::Routes;

/// Below those that systems hand out by themselves.
const USUAL_PORTS: std::ops::Range<u16> = 20_000..30_000;
const BETWEEN_LOOKS: Duration = Duration::from_millis(250);

pub struct Server {
    routes: Arc<Routes>,
    port: u16,
}

impl Server {
    pub fn start(desk: ClassDesk, port: Option<u16>) -> Result<Self, CommandError> {
        let listen = |port: u16| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let listener = match port {
            Some(port) => listen(port).map_err(|error| {
                CommandError::Unusable(format!(
                    "cannot listen on port {port}: {error}; choose another --port"
                ))
            })?,
            None => listen(usual_port(&desk))
                .or_else(|_| listen(0))
                .map_err(Fault::while_trying("listen"))?,
        };
        let start = || -> io::Result<Self> {
            let routes =
                Arc::new(Routes { gate: Gate::new()?, desk, presence: Default::default() });
            let (port, watched) = (listener.local_addr()?.port(), Arc::clone(&routes));
            http::serve(listener, Arc::clone(&routes))?;
            thread::Builder::new().spawn(move || {
                loop {
                    watched.desk.publish_if_due();
                    thread::sleep(BETWEEN_LOOKS);
                }
            })?;
            Ok(Self { routes, port })
        };
        Ok(start().map_err(Fault::while_trying("start its server"))?)
    }

    pub fn address(&self) -> String {
        self.address_with(&self.routes.gate.token)
    }

    fn address_with(&self, secret: &str) -> String {
        format!("http://{}:{}/{secret}/", Ipv4Addr::LOCALHOST, self.port)
    }

    /// If the machine has one.
    pub fn open_browser(&self) -> io::Result<()> {
        let mut openers = open::commands(self.address_with(&self.routes.gate.issue_ticket()?));
        if let Some(mut opener) = openers.iter_mut().find_map(|it| sys::start_apart(it).ok()) {
            thread::Builder::new().spawn(move || opener.wait())?;
        }
        Ok(())
    }

    pub fn close(&self) -> Result<(), Setback> {
        self.routes.desk.close()
    }
}

/// A browser keeps what is not saved under the port, so a class should have the same one each time.
fn usual_port(desk: &ClassDesk) -> u16 {
    let [high, low, ..] = *blake3::hash(desk.key().as_bytes()).as_bytes();
    USUAL_PORTS.start + u16::from_be_bytes([high, low]) % (USUAL_PORTS.end - USUAL_PORTS.start)
}
