//! Certificates and keys from PEM, PKCS#12 and JKS. The bytes tell which it is.

use std::fs;

use p12_keystore::{KeyStoreEntry, Pkcs12ImportPolicy};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer};

use crate::client_config::Settings;

const JKS_MAGIC: [u8; 4] = [0xfe, 0xed, 0xfe, 0xed];
const ENCRYPTED_KEY: &str = "ENCRYPTED PRIVATE KEY-----";

type Certificate = CertificateDer<'static>;

#[derive(Default)]
struct Store {
    /// The chain of its key, and then all others.
    certificates: Vec<Certificate>,
    key: Option<PrivateKeyDer<'static>>,
}

/// The authorities that the user has named; `None` for the system's.
pub(super) fn trusted(settings: &Settings) -> Result<Option<Vec<Certificate>>, String> {
    let (files, texts) =
        (["ssl.truststore.location"], ["ssl.truststore.certificates", "ssl.ca.pem"]);
    let password = settings.get(&["ssl.truststore.password"]);
    let mut all = Vec::new();
    for (name, bytes) in sources(settings, &files, &texts)? {
        let found =
            read(&bytes, password, None).map_err(|why| format!("{name}: {why}"))?.certificates;
        if found.is_empty() {
            return Err(format!("{name} holds no certificate"));
        }
        all.extend(found);
    }
    Ok(Some(all).filter(|all| !all.is_empty()))
}

/// The client's own chain and key, if it has any.
pub(super) fn own(
    settings: &Settings,
) -> Result<Option<(Vec<Certificate>, PrivateKeyDer<'static>)>, String> {
    let files = ["ssl.keystore.location", "ssl.certificate.location", "ssl.key.location"];
    let texts = [
        "ssl.keystore.certificate.chain",
        "ssl.certificate.pem",
        "ssl.keystore.key",
        "ssl.key.pem",
    ];
    let password = settings.get(&["ssl.keystore.password"]);
    let key_password = settings.get(&["ssl.key.password"]).or(password).unwrap_or_default();
    let (mut all, sources) = (Store::default(), sources(settings, &files, &texts)?);
    for (name, bytes) in &sources {
        let found =
            read(bytes, password, Some(key_password)).map_err(|why| format!("{name}: {why}"))?;
        all.certificates =
            if all.certificates.is_empty() { found.certificates } else { all.certificates };
        all.key = all.key.or(found.key);
    }
    match (sources.first(), all.key) {
        (None, _) => Ok(None),
        (Some(_), Some(key)) if !all.certificates.is_empty() => Ok(Some((all.certificates, key))),
        (Some((name, _)), key) => Err(format!(
            "{name} is set, but there is no {}",
            if key.is_some() { "certificate" } else { "private key" }
        )),
    }
}

fn sources<'a>(
    settings: &Settings,
    files: &[&'a str],
    texts: &[&'a str],
) -> Result<Vec<(&'a str, Vec<u8>)>, String> {
    // For librdkafka, `probe` means the system's.
    let paths = files
        .iter()
        .filter_map(|name| Some((*name, settings.get(&[name]).filter(|it| *it != "probe")?)));
    let file = |(name, path): (&'a str, &str)| {
        let read = || match fs::read_dir(path) {
            Ok(all) => {
                Ok(all.flatten().filter_map(|it| fs::read(it.path()).ok()).flatten().collect())
            }
            Err(_) => fs::read(path),
        };
        Ok((
            name,
            read().map_err(|cause| format!("cannot read the file that {name} names: {cause}"))?,
        ))
    };
    // A properties file joins the lines of PEM.
    let lines = |text: &str| {
        text.replace("-----BEGIN", "\n-----BEGIN")
            .replace("-----END", "\n-----END")
            .replace("CERTIFICATE-----", "CERTIFICATE-----\n")
            .replace("KEY-----", "KEY-----\n")
    };
    let text = |name: &&'a str| Some(Ok((*name, lines(settings.get(&[name])?).into())));
    paths.map(file).chain(texts.iter().filter_map(text)).collect()
}

/// Keys are read only if they have a `key_password`, which may be empty.
fn read(bytes: &[u8], password: Option<&str>, key_password: Option<&str>) -> Result<Store, String> {
    match bytes {
        _ if bytes.starts_with(&JKS_MAGIC) => read_jks(bytes, password, key_password),
        [0x30, 0x80..=0x84, ..] => {
            read_pkcs12(bytes, password.unwrap_or_default(), key_password.is_some())
        }
        _ => read_pem(bytes, key_password),
    }
}

fn read_pem(bytes: &[u8], key_password: Option<&str>) -> Result<Store, String> {
    let certificates = CertificateDer::pem_slice_iter(bytes).flatten().collect();
    let text = String::from_utf8_lossy(bytes);
    let encrypted =
        text.split_once(ENCRYPTED_KEY).and_then(|it| it.1.split_once("-----")).map(|it| it.0);
    let key = match key_password.zip(encrypted) {
        None if text.contains("Proc-Type: 4,ENCRYPTED") && key_password.is_some() => {
            return Err(
                "its key is encrypted in OpenSSL's old way; convert it with `openssl pkcs8 -topk8`"
                    .into(),
            );
        }
        None => PrivateKeyDer::from_pem_slice(bytes).ok(),
        Some((password, base64)) => {
            let der = base64_simd::forgiving_decode_to_vec(base64.as_bytes()).unwrap_or_default();
            let info = pkcs8::EncryptedPrivateKeyInfoRef::try_from(&der[..]).ok();
            let key = info.and_then(|it| it.decrypt(password).ok());
            let key = key.ok_or("its key cannot be decrypted; check ssl.key.password")?;
            Some(PrivatePkcs8KeyDer::from(key.as_bytes().to_vec()).into())
        }
    };
    Ok(Store { certificates, key })
}

fn read_pkcs12(bytes: &[u8], password: &str, wants_key: bool) -> Result<Store, String> {
    let policy = if wants_key { Pkcs12ImportPolicy::Strict } else { Pkcs12ImportPolicy::Raw };
    let store = p12_keystore::KeyStore::from_pkcs12(bytes, password, policy)
        .map_err(|error| format!("it cannot be opened as PKCS#12; check its password ({error})"))?;
    let own = |it: &p12_keystore::Certificate| it.as_der().to_vec().into();
    if let Some((_, chain)) = store.private_key_chain().filter(|_| wants_key) {
        let key = PrivatePkcs8KeyDer::from(chain.key().as_der().to_vec());
        return Ok(Store {
            certificates: chain.certs().iter().map(own).collect(),
            key: Some(key.into()),
        });
    }
    let certificate = |(_, entry): (_, &KeyStoreEntry)| match entry {
        KeyStoreEntry::Certificate(it) => Some(own(it)),
        _ => None,
    };
    Ok(Store { certificates: store.entries().filter_map(certificate).collect(), key: None })
}

fn read_jks(
    bytes: &[u8],
    password: Option<&str>,
    key_password: Option<&str>,
) -> Result<Store, String> {
    let (mut store, mut found) = (jks::KeyStore::new(), Store::default());
    let loaded = store.load(bytes, password.unwrap_or_default().as_bytes());
    // Like Java, it does not check a store that has been given no password.
    if loaded.is_err() && (password.is_some() || store.is_empty()) {
        return Err("it cannot be opened as JKS; check its password".into());
    }
    let mut aliases = store.aliases();
    aliases.sort();
    for alias in aliases {
        if let Ok(entry) = store.get_trusted_certificate_entry(&alias) {
            found.certificates.push(entry.certificate.content.into());
        } else if let Some(password) = key_password {
            let entry = store.get_private_key_entry(&alias, password.as_bytes());
            let entry = entry.map_err(|_| "its key cannot be decrypted; check ssl.key.password")?;
            let certificates =
                entry.certificate_chain.into_iter().map(|it| it.content.into()).collect();
            return Ok(Store {
                certificates,
                key: Some(PrivatePkcs8KeyDer::from(entry.private_key).into()),
            });
        } else {
            let chain = store.get_private_key_entry_certificate_chain(&alias).unwrap_or_default();
            found.certificates.extend(chain.into_iter().take(1).map(|it| it.content.into()));
        }
    }
    Ok(found)
}
