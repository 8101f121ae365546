//! A client of schema registries, without its I/O: what to `GET`, what an answer means, and when to
//! try again. It speaks Confluent's REST API, and Apicurio's own for global ids.
//!
//! ```
//! use recordscope_core::payload::Wanted;
//! use recordscope_core::registry::{Address, Inquiry, Response, Step};
//!
//! let address = Address::parse("https://registry.example")?;
//! let mut inquiry = Inquiry::new(address, Wanted::IdOfSubject(7, "pots-value".into()));
//! let Step::Get { url, .. } = inquiry.step() else { unreachable!() };
//! assert_eq!(url, "https://registry.example/schemas/ids/7?subject=pots-value");
//!
//! let body = br#"{"error_code": 40403}"#.to_vec();
//! inquiry.answer(Ok(Response { status: 404, body, ..Response::default() }));
//! assert_eq!(inquiry.step(), Step::Done(Ok(Vec::new())));
//! # Ok::<(), String>(())
//! ```

mod address;
mod apicurio;
mod confluent;
mod exchange;
mod inquiry;

pub use address::{Address, ApicurioId};
pub use exchange::{Failure, Reach, Response};
pub use inquiry::{Inquiry, Step};
