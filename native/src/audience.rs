//! Who may read an output: nobody who cannot read all that it is made from.

#[cfg(not(unix))]
pub(crate) use inherited::Mode;
#[cfg(unix)]
pub(crate) use unix::Mode;

#[cfg(unix)]
mod unix {
    use std::collections::HashSet;
    use std::fs::{self, DirBuilder, File, Metadata};
    use std::io;
    use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
    use std::path::Path;

    use crate::inputs::Inputs;
    use crate::temporary::Temporary;

    /// The permissions that an output is created with, so that it never has more. The umask
    /// narrows them further.
    #[derive(Clone, Copy, Debug)]
    pub(crate) struct Mode(u32);

    impl Mode {
        pub const PRIVATE: Self = Self(0o700);

        /// For `target`, which is created in `folder`. What it replaces counts like an input.
        pub fn of(target: &Path, folder: &Path, inputs: &Inputs) -> io::Result<Self> {
            let replaced = fs::metadata(target).map(|it| Audience::of(target, &it));
            let mut audience = replaced.unwrap_or(Audience::Everyone);
            // A folder that holds the output too keeps the same people from both.
            let mut seen: HashSet<_> = target.ancestors().collect();
            for (file, metadata) in &inputs.files {
                audience = audience.and(Audience::of(file, metadata));
                for folder in file.ancestors().skip(1).take_while(|folder| seen.insert(folder)) {
                    let allowed = fs::metadata(folder).map(|it| Audience::of(folder, &it));
                    audience = audience.and(allowed.unwrap_or(Audience::Owner));
                }
            }
            Ok(match audience {
                Audience::Everyone => Self(0o777),
                Audience::Group(group) if group_of_new_files(folder)? == Some(group) => Self(0o770),
                _ => Self::PRIVATE,
            })
        }

        pub fn of_files(self) -> u32 {
            self.0 & 0o666
        }

        pub fn create_file(self, path: &Path) -> io::Result<File> {
            File::options().read(true).write(true).create_new(true).mode(self.of_files()).open(path)
        }

        pub fn create_folder(self, path: &Path) -> io::Result<()> {
            DirBuilder::new().mode(self.0).create(path)
        }
    }

    #[derive(Clone, Copy, PartialEq)]
    enum Audience {
        Everyone,
        Group(u32),
        Owner,
    }

    impl Audience {
        /// Who can read a file, or pass through a folder.
        fn of(path: &Path, metadata: &Metadata) -> Self {
            let needed = if metadata.is_dir() { 0o1 } else { 0o4 };
            let allows = |shift: u32| metadata.mode() >> shift & needed != 0;
            match (allows(3) && !has_acl(path), allows(0)) {
                (true, true) => Self::Everyone,
                (true, false) => Self::Group(metadata.gid()),
                (false, _) => Self::Owner,
            }
        }

        fn and(self, other: Self) -> Self {
            match (self, other) {
                (Self::Everyone, narrower) | (narrower, Self::Everyone) => narrower,
                _ if self == other => self,
                _ => Self::Owner,
            }
        }
    }

    /// It depends on the system, the mount and the folder, so an empty file is asked. `None` if an
    /// access list would give the group's rights to others too.
    fn group_of_new_files(folder: &Path) -> io::Result<Option<u32>> {
        let (file, probe) = Temporary::make_in(folder, |path| Mode::PRIVATE.create_file(path))?;
        Ok(Some(file.metadata()?.gid()).filter(|_| !probe.hold(has_acl)))
    }

    /// With an access list, the mode no longer tells who may read.
    #[cfg(target_os = "linux")]
    fn has_acl(path: &Path) -> bool {
        rustix::fs::getxattr(path, "system.posix_acl_access", &mut [0u8; 0]).is_ok()
    }

    #[cfg(not(target_os = "linux"))]
    fn has_acl(_: &Path) -> bool {
        false
    }
}

#[cfg(not(unix))]
mod inherited {
    use std::fs::{self, File};
    use std::io;
    use std::path::Path;

    use crate::inputs::Inputs;

    /// Windows has no modes: a new file gets the access list of its folder.
    #[derive(Clone, Copy, Debug)]
    pub(crate) struct Mode;

    impl Mode {
        pub const PRIVATE: Self = Self;

        pub fn of(_target: &Path, _folder: &Path, _inputs: &Inputs) -> io::Result<Self> {
            Ok(Self)
        }

        pub fn create_file(self, path: &Path) -> io::Result<File> {
            File::create_new(path)
        }

        pub fn create_folder(self, path: &Path) -> io::Result<()> {
            fs::create_dir(path)
        }
    }
}
