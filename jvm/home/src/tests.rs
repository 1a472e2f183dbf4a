//! Finding JDKs in mock folders.

use std::os::unix::fs::symlink;

use super::*;

fn mock_jdk(root: &Path, version: &str) -> PathBuf {
    let home = root.canonicalize().unwrap().join(format!("jdk é {version}"));
    for file in ["bin/java", "lib/modules"] {
        let file = home.join(file);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, "").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o755)).unwrap();
    }
    fs::write(home.join("release"), format!("JAVA_VERSION_DATE=\"2025\"\r\nJAVA_VERSION=\"{version}\"\r\n")).unwrap();
    home
}

#[test]
fn java_home_wins_over_path() {
    let root = tempfile::tempdir().unwrap();
    let (newer, older) = (mock_jdk(root.path(), "25-ea"), mock_jdk(root.path(), "17.0.2"));
    let found = JdkHome::find_in(Some(newer.clone().into()), older.join("bin").as_os_str()).unwrap();
    assert_eq!((found.path(), found.feature(), found.version()), (newer.as_path(), 25, "25-ea"));
}

#[test]
fn follows_links_on_path_and_skips_a_java_outside_any_jdk() {
    let root = tempfile::tempdir().unwrap();
    let (home, stray) = (mock_jdk(root.path(), "21"), mock_jdk(root.path(), "0"));
    fs::remove_file(stray.join("release")).unwrap();
    symlink(home.join("bin/java"), root.path().join("java")).unwrap();
    let search_path = env::join_paths([&stray.join("bin"), root.path()]).unwrap();
    assert_eq!(JdkHome::find_in(Some("".into()), &search_path).unwrap().path(), home);
}

#[test]
fn errors_name_their_cause() {
    let root = tempfile::tempdir().unwrap();
    let message = |home: Option<PathBuf>| {
        JdkHome::find_in(home.map(Into::into), root.path().as_os_str()).unwrap_err().to_string()
    };
    assert!(message(None).starts_with("no JDK found"));
    assert!(message(Some(root.path().join("absent"))).contains("absent is not a JDK"));
    assert!(message(Some(root.path().into())).contains("`release`"));
    assert!(message(Some(mock_jdk(root.path(), "1.8.0_402"))).contains("JDK 1.8.0_402"));
    let hollow = mock_jdk(root.path(), "17");
    fs::remove_file(hollow.join("lib/modules")).unwrap();
    assert!(message(Some(hollow)).contains("lib/modules"));
}
