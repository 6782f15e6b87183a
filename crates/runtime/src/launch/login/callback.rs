//! Waits for the browser to come back from the issuer, or for the user to paste where it was sent.

use std::io::{BufRead, BufReader, Read};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use mcp_model::Diagnostic;
use reqwest::Url;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;

use super::issuer::refusal;
use crate::system::network::is_loopback;

const TIME_TO_LOG_IN: Duration = Duration::from_secs(600);
const MAX_REQUEST: u64 = 64 << 10;

pub(super) struct Callback {
    /// As the issuer must get it, since it compares the text.
    pub(super) redirect_uri: String,
    url: Url,
    /// `None` if the address is not on this machine, so that it can only be pasted.
    listener: Option<TcpListener>,
}

/// The address that the issuer sent the browser to.
pub(super) struct Arrival {
    pub(super) url: Url,
    browser: Option<TcpStream>,
}

impl Callback {
    /// Listens at `redirect_uri`, or with none at a free port.
    pub(super) async fn bind(redirect_uri: Option<&str>) -> Result<Self, Diagnostic> {
        let given = redirect_uri.unwrap_or("http://127.0.0.1:0/callback");
        let mut url = super::issuer::require_secure("`oauth.redirectUri`", given)?;
        if url.scheme() != "http" || !is_loopback(&url) {
            return Ok(Self { redirect_uri: given.to_owned(), url, listener: None });
        }
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let host = host.parse().unwrap_or(IpAddr::V4(Ipv4Addr::LOCALHOST));
        let address = SocketAddr::new(host, url.port().unwrap_or(80));
        let listener = TcpListener::bind(address).await.map_err(|error| {
            let message = format!(
                "cannot listen on port {} for the login's callback: {error}",
                address.port()
            );
            refusal(message, "stop the program that has it, or change `oauth.callbackPort`")
        })?;
        if redirect_uri.is_some() {
            return Ok(Self { redirect_uri: given.to_owned(), url, listener: Some(listener) });
        }
        // An HTTP address always takes a port.
        let _ = url.set_port(listener.local_addr().ok().map(|address| address.port()));
        Ok(Self { redirect_uri: url.to_string(), url, listener: Some(listener) })
    }

    pub(super) async fn wait(
        self,
        pasted: impl Read + Send + 'static,
    ) -> Result<Arrival, Diagnostic> {
        let (arrive, mut arrivals) = mpsc::unbounded_channel();
        let on_paste = arrive.clone();
        std::thread::spawn(move || {
            for line in BufReader::new(pasted.take(MAX_REQUEST * 16)).lines().map_while(Result::ok)
            {
                if let Some(url) = Url::parse(line.trim()).ok().filter(is_answer) {
                    let _ = on_paste.send(Arrival { url, browser: None });
                }
            }
        });
        let accept = async move {
            // A browser opens connections that it never uses, so each is read on a task of its own.
            while let Some(listener) = &self.listener
                && let Ok((stream, _)) = listener.accept().await
            {
                let (base, arrive) = (self.url.clone(), arrive.clone());
                tokio::spawn(async move {
                    if let Some(arrival) = read_request(stream, &base).await {
                        let _ = arrive.send(arrival);
                    }
                });
            }
        };
        let accepting = tokio::spawn(accept);
        let arrival = tokio::time::timeout(TIME_TO_LOG_IN, arrivals.recv()).await;
        accepting.abort();
        let hint =
            "run the command again, and finish in the browser or paste the address that it ends at";
        match arrival {
            Ok(Some(arrival)) => Ok(arrival),
            Ok(None) => Err(refusal("no callback address was pasted", hint)),
            Err(_) => Err(refusal("the login was not finished within 10 minutes", hint)),
        }
    }
}

fn is_answer(url: &Url) -> bool {
    url.query_pairs().any(|(key, _)| key == "code" || key == "error")
}

async fn read_request(mut stream: TcpStream, base: &Url) -> Option<Arrival> {
    let mut lines = tokio::io::BufReader::new((&mut stream).take(MAX_REQUEST)).lines();
    let first = lines.next_line().await.ok()??;
    // Closing a connection with unread headers would reset it before the browser has the page.
    while !lines.next_line().await.ok()??.is_empty() {}
    let url = base.join(first.strip_prefix("GET ")?.split(' ').next()?).ok()?;
    if url.path() == base.path() && is_answer(&url) {
        return Some(Arrival { url, browser: Some(stream) });
    }
    respond(stream, "404 Not Found", "Not found.").await;
    None
}

impl Arrival {
    pub(super) fn parameter(&self, name: &str) -> Option<String> {
        self.url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }

    /// The page repeats nothing of the request, which anyone could have made up.
    pub(super) async fn tell_browser(self, has_succeeded: bool) {
        let Some(stream) = self.browser else { return };
        if has_succeeded {
            respond(stream, "200 OK", "You are logged in. You can close this page.").await;
        } else {
            respond(stream, "400 Bad Request", "The login failed. The terminal says why.").await;
        }
    }
}

async fn respond(mut stream: TcpStream, status: &str, text: &str) {
    let head = format!(
        "HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nConnection: close\r\nContent-Length"
    );
    // The login does not depend on the browser's getting this.
    let _ = stream.write_all(format!("{head}: {}\r\n\r\n{text}", text.len()).as_bytes()).await;
}
