//! The messages of a login. Kafka takes names and passwords as they are, without SASLprep.

use std::num::NonZeroU32;

use aws_lc_rs::{constant_time, digest, hmac, pbkdf2, rand};
use base64_simd::STANDARD as BASE64;
use recordscope_core::cluster::Problem;
use recordscope_core::limits::MAX_SCRAM_ITERATIONS;
use recordscope_core::text::{escape, spelt};

use super::jaas;
use super::oauth::Tokens;
use crate::client_config::Settings;

/// Sends one message, and gives the broker's.
pub(super) type Exchange<'a> = &'a mut dyn FnMut(&str) -> Result<String, Problem>;

pub(super) struct Sasl {
    pub mechanism: String,
    proof: Proof,
}

enum Proof {
    Plain { user: String, password: String },
    Scram { user: String, password: String, is_token: bool },
    Bearer(Tokens),
}

impl Sasl {
    pub fn new(settings: &Settings, token_command: Option<&str>) -> Result<Self, String> {
        let jaas = settings.get(&["sasl.jaas.config"]).map(jaas::options).unwrap_or_default();
        let named = settings.get(&["sasl.mechanism"]).map(str::to_uppercase);
        let mechanism = match (named.as_deref(), token_command) {
            (None | Some("AWS_MSK_IAM"), Some(_)) => "OAUTHBEARER".into(),
            _ => named.ok_or(
                "set sasl.mechanism to PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER",
            )?,
        };
        let login = || {
            let part = |name: &str| {
                settings
                    .get(&[&format!("sasl.{name}")])
                    .map(String::from)
                    .or(jaas.get(name).cloned())
            };
            let lack = || {
                format!(
                    "{mechanism} needs sasl.username and sasl.password, or those two in sasl.jaas.config"
                )
            };
            part("username").zip(part("password")).ok_or_else(lack)
        };
        let proof = match &*mechanism {
            "PLAIN" => login().map(|(user, password)| Proof::Plain { user, password })?,
            "SCRAM-SHA-256" | "SCRAM-SHA-512" => {
                let is_token =
                    jaas.get("tokenauth").is_some_and(|it| it.eq_ignore_ascii_case("true"));
                login().map(|(user, password)| Proof::Scram { user, password, is_token })?
            }
            "OAUTHBEARER" => Proof::Bearer(Tokens::new(settings, &jaas, token_command)?),
            "AWS_MSK_IAM" => {
                return Err(spelt(
                    "for MSK's IAM, give {--token-command} a command that prints its token",
                ));
            }
            other => {
                return Err(format!(
                    "the mechanism {} is not supported, but PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 and OAUTHBEARER are",
                    escape(other)
                ));
            }
        };
        Ok(Self { mechanism, proof })
    }

    pub fn log_in(&self, is_renewal: bool, exchange: Exchange<'_>) -> Result<(), Problem> {
        let (what, result) = match &self.proof {
            Proof::Plain { user, password } => {
                ("name and password", exchange(&format!("\0{user}\0{password}")).map(drop))
            }
            Proof::Scram { user, password, is_token } => (
                "name and password, and the mechanism that they were made for",
                self.scram((user, password), *is_token, exchange),
            ),
            Proof::Bearer(tokens) => {
                let answer = exchange(&tokens.message(is_renewal).map_err(Problem::fatal)?);
                let judge = |why: String| match why.is_empty() {
                    true => Ok(()),
                    false => Err(Problem::fatal(format!("it says {}", escape(&why)))),
                };
                ("token", answer.and_then(judge))
            }
        };
        result.map_err(|problem| Problem {
            message: format!(
                "the {} login fails, as {}; check the {what}",
                self.mechanism, problem.message
            ),
            ..problem
        })
    }

    /// RFC 5802.
    fn scram(
        &self,
        (user, password): (&str, &str),
        is_token: bool,
        exchange: Exchange<'_>,
    ) -> Result<(), Problem> {
        let (keyed, stretched) = match self.mechanism.ends_with("256") {
            true => (hmac::HMAC_SHA256, pbkdf2::PBKDF2_HMAC_SHA256),
            false => (hmac::HMAC_SHA512, pbkdf2::PBKDF2_HMAC_SHA512),
        };
        let sign =
            |key: &[u8], text: &str| hmac::sign(&hmac::Key::new(keyed, key), text.as_bytes());
        let mut nonce = [0; 24];
        rand::fill(&mut nonce).map_err(|_| Problem::fatal("the system gives no random numbers"))?;
        let nonce = BASE64.encode_to_string(nonce);
        let user = user.replace('=', "=3D").replace(',', "=2C");
        let first = format!("n={user},r={nonce}{}", if is_token { ",tokenauth=true" } else { "" });
        let challenge = exchange(&format!("n,,{first}"))?;

        let part = |text: &str, name: &str| {
            text.split(',').find_map(|it| it.strip_prefix(name)).map(String::from)
        };
        let read = || {
            let rounds: NonZeroU32 = part(&challenge, "i=")?.parse().ok()?;
            let (both, salt) =
                (part(&challenge, "r=")?, BASE64.decode_to_vec(part(&challenge, "s=")?).ok()?);
            (both.starts_with(&nonce) && (4096..=MAX_SCRAM_ITERATIONS).contains(&rounds.get()))
                .then_some((both, salt, rounds))
        };
        let (both, salt, rounds) =
            read().ok_or_else(|| Problem::fatal("its challenge is not a valid one"))?;
        let mut salted = vec![0; keyed.digest_algorithm().output_len()];
        pbkdf2::derive(stretched, rounds, &salt, password.as_bytes(), &mut salted);
        let (key, last) = (sign(&salted, "Client Key"), format!("c=biws,r={both}"));
        let signed = format!("{first},{challenge},{last}");
        let signature =
            sign(digest::digest(keyed.digest_algorithm(), key.as_ref()).as_ref(), &signed);
        let proof = Vec::from_iter(key.as_ref().iter().zip(signature.as_ref()).map(|(a, b)| a ^ b));
        let answer = exchange(&format!("{last},p={}", BASE64.encode_to_string(proof)))?;

        let expected = BASE64.encode_to_string(sign(sign(&salted, "Server Key").as_ref(), &signed));
        constant_time::verify_slices_are_equal(
            part(&answer, "v=").unwrap_or_default().as_bytes(),
            expected.as_bytes(),
        )
        .map_err(|_| Problem::fatal("the broker does not prove that it knows the password"))
    }
}
