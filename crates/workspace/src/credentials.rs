//! Whether a file looks like a credential, by its name or its content.

use std::fs;
use std::path::Path;

use baton_core::evidence::mask;

use crate::secret_values::{passwords, tokens};

/// The content of a larger file is not looked at.
const READ_LIMIT: u64 = 256 << 10;

const NAMES: &str = ".envrc .netrc _netrc .pgpass .my.cnf .pypirc .git-credentials .htpasswd \
                     .dockercfg .s3cfg .boto .dev.vars auth.json kubeconfig .vault_pass .vault-pass \
                     .authinfo cookies.txt key.properties keystore.properties local.settings.json";
const EXTENSIONS: &str =
    "key p8 p12 pfx jks keystore ppk kdbx keytab tfvars tfstate secret token ovpn";
const FOLDERS: &str = ".ssh .aws .gnupg .kube .azure";
/// In the name of a data file or of its folder.
const WORDS: &str = "secret secrets credential credentials creds password passwords token apikey";
const PHRASES: &str = "service-account service_account serviceaccount api-key api_key adminsdk";
/// The extensions of data files. Source code and documents are the person's work, whatever they hold.
const DATA: &str = "json yaml yml toml ini cfg conf config properties xml txt csv local asc";
/// The extensions of files that count only by a key or a token in them.
const SCRIPTS: &str = "pem sh bash zsh fish ps1 bat cmd http";
/// What an editor or a person adds to the name of a file's old version.
const BACKUPS: &str = "~ .bak .backup .old .orig .save .swp";
/// The folders in which a password is taken for a made-up one.
const TEST_FOLDERS: &str = "test tests testdata fixtures __fixtures__ __tests__ spec examples";
/// In the name of a file that is meant to be shared.
const SHARED: &str = "example examples sample template tmpl dist defaults schema pub";

fn is_in(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(['.', '-', '_', ' '])
}

/// `path` is relative to `top`.
pub fn looks_like_credential(top: &Path, path: &Path) -> bool {
    is_credential(&path.to_string_lossy().to_lowercase(), || small_text(&top.join(path)))
}

/// Empty for a file that is large or can't be read.
pub fn small_text(file: &Path) -> String {
    let is_small = file.metadata().is_ok_and(|it| it.is_file() && it.len() <= READ_LIMIT);
    let content = is_small.then(|| fs::read(file).ok()).flatten().unwrap_or_default();
    String::from_utf8_lossy(&content).into_owned()
}

fn is_credential(path: &str, content: impl FnOnce() -> String) -> bool {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let name = BACKUPS.split(' ').find_map(|end| name.strip_suffix(end)).unwrap_or(name);
    let extension = name.trim_start_matches('.').rsplit_once('.').map(|(_, extension)| extension);
    let is_data = extension.is_none_or(|extension| is_in(DATA, extension));
    let is_code = extension.is_some_and(|it| is_in("js cjs mjs ts py rb go rs php md", it));
    let is_env = !is_code && (name.ends_with(".env") || name.starts_with(".env."))
        || [".env-", ".env_"].iter().any(|start| name.starts_with(start));
    let is_named_so = is_env
        || is_in(NAMES, name)
        || extension.is_some_and(|extension| is_in(EXTENSIONS, extension))
        || name.ends_with(".tfvars.json")
        || path.ends_with(".docker/config.json")
        || folder.split('/').any(|folder| is_in(FOLDERS, folder))
        || ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"].iter().any(|key| name.starts_with(key))
        || is_data
            && (words(name).any(|word| is_in(WORDS, word))
                || folder.split('/').any(|it| is_in("secrets credentials", it.trim_matches('.')))
                || PHRASES.split(' ').any(|phrase| name.contains(phrase)));
    let is_shared = words(name).any(|word| is_in(SHARED, word));
    if is_named_so && !is_shared {
        return true;
    }
    if !is_data && !is_named_so && !extension.is_some_and(|it| is_in(SCRIPTS, it)) {
        return false;
    }
    let content = content();
    let is_made_up = is_shared || folder.split('/').any(|it| is_in(TEST_FOLDERS, it));
    content.contains("PRIVATE KEY-----")
        || content.contains("PRIVATE KEY BLOCK-----")
        || extension == Some("pem") && !content.contains("-----BEGIN ")
        || is_in(".npmrc .yarnrc .yarnrc.yml", name) && mask(&content) != content
        || tokens(&content).next().is_some()
        || is_data && !is_made_up && passwords(&content).next().is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_told_by_name_and_their_near_misses_are_not() {
        let by_name = |path| is_credential(path, String::new);
        let credentials = ".env api/.env.local prod.env .envrc id_ed25519 tls/server.key a.p12 \
                           server.pem credentials.json .aws/config config/secrets.yml secrets/db \
                           client_secret_1.json my-service-account.json prod.tfvars token.txt \
                           .env~ server.key.old a.tfstate.backup a.auto.tfvars.json .docker/config.json";
        credentials.split_whitespace().for_each(|path| assert!(by_name(path), "{path}"));
        let others = ".env.example .env.d.ts env.py id_rsa.pub src/secrets.rs docs/credentials.md \
                      tokens.json keyboard.json .npmrc secrets.sample.yml src/secrets/mod.rs";
        others.split_whitespace().for_each(|path| assert!(!by_name(path), "{path}"));
    }

    #[test]
    fn a_data_file_is_told_by_a_key_or_a_token_in_it() {
        let token = format!("{}p_{}", "gh", "0".repeat(36));
        let key = format!("-----BEGIN PRIV{}", "ATE KEY-----\nQUJD\n");
        for (path, content, expected) in [
            ("deploy", &*key, true),
            ("settings.json", &format!("{{\"github\":\"{token}\"}}"), true),
            (".env.example", &format!("GITHUB={token}"), true),
            (".npmrc", "//registry.example/:_authToken=0123456789", true),
            (".npmrc", "save-exact=true", false),
            ("ca.pem", "-----BEGIN CERTIFICATE-----", false),
            ("package.json", "{\"jsonwebtoken\": \"^9.0.0\"}", false),
            ("compose.yml", "POSTGRES_PASSWORD: postgres", false),
            ("setenv.sh", &format!("export GITHUB={token}"), true),
            ("build.sh", "export TOKEN=$1", false),
            ("keys.txt", &format!("AGE-SECRET-{}", "KEY-1QQPQZRFR7ZZ2WCV"), true),
            (".sentryclirc", "[auth]\ntoken=0f1e2d3c4b5a", true),
            ("config/database.yml", "url: postgres://me:s3cretpw@db.internal/app", true),
            ("compose.yml", "url: postgres://me:s3cretpw@db:5432/app", false),
            ("ci.yml", "token: ${{ secrets.TOKEN_2 }}\nkey: cargo-v2-linux", false),
            ("tests/login.json", "{\"password\": \"hunter2abc\"}", false),
            ("test_mask.py", &token, false),
        ] {
            assert_eq!(is_credential(path, || content.into()), expected, "{path}: {content}");
        }
    }
}
