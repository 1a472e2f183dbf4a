//! The secret that a user's nodes share.

use std::fs::{DirBuilder, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use ring::rand::{SystemRandom, generate};

const SECRET_BYTES: usize = 32;
const OWNER_ONLY_FOLDER: u32 = 0o700;
const GROUP_AND_OTHERS: u32 = 0o077;
/// More than any editor adds to the digits.
const MAX_FILE_BYTES: u64 = 1024;

/// Random bytes. Whoever has them may run code on the user's nodes.
#[derive(PartialEq, Eq)]
pub struct Secret(pub(super) [u8; SECRET_BYTES]);

impl Secret {
    /// Where the user's secret is kept, by the XDG base directory specification.
    pub fn default_path() -> io::Result<PathBuf> {
        Self::path_under(std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from), std::env::home_dir())
    }

    /// A relative folder does not count, or else a secret would be left wherever a program runs.
    fn path_under(configured: Option<PathBuf>, home: Option<PathBuf>) -> io::Result<PathBuf> {
        let folder =
            configured.into_iter().chain(home.map(|home| home.join(".config"))).find(|folder| folder.is_absolute());
        let folder = folder.ok_or_else(|| io::Error::other("the secret has no place: set HOME to an absolute path"))?;
        Ok(folder.join("shujit/jitdo-secret"))
    }

    /// Reads the secret at `path`, after making it if there is none.
    pub fn load_or_create(path: &Path) -> io::Result<Self> {
        let loaded = match Self::load(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Self::create(path).and_then(|()| Self::load(path)),
            loaded => loaded,
        };
        loaded.map_err(|error| io::Error::other(format!("cannot use the secret {}: {error}", path.display())))
    }

    fn load(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.uid() != rustix::process::geteuid().as_raw() {
            return Err(io::Error::other("it belongs to another user"));
        }
        if metadata.mode() & GROUP_AND_OTHERS != 0 {
            return Err(io::Error::other("others have access to it; give it mode 0600"));
        }
        let (mut digits, mut secret) = (Vec::new(), [0; SECRET_BYTES]);
        file.take(MAX_FILE_BYTES).read_to_end(&mut digits)?;
        hex::decode_to_slice(digits.trim_ascii(), &mut secret)
            .map_err(|_| io::Error::other(format!("it does not hold {} hexadecimal digits", 2 * SECRET_BYTES)))?;
        Ok(Self(secret))
    }

    /// The file appears whole or not at all, and of several processes that race the first wins.
    fn create(path: &Path) -> io::Result<()> {
        let path = std::path::absolute(path)?;
        let folder = path.parent().unwrap_or(&path);
        DirBuilder::new().recursive(true).mode(OWNER_ONLY_FOLDER).create(folder)?;
        // A temporary file has mode 0600 from the start.
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(draft, "{}", hex::encode(Self::random().0))?;
        draft.as_file().sync_all()?;
        match draft.persist_noclobber(&path) {
            Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error),
            _ => Ok(()),
        }
    }

    /// A secret that nobody else has.
    pub fn random() -> Self {
        Self(generate(&SystemRandom::new()).expect("the kernel supplies random bytes").expose())
    }
}

#[cfg(test)]
mod tests {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn it_is_never_kept_under_the_working_folder() {
        let path = |configured: &str, home: &str| Secret::path_under(Some(configured.into()), Some(home.into())).ok();
        assert_eq!(path("/settings", "/home"), Some("/settings/shujit/jitdo-secret".into()));
        assert_eq!(path("settings", "/home"), Some("/home/.config/shujit/jitdo-secret".into()));
        assert_eq!(path("", "."), None);
    }

    #[test]
    fn racing_first_uses_agree_on_one_private_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("n\u{e9}w folder/secret");
        let secrets = std::thread::scope(|scope| {
            [(); 8].map(|()| scope.spawn(|| Secret::load_or_create(&path).unwrap())).map(|racer| racer.join().unwrap())
        });
        assert!(secrets.iter().all(|secret| *secret == secrets[0]));
        assert_eq!(fs::metadata(&path).unwrap().mode() & 0o777, 0o600);
        assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
    }

    #[test]
    fn a_file_is_used_only_if_private_and_whole() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("secret");
        let load = |text: &str, mode| {
            fs::write(&path, text).unwrap();
            fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
            Secret::load_or_create(&path).map(|secret| secret.0).map_err(|error| error.to_string())
        };
        let digits = "aB".repeat(SECRET_BYTES);
        assert_eq!(load(&format!("{digits}\r\n"), 0o600), Ok([0xab; SECRET_BYTES]));
        assert!(load(&digits, 0o640).unwrap_err().contains("mode 0600"));
        assert!(load(&digits[2..], 0o600).unwrap_err().contains("64 hexadecimal digits"));
        assert!(load("", 0o600).unwrap_err().contains(path.to_str().unwrap()));
    }
}
