//! One connection to one broker, from its first packet to a finished login.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use recordscope_core::cluster::Problem;
use recordscope_core::cluster::requests::{self, Request, Versions};
use recordscope_core::limits::MAX_BROKER_ANSWER;
use recordscope_core::text::{Size, spelt};
use rustls::{ClientConnection, StreamOwned};

use super::address::Host;
use super::sasl::Sasl;
use super::tls;
use crate::ClientConfig;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// More memory is taken only as the bytes arrive.
const FIRST_BUFFER: usize = 8 << 20;
/// How the first record of a TLS server starts: an alert, and the version.
const TLS_ALERT: [u8; 2] = [0x15, 0x03];
const WANTS_TLS: &str = "set security.protocol to SSL or SASL_SSL";

/// How to connect.
pub(super) struct Connector {
    tls: Option<Arc<rustls::ClientConfig>>,
    sasl: Option<Sasl>,
    client_id: String,
    /// For one answer, and for how long a failure is waited out.
    pub timeout: Duration,
}

trait Duplex: Read + Write + Send {}
impl<T: Read + Write + Send> Duplex for T {}

pub(super) struct Connection {
    stream: Box<dyn Duplex>,
    versions: Versions,
    client_id: String,
    timeout: Duration,
    correlation_id: i32,
    /// What it means if the broker hangs up now.
    hang_up: Option<&'static str>,
    /// When its login is about to run out.
    expiry: Option<Instant>,
}

impl Connector {
    pub fn new(config: &ClientConfig) -> Result<Self, recordscope_core::error::Error> {
        let settings = config.settings()?;
        let make = || {
            let protocol = settings.get(&["security.protocol"]).map(str::to_uppercase);
            let (has_sasl, has_tls) = match protocol.as_deref() {
                None if config.token_command.is_some() => {
                    return Err(spelt(
                        "{--token-command} needs security.protocol, as SASL_SSL or SASL_PLAINTEXT",
                    ));
                }
                None | Some("PLAINTEXT") => (false, false),
                Some("SSL") => (false, true),
                Some("SASL_PLAINTEXT") => (true, false),
                Some("SASL_SSL") => (true, true),
                Some(_) => {
                    return Err(
                        "security.protocol must be PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL"
                            .into(),
                    );
                }
            };
            let timeout = settings.get(&["request.timeout.ms"]).map(|it| {
                let time = it.parse().ok().filter(|it| (1..=3_600_000).contains(it));
                time.map(Duration::from_millis)
                    .ok_or("request.timeout.ms must be from 1 to 3600000")
            });
            Ok(Self {
                tls: has_tls.then(|| tls::config(&settings)).transpose()?,
                sasl: has_sasl
                    .then(|| Sasl::new(&settings, config.token_command.as_deref()))
                    .transpose()?,
                client_id: settings
                    .get(&["client.id"])
                    .unwrap_or("recordscope")
                    .chars()
                    .take(1000)
                    .collect(),
                timeout: timeout.transpose()?.unwrap_or(DEFAULT_TIMEOUT),
            })
        };
        make().map_err(recordscope_core::error::Error::Invalid)
    }

    /// The outer error is for a host that cannot be reached at all.
    pub fn connect(
        &self,
        host: &Host,
        is_renewal: bool,
    ) -> io::Result<Result<Connection, Problem>> {
        let mut attempts = (&*host.0, host.1)
            .to_socket_addrs()?
            .map(|it| TcpStream::connect_timeout(&it, CONNECT_TIMEOUT.min(self.timeout)));
        let first = attempts.next().unwrap_or_else(|| Err(ErrorKind::NotFound.into()));
        let socket = first.or_else(|cause| attempts.find_map(Result::ok).ok_or(cause))?;
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(self.timeout))?;
        socket.set_write_timeout(Some(self.timeout))?;
        Ok(self.greet(socket, &host.0, is_renewal))
    }

    fn greet(
        &self,
        mut socket: TcpStream,
        host: &str,
        is_renewal: bool,
    ) -> Result<Connection, Problem> {
        let (stream, hang_up): (Box<dyn Duplex>, _) = match &self.tls {
            None => (
                Box::new(socket),
                "it hangs up at once; if this port has TLS, set security.protocol to SSL or SASL_SSL",
            ),
            Some(config) => {
                let name = host
                    .to_owned()
                    .try_into()
                    .map_err(|_| Problem::fatal("TLS cannot check that host's name"))?;
                let mut tls = ClientConnection::new(config.clone(), name)
                    .map_err(|it| Problem::fatal(tls::explain(&it)))?;
                tls.complete_io(&mut socket)
                    .map_err(|cause| failure(&cause, Some(tls::NOT_TLS), self.timeout))?;
                (
                    Box::new(StreamOwned::new(tls, socket)),
                    "it hangs up after TLS has begun, and may want a client certificate; set ssl.keystore.location",
                )
            }
        };
        let mut connection = Connection {
            stream,
            versions: Versions::unknown(),
            client_id: self.client_id.clone(),
            timeout: self.timeout,
            correlation_id: 0,
            hang_up: Some(hang_up),
            expiry: None,
        };
        connection.versions = connection.ask(&requests::api_versions(), 0)?;
        match (&self.sasl, &self.tls) {
            (Some(sasl), _) => connection.log_in(sasl, is_renewal)?,
            (None, None) => {
                connection.hang_up = Some(
                    "it hangs up at the first question, as a port does that wants a login; set security.protocol to SASL_PLAINTEXT, and sasl.mechanism",
                )
            }
            (None, Some(_)) => {
                connection.hang_up = Some(
                    "it hangs up at the first question, as a port does that wants a login; set security.protocol to SASL_SSL, and sasl.mechanism",
                )
            }
        }
        Ok(connection)
    }
}

fn failure(cause: &io::Error, hang_up: Option<&str>, timeout: Duration) -> Problem {
    if let Some(error) = cause.get_ref().and_then(|it| it.downcast_ref()) {
        return Problem::fatal(tls::explain(error));
    }
    Problem::passing(match (cause.kind(), hang_up) {
        (ErrorKind::WouldBlock | ErrorKind::TimedOut, _) => {
            format!(
                "it has not answered in {} s; check that this is a broker's port, or raise request.timeout.ms",
                timeout.as_secs_f32()
            )
        }
        (_, Some(meaning)) => meaning.into(),
        (ErrorKind::UnexpectedEof, _) => "it has closed the connection".into(),
        _ => format!("the connection has broken: {cause}"),
    })
}

impl Connection {
    pub fn has_expired(&self) -> bool {
        self.expiry.is_some_and(|it| it <= Instant::now())
    }

    /// The answer may be larger than usual by `extra` bytes.
    pub fn ask<T>(&mut self, request: &Request<T>, extra: usize) -> Result<T, Problem> {
        let version = request.version(&self.versions)?;
        self.correlation_id = self.correlation_id.wrapping_add(1);
        let frame =
            self.exchange(&request.frame(version, self.correlation_id, &self.client_id), extra)?;
        request.answer(version, self.correlation_id, &frame)
    }

    fn exchange(&mut self, frame: &[u8], extra: usize) -> Result<Bytes, Problem> {
        let (hang_up, timeout, stream) = (self.hang_up.take(), self.timeout, &mut self.stream);
        let failed = |cause| failure(&cause, hang_up, timeout);
        let mut start = [0; 4];
        stream.write_all(frame).and_then(|()| stream.flush()).map_err(failed)?;
        stream.read_exact(&mut start).map_err(failed)?;
        let (size, limit) =
            (u32::from_be_bytes(start) as usize, MAX_BROKER_ANSWER.saturating_add(extra));
        if size > limit {
            return Err(Problem::fatal(match (self.correlation_id, extra) {
                (1, _) if start.starts_with(&TLS_ALERT) => {
                    format!("it answers in TLS; {WANTS_TLS}")
                }
                (1, _) => "what answers there is no Kafka broker; check the port".into(),
                (_, 0) => format!("its answer is larger than {}; name a topic", Size(limit as u64)),
                _ => format!(
                    "its answer is larger than {}; raise {}",
                    Size(limit as u64),
                    spelt("{--max-batch-size}")
                ),
            }));
        }
        let mut answer = Vec::with_capacity(size.min(FIRST_BUFFER));
        let read = stream.take(size as u64).read_to_end(&mut answer);
        let whole =
            read.and_then(
                |read| if read == size { Ok(()) } else { Err(ErrorKind::UnexpectedEof.into()) },
            );
        whole.map_err(|cause| failure(&cause, None, timeout))?;
        Ok(answer.into())
    }

    fn log_in(&mut self, sasl: &Sasl, is_renewal: bool) -> Result<(), Problem> {
        let (handshake, start) = (requests::sasl_handshake(&sasl.mechanism), Instant::now());
        self.ask(&handshake, 0)?;
        let is_bare = handshake.version(&self.versions)? == 0;
        sasl.log_in(is_renewal, &mut |message| {
            self.hang_up = Some("the broker hangs up");
            if is_bare {
                let frame = [&(message.len() as u32).to_be_bytes(), message.as_bytes()].concat();
                return Ok(String::from_utf8_lossy(&self.exchange(&frame, 0)?).into());
            }
            let answer = self.ask(&requests::sasl_authenticate(message), 0)?;
            // A new connection takes its place well before the broker would close it.
            let lifetime = u64::try_from(answer.lifetime_ms).ok().filter(|it| *it > 0);
            self.expiry =
                lifetime.and_then(|it| start.checked_add(Duration::from_millis(it / 10 * 8)));
            Ok(answer.message)
        })
    }
}
