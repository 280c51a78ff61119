//! Another time for one program, by libfaketime.

use std::{ffi::OsString, fs, path::Path, sync::Mutex, time::Duration};

use tempfile::{NamedTempFile, TempDir};

/// The variables that move a program's clock. `offset` is a file with a text such as `+365d`, which may change.
pub fn variables(offset: &Path) -> Vec<(&'static str, OsString)> {
    let libraries = fs::read_dir("/usr/lib").unwrap().flatten();
    let mut libraries = libraries.map(|directory| directory.path().join("faketime/libfaketimeMT.so.1"));
    vec![
        ("LD_PRELOAD", libraries.find(|path| path.exists()).expect("libfaketime is installed").into()),
        ("FAKETIME_TIMESTAMP_FILE", offset.into()),
        ("FAKETIME_NO_CACHE", "1".into()),
        ("FAKETIME_DONT_FAKE_MONOTONIC", "1".into()),
        ("FAKETIME_FORCE_MONOTONIC_FIX", "0".into()),
    ]
}

/// A clock that can be put forward while its program runs.
pub struct Clock {
    directory: TempDir,
    ahead: Mutex<Duration>,
}

impl Clock {
    pub fn start() -> Self {
        let clock = Self { directory: TempDir::new().unwrap(), ahead: Mutex::default() };
        clock.skip(Duration::ZERO);
        clock
    }

    pub fn variables(&self) -> Vec<(&'static str, OsString)> {
        variables(&self.directory.path().join("offset"))
    }

    pub fn skip(&self, time: Duration) {
        let (mut ahead, next) = (self.ahead.lock().unwrap(), NamedTempFile::new_in(&self.directory).unwrap());
        *ahead += time;
        fs::write(&next, format!("+{}", ahead.as_secs())).unwrap();
        next.persist(self.directory.path().join("offset")).unwrap();
    }
}
