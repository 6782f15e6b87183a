//! An HTTP server that gives its handler the bare connection, so that a test can also misbehave.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use serde_json::Value;

/// One request, and the connection on which to answer it. Dropping it closes the connection.
#[derive(Debug)]
pub struct Exchange {
    /// `GET`, `POST` and so on.
    pub method: String,
    /// With the query.
    pub path: String,
    /// By lower-case name.
    pub headers: HashMap<String, String>,
    /// `null` if it is no JSON.
    pub body: Value,
    /// The fields of the query, and of the body if that is a form.
    pub fields: HashMap<String, String>,
    stream: TcpStream,
}

impl Exchange {
    fn read(stream: TcpStream) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        let mut reader = BufReader::new(&stream);
        let mut head = Vec::new();
        while reader.read_until(b'\n', &mut head)? > 2 {}
        let mut slots = [httparse::EMPTY_HEADER; 64];
        let mut request = httparse::Request::new(&mut slots);
        request.parse(&head).map_err(io::Error::other)?;
        let pair = |header: &httparse::Header<'_>| {
            (header.name.to_lowercase(), String::from_utf8_lossy(header.value).into_owned())
        };
        // A header that is sent twice counts as one list, as it does for real servers.
        let mut headers: HashMap<String, String> = HashMap::new();
        for (name, value) in request.headers.iter().map(pair) {
            headers
                .entry(name)
                .and_modify(|list| *list = format!("{list}, {value}"))
                .or_insert(value);
        }
        let mut body =
            vec![
                0;
                headers.get("content-length").and_then(|length| length.parse().ok()).unwrap_or(0)
            ];
        reader.read_exact(&mut body)?;
        let (method, path) =
            request.method.zip(request.path).ok_or(io::ErrorKind::UnexpectedEof)?;
        let query = path.split_once('?').unwrap_or_default().1.as_bytes();
        let is_form = headers.get("content-type").is_some_and(|kind| kind.contains("urlencoded"));
        let form = url::form_urlencoded::parse(if is_form { &body } else { &[] });
        Ok(Self {
            fields: url::form_urlencoded::parse(query)
                .into_owned()
                .chain(form.into_owned())
                .collect(),
            method: method.to_owned(),
            path: path.to_owned(),
            headers,
            body: serde_json::from_slice(&body).unwrap_or_default(),
            stream,
        })
    }

    /// A header's value, or `""`.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    /// A field's value, or `""`.
    pub fn field(&self, name: &str) -> &str {
        self.fields.get(name).map_or("", String::as_str)
    }

    /// Sends the status and headers, each given as `Name: value`. The body ends with the connection.
    pub fn start(&self, status: u16, headers: &[&str]) {
        let lines: String = headers.iter().flat_map(|header| [*header, "\r\n"]).collect();
        self.write(&format!("HTTP/1.1 {status} Status\r\nConnection: close\r\n{lines}\r\n"));
    }

    /// Sends a whole JSON response.
    pub fn json(&self, status: u16, headers: &[&str], body: &Value) {
        let body = body.to_string();
        self.start(
            status,
            &[
                headers,
                &["Content-Type: application/json", &format!("Content-Length: {}", body.len())],
            ]
            .concat(),
        );
        self.write(&body);
    }

    /// Starts a stream of server-sent events.
    pub fn start_events(&self) {
        self.start(200, &["Content-Type: text/event-stream"]);
    }

    /// Sends one event.
    pub fn event(&self, data: &Value) {
        self.write(&format!("event: message\ndata: {data}\n\n"));
    }

    /// Sends more of the body. A client that has gone away is no error.
    pub fn write(&self, text: &str) {
        self.write_bytes(text.as_bytes());
    }

    /// As [`write`](Self::write), for a body that is no text.
    pub fn write_bytes(&self, bytes: &[u8]) {
        let _ = (&self.stream).write_all(bytes);
    }

    /// Waits until the client closes the connection.
    pub fn hang(&self) {
        let _ = io::copy(&mut &self.stream, &mut io::sink());
    }
}

/// Serves each request on a thread of its own, and returns the origin.
///
/// # Errors
/// If no loopback port can be bound.
pub fn listen(handler: impl Fn(Exchange) + Send + Sync + 'static) -> io::Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let origin = format!("http://{}", listener.local_addr()?);
    let handler = Arc::new(handler);
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let handler = Arc::clone(&handler);
            std::thread::spawn(move || Exchange::read(stream).map(&*handler));
        }
    });
    Ok(origin)
}
