//! Whom a connection to a broker trusts, and the certificate that it shows.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
};

use super::stores;
use crate::client_config::Settings;

const NAME_CHECK: &str = "ssl.endpoint.identification.algorithm";

pub(super) fn config(settings: &Settings) -> Result<Arc<ClientConfig>, String> {
    let provider = Arc::new(crypto::aws_lc_rs::default_provider());
    let (named, mut roots) = (stores::trusted(settings)?, RootCertStore::empty());
    roots.add_parsable_certificates(
        named.clone().unwrap_or_else(|| rustls_native_certs::load_native_certs().certs),
    );
    // A small container may have no store.
    if named.is_none() && roots.is_empty() {
        roots.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
    }
    let is_off = |name, values: &[&str]| {
        settings.given(&[name]).is_some_and(|it| values.contains(&&*it.to_lowercase()))
    };
    let verifier = Verifier {
        roots,
        named: named.unwrap_or_default(),
        checks_chain: !is_off("enable.ssl.certificate.verification", &["false"]),
        checks_name: !is_off(NAME_CHECK, &["", "none"]),
        algorithms: provider.signature_verification_algorithms,
    };
    let builder =
        ClientConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions();
    let builder = builder
        .map_err(|it| it.to_string())?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let Some((chain, key)) = stores::own(settings)? else {
        return Ok(builder.with_no_client_auth().into());
    };
    // The usual way would also parse the certificate, and refuse the version 1 that brokers accept.
    let key = provider
        .key_provider
        .load_private_key(key)
        .map_err(|error| format!("the client's key cannot be used: {error}"))?;
    Ok(builder
        .with_client_cert_resolver(Arc::new(SingleCertAndKey::from(CertifiedKey::new(chain, key))))
        .into())
}

/// The usual checks, each of which Kafka's clients let a user turn off.
#[derive(Debug)]
struct Verifier {
    roots: RootCertStore,
    named: Vec<CertificateDer<'static>>,
    checks_chain: bool,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        others: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.checks_chain {
            let parsed = ParsedCertificate::try_from(own)?;
            // A trust store may hold the broker's own certificate.
            if !self.named.contains(own) {
                verify_server_cert_signed_by_trust_anchor(
                    &parsed,
                    &self.roots,
                    others,
                    now,
                    self.algorithms.all,
                )?;
            }
            if self.checks_name {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, own, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, own, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

/// The cause and the fix.
pub(super) fn explain(error: &Error) -> String {
    use CertificateError::{BadSignature, NotValidForName, NotValidForNameContext, UnknownIssuer};
    match error {
        Error::InvalidCertificate(UnknownIssuer | BadSignature) => {
            "its certificate is from an unknown CA; name that CA in ssl.truststore.location or ssl.ca.location".into()
        }
        Error::InvalidCertificate(why @ (NotValidForName | NotValidForNameContext { .. })) => format!(
            "its certificate is for another host ({why}); use a name that it has, or set {NAME_CHECK} to none"
        ),
        Error::InvalidCertificate(why) => format!("its certificate is not valid ({why}); it needs a new one"),
        Error::AlertReceived(alert) => format!(
            "it refuses the connection ({alert:?}), and may want a client certificate, or another; set ssl.keystore.location, or ssl.certificate.location and ssl.key.location"
        ),
        Error::InvalidMessage(_) => NOT_TLS.into(),
        other => format!("TLS fails: {other}"),
    }
}

pub(super) const NOT_TLS: &str = "it does not answer TLS; if this port is a plain one, set security.protocol to PLAINTEXT or SASL_PLAINTEXT";
