//! Which values are credentials.

use super::{Field, Role, Scalar};

/// What stands in for a secret.
pub(crate) const HIDDEN: &str = "[hidden]";

/// A setting with one of these in its name holds a credential, unless it is a duration.
const CREDENTIAL_WORDS: &str = "password passwd passphrase secret credential jaas token private \
    certificate key.id access.key api.key account.key keystore.key user.info";

/// The first words of Kafka's own settings. Like Kafka, we treat a plug-in's settings as secret.
const KAFKA_FAMILIES: &str = "advertised background cleanup compression connection connections \
    consumer cordoned delete file flush follower group index internal interval leader listener listeners \
    local log match max message metric metrics min num preallocate principal producer remote \
    replica retention sasl segment share ssl streams transaction unclean";

/// Whether the name of a setting suggests that its value is a credential.
pub(crate) fn names_credential(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace('_', ".");
    !name.ends_with(".ms")
        && (name.ends_with("key") || CREDENTIAL_WORDS.split(' ').any(|word| name.contains(word)))
}

/// Follows a message's values in order, and tells which are secret.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Secrets {
    /// Whether the name of the last setting suggests a credential.
    names_credential: bool,
    is_kafkas: bool,
}

impl Secrets {
    pub fn is_secret(&mut self, field: &Field, value: Scalar<'_>) -> bool {
        match (field.role, value) {
            (_, Scalar::Null | Scalar::Text([]) | Scalar::Bytes([])) => false,
            (Role::Setting, Scalar::Text(name)) => {
                let name = String::from_utf8_lossy(name).to_ascii_lowercase().replace('_', ".");
                let family = name.split('.').next();
                self.names_credential = names_credential(&name);
                self.is_kafkas = KAFKA_FAMILIES.split(' ').any(|word| Some(word) == family);
                false
            }
            (Role::SettingValue, Scalar::Text(value)) => {
                self.names_credential || !self.is_kafkas && !matches!(value, b"true" | b"false")
            }
            (role, _) => role == Role::Secret,
        }
    }
}
