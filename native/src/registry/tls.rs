//! Whom a connection to a registry trusts, and the certificate that it shows.

use std::fs;
use std::sync::LazyLock;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;
use ureq::tls::{Certificate, ClientCert, PrivateKey, RootCerts, TlsConfig};

use super::settings::{CA, CERT, KEY, variable};

/// A small container may have no store, and gets Mozilla's roots.
static SYSTEM_ROOTS: LazyLock<RootCerts> = LazyLock::new(|| {
    let found = rustls_native_certs::load_native_certs().certs;
    if found.is_empty() { RootCerts::WebPki } else { for_ureq(&found).into() }
});

pub(super) fn config(ca: Option<&str>, gets_credentials: bool) -> Result<TlsConfig, String> {
    let roots =
        match ca.map(|it| (it.into(), "the client's file")).or(variable(CA).map(|it| (it, CA))) {
            Some((path, name)) => for_ureq(&certificates(&path, name)?).into(),
            None => SYSTEM_ROOTS.clone(),
        };
    let own = variable(CERT).filter(|_| gets_credentials).map(|path| client_certificate(&path));
    Ok(TlsConfig::builder().root_certs(roots).client_cert(own.transpose()?).build())
}

fn client_certificate(path: &str) -> Result<ClientCert, String> {
    let chain = certificates(path, CERT)?;
    let (path, name) = variable(KEY).map_or((path.to_owned(), CERT), |path| (path, KEY));
    let pem = read(&path, name)?;
    let keys = PrivateKeyDer::from_pem_slice(&pem).ok().zip(PrivateKey::from_pem(&pem).ok());
    let (checked, key) = keys.ok_or_else(|| {
        format!("{path}, which {name} names, holds no unencrypted PEM key; name one in {KEY}")
    })?;
    // ureq panics on a key that rustls refuses.
    let provider = rustls::crypto::aws_lc_rs::default_provider();
    CertifiedKey::from_der(chain.clone(), checked, &provider)
        .map_err(|error| format!("the key in {path} does not go with {CERT}: {error}"))?;
    Ok(ClientCert::new_with_certs(&for_ureq(&chain), key))
}

fn certificates(path: &str, name: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    let found: Vec<_> = CertificateDer::pem_slice_iter(&read(path, name)?).flatten().collect();
    if found.is_empty() {
        return Err(format!("{path}, which {name} names, holds no PEM certificate"));
    }
    Ok(found)
}

/// The path is not shown, since the variable may by mistake hold the key itself.
fn read(path: &str, name: &str) -> Result<Vec<u8>, String> {
    fs::read(path).map_err(|error| format!("cannot read the file that {name} names: {error}"))
}

fn for_ureq(certificates: &[CertificateDer<'_>]) -> Vec<Certificate<'static>> {
    certificates.iter().map(|der| Certificate::from_der(der).to_owned()).collect()
}
